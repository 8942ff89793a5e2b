//! The streaming anomaly monitor.

use std::array;

use rand::RngExt;
use rand_pcg::Pcg64;
use somkit::prelude::*;
use somkit::{DynMonitor, Phase};

use crate::fuzz_loader::with_valid_checksum;
use crate::support::*;

type SmallMonitor = Monitor<4, 4, 8>;

/// The shift of each channel's mean, in units of that channel's scale.
type Shift = [f64; 8];

const NO_SHIFT: Shift = [0.0; 8];

fn shift_one_channel(channel: usize, amount: f64) -> Shift {
    array::from_fn(|index| if index == channel { amount } else { 0.0 })
}

fn get_channel_scale(channel: usize) -> f64 {
    4_f64.powi(channel as i32 + 1)
}

/// Samples eight channels whose means and scales differ by orders of magnitude.
fn sample_readings(rng: &mut Pcg64, sample_noise: fn(&mut Pcg64) -> f64, shift: Shift) -> [i32; 8] {
    array::from_fn(|channel| {
        let mean = 1e6 * (channel as f64 - 3.0);
        (mean + get_channel_scale(channel) * (sample_noise(rng) + shift[channel])).round() as i32
    })
}

/// Passes `sample_count` samples with normal noise to `monitor`, and returns the fraction that
/// raise an alarm. `get_shift` receives the index of the sample.
fn run_monitor(
    monitor: &mut SmallMonitor,
    rng: &mut Pcg64,
    sample_count: u32,
    get_shift: impl Fn(f64) -> Shift,
) -> f64 {
    let mut alarm_count = 0;
    for time in 0..sample_count {
        if monitor.observe(&sample_readings(rng, sample_normal, get_shift(time.into()))).is_alarm {
            alarm_count += 1;
        }
    }
    f64::from(alarm_count) / f64::from(sample_count)
}

/// Returns a monitor that has been trained and calibrated on unshifted samples.
fn train_monitor(config: Vigilance, rng: &mut Pcg64) -> SmallMonitor {
    let mut monitor = SmallMonitor::new(config);
    while monitor.phase() != Phase::Watching {
        assert!(!monitor.observe(&sample_readings(rng, sample_normal, NO_SHIFT)).is_anomaly);
    }
    monitor
}

#[test]
fn phases_run_in_order_within_the_configured_sample_count() {
    assert!(size_of::<SmallMonitor>() <= 1024);
    for sample_count in [100, 150, 3000, 40_000] {
        let mut monitor = SmallMonitor::new(Vigilance::new(sample_count));
        let rng = &mut make_rng(0);
        let mut phases: Vec<Phase> = (0..sample_count)
            .map(|_| monitor.observe(&sample_readings(rng, sample_normal, NO_SHIFT)).phase)
            .collect();
        phases.dedup();
        assert_eq!(phases, [Phase::Scaling, Phase::Mapping, Phase::Calibrating]);
        assert_eq!(monitor.phase(), Phase::Watching);

        let anomaly = sample_readings(rng, sample_normal, shift_one_channel(5, -20.0));
        let observation = monitor.observe(&anomaly);
        assert!(
            observation.is_alarm && observation.feature == 5,
            "{sample_count}: {observation:?}"
        );
        assert!(Some(observation.score) > monitor.threshold(), "{sample_count}: {observation:?}");
    }
}

#[test]
fn false_alarm_rate_matches_the_configured_rate() {
    for sample_noise in [sample_normal, sample_student_t] {
        for per_million in [10_000, 50_000] {
            let config = Vigilance::new(8000).false_alarms_per_million(per_million);
            let mut monitor = SmallMonitor::new(config);
            let rng = &mut make_rng(1);
            let alarm_count = (0..28_000)
                .filter(|_| monitor.observe(&sample_readings(rng, sample_noise, NO_SHIFT)).is_alarm)
                .count();
            let ratio = alarm_count as f64 / 20_000.0 / (f64::from(per_million) / 1e6);
            assert!((1.0 / 1.5..=1.5).contains(&ratio), "{per_million} per million: {ratio}");
        }
    }
}

