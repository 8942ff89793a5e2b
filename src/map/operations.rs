//! The [`Map`] trait. Its methods validate their arguments and delegate to the lower layers.

use core::ops::{ControlFlow, RangeBounds};

use nalgebra::DMatrixView;
use rand_core::Rng;

use super::{
    Clusters, FullUMatrix, Histogram, Index, Memory, access, imputation, sdh, small, training,
};
use crate::analysis::density::{self, SdhBuffer};
use crate::analysis::{
    Merge, Place, Unwrapped, clusters, interpolation, outliers, prediction, quality, u_matrix,
    unwrap, watershed,
};
use crate::base::{
    Adjacency, Error, Features, Float, Grid, ParameterValue, PerNode, Scalar, Sealed, Token,
    random_fraction,
};
use crate::data::{Row, Rows, Samples, Scaling, check_each};
use crate::distance::Distance;
use crate::format::checkpoint;
use crate::search::{Match, bulk, check_rank_count, scan};
use crate::train::{Batch, Neighborhood, Online, Plan, Schedule, Step, init, resolve_steps};

/// A self-organizing map: a [`Som`](crate::Som), or under `std` a `DynSom` or a `ScaledSom`. This
/// trait is sealed.
///
#[doc = include_str!("tour.md")]
#[expect(clippy::missing_errors_doc, reason = "stated once, above")]
pub trait Map: Sealed {
    /// `f32` or `f64`.
    type Scalar: Float;
    /// A borrowed node: `[T; D]`, or `[T]` for a runtime-sized map.
    type Sample: AsRef<[Self::Scalar]> + Row<Self::Scalar> + ?Sized;
    /// An owned sample or node: `[T; D]`, or `Vec<T>` for a runtime-sized map.
    type Row: Features<Scalar = Self::Scalar>;
    /// The metric.
    type Metric: Distance<Self::Scalar>;
    /// One value per node: `[[V; W]; H]`, or `NodeGrid<V>` for a runtime-sized map.
    type PerNode<V: Copy + core::fmt::Debug>: PerNode<V> + Clone + core::fmt::Debug;

    /// The grid's width and height, if the type fixes them.
    #[doc(hidden)]
    const SIDES: Option<[usize; 2]> = None;

    /// The weights in scaled units, and the scaling that converts a sample to those units.
    #[doc(hidden)]
    #[inline(always)]
    fn scaled_weights(&self, _: Token) -> (&[Self::Scalar], Option<Scaling<'_, Self::Scalar>>) {
        (self.weights(), None)
    }

    /// Calls `modify` with the mutable weights in scaled units, the metric and the scaling.
    #[doc(hidden)]
    fn with_nodes_mut<R>(
        &mut self,
        _: Token,
        modify: impl FnOnce(&mut [Self::Scalar], &Self::Metric, Option<Scaling<'_, Self::Scalar>>) -> R,
    ) -> R;

    /// The grid of the nodes.
    fn grid(&self) -> Grid;

    /// Sets the neighborhood of a node on a rectangular grid. The default is [`Adjacency::Eight`].
    fn set_adjacency(&mut self, adjacency: Adjacency);

    /// The number of features of each node.
    fn features(&self) -> usize;

    /// The metric.
    fn metric(&self) -> &Self::Metric;

    /// The codebook: the weights of all nodes, in node-major order.
    fn weights(&self) -> &[Self::Scalar];

    /// The weights of one node.
    ///
    /// # Panics
    ///
    /// If `node` is out of range.
    fn node(&self, node: usize) -> &Self::Sample;

    /// A per-node array that is filled with `value`.
    fn per_node<V: Copy + core::fmt::Debug>(&self, value: V) -> Self::PerNode<V>;

    /// The weights as a matrix with a node in each column. Nothing is copied.
    fn as_matrix(&self) -> DMatrixView<'_, Self::Scalar> {
        DMatrixView::from_slice(self.weights(), self.features(), self.grid().nodes())
    }

