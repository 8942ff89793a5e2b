//! [`Classifier`], the const-sized classifier that owns its tables.

use core::fmt;
use core::marker::PhantomData;

use bytemuck::Pod;

use super::classify::Classify;
use super::file;
use super::header::ModelHeader;
use super::storage::DefaultStorage;
use super::weight::Weight;
use crate::base::{Error, FormatError, Token};
use crate::format::split_saturating;

/// A nearest-prototype classifier with `D` features, whose prototypes are laid out on a `W` by `H`
/// grid. As a `static`, it is stored in flash. [`Classify`] describes the model.
///
/// The default storage `B` holds any trained model of that shape. To use less memory, set `B` to
/// `[u8; N]`, where `N` is the length of the largest file to be loaded. A
/// [`ClassifierView`](crate::ClassifierView) needs no storage.
///
/// ```
/// use somkit::prelude::*;
///
/// static MODEL: Classifier<i8, 4, 3, 4> = Classifier::from_bytes(include_bytes!("../../tests/data/v2/iris-i8.som"));
///
/// // Sepal and petal sizes in millimeters, the unit that the model was quantized for.
/// assert_eq!(MODEL.classify(&[51, 35, 14, 2])?.class, 0);
/// # Ok::<(), Error>(())
/// ```
///
/// A wrong shape or a corrupt file does not compile:
///
/// ```compile_fail,E0080
/// # use somkit::prelude::*;
/// static MODEL: Classifier<i8, 3, 4, 4> = Classifier::from_bytes(include_bytes!("../../tests/data/v2/iris-i8.som"));
/// ```
///
/// ```compile_fail,E0080
/// # use somkit::prelude::*;
/// static MODEL: Classifier<i8, 4, 3, 4> = {
///     let mut bytes = *include_bytes!("../../tests/data/v2/iris-i8.som");
///     bytes[100] ^= 1;
///     Classifier::from_bytes(&bytes)
/// };
/// ```
#[derive(Clone)]
pub struct Classifier<
    T: Weight,
    const W: usize,
    const H: usize,
    const D: usize,
    B = DefaultStorage<T, W, H, D>,
> {
    header: ModelHeader,
    tables: B,
    weight: PhantomData<T>,
}

impl<T: Weight, const W: usize, const H: usize, const D: usize, B: Pod> Classifier<T, W, H, D, B> {
    /// A buffer length that is enough to [`save`](Classify::save) any model that this type can
    /// hold.
    pub const SAVED_LEN: usize = size_of::<B>() + file::MAX_FILE_OVERHEAD;

    /// Loads the model in `bytes`, for a `const` or `static`.
    ///
    /// # Panics
    ///
    /// If [`try_from_bytes`](Self::try_from_bytes) would fail. In a `const` or `static`, that is a
    /// compile error that names the cause.
    #[must_use]
    pub const fn from_bytes(bytes: &[u8]) -> Self {
        match Self::parse(bytes) {
            Ok((header, tables)) => Self::from_parts(header, tables),
            Err(error) => panic!("{}", error.message()),
        }
    }

    /// Loads the model in `bytes`. It is returned by value; [`restore`](Self::restore) avoids that
    /// use of the stack.
    ///
    /// # Errors
    ///
    /// If `bytes` is corrupt, or holds a model of a different shape or weight type, or one whose
    /// tables do not fit `B`.
    pub fn try_from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let (header, tables) = Self::parse(bytes)?;
        Ok(Self::from_parts(header, tables))
    }

    /// Replaces the model with the one in `bytes`, in place.
    ///
    /// # Errors
    ///
    /// As for [`try_from_bytes`](Self::try_from_bytes), or if this model has a
    /// [fingerprint](Classify::fingerprint) and the new one does not have the same. The model is
    /// then unchanged.
    pub fn restore(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let (header, tables) = Self::parse(bytes)?;
        header.check_fingerprint(self.fingerprint())?;
        self.set_parts(header, tables);
        Ok(())
    }

    /// Validates `bytes` as a file, and checks that the model fits this type.
    const fn parse(bytes: &[u8]) -> Result<(ModelHeader, &[u8]), FormatError> {
        match file::parse::<T>(bytes) {
            Ok((ModelHeader { grid, feature_count, .. }, _))
                if grid.width() != W || grid.height() != H || feature_count != D =>
            {
                Err(FormatError::WrongShape)
            }
            Ok((_, tables)) if tables.len() > size_of::<B>() => Err(FormatError::NoRoom),
            result => result,
        }
    }

    const fn from_parts(header: ModelHeader, tables: &[u8]) -> Self {
        let mut model = Self { header, tables: bytemuck::zeroed(), weight: PhantomData };
        model.set_parts(header, tables);
        model
    }

    const fn set_parts(&mut self, header: ModelHeader, tables: &[u8]) {
        debug_assert!(tables.len() <= size_of::<B>());
        let storage: &mut [u8] =
            bytemuck::must_cast_slice_mut(core::slice::from_mut(&mut self.tables));
        if let Some((used, _)) = storage.split_at_mut_checked(tables.len()) {
            used.copy_from_slice(tables);
            self.header = header;
        }
    }

    fn used_tables(&self) -> &[u8] {
        split_saturating(bytemuck::bytes_of(&self.tables), self.header.tables_len::<T>() as usize).0
    }
}

impl<T: Weight, const W: usize, const H: usize, const D: usize, B: Pod> Classify
    for Classifier<T, W, H, D, B>
{
    type Weight = T;
    type Readings = [T::Reading; D];

    #[inline(always)]
    fn parts(&self, _: Token) -> (ModelHeader, &[u8]) {
        // Restating the shape as constants lets the optimizer specialize even a model in RAM.
        let header = ModelHeader {
            grid: self.header.grid.with_dimensions(W, H),
            feature_count: D,
            ..self.header
        };
        (header, bytemuck::bytes_of(&self.tables))
    }

    fn parts_mut(&mut self, _: Token) -> (&mut ModelHeader, Option<&mut [u8]>) {
        (&mut self.header, Some(bytemuck::bytes_of_mut(&mut self.tables)))
    }

    #[inline(always)]
    fn new_scratch(&self, _: Token) -> impl AsMut<[T::Reading]> + use<T, W, H, D, B> {
        [bytemuck::zeroed(); D]
    }
}

impl<T: Weight, const W: usize, const H: usize, const D: usize, B: Pod> PartialEq
    for Classifier<T, W, H, D, B>
{
    fn eq(&self, other: &Self) -> bool {
        self.header == other.header && self.used_tables() == other.used_tables()
    }
}

impl<T: Weight, const W: usize, const H: usize, const D: usize, B: Pod> fmt::Debug
    for Classifier<T, W, H, D, B>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        super::classify::fmt_summary("Classifier", self, f)
    }
}
