//! Counts the instructions, not cycles, that classifying a smartwatch row takes under QEMU.

#![no_std]
#![no_main]

use core::hint::black_box;

use semihosting::println;
use somkit::Classify;
use somkit_firmware_bench::iter_test_rows;
use somkit_firmware_bench::measure::InstructionCounter;
use somkit_firmware_bench::model::{FEATURES, MODEL_F32, MODEL_I8, MODEL_I16, UNITS};

/// A call to measure. It receives the same row as integer counts and as floats.
type Operation<'a> = &'a dyn Fn(&[i32; FEATURES], &[f32; FEATURES]) -> Option<u32>;

#[cortex_m_rt::entry]
fn start() -> ! {
    let counter = InstructionCounter::start();
    let report_cost = |name: &str, operation: Operation<'_>| {
        let mut total_cost = 0;
        let mut max_cost = 0;
        for counts in iter_test_rows() {
            let floats = core::array::from_fn(|feature| counts[feature] as f32 * UNITS[feature]);
            let cost = counter.measure(&mut || _ = black_box(operation(&counts, &floats)));
            total_cost += cost;
            max_cost = max_cost.max(cost);
        }
        let mean_cost = total_cost / iter_test_rows().len() as u64;
        println!("{name:14} mean {mean_cost:6} worst {max_cost:6}");
    };
    if cfg!(target_abi = "eabihf") {
        report_cost("class f32", &|_, floats| MODEL_F32.class(floats).ok().map(u32::from));
        report_cost("classify f32", &|_, floats| {
            black_box(MODEL_F32.classify(floats)).ok().map(|_| 0)
        });
    }
    report_cost("class i8", &|counts, _| MODEL_I8.class(counts).ok().map(u32::from));
    report_cost("classify i8", &|counts, _| black_box(MODEL_I8.classify(counts)).ok().map(|_| 0));
    report_cost("score i8", &|counts, _| black_box(MODEL_I8.score(counts)).ok().map(|_| 0));
    report_cost("class i16", &|counts, _| MODEL_I16.class(counts).ok().map(u32::from));
    report_cost("classify i16", &|counts, _| black_box(MODEL_I16.classify(counts)).ok().map(|_| 0));
    semihosting::process::exit(0)
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    semihosting::process::abort()
}
