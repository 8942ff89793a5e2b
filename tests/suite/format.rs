//! The file format. Every later release must load the files in `tests/data/v*` without loss.

use std::assert_matches;

use somkit::analysis::{Histogram, Voters};
use somkit::prelude::*;
use somkit::{Atlas, BatchSums, FormatError};

use crate::classifier_oracle::assert_matches_specification;
use crate::fuzz_loader::{FIXTURES, make_fixture_map, with_valid_checksum};
use crate::support::*;

static IRIS_F32: Classifier<f32, 4, 3, 4> =
    Classifier::from_bytes(include_bytes!("../data/v1/iris-f32.som"));
static IRIS_I16: Classifier<i16, 4, 3, 4> =
    Classifier::from_bytes(include_bytes!("../data/v1/iris-i16.som"));
static IRIS_I8: Classifier<i8, 4, 3, 4> =
    Classifier::from_bytes(include_bytes!("../data/v1/iris-i8.som"));

fn read_fixture(version: u8, name: &str) -> Vec<u8> {
    let path = format!("{}/tests/data/v{version}/{name}.som", env!("CARGO_MANIFEST_DIR"));
    std::fs::read(path).unwrap()
}

fn read_v1_fixture(name: &str) -> Vec<u8> {
    read_fixture(1, name)
}

#[test]
fn fixtures_round_trip_byte_for_byte() -> Result<(), Error> {
    // It is migrated to version 3 when it is loaded, which the monitor's tests check.
    let version_2_monitor = include_bytes!("../data/v2/monitor.som");
    for (bytes, round_trip) in FIXTURES {
        if bytes != version_2_monitor {
            assert_eq!(round_trip(bytes)?, bytes);
        }
    }
    Ok(())
}

#[test]
fn version_1_classifiers_give_the_specified_predictions() -> Result<(), Error> {
    let Dataset { rows, classes } = load_dataset("iris.csv");
    let bytes_i16 = read_v1_fixture("iris-i16");
    let bytes_i8 = read_v1_fixture("iris-i8");
    let mut correct_counts = [0; 3];
    for (row, expected) in rows.iter().zip(classes) {
        let values = row[..].try_into().unwrap();
        let readings: [i32; 4] = to_readings(row, 0.1).try_into().unwrap();
        assert_matches_specification(IRIS_I16.classify(&readings)?, &bytes_i16, &readings);
        assert_matches_specification(IRIS_I8.classify(&readings)?, &bytes_i8, &readings);

        let predicted =
            [IRIS_F32.class(values)?, IRIS_I16.class(&readings)?, IRIS_I8.class(&readings)?];
        for (count, class) in correct_counts.iter_mut().zip(predicted) {
            if class == expected {
                *count += 1;
            }
        }
    }
    assert_eq!(correct_counts, [148; 3]);
    assert!(IRIS_F32.score(&[9.0, 1.0, 1.0, 3.0])?.is_anomaly);
    assert!(!IRIS_F32.score(&[5.0, 3.4, 1.5, 0.2])?.is_anomaly);
    Ok(())
}

#[test]
fn version_2_and_3_classifiers_give_the_specified_predictions() -> Result<(), Error> {
    let mut rows = load_dataset("iris.csv").rows;
    rows.extend([9.0, 30.0, -9999.0, 1e30].map(|value| vec![5.0, value, 1.5, 0.2]));
    for version in [2, 3] {
        let bytes_i16 = read_fixture(version, "iris-i16");
        let bytes_i8 = read_fixture(version, "iris-i8");
        let model_i16 = DynClassifier::<i16>::from_bytes(&bytes_i16)?;
        let model_i8 = DynClassifier::<i8>::from_bytes(&bytes_i8)?;
        for readings in rows.iter().map(|row| to_readings(row, 0.1)) {
            assert_matches_specification(model_i16.classify(&readings)?, &bytes_i16, &readings);
            assert_matches_specification(model_i8.classify(&readings)?, &bytes_i8, &readings);
        }
        // Quantization keeps the version, since the prototypes were trained for its scaling.
        let model_f32 = DynClassifier::<f32>::from_bytes(&read_fixture(version, "iris-f32"))?;
        assert_eq!(model_f32.quantize::<i8>(&[0.1; 4])?.to_bytes()[4], version);
        let expected_error = (version == 2).then_some(Error::TooLarge { sample: 0, feature: 1 });
        assert_eq!(model_f32.class(&[5.0, 1e30, 1.5, 0.2]).err(), expected_error);
    }
    Ok(())
}

#[test]
fn version_3_limits_are_validated() {
    let patch_limits = |name: &str, clip_limit: u16, linear_limit: u16| {
        let mut bytes = read_fixture(3, name);
        bytes[32..34].copy_from_slice(&clip_limit.to_le_bytes());
        bytes[34..36].copy_from_slice(&linear_limit.to_le_bytes());
        with_valid_checksum(&bytes)
    };
    let invalid = Some(Error::Format(FormatError::Invalid));
    for (clip_limit, linear_limit, expected) in
        [(500, 2, None), (500, 0, invalid), (500, 511, invalid), (32_769, 512, invalid)]
    {
        let bytes = patch_limits("iris-i8", clip_limit, linear_limit);
        assert_eq!(DynClassifier::<i8>::from_bytes(&bytes).err(), expected);
    }
    assert_eq!(DynClassifier::<f32>::from_bytes(&patch_limits("iris-f32", 0, 2)).err(), invalid);
}

