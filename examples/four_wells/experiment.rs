//! Bouvier's four-wells experiment, without the plots, so that the tests can run it too.
//!
//! A Metropolis chain samples a potential with four wells on a square lattice. A toroidal SOM is
//! trained on the samples and clustered, and each cluster's minimum should lie at one of the wells.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use somkit::analysis::Merge;
use somkit::prelude::*;

/// The side length of both the lattice and the map.
pub const SIDE: usize = 50;
pub const WELLS: [[f32; 2]; 4] = [[10.0, 10.0], [30.0, 40.0], [40.0, 10.0], [10.0, 40.0]];

const SAMPLE_COUNT: usize = 50_000;

/// The inverse temperature: the density is proportional to `exp(-BETA * potential)`.
const BETA: f32 = 0.25;

/// The radius of the P-matrix: half the distance over which the density falls by a factor of e.
const DENSITY_RADIUS: f32 = 0.5 / BETA;

pub type WellMap = Som<f32, SIDE, SIDE, 2>;

pub struct Experiment {
    pub samples: Vec<[f32; 2]>,
    pub som: WellMap,
    /// The cluster index of each node.
    pub clusters: [[u32; SIDE]; SIDE],
    /// For each cluster, the node at which the U*-matrix is lowest.
    pub u_star_minima: Vec<usize>,
}

impl Experiment {
    pub fn run(seed: u64, local_steps: bool) -> Result<Self, Error> {
        let mut rng = Pcg64::seed_from_u64(seed);
        let samples = sample_metropolis(&mut rng, local_steps);

        let workspace = &mut DynWorkspace::new();
        let mut som = WellMap::new(Topology::RectTorus);
        som.start_at_random(&samples, &mut rng, workspace)?;
        som.train(&samples, &Online::bouvier(samples.len()).seed(seed), .., workspace)?;
        let clusters = *som.clusters(&samples, Merge::Count(WELLS.len()), workspace)?.labels();

        // A torus folds over planar data in several layers, and the U-matrix measures the node
        // spacing within one layer. Its minimum can thus be where there are few layers, rather than
        // where the samples are densest. The U*-matrix corrects it by the density.
        let p_matrix = som.p_matrix(&samples, DENSITY_RADIUS, workspace)?;
        let u_star_matrix = som.u_star_matrix(&p_matrix)?;
        let u_star_minima = find_cluster_minima(clusters.values(), u_star_matrix.values());
        Ok(Self { samples, som, clusters, u_star_minima })
    }
}

#[derive(Debug)]
pub struct NearestWell {
    /// An index into [`WELLS`].
    pub index: usize,
    pub distance: f32,
}

pub fn find_nearest_well([x, y]: [f32; 2]) -> NearestWell {
    let mut nearest = NearestWell { index: 0, distance: f32::INFINITY };
    for (index, [well_x, well_y]) in WELLS.into_iter().enumerate() {
        let distance = libm::hypotf(x - well_x, y - well_y);
        if distance < nearest.distance {
            nearest = NearestWell { index, distance };
        }
    }
    nearest
}

/// Returns the potential at `point`, which is its distance to the nearest well.
pub fn compute_potential(point: [f32; 2]) -> f32 {
    find_nearest_well(point).distance
}

/// Runs a Metropolis chain. It proposes an adjacent site if `local_steps` is true, and otherwise a
/// uniformly random one.
fn sample_metropolis(rng: &mut Pcg64, local_steps: bool) -> Vec<[f32; 2]> {
    let side = SIDE as i32;
    let to_point = |site: [i32; 2]| site.map(|coordinate| coordinate as f32);
    let mut site = [rng.random_range(0..side), rng.random_range(0..side)];
    let mut samples = Vec::with_capacity(SAMPLE_COUNT);
    for _ in 0..SAMPLE_COUNT {
        let proposal = site.map(|coordinate| {
            if local_steps {
                (coordinate + rng.random_range(-1..=1)).rem_euclid(side)
            } else {
                rng.random_range(0..side)
            }
        });
        let potential_drop =
            compute_potential(to_point(site)) - compute_potential(to_point(proposal));
        if rng.random::<f32>() < libm::expf(BETA * potential_drop) {
            site = proposal;
        }
        samples.push(to_point(site));
    }
    samples
}

/// Returns, for each cluster, the node at which `heights` is lowest.
pub fn find_cluster_minima(clusters: &[u32], heights: &[f32]) -> Vec<usize> {
    let find_minimum = |cluster: u32| {
        (0..clusters.len())
            .filter(|&node| clusters[node] == cluster)
            .min_by(|&a, &b| heights[a].total_cmp(&heights[b]))
    };
    (0..WELLS.len() as u32).filter_map(find_minimum).collect()
}
