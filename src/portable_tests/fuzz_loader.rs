//! Fuzz harness for the file loaders.
//!
//! It passes arbitrary bytes to every loader, with a valid checksum so that they get past the CRC
//! check, and exercises every value that loads.

use std::vec;
use std::vec::Vec;

use somkit::analysis::{Histogram, Voters};
use somkit::prelude::*;
use somkit::{Atlas, BatchSums, DynMonitor, RunningScaler};

/// Loads one kind of file, exercises the loaded value, and serializes it again.
pub type RoundTrip = fn(&[u8]) -> Result<Vec<u8>, Error>;

/// One file of each kind and format version. Every later release must load them without loss.
pub const FIXTURES: [(&[u8], RoundTrip); 19] = [
    (include_bytes!("../../tests/data/v1/iris-f32.som"), round_trip_f32_classifier),
    (include_bytes!("../../tests/data/v1/iris-i16.som"), round_trip_i16_classifier),
    (include_bytes!("../../tests/data/v1/iris-i8.som"), round_trip_i8_classifier),
    (include_bytes!("../../tests/data/v1/scaled-map.som"), round_trip_scaled_map),
    (include_bytes!("../../tests/data/v1/sums.som"), round_trip_batch_sums),
    (include_bytes!("../../tests/data/v1/checkpoint.som"), round_trip_checkpoint),
    (include_bytes!("../../tests/data/v1/histogram.som"), round_trip_histogram),
    (include_bytes!("../../tests/data/v2/iris-f32.som"), round_trip_f32_classifier),
    (include_bytes!("../../tests/data/v2/iris-i16.som"), round_trip_i16_classifier),
    (include_bytes!("../../tests/data/v2/iris-i8.som"), round_trip_i8_classifier),
    (include_bytes!("../../tests/data/v3/iris-f32.som"), round_trip_f32_classifier),
    (include_bytes!("../../tests/data/v3/iris-i16.som"), round_trip_i16_classifier),
    (include_bytes!("../../tests/data/v3/iris-i8.som"), round_trip_i8_classifier),
    (include_bytes!("../../tests/data/v2/atlas.som"), round_trip_atlas),
    (include_bytes!("../../tests/data/v2/running-scaler.som"), round_trip_running_scaler),
    (include_bytes!("../../tests/data/v2/monitor.som"), round_trip_monitor),
    (include_bytes!("../../tests/data/v3/monitor.som"), round_trip_monitor),
    (include_bytes!("../../tests/data/v3/scaled-map.som"), round_trip_scaled_map),
    (include_bytes!("../../tests/data/v3/periodic-atlas.som"), round_trip_periodic_atlas),
];

/// Runs every loader on `bytes`, with and without a corrected checksum. Returns whether any loader
/// accepted the corrected bytes.
pub fn check_loaders(bytes: &[u8]) -> bool {
    let corrected = with_valid_checksum(bytes);
    let mut is_accepted = false;
    for (_, round_trip) in FIXTURES {
        assert!(round_trip(bytes).is_err() || bytes == corrected);
        if let Ok(serialized) = round_trip(&corrected) {
            assert_eq!(round_trip(&serialized), Ok(serialized));
            is_accepted = true;
        }
    }
    is_accepted
}

/// Replaces the last four bytes with the CRC-32 of the others. The CRC is computed bit by bit,
/// independently of the library.
pub fn with_valid_checksum(bytes: &[u8]) -> Vec<u8> {
    const POLYNOMIAL: u32 = 0xedb8_8320;
    let payload = &bytes[..bytes.len().saturating_sub(4)];
    let mut crc = u32::MAX;
    for &byte in payload {
        crc ^= u32::from(byte);
        for _ in 0..8 {
            crc = if crc & 1 == 1 { (crc >> 1) ^ POLYNOMIAL } else { crc >> 1 };
        }
    }
    [payload, &(!crc).to_le_bytes()].concat()
}

/// Returns an untrained map with the shape of the checkpoint, sums and histogram fixtures.
pub fn make_fixture_map() -> Som<f32, 3, 2, 1> {
    Som::new(Topology::HexTorus)
}

fn round_trip_f32_classifier(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    round_trip_classifier::<f32>(bytes, [5.0, -1e9])
}

fn round_trip_i16_classifier(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    round_trip_classifier::<i16>(bytes, [0, i32::MIN])
}

fn round_trip_i8_classifier(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    round_trip_classifier::<i8>(bytes, [30, i32::MAX])
}

