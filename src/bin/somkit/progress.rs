//! A progress indicator on stderr, for terminals only.

use std::sync::LazyLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Nothing is drawn until the command has run for this long, so short runs do not flicker.
const INITIAL_DELAY: Duration = Duration::from_millis(500);
const REDRAW_INTERVAL: Duration = Duration::from_millis(100);

static FIRST_TASK_START: LazyLock<Instant> = LazyLock::new(Instant::now);

/// Runs `task` under a spinner with `description` and the elapsed time. `task` may set a message on
/// the indicator, but must not print.
pub fn run_with_progress<R>(
    description: impl Into<String>,
    task: impl FnOnce(&ProgressBar) -> R,
) -> R {
    let style = ProgressStyle::with_template("{spinner} {elapsed} {prefix} {wide_msg}")
        .expect("the template is valid");
    let indicator = &ProgressBar::hidden().with_style(style).with_prefix(description.into());
    let mut timeout = INITIAL_DELAY.saturating_sub(FIRST_TASK_START.elapsed()).max(REDRAW_INTERVAL);

    let result = std::thread::scope(|scope| {
        // Dropping the sender stops the thread, even if `task` panics.
        let (_sender, receiver) = mpsc::channel::<()>();
        scope.spawn(move || {
            while receiver.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) {
                if indicator.is_hidden() {
                    indicator.set_draw_target(ProgressDrawTarget::stderr());
                }
                indicator.tick();
                timeout = REDRAW_INTERVAL;
            }
        });
        task(indicator)
    });
    indicator.finish_and_clear();
    result
}
