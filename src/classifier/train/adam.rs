//! The AdamW optimizer: Adam (Kingma and Ba, 2015) with decoupled weight decay (Loshchilov and
//! Hutter, 2019). This version has no bias correction. A step is linear in the parameter count.

use std::vec::Vec;

use crate::kernel::simd;

/// `1 - β₁` and `1 - β₂`: the update rates of the two exponential moving averages.
const FIRST_MOMENT_RATE: f32 = 0.1;
const SECOND_MOMENT_RATE: f32 = 0.01;

/// The minimum divisor of the first moment.
const EPSILON: f32 = 1e-3;

/// The optimizer's state for one array of parameters.
pub(super) struct AdamW {
    /// The gradient of the loss, which the caller fills before each step.
    pub gradient: Vec<f32>,
    first_moments: Vec<f32>,
    second_moments: Vec<f32>,
}

impl AdamW {
    pub(super) fn new(parameter_count: usize) -> Self {
        Self {
            gradient: std::vec![0.0; parameter_count],
            first_moments: std::vec![0.0; parameter_count],
            second_moments: std::vec![0.0; parameter_count],
        }
    }

    /// Takes one step. `weight_decay` is relative to `learning_rate`.
    pub(super) fn update_weights(
        &mut self,
        weights: &mut [f32],
        learning_rate: f32,
        weight_decay: f32,
    ) {
        simd!(|_simd| {
            let moments = self.first_moments.iter_mut().zip(&mut self.second_moments);
            for ((weight, gradient), (first, second)) in
                weights.iter_mut().zip(&self.gradient).zip(moments)
            {
                *first += FIRST_MOMENT_RATE * (gradient - *first);
                *second += SECOND_MOMENT_RATE * (gradient * gradient - *second);
                *weight -=
                    learning_rate * (*first / (second.sqrt() + EPSILON) + weight_decay * *weight);
            }
        });
    }
}
