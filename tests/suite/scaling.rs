//! The robust scaler, and its streaming form.

use rand::RngExt;
use somkit::prelude::*;
use somkit::{RunningScaler, Samples};

use crate::support::*;

/// Returns the `[offset, scale]` of a robust scaler fitted to one feature.
fn fit_robust_scaler(values: &[f64]) -> [f64; 2] {
    let scaler = Scaler::robust(&as_samples(values, 1)).unwrap();
    [scaler.offsets()[0], scaler.scales()[0]]
}

#[test]
fn robust_scaler_matches_standard_scaler_on_clean_data_in_any_order() -> Result<(), Error> {
    let rng = &mut make_rng(0);
    // Each function transforms standard normal noise: to a large offset, two equal modes, a minor
    // mode, a log-normal distribution, and a Boolean flag.
    let distributions: [fn(f64, usize) -> f64; 5] = [
        |noise, _| 101_325.0 + 5.0 * noise,
        |noise, row| noise + 500.0 * (row % 2) as f64,
        |noise, row| noise + if row % 20 == 0 { 80.0 } else { 0.0 },
        |noise, _| (0.4 * noise).exp(),
        |noise, _| f64::from(noise > 0.7),
    ];
    for transform in distributions {
        for len in [3, 200, 5000] {
            let values: Vec<f64> = (0..len).map(|row| transform(sample_normal(rng), row)).collect();
            let standard = Scaler::standard(&as_samples(&values, 1))?;
            let mut sorted = values.clone();
            sorted.sort_by(f64::total_cmp);
            for values in [values, sorted] {
                let [offset, scale] = fit_robust_scaler(&values);
                let context = format!("len {len}: offset {offset}, scale {scale}, {standard:?}");
                assert!((offset - standard.offsets()[0]).abs() < 0.02 * scale, "{context}");
                assert!((scale / standard.scales()[0] - 1.0).abs() < 0.03, "{context}");
            }
        }
    }
    Ok(())
}

#[test]
fn outliers_do_not_affect_the_scaler_and_are_reported() -> Result<(), Error> {
    let rng = &mut make_rng(1);
    let clean: Vec<f64> = (0..1000).map(|_| 20.0 + 0.01 * sample_normal(rng)).collect();
    let expected = fit_robust_scaler(&clean);
    let scattered: Vec<f64> = (0..15).map(|_| rng.random_range(-1e9..1e9)).collect();
    for outliers in [&[9999.0][..], &[-32_768.0, 8_388_607.0, 1e30, 0.0], &[9999.0; 90], &scattered]
    {
        for index in [0, 500, 1000] {
            let values = [&clean[..index], outliers, &clean[index..]].concat();
            assert_close(&fit_robust_scaler(&values), &expected, 1e-9, "offset and scale");

            let samples = as_samples(&values, 1);
            let mut reported_rows = Vec::new();
            Scaler::robust(&samples)?.far_out(&samples, |row, _| reported_rows.push(row))?;
            assert!(reported_rows.into_iter().eq(index..index + outliers.len()));
        }
    }
    Ok(())
}

#[test]
fn outliers_at_the_start_of_a_stream_do_not_set_the_scale() {
    for seed in 0..10 {
        for outlier_count in [12, 20, 80] {
            let rng = &mut make_rng(seed);
            let mut values: Vec<f64> =
                (0..outlier_count).map(|_| rng.random_range(-3e4..3e4)).collect();
            values.extend((0..5000).map(|_| 20.0 + sample_normal(rng)));
            let [offset, scale] = fit_robust_scaler(&values);
            assert!(
                (offset - 20.0).abs() < 0.1 && (scale - 1.0).abs() < 0.1,
                "seed {seed}, {outlier_count} outliers: offset {offset}, scale {scale}"
            );
        }
    }
}

#[test]
fn rare_flag_or_stuck_channel_has_a_z_score_of_at_most_4() {
    for (common, rare, rare_count) in
        [(0.0, 1.0, 10), (2048.0, 2049.0, 3), (0.0, 1e6, 1), (4_000_123_456.0, 0.0, 0)]
    {
        let values = [vec![common; 20_000], vec![rare; rare_count]].concat();
        let [offset, scale] = fit_robust_scaler(&values);
        assert!(values.iter().all(|value| (value - offset).abs() <= 4.001 * scale));
        assert!((rare_count == 0 && scale == 1.0) || (rare - common) / scale > 3.9);
    }
}

