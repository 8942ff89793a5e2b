//! Tests for defects seen in other SOM libraries. Each runs on `f32` and `f64` maps, both
//! const-sized and runtime-sized. The equivalent tests for classifiers are in `classifier.rs`.

/// Generates a `#[test]` for each listed function `fn<T: Float, F: MapFactory>()`, which calls it
/// with every scalar type and factory.
macro_rules! test_all_map_types {
    ($($test:ident),* $(,)?) => {
        mod tests {
            use crate::all_map_types::factory::{ConstSized, RuntimeSized};
            $(
                #[test]
                fn $test() -> Result<(), somkit::Error> {
                    super::$test::<f32, ConstSized>()?;
                    super::$test::<f64, ConstSized>()?;
                    super::$test::<f32, RuntimeSized>()?;
                    super::$test::<f64, RuntimeSized>()
                }
            )*
        }
    };
}

mod factory;
mod numerics;
mod semantics;
mod validation;
