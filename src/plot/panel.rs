//! The kinds of plot that a figure can hold.

use plotters::prelude::DrawingBackend;

use super::canvas::Canvas;
use super::frame::Frame;
use super::{HeatMap, PlotError, Scatter, Trace};

/// A heat map's cells are stretched if its aspect ratio would pass this, or its reciprocal.
const MIN_ASPECT_RATIO: f64 = 0.15;
/// That of a square hexagonal map, so that the two line up.
const TRACE_ASPECT_RATIO: f64 = 0.866;

/// One plot of a [`Figure`](super::Figure).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Panel {
    /// Values on the map's grid.
    HeatMap(HeatMap),
    /// Nodes in feature space.
    Scatter(Scatter),
    /// A value for each row.
    Trace(Trace),
}

impl From<HeatMap> for Panel {
    fn from(panel: HeatMap) -> Self {
        Self::HeatMap(panel)
    }
}

impl From<Scatter> for Panel {
    fn from(panel: Scatter) -> Self {
        Self::Scatter(panel)
    }
}

impl From<Trace> for Panel {
    fn from(panel: Trace) -> Self {
        Self::Trace(panel)
    }
}

impl Panel {
    /// The largest frame that fits in a square of `side` points, at the page's origin.
    pub(super) fn fit_frame(&self, side: f64) -> Frame {
        let (ranges, aspect_ratio) = match self {
            Self::Scatter(panel) => (panel.get_ranges(), 1.0),
            Self::Trace(panel) => (panel.get_ranges(), TRACE_ASPECT_RATIO),
            Self::HeatMap(panel) => {
                let ranges @ [[left, right], [bottom, top]] = panel.get_ranges();
                let aspect_ratio = (top - bottom) / (right - left);
                (ranges, aspect_ratio.clamp(MIN_ASPECT_RATIO, 1.0 / MIN_ASPECT_RATIO))
            }
        };
        let size = [side / aspect_ratio.max(1.0), side * aspect_ratio.min(1.0)];
        Frame { top_left: [0.0; 2], size, side, ranges }
    }

    pub(super) fn draw<B: DrawingBackend>(
        &self,
        canvas: &Canvas<B>,
        frame: Frame,
    ) -> Result<(), PlotError> {
        match self {
            Self::HeatMap(panel) => panel.draw(canvas, frame),
            Self::Scatter(panel) => panel.draw(canvas, frame),
            Self::Trace(panel) => panel.draw(canvas, frame),
        }
    }

    pub(super) fn get_legend_height(&self, side: f64) -> f64 {
        if let Self::HeatMap(panel) = self { panel.legend.get_height(side) } else { 0.0 }
    }
}
