//! A model's schema: its feature names, feature units and class names.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use somkit::Weight;
use somkit::prelude::*;

use crate::table::Table;
use crate::units::choose_units;

pub const SCHEMA_FILE_NAME: &str = "inputs.json";

/// A class index is a `u16`.
const MAX_CLASS_COUNT: usize = 1 << 16;

pub struct Schema {
    pub feature_names: Vec<String>,
    /// The value of one integer count of each feature.
    pub units: Vec<f64>,
    pub class_names: Vec<String>,
    class_indices: HashMap<String, u16>,
}

impl Schema {
    fn new(feature_names: Vec<String>, units: Vec<f64>, class_names: Vec<String>) -> Result<Self> {
        ensure!(
            class_names.len() <= MAX_CLASS_COUNT,
            "there are more than {MAX_CLASS_COUNT} classes"
        );
        ensure!(
            units.len() == feature_names.len(),
            "there are {} units for {} features",
            units.len(),
            feature_names.len()
        );
        let class_indices = class_names.iter().cloned().zip(0..=u16::MAX).collect();
        Ok(Self { feature_names, units, class_names, class_indices })
    }

    /// Derives a schema from training data. The classes are sorted by name.
    pub fn from_table(table: &Table, scaler: &Scaler<Vec<f64>>) -> Result<Self> {
        let class_names: BTreeSet<&String> = table.labels.iter().flatten().collect();
        let class_names = class_names.into_iter().cloned().collect();
        Self::new(table.features.clone(), choose_units(table, scaler)?, class_names)
    }

    /// Loads the schema that an earlier run wrote to `directory`.
    pub fn load(directory: &Path) -> Result<Self> {
        let path = directory.join(SCHEMA_FILE_NAME);
        Self::read_json(&path).with_context(|| format!("cannot read {}", path.display()))
    }

    /// Loads the schema beside `model_path`, and checks it against the fingerprint of `model`.
    pub fn load_for_model<T: Weight>(model: &DynClassifier<T>, model_path: &Path) -> Result<Self> {
        let name = model_path.display();
        ensure!(
            model.fingerprint().is_some(),
            "{name} has format version 1, with no fingerprint to check names against; train it again"
        );
        let schema = Self::load(model_path.parent().unwrap_or(model_path)).with_context(|| {
            format!("{name} needs the {SCHEMA_FILE_NAME} that `classify` wrote beside it")
        })?;
        let mut classes = (0..model.grid().nodes()).filter_map(|node| model.class_of(node));
        ensure!(
            model.matches_schema(&schema.feature_names, &schema.class_names, &schema.units)
                && model.features() == schema.feature_names.len()
                && classes.all(|class| usize::from(class) < schema.class_names.len()),
            "{name} does not match the features, units or classes in the {SCHEMA_FILE_NAME} beside \
            it; both must come from one run of `classify`"
        );
        Ok(schema)
    }

    fn read_json(path: &Path) -> Result<Self> {
        let mut fields: HashMap<String, Value> = serde_json::from_slice(&std::fs::read(path)?)?;
        let mut take_field = |key: &str| fields.remove(key).unwrap_or(Value::Null);
        Self::new(
            serde_json::from_value(take_field("features"))?,
            serde_json::from_value(take_field("units"))?,
            serde_json::from_value(take_field("classes"))?,
        )
    }

    pub fn to_json(&self) -> Result<Vec<u8>> {
        let json = serde_json::json!({
            "features": self.feature_names,
            "units": self.units,
            "classes": self.class_names,
        });
        Ok(serde_json::to_vec_pretty(&json)?)
    }

    pub fn find_class(&self, name: &str) -> Option<u16> {
        self.class_indices.get(name).copied()
    }
}