#[test]
fn sentinel_burst_during_training_does_not_reduce_sensitivity() {
    let sentinels = [i32::MAX, 9999, i32::MIN, 0].into_iter().cycle();
    for (start, sentinel) in [0, 5, 30, 200, 300, 700, 995].into_iter().zip(sentinels) {
        let mut monitor = SmallMonitor::new(Vigilance::new(1000));
        let rng = &mut make_rng(2);
        for time in 0..1000 {
            let mut readings = sample_readings(rng, sample_normal, NO_SHIFT);
            if (start..start + 3).contains(&time) {
                readings.fill(sentinel);
            }
            monitor.observe(&readings);
        }
        let alarm_rate = run_monitor(&mut monitor, rng, 200, |_| shift_one_channel(2, 10.0));
        assert!(alarm_rate > 0.98, "burst at {start}: {alarm_rate}");
    }
}

#[test]
fn initial_zeros_and_sentinels_on_a_low_noise_channel_do_not_reduce_sensitivity() {
    let mut monitor = SmallMonitor::new(Vigilance::new(1000));
    let rng = &mut make_rng(2);
    for time in 0..1000 {
        let mut readings = sample_readings(rng, sample_normal, NO_SHIFT);
        let level = if time % 7 == 0 { 501 } else { 500 };
        readings[0] = if time % 70 == 69 { -32_768 } else { level };
        if time < 30 {
            readings.fill(0);
        }
        monitor.observe(&readings);
    }
    let mut count_alarms = |channel_2_shift: f64, channel_0_level: i32| {
        let is_alarm = |_: &i32| {
            let shift = shift_one_channel(2, channel_2_shift);
            let mut readings = sample_readings(rng, sample_normal, shift);
            readings[0] = channel_0_level;
            monitor.observe(&readings).is_alarm
        };
        (0..100).filter(is_alarm).count()
    };
    assert!(count_alarms(0.0, 500) < 5);
    assert!(count_alarms(10.0, 500) > 95);
    assert_eq!(count_alarms(0.0, 550), 100);
}

#[test]
fn noiseless_square_wave_channel_is_not_anomalous() {
    for (amplitude, half_period) in [(100, 10), (255, 30), (1000, 50), (60_000, 80)] {
        let mut monitor = SmallMonitor::new(Vigilance::new(3000));
        let rng = &mut make_rng(8);
        let is_alarm = |time: &i32| {
            let mut readings = sample_readings(rng, sample_normal, NO_SHIFT);
            readings[0] = time / half_period % 2 * amplitude;
            monitor.observe(&readings).is_alarm
        };
        assert!((0..5000).filter(is_alarm).count() < 50, "amplitude {amplitude}");
    }
}

#[test]
fn steps_and_ramps_are_reported_in_white_noise_and_in_smooth_signals() {
    for correlation in [0.0_f64, 0.5, 0.9] {
        for (height, ramp_len) in [(8.0, 1.0), (-50.0, 1000.0), (10.0, 5000.0)] {
            let mut monitor = SmallMonitor::new(Vigilance::new(5000));
            let rng = &mut make_rng(3);
            // Channel 3 is a first-order autoregressive process with unit variance.
            let mut noise = 0.0;
            let mut get_alarm_rate = |sample_count: u32, get_fault: &dyn Fn(f64) -> f64| {
                let is_alarm = |&time: &u32| {
                    let innovation = (1.0 - correlation.powi(2)).sqrt() * sample_normal(rng);
                    noise = correlation * noise + innovation;
                    let mut readings = sample_readings(rng, sample_normal, NO_SHIFT);
                    readings[3] = (1000.0 * (noise + get_fault(time.into()))) as i32;
                    monitor.observe(&readings).is_alarm
                };
                (0..sample_count).filter(is_alarm).count() as f64 / f64::from(sample_count)
            };
            get_alarm_rate(5000, &|_| 0.0);
            let false_alarm_rate = get_alarm_rate(2000, &|_| 0.0);
            get_alarm_rate(ramp_len as u32, &|time| height * time / ramp_len);
            let recall = get_alarm_rate(5000, &|_| height);
            let rate_after_repair = get_alarm_rate(2000, &|_| 0.0);
            let case = format!("correlation {correlation}, height {height}");
            assert!(false_alarm_rate < 0.03, "{case}: {false_alarm_rate}");
            assert!(recall > 0.95, "{case}: {recall}");
            assert!(rate_after_repair < 0.03, "{case}: {rate_after_repair}");
        }
    }
}

