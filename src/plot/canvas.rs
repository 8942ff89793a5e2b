//! Drawing primitives in page coordinates (points, with y down), on any of plotters' backends.

use std::string::String;
use std::vec::Vec;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::PlotError;
use super::font::TextLine;

pub(super) type Point = [f64; 2];

/// plotters works in whole pixels and has no antialiasing, so figures are supersampled.
pub(super) const PIXELS_PER_POINT: f64 = 3.0;

/// The color of text and axes.
pub(super) const FOREGROUND: RGBColor = RGBColor(40, 40, 40);

/// An SVG viewer uses the first of these that it has.
const SVG_FONT_FAMILY: &str = "DejaVu Sans, Verdana, sans-serif";

/// How a canvas outputs text.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum TextMode {
    /// As pixels, in the bundled font.
    Rasterized,
    /// As SVG text elements, which the viewer draws.
    Markup,
}

pub(super) struct Canvas<B: DrawingBackend> {
    area: DrawingArea<B, Shift>,
    text_mode: TextMode,
}

impl<B: DrawingBackend> Canvas<B> {
    pub(super) fn new(backend: B, text_mode: TextMode) -> Result<Self, PlotError> {
        let area = backend.into_drawing_area();
        area.fill(&WHITE).map_err(PlotError::from_library)?;
        Ok(Self { area, text_mode })
    }

    pub(super) fn finish(self) -> Result<(), PlotError> {
        self.area.present().map_err(PlotError::from_library)
    }

    pub(super) fn fill_polygon(&self, corners: &[Point], color: RGBColor) -> Result<(), PlotError> {
        self.area.draw(&Polygon::new(to_pixels(corners), color)).map_err(PlotError::from_library)
    }

    pub(super) fn fill_rectangle(
        &self,
        corners: [Point; 2],
        color: RGBColor,
    ) -> Result<(), PlotError> {
        let rectangle = Rectangle::new(corners.map(to_pixel), color.filled());
        self.area.draw(&rectangle).map_err(PlotError::from_library)
    }

    pub(super) fn fill_circle(
        &self,
        center: Point,
        radius: f64,
        color: RGBColor,
    ) -> Result<(), PlotError> {
        let radius = (radius * PIXELS_PER_POINT).round() as i32;
        let circle = Circle::new(to_pixel(center), radius, color.filled());
        self.area.draw(&circle).map_err(PlotError::from_library)
    }

    pub(super) fn draw_line(
        &self,
        points: &[Point],
        color: RGBColor,
        width: f64,
    ) -> Result<(), PlotError> {
        let style = color.stroke_width((width * PIXELS_PER_POINT).round() as u32);
        self.area.draw(&PathElement::new(to_pixels(points), style)).map_err(PlotError::from_library)
    }

    /// Draws `text`, vertically centered on `anchor`.
    pub(super) fn draw_text(
        &self,
        text: &str,
        anchor: Point,
        font_size: f64,
        alignment: HPos,
    ) -> Result<(), PlotError> {
        self.draw_rotated_text(text, anchor, font_size, alignment, FontTransform::None)
    }

    /// Draws `text` so that it reads upward.
    pub(super) fn draw_vertical_text(
        &self,
        text: &str,
        center: Point,
        font_size: f64,
    ) -> Result<(), PlotError> {
        self.draw_rotated_text(text, center, font_size, HPos::Center, FontTransform::Rotate270)
    }

    fn draw_rotated_text(
        &self,
        text: &str,
        anchor: Point,
        font_size: f64,
        alignment: HPos,
        rotation: FontTransform,
    ) -> Result<(), PlotError> {
        let anchor = to_pixel(anchor);
        if self.text_mode == TextMode::Markup {
            let font =
                (SVG_FONT_FAMILY, font_size * PIXELS_PER_POINT).into_font().transform(rotation);
            let style = font.color(&FOREGROUND).pos(Pos::new(alignment, VPos::Center));
            let text = replace_unprintable(text);
            return self.area.draw_text(&text, &style, anchor).map_err(PlotError::from_library);
        }
        let line = lay_out_text(text, font_size);
        let left = match alignment {
            HPos::Left => 0,
            HPos::Center => -(line.width / 2.0) as i32,
            HPos::Right => -line.width as i32,
        };
        for ([x, y], coverage) in line.rasterize() {
            let (dx, dy) = rotation.transform(left + x, y);
            let position = (anchor.0 + dx, anchor.1 + dy);
            let color = FOREGROUND.mix(coverage.into());
            self.area.draw_pixel(position, &color).map_err(PlotError::from_library)?;
        }
        Ok(())
    }
}

/// The width of `text`, in points.
pub(super) fn measure_text(text: &str, font_size: f64) -> f64 {
    f64::from(lay_out_text(text, font_size).width) / PIXELS_PER_POINT
}

/// `font_size`, reduced if necessary so that `text` fits in `max_width`.
pub(super) fn fit_font_size(text: &str, font_size: f64, max_width: f64) -> f64 {
    const MIN_FACTOR: f64 = 0.3;
    font_size * (max_width / measure_text(text, font_size)).clamp(MIN_FACTOR, 1.0)
}

fn lay_out_text(text: &str, font_size: f64) -> TextLine {
    TextLine::new(&replace_unprintable(text), (font_size * PIXELS_PER_POINT) as f32)
}

/// Replaces the characters that have no glyph, and that XML forbids, with spaces.
fn replace_unprintable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

fn to_pixel([x, y]: Point) -> (i32, i32) {
    ((x * PIXELS_PER_POINT).round() as i32, (y * PIXELS_PER_POINT).round() as i32)
}

fn to_pixels(points: &[Point]) -> Vec<(i32, i32)> {
    points.iter().copied().map(to_pixel).collect()
}
