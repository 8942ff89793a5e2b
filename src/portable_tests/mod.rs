//! Tests that run on every hosted target and at every SIMD level.
//!
//! They are unit tests because only the library's own test build can override the SIMD level and
//! the search strategy. The submodules use only the public API, so `tests/suite` and `tests/fuzz`
//! include them too.

use std::assert_matches;
use std::vec::Vec;

use fearless_simd::Level;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use somkit::distance::{Cosine, Euclidean, Manhattan};
use somkit::prelude::*;

use self::fuzz_loader::{FIXTURES, check_loaders, with_valid_checksum};
use self::fuzz_search::check_search;
use self::result_hashes::{EXPECTED_HASHES, compute_hashes, compute_map_hashes};
use crate::kernel::SIMD_LEVEL_OVERRIDE;
use crate::kernel::coverage::COVERED;
use crate::search::scan::HAS_FPU;
use crate::search::{FORCED, Strategy};

mod fuzz_loader;
mod fuzz_search;
mod result_hashes;

/// Calls `test` without SIMD (`None`), and then at each level that the CPU supports.
fn for_each_simd_level(mut test: impl FnMut(Option<Level>)) {
    let max_level = Level::new();
    #[allow(unused_mut, reason = "only x86 has intermediate levels")]
    let mut levels: Vec<_> = [None, Some(max_level)].into();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    levels.extend([
        max_level.as_sse2().map(fearless_simd::Simd::level),
        max_level.as_avx2().map(fearless_simd::Simd::level),
    ]);
    for level in levels {
        SIMD_LEVEL_OVERRIDE.set(Some(level));
        test(level);
    }
}

#[test]
fn results_are_bit_identical_at_every_simd_level() {
    for_each_simd_level(|level| {
        assert_eq!(compute_hashes().unwrap(), EXPECTED_HASHES, "{level:?}")
    });
}

#[test]
fn hashed_shapes_cover_every_strategy_and_online_layout() {
    for strategy in Strategy::ALL {
        FORCED.set(Some(strategy));
        assert_eq!(compute_map_hashes().unwrap(), EXPECTED_HASHES[..8], "{strategy:?}");
    }
    let strategies = ["scan", "tree", "PCA tree", "quantized", "PCA quantized"];
    let layouts = ["online tiles", "online boxes", "online PCA"];
    assert_eq!(strategies.len(), Strategy::ALL.len());
    assert_eq!(COVERED.take(), strategies.into_iter().chain(layouts).collect());
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "wasm32"))]
fn the_build_script_detects_hardware_floats() {
    assert_eq!([cfg!(hardware_f32), cfg!(hardware_f64)], [true; 2]);
}

#[test]
fn search_matches_brute_force_on_fuzzed_maps() {
    let repeat_count = std::env::var("SOMKIT_SEEDS").map_or(1, |value| value.parse().unwrap());
    let mut seed = 0;
    let mut check_cases = |case_count: usize| {
        seed += 1;
        let rng = &mut Pcg64::seed_from_u64(seed);
        for case in (0..case_count).cycle().take(case_count * repeat_count) {
            // A 16-byte header, and up to 240 mutations of 8 bytes each.
            let input_len = 16 + 240 * 8 * case / case_count;
            let input: Vec<u8> = (0..input_len).map(|_| rng.random()).collect();
            match case % 5 {
                0 => check_search::<f64, _>(|_| Euclidean, &input),
                1 => check_search::<f32, _>(|_| Manhattan, &input),
                2 => check_search::<f32, _>(|_| Cosine, &input),
                _ => check_search::<f32, _>(|_| Euclidean, &input),
            }
        }
    };
    for_each_simd_level(|level| {
        if level.is_none() {
            for has_fpu in [false, true] {
                HAS_FPU.set(Some(has_fpu));
                check_cases(15);
            }
            return;
        }
        // Force each strategy, because the selector avoids a prefilter on its worst-case inputs.
        for strategy in Strategy::ALL.map(Some).into_iter().chain([None]) {
            FORCED.set(strategy);
            check_cases(if strategy == Some(Strategy::Scan) { 5 } else { 10 });
        }
    });
}

