//! Reads samples a block at a time, and scales, masks and validates each block, so that no
//! algorithm receives an invalid value.

use core::ops::Range;

use super::{Rows, Samples, Scaling, check_values, mask_missing};
use crate::base::{Error, Float, StratifiedSampler};
use crate::distance::BLOCK_ROWS;
use crate::kernel::{TARGET_HAS_SIMD, prefetch, slices};
use crate::memory::{ItemSize, ScratchReq};

/// The buffers for one sample and its presence mask.
pub(crate) const ROW_READER_SCRATCH: ScratchReq =
    ScratchReq { per_feature: ItemSize::scalars(2), ..ScratchReq::slices(2) };

/// The buffers for a block of samples and their presence masks, for use with a search index.
pub(crate) const BLOCK_READER_SCRATCH: ScratchReq =
    ScratchReq { per_feature: ItemSize::scalars(2 * BLOCK_ROWS), ..ScratchReq::slices(2) };

/// The number of values in a zero-copy read. They stay in the L1 cache after their validation.
const ZERO_COPY_BLOCK_LEN: usize = 2048;

/// The object-safe part of [`Samples`], so that algorithms are compiled once for all sources.
trait DynSamples<T> {
    fn copy_to(&self, rows: Range<usize>, buffer: &mut [T]) -> Result<(), Error>;
}

impl<T: Float, X: Samples<T> + ?Sized> DynSamples<T> for &X {
    fn copy_to(&self, rows: Range<usize>, buffer: &mut [T]) -> Result<(), Error> {
        X::read(self, rows, buffer)
    }
}

type BufferedReadFn<'a, T> = for<'b> fn(&'b mut Reader<'a, T>) -> Result<Rows<'b, T>, Error>;

/// A validating reader over all samples of a source, or over a stratified subsample of them.
///
/// Row indices count the selected samples, whereas errors report indices in the source. A read is
/// zero-copy if the rows are contiguous in the source and need no scaling or masking. Otherwise the
/// rows are copied to a buffer.
pub(crate) struct Reader<'a, T> {
    /// All values of the source, if they can be read without copying.
    flat: Option<&'a [T]>,
    source: &'a dyn DynSamples<T>,
    /// [`Self::read_buffered`], as a pointer so that firmware that only reads arrays omits it.
    buffered_read_fn: Option<BufferedReadFn<'a, T>>,
    missing: Option<&'a [bool]>,
    scaling: Option<Scaling<'a, T>>,
    /// The number of samples in the source.
    total_count: usize,
    /// Maps a row index to the index of a sample in the source.
    sampler: StratifiedSampler,
    feature_count: usize,
    /// The maximum magnitude of a valid value.
    limit: T,
    /// Whether all of `flat` has been validated. Any other source could change between reads.
    is_validated: bool,
    value_buffer: &'a mut [T],
    present_buffer: &'a mut [T],
    /// The rows of the most recent read.
    last_rows: Range<usize>,
    /// Whether the most recent read had a missing value.
    last_has_missing: bool,
}

