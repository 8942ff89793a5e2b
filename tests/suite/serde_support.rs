//! Serialization with serde.

use serde::Serialize;
use serde::de::DeserializeOwned;
use somkit::BatchSums;
use somkit::distance::{Periodic, WeightedEuclidean};
use somkit::prelude::*;

use crate::support::*;

fn assert_round_trip<V: Serialize + DeserializeOwned + PartialEq + std::fmt::Debug>(value: &V) {
    assert_eq!(&serde_json::from_str::<V>(&serde_json::to_string(value).unwrap()).unwrap(), value);
    assert_eq!(&postcard::from_bytes::<V>(&postcard::to_vec(value).unwrap()).unwrap(), value);
}

#[test]
fn every_type_round_trips_through_json_and_postcard() -> Result<(), Error> {
    let weights = sample_uniform::<f32>(&mut make_rng(0), 240);
    let grid = Grid::new(3, 2, Topology::HexTorus)?;
    let dyn_som = make_map_with_metric(grid, &weights, WeightedEuclidean::new([0.5; 40])?);
    let const_som = Som::<f32, 3, 2, 40, _>::try_from(&dyn_som)?;
    assert_eq!(
        serde_json::to_string(&const_som).unwrap(),
        serde_json::to_string(&dyn_som).unwrap()
    );
    assert_round_trip(&const_som);
    assert_round_trip(&dyn_som);
    assert_round_trip(&BatchSums::new(&const_som));
    assert_round_trip(&Scaler::standard(weights.as_chunks::<40>().0)?);
    assert_round_trip(&ScaledSom::fit(&as_samples(&weights, 4))?);
    assert_round_trip(&crate::periodic_maps::fit_single_node(&[[350.0, 1.0], [20.0, 2.0]])?);
    let recipe = Recipe::new(make_rect_grid(2, 1));
    assert_round_trip(&DynClassifier::train(&as_samples(&weights, 120), &[0, 1], &recipe)?);
    Ok(())
}

#[test]
fn deserialization_rejects_violated_invariants() {
    let valid_json = r#"{"grid":{"width":1,"height":3,"topology":"Hex","adjacency":"Eight"},"features":1,"metric":null,"weights":[1,2,3]}"#;
    let can_deserialize = |json: &str| {
        [
            serde_json::from_str::<DynSom<f32>>(json).is_ok(),
            serde_json::from_str::<Som<f32, 1, 3, 1>>(json).is_ok(),
        ]
    };
    assert_eq!(can_deserialize(valid_json), [true; 2]);
    for (from, to) in [
        ("Hex", "HexTorus"),
        (",3]", "]"),
        (",3]", ",3,4]"),
        (",3]", ",1e30]"),
        ("\"features\":1", "\"features\":65536"),
        ("\"width\":1", "\"width\":0"),
    ] {
        assert_eq!(can_deserialize(&valid_json.replace(from, to)), [false; 2], "{to}");
    }
    assert!(serde_json::from_str::<Scaler<[f32; 1]>>(r#"{"offsets":[0],"scales":[0]}"#).is_err());
    assert!(serde_json::from_str::<WeightedEuclidean<Vec<f32>>>("[-1]").is_err());
}

#[test]
fn infinity_survives_a_round_trip() -> Result<(), Error> {
    assert_round_trip(&Periodic::new([360.0, f32::INFINITY])?);
    assert_round_trip(&Periodic::new(vec![f64::INFINITY, 0.1])?);
    assert_round_trip(&Match { node: 3, distance: f32::INFINITY });

    // With one class there is no runner-up, so the margin is unbounded.
    let recipe = Recipe::new(make_rect_grid(2, 1));
    let one_class = DynClassifier::train(&[[0.0], [1.0]], &[0, 0], &recipe)?;
    assert_round_trip(&one_class.classify(&[0.5])?);
    assert_round_trip(&one_class.quantize::<i8>(&[0.01])?.classify(&[50])?);
    Ok(())
}

#[test]
fn a_scaled_map_without_a_linear_limit_is_not_compressed() {
    let som = r#"{"grid":{"width":1,"height":1,"topology":"Rect","adjacency":"Eight"},"features":1,"metric":null,"weights":[20]}"#;
    for (scales, expected) in [("[2]", 40.0), ("[2,8]", 128.0)] {
        let json = format!(r#"{{"scaler":{{"offsets":[0],"scales":{scales}}},"som":{som}}}"#);
        let map: ScaledSom<f32> = serde_json::from_str(&json).unwrap();
        assert_eq!(map.weights(), [expected]);
    }
}