#[test]
fn variation_of_a_few_ulps_at_a_large_offset_is_scaled() -> Result<(), Error> {
    let rows = [[1.7e12_f32], [1.7e12 + 262_144.0]];
    for scaler in [Scaler::standard(&rows)?, Scaler::robust(&rows)?] {
        assert!(rows.iter().all(|row| scaler.transform(row).unwrap()[0].abs() <= 1.0));
    }
    Ok(())
}

#[test]
fn running_scaler_is_bit_identical_across_chunks_and_restores() -> Result<(), Error> {
    let rng = &mut make_rng(2);
    // Feature 1 alternates between two levels, so a subsample with an even stride has only one.
    let sample_row =
        |row| [sample_student_t(rng), 1000.0 * f64::from(row % 2) + 0.01 * sample_normal(rng)];
    let rows: Vec<[f64; 2]> = (0..4000).map(sample_row).collect();
    let mut running = RunningScaler::<[f64; 2]>::new(2)?;
    let buffer = &mut [0; 1100];
    assert_eq!(running.scaler(), Err(Error::NoSamples));
    for chunk in rows.chunks(333) {
        running.add(chunk)?;
        assert_eq!(
            running.add(&[[1.0; 2], [0.0, f64::NAN]]),
            Err(Error::NonFinite { sample: 1, feature: 1 })
        );
        let bytes = running.save(buffer)?;
        running = RunningScaler::new(2)?;
        running.restore(bytes)?;
    }
    assert_eq!(running.scaler(), Scaler::robust(&rows));
    assert_eq!(running.scaler()?.scales()[1].round(), 500.0);
    Ok(())
}

#[test]
fn compression_limits_outliers_but_preserves_non_finite_values() -> Result<(), Error> {
    let scaler = Scaler::new([1.0], [0.5])?;
    let samples = [[2.0], [5.0], [9.0], [13.0], [-31.0], [f32::MIN], [f32::INFINITY]];
    let mut compressed = [0.0; 7];
    scaler.apply(&samples).tamed().read(0..7, &mut compressed)?;
    assert_eq!(compressed, [2.0, 8.0, 12.0, 14.0, -20.0, -516.0, f32::INFINITY]);
    Ok(())
}

#[test]
fn compression_is_monotone_and_invertible() -> Result<(), Error> {
    let scaler = Scaler::new([0.0], [1.0])?;
    let mut previous = 0.0;
    for step in 0..1500 {
        let value = 0.01 * 1.05_f64.powi(step);
        let [compressed] = scaler.transform_compressed(&[value])?;
        assert!(compressed > previous, "{value}");
        assert_eq!(scaler.transform_compressed(&[-value])?, [-compressed]);
        let [restored] = scaler.inverse_compressed(&[compressed])?;
        assert!((restored / value - 1.0).abs() < 1e-13, "{value} became {restored}");
        previous = compressed;
    }
    Ok(())
}

#[test]
fn distant_clusters_stay_distinct_at_their_own_values() -> Result<(), Error> {
    for levels in [[20.0, 120.0, 400.0], [20.0, 3000.0, 9999.0], [20.0, -80.0, -500.0]] {
        let rng = &mut make_rng(0);
        let get_level = |row: usize| levels[[1, 2].get(row % 110).copied().unwrap_or(0)];
        let rows: Vec<[f64; 2]> = (0..5000)
            .map(|row| [get_level(row) + 2.0 * sample_normal(rng), sample_normal(rng)])
            .collect();
        let fitted = ScaledSom::fit(&rows)?;
        let map = ScaledSom::<f64>::from_bytes(&fitted.to_bytes())?;
        assert_eq!(map, fitted);
        // The neighborhood pulls the nodes of the middle cluster toward the outer one.
        for (level, tolerance) in [(&levels[1], 0.2), (&levels[2], 0.1)] {
            let node_level = map.node(map.nearest(&[*level, 0.0])?.node)[0];
            assert!((node_level / level - 1.0).abs() < tolerance, "{level}: {node_level}");
        }
    }
    Ok(())
}

#[test]
fn a_map_from_linear_parts_is_stored_and_queried_without_compression() -> Result<(), Error> {
    let som = make_map(make_rect_grid(2, 1), &[0.0, 100.0]);
    let map = ScaledSom::<f64>::from_parts(Scaler::new(vec![0.0], vec![1.0])?, som)?;
    let loaded = ScaledSom::<f64>::from_bytes(&map.to_bytes())?;
    assert_eq!(loaded.weights(), [0.0, 100.0]);
    assert_eq!(loaded.nearest(&[90.0])?, Match { node: 1, distance: 10.0 });
    Ok(())
}
