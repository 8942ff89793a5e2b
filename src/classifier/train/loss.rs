//! The soft nearest-prototype loss, which is similar to that of robust soft LVQ (Seo and Obermayer,
//! 2003).
//!
//! A prototype's logit is `-inverse_temperature * squared_distance / 2`. The softmax of the logits,
//! summed over the prototypes of a sample's target class, is the probability `p` of that class. The
//! loss is `-ln(p + LIKELIHOOD_EPSILON)`. Its gradient takes O(K (R + `BATCH_SIZE`)) time for `K`
//! prototypes of dimension `R`.

use super::matrix::{BATCH_SIZE, BatchColumn, dot};
use crate::kernel::simd;

/// A sample whose `p` is far below this has little gradient. That makes the loss robust to
/// outliers and mislabeled samples.
const LIKELIHOOD_EPSILON: f32 = 0.005;
/// The minimum weight of a sample, so that a class that is wholly misclassified can recover.
const MIN_SAMPLE_WEIGHT: f32 = 0.05;

/// Converts dot products to the gradient of the loss with respect to the logits, in place.
///
/// `logits` has one column per prototype, which holds its dot product with each projected sample.
/// `prototype_weights` holds the prototypes as rows.
pub(super) fn compute_logit_gradients(
    logits: &mut [BatchColumn],
    prototype_weights: &[f32],
    prototype_classes: &[u16],
    sample_classes: &[u32; BATCH_SIZE],
    inverse_temperature: f32,
) {
    // Unlike `f32::max`, this needs no NaN handling, so it is one vector instruction.
    let max = |a: f32, b: f32| if a > b { a } else { b };
    // Each loop over `lane` loads both operands before its `if`, so that the `if` compiles to a
    // vector select.
    simd!(|_simd| {
        // Compute the logits. The sample's squared norm is omitted, since it cancels in the
        // softmax.
        let mut max_logits = [f32::MIN; BATCH_SIZE];
        let mut max_target_logits = [f32::MIN; BATCH_SIZE];
        let prototypes =
            prototype_weights.chunks_exact(prototype_weights.len() / prototype_classes.len());
        for ((logits, prototype), &class) in
            logits.iter_mut().zip(prototypes).zip(prototype_classes)
        {
            let half_squared_norm = 0.5 * dot(prototype, prototype);
            for lane in 0..BATCH_SIZE {
                logits[lane] = (logits[lane] - half_squared_norm) * inverse_temperature;
                max_logits[lane] = max(logits[lane], max_logits[lane]);
                let is_target_class = sample_classes[lane] == u32::from(class);
                let target_logit = if is_target_class { logits[lane] } else { f32::MIN };
                max_target_logits[lane] = max(target_logit, max_target_logits[lane]);
            }
        }

        // Exponentiate. Subtract `max_target_logits` from the logits of the sample's class, and
        // `max_logits` from the others, so that `target_sums` cannot underflow.
        let mut target_sums = [0.0; BATCH_SIZE];
        let mut other_sums = [0.0; BATCH_SIZE];
        for (logits, &class) in logits.iter_mut().zip(prototype_classes) {
            for lane in 0..BATCH_SIZE {
                let is_target_class = sample_classes[lane] == u32::from(class);
                let max_target_logit = max_target_logits[lane];
                let max_logit = max_logits[lane];
                let offset = if is_target_class { max_target_logit } else { max_logit };
                logits[lane] = fast_exp(logits[lane] - offset);
                target_sums[lane] += if is_target_class { logits[lane] } else { 0.0 };
                other_sums[lane] += if is_target_class { 0.0 } else { logits[lane] };
            }
        }

        // The gradient is that of the cross-entropy `-ln p`, times `p / (p + LIKELIHOOD_EPSILON)`.
        let mut target_factors = [0.0; BATCH_SIZE];
        let mut other_factors = [0.0; BATCH_SIZE];
        for lane in 0..BATCH_SIZE {
            let target_rescale = fast_exp(max_target_logits[lane] - max_logits[lane]);
            let total = other_sums[lane] + target_sums[lane] * target_rescale;
            let error_probability = other_sums[lane] / total;
            let target_probability = 1.0 - error_probability;
            let sample_weight = target_probability / (target_probability + LIKELIHOOD_EPSILON);
            let sample_weight = max(sample_weight, MIN_SAMPLE_WEIGHT);
            target_factors[lane] = -sample_weight * error_probability / target_sums[lane];
            other_factors[lane] = sample_weight / total;
        }
        for (logits, &class) in logits.iter_mut().zip(prototype_classes) {
            for lane in 0..BATCH_SIZE {
                let target_factor = target_factors[lane];
                let other_factor = other_factors[lane];
                let is_target_class = sample_classes[lane] == u32::from(class);
                logits[lane] *= if is_target_class { target_factor } else { other_factor };
            }
        }
    });
}

/// Approximates `e^x` for `x <= 0` as `(1 + x / 64)^64`, by six squarings.
#[inline(always)]
fn fast_exp(x: f32) -> f32 {
    // This limit keeps subnormal numbers, which are slow, out of the gradients.
    const MIN_EXPONENT: f32 = -16.0;
    let clamped = if x > MIN_EXPONENT { x } else { MIN_EXPONENT };
    (0..6).fold(1.0 + clamped / 64.0, |power, _| power * power)
}
