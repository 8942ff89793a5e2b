//! User-defined metrics, and built-in metrics with a nonlinear update rule.

use std::{array, assert_matches};

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use somkit::distance::{Bounds, Cosine, Periodic};
use somkit::prelude::*;
use somkit::{CompactWorkspace, Distance, Lanes, Masked, Pair, Plan};

/// A monotone metric whose per-feature term saturates, so that many distances tie.
#[derive(Clone, Copy, Debug)]
pub enum SaturatingMetric {
    /// The term is twice the absolute difference, up to this maximum.
    Capped(f32),
    /// The term is the absolute difference if that is below 1, and otherwise infinite.
    Infinite,
}

impl Distance<f32> for SaturatingMetric {
    fn score<P: Pair<f32>>(&self, pair: &P) -> P::Lanes {
        pair.sum(|a, b| {
            let difference = (a - b).abs();
            match *self {
                Self::Capped(max_term) => (difference * 2.0).min(a.constant(max_term)),
                Self::Infinite => {
                    difference.if_below(a.constant(1.0), difference, a.constant(f32::INFINITY))
                }
            }
        })
    }

    fn bounds(&self) -> Bounds<'_, f32> {
        Bounds::Monotone
    }
}

#[test]
fn indexed_search_matches_a_linear_scan_for_saturating_metrics() -> Result<(), Error> {
    let rng = &mut Pcg64::seed_from_u64(0);
    for metric in [SaturatingMetric::Capped(0.5), SaturatingMetric::Infinite] {
        let mut som = Som::<f32, 8, 6, 3, _>::with_metric(Topology::Rect, metric)?;
        let codebook: [f32; 144] = array::from_fn(|_| rng.random_range(0.0..3.0));
        som.set_weights(&codebook)?;
        let distant_rows = [[9.0; 3]; 640];
        let random_rows = array::from_fn(|_| array::from_fn(|_| rng.random_range(0.0..3.0)));
        // A `CompactWorkspace` has no search index.
        for rows in [distant_rows, random_rows] {
            assert_eq!(
                som.sdh_sweep(&rows, [1, 5], &mut Workspace::new())?,
                som.sdh_sweep(&rows, [1, 5], &mut CompactWorkspace::new())?
            );
            assert_eq!(
                som.hits(&rows, &mut Workspace::new())?,
                som.hits(&rows, &mut CompactWorkspace::new())?
            );
        }
    }
    Ok(())
}

/// Angular distance in degrees. It keeps the default linear update rule, which is wrong for it.
struct AngularMetric;

impl Distance<f32> for AngularMetric {
    fn score<P: Pair<f32>>(&self, pair: &P) -> P::Lanes {
        pair.sum(|a, b| (a - b).abs().min(((a - b).abs() - 360.0).abs()))
    }
}

#[test]
fn training_on_angles_gives_the_circular_mean_or_an_error() -> Result<(), Error> {
    let rows = [[359.0], [1.0]];
    let plan = Batch::default();
    let mut periodic =
        Som::<f32, 1, 1, 1, _>::with_metric(Topology::Rect, Periodic::new([360.0])?)?;
    periodic.fit(&rows, &plan, &mut Workspace::new())?;
    assert!(periodic.nearest(&[0.0])?.distance < 1e-3);

    let mut custom = Som::<f32, 1, 1, 1, _>::with_metric(Topology::Rect, AngularMetric)?;
    custom.set_weights(&[359.0])?;
    let batch_result = custom.fit(&rows, &plan, &mut Workspace::new());
    assert_matches!(batch_result, Err(Error::Parameter { name: "metric", .. }));
    let online_result = custom.learn(&[1.0], &Online::new(9), 0);
    assert_matches!(online_result, Err(Error::Parameter { name: "metric", .. }));
    assert_eq!(custom.weights(), [359.0]);
    Ok(())
}

