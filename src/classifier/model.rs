//! The borrowed model that every algorithm is written against.
//!
//! A model is a parsed [`ModelHeader`] and the tables of its file, which are used without a copy
//! and need no alignment. So it can run from flash, at any address.

use super::fields::SHORT_LABEL_LEN;
use super::header::ModelHeader;
use super::weight::Weight;
use crate::format::read_le;
use crate::kernel::slices;

#[derive(Clone, Copy)]
pub(super) struct ModelRef<'a, T: Weight> {
    pub header: ModelHeader,
    /// One input record per feature, which says how to scale its reading.
    pub inputs: &'a [u8],
    /// One gain per component of the projection, for mapping a prototype back to scaled features.
    pub reconstruction_gains: &'a [u8],
    /// The node index and the class of each row of `prototypes`.
    labels: &'a [u8],
    /// The row-major `projection_dim` x `feature_count` matrix.
    pub projection: &'a [T::Stored],
    /// One prototype per row. The first rows are spread over the data, which gives a search a tight
    /// bound early.
    pub prototypes: &'a [T::Stored],
}

impl<'a, T: Weight> ModelRef<'a, T> {
    /// Unused bytes may follow the last table in `tables`.
    #[inline(always)]
    pub(super) fn new(header: ModelHeader, tables: &'a [u8]) -> Self {
        debug_assert!(tables.len() as u64 >= header.tables_len::<T>());
        let tables = header.split_tables::<T>(tables);
        // The cast cannot fail: each table is whole, and `T::Stored` is a byte array.
        let cast_weights = |bytes| bytemuck::try_cast_slice(bytes).unwrap_or_default();
        Self {
            header,
            inputs: tables.inputs,
            reconstruction_gains: tables.reconstruction_gains,
            labels: tables.labels,
            projection: cast_weights(tables.projection),
            prototypes: cast_weights(tables.prototypes),
        }
    }

    /// The weights of the prototype in `row`.
    #[inline(always)]
    pub(super) fn prototype(&self, row: usize) -> &'a [T::Stored] {
        slices::row(self.prototypes, self.header.prototype_dim(), row)
    }

    /// The index on the grid of the prototype in `row`.
    #[inline(always)]
    pub(super) fn node_index(&self, row: usize) -> usize {
        read_label_field(self.labels, self.header.label_len, 2 * row).into()
    }

    /// The class of the prototype in `row`.
    #[inline(always)]
    pub(super) fn class(&self, row: usize) -> u16 {
        read_label_field(self.labels, self.header.label_len, 2 * row + 1)
    }

    /// The index of the reading that scaled feature `feature` comes from.
    #[inline(always)]
    pub(super) fn reading_index(&self, feature: usize) -> usize {
        self.header.version.reading_index(self.inputs, feature)
    }
}

/// Reads element `index` of `labels`, as an array of `u8` or `u16` with two elements per label.
#[inline(always)]
const fn read_label_field(labels: &[u8], label_len: u8, index: usize) -> u16 {
    if label_len == SHORT_LABEL_LEN {
        read_le::<u8>(labels, index) as u16
    } else {
        read_le(labels, index * size_of::<u16>())
    }
}
