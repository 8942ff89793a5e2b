//! The grid sizes and projection dimensions that model selection chooses from.

use std::vec::Vec;

use super::candidate::Candidate;
use super::method::Method;
use super::recipe::Recipe;
use super::shape::ModelShape;
use super::training_set::TrainingSet;
use crate::base::{Error, Grid, ParameterValue, Topology};
use crate::classifier::limits::{MAX_NODES, MAX_PROJECTION_DIM};

const PROJECTION_DIMS: [usize; 6] = [1, 2, 4, 6, 8, 12];

/// The means of `c` classes span `c - 1` dimensions. With fewer dimensions, a model with more
/// prototypes can cross-validate equally well, but is unreliable on new data. So, unless there is a
/// size limit, the projection has at least `c - 1` dimensions or this many, whichever is lower.
const SUFFICIENT_PROJECTION_DIM: usize = 8;

/// Widths and heights. Each grid has about 1.5 times the nodes of the previous one. After the first
/// two, the heights are even, as a hexagonal torus requires.
const GRID_SIZES: [[usize; 2]; 11] =
    [[1, 1], [2, 1], [2, 2], [3, 2], [5, 2], [4, 4], [6, 4], [6, 6], [8, 8], [10, 10], [12, 12]];
/// The last size, unless it has fewer nodes than there are classes.
const MAX_GRID_SIZE: [usize; 2] = [16, 14];

/// The limit on the node count of a model with several classes.
const MIN_SAMPLES_PER_NODE: usize = 3;

/// The limits for a one-class model. It has no accuracy to cross-validate, so it gets the largest
/// grid within them.
const ONE_CLASS_MIN_SAMPLES_PER_NODE: usize = 8;
const ONE_CLASS_MAX_NODES: usize = 100;

/// Returns one list of shapes per projection dimension. The dimensions ascend, except that no
/// projection is last. The grid sizes ascend in each list. Neither the result nor any list is empty.
pub(super) fn candidate_shapes(
    set: &TrainingSet,
    recipe: &Recipe,
) -> Result<Vec<Vec<ModelShape>>, Error> {
    let grids = if recipe.chooses_size {
        candidate_grids(set, recipe.grid.topology())?
    } else {
        std::vec![recipe.grid]
    };
    Error::require(
        grids[0].nodes() >= set.classes.len(),
        "grid",
        ParameterValue::shape(grids[0].width(), grids[0].height()),
        "at least one node for each class",
    )?;

    let allowed_shapes = |dims: &[usize]| -> Vec<Vec<ModelShape>> {
        let shapes_of_dim = |&projection_dim: &usize| -> Vec<ModelShape> {
            let shapes = grids.iter().map(|&grid| ModelShape { grid, projection_dim });
            shapes.filter(|&shape| is_allowed(shape, set, recipe)).collect()
        };
        dims.iter().map(shapes_of_dim).filter(|shapes| !shapes.is_empty()).collect()
    };

    let can_learn_projection =
        recipe.relevance_rate > 0.0 && recipe.tuning_passes > 0 && set.classes.len() > 1;
    let mut shapes_by_dim = match recipe.axes {
        Some(dim) => allowed_shapes(&[dim]),
        None if can_learn_projection => allowed_shapes(&candidate_dims(set, recipe)),
        None => Vec::new(),
    };
    if recipe.axes.is_none() {
        shapes_by_dim.extend(allowed_shapes(&[0]));
    }
    if !shapes_by_dim.is_empty() {
        return Ok(shapes_by_dim);
    }
    Err(match recipe.most_bytes {
        Some(max_len) => Error::Parameter {
            name: "most_bytes",
            value: ParameterValue::integer(max_len),
            must_be: "at least the size of the smallest model that the grid and axes allow",
        },
        None => Error::Parameter {
            name: "axes",
            value: ParameterValue::integer(recipe.axes.unwrap_or(0)),
            must_be: "small enough that the projection reduces the model's size",
        },
    })
}

/// Returns the candidates that have about one prototype per class, and so are linear classifiers:
/// the nearest centroid, the linear discriminants, and gradient descent with no projection.
pub(super) fn linear_candidates(
    set: &TrainingSet,
    recipe: &Recipe,
) -> Result<Vec<Candidate>, Error> {
    let mut candidates = Vec::new();
    if !recipe.chooses_size || recipe.axes.is_some() || recipe.tuning_passes == 0 {
        return Ok(candidates);
    }
    let grids = candidate_grids(set, recipe.grid.topology())?;
    let mut add_candidates = |projection_dim: usize, methods: &[Method]| {
        let mut shapes = grids.iter().map(|&grid| ModelShape { grid, projection_dim });
        if let Some(shape) = shapes.find(|&shape| is_allowed(shape, set, recipe)) {
            candidates.extend(methods.iter().map(|&method| Candidate { shape, method }));
        }
    };
    add_candidates(0, &[Method::NEAREST_CENTROID]);
    let rank = (set.classes.len() - 1).min(set.feature_count());
    if recipe.relevance_rate > 0.0 {
        add_candidates(rank.min(MAX_PROJECTION_DIM), &Method::DISCRIMINANTS);
    }
    if rank > MAX_PROJECTION_DIM {
        add_candidates(0, &Method::GRADIENT_DESCENTS);
    }
    Ok(candidates)
}

fn is_allowed(shape: ModelShape, set: &TrainingSet, recipe: &Recipe) -> bool {
    shape.fits_default_storage(set)
        && recipe.most_bytes.is_none_or(|max_len| shape.file_len(set) <= max_len as u64)
}

/// Returns the nonzero projection dimensions to try, in ascending order.
fn candidate_dims(set: &TrainingSet, recipe: &Recipe) -> Vec<usize> {
    let feature_count = set.feature_count();
    let mut dims: Vec<usize> =
        PROJECTION_DIMS.into_iter().filter(|&dim| dim + 1 < feature_count).collect();
    // A square projection fits the default storage only on a large grid, so one dimension fewer is
    // tried too.
    dims.extend([feature_count - 1, feature_count].map(|dim| dim.clamp(1, MAX_PROJECTION_DIM)));
    dims.dedup();
    if recipe.most_bytes.is_none() {
        let min_dim = (set.classes.len() - 1).min(SUFFICIENT_PROJECTION_DIM).min(feature_count - 1);
        dims.retain(|&dim| dim >= min_dim);
    }
    dims
}

/// Returns the grids to try, in ascending size. The smallest grid that has one node per class is
/// always included.
fn candidate_grids(set: &TrainingSet, topology: Topology) -> Result<Vec<Grid>, Error> {
    let class_count = set.classes.len();
    let max_node_count = if class_count == 1 {
        (set.sample_count() / ONE_CLASS_MIN_SAMPLES_PER_NODE).min(ONE_CLASS_MAX_NODES)
    } else {
        set.sample_count() / MIN_SAMPLES_PER_NODE
    };
    let max_node_count = max_node_count.min(MAX_NODES);

    let [max_width, max_height] = MAX_GRID_SIZE;
    let last_size = if class_count > max_width * max_height {
        // The smallest square with an even side that has one node per class.
        let side = (class_count - 1).isqrt() / 2 * 2 + 2;
        [side, side]
    } else {
        MAX_GRID_SIZE
    };

    let mut grids = Vec::new();
    for [width, height] in GRID_SIZES.into_iter().chain([last_size]) {
        let node_count = width * height;
        if node_count >= class_count && (grids.is_empty() || node_count <= max_node_count) {
            grids.push(Grid::new(width, height, topology)?);
        }
    }
    Ok(grids)
}
