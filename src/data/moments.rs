//! The mean and standard deviation of one feature, by the shifted-data algorithm.
//!
//! Summing differences from a shift near the mean avoids the cancellation in `E[x²] - E[x]²`. Using
//! the mean of a first pass as the shift gives the corrected two-pass algorithm. Each value takes
//! O(1) time.

use crate::base::square;

/// An estimate of one feature's center and dispersion, such as its mean and standard deviation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct LocationScale {
    pub location: f64,
    pub scale: f64,
}

impl LocationScale {
    /// The estimate for a feature that has no values.
    pub(super) const ZERO: Self = Self { location: 0.0, scale: 0.0 };
}

/// The first two moments of a feature about `shift`.
#[derive(Clone, Copy, Default)]
pub(super) struct ShiftedMoments {
    shift: f64,
    count: f64,
    /// The sum of `value - shift`.
    sum: f64,
    /// The sum of `(value - shift)²`.
    sum_of_squares: f64,
}

impl ShiftedMoments {
    /// Discards the values, and makes their mean the shift of the next pass.
    #[inline]
    pub(super) fn restart_at_mean(&mut self) {
        *self = Self { shift: self.mean(), ..Self::default() };
    }

    #[inline(always)]
    pub(super) fn add(&mut self, value: f64) {
        self.count += 1.0;
        self.sum += value - self.shift;
        self.sum_of_squares += square(value - self.shift);
    }

    /// The mean, or the shift if there are no values.
    pub(super) fn mean(&self) -> f64 {
        self.shift + self.sum / self.count.max(1.0)
    }

    /// The population standard deviation, or 0 if there are no values.
    pub(super) fn std_dev(&self) -> f64 {
        let count = self.count.max(1.0);
        libm::sqrt((self.sum_of_squares / count - square(self.sum / count)).max(0.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// These have a mean of 5 and a population standard deviation of 2.
    const VALUES: [f64; 8] = [2.0, 4.0, 4.0, 4.0, 5.0, 5.0, 7.0, 9.0];

    fn accumulate(offset: f64, pass_count: usize) -> ShiftedMoments {
        let mut moments = ShiftedMoments::default();
        for _ in 0..pass_count {
            moments.restart_at_mean();
            for value in VALUES {
                moments.add(value + offset);
            }
        }
        moments
    }

    #[test]
    fn empty_moments_are_zero() {
        let moments = accumulate(0.0, 0);
        assert_eq!(moments.mean(), 0.0);
        assert_eq!(moments.std_dev(), 0.0);
    }

    #[test]
    fn one_pass_gives_the_population_moments() {
        let moments = accumulate(0.0, 1);
        assert_eq!(moments.mean(), 5.0);
        assert_eq!(moments.std_dev(), 2.0);
    }

    #[test]
    fn the_second_pass_removes_the_cancellation_of_a_large_offset() {
        const OFFSET: f64 = 1e12;
        assert_ne!(accumulate(OFFSET, 1).std_dev(), 2.0);
        let moments = accumulate(OFFSET, 2);
        assert_eq!(moments.mean(), OFFSET + 5.0);
        assert_eq!(moments.std_dev(), 2.0);
    }
}
