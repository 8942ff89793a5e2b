//! Batch and online training, neighborhoods and schedules match their definitions.

use std::cell::RefCell;
use std::ops::{ControlFlow, Range};

use somkit::neighborhood::{Bubble, Epanechnikov, Gaussian, Triangle};
use somkit::prelude::*;
use somkit::schedule::{Exponential, Geometric, Linear, Progress, TwoPhase};
use somkit::{CompactWorkspace, Neighborhood, Plan, RadiusUnit, Samples, Schedule, Step};

use crate::oracle;
use crate::support::*;

/// Online training skips the nodes whose neighborhood weight is below this default.
const DEFAULT_CUTOFF: f64 = 0.011;

/// Compares one batch step and 30 online steps with the reference implementations.
fn check_against_oracle(
    neighborhood: impl Neighborhood + Copy,
    radii: [f64; 3],
) -> Result<(), Error> {
    let rng = &mut make_rng(1);
    let workspace = &mut DynWorkspace::new();
    for (case, grid) in make_edge_case_grids().into_iter().enumerate() {
        let dim = [1, 3, 8, 19, 130][case % 5];
        let radius = radii[case % 3];
        let codebook = sample_uniform::<f64>(rng, grid.nodes() * dim);
        let values = sample_uniform::<f64>(rng, 30 * dim);
        let samples = as_samples(&values, dim);
        let context = (grid, dim, radius);

        let mut som = make_map(grid, &codebook);
        let plan = Batch::new(1).neighborhood(neighborhood).radius(radius);
        som.train(&samples, &plan, .., workspace)?;
        let expected = oracle::run_batch_step(grid, &codebook, &values, &neighborhood, radius);
        assert_close(som.weights(), &expected, 1e-11, context);

        let mut som = make_map(grid, &codebook);
        let plan = Online::new(30).neighborhood(neighborhood).radius(radius).rate(0.3).in_order();
        som.train(&samples, &plan, .., workspace)?;
        let compute_rate = |squared_distance| {
            let weight = neighborhood.weight(squared_distance, radius);
            if weight >= DEFAULT_CUTOFF { 0.3 * weight } else { 0.0 }
        };
        let mut expected = codebook;
        for sample in values.chunks(dim) {
            oracle::run_online_step(grid, &mut expected, sample, compute_rate);
        }
        assert_close(som.weights(), &expected, 1e-11, context);
    }
    Ok(())
}

#[test]
fn training_matches_the_oracle_for_every_neighborhood() -> Result<(), Error> {
    check_against_oracle(Gaussian, [0.9, 2.0, 30.0])?;
    check_against_oracle(Bubble, [0.5, 1.0, 3.0])?;
    check_against_oracle(Epanechnikov, [1.2, 2.5, 30.0])?;
    check_against_oracle(Triangle, [1.2, 2.5, 30.0])
}

#[test]
fn neighborhoods_match_their_formulas() {
    let weights = [
        Gaussian.weight(4.0, 2.0),
        Bubble.weight(4.0, 2.0),
        Bubble.weight(4.1, 2.0),
        Epanechnikov.weight(1.0, 2.0),
        Triangle.weight(1.0, 2.0),
        Triangle.weight(9.0, 2.0),
    ];
    assert_close(&weights, &[(-0.5_f64).exp(), 1.0, 0.0, 0.75, 0.5, 0.0], 1e-15, ());
}

#[test]
fn schedules_match_their_formulas_and_keep_their_final_value() {
    #[track_caller]
    fn check_schedule(schedule: impl Schedule, expected: [f64; 5]) {
        let actual = [0, 1, 2, 3, 1000].map(|step| schedule.at(Progress::new(step, 3)));
        assert_close(&actual, &expected, 1e-15, ());
    }
    check_schedule(Linear { start: 4.0, end: 1.0 }, [4.0, 2.5, 1.0, 1.0, 1.0]);
    check_schedule(Geometric { start: 4.0, end: 1.0 }, [4.0, 2.0, 1.0, 1.0, 1.0]);
    check_schedule(
        Exponential { start: 4.0, floor: 1.0, time_constant: 1.0 },
        [4.0, 4.0 / 1_f64.exp(), 1.0, 1.0, 1.0],
    );
    let last = 1.0 + (-5_f64).exp();
    check_schedule(
        TwoPhase { first: [6.0, 3.0], second: [2.0, 1.0] },
        [6.0, 2.0, last, last, last],
    );
}