#[test]
fn drift_is_compensated_only_as_far_as_the_training_data_moved() {
    // Channel 2 moves by 8 during training, and by 6 more in the next 3,000 samples.
    let get_drift = |time: f64| shift_one_channel(2, time / 500.0);
    let get_alarm_rates = |config: Vigilance| {
        let mut monitor = SmallMonitor::new(config);
        let rng = &mut make_rng(3);
        run_monitor(&mut monitor, rng, 4000, get_drift);
        let near = run_monitor(&mut monitor, rng, 3000, |time| get_drift(4000.0 + time));
        run_monitor(&mut monitor, rng, 8000, |time| get_drift(7000.0 + time));
        let far = run_monitor(&mut monitor, rng, 1000, |time| get_drift(15_000.0 + time));
        [near, far]
    };
    let [near, far] = get_alarm_rates(Vigilance::new(4000));
    assert!(near < 0.025 && far > 0.95, "{near}, {far}");
    let [uncompensated, _] = get_alarm_rates(Vigilance::new(4000).drift_samples(0));
    assert!(uncompensated > 0.1, "{uncompensated}");
}

#[test]
fn baseline_distance_shows_the_drift_that_the_score_does_not() {
    let mut monitor = SmallMonitor::new(Vigilance::new(4000));
    let rng = &mut make_rng(9);
    let get_drift = |time: f64| [time / 1000.0; 8];
    run_monitor(&mut monitor, rng, 4000, get_drift);
    let mut score_sums = [0; 3];
    let mut distance_sums = [0; 3];
    for time in 0..3000 {
        let shift = get_drift(4000.0 + time as f64);
        let observation = monitor.observe(&sample_readings(rng, sample_normal, shift));
        score_sums[time / 1000] += observation.score;
        distance_sums[time / 1000] += observation.baseline_distance;
    }
    assert!(distance_sums.is_sorted(), "{distance_sums:?}");
    assert!(distance_sums[2] > 2 * score_sums[2], "{distance_sums:?}, {score_sums:?}");

    let mut uncompensated = train_monitor(Vigilance::new(1000).drift_samples(0), rng);
    for shift in [0.0, 3.0, 500.0] {
        let observation = uncompensated.observe(&sample_readings(rng, sample_normal, [shift; 8]));
        assert_eq!(observation.baseline_distance, observation.score);
    }
}

#[test]
fn cycles_and_switching_modes_are_normal() {
    let patterns: [fn(f64) -> f64; 4] = [
        |time| 5.0 * (std::f64::consts::TAU * time / 1440.0).sin(),
        |time| 50.0 * (std::f64::consts::TAU * time / 9000.0).sin(),
        |time| 300.0 * ((time / 1000.0).floor() % 2.0),
        |time| 1e6 * ((time / 2500.0).floor() % 2.0),
    ];
    for (index, get_level) in patterns.into_iter().enumerate() {
        let mut monitor = SmallMonitor::new(Vigilance::new(10_000));
        let rng = &mut make_rng(10);
        let get_shift = |time: f64| shift_one_channel(0, get_level(time));
        run_monitor(&mut monitor, rng, 10_000, get_shift);
        let alarm_rate = run_monitor(&mut monitor, rng, 10_000, |time| get_shift(10_000.0 + time));
        assert!(alarm_rate < 0.03, "pattern {index}: {alarm_rate}");
        let recall = run_monitor(&mut monitor, rng, 200, |_| shift_one_channel(5, 10.0));
        assert!(recall > 0.95, "pattern {index}: {recall}");
    }
}

