//! Example firmware. It classifies smartwatch readings with models in flash, runs an anomaly
//! detector on them, and trains a small SOM.
//!
//! It prints hashes of its results, which must be identical on every board and on the host.

#![cfg_attr(target_os = "none", no_std, no_main)]

#[allow(dead_code, clippy::all, reason = "generated")]
#[rustfmt::skip]
#[path = "../model/model.rs"]
mod model;

use core::ops::Range;

use model::{
    CLASS_NAMES, FEATURES, FINGERPRINT_I8, MODEL_F32, MODEL_I8, MODEL_I16, SELF_TESTS, UNITS,
};
#[cfg(target_os = "none")]
use semihosting::println;
use somkit::Samples;
use somkit::analysis::{Histogram, Voters};
use somkit::prelude::*;

/// Simulates the sensor. Each row is little-endian `i32`s: the counts, and then the true class.
static TEST_ROWS: &[[[u8; 4]; FEATURES + 1]] =
    include_bytes!("../model/test-rows.bin").as_chunks().0.as_chunks().0;

/// Simulates a flash slot that holds a model update.
static UPDATE_SLOT: &[u8] = include_bytes!("../model/model-i8.som");

/// Returns a row as raw sensor counts, which the integer models take.
fn read_counts(row: usize) -> [i32; FEATURES] {
    core::array::from_fn(|feature| i32::from_le_bytes(TEST_ROWS[row][feature]))
}

/// Returns a row in physical units, which the `f32` model takes.
fn read_floats(row: usize) -> [f32; FEATURES] {
    let counts = read_counts(row);
    core::array::from_fn(|feature| counts[feature] as f32 * UNITS[feature])
}

