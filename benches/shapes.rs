//! Times scalar types, metrics, grids, feature counts and sample counts beyond the main workloads.
//!
//!     cargo bench --features std --bench shapes [-- NAME_SUBSTRING]
//!
//! Times are in nanoseconds per sample, or per map for the U-matrix. The `scalar` column is a naive
//! loop over every node and feature, and `start` is PCA initialization.

mod support;

use std::hint::black_box;

use somkit::distance::{Cosine, Euclidean, Manhattan};
use somkit::prelude::*;
use somkit::schedule::Linear;
use somkit::{Distance, Float};
use support::reference::{CustomEuclidean, SDH_SMOOTHING, find_bmu_scalar};
use support::timing::measure_ns_with_setup;
use support::workload::Workload;

const COLUMN_NAMES: [&str; 9] =
    ["scalar", "bmu", "batch", "sdh", "single", "online", "umatrix", "start", "scale"];

/// Each is `(width, height, feature_count, sample_count)`.
const SHAPES: [(usize, usize, usize, usize); 12] = [
    (20, 20, 1, 20_000),
    (20, 20, 5, 20_000),
    (20, 20, 24, 20_000),
    (20, 20, 100, 20_000),
    (3, 3, 4, 20_000),
    (1, 256, 3, 20_000),
    (1, 256, 24, 20_000),
    (200, 200, 3, 100_000),
    (200, 200, 24, 20_000),
    (20, 20, 8, 50),
    (20, 20, 8, 500_000),
    (20, 20, 8, 5_000_000),
];

const MAX_SCALAR_QUERY_COUNT: usize = 50;
const MAX_SINGLE_QUERY_COUNT: usize = 1000;
const MIN_ONLINE_STEP_COUNT: usize = 1000;
const MAX_ONLINE_STEP_COUNT: usize = 4000;

fn main() -> Result<(), Error> {
    let name_filter = support::iter_arguments().next().unwrap_or_default();
    println!("| {:28} |{}", "case", COLUMN_NAMES.map(|name| format!(" {name:>7} |")).concat());

    for (width, height, feature_count, sample_count) in SHAPES {
        let name = format!("{width}x{height}x{feature_count}, {sample_count}");
        if name.contains(&name_filter) {
            let grid = Grid::new(width, height, Topology::Rect)?;
            let workload = Workload::generate_mixture(grid, feature_count, sample_count)?;
            time_case::<f32>(&name, &workload, Euclidean)?;
        }
    }

    for feature_count in [3, 24, 100] {
        let generate_workload = |topology| {
            Workload::generate_mixture(Grid::new(20, 20, topology)?, feature_count, 20_000)
        };
        // Returns the variant's full name, if the filter selects it.
        let select_variant = |variant: &str| {
            let name = format!("20x20x{feature_count}, {variant}");
            name.contains(&name_filter).then_some(name)
        };
        let planar_workload = generate_workload(Topology::Rect)?;
        if let Some(name) = select_variant("hex torus") {
            time_case::<f32>(&name, &generate_workload(Topology::HexTorus)?, Euclidean)?;
        }
        if let Some(name) = select_variant("f64") {
            time_case::<f64>(&name, &planar_workload, Euclidean)?;
        }
        if let Some(name) = select_variant("Manhattan") {
            time_case::<f32>(&name, &planar_workload, Manhattan)?;
        }
        if let Some(name) = select_variant("cosine") {
            time_case::<f32>(&name, &planar_workload, Cosine)?;
        }
        if let Some(name) = select_variant("own metric") {
            time_case::<f32>(&name, &planar_workload, CustomEuclidean)?;
        }
    }
    Ok(())
}

/// Times every operation with the scalar type `T`, and prints one row of the table.
fn time_case<T: Float + From<f32>>(
    name: &str,
    workload: &Workload,
    metric: impl Distance<T>,
) -> Result<(), Error> {
    let convert = |values: &[f32]| values.iter().map(|&value| value.into()).collect::<Vec<T>>();
    let values = convert(&workload.samples);
    let codebook = convert(&workload.codebook);
    let feature_count = workload.feature_count;
    let sample_count = workload.sample_count();
    let samples = Flat::new(&values, feature_count)?;
    let som = &mut DynSom::from_parts(workload.grid, feature_count, metric, &codebook)?;
    let workspace = &mut DynWorkspace::new();
    let reset = |som: &mut DynSom<T, _>| som.set_weights(&codebook);

    let scalar_query_count = sample_count.min(MAX_SCALAR_QUERY_COUNT);
    let scalar_ns = measure_ns_with_setup(som, reset, |_| {
        let queries = values.chunks(feature_count).take(scalar_query_count);
        Ok(queries.map(|query| find_bmu_scalar(&codebook, query)).sum::<usize>())
    })?;

    let mut bmus = vec![0; sample_count];
    let bmu_ns =
        measure_ns_with_setup(som, reset, |som| som.best_units(&samples, &mut bmus, workspace))?;

    let batch_plan = Batch::new(1).radius(2.0);
    let batch_ns =
        measure_ns_with_setup(som, reset, |som| som.train(&samples, &batch_plan, .., workspace))?;

    let smoothing = SDH_SMOOTHING.min(workload.grid.nodes());
    let sdh_ns = measure_ns_with_setup(som, reset, |som| som.sdh(&samples, smoothing, workspace))?;

    let single_query_count = sample_count.min(MAX_SINGLE_QUERY_COUNT);
    let query_values = &values[..single_query_count * feature_count];
    let run_queries = |index: &mut somkit::Index<'_, _>| {
        for query in query_values.chunks(feature_count) {
            black_box(index.nearest(black_box(query))?);
        }
        Ok(())
    };
    let single_ns = measure_ns_with_setup(&mut som.index(workspace), |_| Ok(()), run_queries)?;

    let step_count = sample_count.clamp(MIN_ONLINE_STEP_COUNT, MAX_ONLINE_STEP_COUNT);
    let online_plan =
        Online::new(step_count as u64).radius(Linear { start: 2.5, end: 1.5 }).rate(0.05);
    let online_ns =
        measure_ns_with_setup(som, reset, |som| som.train(&samples, &online_plan, .., workspace))?;

    let u_matrix_ns = measure_ns_with_setup(som, reset, |som| Ok(som.u_matrix()))?;
    let pca_ns = measure_ns_with_setup(som, reset, |som| som.start_on_axes(&samples, workspace))?;
    let scaler_ns = measure_ns_with_setup(som, reset, |_| Scaler::standard(&samples))?;

    let times = [
        scalar_ns / scalar_query_count as f64,
        bmu_ns / sample_count as f64,
        batch_ns / sample_count as f64,
        sdh_ns / sample_count as f64,
        single_ns / single_query_count as f64,
        online_ns / step_count as f64,
        u_matrix_ns,
        pca_ns / sample_count as f64,
        scaler_ns / sample_count as f64,
    ];
    println!("| {name:28} |{}", times.map(|time| format!(" {time:7.0} |")).concat());
    Ok(())
}
