//! Generates `nodes.csv` and `samples.csv`.

use anyhow::Result;
use somkit::prelude::*;
use somkit::{Atlas, Distance};

use super::layers;
use super::mapping::Mapping;
use crate::output::csv_text::{build_header, escape_formula};
use crate::table::{Table, has_values};

/// Generates a record for each node: its coordinates, its statistics, its unscaled weights and any
/// cluster.
pub fn generate_nodes_csv<M: Distance<f64>>(
    atlas: &Atlas<f64, M>,
    mapping: &Mapping,
) -> Result<Vec<u8>> {
    let clusters = atlas.layers.get(layers::CLUSTER);
    let header = build_header(
        &["x", "y", "u_matrix", "sdh", "hits"],
        &atlas.feature_names,
        clusters.map(|_| "cluster").as_slice(),
    );

    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(header)?;
    let map = &atlas.map;
    let sdh = &atlas.layers[layers::SDH];
    for (node, u_height) in map.u_matrix().iter().enumerate() {
        let (x, y) = map.grid().coordinates(node);
        let cluster = clusters.map(|clusters| clusters[node] as u32);
        let hit_count = mapping.hits[node];
        writer.serialize((
            x,
            y,
            u_height,
            sdh[node],
            hit_count,
            map.node(node),
            cluster.as_slice(),
        ))?;
    }
    Ok(writer.into_inner()?)
}

/// Generates a record for each row of `table`.
///
/// `mapping` covers only the non-empty rows. An empty row gets just its line number and label.
pub fn generate_samples_csv<M: Distance<f64>>(
    atlas: &Atlas<f64, M>,
    table: &Table,
    mapping: &Mapping,
) -> Result<Vec<u8>> {
    let clusters = atlas.layers.get(layers::CLUSTER);
    let predictions = mapping.predictions.as_ref();
    let header = [
        Some("x"),
        Some("y"),
        Some("distance"),
        clusters.map(|_| "cluster"),
        Some("outlier"),
        predictions.map(|_| "prediction"),
        Some("line"),
        table.labels.as_ref().map(|_| "label"),
    ];
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(header.into_iter().flatten())?;

    let mut mapping_indices = 0..mapping.bmus.len();
    for (row, (values, line_number)) in table.rows().zip(&table.line_numbers).enumerate() {
        let index = if has_values(values) { mapping_indices.next() } else { None };
        let bmu = index.map(|index| mapping.bmus[index]);
        let (x, y) = bmu.map(|bmu| atlas.map.grid().coordinates(bmu.node)).unzip();
        let distance = bmu.map(|bmu| bmu.distance);
        let outlier_score = index.map(|index| mapping.outlier_scores[index]);
        let cluster = clusters.map(|clusters| bmu.map(|bmu| clusters[bmu.node] as u32));
        let prediction = predictions.map(|predictions| index.map(|index| predictions[index]));
        let label = table.labels.as_ref().map(|labels| escape_formula(&labels[row]));
        // `None` serializes as an empty cell, whereas an empty slice omits the column.
        writer.serialize((
            x,
            y,
            distance,
            cluster.as_slice(),
            outlier_score,
            prediction.as_slice(),
            line_number,
            label.as_slice(),
        ))?;
    }
    Ok(writer.into_inner()?)
}
