//! The built-in metrics match their formulas and satisfy the metric axioms.

use somkit::distance::{Chebyshev, Cosine, Euclidean, Manhattan, WeightedEuclidean};
use somkit::{Distance, Error};

use crate::oracle;
use crate::support::*;

#[test]
fn metrics_match_their_formulas_and_satisfy_the_axioms() -> Result<(), Error> {
    let rng = &mut make_rng(0);
    for dim in (1..40).chain([100, 784]) {
        let a = sample_uniform::<f64>(rng, dim);
        let b = sample_uniform::<f64>(rng, dim);
        let c = sample_uniform::<f64>(rng, dim);
        let weights: Vec<f64> = c.iter().map(|weight| weight.abs()).collect();
        let weighted = WeightedEuclidean::new(weights.clone())?;
        let compute_distances = |a: &[f64], b: &[f64]| {
            [
                Euclidean.between(a, b),
                Manhattan.between(a, b),
                Chebyshev.between(a, b),
                weighted.between(a, b),
                Cosine.between(a, b),
            ]
            .map(Result::unwrap)
        };

        let differences: Vec<f64> = a.iter().zip(&b).map(|(a, b)| (a - b).abs()).collect();
        let weighted_squares = differences.iter().zip(&weights).map(|(d, weight)| weight * d * d);
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let expected = [
            oracle::compute_distance(&a, &b),
            differences.iter().sum(),
            differences.iter().copied().fold(0.0, f64::max),
            weighted_squares.sum::<f64>().sqrt(),
            1.0 - dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt(),
        ];
        let ab = compute_distances(&a, &b);
        assert_close(&ab, &expected, 1e-11, dim);
        assert_eq!(Cosine.between(&a, &vec![0.0; dim])?, 1.0);

        // Symmetry and identity hold for all five, and the triangle inequality for all but cosine.
        assert_eq!(ab, compute_distances(&b, &a));
        assert_close(&compute_distances(&a, &a), &[0.0; 5], 1e-15, dim);
        let ac = compute_distances(&a, &c);
        let bc = compute_distances(&b, &c);
        assert!((0..4).all(|metric| ac[metric] <= ab[metric] + bc[metric] + 1e-12));
    }
    Ok(())
}
