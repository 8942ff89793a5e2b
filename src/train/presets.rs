//! Training plans that reproduce published hyperparameters.

use core::f64::consts::SQRT_2;

use super::neighborhood::Gaussian;
use super::schedule::{Exponential, TwoPhase};
use super::{Batch, Online, RadiusUnit};

impl Batch {
    /// The schedule of the mathtoolbox C++ library. Nodes span the unit square, and the Gaussian's
    /// variance at step `t` is `max(initial_variance * exp(-t / decay_speed), minimum_variance)`.
    ///
    /// That library's defaults are 0.5, 0.01 and 20, on standardized features. Its color manifolds
    /// take 30 steps with 0.5, 0.001 and 4.
    ///
    /// ```
    /// let color_manifold = somkit::Batch::mathtoolbox(30, 0.5, 0.001, 4.0);
    /// ```
    #[must_use]
    pub fn mathtoolbox(
        epochs: u64,
        initial_variance: f64,
        minimum_variance: f64,
        decay_speed: f64,
    ) -> Batch<Gaussian, Exponential> {
        let start = libm::sqrt(initial_variance);
        let floor = libm::sqrt(minimum_variance);
        Self::new(epochs)
            .radius(Exponential { start, floor, time_constant: 2.0 * decay_speed })
            .radius_unit(RadiusUnit::Sides)
            .every_row()
    }
}

impl Online {
    /// Bouvier's schedule for a 50x50 torus with random initialization: one shuffled pass over
    /// `samples` samples, then two more.
    ///
    /// The learning rate goes from 0.5 to 0.25, then from 0.25 to 0. The neighborhood is
    /// `exp(-d² / (2r)²)`, where `r` goes from 6.25 to 3, then from 4 to 1. The cutoff is 1e-4.
    ///
    /// ```
    /// let plan = somkit::Online::bouvier(50_000).seed(7);
    /// ```
    #[must_use]
    pub fn bouvier(samples: usize) -> Online<Gaussian, TwoPhase, TwoPhase> {
        let to_sigmas = |radii: [f64; 2]| radii.map(|radius| SQRT_2 * radius);
        Self::new((samples as u64).saturating_mul(3))
            .radius(TwoPhase { first: to_sigmas([6.25, 3.0]), second: to_sigmas([4.0, 1.0]) })
            .rate(TwoPhase { first: [0.5, 0.25], second: [0.25, 0.0] })
            .cutoff(1e-4)
    }
}
