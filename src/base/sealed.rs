//! Types that other crates cannot name, which keep parts of public traits private.

/// The supertrait of every trait that only this crate may implement.
pub trait Sealed {}

/// An argument that keeps other crates from calling or overriding a hidden trait method.
#[derive(Clone, Copy)]
pub struct Token;
