//! The per-feature transform of a scaler, independent of how its parameters are stored.

use super::compression::{compress, expand};
use crate::base::Float;
use crate::kernel::precompiled;

/// A borrowed [`Scaler`](crate::Scaler), optionally followed by the compression of outliers.
#[derive(Clone, Copy)]
pub struct Scaling<'a, T> {
    offsets: &'a [T],
    scales: &'a [T],
    is_compressed: bool,
    /// Empty, or each feature's period. Compression would break a finite period, so it skips those.
    #[cfg(feature = "std")]
    periods: &'a [T],
}

impl<'a, T: Float> Scaling<'a, T> {
    /// The affine transform alone.
    #[inline]
    pub(super) fn new(offsets: &'a [T], scales: &'a [T]) -> Self {
        Self {
            offsets,
            scales,
            is_compressed: false,
            #[cfg(feature = "std")]
            periods: &[],
        }
    }

    #[inline]
    pub(crate) fn with_compression(self, is_compressed: bool) -> Self {
        Self { is_compressed, ..self }
    }

    #[cfg(feature = "std")]
    #[inline]
    pub(crate) fn with_periods(self, periods: &'a [T]) -> Self {
        Self { periods, ..self }
    }

    #[inline(always)]
    fn periods(self) -> &'a [T] {
        cfg_select! {
            feature = "std" => { self.periods }
            _ => { &[] }
        }
    }

    #[inline(always)]
    fn compresses(self, feature: usize) -> bool {
        self.is_compressed && self.periods().get(feature).is_none_or(|period| period.is_infinite())
    }

    /// Transforms row-major `samples` in place.
    pub(crate) fn apply(self, samples: &mut [T]) {
        fn scale_samples<T: Float>(scaling: Scaling<'_, T>, samples: &mut [T]) {
            // With a loop for each case, the last two vectorize.
            if !scaling.periods().is_empty() {
                scaling
                    .map_values(samples, |feature, value, _, _| scaling.apply_one(feature, value));
            } else if scaling.is_compressed {
                scaling.map_values(samples, |_, value, offset, scale| {
                    scale_and_compress(value, offset, scale)
                });
            } else {
                scaling.map_values(samples, |_, value, offset, scale| {
                    scale_value(value, offset, scale)
                });
            }
        }
        precompiled!(scale_samples as fn(Scaling<'_, T>, &mut [T]))(self, samples);
    }

    /// Transforms one value of `feature`.
    pub(crate) fn apply_one(self, feature: usize, value: T) -> T {
        let transform = if self.compresses(feature) { scale_and_compress } else { scale_value };
        transform(value, self.offsets[feature], self.scales[feature])
    }

    /// Applies the inverse transform to row-major `samples` in place.
    pub(crate) fn apply_inverse(self, samples: &mut [T]) {
        self.map_values(samples, |feature, value, offset, scale| {
            let z_score = if self.compresses(feature) { expand(value) } else { value };
            z_score * scale + offset
        });
    }

    /// Replaces each value with `transform(feature, value, offset, scale)`.
    #[inline(always)]
    fn map_values(self, samples: &mut [T], transform: impl Fn(usize, T, T, T) -> T) {
        for sample in samples.chunks_mut(self.offsets.len().max(1)) {
            let columns = sample.iter_mut().zip(self.offsets).zip(self.scales);
            for (feature, ((value, &offset), &scale)) in columns.enumerate() {
                *value = transform(feature, *value, offset, scale);
            }
        }
    }
}

#[inline(always)]
fn scale_value<T: Float>(value: T, offset: T, scale: T) -> T {
    (value - offset) / scale
}

/// A finite value stays finite, even if its z-score overflows. Any other stays as it is, so that
/// validation reports it.
#[inline(always)]
fn scale_and_compress<T: Float>(value: T, offset: T, scale: T) -> T {
    let compressed = compress(scale_value(value, offset, scale));
    if value.is_finite() { compressed } else { value }
}
