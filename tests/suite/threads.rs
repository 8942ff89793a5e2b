//! Multithreaded results are bit-identical to single-threaded ones.

use std::ops::ControlFlow;

use somkit::prelude::*;
use somkit::{Memory, NodeGrid, ParallelWorkspace, Samples, Step};

use crate::support::*;

#[derive(PartialEq)]
struct Results {
    som: DynSom<f32>,
    steps: Vec<Step>,
    bmus: Vec<Match<f32>>,
    sdhs: [NodeGrid<f64>; 2],
}

fn train_and_query(
    grid: Grid,
    samples: &impl Samples<f32>,
    workspace: &mut impl Memory<DynSom<f32>>,
) -> Result<Results, Error> {
    let mut som = DynSom::new(grid, samples.features())?;
    som.start_on_axes(samples, workspace)?;
    let mut steps = Vec::new();
    som.train_observed(samples, &Batch::new(3), .., workspace, |step| {
        steps.push(*step);
        ControlFlow::Continue(())
    })?;
    let mut bmus = vec![Match::default(); samples.count()];
    som.best_matches(samples, &mut bmus, workspace)?;
    let sdhs = [som.sdh(samples, 9, workspace)?, som.sdh(samples, 70, workspace)?];
    Ok(Results { som, steps, bmus, sdhs })
}

#[test]
fn results_and_errors_do_not_depend_on_the_thread_count() -> Result<(), Error> {
    for (grid, row_count, dim) in
        [(Grid::new(30, 22, Topology::HexTorus)?, 1500, 90), (make_rect_grid(13, 12), 70_001, 3)]
    {
        let values = cast_slice::<f32>(&sample_manifold(&mut make_rng(0), row_count, dim));
        let mut invalid_values = values.clone();
        invalid_values[1000 * dim + 1..].fill(f32::NAN);
        let unscaled = as_samples(&values, dim);
        let scaler = Scaler::standard(&unscaled)?;
        let scaled = scaler.apply(&unscaled);
        let expected_unscaled = train_and_query(grid, &unscaled, &mut DynWorkspace::new())?;
        let expected_scaled = train_and_query(grid, &scaled, &mut DynWorkspace::new())?;

        for thread_count in [1, 2, 7] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
            pool.install(|| {
                let workspace = &mut ParallelWorkspace::new();
                let actual = train_and_query(grid, &unscaled, workspace)?;
                assert!(actual == expected_unscaled, "{thread_count} threads");
                let actual = train_and_query(grid, &scaled, workspace)?;
                assert!(actual == expected_scaled, "{thread_count} threads");

                // The error is for the first invalid row, whichever thread finishes first.
                assert_eq!(
                    expected_unscaled.som.hits(&as_samples(&invalid_values, dim), workspace),
                    Err(Error::NonFinite { sample: 1000, feature: 1 })
                );
                Ok::<(), Error>(())
            })?;
        }
    }
    Ok(())
}
