//! Invalid samples and parameters give a specific error and leave the map unchanged.

use somkit::Float;
use somkit::distance::{Cosine, WeightedEuclidean};
use somkit::prelude::*;
use somkit::schedule::{Geometric, Linear, Progress};

use super::factory::{MapFactory, TestMap, make_fixture};
use crate::support::*;

test_all_map_types!(
    invalid_values_are_rejected,
    invalid_parameters_are_rejected,
    wrong_feature_counts_are_rejected,
);

fn invalid_values_are_rejected<T: Float, F: MapFactory>() -> Result<(), Error> {
    let (mut som, mut values) = make_fixture::<T, F>();
    let original = som.clone();
    let workspace = &mut som.make_workspace();
    for invalid in [T::nan(), T::infinity(), T::neg_infinity(), T::max_value()] {
        values[3 * 77 + 2] = invalid;
        let make_error = |sample| {
            if invalid.is_finite() {
                Error::TooLarge { sample, feature: 2 }
            } else {
                Error::NonFinite { sample, feature: 2 }
            }
        };
        let samples = as_samples(&values, 3);
        let errors = [
            som.fit(&samples, &Batch::default(), workspace).err(),
            som.train(&samples, &Batch::default(), .., workspace).err(),
            som.train(&samples, &Online::default(), .., workspace).err(),
            som.train(&samples, &Online::new(80).in_order(), .., workspace).err(),
            som.start_from_samples(&samples, &mut make_rng(0), workspace).err(),
            som.start_at_random(&samples, &mut make_rng(0), workspace).err(),
            som.sdh(&samples, 3, workspace).err(),
            som.p_matrix(&samples, T::one(), workspace).err(),
            som.quantization_error(&samples, workspace).err(),
            som.topographic_error(&samples, workspace).err(),
        ];
        assert_eq!(errors, [Some(make_error(77)); 10]);

        // A scaler accepts any finite `f32`, because it accumulates its statistics in `f64`.
        let is_finite_f32 = invalid.to_f32() == Some(f32::MAX);
        let scaler_error = if is_finite_f32 { None } else { Some(make_error(77)) };
        assert_eq!(Scaler::standard(&samples).err(), scaler_error);
        assert_eq!(Scaler::robust(&samples).err(), scaler_error);

        let query = som.as_query(&values[3 * 77..][..3]);
        assert_eq!(som.nearest(query), Err(make_error(0)));
        assert_eq!(som.index(workspace).nearest(query), Err(make_error(0)));
        assert_eq!(som.learn(query, &Online::default(), 0), Err(make_error(0)));
        assert_eq!(som.set_weights(&values[3 * 70..][..36]), Err(make_error(7)));
    }
    let tiny_values = vec![T::SMALLEST_SCALE / cast::<T>(2.0); 30];
    let result = som.fit(&as_samples(&tiny_values, 3), &Batch::default(), workspace);
    assert_eq!(result, Err(Error::TooSmall));
    assert_eq!(som, original);
    Ok(())
}

fn invalid_parameters_are_rejected<T: Float, F: MapFactory>() -> Result<(), Error> {
    let (mut som, values) = make_fixture::<T, F>();
    let original = som.clone();
    let samples = as_samples(&values, 3);
    let workspace = &mut som.make_workspace();
    for radius in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        let batch = Batch::new(5).radius(Linear { start: 2.0, end: radius });
        let online = Online::new(5).radius(Geometric { start: radius, end: 1.0 });
        assert_parameter_error(som.fit(&samples, &batch, workspace), "radius");
        assert_parameter_error(som.fit(&samples, &online, workspace), "radius");
    }
    for rate in [1.5, -0.1, f64::NAN] {
        let schedule = |progress: Progress| if progress.step() == 30 { rate } else { 0.1 };
        let plan = Online::new(50).rate(schedule);
        assert_parameter_error(som.fit(&samples, &plan, workspace), "rate");
    }
    let invalid_at_end = |progress: Progress| if progress.step() < 49 { 0.1 } else { 2.0 };
    let plan = Online::new(50).rate(invalid_at_end);
    assert_parameter_error(som.train(&samples, &plan, 70..80, workspace), "rate");
    let plan = Online::new(5).rate(Geometric { start: 0.5, end: -0.1 });
    assert_parameter_error(som.fit(&samples, &plan, workspace), "rate");
    assert_parameter_error(som.fit(&samples, &Online::new(5).cutoff(0.0), workspace), "cutoff");
    assert_parameter_error(som.fit(&samples, &Batch::new(0), workspace), "epochs");
    assert_parameter_error(som.fit(&samples, &Online::new(0), workspace), "steps");

    assert_parameter_error(som.sdh(&samples, 0, workspace), "s");
    assert_parameter_error(som.sdh(&samples, 13, workspace), "s");
    assert_parameter_error(som.nearest_units::<13>(som.as_query(&values[..3])), "s");
    assert_parameter_error(som.p_matrix(&samples, T::nan(), workspace), "radius");
    assert_parameter_error(som.best_units(&samples, &mut [0; 3], workspace), "best");

    assert_parameter_error(WeightedEuclidean::new([-T::one()]), "weights");
    let two_feature_metric = WeightedEuclidean::new([T::one(); 2])?;
    let result = F::make_map_with_metric::<T, 2, 2, _>(Topology::Rect, two_feature_metric);
    assert_parameter_error(result, "weights");
    let result = F::make_map_with_metric::<T, 4, 3, _>(Topology::HexTorus, Cosine);
    assert_parameter_error(result, "height");
    assert_eq!(som, original);
    Ok(())
}

fn wrong_feature_counts_are_rejected<T: Float, F: MapFactory>() -> Result<(), Error> {
    let (mut som, values) = make_fixture::<T, F>();
    let workspace = &mut som.make_workspace();
    let make_error =
        |sample, actual| Some(Error::WrongWidth { sample, expected: 3, found: actual });

    assert_eq!(DynSom::new(make_rect_grid(2, 2), 3)?.nearest(&values[..2]).err(), make_error(0, 2));
    assert_eq!(som.hits(&as_samples(&values, 4), workspace).err(), make_error(0, 4));
    let ragged = [&values[..3], &values[..3], &values[..5]];
    assert_eq!(som.fit(&ragged, &Batch::default(), workspace).err(), make_error(2, 5));
    assert_eq!(Flat::new(&values[..7], 3).err(), make_error(2, 1));
    let scaler = Scaler::standard(&as_samples(&values, 3))?;
    assert_eq!(som.hits(&scaler.apply(&as_samples(&values, 4)), workspace).err(), make_error(0, 4));
    Ok(())
}
