//! Checks that a custom metric decreases along the update path from a node to a sample.
//!
//! A distance on angles that does not define `Distance::difference` fails the check: training would
//! move its nodes away from their samples.

use super::feature_stats::extend_ranges;
use crate::base::{Error, Float, ParameterValue, Scalar};
use crate::data::{Reader, Rows};
use crate::distance::{Codebook, MetricKernels, MetricRef};
use crate::kernel::slices;
use crate::memory::{Arena, ItemSize, ScratchReq};

/// Each feature's minimum and maximum, a test node and its target.
pub(crate) const METRIC_CHECK_SCRATCH: ScratchReq =
    ScratchReq { per_feature: ItemSize::scalars(4), ..ScratchReq::slices(4) };

/// The number of equal segments that an update path is divided into.
const SEGMENT_COUNT: usize = 16;
/// Each feature has its own path, so that a decrease in one cannot mask an increase in another.
/// With more features than this, several use the same path.
const MAX_PATH_COUNT: usize = 256;
/// An increase of up to this fraction of the score is attributed to rounding.
const RELATIVE_TOLERANCE: f64 = 0.01;
/// A score such as the cosine distance also has an absolute error of a few unit roundoffs.
const ABSOLUTE_TOLERANCE_ROUNDOFFS: f64 = 16.0;

const NON_CONTRACTING_METRIC: Error = Error::Parameter {
    name: "metric",
    value: ParameterValue::text("increasing; define `Distance::difference`"),
    must_be: "decreasing as a node moves toward a sample",
};

/// Moves a test node from each feature's minimum toward its maximum, and fails if the score
/// increases on any segment. The ranges cover the samples and `nodes`, which may be empty.
pub(crate) fn check_metric_contracts<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    nodes: &[T],
    reader: &mut Reader<'_, T>,
    mut arena: Arena<'_>,
) -> Result<(), Error> {
    let dim = codebook.feature_count();
    let minima: &mut [T] = arena.take(dim)?;
    let maxima: &mut [T] = arena.take(dim)?;
    let node: &mut [T] = arena.take(dim)?;
    let target: &mut [T] = arena.take(dim)?;

    minima.fill(T::infinity());
    maxima.fill(T::neg_infinity());
    let mut include_rows = |rows: Rows<'_, T>| extend_ranges(rows, minima, maxima);
    include_rows(Rows::complete(nodes));
    reader.for_each_block(&mut include_rows)?;

    let path_count = dim.min(MAX_PATH_COUNT);
    for path in 0..path_count {
        for (feature, (&min, &max)) in minima.iter().zip(&*maxima).enumerate() {
            // A feature whose values are all missing has an empty range.
            let (min, max) = if min <= max { (min, max) } else { (T::ZERO, T::ZERO) };
            node[feature] = if feature % path_count == path { min } else { max };
            target[feature] = max;
        }
        for remaining_segments in (2..=SEGMENT_COUNT).rev() {
            let fraction = T::one() / T::from_index(remaining_segments);
            check_segment(codebook, node, fraction, target)?;
        }
    }
    Ok(())
}

/// Checks the first segment of the path from node `node_index` to `sample`. `scratch` holds a copy
/// of the node.
pub(super) fn check_update_contracts<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    node_index: usize,
    sample: &[T],
    scratch: &mut [T],
) -> Result<(), Error> {
    slices::copy(scratch, codebook.node(node_index));
    check_segment(codebook, scratch, T::one() / T::from_index(SEGMENT_COUNT), sample)
}

/// Moves `node` by `fraction` of its difference from `target`, and fails if the score increases.
fn check_segment<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    node: &mut [T],
    fraction: T,
    target: &[T],
) -> Result<(), Error> {
    let old_score = codebook.metric.compute_score(node, target);
    codebook.metric.interpolate(node, fraction, target);
    let max_score = old_score
        + old_score.abs() * T::cast_f64(RELATIVE_TOLERANCE)
        + T::cast_f64(ABSOLUTE_TOLERANCE_ROUNDOFFS * T::UNIT_ROUNDOFF);
    if codebook.metric.compute_score(node, target) > max_score {
        return Err(NON_CONTRACTING_METRIC);
    }
    Ok(())
}
