//! [`Som`], a map whose shape is given by const generics and whose nodes are stored inline.

use core::fmt::{self, Debug};

use super::Map;
#[cfg(any(feature = "std", feature = "serde"))]
use crate::base::ParameterValue;
use crate::base::{
    Adjacency, Error, Float, Grid, MAX_FEATURES, Scalar, Sealed, Token, Topology, const_as_f64,
};
use crate::data::Scaling;
use crate::distance::{Distance, Euclidean, WEIGHT_LIMIT_FACTOR, check_metric};

/// A map of `W` columns and `H` rows, whose nodes have `D` features of type `T`. It stores them
/// inline, and never allocates.
///
/// ```
/// use somkit::{distance::Manhattan, prelude::*};
///
/// static EMPTY: Som<f32, 8, 6, 3> = Som::new(Topology::HexTorus);
///
/// let mut ring = Som::<f64, 12, 1, 2, _>::with_metric(Topology::RectTorus, Manhattan)?;
/// ring.fit(&[[0.0, 1.0], [1.0, 0.0], [1.0, 1.0]], &Batch::default(), &mut Workspace::new())?;
/// assert_ne!(ring.nearest(&[0.0, 1.0])?.node, ring.nearest(&[1.0, 0.0])?.node);
/// # Ok::<(), Error>(())
/// ```
///
/// An invalid size is a compile error, and so are samples with the wrong feature count:
///
/// ```compile_fail,E0080
/// somkit::Som::<f32, 0, 6, 3>::new(somkit::Topology::Rect);
/// ```
///
/// ```compile_fail,E0080
/// # use somkit::prelude::*;
/// Som::<f32, 8, 6, 3>::new(Topology::Rect).nearest(&[1.0, 2.0]);
/// ```
///
/// ```compile_fail,E0080
/// # use somkit::prelude::*;
/// Som::<f32, 8, 6, 3>::new(Topology::Rect).hits(&[[1.0, 2.0]], &mut Workspace::new());
/// ```
///
#[doc = include_str!("tour.md")]
#[derive(Clone, PartialEq)]
#[repr(C)]
// Vector loads that cross a cache line take twice as long.
#[cfg_attr(any(target_feature = "sse2", target_feature = "neon"), repr(align(64)))]
pub struct Som<T, const W: usize, const H: usize, const D: usize, M = Euclidean> {
    nodes: [[[T; D]; W]; H],
    /// Its width and height are stored as 0, so that a new map in a `static` is all zeros and takes
    /// no flash. `Map::grid` substitutes `W` and `H`.
    grid: Grid,
    metric: M,
}

impl<T: Float, const W: usize, const H: usize, const D: usize> Som<T, W, H, D> {
    /// A Euclidean map whose weights are all zero.
    ///
    /// # Panics
    ///
    /// For a hexagonal torus of odd height; in a `const` or `static`, that is a compile error.
    /// [`with_metric`](Self::with_metric) returns an error instead.
    #[must_use]
    pub const fn new(topology: Topology) -> Self {
        Self {
            nodes: [[[T::ZERO; D]; W]; H],
            grid: Self::grid_or_panic(topology),
            metric: Euclidean,
        }
    }
}

impl<T: Debug, const W: usize, const H: usize, const D: usize, M: Debug> Debug
    for Som<T, W, H, D, M>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Som")
            .field("grid", &self.grid.with_dimensions(W, H))
            .field("features", &D)
            .field("metric", &self.metric)
            .field("nodes", &self.nodes)
            .finish()
    }
}

/// A map with [`Topology::Rect`], whose weights are all zero.
impl<T: Float, const W: usize, const H: usize, const D: usize, M: Distance<T> + Default> Default
    for Som<T, W, H, D, M>
{
    fn default() -> Self {
        Self::from_nodes(Topology::default(), M::default(), [[[T::ZERO; D]; W]; H])
    }
}

impl<T: Float, const W: usize, const H: usize, const D: usize, M: Distance<T>> Som<T, W, H, D, M> {
    /// A map with the given nodes, for a `const`, or a `static` in flash. `{:?}` prints
    /// [`nodes`](Self::nodes) as a valid `nodes` argument, with no loss of precision.
    ///
    /// ```
    /// use somkit::{distance::Periodic, prelude::*};
    ///
    /// static COMPASS: Som<f32, 4, 1, 1, Periodic<[f32; 1]>> =
    ///     Som::from_nodes(Topology::RectTorus, Periodic::from_array([360.0]), [[[0.0], [90.0], [180.0], [270.0]]]);
    /// assert_eq!(COMPASS.nearest(&[350.0])?, Match { node: 0, distance: 10.0 });
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// For a hexagonal torus of odd height, a built-in metric with a different feature count, or a
    /// weight that is not finite or exceeds [`Float::LIMIT`]. In a `const` or `static`, that is a
    /// compile error.
    #[must_use]
    pub const fn from_nodes(topology: Topology, metric: M, mut nodes: [[[T; D]; W]; H]) -> Self {
        if let Some(feature_count) = M::FIXED_FEATURES {
            assert!(feature_count == D, "the metric has the wrong number of features");
        }
        let mut remaining = nodes.as_flattened_mut().as_flattened_mut();
        while let [weight, tail @ ..] = remaining {
            let magnitude = const_as_f64(*weight).abs();
            assert!(
                magnitude <= const_as_f64(T::LIMIT) * WEIGHT_LIMIT_FACTOR,
                "a weight is out of range"
            );
            // As in `set_weights`, -0 becomes 0.
            if magnitude == 0.0 {
                *weight = T::ZERO;
            }
            remaining = tail;
        }
        Self { nodes, grid: Self::grid_or_panic(topology), metric }
    }

