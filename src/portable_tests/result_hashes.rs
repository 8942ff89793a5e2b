//! Hashes of results that must be bit-identical on every target and at every SIMD level.

use std::vec::Vec;

use somkit::analysis::Merge;
use somkit::distance::{Cosine, Euclidean, Manhattan};
use somkit::prelude::*;
use somkit::{Distance, Float};

/// The result of [`compute_hashes`].
pub const EXPECTED_HASHES: [u64; 10] = [
    0xa8c9_b46e_0eb1_00d7,
    0x3e0d_4a32_3e7a_4f9d,
    0xf5d5_8246_6375_49b3,
    0xd105_5188_b4a1_69ab,
    0x159f_0524_5e04_e6f6,
    0x00bd_9c37_6b1f_20f9,
    0x5713_95b6_07ac_b71b,
    0x77c5_2896_86bd_59f8,
    0xdc58_5ff7_0e9f_6ef6,
    0x5025_2cf0_5a36_186b,
];

const ROW_COUNT: usize = 400;

/// Hashes the results of eight maps, a scaler and a classifier.
pub fn compute_hashes() -> Result<Vec<u64>, Error> {
    Ok([&compute_map_hashes()?[..], &[hash_robust_scaler()?, hash_classifiers()?]].concat())
}

/// Together the maps' shapes cover every search strategy and every codebook layout of online
/// training. `portable_tests` asserts that, and that no strategy changes a hash.
pub fn compute_map_hashes() -> Result<[u64; 8], Error> {
    Ok([
        hash_map_results::<f32, _>(Grid::new(18, 14, Topology::HexTorus)?, 3, Euclidean)?,
        hash_map_results::<f32, _>(Grid::new(7, 5, Topology::Rect)?, 13, Euclidean)?,
        hash_map_results::<f32, _>(Grid::new(15, 13, Topology::RectTorus)?, 50, Euclidean)?,
        hash_map_results::<f64, _>(Grid::new(9, 20, Topology::Hex)?, 44, Euclidean)?,
        hash_map_results::<f32, _>(Grid::new(9, 8, Topology::Hex)?, 10, Manhattan)?,
        hash_map_results::<f32, _>(Grid::new(9, 8, Topology::Rect)?, 21, Cosine)?,
        hash_map_results::<f32, _>(Grid::new(33, 30, Topology::HexTorus)?, 7, Euclidean)?,
        hash_map_results::<f32, _>(Grid::new(16, 15, Topology::Rect)?, 261, Euclidean)?,
    ])
}

fn hash_words(words: impl IntoIterator<Item = u64>) -> u64 {
    let mix =
        |hash: u64, word: u64| (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    words.into_iter().fold(0, mix)
}

/// Generates `ROW_COUNT` rows on a curved 2-D manifold. It uses integer arithmetic, so that the
/// values do not depend on the target's `sin`.
fn generate_samples<T: Float>(feature_count: usize) -> Vec<T> {
    let compute_value = |index: usize| {
        let row = (index / feature_count) as i64;
        let feature = (index % feature_count) as i64;
        let u = row * 37 % 101 - 50;
        let v = row * 53 % 97 - 48;
        let value = u * (feature % 5 - 2)
            + v * (feature % 3 + 1)
            + u * v * (feature % 7 - 3) / 64
            + row * feature % 11;
        num_traits::cast(value as f64 / 7.0).unwrap_or_default()
    };
    (0..ROW_COUNT * feature_count).map(compute_value).collect()
}

/// Like [`generate_samples`], with a sentinel in 1% of the values.
fn generate_samples_with_sentinels(feature_count: usize) -> Vec<f32> {
    let mut values = generate_samples(feature_count);
    for value in values.iter_mut().step_by(101) {
        *value = 9999.0;
    }
    values
}

fn hash_robust_scaler() -> Result<u64, Error> {
    let scaler = Scaler::robust(&Flat::new(&generate_samples_with_sentinels(9), 9)?)?;
    let parameters = scaler.offsets().iter().chain(scaler.scales());
    Ok(hash_words(parameters.map(|value| value.to_bits().into())))
}

/// Covers model selection, training and quantization.
fn hash_classifiers() -> Result<u64, Error> {
    let values = generate_samples_with_sentinels(6);
    let classes: Vec<u16> = (0..ROW_COUNT as u16).map(|row| row * 37 % 101 / 34).collect();
    let model = DynClassifier::train(&Flat::new(&values, 6)?, &classes, &Recipe::default())?;
    let bytes = [model.to_bytes(), model.quantize::<i8>(&[0.01; 6])?.to_bytes()].concat();
    Ok(hash_words(bytes.into_iter().map(u64::from)))
}

/// Covers batch and online training, BMU search, the U-matrix, the SDH and clustering.
fn hash_map_results<T: Float + Into<f64>, M: Distance<T>>(
    grid: Grid,
    feature_count: usize,
    metric: M,
) -> Result<u64, Error> {
    let values = generate_samples::<T>(feature_count);
    let unscaled = Flat::new(&values, feature_count)?;
    let scaler = Scaler::standard(&unscaled)?;
    let samples = scaler.apply(&unscaled);
    let workspace = &mut DynWorkspace::new();

    let mut som = DynSom::with_metric(grid, feature_count, metric)?;
    som.fit(&samples, &Batch::new(6), workspace)?;
    som.train(&samples, &Online::new(900).seed(3), 300.., workspace)?;

    let mut bmus = [Match::default(); ROW_COUNT];
    som.best_matches(&samples, &mut bmus, workspace)?;
    let u_matrix = som.u_matrix();
    let sdh = som.sdh(&samples, 9, workspace)?;
    let clusters = som.clusters(&samples, Merge::Count(3), workspace)?;

    let bmu_distances = bmus.iter().map(|bmu| &bmu.distance);
    let scalars = som.weights().iter().chain(u_matrix.iter()).chain(bmu_distances);
    let floats = scalars.map(|&value| value.into()).chain(sdh.iter().copied());
    let bmu_indices = bmus.iter().map(|bmu| bmu.node as u64);
    let labels = clusters.labels().iter().map(|&label| label.into());
    Ok(hash_words(floats.map(f64::to_bits).chain(bmu_indices).chain(labels)))
}
