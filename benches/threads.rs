//! Compares a naive scalar loop, one thread and two threads, in nanoseconds per sample.
//!
//!     cargo bench --features rayon --bench threads [-- DIRECTORY [NAME]]

mod support;

use somkit::prelude::*;
use somkit::{Memory, ParallelWorkspace};
use support::reference::{SDH_SMOOTHING, find_bmu_scalar};
use support::timing::{measure_ns, measure_ns_with_setup};
use support::workload::Workload;

const MAX_SCALAR_QUERY_COUNT: usize = 200;

/// The time of each operation, in nanoseconds per sample.
struct Timings {
    bmu: f64,
    batch: f64,
    sdh: f64,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build()?;
    for workload in Workload::from_arguments()? {
        let scalar_ns = time_scalar_search(&workload)?;
        let serial = time_operations(&workload, &mut DynWorkspace::new())?;
        let parallel =
            pool.install(|| time_operations(&workload, &mut ParallelWorkspace::new()))?;

        println!("{workload}");
        println!("  scalar loop {scalar_ns:8.0}; one thread is {:.0}x", scalar_ns / serial.bmu);
        print_speedup("bmu", serial.bmu, parallel.bmu);
        print_speedup("batch", serial.batch, parallel.batch);
        print_speedup("sdh", serial.sdh, parallel.sdh);
    }
    Ok(())
}

fn print_speedup(operation: &str, serial_ns: f64, parallel_ns: f64) {
    let speedup = serial_ns / parallel_ns;
    println!("  {operation:11} {serial_ns:8.0} {parallel_ns:8.0}; two threads are {speedup:.2}x");
}

/// Returns the time of the naive BMU search, in nanoseconds per sample.
fn time_scalar_search(workload: &Workload) -> Result<f64, Error> {
    let query_count = workload.sample_count().min(MAX_SCALAR_QUERY_COUNT);
    let total_ns = measure_ns(|| {
        let queries = workload.rows().take(query_count);
        Ok(queries.map(|query| find_bmu_scalar(&workload.codebook, query)).sum::<usize>())
    })?;
    Ok(total_ns / query_count as f64)
}

fn time_operations(
    workload: &Workload,
    workspace: &mut impl Memory<DynSom<f32>>,
) -> Result<Timings, Error> {
    let som = &mut DynSom::new(workload.grid, workload.feature_count)?;
    let samples = Flat::new(&workload.samples, workload.feature_count)?;
    let mut bmus = vec![0; workload.sample_count()];
    let plan = Batch::new(1).radius(2.0);
    let reset = |som: &mut DynSom<f32>| som.set_weights(&workload.codebook);

    let bmu_ns =
        measure_ns_with_setup(som, reset, |som| som.best_units(&samples, &mut bmus, workspace))?;
    let batch_ns =
        measure_ns_with_setup(som, reset, |som| som.train(&samples, &plan, .., workspace))?;
    let sdh_ns =
        measure_ns_with_setup(som, reset, |som| som.sdh(&samples, SDH_SMOOTHING, workspace))?;

    let sample_count = workload.sample_count() as f64;
    Ok(Timings {
        bmu: bmu_ns / sample_count,
        batch: batch_ns / sample_count,
        sdh: sdh_ns / sample_count,
    })
}
