//! Training, inference and calibration of floating-point and quantized classifiers.

use rand::RngExt;
use somkit::Weight;
use somkit::prelude::*;

use crate::classifier_oracle::assert_matches_specification;
use crate::support::*;

#[test]
fn default_recipe_meets_the_documented_accuracy_for_every_scalar() -> Result<(), Error> {
    const SEED_COUNT: u32 = 5;
    // These guard the accuracies in `docs/firmware.md`, which has the means of other runs.
    for (name, unit, min_accuracy, max_bytes) in
        [("watch", 1e-4, 0.825, 1000), ("digits", 1.0, 0.979, 4500)]
    {
        let Dataset { rows, classes } = load_dataset(&format!("{name}-train.csv"));
        let test_set = load_dataset(&format!("{name}-test.csv"));
        let units = vec![unit; rows[0].len()];
        let mut means = [0.0; 3];
        for seed in 0..SEED_COUNT {
            let mut recipe = Recipe::default();
            recipe.seed = seed.into();
            let model = DynClassifier::train(&rows, &classes, &recipe)?;
            let accuracies = compute_accuracies(&model, &units, &test_set)?;
            for (mean, accuracy) in means.iter_mut().zip(accuracies) {
                *mean += accuracy / f64::from(SEED_COUNT);
            }
            let saved_len = model.quantize::<i8>(&units)?.saved_len();
            assert!(saved_len <= max_bytes, "{name}, seed {seed}: {saved_len} bytes");
        }
        println!("{name}: {means:?}");
        let [mean_f32, ..] = means;
        for mean in means {
            assert!(mean >= min_accuracy && (mean - mean_f32).abs() <= 0.005, "{name}: {means:?}");
        }
    }
    Ok(())
}

#[test]
fn grid_projection_and_size_limit_override_model_selection() -> Result<(), Error> {
    let Dataset { rows, classes } = load_dataset("iris.csv");
    let train = |recipe: &Recipe| DynClassifier::train(&rows, &classes, recipe);
    let model = train(&make_fixed_recipe(5, 2, 3))?;
    assert_eq!(model.grid(), make_rect_grid(5, 2));
    assert_eq!(model.axes(), Some(3));
    assert_eq!(model, train(&make_fixed_recipe(5, 2, 3))?);
    assert_eq!(train(&make_fixed_recipe(5, 2, 0))?.axes(), None);
    assert_parameter_error(train(&make_fixed_recipe(5, 2, 5)), "axes");

    let mut recipe = Recipe::default();
    recipe.most_bytes = Some(96);
    assert!(train(&recipe)?.quantize::<i8>(&[0.1; 4])?.saved_len() <= 96);
    recipe.most_bytes = Some(60);
    assert_parameter_error(train(&recipe), "most_bytes");
    Ok(())
}

#[test]
fn integer_inference_is_exact_over_the_whole_input_range() -> Result<(), Error> {
    fn check_prediction<T>(model: &DynClassifier<T>, readings: &[i32])
    where
        T: Weight<Reading = i32, Distance = u32>,
    {
        let prediction = model.classify(readings).unwrap();
        assert_matches_specification(prediction, &model.to_bytes(), readings);
        assert_eq!(model.class(readings), Ok(prediction.class));
        assert_eq!(model.class_of(prediction.node), Some(prediction.class));
    }
    let rng = &mut make_rng(0);
    for (dim, projection_dim, unit) in
        [(1, 0, 1e-8), (4, 3, 0.01), (11, 0, 1e-4), (11, 7, 1e-4), (300, 0, 0.001), (300, 2, 0.001)]
    {
        let values = sample_uniform::<f32>(rng, 60 * dim);
        let classes: Vec<u16> = (0..60).map(|row| row % 3).collect();
        let recipe = make_fixed_recipe(5, 3, projection_dim);
        let model = DynClassifier::train(&as_samples(&values, dim), &classes, &recipe)?;
        let model_i16 = model.quantize::<i16>(&vec![unit; dim])?;
        let model_i8 = model.quantize::<i8>(&vec![unit; dim])?;
        for limit in [1.0, 3.0, 30.0, 1e4, 1e12] {
            for _ in 0..30 {
                let readings: Vec<i32> =
                    (0..dim).map(|_| (rng.random_range(-limit..limit) / unit) as i32).collect();
                check_prediction(&model_i16, &readings);
                check_prediction(&model_i8, &readings);
            }
        }
        assert_eq!(model_i8.classify(&vec![i32::MIN; dim])?.distance, u32::MAX);
    }
    Ok(())
}

#[test]
fn margin_is_the_extra_distance_to_the_nearest_other_class() -> Result<(), Error> {
    let mut recipe = Recipe::new(make_rect_grid(2, 1));
    recipe.tuning_passes = 0;
    let model = DynClassifier::train(&[[1000.0], [1020.0]], &[7, 9], &recipe)?;

    let off_center = model.classify(&[1008.0])?;
    assert!(off_center.class == 7 && (off_center.margin - 0.4).abs() < 1e-5, "{off_center:?}");
    let midpoint = model.classify(&[1010.0])?;
    assert!(midpoint.margin < 1e-5, "{midpoint:?}");
    Ok(())
}

