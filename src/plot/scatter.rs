//! The scatter panel: nodes in feature space.

use std::string::String;
use std::vec::Vec;

use plotters::prelude::{DrawingBackend, RGBColor};

use super::canvas::{Canvas, FOREGROUND, Point};
use super::colors::{ColorScale, find_extent};
use super::frame::Frame;
use super::{Palette, PlotError, Value};
use crate::base::{Adjacency, Error, Grid, ParameterValue, PerNode, Scalar};
use crate::map::Map;

/// A scatter plot of the nodes over two of their features.
#[derive(Clone, Debug)]
pub struct Scatter {
    title: String,
    grid: Grid,
    points: Vec<Point>,
    values: Option<(Vec<f64>, Palette)>,
    axis_names: [String; 2],
    has_mesh: bool,
}

impl Scatter {
    /// The nodes of `map`, positioned by two of their `features`.
    ///
    /// # Errors
    ///
    /// If there is no such feature.
    pub fn nodes<M: Map + ?Sized>(
        title: impl Into<String>,
        map: &M,
        features: [usize; 2],
    ) -> Result<Self, Error> {
        for feature in features {
            Error::require(
                feature < map.features(),
                "features",
                ParameterValue::integer(feature),
                "less than the number of features",
            )?;
        }
        Ok(Self {
            title: title.into(),
            grid: map.grid(),
            points: map
                .weights()
                .chunks_exact(map.features())
                .map(|node| features.map(|feature| node[feature].as_f64()))
                .collect(),
            values: None,
            axis_names: features.map(|feature| std::format!("feature {feature}")),
            has_mesh: false,
        })
    }

    /// Colors the nodes by one value each.
    ///
    /// # Errors
    ///
    /// If there is not one value per node.
    pub fn colored_by<V: Value>(
        self,
        values: &(impl PerNode<V> + ?Sized),
        palette: Palette,
    ) -> Result<Self, Error> {
        let values = self.grid.check_per_node("values", values)?;
        Ok(Self {
            values: Some((values.iter().map(|value| value.to_number()).collect(), palette)),
            ..self
        })
    }

    /// Names the two axes.
    #[must_use]
    pub fn axis_names(self, x: impl Into<String>, y: impl Into<String>) -> Self {
        Self { axis_names: [x.into(), y.into()], ..self }
    }

    /// Joins the nodes whose cells share an edge.
    #[must_use]
    pub fn with_mesh(self) -> Self {
        Self { has_mesh: true, ..self }
    }

    pub(super) fn get_ranges(&self) -> [[f64; 2]; 2] {
        [0, 1].map(|axis| {
            let [low, high] =
                find_extent(self.points.iter().map(|point| point[axis])).unwrap_or_default();
            let margin = if low < high { 0.04 * (high - low) } else { low.abs().max(1.0) };
            [low - margin, high + margin]
        })
    }

    pub(super) fn draw<B: DrawingBackend>(
        &self,
        canvas: &Canvas<B>,
        frame: Frame,
    ) -> Result<(), PlotError> {
        const MESH_COLOR: RGBColor = RGBColor(190, 190, 190);
        let positions: Vec<Point> = self.points.iter().map(|&point| frame.to_page(point)).collect();
        if self.has_mesh {
            let grid = self.grid.with_adjacency(Adjacency::Four);
            for node in 0..grid.nodes() {
                for neighbor in grid.neighbors(node).filter(|&neighbor| neighbor > node) {
                    canvas.draw_line(&[positions[node], positions[neighbor]], MESH_COLOR, 0.4)?;
                }
            }
        }
        let radius = (100.0 / (positions.len() as f64).sqrt()).clamp(1.0, 4.0);
        if let Some((values, palette)) = &self.values {
            let scale = ColorScale::fit(values.iter().copied(), *palette, false);
            for (&position, &value) in positions.iter().zip(values) {
                canvas.fill_circle(position, radius, scale.get_color(value))?;
            }
            frame.draw_color_bar(canvas, scale, "")?;
        } else {
            for &position in &positions {
                canvas.fill_circle(position, radius, FOREGROUND)?;
            }
        }
        frame.draw_outline(canvas)?;
        frame.draw_ticks(canvas, [1.0; 2], [0.0; 2])?;
        frame.draw_axis_names(canvas, &self.axis_names)?;
        frame.draw_title(canvas, &self.title)
    }
}
