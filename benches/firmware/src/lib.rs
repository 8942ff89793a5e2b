//! Inputs and measurement tools for the Cortex-M benchmarks.

#![no_std]

pub mod measure;

/// The smartwatch models of the firmware example.
#[allow(clippy::all, reason = "generated")]
#[rustfmt::skip]
#[path = "../../../examples/firmware/model/model.rs"]
pub mod model;

use model::FEATURES;

/// Each row is little-endian `i32`s: the counts, and then the true class.
static TEST_ROWS: &[[[u8; 4]; FEATURES + 1]] =
    include_bytes!("../../../examples/firmware/model/test-rows.bin").as_chunks().0.as_chunks().0;

/// Iterates over the smartwatch test rows, as integer counts.
pub fn iter_test_rows() -> impl ExactSizeIterator<Item = [i32; FEATURES]> {
    TEST_ROWS.iter().map(|[counts @ .., _]| counts.map(i32::from_le_bytes))
}

/// Simulates eight noisy channels of a machine that switches among three operating modes every 64
/// ticks.
#[inline(never)]
pub fn simulate_readings(tick: u32) -> [i32; 8] {
    let mut hash = tick;
    let mode = [0, 1, 0, 2][(tick >> 6) as usize % 4];
    let mut readings = [0; 8];
    for (channel, reading) in (1..).zip(core::hint::black_box(&mut readings[..])) {
        hash = (hash ^ (hash >> 15)).wrapping_add(0x9e37_79b9).wrapping_mul(0x85eb_ca6b);
        let noise = (hash >> 22) as i32;
        *reading = noise + 2000 * (mode * channel % 4);
        core::hint::black_box(());
    }
    readings
}
