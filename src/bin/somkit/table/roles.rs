//! Infers the type of each column, and assigns it a role: feature, label or excluded.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Result, bail};

use super::cells::{is_date, is_missing, is_quantity, parse_boolean};
use super::counters::NumericKind;
use super::numbers::{is_number, parse_number_with_any_mark};
use super::options::ColumnOptions;
use super::parse::TextTable;

/// Cells such as `1st` and `<=50K` are categories, rather than malformed numbers, if there are at
/// most this many distinct ones and they average at least [`MIN_ROWS_PER_CATEGORY`] rows each.
const MAX_CATEGORY_COUNT: usize = 5;
const MIN_ROWS_PER_CATEGORY: usize = 5;

/// Text that is distinct in at least this many rows identifies rows rather than classes.
const MIN_IDENTIFIER_COUNT: usize = 10;

#[derive(Clone, Copy, PartialEq)]
enum ColumnType {
    Numeric(NumericKind),
    Boolean,
    Text,
    /// Text that differs in every row.
    Identifiers,
    /// Text in a first column that has an empty header cell.
    RowNames,
    Date,
    Empty,
}

/// A feature and the column that supplies it.
pub struct FeatureColumn {
    pub name: String,
    /// `None` for an expected feature that the file lacks.
    pub column: Option<usize>,
}

/// The role of each column. Column indices are 0-based.
pub struct ColumnRoles {
    pub features: Vec<FeatureColumn>,
    pub label_column: Option<usize>,
    /// The columns named by `--keep`.
    pub raw_columns: BTreeSet<usize>,
}

impl ColumnRoles {
    /// Assigns the roles, and appends each assumption that it makes to `notes`.
    ///
    /// The features are `expected_features` if given, and otherwise all columns of measurements.
    pub fn assign(
        table: &TextTable,
        options: &ColumnOptions,
        expected_features: Option<&[String]>,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let has_fixed_features = expected_features.is_some();
        // With fixed features, the options describe another file too, so their columns may be
        // absent.
        let resolve_all = |names: &[String]| -> Result<BTreeSet<usize>> {
            names
                .iter()
                .map(|name| resolve_column(table, name))
                .filter(|result| result.is_ok() || !has_fixed_features)
                .collect()
        };
        let ignored_columns = resolve_all(&options.ignored_columns)?;
        let raw_columns = resolve_all(&options.raw_columns)?;
        let numeric_columns = &raw_columns | &resolve_all(&options.numeric_columns)?;

        let mut unassigned: BTreeSet<usize> =
            (0..table.column_count).filter(|column| !ignored_columns.contains(column)).collect();
        let mut features = match expected_features {
            Some(names) => match_features(table, names, &mut unassigned),
            None => Vec::new(),
        };
        let column_types: Vec<ColumnType> = (0..table.column_count)
            .map(|column| {
                if numeric_columns.contains(&column) {
                    ColumnType::Numeric(NumericKind::Measurement)
                } else {
                    infer_column_type(table, column)
                }
            })
            .collect();

        let mut label_column = match &options.label {
            Some(name) => Some(resolve_column(table, name)?),
            None => find_column_by_name(table, "label")?
                .filter(|column| unassigned.contains(column) && !numeric_columns.contains(column)),
        };
        if label_column.is_none()
            && let Some(column) = infer_label_column(&column_types, &unassigned, options)
        {
            let name = table.column_name(column);
            notes.push(format!("{name:?} contains text, so it is used as the labels"));
            label_column = Some(column);
        }

        for column in unassigned.into_iter().filter(|&column| Some(column) != label_column) {
            let name = table.column_name(column);
            let column_type = column_types[column];
            if let Some(reason) = find_exclusion_reason(column_type, has_fixed_features) {
                let can_override =
                    matches!(column_type, ColumnType::Numeric(_)) && !has_fixed_features;
                let hint = if can_override { "; see --keep" } else { "" };
                notes.push(format!("{name:?} {reason}, so it is excluded{hint}"));
                continue;
            }
            if column_type == ColumnType::Numeric(NumericKind::Monotonic) {
                notes.push(format!("{name:?} is sorted; if it is a timestamp, --ignore it"));
            }
            features.push(FeatureColumn { name, column: Some(column) });
        }
        Ok(Self { features, label_column, raw_columns })
    }
}

/// Returns why an unassigned column is not a feature, or `None` if it is one.
fn find_exclusion_reason(
    column_type: ColumnType,
    has_fixed_features: bool,
) -> Option<&'static str> {
    match column_type {
        ColumnType::Date | ColumnType::Numeric(NumericKind::Timestamp) => {
            Some("contains dates or times")
        }
        ColumnType::Numeric(NumericKind::RowIndex) => Some("contains row numbers"),
        ColumnType::Numeric(_) | ColumnType::Boolean if has_fixed_features => {
            Some("is not among the features")
        }
        ColumnType::Numeric(_) | ColumnType::Boolean => None,
        ColumnType::Text | ColumnType::Identifiers | ColumnType::RowNames => Some("contains text"),
        ColumnType::Empty => Some("has no values"),
    }
}

