//! Iterates over individual sample values without a workspace, for per-feature statistics.

use super::{Reader, Samples};
use crate::base::{Error, Features, Float, Scalar, Token, check_feature_count};

/// The number of values in each stack buffer. Longer samples are read one at a time, into an `R`.
const STACK_BUFFER_LEN: usize = 64;

/// The maximum magnitude whose moments cannot overflow `f64`. Every finite `f32` is within it,
/// because fill values such as netCDF's must be accepted.
pub(super) fn max_input_magnitude<T: Float>() -> T {
    T::cast_f64(T::max_value().as_f64().min(f64::LIMIT / 1e6))
}

/// Calls `visit(sample, feature, value)` for each value that is not missing. `R` must be able to
/// hold one sample.
pub(super) fn for_each_value<T: Float, R: Features<Scalar = T>, X: Samples<T> + ?Sized>(
    samples: &X,
    mut visit: impl FnMut(usize, usize, T),
) -> Result<(), Error> {
    if samples.count() == 0 {
        return Ok(());
    }
    let feature_count = samples.features();
    check_feature_count(feature_count)?;

    let mut stack_buffers = [[T::ZERO; STACK_BUFFER_LEN]; 2];
    let mut row_buffers = None;
    let buffers = if feature_count <= STACK_BUFFER_LEN {
        stack_buffers.each_mut().map(|buffer| &mut buffer[..])
    } else {
        let rows = [(); 2].map(|()| R::zeroed_row(feature_count, Token));
        row_buffers.insert(rows).each_mut().map(AsMut::as_mut)
    };

    let mut sample = 0;
    let mut reader = Reader::new(&samples, feature_count, max_input_magnitude(), None, buffers)?;
    reader.for_each_block(|block| {
        for index in 0..block.values.len() / feature_count {
            let row = block.row(index, feature_count);
            for (feature, &value) in row.values.iter().enumerate() {
                if row.present.is_none_or(|present| !present[feature].is_zero()) {
                    visit(sample, feature, value);
                }
            }
            sample += 1;
        }
    })
}
