//! A streaming histogram of one feature, and the trimmed mean and standard deviation that it gives.
//!
//! The values are kept in a few disjoint bins, each with exact moments. A value outside of every
//! bin starts a new one, and two adjacent bins are merged if there are then too many. Merging
//! makes a bin's range proportional to its distance from the median, so an outlier keeps its own
//! bin at any scale. The inliers are then a contiguous range of bins. If that is every bin, the
//! trimmed moments are those of all the values.
//!
//! Outliers at the start of the stream can occupy every bin, and the inliers then fall inside one
//! of those. That bin becomes *sparse*: its range is far larger than its standard deviation. It is
//! evicted, so that later inliers form new bins.
//!
//! For `B` bins, the memory is O(B), adding a value takes O(B) time, and trimming takes O(B²).

use super::moments::LocationScale;
use crate::base::square;

/// A value is an outlier if the magnitude of its robust z-score exceeds this.
pub(crate) const OUTLIER_Z_SCORE: f64 = 8.0;

/// The number of bins, not counting the evicted one.
pub(crate) const BIN_COUNT: usize = 12;

/// The maximum fraction of the values that is trimmed.
const MAX_TRIM_FRACTION: f64 = 0.1;

/// The maximum fraction of the values that is trimmed from bins whose values vary. It is lower
/// because an error code repeats exactly, whereas a real mode varies.
const MAX_VARYING_TRIM_FRACTION: f64 = 0.02;
/// A lower bound on that limit, as a count, for small data sets.
const MIN_VARYING_TRIM_LIMIT: f64 = 5.0;

/// A bin is sparse if one of its values has a higher z-score than this, by the bin's own moments.
const SPARSE_Z_SCORE: f64 = 6.0;
/// The evicted values can be trimmed only if they are at most this fraction of all values.
const MAX_EVICTED_TRIM_FRACTION: f64 = 0.25;

/// The maximum z-score of an inlier of a nearly constant feature, such as a rare flag.
const NEAR_CONSTANT_MAX_Z_SCORE: f64 = 4.0;

/// The range and the moments of a set of values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bin {
    /// The minimum value.
    pub min: f64,
    /// The maximum value.
    pub max: f64,
    pub count: f64,
    pub mean: f64,
    /// The sum of squared deviations from the mean.
    pub squared_deviation_sum: f64,
}

impl Bin {
    /// It is located at infinity, so that it sorts after every other bin.
    pub(crate) const EMPTY: Self = Self { count: 0.0, ..Self::from_value(f64::INFINITY) };

    const fn from_value(value: f64) -> Self {
        Self { min: value, max: value, count: 1.0, mean: value, squared_deviation_sum: 0.0 }
    }

    /// The union of two non-empty bins, by the pairwise update of Chan, Golub and LeVeque.
    #[inline(always)]
    fn merge(self, other: Self) -> Self {
        let count = self.count + other.count;
        let mean_difference = other.mean - self.mean;
        let mean_increment = mean_difference * (other.count / count);
        Self {
            min: if other.min < self.min { other.min } else { self.min },
            max: if other.max > self.max { other.max } else { self.max },
            count,
            mean: self.mean + mean_increment,
            squared_deviation_sum: self.squared_deviation_sum
                + other.squared_deviation_sum
                + mean_difference * mean_increment * self.count,
        }
    }

    fn std_dev(self) -> f64 {
        libm::sqrt(self.squared_deviation_sum / self.count)
    }

    /// The maximum distance of a value from `center`.
    fn max_deviation(self, center: f64) -> f64 {
        (self.max - center).max(center - self.min)
    }

    /// `max_deviation > SPARSE_Z_SCORE * std_dev`, without a division or a square root.
    #[inline(always)]
    fn is_sparse(self) -> bool {
        square(self.max_deviation(self.mean)) * self.count
            > square(SPARSE_Z_SCORE) * self.squared_deviation_sum
    }

    /// Whether the bin has more than one distinct value.
    fn is_varying(self) -> bool {
        self.min < self.max
    }
}

