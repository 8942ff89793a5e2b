//! Linear discriminant analysis with shrinkage (Friedman, 1989), as a nearest-prototype model.
//!
//! Let `Σ` be the shrunk within-class covariance, and `m` a class mean relative to the mean of all
//! classes. The nearest class mean in the Mahalanobis distance depends only on a sample's dot
//! products with the vectors `Σ⁻¹ m`. So the projection is a basis of their span that is orthonormal
//! under `Σ`, and the prototypes are the projected means.
//!
//! Conjugate gradients solve for `Σ⁻¹ m` without forming `Σ`. An iteration takes O(N C D) time for
//! `N` samples, `C` classes and `D` features.

use std::vec::Vec;

use super::assignment::project_samples;
use super::init::allocate_prototypes;
use super::matrix::{BATCH_SIZE, BatchColumn, MatrixStrides, dot, matmul, matmul_transposed};
use super::shape::ModelShape;
use super::subset::Subset;
use crate::classifier::prototypes::Prototypes;
use crate::kernel::slices::add_scaled;

/// The covariance is estimated from a subsample of about this size.
const COVARIANCE_SAMPLE_COUNT: usize = 4096;

/// The lower bound on the mean variance, for classes whose samples are all equal.
const MIN_MEAN_VARIANCE: f32 = 1e-3;

/// The projection has at most 16 dimensions, so this many classes offer enough directions.
const MAX_SOLVED_CLASS_COUNT: usize = 64;

const MAX_ITERATION_COUNT: usize = 64;
/// A solution has converged when its squared residual has fallen by this factor.
const CONVERGENCE_RATIO: f32 = 1e-6;

/// A direction is linearly dependent if its squared norm is below this fraction of the first's.
const RANK_TOLERANCE: f32 = 1e-5;

/// Each class has copies of one prototype, which together fill the grid of `shape`.
pub(super) fn fit_discriminant(
    subset: &Subset<'_>,
    shape: ModelShape,
    shrinkage: f32,
) -> Prototypes {
    let means = subset.compute_class_means();
    let mut prototypes = Prototypes::default();
    if shape.projection_dim > 0 {
        let covariance = Covariance::new(subset, &means, shrinkage);
        let mut differences = subtract_grand_mean(&means, covariance.feature_count);
        differences.truncate(MAX_SOLVED_CLASS_COUNT * covariance.feature_count);
        let solutions = covariance.solve(&differences);
        prototypes.projection =
            orthonormalize(solutions, differences, covariance.feature_count, shape.projection_dim);
    }
    let counts = allocate_prototypes(&subset.class_weight_sums(), shape.grid.nodes());
    let means = means.chunks_exact(subset.set.feature_count());
    for (class, (mean, count)) in means.zip(counts).enumerate() {
        let prototype = project_samples(&prototypes.projection, [mean].into_iter());
        prototypes.weights.extend(prototype.repeat(count));
        prototypes.classes.extend(core::iter::repeat_n(class as u16, count));
    }
    prototypes
}

fn subtract_grand_mean(means: &[f32], feature_count: usize) -> Vec<f32> {
    let weight = -1.0 / (means.len() / feature_count) as f32;
    let mut negated_grand_mean = std::vec![0.0; feature_count];
    for mean in means.chunks_exact(feature_count) {
        add_scaled(&mut negated_grand_mean, weight, mean);
    }
    means.iter().zip(negated_grand_mean.iter().cycle()).map(|(a, b)| a + b).collect()
}

/// The pooled within-class covariance `Σ = Xᵀ X / sample_count + ridge I`.
struct Covariance {
    feature_count: usize,
    /// `X`, the samples minus their class means, as batches of `feature_count` columns. The last
    /// batch is padded with zeros.
    residuals: Vec<BatchColumn>,
    sample_count: usize,
    ridge: f32,
}

