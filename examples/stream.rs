//! Out-of-core batch training: reads a file that is too large for memory one chunk at a time.

mod support;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use rand::{RngExt, SeedableRng};
use somkit::prelude::*;
use somkit::{BatchSums, RunningScaler, ScaledSom};
use support::print_line;

/// The maximum number of values in a chunk.
const MAX_CHUNK_VALUE_COUNT: usize = 1 << 20;

/// The maximum number of rows that are sampled for PCA initialization.
const MAX_INITIALIZATION_ROW_COUNT: u64 = 20_000;

const MAP_FILE_NAME: &str = "map.som";

/// Trains a map on rows of little-endian f32, as NumPy's `tofile` writes them, and saves it.
#[derive(Parser)]
struct Options {
    /// The input file
    #[arg(value_name = "DATA")]
    data_path: PathBuf,
    /// The number of values in a row
    #[arg(long = "features", value_name = "N", value_parser = clap::value_parser!(u32).range(1..=65_536))]
    feature_count: u32,
    /// The grid's width and height
    #[arg(long = "size", value_name = "WxH", default_value = "20x20", value_parser = support::parse_grid_size)]
    grid_size: (usize, usize),
    /// The number of training passes over the file
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..))]
    epochs: u64,
    /// The output directory for map.som
    #[arg(long = "out", value_name = "DIR", default_value = "target/stream")]
    output_directory: PathBuf,
}

fn main() -> ExitCode {
    support::report_result(run(&Options::parse()))
}

fn run(options: &Options) -> Result<()> {
    let Options { data_path, output_directory, .. } = options;
    let feature_count = options.feature_count as usize;
    let mut reader = RowReader::open(data_path, feature_count)
        .with_context(|| data_path.display().to_string())?;
    let (width, height) = options.grid_size;
    let mut som = DynSom::new(Grid::new(width, height, Topology::Hex)?, feature_count)?;
    let plan = Batch::new(options.epochs);
    let workspace = &mut DynWorkspace::new();
    // Check the output directory now, rather than after training.
    support::prepare_output_directory(output_directory, &[MAP_FILE_NAME], data_path)?;

    let mut running_scaler = RunningScaler::<Vec<f32>>::new(feature_count)?;
    reader.for_each_chunk(|_, chunk| running_scaler.add(chunk))?;
    let scaler = running_scaler.scaler()?;

    let sampled_values = sample_rows(&mut reader)?;
    let sampled_rows = Flat::new(&sampled_values, feature_count)?;
    // `tamed` compresses outliers, so that they cannot dominate the codebook.
    som.start_on_axes(&scaler.apply(&sampled_rows).tamed(), workspace)?;
    report_outliers(&mut reader, &scaler)?;

    for epoch in 0..options.epochs {
        let mut sums = BatchSums::new(&som);
        reader
            .for_each_chunk(|_, chunk| sums.add(&som, &scaler.apply(chunk).tamed(), workspace))?;
        let step = sums.apply(&mut som, &plan, epoch, workspace)?;
        print_line!(
            "epoch {}: {} rows, radius {:.2}, error {:.4}",
            epoch + 1,
            sums.count(),
            step.radius,
            step.error_before
        );
    }
    ScaledSom::from_compressed_parts(scaler, som)?.save(output_directory.join(MAP_FILE_NAME))?;
    print_line!("wrote {MAP_FILE_NAME} to {}", output_directory.display());
    Ok(())
}

/// Stratified sampling: reads one random row from each of a number of equal ranges of the file, so
/// that neither sorted nor periodic data biases the sample. Returns the values in row-major order.
fn sample_rows(reader: &mut RowReader) -> Result<Vec<f32>> {
    let row_count = reader.row_count;
    let stratum_count = row_count.min(reader.rows_per_chunk()).min(MAX_INITIALIZATION_ROW_COUNT);
    let mut rng = rand_pcg::Pcg64::seed_from_u64(0);
    let mut values = Vec::new();
    for stratum in 0..stratum_count {
        let start = stratum * row_count / stratum_count;
        let end = (stratum + 1) * row_count / stratum_count;
        values.extend_from_slice(reader.read_rows(rng.random_range(start..end), 1)?);
    }
    Ok(values)
}

/// Prints a note with the number of outliers and the location of the first, if there are any.
fn report_outliers(reader: &mut RowReader, scaler: &Scaler<Vec<f32>>) -> Result<()> {
    let mut outlier_count = 0;
    let mut first_outlier = None;
    reader.for_each_chunk(|first_row, chunk| {
        outlier_count += scaler.far_out(chunk, |row, feature| {
            first_outlier.get_or_insert((first_row + row as u64, feature));
        })?;
        Ok(())
    })?;
    if let Some((row, feature)) = first_outlier {
        eprintln!(
            "note: {outlier_count} values are outliers; the first is feature {feature} of row {row} (0-based)"
        );
    }
    Ok(())
}

/// Random access to a file of fixed-length rows of little-endian `f32`.
struct RowReader {
    file: File,
    feature_count: usize,
    bytes_per_row: u64,
    row_count: u64,
    byte_buffer: Vec<u8>,
    value_buffer: Vec<f32>,
}

impl RowReader {
    fn open(path: &Path, feature_count: usize) -> Result<Self> {
        let file = File::open(path)?;
        let file_size = file.metadata()?.len();
        let bytes_per_row = (feature_count * size_of::<f32>()) as u64;
        ensure!(
            file_size > 0 && file_size.is_multiple_of(bytes_per_row),
            "the file size, {file_size} bytes, is not a positive multiple of a row of {feature_count} f32"
        );
        Ok(Self {
            file,
            feature_count,
            bytes_per_row,
            row_count: file_size / bytes_per_row,
            byte_buffer: Vec::new(),
            value_buffer: Vec::new(),
        })
    }

    fn rows_per_chunk(&self) -> u64 {
        (MAX_CHUNK_VALUE_COUNT / self.feature_count) as u64
    }

    /// Calls `visit` with the index of each chunk's first row, and with the chunk.
    fn for_each_chunk(
        &mut self,
        mut visit: impl FnMut(u64, &Flat<'_, f32>) -> Result<(), Error>,
    ) -> Result<()> {
        let feature_count = self.feature_count;
        let rows_per_chunk = self.rows_per_chunk();
        for first_row in (0..self.row_count).step_by(rows_per_chunk as usize) {
            let row_count = (self.row_count - first_row).min(rows_per_chunk);
            let chunk = Flat::new(self.read_rows(first_row, row_count)?, feature_count)?;
            visit(first_row, &chunk)
                .with_context(|| format!("in the chunk that starts at row {first_row}"))?;
        }
        Ok(())
    }

    fn read_rows(&mut self, first_row: u64, row_count: u64) -> Result<&[f32]> {
        self.byte_buffer.resize((row_count * self.bytes_per_row) as usize, 0);
        self.file.seek(SeekFrom::Start(first_row * self.bytes_per_row))?;
        self.file.read_exact(&mut self.byte_buffer)?;
        let (words, _) = self.byte_buffer.as_chunks();
        self.value_buffer.clear();
        self.value_buffer.extend(words.iter().map(|&word| f32::from_le_bytes(word)));
        Ok(&self.value_buffer)
    }
}
