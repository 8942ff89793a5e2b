//! An `f32` classifier as plain arrays, and its conversion to and from the stored tables.
//!
//! Training produces this form, and quantization reads it.

use std::vec::Vec;

use super::header::ModelHeader;
use super::model::ModelRef;
use super::prototypes::Prototypes;
use super::row_order::compute_row_order;
use super::v3;
use super::version::FormatVersion;
use crate::base::Grid;
use crate::data::expand;
use crate::format::read_le;

/// The prototypes are in the order of the grid's nodes, and the features in that of the readings.
pub(super) struct FloatModel {
    pub grid: Grid,
    /// The scaling of each feature.
    pub inputs: Vec<InputScale>,
    pub limiter: Limiter,
    pub prototypes: Prototypes,
    /// One gain per component of the projection.
    pub reconstruction_gains: Vec<f32>,
}

/// How a model limits large z-scores.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Limiter {
    Compress,
    /// Clipping to this magnitude, in a model that was loaded from format version 1 or 2.
    Clip(f32),
}

impl Limiter {
    /// The scaled feature for a reading that is `centered` above its center.
    pub(super) fn scale(self, centered: f32, gain: f32) -> f32 {
        match self {
            Self::Compress => v3::scale_centered(centered, gain),
            Self::Clip(limit) => (centered * gain).clamp(-limit, limit),
        }
    }

    /// The inverse of [`scale`](Self::scale). With a gain of zero, it returns zero.
    pub(super) fn unscale(self, scaled: f32, gain: f32) -> f32 {
        let z_score = if self == Self::Compress { expand(scaled) } else { scaled };
        if gain == 0.0 { 0.0 } else { z_score / gain }
    }
}

/// The scaling of one feature.
#[derive(Clone, Copy, Default)]
pub(super) struct InputScale {
    /// An `f32` model stores it rounded. Quantization uses all of its precision.
    pub center: f64,
    pub gain: f32,
}

impl InputScale {
    /// The difference of `reading` from the center. It saturates at the limits of `f32`.
    pub(super) fn center_reading(self, reading: f64) -> f32 {
        ((reading - self.center) as f32).clamp(f32::MIN, f32::MAX)
    }
}

/// The bytes of the tables whose encoding depends on the scalar type.
pub(super) struct ScalarTables {
    pub inputs: Vec<u8>,
    pub reconstruction_gains: Vec<u8>,
    pub projection: Vec<u8>,
    /// In the order of the grid's nodes.
    pub prototypes: Vec<u8>,
}

/// A header, and the concatenated tables that it describes.
pub(super) struct EncodedModel {
    pub header: ModelHeader,
    pub tables: Vec<u8>,
}

impl FloatModel {
    /// Decodes a model of any format version.
    pub(super) fn decode(model: &ModelRef<'_, f32>) -> Self {
        let header = model.header;
        let mut inputs = std::vec![InputScale::default(); header.feature_count];
        for (feature, input) in model.inputs.chunks_exact(header.version.input_len()).enumerate() {
            let bytes = header.version.float_scale_bytes(input);
            inputs[model.reading_index(feature)] = InputScale {
                center: read_le::<f32>(bytes, 0).into(),
                gain: read_le(bytes, size_of::<f32>()),
            };
        }

        let node_count = header.grid.nodes();
        let dim = header.prototype_dim();
        let mut weights = std::vec![0.0; node_count * dim];
        let mut classes = std::vec![0; node_count];
        for row in 0..node_count {
            let node = model.node_index(row);
            classes[node] = model.class(row);
            // A model that reorders its features has no projection, so `reading_index` is the
            // identity if these are components.
            for (index, &weight) in model.prototype(row).iter().enumerate() {
                weights[node * dim + model.reading_index(index)] = f32::from_le_bytes(weight);
            }
        }
        let projection = decode_floats(model.projection);
        Self {
            grid: header.grid,
            inputs,
            limiter: if header.version.compresses_readings() {
                Limiter::Compress
            } else {
                Limiter::Clip(f32::from_bits(header.clip_limit_bits))
            },
            prototypes: Prototypes { projection, weights, classes },
            reconstruction_gains: decode_floats(model.reconstruction_gains.as_chunks().0),
        }
    }

    /// The header of the `f32` model, with no threshold or fingerprint.
    pub(super) fn header(&self) -> ModelHeader {
        let max_class = self.prototypes.classes.iter().copied().max().unwrap_or(0);
        let projection_dim = self.reconstruction_gains.len();
        let header = ModelHeader::new(self.grid, self.inputs.len(), projection_dim, max_class);
        let (version, clip_limit) = match self.limiter {
            Limiter::Compress => (header.version, v3::FLOAT_CLIP_LIMIT),
            Limiter::Clip(limit) => (FormatVersion::LAST_WITHOUT_COMPRESSION, limit),
        };
        ModelHeader { version, clip_limit_bits: clip_limit.to_bits(), ..header }
    }

    /// Encodes the `f32` model in the newest format version that supports its limiter.
    pub(super) fn encode(&self) -> EncodedModel {
        self.encode_with_centers(|input| input.center as f32)
    }

    /// [`encode`](Self::encode), for readings from which the centers have been subtracted.
    pub(super) fn encode_centered(&self) -> EncodedModel {
        self.encode_with_centers(|_| 0.0)
    }

    fn encode_with_centers(&self, get_center: fn(&InputScale) -> f32) -> EncodedModel {
        let inputs: Vec<f32> =
            self.inputs.iter().flat_map(|input| [get_center(input), input.gain]).collect();
        let tables = ScalarTables {
            inputs: encode_floats(&inputs),
            reconstruction_gains: encode_floats(&self.reconstruction_gains),
            projection: encode_floats(&self.prototypes.projection),
            prototypes: encode_floats(&self.prototypes.weights),
        };
        self.assemble_tables::<f32>(self.header(), tables)
    }

    /// Completes a model of scalar type `T`: it orders the rows for the search, adds this model's
    /// labels, and concatenates the tables.
    pub(super) fn assemble_tables<T>(
        &self,
        header: ModelHeader,
        tables: ScalarTables,
    ) -> EncodedModel {
        let field_len = usize::from(header.label_len) / 2;
        let prototype_len = header.prototype_dim() * size_of::<T>();
        let mut labels = Vec::new();
        let mut rows = Vec::new();
        for node in compute_row_order(&self.prototypes) {
            labels.extend(&(node as u16).to_le_bytes()[..field_len]);
            labels.extend(&self.prototypes.classes[node].to_le_bytes()[..field_len]);
            rows.extend(&tables.prototypes[node * prototype_len..][..prototype_len]);
        }
        let tables =
            [tables.inputs, tables.reconstruction_gains, labels, tables.projection, rows].concat();
        EncodedModel { header, tables }
    }
}

fn decode_floats(stored: &[[u8; 4]]) -> Vec<f32> {
    stored.iter().copied().map(f32::from_le_bytes).collect()
}

fn encode_floats(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}
