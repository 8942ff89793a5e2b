//! The calls that take nanoseconds on a small const-sized map. For such a map, each is compiled as
//! one SIMD block with a constant shape. For any other, it calls the type-erased kernels.

use super::Map;
use super::access::{self, MetricRefFor};
use crate::analysis::u_matrix;
use crate::base::{Error, Features, Grid, Token};
use crate::data::{Rows, Samples};
use crate::distance::{Codebook, CodebookMut, InlinedMetric, MetricKernels, MetricRef, metric_ref};
use crate::kernel::{TARGET_HAS_SIMD, has_simd, simd, slices};
use crate::search::{Match, bulk, scan};
use crate::train::{Neighborhood, Online, Schedule};

/// Beyond these sizes, the overhead of a type-erased call is under a fifth of its time.
const MAX_WEIGHT_COUNT: usize = 2560;
const MAX_FEATURE_COUNT: usize = 32;

/// Whether `M` gets its own instance of the kernels. That instance is compiled in the user's crate,
/// where a dev build would leave it unoptimized. This crate's own tests always use it.
const fn is_small<M: Map + ?Sized>() -> bool {
    let (Some([width, height]), Some(feature_count)) = (M::SIDES, M::Row::COUNT) else {
        return false;
    };
    let is_optimized = cfg!(release_profile) || option_env!("CARGO_PRIMARY_PACKAGE").is_some();
    TARGET_HAS_SIMD
        && is_optimized
        && feature_count <= MAX_FEATURE_COUNT
        && width * height * feature_count <= MAX_WEIGHT_COUNT
}

/// Evaluates `$body` with `$metric_ref` bound to the fastest reference to `$metric`, which is the
/// metric of the map type `$map`.
macro_rules! with_metric_ref {
    ($map:ty, $metric:expr, |$metric_ref:ident| $body:expr) => {{
        let metric = $metric;
        if const { is_small::<$map>() } && has_simd() {
            simd!(|simd| {
                let $metric_ref = InlinedMetric::<<$map as Map>::Row, _, _>::new(simd, metric);
                $body
            })
        } else {
            let $metric_ref: MetricRefFor<'_, $map> =
                metric_ref::<_, <$map as Map>::Row, _>(metric);
            $body
        }
    }};
}

/// Makes the sides of `grid` constant again, after a SIMD block has captured it.
#[inline(always)]
fn specialize_grid<M: Map + ?Sized>(grid: Grid) -> Grid {
    M::SIDES.map_or(grid, |[width, height]| grid.with_dimensions(width, height))
}

#[inline(always)]
fn borrow_codebook<M: Map + ?Sized, K: MetricRef<M::Scalar>>(
    map: &M,
    metric: K,
) -> Codebook<'_, M::Scalar, K> {
    Codebook::new(map.scaled_weights(Token).0, map.grid(), map.features(), metric)
}

/// The BMU of a valid `sample` in scaled units.
#[inline(always)]
pub(super) fn find_bmu<M: Map + ?Sized>(map: &M, sample: &[M::Scalar]) -> Match<M::Scalar> {
    let (score, node) = with_metric_ref!(M, map.metric(), |metric| {
        scan::find_bmu(&borrow_codebook(map, metric), Rows::complete(sample))
    });
    Match { node: node as usize, distance: map.metric().score_to_distance(score) }
}

/// The BMU of each of `samples`, if they are valid, need no copying, and are too few to repay an
/// index. Such a call needs neither a workspace nor a reader.
#[inline(always)]
pub(super) fn search_directly<M: Map + ?Sized>(
    map: &M,
    samples: &(impl Samples<M::Scalar> + ?Sized),
) -> Option<impl Iterator<Item = Match<M::Scalar>>> {
    let feature_count = map.features();
    let values = samples.as_flat()?;
    let is_direct = TARGET_HAS_SIMD
        && map.scaled_weights(Token).1.is_none()
        && samples.missing().is_none()
        && samples.features() == feature_count
        && samples.count().checked_mul(feature_count) == Some(values.len())
        && !bulk::should_use_index(map.grid().nodes(), feature_count, 1, samples.count())
        && slices::all_within(values, map.metric().max_magnitude());
    is_direct.then(|| values.chunks_exact(feature_count).map(|sample| find_bmu(map, sample)))
}

/// Implements [`Map::learn`] for a valid `sample` in scaled units.
#[inline(always)]
pub(super) fn learn<M: Map + ?Sized, N: Neighborhood, S: Schedule, L: Schedule>(
    map: &mut M,
    sample: &[M::Scalar],
    plan: &Online<N, S, L>,
    step: u64,
) -> Result<Match<M::Scalar>, Error> {
    let grid = map.grid();
    let feature_count = map.features();
    map.with_nodes_mut(
        Token,
        #[inline(always)]
        |nodes, metric, _| {
            with_metric_ref!(M, metric, |metric| {
                let shape = Codebook::new(&[], specialize_grid::<M>(grid), feature_count, metric);
                let codebook = &mut CodebookMut { nodes, shape };
                let new_buffer = || M::Row::zeroed_row(feature_count, Token);
                let trainer = plan.streaming_trainer()?;
                let (score, node) = trainer.learn(codebook, sample, step, new_buffer)?;
                Ok(Match { node: node as usize, distance: shape.distance(score) })
            })
        },
    )
}

/// Writes the U-matrix to `heights`, which has one element per node.
#[inline(always)]
pub(super) fn compute_u_matrix<M: Map + ?Sized>(map: &M, heights: &mut [M::Scalar]) {
    if const { is_small::<M>() } && has_simd() {
        simd!(|simd| {
            let metric = InlinedMetric::<M::Row, _, _>::new(simd, map.metric());
            let codebook = borrow_codebook(map, metric);
            // Narrow strips have smaller buffers to initialize.
            if const { matches!(M::SIDES, Some([..=8, _])) } {
                u_matrix::compute_by_strips::<{ u_matrix::pad_row_len(8) }, _, _, _>(
                    simd,
                    codebook,
                    map.metric(),
                    heights,
                );
            } else {
                u_matrix::compute_by_strips::<{ u_matrix::pad_row_len(16) }, _, _, _>(
                    simd,
                    codebook,
                    map.metric(),
                    heights,
                );
            }
        });
    } else {
        u_matrix::compute_heights(&access::borrow_codebook(map), map.metric(), heights);
    }
}
