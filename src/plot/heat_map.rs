//! The heat map panel: per-node values on the map's grid.

use std::collections::BTreeMap;
use std::string::String;
use std::vec::Vec;

use plotters::prelude::DrawingBackend;

use super::canvas::{Canvas, Point};
use super::cells::{Cell, CellGrid, Fill};
use super::colors::{ColorScale, find_extent};
use super::frame::Frame;
use super::legend::Legend;
use super::{Palette, PlotError, Value, overlays};
use crate::analysis::{FullUMatrix, Place, Unwrapped};
use crate::base::{Error, Grid, ParameterValue, PerNode, Scalar};
use crate::map::Map;

/// A panel of square or hexagonal cells, one per node, with row 0 at the bottom.
#[derive(Clone, Debug)]
pub struct HeatMap {
    title: String,
    layout: CellGrid,
    palette: Palette,
    is_logarithmic: bool,
    /// An unwrapped layout does not fill its bounding box, which then needs an outline.
    has_outline: bool,
    range: Option<[f64; 2]>,
    contour_levels: Vec<f64>,
    caption: String,
    pub(super) legend: Legend,
    /// Each sample's position and class.
    samples: Vec<(Point, usize)>,
    path: Vec<Point>,
}

impl HeatMap {
    /// One value per node, with a color bar.
    ///
    /// # Errors
    ///
    /// If there is not one value per node.
    pub fn new<V: Value>(
        title: impl Into<String>,
        grid: Grid,
        values: &(impl PerNode<V> + ?Sized),
    ) -> Result<Self, Error> {
        Self::from_nodes(
            title.into(),
            grid,
            grid.check_per_node("values", values)?
                .iter()
                .map(|value| Fill::Value(value.to_number())),
        )
    }

    /// Each node in its own color, as red, green and blue from 0 to 1. A map of height 1 is drawn
    /// as a strip.
    ///
    /// # Errors
    ///
    /// If there is not one color per node.
    pub fn colors<V: Value>(
        title: impl Into<String>,
        grid: Grid,
        colors: &[[V; 3]],
    ) -> Result<Self, Error> {
        let fills = colors.iter().map(|color| {
            Fill::Color(color.map(|channel| (channel.to_number() * 255.0).round() as u8))
        });
        Self::from_nodes(title.into(), grid, fills)
    }

    /// A U-matrix with its edge cells.
    #[must_use]
    pub fn full_u_matrix<M: Map + ?Sized>(
        title: impl Into<String>,
        matrix: &FullUMatrix<'_, M>,
    ) -> Self {
        let grid = matrix.grid();
        let topology = grid.topology();
        let cells = matrix.cells().enumerate().map(|(index, value)| {
            let column = index % matrix.width();
            let row = index / matrix.width();
            // An edge's cell lies halfway between the rows of its nodes.
            let [a, b] = [row / 2, row.div_ceil(2)].map(|y| topology.position(0, y as isize));
            let center = [column as f64 / 2.0 + a[0].midpoint(b[0]), a[1].midpoint(b[1])];
            let node = (column.is_multiple_of(2) && row.is_multiple_of(2))
                .then(|| row / 2 * grid.width() + column / 2);
            Cell::new([column as i32, row as i32], center, node, Fill::Value(value.as_f64()))
        });
        Self::from_cells(title.into(), CellGrid { grid, cells: cells.collect(), cells_per_node: 2 })
    }

    fn from_nodes(
        title: String,
        grid: Grid,
        fills: impl ExactSizeIterator<Item = Fill>,
    ) -> Result<Self, Error> {
        Error::require_length("values", grid.nodes(), fills.len())?;
        let cells = fills.enumerate().map(|(node, fill)| {
            let (x, y) = grid.coordinates(node);
            Cell::new([x as i32, y as i32], grid.position(node), Some(node), fill)
        });
        Ok(Self::from_cells(title, CellGrid { grid, cells: cells.collect(), cells_per_node: 1 }))
    }

    fn from_cells(title: String, layout: CellGrid) -> Self {
        Self {
            title,
            layout,
            palette: Palette::default(),
            is_logarithmic: false,
            has_outline: false,
            range: None,
            contour_levels: Vec::new(),
            caption: String::new(),
            legend: Legend::default(),
            samples: Vec::new(),
            path: Vec::new(),
        }
    }

    /// Sets the colors.
    #[must_use]
    pub fn palette(self, palette: Palette) -> Self {
        Self { palette, ..self }
    }

    /// Colors by the logarithm. Values of 0 or less are masked.
    #[must_use]
    pub fn log_scale(self) -> Self {
        Self { is_logarithmic: true, ..self }
    }

    /// Fixes the ends of the color bar, so that panels can be compared.
    #[must_use]
    pub fn range(self, low: f64, high: f64) -> Self {
        Self { range: Some([low, high]), ..self }
    }

    /// Draws `levels` evenly spaced contour lines of other per-node values on top.
    ///
    /// # Errors
    ///
    /// If there is not one value per node, or `levels` is above 100.
    pub fn contours<V: Value>(
        mut self,
        values: &(impl PerNode<V> + ?Sized),
        levels: usize,
    ) -> Result<Self, Error> {
        let values = self.layout.grid.check_per_node("values", values)?;
        Error::require(levels <= 100, "levels", ParameterValue::integer(levels), "at most 100")?;
        for cell in &mut self.layout.cells {
            cell.contour_value = cell.node.map(|node| values[node]).to_number();
        }
        let [low, high] = find_extent(self.layout.cells.iter().map(|cell| cell.contour_value))
            .unwrap_or_default();
        self.contour_levels = (1..=levels)
            .map(|level| low + (high - low) * level as f64 / (levels + 1) as f64)
            .collect();
        Ok(self)
    }

