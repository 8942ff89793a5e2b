//! Replays CSV files through the integer anomaly detector that firmware runs. It trains on a file
//! of normal data in one pass, and then scores each row of a test file.

mod ground_truth;
mod options;
mod report;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use ground_truth::exclude_ground_truth;
pub use options::Options;
use somkit::prelude::*;
use somkit::{DynMonitor, Observation};

use crate::cli::print_line;
use crate::input::{DIGITS_TEST, DIGITS_TRAIN, Input};
use crate::output::{OutputFile, write_files};
use crate::progress::run_with_progress;
use crate::table::{ColumnOptions, Table, print_note};
use crate::units::{self, convert_to_counts};

/// The default grid is square, with about one node per this many training rows.
const ROWS_PER_NODE: usize = 12;
const MIN_DEFAULT_SIDE: usize = 3;
const MAX_DEFAULT_SIDE: usize = 10;

/// The minimum number of samples that a monitor trains on.
const MIN_TRAINING_ROW_COUNT: usize = 100;

/// The smallest unit that a constant feature is given.
const MIN_CONSTANT_FEATURE_UNIT: f64 = 1e-6;

/// The digit that is excluded from the bundled training data, so that it is the anomaly.
const HELD_OUT_LABEL: &str = "4";

pub fn run(options: &Options) -> Result<()> {
    ensure!(
        (1e-6..=0.5).contains(&options.false_alarm_rate),
        "--rate must be from 0.000001 to 0.5, but is {}",
        options.false_alarm_rate
    );
    let normal_input = Input::open_or(options.normal_path.as_deref(), &DIGITS_TRAIN)?;
    let test_input = Input::open_or(options.test_path.as_deref(), &DIGITS_TEST)?;
    let train = read_training_rows(&normal_input, options)?;
    let test_columns = exclude_ground_truth(&test_input, &options.columns);
    let test = test_input
        .read_complete_table(&with_boolean_features(test_columns), Some(&train.features))?;
    let scored_rows = test.without_empty_rows();
    ensure!(scored_rows.row_count() > 0, "{test_input} has no values");
    let empty_row_count = test.row_count() - scored_rows.row_count();
    if empty_row_count > 0 {
        print_note(format!("{test_input}: rows with no values are not scored: {empty_row_count}"));
    }

    let units = choose_units(&train)?;
    let mut monitor = create_monitor(options, train.row_count(), train.feature_count())?;
    run_with_progress("training", |_| {
        let counts = convert_to_counts(&train, &units);
        counts
            .chunks(train.feature_count())
            .try_for_each(|readings| monitor.observe(readings).map(drop))
    })?;
    // Scoring updates the drift offsets, so score with a copy and save the original.
    let observations =
        run_with_progress("scoring", |_| score_rows(monitor.clone(), &scored_rows, &units))?;
    let threshold = monitor.threshold().context("the monitor has not finished training")?;
    report::print_alarm_summary(&observations, &scored_rows, threshold);

    let mut checkpoint = vec![0; monitor.saved_len()];
    monitor.save(&mut checkpoint)?;
    let figure = report::plot_results(&monitor, &observations, threshold, &test_input.file_name())?;
    let files = [
        OutputFile::new("scores.csv", report::generate_scores_csv(&observations, &test)?),
        OutputFile::new("monitor.png", run_with_progress("plotting", |_| figure.to_png())?),
        OutputFile::new("monitor.som", checkpoint),
    ];
    let input_paths: Vec<&Path> =
        options.normal_path.iter().chain(&options.test_path).map(AsRef::as_ref).collect();
    write_files("monitor", &options.output_directory, &files, &input_paths)
}

/// A flag such as `is_running` is a reading to a monitor, rather than a label.
fn with_boolean_features(columns: ColumnOptions) -> ColumnOptions {
    ColumnOptions { booleans_are_features: true, ..columns }
}

/// Reads the complete rows of the normal data, and reports their outliers.
fn read_training_rows(input: &Input, options: &Options) -> Result<Table> {
    let mut columns = options.columns.clone();
    // Often only the test file has labels.
    columns.label.take_if(|name| input.read_column(name).is_err());
    let columns = with_boolean_features(exclude_ground_truth(input, &columns));
    let mut normal = input.read_table(&columns, None)?;
    if options.normal_path.is_none() {
        normal = normal.filter_rows(|row, _| {
            normal.labels.as_ref().is_some_and(|labels| labels[row] != HELD_OUT_LABEL)
        });
        print_line!("the digit {HELD_OUT_LABEL} is left out of the normal rows");
    }
    let train = select_complete_rows(&normal, &input.path)?;
    train.report_outliers(&input.path, &train.fit_robust_scaler()?)?;
    Ok(train)
}

/// Returns the rows that have no missing value. Fails if they are too few to train on.
fn select_complete_rows(table: &Table, path: &Path) -> Result<Table> {
    let path = path.display();
    let complete = table.filter_rows(|_, values| !values.iter().any(|value| value.is_nan()));
    let skipped_count = table.row_count() - complete.row_count();
    if skipped_count > 0 {
        print_note(format!("{path}: rows with a missing value are skipped: {skipped_count}"));
    }
    ensure!(
        complete.row_count() >= MIN_TRAINING_ROW_COUNT,
        "{path} needs at least {MIN_TRAINING_ROW_COUNT} complete rows, but has {}",
        complete.row_count()
    );
    Ok(complete)
}

/// Chooses each feature's unit. A constant feature has no scale to derive one from, so it gets a
/// small unit, which makes any change in it an anomaly.
fn choose_units(train: &Table) -> Result<Vec<f64>> {
    let mut units = units::choose_units(train, &train.fit_robust_scaler()?)?;
    for (feature, unit) in units.iter_mut().enumerate() {
        let first_value = train.values[feature];
        if train.column(feature).all(|value| value == first_value) {
            *unit = (first_value.abs() / units::MAX_COUNT).max(MIN_CONSTANT_FEATURE_UNIT);
        }
    }
    Ok(units)
}

fn create_monitor(
    options: &Options,
    row_count: usize,
    feature_count: usize,
) -> Result<DynMonitor<Vec<u32>>> {
    let default_side =
        (row_count / ROWS_PER_NODE).isqrt().clamp(MIN_DEFAULT_SIDE, MAX_DEFAULT_SIDE);
    let (width, height) = options.grid_size.unwrap_or((default_side, default_side));
    let config = Vigilance::new(row_count.try_into()?)
        .false_alarms_per_million((options.false_alarm_rate * 1e6).round() as u32)
        .in_a_row(options.min_consecutive_anomalies)
        .drift_samples(options.drift_samples);
    let monitor = DynMonitor::new([width, height], feature_count, config).map_err(|error| {
        let option = match error {
            Error::Parameter { name: "in_a_row", .. } => "--in-a-row",
            Error::Parameter { name: "drift_samples", .. } => "--drift-samples",
            _ => "cannot create the monitor",
        };
        anyhow::Error::from(error).context(option)
    })?;
    print_line!("a {width}x{height} map learns from {row_count} rows of {feature_count} features");
    Ok(monitor)
}

fn score_rows(
    mut monitor: DynMonitor<Vec<u32>>,
    test: &Table,
    units: &[f64],
) -> Result<Vec<Observation>, Error> {
    let mut counts = convert_to_counts(test, units);
    // A failed sensor is always an anomaly, so a missing value becomes an extreme reading.
    for (count, is_missing) in counts.iter_mut().zip(test.missing_mask()) {
        if is_missing {
            *count = i32::MIN;
        }
    }
    counts.chunks(test.feature_count()).map(|readings| monitor.observe(readings)).collect()
}
