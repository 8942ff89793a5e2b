//! Numerical stability: cancellation, long sums, degenerate data, overflow and underflow.

use std::ops::Range;

use somkit::prelude::*;
use somkit::{Float, Neighborhood, Samples};

use super::factory::{MapFactory, TestMap, make_fixture};
use crate::oracle;
use crate::support::*;

test_all_map_types!(
    large_offset_does_not_change_bmus,
    long_sums_give_exact_mean_deviation_and_count,
    scaling_lets_large_values_train_online,
    constant_feature_gets_a_scale_of_one,
    degenerate_data_gives_a_finite_map,
    map_trained_at_the_value_limit_can_be_restored,
    negative_neighborhood_weights_do_not_diverge,
    decaying_weights_become_zero_not_subnormal,
);

fn large_offset_does_not_change_bmus<T: Float, F: MapFactory>() -> Result<(), Error> {
    // At this offset, `f32` and `f64` both represent and subtract multiples of 1/64 exactly.
    let sample_values = |seed, len| -> Vec<f64> {
        let values = sample_uniform::<f64>(&mut make_rng(seed), len).into_iter();
        values.map(|value| 101_325.0 + (320.0 * value).round() / 64.0).collect()
    };
    let codebook = sample_values(2, 192);
    let values = sample_values(3, 3000);
    let mut som = F::make_map::<T, 8, 8>(Topology::Rect);
    som.set_weights(&cast_slice(&codebook))?;

    let mut bmus = [0; 1000];
    som.best_units(&as_samples(&cast_slice(&values), 3), &mut bmus, &mut som.make_workspace())?;
    assert!(values.chunks(3).map(|sample| oracle::find_bmu(&codebook, sample)).eq(bmus));
    Ok(())
}

/// Samples generated on demand, whose first feature alternates between 101,325 ± 5.
struct PressureSamples {
    row_count: usize,
}

impl<T: Float> Samples<T> for PressureSamples {
    type Row = [T; 3];

    fn count(&self) -> usize {
        self.row_count
    }

    fn features(&self) -> usize {
        3
    }

    fn read(&self, rows: Range<usize>, buffer: &mut [T]) -> Result<(), Error> {
        for (row, sample) in rows.zip(buffer.as_chunks_mut().0) {
            *sample = [[101_320.0, 101_330.0][row % 2], 0.0, 0.0].map(cast);
        }
        Ok(())
    }
}

fn long_sums_give_exact_mean_deviation_and_count<T: Float, F: MapFactory>() -> Result<(), Error> {
    let samples = PressureSamples { row_count: 1_000_000 };
    let scaler = Scaler::<[T; 3]>::standard(&samples)?;
    assert_eq!(scaler.offsets()[0], cast(101_325.0));
    assert_eq!(scaler.scales()[0], cast(5.0));

    let mut som = F::make_map::<T, 1, 1>(Topology::Rect);
    let workspace = &mut som.make_workspace();
    som.fit(&samples, &Batch::new(1), workspace)?;
    assert_eq!(som.weights()[0], cast(101_325.0));
    assert_eq!(som.quantization_error(&samples, workspace)?, 5.0);

    // This is the smallest count that `f32` cannot represent.
    let samples = PressureSamples { row_count: (1 << 24) + 1 };
    assert_eq!(som.sdh(&samples, 1, workspace)?.values(), [16_777_217.0]);
    Ok(())
}

fn scaling_lets_large_values_train_online<T: Float, F: MapFactory>() -> Result<(), Error> {
    let noise = sample_uniform::<f64>(&mut make_rng(2), 1500);
    let values: Vec<T> = noise.iter().map(|value| cast(1e6 + value)).collect();
    let unscaled = as_samples(&values, 3);
    let scaler = Scaler::standard(&unscaled)?;
    let samples = scaler.apply(&unscaled);

    let mut som = F::make_map::<T, 6, 6>(Topology::Rect);
    let workspace = &mut som.make_workspace();
    let initial_error = som.quantization_error(&samples, workspace)?;
    som.train(&samples, &Online::new(5000).rate(0.02), .., workspace)?;
    assert!(som.quantization_error(&samples, workspace)? < 0.4 * initial_error);
    Ok(())
}

