//! Checks the worst-case instruction counts that `docs/firmware.md` states, and prints the measured
//! counts beside them. The exit status is 1 if a bound is exceeded.

#![no_std]
#![no_main]

use core::hint::black_box;

use semihosting::println;
use somkit::prelude::*;
use somkit_firmware_bench::measure::InstructionCounter;
use somkit_firmware_bench::model::{FEATURES, MODEL_I8};
use somkit_firmware_bench::{iter_test_rows, simulate_readings};

const MAX_FEATURE_COUNT: usize = 64;
const MAX_MODEL_BYTES: usize = 5000;

/// The instruction bound per sample of a 4x4x8 monitor. It applies to the worst sample at
/// `opt-level = 3`, and to the mean when optimizing for size.
const MAX_MONITOR_INSTRUCTIONS: u64 = 4000;

/// The reflected CRC-32 polynomial.
const CRC_POLYNOMIAL: u32 = 0xedb8_8320;

/// The shapes for which a worst-case model is generated.
const SYNTHETIC_SHAPES: [Shape; 8] = [
    Shape { features: 1, axes: 0, nodes: 2 },
    Shape { features: 3, axes: 3, nodes: 200 },
    Shape { features: 7, axes: 7, nodes: 9 },
    Shape { features: 63, axes: 1, nodes: 2 },
    Shape { features: 64, axes: 16, nodes: 4 },
    Shape { features: 63, axes: 15, nodes: 100 },
    Shape { features: 16, axes: 16, nodes: 200 },
    Shape { features: 63, axes: 0, nodes: 50 },
];

/// A classifier's dimensions. `axes` is the projection dimension, or 0 for no projection.
#[derive(Clone, Copy, Debug)]
struct Shape {
    features: usize,
    axes: usize,
    nodes: usize,
}

impl Shape {
    fn prototype_dim(self) -> usize {
        if self.axes == 0 { self.features } else { self.axes }
    }

    /// Returns the instruction bound of `class`.
    fn class_bound(self) -> u64 {
        let scaling = 70 * self.features;
        let projection = self.axes * (100 + 8 * self.features);
        let search = self.nodes * (150 + 11 * self.prototype_dim());
        (500 + scaling + projection + search) as u64
    }

    /// Returns the instruction bound of `classify` and `score`.
    fn classify_bound(self) -> u64 {
        2 * self.class_bound() + 500
    }

    /// Encodes the slowest `i8` model of this shape into `buffer`, as `docs/format.md` specifies.
    ///
    /// All prototypes are equal, so none can be abandoned early. Their node indices descend and
    /// their classes alternate, so each one wins the tie and updates the margin.
    fn encode_worst_case_model(self, buffer: &mut [u8]) -> &[u8] {
        let mut len = 0;
        let mut append = |bytes: &[u8]| {
            buffer[len..][..bytes.len()].copy_from_slice(bytes);
            len += bytes.len();
        };

        // The header: format version 2, with an n x 1 grid.
        append(b"SOMK\x02\x01\x01\x00");
        let is_calibrated = 1;
        let threshold = 0;
        let fingerprint = 0;
        let clip_limit = 100;
        for word in
            [self.nodes, 1, self.features, is_calibrated, threshold, fingerprint, clip_limit]
        {
            append(&(word as u32).to_le_bytes());
        }
        let projection_shift = 7;
        let bytes_per_label = 4;
        append(&[self.axes as u8, projection_shift, bytes_per_label, 0]);

        // Each feature's center and gain are 1, and its shifts are 0.
        for _ in 0..self.features {
            append(&[1, 0, 0, 0, 1, 0, 0, 0]);
        }
        // Each axis's reconstruction gain is 2^16.
        for _ in 0..self.axes {
            append(&[0, 0, 1, 0]);
        }
        // Each prototype's node index and class.
        for node in (0..self.nodes).rev() {
            append(&[node as u8, 0, node as u8 % 2, 0]);
        }
        // The projection matrix and the prototypes.
        for _ in 0..self.axes * self.features + self.nodes * self.prototype_dim() {
            append(&[130]);
        }

        let checksum = compute_crc32(&buffer[..len]).to_le_bytes();
        buffer[len..][..checksum.len()].copy_from_slice(&checksum);
        &buffer[..len + checksum.len()]
    }
}

fn compute_crc32(bytes: &[u8]) -> u32 {
    let mut crc = u32::MAX;
    for &byte in bytes {
        crc ^= u32::from(byte);
        for _ in 0..8 {
            crc = if crc & 1 == 1 { (crc >> 1) ^ CRC_POLYNOMIAL } else { crc >> 1 };
        }
    }
    !crc
}

