//! Describes a stored file of any kind and format version.

mod maps;
mod models;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use somkit::{Adjacency, FileKind, Topology};

use crate::cli::print_line;
use crate::stored_file::StoredFile;

/// Describe a stored map, classifier, monitor or checkpoint
#[derive(clap::Args)]
pub struct Options {
    /// A .som file, from this command or from the library
    #[arg(value_name = "FILE")]
    path: PathBuf,
}

pub fn run(Options { path }: &Options) -> Result<()> {
    let file = StoredFile::load(path)?;
    // Nothing is printed until the body has been validated.
    let body_lines =
        describe_body(&file, path).with_context(|| format!("cannot load {}", path.display()))?;
    for line in describe_header(&file).into_iter().chain(body_lines) {
        print_line!("{line}");
    }
    Ok(())
}

fn describe_header(file: &StoredFile) -> Vec<String> {
    let info = file.info;
    let grid = info.grid;
    let mut lines = vec![
        format!("kind: {}", file.describe_kind()),
        format!("format version: {}", info.version),
        format!("size: {} bytes", file.bytes.len()),
        format!("scalar type: {}", file.format_scalar_type()),
    ];
    if info.kind != FileKind::RunningScaler {
        let topology = match grid.topology() {
            Topology::Rect => "rectangular",
            Topology::Hex => "hexagonal",
            Topology::RectTorus => "rectangular torus",
            Topology::HexTorus => "hexagonal torus",
        };
        let adjacency = if grid.adjacency() == Adjacency::Four { ", 4 neighbors" } else { "" };
        lines.push(format!("grid: {}x{}, {topology}{adjacency}", grid.width(), grid.height()));
    }
    if info.kind != FileKind::Histogram {
        lines.push(format!("features: {}", info.feature_count));
    }
    lines
}

fn describe_body(file: &StoredFile, path: &Path) -> Result<Vec<String>> {
    match (file.info.kind, file.format_scalar_type().as_str()) {
        (FileKind::Classifier, "f32") => models::describe_classifier::<f32>(file, path),
        (FileKind::Classifier, "i16") => models::describe_classifier::<i16>(file, path),
        (FileKind::Classifier, "i8") => models::describe_classifier::<i8>(file, path),
        (FileKind::Monitor, _) => models::describe_monitor(file),
        (FileKind::Map, "f32") => maps::describe_checkpoint::<f32>(file),
        (FileKind::Map, "f64") => maps::describe_checkpoint::<f64>(file),
        (FileKind::ScaledMap | FileKind::PeriodicMap, "f32") => maps::describe_map::<f32>(file),
        (FileKind::ScaledMap | FileKind::PeriodicMap, "f64") => maps::describe_map::<f64>(file),
        (FileKind::RunningScaler, "f32") => maps::describe_running_scaler::<f32>(file),
        (FileKind::RunningScaler, "f64") => maps::describe_running_scaler::<f64>(file),
        (FileKind::Histogram, "f64") => maps::describe_histogram(file),
        (FileKind::BatchSums, "f64") => maps::describe_batch_sums(file),
        (_, scalar_type) => bail!("{} cannot hold {scalar_type}", file.describe_kind()),
    }
}
