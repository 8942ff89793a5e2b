//! Maps the rows onto a trained map, prints the findings and writes the output files.

use std::path::Path;

use anyhow::{Result, ensure};
use somkit::{Atlas, Distance};

use super::cluster_summary::{generate_clusters_csv, print_clusters, summarize_clusters};
use super::export::{generate_nodes_csv, generate_samples_csv};
use super::labels::encode_labels;
use super::mapping::Mapping;
use super::options::Options;
use super::periods::{flatten_periodic_features, report_suspect_values};
use super::plots::{MAX_PATH_ROW_COUNT, plot_component_planes, plot_overview};
use super::transitions::TransitionCounts;
use crate::cli::print_line;
use crate::input::Input;
use crate::output::{OutputFile, write_files};
use crate::progress::run_with_progress;
use crate::table::sentinels::Sentinels;
use crate::table::{Table, print_note};

pub fn write_results<M: Distance<f64>>(
    atlas: &Atlas<f64, M>,
    table: &Table,
    input: &Input,
    options: &Options,
) -> Result<()> {
    print_line!(
        "{} rows, {} features, {} missing values",
        table.row_count(),
        table.feature_count(),
        table.values.iter().filter(|value| value.is_nan()).count()
    );
    let nonempty_rows = table.without_empty_rows();
    ensure!(nonempty_rows.row_count() > 0, "{input} has no values");
    let empty_row_count = table.row_count() - nonempty_rows.row_count();
    if empty_row_count > 0 {
        print_note(format!("rows with no values are not mapped: {empty_row_count}"));
    }

    let masked_rows = screen_values(atlas, &nonempty_rows, &input.path)?;
    let mapping = run_with_progress("mapping the rows", |_| {
        Mapping::compute(atlas, &nonempty_rows, &masked_rows)
    })
    .map_err(|error| nonempty_rows.locate_error(error))?;
    print_line!("quantization error {:.6}", mapping.quantization_error());
    print_line!("topographic error {:.6}", mapping.topographic_error);

    let labels = nonempty_rows.labels.as_deref().and_then(encode_labels);
    let mut files = run_with_progress("plotting", |_| -> Result<_> {
        let figure = plot_overview(atlas, &mapping, labels.as_ref(), options.is_time_series)?
            .title(input.file_name());
        Ok(vec![
            OutputFile::new("map.png", figure.to_png()?),
            OutputFile::new("map.svg", figure.to_svg()?),
            OutputFile::new("nodes.csv", generate_nodes_csv(atlas, &mapping)?),
            OutputFile::new("samples.csv", generate_samples_csv(atlas, table, &mapping)?),
        ])
    })?;
    if options.map_path.is_none() {
        files.push(OutputFile::new("map.som", atlas.to_bytes()?));
    }
    if options.plot_planes {
        files.extend(run_with_progress("plotting the planes", |_| plot_component_planes(atlas))?);
    }

    if let Some(clusters) = &mapping.clusters {
        let summaries = run_with_progress("summarizing the clusters", |_| {
            summarize_clusters(&atlas.map, clusters, &masked_rows, labels.as_ref())
        });
        let class_names = labels.as_ref().map_or(&[][..], |labels| &labels.class_names);
        print_clusters(&summaries, class_names);
        let csv = generate_clusters_csv(&summaries, &atlas.feature_names, class_names)?;
        files.push(OutputFile::new("clusters.csv", csv));
        if options.is_time_series {
            let transitions = TransitionCounts::new(clusters);
            transitions.print_total();
            files.push(OutputFile::new("transitions.csv", transitions.to_csv()?));
        }
    } else if options.is_time_series && nonempty_rows.row_count() > MAX_PATH_ROW_COUNT {
        print_note("so long a path is hard to read; --clusters replaces it with a timeline");
    }

    let input_paths: Vec<&Path> =
        options.data_path.iter().chain(&options.map_path).map(AsRef::as_ref).collect();
    write_files("explore", &options.output_directory, &files, &input_paths)
}

/// Reports the outliers and sentinel values in `table`, and returns it with the sentinels missing.
fn screen_values<M: Distance<f64>>(
    atlas: &Atlas<f64, M>,
    table: &Table,
    path: &Path,
) -> Result<Table> {
    let scaler = atlas.map.scaler();
    let periods = atlas.map.periods();
    report_suspect_values(table, periods);
    let linear_table = flatten_periodic_features(table, periods, scaler.offsets());
    if scaler.scales().iter().all(|&scale| scale == 1.0) {
        // With --no-scale, the map's scaler cannot give z-scores.
        linear_table.report_outliers(path, &linear_table.fit_robust_scaler()?)?;
        return Ok(table.clone());
    }
    linear_table.report_outliers(path, scaler)?;
    let sentinels =
        run_with_progress("screening", |_| Sentinels::detect(table)).without_inliers(scaler);
    sentinels.print_summary();
    Ok(sentinels.to_masked_table())
}
