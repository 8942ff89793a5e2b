//! Regression tests for bugs in earlier releases.

use std::assert_matches;

use rand::RngExt;
use somkit::analysis::{Histogram, Merge, Voters};
use somkit::distance::Periodic;
use somkit::nalgebra::{DMatrixView, Dyn};
use somkit::prelude::*;
use somkit::{Masked, Samples};

use crate::support::*;

#[test]
fn matrix_view_with_a_zero_stride_gives_its_indexed_values() -> Result<(), Error> {
    // The view borrows only the first four values. An out-of-bounds read would return NaN.
    let mut memory = [f32::NAN; 32];
    memory[..4].copy_from_slice(&[1.0, 2.0, 3.0, 4.0]);
    for (row_stride, column_stride) in [(0, 1), (1, 0), (0, 0)] {
        let view = DMatrixView::<f32, Dyn, Dyn>::from_slice_with_strides(
            &memory[..4],
            3,
            3,
            row_stride,
            column_stride,
        );
        let expected: Vec<f32> = (0..9).map(|index| view[(index % 3, index / 3)]).collect();
        let mut actual = [0.0; 9];
        view.read(0..3, &mut actual)?;
        assert_eq!(actual[..], expected);

        let som = make_map(make_rect_grid(3, 1), &expected);
        assert_eq!(som.nearest(&view.column(2))?.distance, 0.0);
        let row = [0, 1, 2].map(|column| view[(1, column)]);
        assert_eq!(som.nearest(&view.row(1))?, som.nearest(&row)?);
    }
    Ok(())
}

#[test]
fn scaled_map_accepts_the_rows_that_it_was_fitted_to() -> Result<(), Error> {
    let mut tiny_variance = vec![[0.0_f32]; 8];
    tiny_variance.extend([[9.374_946e-7], [-7.799_67e-36]]);
    let mut with_fill_value: Vec<_> = (0..50).map(|row| [row as f32 / 100.0]).collect();
    with_fill_value.push([9.969_21e36]);
    for rows in [tiny_variance, with_fill_value] {
        let hits = ScaledSom::fit(&rows)?.hits(&rows)?;
        assert_eq!(hits.iter().sum::<u64>(), rows.len() as u64);
    }
    Ok(())
}

#[test]
fn values_of_a_transposed_grid_are_rejected() -> Result<(), Error> {
    let samples = [[0.0], [1.0]];
    let workspace = &mut DynWorkspace::new();
    let som = DynSom::<f64>::new(make_rect_grid(12, 8), 1)?;
    let transposed = DynSom::<f64>::new(make_rect_grid(8, 12), 1)?;
    let hits = transposed.hits(&samples, workspace)?;
    let mut heights = transposed.u_matrix();

    assert_parameter_error(som.outlier_scores(&samples, &hits, &mut [0.0; 2], workspace), "hits");
    assert_parameter_error(som.u_star_matrix(&hits), "p_matrix");
    assert_parameter_error(som.peaks(&heights, workspace), "values");
    assert_parameter_error(som.peaks(&[[0.0; 8]; 12], workspace), "values");
    assert_parameter_error(som.watershed(&heights, Merge::Count(1), workspace), "heights");
    assert_parameter_error(som.unwrapped(&heights, None, workspace), "heights");
    assert_parameter_error(som.u_matrix_into(&mut heights), "heights");
    assert_parameter_error(som.grid().as_matrix(&heights), "values");

    // A slice records no grid, so only its length is checked.
    som.peaks(&heights[..], workspace).map(drop)
}

#[test]
fn predict_rejects_a_histogram_of_a_transposed_grid() -> Result<(), Error> {
    let workspace = &mut DynWorkspace::new();
    let transposed = DynSom::<f64>::new(make_rect_grid(8, 12), 1)?;
    let mut histogram = Histogram::new(&transposed, Voters::Nearest(1))?;
    histogram.add(&transposed, &[[0.0]], Some(&[5.0]), workspace)?;
    let som = DynSom::<f64>::new(make_rect_grid(12, 8), 1)?;
    assert_parameter_error(
        som.predict(&[[0.0]], &histogram, 1, &mut [0.0], workspace),
        "histogram",
    );
    Ok(())
}

