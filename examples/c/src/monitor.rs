//! The anomaly detection functions, which wrap a [`DynMonitor`] in caller-provided storage.

use somkit_rs::{DynMonitor, Vigilance, Watch};

use crate::handle::Handle;
use crate::pointer::{borrow_slice, borrow_slice_mut, require_non_null};
use crate::status::{Status, run_with_status};

/// `somkit_monitor`.
type MonitorHandle = Handle<DynMonitor<&'static mut [u32]>>;

/// `somkit_vigilance`.
#[repr(C)]
pub struct CMonitorConfig {
    width: u32,
    height: u32,
    feature_count: u32,
    training_sample_count: u32,
    false_alarms_per_million: u32,
    min_consecutive_anomalies: u32,
    drift_samples: u32,
}

/// `somkit_observation`.
#[repr(C)]
pub struct CObservation {
    phase: u32,
    score: u32,
    node: u32,
    feature: u32,
    is_anomaly: bool,
    is_alarm: bool,
    baseline_distance: u32,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn somkit_monitor_open(
    monitor: Option<&mut MonitorHandle>,
    storage: *mut u32,
    word_count: usize,
    config: Option<&CMonitorConfig>,
) -> Status {
    run_with_status(|| {
        let monitor = require_non_null(monitor)?;
        let config = require_non_null(config)?;
        // SAFETY: the header requires `word_count` words that outlive the handle, for its sole use.
        let storage = unsafe { borrow_slice_mut(storage, word_count) }?;
        let settings = Vigilance::new(config.training_sample_count)
            .false_alarms_per_million(config.false_alarms_per_million)
            .in_a_row(config.min_consecutive_anomalies)
            .drift_samples(config.drift_samples);
        let grid_size = [config.width as usize, config.height as usize];
        let feature_count = config.feature_count as usize;
        *monitor = Handle::new(DynMonitor::in_words(storage, grid_size, feature_count, settings)?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn somkit_observe(
    monitor: Option<&mut MonitorHandle>,
    readings: *const i32,
    count: usize,
    observation_out: Option<&mut CObservation>,
) -> Status {
    run_with_status(|| {
        let observation_out = require_non_null(observation_out)?;
        let monitor = Handle::get_mut(monitor)?;
        // SAFETY: the header requires `count` readings.
        let observation = monitor.observe(unsafe { borrow_slice(readings, count) }?)?;
        *observation_out = CObservation {
            phase: observation.phase as u32,
            score: observation.score,
            node: observation.node as u32,
            feature: observation.feature as u32,
            is_anomaly: observation.is_anomaly,
            is_alarm: observation.is_alarm,
            baseline_distance: observation.baseline_distance,
        };
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn somkit_teach(monitor: Option<&mut MonitorHandle>, sample_count: u32) -> Status {
    run_with_status(|| Ok(Handle::get_mut(monitor)?.teach(sample_count)?))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn somkit_monitor_save(
    monitor: Option<&MonitorHandle>,
    buffer: *mut u8,
    size: usize,
) -> Status {
    run_with_status(|| {
        let monitor = Handle::get(monitor)?;
        // SAFETY: the header requires `size` writable bytes.
        monitor.save(unsafe { borrow_slice_mut(buffer, size) }?)?;
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn somkit_monitor_restore(
    monitor: Option<&mut MonitorHandle>,
    checkpoint: *const u8,
    size: usize,
) -> Status {
    run_with_status(|| {
        let monitor = Handle::get_mut(monitor)?;
        // SAFETY: the header requires `size` bytes.
        monitor.restore(unsafe { borrow_slice(checkpoint, size) }?)?;
        Ok(())
    })
}
