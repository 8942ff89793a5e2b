//! Summarizes the rows of each cluster, in `clusters.csv` and on stdout.

use anyhow::Result;
use somkit::{Distance, ScaledSom};

use super::labels::EncodedLabels;
use super::mapping::RowClusters;
use super::periods::{unwrap_around_mean, wrap_into_range};
use crate::cli::print_line;
use crate::output::csv_text::build_header;
use crate::table::Table;

/// Clusters are listed on stdout only up to this count.
const MAX_LISTED_CLUSTERS: usize = 31;

pub struct ClusterSummary {
    row_count: usize,
    /// Each feature's median, or `None` if the cluster has no value of it.
    medians: Vec<Option<f64>>,
    /// The row count of each class.
    class_counts: Vec<usize>,
}

/// Returns a summary for each cluster. `table` and `labels` have the rows of `clusters`.
pub fn summarize_clusters<M: Distance<f64>>(
    map: &ScaledSom<f64, M>,
    clusters: &RowClusters,
    table: &Table,
    labels: Option<&EncodedLabels<'_>>,
) -> Vec<ClusterSummary> {
    let mut rows_by_cluster = vec![Vec::new(); clusters.count];
    for (row, &cluster) in clusters.indices.iter().enumerate() {
        rows_by_cluster[cluster as usize].push(row);
    }
    let feature_count = table.feature_count();
    let summarize = |rows: Vec<usize>| {
        let compute_feature_median = |feature: usize| {
            let column = rows.iter().map(|row| table.values[row * feature_count + feature]);
            let mut values: Vec<f64> = column.filter(|value| !value.is_nan()).collect();
            match map.periods().get(feature) {
                Some(&period) if period.is_finite() => {
                    unwrap_around_mean(&mut values, period);
                    let start = map.scaler().offsets()[feature];
                    compute_median(&mut values).map(|median| wrap_into_range(median, start, period))
                }
                _ => compute_median(&mut values),
            }
        };
        let mut class_counts = Vec::new();
        if let Some(EncodedLabels { classes, class_names }) = labels {
            class_counts.resize(class_names.len(), 0);
            for &row in &rows {
                class_counts[classes[row]] += 1;
            }
        }
        let medians = (0..feature_count).map(compute_feature_median).collect();
        ClusterSummary { row_count: rows.len(), medians, class_counts }
    };
    rows_by_cluster.into_iter().map(summarize).collect()
}

fn compute_median(values: &mut [f64]) -> Option<f64> {
    values.sort_unstable_by(f64::total_cmp);
    let upper = values.get(values.len() / 2)?;
    Some(upper.midpoint(values[(values.len() - 1) / 2]))
}

/// Prints each cluster's size and its most frequent label.
pub fn print_clusters(summaries: &[ClusterSummary], class_names: &[&str]) {
    if !(2..=MAX_LISTED_CLUSTERS).contains(&summaries.len()) {
        return;
    }
    for (cluster, ClusterSummary { row_count, class_counts, .. }) in summaries.iter().enumerate() {
        match class_counts.iter().zip(class_names).max() {
            Some((count @ 1.., name)) => {
                print_line!("cluster {cluster}: {row_count} rows, {count} of them {name:?}");
            }
            _ => print_line!("cluster {cluster}: {row_count} rows"),
        }
    }
}

pub fn generate_clusters_csv(
    summaries: &[ClusterSummary],
    feature_names: &[String],
    class_names: &[&str],
) -> Result<Vec<u8>> {
    let mut names = feature_names.to_vec();
    names.extend(class_names.iter().map(|name| format!("label={name}")));
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(build_header(&["cluster", "size"], &names, &[]))?;
    for (cluster, summary) in summaries.iter().enumerate() {
        writer.serialize((cluster, summary.row_count, &summary.medians, &summary.class_counts))?;
    }
    Ok(writer.into_inner()?)
}
