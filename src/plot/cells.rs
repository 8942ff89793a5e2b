//! The cells of a heat map: their geometry, and drawing them with their contours, borders and labels.

use std::string::String;
use std::vec::Vec;

use plotters::prelude::{DrawingBackend, RGBColor, WHITE};

use super::canvas::{Canvas, Point};
use super::colors::{ColorScale, find_extent};
use super::contours::{self, Vertex};
use super::frame::Frame;
use super::{PlotError, labels, overlays};
use crate::base::Grid;

#[derive(Clone, Copy, Debug)]
pub(super) enum Fill {
    Value(f64),
    Color([u8; 3]),
}

#[derive(Clone, Debug)]
pub(super) struct Cell {
    /// The column and row.
    pub coordinates: [i32; 2],
    pub center: Point,
    /// `None` for an edge cell of a full U-matrix.
    pub node: Option<usize>,
    pub fill: Fill,
    pub contour_value: f64,
    pub cluster: Option<u32>,
    pub label: String,
}

impl Cell {
    pub(super) fn new(
        coordinates: [i32; 2],
        center: Point,
        node: Option<usize>,
        fill: Fill,
    ) -> Self {
        Self {
            coordinates,
            center,
            node,
            fill,
            contour_value: f64::NAN,
            cluster: None,
            label: String::new(),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct CellGrid {
    pub grid: Grid,
    pub cells: Vec<Cell>,
    /// Along each axis: 1, or 2 in a full U-matrix.
    pub cells_per_node: i32,
}

impl CellGrid {
    fn is_hexagonal(&self) -> bool {
        self.grid.topology().is_hexagonal()
    }

    /// Relative to a cell's center: the vertices of a hexagon, or two opposite corners of a square.
    fn get_corners(&self) -> Vec<Point> {
        let width = 1.0 / f64::from(self.cells_per_node);
        let half = width / 2.0;
        if !self.is_hexagonal() {
            return [[-half, half], [half, -half]].into();
        }
        let radius = width / 3_f64.sqrt();
        let upper = [[-half, radius / 2.0], [0.0, radius], [half, radius / 2.0]];
        upper.into_iter().chain(upper.map(|[x, y]| [-x, -y])).collect()
    }

    /// The bounding box of the cells, as a range for each axis.
    pub(super) fn get_ranges(&self) -> [[f64; 2]; 2] {
        let corners = self.get_corners();
        [0, 1].map(|axis| {
            let centers =
                find_extent(self.cells.iter().map(|cell| cell.center[axis])).unwrap_or_default();
            let offsets =
                find_extent(corners.iter().map(|corner| corner[axis])).unwrap_or_default();
            [centers[0] + offsets[0], centers[1] + offsets[1]]
        })
    }

    /// The values of the cells that are colored by a scale.
    pub(super) fn iter_values(&self) -> impl Iterator<Item = f64> + Clone {
        self.cells.iter().filter_map(|cell| match cell.fill {
            Fill::Value(value) => Some(value),
            Fill::Color(_) => None,
        })
    }

    fn get_node_coordinates(&self, cell: &Cell) -> [i32; 2] {
        cell.coordinates.map(|coordinate| coordinate / self.cells_per_node)
    }

    pub(super) fn draw_cells<B: DrawingBackend>(
        &self,
        canvas: &Canvas<B>,
        frame: Frame,
        scale: ColorScale,
    ) -> Result<(), PlotError> {
        let offsets = self.get_corners();
        for cell in &self.cells {
            let color = match cell.fill {
                Fill::Value(value) => scale.get_color(value),
                Fill::Color([r, g, b]) => RGBColor(r, g, b),
            };
            let [x, y] = cell.center;
            let corners: Vec<Point> =
                offsets.iter().map(|[dx, dy]| frame.to_page([x + dx, y + dy])).collect();
            match corners[..] {
                [top_left, bottom_right] => {
                    canvas.fill_rectangle([top_left, bottom_right], color)?
                }
                _ => canvas.fill_polygon(&corners, color)?,
            }
        }
        Ok(())
    }

    pub(super) fn draw_contours<B: DrawingBackend>(
        &self,
        canvas: &Canvas<B>,
        frame: Frame,
        levels: &[f64],
    ) -> Result<(), PlotError> {
        let cells = self.cells.iter().filter(|cell| cell.contour_value.is_finite());
        let vertices = cells.map(|cell| {
            let vertex = Vertex { position: frame.to_page(cell.center), value: cell.contour_value };
            (self.get_node_coordinates(cell), vertex)
        });
        for segment in contours::find_segments(&vertices.collect(), self.is_hexagonal(), levels) {
            canvas.draw_line(&segment, WHITE, 0.7)?;
        }
        Ok(())
    }

    pub(super) fn draw_borders<B: DrawingBackend>(
        &self,
        canvas: &Canvas<B>,
        frame: Frame,
    ) -> Result<(), PlotError> {
        let get_entry =
            |cell: &Cell| Some((self.get_node_coordinates(cell), (cell.center, cell.cluster?)));
        let cells = self.cells.iter().filter_map(get_entry).collect();
        let edge_length = if self.is_hexagonal() { 1.0 / 3_f64.sqrt() } else { 1.0 };
        overlays::draw_borders(canvas, frame, &cells, edge_length)
    }

    pub(super) fn draw_labels<B: DrawingBackend>(
        &self,
        canvas: &Canvas<B>,
        frame: Frame,
    ) -> Result<(), PlotError> {
        let cells = self.cells.iter().filter(|cell| !cell.label.is_empty());
        let labels: Vec<_> = cells.map(|cell| (frame.to_page(cell.center), &*cell.label)).collect();
        labels::draw_labels(canvas, frame, &labels)
    }
}
