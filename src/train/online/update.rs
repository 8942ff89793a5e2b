//! The Kohonen update, `node += rate * weight * (sample - node)`, on a node-major codebook.

use core::ops::{Add, Mul, Sub};

use fearless_simd::Simd;

use super::region::StencilRegion;
use super::stencil::Stencil;
use crate::base::{Float, Scalar};
use crate::distance::{CodebookMut, MetricKernels, MetricRef};
use crate::kernel::{
    LANES, ScalarLane, Vec8, has_simd, inlined, precompiled, simd, specialize, unrolled, wide_simd,
};

/// The tables of a [`ProjectedCodebook`](super::projected::ProjectedCodebook) that are updated with
/// the nodes: the projections and the error norms, each paired with the sample's value.
type ProjectedTables<'a> = [(&'a mut [f32], &'a [f32]); 2];

/// Linear interpolation from `start` toward `target`. Every layout uses this one formula, so that
/// their results are bit-identical.
#[inline(always)]
pub(super) fn lerp<L>(start: L, fraction: L, target: L) -> L
where
    L: Copy + Add<Output = L> + Sub<Output = L> + Mul<Output = L>,
{
    start + fraction * (target - start)
}

/// Moves the nodes that `stencil` covers around `bmu` toward `sample`.
#[inline(always)]
pub(super) fn update_nodes<T: Float, K: MetricRef<T>>(
    codebook: &mut CodebookMut<'_, T, K>,
    stencil: &Stencil<'_, T>,
    bmu: u32,
    rate: T,
    sample: &[T],
) {
    let shape = codebook.shape;
    // With a constant feature count, the compiler vectorizes the scalar code.
    if const { !K::IS_INLINED } && has_simd() && shape.has_linear_update() {
        let update = precompiled!(
            update_nodes_simd
                as fn(&mut [T], Option<ProjectedTables<'_>>, &Stencil<'_, T>, u32, T, &[T])
        );
        return update(codebook.nodes, None, stencil, bmu, rate, sample);
    }

    // Reslicing gives the sample a constant length in firmware.
    debug_assert!(sample.len() >= shape.feature_count());
    let Some(sample) = sample.get(..shape.feature_count()) else { return };
    let update_node = inlined(
        #[inline(always)]
        |node: &mut [T], weight: T| {
            if shape.has_linear_update() {
                lerp_node(node, rate * weight, sample);
            } else {
                shape.metric.interpolate(node, rate * weight, sample);
            }
        },
    );
    stencil.for_each_region(
        bmu,
        #[inline(always)]
        |region| region.for_each_node(codebook.nodes, shape.feature_count(), update_node),
    );
}

/// [`update_nodes`] in SIMD code, for a metric with a linear update. It applies the same update to
/// the `projected` tables.
pub(super) fn update_nodes_simd<T: Float>(
    nodes: &mut [T],
    mut projected: Option<ProjectedTables<'_>>,
    stencil: &Stencil<'_, T>,
    bmu: u32,
    rate: T,
    sample: &[T],
) {
    let dim = sample.len();
    wide_simd!(|simd| {
        stencil.for_each_region(
            bmu,
            #[inline(always)]
            |region| {
                specialize!(dim in [32, 64] => {
                    update_region(simd, region, nodes, rate, &sample[..dim]);
                });
                if let Some([(projections, projected_sample), (error_norms, sample_norm)]) =
                    &mut projected
                {
                    let dim = projected_sample.len();
                    specialize!(dim in [16, 32] => {
                        update_region(simd, region, projections, rate, &projected_sample[..dim]);
                    });
                    update_region(simd, region, error_norms, rate, &sample_norm[..1]);
                }
            },
        )
    });
}

#[inline(always)]
fn update_region<T: Float, V: Float, S: Simd>(
    simd: S,
    region: &StencilRegion<'_, T>,
    nodes: &mut [V],
    rate: T,
    target: &[V],
) {
    region.for_each_node(
        nodes,
        target.len(),
        #[inline(always)]
        |node, weight| lerp_node_simd(simd, node, V::cast_f64((rate * weight).as_f64()), target),
    );
}

/// Applies [`lerp`] to each feature, in unrolled scalar code.
#[inline(always)]
fn lerp_node<T: Float>(node: &mut [T], fraction: T, target: &[T]) {
    let lerp = inlined(
        #[inline(always)]
        |start, fraction, target| {
            lerp(ScalarLane(start), ScalarLane(fraction), ScalarLane(target)).0
        },
    );
    let (chunks, remainder) = node.as_chunks_mut::<LANES>();
    let (target_chunks, target_remainder) = target.as_chunks::<LANES>();
    for (chunk, target) in chunks.iter_mut().zip(target_chunks) {
        unrolled!(index in [0, 1, 2, 3, 4, 5, 6, 7] => {
            chunk[index] = lerp(chunk[index], fraction, target[index]);
        });
    }
    unrolled!(index in [0, 1, 2, 3, 4, 5, 6] => {
        if let Some(weight) = remainder.get_mut(index)
            && let Some(&target) = target_remainder.get(index)
        {
            *weight = lerp(*weight, fraction, target);
        }
    });
}

#[inline(always)]
fn lerp_node_simd<V: Float, S: Simd>(simd: S, node: &mut [V], fraction: V, target: &[V]) {
    let dim = target.len();
    if dim < LANES {
        return lerp_node(node, fraction, target);
    }
    let fraction = Vec8::splat(simd, fraction);
    // The last vector may overlap the previous one, so it is computed first, from the old weights.
    let tail_start = dim - LANES;
    let tail =
        lerp(Vec8::load(simd, node, tail_start), fraction, Vec8::load(simd, target, tail_start));
    let chunks = node[..dim - 1].as_chunks_mut().0;
    for (chunk, target) in chunks.iter_mut().zip(target.as_chunks().0) {
        *chunk = lerp(Vec8::new(simd, chunk), fraction, Vec8::new(simd, target)).to_array();
    }
    tail.store(node, tail_start);
}

/// Sets the weights that have decayed to nearly zero to exactly zero, before their squares
/// become subnormal, which is slow.
pub(super) fn flush_to_zero<T: Float>(weights: &mut [T]) {
    fn flush_simd<T: Float>(weights: &mut [T]) {
        simd!(|_simd| for weight in weights {
            *weight = weight.flush_to_zero();
        });
    }
    precompiled!(flush_simd as fn(&mut [T]))(weights);
}
