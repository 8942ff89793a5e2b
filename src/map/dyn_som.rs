//! [`DynSom`], a map whose shape is chosen at run time and whose nodes are on the heap.

use core::fmt::Debug;
use std::vec::Vec;

use aligned_vec::{AVec, ConstAlign};

use super::{Map, Som};
use crate::base::{Adjacency, Error, Float, Grid, NodeGrid, ParameterValue, Scalar, Sealed, Token};
use crate::data::Scaling;
use crate::distance::{Distance, Euclidean, check_metric};
use crate::memory::ALIGNMENT;

/// A map whose size is chosen at run time. It runs the same code as [`Som`], and its results are
/// bit-identical.
///
/// ```
/// use somkit::prelude::*;
///
/// let samples = vec![vec![0.0, 0.1], vec![0.9, 1.0], vec![1.0, 0.2]];
/// let mut som = DynSom::<f64>::new(Grid::new(6, 4, Topology::Hex)?, 2)?;
/// som.fit(&samples, &Batch::default(), &mut DynWorkspace::new())?;
/// assert!(som.nearest(&samples[0])?.distance < 0.01);
/// # Ok::<(), Error>(())
/// ```
///
#[doc = include_str!("tour.md")]
#[derive(Clone, Debug, PartialEq)]
pub struct DynSom<T: Float, M = Euclidean> {
    /// Aligned, because vector loads that cross a cache line take twice as long.
    nodes: AVec<T, ConstAlign<ALIGNMENT>>,
    grid: Grid,
    features: usize,
    metric: M,
}

impl<T: Float> DynSom<T> {
    /// A Euclidean map whose weights are all zero.
    ///
    /// # Errors
    ///
    /// As for [`with_metric`](Self::with_metric).
    pub fn new(grid: Grid, features: usize) -> Result<Self, Error> {
        Self::with_metric(grid, features, Euclidean)
    }
}

impl<T: Float, M: Distance<T>> DynSom<T, M> {
    /// The maximum number of weights (nodes times features): 2^28, or 2^22 on a 32-bit target. The
    /// limit keeps the map's workspace within the address space.
    pub const MAX_WEIGHTS: usize = if usize::BITS > 32 { 1 << 28 } else { 1 << 22 };

    /// A map with any metric, whose weights are all zero.
    ///
    /// # Errors
    ///
    /// If `features` is 0, exceeds [`MAX_FEATURES`](crate::MAX_FEATURES) or differs from the
    /// metric's; if the map would exceed [`MAX_WEIGHTS`](Self::MAX_WEIGHTS); or if allocation
    /// fails.
    pub fn with_metric(grid: Grid, features: usize, metric: M) -> Result<Self, Error> {
        check_metric(&metric, features)?;
        let weight_count = grid.nodes().saturating_mul(features);
        Error::require(
            weight_count <= Self::MAX_WEIGHTS,
            "nodes * features",
            ParameterValue::integer(weight_count),
            "at most 2^28 (2^22 on 32-bit targets)",
        )?;
        let bytes = weight_count * size_of::<T>();
        let mut nodes = AVec::new(ALIGNMENT);
        nodes.try_reserve_exact(weight_count).map_err(|_| Error::OutOfMemory { bytes })?;
        nodes.resize(weight_count, T::ZERO);
        Ok(Self { nodes, grid, features, metric })
    }

    /// A map with the given weights, in node-major order.
    ///
    /// # Errors
    ///
    /// As for [`with_metric`](Self::with_metric) and [`set_weights`](Map::set_weights).
    pub fn from_parts(
        grid: Grid,
        features: usize,
        metric: M,
        weights: &[T],
    ) -> Result<Self, Error> {
        Error::require_length("weights", grid.nodes().saturating_mul(features), weights.len())?;
        let mut som = Self::with_metric(grid, features, metric)?;
        som.set_weights(weights)?;
        Ok(som)
    }
}

impl<T: Float, const W: usize, const H: usize, const D: usize, M: Distance<T> + Clone>
    From<&Som<T, W, H, D, M>> for DynSom<T, M>
{
    fn from(som: &Som<T, W, H, D, M>) -> Self {
        let nodes = AVec::from_slice(ALIGNMENT, som.weights());
        Self { nodes, grid: som.grid(), features: D, metric: som.metric().clone() }
    }
}

/// It fails if the shapes differ. For a map too large for the stack, use [`Som::boxed`] and
/// [`set_weights`](Map::set_weights).
impl<T: Float, const W: usize, const H: usize, const D: usize, M: Distance<T> + Clone>
    TryFrom<&DynSom<T, M>> for Som<T, W, H, D, M>
{
    type Error = Error;

    fn try_from(som: &DynSom<T, M>) -> Result<Self, Error> {
        Self::from_parts(som.grid, som.features, som.metric.clone(), &som.nodes)
    }
}

impl<T: Float, M: Distance<T>> Sealed for DynSom<T, M> {}

impl<T: Float, M: Distance<T>> Map for DynSom<T, M> {
    type Scalar = T;
    type Sample = [T];
    type Row = Vec<T>;
    type Metric = M;
    type PerNode<V: Copy + Debug> = NodeGrid<V>;

    fn grid(&self) -> Grid {
        self.grid
    }

    fn set_adjacency(&mut self, adjacency: Adjacency) {
        self.grid = self.grid.with_adjacency(adjacency);
    }

    fn features(&self) -> usize {
        self.features
    }

    fn metric(&self) -> &M {
        &self.metric
    }

    fn weights(&self) -> &[T] {
        &self.nodes
    }

    fn node(&self, node: usize) -> &[T] {
        &self.nodes[node * self.features..][..self.features]
    }

    fn per_node<V: Copy + Debug>(&self, value: V) -> NodeGrid<V> {
        NodeGrid::from_fn(self.grid, |_| value)
    }

    #[inline(always)]
    fn with_nodes_mut<R>(
        &mut self,
        _: Token,
        modify: impl FnOnce(&mut [T], &M, Option<Scaling<'_, T>>) -> R,
    ) -> R {
        modify(&mut self.nodes, &self.metric, None)
    }
}
