//! Converts text labels to class indices.

use std::collections::{BTreeMap, BTreeSet};

use crate::table::print_note;

/// With more distinct labels than this, the labels are assumed to be row names.
const MAX_CLASS_COUNT: usize = 200;

pub struct EncodedLabels<'a> {
    /// For each row, an index into `class_names`.
    pub classes: Vec<usize>,
    pub class_names: Vec<&'a str>,
}

/// Converts labels to class indices. Returns `None` if there are over [`MAX_CLASS_COUNT`] classes.
pub fn encode_labels(labels: &[String]) -> Option<EncodedLabels<'_>> {
    let distinct_labels: BTreeSet<&str> = labels.iter().map(String::as_str).collect();
    if distinct_labels.len() > MAX_CLASS_COUNT {
        print_note(format!(
            "{} distinct labels are too many to plot or count",
            distinct_labels.len()
        ));
        return None;
    }
    // Sort in natural order, so that "class 2" precedes "class 10".
    let mut names = Vec::from_iter(distinct_labels);
    names.sort_by_key(|name| {
        let prefix = name.trim_end_matches(|c: char| c.is_ascii_digit());
        (name.parse::<i64>().unwrap_or(i64::MAX), prefix, name.len())
    });
    let class_indices: BTreeMap<&str, usize> = names.iter().copied().zip(0..).collect();
    let classes = labels.iter().map(|label| class_indices[label.as_str()]).collect();
    let class_names =
        names.into_iter().map(|name| if name.is_empty() { "(none)" } else { name }).collect();
    Some(EncodedLabels { classes, class_names })
}