/// Checks that the three classifier types agree on a row filled with each of `test_readings`.
fn round_trip_classifier<T: somkit::Weight>(
    bytes: &[u8],
    test_readings: [T::Reading; 2],
) -> Result<Vec<u8>, Error> {
    let const_model = Classifier::<T, 4, 3, 4>::try_from_bytes(bytes);
    let view = ClassifierView::<T, 64>::new(bytes, None);
    let model =
        DynClassifier::<T>::from_bytes(bytes).inspect_err(|_| assert!(const_model.is_err()))?;
    for reading in test_readings {
        let expected = model.classify(&vec![reading; model.features()]);
        if let Ok(prediction) = &expected {
            assert_eq!(model.class_of(prediction.node), Some(prediction.class));
            // Neither value is NaN.
            assert!(prediction.distance.partial_cmp(&prediction.margin).is_some());
        }
        if let Ok(const_model) = &const_model {
            assert!(const_model.classify(&[reading; 4]) == expected);
        }
        if let Ok(view) = view {
            let row = vec![reading; view.features()];
            assert!(view.classify(&row) == expected);
            assert!(view.class(&row) == expected.map(|prediction| prediction.class));

            let mut missing = vec![false; view.features()];
            missing[0] = true;
            assert_eq!(view.classify_masked(&row, &missing), model.classify_masked(&row, &missing));
        }
    }
    assert!(view.is_ok() || model.features() > 64);
    Ok(model.to_bytes())
}

fn round_trip_scaled_map(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    let map = ScaledSom::<f64>::from_bytes(bytes)?;
    if let Ok(hits) = map.hits(&vec![vec![1.0; map.som().features()]; 70]) {
        assert_eq!(hits.iter().sum::<u64>(), 70);
    }
    assert!(map.u_matrix().iter().all(|height| height.is_finite()));
    Ok(map.to_bytes())
}

fn round_trip_atlas(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    Atlas::<f64>::from_bytes(bytes)?.to_bytes()
}

fn round_trip_periodic_atlas(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    let atlas = Atlas::<f64, _>::from_periodic_bytes(bytes)?;
    assert!(atlas.map.u_matrix().iter().all(|height| height.is_finite()));
    atlas.to_bytes()
}

fn round_trip_batch_sums(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    let sums = BatchSums::from_bytes(bytes)?;
    let mut som = make_fixture_map();
    if let Ok(step) = sums.apply(&mut som, &Batch::new(1), 0, &mut Workspace::new()) {
        assert!(step.error_before >= 0.0 && step.change.is_finite());
    }
    // `set_weights` validates the updated weights.
    assert_eq!(make_fixture_map().set_weights(som.weights()), Ok(()));
    Ok(sums.to_bytes())
}

fn round_trip_checkpoint(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    let mut som = make_fixture_map();
    let step = som.restore(bytes).inspect_err(|_| assert_eq!(som, make_fixture_map()))?;
    assert!(som.clone().learn(&[1.0], &Online::new(9), step).unwrap().distance.is_finite());
    Ok(som.save(step, &mut [0; 100])?.into())
}

fn round_trip_histogram(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    let som = make_fixture_map();
    let mut histogram = Histogram::new(&som, Voters::Nearest(2))?;
    histogram.restore(bytes).inspect_err(|_| assert_eq!(histogram.counted(), 0))?;
    histogram.clone().add_ranked(&som.nearest_units::<2>(&[0.0])?, 1.0).unwrap();
    assert!(histogram.sdh().values().iter().all(|&votes| votes >= 0.0));
    Ok(histogram.save(&mut [0; 200])?.into())
}

fn round_trip_running_scaler(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    let mut loaded = RunningScaler::<[f32; 1]>::new(1)?;
    loaded.restore(bytes)?;
    let mut updated = loaded.clone();
    updated.add(&[[0.5], [-1e30]]).unwrap();
    assert!(updated.scaler().unwrap().scales()[0] > 0.0);
    Ok(loaded.save(&mut [0; 600])?.into())
}

fn round_trip_monitor(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    let loaded = DynMonitor::from_bytes(bytes)?;
    let mut dyn_monitor = loaded.clone();
    let mut const_monitor = Monitor::<3, 3, 2>::new(Vigilance::new(100));
    let is_same_shape = const_monitor.restore(bytes).is_ok();
    for reading in [0, 7, i32::MAX, 1000, 1000, i32::MIN, 3] {
        let observation = dyn_monitor.observe(&vec![reading; loaded.features()]).unwrap();
        assert!(observation.node < loaded.grid().nodes());
        if is_same_shape {
            assert_eq!(const_monitor.observe(&[reading; 2]), observation);
        }
    }
    let mut serialized = vec![0; loaded.saved_len()];
    loaded.save(&mut serialized)?;
    Ok(serialized)
}
