//! Random initialization. It takes at most one pass over the samples, and one over the codebook.

use crate::base::{Error, Float, RandomPermutation, Scalar};
use crate::data::{Reader, Rows};
use crate::distance::{CodebookMut, MetricRef};
use crate::memory::Arena;
use crate::train::feature_stats::{compute_mean, extend_ranges, is_present};

/// Copies a random sample to each node, without replacement until every sample has been used. A
/// missing value is imputed with its feature's mean.
pub(crate) fn init_from_samples<T: Float, K: MetricRef<T>>(
    codebook: &mut CodebookMut<'_, T, K>,
    reader: &mut Reader<'_, T>,
    seed: u64,
    mut arena: Arena<'_>,
) -> Result<(), Error> {
    let shape = codebook.shape;
    let dim = shape.feature_count();
    let [mean, counts, scratch] = take_vectors(&mut arena, dim)?;
    if reader.may_have_missing() {
        compute_mean(&shape, reader, mean, counts, scratch)?;
    }

    let permutation = RandomPermutation::new(seed, reader.count());
    for (node, node_index) in codebook.nodes.chunks_exact_mut(dim).zip(0..) {
        let sample = reader.read_row(permutation.index_at(node_index))?;
        let values = shape.normalized(sample.values, scratch);
        for (feature, (weight, &value)) in node.iter_mut().zip(values).enumerate() {
            let value = if is_present(sample, feature) { value } else { mean[feature] };
            *weight = value.flush_to_zero();
        }
    }
    Ok(())
}

/// Draws each weight uniformly from its feature's range in the samples. `next_fraction` returns
/// random values in `0.0..1.0`.
pub(crate) fn init_uniform<T: Float, K: MetricRef<T>>(
    codebook: &mut CodebookMut<'_, T, K>,
    reader: &mut Reader<'_, T>,
    next_fraction: &mut dyn FnMut() -> f64,
    mut arena: Arena<'_>,
) -> Result<(), Error> {
    let shape = codebook.shape;
    let dim = shape.feature_count();
    let [minima, maxima, scratch] = take_vectors(&mut arena, dim)?;
    minima.fill(T::infinity());
    maxima.fill(T::neg_infinity());
    reader.for_each_block(|rows| {
        for row in 0..rows.values.len() / dim {
            let sample = rows.row(row, dim);
            let values = shape.normalized(sample.values, scratch);
            extend_ranges(Rows { values, ..sample }, minima, maxima);
        }
    })?;

    let ranges = minima.iter().zip(&*maxima).cycle();
    for (weight, (&min, &max)) in codebook.nodes.iter_mut().zip(ranges) {
        let value = min + T::cast_f64(next_fraction()) * (max - min);
        // A feature whose values are all missing has an empty range.
        *weight = if min <= max { value.flush_to_zero() } else { T::ZERO };
    }
    Ok(())
}

/// Takes `N` vectors of `dim` values from `arena`, in one allocation.
fn take_vectors<'a, T: Float, const N: usize>(
    arena: &mut Arena<'a>,
    dim: usize,
) -> Result<[&'a mut [T]; N], Error> {
    let mut vectors = arena.take(N * dim)?.chunks_exact_mut(dim.max(1));
    debug_assert_eq!(vectors.len(), N);
    Ok(core::array::from_fn(|_| vectors.next().unwrap_or_default()))
}