#[test]
fn documented_build_script_puts_the_classes_in_the_fingerprint() -> Result<(), Error> {
    let manual = include_str!("../../docs/firmware.md");
    let build_script = manual.split("```").find(|block| block.contains("OUT_DIR")).unwrap();
    assert!(build_script.contains(".named("));

    let compute_fingerprint = |classes: [u16; 2], names: [&str; 2]| {
        let recipe = Recipe::new(make_rect_grid(2, 1));
        let trained = DynClassifier::train(&[[0.0], [1.0]], &classes, &recipe)?;
        trained.named(&["x"], &names).quantize::<i8>(&[0.001]).map(|model| model.fingerprint())
    };
    assert_ne!(
        compute_fingerprint([0, 1], ["idle", "running"])?,
        compute_fingerprint([1, 0], ["running", "idle"])?
    );
    Ok(())
}

#[test]
fn periodic_metric_rejects_a_rescaled_periodic_feature() -> Result<(), Error> {
    let rows = [[359.0, 10.0], [1.0, 30.0], [3.0, 10.0], [357.0, 30.0]];
    let metric = Periodic::new([360.0, f32::INFINITY])?;
    let mut som = Som::<f32, 1, 1, 2, _>::with_metric(Topology::Rect, metric)?;
    let plan = Batch::default();
    let workspace = &mut DynWorkspace::new();

    let robust = Scaler::robust(&rows)?;
    let scaled = robust.apply(&rows);
    assert_parameter_error(som.fit(&scaled, &plan, workspace), "periods");
    assert_parameter_error(som.hits(&scaled, workspace), "periods");
    assert_parameter_error(
        som.fit(&Masked::new(&scaled, &[false; 8])?, &plan, workspace),
        "periods",
    );

    // This scaler leaves the angle in feature 0 unchanged, but clipping would not.
    let speed_only = Scaler::new([0.0, 20.0], [1.0, 0.1])?;
    assert_parameter_error(som.fit(&speed_only.apply(&rows).tamed(), &plan, workspace), "periods");
    som.fit(&speed_only.apply(&rows), &plan, workspace)?;
    assert_eq!(speed_only.inverse(som.node(0))?, [0.0, 20.0]);
    Ok(())
}

#[test]
fn exact_integer_columns_quantize_with_many_features() -> Result<(), Error> {
    const FEATURE_COUNT: usize = 600;
    let rng = &mut make_rng(0);
    let classes: Vec<u16> = (0..2000).map(|row| row % 5).collect();
    let readings: Vec<i32> = (0..2000 * FEATURE_COUNT).map(|_| rng.random_range(0..100)).collect();
    let values: Vec<f32> = readings.iter().map(|&reading| reading as f32).collect();
    let recipe = make_fixed_recipe(5, 4, 8);
    let model = DynClassifier::train(&as_samples(&values, FEATURE_COUNT), &classes, &recipe)?;

    let quantized = model.quantize::<i8>(&[1.0; FEATURE_COUNT])?;
    let mut changed_count = 0;
    for (values, readings) in values.chunks(FEATURE_COUNT).zip(readings.chunks(FEATURE_COUNT)) {
        if quantized.class(readings)? != model.class(values)? {
            changed_count += 1;
        }
    }
    assert!(changed_count <= classes.len() * 3 / 100, "{changed_count} rows changed class");
    Ok(())
}

#[test]
fn debug_output_gives_the_shape_and_no_training_rows() {
    let som = format!("{:?}", Som::<f32, 3, 2, 1>::new(Topology::Rect));
    assert!(som.contains("width: 3, height: 2"), "{som}");

    let classifier = format!("{:?}", train_iris_classifier());
    assert!(classifier.contains("width: 4, height: 3") && classifier.len() < 300, "{classifier}");
}

#[test]
fn parameter_error_gives_the_parameter_and_its_value() -> Result<(), Error> {
    let mut som = Som::<f32, 3, 2, 1>::new(Topology::Rect);
    let workspace = &mut DynWorkspace::new();
    let errors = [
        (som.sdh(&[[1.0]], 7, workspace).err(), "`s`", "7"),
        (som.fit(&[[1.0]], &Batch::new(3).radius(-2.5), workspace).err(), "`radius`", "-2.5"),
        (som.learn(&[1.0], &Online::new(9).rate(1.5), 0).err(), "`rate`", "1.5"),
        (Grid::new(0, 3, Topology::Rect).err(), "`width * height`", "0x3"),
        (Scaler::new([0.0, 0.0], [1.0, f64::NAN]).err(), "`scales`", "NaN"),
        (Monitor::<3, 3, 1>::new(Vigilance::new(100)).teach(50).err(), "`phase`", "`Scaling`"),
    ];
    for (error, name, value) in errors {
        assert_matches!(error, Some(Error::Parameter { .. }));
        let message = error.unwrap().to_string();
        assert!(message.starts_with(name) && message.ends_with(value), "{message}");
    }
    Ok(())
}