/// The streaming histogram of one feature.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bins {
    /// The occupied bins in ascending order, followed by empty bins.
    pub sorted: [Bin; BIN_COUNT],
    /// The union of all evicted bins.
    pub evicted: Bin,
}

impl Bins {
    pub(crate) const EMPTY: Self = Self { sorted: [Bin::EMPTY; BIN_COUNT], evicted: Bin::EMPTY };

    #[inline(always)]
    pub(crate) fn add(&mut self, value: f64) {
        // Counting the bins below `value` is a branch-free search.
        let index: usize = self.sorted.iter().map(|bin| usize::from(bin.max < value)).sum();
        match self.sorted.get_mut(index) {
            Some(bin) if bin.min <= value => {
                let previous = *bin;
                *bin = previous.merge(Bin::from_value(value));
                // A bin that became sparse by merging two bins may hold a whole mode, so it stays.
                if bin.is_sparse() && !previous.is_sparse() {
                    self.evict_bin(index);
                }
            }
            _ => self.insert_bin(index, value),
        }
    }

    #[cold]
    fn evict_bin(&mut self, index: usize) {
        let bin = self.sorted[index];
        self.evicted = if self.evicted.count > 0.0 { self.evicted.merge(bin) } else { bin };
        self.sorted.copy_within(index + 1.., index);
        self.sorted[BIN_COUNT - 1] = Bin::EMPTY;
    }

    /// Inserts a bin for `value` at `index`, and merges two bins if there are then too many.
    fn insert_bin(&mut self, index: usize, value: f64) {
        let mut bins = [Bin::from_value(value); BIN_COUNT + 1];
        bins[..index].copy_from_slice(&self.sorted[..index]);
        bins[index + 1..].copy_from_slice(&self.sorted[index..]);
        if bins[BIN_COUNT].count > 0.0 {
            let left = find_pair_to_merge(&bins);
            bins[left] = bins[left].merge(bins[left + 1]);
            bins.copy_within(left + 2.., left + 1);
        }
        self.sorted.copy_from_slice(&bins[..BIN_COUNT]);
    }

    fn occupied_bins(&self) -> &[Bin] {
        &self.sorted[..self.sorted.partition_point(|bin| bin.count > 0.0)]
    }

    /// The mean and standard deviation of the inliers, or zeros if there are no values. The scale
    /// is increased if necessary, so that no inlier has the z-score of an outlier.
    ///
    /// The inliers start as the median's bin, and absorb the nearest remaining bin until that bin
    /// is an outlier and the remaining values are few enough to trim.
    pub(super) fn trimmed_moments(&self) -> LocationScale {
        let bins = self.occupied_bins();
        if bins.is_empty() {
            return LocationScale::ZERO;
        }
        let total_count = count_values(bins) + self.evicted.count;
        let median_index = find_quantile_bin(bins, 0.5);
        let median_bin = bins[median_index];
        let constant_fraction =
            if median_bin.is_varying() { 0.0 } else { median_bin.count / count_values(bins) };
        let is_outlier = |bin: Bin, inliers: Bin| {
            // A flag or a count that mostly has one value has no useful standard deviation.
            let scale = if constant_fraction > 0.5 {
                inliers.max_deviation(inliers.mean)
            } else {
                inliers.std_dev()
            };
            inliers.is_varying() && bin.max_deviation(inliers.mean) > OUTLIER_Z_SCORE * scale
        };

        let mut inliers = median_bin;
        let mut lower_bins = &bins[..median_index];
        let mut upper_bins = &bins[median_index + 1..];
        let is_evicted_too_large = self.evicted.count > MAX_EVICTED_TRIM_FRACTION * total_count;
        if is_evicted_too_large {
            inliers = inliers.merge(self.evicted);
        }
        while let Some(next) = find_nearest_bin(lower_bins, upper_bins, median_bin.mean) {
            let remaining_bins = || lower_bins.iter().chain(upper_bins);
            let exceeds_trim_limit = count_values(remaining_bins())
                > MAX_TRIM_FRACTION * total_count
                || count_values(remaining_bins().filter(|bin| bin.is_varying()))
                    > MIN_VARYING_TRIM_LIMIT.max(MAX_VARYING_TRIM_FRACTION * total_count);
            if !exceeds_trim_limit && is_outlier(next, inliers) {
                break;
            }
            inliers = inliers.merge(next);
            if next.mean < median_bin.mean {
                lower_bins = &lower_bins[..lower_bins.len() - 1];
            } else {
                upper_bins = &upper_bins[1..];
            }
        }
        if !is_evicted_too_large && self.evicted.count > 0.0 && !is_outlier(self.evicted, inliers) {
            inliers = inliers.merge(self.evicted);
        }

        let is_near_constant = constant_fraction > 1.0 - MAX_TRIM_FRACTION;
        let max_z_score =
            if is_near_constant { NEAR_CONSTANT_MAX_Z_SCORE } else { OUTLIER_Z_SCORE };
        let scale = inliers.std_dev().max(inliers.max_deviation(inliers.mean) / max_z_score);
        LocationScale { location: inliers.mean, scale }
    }