/// A multiplicative hash, for comparing results between targets.
fn hash_words(words: impl IntoIterator<Item = u64>) -> u64 {
    words
        .into_iter()
        .fold(0, |hash, word| (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

fn hash_f32s(values: &[f32]) -> u64 {
    hash_words(values.iter().map(|value| value.to_bits().into()))
}

fn hash_f64s(values: &[f64]) -> u64 {
    hash_words(values.iter().map(|value| value.to_bits()))
}

fn run_classifiers() -> Result<(), Error> {
    for (floats, counts, expected) in &SELF_TESTS {
        let actual = [MODEL_F32.class(floats)?, MODEL_I16.class(counts)?, MODEL_I8.class(counts)?];
        assert_eq!(actual, *expected);
    }
    let prediction = MODEL_I8.classify(&read_counts(0))?;
    let class_name = CLASS_NAMES[usize::from(prediction.class)];
    println!("the first row is {class_name}, with a margin of {}", prediction.margin);

    evaluate_model("f32", |row| {
        let prediction = MODEL_F32.classify(&read_floats(row))?;
        Ok((prediction.class, prediction.margin.to_bits()))
    })?;
    evaluate_model("i16", |row| {
        let prediction = MODEL_I16.classify(&read_counts(row))?;
        Ok((prediction.class, prediction.margin))
    })?;
    evaluate_model("i8", |row| {
        let prediction = MODEL_I8.classify(&read_counts(row))?;
        Ok((prediction.class, prediction.margin))
    })?;

    let updated_model = ClassifierView::<i8, FEATURES>::new(UPDATE_SLOT, Some(FINGERPRINT_I8))?;
    evaluate_model("view", |row| {
        let score = updated_model.score(&read_counts(row))?;
        Ok((score.class, score.distance))
    })
}

/// Prints a model's accuracy on the test rows, and a hash of its results.
///
/// `predict` returns a row's class, and the bits of a margin or distance to include in the hash.
fn evaluate_model(
    name: &str,
    predict: impl Fn(usize) -> Result<(u16, u32), Error>,
) -> Result<(), Error> {
    let mut correct_count = 0_u32;
    let mut hash = 0;
    for (row, [.., true_class]) in TEST_ROWS.iter().enumerate() {
        let (class, extra_bits) = predict(row)?;
        if i32::from(class) == i32::from_le_bytes(*true_class) {
            correct_count += 1;
        }
        hash = hash_words([hash, class.into(), extra_bits.into()]);
    }
    println!("{name}: {correct_count} of {} right, answers {hash:016x}", TEST_ROWS.len());
    Ok(())
}

/// Trains a monitor on eight unlabeled channels, restores it after a simulated reset, and then
/// detects a fault in one channel.
#[inline(never)]
fn run_monitor() -> Result<(), Error> {
    type SensorMonitor = Monitor<4, 4, 8>;
    const CONFIG: Vigilance = Vigilance::new(600).in_a_row(3);
    const RESET_TICK: usize = 333;
    const FAULT_TICK: usize = 700;
    const TICK_COUNT: usize = 720;
    const FAULTY_CHANNEL: usize = 5;
    const FAULT_OFFSET: i32 = 100_000;
    /// The third consecutive anomaly raises the alarm.
    const ALARM_TICK: usize = FAULT_TICK + 2;

    let mut monitor = SensorMonitor::new(CONFIG);
    let mut hash = 0;
    let mut first_alarm = None;
    for tick in 0..TICK_COUNT {
        if tick == RESET_TICK {
            let mut checkpoint = [0; SensorMonitor::SAVED_LEN];
            monitor.save(&mut checkpoint)?;
            monitor = SensorMonitor::new(CONFIG);
            monitor.restore(&checkpoint)?;
        }
        // A prime stride shuffles the rows.
        let counts = read_counts(tick * 101 % TEST_ROWS.len());
        let mut sample: [i32; 8] = core::array::from_fn(|channel| counts[channel]);
        if tick >= FAULT_TICK {
            sample[FAULTY_CHANNEL] += FAULT_OFFSET;
        }

        let observation = monitor.observe(&sample);
        hash = hash_words([hash, observation.score.into(), observation.node as u64]);
        hash = hash_words([hash, observation.baseline_distance.into(), observation.feature as u64]);
        if observation.is_alarm && first_alarm.is_none() {
            first_alarm = Some((tick, observation.feature));
        }
    }
    assert_eq!(first_alarm, Some((ALARM_TICK, FAULTY_CHANNEL)));
    println!(
        "monitor: an alarm at sample {ALARM_TICK}, on channel {FAULTY_CHANNEL}; answers {hash:016x}"
    );
    Ok(())
}

/// A map of the mean acceleration along three axes, which are the first three features.
type AccelerationSom = Som<f32, 6, 4, 3>;

/// The accelerations of every fourth test row, read from flash on demand.
struct AccelerationSamples;

impl AccelerationSamples {
    const ROW_STRIDE: usize = 4;
}

impl Samples<f32> for AccelerationSamples {
    type Row = [f32; 3];

    fn count(&self) -> usize {
        TEST_ROWS.len() / Self::ROW_STRIDE
    }

    fn features(&self) -> usize {
        3
    }

    fn read(&self, rows: Range<usize>, buffer: &mut [f32]) -> Result<(), Error> {
        for (row, sample) in rows.zip(buffer.chunks_exact_mut(3)) {
            sample.copy_from_slice(&read_floats(Self::ROW_STRIDE * row)[..3]);
        }
        Ok(())
    }
}

#[inline(never)]
fn train_batch(som: &mut AccelerationSom) -> Result<(), Error> {
    let workspace = &mut Workspace::new();
    som.fit(&AccelerationSamples, &Batch::new(8), workspace)?;
    println!("batch map {:016x}", hash_f32s(som.weights()));
    let sdh = som.sdh(&AccelerationSamples, 3, workspace)?;
    println!("batch SDH {:016x}", hash_f64s(sdh.values()));
    Ok(())
}

/// Continues training one sample at a time, which needs no workspace.
#[inline(never)]
fn train_online(som: &mut AccelerationSom) -> Result<(), Error> {
    const STEP_COUNT: u64 = 100;
    let plan = Online::new(STEP_COUNT).radius(1.0);
    let mut histogram = Histogram::new(som, Voters::Nearest(3))?;
    for step in 0..STEP_COUNT {
        let [x, y, z, ..] = read_floats(7 * step as usize % TEST_ROWS.len());
        let sample = [x, y, z];
        histogram.add_ranked(&som.nearest_units::<3>(&sample)?, 0.0)?;
        som.learn(&sample, &plan, step)?;
    }
    println!("online map {:016x}", hash_f32s(som.weights()));
    println!("streamed SDH {:016x}", hash_f64s(histogram.sdh().values()));
    println!("U-matrix {:016x}", hash_f32s(som.u_matrix().values()));
    Ok(())
}

fn run() -> Result<(), Error> {
    run_classifiers()?;
    run_monitor()?;
    let mut som = Som::new(Topology::Hex);
    train_batch(&mut som)?;
    train_online(&mut som)
}

#[cfg(target_os = "none")]
#[cfg_attr(target_arch = "arm", cortex_m_rt::entry)]
#[cfg_attr(target_arch = "riscv32", riscv_rt::entry)]
fn start() -> ! {
    let result = run().inspect_err(|error| println!("error: {error}"));
    semihosting::process::exit(if result.is_ok() { 0 } else { 1 })
}

#[cfg(not(target_os = "none"))]
fn main() -> Result<(), Error> {
    run()
}
