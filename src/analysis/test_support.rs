//! Fixtures for the unit tests of the analysis algorithms.

use std::vec::Vec;

use crate::base::{Grid, Topology};
use crate::data::Reader;
use crate::distance::{Codebook, Euclidean};
use crate::memory::Scratch;

const SCRATCH_BYTES: usize = 1 << 20;

/// Calls `test` with a Euclidean codebook of `nodes` on a rectangular grid with `grid_width`
/// columns, a reader of `samples` and enough scratch memory.
pub(super) fn run_with_codebook<const D: usize, R>(
    nodes: &[[f64; D]],
    grid_width: usize,
    samples: &[[f64; D]],
    test: impl FnOnce(&Codebook<'_, f64>, &mut Reader<'_, f64>, Scratch<'_>) -> R,
) -> R {
    let grid = Grid::new(grid_width, nodes.len() / grid_width, Topology::Rect).unwrap();
    let codebook: Codebook<'_, f64> = Codebook::new(nodes.as_flattened(), grid, D, &Euclidean);
    let mut values = [0.0; D];
    let mut present = [0.0; D];
    let buffers = [&mut values[..], &mut present[..]];
    let mut reader = Reader::new(&samples, D, codebook.limit(), None, buffers).unwrap();
    let mut bytes = std::vec![0; SCRATCH_BYTES];
    test(&codebook, &mut reader, Scratch::new(&mut bytes, &mut []))
}

/// The points 0, 1, ..., `count - 1` on a line.
pub(super) fn make_line(count: usize) -> Vec<[f64; 1]> {
    (0..count).map(|x| [x as f64]).collect()
}

/// The integer points of a `side` by `side` square, in row-major order.
pub(super) fn make_lattice(side: usize) -> Vec<[f64; 2]> {
    (0..side * side).map(|index| [(index % side) as f64, (index / side) as f64]).collect()
}