#[test]
fn a_mode_that_occurs_once_is_learned_in_any_phase() {
    for height in [10.0, 300.0] {
        for start in [0.0, 100.0, 1000.0, 3000.0, 4600.0] {
            let mut monitor = SmallMonitor::new(Vigilance::new(5000));
            let rng = &mut make_rng(11);
            let mode = shift_one_channel(1, height);
            let period = start..start + 400.0;
            let get_shift = |time| if period.contains(&time) { mode } else { NO_SHIFT };
            run_monitor(&mut monitor, rng, 5000, get_shift);
            // A brief mode has few nodes, so its rate is higher than the overall one.
            let alarm_rate = run_monitor(&mut monitor, rng, 1000, |_| mode);
            assert!(alarm_rate < 0.1, "height {height} at {start}: {alarm_rate}");
            assert!(run_monitor(&mut monitor, rng, 1000, |_| NO_SHIFT) < 0.03);
        }
    }
}

#[test]
fn a_range_sensor_that_often_reads_65535_is_normal_and_stays_sensitive() {
    let mut monitor = SmallMonitor::new(Vigilance::new(5000));
    let rng = &mut make_rng(12);
    let mut count_alarms = |sample_count: u32, range: f64, out_of_range_probability: f64| {
        let is_alarm = |_: &u32| {
            let mut readings = sample_readings(rng, sample_normal, NO_SHIFT);
            let in_range_reading = (range + 10.0 * sample_normal(rng)) as i32;
            readings[0] =
                if rng.random_bool(out_of_range_probability) { 65_535 } else { in_range_reading };
            monitor.observe(&readings).is_alarm
        };
        (0..sample_count).filter(is_alarm).count()
    };
    count_alarms(5000, 1000.0, 0.2);
    assert!(count_alarms(5000, 1000.0, 0.2) < 100);
    assert_eq!(count_alarms(100, 1500.0, 0.0), 100);
}

#[test]
fn scattered_outliers_do_not_displace_the_modes() {
    let mut monitor = SmallMonitor::new(Vigilance::new(6000));
    let rng = &mut make_rng(13);
    let cycle_modes = |time: f64| shift_one_channel((time / 300.0) as usize % 3, 8.0);
    let add_outliers = |time: f64| {
        let mut shift = cycle_modes(time);
        let outlier_index = (time / 200.0) as i32;
        if time % 200.0 == 199.0 {
            shift[outlier_index as usize % 8] += 20.0 * (-1.2_f64).powi(outlier_index);
        }
        shift
    };
    run_monitor(&mut monitor, rng, 6000, add_outliers);
    assert!(run_monitor(&mut monitor, rng, 3000, cycle_modes) < 0.02);
    assert!(run_monitor(&mut monitor, rng, 200, |_| shift_one_channel(6, 8.0)) > 0.95);
}

#[test]
fn grid_neighbors_are_closer_than_other_nodes() -> Result<(), Error> {
    let mut monitor = DynMonitor::new([6, 6], 2, Vigilance::new(5000))?;
    let rng = &mut make_rng(14);
    for _ in 0..5000 {
        monitor.observe(&[rng.random_range(0..1000), rng.random_range(0..1000)])?;
    }
    // Two random points of this square are 521 apart on average.
    let map = monitor.to_map()?;
    let distances = (0..30).map(|node| {
        let [first, second] = [node, node + 6].map(|node| map.node(node));
        (first[0] - second[0]).hypot(first[1] - second[1])
    });
    let mean_distance = distances.sum::<f64>() / 30.0;
    assert!(mean_distance < 350.0, "{mean_distance}");
    Ok(())
}

