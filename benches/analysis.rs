//! Times each analysis operation on a small map, and on one with 400 times as many nodes.
//!
//!     cargo bench --features std --bench analysis

mod support;

use somkit::Masked;
use somkit::analysis::votes::InverseDistance;
use somkit::analysis::{Histogram, Merge, Voters};
use somkit::distance::Euclidean;
use somkit::prelude::*;
use support::timing::measure_ns;
use support::workload::Workload;

const SAMPLE_COUNT: usize = 5000;
const FEATURE_COUNT: usize = 6;

/// One value in this many is missing, which affects about 10% of the rows.
const MISSING_VALUE_PERIOD: usize = 61;

fn main() -> Result<(), Error> {
    let small_map_timings = time_operations(10)?;
    let large_map_timings = time_operations(200)?;
    println!("| {:22} | 10x10, µs | 200x200, µs |  ratio |", "operation");
    for ((name, small_ns), (_, large_ns)) in small_map_timings.into_iter().zip(large_map_timings) {
        println!(
            "| {name:22} | {:9.1} | {:11.0} | {:6.0} |",
            small_ns / 1e3,
            large_ns / 1e3,
            large_ns / small_ns
        );
    }
    Ok(())
}

/// Returns each operation's name and its time in nanoseconds, on a `side` x `side` map.
fn time_operations(side: usize) -> Result<Vec<(&'static str, f64)>, Error> {
    let grid = Grid::new(side, side, Topology::HexTorus)?;
    let workload = Workload::generate_mixture(grid, FEATURE_COUNT, SAMPLE_COUNT)?;
    let som = workload.to_som(Euclidean)?;
    let samples = Flat::new(&workload.samples, FEATURE_COUNT)?;
    let workspace = &mut DynWorkspace::new();

    let u_matrix = som.u_matrix();
    let radius = som.pareto_radius(&samples, workspace)?;
    let p_matrix = som.p_matrix(&samples, radius, workspace)?;
    let targets = vec![1.0; SAMPLE_COUNT];
    let mut positions = vec![[0.0; 2]; SAMPLE_COUNT];
    let missing_mask: Vec<bool> =
        (0..SAMPLE_COUNT * FEATURE_COUNT).map(|index| index % MISSING_VALUE_PERIOD == 0).collect();

    let mut timings = Vec::new();
    macro_rules! time_operation {
        ($name:literal, $operation:expr) => {
            timings.push(($name, measure_ns(|| Ok($operation))?))
        };
    }
    time_operation!("SDH, s = 16", som.sdh(&samples, 16, workspace)?);
    time_operation!("sweep, s = 1, 4, 16", som.sdh_sweep(&samples, [1, 4, 16], workspace)?);
    time_operation!("projection", {
        let mut histogram = Histogram::new(&som, Voters::Nearest(16))?;
        histogram.add(&som, &samples, Some(&targets), workspace)?
    });
    time_operation!("inverse distance", {
        let mut histogram = Histogram::with_weighting(&som, Voters::Nearest(16), InverseDistance)?;
        histogram.add(&som, &samples, None, workspace)?
    });
    time_operation!("SDH by radius", {
        let mut histogram = Histogram::new(&som, Voters::Within(0.3))?;
        histogram.add(&som, &samples, None, workspace)?
    });
    time_operation!("P-matrix", som.p_matrix(&samples, radius, workspace)?);
    time_operation!("Pareto radius", som.pareto_radius(&samples, workspace)?);
    time_operation!("node errors", som.node_errors(&samples, workspace)?);
    time_operation!("topographic error", som.topographic_error(&samples, workspace)?);
    time_operation!("positions", som.positions(&samples, &mut positions, workspace)?);
    time_operation!(
        "hits, 10% of rows masked",
        som.hits(&Masked::new(&samples, &missing_mask)?, workspace)?
    );
    time_operation!("clusters", som.clusters(&samples, Merge::Count(12), workspace)?);
    time_operation!("U*-matrix", som.u_star_matrix(&p_matrix)?);
    time_operation!("full U-matrix", som.full_u_matrix().cells().sum::<f32>());
    time_operation!("component plane", som.component_plane(1)?);
    time_operation!("unwrapping", som.unwrapped(&u_matrix, None, workspace)?);
    time_operation!("peaks", som.peaks(&u_matrix, workspace)?);
    time_operation!("watershed", som.watershed(&u_matrix, Merge::Count(12), workspace)?);
    Ok(timings)
}
