//! Finds the columns that mark the true anomalies in a data set.
//!
//! As a feature, such a column would give the answer away, and every fault would be detected.

use crate::input::Input;
use crate::table::{ColumnOptions, print_note};

/// The usual names, in order of preference as the label column.
const COLUMN_NAMES: [&str; 15] = [
    "label",
    "anomaly",
    "is_anomaly",
    "anomalous",
    "fault",
    "is_fault",
    "faulty",
    "failure",
    "attack",
    "is_attack",
    "outlier",
    "is_outlier",
    "ground_truth",
    "class",
    "changepoint",
];

/// Returns `columns` with the first ground-truth column of `input` as the labels, unless `--label`
/// is given, and with the others ignored. `--keep` and `--ignore` take precedence.
pub fn exclude_ground_truth(input: &Input, columns: &ColumnOptions) -> ColumnOptions {
    let mut updated = columns.clone();
    for name in input.find_columns(&COLUMN_NAMES) {
        let mut assigned_names =
            columns.raw_columns.iter().chain(&columns.ignored_columns).chain(&columns.label);
        if assigned_names.any(|other| other.eq_ignore_ascii_case(name)) {
            continue;
        }
        let role = if updated.label.is_none() {
            updated.label = Some(name.into());
            "used as the labels"
        } else {
            updated.ignored_columns.push(name.into());
            "excluded"
        };
        if name != "label" {
            print_note(format!("{input}: {name:?} is ground truth, so it is {role}; see --keep"));
        }
    }
    updated
}
