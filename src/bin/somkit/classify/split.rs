//! Reads the input files, and divides their rows into a training set and a test set.

use anyhow::{Result, bail, ensure};

use super::holdout::{select_test_groups, select_test_rows};
use super::labeled_file::LabeledFile;
use super::options::Options;
use crate::input::Input;
use crate::table::print_note;

/// Neither side is empty, and every row has a label.
pub struct Split<'a> {
    pub train: Vec<LabeledFile<'a>>,
    pub test: Vec<LabeledFile<'a>>,
}

impl<'a> Split<'a> {
    /// `inputs` are one labeled file, a labeled training file and test file, or one file per class.
    pub fn read(
        inputs: &'a [Input],
        options: &Options,
        expected_features: Option<&[String]>,
    ) -> Result<Self> {
        let read_file = |input, features: Option<&[String]>| {
            LabeledFile::read(input, &options.columns, options.group_column.as_deref(), features)
        };
        let mut files = vec![read_file(&inputs[0], expected_features)?];
        for input in &inputs[1..] {
            files.push(read_file(input, Some(&files[0].table.features))?);
        }

        if is_one_file_per_class(&files)? {
            print_note("each file is a class, named after the file");
            files.iter_mut().for_each(LabeledFile::label_by_file_name);
            return Self::hold_out(&files);
        }
        files.iter().try_for_each(LabeledFile::require_labels)?;
        if files.len() == 1 {
            return Self::hold_out(&files);
        }
        let test = files.split_off(1);
        Ok(Self { train: files, test })
    }

    fn hold_out(files: &[LabeledFile<'a>]) -> Result<Self> {
        let mut test_flags = compute_test_mask(files)?.into_iter();
        let mut split = Self { train: Vec::new(), test: Vec::new() };
        for file in files {
            let (test_rows, train_rows): (Vec<usize>, Vec<usize>) =
                (0..file.table.row_count()).partition(|_| test_flags.next() == Some(true));
            for (side, rows) in [(&mut split.train, train_rows), (&mut split.test, test_rows)] {
                if !rows.is_empty() {
                    side.push(file.select_rows(&rows));
                }
            }
        }
        Ok(split)
    }
}

fn is_one_file_per_class(files: &[LabeledFile<'_>]) -> Result<bool> {
    match files {
        [_] => Ok(false),
        [first, second] => {
            // Such a pair has a label column that was not recognized, which is an error.
            let is_train_and_test = first.input.file_name().to_lowercase().contains("train")
                && second.input.file_name().to_lowercase().contains("test");
            let has_labels = first.table.labels.is_some() || second.table.labels.is_some();
            Ok(!has_labels && !is_train_and_test)
        }
        _ => {
            for LabeledFile { input, table, .. } in files {
                if table
                    .labels
                    .as_ref()
                    .is_some_and(|labels| labels.iter().any(|label| *label != labels[0]))
                {
                    bail!(
                        "{input} has several labels, but each of three or more files must be one \
                        class; if that column is not the class, exclude it with --ignore"
                    );
                }
            }
            Ok(true)
        }
    }
}

/// Returns a flag for each row of `files`, which is true if it is a test row.
fn compute_test_mask(files: &[LabeledFile<'_>]) -> Result<Vec<bool>> {
    let labels: Vec<&str> = files
        .iter()
        .flat_map(|file| file.table.labels.iter().flatten())
        .map(String::as_str)
        .collect();
    if files.iter().all(|file| file.groups.is_none()) {
        let test_mask = select_test_rows(&labels);
        ensure!(test_mask.contains(&true), "no class has the 3 rows that holding one out requires");
        print_note("a quarter of each class is held out as test rows");
        return Ok(test_mask);
    }

    let mut groups = Vec::new();
    for LabeledFile { input, table, groups: file_groups } in files {
        let Some(file_groups) = file_groups else {
            bail!("{input} has no group column, but another file has one");
        };
        if let Some(row) = file_groups.iter().position(String::is_empty) {
            bail!("{input}: line {} has no value in the group column", table.line_numbers[row]);
        }
        groups.extend(file_groups.iter().map(String::as_str));
    }
    let test_mask = select_test_groups(&labels, &groups);
    ensure!(
        test_mask.contains(&true),
        "no group can be held out without removing most of a class; add recordings, pass a test \
        file, or exclude the group column with --ignore to hold out rows"
    );
    print_note("whole groups are held out as test rows, about a quarter of each class");
    Ok(test_mask)
}
