//! [`ScaledSom`], a runtime-sized map combined with a feature scaler.

use core::fmt::Debug;
use std::vec::Vec;

use super::{DynSom, DynWorkspace, Map};
use crate::base::{Adjacency, Error, Float, Grid, NodeGrid, Sealed, Token, Topology};
use crate::data::{Row, Samples, Scaler, Scaling};
use crate::distance::{Distance, Euclidean, Periodic};
use crate::memory::zeroed_vec;
use crate::search::Match;
use crate::train::{Batch, Plan};

/// A map combined with the feature scaler that it was trained with. It is the simplest way to use
/// the crate. As a [`Map`], it takes samples and returns nodes in raw units; only distances are in
/// scaled units. `M` is [`Periodic`] for a map [with periods](Self::with_periods).
///
/// The most common operations have convenience methods here that allocate their own workspace. To
/// pass a workspace to one of those, call it through the trait:
/// `Map::hits(&map, &samples, workspace)`.
///
/// ```
/// use somkit::ScaledSom;
///
/// let samples = vec![vec![20.1, 101_300.0], vec![20.9, 101_100.0], vec![35.2, 99_000.0]];
/// let map = ScaledSom::fit(&samples)?;
///
/// println!("{:.2}", map.u_matrix());
/// assert_eq!(map.hits(&samples)?[map.nearest(&[35.0, 99_050.0])?.node], 1);
/// # Ok::<(), somkit::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ScaledSom<T: Float, M = Euclidean> {
    scaler: Scaler<Vec<T>>,
    is_compressed: bool,
    /// In raw units, and empty if `M` is `Euclidean`. The metric of `som` has them in scaled units.
    periods: Vec<T>,
    som: DynSom<T, M>,
    /// The weights of `som` in raw units, updated whenever they change.
    raw_weights: Vec<T>,
}

impl<T: Float> ScaledSom<T> {
    /// Scales the samples [robustly](Scaler::robust), and trains a square hexagonal map of about
    /// `5 * sqrt(count)` nodes with the default batch plan. Outliers are
    /// [compressed](crate::Scaled::tamed), in training and in queries alike; `scaler().far_out(..)` lists them.
    ///
    /// # Errors
    ///
    /// If there are no samples, or a sample is invalid.
    pub fn fit(samples: &(impl Samples<T> + ?Sized)) -> Result<Self, Error> {
        let side = (5 * samples.count().isqrt()).isqrt() + 1;
        Self::fit_with(samples, Grid::new(side, side, Topology::Hex)?, &Batch::default())
    }

    /// Like [`fit`](Self::fit), with the given `grid` and `plan`.
    ///
    /// # Errors
    ///
    /// If there are no samples, or a sample or `plan` is invalid.
    pub fn fit_with(
        samples: &(impl Samples<T> + ?Sized),
        grid: Grid,
        plan: &impl Plan,
    ) -> Result<Self, Error> {
        let fitted = Scaler::robust(samples)?;
        let scaler =
            Scaler::new(fitted.offsets().as_ref().to_vec(), fitted.scales().as_ref().to_vec())?;
        let mut som = DynSom::new(grid, samples.features())?;
        som.fit(&scaler.apply(samples).tamed(), plan, &mut DynWorkspace::new())?;
        Self::from_compressed_parts(scaler, som)
    }

    /// Combines `som` with the `scaler` that it was trained with, without compression.
    ///
    /// # Errors
    ///
    /// If their feature counts differ.
    pub fn from_parts(scaler: Scaler<Vec<T>>, som: DynSom<T>) -> Result<Self, Error> {
        Self::new(scaler, false, som)
    }

    /// Like [`from_parts`](Self::from_parts), for a map that was trained on
    /// `scaler.apply(..).tamed()`.
    ///
    /// # Errors
    ///
    /// If their feature counts differ.
    pub fn from_compressed_parts(scaler: Scaler<Vec<T>>, som: DynSom<T>) -> Result<Self, Error> {
        Self::new(scaler, true, som)
    }

