//! A small const-sized map has its own instance of the kernels. It must give the same results as a
//! runtime-sized map, bit for bit.

use somkit::distance::{Cosine, Euclidean, Manhattan};
use somkit::prelude::*;
use somkit::{Adjacency, Distance};

use crate::support::*;

fn compare_with_runtime_size<const W: usize, const H: usize, const D: usize>(
    metric: impl Distance<f32> + Clone,
) -> Result<(), Error> {
    let rng = &mut make_rng(0);
    // Few distinct values make many ties.
    let mut sample_values = |len: usize| -> Vec<f32> {
        sample_uniform::<f32>(rng, len).iter().map(|value| (3.0 * value).round() + 0.5).collect()
    };
    for topology in [Topology::Rect, Topology::Hex, Topology::RectTorus, Topology::HexTorus] {
        for adjacency in [Adjacency::Four, Adjacency::Eight] {
            let Ok(grid) = Grid::new(W, H, topology) else { continue };
            let weights = sample_values(W * H * D);
            let mut expected =
                DynSom::with_metric(grid.with_adjacency(adjacency), D, metric.clone())?;
            expected.set_weights(&weights)?;
            let mut actual = Som::<f32, W, H, D, _>::with_metric(topology, metric.clone())?;
            actual.set_adjacency(adjacency);
            actual.set_weights(&weights)?;

            let values = sample_values(40 * D);
            let samples = values.as_chunks::<D>().0;
            let mut bmus = [Match::default(); 40];
            actual.best_matches(samples, &mut bmus, &mut DynWorkspace::new())?;
            for (sample, bmu) in samples.iter().zip(bmus) {
                // A top-2 search shares no minimum search with `nearest`.
                assert_eq!(bmu, expected.nearest_units::<2>(sample)?[0], "{W}x{H}x{D}");
                assert_eq!(bmu, actual.nearest(sample)?, "{W}x{H}x{D}");
            }

            let plan = Online::new(40);
            for (step, sample) in (0..).zip(samples) {
                let expected_bmu = expected.learn(sample, &plan, step)?;
                assert_eq!(actual.learn(sample, &plan, step)?, expected_bmu, "{W}x{H}x{D}");
            }
            assert_eq!(actual.weights(), expected.weights(), "{W}x{H}x{D}, {topology:?}");
            let heights = actual.u_matrix();
            assert_eq!(heights.values(), expected.u_matrix().values(), "{W}x{H}x{D}, {topology:?}");
        }
    }
    Ok(())
}

#[test]
fn small_maps_match_runtime_sized_maps() -> Result<(), Error> {
    compare_with_runtime_size::<3, 2, 2>(Euclidean)?;
    compare_with_runtime_size::<1, 10, 1>(Euclidean)?;
    compare_with_runtime_size::<9, 4, 3>(Euclidean)?;
    compare_with_runtime_size::<19, 3, 7>(Manhattan)?;
    compare_with_runtime_size::<5, 4, 11>(Cosine)
}

#[test]
fn a_short_call_names_its_invalid_sample() {
    let som = Som::<f32, 4, 4, 2>::new(Topology::Rect);
    let result = som.best_units(&[[0.0, 0.0], [0.0, f32::NAN]], &mut [0; 2], &mut Workspace::new());
    assert_eq!(result, Err(Error::NonFinite { sample: 1, feature: 1 }));
}
