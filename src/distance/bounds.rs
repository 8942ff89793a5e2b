//! The properties of a metric that a search can use for pruning.

/// A property of [`Distance::score`](crate::Distance::score) that lets a search prune nodes by
/// lower bounds. If the score does not have the property, searches return wrong best-matching
/// units.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Bounds<'a, T> {
    /// No property is declared, so every node is scored.
    None,
    /// The rounded score never decreases when one feature of a node moves away from the sample's.
    Monotone,
    /// The score is the sum of squared differences, each times its weight if there are weights.
    SquaredEuclidean(Option<&'a [T]>),
    /// The score is that of [`Cosine`](super::Cosine).
    Cosine,
}

impl<T> Bounds<'_, T> {
    /// Whether the score of a bounding box's nearest point is a lower bound for every node in it.
    #[inline(always)]
    pub(crate) fn allows_box_pruning(&self) -> bool {
        matches!(self, Self::Monotone | Self::SquaredEuclidean(_))
    }

    /// Whether training can move nodes by linear interpolation, without calling
    /// [`Distance::difference`](crate::Distance::difference).
    #[inline(always)]
    pub(crate) fn implies_linear_update(&self) -> bool {
        !matches!(self, Self::None)
    }
}
