//! Counts the transitions between the clusters of consecutive rows.

use anyhow::Result;

use super::mapping::RowClusters;
use crate::cli::print_line;

/// The number of consecutive row pairs, indexed by the first row's cluster and then the second's.
pub struct TransitionCounts(Vec<Vec<usize>>);

impl TransitionCounts {
    pub fn new(clusters: &RowClusters) -> Self {
        let mut counts = vec![vec![0; clusters.count]; clusters.count];
        for &[from, to] in clusters.indices.array_windows() {
            counts[from as usize][to as usize] += 1;
        }
        Self(counts)
    }

    pub fn print_total(&self) {
        let pair_count: usize = self.0.iter().flatten().sum();
        let unchanged_count: usize = self.0.iter().enumerate().map(|(from, row)| row[from]).sum();
        print_line!("{} transitions between clusters", pair_count - unchanged_count);
    }

    /// Generates the matrix, with a record for each source cluster.
    pub fn to_csv(&self) -> Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        let destinations: Vec<String> = (0..self.0.len()).map(|to| format!("to_{to}")).collect();
        writer.serialize(("from", destinations))?;
        for record in self.0.iter().enumerate() {
            writer.serialize(record)?;
        }
        Ok(writer.into_inner()?)
    }
}
