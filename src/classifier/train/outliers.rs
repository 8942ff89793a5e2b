//! Removal of the outliers that carry no information about the class.
//!
//! A sentinel such as 9999 is far from all other samples even after compression. Left in, it takes
//! a prototype, skews the projection, and widens the range of the integer weights. But an extreme
//! value can also be what defines a class. So a sample is removed only if it is in a tail that is
//! not characteristic of its class. It takes O((N + C) D) time for `N` samples, `C` classes and `D`
//! features.

use std::collections::BTreeMap;
use std::vec::Vec;

/// A feature's two tails start at this compressed z-score, which is 32 before compression.
const TAIL_START: f32 = 16.0;

/// A tail is characteristic of a class if it has at least this many of the class's samples, at this
/// multiple of the rate in the other classes.
const MIN_TAIL_SAMPLE_COUNT: usize = 5;
const MIN_RATE_RATIO: f64 = 4.0;

/// Removes indices from `rows_by_label`. `values` holds the compressed samples, row-major. A class
/// that would lose half of its samples keeps all of them.
pub(super) fn remove_uninformative_outliers(
    rows_by_label: &mut BTreeMap<u16, Vec<usize>>,
    values: &[f32],
    feature_count: usize,
) {
    // Tail `2 * feature` is the upper one, and `2 * feature + 1` the lower.
    let iter_tails = |row: usize| {
        let sample = values[row * feature_count..][..feature_count].iter().enumerate();
        sample
            .filter(|(_, value)| value.abs() > TAIL_START)
            .map(|(feature, &value)| 2 * feature + usize::from(value < 0.0))
    };
    let count_by_tail = |rows: &mut dyn Iterator<Item = usize>| {
        let mut counts = std::vec![0_usize; 2 * feature_count];
        for tail in rows.flat_map(iter_tails) {
            counts[tail] += 1;
        }
        counts
    };
    let sample_count = values.len() / feature_count;
    let total_counts = count_by_tail(&mut (0..sample_count));

    for rows in rows_by_label.values_mut() {
        let class_counts = count_by_tail(&mut rows.iter().copied());
        let is_characteristic = |tail: usize| {
            let count = class_counts[tail];
            let rate = count as f64 / rows.len() as f64;
            let other_rate =
                (total_counts[tail] - count) as f64 / (sample_count - rows.len()).max(1) as f64;
            count >= MIN_TAIL_SAMPLE_COUNT && rate >= MIN_RATE_RATIO * other_rate
        };
        let retained: Vec<usize> =
            rows.iter().copied().filter(|&row| iter_tails(row).all(is_characteristic)).collect();
        if 2 * retained.len() > rows.len() {
            *rows = retained;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_tails_that_are_independent_of_the_class_are_removed() {
        // Classes 0 and 1 each have 5 samples in the upper tail. Only class 1 is in the lower tail,
        // and class 2 is one extreme sample.
        let mut values = [0.0; 201];
        values[..5].fill(40.0);
        values[100..105].fill(40.0);
        values[105..110].fill(-40.0);
        values[200] = 50.0;
        let mut rows_by_label =
            BTreeMap::from([(0, (0..100).collect()), (1, (100..200).collect()), (2, [200].into())]);
        remove_uninformative_outliers(&mut rows_by_label, &values, 1);
        let actual = rows_by_label.into_values().flatten();
        assert!(actual.eq((5..100).chain(105..201)));
    }
}
