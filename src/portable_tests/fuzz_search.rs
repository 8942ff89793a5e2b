//! Differential fuzz harness for nearest-node search and online training.
//!
//! It decodes arbitrary bytes into a map and samples, and compares every indexed search with a
//! brute-force search. The first 16 bytes select a shape and a smooth 2-D manifold, on which the
//! prefilters prune well. Each further 8 bytes are a mutation, such as a duplicate node or a sample
//! at the midpoint of two nodes.

use std::vec::Vec;

use somkit::prelude::*;
use somkit::{Distance, Float, Pair};

const HEADER_LEN: usize = 16;
const MAX_WEIGHT_COUNT: usize = 80_000;
const TOPOLOGIES: [Topology; 4] =
    [Topology::Rect, Topology::Hex, Topology::RectTorus, Topology::HexTorus];

/// A metric whose distance is the raw score of `M`. Rounding in a square root can make different
/// scores tie, so nodes are ranked by score.
struct RawScore<'a, M>(&'a M);

impl<T: Float, M: Distance<T>> Distance<T> for RawScore<'_, M> {
    fn score<P: Pair<T>>(&self, pair: &P) -> P::Lanes {
        self.0.score(pair)
    }
}

/// Returns the `k` nodes nearest to `sample` by brute force. Ties go to the lower index.
pub fn find_top_k<T: Float, M: Distance<T>>(
    som: &DynSom<T, M>,
    sample: &[T],
    k: usize,
) -> Vec<usize> {
    let metric = RawScore(som.metric());
    let score_node = |node| (metric.between(sample, som.node(node)).unwrap(), node);
    let mut scored: Vec<_> = (0..som.grid().nodes()).map(score_node).collect();
    let compare = |a: &(T, usize), b: &(T, usize)| a.partial_cmp(b).unwrap();
    let (nearer, _, _) = scored.select_nth_unstable_by(k - 1, compare);
    nearer.sort_unstable_by(compare);
    scored[..k].iter().map(|&(_, node)| node).collect()
}

/// Runs the test case that `input` encodes. `make_metric` receives the feature count.
pub fn check_search<T: Float, M: Distance<T> + Clone>(
    make_metric: impl FnOnce(usize) -> M,
    input: &[u8],
) {
    let Some((header, mutations)) = input.split_first_chunk::<HEADER_LEN>() else { return };
    let [width, height, dim, topology, sample_count, k, radius, ..] = header.map(usize::from);
    // Half of the inputs have 1 to 16 features, and the others have 17 to 144.
    let dim = if dim < 128 { 1 + dim % 16 } else { dim - 111 };
    let width = 1 + width % 64;
    let height = (1 + height % 48).min(MAX_WEIGHT_COUNT / (width * dim));
    let Ok(grid) = Grid::new(width, height, TOPOLOGIES[topology % 4]) else { return };
    let sample_count = 1 + sample_count;
    let max_k = if k < 192 { 32 } else { 256 };
    let k = (1 + k % max_k).min(grid.nodes());
    let radius = 0.3 + (radius % 16) as f64 / 4.0;

    let mut values = sample_manifold(header, grid, dim, grid.nodes() + sample_count);
    for mutation in mutations.as_chunks().0 {
        apply_mutation(mutation, &mut values, dim);
    }
    let metric = make_metric(dim);
    let to_valid_scalar = |&value: &f64| {
        let value: T = num_traits::cast(value).unwrap();
        if value.is_nan() { T::zero() } else { value.clamp(-metric.limit(), metric.limit()) }
    };
    let values: Vec<T> = values.iter().map(to_valid_scalar).collect();
    let (weights, samples) = values.split_at(grid.nodes() * dim);
    let som = DynSom::from_parts(grid, dim, metric, weights).unwrap();

    check_queries(&som, samples, k).unwrap();
    match check_online_training(som, samples, radius) {
        Ok(()) | Err(Error::TooSmall) => {}
        Err(error) => panic!("{error}"),
    }
}

