//! Labels the rows of a CSV file with a classifier that `classify` wrote.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use somkit::prelude::*;
use somkit::{FileKind, Weight};

use crate::cli::print_line;
use crate::input::Input;
use crate::output::csv_text::escape_formula;
use crate::output::{OutputFile, write_files};
use crate::progress::run_with_progress;
use crate::schema::Schema;
use crate::stored_file::StoredFile;
use crate::table::{ColumnOptions, Table, print_note};
use crate::units::{convert_to_counts, convert_to_floats};

/// Row counts are listed by class only up to this many classes.
const MAX_LISTED_CLASSES: usize = 40;

/// Label new rows with a trained classifier
///
/// Writes predictions.csv, with a record for each row of DATA.
#[derive(clap::Args)]
pub struct Options {
    /// A model-f32.som, model-i16.som or model-i8.som from `classify`, with its inputs.json beside it
    #[arg(value_name = "MODEL")]
    model_path: PathBuf,
    /// A CSV file in the units of the training data; columns are matched by name
    #[arg(value_name = "DATA")]
    data_path: PathBuf,
    #[command(flatten)]
    columns: ColumnOptions,
    /// The output directory
    #[arg(long = "out", value_name = "DIR", default_value = "target/predict")]
    output_directory: PathBuf,
}

/// The result for one row. Distances are in standard deviations, for every scalar type.
#[derive(Clone, Copy)]
struct RowPrediction {
    class: usize,
    distance: f64,
    margin: f64,
    /// `None` if the model has no anomaly threshold.
    is_anomaly: Option<bool>,
}

pub fn run(options: &Options) -> Result<()> {
    let file = StoredFile::load(&options.model_path)?;
    let model_path = options.model_path.display();
    let hint = if matches!(file.info.kind, FileKind::ScaledMap | FileKind::PeriodicMap) {
        "; use `somkit explore DATA --map MODEL`"
    } else {
        ""
    };
    ensure!(
        file.info.kind == FileKind::Classifier,
        "{model_path} is {}, not a classifier{hint}",
        file.describe_kind()
    );
    match file.format_scalar_type().as_str() {
        "f32" => predict::<f32>(&file, options, |table, _| convert_to_floats(table)),
        "i16" => predict::<i16>(&file, options, convert_to_counts),
        "i8" => predict::<i8>(&file, options, convert_to_counts),
        other => bail!("{model_path} has the unsupported scalar type {other}"),
    }
}

/// `convert_inputs` takes the table and the units, and returns the model's row-major inputs.
fn predict<T: Weight<Distance: Into<f64>>>(
    file: &StoredFile,
    options: &Options,
    convert_inputs: fn(&Table, &[f64]) -> Vec<T::Reading>,
) -> Result<()> {
    let Options { model_path, data_path, columns, output_directory } = options;
    let model = DynClassifier::<T>::from_bytes(&file.bytes)
        .with_context(|| format!("cannot load {}", model_path.display()))?;
    let schema = Schema::load_for_model(&model, model_path)?;
    let input = Input::open(data_path)?;
    let table = input.read_complete_table(columns, Some(&schema.feature_names))?;

    let inputs = convert_inputs(&table, &schema.units);
    let predictions = run_with_progress("classifying", |_| classify_rows(&model, &table, &inputs))
        .with_context(|| input.to_string())?;
    let empty_row_count = predictions.iter().filter(|prediction| prediction.is_none()).count();
    ensure!(empty_row_count < table.row_count(), "{input} has no values");
    if empty_row_count > 0 {
        print_note(format!("rows with no values get no prediction: {empty_row_count}"));
    }
    print_summary(&predictions, &table, &schema);
    if let Some(labels) = &table.labels {
        print_accuracy(&predictions, labels, &schema);
    }

    let csv = generate_predictions_csv(&predictions, &table, &schema)?;
    let files = [OutputFile::new("predictions.csv", csv)];
    write_files("predict", output_directory, &files, &[data_path, model_path])
}

