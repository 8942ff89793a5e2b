//! The squared Euclidean distance with early abandoning (partial distance search).
//!
//! No term is negative, so every partial sum is a lower bound on the total, and the computation can
//! stop at the first one that exceeds the bound. It takes O(d) time in the worst case. The terms
//! are added in the [reduction order](super::reduction), so a returned distance is bit-identical to
//! the metric's score.

use crate::base::{Float, Scalar, square};
use crate::kernel::{LANES, inlined, unrolled};

/// The squared Euclidean distance between `a` and `b`, or `None` if it exceeds `bound`.
///
/// Early comparisons with `bound` save the most work, so they are more frequent than late ones.
#[inline(always)]
pub(crate) fn squared_distance_bounded<T: Float>(a: &[T], b: &[T], bound: T) -> Option<T> {
    let dim = a.len();
    let check_bound = inlined(
        #[inline(always)]
        |sum: T| if sum > bound { None } else { Some(sum) },
    );
    // `get` keeps a panic path out of firmware.
    let term = inlined(
        #[inline(always)]
        |feature: usize| match (a.get(feature), b.get(feature)) {
            (Some(&a), Some(&b)) => square(a - b),
            _ => T::ZERO,
        },
    );
    if dim < LANES {
        let mut total = term(0);
        unrolled!(feature in [1, 2, 3, 4, 5, 6] => if feature < dim {
            if feature.is_multiple_of(2) || (feature == 1 && dim <= 4) {
                check_bound(total)?;
            }
            total += term(feature);
        });
        return check_bound(total);
    }

    let partial_sum = inlined(
        #[inline(always)]
        |index: usize| {
            let mut sum = term(index);
            unrolled!(chunk in [1, 2, 3] => if chunk < dim / LANES {
                sum += term(chunk * LANES + index);
            });
            for chunk in 4..dim / LANES {
                sum += term(chunk * LANES + index);
            }
            if index >= LANES - dim % LANES { sum + term(dim - LANES + index) } else { sum }
        },
    );
    // The digits in each name are the indices of the partial sums that it includes.
    let sum_0 = partial_sum(0);
    let has_multiple_chunks = dim >= 2 * LANES;
    if has_multiple_chunks {
        check_bound(sum_0)?;
    }
    let sum_02 = check_bound(sum_0 + partial_sum(2))?;
    let sum_1 = partial_sum(1);
    if has_multiple_chunks {
        check_bound(sum_02 + sum_1)?;
    }
    let sum_0123 = check_bound(sum_02 + (sum_1 + partial_sum(3)))?;
    let sum_46 = partial_sum(4) + partial_sum(6);
    check_bound(sum_0123 + sum_46)?;
    check_bound(sum_0123 + (sum_46 + (partial_sum(5) + partial_sum(7))))
}
