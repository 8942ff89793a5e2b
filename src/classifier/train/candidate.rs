//! One choice of all the hyperparameters that model selection varies.

use super::discriminant::fit_discriminant;
use super::method::Method;
use super::optimize::optimize_prototypes;
use super::recipe::Recipe;
use super::shape::ModelShape;
use super::subset::Subset;
use crate::base::Error;
use crate::classifier::prototypes::Prototypes;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Candidate {
    pub shape: ModelShape,
    pub method: Method,
}

impl Candidate {
    /// Fits a model to `subset`. Gradient descent takes `step_count` minibatches. The classes of the
    /// result are indices into the training set's classes.
    pub(super) fn fit_prototypes(
        self,
        subset: &Subset<'_>,
        recipe: &Recipe,
        step_count: u64,
    ) -> Result<Prototypes, Error> {
        match self.method {
            Method::Discriminant { shrinkage } => {
                Ok(fit_discriminant(subset, self.shape, shrinkage))
            }
            Method::GradientDescent(noise) => {
                optimize_prototypes(subset, self.shape, noise, recipe, step_count)
            }
        }
    }
}
