//! References to a metric: type-erased on SIMD targets, and monomorphized on microcontrollers.

use core::ops::Deref;

use super::{Distance, MetricKernels};
use crate::base::{Features, Float};

/// A reference to a metric. Algorithms are generic over it, so its type determines how many copies
/// of them are compiled.
pub trait MetricRef<T: Float>: Copy + Sync + Deref<Target: MetricKernels<T>> {
    /// The feature count, if it is a compile-time constant.
    const FEATURE_COUNT: Option<usize>;

    /// Whether it is an [`InlinedMetric`](super::InlinedMetric).
    const IS_INLINED: bool = false;

    /// The same metric as a trait object.
    fn erased(&self) -> DynMetric<'_, T>;

    /// See [`MetricKernels::find_min_score`].
    #[inline(always)]
    fn find_bmu(&self, sample: &[T], nodes: &[T], node_count: usize) -> (T, u32) {
        self.find_min_score(sample, nodes, node_count)
    }
}

/// A type-erased metric.
pub(crate) type DynMetric<'a, T> = &'a dyn MetricKernels<T>;

impl<T: Float> MetricRef<T> for DynMetric<'_, T> {
    const FEATURE_COUNT: Option<usize> = None;

    #[inline(always)]
    fn erased(&self) -> DynMetric<'_, T> {
        *self
    }
}

// `MetricRefOf<R, M>` is the reference type for a map with the row type `R` and the metric `M`, and
// `metric_ref` constructs it.
cfg_select! {
    // With SIMD, a constant feature count gains little, so all maps share one copy of the code.
    simd_target => {
        use super::{BuiltInMetric, MetricKind, with_concrete_metric};
        use crate::base::Token;
        use crate::kernel::precompiled;

        pub(crate) type MetricRefOf<'a, R, M> = ErasedMetric<'a, <(R, M) as ScalarOf>::Scalar>;

        /// Lets [`MetricRefOf`] take `M`, because a type alias must use all of its parameters.
        pub trait ScalarOf {
            type Scalar;
        }

        impl<R: Features, M> ScalarOf for (R, M) {
            type Scalar = R::Scalar;
        }

        #[inline(always)]
        pub(crate) fn metric_ref<T: Float, R: Features<Scalar = T>, M: Distance<T>>(
            metric: &M,
        ) -> MetricRefOf<'_, R, M> {
            if const { matches!(M::KIND, MetricKind::UserDefined) } {
                ErasedMetric::Dyn(metric)
            } else if const { matches!(M::KIND, MetricKind::Euclidean) } {
                // This saves the default metric a call for each dereference.
                ErasedMetric::Dyn(get_precompiled_kernels(&BuiltInMetric::Euclidean))
            } else {
                ErasedMetric::BuiltIn(metric.as_built_in(Token))
            }
        }

        /// `built_in` as a trait object whose kernels are compiled in this crate.
        #[inline(always)]
        fn get_precompiled_kernels<'r, 'a, T: Float>(
            built_in: &'r BuiltInMetric<'a, T>,
        ) -> &'r Kernels<'a, T> {
            fn erase<'r, 'a, T: Float>(built_in: &'r BuiltInMetric<'a, T>) -> &'r Kernels<'a, T> {
                with_concrete_metric!(built_in, |metric| metric)
            }
            let erase = precompiled!(
                erase as for<'s, 'b> fn(&'s BuiltInMetric<'b, T>) -> &'s Kernels<'b, T>
            );
            erase(built_in)
        }

        type Kernels<'a, T> = dyn MetricKernels<T> + 'a;

        /// A metric whose kernels are compiled in the crate that defines it.
        #[derive(Clone, Copy)]
        pub enum ErasedMetric<'a, T: Float> {
            Dyn(DynMetric<'a, T>),
            /// Stored by value, because a trait object cannot own the borrowed parameters.
            BuiltIn(BuiltInMetric<'a, T>),
        }

        impl<'a, T: Float> Deref for ErasedMetric<'a, T> {
            type Target = Kernels<'a, T>;

            #[inline(always)]
            fn deref(&self) -> &Self::Target {
                match self {
                    Self::Dyn(metric) => *metric,
                    Self::BuiltIn(built_in) => get_precompiled_kernels(built_in),
                }
            }
        }

        impl<T: Float> MetricRef<T> for ErasedMetric<'_, T> {
            const FEATURE_COUNT: Option<usize> = None;

            #[inline(always)]
            fn erased(&self) -> DynMetric<'_, T> {
                &**self
            }
        }
    }
    // A microcontroller needs a constant feature count and an inlined metric.
    _ => {
        use core::marker::PhantomData;

        pub struct MetricRefOf<'a, R, M>(&'a M, PhantomData<R>);

        impl<R, M> Clone for MetricRefOf<'_, R, M> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<R, M> Copy for MetricRefOf<'_, R, M> {}

        impl<R, M> Deref for MetricRefOf<'_, R, M> {
            type Target = M;

            #[inline(always)]
            fn deref(&self) -> &M {
                self.0
            }
        }

        impl<T: Float, R: Features<Scalar = T>, M: Distance<T>> MetricRef<T>
            for MetricRefOf<'_, R, M>
        {
            const FEATURE_COUNT: Option<usize> = R::COUNT;

            fn erased(&self) -> DynMetric<'_, T> {
                self.0
            }
        }

        #[inline(always)]
        pub(crate) fn metric_ref<T: Float, R: Features<Scalar = T>, M: Distance<T>>(
            metric: &M,
        ) -> MetricRefOf<'_, R, M> {
            MetricRefOf(metric, PhantomData)
        }
    }
}