#[test]
fn classifiers_match_scalar_code_at_every_simd_level() -> Result<(), Error> {
    let rng = &mut Pcg64::seed_from_u64(1);
    for (dim, projection_dim, epoch_count) in [(8, 0, 0), (13, 0, 2), (40, 9, 1)] {
        let readings: Vec<i32> = (0..200 * dim).map(|_| rng.random_range(-2..3)).collect();
        let values: Vec<f32> = readings.iter().map(|&reading| reading as f32).collect();
        let mut recipe = Recipe::new(Grid::new(11, 9, Topology::Rect)?);
        recipe.tuning_passes = epoch_count;
        recipe.axes = Some(projection_dim);

        // With only 7 training rows, many prototypes tie or nearly tie.
        let train_rows = Flat::new(&values[..7 * dim], dim)?;
        let model_f32 = DynClassifier::train(&train_rows, &[0, 1, 2, 0, 1, 2, 3], &recipe)?;
        let units = std::vec![1.0; dim];
        let model_i16 = model_f32.quantize::<i16>(&units)?;
        let model_i8 = model_f32.quantize::<i8>(&units)?;
        let predict = |(values, readings): (&[f32], &[i32])| {
            (
                model_f32.classify(values),
                model_f32.class(values),
                model_i16.classify(readings),
                model_i8.classify(readings),
                model_i8.class(readings),
            )
        };

        // The first level is the scalar code.
        let mut scalar_predictions = None;
        for_each_simd_level(|level| {
            let rows = values.chunks(dim).zip(readings.chunks(dim));
            let actual: Vec<_> = rows.map(predict).collect();
            let expected = scalar_predictions.get_or_insert_with(|| actual.clone());
            assert!(*expected == actual, "dim {dim}, level {level:?}");
        });
    }
    Ok(())
}

#[test]
fn fuzzed_files_with_a_valid_checksum_never_panic() {
    let rng = &mut Pcg64::seed_from_u64(0);
    let mut accepted_count = 0;
    for (original, _) in FIXTURES {
        for _ in 0..3000 {
            let mut bytes = original.to_vec();
            for _ in 0..rng.random_range(1..4) {
                let offset = rng.random_range(4..bytes.len());
                let run_len = 1 << rng.random_range(0..4);
                let value = [0, 0x7f, 0x80, 0xff, rng.random()][rng.random_range(0..5)];
                for byte in bytes[offset..].iter_mut().take(run_len) {
                    *byte = value;
                }
            }
            if rng.random_bool(0.1) {
                bytes.truncate(rng.random_range(0..original.len()));
            }
            if check_loaders(&bytes) {
                accepted_count += 1;
            }
        }
    }
    assert!(accepted_count > 1000);
}

#[test]
fn sizes_above_a_limit_are_rejected_without_overflow() -> Result<(), Error> {
    fn is_parameter_error<V>(result: Result<V, Error>, parameter: &str) -> bool {
        matches!(result, Err(Error::Parameter { name, .. }) if name == parameter)
    }
    for (width, height) in [(0, 3), (4097, 4096), (1 << 16, 1 << 16), (usize::MAX, usize::MAX)] {
        assert!(is_parameter_error(Grid::new(width, height, Topology::Rect), "width * height"));
    }
    let max_grid = Grid::new(4096, 4096, Topology::Rect)?;
    for dim in [0, somkit::MAX_FEATURES + 1, usize::MAX] {
        assert!(is_parameter_error(DynSom::<f32>::new(max_grid, dim), "features"));
    }
    for dim in [17, 256, somkit::MAX_FEATURES] {
        assert!(is_parameter_error(DynSom::<f64>::new(max_grid, dim), "nodes * features"));
    }

    // The product of each header's width, height and feature count overflows 32 bits.
    for (original, load) in FIXTURES {
        for shape in [[4096_u32, 4096, 256], [256, 256, 65_536], [u32::MAX; 3], [1 << 31, 2, 4]] {
            let mut bytes = original.to_vec();
            bytes[8..20].copy_from_slice(shape.map(u32::to_le_bytes).as_flattened());
            assert_matches!(load(&with_valid_checksum(&bytes)), Err(Error::Format(_)));
        }
    }
    Ok(())
}
