//! A panel's frame: the transform from data to page coordinates, and its title, axes and color bar.
//!
//! plotters' `ChartBuilder` is not used, because it draws its labels with whichever fonts
//! plotters' features select; see `font.rs`.

use std::string::String;

use plotters::prelude::DrawingBackend;
use plotters::style::text_anchor::HPos;

use super::PlotError;
use super::canvas::{Canvas, FOREGROUND, Point, fit_font_size, measure_text};
use super::colors::ColorScale;
use super::ticks::{find_linear_ticks, format_ticks};

// The margins around a panel's data. All lengths on the page are in points.
pub(super) const LEFT_MARGIN: f64 = 52.0;
pub(super) const RIGHT_MARGIN: f64 = 84.0;
pub(super) const TOP_MARGIN: f64 = 34.0;
pub(super) const BOTTOM_MARGIN: f64 = 42.0;

pub(super) const SMALL_FONT_SIZE: f64 = 12.0;
const AXIS_NAME_FONT_SIZE: f64 = 13.0;
const TITLE_FONT_SIZE: f64 = 17.0;
const LINE_WIDTH: f64 = 0.7;
const MIN_TICK_DISTANCE: f64 = 45.0;

/// Maps `ranges` of data to a rectangle of the page. In data coordinates, y points up.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub top_left: Point,
    pub size: [f64; 2],
    /// The side of the square in which the rectangle is centered.
    pub side: f64,
    pub ranges: [[f64; 2]; 2],
}

impl Frame {
    pub(super) fn to_page(self, point: Point) -> Point {
        let [x, y] = [0, 1].map(|axis| {
            let [low, high] = self.ranges[axis];
            (point[axis] - low) / (high - low)
        });
        [self.top_left[0] + x * self.size[0], self.top_left[1] + (1.0 - y) * self.size[1]]
    }

    /// A long title shrinks to fit.
    pub(super) fn draw_title<B: DrawingBackend>(
        &self,
        canvas: &Canvas<B>,
        title: &str,
    ) -> Result<(), PlotError> {
        let [left, top] = self.top_left;
        let width = self.size[0];
        let font_size = fit_font_size(title, TITLE_FONT_SIZE, width.max(200.0) + 90.0);
        canvas.draw_text(title, [left + width / 2.0, top - 16.0], font_size, HPos::Center)
    }

    /// Draws ticks at round numbers that are at least `min_steps` apart. The tick labeled `n` is at
    /// the data coordinate `n * units`.
    pub(super) fn draw_ticks<B: DrawingBackend>(
        &self,
        canvas: &Canvas<B>,
        units: [f64; 2],
        min_steps: [f64; 2],
    ) -> Result<(), PlotError> {
        let [left, top] = self.top_left;
        let bottom = top + self.size[1];
        for (axis, unit) in units.into_iter().enumerate() {
            let range = self.ranges[axis].map(|end| end / unit);
            let max_intervals = (self.size[axis] / MIN_TICK_DISTANCE).max(1.0);
            let ticks = find_linear_ticks(range, min_steps[axis], max_intervals);
            for (&tick, label) in ticks.iter().zip(format_ticks(&ticks)) {
                let [x, y] = self.to_page([tick * unit; 2]);
                if axis == 0 {
                    canvas.draw_line(&[[x, bottom], [x, bottom + 4.0]], FOREGROUND, LINE_WIDTH)?;
                    canvas.draw_text(&label, [x, bottom + 13.0], SMALL_FONT_SIZE, HPos::Center)?;
                } else {
                    canvas.draw_line(&[[left - 4.0, y], [left, y]], FOREGROUND, LINE_WIDTH)?;
                    canvas.draw_text(&label, [left - 7.0, y], SMALL_FONT_SIZE, HPos::Right)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn draw_outline<B: DrawingBackend>(
        &self,
        canvas: &Canvas<B>,
    ) -> Result<(), PlotError> {
        let [left, top] = self.top_left;
        let right = left + self.size[0];
        let bottom = top + self.size[1];
        let corners = [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]];
        canvas.draw_line(&corners, FOREGROUND, LINE_WIDTH)
    }

    pub(super) fn draw_axis_names<B: DrawingBackend>(
        &self,
        canvas: &Canvas<B>,
        [x_name, y_name]: &[String; 2],
    ) -> Result<(), PlotError> {
        let [left, top] = self.top_left;
        let [width, height] = self.size;
        let below = [left + width / 2.0, top + height + 30.0];
        canvas.draw_text(x_name, below, AXIS_NAME_FONT_SIZE, HPos::Center)?;
        canvas.draw_vertical_text(y_name, [left - 40.0, top + height / 2.0], AXIS_NAME_FONT_SIZE)
    }

    pub(super) fn draw_color_bar<B: DrawingBackend>(
        &self,
        canvas: &Canvas<B>,
        scale: ColorScale,
        caption: &str,
    ) -> Result<(), PlotError> {
        const BAND_COUNT: u32 = 128;
        let left = self.top_left[0] + self.size[0] + 10.0;
        let right = left + 11.0;
        let get_y = |fraction: f64| self.top_left[1] + (1.0 - fraction) * self.size[1];
        for band in 0..BAND_COUNT {
            let get_fraction = |offset: f64| (f64::from(band) + offset) / f64::from(BAND_COUNT);
            let corners = [[left, get_y(get_fraction(1.0))], [right, get_y(get_fraction(0.0))]];
            canvas.fill_rectangle(corners, scale.get_color_at(get_fraction(0.5)))?;
        }

        let ticks = scale.find_ticks();
        let mut previous_y = f64::INFINITY;
        let mut max_label_width = 0.0_f64;
        for (&tick, label) in ticks.iter().zip(format_ticks(&ticks)) {
            let y = get_y(scale.get_fraction(tick));
            if previous_y - y >= SMALL_FONT_SIZE {
                canvas.draw_line(&[[right, y], [right + 3.0, y]], FOREGROUND, LINE_WIDTH)?;
                canvas.draw_text(&label, [right + 6.0, y], SMALL_FONT_SIZE, HPos::Left)?;
                previous_y = y;
                max_label_width = max_label_width.max(measure_text(&label, SMALL_FONT_SIZE));
            }
        }
        let font_size = fit_font_size(caption, SMALL_FONT_SIZE, self.size[1].max(60.0));
        canvas.draw_vertical_text(caption, [right + max_label_width + 16.0, get_y(0.5)], font_size)
    }
}