impl Covariance {
    fn new(subset: &Subset<'_>, means: &[f32], shrinkage: f32) -> Self {
        let feature_count = subset.set.feature_count();
        let samples = subset.subsample(COVARIANCE_SAMPLE_COUNT.div_ceil(subset.class_count()));
        let mut residuals = Vec::new();
        let mut sample_count = 0;
        let mut sum_of_squares = 0.0;
        for (sample, class) in samples {
            let batch_start = sample_count / BATCH_SIZE * feature_count;
            residuals.resize(batch_start + feature_count, [0.0; BATCH_SIZE]);
            let values = sample.iter().zip(&means[class * feature_count..]);
            for (column, (value, mean)) in residuals[batch_start..].iter_mut().zip(values) {
                let residual = value - mean;
                column[sample_count % BATCH_SIZE] = residual;
                sum_of_squares += f64::from(residual * residual);
            }
            sample_count += 1;
        }
        let mean_variance = (sum_of_squares / (sample_count * feature_count) as f64) as f32;
        let ridge = shrinkage * mean_variance.max(MIN_MEAN_VARIANCE);
        Self { feature_count, residuals, sample_count, ridge }
    }

    /// Multiplies each row of `vectors` by `Σ`.
    fn multiply(&self, vectors: &[f32]) -> Vec<f32> {
        let strides = MatrixStrides::row_major(self.feature_count);
        let mut products: Vec<f32> = vectors.iter().map(|value| self.ridge * value).collect();
        let mut projected = std::vec![[0.0; BATCH_SIZE]; vectors.len() / self.feature_count];
        let mut batch_products = std::vec![0.0; vectors.len()];
        for batch in self.residuals.chunks_exact(self.feature_count) {
            matmul(&mut projected, vectors, strides, batch);
            matmul_transposed(&mut batch_products, &projected, batch);
            add_scaled(&mut products, 1.0 / self.sample_count as f32, &batch_products);
        }
        products
    }

    /// Solves `Σ x = b` for each row `b` of `targets`, by conjugate gradients.
    fn solve(&self, targets: &[f32]) -> Vec<f32> {
        let mut solutions = std::vec![0.0; targets.len()];
        let mut residuals = targets.to_vec();
        let mut directions = targets.to_vec();
        for _ in 0..MAX_ITERATION_COUNT {
            let products = self.multiply(&directions);
            let mut has_converged = true;
            for start in (0..targets.len()).step_by(self.feature_count) {
                let row = start..start + self.feature_count;
                let target = &targets[row.clone()];
                let product = &products[row.clone()];
                let residual = &mut residuals[row.clone()];
                let direction = &mut directions[row.clone()];

                let squared_residual = dot(residual, residual);
                let curvature = dot(direction, product);
                if squared_residual <= CONVERGENCE_RATIO * dot(target, target) || curvature <= 0.0 {
                    continue;
                }
                has_converged = false;
                let step_size = squared_residual / curvature;
                add_scaled(&mut solutions[row], step_size, direction);
                add_scaled(residual, -step_size, product);
                let momentum = dot(residual, residual) / squared_residual;
                for (direction, residual) in direction.iter_mut().zip(&*residual) {
                    *direction = residual + momentum * *direction;
                }
            }
            if has_converged {
                break;
            }
        }
        solutions
    }
}

/// Returns `dim` rows that span those of `vectors` and are orthonormal under `Σ`, by Gram-Schmidt
/// with pivoting. `products` is `vectors` multiplied by `Σ`. The rows beyond the rank are zero.
fn orthonormalize(
    mut vectors: Vec<f32>,
    mut products: Vec<f32>,
    feature_count: usize,
    dim: usize,
) -> Vec<f32> {
    let mut basis = std::vec![0.0; dim * feature_count];
    let mut min_squared_norm = 0.0;
    for basis_vector in basis.chunks_exact_mut(feature_count) {
        let rows = vectors.chunks_exact(feature_count).zip(products.chunks_exact(feature_count));
        let Some((squared_norm, pivot, pivot_product)) = rows
            .map(|(vector, product)| (dot(vector, product), vector, product))
            .filter(|&(squared_norm, ..)| squared_norm > min_squared_norm)
            .max_by(|a, b| a.0.total_cmp(&b.0))
        else {
            break;
        };
        min_squared_norm = f32::max(min_squared_norm, RANK_TOLERANCE * squared_norm);
        let inverse_norm = 1.0 / squared_norm.sqrt();
        add_scaled(basis_vector, inverse_norm, pivot);
        let basis_product: Vec<f32> =
            pivot_product.iter().map(|value| inverse_norm * value).collect();

        let rows =
            vectors.chunks_exact_mut(feature_count).zip(products.chunks_exact_mut(feature_count));
        for (vector, product) in rows {
            let coefficient = dot(vector, &basis_product);
            add_scaled(vector, -coefficient, basis_vector);
            add_scaled(product, -coefficient, &basis_product);
        }
    }
    basis
}
