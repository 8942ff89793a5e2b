//! Trains a SOM on a CSV file, or loads one, and then maps the rows onto it and plots the result.

mod cluster_labels;
mod cluster_search;
mod cluster_summary;
mod dataset;
mod export;
mod labels;
mod layers;
mod mapping;
mod options;
mod periods;
mod plots;
mod prediction;
mod results;
mod training;
mod transitions;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use dataset::TrainingSet;
pub use options::Options;
use somkit::{Atlas, Distance, FileKind};

use crate::input::{Input, WATCH_TRAIN};
use crate::stored_file::StoredFile;
use crate::table::print_note;

pub fn run(options: &Options) -> Result<()> {
    let input = Input::open_or(options.data_path.as_deref(), &WATCH_TRAIN)?;
    match &options.map_path {
        Some(map_path) => explore_with_saved_map(&input, map_path, options),
        None => explore_with_new_map(&input, options),
    }
}

fn explore_with_new_map(input: &Input, options: &Options) -> Result<()> {
    let training = &options.training;
    let mut columns = options.columns.clone();
    columns.numeric_columns.extend(training.weight_column.clone());
    columns.numeric_columns.extend(training.target_column.clone());
    // An angle has no sentinel values: -180 is adjacent to 179.
    columns.raw_columns.extend(training.periodic_columns.iter().map(|column| column.name.clone()));
    let mut table = input.read_table(&columns, None)?;
    let training_set = TrainingSet::extract(&mut table, training)?;
    let periods = periods::resolve_periods(&table, &training.periodic_columns)?;

    let locate_error = |error: anyhow::Error| match error.downcast() {
        Ok(library_error) => training_set.resampled_rows.locate_error(library_error),
        Err(other) => other,
    };
    let map = training::create_map(&training_set, &periods, training).map_err(locate_error)?;
    if training.periodic_columns.is_empty() {
        let atlas = training::train_atlas(map, &training_set, training).map_err(locate_error)?;
        results::write_results(&atlas, &table, input, options)
    } else {
        let map = map.with_periods(&periods)?;
        let atlas = training::train_atlas(map, &training_set, training).map_err(locate_error)?;
        results::write_results(&atlas, &table, input, options)
    }
}

fn explore_with_saved_map(input: &Input, map_path: &Path, options: &Options) -> Result<()> {
    let file = StoredFile::load(map_path)?;
    let describe_failure =
        || format!("cannot load {} as a map saved by explore", map_path.display());
    match file.info.kind {
        FileKind::ScaledMap => {
            let atlas = Atlas::from_bytes(&file.bytes).with_context(describe_failure)?;
            apply_saved_map(&atlas, input, map_path, options)
        }
        FileKind::PeriodicMap => {
            let atlas = Atlas::from_periodic_bytes(&file.bytes).with_context(describe_failure)?;
            apply_saved_map(&atlas, input, map_path, options)
        }
        _ => bail!("{}: it is {}", describe_failure(), file.describe_kind()),
    }
}

/// Reads the features of `atlas` from `input`, and writes the results.
fn apply_saved_map<M: Distance<f64>>(
    atlas: &Atlas<f64, M>,
    input: &Input,
    map_path: &Path,
    options: &Options,
) -> Result<()> {
    ensure!(
        layers::are_valid(&atlas.layers),
        "{} lacks valid hits, SDH or cluster layers, so it was not saved by explore",
        map_path.display()
    );
    let mut columns = options.columns.clone();
    for (name, period) in atlas.feature_names.iter().zip(atlas.map.periods()) {
        if period.is_finite() {
            columns.raw_columns.push(name.clone());
        }
    }

    let table = input.read_table(&columns, Some(&atlas.feature_names))?;
    let absent_features = &table.absent_features;
    ensure!(
        absent_features.len() < table.feature_count(),
        "{input} has none of the map's columns, {absent_features:?}"
    );
    if !absent_features.is_empty() {
        print_note(format!(
            "{input}: the columns {absent_features:?} are absent, so they are treated as missing"
        ));
    }
    results::write_results(atlas, &table, input, options)
}
