//! Greedy label placement: each label takes the first of nine positions around its node that is
//! inside the frame and overlaps no earlier label. It takes O(n²) steps for `n` labels.

use std::vec::Vec;

use plotters::prelude::{DrawingBackend, WHITE};
use plotters::style::text_anchor::HPos;

use super::PlotError;
use super::canvas::{Canvas, Point, measure_text};
use super::frame::{Frame, SMALL_FONT_SIZE};

const PADDING: f64 = 1.5;

/// Centered text leaves space for descenders, which most labels lack. It is moved down by this
/// fraction of the font size.
const BASELINE_SHIFT: f64 = 0.08;

/// The first of these sizes at which all labels fit is used.
const FONT_SIZES: [f64; 4] = [SMALL_FONT_SIZE, 10.0, 8.0, 6.0];

/// The candidate offsets of a label from its node, in line heights.
const CANDIDATE_OFFSETS: [Point; 9] = [
    [0.0, 0.0],
    [0.0, -1.0],
    [0.0, 1.0],
    [-1.0, 0.0],
    [1.0, 0.0],
    [-1.0, -1.0],
    [1.0, 1.0],
    [1.0, -1.0],
    [-1.0, 1.0],
];

#[derive(Clone, Copy)]
struct BoundingBox {
    min: Point,
    max: Point,
}

impl BoundingBox {
    fn overlaps(&self, other: &Self) -> bool {
        (0..2).all(|axis| self.min[axis] < other.max[axis] && other.min[axis] < self.max[axis])
    }
}

/// Draws each label on a white background, which is legible on any color. A label that does not
/// fit even at the smallest size is omitted.
pub(super) fn draw_labels<B: DrawingBackend>(
    canvas: &Canvas<B>,
    frame: Frame,
    labels: &[(Point, &str)],
) -> Result<(), PlotError> {
    let [larger_sizes @ .., min_size] = FONT_SIZES;
    let fits =
        |&font_size: &f64| lay_out_labels(frame, labels, font_size).iter().all(Option::is_some);
    let font_size = larger_sizes.into_iter().find(fits).unwrap_or(min_size);

    for (bounds, (_, text)) in lay_out_labels(frame, labels, font_size).into_iter().zip(labels) {
        let Some(BoundingBox { min, max }) = bounds else { continue };
        let center =
            [min[0].midpoint(max[0]), min[1].midpoint(max[1]) + BASELINE_SHIFT * font_size];
        canvas.fill_rectangle([min, max], WHITE)?;
        canvas.draw_text(text, center, font_size, HPos::Center)?;
    }
    Ok(())
}

fn lay_out_labels(
    frame: Frame,
    labels: &[(Point, &str)],
    font_size: f64,
) -> Vec<Option<BoundingBox>> {
    let line_height = font_size + 1.0;
    let mut boxes: Vec<Option<BoundingBox>> = Vec::new();
    for &(node_center, text) in labels {
        let size = [measure_text(text, font_size) + 2.0 * PADDING, font_size];
        let get_box = |offset: &Point| {
            let min = [0, 1].map(|axis| {
                let preferred = node_center[axis] + offset[axis] * line_height - size[axis] / 2.0;
                let frame_min = frame.top_left[axis];
                preferred.min(frame_min + frame.size[axis] - size[axis]).max(frame_min)
            });
            BoundingBox { min, max: [min[0] + size[0], min[1] + size[1]] }
        };
        let is_free = |candidate: &BoundingBox| {
            !boxes.iter().flatten().any(|other| candidate.overlaps(other))
        };
        let free_box = CANDIDATE_OFFSETS.iter().map(get_box).find(is_free);
        boxes.push(free_box);
    }
    boxes
}
