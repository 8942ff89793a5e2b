//! Assertions on floating-point results and on errors.

use std::fmt::Debug;

use somkit::Error;

/// Asserts that the slices differ by at most `tolerance` in every element.
#[track_caller]
pub fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64, context: impl Debug) {
    assert_eq!(actual.len(), expected.len(), "{context:?}");
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert!(
            (actual - expected).abs() <= tolerance,
            "{context:?}: element {index} is {actual}, expected {expected}"
        );
    }
}

/// Asserts that `result` is an `Error::Parameter` or `Error::WrongLength` for `parameter`.
#[track_caller]
pub fn assert_parameter_error<V>(result: Result<V, Error>, parameter: &str) {
    match result.map(drop) {
        Err(Error::Parameter { name, .. } | Error::WrongLength { name, .. })
            if name == parameter => {}
        actual => panic!("expected an error for `{parameter}`, got {actual:?}"),
    }
}
