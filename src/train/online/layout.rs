//! The interface through which the training loop searches and updates the codebook.
//!
//! - [`NodeMajor`] is the map's own codebook. It supports every metric and missing values, and
//!   needs no extra memory.
//! - [`TiledCodebook`](super::tiled::TiledCodebook), for few features, is a copy with one node per
//!   SIMD lane.
//! - [`ProjectedCodebook`], for many features, adds a PCA projection of each node as a prefilter.

use super::projected::ProjectedCodebook;
use super::stencil::Stencil;
use super::update::{flush_to_zero, update_nodes, update_nodes_simd};
use crate::base::{Float, Scalar};
use crate::data::Rows;
use crate::distance::{Codebook, CodebookMut, MetricRef};
use crate::search::scan;

/// A representation of the codebook during online training.
pub(super) trait CodebookLayout<T: Float, K> {
    /// Returns the score and the index of the BMU of `sample`.
    fn find_bmu(&mut self, codebook: &Codebook<'_, T, K>, sample: Rows<'_, T>) -> (T, u32);

    /// Moves the nodes that `stencil` covers around `bmu` toward `sample`.
    fn update(
        &mut self,
        codebook: &mut CodebookMut<'_, T, K>,
        stencil: &Stencil<'_, T>,
        bmu: u32,
        rate: T,
        sample: &[T],
    );

    /// Sets the weights that have decayed to nearly zero to exactly zero.
    fn flush_to_zero(&mut self, codebook: &mut CodebookMut<'_, T, K>) {
        flush_to_zero(codebook.nodes);
    }
}

/// The map's own codebook, searched by a linear scan.
pub(super) struct NodeMajor;

impl<T: Float, K: MetricRef<T>> CodebookLayout<T, K> for NodeMajor {
    fn find_bmu(&mut self, codebook: &Codebook<'_, T, K>, sample: Rows<'_, T>) -> (T, u32) {
        scan::find_bmu(codebook, sample)
    }

    fn update(
        &mut self,
        codebook: &mut CodebookMut<'_, T, K>,
        stencil: &Stencil<'_, T>,
        bmu: u32,
        rate: T,
        sample: &[T],
    ) {
        update_nodes(codebook, stencil, bmu, rate, sample);
    }
}

/// The map's own codebook, with its projection as a prefilter. Once the projection is ineffective
/// or its error bound no longer holds, it is replaced by `None` and the search is a linear scan.
impl<T: Float, K: MetricRef<T>> CodebookLayout<T, K> for Option<ProjectedCodebook<'_, T>> {
    fn find_bmu(&mut self, codebook: &Codebook<'_, T, K>, sample: Rows<'_, T>) -> (T, u32) {
        if let Some(projected) = self
            && let Some(bmu) = projected.find_bmu(&codebook.erased(), sample.values)
        {
            return bmu;
        }
        *self = None;
        scan::find_bmu(codebook, sample)
    }

    fn update(
        &mut self,
        codebook: &mut CodebookMut<'_, T, K>,
        stencil: &Stencil<'_, T>,
        bmu: u32,
        rate: T,
        sample: &[T],
    ) {
        if rate > T::cast_f64(ProjectedCodebook::<T>::MAX_RATE) {
            *self = None;
        }
        let projections =
            self.as_mut().map(|projected| projected.update_targets_mut(codebook.shape.len()));
        update_nodes_simd(codebook.nodes, projections, stencil, bmu, rate, sample);
    }
}
