//! Subspace iteration (orthogonal iteration), which approximates the dominant eigenvectors of a
//! symmetric matrix from its products with a few vectors. See Golub and Van Loan, *Matrix
//! Computations*, on orthogonal iteration.
//!
//! For `r` vectors of dimension `d`, each iteration takes one product with the matrix and
//! O(r² d) for modified Gram-Schmidt. The results are bit-identical on every target.

use core::ops::{Add, ControlFlow};

use super::slices::{add_scaled, copy, row};
use super::{LANES, simd};
use crate::base::{Float, Scalar};

/// A unit vector that keeps less than this many roundoffs of its norm, once the earlier vectors
/// are projected out, is linearly dependent on them.
const MIN_RESIDUAL_ROUNDOFFS: f64 = 64.0;

/// Replaces the rows of `basis`, each of `dim` values, with an orthonormal basis of the dominant
/// subspace. `product` is scratch of the same length.
///
/// `multiply(basis, product)` adds the matrix times each row of `basis` to the same row of
/// `product`. It returns `Break` to make this iteration the last.
#[inline(always)]
pub(crate) fn iterate_subspace<T: Float, E>(
    basis: &mut [T],
    product: &mut [T],
    dim: usize,
    max_iterations: usize,
    mut multiply: impl FnMut(&[T], &mut [T]) -> Result<ControlFlow<()>, E>,
) -> Result<(), E> {
    orthonormalize(basis, dim);
    for _ in 0..max_iterations {
        product.fill(T::ZERO);
        let flow = multiply(basis, product)?;
        copy(basis, product);
        orthonormalize(basis, dim);
        if flow.is_break() {
            break;
        }
    }
    Ok(())
}

/// Modified Gram-Schmidt on rows of `dim` values. A linearly dependent row becomes zero.
#[inline(never)]
pub(crate) fn orthonormalize<T: Float>(rows: &mut [T], dim: usize) {
    for index in 0..rows.len() / dim.max(1) {
        let Some((earlier_rows, rest)) = rows.split_at_mut_checked(index * dim) else { break };
        let Some(vector) = rest.get_mut(..dim) else { break };
        normalize(vector);
        if index == 0 {
            continue;
        }
        for earlier_index in 0..index {
            let earlier = row(earlier_rows, dim, earlier_index);
            add_multiple(vector, -dot(earlier, vector), earlier);
        }
        if normalize(vector) < T::cast_f64(MIN_RESIDUAL_ROUNDOFFS * T::UNIT_ROUNDOFF) {
            vector.fill(T::ZERO);
        }
    }
}

/// Scales a nonzero vector to unit norm, and returns its previous norm.
pub(crate) fn normalize<T: Float>(vector: &mut [T]) -> T {
    simd!(|_simd| {
        // Dividing by the largest component first keeps the squares from overflow and underflow.
        let magnitude = max_magnitude(vector);
        if magnitude == T::ZERO {
            return magnitude;
        }
        for value in vector.iter_mut() {
            *value /= magnitude;
        }
        let norm = dot(vector, vector).portable_sqrt();
        for value in vector.iter_mut() {
            *value /= norm;
        }
        magnitude * norm
    })
}

/// `out += factor * vector` (BLAS `axpy`), out of line to save flash.
#[inline(never)]
pub(crate) fn add_multiple<T: Float>(out: &mut [T], factor: T, vector: &[T]) {
    simd!(|_simd| add_scaled(out, factor, vector));
}

/// The maximum absolute value in `vector` (its infinity norm).
#[inline(always)]
pub(crate) fn max_magnitude<T: Float>(vector: &[T]) -> T {
    // Non-negative floats order as their bits do, and an integer maximum vectorizes.
    let max_bits = vector.iter().fold(T::ZERO.bits(), |max, value| max.max(value.abs().bits()));
    bytemuck::cast(max_bits)
}

/// The dot product, as eight interleaved partial sums, so that it vectorizes.
#[inline(never)]
pub(crate) fn dot<T: Float>(a: &[T], b: &[T]) -> T {
    simd!(|_simd| {
        let (a_chunks, a_remainder) = a.as_chunks::<LANES>();
        let (b_chunks, b_remainder) = b.as_chunks::<LANES>();
        let mut sums = [T::ZERO; LANES];
        for (a, b) in a_chunks.iter().zip(b_chunks) {
            for lane in 0..LANES {
                sums[lane] += a[lane] * b[lane];
            }
        }
        let chunk_sum = sums.iter().copied().fold(T::ZERO, Add::add);
        let products = a_remainder.iter().zip(b_remainder).map(|(&a, &b)| a * b);
        products.fold(chunk_sum, Add::add)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn iteration_finds_the_dominant_eigenvectors() {
        let eigenvalues = [1.0, 9.0, 0.5, 4.0_f64];
        let mut basis = [1.0, 1.0, 1.0, 1.0, 1.0, -2.0, 3.0, 5.0];
        let multiply = |basis: &[f64], product: &mut [f64]| {
            for (index, value) in product.iter_mut().enumerate() {
                *value += eigenvalues[index % 4] * basis[index];
            }
            Ok::<_, ()>(ControlFlow::Continue(()))
        };
        assert_eq!(iterate_subspace(&mut basis, &mut [0.0; 8], 4, 40, multiply), Ok(()));
        let expected = [0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0];
        for (actual, expected) in basis.into_iter().zip(expected) {
            assert!((actual.abs() - expected).abs() < 1e-12, "{basis:?}");
        }
    }

    #[test]
    fn a_dependent_row_becomes_zero_at_any_scale() {
        for scale in [1e-30_f32, 1.0, 1e30] {
            let mut rows = [3.0, 4.0, 6.0, 8.0, -4.0, 3.0].map(|value| value * scale);
            orthonormalize(&mut rows, 2);
            for (actual, expected) in rows.into_iter().zip([0.6, 0.8, 0.0, 0.0, -0.8, 0.6]) {
                assert!((actual - expected).abs() < 1e-6, "{rows:?}");
            }
        }
    }
}
