//! What is drawn over a heat map's cells: cluster borders, sample markers and a path.

use core::cmp::Reverse;
use std::collections::BTreeMap;
use std::vec::Vec;

use plotters::prelude::{BLACK, DrawingBackend, WHITE};

use super::canvas::{Canvas, Point};
use super::colors::ColorScale;
use super::frame::Frame;
use super::legend::draw_marker;
use super::{Palette, PlotError};

// Beyond these counts, markers and path segments are subsampled at a constant stride.
const MAX_MARKERS: usize = 4000;
const MAX_PATH_SEGMENTS: usize = 2000;

/// Cells share an edge if their centers are 1 apart, up to rounding.
const MAX_NEIGHBOR_DISTANCE: f64 = 1.01;

/// Draws the edges between clusters. `cells` maps a column and row to a center and a cluster.
pub(super) fn draw_borders<B: DrawingBackend>(
    canvas: &Canvas<B>,
    frame: Frame,
    cells: &BTreeMap<[i32; 2], (Point, u32)>,
    edge_length: f64,
) -> Result<(), PlotError> {
    let mut edges = Vec::new();
    for (&[x, y], &(center, cluster)) in cells {
        for key in [[x + 1, y], [x - 1, y + 1], [x, y + 1], [x + 1, y + 1]] {
            let Some(&(other_center, other_cluster)) = cells.get(&key) else { continue };
            let dx = other_center[0] - center[0];
            let dy = other_center[1] - center[1];
            if other_cluster != cluster && dx.hypot(dy) < MAX_NEIGHBOR_DISTANCE {
                // The edge is the perpendicular bisector of the line between the centers.
                edges.push([-1.0, 1.0].map(|sign| {
                    let end_x = center[0] + (dx - sign * dy * edge_length) / 2.0;
                    let end_y = center[1] + (dy + sign * dx * edge_length) / 2.0;
                    frame.to_page([end_x, end_y])
                }));
            }
        }
    }
    // A black line with a white outline is visible on any color.
    for (color, width) in [(WHITE, 2.3), (BLACK, 1.0)] {
        for edge in &edges {
            canvas.draw_line(edge, color, width)?;
        }
    }
    Ok(())
}

/// Draws a marker for each position and class in `samples`.
pub(super) fn draw_samples<B: DrawingBackend>(
    canvas: &Canvas<B>,
    frame: Frame,
    samples: &[(Point, usize)],
) -> Result<(), PlotError> {
    let mut classes: BTreeMap<usize, Vec<Point>> = BTreeMap::new();
    for &(position, class) in samples {
        classes.entry(class).or_default().push(position);
    }
    // One stride for all classes keeps their proportions, and each class keeps a marker.
    let stride = samples.len().div_ceil(MAX_MARKERS);
    let mut markers = Vec::new();
    for (&class, positions) in &classes {
        markers.extend(positions.iter().step_by(stride).map(|&position| (position, class)));
    }
    // Rare classes are drawn last, and so on top.
    markers.sort_by_key(|(_, class)| Reverse(classes[class].len()));
    let radius = (frame.side / 6.0 / (markers.len() as f64).sqrt()).clamp(1.2, 3.5);
    for (position, class) in markers {
        draw_marker(canvas, frame.to_page(position), radius, class)?;
    }
    Ok(())
}

/// Draws a polyline from dark to bright, with a ring at its start and a dot at its end.
pub(super) fn draw_path<B: DrawingBackend>(
    canvas: &Canvas<B>,
    frame: Frame,
    positions: &[Point],
) -> Result<(), PlotError> {
    let Some(last) = positions.last() else { return Ok(()) };
    let stride = positions.len().div_ceil(MAX_PATH_SEGMENTS);
    let subsample = positions.iter().step_by(stride).chain([last]);
    let points: Vec<Point> = subsample.map(|&position| frame.to_page(position)).collect();
    let scale = ColorScale::fit([0.0, points.len() as f64].into_iter(), Palette::Viridis, false);
    for (index, segment) in points.array_windows::<2>().enumerate() {
        canvas.draw_line(segment, scale.get_color(index as f64), 1.0)?;
    }
    for (point, fill) in [(points[0], WHITE), (frame.to_page(*last), BLACK)] {
        canvas.fill_circle(point, 5.5, WHITE)?;
        canvas.fill_circle(point, 4.5, BLACK)?;
        canvas.fill_circle(point, 3.0, fill)?;
    }
    Ok(())
}
