//! Contour lines over a lattice of cells, by marching triangles, in O(cells · levels) steps.

use std::collections::{BTreeMap, BTreeSet};
use std::vec::Vec;

use super::canvas::Point;

/// A cell's center, and the value there.
#[derive(Clone, Copy)]
pub(super) struct Vertex {
    pub position: Point,
    pub value: f64,
}

/// The segments along which the linearly interpolated value equals one of `levels`. `vertices` is
/// keyed by column and row.
pub(super) fn find_segments(
    vertices: &BTreeMap<[i32; 2], Vertex>,
    is_hexagonal: bool,
    levels: &[f64],
) -> Vec<[Point; 2]> {
    let mut segments = Vec::new();
    let quads: BTreeSet<[i32; 2]> =
        vertices.keys().flat_map(|&[x, y]| [[x, y], [x - 1, y]]).collect();
    for [x, y] in quads {
        let [a, b, c, d] = [[x, y], [x + 1, y], [x + 1, y + 1], [x, y + 1]];
        // On hexagons, the diagonal must join two adjacent cells.
        let triangles = if is_hexagonal && y % 2 == 0 {
            [[a, b, d], [b, c, d]]
        } else {
            [[a, b, c], [a, c, d]]
        };
        for triangle in triangles {
            let [Some(&a), Some(&b), Some(&c)] = triangle.map(|key| vertices.get(&key)) else {
                continue;
            };
            for &level in levels {
                let edges = [(a, b), (b, c), (c, a)].into_iter();
                let mut crossings =
                    edges.filter_map(|(start, end)| find_crossing(start, end, level));
                if let (Some(first), Some(second)) = (crossings.next(), crossings.next()) {
                    segments.push([first, second]);
                }
            }
        }
    }
    segments
}

/// The point between `start` and `end` at which the value equals `level`, if there is one.
fn find_crossing(start: Vertex, end: Vertex, level: f64) -> Option<Point> {
    if (start.value < level) == (end.value < level) {
        return None;
    }
    let fraction = (level - start.value) / (end.value - start.value);
    Some(
        [0, 1].map(|axis| {
            start.position[axis] + fraction * (end.position[axis] - start.position[axis])
        }),
    )
}