/// Returns whether every call is within its bound, for each of `samples`.
///
/// Each sample is truncated to the model's feature count, and `to_readings` converts that slice to
/// the model's input type.
fn check_classifier<C: Classify<Weight = i8>>(
    counter: &InstructionCounter,
    model: &C,
    samples: impl Iterator<Item = [i32; MAX_FEATURE_COUNT]>,
    to_readings: fn(&[i32]) -> &C::Readings,
) -> bool {
    let shape = Shape {
        features: model.features(),
        axes: model.axes().unwrap_or(0),
        nodes: model.grid().nodes(),
    };
    let mut max_class_cost = 0;
    let mut max_classify_cost = 0;
    for sample in samples {
        let readings = to_readings(&sample[..shape.features]);
        let class_cost = counter.measure(&mut || _ = black_box(model.class(readings)));
        let classify_cost = counter.measure(&mut || _ = black_box(model.classify(readings)));
        let score_cost = counter.measure(&mut || _ = black_box(model.score(readings)));
        max_class_cost = max_class_cost.max(class_cost);
        max_classify_cost = max_classify_cost.max(classify_cost).max(score_cost);
    }
    let class_bound = shape.class_bound();
    let classify_bound = shape.classify_bound();
    println!(
        "{shape:?}: [{max_class_cost}, {max_classify_cost}] of [{class_bound}, {classify_bound}]"
    );
    max_class_cost <= class_bound && max_classify_cost <= classify_bound
}

/// Returns whether a monitor is within its bound, during training and for as many samples after it.
fn check_monitor(counter: &InstructionCounter) -> bool {
    const TRAINING_SAMPLE_COUNT: u32 = 2000;
    let mut monitor = Monitor::<4, 4, 8>::new(Vigilance::new(TRAINING_SAMPLE_COUNT));
    let mut training_total = 0;
    let mut detection_total = 0;
    let mut max_cost = 0;
    for tick in 0..2 * TRAINING_SAMPLE_COUNT {
        let readings = simulate_readings(tick);
        let cost = counter.measure(&mut || _ = black_box(monitor.observe(&readings)));
        if tick < TRAINING_SAMPLE_COUNT {
            training_total += cost;
        } else {
            detection_total += cost;
        }
        max_cost = max_cost.max(cost);
    }
    let training_mean = training_total / u64::from(TRAINING_SAMPLE_COUNT);
    let detection_mean = detection_total / u64::from(TRAINING_SAMPLE_COUNT);
    println!(
        "monitor: {training_mean} while learning, {detection_mean} while watching, {max_cost} at worst"
    );
    let checked_cost = if env!("OPT_LEVEL") == "3" { max_cost } else { training_mean };
    checked_cost <= MAX_MONITOR_INSTRUCTIONS
}

/// Iterates over constant samples, from zero to the limits of `i32`.
fn iter_extreme_samples() -> impl Iterator<Item = [i32; MAX_FEATURE_COUNT]> {
    [0, 99, -99, 60_000, i32::MIN, i32::MAX].into_iter().map(|value| [value; MAX_FEATURE_COUNT])
}

/// Iterates over smartwatch rows, in each of which a different feature is saturated.
fn iter_saturated_samples() -> impl Iterator<Item = [i32; MAX_FEATURE_COUNT]> {
    iter_test_rows().take(FEATURES).enumerate().map(|(saturated_feature, row)| {
        core::array::from_fn(|feature| {
            if feature == saturated_feature { i32::MAX } else { row[feature % FEATURES] }
        })
    })
}

#[cortex_m_rt::entry]
fn start() -> ! {
    let counter = InstructionCounter::start();
    let mut all_passed = check_monitor(&counter);

    let samples = iter_saturated_samples().chain(iter_extreme_samples());
    all_passed &= check_classifier(&counter, &MODEL_I8, samples, |row| row.try_into().unwrap());

    for shape in SYNTHETIC_SHAPES {
        let buffer = &mut [0; MAX_MODEL_BYTES];
        let bytes = shape.encode_worst_case_model(buffer);
        let view = ClassifierView::<i8, MAX_FEATURE_COUNT>::new(black_box(bytes), None);
        all_passed &= view
            .is_ok_and(|view| check_classifier(&counter, &view, iter_extreme_samples(), |row| row));
    }
    semihosting::process::exit(if all_passed { 0 } else { 1 })
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    semihosting::process::abort()
}
