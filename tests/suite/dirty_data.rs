//! Robustness to sentinel values, stuck channels, rare classes and outliers.

use somkit::analysis::Merge;
use somkit::prelude::*;
use somkit::{Masked, Weight};

use crate::support::*;

fn sample_normal_rows(seed: u64, row_count: usize, feature_count: usize) -> Vec<Vec<f32>> {
    let rng = &mut make_rng(seed);
    let sample_row = |_| (0..feature_count).map(|_| sample_normal(rng) as f32).collect();
    (0..row_count).map(sample_row).collect()
}

#[test]
fn sentinels_in_training_rows_do_not_reduce_accuracy() -> Result<(), Error> {
    let cases = [
        ("iris.csv", "iris.csv", 0.1, make_fixed_recipe(3, 2, 2)),
        ("watch-train.csv", "watch-test.csv", 1e-4, make_fixed_recipe(4, 4, 8)),
    ];
    for (train_file, test_file, unit, recipe) in cases {
        let Dataset { rows, classes } = load_dataset(train_file);
        let test_set = load_dataset(test_file);
        let dim = rows[0].len();

        let mut with_sentinel_row = rows.clone();
        with_sentinel_row[0].fill(9999.0);
        let mut with_scattered_sentinels = rows.clone();
        for (index, row) in with_scattered_sentinels.iter_mut().step_by(100).enumerate() {
            row[index * 7 % dim] = [9999.0, -32_768.0, 8_388_607.0][index % 3];
        }

        // The smartwatch test set has only three subjects, so accuracy varies by 1 to 2 points
        // between seeds.
        let compute_mean_accuracies = |rows: &Vec<Vec<f32>>| {
            let mut means = [0.0; 3];
            for seed in 0..5 {
                let mut recipe = recipe;
                recipe.seed = seed;
                let model = DynClassifier::train(rows, &classes, &recipe)?;
                let accuracies = compute_accuracies(&model, &vec![unit; dim], &test_set)?;
                for (mean, accuracy) in means.iter_mut().zip(accuracies) {
                    *mean += accuracy / 5.0;
                }
            }
            Ok::<_, Error>(means)
        };
        let [baseline, ..] = compute_mean_accuracies(&rows)?;
        for dirty_rows in [with_sentinel_row, with_scattered_sentinels] {
            let accuracies = compute_mean_accuracies(&dirty_rows)?;
            assert!(
                accuracies.iter().all(|&accuracy| accuracy >= baseline - 0.015),
                "{train_file}: {accuracies:?}, baseline {baseline}"
            );
        }
    }
    Ok(())
}

#[test]
fn stuck_channels_and_rare_flags_train_and_quantize() -> Result<(), Error> {
    let load_with_extra_features = |file_name: &str| {
        let mut dataset = load_dataset(file_name);
        for (index, row) in dataset.rows.iter_mut().enumerate() {
            let nearly_constant = if index % 600 == 7 { 2049.0 } else { 2048.0 };
            let rare_flag = f32::from(index == 900);
            row.extend([nearly_constant, rare_flag, 4_000_123_456.0]);
        }
        dataset
    };
    let Dataset { rows, classes } = load_with_extra_features("watch-train.csv");
    let test_set = load_with_extra_features("watch-test.csv");
    let units = [&[1e-4; 24][..], &[1.0, 1.0, 10.0]].concat();
    let model = DynClassifier::train(&rows, &classes, &make_fixed_recipe(4, 4, 8))?;
    let accuracies = compute_accuracies(&model, &units, &test_set)?;
    assert!(accuracies.iter().all(|&accuracy| accuracy > 0.78), "{accuracies:?}");
    Ok(())
}

#[test]
fn quantization_reports_the_feature_with_an_unsuitable_unit() -> Result<(), Error> {
    let trained = train_iris_classifier();
    let reloaded = DynClassifier::from_bytes(&trained.to_bytes())?;
    let rows = load_dataset("iris.csv").rows;
    let one_class = DynClassifier::train(&rows, &[0; 150], &Recipe::default())?;
    for model in [&reloaded, &trained, &one_class] {
        assert_eq!(
            model.quantize::<i8>(&[0.1, 1e-12, 0.1, 0.1]),
            Err(Error::Quantization { feature: 1, unit_is: "too fine" })
        );
        assert_eq!(
            model.quantize::<i8>(&[0.1, 0.1, 100.0, 0.1]),
            Err(Error::Quantization { feature: 2, unit_is: "too coarse" })
        );
    }
    assert_eq!(
        trained.quantize::<i16>(&[0.1, 0.1, 0.1, 3.0]),
        Err(Error::Quantization { feature: 3, unit_is: "too coarse" })
    );
    Ok(())
}