    /// Sets the label of the color bar.
    #[must_use]
    pub fn caption(self, caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), ..self }
    }

    /// Takes the values to be classes from 0, and names them in a legend instead of the color
    /// bar.
    #[must_use]
    pub fn classes(self, names: &[impl AsRef<str>]) -> Self {
        let names = names.iter().map(|name| name.as_ref().into()).collect();
        Self { palette: Palette::Categories, legend: Legend { names, has_markers: false }, ..self }
    }

    /// Draws a line wherever two neighbors are in different clusters.
    ///
    /// # Errors
    ///
    /// If there is not one cluster per node.
    pub fn borders(mut self, clusters: &(impl PerNode<u32> + ?Sized)) -> Result<Self, Error> {
        let clusters = self.layout.grid.check_per_node("clusters", clusters)?;
        for cell in &mut self.layout.cells {
            cell.cluster = cell.node.map(|node| clusters[node]);
        }
        Ok(self)
    }

    /// Marks each sample at its [position](Map::positions), by its class, with a legend of the
    /// classes' `names`. Over 4,000 samples are subsampled, in the same proportion for every class.
    ///
    /// # Errors
    ///
    /// If there is not one class per position, a class has no name, or a position is outside the map.
    pub fn samples(
        self,
        positions: &[[f64; 2]],
        classes: &[usize],
        names: &[impl AsRef<str>],
    ) -> Result<Self, Error> {
        Error::require_length("classes", positions.len(), classes.len())?;
        for &class in classes {
            Error::require(
                class < names.len(),
                "classes",
                ParameterValue::integer(class),
                "less than the number of names",
            )?;
        }
        let samples =
            self.check_positions(positions)?.iter().copied().zip(classes.iter().copied()).collect();
        let names = names.iter().map(|name| name.as_ref().into()).collect();
        Ok(Self { samples, legend: Legend { names, has_markers: true }, ..self })
    }

    /// Joins [positions](Map::positions) in their order: from a ring to a dot, and from dark to
    /// bright.
    ///
    /// # Errors
    ///
    /// If a position is outside the map.
    pub fn path(self, positions: &[[f64; 2]]) -> Result<Self, Error> {
        Ok(Self { path: self.check_positions(positions)?.into(), ..self })
    }

    fn check_positions<'a>(&self, positions: &'a [Point]) -> Result<&'a [Point], Error> {
        let sides = [self.layout.grid.width(), self.layout.grid.height()];
        for position in positions {
            for (&coordinate, side) in position.iter().zip(sides) {
                let is_on_map = (-1.0..=side as f64).contains(&coordinate);
                Error::require(
                    is_on_map,
                    "positions",
                    ParameterValue::float(coordinate),
                    "on the map",
                )?;
            }
        }
        Ok(positions)
    }

    /// Writes text on some nodes. It is moved, or made smaller, to keep clear of the edge and of
    /// other text.
    #[must_use]
    pub fn labels<S: Into<String>>(mut self, labels: impl IntoIterator<Item = (usize, S)>) -> Self {
        let mut labels: BTreeMap<usize, S> = labels.into_iter().collect();
        for cell in &mut self.layout.cells {
            if let Some(label) = cell.node.and_then(|node| labels.remove(&node)) {
                cell.label = label.into();
            }
        }
        self
    }

    /// Moves each node's cell to its position in an unwrapped layout, and omits the rest. Samples
    /// and paths do not move with them, and are dropped.
    ///
    /// # Errors
    ///
    /// If the layout is of a map of another size.
    pub fn unwrapped<P: PerNode<Place>>(mut self, layout: &Unwrapped<P>) -> Result<Self, Error> {
        let positions = self.layout.grid.check_per_node("layout", layout.places())?;
        let topology = self.layout.grid.topology();
        self.layout.cells.retain_mut(|cell| {
            let Some([x, y]) = cell.node.and_then(|node| positions[node]) else {
                return false;
            };
            cell.coordinates = [x, y];
            cell.center = topology.position(x as isize, y as isize);
            true
        });
        self.layout.cells_per_node = 1;
        Ok(Self { has_outline: true, samples: Vec::new(), path: Vec::new(), ..self })
    }

    pub(super) fn get_ranges(&self) -> [[f64; 2]; 2] {
        self.layout.get_ranges()
    }

    pub(super) fn draw<B: DrawingBackend>(
        &self,
        canvas: &Canvas<B>,
        frame: Frame,
    ) -> Result<(), PlotError> {
        let values = self.layout.iter_values();
        let scale = match self.range {
            Some(range) => ColorScale::fit(range.into_iter(), self.palette, self.is_logarithmic)
                .with_ticks_for(values.clone()),
            None => ColorScale::fit(values.clone(), self.palette, self.is_logarithmic),
        };
        self.layout.draw_cells(canvas, frame, scale)?;
        self.layout.draw_contours(canvas, frame, &self.contour_levels)?;
        self.layout.draw_borders(canvas, frame)?;
        overlays::draw_path(canvas, frame, &self.path)?;
        overlays::draw_samples(canvas, frame, &self.samples)?;
        self.layout.draw_labels(canvas, frame)?;

        if self.has_outline {
            frame.draw_outline(canvas)?;
        }
        frame.draw_ticks(canvas, [1.0, self.layout.grid.topology().row_spacing()], [1.0; 2])?;
        self.legend.draw(canvas, frame)?;
        let legend_explains_colors = !self.legend.has_markers && !self.legend.names.is_empty();
        if values.count() > 0 && !legend_explains_colors {
            frame.draw_color_bar(canvas, scale, &self.caption)?;
        }
        frame.draw_title(canvas, &self.title)
    }
}
