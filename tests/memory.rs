//! Heap and stack usage. These tests also run with no Cargo features.

#![expect(
    unsafe_code,
    clippy::undocumented_unsafe_blocks,
    reason = "`GlobalAlloc` is an unsafe trait"
)]

use std::alloc::{GlobalAlloc, Layout, System};
#[cfg(feature = "std")]
use std::assert_matches;
use std::cell::Cell;
use std::sync::Mutex;

use somkit::analysis::votes::InverseDistance;
use somkit::analysis::{Histogram, Merge, Voters};
use somkit::nalgebra::{SMatrix, SVector};
use somkit::prelude::*;
use somkit::{CompactWorkspace, Float, Masked, Memory};

thread_local!(static ALLOCATED_BYTES: Cell<usize> = const { Cell::new(0) });

const MAX_ALLOCATION_BYTES: usize = 1 << 26;

/// Counts the bytes that each thread requests, and fails requests above `MAX_ALLOCATION_BYTES`.
struct CountingAllocator;

// SAFETY: every call either fails or is forwarded to `System` unchanged.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED_BYTES.set(ALLOCATED_BYTES.get() + layout.size());
        if layout.size() > MAX_ALLOCATION_BYTES {
            return std::ptr::null_mut();
        }
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

fn generate_rows<T: Float, const D: usize>(row_count: usize) -> Vec<[T; D]> {
    let compute_value = |row: usize, feature: usize| {
        let value = row % 17 * (feature % 5) + row % 13 * (feature % 3) + row * feature % 2;
        T::from_u8(value as u8).unwrap()
    };
    (0..row_count).map(|row| std::array::from_fn(|feature| compute_value(row, feature))).collect()
}

/// Runs every operation, asserts that none allocates, and returns the formatted results. An
/// operation panics if `workspace` is too small for it.
fn run_all_operations<T: Float, const W: usize, const H: usize, const D: usize>(
    workspace: &mut impl Memory<Som<T, W, H, D>>,
) -> Result<String, Error> {
    const ROW_COUNT: usize = 80;
    let rows = &generate_rows::<T, D>(ROW_COUNT)[..];
    let missing: Vec<bool> =
        (0..ROW_COUNT * D).map(|index| D > 1 && index % (3 * D) == 1).collect();
    let mut som = Som::<T, W, H, D>::new(Topology::Hex);
    let rng = &mut rand_pcg::Pcg32::new(1, 1);
    let bytes_before = ALLOCATED_BYTES.get();

    let unscaled = Masked::new(rows, &missing)?;
    let scaler = Scaler::robust(&unscaled)?;
    let samples = scaler.apply(&unscaled);

    som.start_at_random(&samples, rng, workspace)?;
    som.start_from_samples(&samples, rng, workspace)?;
    som.fit(&samples, &Batch::new(2), workspace)?;
    som.train(&samples, &Online::new(20), .., workspace)?;
    som.train(&scaler.apply(rows), &Online::new(70), .., workspace)?;
    som.train_weighted(&samples, &[0.5; ROW_COUNT], &Batch::new(2), 1.., workspace)?;

    let hits = som.hits(&samples, workspace)?;
    let mut outlier_scores = [0.0; ROW_COUNT];
    som.outlier_scores(&samples, &hits, &mut outlier_scores, workspace)?;

    let mut targets = Histogram::new(&som, Voters::Nearest(1))?;
    targets.add(&som, &samples, Some(&[1.0; ROW_COUNT]), workspace)?;
    let mut predictions = [0.0; ROW_COUNT];
    som.predict(&samples, &targets, 32, &mut predictions, workspace)?;

    let u_matrix = som.u_matrix();
    let radius = som.pareto_radius(&samples, workspace)?;
    let mut histograms = [Voters::Nearest(W * H), Voters::Within(2.0)]
        .map(|voters| Histogram::with_weighting(&som, voters, InverseDistance).unwrap());
    for histogram in &mut histograms {
        histogram.add(&som, &samples, None, workspace)?;
    }
    let results = (
        som.sdh(&samples, 1, workspace)?,
        som.p_matrix(&samples, radius, workspace)?,
        som.node_errors(&samples, workspace)?,
        som.topographic_error(&samples, workspace)?,
        som.peaks(&u_matrix, workspace)?,
        som.unwrapped(&u_matrix, None, workspace)?,
        som.clusters(&samples, Merge::Count(2), workspace)?,
        som.index(workspace).nearest_units(&rows[0], W * H)?.last(),
    );
    assert_eq!(ALLOCATED_BYTES.get(), bytes_before);
    Ok(format!(
        "{som:?} {u_matrix:?} {histograms:?} {outlier_scores:?} {predictions:?} {results:?}"
    ))
}

/// Not inlined, so that the workspaces of different shapes are not on the stack together.
#[inline(never)]
fn check_both_workspaces<T: Float, const W: usize, const H: usize, const D: usize>()
-> Result<(), Error> {
    assert_eq!(
        run_all_operations::<T, W, H, D>(&mut Workspace::new())?,
        run_all_operations::<T, W, H, D>(&mut CompactWorkspace::new())?
    );
    Ok(())
}

