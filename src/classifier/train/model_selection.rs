//! Selection of the grid size, the projection dimension and the estimation method, by a
//! cross-validated coordinate search.
//!
//! The search starts with a coarse sweep over the grid sizes, and then varies one hyperparameter at
//! a time. Finally the linear models compete with the result.

use std::vec::Vec;

use super::candidate::Candidate;
use super::method::Method;
use super::race::Race;
use super::recipe::Recipe;
use super::search_space::{candidate_shapes, linear_candidates};
use super::shape::ModelShape;
use super::training_set::TrainingSet;
use crate::base::Error;

/// The coarse sweep uses the largest projection dimension up to this one.
const INITIAL_PROJECTION_DIM: usize = 8;
/// The coarse sweep stops at the first grid that is not the best and has at least this many nodes.
/// On a complex boundary, all smaller grids can be equally inaccurate.
const MIN_SWEEP_NODE_COUNT: usize = 64;

/// The search in one direction stops after this many consecutive trials with no improvement.
const MAX_NON_IMPROVING_TRIALS: usize = 2;

pub(super) fn select_candidate(set: &TrainingSet, recipe: &Recipe) -> Result<Candidate, Error> {
    let shapes_by_dim = candidate_shapes(set, recipe)?;
    // With one class, every shape has the same accuracy, so the largest is used.
    if let [smaller @ .., largest] = &shapes_by_dim.concat()[..]
        && (smaller.is_empty() || set.classes.len() == 1)
    {
        let method = Method::new_conservative(set.feature_count());
        return Ok(Candidate { shape: *largest, method });
    }
    let with_default_method = |shape| Candidate { shape, method: Method::DEFAULT };
    let race = &mut Race::new(set, recipe);

    let is_initial = |shapes: &&Vec<ModelShape>| {
        (1..=INITIAL_PROJECTION_DIM).contains(&shapes[0].projection_dim)
    };
    let initial_shapes = shapes_by_dim.iter().rfind(is_initial).unwrap_or(&shapes_by_dim[0]);
    for &shape in initial_shapes.iter().step_by(2) {
        let is_best = race.evaluate_candidate(with_default_method(shape))?;
        if !is_best && shape.grid.nodes() >= MIN_SWEEP_NODE_COUNT {
            break;
        }
    }
    race.evaluate_candidate(with_default_method(shapes_by_dim[0][0]))?;

    // With no optimization, the noise has no effect.
    if recipe.tuning_passes > 0 {
        let shape = race.best().shape;
        for method in Method::GRADIENT_DESCENTS {
            race.evaluate_candidate(Candidate { shape, method })?;
        }
    }
    vary_projection_dim(race, &shapes_by_dim)?;
    vary_grid_size(race, &shapes_by_dim)?;
    for candidate in linear_candidates(set, recipe)? {
        race.evaluate_candidate(candidate)?;
    }
    Ok(race.best())
}

/// Each dimension gets the allowed grid whose size is nearest to that of the best candidate.
fn vary_projection_dim(
    race: &mut Race<'_>,
    shapes_by_dim: &[Vec<ModelShape>],
) -> Result<(), Error> {
    let node_count = race.best().shape.grid.nodes();
    let find_nearest_shape = |shapes: &Vec<ModelShape>| {
        shapes.iter().copied().min_by_key(|shape| shape.grid.nodes().abs_diff(node_count))
    };
    let shapes: Vec<ModelShape> = shapes_by_dim.iter().filter_map(find_nearest_shape).collect();
    search_both_directions(race, &shapes)
}

fn vary_grid_size(race: &mut Race<'_>, shapes_by_dim: &[Vec<ModelShape>]) -> Result<(), Error> {
    let dim = race.best().shape.projection_dim;
    let all_shapes = shapes_by_dim.iter().flatten().copied();
    let shapes: Vec<ModelShape> = all_shapes.filter(|shape| shape.projection_dim == dim).collect();
    search_both_directions(race, &shapes)
}

/// Evaluates the `shapes` before and after that of the best candidate, from the nearest outward.
fn search_both_directions(race: &mut Race<'_>, shapes: &[ModelShape]) -> Result<(), Error> {
    let Candidate { shape: start, method } = race.best();
    let smaller = shapes.iter().rev().skip_while(|&&shape| shape != start).skip(1);
    let larger = shapes.iter().skip_while(|&&shape| shape != start).skip(1);
    search_until_no_improvement(race, smaller, method)?;
    search_until_no_improvement(race, larger, method)
}

fn search_until_no_improvement<'a>(
    race: &mut Race<'_>,
    shapes: impl Iterator<Item = &'a ModelShape>,
    method: Method,
) -> Result<(), Error> {
    let mut non_improving_count = 0;
    for &shape in shapes {
        let is_best = race.evaluate_candidate(Candidate { shape, method })?;
        non_improving_count = if is_best { 0 } else { non_improving_count + 1 };
        if non_improving_count == MAX_NON_IMPROVING_TRIALS {
            break;
        }
    }
    Ok(())
}
