//! Times the rusticsom crate on one workload. The arguments are `PATH_STEM SIDE FEATURE_COUNT`.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use ndarray::Array2;
use rusticsom::SOM;

const SAMPLE_COUNT: usize = 100;
const RUN_COUNT: usize = 5;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, path_stem, side, feature_count] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("expected PATH_STEM SIDE FEATURE_COUNT".into());
    };
    let side: usize = side.parse()?;
    let feature_count: usize = feature_count.parse()?;
    let bytes = std::fs::read(format!("{path_stem}.samples.f32"))?;
    let (words, _) = bytes.as_chunks();
    let values = words.iter().map(|&word| f64::from(f32::from_le_bytes(word)));
    let values = values.take(SAMPLE_COUNT * feature_count).collect();
    let samples = Array2::from_shape_vec((SAMPLE_COUNT, feature_count), values)?;
    // rusticsom visits every node at every step, so a random map is as fast as a trained one.
    let mut som = SOM::create(side, side, feature_count, true, Some(0.05), Some(2.0), None, None);

    print_timing("single", || {
        for sample in samples.outer_iter() {
            _ = black_box(som.winner(sample.to_owned()));
        }
    });
    print_timing("online", || som.train_batch(samples.clone(), SAMPLE_COUNT as u32));
    Ok(())
}

/// Prints the minimum time of `operation`, in nanoseconds per sample.
fn print_timing(name: &str, mut operation: impl FnMut()) {
    let time_run = |_| {
        let start = Instant::now();
        operation();
        start.elapsed().as_nanos()
    };
    let min_ns = (0..RUN_COUNT).map(time_run).min().unwrap_or(0);
    println!("{name} rusticsom {}", min_ns / SAMPLE_COUNT as u128);
}