    const fn grid_or_panic(topology: Topology) -> Grid {
        let Ok(grid) = Self::checked_grid(topology) else {
            panic!("a hexagonal torus needs an even height")
        };
        grid
    }

    /// Validates the shape, and returns the value of the `grid` field.
    const fn checked_grid(topology: Topology) -> Result<Grid, Error> {
        const {
            assert!(Grid::new(W, H, Topology::Rect).is_ok(), "a map has from 1 to 2^24 nodes");
            assert!(D >= 1 && D <= MAX_FEATURES, "a map has from 1 to 65536 features");
        }
        match Grid::new(W, H, topology) {
            Ok(grid) => Ok(grid.with_dimensions(0, 0)),
            error => error,
        }
    }

    /// A map with any metric, whose weights are all zero.
    ///
    /// # Errors
    ///
    /// For a hexagonal torus of odd height, or a metric with a different feature count.
    pub fn with_metric(topology: Topology, metric: M) -> Result<Self, Error> {
        check_metric(&metric, D)?;
        Ok(Self { nodes: [[[T::ZERO; D]; W]; H], grid: Self::checked_grid(topology)?, metric })
    }

    /// Like [`with_metric`](Self::with_metric), but constructed in place on the heap.
    /// `Box::new(Som::new(..))` would overflow the stack with a large map.
    ///
    /// # Errors
    ///
    /// As for [`with_metric`](Self::with_metric).
    #[cfg(feature = "std")]
    #[expect(unsafe_code, reason = "safe Rust cannot build a struct in place")]
    pub fn boxed(topology: Topology, metric: M) -> Result<std::boxed::Box<Self>, Error> {
        check_metric(&metric, D)?;
        let grid = Self::checked_grid(topology)?;
        let mut som = std::boxed::Box::<Self>::new_zeroed();
        let fields = som.as_mut_ptr();
        // SAFETY: `fields` points to the live allocation. Zero bytes are valid nodes, because
        // `T` is `Pod`, and the two other fields are written here.
        unsafe {
            (&raw mut (*fields).grid).write(grid);
            (&raw mut (*fields).metric).write(metric);
            Ok(som.assume_init())
        }
    }

    /// A map with the given weights. It fails unless `grid` and `feature_count` match the type.
    #[cfg(any(feature = "std", feature = "serde"))]
    pub(crate) fn from_parts(
        grid: Grid,
        feature_count: usize,
        metric: M,
        weights: &[T],
    ) -> Result<Self, Error> {
        let shape = ParameterValue::shape(grid.width(), grid.height());
        let has_same_shape = grid.width() == W && grid.height() == H;
        Error::require(has_same_shape, "grid", shape, "the type's W x H")?;
        Error::require(
            feature_count == D,
            "features",
            ParameterValue::integer(feature_count),
            "the type's D",
        )?;
        let mut som = Self::with_metric(grid.topology(), metric)?;
        som.set_adjacency(grid.adjacency());
        som.set_weights(weights)?;
        Ok(som)
    }

    /// The nodes, indexed as `[y][x][feature]`.
    pub const fn nodes(&self) -> &[[[T; D]; W]; H] {
        &self.nodes
    }
}

impl<T: Float, const W: usize, const H: usize, const D: usize, M: Distance<T>> Sealed
    for Som<T, W, H, D, M>
{
}

impl<T: Float, const W: usize, const H: usize, const D: usize, M: Distance<T>> Map
    for Som<T, W, H, D, M>
{
    type Scalar = T;
    type Sample = [T; D];
    type Row = [T; D];
    type Metric = M;
    type PerNode<V: Copy + Debug> = [[V; W]; H];

    const SIDES: Option<[usize; 2]> = Some([W, H]);

    #[inline(always)]
    fn grid(&self) -> Grid {
        self.grid.with_dimensions(W, H)
    }

    fn set_adjacency(&mut self, adjacency: Adjacency) {
        self.grid = self.grid.with_adjacency(adjacency);
    }

    #[inline(always)]
    fn features(&self) -> usize {
        D
    }

    #[inline(always)]
    fn metric(&self) -> &M {
        &self.metric
    }

    #[inline(always)]
    fn weights(&self) -> &[T] {
        self.nodes.as_flattened().as_flattened()
    }

    fn node(&self, node: usize) -> &[T; D] {
        &self.nodes.as_flattened()[node]
    }

    fn per_node<V: Copy + Debug>(&self, value: V) -> [[V; W]; H] {
        [[value; W]; H]
    }

    #[inline(always)]
    fn with_nodes_mut<R>(
        &mut self,
        _: Token,
        modify: impl FnOnce(&mut [T], &M, Option<Scaling<'_, T>>) -> R,
    ) -> R {
        modify(self.nodes.as_flattened_mut().as_flattened_mut(), &self.metric, None)
    }
}
