//! Seeded random inputs.

use std::ops::Range;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use somkit::Float;

use super::maps::cast;

pub fn make_rng(seed: u64) -> Pcg64 {
    Pcg64::seed_from_u64(seed)
}

/// Returns `0..SOMKIT_SEEDS`, or `0..1` if that variable is not set. For a long stress test, run
/// `SOMKIT_SEEDS=100 cargo test --release --features std`.
pub fn get_seed_range() -> Range<u64> {
    0..std::env::var("SOMKIT_SEEDS").map_or(1, |value| value.parse().unwrap())
}

/// Draws `len` values uniformly from `-1.0..1.0`.
pub fn sample_uniform<T: Float>(rng: &mut Pcg64, len: usize) -> Vec<T> {
    (0..len).map(|_| cast(rng.random_range(-1.0..1.0))).collect()
}

/// Draws from an approximately standard normal distribution (Irwin-Hall with 12 terms).
pub fn sample_normal(rng: &mut Pcg64) -> f64 {
    (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0
}

/// Draws from Student's t-distribution with 3 degrees of freedom, which has heavy tails.
pub fn sample_student_t(rng: &mut Pcg64) -> f64 {
    let numerator = sample_normal(rng);
    let chi_squared: f64 = (0..3).map(|_| sample_normal(rng).powi(2)).sum();
    numerator / (chi_squared / 3.0).sqrt()
}

/// Draws row-major samples near a curved 2-D manifold, on which a search index prunes well.
pub fn sample_manifold(rng: &mut Pcg64, row_count: usize, feature_count: usize) -> Vec<f64> {
    let mut values = Vec::new();
    for _ in 0..row_count {
        let u: f64 = rng.random();
        let v: f64 = rng.random();
        for feature in (0..feature_count).map(|feature| feature as f64) {
            values.push(
                (u * (1.0 + feature % 3.0) + feature).sin()
                    + (v * (1.0 + feature % 4.0) - feature).cos()
                    + 0.02 * rng.random::<f64>(),
            );
        }
    }
    values
}
