//! The metric reference that instantiates the SIMD kernels for one small const-sized map.
//!
//! A type-erased call has an overhead of tens of nanoseconds, which is all of the time on a small
//! map. With this reference, the kernels are inlined into one SIMD block instead, in which the
//! map's shape is constant.

use core::marker::PhantomData;
use core::ops::Deref;

use fearless_simd::Simd;

use super::{Distance, DynMetric, MetricRef, kernels};
use crate::base::{Features, Float};

/// A metric for rows of type `R`, inside a SIMD block with the token `S`.
pub(crate) struct InlinedMetric<'a, R, M, S> {
    metric: &'a M,
    simd: S,
    row: PhantomData<R>,
}

impl<'a, R, M, S> InlinedMetric<'a, R, M, S> {
    #[inline(always)]
    pub(crate) fn new(simd: S, metric: &'a M) -> Self {
        Self { metric, simd, row: PhantomData }
    }
}

impl<R, M, S: Copy> Clone for InlinedMetric<'_, R, M, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R, M, S: Copy> Copy for InlinedMetric<'_, R, M, S> {}

impl<R, M, S> Deref for InlinedMetric<'_, R, M, S> {
    type Target = M;

    #[inline(always)]
    fn deref(&self) -> &M {
        self.metric
    }
}

impl<T: Float, R: Features<Scalar = T>, M: Distance<T>, S: Simd> MetricRef<T>
    for InlinedMetric<'_, R, M, S>
{
    const FEATURE_COUNT: Option<usize> = R::COUNT;
    const IS_INLINED: bool = true;

    #[inline(always)]
    fn erased(&self) -> DynMetric<'_, T> {
        self.metric
    }

    #[inline(always)]
    fn find_bmu(&self, sample: &[T], nodes: &[T], node_count: usize) -> (T, u32) {
        kernels::find_min_score(self.simd, self.metric, sample, nodes, node_count)
    }
}