    /// Whether the invariants hold for values of a magnitude up to `limit`. Deserialized bins may
    /// violate them.
    pub(super) fn is_valid(&self, limit: f64) -> bool {
        let (occupied, empty) = self.sorted.split_at(self.occupied_bins().len());
        let is_valid_bin = |bin: &Bin| {
            [-limit, bin.min, bin.mean, bin.max, limit].is_sorted()
                && (1.0..=u64::MAX as f64).contains(&bin.count)
                && (0.0..=bin.count * square(2.0 * limit)).contains(&bin.squared_deviation_sum)
        };
        occupied.iter().all(is_valid_bin)
            && (self.evicted == Bin::EMPTY || is_valid_bin(&self.evicted))
            && occupied.is_sorted_by(|a, b| a.max < b.min)
            && empty.iter().all(|bin| *bin == Bin::EMPTY)
    }
}

fn count_values<'a>(bins: impl IntoIterator<Item = &'a Bin>) -> f64 {
    bins.into_iter().map(|bin| bin.count).sum()
}

/// The index of the bin that contains the `quantile`, which is from 0 to 1.
fn find_quantile_bin(bins: &[Bin], quantile: f64) -> usize {
    let mut remaining_count = quantile * count_values(bins);
    for (index, bin) in bins.iter().enumerate() {
        remaining_count -= bin.count;
        if remaining_count <= 0.0 {
            return index;
        }
    }
    0
}

/// The last of `lower_bins` or the first of `upper_bins`, whichever deviates less from `median`.
#[inline]
fn find_nearest_bin(lower_bins: &[Bin], upper_bins: &[Bin], median: f64) -> Option<Bin> {
    let candidates = lower_bins.last().into_iter().chain(upper_bins.first());
    candidates.min_by(|a, b| a.max_deviation(median).total_cmp(&b.max_deviation(median))).copied()
}

