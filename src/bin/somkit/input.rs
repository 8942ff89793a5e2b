//! A CSV input: a user's file, or a data set that is compiled into the command.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::progress::run_with_progress;
use crate::table::{ColumnOptions, Table, print_note, read_text};

/// An installed command has no source tree to read these from.
macro_rules! bundle {
    ($file_name:literal) => {
        BundledFile {
            name: $file_name,
            text: include_str!(concat!("../../../examples/data/", $file_name)),
        }
    };
}

pub static WATCH_TRAIN: BundledFile = bundle!("watch-train.csv");
pub static WATCH_TEST: BundledFile = bundle!("watch-test.csv");
pub static DIGITS_TRAIN: BundledFile = bundle!("digits-train.csv");
pub static DIGITS_TEST: BundledFile = bundle!("digits-test.csv");

pub struct BundledFile {
    name: &'static str,
    text: &'static str,
}

/// The text of a CSV file. It is read only once, so the file may be a pipe.
pub struct Input {
    /// For a bundled file, only its name.
    pub path: PathBuf,
    text: Cow<'static, str>,
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        let text = read_text(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { path: path.into(), text: text.into() })
    }

    /// Opens `path` if it is given, and otherwise `default`.
    pub fn open_or(path: Option<&Path>, default: &BundledFile) -> Result<Self> {
        match path {
            Some(path) => Self::open(path),
            None => Ok(Self { path: default.name.into(), text: default.text.into() }),
        }
    }

    pub fn file_name(&self) -> Cow<'_, str> {
        self.path.file_name().unwrap_or_default().to_string_lossy()
    }

    /// Parses the table as [`Table::parse`] does, and prints the parser's notes.
    pub fn read_table(
        &self,
        columns: &ColumnOptions,
        expected_features: Option<&[String]>,
    ) -> Result<Table> {
        let table = self.parse(columns, expected_features).with_context(|| self.to_string())?;
        for note in &table.notes {
            print_note(format_args!("{self}: {note}"));
        }
        Ok(table)
    }

    /// Like [`Self::read_table`], but fails if one of `expected_features` has no column.
    pub fn read_complete_table(
        &self,
        columns: &ColumnOptions,
        expected_features: Option<&[String]>,
    ) -> Result<Table> {
        let table = self.read_table(columns, expected_features)?;
        if let Some(name) = table.absent_features.first() {
            bail!("{self} has no column {name:?}, which the model requires");
        }
        Ok(table)
    }

    /// Returns the text of one column, with a cell for each row of the table.
    pub fn read_column(&self, name_or_number: &str) -> Result<Vec<String>> {
        // The reader returns only labels as text. Expecting a single feature that no file has keeps
        // it from parsing the other columns.
        let columns = ColumnOptions { label: Some(name_or_number.into()), ..Default::default() };
        let table = self.parse(&columns, Some(&["\0".into()])).with_context(|| self.to_string())?;
        Ok(table.labels.unwrap_or_default())
    }

    /// Returns those of the lowercase `names` that name a column, in any letter case.
    pub fn find_columns<'a>(&self, names: &[&'a str]) -> Vec<&'a str> {
        // A text search rules out most names without parsing.
        let lowercase_text = self.text.to_ascii_lowercase();
        let is_column =
            |name: &&str| lowercase_text.contains(name) && self.read_column(name).is_ok();
        names.iter().copied().filter(is_column).collect()
    }

    fn parse(
        &self,
        columns: &ColumnOptions,
        expected_features: Option<&[String]>,
    ) -> Result<Table> {
        run_with_progress(format!("reading {}", self.file_name()), |_| {
            Table::parse(&self.text, columns, expected_features)
        })
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.display().fmt(f)
    }
}
