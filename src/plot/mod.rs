//! Figures as PNG, SVG or an animated GIF. They need no system font or library.
//!
//! ```
//! use somkit::plot::{Figure, HeatMap};
//! use somkit::prelude::*;
//!
//! let samples = [[0.0, 0.1], [0.2, 0.9], [0.9, 0.8], [1.0, 0.0]];
//! let (mut som, mut workspace) = (Som::<f32, 8, 6, 2>::new(Topology::Hex), Workspace::new());
//! som.fit(&samples, &Batch::default(), &mut workspace)?;
//!
//! let figure = Figure::new(2)
//!     .panel(HeatMap::new("U-matrix", som.grid(), &som.u_matrix())?)
//!     .panel(HeatMap::new("Hits", som.grid(), &som.hits(&samples, &mut workspace)?)?);
//! assert!(figure.to_svg()?.contains("U-matrix")); // or `figure.save("map.png")`
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod canvas;
mod cells;
mod colors;
mod contours;
mod error;
mod figure;
mod font;
mod frame;
mod heat_map;
mod labels;
mod legend;
mod overlays;
mod panel;
mod raster;
mod scatter;
mod ticks;
mod trace;

pub use colors::{Palette, Value};
pub use error::PlotError;
pub use figure::Figure;
pub use heat_map::HeatMap;
pub use panel::Panel;
pub use scatter::Scatter;
pub use trace::Trace;