#[test]
fn empty_nodes_get_the_nearest_label_and_every_class_gets_a_node() -> Result<(), Error> {
    let make_recipe = |node_count| Recipe::new(make_rect_grid(node_count, 1));
    let mut recipe = make_recipe(20);
    recipe.tuning_passes = 0;
    let (rows, classes): (Vec<_>, Vec<_>) =
        (0..103).map(|row| if row < 100 { ([0.0], 0) } else { ([10.0], 1) }).unzip();
    let model = DynClassifier::train(&rows, &classes, &recipe)?;
    for value in (0..=10).filter(|value| !(4..=6).contains(value)) {
        assert_eq!(model.class(&[value as f32]), Ok(u16::from(value > 5)));
    }

    let rows = [[0.0], [0.0], [0.01], [5.0], [5.0]];
    let classes = [0, 0, 1, 2, 2];
    let model = DynClassifier::train(&rows, &classes, &make_recipe(3))?;
    assert!((0..3).all(|class| (0..3).any(|node| model.class_of(node) == Some(class))));
    assert_parameter_error(DynClassifier::train(&rows, &classes, &make_recipe(2)), "grid");
    assert_parameter_error(DynClassifier::train(&rows, &classes[1..], &make_recipe(3)), "classes");
    Ok(())
}

#[test]
fn invalid_reading_is_an_error_or_an_anomaly() -> Result<(), Error> {
    let mut model = train_iris_classifier();
    let rows = load_dataset("iris.csv").rows;
    assert_eq!(model.score(&rows[0]), Err(Error::Uncalibrated));
    model.calibrate(rows.iter().map(Vec::as_slice), 0.05)?;
    let non_finite = Error::NonFinite { sample: 0, feature: 2 };
    assert_eq!(model.classify(&[5.0, 3.0, f32::NAN, 1.0]), Err(non_finite));
    assert_eq!(model.score(&[5.0, 3.0, f32::INFINITY, 1.0]), Err(non_finite));
    for reading in [1e30, f32::MAX, f32::MIN] {
        let score = model.score(&[5.0, reading, 1.0, 1.0])?;
        assert!(score.is_anomaly && score.distance.is_finite(), "{reading}: {score:?}");
    }
    assert_eq!(model.class(&[5.0]), Err(Error::WrongWidth { sample: 0, expected: 4, found: 1 }));

    let mut model_i8 = model.quantize::<i8>(&[0.1; 4])?;
    assert_eq!(model_i8.score(&[51, 35, 14, 2]), Err(Error::Uncalibrated));
    let readings: Vec<_> = rows.iter().map(|row| to_readings(row, 0.1)).collect();
    model_i8.calibrate(readings.iter().map(Vec::as_slice), 0.05)?;
    assert!(!model_i8.score(&[51, 35, 14, 2])?.is_anomaly);
    assert!(model_i8.score(&[51, 35, i32::MAX, 2])?.is_anomaly);
    assert_parameter_error(model.quantize::<i8>(&[0.1, 0.1, -0.1, 0.1]), "units");
    Ok(())
}

#[test]
fn const_sized_and_runtime_sized_classifiers_agree() -> Result<(), Error> {
    fn check_agreement<T: Weight>(
        mut dyn_model: DynClassifier<T>,
        rows: &[[T::Reading; 4]],
        extreme_values: [T::Reading; 3],
    ) -> Result<(), Error> {
        let mut const_model = Classifier::<T, 4, 3, 4>::try_from_bytes(&dyn_model.to_bytes())?;
        assert_eq!(const_model.score(&rows[0]), Err(Error::Uncalibrated));
        const_model.calibrate(rows, 0.05)?;
        dyn_model.calibrate(rows.iter().map(|row| &row[..]), 0.05)?;

        let extreme_rows = extreme_values.map(|value| [rows[0][0], value, rows[0][2], value]);
        for row in rows.iter().chain(&extreme_rows) {
            assert_eq!(const_model.classify(row), dyn_model.classify(row));
            assert_eq!(const_model.score(row), dyn_model.score(row));
        }
        for row in &extreme_rows {
            assert!(const_model.score(row).ok().is_none_or(|score| score.is_anomaly));
        }
        Ok(())
    }
    let model = train_iris_classifier();
    let rows = load_dataset("iris.csv").rows;
    let floats: Vec<[f32; 4]> = rows.iter().map(|row| row[..].try_into().unwrap()).collect();
    let readings: Vec<[i32; 4]> =
        rows.iter().map(|row| to_readings(row, 0.1).try_into().unwrap()).collect();
    check_agreement(model.quantize::<i8>(&[0.1; 4])?, &readings, [i32::MIN, 32_767, i32::MAX])?;
    check_agreement(model.quantize::<i16>(&[0.1; 4])?, &readings, [i32::MIN, 32_767, i32::MAX])?;
    check_agreement(model, &floats, [f32::NAN, f32::MAX, 1e6])
}