    /// Each node's weight for one feature.
    fn component_plane(&self, feature: usize) -> Result<Self::PerNode<Self::Scalar>, Error> {
        Error::require(
            feature < self.features(),
            "feature",
            ParameterValue::integer(feature),
            "less than the number of features",
        )?;
        let mut plane = self.per_node(Self::Scalar::ZERO);
        let weights = self.weights().iter().skip(feature).step_by(self.features());
        for (value, &weight) in plane.values_mut().iter_mut().zip(weights) {
            *value = weight;
        }
        Ok(plane)
    }

    /// Replaces all weights. In an error, `sample` is the index of the invalid node.
    fn set_weights(&mut self, weights: &[Self::Scalar]) -> Result<(), Error> {
        Error::require_length("weights", self.weights().len(), weights.len())?;
        access::with_codebook_mut(self, |codebook, scaling| {
            let feature_count = codebook.shape.feature_count();
            let limit = codebook.shape.weight_limit();
            let iter_scaled = || {
                weights.iter().enumerate().map(|(index, &weight)| {
                    scaling
                        .map_or(weight, |scaling| scaling.apply_one(index % feature_count, weight))
                })
            };
            check_each(iter_scaled(), feature_count, limit)?;
            codebook.overwrite(iter_scaled());
            Ok(())
        })
    }

    /// Initializes the nodes by principal component analysis (PCA), and runs every step of `plan`.
    ///
    /// Features in different units need a [`Scaler`](crate::Scaler) first.
    fn fit(
        &mut self,
        samples: &(impl Samples<Self::Scalar> + ?Sized),
        plan: &impl Plan,
        workspace: &mut impl Memory<Self>,
    ) -> Result<(), Error> {
        training::fit(self, samples, plan, workspace)
    }

    /// Runs a range of `steps` of `plan` on the current nodes, and returns the step to resume from.
    ///
    /// An unbounded range ends with the plan. Beyond that, the schedules keep their final values.
    /// The step index is the only training state, so splitting a range gives bit-identical results.
    fn train(
        &mut self,
        samples: &(impl Samples<Self::Scalar> + ?Sized),
        plan: &impl Plan,
        steps: impl RangeBounds<u64>,
        workspace: &mut impl Memory<Self>,
    ) -> Result<u64, Error> {
        training::train(self, samples, plan, &steps, workspace, None)
    }

    /// Like [`train`](Self::train), but calls `observer` after each step, which can stop training.
    fn train_observed(
        &mut self,
        samples: &(impl Samples<Self::Scalar> + ?Sized),
        plan: &impl Plan,
        steps: impl RangeBounds<u64>,
        workspace: &mut impl Memory<Self>,
        mut observer: impl FnMut(&Step) -> ControlFlow<()>,
    ) -> Result<u64, Error> {
        training::train(self, samples, plan, &steps, workspace, Some(&mut observer))
    }

    /// Like [`train`](Self::train) with a batch plan, but weights each sample by its entry in
    /// `weights`.
    ///
    /// Every step reads every sample. The weights must be finite, non-negative and not all 0.
    fn train_weighted<N: Neighborhood, S: Schedule>(
        &mut self,
        samples: &(impl Samples<Self::Scalar> + ?Sized),
        weights: &[f64],
        plan: &Batch<N, S>,
        steps: impl RangeBounds<u64>,
        workspace: &mut impl Memory<Self>,
    ) -> Result<u64, Error> {
        let steps = resolve_steps(&steps, plan.steps(samples.count()));
        training::train_weighted(self, samples, weights, &plan.trainer(), steps, workspace)
    }

    /// Runs step `step` of a batch plan on samples that arrive in chunks. It does not allocate.
    ///
    /// It reads every chunk, and the result is bit-identical to that of [`Batch::every_row`] on
    /// their concatenation. If `chunks` yields an error, that error is returned. To distribute a
    /// step across machines, use `BatchSums`.
    fn train_on_chunks<X: Samples<Self::Scalar>, N: Neighborhood, S: Schedule>(
        &mut self,
        chunks: impl IntoIterator<Item = Result<X, Error>>,
        plan: &Batch<N, S>,
        step: u64,
        workspace: &mut impl Memory<Self>,
    ) -> Result<Step, Error> {
        training::train_on_chunks(self, chunks, &plan.trainer(), step, workspace)
    }

