//! Coverage-guided fuzzing of search and online training. The first three bytes select the metric.

#![no_main]

#[path = "../../src/portable_tests/fuzz_search.rs"]
mod fuzz_search;

use fuzz_search::check_search;
use somkit::distance::{Cosine, Euclidean, Manhattan, WeightedEuclidean};

/// Returns a metric with weights of 0, 1 and two powers of two that `exponents` select.
fn make_weighted_metric(exponents: [u8; 2], feature_count: usize) -> WeightedEuclidean<Vec<f32>> {
    let [a, b] = exponents.map(|byte| 2_f32.powi(i32::from(byte.cast_signed()) / 4));
    let weights = [a, 1.0, 0.0, b].into_iter().cycle().take(feature_count).collect();
    WeightedEuclidean::new(weights).unwrap()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&[metric, exponents @ ..], input)) = input.split_first_chunk::<3>() else { return };
    match metric % 6 {
        0 => check_search::<f64, _>(|_| Euclidean, input),
        1 => check_search::<f32, _>(|_| Manhattan, input),
        2 => check_search::<f32, _>(|_| Cosine, input),
        3 => check_search::<f32, _>(|dim| make_weighted_metric(exponents, dim), input),
        _ => check_search::<f32, _>(|_| Euclidean, input),
    }
});
