//! [`Memory`], the trait of the workspace types.

use super::Map;
use crate::base::{Error, Sealed, Token};
use crate::memory::{MapSize, Scratch};

/// A workspace (scratch memory) for the map `M`: a [`Workspace`](crate::Workspace), a
/// [`CompactWorkspace`](crate::CompactWorkspace), or under `std` a `DynWorkspace`.
///
/// It keeps no state between calls, and results are bit-identical with every implementation. This
/// trait is sealed.
#[doc(alias = "WorkspaceFor", alias = "scratch")]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a workspace for `{M}`",
    note = "a `Workspace` must have the map's scalar type, width, height and features"
)]
pub trait Memory<M: Map + ?Sized>: Sealed {
    /// Borrows enough scratch memory for any operation on a map of `size`.
    #[doc(hidden)]
    fn borrow_scratch(&mut self, size: MapSize, _: Token) -> Result<Scratch<'_>, Error>;
}