    /// Runs step `step` of an online plan on one new sample. It needs no workspace.
    ///
    /// The update is bit-identical to that of [`train`](Self::train). It returns the best-matching
    /// unit (BMU) from before the update. Because the sample count is unknown, [`Online::default`]
    /// has 20,000 steps here, and cannot be `in_order`.
    #[inline]
    fn learn<N: Neighborhood, S: Schedule, L: Schedule>(
        &mut self,
        sample: &(impl Row<Self::Scalar> + ?Sized),
        plan: &Online<N, S, L>,
        step: u64,
    ) -> Result<Match<Self::Scalar>, Error> {
        let mut buffer = None;
        let sample = access::prepare_query(self, sample, &mut buffer)?;
        small::learn(self, sample, plan, step)
    }

    /// PCA initialization: spreads the nodes over the plane of the first two principal components.
    ///
    /// The nodes span two standard deviations in each direction, and the grid's longer side follows
    /// the first component. The components are estimated from a few hundred of the samples.
    #[doc(alias = "init_pca")]
    fn start_on_axes(
        &mut self,
        samples: &(impl Samples<Self::Scalar> + ?Sized),
        workspace: &mut impl Memory<Self>,
    ) -> Result<(), Error> {
        training::initialize(self, samples, workspace, |codebook, reader, scratch| {
            init::init_pca(codebook, reader, scratch.arena)
        })
    }

    /// Initializes each node to a random sample. No sample is used twice until all have been used.
    #[doc(alias = "init_from_samples")]
    fn start_from_samples(
        &mut self,
        samples: &(impl Samples<Self::Scalar> + ?Sized),
        rng: &mut (impl Rng + ?Sized),
        workspace: &mut impl Memory<Self>,
    ) -> Result<(), Error> {
        training::initialize(self, samples, workspace, |codebook, reader, scratch| {
            init::init_from_samples(codebook, reader, rng.next_u64(), scratch.arena)
        })
    }

    /// Initializes each weight uniformly at random within its feature's range in the samples.
    #[doc(alias = "init_uniform")]
    fn start_at_random(
        &mut self,
        samples: &(impl Samples<Self::Scalar> + ?Sized),
        rng: &mut (impl Rng + ?Sized),
        workspace: &mut impl Memory<Self>,
    ) -> Result<(), Error> {
        training::initialize(self, samples, workspace, |codebook, reader, scratch| {
            init::init_uniform(codebook, reader, &mut || random_fraction(rng), scratch.arena)
        })
    }

    /// The best-matching unit (BMU) of one sample. It needs no workspace.
    ///
    /// For many queries on a target with SIMD, [`best_units`](Self::best_units) or an
    /// [`index`](Self::index) is much faster.
    #[doc(alias = "find_bmu", alias = "bmu", alias = "winner")]
    #[inline]
    fn nearest(
        &self,
        sample: &(impl Row<Self::Scalar> + ?Sized),
    ) -> Result<Match<Self::Scalar>, Error> {
        let mut buffer = None;
        Ok(small::find_bmu(self, access::prepare_query(self, sample, &mut buffer)?))
    }

    /// The top-k search for one sample: its `S` nearest nodes, in order of increasing distance. It
    /// needs no workspace.
    ///
    /// [`Index::nearest_units`] takes the count at run time.
    #[doc(alias = "find_top_k", alias = "knn")]
    #[inline]
    fn nearest_units<const S: usize>(
        &self,
        sample: &(impl Row<Self::Scalar> + ?Sized),
    ) -> Result<[Match<Self::Scalar>; S], Error> {
        const { assert!(S > 0, "`S` must be at least 1") };
        let codebook = access::borrow_codebook(self);
        let mut buffer = None;
        check_rank_count(S, codebook.len())?;
        let sample = Rows::complete(access::prepare_query(self, sample, &mut buffer)?);
        let mut scores = [Self::Scalar::ZERO; S];
        let mut nodes = [0; S];
        scan::find_top_k(&codebook, sample, &mut scores, &mut nodes);
        Ok(core::array::from_fn(|rank| Match {
            node: nodes[rank] as usize,
            distance: codebook.distance(scores[rank]),
        }))
    }

