//! Times each operation on each workload, through the const-sized and the runtime-sized API.
//!
//!     cargo bench --features std --bench workloads [-- DIRECTORY [NAME]]
//!
//! Each output line is `OPERATION INTERFACE NANOSECONDS`. `benches/peers/README.md` defines the
//! operations and the files in `DIRECTORY`. Without that argument, the workloads are synthetic.

mod support;

use std::hint::black_box;

use somkit::distance::Euclidean;
use somkit::prelude::*;
use somkit::{Adjacency, Samples};
use support::reference::{SDH_SMOOTHING, find_bmus_by_scan, verify_sdh, verify_training};
use support::timing::{measure_ns, measure_ns_with_setup};
use support::workload::Workload;

/// The `single` and `online` operations use only this many leading samples.
const MAX_PREFIX_LEN: usize = 1000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for workload in &Workload::from_arguments()? {
        eprintln!("{workload}");
        match (workload.grid.width(), workload.feature_count) {
            (8, 16) => time_const_api::<8, 16>(workload)?,
            (32, 3) => time_const_api::<32, 3>(workload)?,
            (50, 2) => time_const_api::<50, 2>(workload)?,
            (10, 32) => time_const_api::<10, 32>(workload)?,
            (20, 64) => time_const_api::<20, 64>(workload)?,
            (30, 784) => time_const_api::<30, 784>(workload)?,
            _ => {}
        }
        let fitted_som = time_runtime_api(workload)?;

        // `compare.py` reads this file to evaluate the quality of the default fit.
        if let Some(directory) = support::iter_arguments().next() {
            let bytes: Vec<u8> =
                fitted_som.weights().iter().flat_map(|weight| weight.to_le_bytes()).collect();
            std::fs::write(format!("{directory}/{}.fitted.f32", workload.name), bytes)?;
        }
    }
    Ok(())
}

fn time_const_api<const SIDE: usize, const D: usize>(workload: &Workload) -> Result<(), Error> {
    let mut som = Som::<f32, SIDE, SIDE, D>::boxed(workload.grid.topology(), Euclidean)?;
    let (samples, _) = workload.samples.as_chunks::<D>();
    let queries: Vec<_> = samples.iter().take(MAX_PREFIX_LEN).collect();
    time_operations("const", workload, &mut *som, samples, &samples[..queries.len()], &queries)
}

/// Returns the map that the `fit` operation produced.
fn time_runtime_api(workload: &Workload) -> Result<DynSom<f32>, Error> {
    let feature_count = workload.feature_count;
    let mut som = DynSom::new(workload.grid, feature_count)?;
    let samples = Flat::new(&workload.samples, feature_count)?;
    let queries: Vec<&[f32]> = workload.rows().take(MAX_PREFIX_LEN).collect();
    let prefix = Flat::new(&workload.samples[..queries.len() * feature_count], feature_count)?;
    time_operations("runtime", workload, &mut som, &samples, &prefix, &queries)?;
    Ok(som)
}

/// Times each operation, and verifies its result outside the timed region.
///
/// `prefix` is the leading rows of `samples`, and `queries` is the same rows as single samples.
fn time_operations<M: Map<Scalar = f32>, X: Samples<f32> + ?Sized>(
    interface: &str,
    workload: &Workload,
    som: &mut M,
    samples: &X,
    prefix: &X,
    queries: &[&M::Sample],
) -> Result<(), Error> {
    let print_timing = |operation: &str, total_ns: f64, unit_count: usize| {
        println!("{operation} {interface} {:.2}", total_ns / unit_count as f64);
    };
    let sample_count = samples.count();
    let workspace = &mut DynWorkspace::for_map(som);
    let reset = |som: &mut M| som.set_weights(&workload.codebook);
    reset(som)?;
    som.set_adjacency(Adjacency::Four);

    let mut bmu_indices = vec![0; sample_count];
    let bmu_ns = measure_ns(|| som.best_units(samples, &mut bmu_indices, workspace))?;
    print_timing("bmu", bmu_ns, sample_count);
    let expected_bmus = find_bmus_by_scan(workload)?;
    assert!(
        expected_bmus.iter().map(|bmu| bmu.node).eq(bmu_indices),
        "bulk search differs from the linear scan"
    );

    let sdh_ns = measure_ns(|| som.sdh(samples, SDH_SMOOTHING, workspace))?;
    print_timing("sdh", sdh_ns, sample_count);
    verify_sdh(workload, som.sdh(samples, SDH_SMOOTHING, workspace)?.values())?;

    let mut bmus = vec![Match::default(); queries.len()];
    let mut index = som.index(workspace);
    let single_ns = measure_ns(|| {
        for (query, bmu) in queries.iter().zip(&mut bmus) {
            *bmu = index.nearest(black_box(query))?;
        }
        Ok(())
    })?;
    print_timing("single", single_ns, queries.len());
    assert!(bmus == expected_bmus[..queries.len()], "single queries differ from the linear scan");

    let mut u_matrix = som.per_node(0.0);
    let u_matrix_ns = measure_ns(|| som.u_matrix_into(black_box(&mut u_matrix)))?;
    print_timing("umatrix", u_matrix_ns, 1);

    let batch_plan = Batch::new(1).radius(2.0);
    let batch_ns =
        measure_ns_with_setup(som, reset, |som| som.train(samples, &batch_plan, .., workspace))?;
    print_timing("batch", batch_ns, sample_count);
    verify_training(workload, som.weights(), &batch_plan, sample_count)?;

    let online_plan = Online::new(queries.len() as u64).radius(2.0).rate(0.05).in_order();
    let online_ns =
        measure_ns_with_setup(som, reset, |som| som.train(prefix, &online_plan, .., workspace))?;
    print_timing("online", online_ns, queries.len());
    verify_training(workload, som.weights(), &online_plan, queries.len())?;

    let fit_ns = measure_ns(|| som.fit(samples, &Batch::default(), workspace))?;
    print_timing("fit", fit_ns, sample_count);
    Ok(())
}