/// Selects the first unassigned column of repeated text, other text, Booleans or row names, in
/// that order of precedence.
fn infer_label_column(
    column_types: &[ColumnType],
    unassigned: &BTreeSet<usize>,
    options: &ColumnOptions,
) -> Option<usize> {
    let find_first = |column_type: ColumnType| {
        unassigned.iter().copied().find(|&column| column_types[column] == column_type)
    };
    let boolean_column =
        if options.booleans_are_features { None } else { find_first(ColumnType::Boolean) };
    find_first(ColumnType::Text)
        .or_else(|| find_first(ColumnType::Identifiers))
        .or(boolean_column)
        .or_else(|| find_first(ColumnType::RowNames))
}

/// Matches `names` to columns, ignoring case, and removes those columns from `unassigned`.
/// Duplicate names are matched in column order.
fn match_features(
    table: &TextTable,
    names: &[String],
    unassigned: &mut BTreeSet<usize>,
) -> Vec<FeatureColumn> {
    // Each list is in descending order, so that `pop` returns the leftmost column.
    let mut columns_by_name: HashMap<String, Vec<usize>> = HashMap::new();
    for &column in unassigned.iter().rev() {
        columns_by_name.entry(table.column_name(column).to_lowercase()).or_default().push(column);
    }
    let mut features = Vec::new();
    for name in names {
        let column = columns_by_name.get_mut(&name.to_lowercase()).and_then(Vec::pop);
        if let Some(column) = column {
            unassigned.remove(&column);
        }
        features.push(FeatureColumn { name: name.clone(), column });
    }
    features
}

/// Finds the column called `name`, ignoring case. Fails if there is more than one.
fn find_column_by_name(table: &TextTable, name: &str) -> Result<Option<usize>> {
    let lowercase_name = name.to_lowercase();
    let columns: Vec<usize> = (0..table.column_count)
        .filter(|&column| table.column_name(column).to_lowercase() == lowercase_name)
        .collect();
    if let [first, second, ..] = columns[..] {
        bail!(
            "columns {} and {} are both named {name:?}; specify one by its number",
            first + 1,
            second + 1
        );
    }
    Ok(columns.first().copied())
}

/// Finds a column by its name, or else by its 1-based number.
fn resolve_column(table: &TextTable, name_or_number: &str) -> Result<usize> {
    if let Some(column) = find_column_by_name(table, name_or_number)? {
        return Ok(column);
    }
    if let Ok(number) = name_or_number.parse::<usize>()
        && (1..=table.column_count).contains(&number)
    {
        return Ok(number - 1);
    }
    let names: Vec<String> =
        (0..table.column_count).map(|column| table.column_name(column)).collect();
    bail!("no column is named {name_or_number:?}; the columns are {names:?}")
}

fn infer_column_type(table: &TextTable, column: usize) -> ColumnType {
    let cells: Vec<&str> = table.column(column).filter(|cell| !is_missing(cell)).collect();
    let is_unnamed_first = column == 0 && table.header_cell(0) == Some("");
    if cells.is_empty() {
        return ColumnType::Empty;
    }
    if cells.iter().copied().any(is_number) {
        let values: Vec<f64> =
            cells.iter().map(|cell| parse_number_with_any_mark(cell).unwrap_or(f64::NAN)).collect();
        let name = table.column_name(column);
        return ColumnType::Numeric(NumericKind::infer(&values, &name, is_unnamed_first));
    }
    if cells.iter().all(|cell| parse_boolean(cell).is_some()) {
        return ColumnType::Boolean;
    }
    if cells.iter().copied().all(is_date) {
        return ColumnType::Date;
    }
    if cells.iter().copied().all(is_quantity) && !is_categorical(&cells) {
        // These are malformed numbers, such as `2 kg` or `$5`. Parsing them reports the first one.
        return ColumnType::Numeric(NumericKind::Measurement);
    }
    let mut seen = HashSet::new();
    if is_unnamed_first {
        ColumnType::RowNames
    } else if cells.len() >= MIN_IDENTIFIER_COUNT && cells.iter().all(|cell| seen.insert(cell)) {
        ColumnType::Identifiers
    } else {
        ColumnType::Text
    }
}

fn is_categorical(cells: &[&str]) -> bool {
    let category_count = cells.iter().collect::<BTreeSet<_>>().len();
    category_count <= MAX_CATEGORY_COUNT && cells.len() >= MIN_ROWS_PER_CATEGORY * category_count
}