    /// Writes the index of each sample's best-matching unit (BMU) to `best`.
    ///
    /// `best` has one entry per sample. After an error, it may be partly written.
    #[doc(alias = "find_bmu_indices")]
    fn best_units(
        &self,
        samples: &(impl Samples<Self::Scalar> + ?Sized),
        best: &mut [usize],
        workspace: &mut impl Memory<Self>,
    ) -> Result<(), Error> {
        Error::require_length("best", samples.count(), best.len())?;
        if let Some(matches) = small::search_directly(self, samples) {
            for (slot, bmu) in best.iter_mut().zip(matches) {
                *slot = bmu.node;
            }
            return Ok(());
        }
        access::with_reader(self, samples, workspace, |codebook, reader, scratch| {
            bulk::for_each_block(codebook, reader, 1, scratch, &mut |block| {
                for (slot, &bmu) in best[block.first_sample..].iter_mut().zip(block.node_indices) {
                    *slot = bmu as usize;
                }
            })
        })
    }

    /// Writes each sample's best-matching unit (BMU) and its distance to `best`, as
    /// [`best_units`](Self::best_units) does for the index alone.
    #[doc(alias = "find_bmus")]
    fn best_matches(
        &self,
        samples: &(impl Samples<Self::Scalar> + ?Sized),
        best: &mut [Match<Self::Scalar>],
        workspace: &mut impl Memory<Self>,
    ) -> Result<(), Error> {
        Error::require_length("best", samples.count(), best.len())?;
        if let Some(matches) = small::search_directly(self, samples) {
            for (slot, bmu) in best.iter_mut().zip(matches) {
                *slot = bmu;
            }
            return Ok(());
        }
        access::with_reader(self, samples, workspace, |codebook, reader, scratch| {
            bulk::for_each_block(codebook, reader, 1, scratch, &mut |block| {
                block.for_each_match(codebook, |sample, node, distance| {
                    best[sample] = Match { node, distance }
                });
            })
        })
    }

    /// Imputes the `missing` features of one sample from its best-matching unit (BMU). Returns the
    /// completed sample and the BMU.
    ///
    /// The search and the distance use only the features that are present. Under
    /// [`Cosine`](crate::distance::Cosine), the BMU is first scaled to the sample's norm.
    #[doc(alias = "impute")]
    fn fill_in(
        &self,
        sample: &(impl Row<Self::Scalar> + ?Sized),
        missing: &[bool],
    ) -> Result<(Self::Row, Match<Self::Scalar>), Error> {
        imputation::impute_sample(self, sample, missing)
    }

    /// Creates a search index in `workspace`, for fast queries of one sample at a time.
    fn index<'a>(&'a self, workspace: &'a mut impl Memory<Self>) -> Index<'a, Self> {
        Index::new(self, workspace)
    }

    /// Writes each sample's position in the coordinates of [`Grid::position`], interpolated between
    /// nodes.
    ///
    /// It is at most half a cell from the sample's BMU on each axis.
    fn positions(
        &self,
        samples: &(impl Samples<Self::Scalar> + ?Sized),
        positions: &mut [[f64; 2]],
        workspace: &mut impl Memory<Self>,
    ) -> Result<(), Error> {
        Error::require_length("positions", samples.count(), positions.len())?;
        access::with_reader(self, samples, workspace, |codebook, reader, scratch| {
            interpolation::compute_positions(codebook, reader, scratch, positions)
        })
    }

    /// The U-matrix: each node's mean distance to its neighbors, in the metric's units. It is 0 for
    /// a node with no neighbors.
    fn u_matrix(&self) -> Self::PerNode<Self::Scalar> {
        let mut heights = self.per_node(Self::Scalar::ZERO);
        small::compute_u_matrix(self, heights.values_mut());
        heights
    }

    /// Writes the [`u_matrix`](Self::u_matrix) to `heights`, which keeps a large one off the stack.
    fn u_matrix_into(
        &self,
        heights: &mut (impl PerNode<Self::Scalar> + ?Sized),
    ) -> Result<(), Error> {
        self.grid().check_per_node("heights", heights)?;
        small::compute_u_matrix(self, heights.values_mut());
        Ok(())
    }