impl<'a, T: Float> Reader<'a, T> {
    /// Each of the two buffers must hold at least one sample.
    #[inline(always)]
    pub(crate) fn new<X: Samples<T> + ?Sized>(
        samples: &'a &X,
        feature_count: usize,
        limit: T,
        scaling: Option<Scaling<'a, T>>,
        [value_buffer, present_buffer]: [&'a mut [T]; 2],
    ) -> Result<Self, Error> {
        let total_count = X::count(samples);
        let missing = X::missing(samples);
        let value_count = total_count.saturating_mul(feature_count);
        if total_count > 0 {
            Error::require_feature_count(0, feature_count, X::features(samples))?;
        }
        Error::require_length("missing", value_count, missing.map_or(value_count, <[bool]>::len))?;

        let is_unmodified = missing.is_none() && scaling.is_none();
        let flat = X::as_flat(samples).filter(|flat| is_unmodified && flat.len() == value_count);
        // Without SIMD, a subsample is read one row at a time, so `flat` never needs the buffer.
        let may_need_buffer = TARGET_HAS_SIMD || flat.is_none();
        Ok(Self {
            flat,
            source: samples,
            buffered_read_fn: may_need_buffer.then_some(Self::read_buffered),
            missing,
            scaling,
            total_count,
            sampler: StratifiedSampler::all(total_count),
            feature_count,
            limit,
            is_validated: false,
            value_buffer,
            present_buffer,
            last_rows: 0..0,
            last_has_missing: false,
        })
    }

    /// The number of selected samples.
    #[inline(always)]
    pub(crate) fn count(&self) -> usize {
        self.sampler.count()
    }

    /// The number of samples in the source.
    pub(crate) fn total_count(&self) -> usize {
        self.total_count
    }

    pub(crate) fn may_have_missing(&self) -> bool {
        self.missing.is_some()
    }

    /// Returns [`Error::NoSamples`] if the source is empty.
    pub(crate) fn require_samples(&self) -> Result<(), Error> {
        if self.total_count == 0 { Err(Error::NoSamples) } else { Ok(()) }
    }

    /// Selects one random sample from every `stride` consecutive samples, for all later reads.
    #[inline(never)]
    pub(crate) fn subsample(&mut self, stride: usize, seed: u32) {
        self.sampler = StratifiedSampler::new(seed, self.total_count, stride);
    }

    /// All selected samples, if they can be read without copying. They are not validated.
    #[inline(always)]
    pub(crate) fn as_contiguous(&self) -> Option<&'a [T]> {
        self.flat.filter(|_| self.sampler.selects_all())
    }

    /// The maximum number of rows in one read.
    pub(crate) fn capacity(&self) -> usize {
        let zero_copy_len = if self.as_contiguous().is_some() { ZERO_COPY_BLOCK_LEN } else { 0 };
        self.value_buffer.len().max(zero_copy_len) / self.feature_count.max(1)
    }

