//! Pruning in online training.
//!
//! A prefilter that prunes nothing still gives correct results, so this test counts distance
//! evaluations. The library's unit tests do the same for search.

use std::sync::atomic::{AtomicUsize, Ordering};

use somkit::distance::Bounds;
use somkit::prelude::*;
use somkit::{Distance, Pair};

use crate::support::*;

/// The maximum number of nodes that one call to `Distance::score` evaluates.
const NODES_PER_CALL: usize = 8;

/// Squared Euclidean distance, with a count of the calls to `score`.
struct CountingMetric {
    unit_weights: Vec<f32>,
    call_count: AtomicUsize,
}

impl Distance<f32> for CountingMetric {
    fn score<P: Pair<f32>>(&self, pair: &P) -> P::Lanes {
        self.call_count.fetch_add(1, Ordering::Relaxed);
        pair.sum(|a, b| (a - b) * (a - b))
    }

    fn bounds(&self) -> Bounds<'_, f32> {
        Bounds::SquaredEuclidean(Some(&self.unit_weights))
    }
}

#[test]
fn online_training_prunes_most_distance_evaluations() -> Result<(), Error> {
    const STEP_COUNT: usize = 2000;
    // Only per-block bounding boxes can prune the first two shapes, and only the PCA-projected
    // codebook the last.
    for (side, dim) in [(60, 3), (40, 12), (30, 100)] {
        let values = cast_slice::<f32>(&sample_manifold(&mut make_rng(0), 2000, dim));
        let samples = as_samples(&values, dim);
        let workspace = &mut DynWorkspace::new();
        let metric =
            CountingMetric { unit_weights: vec![1.0; dim], call_count: AtomicUsize::new(0) };
        let mut som = DynSom::with_metric(make_rect_grid(side, side), dim, metric)?;
        som.fit(&samples, &Batch::new(8), workspace)?;
        som.metric().call_count.store(0, Ordering::Relaxed);

        let plan = Online::new(STEP_COUNT as u64).radius(1.0).rate(0.05);
        som.train(&samples, &plan, .., workspace)?;
        let full_scan_calls = STEP_COUNT / NODES_PER_CALL * side * side;
        let percent = 100 * som.metric().call_count.load(Ordering::Relaxed) / full_scan_calls;
        assert!(percent < 35, "dim {dim}: {percent}% of a full scan");
    }
    Ok(())
}