/// Returns a prediction for each row, or `None` for a row that has no values.
fn classify_rows<T: Weight<Distance: Into<f64>>>(
    model: &DynClassifier<T>,
    table: &Table,
    inputs: &[T::Reading],
) -> Result<Vec<Option<RowPrediction>>> {
    // Integer models of format version 2 have no distance unit.
    let unit = model.distance_unit().unwrap_or(1.0);
    let missing_mask = table.missing_mask();
    let rows = inputs.chunks(model.features()).zip(missing_mask.chunks(model.features()));

    let mut predictions = Vec::new();
    for ((readings, missing), line_number) in rows.zip(&table.line_numbers) {
        let prediction = match model.classify_masked(readings, missing) {
            Err(Error::AllMissing { .. }) => None,
            result => Some(result.with_context(|| format!("line {line_number}"))?),
        };
        predictions.push(prediction.map(|prediction| RowPrediction {
            class: prediction.class.into(),
            distance: unit * prediction.distance.into(),
            margin: unit * prediction.margin.into(),
            is_anomaly: model.threshold().map(|threshold| prediction.distance > threshold),
        }));
    }
    Ok(predictions)
}

/// Prints the row count of each class, and the anomaly count.
fn print_summary(predictions: &[Option<RowPrediction>], table: &Table, schema: &Schema) {
    let mut row_counts = vec![0; schema.class_names.len()];
    for prediction in predictions.iter().flatten() {
        row_counts[prediction.class] += 1;
    }
    let row_count: usize = row_counts.iter().sum();
    print_line!("{row_count} rows, {} features", table.feature_count());
    if row_counts.len() <= MAX_LISTED_CLASSES {
        for (name, count) in schema.class_names.iter().zip(row_counts) {
            print_line!("predicted {name:?}: {count}");
        }
    }
    let verdicts: Vec<bool> =
        predictions.iter().flatten().filter_map(|prediction| prediction.is_anomaly).collect();
    if !verdicts.is_empty() {
        print_line!("anomalies: {}", verdicts.iter().filter(|&&is_anomaly| is_anomaly).count());
    }
}

/// Prints the accuracy on the rows that have a label, unless no label is a class.
fn print_accuracy(predictions: &[Option<RowPrediction>], labels: &[String], schema: &Schema) {
    let labeled_rows: Vec<(&String, usize)> = labels
        .iter()
        .zip(predictions)
        .filter(|(label, _)| !label.is_empty())
        .filter_map(|(label, prediction)| Some((label, prediction.as_ref()?.class)))
        .collect();
    let is_unknown = |(label, _): &&(&String, usize)| schema.find_class(label).is_none();
    if labeled_rows.iter().all(|row| is_unknown(&row)) {
        return;
    }
    if let Some((label, _)) = labeled_rows.iter().find(is_unknown) {
        print_note(format!("labels such as {label:?} are not classes; those rows count as errors"));
    }
    let correct_count =
        labeled_rows.iter().filter(|&&(label, class)| schema.class_names[class] == *label).count();
    let accuracy = correct_count as f64 / labeled_rows.len() as f64;
    print_line!("accuracy {accuracy:.4} on the {} rows that have a label", labeled_rows.len());
}

fn generate_predictions_csv(
    predictions: &[Option<RowPrediction>],
    table: &Table,
    schema: &Schema,
) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let header = ["prediction", "distance", "margin", "anomaly", "line"];
    writer.write_record(header.into_iter().chain(table.labels.as_ref().map(|_| "label")))?;
    for (row, prediction) in predictions.iter().enumerate() {
        let label = table.labels.as_ref().map(|labels| escape_formula(&labels[row]));
        writer.serialize((
            prediction.map(|prediction| escape_formula(&schema.class_names[prediction.class])),
            prediction.map(|prediction| prediction.distance as f32),
            prediction.map(|prediction| prediction.margin as f32),
            prediction.and_then(|prediction| prediction.is_anomaly).map(u8::from),
            table.line_numbers[row],
            label.as_slice(),
        ))?;
    }
    Ok(writer.into_inner()?)
}
