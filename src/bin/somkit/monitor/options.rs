//! The command-line options.

use std::path::PathBuf;

use crate::cli::parse_grid_size;
use crate::table::ColumnOptions;

/// Train an anomaly detector on normal rows, in one pass, and score each row of another file
///
/// Writes scores.csv, monitor.png and the checkpoint monitor.som.
#[derive(clap::Args)]
pub struct Options {
    /// Rows of normal operation, in time order [default: the bundled digits, without the 4s]
    #[arg(value_name = "NORMAL", requires = "test_path")]
    pub normal_path: Option<PathBuf>,
    /// Rows to score, with the same columns
    #[arg(value_name = "TEST")]
    pub test_path: Option<PathBuf>,
    #[command(flatten)]
    pub columns: ColumnOptions,
    /// The false-alarm rate: the fraction of normal rows that may be flagged as anomalies
    #[arg(long = "rate", value_name = "R", default_value_t = 0.01)]
    pub false_alarm_rate: f64,
    /// The grid's width and height [default: from 3x3 to 10x10, depending on the row count]
    #[arg(long = "size", value_name = "WxH", value_parser = parse_grid_size)]
    pub grid_size: Option<(usize, usize)>,
    /// The number of consecutive anomalies that raise an alarm; scores.csv shows the alarms
    #[arg(long = "in-a-row", value_name = "N", default_value_t = 1)]
    pub min_consecutive_anomalies: u32,
    /// The time constant of drift compensation, in rows; 0 disables it
    #[arg(long, value_name = "N", default_value_t = 128)]
    pub drift_samples: u32,
    /// The output directory
    #[arg(long = "out", value_name = "DIR", default_value = "target/monitor")]
    pub output_directory: PathBuf,
}
