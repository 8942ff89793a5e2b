//! Maps rows onto a trained SOM. Training rows and new rows are treated identically.

use somkit::prelude::*;
use somkit::{Atlas, Distance, Masked, NodeGrid};

use super::layers;
use super::prediction::predict_targets;
use crate::table::{Table, has_values};

/// The result of mapping a table. Each `Vec` has one element per row.
pub struct Mapping {
    /// The best matching units, with their distances.
    pub bmus: Vec<Match<f64>>,
    /// Continuous positions on the grid.
    pub positions: Vec<[f64; 2]>,
    pub outlier_scores: Vec<f64>,
    pub clusters: Option<RowClusters>,
    pub predictions: Option<Vec<f64>>,
    /// The number of rows whose BMU is each node.
    pub hits: NodeGrid<u64>,
    pub topographic_error: f64,
}

pub struct RowClusters {
    /// The number of clusters on the map. Some may have no rows.
    pub count: usize,
    /// The cluster of each row.
    pub indices: Vec<u32>,
}

impl Mapping {
    /// Maps a table that has no empty rows. `masked` is `raw` with its sentinel values missing.
    ///
    /// Outlier scores use `raw`. Everything else uses `masked`, except for rows that are empty
    /// there.
    pub fn compute<M: Distance<f64>>(
        atlas: &Atlas<f64, M>,
        raw: &Table,
        masked: &Table,
    ) -> Result<Self, Error> {
        let map = &atlas.map;
        let workspace = &mut DynWorkspace::new();

        let mut values = Vec::with_capacity(raw.values.len());
        for (raw_row, masked_row) in raw.rows().zip(masked.rows()) {
            values.extend_from_slice(if has_values(masked_row) { masked_row } else { raw_row });
        }
        let missing_mask: Vec<bool> = values.iter().map(|value| value.is_nan()).collect();
        let rows = Flat::new(&values, raw.feature_count())?;
        let samples = Masked::new(&rows, &missing_mask)?;

        let topographic_error = map.topographic_error(&samples)?;
        let bmus = map.best_matches(&samples)?;
        let predictions = predict_targets(atlas, &samples)?;
        let mut hits = map.per_node(0);
        for bmu in &bmus {
            hits[bmu.node] += 1;
        }
        let mut positions = vec![[0.0; 2]; raw.row_count()];
        map.positions(&samples, &mut positions, workspace)?;
        let outlier_scores = compute_outlier_scores(atlas, raw, workspace)?;
        let clusters = atlas.layers.get(layers::CLUSTER).map(|layer| RowClusters {
            count: layer.iter().copied().fold(0.0, f64::max) as usize + 1,
            indices: bmus.iter().map(|bmu| layer[bmu.node] as u32).collect(),
        });
        Ok(Self { bmus, positions, outlier_scores, clusters, predictions, hits, topographic_error })
    }

    /// Returns the mean distance from a row to its BMU.
    pub fn quantization_error(&self) -> f64 {
        self.bmus.iter().map(|bmu| bmu.distance).sum::<f64>() / self.bmus.len() as f64
    }
}

fn compute_outlier_scores<M: Distance<f64>>(
    atlas: &Atlas<f64, M>,
    table: &Table,
    workspace: &mut DynWorkspace,
) -> Result<Vec<f64>, Error> {
    let training_hits =
        NodeGrid::from_fn(atlas.map.grid(), |node| atlas.layers[layers::HITS][node] as u64);
    let rows = Flat::new(&table.values, table.feature_count())?;
    let missing_mask = table.missing_mask();
    let samples = Masked::new(&rows, &missing_mask)?;
    let mut scores = vec![0.0; table.row_count()];
    atlas.map.outlier_scores(&samples, &training_hits, &mut scores, workspace)?;
    Ok(scores)
}
