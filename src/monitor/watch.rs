//! The interface that both monitor types share.

use super::checkpoint;
use super::detector::Detector;
use super::layout::{StateArrays, Status, word_count};
use super::observation::Phase;
use crate::base::{Error, Grid, ParameterValue, Token};
use crate::format::{FRAME_OVERHEAD, split_saturating};

/// The anomaly detector interface of [`Monitor`](crate::Monitor) and
/// [`DynMonitor`](crate::DynMonitor). This trait is sealed.
#[doc(alias = "AnomalyDetector")]
pub trait Watch {
    #[doc(hidden)]
    fn words(&self, _: Token) -> &[u32];
    #[doc(hidden)]
    fn words_mut(&mut self, _: Token) -> &mut [u32];

    /// The map's grid.
    fn grid(&self) -> Grid;

    /// The number of readings in a sample.
    fn features(&self) -> usize;

    /// The phase in which the next sample will be processed.
    fn phase(&self) -> Phase {
        Phase::from_index(Status::from_words(self.words(Token)).map_or(0, |status| status.phase))
    }

    /// The score above which a sample is an anomaly, or `None` until calibration has ended.
    fn threshold(&self) -> Option<u32> {
        Status::from_words(self.words(Token))
            .map(|status| status.threshold)
            .filter(|&threshold| threshold > 0)
    }

    /// For each node, the number of normal samples that it represents. A node with none is unused.
    fn hits(&self) -> &[u32] {
        StateArrays::new(self.grid(), self.features(), self.words(Token)).hits
    }

    /// Enrolls the next `samples` samples as a new normal operating mode.
    ///
    /// The mode gets the nodes that the other modes need least, and the threshold rises if
    /// necessary. The phase is [`Phase::Calibrating`] meanwhile, and ends early once there are
    /// enough samples to estimate the threshold.
    ///
    /// # Errors
    ///
    /// If the phase is not [`Phase::Watching`], or `samples` is under 32.
    #[doc(alias = "learn_mode")]
    fn teach(&mut self, samples: u32) -> Result<(), Error> {
        Error::require(
            self.phase() == Phase::Watching,
            "phase",
            ParameterValue::text(self.phase().name()),
            "`Watching`",
        )?;
        Error::require(
            samples >= 32,
            "samples",
            ParameterValue::integer(samples as usize),
            "at least 32",
        )?;
        if let Some(Detector { status, .. }) =
            Detector::new(self.grid(), self.features(), self.words_mut(Token))
        {
            status.phase = Phase::Calibrating as u32;
            status.phase_len = status.config().calibration_len(samples);
            status.elapsed = 0;
            status.run_length = 0;
            status.top_scores = bytemuck::zeroed();
        }
        Ok(())
    }

    /// The number of bytes that [`save`](Self::save) writes.
    fn saved_len(&self) -> usize {
        FRAME_OVERHEAD + size_of::<u32>() * word_count(self.grid().nodes(), self.features())
    }

    /// Writes a checkpoint of the whole state to the start of `out`, and returns that part.
    ///
    /// # Errors
    ///
    /// If `out` is too short.
    fn save<'a>(&self, out: &'a mut [u8]) -> Result<&'a [u8], Error> {
        let (words, _) =
            split_saturating(self.words(Token), word_count(self.grid().nodes(), self.features()));
        checkpoint::save(self.grid(), self.features(), words, out)
    }

    /// Resumes from a checkpoint, including its [`Vigilance`](crate::Vigilance).
    ///
    /// # Errors
    ///
    /// If `bytes` is corrupt, or has another shape. The state is then unchanged.
    fn restore(&mut self, bytes: &[u8]) -> Result<(), Error> {
        checkpoint::restore(self.grid(), self.features(), self.words_mut(Token), bytes)
    }

    /// Converts the map to one that takes raw counts, for its U-matrix and plots. Its nodes
    /// include the current drift, and its distances are in standard deviations.
    ///
    /// # Errors
    ///
    /// If the phase is [`Phase::Scaling`].
    #[cfg(feature = "std")]
    fn to_map(&self) -> Result<crate::map::ScaledSom<f64>, Error> {
        Error::require(
            self.phase() > Phase::Scaling,
            "phase",
            ParameterValue::text(self.phase().name()),
            "later than `Scaling`",
        )?;
        super::export::to_map(self.grid(), self.features(), self.words(Token))
    }
}
