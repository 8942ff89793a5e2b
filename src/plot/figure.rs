//! The layout of panels on a page, and its output.

use std::path::Path;
use std::string::String;
use std::vec::Vec;

use plotters::prelude::{BitMapBackend, DrawingBackend, SVGBackend};
use plotters::style::text_anchor::HPos;

use super::canvas::{Canvas, PIXELS_PER_POINT, TextMode, measure_text};
use super::error::MAX_PANELS;
use super::frame::{BOTTOM_MARGIN, Frame, LEFT_MARGIN, RIGHT_MARGIN, TOP_MARGIN};
use super::raster::{Raster, encode_gif};
use super::{HeatMap, Panel, PlotError};
use crate::base::{Error, PerNode, Scalar};
use crate::format::files::write_atomically;
use crate::map::Map;

// Lengths are in points. A figure with many panels has small ones.
const MAX_LARGE_PANELS: usize = 9;
const LARGE_PANEL_SIDE: f64 = 340.0;
const SMALL_PANEL_SIDE: f64 = 150.0;
const TITLE_HEIGHT: f64 = 36.0;
const TITLE_FONT_SIZE: f64 = 20.0;

/// Panels in rows, under an optional title.
#[derive(Clone, Debug)]
pub struct Figure {
    title: String,
    columns: usize,
    panels: Vec<Panel>,
}

impl Figure {
    /// An empty figure that puts `columns` panels in each row.
    #[must_use]
    pub fn new(columns: usize) -> Self {
        Self { title: String::new(), columns: columns.max(1), panels: Vec::new() }
    }

    /// One panel per feature of `map`, titled by `names`.
    ///
    /// # Errors
    ///
    /// If there is not one name per feature.
    pub fn component_planes<M: Map + ?Sized>(
        map: &M,
        names: &[impl AsRef<str>],
    ) -> Result<Self, Error> {
        Error::require_length("names", map.features(), names.len())?;
        let mut figure = Self::new((names.len() * 3 / 2).isqrt());
        for (feature, name) in names.iter().enumerate() {
            let plane = map.component_plane(feature)?;
            let weights: Vec<f64> = plane.values().iter().map(|weight| weight.as_f64()).collect();
            figure = figure.panel(HeatMap::new(name.as_ref(), map.grid(), &weights)?);
        }
        Ok(figure)
    }

    /// Sets the title.
    #[must_use]
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// Adds a panel.
    #[must_use]
    pub fn panel(mut self, panel: impl Into<Panel>) -> Self {
        self.panels.push(panel.into());
        self
    }

    /// Returns each panel's frame, and the width and height of the page in supersampled pixels.
    fn lay_out(&self) -> Result<(Vec<Frame>, (u32, u32)), PlotError> {
        if !(1..=MAX_PANELS).contains(&self.panels.len()) {
            return Err(PlotError::Size);
        }
        let side =
            if self.panels.len() > MAX_LARGE_PANELS { SMALL_PANEL_SIDE } else { LARGE_PANEL_SIDE };
        let column_width = LEFT_MARGIN + side + RIGHT_MARGIN;
        let mut frames = Vec::new();
        let mut top = if self.title.is_empty() { 0.0 } else { TITLE_HEIGHT };
        for row in self.panels.chunks(self.columns) {
            let mut row_height = 0.0_f64;
            for (column, panel) in row.iter().enumerate() {
                let frame = panel.fit_frame(side);
                let left =
                    column as f64 * column_width + LEFT_MARGIN + (side - frame.size[0]) / 2.0;
                frames.push(Frame { top_left: [left, top + TOP_MARGIN], ..frame });
                row_height = row_height.max(frame.size[1] + panel.get_legend_height(side));
            }
            top += TOP_MARGIN + row_height + BOTTOM_MARGIN;
        }
        let width = self.columns.min(self.panels.len()) as f64 * column_width;
        let to_pixels = |points: f64| ((points * PIXELS_PER_POINT) as u32).next_multiple_of(2);
        Ok((frames, (to_pixels(width), to_pixels(top))))
    }

    fn draw<B: DrawingBackend>(
        &self,
        backend: B,
        text_mode: TextMode,
        frames: &[Frame],
    ) -> Result<(), PlotError> {
        let width = f64::from(backend.get_size().0) / PIXELS_PER_POINT;
        let canvas = Canvas::new(backend, text_mode)?;
        let title_scale = (0.95 * width / measure_text(&self.title, TITLE_FONT_SIZE)).min(1.0);
        canvas.draw_text(
            &self.title,
            [width / 2.0, 20.0],
            TITLE_FONT_SIZE * title_scale,
            HPos::Center,
        )?;
        for (panel, &frame) in self.panels.iter().zip(frames) {
            panel.draw(&canvas, frame)?;
        }
        canvas.finish()
    }

    fn rasterize(&self) -> Result<Raster, PlotError> {
        let (frames, (width, height)) = self.lay_out()?;
        let mut raster = Raster::new(width, height);
        let backend = BitMapBackend::with_buffer(&mut raster.rgb, (width, height));
        self.draw(backend, TextMode::Rasterized, &frames)?;
        Ok(raster.downsample())
    }

    /// The figure as an SVG document.
    ///
    /// # Errors
    ///
    /// If it has no panels, or more than 144.
    pub fn to_svg(&self) -> Result<String, PlotError> {
        let (frames, size) = self.lay_out()?;
        let mut svg = String::new();
        self.draw(SVGBackend::with_string(&mut svg, size), TextMode::Markup, &frames)?;
        // Antialiased edges would show as seams between the cells.
        Ok(svg.replacen('>', "><style>rect, polygon { shape-rendering: crispEdges }</style>", 1))
    }

    /// The figure as a PNG file's bytes.
    ///
    /// # Errors
    ///
    /// If it has no panels, or more than 144.
    pub fn to_png(&self) -> Result<Vec<u8>, PlotError> {
        self.rasterize()?.to_png().map_err(PlotError::from_library)
    }

    /// Writes the figure as PNG or SVG, as the extension of `path` says.
    ///
    /// # Errors
    ///
    /// If the extension is another, the figure cannot be drawn, or the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), PlotError> {
        let bytes = match path.as_ref().extension().map(|extension| extension.to_ascii_lowercase())
        {
            Some(extension) if extension == "png" => self.to_png()?,
            Some(extension) if extension == "svg" => self.to_svg()?.into_bytes(),
            _ => return Err(PlotError::UnknownFormat),
        };
        write_atomically(path, &bytes).map_err(PlotError::Io)
    }

    /// Writes `frames` as a looping GIF that shows each for `hundredths` of a second, and holds
    /// the last for ten times as long.
    ///
    /// # Errors
    ///
    /// If there are no frames or their sizes differ, or the file cannot be written.
    pub fn save_animation(
        frames: &[Self],
        hundredths: u16,
        path: impl AsRef<Path>,
    ) -> Result<(), PlotError> {
        let rasters = frames.iter().map(Self::rasterize).collect::<Result<Vec<_>, _>>()?;
        write_atomically(path, &encode_gif(&rasters, hundredths)?).map_err(PlotError::Io)
    }
}