#[test]
fn no_operation_allocates_and_every_shape_fits_its_workspace() -> Result<(), Error> {
    check_both_workspaces::<f64, 1, 1, 1>()?;
    check_both_workspaces::<f64, 1, 300, 1>()?;
    check_both_workspaces::<f64, 300, 1, 1>()?;
    check_both_workspaces::<f64, 25, 20, 1>()?;
    check_both_workspaces::<f32, 8, 4, 17>()?;
    check_both_workspaces::<f32, 1, 1, 784>()?;
    check_both_workspaces::<f32, 2, 5, 784>()
}

#[test]
fn large_map_needs_only_a_small_stack() {
    const STACK_BYTES: usize = 256 * 1024;
    static STATE: Mutex<(Som<f32, 30, 30, 784>, Workspace<f32, 30, 30, 784>)> =
        Mutex::new((Som::new(Topology::Rect), Workspace::new()));

    let rows = generate_rows::<f32, 784>(480);
    let train_and_sum_sdh = move || {
        let samples = &rows[..];
        let (som, workspace) = &mut *STATE.lock().unwrap();
        let bytes_before = ALLOCATED_BYTES.get();
        som.fit(&samples, &Batch::new(1), workspace)?;
        som.train(&samples, &Online::new(192).radius(0.5), .., workspace)?;
        let u_matrix = som.u_matrix();
        let sdh = som.sdh(&samples, 16, workspace)?;
        assert_eq!(ALLOCATED_BYTES.get(), bytes_before);
        assert!(u_matrix.values().iter().any(|&height| height > 0.0));
        Ok::<f64, Error>(sdh.values().iter().sum::<f64>().round())
    };
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(train_and_sum_sdh);
    assert_eq!(thread.unwrap().join().unwrap(), Ok(480.0));
}

#[test]
fn small_map_has_a_small_workspace() {
    assert!(size_of::<Workspace<f32, 8, 6, 3>>() <= 32_000);
}

#[test]
fn medium_map_and_its_workspace_fit_on_the_default_thread_stack() {
    const STACK_BYTES: usize = 2 * 1024 * 1024;
    let rows = generate_rows::<f32, 64>(80);
    let fit = move || {
        let mut som = Som::<f32, 20, 20, 64>::new(Topology::Rect);
        let mut workspace = Workspace::default();
        som.fit(&rows[..], &Batch::new(2), &mut workspace)
    };
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(fit);
    assert_eq!(thread.unwrap().join().unwrap(), Ok(()));
}

/// All nodes but one are equal, so a block has more candidates than the workspace can hold.
#[test]
fn search_is_exact_when_the_candidate_list_overflows() -> Result<(), Error> {
    let rows = generate_rows::<f32, 3>(2000);
    let mut som = Som::<f32, 8, 6, 3>::new(Topology::Rect);
    let mut weights = [1.0; 8 * 6 * 3];
    weights[..3].fill(9.0);
    som.set_weights(&weights)?;
    for s in [1, 2, 16, 48] {
        assert_eq!(
            som.sdh(&rows[..], s, &mut Workspace::new())?,
            som.sdh(&rows[..], s, &mut CompactWorkspace::new())?
        );
    }
    Ok(())
}

#[test]
fn nalgebra_samples_train_the_same_map_as_arrays() -> Result<(), Error> {
    let rows = generate_rows::<f32, 784>(12);
    let vectors: Vec<_> = rows.iter().map(|&row| SVector::from(row)).collect();
    let mut maps = [const { Som::<f32, 2, 5, 784>::new(Topology::Rect) }; 3];
    let workspace = &mut Workspace::new();
    maps[0].fit(&rows[..], &Batch::new(2), workspace)?;
    maps[1].fit(&vectors[..], &Batch::new(2), workspace)?;
    maps[2].fit(&SMatrix::<f32, 784, 12>::from_columns(&vectors), &Batch::new(2), workspace)?;
    assert!(maps[0] == maps[1] && maps[0] == maps[2]);
    Ok(())
}

#[test]
#[cfg(feature = "std")]
fn size_above_a_limit_is_rejected_before_allocating() -> Result<(), Error> {
    let max_grid = Grid::new(4096, 4096, Topology::Rect)?;
    let bytes_before = ALLOCATED_BYTES.get();
    assert!(DynSom::<f64>::new(max_grid, 17).is_err());
    assert!(DynSom::<f32>::new(Grid::new(1, 1, Topology::Rect)?, usize::MAX).is_err());

    // The header of this small file declares a terabyte of weights.
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("oversized-header.som");
    let mut bytes = *include_bytes!("data/v1/iris-i8.som");
    bytes[8..20].copy_from_slice([4096, 4096, 65_536].map(u32::to_le_bytes).as_flattened());
    std::fs::write(&path, bytes).unwrap();
    assert!(DynClassifier::<i8>::load(&path).is_err());
    assert!(ALLOCATED_BYTES.get() - bytes_before < 10_000);
    Ok(())
}

#[test]
#[cfg(feature = "std")]
fn allocation_failure_returns_out_of_memory() -> Result<(), Error> {
    let grid = Grid::new(110, 110, Topology::Rect)?;
    assert_matches!(DynSom::<f32>::new(grid, 20_000), Err(Error::OutOfMemory { .. }));

    // This map is below `MAX_ALLOCATION_BYTES`, but its workspace is not.
    let mut som = DynSom::<f32>::new(grid, 1000)?;
    let result = som.fit(&[[1.0; 1000]], &Batch::new(1), &mut DynWorkspace::new());
    assert_matches!(result, Err(Error::OutOfMemory { .. }));
    Ok(())
}
