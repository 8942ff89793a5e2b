//! The labeled rows of one input file.

use anyhow::{Result, bail, ensure};

use crate::input::Input;
use crate::table::{ColumnOptions, Table, has_values, print_note};

/// The name of the group column, unless `--group` gives another.
const DEFAULT_GROUP_COLUMN: &str = "recording";

/// The rows of a file that have at least one value.
pub struct LabeledFile<'a> {
    pub input: &'a Input,
    pub table: Table,
    /// The group of each row, such as its recording, if the file has a group column.
    pub groups: Option<Vec<String>>,
}

impl<'a> LabeledFile<'a> {
    /// Reads `input`. Its table has no labels if the file has none. The group column is never a
    /// feature, since it would identify the class.
    pub fn read(
        input: &'a Input,
        columns: &ColumnOptions,
        group_column: Option<&str>,
        expected_features: Option<&[String]>,
    ) -> Result<Self> {
        let group_column = group_column.or_else(|| find_default_group_column(input, columns));
        let groups = group_column.map(|name| input.read_column(name)).transpose()?;
        let mut columns = columns.clone();
        columns.ignored_columns.extend(group_column.map(String::from));
        let table = input.read_complete_table(&columns, expected_features)?;
        if let Some(name) = table.features.iter().find(|name| is_default_group_column(name)) {
            bail!("{input}: {name:?} cannot be a feature; exclude it with --ignore or --group");
        }
        ensure!(
            groups.as_ref().is_none_or(|groups| groups.len() == table.row_count()),
            "{input}: the group column does not have a cell for each row"
        );

        let nonempty_rows: Vec<usize> = table
            .rows()
            .enumerate()
            .filter(|(_, row)| has_values(row))
            .map(|(row, _)| row)
            .collect();
        ensure!(!nonempty_rows.is_empty(), "{input} has no values");
        let empty_row_count = table.row_count() - nonempty_rows.len();
        if empty_row_count > 0 {
            print_note(format!("{input}: rows with no values are skipped: {empty_row_count}"));
        }
        Ok(Self { input, table, groups }.select_rows(&nonempty_rows))
    }

    /// Fails unless every row has a label.
    pub fn require_labels(&self) -> Result<()> {
        let input = self.input;
        let Some(labels) = &self.table.labels else {
            bail!("{input} has no column named \"label\"; specify one with --label");
        };
        if let Some(row) = labels.iter().position(String::is_empty) {
            bail!("{input}: line {} has no label", self.table.line_numbers[row]);
        }
        Ok(())
    }

    /// Labels every row with the file's name, without its extension.
    pub fn label_by_file_name(&mut self) {
        let class_name = self.input.path.file_stem().unwrap_or_default().to_string_lossy();
        self.table.labels = Some(vec![class_name.into(); self.table.row_count()]);
    }

    pub fn select_rows(&self, row_indices: &[usize]) -> Self {
        let select_groups =
            |groups: &Vec<String>| row_indices.iter().map(|&row| groups[row].clone()).collect();
        Self {
            input: self.input,
            table: self.table.select_rows(row_indices),
            groups: self.groups.as_ref().map(select_groups),
        }
    }
}

fn is_default_group_column(name: &str) -> bool {
    name.eq_ignore_ascii_case(DEFAULT_GROUP_COLUMN)
}

fn find_default_group_column(input: &Input, columns: &ColumnOptions) -> Option<&'static str> {
    if columns
        .label
        .iter()
        .chain(&columns.ignored_columns)
        .any(|name| is_default_group_column(name))
    {
        return None;
    }
    let name = input.find_columns(&[DEFAULT_GROUP_COLUMN]).pop()?;
    print_note(format!("{input}: {name:?} groups the rows, so it is not a feature"));
    Some(name)
}

/// Joins the rows of `files`, which have the same features, into one table.
pub fn concatenate(files: &[LabeledFile<'_>]) -> Table {
    let mut table = files[0].table.clone();
    for LabeledFile { table: other, .. } in &files[1..] {
        table.values.extend(&other.values);
        table.line_numbers.extend(&other.line_numbers);
        table.labels.get_or_insert_default().extend(other.labels.iter().flatten().cloned());
    }
    table
}
