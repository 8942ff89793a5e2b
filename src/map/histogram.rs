//! [`Histogram`], the public interface of the incremental smoothed data histogram.

use super::access;
use super::{Map, Memory};
use crate::analysis::density::histogram::{SampleAttributes, SdhAccumulator};
use crate::analysis::votes::ByRank;
use crate::analysis::{Voters, Votes};
use crate::base::{Error, Float, FormatError, ParameterValue, PerNode, Scalar};
use crate::data::Samples;
use crate::format::{FRAME_OVERHEAD, Header, Kind, parse_frame, read_le, scalar_code, write_frame};
use crate::search::Match;

/// A stored histogram has four 8-byte fields before its sums: two parameters and two counts.
const FIELD_LEN: usize = 8;
const FIELDS_LEN: usize = 4 * FIELD_LEN;

/// Stored counts are limited to this, so that adding samples cannot overflow them.
const MAX_STORED_COUNT: u64 = (1 << 63) - 1;

/// An incremental smoothed data histogram (SDH), which takes samples in chunks or one at a time, in
/// fixed memory. [`Map::sdh`] computes an SDH in one call.
///
/// It can also project a value attached to each sample onto the map.
///
/// ```
/// use somkit::analysis::{Histogram, Voters};
/// use somkit::prelude::*;
///
/// let mut som = Som::<f32, 3, 1, 1>::new(Topology::Rect);
/// som.set_weights(&[0.0, 1.0, 2.0])?;
///
/// let mut histogram = Histogram::new(&som, Voters::Nearest(2))?;
/// histogram.add(&som, &[[0.1], [0.2]], Some(&[10.0, 20.0]), &mut Workspace::new())?;
/// histogram.add_ranked(&som.nearest_units::<2>(&[0.3])?, 30.0)?; // needs no workspace
///
/// assert_eq!(histogram.sdh(), [[2.0, 1.0, 0.0]]);
/// assert_eq!(histogram.smoothed_mean(&som), [[Some(20.0), Some(20.0), None]]);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "SDH")]
#[derive(Clone, Debug, PartialEq)]
pub struct Histogram<P, V = ByRank> {
    pub(super) sums: SdhAccumulator<P, V>,
}

impl<P: PerNode<f64> + Clone> Histogram<P> {
    /// An empty histogram of `map`, whose votes decrease linearly with rank.
    ///
    /// # Errors
    ///
    /// If the node count in `voters` is 0 or exceeds the map's, or the radius is negative or NaN.
    pub fn new(map: &(impl Map<PerNode<f64> = P> + ?Sized), voters: Voters) -> Result<Self, Error> {
        Self::with_weighting(map, voters, ByRank)
    }
}

impl<P: PerNode<f64> + Clone, V: Votes> Histogram<P, V> {
    /// An empty histogram of `map`, with any weighting of the votes.
    ///
    /// # Errors
    ///
    /// As for [`new`](Histogram::new).
    pub fn with_weighting(
        map: &(impl Map<PerNode<f64> = P> + ?Sized),
        voters: Voters,
        weighting: V,
    ) -> Result<Self, Error> {
        Ok(Self { sums: SdhAccumulator::new(map.grid(), map.per_node(0.0), voters, weighting)? })
    }

    /// Adds the votes of `samples`. `values`, if given, has one value to project for each sample.
    ///
    /// # Errors
    ///
    /// If a sample or a value is invalid, or `map` has a different grid. Nothing is added then.
    pub fn add<M: Map + ?Sized>(
        &mut self,
        map: &M,
        samples: &(impl Samples<M::Scalar> + ?Sized),
        values: Option<&[f64]>,
        workspace: &mut impl Memory<M>,
    ) -> Result<(), Error> {
        access::with_reader(map, samples, workspace, |codebook, reader, scratch| {
            let attributes = SampleAttributes { values, weights: None };
            self.sums.add_samples(codebook, reader, attributes, scratch)
        })
    }

    /// Like [`add`](Self::add), but multiplies each sample's votes by its entry in `weights`.
    ///
    /// # Errors
    ///
    /// As for `add`, or if a weight is negative or not finite.
    pub fn add_weighted<M: Map + ?Sized>(
        &mut self,
        map: &M,
        samples: &(impl Samples<M::Scalar> + ?Sized),
        weights: &[f64],
        values: Option<&[f64]>,
        workspace: &mut impl Memory<M>,
    ) -> Result<(), Error> {
        access::with_reader(map, samples, workspace, |codebook, reader, scratch| {
            let attributes = SampleAttributes { values, weights: Some(weights) };
            self.sums.add_samples(codebook, reader, attributes, scratch)
        })
    }

    /// Adds one sample from the result of a top-k search: `ranked` holds its nearest nodes in order
    /// of increasing distance. For [`Voters::Nearest`] it must have at least that many nodes, and
    /// for [`Voters::Within`] all those within the radius.
    ///
    /// # Errors
    ///
    /// If `ranked` is too short or has a node index out of range, or `value` is not finite.
    pub fn add_ranked<T: Float>(&mut self, ranked: &[Match<T>], value: f64) -> Result<(), Error> {
        let s = match self.sums.support {
            Voters::Nearest(s) => s,
            Voters::Within(radius) => {
                ranked.iter().take_while(|unit| unit.distance <= T::cast_f64(radius)).count()
            }
        };
        Error::require_length("ranked", s, ranked.len().min(s))?;
        for &Match { node, .. } in ranked {
            let is_valid = node < self.sums.vote_sums.values().len();
            Error::require(is_valid, "ranked", ParameterValue::integer(node), "a node of the map")?;
        }
        Error::require(value.is_finite(), "value", ParameterValue::float(value), "finite")?;
        let matches = ranked
            .iter()
            .take(s)
            .map(|&Match { node, distance }| Match { node, distance: distance.as_f64() });
        self.sums.add_votes(matches, Some(value), None);
        Ok(())
    }

