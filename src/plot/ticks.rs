//! The positions and labels of axis ticks.

use std::format;
use std::string::String;
use std::vec::Vec;

/// The multiples of a step that lie from `low` to `high`. The step is 1, 2 or 5 times a power of
/// ten, is at least `min_step`, and gives at most `max_intervals` intervals.
pub(super) fn find_linear_ticks(
    [low, high]: [f64; 2],
    min_step: f64,
    max_intervals: f64,
) -> Vec<f64> {
    let min_step = ((high - low) / max_intervals).max(min_step);
    let power_of_ten = 10_f64.powf(min_step.log10().floor());
    let steps = [1.0, 2.0, 5.0].map(|multiple| multiple * power_of_ten);
    let step = steps.into_iter().find(|&step| step >= min_step).unwrap_or(10.0 * power_of_ten);
    let first = (low / step).ceil();
    // Adding zero turns -0 into 0.
    let ticks = (0..=max_intervals as u32).map(|index| (first + f64::from(index)) * step + 0.0);
    ticks.filter(|&tick| tick <= high).collect()
}

/// The powers of ten from `low` to `high`; over three decades or fewer, times 1, 2 and 5.
pub(super) fn find_logarithmic_ticks([low, high]: [f64; 2]) -> Vec<f64> {
    const MAX_LABELED_DECADES: usize = 10;
    let min_exponent = low.log10().floor() as i32;
    let max_exponent = high.log10().ceil() as i32;
    let decade_count = (max_exponent - min_exponent) as usize;
    let multiples: &[f64] = if decade_count > 3 { &[1.0] } else { &[1.0, 2.0, 5.0] };

    let exponents = (min_exponent..=max_exponent).step_by(decade_count / MAX_LABELED_DECADES + 1);
    let ticks = exponents.flat_map(|exponent| {
        multiples.iter().map(move |multiple| multiple * 10_f64.powi(exponent))
    });
    ticks.filter(|tick| (low..=high).contains(tick)).collect()
}

/// Formats `ticks` with just enough digits to tell them apart.
pub(super) fn format_ticks(ticks: &[f64]) -> impl Iterator<Item = String> {
    let step = ticks.array_windows().map(|[a, b]| b - a).next().unwrap_or(1.0);
    let is_evenly_spaced = ticks.array_windows().all(|[a, b]| b - a < 1.01 * step);
    ticks.iter().map(move |&tick| {
        if tick == 0.0 {
            return "0".into();
        }
        let exponent = get_decimal_exponent(tick);
        let last_digit_exponent =
            if is_evenly_spaced { get_decimal_exponent(step) } else { exponent };
        let is_tiny = last_digit_exponent < -4 && exponent < -3;
        if is_tiny || exponent > 5 {
            format!("{tick:.*e}", (exponent - last_digit_exponent).max(0) as usize)
        } else {
            format!("{tick:.*}", (-last_digit_exponent).max(0) as usize)
        }
    })
}

fn get_decimal_exponent(value: f64) -> i32 {
    // The factor keeps a power of ten that was rounded down in its own decade.
    (value.abs() * 1.001).log10().floor() as i32
}