    /// The U-matrix with a cell for each edge as well as each node.
    fn full_u_matrix(&self) -> FullUMatrix<'_, Self> {
        FullUMatrix { map: self }
    }

    /// Ultsch's U*-matrix: the U-matrix, lowered where the data is dense and raised where it is
    /// sparse.
    ///
    /// It is `U * ((P - mean P) / (mean P - max P) + 1)`; or `U`, where `P` is constant.
    fn u_star_matrix(
        &self,
        p_matrix: &(impl PerNode<u64> + ?Sized),
    ) -> Result<Self::PerNode<Self::Scalar>, Error> {
        let counts = self.grid().check_per_node("p_matrix", p_matrix)?;
        let mut heights = self.u_matrix();
        u_matrix::scale_by_density(heights.values_mut(), counts);
        Ok(heights)
    }

    /// The hit histogram: for each node, the number of samples whose BMU it is.
    fn hits(
        &self,
        samples: &(impl Samples<Self::Scalar> + ?Sized),
        workspace: &mut impl Memory<Self>,
    ) -> Result<Self::PerNode<u64>, Error> {
        let mut hits = self.per_node(0);
        access::with_reader(self, samples, workspace, |codebook, reader, scratch| {
            let buffer = SdhBuffer { s: 1, bins: hits.values_mut() };
            density::count_votes(codebook, reader, scratch, &mut [buffer])
        })?;
        Ok(hits)
    }

    /// The smoothed data histogram (SDH) of Pampalk, Rauber and Merkl.
    ///
    /// Each sample votes for its `s` nearest nodes, with weights that decrease linearly with rank
    /// and sum to 1. [`Histogram`] is incremental and supports other weightings.
    #[inline]
    fn sdh(
        &self,
        samples: &(impl Samples<Self::Scalar> + ?Sized),
        s: usize,
        workspace: &mut impl Memory<Self>,
    ) -> Result<Self::PerNode<f64>, Error> {
        let mut histogram = self.per_node(0.0);
        let output = SdhBuffer { s, bins: histogram.values_mut() };
        sdh::compute_histograms(self, samples, [output], workspace)?;
        Ok(histogram)
    }

    /// The smoothed data histogram for each of several values of `s`, from one search per sample.
    fn sdh_sweep<const N: usize>(
        &self,
        samples: &(impl Samples<Self::Scalar> + ?Sized),
        s: [usize; N],
        workspace: &mut impl Memory<Self>,
    ) -> Result<[Self::PerNode<f64>; N], Error> {
        let mut histograms = s.map(|s| (s, self.per_node(0.0)));
        let outputs = histograms
            .each_mut()
            .map(|(s, histogram)| SdhBuffer { s: *s, bins: histogram.values_mut() });
        sdh::compute_histograms(self, samples, outputs, workspace)?;
        Ok(histograms.map(|(_, histogram)| histogram))
    }

    /// Ultsch's P-matrix: the number of samples within `radius` of each node, inclusive.
    ///
    /// The usual radius is [`pareto_radius`](Self::pareto_radius).
    fn p_matrix(
        &self,
        samples: &(impl Samples<Self::Scalar> + ?Sized),
        radius: Self::Scalar,
        workspace: &mut impl Memory<Self>,
    ) -> Result<Self::PerNode<u64>, Error> {
        let mut counts = self.per_node(0);
        access::with_reader(self, samples, workspace, |codebook, reader, scratch| {
            density::compute_p_matrix(codebook, reader, radius, scratch, counts.values_mut())
        })?;
        Ok(counts)
    }

    /// The Pareto radius: the 20th percentile of the distances between pairs of samples.
    ///
    /// It is estimated from 512 pairs, which are chosen deterministically.
    fn pareto_radius(
        &self,
        samples: &(impl Samples<Self::Scalar> + ?Sized),
        workspace: &mut impl Memory<Self>,
    ) -> Result<Self::Scalar, Error> {
        access::with_reader(self, samples, workspace, |codebook, reader, scratch| {
            density::estimate_pareto_radius(codebook, reader, scratch.arena)
        })
    }

    /// The quantization error: the mean distance from a sample to its BMU.
    fn quantization_error(
        &self,
        samples: &(impl Samples<Self::Scalar> + ?Sized),
        workspace: &mut impl Memory<Self>,
    ) -> Result<f64, Error> {
        access::with_reader(self, samples, workspace, |codebook, reader, scratch| {
            quality::compute_quantization_error(codebook, reader, scratch)
        })
    }

    /// The quantization error of each node: the mean distance of the samples whose BMU it is, or
    /// `None` if there are none.
    fn node_errors(
        &self,
        samples: &(impl Samples<Self::Scalar> + ?Sized),
        workspace: &mut impl Memory<Self>,
    ) -> Result<Self::PerNode<Option<f64>>, Error> {
        let mut errors = self.per_node(None);
        access::with_reader(self, samples, workspace, |codebook, reader, scratch| {
            quality::compute_node_errors(codebook, reader, scratch, errors.values_mut())
        })?;
        Ok(errors)
    }

    /// Writes each sample's k-NN outlier score: its mean distance to the 12 nearest other training
    /// samples, each approximated by its BMU. `hits` is the hit histogram of the training samples.
    ///
    /// The distance to the BMU is a poor outlier score, because on a large map an outlier gets a
    /// node of its own. This score always excludes one hit of the sample's BMU.
    fn outlier_scores(
        &self,
        samples: &(impl Samples<Self::Scalar> + ?Sized),
        hits: &(impl PerNode<u64> + ?Sized),
        scores: &mut [f64],
        workspace: &mut impl Memory<Self>,
    ) -> Result<(), Error> {
        Error::require_length("scores", samples.count(), scores.len())?;
        let hits = self.grid().check_per_node("hits", hits)?;
        access::with_reader(self, samples, workspace, |codebook, reader, scratch| {
            outliers::compute_scores(codebook, reader, hits, scratch, scores)
        })
    }

    /// Predicts a value for each sample by k-NN regression: the rank-weighted mean value at its `s`
    /// nearest nodes that have votes. `histogram` holds the training samples and their values.
    ///
    /// Build `histogram` with `Voters::Nearest(1)`. `s` is at most 32. For noisy values, choose it
    /// so that `s` nodes hold about 40 samples.
    ///
    /// ```
    /// use somkit::analysis::{Histogram, Voters};
    /// use somkit::prelude::*;
    ///
    /// let sizes: [_; 100] = core::array::from_fn(|size| [size as f32]);
    /// let prices = sizes.map(|[size]| 3.0 * f64::from(size));
    /// let mut som = Som::<f32, 30, 1, 1>::new(Topology::Rect);
    /// let workspace = &mut Workspace::new();
    /// som.fit(&sizes, &Batch::default(), workspace)?;
    ///
    /// let mut histogram = Histogram::new(&som, Voters::Nearest(1))?;
    /// histogram.add(&som, &sizes, Some(&prices), workspace)?;
    /// let mut price = [0.0];
    /// som.predict(&[[40.0]], &histogram, 3, &mut price, workspace)?;
    /// assert!((price[0] - 120.0).abs() < 5.0);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// It does not accept the vote sums and value sums as two arrays, which could be swapped:
    ///
    /// ```compile_fail,E0308
    /// # use somkit::prelude::*;
    /// # let som = Som::<f32, 1, 1, 1>::new(Topology::Rect);
    /// som.predict(&[[0.0]], [&[[1.0]], &[[5.0]]], 1, &mut [0.0], &mut Workspace::new());
    /// ```
    fn predict(
        &self,
        samples: &(impl Samples<Self::Scalar> + ?Sized),
        histogram: &Histogram<impl PerNode<f64>, impl Sized>,
        s: usize,
        predictions: &mut [f64],
        workspace: &mut impl Memory<Self>,
    ) -> Result<(), Error> {
        Error::require_length("predictions", samples.count(), predictions.len())?;
        access::with_reader(self, samples, workspace, |codebook, reader, scratch| {
            prediction::predict(codebook, reader, &histogram.sums, s, scratch, predictions)
        })
    }

    /// The topographic error: the fraction of samples whose two nearest nodes are not adjacent. It
    /// is 0 on a map of one node.
    fn topographic_error(
        &self,
        samples: &(impl Samples<Self::Scalar> + ?Sized),
        workspace: &mut impl Memory<Self>,
    ) -> Result<f64, Error> {
        access::with_reader(self, samples, workspace, |codebook, reader, scratch| {
            quality::compute_topographic_error(codebook, reader, scratch)
        })
    }

    /// Clusters `samples` by graph partitioning, and labels each node. Clusters can have any shape.
    ///
    /// Each sample adds to the affinities between its nearest nodes among those that have hits. The
    /// clusters are chosen for a low normalized cut of that graph. There are at most
    /// `sqrt(20 * nodes)` of them, and at most 255.
    fn clusters(
        &self,
        samples: &(impl Samples<Self::Scalar> + ?Sized),
        merge: Merge,
        workspace: &mut impl Memory<Self>,
    ) -> Result<Clusters<Self::PerNode<u32>>, Error> {
        access::with_reader(self, samples, workspace, |codebook, reader, scratch| {
            let mut labels = self.per_node(0);
            let summary =
                clusters::label_nodes(codebook, reader, merge, labels.values_mut(), scratch)?;
            Ok(Clusters::new(codebook.grid, labels, summary.cluster_count, summary.prominence))
        })
    }

    /// The watershed segmentation of `heights`, such as a U-matrix. Basins that `merge` does not
    /// keep are merged across their lowest saddles.
    fn watershed<V: Float>(
        &self,
        heights: &(impl PerNode<V> + ?Sized),
        merge: Merge,
        workspace: &mut impl Memory<Self>,
    ) -> Result<Clusters<Self::PerNode<u32>>, Error> {
        let grid = self.grid();
        let heights = grid.check_per_node("heights", heights)?;
        let arena = access::borrow_scratch(self, workspace)?.arena;
        let mut labels = self.per_node(0);
        let count = watershed::label_basins(grid, heights, merge, labels.values_mut(), arena)?;
        Ok(Clusters::new(grid, labels, count, None))
    }

    /// The prominence of each local maximum of `values`, such as an SDH.
    ///
    /// That is its height above the highest saddle that leads to a higher maximum. For the global
    /// maximum, it is the range of `values`.
    fn peaks<V: Float>(
        &self,
        values: &(impl PerNode<V> + ?Sized),
        workspace: &mut impl Memory<Self>,
    ) -> Result<Self::PerNode<Option<f64>>, Error> {
        let grid = self.grid();
        let values = grid.check_per_node("values", values)?;
        let arena = access::borrow_scratch(self, workspace)?.arena;
        let mut prominences = self.per_node(None);
        watershed::find_peaks(grid, values, arena, prominences.values_mut())?;
        Ok(prominences)
    }

    /// Unwraps a torus onto the plane along its ridges, so that no basin is split by the border of
    /// a plot.
    ///
    /// It runs a priority flood over `heights`, usually the U-matrix, from the lowest node. Each
    /// node is positioned next to the node that reached it first. Nodes higher than `level` are not
    /// visited. It works on every topology.
    fn unwrapped<V: Float>(
        &self,
        heights: &(impl PerNode<V> + ?Sized),
        level: Option<V>,
        workspace: &mut impl Memory<Self>,
    ) -> Result<Unwrapped<Self::PerNode<Place>>, Error> {
        let level = level.unwrap_or(V::infinity());
        let arena = access::borrow_scratch(self, workspace)?.arena;
        let heights = self.grid().check_per_node("heights", heights)?;
        unwrap::unwrap_grid(self.grid(), heights, level, self.per_node(None), arena)
    }

    /// The number of bytes that [`save`](Self::save) writes.
    fn saved_len(&self) -> usize {
        checkpoint::saved_len(self.weights())
    }

    /// Writes a checkpoint of the weights and the next `step` to the start of `out`, and returns
    /// the written bytes.
    ///
    /// The metric, the plan and any scaler are not stored.
    fn save<'a>(&self, step: u64, out: &'a mut [u8]) -> Result<&'a [u8], Error> {
        checkpoint::save(&access::borrow_codebook(self), step, out)
    }

    /// Replaces the weights with saved ones, in place, and returns the saved step.
    ///
    /// It fails if `bytes` is corrupt, or holds a map with a different grid, feature count or
    /// scalar type.
    fn restore(&mut self, bytes: &[u8]) -> Result<u64, Error> {
        access::with_codebook_mut(self, |codebook, _| checkpoint::restore(codebook, bytes))
    }
}
