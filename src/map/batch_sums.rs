//! [`BatchSums`], the mergeable partial result of a batch step, for distributed training.

use std::vec::Vec;

use super::access;
use super::training::{ChunkAccumulator, run_batch_step};
use crate::base::{Error, Float, FormatError, Grid, ParameterValue, Scalar, Token};
use crate::data::Samples;
use crate::distance::Distance;
use crate::format::{
    FRAME_OVERHEAD, Header, Kind, files, parse_frame, read_le, scalar_code, write_frame,
};
use crate::map::{Map, Memory};
use crate::memory::Scratch;
use crate::train::batch::NodeSums;
use crate::train::{Batch, Neighborhood, Schedule, Step};

// The range of a valid nonzero count. `values_mut` and `from_bytes` can supply any value.
const MIN_COUNT: f64 = 1e-18;
const MAX_COUNT: f64 = 1e18;

/// The maximum magnitude of one term of a sum, relative to the limit on feature values. A term may
/// be the difference between a sample and a node, and a node may exceed the limit by 1%.
const MAX_TERM_RATIO: f64 = 2.01;

/// The per-node sums of a batch step, for data that is distributed over several machines.
///
/// For chunks on one machine, [`Map::train_on_chunks`] is simpler, and needs no heap.
///
/// Adding chunks in order gives results bit-identical to [`Batch::every_row`] on the whole data
/// set. Merging shards gives the same results up to rounding.
///
/// ```
/// use somkit::{BatchSums, prelude::*};
///
/// let chunks = [[[0.0], [1.0]], [[8.0], [9.0]]];
/// let plan = Batch::new(10);
/// let workspace = &mut Workspace::new();
/// let mut som = Som::<f32, 4, 1, 1>::new(Topology::Rect);
/// som.start_on_axes(&chunks[0], workspace)?;
///
/// for step in 0..10 {
///     let mut sums = BatchSums::new(&som);
///     for chunk in &chunks {
///         sums.add(&som, chunk, workspace)?;
///     }
///     sums.apply(&mut som, &plan, step, workspace)?;
/// }
/// assert_eq!([som.nearest(&[0.0])?.node, som.nearest(&[9.0])?.node], [0, 3]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct BatchSums {
    grid: Grid,
    feature_count: usize,
    /// For each node, the sum of the samples whose BMU it is, and then their count. The last value
    /// is the total distance from the samples to their BMUs.
    values: Vec<f64>,
    /// The Kahan compensation of each per-node value, from summing in the map's scalar type. If it
    /// is empty, every compensation is zero.
    compensations: Vec<f64>,
}

impl PartialEq for BatchSums {
    fn eq(&self, other: &Self) -> bool {
        self.grid == other.grid
            && self.feature_count == other.feature_count
            && self.compensated_values().eq(other.compensated_values())
    }
}

impl BatchSums {
    /// Empty sums for a map with the grid and the feature count of `map`.
    #[must_use]
    pub fn new(map: &(impl Map + ?Sized)) -> Self {
        Self {
            grid: map.grid(),
            feature_count: map.features(),
            values: std::vec![0.0; map.weights().len() + map.grid().nodes() + 1],
            compensations: Vec::new(),
        }
    }

    /// Adds each sample to the sums of its best-matching unit (BMU) on `map`.
    ///
    /// # Errors
    ///
    /// If a sample is invalid, or `map` has a different shape. The sums are then unchanged.
    pub fn add<M: Map + ?Sized>(
        &mut self,
        map: &M,
        samples: &(impl Samples<M::Scalar> + ?Sized),
        workspace: &mut impl Memory<M>,
    ) -> Result<(), Error> {
        let Scratch { arena, index, thread_count, .. } = access::borrow_scratch(map, workspace)?;
        self.check_shape(map.grid(), map.features())?;
        let codebook = access::borrow_codebook(map);
        let mut node_sums = NodeSums::new(&codebook, arena)?;
        self.copy_to(&mut node_sums);
        let mut total_distance = self.total_distance();

        let (_, scaling) = map.scaled_weights(Token);
        let mut accumulator =
            ChunkAccumulator::<M> { codebook, scaling, index_arena: index, thread_count };
        accumulator.add_chunk(samples, None, &mut node_sums, Some(&mut total_distance))?;

        self.copy_from(&mut node_sums, total_distance);
        Ok(())
    }

