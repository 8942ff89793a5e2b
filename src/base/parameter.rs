//! The value that [`Error::Parameter`](crate::Error::Parameter) reports.

use core::fmt;

/// The value of a parameter that was rejected. For a slice, it is the first invalid element.
///
/// ```
/// use somkit::{Error, Grid, Topology};
///
/// let Err(Error::Parameter { name, value, .. }) = Grid::new(4, 3, Topology::HexTorus) else {
///     panic!("a hexagonal torus needs an even height");
/// };
/// assert_eq!(format!("{name} = {value}"), "height = 3");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ParameterValue(Repr);

/// Floats are stored as bits, so that errors are `Eq` and firmware links no conversion to `f64`.
/// `F64` is two words, so that it does not raise the alignment of `Error` on 32-bit targets.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(u32)]
enum Repr {
    Integer(usize),
    F32(u32),
    F64([u32; 2]),
    Shape(usize, usize),
    Text(&'static str),
}

impl ParameterValue {
    pub(crate) const fn integer(value: usize) -> Self {
        Self(Repr::Integer(value))
    }

    /// `T` must be `f32` or `f64`.
    #[inline(always)]
    pub(crate) const fn float<T: bytemuck::Pod>(value: T) -> Self {
        match *bytemuck::must_cast_slice(&[value]) {
            [a, b, c, d] => Self(Repr::F32(u32::from_ne_bytes([a, b, c, d]))),
            [a, b, c, d, e, f, g, h] => {
                Self(Repr::F64(bytemuck::must_cast([a, b, c, d, e, f, g, h])))
            }
            _ => Self::text("not a float"),
        }
    }

    /// The dimensions of a grid.
    pub(crate) const fn shape(width: usize, height: usize) -> Self {
        Self(Repr::Shape(width, height))
    }

    /// A description, for a value that is not a number.
    pub(crate) const fn text(description: &'static str) -> Self {
        Self(Repr::Text(description))
    }
}

impl fmt::Display for ParameterValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // `Debug` uses an exponent for very large and very small floats.
        match self.0 {
            Repr::Integer(value) => write!(f, "{value}"),
            Repr::F32(bits) => write!(f, "{:?}", f32::from_bits(bits)),
            Repr::F64(words) => write!(f, "{:?}", bytemuck::must_cast::<_, f64>(words)),
            Repr::Shape(width, height) => write!(f, "{width}x{height}"),
            Repr::Text(description) => f.write_str(description),
        }
    }
}

impl fmt::Debug for ParameterValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
