//! Weighted samples in batch training and in histograms.

use somkit::analysis::{Histogram, Voters};
use somkit::prelude::*;

use crate::support::*;

#[test]
fn integer_weight_is_equivalent_to_repeating_the_sample() -> Result<(), Error> {
    let values = sample_manifold(&mut make_rng(0), 300, 5);
    let weights: Vec<f64> = (0..300).map(|row| f64::from(row % 4)).collect();
    let repeated_values: Vec<f64> = values
        .chunks(5)
        .zip(&weights)
        .flat_map(|(row, &weight)| row.repeat(weight as usize))
        .collect();
    let samples = as_samples(&values, 5);
    let repeated_samples = as_samples(&repeated_values, 5);
    let plan = Batch::new(8).every_row();
    let workspace = &mut DynWorkspace::new();
    let mut initial = DynSom::new(make_rect_grid(7, 5), 5)?;
    initial.start_on_axes(&samples, workspace)?;

    let mut expected = initial.clone();
    expected.train(&repeated_samples, &plan, .., workspace)?;
    for scale in [1.0, 1e-200, 1e200] {
        let scaled_weights: Vec<f64> = weights.iter().map(|weight| scale * weight).collect();
        let mut actual = initial.clone();
        assert_eq!(actual.train_weighted(&samples, &scaled_weights, &plan, .., workspace)?, 8);
        assert_close(actual.weights(), expected.weights(), 1e-9, "codebook");
    }
    for voters in [Voters::Nearest(4), Voters::Within(1.0)] {
        let mut weighted = Histogram::new(&expected, voters)?;
        weighted.add_weighted(&expected, &samples, &weights, None, workspace)?;
        let mut repeated = Histogram::new(&expected, voters)?;
        repeated.add(&expected, &repeated_samples, None, workspace)?;
        assert_close(&weighted.sdh(), &repeated.sdh(), 1e-9, "SDH");
    }

    let mut som = initial.clone();
    for invalid_weights in [&[0.0; 300][..], &[-1.0; 300], &[f64::NAN; 300], &[1.0; 299]] {
        let result = som.train_weighted(&samples, invalid_weights, &plan, .., workspace);
        assert_parameter_error(result, "weights");
    }
    assert_eq!(som, initial);
    Ok(())
}
