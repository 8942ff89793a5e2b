//! The built-in metrics as a closed set of types, so that this crate can compile their kernels.

use super::periodic::BorrowedPeriodic;
use super::weighted::BorrowedWeighted;

/// A built-in metric. Its parameters are borrowed, so its type does not depend on the row type.
#[derive(Clone, Copy)]
pub enum BuiltInMetric<'a, T> {
    Euclidean,
    Manhattan,
    Chebyshev,
    Cosine,
    Weighted(BorrowedWeighted<'a, T>),
    Periodic(BorrowedPeriodic<'a, T>),
}

/// Evaluates `$body` with `$metric` bound to a reference to the concrete metric of `$built_in`.
macro_rules! with_concrete_metric {
    ($built_in:expr, |$metric:ident| $body:expr) => {
        with_concrete_metric!(
            @match $built_in, $metric, $body, Euclidean, Manhattan, Chebyshev, Cosine
        )
    };
    (@match $built_in:expr, $metric:ident, $body:expr, $($unit:ident),*) => {
        match $built_in {
            $($crate::distance::BuiltInMetric::$unit => {
                let $metric = &$crate::distance::$unit;
                $body
            })*
            $crate::distance::BuiltInMetric::Weighted($metric) => $body,
            $crate::distance::BuiltInMetric::Periodic($metric) => $body,
        }
    };
}

pub(crate) use with_concrete_metric;
