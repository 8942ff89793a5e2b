//! Class markers, and the legend below a panel.

use core::f64::consts::TAU;
use std::string::String;
use std::vec::Vec;

use plotters::prelude::{DrawingBackend, RGBColor};
use plotters::style::text_anchor::HPos;

use super::PlotError;
use super::canvas::{Canvas, Point, fit_font_size};
use super::colors::get_category_color;
use super::frame::{BOTTOM_MARGIN, Frame, RIGHT_MARGIN, SMALL_FONT_SIZE};

const LINE_HEIGHT: f64 = 15.0;
const MARKER_WIDTH: f64 = 18.0;

/// The number of columns is chosen from this estimate of a character's width.
const CHARACTER_WIDTH: f64 = 0.6 * SMALL_FONT_SIZE;

/// Regular polygons, as the number of vertices and the angle of the first in eighths of a turn.
const MARKER_SHAPES: [(u32, f64); 7] =
    [(12, 0.0), (3, -2.0), (4, 1.0), (4, 0.0), (3, 2.0), (3, 0.0), (3, 4.0)];
const MARKER_OUTLINE: RGBColor = RGBColor(30, 30, 30);

/// Draws the marker of `class`. With 7 shapes and 30 colors, 210 classes have distinct markers.
pub(super) fn draw_marker<B: DrawingBackend>(
    canvas: &Canvas<B>,
    center: Point,
    radius: f64,
    class: usize,
) -> Result<(), PlotError> {
    let (vertex_count, rotation) = MARKER_SHAPES[class % MARKER_SHAPES.len()];
    let get_polygon = |radius: f64| -> Vec<Point> {
        // This gives all shapes about the same area.
        let radius = radius * (1.0 + 3.5 / f64::from(vertex_count * vertex_count));
        let get_vertex = |index: u32| {
            let turns = f64::from(index) / f64::from(vertex_count) + rotation / 8.0;
            let (sin, cos) = (turns * TAU).sin_cos();
            [center[0] + radius * cos, center[1] + radius * sin]
        };
        (0..vertex_count).map(get_vertex).collect()
    };
    canvas.fill_polygon(&get_polygon(radius + 0.5), MARKER_OUTLINE)?;
    canvas.fill_polygon(&get_polygon(radius), get_category_color(class as f64))
}

/// The name of each class.
#[derive(Clone, Debug, Default)]
pub(super) struct Legend {
    pub names: Vec<String>,
    /// Whether the classes are drawn as markers, rather than as the colors of cells.
    pub has_markers: bool,
}

impl Legend {
    fn count_columns(&self, width: f64) -> usize {
        let max_len = self.names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
        let column_width = MARKER_WIDTH + CHARACTER_WIDTH * (max_len + 1) as f64;
        ((width / column_width) as usize).max(1)
    }

    /// Its height below a panel whose frame fits in a square of `side`.
    pub(super) fn get_height(&self, side: f64) -> f64 {
        LINE_HEIGHT * self.names.len().div_ceil(self.count_columns(side + RIGHT_MARGIN)) as f64
    }

    pub(super) fn draw<B: DrawingBackend>(
        &self,
        canvas: &Canvas<B>,
        frame: Frame,
    ) -> Result<(), PlotError> {
        let left = frame.top_left[0] - (frame.side - frame.size[0]) / 2.0;
        let top = frame.top_left[1] + frame.size[1] + BOTTOM_MARGIN - LINE_HEIGHT / 2.0;
        let width = frame.side + RIGHT_MARGIN;
        let column_count = self.count_columns(width);
        let column_width = width / column_count as f64;
        for (class, name) in self.names.iter().enumerate() {
            let x = left + column_width * (class % column_count) as f64;
            let y = top + LINE_HEIGHT * (class / column_count) as f64;
            if self.has_markers {
                draw_marker(canvas, [x + 6.0, y], 4.0, class)?;
            } else {
                let color = get_category_color(class as f64);
                canvas.fill_rectangle([[x, y - 6.0], [x + 12.0, y + 6.0]], color)?;
            }
            let font_size = fit_font_size(name, SMALL_FONT_SIZE, column_width - MARKER_WIDTH);
            canvas.draw_text(name, [x + MARKER_WIDTH - 2.0, y], font_size, HPos::Left)?;
        }
        Ok(())
    }
}
