//! Nearest-prototype imputation of one sample's missing values, for [`Map::fill_in`].
//!
//! It takes one linear scan for the BMU over the features that are present.

use super::{Map, access};
use crate::base::{Error, Features, Token, assert_same_feature_count};
use crate::data::{Row, Rows, check_values, copy_row, impute_from_node, mask_missing};
use crate::distance::Distance;
use crate::search::{Match, scan};

/// Returns a copy of `sample` with its `missing` features taken from its BMU, and that BMU.
pub(super) fn impute_sample<M: Map + ?Sized, Q: Row<M::Scalar> + ?Sized>(
    map: &M,
    sample: &Q,
    missing: &[bool],
) -> Result<(M::Row, Match<M::Scalar>), Error> {
    assert_same_feature_count::<M::Row, Q::Owned>();
    let codebook = access::borrow_codebook(map);
    let (_, scaling) = map.scaled_weights(Token);
    let mut imputed = M::Row::zeroed_row(codebook.feature_count(), Token);
    let mut present = M::Row::zeroed_row(codebook.feature_count(), Token);
    let values = imputed.as_mut();
    let present = present.as_mut();

    copy_row(sample, 0, values)?;
    Error::require_length("missing", values.len(), missing.len())?;
    if let Some(scaling) = scaling {
        scaling.apply(values);
    }
    if !mask_missing(values, missing, present) {
        return Err(Error::AllMissing { sample: 0 });
    }
    check_values(values, values.len(), map.metric().limit())?;

    let (score, bmu) = scan::find_bmu(&codebook, Rows { values, present: Some(present) });
    impute_from_node(&codebook, values, present, bmu as usize);
    if let Some(scaling) = scaling {
        scaling.apply_inverse(values);
    }
    // Scaling and unscaling can round a value, so the present ones are restored from `sample`.
    let originals = sample.iter_features();
    for ((value, original), &is_missing) in values.iter_mut().zip(originals).zip(missing) {
        *value = if is_missing { *value } else { original };
    }
    Ok((imputed, Match { node: bmu as usize, distance: codebook.distance(score) }))
}
