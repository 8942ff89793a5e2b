//! Dispatch from a map's generic methods to the type-erased instance of an algorithm.

/// Calls a generic function whose first argument is a codebook.
///
/// On SIMD targets, this erases the metric's type and calls the instance that is
/// [precompiled](crate::kernel::precompiled) for all maps. On other targets it calls the function
/// directly, which monomorphizes it for this map. Write `mut codebook` for a `CodebookMut`.
macro_rules! dispatch_erased {
    ($function:ident($codebook:ident $(, $argument:ident: $type:ty)* $(,)?) -> $result:ty) => {
        dispatch_erased!(
            @call $function, &$codebook.erased(), $codebook, &Codebook<'_, T>,
            ($($argument: $type),*) -> $result
        )
    };
    ($function:ident(mut $codebook:ident $(, $argument:ident: $type:ty)* $(,)?) -> $result:ty) => {
        dispatch_erased!(
            @call $function, &mut $codebook.erased(), $codebook, &mut CodebookMut<'_, T>,
            ($($argument: $type),*) -> $result
        )
    };
    (
        @call $function:ident, $erased:expr, $concrete:expr, $view:ty,
        ($($argument:ident: $type:ty),*) -> $result:ty
    ) => {
        if const { $crate::kernel::TARGET_HAS_SIMD } {
            fn call_erased<T: Float>(codebook: $view, $($argument: $type),*) -> $result {
                $function(codebook, $($argument),*)
            }
            let instance =
                $crate::kernel::precompiled!(call_erased as fn($view, $($type),*) -> $result);
            instance($erased, $($argument),*)
        } else {
            $function($concrete, $($argument),*)
        }
    };
}
pub(crate) use dispatch_erased;
