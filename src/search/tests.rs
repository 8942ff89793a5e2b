//! Tests that the prefilters prune. One that prunes nothing still returns the correct nodes, so
//! these tests check operation counts instead of results.

use core::cell::Cell;
use std::vec::Vec;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use somkit::prelude::*;

use super::stats::SearchStats;
use super::strategy::{FORCED, Strategy};
use super::tree::LEAF_SIZE;
use crate::distance::BLOCK_ROWS;

/// Indexed by `Strategy as usize`.
type StatsByStrategy = [SearchStats; Strategy::ALL.len()];

std::thread_local! {
    static RECORDED_STATS: Cell<StatsByStrategy> = Cell::default();
}

/// Called by `Searcher` whenever it flushes its counters.
pub(super) fn record_stats(strategy: Option<Strategy>, stats: SearchStats) {
    let mut totals = RECORDED_STATS.get();
    totals[strategy.unwrap_or(Strategy::Scan) as usize].merge(stats);
    RECORDED_STATS.set(totals);
}

const GRID_SIDE: usize = 32;
const NODE_COUNT: usize = GRID_SIDE * GRID_SIDE;
const ROW_COUNT: usize = 1024;

/// Noisy samples of a curved two-dimensional manifold, in row-major order.
fn sample_manifold(feature_count: usize) -> Vec<f32> {
    let mut rng = Pcg64::seed_from_u64(0);
    let mut values = Vec::new();
    for _ in 0..ROW_COUNT {
        let u: f32 = rng.random();
        let v: f32 = rng.random();
        for feature in 0..feature_count {
            let [a, b, c] = [5, 3, 7].map(|period| (feature % period) as f32 - 1.5);
            values.push(a * u + b * v + c * u * v / 4.0 + 0.02 * rng.random::<f32>());
        }
    }
    values
}

fn train_map(values: &[f32], feature_count: usize) -> Result<DynSom<f32>, Error> {
    let mut som = DynSom::new(Grid::new(GRID_SIDE, GRID_SIDE, Topology::Rect)?, feature_count)?;
    som.fit(&Flat::new(values, feature_count)?, &Batch::new(12), &mut DynWorkspace::new())?;
    Ok(som)
}

/// The operation counts of a bulk BMU search, a bulk top-8 search, and single BMU queries.
fn run_workloads(som: &DynSom<f32>, values: &[f32]) -> Result<[StatsByStrategy; 3], Error> {
    let samples = Flat::new(values, som.features())?;
    let workspace = &mut DynWorkspace::new();
    RECORDED_STATS.take();

    som.hits(&samples, workspace)?;
    let bulk_bmu_stats = RECORDED_STATS.take();

    som.sdh(&samples, 8, workspace)?;
    let bulk_top_k_stats = RECORDED_STATS.take();

    let mut index = som.index(workspace);
    for query in values.chunks(som.features()) {
        index.nearest(query)?;
    }
    Ok([bulk_bmu_stats, bulk_top_k_stats, RECORDED_STATS.take()])
}

/// The floating-point distances computed, as a percentage of those in a linear scan of every row.
fn compute_scan_percentage(stats: SearchStats) -> usize {
    let distance_count =
        LEAF_SIZE * stats.leaf_count + stats.rerank_count + NODE_COUNT * stats.scan_fallback_count;
    100 * distance_count / (NODE_COUNT * ROW_COUNT)
}

#[test]
fn every_prefilter_prunes_most_nodes() -> Result<(), Error> {
    let cases = [
        (Strategy::Tree, 3),
        (Strategy::Quantized, 20),
        (Strategy::PcaTree, 60),
        (Strategy::PcaQuantized, 60),
    ];
    for (strategy, feature_count) in cases {
        FORCED.set(None);
        let values = sample_manifold(feature_count);
        let som = train_map(&values, feature_count)?;
        FORCED.set(Some(strategy));
        for stats_by_strategy in run_workloads(&som, &values)? {
            let stats = stats_by_strategy[strategy as usize];
            assert!(stats.row_count >= ROW_COUNT - BLOCK_ROWS, "{strategy:?} was not used");
            let percentage = compute_scan_percentage(stats);
            assert!(percentage < 20, "{strategy:?} computed {percentage}% of the distances");
        }
    }
    Ok(())
}

#[test]
fn one_outlier_does_not_disable_pruning() -> Result<(), Error> {
    for feature_count in [3, 20, 60] {
        let mut values = sample_manifold(feature_count);
        values[7 * feature_count] = 9999.0;
        let som = train_map(&values, feature_count)?;
        for stats_by_strategy in run_workloads(&som, &values)? {
            let scan_fallback_count = stats_by_strategy[Strategy::Scan as usize].row_count;
            let mut total = SearchStats { scan_fallback_count, ..SearchStats::default() };
            for stats in stats_by_strategy {
                total.merge(stats);
            }
            let percentage = compute_scan_percentage(total);
            assert!(percentage < 30, "{percentage}% of the distances at {feature_count} features");
        }
    }
    Ok(())
}
