//! A monitor whose shape is fixed at compile time.

use super::config::Vigilance;
use super::detector::Detector;
use super::layout::{FeatureState, Status, validate_shape};
use super::map::FixedPointMap;
use super::observation::Observation;
use super::watch::Watch;
use crate::base::{Grid, Token};
use crate::format::FRAME_OVERHEAD;

/// A streaming anomaly detector: a map of `W` by `H` nodes that is trained on normal samples of `D`
/// raw readings, and then reports abnormal ones. It uses no floating point, and stores no samples.
///
/// Its other methods are those of [`Watch`].
///
/// ```
/// use somkit::prelude::*;
///
/// let mut monitor = Monitor::<4, 4, 2>::new(Vigilance::new(2000));
/// for tick in 0..3000 {
///     let current = if tick < 2990 { 400 + tick * 7 % 31 } else { 700 };
///     let observation = monitor.observe(&[21_000 + tick * 5 % 17, current]);
///     assert!(tick < 2990 || observation.is_alarm && observation.feature == 1);
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Monitor<const W: usize, const H: usize, const D: usize>(MonitorState<W, H, D>);

/// A separate type, so that [`Monitor`] itself is not `Pod`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Zeroable)]
#[repr(C)]
struct MonitorState<const W: usize, const H: usize, const D: usize> {
    status: Status,
    features: [FeatureState; D],
    hits: [[u32; W]; H],
    weights: [[[i32; D]; W]; H],
}

// SAFETY: every field is made of 32-bit integers, so any bits are valid, and there is no padding.
#[expect(unsafe_code, reason = "the derive cannot check a generic struct for padding")]
unsafe impl<const W: usize, const H: usize, const D: usize> bytemuck::Pod
    for MonitorState<W, H, D>
{
}

impl<const W: usize, const H: usize, const D: usize> Monitor<W, H, D> {
    /// The number of bytes that [`save`](Watch::save) writes.
    pub const SAVED_LEN: usize = FRAME_OVERHEAD + size_of::<Self>();

    const GRID: Grid = match validate_shape(W, H, D) {
        Ok(grid) => grid,
        Err(_) => panic!("`W * H` must be at least 9, `W` and `H` at most 64, and `D` 1 to 65536"),
    };

    /// Creates an untrained monitor.
    ///
    /// # Panics
    ///
    /// If `vigilance` is out of range. In a `const` or `static`, that is a compile error.
    #[must_use]
    #[inline(always)]
    pub const fn new(vigilance: Vigilance) -> Self {
        // Naming `GRID` makes an invalid shape a compile error.
        assert!(
            vigilance.validate().is_ok() && Self::GRID.nodes() > 0,
            "`vigilance` is out of range"
        );
        Self(MonitorState { status: Status::new(vigilance), ..bytemuck::zeroed() })
    }

    /// Processes the next sample, given as raw counts.
    pub fn observe(&mut self, readings: &[i32; D]) -> Observation {
        let MonitorState { status, features, hits, weights } = &mut self.0;
        let map = FixedPointMap {
            grid: Self::GRID,
            feature_count: D,
            hits: hits.as_flattened_mut(),
            weights: weights.as_flattened_mut().as_flattened_mut(),
        };
        let mut scratch = *readings;
        Detector { status, features, map }.observe(&mut scratch)
    }
}

impl<const W: usize, const H: usize, const D: usize> Watch for Monitor<W, H, D> {
    fn grid(&self) -> Grid {
        Self::GRID
    }

    fn features(&self) -> usize {
        D
    }

    fn words(&self, _: Token) -> &[u32] {
        bytemuck::must_cast_slice(core::slice::from_ref(&self.0))
    }

    fn words_mut(&mut self, _: Token) -> &mut [u32] {
        bytemuck::must_cast_slice_mut(core::slice::from_mut(&mut self.0))
    }
}
