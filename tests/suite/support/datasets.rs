//! Labeled datasets from CSV files.

use std::collections::BTreeSet;
use std::fs;

#[derive(Clone)]
pub struct Dataset {
    pub rows: Vec<Vec<f32>>,
    /// The index of each row's label, among the labels in alphabetical order.
    pub classes: Vec<u16>,
}

/// Reads `examples/data/{file_name}`.
pub fn read_example_data(file_name: &str) -> String {
    fs::read_to_string(format!("{}/examples/data/{file_name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Reads `tests/data/inputs/{file_name}`.
pub fn read_test_input(file_name: &str) -> String {
    let path = format!("{}/tests/data/inputs/{file_name}", env!("CARGO_MANIFEST_DIR"));
    fs::read_to_string(path).unwrap()
}

/// Parses `examples/data/{file_name}`.
pub fn load_dataset(file_name: &str) -> Dataset {
    parse_dataset(&read_example_data(file_name))
}

pub fn parse_dataset(csv: &str) -> Dataset {
    let table = crate::csv_reader::parse(csv).unwrap();
    let labels = table.labels.unwrap();
    let class_names: BTreeSet<_> = labels.iter().collect();
    let find_class = |label| class_names.iter().position(|name| *name == label).unwrap() as u16;
    let to_f32_row = |row: &[f64]| row.iter().map(|&value| value as f32).collect();
    Dataset {
        rows: table.values.chunks(table.features.len()).map(to_f32_row).collect(),
        classes: labels.iter().map(find_class).collect(),
    }
}
