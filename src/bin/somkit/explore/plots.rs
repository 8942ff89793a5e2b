//! Plots the overview figure and the component planes.

use anyhow::Result;
use somkit::plot::{Figure, HeatMap, Palette, Trace};
use somkit::prelude::*;
use somkit::{Atlas, Distance, NodeGrid};

use super::cluster_labels::position_cluster_labels;
use super::labels::EncodedLabels;
use super::layers;
use super::mapping::Mapping;
use super::prediction::predict_targets;
use crate::output::OutputFile;

/// A longer path covers the map, so it is not plotted if there is a timeline of clusters.
pub const MAX_PATH_ROW_COUNT: usize = 2000;

const PLANES_PER_PAGE: usize = 144;

/// Plots the U-matrix, the SDH and the hits, plus any labels, clusters, predictions and trajectory.
pub fn plot_overview<M: Distance<f64>>(
    atlas: &Atlas<f64, M>,
    mapping: &Mapping,
    labels: Option<&EncodedLabels<'_>>,
    is_time_series: bool,
) -> Result<Figure> {
    let map = &atlas.map;
    let grid = map.grid();
    let u_matrix = map.u_matrix();
    let clusters = atlas
        .layers
        .get(layers::CLUSTER)
        .map(|layer| NodeGrid::from_fn(grid, |node| layer[node] as u32));
    let add_cluster_borders = |panel: HeatMap| match &clusters {
        Some(clusters) => panel.borders(clusters),
        None => Ok(panel),
    };
    let plot_u_matrix = |title: &str| {
        let panel = HeatMap::new(title, grid, &u_matrix)?.caption("mean distance to neighbors");
        add_cluster_borders(panel)
    };

    let mut panels = vec![
        plot_u_matrix("U-matrix")?,
        HeatMap::new("SDH", grid, &atlas.layers[layers::SDH])?
            .palette(Palette::Magma)
            .caption("training rows, smoothed"),
        HeatMap::new("Hits", grid, &mapping.hits)?.palette(Palette::Magma).caption("rows"),
    ];
    if let Some(EncodedLabels { classes, class_names }) = labels {
        let panel = plot_u_matrix("Rows by label")?.palette(Palette::Greys);
        panels.push(panel.samples(&mapping.positions, classes, class_names)?);
    }
    if let Some(clusters) = &clusters {
        let panel =
            HeatMap::new("Clusters", grid, clusters)?.palette(Palette::Pastels).caption("cluster");
        panels.push(add_cluster_borders(panel)?.labels(position_cluster_labels(grid, clusters)));
    }
    let codebook = Flat::new(map.weights(), map.features())?;
    if let Some(predictions) = predict_targets(atlas, &codebook)? {
        let panel = HeatMap::new("Prediction", grid, &predictions)?.caption("expected value");
        panels.push(add_cluster_borders(panel)?);
    }
    let timeline = mapping.clusters.as_ref().filter(|_| is_time_series).map(|clusters| {
        Trace::lanes("Cluster of each row, in file order", &clusters.indices, Palette::Pastels)
    });
    if is_time_series && (timeline.is_none() || mapping.bmus.len() <= MAX_PATH_ROW_COUNT) {
        let panel = plot_u_matrix("Path, from dark to bright")?.palette(Palette::Greys);
        panels.push(panel.path(&mapping.positions)?);
    }
    let panel_count = panels.len() + timeline.iter().len();
    let column_count = if panel_count == 4 { 2 } else { 3 };
    let figure = panels.into_iter().fold(Figure::new(column_count), Figure::panel);
    Ok(timeline.into_iter().fold(figure, Figure::panel))
}

/// Plots each feature's component plane, paginated as `planes.png`, `planes-2.png` and so on.
pub fn plot_component_planes<M: Distance<f64>>(atlas: &Atlas<f64, M>) -> Result<Vec<OutputFile>> {
    let map = &atlas.map;
    let mut files = Vec::new();
    for (page, names) in atlas.feature_names.chunks(PLANES_PER_PAGE).enumerate() {
        // This gives a page an aspect ratio of about 3:2.
        let column_count = (names.len() * 3 / 2).isqrt();
        let mut figure = Figure::new(column_count);
        for (offset, name) in names.iter().enumerate() {
            let feature = page * PLANES_PER_PAGE + offset;
            let mut panel = HeatMap::new(name, map.grid(), &map.component_plane(feature)?)?;
            // A linear palette would show a false border where the feature wraps.
            if let Some(period) = map.periods().get(feature).filter(|period| period.is_finite()) {
                let start = map.scaler().offsets()[feature];
                panel = panel.palette(Palette::Cyclic).range(start, start + period);
            }
            figure = figure.panel(panel);
        }
        let file_name =
            if page == 0 { "planes.png".into() } else { format!("planes-{}.png", page + 1) };
        files.push(OutputFile::new(file_name, figure.to_png()?));
    }
    Ok(files)
}
