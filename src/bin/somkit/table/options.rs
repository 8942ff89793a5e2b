//! Command-line options that override the automatic interpretation of columns.

/// Overrides for column detection. A column is identified by its name or its 1-based number.
#[derive(clap::Args, Clone, Default)]
pub struct ColumnOptions {
    /// The label column, by name or 1-based number [default: "label", or the first text column]
    #[arg(long, value_name = "COLUMN")]
    pub label: Option<String>,
    /// Exclude a column; may be repeated
    #[arg(long = "ignore", value_name = "COLUMN")]
    pub ignored_columns: Vec<String>,
    /// Use a column unchanged, even if it looks like row numbers, timestamps or sentinel values;
    /// may be repeated
    #[arg(long = "keep", value_name = "COLUMN")]
    pub raw_columns: Vec<String>,
    /// Treat a number as a missing value, such as a logger's error code; may be repeated
    #[arg(long = "missing", value_name = "NUMBER", allow_negative_numbers = true)]
    pub missing_values: Vec<f64>,
    /// Columns that must be parsed as numbers, because another option refers to them.
    #[arg(skip)]
    pub numeric_columns: Vec<String>,
    /// If false, a Boolean column becomes the label column when there is no text column.
    #[arg(skip)]
    pub booleans_are_features: bool,
}
