//! The API that a `no_std` program uses: const maps, sample containers and custom sample sources.

use std::assert_matches;
use std::cell::Cell;
use std::ops::Range;

use somkit::analysis::{Histogram, Voters};
use somkit::distance::WeightedEuclidean;
use somkit::nalgebra::{SMatrix, SVector};
use somkit::prelude::*;
use somkit::{Float, Samples, heapless};

type SmallSom = Som<f32, 4, 3, 2>;

fn generate_rows<const N: usize>() -> [[f32; 2]; N] {
    std::array::from_fn(|row| [(row * 7 % 13) as f32, (row * 5 % 11) as f32])
}

fn fit_map(samples: &(impl Samples<f32> + ?Sized)) -> Result<SmallSom, Error> {
    let mut som = SmallSom::default();
    som.fit(samples, &Batch::new(4), &mut Workspace::new())?;
    Ok(som)
}

#[test]
fn map_can_be_a_constant_or_a_field_of_a_struct_with_derives() -> Result<(), Error> {
    const TRAINED: Som<f32, 2, 1, 2, WeightedEuclidean<[f32; 2]>> = Som::from_nodes(
        Topology::Rect,
        WeightedEuclidean::from_array([0.0, 1.0]),
        [[[0.0, 0.0], [9.0, 1.0]]],
    );
    assert_eq!(TRAINED.nearest(&[0.0, 0.9])?.node, 1);

    #[derive(Clone, Debug, Default)]
    struct AppState {
        som: SmallSom,
        workspace: Workspace<f32, 4, 3, 2>,
    }
    let mut state = AppState::default().clone();
    state.som.fit(&generate_rows::<20>(), &Batch::new(4), &mut state.workspace)?;
    assert_eq!(state.som, fit_map(&generate_rows::<20>())?);
    Ok(())
}

#[test]
fn every_container_trains_the_same_map() -> Result<(), Error> {
    let rows = generate_rows::<20>();
    let expected = fit_map(&rows)?;
    assert_eq!(fit_map(&heapless::Vec::<_, 30>::from_slice(&rows).unwrap())?, expected);
    assert_eq!(fit_map(&Flat::new(rows.as_flattened(), 2)?)?, expected);

    // The first 7 rows are overwritten, so the ring buffer wraps around.
    let mut ring_buffer = heapless::HistoryBuf::<[f32; 2], 20>::new();
    ring_buffer.extend([[99.0; 2]; 7].iter().chain(&rows));
    assert_eq!(fit_map(&ring_buffer)?, expected);

    // The matrix is larger than its views, so their columns are not contiguous with each other.
    let matrix = SMatrix::<f32, 3, 25>::from_fn(|feature, row| rows[row % 20][feature % 2]);
    assert_eq!(fit_map(&matrix.view((0, 0), (2, 20)))?, expected);
    assert_eq!(fit_map(&matrix.fixed_view::<2, 20>(0, 0))?, expected);
    Ok(())
}

#[test]
fn nalgebra_vectors_and_views_are_valid_queries() -> Result<(), Error> {
    let som = fit_map(&generate_rows::<20>())?;
    let matrix = SMatrix::<f32, 2, 2>::new(3.0, 8.0, 8.0, 0.0);
    let expected = som.nearest(&[3.0, 8.0])?;
    assert_eq!(som.nearest(&SVector::from([3.0, 8.0]))?, expected);
    assert_eq!(som.nearest(&matrix.column(0))?, expected);
    assert_eq!(som.clone().learn(&SVector::from([3.0, 8.0]), &Online::new(10), 0)?, expected);
    assert_eq!(som.hits(&som.as_matrix(), &mut Workspace::new())?, [[1; 4]; 3]);
    Ok(())
}

#[test]
fn generic_code_can_query_print_and_convert() -> Result<(), Error> {
    fn format_report<M: Map>(map: &M, sample: &[M::Scalar]) -> Result<String, Error> {
        Ok(format!("{}\n{:.0}", map.nearest(sample)?.node, map.grid().display(&map.u_matrix())))
    }
    fn convert_literal<T: Float>() -> [Option<T>; 2] {
        [T::from(360.0), T::from_f64(360.0)]
    }
    let mut som = Som::<f32, 2, 1, 1>::new(Topology::Rect);
    som.set_weights(&[0.0, 4.0])?;
    assert_eq!(format_report(&som, &[3.0])?, "1\n4 4\n");
    assert_eq!(convert_literal::<f32>(), [Some(360.0); 2]);
    Ok(())
}

#[test]
fn chunked_training_is_bit_identical_to_training_on_all_rows() -> Result<(), Error> {
    let rows = generate_rows::<700>();
    let plan = Batch::new(4).every_row();
    let workspace = &mut Workspace::new();
    let mut expected = SmallSom::default();
    expected.start_on_axes(&rows, workspace)?;
    let mut chunked = expected.clone();
    expected.train(&rows, &plan, .., workspace)?;
    for step in 0..4 {
        chunked.train_on_chunks(rows.chunks(93).map(Ok), &plan, step, workspace)?;
    }
    assert_eq!(chunked, expected);
    Ok(())
}

/// A source of 20 samples that fails after a total of `remaining_rows` rows have been read.
struct FailingSource {
    remaining_rows: Cell<usize>,
}

impl Samples<f32> for FailingSource {
    type Row = [f32; 2];

    fn count(&self) -> usize {
        20
    }

    fn features(&self) -> usize {
        2
    }

    fn read(&self, rows: Range<usize>, buffer: &mut [f32]) -> Result<(), Error> {
        let Some(remaining_rows) = self.remaining_rows.get().checked_sub(rows.len()) else {
            return Err(Error::Source { sample: rows.start, code: 5 });
        };
        self.remaining_rows.set(remaining_rows);
        buffer.copy_from_slice(generate_rows::<20>()[rows].as_flattened());
        Ok(())
    }
}

#[test]
fn source_error_is_propagated_and_only_complete_steps_are_applied() -> Result<(), Error> {
    let mut som = fit_map(&generate_rows::<9>())?;
    let plan = Batch::new(6);
    let workspace = &mut Workspace::new();
    let mut expected = som.clone();
    expected.train(&generate_rows::<20>(), &plan, ..2, workspace)?;

    let source = FailingSource { remaining_rows: Cell::new(50) };
    assert_matches!(som.train(&source, &plan, .., workspace), Err(Error::Source { code: 5, .. }));
    assert_eq!(som, expected);
    Ok(())
}

#[test]
fn learn_requires_an_explicit_step_count() {
    let result = SmallSom::default().learn(&[1.0, 2.0], &Online::default().in_order(), 0);
    assert_matches!(result, Err(Error::Parameter { name: "steps", .. }));
}

#[test]
fn histogram_rejects_a_map_with_another_grid() -> Result<(), Error> {
    let mut histogram = Histogram::new(&SmallSom::default(), Voters::Nearest(1))?;
    let other = SmallSom::new(Topology::Hex);
    assert!(histogram.add(&other, &generate_rows::<3>(), None, &mut Workspace::new()).is_err());
    Ok(())
}

#[test]
#[should_panic(expected = "node")]
fn neighbors_panics_on_an_out_of_range_node() {
    _ = SmallSom::default().grid().neighbors(1000);
}
