//! Adapters from the public types (`Map`, `Samples` and `Memory`) to the borrowed views that the
//! algorithms take (`Codebook`, `Reader` and `Scratch`).
//!
//! The algorithms work in *scaled units*. Those differ from the caller's only for a `ScaledSom`.

use num_traits::float::FloatCore;

use super::{Map, Memory};
use crate::base::{Error, Features, ParameterValue, Token, assert_same_feature_count};
use crate::data::{Reader, Row, Samples, Scaling, check_values, copy_row};
use crate::distance::{BLOCK_ROWS, Codebook, CodebookMut, Distance, MetricRefOf, metric_ref};
use crate::memory::{MapSize, Scratch};

pub(super) type MetricRefFor<'a, M> = MetricRefOf<'a, <M as Map>::Row, <M as Map>::Metric>;
pub(super) type CodebookOf<'a, M> = Codebook<'a, <M as Map>::Scalar, MetricRefFor<'a, M>>;
pub(super) type CodebookMutOf<'a, M> = CodebookMut<'a, <M as Map>::Scalar, MetricRefFor<'a, M>>;

/// The map's codebook, in scaled units.
#[inline(always)]
pub(super) fn borrow_codebook<M: Map + ?Sized>(map: &M) -> CodebookOf<'_, M> {
    Codebook::new(
        map.scaled_weights(Token).0,
        map.grid(),
        map.features(),
        metric_ref::<_, M::Row, _>(map.metric()),
    )
}

/// Calls `modify` with the map's mutable codebook and its scaling.
#[inline(always)]
pub(super) fn with_codebook_mut<M: Map + ?Sized, R>(
    map: &mut M,
    modify: impl FnOnce(&mut CodebookMutOf<'_, M>, Option<Scaling<'_, M::Scalar>>) -> R,
) -> R {
    let grid = map.grid();
    let feature_count = map.features();
    map.with_nodes_mut(
        Token,
        #[inline(always)]
        |nodes, metric, scaling| {
            let shape = Codebook::new(&[], grid, feature_count, metric_ref::<_, M::Row, _>(metric));
            modify(&mut CodebookMut { nodes, shape }, scaling)
        },
    )
}

#[inline(always)]
pub(super) fn get_map_size<M: Map + ?Sized>(map: &M) -> MapSize {
    MapSize {
        grid: map.grid(),
        feature_count: map.features(),
        scalar_bytes: size_of::<M::Scalar>(),
    }
}

/// Borrows enough of `workspace` for any operation on `map`.
#[inline(always)]
pub(super) fn borrow_scratch<'a, M: Map + ?Sized>(
    map: &M,
    workspace: &'a mut impl Memory<M>,
) -> Result<Scratch<'a>, Error> {
    workspace.borrow_scratch(get_map_size(map), Token)
}

/// Creates a reader of `samples`, with buffers taken from `scratch`.
#[inline(always)]
pub(super) fn create_reader<'a, M: Map + ?Sized, X: Samples<M::Scalar> + ?Sized>(
    shape: &CodebookOf<'_, M>,
    samples: &'a &X,
    scaling: Option<Scaling<'a, M::Scalar>>,
    scratch: &mut Scratch<'a>,
) -> Result<Reader<'a, M::Scalar>, Error> {
    assert_same_feature_count::<M::Row, X::Row>();
    for (feature, &period) in shape.feature_periods().iter().enumerate() {
        let is_valid = period.is_infinite() || !samples.is_rescaled(feature, Token);
        let must_be = "infinite for a feature that a `Scaler` rescales or compresses";
        Error::require(is_valid, "periods", ParameterValue::float(period), must_be)?;
    }
    let (arena, row_count) = if scratch.has_index() {
        (&mut scratch.index, BLOCK_ROWS)
    } else {
        (&mut scratch.arena, 1)
    };
    let buffer_len = row_count * shape.feature_count();
    let buffers = [arena.take(buffer_len)?, arena.take(buffer_len)?];
    scratch.may_have_missing = samples.missing().is_some();
    Reader::new(samples, shape.feature_count(), shape.limit(), scaling, buffers)
}

/// Runs an algorithm that reads `samples`.
#[inline(always)]
pub(super) fn with_reader<M: Map + ?Sized, R>(
    map: &M,
    samples: &(impl Samples<M::Scalar> + ?Sized),
    workspace: &mut impl Memory<M>,
    run: impl FnOnce(&CodebookOf<'_, M>, &mut Reader<'_, M::Scalar>, Scratch<'_>) -> Result<R, Error>,
) -> Result<R, Error> {
    let codebook = borrow_codebook(map);
    let mut scratch = borrow_scratch(map, workspace)?;
    let (_, scaling) = map.scaled_weights(Token);
    let mut reader = create_reader::<M, _>(&codebook, &samples, scaling, &mut scratch)?;
    run(&codebook, &mut reader, scratch)
}

/// Runs an algorithm that reads `samples` and updates the nodes.
#[inline(always)]
pub(super) fn with_reader_and_codebook_mut<M: Map + ?Sized, R>(
    map: &mut M,
    samples: &(impl Samples<M::Scalar> + ?Sized),
    workspace: &mut impl Memory<M>,
    run: impl FnOnce(
        &mut CodebookMutOf<'_, M>,
        &mut Reader<'_, M::Scalar>,
        Scratch<'_>,
    ) -> Result<R, Error>,
) -> Result<R, Error> {
    let mut scratch = borrow_scratch(map, workspace)?;
    with_codebook_mut(
        map,
        #[inline(always)]
        |codebook, scaling| {
            let mut scratch = scratch.reborrow();
            let mut reader =
                create_reader::<M, _>(&codebook.shape, &samples, scaling, &mut scratch)?;
            run(codebook, &mut reader, scratch)
        },
    )
}

/// Returns `sample` in scaled units, without validating its values. If it needs scaling or is not
/// contiguous, it is copied to the buffer that `get_buffer` returns.
#[inline(always)]
pub(super) fn scale_query<'a, M: Map + ?Sized, Q: Row<M::Scalar> + ?Sized>(
    sample: &'a Q,
    feature_count: usize,
    scaling: Option<Scaling<'_, M::Scalar>>,
    get_buffer: impl FnOnce() -> &'a mut [M::Scalar],
) -> Result<&'a [M::Scalar], Error> {
    assert_same_feature_count::<M::Row, Q::Owned>();
    if scaling.is_none() && sample.as_features().len() == feature_count {
        return Ok(sample.as_features());
    }
    let buffer = get_buffer();
    copy_row(sample, 0, buffer)?;
    if let Some(scaling) = scaling {
        scaling.apply(buffer);
    }
    Ok(buffer)
}

/// Like [`scale_query`], but also validates the values. `buffer` is initialized only if a copy is
/// needed.
#[inline(always)]
pub(super) fn prepare_query<'a, M: Map + ?Sized>(
    map: &M,
    sample: &'a (impl Row<M::Scalar> + ?Sized),
    buffer: &'a mut Option<M::Row>,
) -> Result<&'a [M::Scalar], Error> {
    let feature_count = map.features();
    let limit = map.metric().limit();
    let (_, scaling) = map.scaled_weights(Token);
    let values = scale_query::<M, _>(sample, feature_count, scaling, || {
        buffer.insert(M::Row::zeroed_row(feature_count, Token)).as_mut()
    })?;
    check_values(values, feature_count, limit).map(|()| values)
}
