//! The line plot panel: one value for each row.

use std::string::String;
use std::vec::Vec;

use plotters::prelude::{DrawingBackend, RGBColor};

use super::canvas::Canvas;
use super::colors::{ColorScale, find_extent, get_category_color};
use super::frame::Frame;
use super::{Palette, PlotError, Value};

/// A long series is decimated to the minimum and maximum of each of this many bins.
const MAX_BINS: usize = 700;

/// Values are clipped at this multiple of the threshold, so that the threshold stays visible.
const CLIP_FACTOR: f64 = 5.0;

/// A line plot of one value for each row, in their order, such as a monitor's scores.
#[derive(Clone, Debug)]
pub struct Trace {
    title: String,
    values: Vec<f64>,
    threshold: Option<f64>,
    is_clipped: bool,
    /// With a palette, the values are categories.
    lane_palette: Option<Palette>,
}

impl Trace {
    /// Any `threshold` is drawn as a horizontal line, and values over five times it are clipped.
    pub fn new<V: Value>(title: impl Into<String>, values: &[V], threshold: Option<V>) -> Self {
        let threshold = threshold.map(V::to_number).filter(|threshold| threshold.is_finite());
        let clip_limit = threshold
            .filter(|&threshold| threshold > 0.0)
            .map_or(f64::MAX, |threshold| CLIP_FACTOR * threshold);
        let is_clipped = values.iter().any(|value| value.to_number() > clip_limit);
        let values =
            values.iter().map(|value| value.to_number().clamp(f64::MIN, clip_limit)).collect();
        Self { title: title.into(), values, threshold, is_clipped, lane_palette: None }
    }

    /// A timeline of `categories`, such as clusters. Each has a lane, which is filled at its rows.
    pub fn lanes(title: impl Into<String>, categories: &[u32], palette: Palette) -> Self {
        Self { lane_palette: Some(palette), ..Self::new(title, categories, None) }
    }

    pub(super) fn get_ranges(&self) -> [[f64; 2]; 2] {
        let [low, high] =
            find_extent(self.values.iter().copied().chain(self.threshold).chain([0.0]))
                .unwrap_or_default();
        if self.lane_palette.is_some() {
            return [[0.0, self.values.len().max(1) as f64], [low - 0.5, high + 0.5]];
        }
        [
            [0.0, self.values.len().max(2) as f64 - 1.0],
            [low, if low < high { high + 0.04 * (high - low) } else { 1.0 }],
        ]
    }

    pub(super) fn draw<B: DrawingBackend>(
        &self,
        canvas: &Canvas<B>,
        frame: Frame,
    ) -> Result<(), PlotError> {
        match self.lane_palette {
            Some(palette) => self.draw_lanes(canvas, frame, palette)?,
            None => self.draw_series(canvas, frame)?,
        }
        if let Some(threshold) = self.threshold {
            let ends = frame.ranges[0].map(|row| frame.to_page([row, threshold]));
            canvas.draw_line(&ends, get_category_color(2.0), 1.3)?;
        }
        frame.draw_outline(canvas)?;
        let min_y_step = if self.lane_palette.is_some() { 1.0 } else { 0.0 };
        frame.draw_ticks(canvas, [1.0; 2], [1.0, min_y_step])?;
        let y_name = if self.is_clipped { "cut off at the top" } else { "" };
        frame.draw_axis_names(canvas, &["row".into(), y_name.into()])?;
        frame.draw_title(canvas, &self.title)
    }

    fn get_bin_len(&self) -> usize {
        self.values.len().div_ceil(MAX_BINS).max(1)
    }

    fn draw_series<B: DrawingBackend>(
        &self,
        canvas: &Canvas<B>,
        frame: Frame,
    ) -> Result<(), PlotError> {
        let bin_len = self.get_bin_len();
        let mut previous = None;
        for (bin, values) in self.values.chunks(bin_len).enumerate() {
            let Some(extent) = find_extent(values.iter().copied()) else { continue };
            for value in extent {
                let point = frame.to_page([(bin * bin_len) as f64, value]);
                canvas.draw_line(
                    &[previous.unwrap_or(point), point],
                    get_category_color(0.0),
                    0.7,
                )?;
                previous = Some(point);
            }
        }
        Ok(())
    }

    /// In each bin, the height of a category's bar grows with its fraction of the rows.
    fn draw_lanes<B: DrawingBackend>(
        &self,
        canvas: &Canvas<B>,
        frame: Frame,
        palette: Palette,
    ) -> Result<(), PlotError> {
        /// Half the height of a bar in lanes, for a fraction near 0 and for a fraction of 1.
        const MIN_HALF_HEIGHT: f64 = 0.08;
        const MAX_HALF_HEIGHT: f64 = 0.42;
        /// Pastel colors are too light for a white page.
        const BACKGROUND: RGBColor = RGBColor(60, 60, 60);

        let [[left, right], [bottom, top]] = frame.ranges;
        canvas.fill_rectangle(
            [frame.to_page([left, top]), frame.to_page([right, bottom])],
            BACKGROUND,
        )?;
        let scale = ColorScale::fit(self.values.iter().copied(), palette, false);
        let bin_len = self.get_bin_len();
        for (bin, values) in self.values.chunks(bin_len).enumerate() {
            let start = (bin * bin_len) as f64;
            let end = start + values.len() as f64;
            let mut sorted = values.to_vec();
            sorted.sort_unstable_by(f64::total_cmp);
            for run in sorted.chunk_by(|a, b| a == b) {
                let lane = run[0];
                let fraction = run.len() as f64 / values.len() as f64;
                let half_height = MIN_HALF_HEIGHT + (MAX_HALF_HEIGHT - MIN_HALF_HEIGHT) * fraction;
                let corners = [[start, lane + half_height], [end, lane - half_height]];
                canvas.fill_rectangle(
                    corners.map(|corner| frame.to_page(corner)),
                    scale.get_color(lane),
                )?;
            }
        }
        Ok(())
    }
}
