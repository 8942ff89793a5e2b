//! A sample's continuous position on the grid, by least-squares interpolation around its BMU.
//!
//! The law of cosines projects the sample onto each edge from the BMU to a neighbor, using only
//! distances. The offset from the BMU is the least-squares fit to those projections, which is exact
//! where the nodes form a regular lattice. Each sample costs one BMU search and at most 13
//! distances.

use nalgebra::{Matrix2, Vector2};

use crate::base::{Adjacency, Error, Float, Scalar, square};
use crate::data::Reader;
use crate::distance::{Codebook, MetricRef};
use crate::memory::Scratch;
use crate::search::bulk;

/// The edge directions are collinear if their Gram determinant is at most this. Any two directions
/// that are not collinear give at least 3/4.
const MAX_COLLINEAR_DETERMINANT: f64 = 0.1;

/// Writes each sample's `[x, y]` to `positions`.
pub(crate) fn compute_positions<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    reader: &mut Reader<'_, T>,
    scratch: Scratch<'_>,
    positions: &mut [[f64; 2]],
) -> Result<(), Error> {
    bulk::for_each_block(codebook, reader, 1, scratch, &mut |block| {
        for (row, &bmu) in block.node_indices.iter().enumerate() {
            let sample = codebook.row(block.rows.values, row);
            positions[block.first_sample + row] =
                interpolate_position(codebook, sample, bmu as usize);
        }
    })
}

/// The position of `sample`, at most half a cell from `bmu` on each axis.
fn interpolate_position<T: Float, K: MetricRef<T>>(
    codebook: &Codebook<'_, T, K>,
    sample: &[T],
    bmu: usize,
) -> [f64; 2] {
    let grid = codebook.grid;
    let topology = grid.topology();
    let (x, y) = grid.coordinates(bmu);
    let center = Vector2::from(grid.position(bmu));
    let squared_distance = |vector: &[T], node: usize| {
        square(codebook.distance(codebook.score(vector, None, node)).as_f64())
    };
    let squared_to_bmu = squared_distance(sample, bmu);

    // The normal equations are `gram * offset = rhs`.
    let mut gram = Matrix2::<f64>::zeros();
    let mut rhs = Vector2::zeros();
    for ([dx, dy], neighbor) in grid.with_adjacency(Adjacency::Four).neighbors_with_offsets(bmu) {
        let squared_edge = squared_distance(codebook.node(bmu), neighbor);
        if squared_edge > 0.0 {
            // The neighbor's position is not wrapped, so this is also a unit vector on a torus.
            let direction =
                Vector2::from(topology.position(x as isize + dx, y as isize + dy)) - center;
            let squared_to_neighbor = squared_distance(sample, neighbor);
            let projection =
                (squared_to_bmu - squared_to_neighbor + squared_edge) / (2.0 * squared_edge);
            gram += direction * direction.transpose();
            rhs += direction * projection.clamp(-1.0, 1.0);
        }
    }

    let determinant = gram.m11 * gram.m22 - square(gram.m12);
    let offset = if determinant > MAX_COLLINEAR_DETERMINANT {
        let adjugate = Matrix2::new(gram.m22, -gram.m12, -gram.m12, gram.m11);
        adjugate * rhs / determinant
    } else {
        // The edges are collinear, so the offset is along their line.
        rhs / gram.trace().max(1.0)
    };
    let max_y_offset = topology.row_spacing() / 2.0;
    [center.x + offset.x.clamp(-0.5, 0.5), center.y + offset.y.clamp(-max_y_offset, max_y_offset)]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::test_support::{make_lattice, run_with_codebook};

    fn compute_position(nodes: &[[f64; 2]], width: usize, sample: [f64; 2]) -> Vector2<f64> {
        let mut positions = [[0.0; 2]];
        run_with_codebook(nodes, width, &[sample], |codebook, reader, scratch| {
            compute_positions(codebook, reader, scratch, &mut positions)
        })
        .unwrap();
        positions[0].into()
    }

    #[test]
    fn position_is_exact_on_a_regular_lattice() {
        for sample in [[1.25, 2.375], [0.1, 0.2], [3.0, 1.6]] {
            let error = compute_position(&make_lattice(4), 4, sample) - Vector2::from(sample);
            assert!(error.amax() < 1e-12, "{sample:?}");
        }
    }

    #[test]
    fn position_on_a_single_row_is_the_projection_onto_it() {
        let position = compute_position(&make_lattice(4)[..4], 4, [1.25, 3.0]);
        assert!((position - Vector2::new(1.25, 0.0)).amax() < 1e-12);
    }
}