    pub(crate) fn new(
        scaler: Scaler<Vec<T>>,
        is_compressed: bool,
        som: DynSom<T>,
    ) -> Result<Self, Error> {
        Self::assemble(scaler, is_compressed, Vec::new(), som)
    }

    /// Makes features wrap around, as angles do. `periods` are in raw units, and infinite for the
    /// other features. Call it before training.
    ///
    /// A periodic feature is never compressed, and its trained weights range over one period from
    /// the scaler's offset. [`Scaler::robust_periodic`] gives a suitable scaler.
    ///
    /// ```
    /// use somkit::prelude::*;
    ///
    /// // A dihedral angle in degrees, and an energy.
    /// let samples = [[178.0, 10.0], [-176.0, 30.0]];
    /// let periods = [360.0, f64::INFINITY];
    /// let scaler = Scaler::robust_periodic(&samples, &periods)?;
    /// let som = DynSom::new(Grid::new(1, 1, Topology::Hex)?, 2)?;
    ///
    /// let mut map = ScaledSom::from_compressed_parts(scaler, som)?.with_periods(&periods)?;
    /// map.fit(&samples, &Batch::default(), &mut DynWorkspace::new())?;
    /// assert!((map.node(0)[0] + 179.0).abs() < 1e-9);
    /// assert_eq!(ScaledSom::from_periodic_bytes(&map.to_bytes())?, map);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `periods` has the wrong length, or [`Periodic::new`] rejects them before or after scaling.
    pub fn with_periods(self, periods: &[T]) -> Result<ScaledSom<T, Periodic<Vec<T>>>, Error> {
        Error::require_length("periods", self.features(), periods.len())?;
        Periodic::new(periods.to_vec())?;
        let scaled_periods =
            periods.iter().zip(self.scaler.scales()).map(|(&period, &scale)| period / scale);
        let metric = Periodic::new(scaled_periods.collect())?;
        let som = DynSom::from_parts(self.grid(), self.features(), metric, self.som.weights())?;
        ScaledSom::assemble(self.scaler, self.is_compressed, periods.to_vec(), som)
    }
}

impl<T: Float, M: Distance<T>> ScaledSom<T, M> {
    fn assemble(
        scaler: Scaler<Vec<T>>,
        is_compressed: bool,
        periods: Vec<T>,
        som: DynSom<T, M>,
    ) -> Result<Self, Error> {
        Error::require_length("scaler", som.features(), scaler.offsets().len())?;
        let raw_weights = zeroed_vec(som.weights().len())?;
        let mut map = Self { scaler, is_compressed, periods, som, raw_weights };
        map.update_raw_weights();
        Ok(map)
    }

    fn update_raw_weights(&mut self) {
        self.raw_weights.copy_from_slice(self.som.weights());
        get_scaling(&self.scaler, self.is_compressed, &self.periods)
            .apply_inverse(&mut self.raw_weights);
    }

    /// The scaler.
    #[must_use]
    pub fn scaler(&self) -> &Scaler<Vec<T>> {
        &self.scaler
    }

    /// Whether outliers are [compressed](crate::Scaled::tamed) after scaling.
    #[must_use]
    pub fn is_compressed(&self) -> bool {
        self.is_compressed
    }

    /// The period of each feature in raw units, or an empty slice for a map without periods.
    #[must_use]
    pub fn periods(&self) -> &[T] {
        &self.periods
    }

    /// The map, in scaled units.
    #[must_use]
    pub fn som(&self) -> &DynSom<T, M> {
        &self.som
    }

    /// Each node's weights, in raw units.
    #[must_use]
    pub fn nodes(&self) -> NodeGrid<Vec<T>> {
        NodeGrid::from_fn(self.grid(), |node| self.node(node).into())
    }
}

