//! Times the k-d tree of the kiddo crate on one low-dimensional workload.
//!
//!     time-kiddo PATH_STEM FEATURE_COUNT
//!
//! The `batch` and `sdh` times include only the search. Nothing is printed for other feature counts
//! than those in `main`.

use std::hint::black_box;
use std::num::NonZero;
use std::time::Instant;

use kiddo::{ImmutableKdTree, SquaredEuclidean};

const RUN_COUNT: usize = 5;
const SDH_SMOOTHING: NonZero<usize> = NonZero::new(16).unwrap();

/// Reads a file of little-endian `f32` rows.
fn read_rows<const D: usize>(path: &str) -> Vec<[f32; D]> {
    let bytes = std::fs::read(path).unwrap();
    let (words, _) = bytes.as_chunks();
    let values: Vec<f32> = words.iter().map(|&word| f32::from_le_bytes(word)).collect();
    let (rows, _) = values.as_chunks();
    rows.to_vec()
}

/// Returns the minimum time of `operation`, in nanoseconds per sample.
fn measure_ns(sample_count: usize, operation: impl Fn()) -> f64 {
    let time_run = |_| {
        let start = Instant::now();
        operation();
        start.elapsed()
    };
    (0..RUN_COUNT).map(time_run).min().unwrap().as_nanos() as f64 / sample_count as f64
}

fn time_searches<const D: usize>(path_stem: &str) {
    let samples = read_rows::<D>(&format!("{path_stem}.samples.f32"));
    let codebook = read_rows::<D>(&format!("{path_stem}.map.f32"));
    let tree = ImmutableKdTree::<f32, D>::new_from_slice(&codebook).unwrap();
    let bmu_ns = measure_ns(samples.len(), || {
        for sample in &samples {
            _ = black_box(tree.query(sample).nearest_one::<SquaredEuclidean<f32>>().execute());
        }
    });
    let top_k_ns = measure_ns(samples.len(), || {
        for sample in &samples {
            let query = tree.query(sample).nearest_n::<SquaredEuclidean<f32>>(SDH_SMOOTHING);
            _ = black_box(query.execute());
        }
    });
    for operation in ["bmu", "batch", "single"] {
        println!("{operation} kiddo {bmu_ns}");
    }
    println!("sdh kiddo {top_k_ns}");
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let path_stem = &arguments[1];
    let feature_count = &arguments[2];
    match feature_count.as_str() {
        "2" => time_searches::<2>(path_stem),
        "3" => time_searches::<3>(path_stem),
        "5" => time_searches::<5>(path_stem),
        _ => {}
    }
}
