//! Codebook initialization (PCA, from samples, and uniform), and the scaling that precedes it.

use somkit::prelude::*;

use crate::support::*;

const STANDARD_DEVIATIONS: [f64; 3] = [1.0, 5.0, 0.2];

/// Returns the 8 corners of a box. Each feature has the mean `offset`, and `scale` times its
/// entry in `STANDARD_DEVIATIONS` as its standard deviation.
fn make_box_corners(scale: f64, offset: f64) -> Vec<[f64; 3]> {
    let make_corner = |sign_bits: usize| {
        std::array::from_fn(|axis| {
            let sign = if sign_bits >> axis & 1 == 1 { 1.0 } else { -1.0 };
            offset + scale * STANDARD_DEVIATIONS[axis] * sign
        })
    };
    (0..8).map(make_corner).collect()
}

#[test]
fn pca_init_aligns_the_longer_side_with_the_first_component_at_any_scale() -> Result<(), Error> {
    // The nodes span two standard deviations on each side of the mean.
    let to_z_score = |index: usize, side_len: usize| {
        if side_len == 1 { 0.0 } else { 4.0 * index as f64 / (side_len - 1) as f64 - 2.0 }
    };
    for (scale, offset) in [(1.0, 0.0), (1e-6, 0.0), (1e100, 0.0), (3.0, 1e6)] {
        for (width, height) in [(5, 3), (3, 5), (1, 4), (4, 1), (1, 1)] {
            let mut som = DynSom::new(make_rect_grid(width, height), 3)?;
            som.start_on_axes(&make_box_corners(scale, offset), &mut DynWorkspace::new())?;

            let mut expected = Vec::new();
            for node in 0..width * height {
                let x = to_z_score(node % width, width);
                let y = to_z_score(node / width, height);
                let (major, minor) = if width >= height { (x, y) } else { (y, x) };
                expected.extend([minor, 5.0 * major, 0.0].map(|value| offset + scale * value));
            }
            assert_close(som.weights(), &expected, 1e-3 * scale, (scale, width, height));
        }
    }
    Ok(())
}

#[test]
fn random_init_stays_within_the_data_range_and_is_reproducible() -> Result<(), Error> {
    let samples = make_box_corners(1.0, 10.0);
    let workspace = &mut DynWorkspace::new();
    let mut maps = Vec::new();
    for seed in [1, 1, 2] {
        let mut som = DynSom::new(make_rect_grid(4, 2), 3)?;
        som.start_from_samples(&samples, &mut make_rng(seed), workspace)?;
        assert!(samples.iter().all(|sample| som.nearest(sample).unwrap().distance == 0.0));

        som.start_at_random(&samples, &mut make_rng(seed), workspace)?;
        for (weight, &half_range) in som.weights().iter().zip(STANDARD_DEVIATIONS.iter().cycle()) {
            assert!((weight - 10.0).abs() <= half_range);
        }
        maps.push(som);
    }
    assert_eq!(maps[0], maps[1]);
    assert_ne!(maps[0], maps[2]);
    Ok(())
}

#[test]
fn standard_and_min_max_scalers_transform_and_invert() -> Result<(), Error> {
    let samples = make_box_corners(2.0, 100.0);
    let standard = Scaler::standard(&samples)?;
    let min_max = Scaler::min_max(&samples)?;
    assert_close(standard.scales(), &[2.0, 10.0, 0.4], 1e-12, ());
    assert_close(&standard.transform(&samples[1])?, &[1.0, -1.0, -1.0], 1e-12, ());
    assert_eq!(min_max.transform(&samples[1])?, [1.0, 0.0, 0.0]);
    for scaler in [standard, min_max] {
        assert_close(&scaler.inverse(&scaler.transform(&samples[5])?)?, &samples[5], 1e-12, ());
    }
    Ok(())
}
