//! A reference implementation of integer inference. It follows `docs/format.md`, shares no code
//! with the library, and computes every prototype's distance in `i64`.

use somkit::Prediction;

/// Asserts that `actual` is the prediction that the specification gives for the serialized model
/// `bytes` and the sample `readings`.
#[track_caller]
pub fn assert_matches_specification(actual: Prediction<u32>, bytes: &[u8], readings: &[i32]) {
    assert_eq!(
        (actual.class, actual.node, actual.distance, actual.margin),
        ReferenceModel::parse(bytes, readings.len()).classify(readings)
    );
}

/// Reads a little-endian unsigned integer of `len` bytes.
fn read_unsigned(bytes: &[u8], offset: usize, len: usize) -> i64 {
    bytes[offset..offset + len].iter().rev().fold(0, |value, &byte| value << 8 | i64::from(byte))
}

fn read_i32(bytes: &[u8], offset: usize) -> i64 {
    i64::from(read_unsigned(bytes, offset, 4) as i32)
}

struct ScaledInput {
    value: i64,
    is_saturated: bool,
}

/// The derived order compares the fields in turn, so a tie goes to the lower node index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    squared_distance: i64,
    node: i64,
    class: i64,
    prototype: usize,
}

/// A serialized model, with its header fields and the byte offsets of its tables.
struct ReferenceModel<'a> {
    bytes: &'a [u8],
    is_version_1: bool,
    feature_count: usize,
    prototype_count: usize,
    /// 0 if the model has no projection.
    projection_dim: usize,
    prototype_dim: usize,
    clip_limit: i64,
    /// `None` before version 3, which introduced compression.
    linear_limit: Option<i64>,
    /// The size in bytes of one weight.
    weight_size: usize,
    /// The size in bytes of one feature's scaling parameters.
    input_size: usize,
    /// The size in bytes of a prototype's node index, and of its class.
    label_field_size: usize,
    inputs_offset: usize,
    gains_offset: usize,
    labels_offset: usize,
    weights_offset: usize,
}

impl<'a> ReferenceModel<'a> {
    fn parse(bytes: &'a [u8], feature_count: usize) -> Self {
        let is_version_1 = bytes[4] == 1;
        let prototype_count = (read_unsigned(bytes, 8, 4) * read_unsigned(bytes, 12, 4)) as usize;
        let projection_dim = if is_version_1 { 0 } else { usize::from(bytes[36]) };
        let input_size = if is_version_1 { 20 } else { 8 };
        let label_field_size = if is_version_1 { 2 } else { usize::from(bytes[38]) / 2 };
        let inputs_offset = if is_version_1 { 28 } else { 40 };
        let gains_offset = inputs_offset + input_size * feature_count;
        let labels_offset = gains_offset + 4 * projection_dim;
        Self {
            bytes,
            is_version_1,
            feature_count,
            prototype_count,
            projection_dim,
            prototype_dim: if projection_dim == 0 { feature_count } else { projection_dim },
            clip_limit: match bytes[4] {
                1 => i64::MAX,
                2 => read_i32(bytes, 32),
                _ => read_unsigned(bytes, 32, 2),
            },
            linear_limit: (bytes[4] == 3).then(|| read_unsigned(bytes, 34, 2)),
            weight_size: usize::from(bytes[6]),
            input_size,
            label_field_size,
            inputs_offset,
            gains_offset,
            labels_offset,
            weights_offset: labels_offset + 2 * label_field_size * prototype_count,
        }
    }

    /// Weights are stored in offset binary: first the projection matrix, then the prototypes.
    fn read_weight(&self, index: usize) -> i64 {
        let size = self.weight_size;
        read_unsigned(self.bytes, self.weights_offset + size * index, size) - (1 << (8 * size - 1))
    }

    fn read_projection_weight(&self, component: usize, feature: usize) -> i64 {
        self.read_weight(component * self.feature_count + feature)
    }

    fn read_prototype_weight(&self, prototype: usize, component: usize) -> i64 {
        let projection_len = self.projection_dim * self.feature_count;
        self.read_weight(projection_len + prototype * self.prototype_dim + component)
    }