/// It takes the fields separately, so that the weights can be borrowed mutably at the same time.
#[inline(always)]
fn get_scaling<'a, T: Float>(
    scaler: &'a Scaler<Vec<T>>,
    is_compressed: bool,
    periods: &'a [T],
) -> Scaling<'a, T> {
    scaler.scaling().with_compression(is_compressed).with_periods(periods)
}

impl<T: Float, M: Distance<T>> Sealed for ScaledSom<T, M> {}

impl<T: Float, M: Distance<T>> Map for ScaledSom<T, M> {
    type Scalar = T;
    type Sample = [T];
    type Row = Vec<T>;
    type Metric = M;
    type PerNode<V: Copy + Debug> = NodeGrid<V>;

    fn grid(&self) -> Grid {
        self.som.grid()
    }

    fn set_adjacency(&mut self, adjacency: Adjacency) {
        self.som.set_adjacency(adjacency);
    }

    fn features(&self) -> usize {
        self.som.features()
    }

    fn metric(&self) -> &M {
        self.som.metric()
    }

    fn weights(&self) -> &[T] {
        &self.raw_weights
    }

    fn node(&self, node: usize) -> &[T] {
        &self.raw_weights[node * self.features()..][..self.features()]
    }

    fn per_node<V: Copy + Debug>(&self, value: V) -> NodeGrid<V> {
        self.som.per_node(value)
    }

    fn scaled_weights(&self, _: Token) -> (&[T], Option<Scaling<'_, T>>) {
        (self.som.weights(), Some(get_scaling(&self.scaler, self.is_compressed, &self.periods)))
    }

    fn with_nodes_mut<R>(
        &mut self,
        token: Token,
        modify: impl FnOnce(&mut [T], &M, Option<Scaling<'_, T>>) -> R,
    ) -> R {
        let scaling = Some(get_scaling(&self.scaler, self.is_compressed, &self.periods));
        let result =
            self.som.with_nodes_mut(token, |nodes, metric, _| modify(nodes, metric, scaling));
        self.update_raw_weights();
        result
    }
}

/// Convenience methods, which need no workspace and no import of [`Map`].
#[expect(clippy::missing_errors_doc, reason = "as for the methods of `Map`")]
impl<T: Float, M: Distance<T>> ScaledSom<T, M> {
    /// See [`Map::u_matrix`].
    #[must_use]
    pub fn u_matrix(&self) -> NodeGrid<T> {
        Map::u_matrix(self)
    }

    /// See [`Map::nearest`].
    pub fn nearest(&self, sample: &(impl Row<T> + ?Sized)) -> Result<Match<T>, Error> {
        Map::nearest(self, sample)
    }

    /// See [`Map::best_matches`].
    pub fn best_matches(
        &self,
        samples: &(impl Samples<T> + ?Sized),
    ) -> Result<Vec<Match<T>>, Error> {
        let mut matches = std::vec![Match::default(); samples.count()];
        Map::best_matches(self, samples, &mut matches, &mut DynWorkspace::new())?;
        Ok(matches)
    }

    /// See [`Map::hits`].
    pub fn hits(&self, samples: &(impl Samples<T> + ?Sized)) -> Result<NodeGrid<u64>, Error> {
        Map::hits(self, samples, &mut DynWorkspace::new())
    }

    /// See [`Map::sdh`].
    pub fn sdh(
        &self,
        samples: &(impl Samples<T> + ?Sized),
        s: usize,
    ) -> Result<NodeGrid<f64>, Error> {
        Map::sdh(self, samples, s, &mut DynWorkspace::new())
    }

    /// See [`Map::quantization_error`].
    pub fn quantization_error(&self, samples: &(impl Samples<T> + ?Sized)) -> Result<f64, Error> {
        Map::quantization_error(self, samples, &mut DynWorkspace::new())
    }

    /// See [`Map::topographic_error`].
    pub fn topographic_error(&self, samples: &(impl Samples<T> + ?Sized)) -> Result<f64, Error> {
        Map::topographic_error(self, samples, &mut DynWorkspace::new())
    }
}
