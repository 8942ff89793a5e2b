//! Evaluation of clusterings.

use std::collections::HashMap;
use std::hash::Hash;

use somkit::analysis::Merge;
use somkit::prelude::*;

/// Clusters `map`, and returns the cluster of each row.
pub fn assign_clusters(
    map: &ScaledSom<f32>,
    rows: &Vec<Vec<f32>>,
    merge: Merge,
) -> Result<Vec<usize>, Error> {
    let clusters = map.clusters(rows, merge, &mut DynWorkspace::new())?;
    let mut labels = vec![0; rows.len()];
    clusters.label_samples(map, rows, &mut labels, &mut DynWorkspace::new())?;
    Ok(labels)
}

/// Computes the adjusted Rand index (ARI) of two labelings: 1 if they are the same partition, and
/// about 0 if they are independent.
pub fn adjusted_rand_index(actual: &[usize], expected: &[usize]) -> f64 {
    assert_eq!(actual.len(), expected.len());
    let joint_pairs = count_equal_pairs(actual.iter().zip(expected));
    let actual_pairs = count_equal_pairs(actual);
    let expected_pairs = count_equal_pairs(expected);
    let chance_pairs = actual_pairs * expected_pairs / count_pairs(expected.len());
    (joint_pairs - chance_pairs) / (actual_pairs.midpoint(expected_pairs) - chance_pairs)
}

/// Counts the unordered pairs of equal items in `labels`.
fn count_equal_pairs(labels: impl IntoIterator<Item: Eq + Hash>) -> f64 {
    let mut label_counts = HashMap::new();
    for label in labels {
        *label_counts.entry(label).or_insert(0) += 1;
    }
    label_counts.into_values().map(count_pairs).sum()
}

fn count_pairs(item_count: usize) -> f64 {
    item_count as f64 * (item_count as f64 - 1.0) / 2.0
}