#[test]
fn alarm_can_require_consecutive_anomalies() {
    let rng = &mut make_rng(4);
    let mut monitor = train_monitor(Vigilance::new(1000).in_a_row(3), rng);
    let alarms = [30.0, 30.0, 0.0, 30.0, 30.0, 30.0, 30.0]
        .map(|shift| monitor.observe(&sample_readings(rng, |_| 0.0, [shift; 8])).is_alarm);
    assert_eq!(alarms, [false, false, false, false, false, true, true]);
}

#[test]
fn modes_get_distinct_nodes_and_a_new_mode_can_be_enrolled() -> Result<(), Error> {
    let mut monitor = SmallMonitor::new(Vigilance::new(6000));
    let rng = &mut make_rng(5);
    let get_mode = |mode: usize| shift_one_channel(mode, 25.0);
    let cycle_modes = |time: f64| get_mode((time / 200.0) as usize % 3);
    assert_parameter_error(monitor.teach(500), "phase");
    run_monitor(&mut monitor, rng, 6000, cycle_modes);
    let nodes =
        [0, 1, 2].map(|mode| monitor.observe(&sample_readings(rng, |_| 0.0, get_mode(mode))).node);
    assert!(nodes[0] != nodes[1] && nodes[1] != nodes[2] && nodes[0] != nodes[2]);
    assert_eq!(run_monitor(&mut monitor, rng, 100, |_| get_mode(6)), 1.0);

    monitor.teach(1000)?;
    assert!(run_monitor(&mut monitor, rng, 3000, |_| get_mode(6)) < 0.02);
    assert!(run_monitor(&mut monitor, rng, 3000, cycle_modes) < 0.02);
    assert_eq!(run_monitor(&mut monitor, rng, 100, |_| get_mode(7)), 1.0);
    Ok(())
}

#[test]
fn enrollment_learns_a_distant_mode_but_not_a_single_outlier() -> Result<(), Error> {
    let rng = &mut make_rng(7);
    let mut monitor = train_monitor(Vigilance::new(5000), rng);
    let initial_threshold = monitor.threshold();
    for _ in 0..10 {
        monitor.teach(32)?;
        run_monitor(&mut monitor, rng, 32, |_| NO_SHIFT);
    }
    assert_eq!(monitor.threshold(), initial_threshold);

    let outlier = shift_one_channel(3, 100.0);
    for mode in [shift_one_channel(1, 20.0), shift_one_channel(4, 5000.0)] {
        monitor.teach(500)?;
        run_monitor(&mut monitor, rng, 500, |time| if time == 490.0 { outlier } else { mode });
        assert!(run_monitor(&mut monitor, rng, 500, |_| mode) < 0.04);
        assert!(run_monitor(&mut monitor, rng, 500, |_| NO_SHIFT) < 0.04);
        assert_eq!(run_monitor(&mut monitor, rng, 100, |_| outlier), 1.0);
    }
    Ok(())
}

#[test]
fn restored_and_runtime_sized_monitors_match_an_uninterrupted_one() -> Result<(), Error> {
    let config = Vigilance::new(300).in_a_row(2);
    let rng = &mut make_rng(6);
    let mut uninterrupted = SmallMonitor::new(config);
    let mut dyn_monitor = DynMonitor::new([4, 4], 8, config)?;
    let mut checkpoint = [0; SmallMonitor::SAVED_LEN];
    uninterrupted.save(&mut checkpoint)?;
    for time in 0..500 {
        let readings = sample_readings(rng, sample_student_t, [f64::from(time / 120 * 9); 8]);
        let mut restored = SmallMonitor::new(Vigilance::new(100));
        restored.restore(&checkpoint)?;
        let expected = uninterrupted.observe(&readings);
        assert_eq!(restored.observe(&readings), expected);
        assert_eq!(dyn_monitor.observe(&readings)?, expected);
        assert_eq!(dyn_monitor.save(&mut [0; 2000])?, restored.save(&mut checkpoint)?);

        let mut corrupted = checkpoint;
        corrupted[time as usize * 2] ^= 4;
        assert!(restored.restore(&corrupted).is_err());
        assert_eq!(restored, uninterrupted);
    }
    Ok(())
}

