//! Selects about a quarter of each class as test rows. The selection is deterministic.

use std::collections::HashMap;

/// One in this many rows of a class is held out.
const ROWS_PER_TEST_ROW: usize = 4;

/// Without groups, each class is cut into this many runs of consecutive rows. Whole runs are held
/// out, since adjacent rows of a time series are near duplicates; and they are evenly spaced, so
/// that both sides cover the range of a sorted file.
const RUNS_PER_CLASS: usize = 12;

/// Holding out a group must leave at least this fraction of each class for training.
const MIN_TRAINING_FRACTION: f64 = 0.3;

/// Returns a flag for each row, which is true if it is a test row.
pub fn select_test_rows(labels: &[&str]) -> Vec<bool> {
    let mut test_mask = vec![false; labels.len()];
    for class_rows in index_rows(labels).values() {
        let run_count = class_rows.len().min(RUNS_PER_CLASS);
        for (index, &row) in class_rows.iter().enumerate() {
            let run = index * run_count / class_rows.len();
            test_mask[row] = run % ROWS_PER_TEST_ROW == ROWS_PER_TEST_ROW / 2;
        }
    }
    test_mask
}

/// Like [`select_test_rows`], but all rows of a group are on the same side.
///
/// It visits the groups from last to first, and holds out each that has a class still short of test
/// rows.
pub fn select_test_groups(labels: &[&str], groups: &[&str]) -> Vec<bool> {
    let rows_by_class = index_rows(labels);
    let mut rows_by_group: Vec<Vec<usize>> = index_rows(groups).into_values().collect();
    rows_by_group.sort_unstable();

    let mut test_mask = vec![false; labels.len()];
    let mut test_counts: HashMap<&str, usize> = HashMap::new();
    for group_rows in rows_by_group.iter().rev() {
        let group_labels: Vec<&str> = group_rows.iter().map(|&row| labels[row]).collect();
        let mut is_needed = false;
        let mut leaves_enough_rows = true;
        for (label, rows) in index_rows(&group_labels) {
            let class_len = rows_by_class[label].len();
            let test_count = test_counts.get(label).copied().unwrap_or(0);
            let training_count = class_len - test_count - rows.len();
            is_needed |= test_count * ROWS_PER_TEST_ROW < class_len;
            leaves_enough_rows &= training_count as f64 >= MIN_TRAINING_FRACTION * class_len as f64;
        }
        if is_needed && leaves_enough_rows {
            for &row in group_rows {
                test_mask[row] = true;
                *test_counts.entry(labels[row]).or_default() += 1;
            }
        }
    }
    test_mask
}

/// Returns the ascending row indices of each distinct key.
fn index_rows<'a>(keys: &[&'a str]) -> HashMap<&'a str, Vec<usize>> {
    let mut rows_by_key: HashMap<&str, Vec<usize>> = HashMap::new();
    for (row, key) in keys.iter().enumerate() {
        rows_by_key.entry(key).or_default().push(row);
    }
    rows_by_key
}