    fn scale_input(&self, readings: &[i32], feature: usize) -> ScaledInput {
        let bytes = self.bytes;
        let offset = self.inputs_offset + self.input_size * feature;
        if self.is_version_1 {
            let reading = i64::from(readings[read_unsigned(bytes, offset, 2) as usize]);
            let clamped = reading.clamp(read_i32(bytes, offset + 4), read_i32(bytes, offset + 8));
            let centered = clamped - read_i32(bytes, offset + 12);
            let shifted = centered >> read_unsigned(bytes, offset + 2, 2);
            let value = (shifted * read_i32(bytes, offset + 16) + 32_768) >> 16;
            return ScaledInput { value, is_saturated: clamped != reading };
        }
        let centered = readings[feature].saturating_sub(read_i32(bytes, offset) as i32);
        let shifted = i64::from(centered) >> bytes[offset + 6];
        let multiply =
            |value: i64| (value * read_unsigned(bytes, offset + 4, 2)) >> bytes[offset + 7];
        let clamp = |value: i64| value.clamp(-(1 << 18), (1 << 18) - 1);
        let Some(limit) = self.linear_limit else {
            let clamped = clamp(shifted);
            return ScaledInput { value: multiply(clamped), is_saturated: clamped != shifted };
        };
        let input_shift =
            (0..32).find(|shift| clamp(shifted >> shift) == shifted >> shift).unwrap();
        let magnitude = multiply(shifted >> input_shift).abs();
        let output_shift = (0..32).find(|shift| magnitude >> shift < limit).unwrap();
        let compressed = (magnitude >> output_shift) + (input_shift + output_shift) * limit / 2;
        ScaledInput {
            value: shifted.signum() * compressed,
            is_saturated: [i32::MIN, i32::MAX].contains(&readings[feature]),
        }
    }

    /// Clips `inputs`, and maps them to the space of the prototypes.
    fn project(&self, inputs: &[ScaledInput]) -> Vec<i64> {
        let clipped =
            inputs.iter().map(|input| input.value.clamp(-self.clip_limit, self.clip_limit - 1));
        if self.projection_dim == 0 {
            return clipped.collect();
        }
        let limit = if self.weight_size == 1 { 256 } else { 8192 };
        let project_component = |component: usize| {
            let dot_product: i64 = clipped
                .clone()
                .enumerate()
                .map(|(feature, value)| self.read_projection_weight(component, feature) * value)
                .sum();
            (dot_product >> self.bytes[37]).clamp(-limit, limit - 1)
        };
        (0..self.projection_dim).map(project_component).collect()
    }

    /// Maps `prototype` back to the space of the scaled inputs, and returns one feature.
    fn reconstruct(&self, prototype: usize, feature: usize) -> i64 {
        if self.projection_dim == 0 {
            return self.read_prototype_weight(prototype, feature);
        }
        let mut sum = 0;
        for component in 0..self.projection_dim {
            let gain = read_i32(self.bytes, self.gains_offset + 4 * component);
            let coefficient = (self.read_prototype_weight(prototype, component) * gain) >> 8;
            sum += coefficient * self.read_projection_weight(component, feature);
        }
        sum >> 16
    }

    fn score_prototype(&self, query: &[i64], prototype: usize) -> Candidate {
        let size = self.label_field_size;
        let label_offset = self.labels_offset + 2 * size * prototype;
        let squared_distance = (0..self.prototype_dim)
            .map(|index| (query[index] - self.read_prototype_weight(prototype, index)).pow(2))
            .sum();
        Candidate {
            squared_distance,
            node: read_unsigned(self.bytes, label_offset, size),
            class: read_unsigned(self.bytes, label_offset + size, size),
            prototype,
        }
    }

    /// Returns the class, node, distance and margin.
    fn classify(&self, readings: &[i32]) -> (u16, usize, u32, u32) {
        let inputs: Vec<_> =
            (0..self.feature_count).map(|feature| self.scale_input(readings, feature)).collect();
        let query = self.project(&inputs);
        let candidates =
            (0..self.prototype_count).map(|prototype| self.score_prototype(&query, prototype));
        let nearest = candidates.clone().min().unwrap();
        let runner_up = candidates.filter(|other| other.class != nearest.class).min().unwrap();
        let margin = runner_up.squared_distance.isqrt() - nearest.squared_distance.isqrt();

        let mut squared_error = 0;
        for (feature, input) in inputs.iter().enumerate() {
            let residual = input.value - self.reconstruct(nearest.prototype, feature);
            squared_error += i128::from(residual).pow(2);
        }
        let is_saturated = inputs.iter().any(|input| input.is_saturated);
        let distance = if is_saturated || squared_error >= u32::MAX.into() {
            u32::MAX
        } else {
            squared_error.isqrt() as u32
        };
        (nearest.class as u16, nearest.node as usize, distance, margin as u32)
    }
}
