//! Traits that make a test generic over const-sized and runtime-sized maps with three features.

use std::fmt::Debug;

use somkit::distance::Euclidean;
use somkit::prelude::*;
use somkit::{Distance, Float, Memory};

use crate::support::{make_rng, sample_uniform};

/// A map with its default workspace type.
pub trait TestMap: Map + Clone + Debug + PartialEq {
    type Workspace: Memory<Self> + Default;

    /// Converts three values to this map's sample type.
    fn as_query<'a>(&self, values: &'a [Self::Scalar]) -> &'a Self::Sample;

    fn make_workspace(&self) -> Self::Workspace {
        Self::Workspace::default()
    }
}

impl<T: Float, const W: usize, const H: usize, M: TestMetric<T>> TestMap for Som<T, W, H, 3, M> {
    type Workspace = Workspace<T, W, H, 3>;

    fn as_query<'a>(&self, values: &'a [T]) -> &'a [T; 3] {
        values.try_into().unwrap()
    }
}

impl<T: Float, M: TestMetric<T>> TestMap for DynSom<T, M> {
    type Workspace = DynWorkspace;

    fn as_query<'a>(&self, values: &'a [T]) -> &'a [T] {
        values
    }
}

pub trait TestMetric<T: Float>: Distance<T> + Clone + Debug + PartialEq {}

impl<T: Float, M: Distance<T> + Clone + Debug + PartialEq> TestMetric<T> for M {}

/// Constructs `W` x `H` maps of one type.
pub trait MapFactory {
    fn make_map_with_metric<T: Float, const W: usize, const H: usize, M: TestMetric<T>>(
        topology: Topology,
        metric: M,
    ) -> Result<impl TestMap<Scalar = T>, Error>;

    fn make_map<T: Float, const W: usize, const H: usize>(
        topology: Topology,
    ) -> impl TestMap<Scalar = T> {
        Self::make_map_with_metric::<T, W, H, _>(topology, Euclidean).unwrap()
    }
}

/// Constructs a `Som`.
pub struct ConstSized;

impl MapFactory for ConstSized {
    fn make_map_with_metric<T: Float, const W: usize, const H: usize, M: TestMetric<T>>(
        topology: Topology,
        metric: M,
    ) -> Result<impl TestMap<Scalar = T>, Error> {
        Som::<T, W, H, 3, M>::with_metric(topology, metric)
    }
}

/// Constructs a `DynSom`.
pub struct RuntimeSized;

impl MapFactory for RuntimeSized {
    fn make_map_with_metric<T: Float, const W: usize, const H: usize, M: TestMetric<T>>(
        topology: Topology,
        metric: M,
    ) -> Result<impl TestMap<Scalar = T>, Error> {
        DynSom::with_metric(Grid::new(W, H, topology)?, 3, metric)
    }
}

/// Returns a 4x3 map with random weights, and 100 random row-major samples.
pub fn make_fixture<T: Float, F: MapFactory>() -> (impl TestMap<Scalar = T>, Vec<T>) {
    let mut som = F::make_map::<T, 4, 3>(Topology::Rect);
    som.set_weights(&sample_uniform(&mut make_rng(0), 36)).unwrap();
    (som, sample_uniform(&mut make_rng(1), 300))
}
