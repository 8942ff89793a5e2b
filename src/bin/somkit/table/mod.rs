//! A tolerant CSV reader for numeric tables with an optional label column.
//!
//! `text` decodes the file, `parse` finds the table in it, and `roles` selects the feature and label
//! columns. This module converts their cells to a [`Table`].

pub mod cells;
mod counters;
mod delimiter;
mod footer;
mod header;
mod lines;
mod note;
mod numbers;
mod options;
mod parse;
mod records;
mod roles;
pub mod sentinels;
mod shape;
mod text;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
pub use note::print_note;
pub use options::ColumnOptions;
use parse::TextTable;
use roles::ColumnRoles;
use somkit::{Flat, Masked, Scaler};
pub use text::read_text;

/// The maximum number of outliers that a note lists.
const MAX_LISTED_OUTLIERS: usize = 3;

/// The feature values and labels of a CSV file.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// The feature names.
    pub features: Vec<String>,
    /// The values in row-major order. A missing value is NaN.
    pub values: Vec<f64>,
    pub labels: Option<Vec<String>>,
    /// The 1-based number of the line on which each row starts.
    pub line_numbers: Vec<u64>,
    /// The expected features that have no column in the file. All their values are missing.
    pub absent_features: Vec<String>,
    /// What the parser skipped or assumed.
    pub notes: Vec<String>,
    /// The 0-based file column of each feature.
    source_columns: Vec<Option<usize>>,
    /// The file columns that are exempt from sentinel detection.
    raw_columns: BTreeSet<usize>,
}

impl Table {
    /// Parses CSV text. The features are `expected_features` in that order, if given, and otherwise
    /// all columns of measurements.
    pub fn parse(
        text: &str,
        options: &ColumnOptions,
        expected_features: Option<&[String]>,
    ) -> Result<Self> {
        let mut notes = Vec::new();
        let label_name = options.label.as_deref().unwrap_or("label");
        let source = TextTable::parse(text, label_name, &mut notes)?;
        let ColumnRoles { features, label_column, raw_columns } =
            ColumnRoles::assign(&source, options, expected_features, &mut notes)?;
        ensure!(
            !features.is_empty(),
            "there is no numeric column other than the labels ({})",
            notes.join("; ")
        );

        let absent_features = features.iter().filter(|feature| feature.column.is_none());
        let mut table = Self {
            features: features.iter().map(|feature| feature.name.clone()).collect(),
            values: Vec::new(),
            labels: label_column.map(|column| source.column(column).map(String::from).collect()),
            line_numbers: source.records.iter().map(|record| record.line_number).collect(),
            absent_features: absent_features.map(|feature| feature.name.clone()).collect(),
            notes,
            source_columns: features.iter().map(|feature| feature.column).collect(),
            raw_columns,
        };
        table.values = table.parse_values(&source, &options.missing_values)?;
        Ok(table)
    }

    /// Parses the feature cells of `source`. Missing cells and `missing_values` become NaN.
    fn parse_values(&mut self, source: &TextTable, missing_values: &[f64]) -> Result<Vec<f64>> {
        let feature_cells = source.records.iter().flat_map(|record| {
            self.source_columns.iter().map(|column| column.map_or("", |index| record.cell(index)))
        });
        let cell_error = |index: usize, cause: &str| {
            let cell = feature_cells.clone().nth(index).unwrap_or("");
            anyhow!("{}: {cell:?} {cause}", self.format_location(index))
        };
        let inferred_mark = feature_cells
            .clone()
            .filter(|cell| cell.contains(['.', ',']))
            .find_map(|cell| numbers::infer_decimal_mark(cell, source.delimiter));
        let mut decimal_note = None;
        if inferred_mark.is_none() {
            for (feature, column) in self.source_columns.iter().enumerate() {
                if let Some(row) =
                    column.and_then(|column| numbers::find_ambiguous_number(source.column(column)))
                {
                    let cause = "could contain a decimal mark or a thousands separator; \
                        save numbers without separators, or with other than three decimals";
                    return Err(cell_error(row * self.feature_count() + feature, cause));
                }
            }
            let example = feature_cells.clone().find(|cell| cell.contains('.'));
            decimal_note =
                example.map(|cell| format!("the point in {cell:?} is read as a decimal point"));
        }
        let decimal_mark = inferred_mark.unwrap_or('.');

        let mut values = Vec::new();
        for (index, cell) in feature_cells.clone().enumerate() {
            match numbers::parse_number(cell, decimal_mark).or_else(|| cells::parse_boolean(cell)) {
                Some(value) if missing_values.contains(&value) => values.push(f64::NAN),
                Some(value) => values.push(value),
                None if cells::is_missing(cell) => values.push(f64::NAN),
                None => {
                    let cause = "is not a number \
                        (write a missing value as NA; see also --label and --ignore)";
                    return Err(cell_error(index, cause));
                }
            }
        }
        self.notes.extend(decimal_note);
        Ok(values)
    }

    pub fn feature_count(&self) -> usize {
        self.features.len()
    }

    pub fn row_count(&self) -> usize {
        self.line_numbers.len()
    }

