//! A minimal program for measuring code size and stack usage.
//!
//! It runs one integer inference or, with the `monitor` feature, a monitor's whole training. It
//! links only if no panic is reachable. Its exit status is the stack usage of one call, in words.

#![no_std]
#![no_main]

use core::hint::black_box;

use somkit::analysis::{Histogram, Voters};
use somkit::prelude::*;
use somkit_firmware_bench::measure::measure_stack_words;
use somkit_firmware_bench::model::{FEATURES, MODEL_I8};
use somkit_firmware_bench::simulate_readings;

/// The limit of the stack measurement. The result must fit in an 8-bit exit status.
const MAX_STACK_WORDS: usize = 250;

#[inline(never)]
fn run_inference(counts: &[i32; FEATURES]) {
    if cfg!(feature = "panics") {
        // This bounds check is a positive control: it must make linking fail.
        black_box(counts[black_box(0)]);
    }
    if !cfg!(any(feature = "no-model", feature = "monitor")) {
        let _ = black_box(MODEL_I8.classify(counts));
    }
    black_box(counts);
}

#[inline(never)]
fn observe_sample(monitor: &mut Monitor<4, 4, 8>, readings: &[i32; 8]) {
    black_box(monitor.observe(readings));
}

/// Calls the other APIs that must be panic-free: the map operations that need no workspace, and a
/// classifier that is loaded at run time.
fn call_panic_free_apis() -> Result<(), Error> {
    let mut som = const { Som::<f32, 4, 4, 8>::new(Topology::Rect) };
    let som = black_box(&mut som);
    let sample = black_box([0.0; 8]);
    let mut histogram = Histogram::new(&*som, Voters::Nearest(3))?;
    black_box(som.nearest(&sample)?);
    som.learn(&sample, &Online::new(1000), black_box(0))?;
    histogram.add_ranked(&som.nearest_units::<3>(&sample)?, black_box(0.0))?;
    black_box((som.u_matrix(), &histogram));

    let model_bytes = black_box(&[0xff_u8; 64][..]);
    let counts = black_box(&[0; FEATURES][..]);
    let view = ClassifierView::<i8, FEATURES>::new(model_bytes, black_box(None))?;
    black_box((view.class(counts)?, view.classify(counts)?, view.score(counts)?));
    black_box(view.classify_masked(counts, black_box(&[false; FEATURES]))?);
    Ok(())
}

#[cortex_m_rt::entry]
fn start() -> ! {
    if cfg!(feature = "panic-free-apis") {
        _ = black_box(call_panic_free_apis());
    }
    let stack_words = if cfg!(feature = "monitor") {
        static mut MONITOR: Monitor<4, 4, 8> = Monitor::new(Vigilance::new(500));
        // SAFETY: `start` runs once, and nothing else refers to `MONITOR`.
        let monitor = unsafe { &mut *black_box(&raw mut MONITOR) };
        let mut max_words = 0;
        for tick in 0..black_box(600) {
            let readings = simulate_readings(tick);
            let words =
                measure_stack_words::<MAX_STACK_WORDS>(|| observe_sample(monitor, &readings));
            max_words = max_words.max(words);
        }
        max_words
    } else {
        // Link the simulator into the baseline too, so that it does not count as the monitor's
        // code.
        black_box(&simulate_readings(black_box(0)));
        let counts = black_box([0; FEATURES]);
        measure_stack_words::<MAX_STACK_WORDS>(|| run_inference(&counts))
    };
    semihosting::process::exit(stack_words as i32)
}

/// Refers to an undefined symbol, so that linking fails if a panic is reachable.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unsafe extern "C" {
        safe fn a_panic_is_reachable() -> !;
    }
    a_panic_is_reachable()
}
