//! Implements a custom distance metric and a custom neighborhood function. It needs no Cargo
//! features.

use somkit::distance::Bounds;
use somkit::prelude::*;
use somkit::{Distance, Float, Lanes, Neighborhood, Pair};

/// Manhattan distance with each feature's term truncated at `max_term`, so that an outlier in one
/// feature cannot determine the best matching unit.
struct TruncatedManhattan<T> {
    max_term: T,
}

impl<T: Float> Distance<T> for TruncatedManhattan<T> {
    fn score<P: Pair<T>>(&self, pair: &P) -> P::Lanes {
        pair.sum(|a, b| (a - b).abs().min(a.constant(self.max_term)))
    }

    // This is optional. It declares that the score never decreases as a difference grows, which
    // lets a search prune most nodes.
    fn bounds(&self) -> Bounds<'_, T> {
        Bounds::Monotone
    }
}

/// A squared Cauchy kernel, which has heavier tails than a Gaussian.
struct Cauchy;

impl Neighborhood for Cauchy {
    fn weight(&self, squared_distance: f64, radius: f64) -> f64 {
        let weight = 1.0 / (1.0 + squared_distance / (radius * radius));
        weight * weight
    }
}

fn main() -> Result<(), Error> {
    let samples: [[f32; 3]; 100] = core::array::from_fn(|index| [index as f32 / 100.0; 3]);
    let metric = TruncatedManhattan { max_term: 0.5 };
    let mut som = Som::<f32, 10, 1, 3, _>::with_metric(Topology::Rect, metric)?;
    som.fit(&samples, &Batch::default().neighborhood(Cauchy), &mut Workspace::new())?;

    for query in [[0.3, 0.3, 0.3], [0.3, 0.3, 1000.0]] {
        let bmu = som.nearest(&query)?;
        println!("{query:?} is nearest to {:.2?}", som.node(bmu.node));
    }
    Ok(())
}
