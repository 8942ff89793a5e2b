//! The quantization error and the topographic error (Kiviluoto, 1996) of a map.
//!
//! Each takes one search per sample, and memory that does not depend on the number of samples.

use crate::base::{Error, Float, Scalar};
use crate::data::Reader;
use crate::distance::{Codebook, MetricRef};
use crate::memory::{ItemSize, Scratch, ScratchReq};
use crate::search::bulk;

/// A distance sum and a sample count for each node.
pub(crate) const NODE_ERROR_SCRATCH: ScratchReq =
    ScratchReq { per_node: ItemSize::bytes(2 * size_of::<f64>()), ..ScratchReq::slices(1) };

/// The mean distance from a sample to its BMU.
pub(crate) fn compute_quantization_error<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    reader: &mut Reader<'_, T>,
    scratch: Scratch<'_>,
) -> Result<f64, Error> {
    reader.require_samples()?;
    let mut distance_sum = 0.0;
    bulk::for_each_block(codebook, reader, 1, scratch, &mut |block| {
        block.for_each_match(codebook, |_, _, distance| distance_sum += distance.as_f64());
    })?;
    Ok(distance_sum / reader.count() as f64)
}

/// Writes each node's quantization error to `errors`, or `None` if it is the BMU of no sample.
pub(crate) fn compute_node_errors<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    reader: &mut Reader<'_, T>,
    mut scratch: Scratch<'_>,
    errors: &mut [Option<f64>],
) -> Result<(), Error> {
    reader.require_samples()?;
    let accumulators: &mut [[f64; 2]] = scratch.arena.take(codebook.len())?;
    accumulators.fill([0.0; 2]);
    bulk::for_each_block(codebook, reader, 1, scratch, &mut |block| {
        block.for_each_match(codebook, |_, bmu, distance| {
            let [distance_sum, count] = &mut accumulators[bmu];
            *distance_sum += distance.as_f64();
            *count += 1.0;
        });
    })?;
    for (error, &mut [distance_sum, count]) in errors.iter_mut().zip(accumulators) {
        *error = (count > 0.0).then(|| distance_sum / count);
    }
    Ok(())
}

/// The fraction of samples whose first and second BMUs are not adjacent on the grid.
pub(crate) fn compute_topographic_error<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    reader: &mut Reader<'_, T>,
    scratch: Scratch<'_>,
) -> Result<f64, Error> {
    reader.require_samples()?;
    let grid = codebook.grid;
    if grid.nodes() == 1 {
        reader.check_all()?;
        return Ok(0.0);
    }
    let mut non_adjacent_count = 0;
    bulk::for_each_block(codebook, reader, 2, scratch, &mut |block| {
        let (bmu_pairs, _) = block.node_indices.as_chunks();
        non_adjacent_count += bmu_pairs
            .iter()
            .filter(|&&[first, second]| !grid.are_adjacent(first as usize, second as usize))
            .count();
    })?;
    Ok(non_adjacent_count as f64 / reader.count() as f64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::test_support::run_with_codebook;

    /// A folded row: nodes 0 and 2 are close in feature space, but not adjacent.
    const NODES: [[f64; 1]; 3] = [[0.0], [10.0], [2.0]];
    const SAMPLES: [[f64; 1]; 4] = [[0.5], [-1.5], [9.0], [13.0]];

    #[test]
    fn quantization_error_is_the_mean_bmu_distance() {
        let error = run_with_codebook(&NODES, 3, &SAMPLES, |codebook, reader, scratch| {
            compute_quantization_error(codebook, reader, scratch)
        });
        assert_eq!(error, Ok(1.5));
    }

    #[test]
    fn node_error_is_none_without_hits() {
        let mut errors = [None; 3];
        run_with_codebook(&NODES, 3, &SAMPLES, |codebook, reader, scratch| {
            compute_node_errors(codebook, reader, scratch, &mut errors)
        })
        .unwrap();
        assert_eq!(errors, [Some(1.0), Some(2.0), None]);
    }

    #[test]
    fn topographic_error_counts_non_adjacent_bmu_pairs() {
        let error = run_with_codebook(&NODES, 3, &SAMPLES, |codebook, reader, scratch| {
            compute_topographic_error(codebook, reader, scratch)
        });
        assert_eq!(error, Ok(0.5));
    }
}
