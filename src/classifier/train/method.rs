//! The methods of estimating a model's parameters, from which model selection chooses.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    /// One prototype per class, at its mean, in the space of a linear discriminant. `shrinkage` is
    /// added to the within-class variances, as a multiple of their mean. For a shape with no
    /// projection it has no effect, and the model is a nearest-centroid classifier.
    Discriminant { shrinkage: f32 },
    /// Gradient descent on samples with added noise.
    GradientDescent(Noise),
}

/// The scales of the two kinds of noise in `minibatch`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Noise {
    /// Isotropic noise acts as a ridge penalty: it shrinks the projection toward the differences
    /// between the class means.
    pub isotropic: f32,
    /// Within-class noise smooths each class toward a Gaussian with its own covariance.
    pub within_class: f32,
}

impl Method {
    pub(super) const DEFAULT: Self = Self::with_noise(0.024, 0.08);

    pub(super) const GRADIENT_DESCENTS: [Self; 5] = [
        Self::DEFAULT,
        Self::with_noise(0.018, 0.016),
        Self::with_noise(0.024, 0.28),
        Self::with_noise(0.12, 0.08),
        Self::with_noise(0.5, 0.16),
    ];

    pub(super) const DISCRIMINANTS: [Self; 5] = [
        Self::Discriminant { shrinkage: 0.3 },
        Self::Discriminant { shrinkage: 3.0 },
        Self::Discriminant { shrinkage: 0.03 },
        Self::Discriminant { shrinkage: 0.003 },
        Self::Discriminant { shrinkage: 0.0001 },
    ];

    pub(super) const NEAREST_CENTROID: Self = Self::Discriminant { shrinkage: 0.0 };

    /// The method for a shape that is not cross-validated, and so may be large enough to overfit.
    /// More features are more redundant, and tolerate more noise.
    pub(super) fn new_conservative(feature_count: usize) -> Self {
        const NOISE_PER_ROOT_FEATURE: f32 = 0.06;
        const MAX_NOISE: f32 = 0.3;
        let isotropic = NOISE_PER_ROOT_FEATURE * (feature_count as f32).sqrt();
        Self::with_noise(isotropic.min(MAX_NOISE), 0.08)
    }

    const fn with_noise(isotropic: f32, within_class: f32) -> Self {
        Self::GradientDescent(Noise { isotropic, within_class })
    }
}