/// The indices of words in the body of a version 2 checkpoint with 3x3 nodes and 2 features.
mod v2_layout {
    pub const PHASE: usize = 4;
    pub const THRESHOLD: usize = 7;
    /// A feature has a center, a gain, two shifts, a drift offset, and two more words.
    pub const FEATURES: [usize; 2] = [55, 62];
    pub const HITS: usize = 69;
    pub const WEIGHTS: usize = 78;
}

/// Returns the version 2 fixture with some words of its body replaced, and all of those words.
fn patch_version_2_fixture(patches: &[(usize, i32)]) -> (Vec<u8>, Vec<i32>) {
    const HEADER_LEN: usize = 20;
    let mut bytes = include_bytes!("../data/v2/monitor.som").to_vec();
    let (words, _) = bytes[HEADER_LEN..].as_chunks_mut();
    for &(index, value) in patches {
        words[index] = value.to_le_bytes();
    }
    let words = words.iter().copied().map(i32::from_le_bytes).collect();
    (with_valid_checksum(&bytes), words)
}

#[test]
fn version_2_checkpoint_keeps_its_nodes_scales_hits_and_threshold() -> Result<(), Error> {
    use v2_layout::*;
    const ONE: i32 = 1 << 23;
    let trained_and_drifted = [
        (PHASE, Phase::Watching as i32),
        (THRESHOLD, 300),
        (FEATURES[0] + 4, -200 * ONE / 3),
        (WEIGHTS + 3, 150 * ONE),
    ];
    for patches in [&[][..], &trained_and_drifted] {
        let (bytes, words) = patch_version_2_fixture(patches);
        let mut monitor = DynMonitor::from_bytes(&bytes)?;
        assert_eq!(monitor.phase() as i32, words[PHASE]);
        assert_eq!(monitor.threshold().unwrap_or(0).cast_signed(), words[THRESHOLD]);
        assert!(
            monitor.hits().iter().map(|hits| hits.cast_signed()).eq(words[HITS..WEIGHTS].to_vec())
        );

        let map = monitor.to_map()?;
        for (feature, start) in FEATURES.into_iter().enumerate() {
            let [center, gain, pre_shift, post_shift, offset] =
                array::from_fn(|index| f64::from(words[start + index]));
            let scale = 128.0 * (pre_shift + post_shift).exp2() / gain;
            assert_close(&[map.scaler().scales()[feature]], &[scale], 1e-12, "scale");
            for node in 0..9 {
                let weight = f64::from(words[WEIGHTS + 2 * node + feature]);
                let expected = center + scale * (weight + offset) / f64::from(ONE);
                let error = (map.node(node)[feature] - expected).abs() / scale;
                // Compression rounds a distant weight to about a thousandth of its value.
                assert!(error < 1e-3 + 2e-3 * weight.abs() / f64::from(ONE), "{node}: {error}");
            }
        }

        let mut checkpoint = vec![0; bytes.len()];
        assert_eq!(monitor.save(&mut checkpoint)?[4], 3);
        assert_eq!(DynMonitor::from_bytes(&checkpoint)?.to_map()?, map);
        // The fixture needs three more samples to finish its calibration.
        let normal = [0, 1].map(|feature| map.node(0)[feature].round() as i32);
        for _ in 0..4 {
            assert!(!monitor.observe(&normal)?.is_alarm);
        }
        assert!(monitor.observe(&[normal[0] + 1000, normal[1]])?.is_alarm);
    }
    Ok(())
}

