//! Adaptive selection of the search strategy.
//!
//! How well an index prunes depends on the data, so the selector is greedy with optimistic initial
//! values: it assumes each strategy's best-case cost until it has measured the actual one. A
//! strategy is therefore tried only if it could be the cheapest. Measurements expire, because the
//! distribution of time-ordered data can drift.

use super::cost_model::CostModel;
use super::stats::SearchStats;
use super::strategy::Strategy;
use crate::distance::BLOCK_ROWS;

/// A switch must be expected to reduce the cost to this fraction, so that noise causes none.
const SWITCH_HYSTERESIS: f32 = 0.9;
/// Measurements are discarded once searching has cost this many times as much as repeating them.
const MEASUREMENT_TTL_FACTOR: f32 = 40.0;
/// A measurement covers this many rows, or fewer if they cost as much as `MAX_WINDOW_SCANS` linear
/// scans.
pub(super) const WINDOW_ROWS: usize = BLOCK_ROWS;
const MAX_WINDOW_SCANS: f32 = 8.0;
/// The weight of the newest measurement in the exponential moving average.
const EMA_ALPHA: f32 = 0.25;

#[derive(Clone, Copy)]
struct StrategyCost {
    /// Infinite if the strategy does not support the map.
    best_case_cycles_per_row: f32,
    /// Infinite if its index could not be built.
    measured_cycles_per_row: Option<f32>,
    build_cycles: f32,
}

pub(super) struct StrategySelector {
    model: CostModel,
    /// Indexed by `Strategy as usize`.
    costs: [StrategyCost; Strategy::ALL.len()],
    /// The operations since the last measurement.
    window: SearchStats,
    /// The search cycles since measurements were last discarded.
    age_cycles: f32,
}

impl StrategySelector {
    /// See [`Strategy::is_supported`] for `can_normalize` and `may_have_missing`.
    pub(super) fn new(model: CostModel, can_normalize: bool, may_have_missing: bool) -> Self {
        let CostModel { node_count, feature_count, .. } = model;
        let costs = Strategy::ALL.map(|strategy| {
            let is_supported =
                strategy.is_supported(node_count, feature_count, can_normalize, may_have_missing);
            let best_case_cycles_per_row = if is_supported {
                model.estimate_best_case_cycles(strategy)
            } else {
                f32::INFINITY
            };
            StrategyCost {
                best_case_cycles_per_row,
                measured_cycles_per_row: None,
                build_cycles: model.estimate_build_cycles(strategy),
            }
        });
        Self { model, costs, window: SearchStats::default(), age_cycles: 0.0 }
    }

    pub(super) fn node_count(&self) -> usize {
        self.model.node_count
    }

    /// The cheapest strategy for `remaining_rows`, given the one whose index is already `built`.
    pub(super) fn select(&self, built: Option<Strategy>, remaining_rows: usize) -> Strategy {
        let estimate_total_cycles = |strategy: Strategy| {
            let cost = self.costs[strategy as usize];
            let measured = cost.measured_cycles_per_row;
            let search_cycles =
                remaining_rows as f32 * measured.unwrap_or(cost.best_case_cycles_per_row);
            #[cfg(all(test, feature = "std"))]
            if super::strategy::FORCED.get() == Some(strategy) && search_cycles.is_finite() {
                return 0.0;
            }
            match (built, measured) {
                (Some(built), _) if built == strategy => SWITCH_HYSTERESIS * search_cycles,
                // Trying an unmeasured strategy often ends with rebuilding the current index.
                (Some(built), None) => {
                    search_cycles + cost.build_cycles + self.costs[built as usize].build_cycles
                }
                _ => search_cycles + cost.build_cycles,
            }
        };
        let totals = Strategy::ALL.map(|strategy| (strategy, estimate_total_cycles(strategy)));
        let cheapest = totals.into_iter().min_by(|(_, a), (_, b)| a.total_cmp(b));
        cheapest.map_or(Strategy::Scan, |(strategy, _)| strategy)
    }

    /// Whether the cost of `strategy` is still unknown. That of a linear scan is known in advance.
    pub(super) fn is_unmeasured(&self, strategy: Strategy) -> bool {
        let cost = self.costs[strategy as usize];
        strategy != Strategy::Scan && cost.measured_cycles_per_row.is_none()
    }

    /// Adds operations done by `strategy`. Returns whether that completed a measurement.
    pub(super) fn record(&mut self, strategy: Strategy, stats: SearchStats) -> bool {
        self.window.merge(stats);
        let cycles = self.model.estimate_search_cycles(strategy, self.window);
        let scan_cycles = self.costs[Strategy::Scan as usize].best_case_cycles_per_row;
        if self.window.row_count < WINDOW_ROWS && cycles < MAX_WINDOW_SCANS * scan_cycles {
            return false;
        }
        let latest = cycles / self.window.row_count.max(1) as f32;
        self.reset_window();

        let previous = self.costs[strategy as usize].measured_cycles_per_row;
        let average = previous.map_or(latest, |average| average + EMA_ALPHA * (latest - average));
        self.age_cycles += cycles;
        if self.age_cycles > MEASUREMENT_TTL_FACTOR * self.estimate_remeasure_cycles() {
            self.age_cycles = 0.0;
            for cost in &mut self.costs {
                cost.measured_cycles_per_row = None;
            }
        }
        self.costs[strategy as usize].measured_cycles_per_row = Some(average);
        true
    }