fn constant_feature_gets_a_scale_of_one<T: Float, F: MapFactory>() -> Result<(), Error> {
    let jitter = [T::one(), T::one() + T::epsilon()];
    let samples: Vec<[T; 3]> =
        (0..1000).map(|row| [cast(0.1), T::zero(), jitter[row % 2]]).collect();
    let scaler = Scaler::standard(&samples)?;
    assert_eq!(scaler.scales(), &[T::one(); 3]);
    assert_eq!(Scaler::min_max(&samples)?.scales(), &[T::one(); 3]);
    assert_eq!(scaler.offsets()[0], cast(0.1));

    let som = F::make_map::<T, 2, 2>(Topology::Rect);
    let query = scaler.transform(&[2.1, 0.0, 1.0].map(cast))?;
    assert!((som.nearest(som.as_query(&query))?.distance - cast::<T>(2.0)).abs() < cast(1e-6));
    Ok(())
}

fn degenerate_data_gives_a_finite_map<T: Float, F: MapFactory>() -> Result<(), Error> {
    fn check_map<T: Float>(untrained: impl TestMap<Scalar = T>) -> Result<(), Error> {
        let workspace = &mut untrained.make_workspace();
        let two_rows = sample_uniform::<T>(&mut make_rng(1), 6);
        let one_row = &two_rows[..3];
        let empty = as_samples(&[], 3);
        for values in [one_row, &one_row.repeat(50), &two_rows, &[T::zero(); 30], &[T::LIMIT; 30]] {
            let mut som = untrained.clone();
            let samples = as_samples(values, 3);
            som.fit(&samples, &Batch::new(4), workspace)?;
            som.train(&samples, &Online::new(20), .., workspace)?;
            assert!(som.weights().iter().all(|weight| weight.is_finite()));
            assert!(som.u_matrix().values().iter().all(|height| height.is_finite()));
            assert!(som.topographic_error(&samples, workspace)?.is_finite());
            assert_eq!(som.fit(&empty, &Batch::default(), workspace), Err(Error::NoSamples));
            assert_eq!(som.quantization_error(&empty, workspace), Err(Error::NoSamples));
        }
        Ok(())
    }
    check_map(F::make_map::<T, 1, 1>(Topology::RectTorus))?;
    for topology in TOPOLOGIES {
        check_map(F::make_map::<T, 6, 4>(topology))?;
    }
    Ok(())
}

fn map_trained_at_the_value_limit_can_be_restored<T: Float, F: MapFactory>() -> Result<(), Error> {
    let (mut som, values) = make_fixture::<T, F>();
    let values: Vec<T> = values.iter().map(|value| value.signum() * T::LIMIT).collect();
    let workspace = &mut som.make_workspace();
    let buffer = &mut [0; 400];
    for step in 0..40 {
        som.train(&as_samples(&values[..3 * step + 3], 3), &Batch::new(1), .., workspace)?;
        assert_eq!(som.clone().restore(som.save(0, buffer)?), Ok(0));

        let plan = Online::new(3).rate(1.0).seed(step as u64);
        som.train(&as_samples(&values, 3), &plan, .., workspace)?;
        assert_eq!(som.clone().set_weights(som.weights()), Ok(()));
    }
    Ok(())
}

fn negative_neighborhood_weights_do_not_diverge<T: Float, F: MapFactory>() -> Result<(), Error> {
    struct MexicanHat;

    impl Neighborhood for MexicanHat {
        fn weight(&self, squared_distance: f64, _: f64) -> f64 {
            5.0 * (1.0 - squared_distance) * (-squared_distance / 2.0).exp()
        }
    }

    let (mut som, values) = make_fixture::<T, F>();
    let samples = as_samples(&values, 3);
    let workspace = &mut som.make_workspace();
    som.train(&samples, &Online::new(2000).neighborhood(MexicanHat).rate(1.0), .., workspace)?;
    som.train(&samples, &Batch::new(5).neighborhood(MexicanHat), .., workspace)?;
    assert!(som.weights().iter().all(|weight| weight.abs() <= T::one()));
    Ok(())
}

fn decaying_weights_become_zero_not_subnormal<T: Float, F: MapFactory>() -> Result<(), Error> {
    let mut som = F::make_map::<T, 2, 2>(Topology::Rect);
    som.set_weights(&[T::one(); 12])?;
    let sample = [1.0, 0.0, 1.0].map(cast);
    som.train(&[sample], &Online::new(4096).rate(0.3).radius(5.0), .., &mut som.make_workspace())?;
    assert_eq!(som.weights(), sample.repeat(4));
    Ok(())
}
