//! [`ClassifierView`], the classifier that borrows its tables.

use core::fmt;
use core::marker::PhantomData;

use super::classify::{Classify, fmt_summary};
use super::file;
use super::header::ModelHeader;
use super::weight::Weight;
use crate::base::{Error, FormatError, Token};

/// A nearest-prototype classifier that runs from borrowed bytes, such as a slot of flash, with no
/// copy in RAM.
///
/// Its shape is read at run time, so an update can have a different size. It takes at most `D`
/// readings, and a call holds `D` values on the stack. It supports every method of [`Classify`]
/// except `learn`.
///
/// ```
/// use somkit::prelude::*;
///
/// let file = include_bytes!("../../tests/data/v2/iris-i8.som");
/// let mut flash = [0xff; 1024];
/// flash[1..][..file.len()].copy_from_slice(file);
///
/// // `somkit classify` writes this fingerprint to `model.rs`. Any other is rejected.
/// # const FINGERPRINT_I8: u32 = 0x0414_2968;
/// let model = ClassifierView::<i8, 4>::new(&flash[1..], Some(FINGERPRINT_I8))?;
/// assert_eq!(model.class(&[51, 35, 14, 2])?, 0);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, PartialEq)]
pub struct ClassifierView<'a, T: Weight, const D: usize> {
    header: ModelHeader,
    tables: &'a [u8],
    weight: PhantomData<T>,
}

impl<'a, T: Weight, const D: usize> ClassifierView<'a, T, D> {
    /// Borrows the model whose file is at the start of `slot`. `slot` needs no alignment, and any
    /// bytes after the file are ignored.
    ///
    /// # Errors
    ///
    /// If the file is corrupt, has a different weight type, or has more than `D` features; or if
    /// `fingerprint` is given and is not the model's [fingerprint](Classify::fingerprint).
    pub const fn new(slot: &'a [u8], fingerprint: Option<u32>) -> Result<Self, Error> {
        let (header, tables) = match file::parse_prefix::<T>(slot) {
            Ok(parts) => parts,
            Err(error) => return Err(Error::Format(error)),
        };
        match header.check_fingerprint(fingerprint) {
            Err(error) => Err(Error::Format(error)),
            Ok(()) if header.feature_count > D => Err(Error::Format(FormatError::WrongShape)),
            Ok(()) => Ok(Self { header, tables, weight: PhantomData }),
        }
    }
}

impl<'a, T: Weight, const D: usize> Classify for ClassifierView<'a, T, D> {
    type Weight = T;
    type Readings = [T::Reading];

    #[inline(always)]
    fn parts(&self, _: Token) -> (ModelHeader, &[u8]) {
        (self.header, self.tables)
    }

    fn parts_mut(&mut self, _: Token) -> (&mut ModelHeader, Option<&mut [u8]>) {
        (&mut self.header, None)
    }

    #[inline(always)]
    fn new_scratch(&self, _: Token) -> impl AsMut<[T::Reading]> + use<'a, T, D> {
        [bytemuck::zeroed(); D]
    }
}

impl<T: Weight, const D: usize> fmt::Debug for ClassifierView<'_, T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt_summary("ClassifierView", self, f)
    }
}
