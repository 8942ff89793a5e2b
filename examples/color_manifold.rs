//! Fits a 2-D and a 1-D SOM to the colors of a photograph, after Nguyen, Ritschel and Seidel,
//! "Data-Driven Color Manifolds" (2015). The training schedule is that of mathtoolbox's demo.

mod support;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use rand::SeedableRng;
use somkit::plot::{Figure, HeatMap};
use somkit::prelude::*;
use support::print_line;

const STEP_COUNT: u64 = 30;

/// A larger image is subsampled with a constant stride.
const MAX_PIXEL_COUNT: usize = 250_000;

const FRAME_DELAY_CENTISECONDS: u16 = 20;

const DEFAULT_IMAGE_PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/coffee.png");
const FIGURE_FILE_NAME: &str = "manifold.png";
const ANIMATION_FILE_NAME: &str = "training.gif";

/// Fits color manifolds to an image, and writes manifold.png and training.gif.
#[derive(Parser)]
struct Options {
    /// A PNG or JPEG file [default: the bundled photograph]
    #[arg(value_name = "IMAGE")]
    image_path: Option<PathBuf>,
    /// The random seed for the codebook initialization
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The output directory
    #[arg(long = "out", value_name = "DIR", default_value = "target/color_manifold")]
    output_directory: PathBuf,
}

fn main() -> ExitCode {
    support::report_result(run(&Options::parse()))
}

fn run(options: &Options) -> Result<()> {
    let image_path = options.image_path.clone().unwrap_or_else(|| DEFAULT_IMAGE_PATH.into());
    let colors = read_colors(&image_path)
        .with_context(|| format!("cannot read {}", image_path.display()))?;
    ensure!(!colors.is_empty(), "{} has no visible pixels", image_path.display());

    let panels_2d = fit_manifold::<40, 40>("2-D", &colors, options.seed)?;
    let panels_1d = fit_manifold::<100, 1>("1-D", &colors, options.seed)?;
    let frames: Vec<Figure> = panels_2d
        .into_iter()
        .zip(panels_1d)
        .map(|(panel_2d, panel_1d)| Figure::new(1).panel(panel_2d).panel(panel_1d))
        .collect();

    let directory = &options.output_directory;
    let file_names = [FIGURE_FILE_NAME, ANIMATION_FILE_NAME];
    support::prepare_output_directory(directory, &file_names, &image_path)?;
    frames[frames.len() - 1].save(directory.join(FIGURE_FILE_NAME))?;
    Figure::save_animation(&frames, FRAME_DELAY_CENTISECONDS, directory.join(ANIMATION_FILE_NAME))?;
    print_line!("wrote {FIGURE_FILE_NAME} and {ANIMATION_FILE_NAME} to {}", directory.display());
    Ok(())
}

/// Returns the RGB values, from 0 to 1, of a sample of the pixels that are not fully transparent.
fn read_colors(path: &Path) -> Result<Vec<[f32; 3]>> {
    let image = image::ImageReader::open(path)?.with_guessed_format()?.decode()?.into_rgba8();
    // An odd stride is coprime to a power-of-two image width, so it skips no column.
    let stride = image.pixels().len().div_ceil(MAX_PIXEL_COUNT) | 1;
    let mut colors = Vec::new();
    for pixel in image.pixels().step_by(stride) {
        let [red, green, blue, alpha] = pixel.0;
        if alpha > 0 {
            colors.push([red, green, blue].map(|channel| f32::from(channel) / 255.0));
        }
    }
    Ok(colors)
}

/// Trains a `W` x `H` map on the standardized `colors`. Returns a plot of it after each step.
fn fit_manifold<const W: usize, const H: usize>(
    name: &str,
    colors: &[[f32; 3]],
    seed: u64,
) -> Result<Vec<HeatMap>> {
    let scaler = Scaler::standard(colors)?;
    let samples = scaler.apply(colors);
    let plan = Batch::mathtoolbox(STEP_COUNT, 0.5, 0.001, 4.0);
    let workspace = &mut DynWorkspace::new();
    let mut som = Som::<f32, W, H, 3>::new(Topology::Rect);
    som.start_at_random(&samples, &mut rand_pcg::Pcg64::seed_from_u64(seed), workspace)?;

    let mut panels = Vec::new();
    for step in 0..STEP_COUNT {
        let mut change = 0.0;
        som.train_observed(&samples, &plan, step..=step, workspace, |report| {
            change = report.change;
            ControlFlow::Continue(())
        })?;
        let node_colors = som
            .nodes()
            .as_flattened()
            .iter()
            .map(|node| scaler.inverse(node))
            .collect::<Result<Vec<_>, _>>()?;
        let title = format!("{name} manifold, step {}: change {change:.2}", step + 1);
        panels.push(HeatMap::colors(title, som.grid(), &node_colors)?);
    }
    let quantization_error = som.quantization_error(&samples, workspace)?;
    print_line!("{name}: quantization error {quantization_error:.4}");
    Ok(panels)
}
