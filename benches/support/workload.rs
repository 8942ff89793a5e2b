//! Benchmark inputs, either synthetic or loaded from the files of `benches/peers/workloads.py`.

use std::fmt;
use std::path::Path;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use somkit::Distance;
use somkit::prelude::*;

const CLUSTER_COUNT: usize = 12;

/// A synthetic map is trained on at most this many samples.
const MAX_TRAINING_SAMPLE_COUNT: usize = 50_000;

/// Samples, and a codebook that is already trained on them. Both are row-major.
pub struct Workload {
    pub name: String,
    pub grid: Grid,
    pub feature_count: usize,
    pub samples: Vec<f32>,
    pub codebook: Vec<f32>,
}

impl Workload {
    /// Loads the workloads that the arguments `[DIRECTORY [NAME]]` select, or else generates some.
    pub fn from_arguments() -> Result<Vec<Self>, Box<dyn std::error::Error>> {
        let mut arguments = super::iter_arguments();
        match arguments.next() {
            Some(directory) => Self::load_all(directory.as_ref(), arguments.next().as_deref()),
            None => Ok(Self::generate_defaults()?),
        }
    }

    /// Loads the workloads in `index.tsv`, or only the one called `selected_name`.
    fn load_all(
        directory: &Path,
        selected_name: Option<&str>,
    ) -> Result<Vec<Self>, Box<dyn std::error::Error>> {
        let mut workloads = Vec::new();
        for line in std::fs::read_to_string(directory.join("index.tsv"))?.lines().skip(1) {
            let fields: Vec<&str> = line.split('\t').collect();
            let [name, side, feature_count, _sample_count, toroidal] = fields[..] else {
                return Err(format!("index.tsv: expected five columns in {line:?}").into());
            };
            if selected_name.is_some_and(|selected_name| selected_name != name) {
                continue;
            }
            let side = side.parse()?;
            let topology = if toroidal == "1" { Topology::RectTorus } else { Topology::Rect };
            workloads.push(Self {
                name: name.into(),
                grid: Grid::new(side, side, topology)?,
                feature_count: feature_count.parse()?,
                samples: read_f32_file(&directory.join(format!("{name}.samples.f32")))?,
                codebook: read_f32_file(&directory.join(format!("{name}.map.f32")))?,
            });
        }
        Ok(workloads)
    }

    fn generate_defaults() -> Result<Vec<Self>, Error> {
        [(8, 16, 10_000), (32, 3, 50_000), (20, 64, 5_000)]
            .into_iter()
            .map(|(side, feature_count, sample_count)| {
                let grid = Grid::new(side, side, Topology::Rect)?;
                Self::generate_mixture(grid, feature_count, sample_count)
            })
            .collect()
    }

    /// Generates a mixture of clusters, each of rank 4 plus a little isotropic noise.
    pub fn generate_mixture(
        grid: Grid,
        feature_count: usize,
        sample_count: usize,
    ) -> Result<Self, Error> {
        let mut rng = Pcg64::seed_from_u64(1);
        // The sum of three uniform variates approximates a standard normal one.
        let mut normal = move || (0..3).map(|_| rng.random_range(-1.0_f32..1.0)).sum::<f32>();
        // For each feature, a cluster has its center and its loadings on four latent factors.
        let clusters: Vec<Vec<[f32; 5]>> = (0..CLUSTER_COUNT)
            .map(|_| (0..feature_count).map(|_| std::array::from_fn(|_| normal())).collect())
            .collect();

        let mut samples = Vec::with_capacity(sample_count * feature_count);
        for cluster in clusters.iter().cycle().take(sample_count) {
            let factors = [1.0, 0.15 * normal(), 0.15 * normal(), 0.1 * normal(), 0.1 * normal()];
            for loadings in cluster {
                let terms = loadings.iter().zip(factors).map(|(loading, factor)| loading * factor);
                samples.push(terms.sum::<f32>() + 0.03 * normal());
            }
        }

        let training_len = sample_count.min(MAX_TRAINING_SAMPLE_COUNT) * feature_count;
        let training_samples = Flat::new(&samples[..training_len], feature_count)?;
        let mut som = DynSom::new(grid, feature_count)?;
        som.fit(&training_samples, &Batch::new(15), &mut DynWorkspace::new())?;
        let codebook = som.weights().into();
        Ok(Self { name: "mixture".into(), grid, feature_count, samples, codebook })
    }

    pub fn sample_count(&self) -> usize {
        self.samples.len() / self.feature_count
    }

    pub fn rows(&self) -> std::slice::Chunks<'_, f32> {
        self.samples.chunks(self.feature_count)
    }

    /// Returns a map that has the trained codebook and uses `metric`.
    pub fn to_som<M: Distance<f32>>(&self, metric: M) -> Result<DynSom<f32, M>, Error> {
        DynSom::from_parts(self.grid, self.feature_count, metric, &self.codebook)
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, grid, feature_count, .. } = self;
        let sample_count = self.sample_count();
        write!(
            f,
            "{name}: {}x{}x{feature_count}, {sample_count} samples",
            grid.width(),
            grid.height()
        )
    }
}

fn read_f32_file(path: &Path) -> std::io::Result<Vec<f32>> {
    let bytes = std::fs::read(path)?;
    let (words, _) = bytes.as_chunks();
    Ok(words.iter().map(|&word| f32::from_le_bytes(word)).collect())
}