    /// Adds the sums of `other`, which must have been accumulated on the same map.
    ///
    /// # Errors
    ///
    /// If `other` has a different shape.
    pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
        self.check_shape(other.grid, other.feature_count)?;
        for (sum, value) in self.values_mut().iter_mut().zip(other.compensated_values()) {
            *sum += value;
        }
        Ok(())
    }

    /// The values that [`merge`](Self::merge) adds, for an in-place all-reduce.
    pub fn values_mut(&mut self) -> &mut [f64] {
        for (value, compensation) in self.values.iter_mut().zip(self.compensations.drain(..)) {
            *value += compensation;
        }
        &mut self.values
    }

    /// The number of samples added.
    #[must_use]
    pub fn count(&self) -> u64 {
        let stride = self.feature_count + 1;
        let counts = self.compensated_values().skip(self.feature_count).step_by(stride);
        counts.sum::<f64>() as u64
    }

    /// Updates the nodes of `map` from the sums, as step `step` of `plan` does.
    ///
    /// # Errors
    ///
    /// If the sums are empty or out of range, `map` has a different shape, or a parameter of `plan`
    /// is out of range.
    pub fn apply<M: Map + ?Sized, N: Neighborhood, S: Schedule>(
        &self,
        map: &mut M,
        plan: &Batch<N, S>,
        step: u64,
        workspace: &mut impl Memory<M>,
    ) -> Result<Step, Error> {
        let trainer = plan.trainer();
        self.check_shape(map.grid(), map.features())?;
        trainer.check(&(step..step.saturating_add(1)))?;
        Error::require(
            self.is_valid(map.metric().limit().as_f64()),
            "self",
            ParameterValue::text("out of range"),
            "sums of finite samples",
        )?;
        run_batch_step(map, &trainer, step, workspace, |_, node_sums, total_distance| {
            self.copy_to(node_sums);
            if let Some(total_distance) = total_distance {
                *total_distance = self.total_distance();
            }
            Ok(())
        })
    }

    /// Serializes the sums in the crate's binary format.
    #[must_use]
    pub fn to_bytes(&self) -> Vec<u8> {
        let header =
            Header::new(Kind::BatchSums, scalar_code::<f64>(true), self.grid, self.feature_count);
        let body_len = size_of_val(&*self.values);
        files::serialize_to_vec(FRAME_OVERHEAD + body_len, |out| {
            write_frame(header, body_len, out, |body| {
                for value in self.compensated_values() {
                    body.write_le(&[value]);
                }
            })
        })
    }

    /// Deserializes the output of [`to_bytes`](Self::to_bytes).
    ///
    /// # Errors
    ///
    /// If `bytes` is corrupt, or holds a different kind of object.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let (Header { grid, feature_count, .. }, body) =
            parse_frame(bytes, Kind::BatchSums, scalar_code::<f64>(true))?;
        let value_count = grid.nodes() as u64 * (feature_count as u64 + 1) + 1;
        if body.len() as u64 != size_of::<f64>() as u64 * value_count {
            return Err(FormatError::Invalid.into());
        }
        let (chunks, _) = body.as_chunks::<{ size_of::<f64>() }>();
        let values = chunks.iter().map(|bytes| read_le(bytes, 0)).collect();
        let sums = Self { grid, feature_count, values, compensations: Vec::new() };
        if !sums.is_valid(f64::LIMIT) {
            return Err(FormatError::Invalid.into());
        }
        Ok(sums)
    }

    fn total_distance(&self) -> f64 {
        self.values[self.values.len() - 1]
    }

    /// Each of `values`, plus its compensation.
    fn compensated_values(&self) -> impl Iterator<Item = f64> {
        // Adding -0.0 preserves every value, including the sign of a zero.
        let compensations = self.compensations.iter().chain(core::iter::repeat(&-0.0));
        self.values.iter().zip(compensations).map(|(value, compensation)| value + compensation)
    }

    /// Overwrites `node_sums`. The error of rounding each value to `T` goes into its compensation.
    fn copy_to<T: Float>(&self, node_sums: &mut NodeSums<'_, T>) {
        let buffers = node_sums.buffers();
        let slots = buffers.sums.iter_mut().zip(buffers.compensations);
        for (index, ((sum, compensation), &value)) in slots.zip(&self.values).enumerate() {
            *sum = T::cast_f64(value);
            let rounding_error = value - sum.as_f64();
            let stored_compensation = self.compensations.get(index).unwrap_or(&0.0);
            *compensation = T::cast_f64(stored_compensation + rounding_error);
        }
    }

    /// Replaces the contents with `node_sums` and `total_distance`.
    fn copy_from<T: Float>(&mut self, node_sums: &mut NodeSums<'_, T>, total_distance: f64) {
        let buffers = node_sums.buffers();
        self.values.clear();
        self.values.extend(buffers.sums.iter().map(|sum| sum.as_f64()));
        self.values.push(total_distance);
        self.compensations.clear();
        self.compensations.extend(buffers.compensations.iter().map(|value| value.as_f64()));
    }

    fn check_shape(&self, grid: Grid, feature_count: usize) -> Result<(), Error> {
        Error::require(
            grid == self.grid,
            "map",
            ParameterValue::shape(grid.width(), grid.height()),
            "on the grid that the sums were created for",
        )?;
        Error::require(
            feature_count == self.feature_count,
            "features",
            ParameterValue::integer(feature_count),
            "the feature count that the sums were created for",
        )
    }

    /// Whether the sums could have come from feature values of magnitude at most `limit`.
    fn is_valid(&self, limit: f64) -> bool {
        let is_valid_entry = |entry: &[f64]| {
            let sums = &entry[..self.feature_count];
            let count = entry[self.feature_count];
            let is_valid_count = count == 0.0 || (MIN_COUNT..=MAX_COUNT).contains(&count);
            is_valid_count && sums.iter().all(|sum| sum.abs() <= MAX_TERM_RATIO * count * limit)
        };
        self.total_distance() >= 0.0
            && self.values.chunks_exact(self.feature_count + 1).all(is_valid_entry)
    }
}
