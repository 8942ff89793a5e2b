//! `ScaledSom` and `Atlas` with periods, and `FileInfo`.

use std::assert_matches;

use somkit::distance::Periodic;
use somkit::prelude::*;
use somkit::{Atlas, FileInfo, FileKind, FormatError};

use crate::fuzz_loader::{FIXTURES, with_valid_checksum};

type PeriodicMap = ScaledSom<f64, Periodic<Vec<f64>>>;

const PERIODS: [f64; 2] = [360.0, f64::INFINITY];

/// The angles deviate by 2 from their mean of 179, so their offset of -180 is 180 scales away.
const SAMPLES: [[f64; 2]; 4] = [[177.0, 10.0], [-179.0, 10.0], [177.0, 30.0], [-179.0, 30.0]];

/// Trains a map of one node, which is the mean of `samples`.
pub fn fit_single_node(samples: &[[f64; 2]]) -> Result<PeriodicMap, Error> {
    let scaler = Scaler::robust_periodic(samples, &PERIODS)?;
    let som = DynSom::new(Grid::new(1, 1, Topology::Hex)?, 2)?;
    let mut map = ScaledSom::from_compressed_parts(scaler, som)?.with_periods(&PERIODS)?;
    map.fit(samples, &Batch::default(), &mut DynWorkspace::new())?;
    Ok(map)
}

#[track_caller]
fn assert_near(actual: f64, expected: f64) {
    assert!((actual - expected).abs() < 1e-9, "{actual} differs from {expected}");
}

#[test]
fn scales_and_means_are_circular() -> Result<(), Error> {
    let map = fit_single_node(&SAMPLES)?;
    assert_near(map.scaler().scales()[0], 2.0);
    assert_near(map.scaler().scales()[1], 10.0);
    assert_near(map.node(0)[0], 179.0);
    assert_near(map.node(0)[1], 20.0);
    Ok(())
}

#[test]
fn weights_are_in_the_range_of_the_data() -> Result<(), Error> {
    assert_near(fit_single_node(&[[-10.0, 0.0], [-30.0, 0.0]])?.node(0)[0], -20.0);
    assert_near(fit_single_node(&[[350.0, 0.0], [330.0, 0.0]])?.node(0)[0], 340.0);
    assert_near(fit_single_node(&[[90.0, 0.0], [90.0, 0.0]])?.node(0)[0], 90.0);
    Ok(())
}

#[test]
fn only_linear_features_are_compressed() -> Result<(), Error> {
    let mut map = fit_single_node(&SAMPLES)?;
    for turn_count in [-3.0, 0.0, 5.0] {
        assert_near(map.nearest(&[79.0 + 360.0 * turn_count, 20.0])?.distance, 50.0);
    }
    // A z-score of 64 is compressed to 20.
    assert_near(map.nearest(&[179.0, 660.0])?.distance, 20.0);
    map.set_weights(&[-100.0, 660.0])?;
    assert_near(map.node(0)[0], -100.0);
    assert_near(map.node(0)[1], 660.0);
    Ok(())
}

#[test]
fn invalid_periods_are_rejected() -> Result<(), Error> {
    let map = ScaledSom::fit(&SAMPLES)?;
    for periods in [&[360.0][..], &[0.0, 1.0], &[-360.0, 1.0], &[f64::NAN, 1.0]] {
        assert!(Scaler::robust_periodic(&SAMPLES, periods).is_err());
        assert!(map.clone().with_periods(periods).is_err());
    }
    Ok(())
}

#[test]
fn files_keep_their_periods_or_are_refused() -> Result<(), Error> {
    let atlas = Atlas::new(fit_single_node(&SAMPLES)?, ["psi", "energy"]);
    let bytes = atlas.to_bytes()?;
    assert_eq!(Atlas::from_periodic_bytes(&bytes)?, atlas);
    assert_eq!(PeriodicMap::from_periodic_bytes(&bytes)?.periods(), PERIODS);

    let wrong_kind = Some(Error::Format(FormatError::WrongKind));
    assert_eq!(ScaledSom::<f64>::from_bytes(&bytes).err(), wrong_kind);
    let linear_bytes = ScaledSom::fit(&SAMPLES)?.to_bytes();
    assert_eq!(PeriodicMap::from_periodic_bytes(&linear_bytes).err(), wrong_kind);

    let fixture =
        Atlas::<f64, _>::from_periodic_bytes(include_bytes!("../data/v3/periodic-atlas.som"))?;
    assert_eq!(fixture.feature_names, ["heading", "speed"]);
    assert_eq!(fixture.map.periods(), PERIODS);
    assert_eq!(fixture.map.nearest(&[-160.0, 3.0])?.node, fixture.map.nearest(&[200.0, 3.0])?.node);
    Ok(())
}

#[test]
fn file_info_identifies_every_fixture() -> Result<(), Error> {
    for (bytes, _) in FIXTURES {
        let info = FileInfo::parse(bytes)?;
        assert_eq!([info.version, info.kind as u8], bytes[4..6]);
        assert_eq!(FileInfo::parse(&bytes[..bytes.len() - 1]), Err(FormatError::Checksum.into()));
    }
    let mut bytes = include_bytes!("../data/v1/iris-i16.som").to_vec();
    assert_matches!(
        FileInfo::parse(&bytes)?,
        FileInfo {
            kind: FileKind::Classifier,
            is_float: false,
            scalar_bits: 16,
            feature_count: 4,
            ..
        }
    );
    bytes[5] = 99;
    assert_eq!(FileInfo::parse(&with_valid_checksum(&bytes)), Err(FormatError::WrongKind.into()));
    Ok(())
}
