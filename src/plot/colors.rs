//! Color maps: from values to colors.

use std::vec::Vec;

use plotters::style::RGBColor;

use super::ticks::{find_linear_ticks, find_logarithmic_ticks};

/// A per-node value that can be drawn. `None` and NaN are masked.
pub trait Value: Copy {
    /// The value, or NaN to mask it.
    fn to_number(self) -> f64;
}

macro_rules! impl_value {
    ($($number:ty),*) => {$(
        impl Value for $number {
            fn to_number(self) -> f64 {
                self as f64
            }
        }
    )*};
}
impl_value!(f32, f64, u32, u64, usize);

impl<V: Value> Value for Option<V> {
    fn to_number(self) -> f64 {
        self.map_or(f64::NAN, V::to_number)
    }
}

/// The colors of a panel. The gradients are perceptually uniform, and read correctly in gray.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Palette {
    /// Purple through green to yellow.
    #[default]
    Viridis,
    /// Black through red to cream.
    Magma,
    /// Blue to yellow, alike for all kinds of color vision.
    Cividis,
    /// Distinct colors for integers, such as clusters. They repeat after 30.
    Categories,
    /// White to mid gray, as a background for samples or a path.
    Greys,
    /// Light colors for integers, for clusters beside classes that use `Categories`. They repeat
    /// after 24.
    Pastels,
    /// A circle of hues, for angles. Set the range to one period. It does not read correctly in gray.
    Cyclic,
}

const MASKED_COLOR: RGBColor = RGBColor(228, 228, 228);

/// A palette over a range of values.
#[derive(Clone, Copy, Debug)]
pub(super) struct ColorScale {
    palette: Palette,
    is_logarithmic: bool,
    range: [f64; 2],
    /// Whether all values are integers, so that the ticks should be too.
    has_integer_ticks: bool,
}

impl ColorScale {
    /// The scale whose range covers `values`.
    pub(super) fn fit(
        values: impl Iterator<Item = f64> + Clone,
        palette: Palette,
        is_logarithmic: bool,
    ) -> Self {
        let unmasked = values.clone().filter(|&value| value > 0.0 || !is_logarithmic);
        let range = match find_extent(unmasked) {
            Some([low, high]) if matches!(palette, Palette::Categories | Palette::Pastels) => {
                [low - 0.5, high + 0.5]
            }
            Some([low, high]) if low < high => [low, high],
            Some([only, _]) if only != 0.0 => [only - only.abs() / 2.0, only + only.abs() / 2.0],
            _ if is_logarithmic => [1.0, 10.0],
            _ => [0.0, 1.0],
        };
        Self { palette, is_logarithmic, range, has_integer_ticks: false }.with_ticks_for(values)
    }

    /// The same range, with ticks that suit `values`.
    pub(super) fn with_ticks_for(self, mut values: impl Iterator<Item = f64>) -> Self {
        let has_integer_ticks = values.all(|value| !value.is_finite() || value.fract() == 0.0);
        Self { has_integer_ticks, ..self }
    }

    /// The position of `value` on the color bar, from 0 to 1.
    pub(super) fn get_fraction(self, value: f64) -> f64 {
        let transform = |value: f64| if self.is_logarithmic { value.ln() } else { value };
        let [low, high] = self.range.map(transform);
        (transform(value) - low) / (high - low)
    }

    pub(super) fn get_color(self, value: f64) -> RGBColor {
        let fraction = self.get_fraction(value);
        if fraction.is_finite() { self.get_color_at(fraction) } else { MASKED_COLOR }
    }

    pub(super) fn get_color_at(self, fraction: f64) -> RGBColor {
        let [low, high] = self.range;
        let category = (low + fraction * (high - low)).round();
        let color = match self.palette {
            Palette::Viridis => colorous::VIRIDIS.eval_continuous(fraction),
            Palette::Magma => colorous::MAGMA.eval_continuous(fraction),
            Palette::Cividis => colorous::CIVIDIS.eval_continuous(fraction),
            Palette::Cyclic => colorous::RAINBOW.eval_continuous(fraction),
            Palette::Greys => colorous::GREYS.eval_continuous(0.03 + 0.55 * fraction),
            Palette::Categories => return get_category_color(category),
            Palette::Pastels => return get_pastel_color(category),
        };
        RGBColor(color.r, color.g, color.b)
    }

    pub(super) fn find_ticks(self) -> Vec<f64> {
        const MAX_INTERVALS: f64 = 8.0;
        const MIN_RATIO_FOR_LOGARITHMIC_TICKS: f64 = 5.0;
        let [low, high] = self.range;
        if self.is_logarithmic && high >= MIN_RATIO_FOR_LOGARITHMIC_TICKS * low {
            return find_logarithmic_ticks(self.range);
        }
        let min_step = if self.has_integer_ticks { 1.0 } else { 0.0 };
        find_linear_ticks(self.range, min_step, MAX_INTERVALS)
    }
}

/// The minimum and maximum of the finite values, if there are any.
pub(super) fn find_extent(values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
    let ranges = values.filter(|value| value.is_finite()).map(|value| [value; 2]);
    ranges.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

/// The twelve colors of ColorBrewer's Set3, and then twelve darker ones.
fn get_pastel_color(category: f64) -> RGBColor {
    const BRIGHTNESSES: [f64; 2] = [1.0, 0.75];
    let hue_count = colorous::SET3.len();
    let index = category.rem_euclid((hue_count * BRIGHTNESSES.len()) as f64) as usize;
    let darken = |channel: u8| {
        (f64::from(channel) * BRIGHTNESSES[index / hue_count % BRIGHTNESSES.len()]) as u8
    };
    let [r, g, b] = colorous::SET3[index % hue_count].into_array().map(darken);
    RGBColor(r, g, b)
}

/// The ten Tableau colors, then ten lighter ones, then ten darker ones.
pub(super) fn get_category_color(category: f64) -> RGBColor {
    /// The gray level to blend with, and its weight.
    const SHADES: [(f64, f64); 3] = [(0.0, 0.0), (255.0, 0.55), (0.0, 0.42)];
    let index = category.rem_euclid(30.0) as usize;
    let (gray, weight) = SHADES[index / 10 % SHADES.len()];
    let blend = |channel: u8| (f64::from(channel) * (1.0 - weight) + gray * weight) as u8;
    let [r, g, b] = colorous::TABLEAU10[index % 10].into_array().map(blend);
    RGBColor(r, g, b)
}