    /// Reads and validates `rows`. Missing values are read as zero.
    pub(crate) fn read(&mut self, rows: Range<usize>) -> Result<Rows<'_, T>, Error> {
        self.last_rows = rows;
        match (self.borrow_last_rows(), self.buffered_read_fn) {
            (None, Some(read_buffered)) => read_buffered(self),
            (values, _) => {
                debug_assert!(
                    values.is_some() || self.last_rows.is_empty(),
                    "`rows` must be in bounds, and no longer than `capacity()`"
                );
                self.validate_last_read(Rows::complete(values.unwrap_or_default()))
            }
        }
    }

    /// Reads and validates the single row at `index`.
    #[inline(always)]
    pub(crate) fn read_row(&mut self, index: usize) -> Result<Rows<'_, T>, Error> {
        self.read(index..index + 1)
    }

    /// The result of the most recent read, including any values that were imputed since.
    #[inline(always)]
    pub(crate) fn last_read(&self) -> Rows<'_, T> {
        match self.borrow_last_rows() {
            Some(values) => Rows::complete(values),
            None => {
                let present = self.last_has_missing.then_some(&*self.present_buffer);
                let buffered = Rows { values: self.value_buffer, present };
                buffered.slice(0..self.last_rows.len(), self.feature_count)
            }
        }
    }

    /// If the most recent read had a missing value, calls `impute(index, values, present)` for each
    /// of its rows. `index` is relative to the start of that read.
    #[inline]
    pub(crate) fn impute_missing(&mut self, mut impute: impl FnMut(usize, &mut [T], &[T])) {
        if !self.last_has_missing {
            return;
        }
        for index in 0..self.last_rows.len() {
            let present = slices::row(self.present_buffer, self.feature_count, index);
            impute(index, slices::row_mut(self.value_buffer, self.feature_count, index), present);
        }
    }

    /// Prefetches the rows that follow the most recent read, as many as that read had.
    #[inline]
    pub(crate) fn prefetch_next(&self) {
        let Some(flat) = self.flat else { return };
        let start = self.last_rows.end;
        let next_rows = start..self.count().min(start + self.last_rows.len());
        if self.sampler.selects_all() {
            prefetch(Rows::complete(flat).slice(next_rows, self.feature_count).values);
        } else {
            for row in next_rows {
                prefetch(slices::row(flat, self.feature_count, self.sampler.index_at(row)));
            }
        }
    }

    /// Calls `visit` for consecutive blocks that cover all selected samples.
    #[inline(always)]
    pub(crate) fn for_each_block(
        &mut self,
        mut visit: impl FnMut(Rows<'_, T>),
    ) -> Result<(), Error> {
        let row_count = self.count();
        let block_rows = self.capacity().max(1);
        let mut start = 0;
        while start < row_count {
            visit(self.read(start..row_count.min(start + block_rows))?);
            start += block_rows;
        }
        Ok(())
    }

    /// Validates all selected samples. Call it before an operation that cannot be rolled back.
    pub(crate) fn check_all(&mut self) -> Result<(), Error> {
        if !self.is_validated {
            self.for_each_block(|_| ())?;
        }
        self.is_validated |= self.as_contiguous().is_some();
        Ok(())
    }

    /// Checks that there are samples, and that they are either all zero or large enough for their
    /// distances not to underflow. It nearly always returns after the first row.
    pub(crate) fn check_trainable(&mut self) -> Result<(), Error> {
        self.require_samples()?;
        let mut is_all_zero = true;
        for row in 0..self.count() {
            for value in self.read_row(row)?.values {
                if value.abs() >= T::SMALLEST_SCALE {
                    return Ok(());
                }
                is_all_zero &= value.is_zero();
            }
        }
        if is_all_zero { Ok(()) } else { Err(Error::TooSmall) }
    }

    /// The values of `last_rows`, if they are contiguous in `flat`.
    #[inline(always)]
    fn borrow_last_rows(&self) -> Option<&'a [T]> {
        let row_count = self.last_rows.len();
        let flat = self.flat.filter(|_| row_count == 1 || self.sampler.selects_all())?;
        let offset = self.sampler.index_at(self.last_rows.start) * self.feature_count;
        flat.get(offset..)?.get(..row_count * self.feature_count)
    }

    /// Validates and returns `block`, which holds the values of `last_rows`.
    #[inline(always)]
    fn validate_last_read<'b>(&self, block: Rows<'b, T>) -> Result<Rows<'b, T>, Error> {
        if !self.is_validated {
            check_values(block.values, self.feature_count, self.limit).map_err(|error| {
                error.map_sample_index(|index| self.sampler.index_at(self.last_rows.start + index))
            })?;
        }
        Ok(block)
    }

    /// Copies `last_rows` to the buffer, and then scales, masks and validates them.
    fn read_buffered(&mut self) -> Result<Rows<'_, T>, Error> {
        let source = self.source;
        let rows = self.last_rows.clone();
        let dim = self.feature_count;
        let buffer = self.value_buffer.get_mut(..rows.len() * dim);
        debug_assert!(buffer.is_some(), "`rows` must be no longer than `capacity()`");
        let buffer = buffer.unwrap_or_default();

        if self.sampler.selects_all() {
            source.copy_to(rows.clone(), buffer)?;
        } else {
            for (index, sample) in rows.clone().map(|row| self.sampler.index_at(row)).enumerate() {
                let out = slices::row_mut(buffer, dim, index);
                match self.flat {
                    Some(flat) => slices::copy(out, slices::row(flat, dim, sample)),
                    None => source.copy_to(sample..sample + 1, out)?,
                }
            }
        }
        if let Some(scaling) = self.scaling {
            scaling.apply(buffer);
        }
        self.last_has_missing = false;
        if let Some(missing) = self.missing {
            for (index, sample) in rows.map(|row| self.sampler.index_at(row)).enumerate() {
                let missing = slices::row(missing, dim, sample);
                let present = slices::row_mut(self.present_buffer, dim, index);
                if !mask_missing(slices::row_mut(buffer, dim, index), missing, present) {
                    return Err(Error::AllMissing { sample });
                }
                self.last_has_missing |= missing.contains(&true);
            }
        }
        self.validate_last_read(self.last_read())
    }
}
