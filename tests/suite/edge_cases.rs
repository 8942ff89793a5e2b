//! Extreme grid shapes, and data that could defeat the default plan's subsampling.

use std::sync::atomic::{AtomicUsize, Ordering};

use somkit::Neighborhood;
use somkit::nalgebra::DVector;
use somkit::neighborhood::Bubble;
use somkit::prelude::*;

use crate::support::*;

#[test]
fn per_node_values_multiply_as_a_matrix() -> Result<(), Error> {
    let values: Vec<f64> = (1..=900).map(f64::from).collect();
    let row_sums = make_rect_grid(30, 30).as_matrix(&values[..])? * DVector::from_element(30, 1.0);
    assert!(row_sums.iter().copied().eq((0..30).map(|row| f64::from(465 + 900 * row))));
    Ok(())
}

/// The bubble neighborhood, with a count of the calls to `weight`.
struct CountingBubble<'a> {
    call_count: &'a AtomicUsize,
}

impl Neighborhood for CountingBubble<'_> {
    fn weight(&self, squared_distance: f64, radius: f64) -> f64 {
        self.call_count.fetch_add(1, Ordering::Relaxed);
        Bubble.weight(squared_distance, radius)
    }

    fn reach(&self, radius: f64, _: f64) -> f64 {
        radius
    }
}

#[test]
fn one_dimensional_grid_trains_in_linear_time() -> Result<(), Error> {
    let codebook: Vec<f32> = (0..100_000).map(|node| node as f32).collect();
    for grid in [make_rect_grid(1, 100_000), make_rect_grid(100_000, 1)] {
        let mut som = make_map(grid, &codebook);
        let call_count = &AtomicUsize::new(0);
        let plan = Batch::new(1).radius(2.0).neighborhood(CountingBubble { call_count });
        som.train(&[[7.25]], &plan, .., &mut DynWorkspace::new())?;
        som.train(&[[70.25]], &Batch::new(1).radius(0.5), .., &mut DynWorkspace::new())?;
        assert_eq!(
            [4, 5, 9, 10, 71].map(|node| som.weights()[node]),
            [4.0, 7.25, 7.25, 10.0, 70.25]
        );
        assert!(call_count.load(Ordering::Relaxed) < 10 * codebook.len());
    }
    Ok(())
}

#[test]
fn one_feature_uses_nearly_every_node_of_a_wide_grid() -> Result<(), Error> {
    let values = sample_uniform::<f32>(&mut make_rng(0), 20_000);
    let samples = as_samples(&values, 1);
    let mut som = DynSom::new(make_rect_grid(100, 4), 1)?;
    som.fit(&samples, &Batch::default(), &mut DynWorkspace::new())?;
    let hits = som.hits(&samples, &mut DynWorkspace::new())?;
    let occupied_count = hits.iter().filter(|&&count| count > 0).count();
    assert!(occupied_count >= 380, "{occupied_count}");
    Ok(())
}

#[test]
fn subsampling_matches_full_batch_quality_on_sorted_and_periodic_rows() -> Result<(), Error> {
    let values = cast_slice::<f32>(&sample_manifold(&mut make_rng(0), 12_000, 4));
    let mut sorted = values.as_chunks::<4>().0.to_vec();
    sorted.sort_by(|a, b| a[0].total_cmp(&b[0]));
    // Interleave 12 value ranges, so that a fixed stride not coprime with 12 would skip some.
    let periodic = (0..12_000).map(|row| sorted[row % 12 * 1000 + row / 12]).collect();
    for rows in [sorted, periodic] {
        let compute_error = |plan: Batch| {
            let mut som = DynSom::new(make_rect_grid(12, 12), 4)?;
            som.fit(&rows, &plan, &mut DynWorkspace::new())?;
            som.quantization_error(&rows, &mut DynWorkspace::new())
        };
        let subsampled_error = compute_error(Batch::default())?;
        let full_batch_error = compute_error(Batch::default().every_row())?;
        assert!(
            subsampled_error < 1.03 * full_batch_error,
            "{subsampled_error} {full_batch_error}"
        );
    }
    Ok(())
}

#[test]
fn subsampling_fits_a_distant_cluster_of_one_row_in_1000() -> Result<(), Error> {
    let mut subsampled_error = 0.0;
    let mut full_batch_error = 0.0;
    for seed in 0..4 {
        let rng = &mut make_rng(seed);
        let centers = sample_uniform::<f32>(rng, 6 * 8);
        let mut values = sample_uniform::<f32>(rng, 100_000 * 8);
        let mut rare_rows = Vec::new();
        for (index, row) in values.as_chunks_mut::<8>().0.iter_mut().enumerate() {
            let is_rare = index % 1000 == 500;
            let cluster = if is_rare { 5 } else { index % 5 };
            let center_scale = if is_rare { 12.0 } else { 4.0 };
            for (value, center) in row.iter_mut().zip(&centers[8 * cluster..]) {
                *value += center_scale * center;
            }
            if is_rare {
                rare_rows.push(*row);
            }
        }
        let compute_rare_error = |plan: Batch| {
            let mut som = DynSom::new(make_rect_grid(20, 20), 8)?;
            som.fit(&as_samples(&values, 8), &plan, &mut DynWorkspace::new())?;
            som.quantization_error(&rare_rows, &mut DynWorkspace::new())
        };
        subsampled_error += compute_rare_error(Batch::default())?;
        full_batch_error += compute_rare_error(Batch::default().every_row())?;
    }
    assert!(subsampled_error < 1.15 * full_batch_error, "{subsampled_error} {full_batch_error}");
    Ok(())
}

#[test]
fn subsampled_step_keeps_the_node_of_an_omitted_cluster() -> Result<(), Error> {
    // Step 0 reads one of every four rows, so it omits the outlier at three of four indices.
    for outlier_index in 0..4 {
        let mut rows = [[0.0_f32]; 1024];
        rows[outlier_index] = [100.0];
        let mut som = Som::<f32, 4, 1, 1>::new(Topology::Rect);
        som.set_weights(&[0.0, 1.0, 2.0, 100.0])?;
        som.train(&rows, &Batch::default().radius(0.65), ..1, &mut Workspace::new())?;
        assert!(som.weights()[3] > 99.0, "{:?}", som.weights());
    }
    Ok(())
}

#[test]
fn subsampling_keeps_the_map_ordered_on_uniform_noise() -> Result<(), Error> {
    let values = sample_uniform::<f32>(&mut make_rng(0), 5000 * 64);
    let samples = as_samples(&values, 64);
    let compute_error = |plan: Batch| {
        let mut som = DynSom::new(make_rect_grid(20, 20), 64)?;
        som.fit(&samples, &plan, &mut DynWorkspace::new())?;
        som.topographic_error(&samples, &mut DynWorkspace::new())
    };
    let subsampled_error = compute_error(Batch::default())?;
    let full_batch_error = compute_error(Batch::default().every_row())?;
    assert!(subsampled_error < full_batch_error + 0.03, "{subsampled_error} {full_batch_error}");
    Ok(())
}
