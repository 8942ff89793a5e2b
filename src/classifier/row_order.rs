//! The order in which the prototypes are stored.
//!
//! The search abandons a prototype as soon as it exceeds the best distance so far, so it is fastest
//! if some early row is near any sample. The first rows are therefore landmarks, chosen by greedy
//! k-medoids (the BUILD phase of PAM; Kaufman and Rousseeuw, 1990) from a pseudorandom pool. The
//! other rows are in pseudorandom order.
//!
//! For `K` prototypes of dimension `R`, a pool of `P` and `L` landmarks, it takes
//! O(K + P² (R + L)) time.

use std::vec::Vec;

use super::prototypes::Prototypes;
use crate::base::RandomPermutation;

const MAX_POOL_LEN: usize = 256;
const MAX_LANDMARK_COUNT: usize = 32;

/// Returns the index of the prototype to store in each row.
pub(super) fn compute_row_order(prototypes: &Prototypes) -> Vec<usize> {
    let count = prototypes.count();
    let permutation = RandomPermutation::new(0, count);
    let mut order: Vec<usize> =
        (0..count as u64).map(|index| permutation.index_at(index)).collect();

    // The rows of `distances` are swapped together with `order`. Its columns keep the pool's order.
    let pool = order[..count.min(MAX_POOL_LEN)].to_vec();
    let mut distances: Vec<Vec<f32>> =
        pool.iter().map(|&a| pool.iter().map(|&b| prototypes.distance(a, b)).collect()).collect();
    let mut landmark_distances = std::vec![f32::INFINITY; pool.len()];
    for row in 0..pool.len().min(MAX_LANDMARK_COUNT) {
        // The pool's total distance to its nearest landmarks, if `candidate` is added to them.
        // Non-negative floats order as their bits do.
        let cost_bits = |&candidate: &usize| {
            let pairs = distances[candidate].iter().zip(&landmark_distances);
            pairs.map(|(new, current)| new.min(*current)).sum::<f32>().to_bits()
        };
        let landmark = (row..pool.len()).min_by_key(cost_bits).unwrap_or(row);
        order.swap(row, landmark);
        distances.swap(row, landmark);
        for (current, new) in landmark_distances.iter_mut().zip(&distances[row]) {
            *current = current.min(*new);
        }
    }
    order
}
