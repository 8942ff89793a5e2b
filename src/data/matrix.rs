//! [`Row`] for nalgebra's vectors, and [`Samples`] for its matrices. Views may have any strides.

use core::ops::Range;

use nalgebra::{Const, Dim, Dyn, Matrix, RawStorage, U1};

use super::{Row, Samples, copy_row};
use crate::base::{DynFeatures, Error, Features, Float};

/// Maps a nalgebra dimension, or the `(rows, columns)` of a vector, to an owned feature vector.
pub trait VectorDim<T: Float> {
    type Owned: Features<Scalar = T>;
}

impl<T: Float, const D: usize> VectorDim<T> for Const<D> {
    type Owned = [T; D];
}

impl<T: Float> VectorDim<T> for Dyn {
    type Owned = DynFeatures<T>;
}

/// The column counts of a row vector. It excludes 1, because a 1x1 matrix is a column vector.
pub trait NonUnitDim {}

impl NonUnitDim for Dyn {}

/// Stable Rust cannot express "any constant but 1", so the common values are listed.
macro_rules! impl_non_unit_dim {
    ($($columns:literal)*) => { $(impl NonUnitDim for Const<$columns> {})* };
}
impl_non_unit_dim!(2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 48 64);

impl<T: Float, R: VectorDim<T>> VectorDim<T> for (R, U1) {
    type Owned = R::Owned;
}

impl<T: Float, C: VectorDim<T> + NonUnitDim> VectorDim<T> for (U1, C) {
    type Owned = C::Owned;
}

/// The values in column-major order, if they are contiguous in that order and there are any.
#[inline(always)]
#[expect(
    unsafe_code,
    reason = "nalgebra's safe `as_slice` is only for types that are always contiguous"
)]
fn as_contiguous<T, R: Dim, C: Dim, S: RawStorage<T, R, C>>(
    matrix: &Matrix<T, R, C, S>,
) -> Option<&[T]> {
    let (row_count, column_count) = matrix.shape();
    let (row_stride, column_stride) = matrix.strides();
    let is_contiguous =
        (row_count == 1 || row_stride == 1) && (column_count == 1 || column_stride == row_count);
    if !is_contiguous || matrix.is_empty() {
        return None;
    }
    // SAFETY: with these strides, the `len` elements from the matrix's pointer on are exactly its
    // values, and it borrows or owns them all. nalgebra's own slice, which would also span the
    // elements between the columns of a strided view, is never created.
    Some(unsafe { core::slice::from_raw_parts(matrix.as_ptr(), matrix.len()) })
}

impl<T: Float, R: Dim, C: Dim, S: RawStorage<T, R, C>> Row<T> for Matrix<T, R, C, S>
where
    (R, C): VectorDim<T>,
{
    type Owned = <(R, C) as VectorDim<T>>::Owned;

    #[inline(always)]
    fn as_features(&self) -> &[T] {
        // `Row` specifies an empty slice for a vector that is not contiguous.
        as_contiguous(self).unwrap_or_default()
    }

    fn iter_features(&self) -> impl ExactSizeIterator<Item = T> {
        // nalgebra 0.35's `iter` reads out of bounds if a stride is 0. Indexing is correct.
        let is_column = self.ncols() == 1;
        (0..self.len()).map(move |index| self[if is_column { (index, 0) } else { (0, index) }])
    }
}

impl<T: Float, R: Dim + VectorDim<T>, C: Dim, S: RawStorage<T, R, C>> Samples<T>
    for Matrix<T, R, C, S>
{
    type Row = R::Owned;

    fn count(&self) -> usize {
        self.ncols()
    }

    fn features(&self) -> usize {
        self.nrows()
    }

    fn read(&self, rows: Range<usize>, buffer: &mut [T]) -> Result<(), Error> {
        for (sample, out) in rows.zip(buffer.chunks_exact_mut(self.nrows().max(1))) {
            copy_row(&self.column(sample), sample, out)?;
        }
        Ok(())
    }

    fn as_flat(&self) -> Option<&[T]> {
        as_contiguous(self)
    }
}