/// Generates `row_count` rows on a bilinear surface: first the nodes of `grid` at regular
/// positions, and then samples at random positions.
fn sample_manifold(
    header: &[u8; HEADER_LEN],
    grid: Grid,
    dim: usize,
    row_count: usize,
) -> Vec<f64> {
    let [.., flags, noise_exponent, scale_exponent, offset_exponent, seed] = *header;
    let pow2 = |exponent: i32| 2_f64.powi(exponent);
    let exponent_factor = [0, 0, 1, 4][usize::from(flags % 4)];
    let scale = pow2(i32::from(scale_exponent.cast_signed()) * exponent_factor);
    let offset = if flags & 0b100 == 0 { 0.0 } else { pow2(i32::from(offset_exponent % 48)) };
    let rounds_to_integers = flags & 0b1_1000 == 0;
    let noise_divisor = pow2(i32::from(noise_exponent % 16));

    // A 64-bit linear congruential generator, because the fuzz crate does not depend on `rand`.
    let mut state = u64::from(seed);
    let mut sample_uniform = || {
        state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(0x1405_7b7e_f767_814f);
        (state >> 11) as f64 / (1_u64 << 53) as f64
    };

    let mut values = Vec::new();
    for row in 0..row_count {
        let [u, v] = if row < grid.nodes() {
            let (x, y) = grid.coordinates(row);
            [x as f64 / grid.width() as f64, y as f64 / grid.height() as f64]
        } else {
            [sample_uniform(), sample_uniform()]
        };
        for feature in 0..dim {
            let [a, b, c] = [5, 3, 7].map(|period| (feature % period) as f64 - 1.0);
            let value = a * u + b * v + c * u * v + 8.0 * sample_uniform() / noise_divisor;
            let value = if rounds_to_integers { value.round() } else { value };
            values.push(scale * (offset + value));
        }
    }
    values
}

/// Changes one row of `values`. The meaning of the operands `a` to `d` depends on the opcode.
fn apply_mutation(mutation: &[u8; 8], values: &mut [f64], dim: usize) {
    let [opcode, target_low, target_high, a, b, c, d, feature] = *mutation;
    let row_count = values.len() / dim;
    let to_row_offset = |bytes| usize::from(u16::from_le_bytes(bytes)) % row_count * dim;
    let target = if opcode & 0x80 == 0 {
        to_row_offset([target_low, target_high])
    } else {
        // Count from the last row, so that small operands select samples.
        (row_count - 1) * dim - to_row_offset([target_low, 0])
    };
    let source = to_row_offset([a, b]);
    let element = target + usize::from(feature) % dim;
    match opcode % 6 {
        // Overwrite one value.
        0 => values[element] = f32::from_le_bytes([a, b, c, d]).into(),
        // Perturb one value.
        1 => values[element] *= 1.0 + f64::from(a.cast_signed()) / 2_f64.powi(i32::from(b % 53)),
        // Scale the row by a power of two.
        2 => {
            for value in &mut values[target..][..dim] {
                *value *= 2_f64.powi(a.cast_signed().into());
            }
        }
        // Duplicate the source row.
        3 => values.copy_within(source..source + dim, target),
        // Move the row to the midpoint of the source row and another row.
        _ => {
            let row_step = if c % 2 == 0 { 1 } else { 1 + usize::from(d) };
            let other = (source + row_step * dim) % values.len();
            for index in 0..dim {
                values[target + index] = values[source + index].midpoint(values[other + index]);
            }
        }
    }
}

/// Compares bulk and single BMU and top-k queries with [`find_top_k`].
fn check_queries<T: Float, M: Distance<T>>(
    som: &DynSom<T, M>,
    values: &[T],
    k: usize,
) -> Result<(), Error> {
    let samples = Flat::new(values, som.features())?;
    let workspace = &mut DynWorkspace::new();
    let mut bmus = std::vec![0; values.len() / som.features()];
    som.best_units(&samples, &mut bmus, workspace)?;
    let sdh = som.sdh(&samples, k, workspace)?;

    let mut votes = som.per_node(0.0);
    let mut index = som.index(workspace);
    for (sample, bmu) in values.chunks(som.features()).zip(bmus) {
        let top_k = find_top_k(som, sample, k);
        let distance = som.metric().between(sample, som.node(top_k[0]))?;
        assert_eq!(bmu, top_k[0]);
        assert_eq!(som.nearest(sample)?, Match { node: bmu, distance });
        assert_eq!(index.nearest(sample)?, Match { node: bmu, distance });
        assert!(index.nearest_units(sample, k)?.map(|unit| unit.node).eq(top_k.iter().copied()));
        for (rank, node) in top_k.into_iter().enumerate() {
            votes.values_mut()[node] += (k - rank) as f64;
        }
    }
    let votes_per_sample = (k * (k + 1) / 2) as f64;
    assert!(votes.iter().map(|votes| votes / votes_per_sample).eq(sdh.iter().copied()));
    Ok(())
}

/// Compares `train`, which has its own prefilters, with repeated calls of `learn`, which has none.
fn check_online_training<T: Float, M: Distance<T> + Clone>(
    mut som: DynSom<T, M>,
    values: &[T],
    radius: f64,
) -> Result<(), Error> {
    const STEP_COUNT: u64 = 300;
    let dim = som.features();
    let mut expected = som.clone();
    let plan = Online::new(STEP_COUNT).radius(radius).in_order();
    som.train(&Flat::new(values, dim)?, &plan, .., &mut DynWorkspace::new())?;
    for (step, sample) in (0..STEP_COUNT).zip(values.chunks(dim).cycle()) {
        expected.learn(sample, &plan, step)?;
    }
    assert!(som.weights() == expected.weights());
    // `set_weights` validates the trained weights.
    expected.set_weights(som.weights())
}