#[test]
fn rare_class_has_high_recall_that_class_weights_control() -> Result<(), Error> {
    const COMMON_CLASS: u16 = 0;
    const RARE_CLASS: u16 = 1;
    let Dataset { rows, classes } = parse_dataset(&read_test_input("rare-train.csv"));
    let test_set = parse_dataset(&read_test_input("rare-test.csv"));
    let compute_recall = |model: &DynClassifier<f32>, class: u16| {
        let labeled_rows = test_set.rows.iter().zip(&test_set.classes);
        let members = labeled_rows.filter(|&(_, &expected)| expected == class);
        let correct = members.clone().filter(|(row, _)| model.class(row) == Ok(class));
        correct.count() as f64 / members.count() as f64
    };
    let model = DynClassifier::train(&rows, &classes, &Recipe::default())?;
    let common_recall = compute_recall(&model, COMMON_CLASS);
    let rare_recall = compute_recall(&model, RARE_CLASS);
    assert!(common_recall.midpoint(rare_recall) > 0.85, "{common_recall} {rare_recall}");

    let train_weighted = |weights: &[f32]| {
        DynClassifier::train_weighted(&rows, &classes, weights, &make_fixed_recipe(2, 1, 1))
    };
    let low_weight_recall = compute_recall(&train_weighted(&[100.0])?, RARE_CLASS);
    let high_weight_recall = compute_recall(&train_weighted(&[1.0, 5.0])?, RARE_CLASS);
    assert!(low_weight_recall + 0.2 < high_weight_recall);
    assert_parameter_error(train_weighted(&[0.0]), "weights");
    Ok(())
}

#[test]
fn rare_classes_at_different_extreme_values_stay_separable() -> Result<(), Error> {
    let classes: Vec<u16> =
        (0..3000).map(|row| if row % 150 < 3 { row % 150 } else { 0 }).collect();
    let mut rows = sample_normal_rows(8, 3000, 3);
    for (row, &class) in rows.iter_mut().zip(&classes) {
        row[0] += 30.0 * f32::from(class);
    }
    let model = DynClassifier::train(&rows, &classes, &make_fixed_recipe(3, 2, 1))?;
    assert_eq!(compute_accuracies(&model, &[0.001; 3], &Dataset { rows, classes })?, [1.0; 3]);
    Ok(())
}

