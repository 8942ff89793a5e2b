//! The command-line options.

use std::path::PathBuf;

use crate::cli::parse_grid_size;
use crate::table::ColumnOptions;

/// Train a classifier, test it in f32, i16 and i8, and export it for Rust and C
///
/// Writes model-f32.som, model-i16.som, model-i8.som, model.rs, model.h, inputs.json, test-rows.bin
/// and classes.png.
#[derive(clap::Args)]
pub struct Options {
    /// One labeled CSV file; or a labeled training file and a test file; or one file per class, named
    /// after the class. Without a test file, a quarter of each class is held out for testing
    /// [default: the bundled smartwatch data]
    #[arg(value_name = "FILE")]
    pub data_paths: Vec<PathBuf>,
    /// A column that identifies each row's recording or subject. It is not a feature, and the
    /// held-out split never divides a group [default: "recording", if there is one]
    #[arg(long = "group", value_name = "COLUMN")]
    pub group_column: Option<String>,
    #[command(flatten)]
    pub columns: ColumnOptions,
    /// The grid's width and height, with one prototype per node
    /// [default: chosen by cross-validation]
    #[arg(long = "size", value_name = "WxH", value_parser = parse_grid_size)]
    pub grid_size: Option<(usize, usize)>,
    /// The output dimension of the learned linear projection; 0 disables it [default: chosen by cross-validation]
    #[arg(long = "axes", value_name = "N")]
    pub projection_dim: Option<usize>,
    /// The maximum file size of the i8 model
    #[arg(long = "flash", value_name = "BYTES")]
    pub max_model_bytes: Option<usize>,
    /// Multiply the cost of misclassifying CLASS by W; may be repeated
    #[arg(long = "weight", value_name = "CLASS=W", value_parser = parse_class_weight)]
    pub class_weights: Vec<ClassWeight>,
    /// The false-alarm rate: the fraction of normal rows that may exceed the anomaly threshold
    #[arg(long = "rate", value_name = "R", default_value_t = 0.01)]
    pub false_alarm_rate: f64,
    /// Reuse the features, units and classes of the model in DIR, so that the new one can replace
    /// it
    #[arg(long = "like", value_name = "DIR")]
    pub schema_directory: Option<PathBuf>,
    /// The random seed for the order of the training samples
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// The output directory
    #[arg(long = "out", value_name = "DIR", default_value = "target/classify")]
    pub output_directory: PathBuf,
}

#[derive(Clone)]
pub struct ClassWeight {
    pub class_name: String,
    pub weight: f32,
}

fn parse_class_weight(text: &str) -> Result<ClassWeight, &'static str> {
    const MESSAGE: &str = "expected CLASS=W, such as fall=3";
    let (class_name, weight) = text.rsplit_once('=').ok_or(MESSAGE)?;
    let weight = weight.parse().map_err(|_| MESSAGE)?;
    Ok(ClassWeight { class_name: class_name.into(), weight })
}
