//! Describes the models that run on devices: classifiers and monitors.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use anyhow::Result;
use somkit::prelude::*;
use somkit::{DynMonitor, Phase, Weight};

use crate::schema::Schema;
use crate::stored_file::StoredFile;

/// The names come from the schema beside `path`, if there is one that matches.
pub fn describe_classifier<T: Weight<Distance: Display>>(
    file: &StoredFile,
    path: &Path,
) -> Result<Vec<String>> {
    let model = DynClassifier::<T>::from_bytes(&file.bytes)?;
    let fingerprint = model.fingerprint().map(|fingerprint| format!("{fingerprint:#010x}"));
    let mut lines = vec![
        format!("projection dimension: {}", format_optional(model.axes())),
        format!("anomaly threshold: {}", format_optional(model.threshold())),
        format!("fingerprint: {}", format_optional(fingerprint)),
    ];

    let schema = Schema::load_for_model(&model, path);
    match &schema {
        Ok(schema) => {
            for (name, unit) in schema.feature_names.iter().zip(&schema.units) {
                let unit = if file.info.is_float { 1.0 } else { *unit };
                lines.push(format!("feature {name:?}: unit {unit:?}"));
            }
        }
        Err(error) => lines.push(format!("names: unknown; {error:#}")),
    }

    let mut prototype_counts: BTreeMap<u16, usize> = BTreeMap::new();
    for class in (0..model.grid().nodes()).filter_map(|node| model.class_of(node)) {
        *prototype_counts.entry(class).or_default() += 1;
    }
    for (class, count) in prototype_counts {
        let name = match &schema {
            Ok(schema) => format!(" {:?}", schema.class_names[usize::from(class)]),
            Err(_) => String::new(),
        };
        lines.push(format!("prototypes of class {class}{name}: {count}"));
    }
    Ok(lines)
}

pub fn describe_monitor(file: &StoredFile) -> Result<Vec<String>> {
    let monitor = DynMonitor::from_bytes(&file.bytes)?;
    let phase = match monitor.phase() {
        Phase::Scaling => "estimating the scales",
        Phase::Mapping => "training the map",
        Phase::Calibrating => "calibrating the threshold",
        Phase::Watching => "detecting anomalies",
    };
    let occupied_node_count = monitor.hits().iter().filter(|&&hit_count| hit_count > 0).count();
    Ok(vec![
        format!("phase: {phase}"),
        format!("anomaly threshold: {}", format_optional(monitor.threshold())),
        format!("nodes with hits: {occupied_node_count}"),
    ])
}

fn format_optional(value: Option<impl Display>) -> String {
    value.map_or("none".into(), |value| value.to_string())
}
