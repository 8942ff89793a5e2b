//! The weightings of a smoothed data histogram, which divide a sample's vote among its nearest
//! nodes.

/// A rank weighting: the relative weight of a sample's vote for each of its nearest nodes. A
/// [`Histogram`](crate::analysis::Histogram) normalizes each sample's weights to sum to 1.
///
/// ```
/// struct Halving;
///
/// impl somkit::analysis::Votes for Halving {
///     fn weight(&self, rank: usize, _: usize, _: f64) -> f64 {
///         1.0 / (1_u64 << rank.min(63)) as f64
///     }
/// }
/// ```
#[doc(alias = "RankWeighting")]
pub trait Votes {
    /// Whether `weight` reads its `distance`. If not, distances need not be computed, and 0 may be
    /// passed.
    const USES_DISTANCE: bool = false;

    /// The weight of the node of rank `rank` (the nearest is 0) out of `s`. It must be
    /// non-negative, and positive for rank 0. Nodes of infinite weight divide the whole vote
    /// equally.
    fn weight(&self, rank: usize, s: usize, distance: f64) -> f64;
}

/// The linear weighting `s - rank` of Pampalk, Rauber and Merkl (2002). This is the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ByRank;

impl ByRank {
    #[inline(always)]
    pub(crate) fn integer_weight(rank: usize, s: usize) -> u32 {
        (s - rank) as u32
    }
}

impl Votes for ByRank {
    #[inline]
    fn weight(&self, rank: usize, s: usize, _: f64) -> f64 {
        Self::integer_weight(rank, s).into()
    }
}

/// The uniform weighting: 1 for every node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Equal;

impl Votes for Equal {
    #[inline]
    fn weight(&self, _: usize, _: usize, _: f64) -> f64 {
        1.0
    }
}

/// The weighting `1 / (rank + 1)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct InverseRank;

impl Votes for InverseRank {
    #[inline]
    fn weight(&self, rank: usize, _: usize, _: f64) -> f64 {
        1.0 / (rank + 1) as f64
    }
}

/// The weighting `1 / distance`. Nodes at distance 0 divide the whole vote equally.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct InverseDistance;

impl Votes for InverseDistance {
    const USES_DISTANCE: bool = true;

    #[inline]
    fn weight(&self, _: usize, _: usize, distance: f64) -> f64 {
        1.0 / distance
    }
}