#[test]
fn version_1_map_files_load_with_their_values() -> Result<(), Error> {
    let mut som = make_fixture_map();
    assert_eq!(som.restore(&read_v1_fixture("checkpoint"))?, 77);
    assert_eq!(som.weights(), [0.0, 1.0, 2.0, 3.0, 4.0, 5.0]);

    let mut histogram = Histogram::new(&som, Voters::Nearest(2))?;
    histogram.restore(&read_v1_fixture("histogram"))?;
    assert_eq!(histogram.counted(), 3);
    assert_eq!(histogram.sdh(), [[2.0, 1.0, 0.0], [0.0; 3]]);
    assert_eq!(histogram.projection(), [[4.0, 2.0, 0.0], [0.0; 3]]);

    assert_eq!(BatchSums::from_bytes(&read_v1_fixture("sums"))?.count(), 3);
    let scaled_map = ScaledSom::<f64>::from_bytes(&read_v1_fixture("scaled-map"))?;
    assert_eq!(scaled_map.scaler().offsets(), &[1.0, 2.0, 3.0, 4.0]);
    Ok(())
}

#[test]
fn any_bit_flip_or_truncation_is_rejected_and_leaves_the_model_unchanged() {
    for (bytes, round_trip) in FIXTURES {
        let flipped = (0..8 * bytes.len()).map(|bit| {
            let mut copy = bytes.to_vec();
            copy[bit / 8] ^= 1 << (bit % 8);
            copy
        });
        let truncated = (0..bytes.len()).map(|len| bytes[..len].to_vec());
        for corrupted in flipped.chain(truncated) {
            assert_matches!(
                round_trip(&corrupted),
                Err(Error::Format(FormatError::Checksum | FormatError::NotSomkit))
            );
            let mut model = IRIS_I8.clone();
            assert!(model.restore(&corrupted).is_err());
            assert_eq!(model, IRIS_I8);
        }
    }
}

#[test]
fn each_invalid_file_gives_its_specific_error() {
    let iris_i8 = read_v1_fixture("iris-i8");
    let patch_byte = |offset: usize, value: u8| {
        let mut bytes = iris_i8.clone();
        bytes[offset] = value;
        with_valid_checksum(&bytes)
    };
    let cases = [
        (b"a,b\n1,2\n".to_vec(), FormatError::NotSomkit),
        (patch_byte(4, 4), FormatError::NewerVersion),
        (read_v1_fixture("iris-i16"), FormatError::WrongKind),
        (read_v1_fixture("sums"), FormatError::WrongKind),
        // The grid's width, and the first input's feature index.
        (patch_byte(11, 200), FormatError::Invalid),
        (patch_byte(28, 9), FormatError::Invalid),
        // The first input's shift, its range, and a gain that is negative or overflows.
        (patch_byte(30, 32), FormatError::Invalid),
        (patch_byte(35, 0x7f), FormatError::Invalid),
        (patch_byte(39, 0xff), FormatError::Invalid),
        (patch_byte(47, 0x80), FormatError::Invalid),
        (patch_byte(47, 0x7f), FormatError::Invalid),
    ];
    for (bytes, expected) in cases {
        assert_eq!(IRIS_I8.clone().restore(&bytes), Err(Error::Format(expected)));
    }
    assert_eq!(
        Classifier::<i8, 3, 4, 4>::try_from_bytes(&iris_i8),
        Err(Error::Format(FormatError::WrongShape))
    );
    assert_eq!(
        Som::<f32, 3, 2, 1>::new(Topology::Rect).restore(&read_v1_fixture("checkpoint")),
        Err(Error::Format(FormatError::WrongShape))
    );
    assert!(Classifier::<i8, 4, 3, 4>::SAVED_LEN >= iris_i8.len());
    assert_eq!(
        Classifier::<i8, 4, 3, 4, [u8; 9]>::try_from_bytes(&iris_i8),
        Err(Error::Format(FormatError::NoRoom))
    );
    assert_parameter_error(IRIS_I8.save(&mut [0; 50]), "out");
}

#[test]
fn large_classifier_must_list_each_node_once() -> Result<(), Error> {
    let model = DynClassifier::train(&[[0.0], [1.0]], &[0, 1], &make_fixed_recipe(70, 30, 0))?;
    let bytes = model.to_bytes();
    assert_eq!(DynClassifier::from_bytes(&bytes)?, model);
    for node in [0_u16, 1023, 1024, 2048, 2099, 2100] {
        // Overwrite the first prototype's node index with a duplicate or out-of-range one.
        let mut patched = bytes.clone();
        patched[48..50].copy_from_slice(&node.to_le_bytes());
        let result = DynClassifier::<f32>::from_bytes(&with_valid_checksum(&patched));
        assert!(patched == bytes || result == Err(Error::Format(FormatError::Invalid)));
    }
    Ok(())
}

#[test]
fn atlas_round_trips_and_also_loads_as_a_scaled_map() -> Result<(), Error> {
    let rows = [[1.0, 10.0], [2.0, 30.0], [4.0, 20.0]];
    let mut atlas = Atlas::new(ScaledSom::<f64>::fit(&rows)?, ["猫", ""]);
    atlas.layers.insert("sdh".into(), atlas.map.sdh(&rows, 2)?);
    let bytes = atlas.to_bytes()?;
    assert_eq!(Atlas::from_bytes(&bytes)?, atlas);
    assert_eq!(ScaledSom::from_bytes(&bytes)?, atlas.map);
    assert_eq!(Atlas::<f64>::from_bytes(&atlas.map.to_bytes()), Err(FormatError::WrongKind.into()));
    atlas.feature_names.pop();
    assert_parameter_error(atlas.to_bytes(), "feature_names");
    Ok(())
}
