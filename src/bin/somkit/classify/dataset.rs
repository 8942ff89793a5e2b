//! A labeled table, converted to the input types of the float and integer models.

use crate::schema::Schema;
use crate::table::Table;
use crate::units::{convert_to_counts, convert_to_floats};

pub struct Dataset {
    pub table: Table,
    /// The row-major inputs of the `f32` model.
    pub floats: Vec<f32>,
    /// The row-major inputs of the integer models.
    pub counts: Vec<i32>,
    /// For each input, whether it is missing.
    pub missing_mask: Vec<bool>,
    /// The class of each row, or `None` if its label is not in the schema.
    pub classes: Vec<Option<u16>>,
    /// For each row, whether it contains an outlier.
    outlier_mask: Vec<bool>,
}

impl Dataset {
    pub fn new(table: Table, outlier_mask: Vec<bool>, schema: &Schema) -> Self {
        Self {
            floats: convert_to_floats(&table),
            counts: convert_to_counts(&table, &schema.units),
            missing_mask: table.missing_mask(),
            classes: table.labels.iter().flatten().map(|label| schema.find_class(label)).collect(),
            outlier_mask,
            table,
        }
    }

    pub fn row_count(&self) -> usize {
        self.classes.len()
    }

    /// Returns the first label that is not in the schema.
    pub fn find_unknown_label(&self) -> Option<&str> {
        let row = self.classes.iter().position(Option::is_none)?;
        Some(&self.table.labels.as_ref()?[row])
    }

    /// Returns one row of `values`, which is `floats`, `counts` or `missing_mask`.
    pub fn slice_row<'a, V>(&self, values: &'a [V], row: usize) -> &'a [V] {
        let feature_count = self.table.feature_count();
        &values[row * feature_count..][..feature_count]
    }

    /// Iterates over the indices of the rows that have no missing value.
    pub fn complete_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.row_count())
            .filter(|&row| !self.slice_row(&self.missing_mask, row).contains(&true))
    }

    /// Iterates over the indices of the complete rows that have a known class and no outlier.
    pub fn normal_rows(&self) -> impl Iterator<Item = usize> {
        self.complete_rows().filter(|&row| self.classes[row].is_some() && !self.outlier_mask[row])
    }
}
