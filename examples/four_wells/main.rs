//! Samples a potential with four wells, trains a toroidal SOM, and recovers the wells from it.

mod experiment;
#[path = "../support/mod.rs"]
mod support;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use experiment::{Experiment, NearestWell, SIDE, WELLS, compute_potential, find_nearest_well};
use somkit::plot::{Figure, HeatMap, Palette, Scatter};
use somkit::prelude::*;
use support::print_line;

/// Runs the four-wells experiment, and writes four_wells.png and clusters.png.
#[derive(Parser)]
struct Options {
    /// The random seed for sampling and training
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Propose adjacent sites, instead of uniformly random ones
    #[arg(long)]
    local_steps: bool,
    /// The output directory
    #[arg(long = "out", value_name = "DIR", default_value = "target/four_wells")]
    output_directory: PathBuf,
}

fn main() -> ExitCode {
    support::report_result(run(&Options::parse()))
}

fn run(options: &Options) -> Result<()> {
    let Experiment { samples, som, clusters, u_star_minima } =
        Experiment::run(options.seed, options.local_steps)?;
    let mut well_labels = Vec::new();
    for (cluster, &node) in u_star_minima.iter().enumerate() {
        let position = *som.node(node);
        let NearestWell { index, distance } = find_nearest_well(position);
        let well = WELLS[index];
        print_line!(
            "cluster {cluster}: lowest node at {position:.1?}, {distance:.2} from the well at {well:?}"
        );
        well_labels.push((node, format!("{well:.0?}")));
    }

    let lattice = Grid::new(SIDE, SIDE, Topology::Rect)?;
    let potential: [[f32; SIDE]; SIDE] =
        std::array::from_fn(|y| std::array::from_fn(|x| compute_potential([x as f32, y as f32])));
    let mut visit_counts = [[0_u32; SIDE]; SIDE];
    for &[x, y] in &samples {
        visit_counts[y as usize][x as usize] += 1;
    }

    let grid = som.grid();
    let u_matrix = som.u_matrix();
    let workspace = &mut DynWorkspace::new();
    let [hits, sdh] = som.sdh_sweep(&samples, [1, 16], workspace)?;
    let layout = som.unwrapped(&u_matrix, None, workspace)?;
    let max_hits = hits.values().iter().copied().fold(1.0, f64::max);
    let plot_density = |title: &str, values| {
        HeatMap::new(title, grid, values)?
            .palette(Palette::Magma)
            .log_scale()
            .range(1.0, max_hits)
            .unwrapped(&layout)
    };

    let directory = &options.output_directory;
    std::fs::create_dir_all(directory)?;
    Figure::new(3)
        .title("Four wells on a 50x50 torus")
        .panel(HeatMap::new("Potential", lattice, &potential)?.contours(&potential, 6)?)
        .panel(HeatMap::new("Sampled density", lattice, &visit_counts)?.palette(Palette::Magma))
        .panel(
            Scatter::nodes("Nodes, colored by U-matrix", &som, [0, 1])?
                .colored_by(&u_matrix, Palette::Viridis)?
                .axis_names("x", "y"),
        )
        .panel(
            HeatMap::new("U-matrix contours over the hits, unwrapped", grid, &hits)?
                .palette(Palette::Magma)
                .contours(&u_matrix, 5)?
                .unwrapped(&layout)?,
        )
        .panel(plot_density("Hits", &hits)?)
        .panel(plot_density("SDH, s = 16", &sdh)?)
        .save(directory.join("four_wells.png"))?;

    Figure::new(3)
        .panel(
            HeatMap::full_u_matrix("Full U-matrix, on the torus", &som.full_u_matrix()).log_scale(),
        )
        .panel(
            HeatMap::new("U-matrix, unwrapped", grid, &u_matrix)?.log_scale().unwrapped(&layout)?,
        )
        .panel(
            HeatMap::new("Clusters and their wells", grid, &clusters)?
                .palette(Palette::Categories)
                .labels(well_labels)
                .unwrapped(&layout)?,
        )
        .save(directory.join("clusters.png"))?;
    print_line!("wrote four_wells.png and clusters.png to {}", directory.display());
    Ok(())
}
