//! The anomaly threshold, by split conformal calibration.
//!
//! The threshold is an exact order statistic of the calibration distances. A radix select finds it
//! one byte at a time, from the most significant, in four passes and 1 KB of stack.

use crate::base::{Error, ParameterValue};

const BUCKET_COUNT: usize = 256;

/// Keeps a product that should be a whole number from being rounded down to the previous one.
const ROUNDING_GUARD: f64 = 1.0 + 1e-12;

/// Returns the `ceil((n + 1) * (1 - false_alarm_rate))`-th smallest of the `n` `distances`, which
/// are given as bits that order as their values do. A new distance from the same distribution
/// exceeds it with a probability of at most `false_alarm_rate`.
pub(super) fn select_threshold(
    distances: impl Iterator<Item = Result<u32, Error>> + Clone,
    false_alarm_rate: f64,
) -> Result<u32, Error> {
    Error::require(
        false_alarm_rate > 0.0 && false_alarm_rate < 1.0,
        "false_alarm_rate",
        ParameterValue::float(false_alarm_rate),
        "between 0 and 1",
    )?;
    let mut threshold = 0_u32;
    // The threshold's rank from the largest, among the distances that share its known bytes.
    let mut remaining_rank = None;
    for shift in [24, 16, 8, 0] {
        let mut histogram = [0_u32; BUCKET_COUNT];
        let mut sample_count = 0_u32;
        for distance in distances.clone() {
            let distance = distance?;
            sample_count = sample_count.checked_add(1).ok_or(Error::Parameter {
                name: "normal",
                value: ParameterValue::text("longer"),
                must_be: "fewer than 2^32 rows",
            })?;
            // Two shifts, because a single shift by 32 would overflow.
            let shares_known_bytes = (distance ^ threshold) >> shift >> 8 == 0;
            if shares_known_bytes {
                histogram[(distance >> shift) as usize % BUCKET_COUNT] += 1;
            }
        }

        let too_few_rows = Error::Parameter {
            name: "normal",
            value: ParameterValue::integer(sample_count as usize),
            must_be: "at least 1 / false_alarm_rate - 1 rows",
        };
        let tail_count = (f64::from(sample_count) + 1.0) * false_alarm_rate * ROUNDING_GUARD;
        let overall_rank =
            (tail_count as u32).min(sample_count).checked_sub(1).ok_or(too_few_rows)?;
        let rank = remaining_rank.get_or_insert(overall_rank);
        let mut bucket = BUCKET_COUNT - 1;
        while bucket > 0 && histogram[bucket] <= *rank {
            *rank -= histogram[bucket];
            bucket -= 1;
        }
        threshold |= (bucket as u32) << shift;
    }
    Ok(threshold)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_threshold_is_the_conformal_order_statistic() {
        // The mask makes many distances share their leading bytes, or be equal.
        let distances: [u32; 199] =
            core::array::from_fn(|index| (index as u32).wrapping_mul(0x9e37_79b9) & 0x0301_0183);
        let mut sorted = distances;
        sorted.sort_unstable();
        for (false_alarm_rate, rank) in [(0.005, 199), (0.05, 190), (0.5, 100), (0.999, 1)] {
            let actual = select_threshold(distances.into_iter().map(Ok), false_alarm_rate);
            assert_eq!(actual, Ok(sorted[rank - 1]), "{false_alarm_rate}");
        }
        let too_few_rows = select_threshold(distances.into_iter().map(Ok), 0.004);
        assert!(matches!(too_few_rows, Err(Error::Parameter { name: "normal", .. })));
    }
}
