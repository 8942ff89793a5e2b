//! Agreement with results from mathtoolbox, SciPy and MiniSom, and the quality of default training.

use serde_json::Value;
use somkit::Adjacency;
use somkit::analysis::{Histogram, Voters};
use somkit::prelude::*;

use crate::support::*;

const TOLERANCE: f64 = 1e-9;

/// The inputs and expected results in one JSON file of `tests/data`.
struct ReferenceData {
    json: Value,
}

impl ReferenceData {
    fn load(name: &str) -> Self {
        let path = format!("{}/tests/data/{name}.json", env!("CARGO_MANIFEST_DIR"));
        Self { json: serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap() }
    }

    /// Returns the number or the nested arrays at `key`, flattened.
    fn get_numbers(&self, key: &str) -> Vec<f64> {
        fn flatten(value: &Value) -> Vec<f64> {
            match value {
                Value::Array(items) => items.iter().flat_map(flatten).collect(),
                number => vec![number.as_f64().unwrap()],
            }
        }
        flatten(&self.json[key])
    }

    fn get_number(&self, key: &str) -> f64 {
        self.get_numbers(key)[0]
    }

    fn make_grid(&self, topology: Topology) -> Grid {
        let width = self.get_number("width") as usize;
        let height = self.get_number("height") as usize;
        Grid::new(width, height, topology).unwrap()
    }

    #[track_caller]
    fn assert_close(&self, key: &str, actual: &[f64]) {
        assert_close(actual, &self.get_numbers(key), TOLERANCE, key);
    }
}

#[test]
fn batch_training_matches_mathtoolbox() -> Result<(), Error> {
    for name in ["mathtoolbox-1d-normalized", "mathtoolbox-2d-normalized", "mathtoolbox-2d-raw"] {
        let reference = ReferenceData::load(name);
        let values = reference.get_numbers("samples");
        let unscaled = as_samples(&values, 3);
        let scaler = if reference.json["normalize"] == true {
            Scaler::standard(&unscaled)?
        } else {
            Scaler::new(vec![0.0; 3], vec![1.0; 3])?
        };
        let initial_codebook: Vec<f64> = reference
            .get_numbers("nodes_at_start")
            .chunks(3)
            .flat_map(|node| scaler.transform(node).unwrap())
            .collect();
        let mut som = make_map(reference.make_grid(Topology::Rect), &initial_codebook);
        let plan = Batch::mathtoolbox(
            30,
            reference.get_number("initial_variance"),
            reference.get_number("minimum_variance"),
            reference.get_number("decay_speed"),
        );

        for (steps, key) in [(0..1, "nodes_after_1_step"), (1..30, "nodes_after_30_steps")] {
            som.train(&scaler.apply(&unscaled), &plan, steps, &mut DynWorkspace::new())?;
            let codebook: Vec<f64> =
                som.weights().chunks(3).flat_map(|node| scaler.inverse(node).unwrap()).collect();
            reference.assert_close(key, &codebook);
        }
    }
    Ok(())
}

#[test]
fn analysis_matches_scipy_and_minisom() -> Result<(), Error> {
    let reference = ReferenceData::load("analysis");
    let codebook = reference.get_numbers("nodes");
    let values = reference.get_numbers("samples");
    let targets = reference.get_numbers("values");
    let som = make_map(reference.make_grid(Topology::Rect), &codebook);
    let samples = as_samples(&values, 3);
    let workspace = &mut DynWorkspace::new();

    let mut bmus = [0; 200];
    som.best_units(&samples, &mut bmus, workspace)?;
    reference.assert_close("best_unit", &bmus.map(|node| node as f64));
    reference.assert_close("quantization_error", &[som.quantization_error(&samples, workspace)?]);
    let topographic_error = som.topographic_error(&samples, workspace)?;
    reference.assert_close("topographic_error_plane_8", &[topographic_error]);
    for k in [1, 3, 8, 16] {
        reference.assert_close(&format!("sdh_s{k}"), &som.sdh(&samples, k, workspace)?);
    }

    let radius = reference.get_number("radius");
    for (voters, key_suffix, excluded_count) in [
        (Voters::Nearest(8), "s8", 0.0),
        (Voters::Within(radius), "radius", reference.get_number("samples_out_of_radius")),
    ] {
        let mut histogram = Histogram::new(&som, voters)?;
        histogram.add(&som, &samples, Some(&targets), workspace)?;
        reference.assert_close(&format!("sdh_{key_suffix}"), &histogram.sdh());
        reference.assert_close(&format!("projection_{key_suffix}"), &histogram.projection());
        assert_eq!(histogram.left_out() as f64, excluded_count);
    }

    for (topology, surface) in [(Topology::Rect, "plane"), (Topology::RectTorus, "torus")] {
        for (adjacency, degree) in [(Adjacency::Four, 4), (Adjacency::Eight, 8)] {
            let som = make_map(reference.make_grid(topology).with_adjacency(adjacency), &codebook);
            reference.assert_close(&format!("u_matrix_{surface}_{degree}"), &som.u_matrix());
        }
    }
    Ok(())
}

#[test]
fn default_training_fits_the_digits_better_than_other_libraries() -> Result<(), Error> {
    let tables = ["digits-train.csv", "digits-test.csv"]
        .map(|name| crate::csv_reader::parse(&read_example_data(name)).unwrap());
    let values: Vec<f32> =
        tables.iter().flat_map(|table| &table.values).map(|&value| value as f32 / 16.0).collect();
    assert_eq!(values.len(), 1797 * 64);
    let samples = as_samples(&values, 64);
    let workspace = &mut DynWorkspace::new();
    let mut som = DynSom::new(make_rect_grid(20, 20), 64)?;
    som.fit(&samples, &Batch::default(), workspace)?;

    let quantization_error = som.quantization_error(&samples, workspace)?;
    assert!(quantization_error <= 1.01, "{quantization_error}");
    let topographic_error = som.topographic_error(&samples, workspace)?;
    assert!(topographic_error <= 0.055, "{topographic_error}");
    Ok(())
}
