//! A best-of-n timer.

use std::hint::black_box;
use std::time::{Duration, Instant};

use somkit::Error;

/// An operation is repeated until both of these minimums are reached.
const MIN_RUN_COUNT: usize = 7;
const MIN_TOTAL_TIME: Duration = Duration::from_millis(400);

/// Returns the minimum time of `operation`, in nanoseconds.
pub fn measure_ns<R>(mut operation: impl FnMut() -> Result<R, Error>) -> Result<f64, Error> {
    measure_ns_with_setup(&mut (), |()| Ok(()), |()| operation())
}

/// Like [`measure_ns`], but calls `setup` on `state` before each run, without timing it.
pub fn measure_ns_with_setup<S: ?Sized, R>(
    state: &mut S,
    mut setup: impl FnMut(&mut S) -> Result<(), Error>,
    mut operation: impl FnMut(&mut S) -> Result<R, Error>,
) -> Result<f64, Error> {
    let measurement_start = Instant::now();
    let mut min_time = Duration::MAX;
    let mut run_count = 0;
    while run_count < MIN_RUN_COUNT || measurement_start.elapsed() < MIN_TOTAL_TIME {
        setup(state)?;
        let run_start = Instant::now();
        black_box(operation(state)?);
        min_time = min_time.min(run_start.elapsed());
        run_count += 1;
    }
    Ok(min_time.as_secs_f64() * 1e9)
}