    pub fn rows(&self) -> std::slice::Chunks<'_, f64> {
        self.values.chunks(self.feature_count())
    }

    pub fn column(&self, feature: usize) -> impl Iterator<Item = f64> {
        self.rows().map(move |row| row[feature])
    }

    /// Returns a flag for each element of `values`, which is true if it is missing.
    pub fn missing_mask(&self) -> Vec<bool> {
        self.values.iter().map(|value| value.is_nan()).collect()
    }

    /// Returns whether `--keep` exempts `feature` from sentinel detection.
    fn is_raw(&self, feature: usize) -> bool {
        self.source_columns[feature].is_some_and(|column| self.raw_columns.contains(&column))
    }

    /// Removes a feature by its name or 1-based column number, and returns it as a table.
    pub fn remove_feature(&mut self, name_or_number: &str) -> Result<Self> {
        let feature = self
            .find_feature(name_or_number)
            .with_context(|| format!("the column {name_or_number:?} already has another role"))?;
        let feature_count = self.feature_count();
        ensure!(feature_count > 1, "there is no numeric column other than {name_or_number:?}");

        let values = self.column(feature).collect();
        let mut feature_indices = (0..feature_count).cycle();
        self.values.retain(|_| feature_indices.next() != Some(feature));
        Ok(Self {
            features: vec![self.features.remove(feature)],
            values,
            labels: None,
            line_numbers: self.line_numbers.clone(),
            absent_features: self.absent_features.clone(),
            notes: Vec::new(),
            source_columns: vec![self.source_columns.remove(feature)],
            raw_columns: self.raw_columns.clone(),
        })
    }

    fn find_feature(&self, name_or_number: &str) -> Option<usize> {
        let lowercase_name = name_or_number.to_lowercase();
        let by_name = self.features.iter().position(|name| name.to_lowercase() == lowercase_name);
        by_name.or_else(|| {
            let column = name_or_number.parse::<usize>().ok()?.checked_sub(1)?;
            self.source_columns.iter().position(|&source_column| source_column == Some(column))
        })
    }

    /// Returns the rows for which `predicate(row_index, row_values)` is true.
    pub fn filter_rows(&self, predicate: impl Fn(usize, &[f64]) -> bool) -> Self {
        let row_indices: Vec<usize> = self
            .rows()
            .enumerate()
            .filter(|&(row, values)| predicate(row, values))
            .map(|(row, _)| row)
            .collect();
        self.select_rows(&row_indices)
    }

    /// Returns the rows at `row_indices`, which may contain duplicates.
    pub fn select_rows(&self, row_indices: &[usize]) -> Self {
        let feature_count = self.feature_count();
        let row_values = |row: &usize| &self.values[row * feature_count..][..feature_count];
        let select_labels =
            |labels: &Vec<String>| row_indices.iter().map(|&row| labels[row].clone()).collect();
        Self {
            features: self.features.clone(),
            values: row_indices.iter().flat_map(row_values).copied().collect(),
            labels: self.labels.as_ref().map(select_labels),
            line_numbers: row_indices.iter().map(|&row| self.line_numbers[row]).collect(),
            absent_features: self.absent_features.clone(),
            notes: Vec::new(),
            source_columns: self.source_columns.clone(),
            raw_columns: self.raw_columns.clone(),
        }
    }

    /// Returns the rows that have at least one non-missing value.
    pub fn without_empty_rows(&self) -> Self {
        self.filter_rows(|_, values| has_values(values))
    }

    /// Fits [`Scaler::robust`] to the non-missing values.
    pub fn fit_robust_scaler(&self) -> Result<Scaler<Vec<f64>>> {
        let table = self.without_empty_rows();
        ensure!(table.row_count() > 0, "the column {:?} has no values", self.features[0]);
        let rows = Flat::new(&table.values, table.feature_count())?;
        let missing_mask = table.missing_mask();
        Scaler::robust(&Masked::new(&rows, &missing_mask)?)
            .map_err(|error| table.locate_error(error))
    }

    /// Prints a note about the values that are outliers under `scaler`. Returns a flag for each
    /// row, which is true if it contains one.
    pub fn report_outliers(&self, path: &Path, scaler: &Scaler<Vec<f64>>) -> Result<Vec<bool>> {
        let rows = Flat::new(&self.values, self.feature_count())?;
        let missing_mask = self.missing_mask();
        let mut outlier_mask = vec![false; self.row_count()];
        let mut listed = Vec::new();
        let record_outlier = |row: usize, feature: usize| {
            outlier_mask[row] = true;
            if listed.len() < MAX_LISTED_OUTLIERS {
                let index = row * self.feature_count() + feature;
                listed.push(format!("{:?} at {}", self.values[index], self.format_location(index)));
            }
        };
        let outlier_count = scaler
            .far_out(&Masked::new(&rows, &missing_mask)?, record_outlier)
            .map_err(|error| self.locate_error(error))?;

        if outlier_count > 0 {
            let phrase =
                if outlier_count == 1 { "value is an outlier" } else { "values are outliers" };
            let ellipsis = if outlier_count > listed.len() { "; ..." } else { "" };
            let listed = listed.join("; ");
            print_note(format!("{}: {outlier_count} {phrase}: {listed}{ellipsis}", path.display()));
        }
        Ok(outlier_mask)
    }

    /// Formats the line number and column name of `values[index]`.
    pub fn format_location(&self, index: usize) -> String {
        let line_number = self.line_numbers[index / self.feature_count()];
        let name = &self.features[index % self.feature_count()];
        format!("line {line_number}, column {name:?}")
    }

    /// Replaces the sample and feature indices in `error` with a line number and a column name.
    pub fn locate_error(&self, error: somkit::Error) -> anyhow::Error {
        use somkit::Error::{NonFinite, Quantization, TooLarge};
        match error {
            TooLarge { sample, feature } | NonFinite { sample, feature } => {
                let location = self.format_location(sample * self.feature_count() + feature);
                anyhow!("{location}: the value is too large")
            }
            Quantization { feature, unit_is: reason } => {
                let name = &self.features[feature];
                anyhow!("the unit of column {name:?} is {reason} for an integer model")
            }
            other => other.into(),
        }
    }
}

/// Returns whether `row` has at least one non-missing value.
pub fn has_values(row: &[f64]) -> bool {
    row.iter().any(|value| !value.is_nan())
}
