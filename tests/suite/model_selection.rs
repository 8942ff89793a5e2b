//! The default recipe's choice of grid size, projection and method, on generated data.

use rand::RngExt;
use rand_pcg::Pcg64;
use somkit::prelude::*;

use crate::support::*;

/// Trains the default recipe on `row_count` rows of `sample_row(index, rng)`. Asserts the accuracy
/// of the `f32`, `i16` and `i8` models on 2,000 other rows.
fn assert_default_accuracy(
    row_count: u16,
    min_accuracy: f64,
    sample_row: impl Fn(u16, &mut Pcg64) -> (Vec<f32>, u16),
) -> Result<(), Error> {
    let rng = &mut make_rng(0);
    let [train_set, test_set] = [row_count, 2000].map(|count| {
        let (rows, classes) = (0..count).map(|index| sample_row(index, rng)).unzip();
        Dataset { rows, classes }
    });
    let model = DynClassifier::train(&train_set.rows, &train_set.classes, &Recipe::default())?;
    let accuracies = compute_accuracies(&model, &vec![1e-4; test_set.rows[0].len()], &test_set)?;
    assert!(accuracies.iter().all(|&accuracy| accuracy >= min_accuracy), "{accuracies:?}");
    Ok(())
}

fn sample_centroids(class_count: u16, feature_count: usize, deviation: f64) -> Vec<Vec<f64>> {
    let rng = &mut make_rng(1);
    let sample_centroid = |_| (0..feature_count).map(|_| deviation * sample_normal(rng)).collect();
    (0..class_count).map(sample_centroid).collect()
}

#[test]
fn map_grows_to_fit_a_checkerboard() -> Result<(), Error> {
    assert_default_accuracy(2000, 0.92, |_, rng| {
        let x = rng.random_range(0.0..4.0);
        let y = rng.random_range(0.0..4.0);
        (vec![x, y], (x as u16 + y as u16) % 2)
    })
}

#[test]
fn many_isotropic_classes_match_the_nearest_centroid() -> Result<(), Error> {
    let centroids = sample_centroids(36, 64, 0.7);
    assert_default_accuracy(720, 0.97, |index, rng| {
        let class = index % 36;
        let means = centroids[usize::from(class)].iter();
        (means.map(|mean| (mean + sample_normal(rng)) as f32).collect(), class)
    })
}

#[test]
fn few_rows_with_correlated_noise_match_a_linear_discriminant() -> Result<(), Error> {
    // A random walk along the features hides the centroids from a Euclidean distance.
    let centroids = sample_centroids(6, 30, 0.7);
    assert_default_accuracy(120, 0.95, |index, rng| {
        let class = index % 6;
        let mut noise = 0.0;
        let add_noise = |mean: &f64| {
            noise += sample_normal(rng);
            (mean + noise) as f32
        };
        (centroids[usize::from(class)].iter().map(add_noise).collect(), class)
    })
}
