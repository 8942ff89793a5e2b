//! [`Index`], a search index for queries that arrive one at a time.

use core::fmt;

use super::access::{self, CodebookOf};
use super::{Map, Memory};
use crate::base::{Error, Token};
use crate::data::{Row, Rows, Scaling, check_values};
use crate::distance::MetricKernels;
use crate::kernel::{LANES, TARGET_HAS_SIMD};
use crate::memory::{ItemSize, ScratchReq};
use crate::search::{Match, Searcher, TOP_K_SCRATCH, check_rank_count, scan};

/// The top-k result of one query, and a copy of the query.
pub(super) const QUERY_SCRATCH: ScratchReq =
    TOP_K_SCRATCH.plus(ScratchReq { per_feature: ItemSize::scalars(1), ..ScratchReq::slices(1) });

/// A search index over a map, for fast queries of one sample at a time; see [`Map::index`].
///
/// It borrows the map, so it cannot become stale. Its results are bit-identical to those of
/// [`Map::nearest`]. The first query builds it, and it adapts its search strategy to later ones.
///
/// ```
/// use somkit::prelude::*;
///
/// let mut som = Som::<f32, 3, 1, 1>::new(Topology::Rect);
/// som.set_weights(&[0.0, 10.0, 20.0])?;
///
/// let mut workspace = Workspace::new();
/// let mut index = som.index(&mut workspace);
/// assert_eq!(index.nearest(&[12.0])?.node, 1);
/// assert!(index.nearest_units(&[12.0], 2)?.map(|unit| unit.node).eq([1, 2]));
/// # Ok::<(), Error>(())
/// ```
pub struct Index<'a, M: Map + ?Sized> {
    codebook: CodebookOf<'a, M>,
    /// The codebook's metric with its concrete type, which avoids dynamic dispatch.
    metric: &'a M::Metric,
    scaling: Option<Scaling<'a, M::Scalar>>,
    /// If the workspace failed to allocate, every query returns that error.
    buffers: Result<QueryBuffers<'a, M::Scalar>, Error>,
}

/// The parts of the workspace that queries use.
struct QueryBuffers<'a, T> {
    /// The array is empty on targets without SIMD, so that it takes no stack there.
    searcher: [Option<Searcher<'a, T>>; TARGET_HAS_SIMD as usize],
    top_k_scores: &'a mut [T],
    top_k_nodes: &'a mut [u32],
    sample_copy: &'a mut [T],
}

impl<'a, M: Map + ?Sized> Index<'a, M> {
    pub(super) fn new(map: &'a M, workspace: &'a mut impl Memory<M>) -> Self {
        let codebook = access::borrow_codebook(map);
        let buffers = access::borrow_scratch(map, workspace).and_then(|mut scratch| {
            let mut searcher = [const { None }; _];
            if scratch.has_index()
                && let Some(slot) = searcher.first_mut()
            {
                *slot = Some(Searcher::new(&codebook.erased(), None, false, &mut scratch.index)?);
            }
            Ok(QueryBuffers {
                searcher,
                top_k_scores: scratch.arena.take(codebook.len())?,
                top_k_nodes: scratch.arena.take(codebook.len())?,
                sample_copy: scratch.arena.take(codebook.feature_count())?,
            })
        });
        let (_, scaling) = map.scaled_weights(Token);
        Self { codebook, metric: map.metric(), scaling, buffers }
    }

    /// The best-matching unit (BMU) of `sample`.
    ///
    /// # Errors
    ///
    /// If `sample` has the wrong feature count, or a value that is not finite or is too large; or
    /// if the workspace failed to allocate.
    #[doc(alias = "find_bmu", alias = "bmu")]
    #[inline(always)]
    pub fn nearest(
        &mut self,
        sample: &(impl Row<M::Scalar> + ?Sized),
    ) -> Result<Match<M::Scalar>, Error> {
        let codebook = &self.codebook;
        let QueryBuffers { searcher, sample_copy, .. } =
            self.buffers.as_mut().map_err(|error| *error)?;
        let feature_count = codebook.feature_count();
        let sample =
            access::scale_query::<M, _>(sample, feature_count, self.scaling, || sample_copy)?;
        let limit = self.metric.max_magnitude();
        let (score, node) = match searcher.first_mut() {
            Some(Some(searcher)) => searcher.find_bmu(&codebook.erased(), sample, limit)?,
            _ => {
                check_values(sample, sample.len(), limit)?;
                let (score, node) = scan::find_bmu(codebook, Rows::complete(sample));
                (Some(score), node)
            }
        };
        // The searcher returns no score if its bounds alone identified the BMU.
        let score = match score {
            Some(score) => score,
            None if feature_count < LANES => {
                self.metric.compute_score(sample, codebook.node(node as usize))
            }
            // A longer row takes SIMD code, which must not be compiled in an unoptimized caller.
            None => codebook.metric.compute_score(sample, codebook.node(node as usize)),
        };
        Ok(Match { node: node as usize, distance: self.metric.score_to_distance(score) })
    }

    /// The top-k search for `sample`: its `s` nearest nodes, in order of increasing distance.
    ///
    /// # Errors
    ///
    /// As for [`nearest`](Self::nearest), and if `s` is 0 or exceeds the node count.
    #[doc(alias = "find_top_k", alias = "knn")]
    pub fn nearest_units<Q: Row<M::Scalar> + ?Sized>(
        &mut self,
        sample: &Q,
        s: usize,
    ) -> Result<impl ExactSizeIterator<Item = Match<M::Scalar>> + use<'_, 'a, M, Q>, Error> {
        let codebook = &self.codebook;
        let QueryBuffers { searcher, top_k_scores, top_k_nodes, sample_copy } =
            self.buffers.as_mut().map_err(|error| *error)?;
        check_rank_count(s, codebook.len())?;
        let feature_count = codebook.feature_count();
        let sample =
            access::scale_query::<M, _>(sample, feature_count, self.scaling, || sample_copy)?;
        check_values(sample, sample.len(), codebook.limit())?;

        let scores = &mut top_k_scores[..s];
        let nodes = &mut top_k_nodes[..s];
        match searcher.first_mut() {
            Some(Some(searcher)) => searcher.find_top_k(&codebook.erased(), sample, scores, nodes),
            _ => scan::find_top_k(codebook, Rows::complete(sample), scores, nodes),
        }
        Ok(nodes.iter().zip(scores).map(move |(&node, score)| Match {
            node: node as usize,
            distance: codebook.distance(*score),
        }))
    }
}

impl<M: Map + ?Sized> fmt::Debug for Index<'_, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Index").field("grid", &self.codebook.grid).finish_non_exhaustive()
    }
}
