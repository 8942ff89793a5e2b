//! A neighborhood function with its radius schedule, which together give the kernel of each step.

use core::ops::Range;

use super::grid_kernel::{GridKernel, SquaredSpacing};
use super::neighborhood::{DynNeighborhood, Gaussian, Neighborhood};
use super::schedule::{
    DynSchedule, Geometric, Progress, Schedule, check_schedule, interpolate_geometric,
};
use crate::base::{Error, Float, Grid, ParameterValue, Scalar, square};

/// The default initial radius, as a fraction of the grid's longer side. It is large enough to order
/// the map globally.
const INITIAL_RADIUS_FRACTION: f64 = 0.25;
/// The default final radius, in cells for a Gaussian. It balances the quantization error against
/// the topographic error, as `docs/guide.md` shows.
const FINAL_RADIUS: f64 = 0.65;

/// The squared distance between hexagonal rows, `(sqrt(3) / 2)²`.
const HEXAGONAL_SQUARED_ROW_SPACING: f64 = 0.75;

/// A neighborhood has a tail if its weight is positive at this multiple of its radius.
const TAIL_DISTANCE: f64 = 1.5;

/// The unit of the neighborhood radius.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum RadiusUnit {
    /// The distance between two cells that share an edge.
    #[default]
    Cells,
    /// The length of the map's side, on each axis: the nodes span the unit square.
    Sides,
}

impl RadiusUnit {
    #[inline(always)]
    fn squared_spacing<T: Float>(self, grid: Grid) -> SquaredSpacing<T> {
        let divide_side = |side: usize| {
            let interval_count = if grid.topology().is_toroidal() { side } else { side - 1 };
            T::one() / square(T::from_index(interval_count.max(1)))
        };
        match self {
            Self::Cells => SquaredSpacing {
                x: T::one(),
                y: if grid.topology().is_hexagonal() {
                    T::cast_f64(HEXAGONAL_SQUARED_ROW_SPACING)
                } else {
                    T::one()
                },
            },
            Self::Sides => {
                SquaredSpacing { x: divide_side(grid.width()), y: divide_side(grid.height()) }
            }
        }
    }
}

/// The neighborhood parameters of a batch or online plan.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct KernelOptions<N, S> {
    pub neighborhood: N,
    /// `None` selects the default schedule, which depends on the grid's size.
    pub radius: Option<S>,
    pub unit: RadiusUnit,
}

impl KernelOptions<Gaussian, Geometric> {
    pub(super) const DEFAULT: Self =
        Self { neighborhood: Gaussian, radius: None, unit: RadiusUnit::Cells };
}

impl<N: Neighborhood, S: Schedule> KernelOptions<N, S> {
    #[inline(always)]
    pub(super) fn erase<T: Float>(&self) -> KernelSchedule<'_, T> {
        let radius = self.radius.as_ref().map(|radius| radius as _);
        KernelSchedule { neighborhood: &self.neighborhood, radius, unit: self.unit }
    }
}

/// Type-erased [`KernelOptions`].
#[derive(Clone, Copy)]
pub(super) struct KernelSchedule<'a, T> {
    neighborhood: &'a dyn DynNeighborhood<T>,
    radius: Option<&'a dyn DynSchedule<T>>,
    unit: RadiusUnit,
}

impl<'a, T: Float> KernelSchedule<'a, T> {
    /// Validates the radius at each of `steps`, in a plan of `step_count` steps.
    #[inline(always)]
    pub(super) fn check(&self, steps: &Range<u64>, step_count: u64) -> Result<(), Error> {
        match self.radius {
            Some(radius) => check_schedule(radius, steps, step_count, Self::check_radius),
            None => Ok(()),
        }
    }

    /// Requires a radius whose square neither underflows nor overflows.
    #[inline(always)]
    pub(super) fn check_radius(radius: T) -> Result<(), Error> {
        let is_valid = radius >= T::SMALLEST_SCALE && radius <= T::LIMIT;
        Error::require(is_valid, "radius", ParameterValue::float(radius), "positive and finite")
    }

    #[inline(always)]
    pub(super) fn radius(&self, grid: Grid, progress: Progress) -> T {
        if let Some(radius) = self.radius {
            return radius.value(progress);
        }
        let longer_side = T::from_index(grid.width().max(grid.height()));
        let initial_cells = (longer_side * T::cast_f64(INITIAL_RADIUS_FRACTION)).max(T::one());
        let cell_radius = self.cell_radius(grid);
        let initial_radius = initial_cells * cell_radius;
        let final_radius = T::cast_f64(FINAL_RADIUS) * cell_radius;
        interpolate_geometric(initial_radius, final_radius, progress)
    }

    /// The radius at which this neighborhood smooths about as much as a Gaussian whose standard
    /// deviation is one cell.
    #[inline(always)]
    pub(super) fn cell_radius(&self, grid: Grid) -> T {
        let tail_weight = self.neighborhood.weight_at(T::cast_f64(square(TAIL_DISTANCE)), T::one());
        // A neighborhood that ends at its radius needs about twice the Gaussian's radius.
        let cell_count = if tail_weight > T::ZERO { 1 } else { 2 };

        let spacing = self.unit.squared_spacing::<T>(grid);
        let uses_x_axis = self.unit == RadiusUnit::Cells || grid.width() >= grid.height();
        let squared_cell_size = if uses_x_axis { spacing.x } else { spacing.y };
        T::from_index(cell_count) * squared_cell_size.portable_sqrt()
    }

    /// The kernel at `radius`. Weights below `cutoff` are treated as zero.
    #[inline(always)]
    pub(super) fn build_kernel(&self, grid: Grid, radius: T, cutoff: T) -> GridKernel<'a, T> {
        GridKernel::new(grid, self.neighborhood, self.unit.squared_spacing(grid), radius, cutoff)
    }
}
