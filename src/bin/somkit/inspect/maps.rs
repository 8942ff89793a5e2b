//! Describes maps, and the intermediate state of their training and analysis.

use anyhow::{Context, Result};
use somkit::prelude::*;
use somkit::{Atlas, BatchSums, Distance, FileKind, Float, FormatError, RunningScaler};

use crate::stored_file::StoredFile;

/// The offset of the body in a stored file; see `docs/format.md`.
const BODY_OFFSET: usize = 20;

pub fn describe_map<T: Float>(file: &StoredFile) -> Result<Vec<String>> {
    let bytes = &file.bytes;
    if file.info.kind == FileKind::PeriodicMap {
        describe_annotated_map(
            &ScaledSom::<T, _>::from_periodic_bytes(bytes)?,
            Atlas::from_periodic_bytes(bytes),
        )
    } else {
        describe_annotated_map(&ScaledSom::<T>::from_bytes(bytes)?, Atlas::from_bytes(bytes))
    }
}

/// `atlas` is the result of loading the file of `map` with its annotations.
fn describe_annotated_map<T: Float, M: Distance<T>>(
    map: &ScaledSom<T, M>,
    atlas: Result<Atlas<T, M>, Error>,
) -> Result<Vec<String>> {
    let atlas = match atlas {
        Ok(atlas) => Some(atlas),
        Err(Error::Format(FormatError::WrongKind)) => None,
        Err(error) => return Err(error.into()),
    };
    let names = atlas.as_ref().map_or(&[][..], |atlas| &atlas.feature_names);
    let mut lines = describe_scaler(map.scaler(), names, map.periods());
    lines.push(format!(
        "outliers: {}",
        if map.is_compressed() { "compressed" } else { "unchanged" }
    ));
    for (name, layer) in atlas.iter().flat_map(|atlas| &atlas.layers) {
        let min = layer.iter().copied().fold(f64::INFINITY, f64::min);
        let max = layer.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        lines.push(format!("node attribute {name:?}: from {min:?} to {max:?}"));
    }
    Ok(lines)
}

/// Returns a line for each feature. `names` and `periods` may be empty.
fn describe_scaler<T: Float>(
    scaler: &Scaler<Vec<T>>,
    names: &[String],
    periods: &[T],
) -> Vec<String> {
    let mut lines = Vec::new();
    for (feature, (offset, scale)) in scaler.offsets().iter().zip(scaler.scales()).enumerate() {
        let name = names.get(feature).map_or(feature.to_string(), |name| format!("{name:?}"));
        let period = match periods.get(feature) {
            Some(period) if period.is_finite() => format!(", period {period:?}"),
            _ => String::new(),
        };
        lines.push(format!("feature {name}: offset {offset:?}, scale {scale:?}{period}"));
    }
    lines
}

pub fn describe_checkpoint<T: Float>(file: &StoredFile) -> Result<Vec<String>> {
    let step = DynSom::<T>::new(file.info.grid, file.info.feature_count)?.restore(&file.bytes)?;
    Ok(vec![format!("next training step: {step}")])
}

pub fn describe_running_scaler<T: Float>(file: &StoredFile) -> Result<Vec<String>> {
    let mut running_scaler = RunningScaler::<Vec<T>>::new(file.info.feature_count)?;
    running_scaler.restore(&file.bytes)?;
    match running_scaler.scaler() {
        Err(Error::NoSamples) => Ok(vec!["samples: 0".into()]),
        scaler => Ok(describe_scaler(&scaler?, &[], &[])),
    }
}

pub fn describe_batch_sums(file: &StoredFile) -> Result<Vec<String>> {
    Ok(vec![format!("samples: {}", BatchSums::from_bytes(&file.bytes)?.count())])
}

/// `Histogram::restore` needs the weighting, which is not stored, so this reads the fields itself.
pub fn describe_histogram(file: &StoredFile) -> Result<Vec<String>> {
    let (words, _) = file.bytes[BODY_OFFSET..].as_chunks();
    let fields = words.first_chunk().context(FormatError::Invalid)?;
    let [voter_count, radius_bits, sample_count, skipped_count] = fields.map(u64::from_le_bytes);
    let voters = match voter_count {
        0 => format!("the nodes within {:?}", f64::from_bits(radius_bits)),
        _ => format!("its {voter_count} nearest nodes"),
    };
    Ok(vec![
        format!("a sample votes for: {voters}"),
        format!("samples: {sample_count}"),
        format!("skipped samples: {skipped_count}"),
    ])
}
