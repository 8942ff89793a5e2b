//! The error type of plotting.

use core::fmt;
use std::io;
use std::string::{String, ToString};

/// The maximum number of panels in a figure.
pub(super) const MAX_PANELS: usize = 144;

/// Why a figure could not be made.
#[derive(Debug)]
#[non_exhaustive]
pub enum PlotError {
    /// The file name ends in neither `.png` nor `.svg`.
    UnknownFormat,
    /// The figure or animation is empty, or too large.
    Size,
    /// The drawing or encoding library failed.
    Drawing(String),
    /// The file could not be written.
    Io(io::Error),
}

impl PlotError {
    pub(super) fn from_library(cause: impl fmt::Display) -> Self {
        Self::Drawing(cause.to_string())
    }
}

impl fmt::Display for PlotError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownFormat => f.write_str("a figure's file name must end in .png or .svg"),
            Self::Size => write!(
                f,
                "a figure needs from 1 to {MAX_PANELS} panels, and an animation's frames must have the same size"
            ),
            Self::Drawing(cause) => write!(f, "cannot draw the figure: {cause}"),
            Self::Io(cause) => write!(f, "cannot write the figure: {cause}"),
        }
    }
}

impl core::error::Error for PlotError {}
