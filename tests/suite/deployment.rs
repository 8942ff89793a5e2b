//! A deployed classifier: views of flash memory, model updates, failed channels and anomalies.

use somkit::FormatError;
use somkit::prelude::*;

use crate::support::*;

const V1_IRIS_F32: &[u8] = include_bytes!("../data/v1/iris-f32.som");
const V1_IRIS_I16: &[u8] = include_bytes!("../data/v1/iris-i16.som");
const V1_IRIS_I8: &[u8] = include_bytes!("../data/v1/iris-i8.som");

#[test]
fn view_works_at_any_alignment_in_a_padded_flash_slot() -> Result<(), Error> {
    const ERASED_SLOT: [u8; 400] = [0xff; 400];
    let rows = load_dataset("iris.csv").rows;
    let model_f32 = train_iris_classifier();
    for model in [DynClassifier::from_bytes(V1_IRIS_I16)?, model_f32.quantize::<i16>(&[0.1; 4])?] {
        let bytes = model.to_bytes();
        for offset in 0..4 {
            let mut slot = ERASED_SLOT;
            slot[offset..][..bytes.len()].copy_from_slice(&bytes);
            let mut view = ClassifierView::<i16, 9>::new(&slot[offset..], model.fingerprint())?;
            for readings in rows.iter().map(|row| to_readings(row, 0.1)) {
                assert_eq!(view.classify(&readings), model.classify(&readings));
            }
            assert_eq!(view.save(&mut [0; 400])?, bytes);

            view.set_threshold(0)?;
            let score = view.score(&[70, 32, 47, 14])?;
            assert!(score.class == 1 && score.is_anomaly);
            assert_eq!(view.threshold(), Some(0));
            assert_parameter_error(view.set_threshold(u32::MAX), "threshold");
            assert_eq!(
                view.class(&[0; 5]),
                Err(Error::WrongWidth { sample: 0, expected: 4, found: 5 })
            );
        }
        assert_eq!(
            ClassifierView::<i16, 3>::new(&bytes, None),
            Err(FormatError::WrongShape.into())
        );
        assert_eq!(
            ClassifierView::<i16, 4>::new(&bytes[..bytes.len() - 1], None),
            Err(FormatError::Checksum.into())
        );
    }
    assert_eq!(
        ClassifierView::<i8, 4>::new(&ERASED_SLOT, None),
        Err(FormatError::NotSomkit.into())
    );

    // A view is read-only.
    let bytes = model_f32.to_bytes();
    let mut view = ClassifierView::<f32, 4>::new(&bytes, None)?;
    assert_parameter_error(view.learn(&rows[0], 0, 0.1), "self");
    Ok(())
}

#[test]
fn update_with_a_different_fingerprint_is_rejected() -> Result<(), Error> {
    let Dataset { rows, classes } = load_dataset("iris.csv");
    let feature_names = ["a", "b", "c", "d"];
    let class_names = ["x", "y", "z"];
    let retrained = DynClassifier::train(&rows[10..], &classes[10..], &make_fixed_recipe(4, 3, 0))?;
    let make_update = |feature_names: [&str; 4], class_names: [&str; 3], unit: f64| {
        let named = retrained.clone().named(&feature_names, &class_names);
        named.quantize::<i8>(&[unit; 4]).unwrap().to_bytes()
    };
    let named = train_iris_classifier().named(&feature_names, &class_names);
    let deployed = named.quantize::<i8>(&[0.1; 4])?.to_bytes();
    let mut model = Classifier::<i8, 4, 3, 4>::try_from_bytes(&deployed)?;

    for incompatible in [
        make_update(feature_names, class_names, 0.01),
        make_update(["b", "a", "c", "d"], class_names, 0.1),
        make_update(feature_names, ["xy", "", "z"], 0.1),
        V1_IRIS_I8.to_vec(),
    ] {
        assert_eq!(model.restore(&incompatible), Err(FormatError::WrongInputs.into()));
        assert_eq!(
            ClassifierView::<i8, 4>::new(&incompatible, model.fingerprint()),
            Err(FormatError::WrongInputs.into())
        );
        assert_eq!(model.save(&mut [0; 300])?, deployed);
    }
    model.restore(&make_update(feature_names, class_names, 0.1))?;
    assert_eq!(model.axes(), None);

    // A version 1 model has no fingerprint, so it accepts any update.
    Classifier::<i8, 4, 3, 4>::from_bytes(V1_IRIS_I8).restore(&deployed)
}

