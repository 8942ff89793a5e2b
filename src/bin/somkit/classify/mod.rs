//! Trains a classifier on a labeled CSV file, and exports it for firmware.
//!
//! The model is a nearest-prototype classifier with a learned linear projection. It is trained in
//! `f32`, and then quantized to `i16` and `i8`.

mod calibration;
mod dataset;
mod diagnostics;
mod evaluation;
mod export;
mod holdout;
mod labeled_file;
mod options;
mod report;
mod split;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use calibration::Calibration;
use dataset::Dataset;
use evaluation::Evaluation;
use labeled_file::{LabeledFile, concatenate};
use options::ClassWeight;
pub use options::Options;
use somkit::Masked;
use somkit::prelude::*;
use split::Split;

use crate::cli::print_line;
use crate::input::{Input, WATCH_TEST, WATCH_TRAIN};
use crate::output::{OutputFile, write_files};
use crate::progress::run_with_progress;
use crate::schema::Schema;
use crate::table::{Table, print_note};

pub fn run(options: &Options) -> Result<()> {
    let false_alarm_rate = options.false_alarm_rate;
    ensure!(
        false_alarm_rate > 0.0 && false_alarm_rate < 1.0,
        "--rate must be between 0 and 1, but is {false_alarm_rate}"
    );
    let previous_schema =
        options.schema_directory.as_deref().map(Schema::load).transpose().context("--like")?;
    let expected_features = previous_schema.as_ref().map(|schema| schema.feature_names.as_slice());
    let inputs = open_inputs(options)?;
    let split = Split::read(&inputs, options, expected_features)?;
    let train_table = concatenate(&split.train);

    // Every number is data, even one such as 9999: a device cannot tell that it is a sentinel.
    let scaler = &train_table.fit_robust_scaler()?;
    let schema = match previous_schema {
        Some(schema) => schema,
        None => Schema::from_table(&train_table, scaler)?,
    };
    let train = create_dataset(train_table, &split.train, scaler, &schema)?;
    let test = create_dataset(concatenate(&split.test), &split.test, scaler, &schema)?;
    if let Some(label) = train.find_unknown_label() {
        bail!("the previous model has no class {label:?}; to add one, train without --like");
    }
    if let Some(label) = test.find_unknown_label() {
        print_note(format!(
            "test labels such as {label:?} are not in the training data; those rows count as errors"
        ));
    }
    diagnostics::check_class_names(&schema.class_names, &train.classes);

    let class_weights = collect_class_weights(&schema, options)?;
    let f32_model =
        run_with_progress("training", |_| train_model(&train, &schema, &class_weights, options))?;
    let locate_error = |error| train.table.locate_error(error);
    let i16_model = f32_model.quantize::<i16>(&schema.units).map_err(locate_error)?;
    let i8_model = f32_model.quantize::<i8>(&schema.units).map_err(locate_error)?;
    let class_plot = report::plot_node_classes(&f32_model, &schema.class_names)?.to_png()?;
    report::print_summary(&f32_model, &train, &test, &schema);

    let mut fold_recipe = Recipe::new(f32_model.grid());
    fold_recipe.axes = Some(f32_model.axes().unwrap_or(0));
    fold_recipe.seed = options.seed;
    let calibration = Calibration::cross_validate(
        &train,
        scaler,
        &class_weights,
        &fold_recipe,
        false_alarm_rate,
    )?;

    let mut evaluations = Vec::new();
    let unresolved_feature = f32_model.find_unresolved_feature();
    if let Some(feature) = unresolved_feature {
        let center = scaler.offsets()[feature];
        diagnostics::report_unresolved_feature(&schema.feature_names[feature], center);
    } else {
        evaluations.push(Evaluation::run(
            "f32",
            f32_model,
            |data| &data.floats,
            &test,
            &calibration,
        )?);
    }
    evaluations.extend([
        Evaluation::run("i16", i16_model, |data| &data.counts, &test, &calibration)?,
        Evaluation::run("i8", i8_model, |data| &data.counts, &test, &calibration)?,
    ]);
    report::print_metrics(&schema.class_names, &test.classes, &evaluations);
    print_line!("");

    let mut files = export::generate_files(&schema, &test, &evaluations)?;
    files.push(OutputFile::new("classes.png", class_plot));
    let input_paths: Vec<&Path> = options.data_paths.iter().map(AsRef::as_ref).collect();
    write_files("classify", &options.output_directory, &files, &input_paths)
}

fn open_inputs(options: &Options) -> Result<Vec<Input>> {
    if options.data_paths.is_empty() {
        return Ok(vec![Input::open_or(None, &WATCH_TRAIN)?, Input::open_or(None, &WATCH_TEST)?]);
    }
    options.data_paths.iter().map(|path| Input::open(path)).collect()
}

/// Reports the outliers in `files`, and converts `table`, which is their concatenation.
fn create_dataset(
    table: Table,
    files: &[LabeledFile<'_>],
    scaler: &Scaler<Vec<f64>>,
    schema: &Schema,
) -> Result<Dataset> {
    let mut outlier_mask = Vec::new();
    for file in files {
        outlier_mask.extend(file.table.report_outliers(&file.input.path, scaler)?);
    }
    Ok(Dataset::new(table, outlier_mask, schema))
}

/// Returns the weight of each class of `schema`.
fn collect_class_weights(schema: &Schema, options: &Options) -> Result<Vec<f32>> {
    let mut class_weights = vec![1.0; schema.class_names.len()];
    for ClassWeight { class_name, weight } in &options.class_weights {
        let class = schema
            .find_class(class_name)
            .with_context(|| format!("--weight: there is no class {class_name:?}"))?;
        class_weights[usize::from(class)] = *weight;
    }
    Ok(class_weights)
}

fn train_model(
    train: &Dataset,
    schema: &Schema,
    class_weights: &[f32],
    options: &Options,
) -> Result<DynClassifier<f32>> {
    let mut parameters = match options.grid_size {
        Some((width, height)) => {
            Recipe::new(Grid::new(width, height, Topology::Hex).context("--size")?)
        }
        None => Recipe::default(),
    };
    parameters.axes = options.projection_dim;
    parameters.most_bytes = options.max_model_bytes;
    parameters.seed = options.seed;

    let classes: Vec<u16> = train.classes.iter().flatten().copied().collect();
    let rows = Flat::new(&train.table.values, schema.feature_names.len())?;
    let samples = Masked::new(&rows, &train.missing_mask)?;
    match DynClassifier::train_f64(&samples, &classes, class_weights, &parameters) {
        Ok(model) => Ok(model.named(&schema.feature_names, &schema.class_names)),
        Err(Error::Parameter { name: "most_bytes", must_be, .. }) => {
            bail!("--flash must be {must_be}")
        }
        Err(Error::Parameter { name: "grid", must_be, .. }) => bail!("--size must be {must_be}"),
        Err(error) => Err(train.table.locate_error(error)),
    }
}