/// Trains a const-sized map without a search index, pausing every `pause_interval` steps. Compares
/// it with a runtime-sized map that is trained with an index and without pauses.
fn check_resumed_training<const W: usize, const H: usize, const D: usize>(
    plan: &impl Plan,
    pause_interval: u64,
    offset: f64,
) -> Result<(), Error> {
    let manifold = sample_manifold(&mut make_rng(2), 400, D);
    let values: Vec<f32> = manifold.iter().map(|value| (value + offset) as f32).collect();
    let mut expected = DynSom::new(Grid::new(W, H, Topology::HexTorus)?, D)?;
    expected.fit(&as_samples(&values, D), plan, &mut DynWorkspace::new())?;

    let mut resumed = Som::<f32, W, H, D>::new(Topology::HexTorus);
    let (samples, _) = values.as_chunks::<D>();
    let workspace = &mut CompactWorkspace::new();
    resumed.start_on_axes(samples, workspace)?;
    let pause_periodically = |step: &Step| {
        if (step.index + 1).is_multiple_of(pause_interval) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let mut next_step = 0;
    while next_step < plan.steps(400) {
        next_step =
            resumed.train_observed(samples, plan, next_step.., workspace, pause_periodically)?;
    }

    let actual_bits = resumed.weights().iter().map(|weight| weight.to_bits());
    let expected_bits = expected.weights().iter().map(|weight| weight.to_bits());
    assert!(actual_bits.eq(expected_bits), "{W}x{H}x{D}");
    Ok(())
}

#[test]
fn resumed_training_without_an_index_is_bit_identical() -> Result<(), Error> {
    for offset in [0.0, 1e4] {
        check_resumed_training::<15, 14, 3>(&Batch::new(8), 3, offset)?;
        check_resumed_training::<15, 14, 3>(&Online::new(5000), 37, offset)?;
        check_resumed_training::<15, 14, 49>(&Batch::new(8), 3, offset)?;
        check_resumed_training::<15, 14, 49>(&Online::new(5000), 37, offset)?;
    }
    Ok(())
}

#[test]
fn learning_one_sample_at_a_time_equals_online_training() -> Result<(), Error> {
    fn check_plan(plan: Online<impl Neighborhood>) -> Result<(), Error> {
        let values = sample_uniform::<f32>(&mut make_rng(7), 3 * 300);
        for grid in make_edge_case_grids() {
            let mut trained = DynSom::new(grid, 3)?;
            trained.train(&as_samples(&values, 3), &plan, .., &mut DynWorkspace::new())?;
            let mut learned = DynSom::new(grid, 3)?;
            for (sample, step) in values.chunks(3).zip(0..) {
                learned.learn(sample, &plan, step)?;
            }
            assert_eq!(trained, learned);
        }
        Ok(())
    }
    check_plan(Online::new(300).in_order())?;
    check_plan(Online::new(300).in_order().neighborhood(Triangle))
}

#[test]
fn projected_codebook_finds_exact_bmus_in_high_dimensions_with_outliers() -> Result<(), Error> {
    let mut values = cast_slice::<f32>(&sample_manifold(&mut make_rng(3), 300, 300));
    for value in values.iter_mut().step_by(20_011) {
        *value *= 300.0;
    }
    let samples = as_samples(&values, 300);
    let mut actual = DynSom::new(make_rect_grid(19, 18), 300)?;
    actual.fit(&samples, &Batch::new(4), &mut DynWorkspace::new())?;
    let mut expected = actual.clone();

    let plan = Online::new(600).radius(1.5);
    let workspace = &mut DynWorkspace::new();
    actual.train(&samples, &plan, .., workspace)?;
    // A call of one step does not build the projected codebook.
    for step in 0..600 {
        expected.train(&samples, &plan, step..=step, workspace)?;
    }
    assert!(actual == expected);
    Ok(())
}

#[test]
fn step_reports_its_parameters_the_prior_error_and_the_change() -> Result<(), Error> {
    let codebook = sample_uniform::<f64>(&mut make_rng(4), 60);
    let values = sample_uniform::<f64>(&mut make_rng(5), 150);
    let initial = make_map(make_rect_grid(5, 4), &codebook);
    let samples = as_samples(&values, 3);
    let workspace = &mut DynWorkspace::new();
    let mut steps = Vec::new();
    let mut record_and_stop = |step: &Step| {
        steps.push([step.index as f64, step.radius, step.rate, step.error_before, step.change]);
        ControlFlow::Break(())
    };

    let mut batch = initial.clone();
    let plan = Batch::new(9).radius(1.5);
    assert_eq!(batch.train_observed(&samples, &plan, 2.., workspace, &mut record_and_stop)?, 3);
    let mut online = initial.clone();
    let plan = Online::new(9).radius(1.5).rate(0.25).in_order();
    assert_eq!(online.train_observed(&samples, &plan, .., workspace, &mut record_and_stop)?, 1);

    let error = initial.quantization_error(&samples, workspace)?;
    let change = oracle::compute_distance(&codebook, batch.weights());
    assert_close(&steps[0], &[2.0, 1.5, 1.0, error, change], 1e-12, "batch");

    let bmu = initial.nearest(&values[..3])?;
    let change = oracle::compute_distance(initial.node(bmu.node), online.node(bmu.node));
    assert_close(&steps[1], &[0.0, 1.5, 0.25, bmu.distance, change], 1e-12, "online");
    Ok(())
}

/// A sample source that records the index of each row that is read.
struct RecordingSource {
    row_count: usize,
    read_rows: RefCell<Vec<usize>>,
}

impl Samples<f32> for RecordingSource {
    type Row = [f32; 1];

    fn count(&self) -> usize {
        self.row_count
    }

    fn features(&self) -> usize {
        1
    }

    fn read(&self, rows: Range<usize>, buffer: &mut [f32]) -> Result<(), Error> {
        self.read_rows.borrow_mut().extend(rows);
        buffer.fill(1.0);
        Ok(())
    }
}

/// Returns the index of the row that each step of `plan` uses.
fn record_row_order(row_count: usize, plan: &impl Plan) -> Vec<usize> {
    let source = RecordingSource { row_count, read_rows: RefCell::default() };
    let mut order = Vec::new();
    let record_last_row = |_: &Step| {
        order.extend(source.read_rows.borrow().last());
        ControlFlow::Continue(())
    };
    let mut som = DynSom::new(make_rect_grid(2, 1), 1).unwrap();
    som.train_observed(&source, plan, .., &mut DynWorkspace::new(), record_last_row).unwrap();
    order
}

#[test]
fn shuffling_uses_every_row_once_per_epoch() {
    for row_count in [1, 2, 3, 17, 64, 1000] {
        let step_count = 2 * row_count as u64;
        let order = record_row_order(row_count, &Online::new(step_count));
        for epoch in order.chunks(row_count) {
            assert!((0..row_count).all(|row| epoch.contains(&row)), "{row_count} rows");
        }
        // With fewer rows, two permutations can be equal by chance.
        if row_count >= 17 {
            assert_ne!(order[..row_count], order[row_count..]);
            assert_ne!(order, record_row_order(row_count, &Online::new(step_count).seed(1)));
        }
    }

    // A partial epoch draws its rows uniformly.
    let mut decile_counts = [0; 10];
    for row in record_row_order(100_000, &Online::new(1000)) {
        decile_counts[row / 10_000] += 1;
    }
    assert!(decile_counts.iter().all(|count| (60..140).contains(count)), "{decile_counts:?}");
}

#[test]
fn every_default_plan_gives_an_ordered_map_of_a_uniform_square() -> Result<(), Error> {
    fn check_plan(plan: &impl Plan) -> Result<(), Error> {
        let values = sample_uniform::<f32>(&mut make_rng(6), 4000);
        let samples = as_samples(&values, 2);
        let workspace = &mut DynWorkspace::new();
        let mut som = DynSom::new(make_rect_grid(10, 10), 2)?;
        som.fit(&samples, plan, workspace)?;

        let quantization_error = som.quantization_error(&samples, workspace)?;
        assert!(quantization_error < 0.085, "{quantization_error}");
        let topographic_error = som.topographic_error(&samples, workspace)?;
        assert!(topographic_error < 0.02, "{topographic_error}");
        Ok(())
    }
    check_plan(&Batch::default())?;
    check_plan(&Online::default())?;
    check_plan(&Batch::default().neighborhood(Bubble))?;
    check_plan(&Batch::default().neighborhood(Epanechnikov).radius_unit(RadiusUnit::Sides))
}