#[test]
fn rare_classes_far_beyond_the_linear_limit_have_high_recall() -> Result<(), Error> {
    // Classes 0 and 1 are at 20 +- 2. Classes 2 and 3 each have 0.8% of the rows.
    let classes: Vec<u16> =
        (0..3000).map(|row| if row % 125 < 2 { 2 + row % 125 } else { row % 2 }).collect();
    for rare_levels in [
        [(33.0, 1.0), (80.0, 1.0)],
        [(120.0, 3.0), (400.0, 3.0)],
        [(300.0, 10.0), (32_767.0, 0.0)],
        [(-9999.0, 0.0), (-32_768.0, 0.0)],
    ] {
        let sample_rows = |seed| {
            let mut rows = sample_normal_rows(seed, classes.len(), 3);
            for (row, &class) in rows.iter_mut().zip(&classes) {
                let (mean, deviation) =
                    if class < 2 { (20.0, 2.0) } else { rare_levels[usize::from(class - 2)] };
                row[0] = mean + deviation * row[0];
                row[1] += 5.0 * f32::from(class == 1);
            }
            rows
        };
        let test_rows = sample_rows(1);
        for recipe in [Recipe::default(), make_fixed_recipe(3, 2, 0), make_fixed_recipe(3, 2, 2)] {
            let model = DynClassifier::train(&sample_rows(0), &classes, &recipe)?;
            for class in 0..4 {
                let labeled_rows = test_rows.iter().cloned().zip(classes.iter().copied());
                let (rows, classes) = labeled_rows.filter(|&(_, label)| label == class).unzip();
                let recalls = compute_accuracies(&model, &[0.001; 3], &Dataset { rows, classes })?;
                assert!(
                    recalls.iter().all(|&recall| recall >= 0.9),
                    "{rare_levels:?}, {model:?}, class {class}: {recalls:?}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn f32_model_accepts_its_own_extreme_training_rows() -> Result<(), Error> {
    let Dataset { mut rows, classes } = load_dataset("iris.csv");
    rows[3][0] = f32::MAX;
    rows[70][1] = f32::MIN;
    rows[120][2] = 1e30;
    for projection_dim in [0, 2] {
        let model =
            DynClassifier::train(&rows, &classes, &make_fixed_recipe(3, 2, projection_dim))?;
        assert_eq!(DynClassifier::from_bytes(&model.to_bytes())?, model);
        for row in &rows {
            assert!(model.classify(row)?.distance.is_finite(), "{row:?}");
        }
        let test_set = load_dataset("iris.csv");
        let accuracies = compute_accuracies(&model, &[0.1; 4], &test_set)?;
        assert!(accuracies.iter().all(|&accuracy| accuracy > 0.94), "{accuracies:?}");
    }
    Ok(())
}

#[test]
fn quantization_fails_for_a_lost_class_but_not_for_low_margin_rows() -> Result<(), Error> {
    // The classes are at 0.8 and 1.4, which both round to a reading of 1.
    let classes: Vec<u16> = (0..2000).map(|row| u16::from(row % 50 == 0)).collect();
    let make_row = |(&class, row): (&u16, u16)| [0.8 + 0.6 * f32::from(class), f32::from(row % 17)];
    let rows: Vec<[f32; 2]> = classes.iter().zip(0..).map(make_row).collect();
    let model = DynClassifier::train(&rows, &classes, &make_fixed_recipe(2, 2, 1))?;
    assert_eq!(
        model.quantize::<i8>(&[1.0; 2]),
        Err(Error::Quantization { feature: 0, unit_is: "too coarse" })
    );

    // A row whose only informative feature is missing lies on the decision boundary.
    let classes: Vec<u16> = (0..600).map(|row| row % 2).collect();
    let missing: Vec<bool> = (0..1200).map(|index| index % 10 == 0).collect();
    for seed in 0..20 {
        let mut rows = sample_normal_rows(seed, 600, 2);
        for (row, &class) in rows.iter_mut().zip(&classes) {
            row[0] += 4.0 * f32::from(class);
        }
        let samples = Masked::new(&rows, &missing)?;
        let model = DynClassifier::train(&samples, &classes, &make_fixed_recipe(2, 1, 1))?;
        model.quantize::<i8>(&[0.001; 2])?;
    }
    Ok(())
}

#[test]
fn missing_training_values_are_imputed_with_the_feature_center() -> Result<(), Error> {
    let dataset = load_dataset("iris.csv");
    let missing: Vec<bool> = (0..600).map(|index| index % 23 == 0).collect();
    let mut values = dataset.rows.concat();
    for (value, &is_missing) in values.iter_mut().zip(&missing) {
        if is_missing {
            *value = f32::NAN;
        }
    }
    let unmasked = as_samples(&values, 4);
    let samples = Masked::new(&unmasked, &missing)?;
    let model = DynClassifier::train(&samples, &dataset.classes, &make_fixed_recipe(3, 2, 2))?;
    let [accuracy_f32, ..] = compute_accuracies(&model, &[0.1; 4], &dataset)?;
    assert!(accuracy_f32 > 0.95);
    Ok(())
}

#[test]
fn sentinel_in_training_rows_does_not_mask_anomalies() -> Result<(), Error> {
    let mut train_rows = sample_normal_rows(0, 1000, 4);
    train_rows[300][2] = 9999.0;
    let mut model = DynClassifier::train(&train_rows, &[0; 1000], &Recipe::default())?;
    let calibration_rows = sample_normal_rows(1, 500, 4);
    model.calibrate(calibration_rows.iter().map(Vec::as_slice), 0.01)?;

    let mut test_rows = sample_normal_rows(2, 100, 4);
    for (row, shift) in test_rows.iter_mut().zip([8.0, 50.0, 9999.0].into_iter().cycle()) {
        row[2] += shift;
        assert!(model.score(row)?.is_anomaly);
    }
    Ok(())
}

#[test]
fn integer_calibration_handles_heavy_tails_and_rejects_saturated_data() -> Result<(), Error> {
    fn check_calibration<T: Weight<Reading = i32>>(
        mut model: DynClassifier<T>,
        readings: &[i32],
    ) -> Result<(), Error> {
        let (calibration, test) = readings.split_at(readings.len() / 2);
        model.calibrate(calibration.chunks(4), 0.001)?;
        let alarm_count = test.chunks(4).filter(|row| model.score(row).unwrap().is_anomaly).count();
        assert!((20..=60).contains(&alarm_count), "{alarm_count} alarms in 40,000 rows");

        let mut saturated = calibration.to_vec();
        for reading in saturated.iter_mut().step_by(1000) {
            *reading = i32::MAX;
        }
        assert_parameter_error(model.calibrate(saturated.chunks(4), 0.001), "false_alarm_rate");
        Ok(())
    }
    let rng = &mut make_rng(3);
    let values: Vec<f32> = (0..4 * 82_000).map(|_| sample_student_t(rng) as f32).collect();
    let (training, held_out) = values.split_at(8000);
    let model = DynClassifier::train(&as_samples(training, 4), &[0; 2000], &Recipe::default())?;
    let readings = to_readings(held_out, 0.001);
    check_calibration(model.quantize::<i8>(&[0.001; 4])?, &readings)?;
    check_calibration(model.quantize::<i16>(&[0.001; 4])?, &readings)
}

#[test]
fn one_class_model_moves_toward_a_learned_sample() -> Result<(), Error> {
    let rows = sample_normal_rows(0, 200, 2);
    let mut model = DynClassifier::train(&rows, &[4; 200], &Recipe::default())?;
    let outlier = [4.0, 4.0];
    let initial_distance = model.classify(&outlier)?.distance;
    model.learn(&outlier, 4, 0.5)?;
    assert!((model.classify(&outlier)?.distance / initial_distance - 0.5).abs() < 1e-4);
    Ok(())
}

#[test]
fn outlier_scores_highest_even_if_it_has_its_own_node() -> Result<(), Error> {
    let mut rows = load_dataset("iris.csv").rows;
    rows[70][0] *= 10.0;
    for (feature, shift) in [7.0, -3.5, 14.0, 6.0].into_iter().enumerate() {
        rows[100 + feature][feature] += shift;
    }
    for side in [10, 30] {
        let map = ScaledSom::fit_with(&rows, make_rect_grid(side, side), &Batch::default())?;
        let mut scores = [0.0; 150];
        map.outlier_scores(&rows, &map.hits(&rows)?, &mut scores, &mut DynWorkspace::new())?;
        let mut ranking: Vec<usize> = (0..150).collect();
        ranking.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        // The four shifted rows may come in any order.
        ranking[1..5].sort_unstable();
        assert_eq!(ranking[..5], [70, 100, 101, 102, 103]);
    }
    Ok(())
}

#[test]
fn outlier_score_is_the_mean_distance_to_the_12_nearest_other_hits() -> Result<(), Error> {
    let codebook: Vec<f64> = (0..40).map(f64::from).collect();
    let som = make_map(make_rect_grid(40, 1), &codebook);
    let mut hits = vec![0; 40];
    hits[0] = 1;
    hits[1] = 4;
    hits[39] = 1000;
    let mut scores = [0.0; 2];
    som.outlier_scores(&[[0.0], [38.0]], &hits, &mut scores, &mut DynWorkspace::new())?;
    assert_eq!(scores, [(4.0 + 8.0 * 39.0) / 12.0, 1.0]);

    let no_hits = vec![0; 40];
    let result = som.outlier_scores(&[[0.0]; 2], &no_hits, &mut scores, &mut DynWorkspace::new());
    assert_parameter_error(result, "hits");
    Ok(())
}

#[test]
fn default_map_size_resolves_small_distant_clusters() -> Result<(), Error> {
    // Clusters 0 to 2 each have 1% of the rows, and cluster 3 has the others.
    let expected: Vec<usize> = (0..3000).map(|row| (row % 100).min(3)).collect();
    for shift in [12.0, 20.0, 300.0] {
        let mut rows = sample_normal_rows(4, 3000, 5);
        for (row, &cluster) in rows.iter_mut().zip(&expected) {
            if cluster < 3 {
                row[cluster] += shift;
            }
        }
        let actual = assign_clusters(&ScaledSom::fit(&rows)?, &rows, Merge::Count(4))?;
        let ari = adjusted_rand_index(&actual, &expected);
        assert!(ari > 0.98, "shift {shift}: ARI {ari}");
    }
    Ok(())
}

#[test]
fn sentinels_do_not_degrade_a_scaled_map() -> Result<(), Error> {
    let clean_rows = load_dataset("watch-train.csv").rows;
    let mut dirty_rows = clean_rows.clone();
    for (index, row) in dirty_rows.iter_mut().step_by(100).enumerate() {
        row[index * 7 % 24] = 9999.0;
    }
    let error = ScaledSom::fit(&dirty_rows)?.quantization_error(&clean_rows)?;
    let baseline = ScaledSom::fit(&clean_rows)?.quantization_error(&clean_rows)?;
    assert!(error < 1.05 * baseline, "{error}, baseline {baseline}");
    Ok(())
}