    /// The smoothed data histogram: the sum of the votes at each node. Its total is
    /// [`counted`](Self::counted), or the total weight of those samples.
    #[must_use]
    pub fn sdh(&self) -> P {
        self.to_normalized(&self.sums.vote_sums)
    }

    /// The sum of `vote * value` at each node.
    #[must_use]
    pub fn projection(&self) -> P {
        self.to_normalized(&self.sums.value_sums)
    }

    fn to_normalized(&self, sums: &P) -> P {
        let mut normalized = sums.clone();
        for sum in normalized.values_mut() {
            *sum /= self.sums.normalizer;
        }
        normalized
    }

    /// The vote-weighted mean value at each node: the projection divided by the SDH. It is `None`
    /// at a node with no votes.
    #[must_use]
    pub fn smoothed_mean<M: Map<PerNode<f64> = P> + ?Sized>(
        &self,
        map: &M,
    ) -> M::PerNode<Option<f64>> {
        let mut means = map.per_node(None);
        let sums = self.sums.vote_sums.values().iter().zip(self.sums.value_sums.values());
        for (mean, (&vote_sum, &value_sum)) in means.values_mut().iter_mut().zip(sums) {
            *mean = (vote_sum > 0.0).then(|| value_sum / vote_sum);
        }
        means
    }

    /// The number of samples that voted.
    #[doc(alias = "sample_count")]
    #[must_use]
    pub fn counted(&self) -> u64 {
        self.sums.sample_count
    }

    /// The number of samples that were skipped because no node was within the radius.
    #[doc(alias = "skipped_count")]
    #[must_use]
    pub fn left_out(&self) -> u64 {
        self.sums.skipped_count
    }

    /// The number of bytes that [`save`](Self::save) writes.
    #[must_use]
    pub fn saved_len(&self) -> usize {
        FRAME_OVERHEAD + FIELDS_LEN + 2 * size_of_val(self.sums.vote_sums.values())
    }

    /// The two stored fields that identify the support and the weighting.
    fn encode_parameters(&self) -> [u64; 2] {
        match self.sums.support {
            Voters::Nearest(s) => [s as u64, self.sums.normalizer.to_bits()],
            Voters::Within(radius) => [0, radius.to_bits()],
        }
    }

    /// Serializes the histogram to the start of `out`, and returns the written bytes.
    ///
    /// # Errors
    ///
    /// If `out` is shorter than [`saved_len`](Self::saved_len).
    pub fn save<'a>(&self, out: &'a mut [u8]) -> Result<&'a [u8], Error> {
        let header = Header::new(Kind::Histogram, scalar_code::<f64>(true), self.sums.grid, 1);
        write_frame(header, self.saved_len() - FRAME_OVERHEAD, out, |body| {
            body.write_le(&self.encode_parameters());
            body.write_le(&[self.sums.sample_count, self.sums.skipped_count]);
            body.write_le(self.sums.vote_sums.values());
            body.write_le(self.sums.value_sums.values());
        })
    }

    /// Replaces the sums and counts with those that [`save`](Self::save) wrote to `bytes`.
    ///
    /// # Errors
    ///
    /// If `bytes` is corrupt, or holds a histogram with a different grid or different [`Voters`].
    pub fn restore(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let (header, body) = parse_frame(bytes, Kind::Histogram, scalar_code::<f64>(true))?;
        if header.grid != self.sums.grid || bytes.len() != self.saved_len() {
            return Err(FormatError::WrongShape.into());
        }
        let read_field = |index: usize| read_le::<u64>(body, index * FIELD_LEN);
        if [read_field(0), read_field(1)] != self.encode_parameters() {
            return Err(FormatError::WrongKind.into());
        }
        let sample_count = read_field(2);
        let skipped_count = read_field(3);
        let (encoded_sums, _) = body[FIELDS_LEN..].as_chunks::<FIELD_LEN>();
        let saved_sums = encoded_sums.iter().map(|bytes| read_le::<f64>(bytes, 0));
        let mut saved_vote_sums = saved_sums.clone().take(self.sums.grid.nodes());
        if sample_count.max(skipped_count) > MAX_STORED_COUNT
            || !saved_vote_sums.all(|sum| sum >= 0.0)
        {
            return Err(FormatError::Invalid.into());
        }

        self.sums.sample_count = sample_count;
        self.sums.skipped_count = skipped_count;
        let SdhAccumulator { vote_sums, value_sums, .. } = &mut self.sums;
        let sums = vote_sums.values_mut().iter_mut().chain(value_sums.values_mut());
        for (sum, saved) in sums.zip(saved_sums) {
            *sum = saved;
        }
        Ok(())
    }
}