#[test]
fn version_1_model_can_be_named_and_quantized() -> Result<(), Error> {
    let original = DynClassifier::<f32>::from_bytes(V1_IRIS_F32)?;
    let named = original.clone().named(&["a"; 4], &["b"; 3]);
    let quantized = original.quantize::<i8>(&[0.1; 4])?;
    assert_eq!(named.threshold(), original.threshold());
    assert_eq!(original.fingerprint(), None);
    assert!(named.fingerprint().is_some());
    for row in load_dataset("iris.csv").rows {
        assert_eq!(named.classify(&row)?.node, original.classify(&row)?.node);
        assert_eq!(quantized.class(&to_readings(&row, 0.1)), original.class(&row));
    }
    Ok(())
}

#[test]
fn masking_a_failed_channel_is_more_accurate_than_reading_zero() -> Result<(), Error> {
    const CHANNEL_COUNT: usize = 6;
    let Dataset { rows, classes } = load_dataset("watch-train.csv");
    let test_set = load_dataset("watch-test.csv");
    for recipe in [make_fixed_recipe(4, 4, 8), make_fixed_recipe(4, 4, 0)] {
        let model = DynClassifier::train(&rows, &classes, &recipe)?;
        let mut masked_correct = 0;
        let mut zeroed_correct = 0;
        for channel in 0..CHANNEL_COUNT {
            let missing: Vec<bool> =
                (0..24).map(|feature| feature % CHANNEL_COUNT == channel).collect();
            for (row, &expected) in test_set.rows.iter().zip(&test_set.classes) {
                let fill_missing = |fill: f32| -> Vec<f32> {
                    let pairs = row.iter().zip(&missing);
                    pairs
                        .map(|(&value, &is_missing)| if is_missing { fill } else { value })
                        .collect()
                };
                if model.classify_masked(&fill_missing(f32::NAN), &missing)?.class == expected {
                    masked_correct += 1;
                }
                if model.class(&fill_missing(0.0))? == expected {
                    zeroed_correct += 1;
                }
            }
        }
        let trial_count = (CHANNEL_COUNT * test_set.rows.len()) as f64;
        let masked_accuracy = f64::from(masked_correct) / trial_count;
        let zeroed_accuracy = f64::from(zeroed_correct) / trial_count;
        assert!(masked_accuracy > 0.7, "{masked_accuracy}");
        assert!(masked_accuracy > zeroed_accuracy + 0.05, "{masked_accuracy} {zeroed_accuracy}");

        let row = &test_set.rows[0];
        assert_eq!(model.classify_masked(row, &[false; 24]), model.classify(row));
        assert_eq!(model.classify_masked(row, &[true; 24]), Err(Error::AllMissing { sample: 0 }));
    }
    Ok(())
}

#[test]
fn anomaly_orthogonal_to_the_projection_is_detected() -> Result<(), Error> {
    let rng = &mut make_rng(0);
    // Only feature 0 depends on the class.
    let sample_row = |row: usize| {
        std::array::from_fn(|feature| {
            let mean = if feature == 0 { 6.0 * (row % 2) as f64 } else { 0.0 };
            (sample_normal(rng) + mean) as f32
        })
    };
    let rows: Vec<[f32; 8]> = (0..2000).map(sample_row).collect();
    let (train_rows, calibration_rows) = rows.split_at(1000);
    let classes: Vec<u16> = (0..1000).map(|row| row % 2).collect();
    let mut model_f32 = DynClassifier::train(train_rows, &classes, &make_fixed_recipe(2, 1, 1))?;
    let mut model_i8 = model_f32.quantize::<i8>(&[0.001; 8])?;
    model_f32.calibrate(calibration_rows.iter().map(|row| &row[..]), 0.01)?;
    model_i8.calibrate(to_readings(calibration_rows.as_flattened(), 0.001).chunks(8), 0.01)?;

    for (index, mut row) in rows[..100].iter().copied().enumerate() {
        row[1 + index % 7] += 9.0;
        assert!(model_f32.score(&row)?.is_anomaly);
        assert!(model_i8.score(&to_readings(&row, 0.001))?.is_anomaly);
    }
    Ok(())
}
