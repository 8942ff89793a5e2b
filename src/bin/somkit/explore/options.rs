//! The command-line options.

use std::path::PathBuf;

use clap::ValueEnum;
use somkit::Topology;
use somkit::analysis::Merge;

use super::periods::{PeriodicColumn, parse_periodic_column};
use crate::cli::parse_grid_size;
use crate::table::ColumnOptions;

/// Train a self-organizing map on a CSV file, or map its rows onto a saved one
///
/// Writes map.png, map.svg, map.som, nodes.csv and samples.csv; and with clusters, clusters.csv.
#[derive(clap::Args)]
pub struct Options {
    /// A CSV file with one column per feature; empty cells and NA are missing values [default: the
    /// bundled smartwatch data]
    #[arg(value_name = "DATA")]
    pub data_path: Option<PathBuf>,
    #[command(flatten)]
    pub columns: ColumnOptions,
    /// Map the rows onto this map.som instead of training; columns are matched by name
    #[arg(long = "map", value_name = "FILE", conflicts_with = "TrainingOptions")]
    pub map_path: Option<PathBuf>,
    #[command(flatten)]
    pub training: TrainingOptions,
    /// Also plot each feature's component plane (its value at each node), in planes.png
    #[arg(long = "planes")]
    pub plot_planes: bool,
    /// Treat the rows as a time series, and plot their trajectory over the map. With clusters, plot
    /// the cluster against time and count the transitions, in transitions.csv
    #[arg(long = "path")]
    pub is_time_series: bool,
    /// The output directory
    #[arg(long = "out", value_name = "DIR", default_value = "target/explore")]
    pub output_directory: PathBuf,
}

#[derive(clap::Args)]
pub struct TrainingOptions {
    /// The grid's width and height
    #[arg(long = "size", value_name = "WxH", default_value = "30x30", value_parser = parse_grid_size)]
    pub grid_size: (usize, usize),
    /// The cell shape, and whether the edges wrap around
    #[arg(long, value_enum, default_value_t = TopologyOption::Hex)]
    pub topology: TopologyOption,
    /// The number of nearest nodes that each row votes for in the smoothed data histogram (SDH), a
    /// density estimate [default: 2% of the nodes, from 1 to
    /// 32]
    #[arg(long, value_name = "S")]
    pub smoothing: Option<usize>,
    /// The number of batch training steps; the early ones subsample the rows
    #[arg(long, value_name = "N", default_value_t = 30)]
    pub epochs: u64,
    /// Use the features in their own units, instead of standardizing them
    #[arg(long)]
    pub no_scale: bool,
    /// The codebook initialization: principal axes (PCA), random samples or uniform random values
    #[arg(long = "start", value_name = "START", value_enum, default_value_t = Initialization::Pca)]
    pub initialization: Initialization,
    /// The random seed for `--start samples` and `--start random`; nothing else is random
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// The number of clusters to find, or `auto` for the count with the highest prominence
    /// (separation score)
    #[arg(long = "clusters", value_name = "K", value_parser = parse_cluster_criterion)]
    pub cluster_criterion: Option<Merge>,
    /// A column of sample weights; a weight of 2 is equivalent to a repeated row
    #[arg(long = "weights", value_name = "COLUMN")]
    pub weight_column: Option<String>,
    /// A column to predict from the others; every row gets a prediction, and the cross-validated
    /// R² is printed
    #[arg(long = "target", value_name = "COLUMN")]
    pub target_column: Option<String>,
    /// A column that wraps around, such as an angle with the period 360 or 2pi; may be repeated
    #[arg(long = "periodic", value_name = "COLUMN=PERIOD", value_parser = parse_periodic_column)]
    pub periodic_columns: Vec<PeriodicColumn>,
}

/// Mirrors [`Topology`], which does not implement [`ValueEnum`].
#[derive(Clone, Copy, ValueEnum)]
pub enum TopologyOption {
    Rect,
    Hex,
    RectTorus,
    HexTorus,
}

impl From<TopologyOption> for Topology {
    fn from(option: TopologyOption) -> Self {
        match option {
            TopologyOption::Rect => Self::Rect,
            TopologyOption::Hex => Self::Hex,
            TopologyOption::RectTorus => Self::RectTorus,
            TopologyOption::HexTorus => Self::HexTorus,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Initialization {
    #[value(name = "axes")]
    Pca,
    Samples,
    Random,
}

fn parse_cluster_criterion(text: &str) -> Result<Merge, &'static str> {
    if text.eq_ignore_ascii_case("auto") {
        return Ok(Merge::Clearest);
    }
    match text.parse() {
        Ok(count @ 1..) => Ok(Merge::Count(count)),
        _ => Err("expected a count of at least 1, or auto"),
    }
}
