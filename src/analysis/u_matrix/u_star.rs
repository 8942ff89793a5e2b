//! The U*-matrix (Ultsch, 2003): the U-matrix scaled by the P-matrix, in O(K) time for K nodes.

use crate::base::{Float, Scalar};

/// Multiplies each of `heights` by `(max P - P) / (max P - mean P)`, which lowers it where samples
/// are dense and raises it where they are sparse. A constant `p_matrix` changes nothing.
pub(crate) fn scale_by_density<T: Float>(heights: &mut [T], p_matrix: &[u64]) {
    let max = p_matrix.iter().max().map_or(0.0, |&max| max as f64);
    let mean = p_matrix.iter().map(|&count| count as f64).sum::<f64>() / p_matrix.len() as f64;
    if mean < max {
        for (height, &count) in heights.iter_mut().zip(p_matrix) {
            *height = T::cast_f64(height.as_f64() * (max - count as f64) / (max - mean));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scale_is_zero_at_the_maximum_density_and_one_at_the_mean() {
        let mut heights = [3.0_f64; 3];
        scale_by_density(&mut heights, &[4, 2, 0]);
        assert_eq!(heights, [0.0, 3.0, 6.0]);
    }

    #[test]
    fn constant_density_leaves_the_heights_unchanged() {
        let mut heights = [1.0_f64, 2.0];
        scale_by_density(&mut heights, &[7, 7]);
        assert_eq!(heights, [1.0, 2.0]);
    }
}
