//! Orthogonalization of the learned projection by one-sided Jacobi rotations (Hestenes, 1958).
//!
//! The same rotations are applied to the prototypes, so distances are preserved. Afterwards the
//! rows of the projection are orthogonal, so a prototype can be reconstructed one component at a
//! time. The components are also sorted, largest first, so that the search can abandon a prototype
//! after its first few components.
//!
//! For `D` features, `R` components and `K` prototypes, a sweep takes O(R² (D + K)) time.

use core::cmp::Reverse;
use std::vec::Vec;

use super::matrix::dot;
use crate::classifier::prototypes::Prototypes;

/// The Jacobi method converges quadratically, and needs fewer sweeps than this for 16 components.
const SWEEP_COUNT: usize = 10;

/// `prototypes` must have a projection.
pub(super) fn orthogonalize_projection(prototypes: &mut Prototypes, feature_count: usize) {
    let dim = prototypes.dim();
    // Each row is a row of the projection, followed by that component of every prototype.
    let augment_row = |(component, direction): (usize, &[f32])| {
        let coordinates = prototypes.weights[component..].iter().step_by(dim);
        direction.iter().chain(coordinates).copied().collect()
    };
    let mut rows: Vec<Vec<f32>> =
        prototypes.projection.chunks_exact(feature_count).enumerate().map(augment_row).collect();

    for _ in 0..SWEEP_COUNT {
        for index in 1..dim {
            let (earlier_rows, rest) = rows.split_at_mut(index);
            for earlier_row in earlier_rows {
                apply_jacobi_rotation(earlier_row, &mut rest[0], feature_count);
            }
        }
    }
    // Sort by the prototypes' sum of squares. Non-negative floats order as their bits do.
    rows.sort_by_key(|row| {
        let coordinates = &row[feature_count..];
        Reverse(dot(coordinates, coordinates).to_bits())
    });

    prototypes.projection = rows.iter().flat_map(|row| &row[..feature_count]).copied().collect();
    for (index, prototype) in prototypes.weights.chunks_exact_mut(dim).enumerate() {
        for (weight, row) in prototype.iter_mut().zip(&rows) {
            *weight = row[feature_count + index];
        }
    }
}

/// Rotates `a` and `b` in their plane, so that their first `prefix_len` elements are orthogonal.
fn apply_jacobi_rotation(a: &mut [f32], b: &mut [f32], prefix_len: usize) {
    let a_prefix = &a[..prefix_len];
    let b_prefix = &b[..prefix_len];
    let squared_norm_difference = dot(a_prefix, a_prefix) - dot(b_prefix, b_prefix);
    let angle = 0.5 * libm::atan2f(2.0 * dot(a_prefix, b_prefix), squared_norm_difference);
    let (sin, cos) = libm::sincosf(angle);
    for (a, b) in a.iter_mut().zip(b) {
        let rotated_a = cos * *a + sin * *b;
        *b = cos * *b - sin * *a;
        *a = rotated_a;
    }
}
