//! Property-based tests of the core guarantees. Proptest shrinks any failing input.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use somkit::distance::{Euclidean, Periodic};
use somkit::prelude::*;
use somkit::{CompactWorkspace, Distance, Pair};

use crate::metrics::SaturatingMetric;

const NODE_COUNT: usize = 11 * 6;
type TestSom<M> = Som<f32, 11, 6, 3, M>;

/// Small integers produce ties, and the other values span many orders of magnitude.
fn any_row() -> impl Strategy<Value = [f32; 3]> {
    proptest::array::uniform3(prop_oneof![
        5 => (-3..4_i8).prop_map(f32::from),
        5 => -2.0..2.0_f32,
        1 => -1e9..1e9_f32,
    ])
}

fn any_topology() -> impl Strategy<Value = Topology> {
    proptest::sample::select(
        &[Topology::Rect, Topology::Hex, Topology::RectTorus, Topology::HexTorus][..],
    )
}

fn make_map<M: Distance<f32>>(topology: Topology, metric: M, nodes: &[[f32; 3]]) -> TestSom<M> {
    let mut som = TestSom::with_metric(topology, metric).unwrap();
    som.set_weights(nodes.as_flattened()).unwrap();
    som
}

/// A metric whose distance is the raw score of `M`. Rounding in a square root can make different
/// scores tie, so nodes are ranked by score.
struct RawScore<'a, M>(&'a M);

impl<M: Distance<f32>> Distance<f32> for RawScore<'_, M> {
    fn score<P: Pair<f32>>(&self, pair: &P) -> P::Lanes {
        self.0.score(pair)
    }
}

/// Compares BMU queries, top-k queries and the SDH with a stable sort of all nodes.
fn check_search(metric: impl Distance<f32>, nodes: &[[f32; 3]], rows: &[[f32; 3]], k: usize) {
    let som = make_map(Topology::Rect, metric, nodes);
    let workspace = &mut Workspace::new();
    let sdh = som.sdh(rows, k, workspace).unwrap();
    let mut votes = [0; NODE_COUNT];
    let mut index = som.index(workspace);
    for row in rows {
        let score_node = |node: usize| RawScore(som.metric()).between(row, &nodes[node]).unwrap();
        let mut ranking: Vec<usize> = (0..NODE_COUNT).collect();
        ranking.sort_by(|&a, &b| score_node(a).total_cmp(&score_node(b)));
        ranking.truncate(k);

        assert_eq!(index.nearest(row).unwrap().node, ranking[0]);
        let top_k: Vec<_> = index.nearest_units(row, k).unwrap().map(|unit| unit.node).collect();
        assert_eq!(top_k, ranking);
        for (rank, node) in ranking.into_iter().enumerate() {
            votes[node] += k - rank;
        }
    }
    let votes_per_sample = (k * (k + 1) / 2) as f64;
    assert_eq!(sdh.values(), votes.map(|votes| votes as f64 / votes_per_sample));
}

proptest! {
    #![proptest_config(Config {
        cases: 32,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn search_matches_brute_force(
        nodes in vec(any_row(), NODE_COUNT),
        rows in vec(any_row(), 1..150),
        k in 1..=NODE_COUNT,
    ) {
        check_search(Euclidean, &nodes, &rows, k);
        check_search(SaturatingMetric::Capped(1.5), &nodes, &rows, k);
        check_search(SaturatingMetric::Infinite, &nodes, &rows, k);
        check_search(Periodic::from_array([1.0, 2.5, 360.0]), &nodes, &rows, k);
    }

    #[test]
    fn batch_training_is_identical_when_resumed_without_an_index(
        topology in any_topology(),
        nodes in vec(any_row(), NODE_COUNT),
        rows in vec(any_row(), 1..900),
        pause_step in 0..6_u64,
    ) {
        let mut expected = make_map(topology, Euclidean, &nodes);
        let mut resumed = expected.clone();
        expected.train(&rows[..], &Batch::new(5), .., &mut Workspace::new())?;
        resumed.train(&rows[..], &Batch::new(5), ..pause_step, &mut CompactWorkspace::new())?;
        resumed.train(&rows[..], &Batch::new(5), pause_step.., &mut CompactWorkspace::new())?;
        prop_assert_eq!(expected, resumed);
    }

    #[test]
    fn online_training_equals_learning_each_row(
        topology in any_topology(),
        nodes in vec(any_row(), NODE_COUNT),
        rows in vec(any_row(), 1..60),
    ) {
        let mut trained = make_map(topology, SaturatingMetric::Capped(1.5), &nodes);
        let mut expected = trained.clone();
        let plan = Online::new(100).in_order();
        trained.train(&rows[..], &plan, .., &mut Workspace::new())?;
        for (step, row) in (0..100).zip(rows.iter().cycle()) {
            expected.learn(row, &plan, step)?;
        }
        prop_assert_eq!(trained.weights(), expected.weights());
    }

    #[test]
    fn checkpoint_round_trips_and_a_corrupted_one_leaves_the_map_unchanged(
        topology in any_topology(),
        nodes in vec(any_row(), NODE_COUNT),
        step: u64,
        bit: proptest::sample::Index,
    ) {
        let som = make_map(topology, Euclidean, &nodes);
        let mut bytes = vec![0; som.saved_len()];
        som.save(step, &mut bytes)?;
        let mut restored = TestSom::new(topology);
        prop_assert_eq!(restored.restore(&bytes)?, step);

        let bit = bit.index(8 * bytes.len());
        bytes[bit / 8] ^= 1 << (bit % 8);
        prop_assert!(restored.restore(&bytes).is_err());
        prop_assert_eq!(restored, som);
    }
}