#[test]
fn version_2_checkpoint_from_the_scaling_phase_restarts_it() -> Result<(), Error> {
    let (bytes, _) = patch_version_2_fixture(&[(v2_layout::PHASE, Phase::Scaling as i32)]);
    let mut restored = DynMonitor::from_bytes(&bytes)?;
    let mut untrained = DynMonitor::new([3, 3], 2, Vigilance::new(100))?;
    for time in 0..120 {
        let readings = [time * 7 % 31, time * 5 % 17];
        assert_eq!(restored.observe(&readings)?, untrained.observe(&readings)?);
    }
    Ok(())
}

#[test]
fn exported_map_agrees_with_the_monitor() -> Result<(), Error> {
    let rng = &mut make_rng(7);
    let mut monitor = train_monitor(Vigilance::new(3000).drift_samples(0), rng);
    let map = monitor.to_map()?;
    for channel in 0..8 {
        assert!((map.scaler().scales()[channel] / get_channel_scale(channel) - 1.0).abs() < 0.25);
    }
    assert!(map.u_matrix().iter().all(|&height| height > 0.1));
    assert!(monitor.hits().iter().sum::<u32>() > 2400);

    let readings = sample_readings(rng, sample_normal, [1.0; 8]);
    let observation = monitor.observe(&readings);
    let bmu = map.nearest(&readings.map(f64::from))?;
    assert_eq!(observation.node, bmu.node);
    assert!((f64::from(observation.score) / 128.0 - bmu.distance).abs() < 0.05);
    Ok(())
}

#[test]
fn held_out_digit_class_scores_higher_than_the_trained_classes() -> Result<(), Error> {
    let train_set = load_dataset("digits-train.csv");
    let test_set = load_dataset("digits-test.csv");
    let mut auc_sum = 0.0;
    for held_out in 0..10 {
        let labeled_rows = train_set.rows.iter().zip(&train_set.classes);
        let normal_rows: Vec<_> = labeled_rows.filter(|&(_, &class)| class != held_out).collect();
        let mut monitor = DynMonitor::new([9, 9], 64, Vigilance::new(normal_rows.len() as u32))?;
        for (row, _) in normal_rows {
            monitor.observe(&to_readings(row, 1.0))?;
        }

        let mut normal_scores = Vec::new();
        let mut anomaly_scores = Vec::new();
        for (row, &class) in test_set.rows.iter().zip(&test_set.classes) {
            let score = monitor.observe(&to_readings(row, 1.0))?.score;
            if class == held_out {
                anomaly_scores.push(score);
            } else {
                normal_scores.push(score);
            }
        }
        // The ROC AUC is the fraction of (normal, anomaly) pairs that are in the correct order.
        let ordered_pair_count: usize = anomaly_scores
            .iter()
            .map(|anomaly| normal_scores.iter().filter(|&normal| normal < anomaly).count())
            .sum();
        auc_sum += ordered_pair_count as f64 / (normal_scores.len() * anomaly_scores.len()) as f64;
    }
    let mean_auc = auc_sum / 10.0;
    assert!(mean_auc > 0.8, "{mean_auc}");
    Ok(())
}

#[test]
fn invalid_settings_give_parameter_errors() {
    let valid = Vigilance::new(100);
    for (size, config, parameter) in [
        ([4, 4], Vigilance::new(99), "samples"),
        ([4, 4], valid.false_alarms_per_million(0), "false_alarms_per_million"),
        ([4, 4], valid.in_a_row(0), "in_a_row"),
        ([4, 4], valid.drift_samples(5), "drift_samples"),
        ([2, 4], valid, "width * height"),
        ([usize::MAX, 4], valid, "width * height"),
    ] {
        assert_parameter_error(DynMonitor::new(size, 2, config), parameter);
    }

    // The storage for 2 features and 16 nodes.
    const WORD_COUNT: usize = 55 + 8 * 2 + 16 * 3;
    assert_parameter_error(DynMonitor::in_words([0; WORD_COUNT - 1], [4, 4], 2, valid), "words");
    assert!(DynMonitor::in_words([0; WORD_COUNT], [4, 4], 2, valid).is_ok());
}
