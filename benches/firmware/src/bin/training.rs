//! Measures the instructions and stack that training and querying an 8x8x8 map take under QEMU, and
//! compares them with the C baselines in `training.c`.

#![no_std]
#![no_main]

use core::hint::black_box;

use semihosting::println;
use somkit::prelude::*;
use somkit::schedule::Geometric;
use somkit_firmware_bench::iter_test_rows;
use somkit_firmware_bench::measure::{InstructionCounter, measure_stack_words};

// These must match `training.c`.
const SIDE: usize = 8;
const NODE_COUNT: usize = SIDE * SIDE;
const FEATURE_COUNT: usize = 8;
const ROW_COUNT: usize = 256;
const SDH_SMOOTHING: usize = 4;

const MAX_STACK_WORDS: usize = 1000;

type Row = [f32; FEATURE_COUNT];
type BenchSom = Som<f32, SIDE, SIDE, FEATURE_COUNT>;

unsafe extern "C" {
    safe fn c_load_codebook(codebook: &[[Row; SIDE]; SIDE]);
    safe fn c_find_bmu(row: &Row) -> u32;
    safe fn c_train_online_step(row: &Row, step: u32);
    safe fn c_train_batch_epoch(rows: &[Row; ROW_COUNT]);
    safe fn c_compute_u_matrix(u_matrix: &mut [f32; NODE_COUNT]);
    safe fn c_compute_sdh(rows: &[Row; ROW_COUNT], sdh: &mut [f32; NODE_COUNT]);
}

/// Returns the leading features of every second smartwatch row, standardized.
fn load_standardized_rows() -> Result<[Row; ROW_COUNT], Error> {
    let mut rows = [[0.0; FEATURE_COUNT]; ROW_COUNT];
    for (row, counts) in rows.iter_mut().zip(iter_test_rows().step_by(2)) {
        *row = core::array::from_fn(|feature| counts[feature] as f32);
    }
    let scaler = Scaler::standard(&rows)?;
    for row in &mut rows {
        *row = scaler.transform(row)?;
    }
    Ok(rows)
}

/// Measures operations in somkit and in C, each starting from the same trained map.
struct Comparison<'a> {
    counter: &'a InstructionCounter,
    trained_som: &'a BenchSom,
}

impl Comparison<'_> {
    /// Prints both instruction counts divided by `unit_count`, and somkit's stack usage.
    fn report_cost(
        &self,
        name: &str,
        unit_count: usize,
        run_somkit: &mut dyn FnMut(&mut BenchSom),
        run_c: &dyn Fn(),
    ) {
        let mut som = self.trained_som.clone();
        let mut somkit_total = 0;
        let mut measure_somkit =
            || somkit_total = self.counter.measure(&mut || run_somkit(&mut som));
        // `black_box` prevents inlining, which would hide the stack usage.
        let measure_somkit = black_box::<&mut dyn FnMut()>(&mut measure_somkit);
        let stack_bytes = 4 * measure_stack_words::<MAX_STACK_WORDS>(measure_somkit);

        c_load_codebook(self.trained_som.nodes());
        let c_total = self.counter.measure(&mut || run_c());

        let topology = self.trained_som.grid().topology();
        let somkit_cost = somkit_total / unit_count as u64;
        let c_cost = c_total / unit_count as u64;
        println!(
            "{topology:?} {name:8} somkit {somkit_cost:9}, {stack_bytes:4} B of stack; C, on a plane {c_cost:7}"
        );
    }
}

fn run() -> Result<(), Error> {
    let rows = &load_standardized_rows()?;
    let counter = InstructionCounter::start();
    let workspace = &mut Workspace::new();
    let online_plan = Online::new(ROW_COUNT as u64)
        .radius(Geometric { start: 2.0, end: 0.65 })
        .rate(Geometric { start: 0.1, end: 0.02 });

    for topology in [Topology::Rect, Topology::Hex, Topology::RectTorus, Topology::HexTorus] {
        let mut trained_som = BenchSom::new(topology);
        trained_som.fit(rows, &Batch::default(), workspace)?;
        let comparison = Comparison { counter: &counter, trained_som: &trained_som };

        comparison.report_cost(
            "nearest",
            ROW_COUNT,
            &mut |som| {
                for row in rows {
                    _ = black_box(som.nearest(row));
                }
            },
            &|| {
                for row in rows {
                    c_find_bmu(row);
                }
            },
        );
        comparison.report_cost(
            "learn",
            ROW_COUNT,
            &mut |som| {
                for (row, step) in rows.iter().zip(0..) {
                    _ = som.learn(row, &online_plan, step);
                }
            },
            &|| {
                for (row, step) in rows.iter().zip(0..) {
                    c_train_online_step(row, step);
                }
            },
        );
        let epoch_plan = Batch::new(1).radius(2.0);
        comparison.report_cost(
            "epoch",
            ROW_COUNT,
            &mut |som| _ = som.train(rows, &epoch_plan, .., workspace),
            &|| c_train_batch_epoch(rows),
        );
        comparison.report_cost(
            "sdh",
            ROW_COUNT,
            &mut |som| _ = black_box(&som.sdh(rows, SDH_SMOOTHING, workspace)),
            &|| c_compute_sdh(rows, &mut [0.0; NODE_COUNT]),
        );
        comparison.report_cost("u_matrix", 1, &mut |som| _ = black_box(&som.u_matrix()), &|| {
            c_compute_u_matrix(&mut [0.0; NODE_COUNT])
        });
        // There is no C baseline for a whole fit.
        comparison.report_cost(
            "fit",
            1,
            &mut |som| _ = som.fit(rows, &Batch::default(), workspace),
            &|| (),
        );
    }
    Ok(())
}

#[cortex_m_rt::entry]
fn start() -> ! {
    semihosting::process::exit(if run().is_ok() { 0 } else { 1 })
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    semihosting::process::abort()
}