#[test]
fn periodic_metric_across_the_wraparound_matches_euclidean_on_shifted_angles() -> Result<(), Error>
{
    fn check_plan(plan: &impl Plan) -> Result<(), Error> {
        let rng = &mut Pcg64::seed_from_u64(0);
        let workspace = &mut Workspace::new();
        let centers = [[0.0, 355.0], [350.0, 40.0], [30.0, 5.0], [320.0, 320.0]];
        let rows: [[f32; 2]; 800] = array::from_fn(|row| {
            centers[row % 4].map(|center| (center + 360.0 + rng.random_range(-12.0..12.0)) % 360.0)
        });
        let shifted_rows = rows.map(|row| row.map(|angle| (angle + 180.0) % 360.0));
        let mut periodic =
            Som::<f32, 8, 8, 2, _>::with_metric(Topology::Hex, Periodic::new([360.0; 2])?)?;
        let mut euclidean = Som::<f32, 8, 8, 2>::new(Topology::Hex);
        periodic.fit(&rows, plan, workspace)?;
        euclidean.fit(&shifted_rows, plan, workspace)?;
        let error_ratio = periodic.quantization_error(&rows, workspace)?
            / euclidean.quantization_error(&shifted_rows, workspace)?;
        assert!((error_ratio - 1.0).abs() < 0.1, "{error_ratio}");
        Ok(())
    }
    check_plan(&Batch::default())?;
    check_plan(&Online::new(4000))
}

#[test]
fn cosine_training_is_invariant_to_row_norms() -> Result<(), Error> {
    fn check_plan(plan: &impl Plan) -> Result<(), Error> {
        let rng = &mut Pcg64::seed_from_u64(0);
        let rows: [[f32; 3]; 200] =
            array::from_fn(|_| array::from_fn(|_| rng.random_range(-1.0..1.0)));
        // Scaling by a power of two is exact, so the normalized rows are bit-identical.
        let scaled_rows = rows.map(|row| {
            let factor = (1 << rng.random_range(0..20)) as f32;
            row.map(|value| value * factor)
        });
        let mut expected =
            Som::<f32, 4, 3, 3, _>::from_nodes(Topology::Rect, Cosine, [[[0.0; 3]; 4]; 3]);
        let mut actual = expected.clone();
        expected.fit(&rows, plan, &mut Workspace::new())?;
        actual.fit(&scaled_rows, plan, &mut Workspace::new())?;
        assert_eq!(actual, expected);
        Ok(())
    }
    check_plan(&Batch::default())?;
    check_plan(&Online::new(500))
}

#[test]
fn search_and_imputation_agree_on_cosine_distance_with_a_missing_value() -> Result<(), Error> {
    let som = Som::<f32, 1, 1, 3, _>::from_nodes(Topology::Rect, Cosine, [[[1.0, 0.0, 10.0]]]);
    let rows = [[0.0, 1.0, 0.0]];
    let missing = [false, false, true];
    let expected = Match { node: 0, distance: 1.0 };

    let mut bmus = [Match::default()];
    som.best_matches(&Masked::new(&rows, &missing)?, &mut bmus, &mut Workspace::new())?;
    assert_eq!(bmus, [expected]);
    let (_, imputation_bmu) = som.fill_in(&rows[0], &missing)?;
    assert_eq!(imputation_bmu, expected);
    Ok(())
}

/// A metric whose term for two equal values is `(0 / 0).max(0)`.
struct NanTermMetric;

impl Distance<f32> for NanTermMetric {
    fn score<P: Pair<f32>>(&self, pair: &P) -> P::Lanes {
        pair.sum(|a, b| ((a - b) / (a - b).abs()).max(a.constant(0.0)))
    }
}

#[test]
fn max_treats_nan_identically_in_scalar_and_simd_code() -> Result<(), Error> {
    let som = Som::<f32, 9, 1, 1, _>::with_metric(Topology::Rect, NanTermMetric)?;
    assert_eq!(som.nearest(&[0.0])?.distance, 0.0);
    assert_eq!(NanTermMetric.between(&[0.0], &[0.0])?, 0.0);
    Ok(())
}