/// The left index of the two adjacent bins whose union has the minimum ratio of its range to its
/// distance from the median.
fn find_pair_to_merge(bins: &[Bin; BIN_COUNT + 1]) -> usize {
    let [lower_quartile, median, upper_quartile] =
        [0.25, 0.5, 0.75].map(|quantile| bins[find_quantile_bin(bins, quantile)].mean);
    // The ratio diverges near the median. Adding this to the distance makes the bins there uniform.
    let interquartile_range = (upper_quartile - lower_quartile).max(f64::MIN_POSITIVE);
    let merge_cost = |&left: &usize| {
        let start = bins[left].min - median;
        let end = bins[left + 1].max - median;
        let median_distance = start.max(-end).max(0.0);
        // Non-negative floats order as their bits do.
        ((end - start) / (median_distance + interquartile_range)).to_bits()
    };
    (0..BIN_COUNT).min_by_key(merge_cost).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use core::iter::repeat_n;
    use std::vec::Vec;

    use super::*;

    /// Distinct values in `0.0..1.0`, in a scrambled order. `count` must be coprime to 37.
    fn generate_uniform(count: usize) -> Vec<f64> {
        (0..count).map(|index| (index * 37 % count) as f64 / count as f64).collect()
    }

    fn collect_bins(values: &[f64]) -> Bins {
        let mut bins = Bins::EMPTY;
        for &value in values {
            bins.add(value);
            assert!(bins.is_valid(1e30), "{bins:?}");
        }
        assert_eq!(count_values(&bins.sorted) + bins.evicted.count, values.len() as f64);
        bins
    }

    /// Asserts that the trimmed moments of `values` are the untrimmed moments of `inliers`.
    #[track_caller]
    fn assert_inliers(values: &[f64], inliers: &[f64]) {
        let count = inliers.len() as f64;
        let mean = inliers.iter().sum::<f64>() / count;
        let variance = inliers.iter().map(|value| square(value - mean)).sum::<f64>() / count;
        let std_dev = libm::sqrt(variance);
        let actual = collect_bins(values).trimmed_moments();
        assert!((actual.location - mean).abs() < 1e-9 * std_dev, "{actual:?}, mean = {mean}");
        assert!((actual.scale - std_dev).abs() < 1e-9 * std_dev, "{actual:?}, std_dev = {std_dev}");
    }

    #[test]
    fn empty_and_constant_features_have_zero_scale() {
        assert_eq!(Bins::EMPTY.trimmed_moments(), LocationScale::ZERO);
        let expected = LocationScale { location: 3.0, scale: 0.0 };
        assert_eq!(collect_bins(&[3.0; 50]).trimmed_moments(), expected);
    }

    #[test]
    fn data_without_outliers_is_not_trimmed() {
        let values = generate_uniform(1000);
        assert_inliers(&values, &values);
    }

    #[test]
    fn outliers_on_both_sides_are_trimmed_at_any_scale() {
        for scale in [1e-9, 1.0, 1e9] {
            let inliers: Vec<f64> =
                generate_uniform(1000).into_iter().map(|value| value * scale).collect();
            let mut values = inliers.clone();
            values.insert(300, 1e4 * scale);
            values.insert(600, -1e6 * scale);
            assert_inliers(&values, &inliers);
        }
    }

    #[test]
    fn a_repeated_error_code_is_trimmed_up_to_ten_percent() {
        let inliers = generate_uniform(1000);
        let mut values = inliers.clone();
        values.extend(repeat_n(9999.0, 100));
        assert_inliers(&values, &inliers);
        values.extend(repeat_n(9999.0, 20));
        assert_inliers(&values, &values);
    }

    #[test]
    fn a_varying_mode_is_trimmed_up_to_two_percent() {
        let inliers = generate_uniform(1000);
        let append_mode = |count| {
            let mode = generate_uniform(count).into_iter().map(|value| value + 9999.0);
            inliers.iter().copied().chain(mode).collect::<Vec<_>>()
        };
        assert_inliers(&append_mode(15), &inliers);
        assert_inliers(&append_mode(50), &append_mode(50));
    }

    #[test]
    fn a_rare_flag_has_a_z_score_of_four() {
        let mut values = [0.0; 1000];
        values[500] = 1.0;
        let LocationScale { location, scale } = collect_bins(&values).trimmed_moments();
        assert_eq!((1.0 - location) / scale, NEAR_CONSTANT_MAX_Z_SCORE);
    }

    #[test]
    fn a_sparse_bin_of_early_outliers_is_evicted() {
        // The first two are merged into a bin that contains all of the later values.
        let mut values = std::vec![-1e3, 1e3];
        values.extend((1..=6).flat_map(|step| [-1e6, 1e6].map(|unit| unit * f64::from(step))));
        values.extend(generate_uniform(1000));
        let bins = collect_bins(&values);
        assert!(bins.evicted.count > 0.0);
        let LocationScale { location, scale } = bins.trimmed_moments();
        assert!((location - 0.5).abs() < 0.01, "location = {location}");
        assert!((scale - libm::sqrt(1.0 / 12.0)).abs() < 0.01, "scale = {scale}");
    }

    #[test]
    fn unsorted_or_out_of_range_bins_are_invalid() {
        let mut bins = collect_bins(&[1.0, 2.0]);
        assert!(!bins.is_valid(1.5));
        bins.sorted.swap(0, 1);
        assert!(!bins.is_valid(10.0));
    }
}
