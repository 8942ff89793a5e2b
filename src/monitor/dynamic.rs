//! A monitor whose shape is chosen at run time.

#[cfg(feature = "std")]
use std::vec::Vec;

use super::config::Vigilance;
use super::detector::Detector;
use super::layout::{Status, validate_shape, word_count};
use super::observation::Observation;
use super::watch::Watch;
use crate::base::{Error, Grid, ParameterValue, Token};
use crate::kernel::slices;

/// A [`Monitor`](crate::Monitor) whose shape is chosen at run time. Its results and checkpoints
/// are bit-identical to that type's.
///
/// Its storage `B` is a `&mut [u32]`, or a `Vec<u32>` under `std`.
#[derive(Clone, Debug)]
pub struct DynMonitor<B> {
    grid: Grid,
    feature_count: usize,
    /// The state, followed by scratch space for one sample.
    words: B,
}

impl<B: AsRef<[u32]> + AsMut<[u32]>> DynMonitor<B> {
    /// Creates an untrained monitor of `[width, height]` nodes in the caller's storage.
    ///
    /// `words` needs a length of `55 + 8 * features + nodes * (features + 1)`.
    ///
    /// # Errors
    ///
    /// If `words` is too short, the map has fewer than 9 nodes or a side over 64, or `vigilance` is
    /// out of range.
    #[doc(alias = "with_storage")]
    pub fn in_words(
        mut words: B,
        [width, height]: [usize; 2],
        features: usize,
        vigilance: Vigilance,
    ) -> Result<Self, Error> {
        let grid = validate_shape(width, height, features)?;
        let required_len = word_count(grid.nodes(), features) + features;
        Error::require_length("words", required_len, words.as_ref().len().min(required_len))?;
        vigilance.validate()?;
        words.as_mut().fill(0);
        if let Some(detector) = Detector::new(grid, features, words.as_mut()) {
            *detector.status = Status::new(vigilance);
        }
        Ok(Self { grid, feature_count: features, words })
    }

    /// Processes the next sample, given as raw counts.
    ///
    /// # Errors
    ///
    /// If the length of `readings` is not the number of features.
    pub fn observe(&mut self, readings: &[i32]) -> Result<Observation, Error> {
        let Self { grid, feature_count, .. } = *self;
        Error::require_feature_count(0, feature_count, readings.len())?;
        let mut try_observe = || {
            let state_len = word_count(grid.nodes(), feature_count);
            let (state, rest) = self.words.as_mut().split_at_mut_checked(state_len)?;
            let scratch = bytemuck::must_cast_slice_mut(rest.get_mut(..feature_count)?);
            slices::copy(scratch, readings);
            Some(Detector::new(grid, feature_count, state)?.observe(scratch))
        };
        try_observe().ok_or(Error::Parameter {
            name: "words",
            value: ParameterValue::text("shorter"),
            must_be: "as long as at construction",
        })
    }
}

#[cfg(feature = "std")]
impl DynMonitor<Vec<u32>> {
    /// Creates an untrained monitor of `[width, height]` nodes on the heap.
    ///
    /// # Errors
    ///
    /// If the shape or `vigilance` is out of range.
    pub fn new(
        size @ [width, height]: [usize; 2],
        features: usize,
        vigilance: Vigilance,
    ) -> Result<Self, Error> {
        let grid = validate_shape(width, height, features)?;
        let words = crate::memory::zeroed_vec(word_count(grid.nodes(), features) + features)?;
        Self::in_words(words, size, features, vigilance)
    }

    /// Loads a checkpoint of any shape, such as one from a device.
    ///
    /// # Errors
    ///
    /// If `bytes` is corrupt, or is not a monitor's checkpoint.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let (header, _) = super::checkpoint::parse(bytes)?;
        let size = [header.grid.width(), header.grid.height()];
        let mut monitor = Self::new(size, header.feature_count, Vigilance::new(u32::MAX))?;
        monitor.restore(bytes)?;
        Ok(monitor)
    }
}

impl<B: AsRef<[u32]> + AsMut<[u32]>> Watch for DynMonitor<B> {
    fn grid(&self) -> Grid {
        self.grid
    }

    fn features(&self) -> usize {
        self.feature_count
    }

    fn words(&self, _: Token) -> &[u32] {
        self.words.as_ref()
    }

    fn words_mut(&mut self, _: Token) -> &mut [u32] {
        self.words.as_mut()
    }
}
