//! The P-matrix and the Pareto radius (Ultsch, 2003).
//!
//! The P-matrix counts the samples within a fixed radius of each node, by one range query per
//! sample. The usual radius is the Pareto radius: the 20th percentile of the pairwise distances
//! between samples, which is estimated here from a fixed number of pairs.

use crate::base::{Error, Float, ParameterValue, RandomPermutation, Scalar};
use crate::data::Reader;
use crate::distance::{Codebook, MetricKernels, MetricRef};
use crate::kernel::slices;
use crate::memory::{Arena, ItemSize, Scratch, ScratchReq};
use crate::search::radius;

/// A copy of the first sample of a pair, and the mask of the features that are present in both.
pub(crate) const PARETO_RADIUS_SCRATCH: ScratchReq =
    ScratchReq { per_feature: ItemSize::scalars(2), ..ScratchReq::slices(2) };

const PAIR_COUNT: usize = 512;

/// The Pareto radius is the `1 / QUANTILE_DIVISOR` quantile of the pairwise distances.
const QUANTILE_DIVISOR: usize = 5;

/// Adds the number of samples within `radius` of each node to `counts`.
pub(crate) fn compute_p_matrix<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    reader: &mut Reader<'_, T>,
    radius: T,
    scratch: Scratch<'_>,
    counts: &mut [u64],
) -> Result<(), Error> {
    radius::check_radius(radius)?;
    radius::for_each_sample(codebook, reader, radius, false, scratch, &mut |_, nodes, _| {
        for &node in &*nodes {
            counts[node as usize] += 1;
        }
    })
}

/// Estimates the Pareto radius from [`PAIR_COUNT`] pseudorandom pairs with a fixed seed. The
/// distance of a pair covers the features that are present in both samples.
pub(crate) fn estimate_pareto_radius<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    reader: &mut Reader<'_, T>,
    mut arena: Arena<'_>,
) -> Result<T, Error> {
    reader.require_samples()?;
    reader.check_all()?;
    let first_values: &mut [T] = arena.take(codebook.feature_count())?;
    let present_in_both: &mut [T] = arena.take(codebook.feature_count())?;

    // Each epoch of the permutation lists every sample once, so the two samples of a pair are
    // distinct if they come from the same epoch.
    let permutation = RandomPermutation::new(0, reader.count());
    let sample_count = reader.count() as u64;
    let pairs_per_epoch = (sample_count / 2).max(1);
    let mut scores = heapless::Vec::<T, PAIR_COUNT>::new();
    for pair in 0..PAIR_COUNT as u64 {
        let epoch = pair / pairs_per_epoch;
        let position = epoch * sample_count + pair % pairs_per_epoch * 2;

        let first = reader.read_row(permutation.index_at(position))?;
        first_values.copy_from_slice(first.values);
        present_in_both.fill(T::one());
        if let Some(present) = first.present {
            slices::copy(present_in_both, present);
        }
        let second = reader.read_row(permutation.index_at(position + 1))?;
        if let Some(present) = second.present {
            for (mask, &second_mask) in present_in_both.iter_mut().zip(present) {
                *mask *= second_mask;
            }
        }
        if present_in_both.contains(&T::one()) {
            let score = codebook.metric.partial_score(first_values, second.values, present_in_both);
            scores.extend([score]);
        }
    }
    Error::require(
        !scores.is_empty(),
        "samples",
        ParameterValue::text("rows with no feature in common"),
        "rows of which some pairs have a feature in common",
    )?;

    let rank = scores.len() / QUANTILE_DIVISOR;
    let (_, &mut quantile, _) =
        scores.select_nth_unstable_by(rank, |a, b| a.as_f64().total_cmp(&b.as_f64()));
    Ok(codebook.distance(quantile))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::test_support::{make_line, run_with_codebook};

    fn estimate_radius(samples: &[[f64; 1]]) -> f64 {
        run_with_codebook(&[[0.0]], 1, samples, |codebook, reader, scratch| {
            estimate_pareto_radius(codebook, reader, scratch.arena).unwrap()
        })
    }

    #[test]
    fn pareto_radius_of_uniform_data_is_near_the_exact_quantile() {
        // On the unit interval, P(|x - y| <= r) = 2r - r^2, which is 0.2 at r = 0.1056. The
        // standard error with 512 pairs is 0.01.
        let radius = estimate_radius(&make_line(10_000)) / 10_000.0;
        assert!((radius - 0.1056).abs() < 0.03, "radius = {radius}");
    }

    #[test]
    fn sample_is_never_paired_with_itself() {
        assert_eq!(estimate_radius(&[[0.0], [3.0]]), 3.0);
        assert_eq!(estimate_radius(&[[0.0], [3.0], [6.0]]), 3.0);
    }

    #[test]
    fn p_matrix_radius_is_inclusive() {
        let mut counts = [0; 4];
        run_with_codebook(&make_line(4), 4, &[[0.0], [1.5]], |codebook, reader, scratch| {
            compute_p_matrix(codebook, reader, 1.0, scratch, &mut counts)
        })
        .unwrap();
        assert_eq!(counts, [1, 2, 1, 0]);
    }
}