    /// The cost of building every measured strategy's index, and of measuring it again.
    fn estimate_remeasure_cycles(&self) -> f32 {
        let mut cycles = 0.0;
        for cost in &self.costs {
            if let Some(cycles_per_row) = cost.measured_cycles_per_row {
                cycles += cost.build_cycles;
                if cycles_per_row.is_finite() {
                    cycles += WINDOW_ROWS as f32 * cycles_per_row;
                }
            }
        }
        cycles
    }

    /// Records that the index of `strategy` could not be built.
    pub(super) fn mark_unavailable(&mut self, strategy: Strategy) {
        self.costs[strategy as usize].measured_cycles_per_row = Some(f32::INFINITY);
    }

    /// Discards the operations that are not yet part of a measurement.
    pub(super) fn reset_window(&mut self) {
        self.window = SearchStats::default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MANY_ROWS: usize = 1_000_000;

    /// A selector for a large low-dimensional map, on which `Tree` has the lowest best-case cost.
    fn new_selector(can_normalize: bool) -> StrategySelector {
        let model = CostModel { node_count: 4096, feature_count: 3, k: 1, is_single_query: false };
        StrategySelector::new(model, can_normalize, false)
    }

    fn stats_with_fallbacks(row_count: usize, scan_fallback_count: usize) -> SearchStats {
        SearchStats { row_count, scan_fallback_count, ..SearchStats::default() }
    }

    #[test]
    fn an_index_is_selected_only_if_enough_rows_amortize_its_build() {
        let selector = new_selector(true);
        assert_eq!(selector.select(None, 1), Strategy::Scan);
        assert_eq!(selector.select(None, MANY_ROWS), Strategy::Tree);
        assert_eq!(selector.select(Some(Strategy::Tree), 1), Strategy::Tree);
    }

    #[test]
    fn unavailable_and_unsupported_strategies_are_skipped() {
        for (can_normalize, expected) in [(true, Strategy::Quantized), (false, Strategy::Scan)] {
            let mut selector = new_selector(can_normalize);
            selector.mark_unavailable(Strategy::Tree);
            assert_eq!(selector.select(None, MANY_ROWS), expected);
        }
    }

    #[test]
    fn a_measurement_completes_after_a_full_window() {
        let mut selector = new_selector(true);
        assert!(!selector.record(Strategy::Tree, stats_with_fallbacks(WINDOW_ROWS - 1, 0)));
        assert!(selector.is_unmeasured(Strategy::Tree));
        assert!(selector.record(Strategy::Tree, stats_with_fallbacks(1, 0)));
        assert!(!selector.is_unmeasured(Strategy::Tree));
        assert_eq!(selector.select(Some(Strategy::Tree), MANY_ROWS), Strategy::Tree);
    }

    #[test]
    fn an_index_that_does_not_prune_is_replaced_before_the_window_is_full() {
        let mut selector = new_selector(true);
        assert!(selector.record(Strategy::Tree, stats_with_fallbacks(8, 8)));
        assert_eq!(selector.select(Some(Strategy::Tree), MANY_ROWS), Strategy::Quantized);
    }

    #[test]
    fn only_a_saving_beyond_the_hysteresis_causes_a_switch() {
        for (cycles, expected) in [(95.0, Strategy::Tree), (85.0, Strategy::Quantized)] {
            let mut selector = new_selector(true);
            selector.costs[Strategy::Tree as usize].measured_cycles_per_row = Some(100.0);
            selector.costs[Strategy::Quantized as usize].measured_cycles_per_row = Some(cycles);
            assert_eq!(selector.select(Some(Strategy::Tree), MANY_ROWS), expected);
        }
    }

    #[test]
    fn a_rejected_strategy_is_retried_after_its_measurement_expires() {
        let mut selector = new_selector(true);
        selector.record(Strategy::Tree, stats_with_fallbacks(8, 8));
        let retry_window = (0..10_000).position(|_| {
            selector.record(Strategy::Quantized, stats_with_fallbacks(WINDOW_ROWS, 0));
            selector.select(Some(Strategy::Quantized), MANY_ROWS) == Strategy::Tree
        });
        assert!(retry_window.unwrap() > MEASUREMENT_TTL_FACTOR as usize);
        assert!(!selector.is_unmeasured(Strategy::Quantized));
    }
}