#[test]
fn calibration_achieves_the_requested_false_alarm_rate() -> Result<(), Error> {
    let values = cast_slice::<f32>(&sample_manifold(&mut make_rng(1), 42_000, 6));
    let (training, held_out) = values.split_at(6 * 2000);
    let (calibration, test) = held_out.split_at(6 * 20_000);
    let recipe = Recipe::new(make_rect_grid(8, 8));
    let mut model = DynClassifier::train(&as_samples(training, 6), &[0; 2000], &recipe)?;
    for rate in [0.2, 0.01, 0.002] {
        model.calibrate(calibration.chunks(6), rate)?;
        let count_alarms = |values: &[f32]| {
            values.chunks(6).filter(|row| model.score(row).unwrap().is_anomaly).count() as f64
        };
        assert_eq!(count_alarms(calibration), (20_001.0 * rate).floor() - 1.0);
        // The calibration set and the test set both contribute to the standard error.
        let standard_error = (2.0 * rate / 20_000.0).sqrt();
        assert!((count_alarms(test) / 20_000.0 - rate).abs() < 3.0 * standard_error, "{rate}");
    }

    // A failed calibration leaves the model unchanged.
    let expected = model.clone();
    assert_parameter_error(model.calibrate(calibration.chunks(6).take(98), 0.01), "normal");
    assert_parameter_error(model.calibrate(calibration.chunks(6), 1.0), "false_alarm_rate");
    assert_eq!(
        model.calibrate([&calibration[..6], &[f32::NAN, 0.0, 0.0, 0.0, 0.0, 0.0]], 0.5),
        Err(Error::NonFinite { sample: 1, feature: 0 })
    );
    assert_eq!(model, expected);
    model.calibrate(calibration.chunks(6).take(99), 0.01)
}

#[test]
fn on_device_learning_changes_the_class_and_clears_the_calibration() -> Result<(), Error> {
    let bytes = train_iris_classifier().to_bytes();
    let mut model = Classifier::<f32, 4, 3, 4>::try_from_bytes(&bytes)?;
    let sample = [6.0, 2.8, 4.4, 1.4];
    model.calibrate(&[sample; 9], 0.1)?;
    assert_eq!(model.class(&sample)?, 1);
    assert_parameter_error(model.learn(&sample, 5, 0.1), "class");
    assert_parameter_error(model.learn(&sample, 2, 1.5), "rate");

    for _ in 0..2000 {
        model.learn(&sample, 2, 0.5)?;
    }
    assert_eq!(model.class(&sample), Ok(2));
    assert_eq!(model.class(&[5.1, 3.5, 1.4, 0.2]), Ok(0));
    assert_eq!(model.score(&sample), Err(Error::Uncalibrated));
    Ok(())
}

#[test]
fn f64_training_resolves_classes_at_a_large_offset() -> Result<(), Error> {
    let classes: Vec<u16> = (0..600).map(|row| row % 12).collect();
    for (offset, step, unit, unresolved_feature) in
        [(1e7, 0.5, 0.01, Some(1)), (151.2093, 1e-5, 1e-6, Some(1)), (100.0, 0.5, 0.01, None)]
    {
        let rng = &mut make_rng(0);
        let sample_row = |&class: &u16| {
            [sample_normal(rng), offset + step * (f64::from(class) + 0.05 * sample_normal(rng))]
        };
        let rows: Vec<[f64; 2]> = classes.iter().map(sample_row).collect();
        let model = DynClassifier::train_f64(&rows, &classes, &[], &make_fixed_recipe(4, 3, 1))?;
        assert_eq!(model.find_unresolved_feature(), unresolved_feature, "{offset}");

        let model_i16 = model.quantize::<i16>(&[0.001, unit])?;
        let model_i8 = model.quantize::<i8>(&[0.001, unit])?;
        for (row, &expected) in rows.iter().zip(&classes) {
            let readings = [row[0] / 0.001, row[1] / unit].map(|count| count.round() as i32);
            assert_eq!(model_i16.class(&readings), Ok(expected), "{row:?}");
            assert_eq!(model_i8.class(&readings), Ok(expected), "{row:?}");
        }
    }
    let result = DynClassifier::train_f64(&[[0.0], [1e39]], &[0, 1], &[], &Recipe::default());
    assert_eq!(result, Err(Error::TooLarge { sample: 1, feature: 0 }));
    Ok(())
}

#[test]
fn distance_unit_converts_integer_distances() -> Result<(), Error> {
    let Dataset { rows, classes } = load_dataset("iris.csv");
    for projection_dim in [0, 2] {
        let model =
            DynClassifier::train(&rows, &classes, &make_fixed_recipe(3, 2, projection_dim))?;
        let model_i16 = model.quantize::<i16>(&[0.001; 4])?;
        assert_eq!(model.distance_unit(), Some(1.0));
        for row in [[5.1, 3.5, 1.4, 0.2], [5.1, 3.5, 1.4, -9999.0]] {
            let expected = f64::from(model.classify(&row)?.distance);
            let distance = model_i16.classify(&to_readings(&row, 0.001))?.distance;
            let actual = f64::from(distance) * model_i16.distance_unit().unwrap();
            assert!((actual - expected).abs() < 0.05, "{actual}, expected {expected}");
        }
    }
    Ok(())
}
