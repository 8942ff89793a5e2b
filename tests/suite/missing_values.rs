//! Samples with missing values.

use std::assert_matches;

use rand::RngExt;
use somkit::Masked;
use somkit::prelude::*;

use crate::oracle;
use crate::support::*;

/// Replaces each value outside feature 0 by NaN with probability 0.2, and returns the NaN mask.
fn remove_random_values(values: &mut [f64], feature_count: usize) -> Vec<bool> {
    let rng = &mut make_rng(9);
    for row in values.chunks_mut(feature_count) {
        for value in &mut row[1..] {
            if rng.random_bool(0.2) {
                *value = f64::NAN;
            }
        }
    }
    values.iter().map(|value| value.is_nan()).collect()
}

/// Returns `sample` with each NaN replaced by the BMU's weight, and the BMU, by brute force.
fn impute_from_bmu(som: &DynSom<f64>, sample: &[f64]) -> (Vec<f64>, usize) {
    let impute_from = |node: usize| -> Vec<f64> {
        let pairs = sample.iter().zip(som.node(node));
        pairs.map(|(&value, &weight)| if value.is_nan() { weight } else { value }).collect()
    };
    // Non-negative floats have the same order as their bit patterns.
    let bmu = (0..som.grid().nodes())
        .min_by_key(|&node| oracle::compute_distance(&impute_from(node), som.node(node)).to_bits())
        .unwrap();
    (impute_from(bmu), bmu)
}

#[test]
fn search_ignores_missing_values_and_training_imputes_them_from_the_bmu() -> Result<(), Error> {
    for (width, height, dim) in [(4, 3, 2), (15, 12, 3), (7, 6, 19)] {
        let grid = make_rect_grid(width, height);
        let som = make_map(grid, &sample_uniform::<f64>(&mut make_rng(1), grid.nodes() * dim));
        let workspace = &mut DynWorkspace::new();
        let mut values = sample_uniform::<f64>(&mut make_rng(0), 100 * dim);
        let missing = remove_random_values(&mut values, dim);
        let unmasked = as_samples(&values, dim);
        let samples = Masked::new(&unmasked, &missing)?;
        assert_matches!(som.hits(&unmasked, workspace), Err(Error::NonFinite { .. }));

        let mut bmus = [Match::default(); 100];
        som.best_matches(&samples, &mut bmus, workspace)?;
        let mut imputed_values = Vec::new();
        for ((sample, missing), bmu) in values.chunks(dim).zip(missing.chunks(dim)).zip(bmus) {
            let (imputed, expected_node) = impute_from_bmu(&som, sample);
            imputed_values.extend_from_slice(&imputed);
            assert_eq!(som.fill_in(sample, missing)?, (imputed, bmu));
            assert_eq!(bmu.node, expected_node);
        }
        let p_matrix = som.p_matrix(&samples, bmus[0].distance, workspace)?;
        assert!(p_matrix[bmus[0].node] >= 1);
        assert!(p_matrix.iter().sum::<u64>() < 100 * grid.nodes() as u64);

        let mut batch = som.clone();
        batch.train(&samples, &Batch::new(1), .., workspace)?;
        let mut expected = som.clone();
        expected.train(&as_samples(&imputed_values, dim), &Batch::new(1), .., workspace)?;
        assert_eq!(batch, expected);

        let plan = Online::new(100).in_order();
        let mut online = som.clone();
        online.train(&samples, &plan, .., workspace)?;
        let mut expected = som;
        for (sample, step) in values.chunks(dim).zip(0..) {
            let (imputed, _) = impute_from_bmu(&expected, sample);
            expected.train(&[imputed], &plan, step..=step, workspace)?;
        }
        assert_eq!(online, expected);
    }
    Ok(())
}

#[test]
fn scalers_and_pca_init_ignore_missing_values() -> Result<(), Error> {
    let rows = [[10.0, 1.0], [f64::NAN, 2.0], [14.0, f64::NAN], [f64::NAN, 3.0]];
    let missing = rows.map(|row| row.map(f64::is_nan));
    let samples = Masked::new(&rows, missing.as_flattened())?;
    assert_eq!(Scaler::min_max(&samples)?, Scaler::new([10.0, 1.0], [4.0, 2.0])?);
    assert_eq!(
        Scaler::standard(&samples)?,
        Scaler::new([12.0, 2.0], [2.0, (2.0_f64 / 3.0).sqrt()])?
    );

    let mut som = DynSom::new(make_rect_grid(1, 1), 2)?;
    som.start_on_axes(&samples, &mut DynWorkspace::new())?;
    assert_eq!(som.weights(), [12.0, 2.0]);
    Ok(())
}

#[test]
fn sample_with_all_values_missing_is_an_error() -> Result<(), Error> {
    let som = DynSom::<f64>::new(make_rect_grid(2, 2), 2)?;
    let samples = Masked::new(&[[1.0, 2.0], [3.0, 4.0]], &[false, true, true, true])?;
    assert_eq!(som.hits(&samples, &mut DynWorkspace::new()), Err(Error::AllMissing { sample: 1 }));
    assert_eq!(som.fill_in(&[1.0, 2.0], &[true; 2]), Err(Error::AllMissing { sample: 0 }));
    assert_eq!(
        som.fill_in(&[1.0, f64::NAN], &[true, false]),
        Err(Error::NonFinite { sample: 0, feature: 1 })
    );
    Ok(())
}
