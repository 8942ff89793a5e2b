//! The API that needs `std`: `ScaledSom`, `BatchSums`, conversions and files.

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use somkit::nalgebra::DMatrix;
use somkit::prelude::*;
use somkit::{Adjacency, BatchSums};

use crate::support::*;

#[test]
fn rows_flat_slices_and_matrices_fit_the_same_scaled_map() -> Result<(), Error> {
    let values: Vec<f64> = sample_manifold(&mut make_rng(0), 400, 3)
        .iter()
        .zip([1.0, 1e4, 1e-3].iter().cycle())
        .map(|(value, scale)| value * scale)
        .collect();
    let rows: Vec<Vec<f64>> = values.chunks(3).map(Vec::from).collect();
    let map = ScaledSom::fit(&rows)?;
    assert_eq!(map, ScaledSom::fit(&as_samples(&values, 3))?);
    assert_eq!(map, ScaledSom::fit(&DMatrix::from_column_slice(3, 400, &values))?);
    assert_eq!(map, ScaledSom::fit(values.as_chunks::<3>().0)?);

    assert_eq!(map.som().grid(), Grid::new(11, 11, Topology::Hex)?);
    assert!(map.quantization_error(&rows)? < 0.2);
    assert!(map.topographic_error(&rows)? < 0.1);
    assert_eq!(map.best_matches(&rows)?[7], map.nearest(&rows[7])?);
    assert_eq!(map.hits(&rows)?.iter().sum::<u64>(), 400);
    assert_eq!(map.sdh(&rows, 3)?.iter().sum::<f64>().round(), 400.0);
    assert_eq!(map.nearest(&map.nodes()[60])?.node, 60);
    assert_eq!(ScaledSom::<f64>::fit(&rows[..0]), Err(Error::NoSamples));
    Ok(())
}

#[test]
fn chunked_sums_are_bit_identical_and_sharded_sums_are_close() -> Result<(), Error> {
    let values = sample_manifold(&mut make_rng(1), 1000, 5);
    let samples = as_samples(&values, 5);
    let plan = Batch::new(6).every_row();
    let workspace = &mut DynWorkspace::new();
    let mut expected = DynSom::new(Grid::new(7, 6, Topology::HexTorus)?, 5)?;
    expected.start_on_axes(&samples, workspace)?;
    let mut chunked = expected.clone();
    let mut sharded = expected.clone();
    for step_index in 0..6 {
        let mut chunked_sums = BatchSums::new(&expected);
        for chunk in values.chunks(5 * 137) {
            chunked_sums.add(&chunked, &as_samples(chunk, 5), workspace)?;
        }
        let mut merged_sums = BatchSums::new(&expected);
        for shard in values.rchunks(5 * 300) {
            let mut shard_sums = BatchSums::new(&sharded);
            shard_sums.add(&sharded, &as_samples(shard, 5), workspace)?;
            merged_sums.merge(&BatchSums::from_bytes(&shard_sums.to_bytes())?)?;
        }
        let chunked_step = chunked_sums.apply(&mut chunked, &plan, step_index, workspace)?;
        merged_sums.apply(&mut sharded, &plan, step_index, workspace)?;
        expected.train_observed(&samples, &plan, step_index..=step_index, workspace, |step| {
            assert_eq!(*step, chunked_step);
            ControlFlow::Continue(())
        })?;
    }
    assert_eq!(chunked, expected);
    assert_close(sharded.weights(), expected.weights(), 1e-12, ());

    // Empty, mismatched and non-finite sums are rejected, and leave the map unchanged.
    let mut sums = BatchSums::new(&expected);
    assert_eq!(sums.apply(&mut chunked, &plan, 0, workspace), Err(Error::NoSamples));
    let other_topology = DynSom::<f64>::new(make_rect_grid(7, 6), 5)?;
    assert_parameter_error(sums.merge(&BatchSums::new(&other_topology)), "map");
    sums.values_mut()[0] = f64::NAN;
    assert_parameter_error(sums.apply(&mut chunked, &plan, 0, workspace), "self");
    assert_eq!(chunked, expected);
    Ok(())
}

#[test]
fn maps_convert_between_types_and_give_matrix_views() -> Result<(), Error> {
    let grid = make_rect_grid(3, 2).with_adjacency(Adjacency::Four);
    let dyn_som = make_map(grid, &sample_uniform::<f32>(&mut make_rng(2), 24));
    let const_som = Som::<f32, 3, 2, 4>::try_from(&dyn_som)?;
    assert_eq!(DynSom::from(&const_som), dyn_som);
    assert_parameter_error(Som::<f32, 2, 3, 4>::try_from(&dyn_som), "grid");

    assert_eq!(const_som.as_matrix().shape(), (4, 6));
    assert_eq!(const_som.as_matrix()[(3, 5)], const_som.nodes()[1][2][3]);
    let u_matrix = dyn_som.u_matrix();
    assert_eq!(const_som.grid().as_matrix(&u_matrix)?[(1, 2)], u_matrix[5]);
    Ok(())
}

#[test]
fn save_replaces_a_file_and_load_validates_it() -> Result<(), Box<dyn std::error::Error>> {
    let directory =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("files-{}", std::process::id()));
    let subdirectory = directory.join("subdirectory");
    fs::create_dir_all(&subdirectory)?;
    let path = directory.join("map.som");
    fs::write(&path, "something older")?;
    assert_eq!(
        ScaledSom::<f64>::load(&path).unwrap_err().to_string(),
        "the bytes are not a somkit file"
    );

    let map = ScaledSom::<f64>::fit(&[[1.0, 2.0], [3.0, 5.0]])?;
    map.save(&path)?;
    assert_eq!(ScaledSom::load(&path)?, map);
    assert!(ScaledSom::<f32>::load(&path).is_err());
    // A failed save leaves no temporary file.
    assert!(map.save(subdirectory).is_err());
    assert_eq!(fs::read_dir(&directory)?.count(), 2);

    let recipe = Recipe::new(make_rect_grid(1, 1));
    let model = DynClassifier::train(&[[0.0; 9], [1.0; 9]], &[0, 0], &recipe)?;
    model.save(&path)?;
    assert_eq!(DynClassifier::load(&path)?, model);

    #[cfg(unix)]
    {
        use std::os::unix::fs::{PermissionsExt, symlink};
        fs::set_permissions(&path, PermissionsExt::from_mode(0o600))?;
        symlink(&path, directory.join("link"))?;
        map.save(directory.join("link"))?;
        assert_eq!(ScaledSom::load(&path)?, map);
        assert_eq!(fs::metadata(&path)?.permissions().mode() & 0o777, 0o600);
    }
    Ok(fs::remove_dir_all(directory)?)
}
