//! serde implementations for the types that have invariants.
//!
//! Each type is deserialized as a struct of unvalidated fields, and then built by its validating
//! constructor.

use core::fmt;
use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::{Adjacency, Error, Features, Float, Grid, Topology};
use crate::data::Scaler;
use crate::distance::{Distance, Periodic, WeightedEuclidean};
use crate::map::{Map, Som};

#[derive(Serialize, Deserialize)]
struct GridFields {
    width: usize,
    height: usize,
    topology: Topology,
    adjacency: Adjacency,
}

#[derive(Serialize, Deserialize)]
struct MapFields<W, M> {
    grid: Grid,
    features: usize,
    metric: M,
    weights: W,
}

#[derive(Serialize, Deserialize)]
struct ScalerFields<R> {
    offsets: R,
    scales: R,
}

/// Implements `Deserialize` for `$type`: deserializes a `$fields`, and evaluates `$build` on it.
macro_rules! deserialize {
    (impl[$($generics:tt)*] $type:ty, |$name:ident: $fields:ty| $build:expr) => {
        impl<'de, $($generics)*> Deserialize<'de> for $type {
            fn deserialize<De: Deserializer<'de>>(deserializer: De) -> Result<Self, De::Error> {
                let build = |$name: $fields| -> Result<Self, Error> { $build };
                build(Deserialize::deserialize(deserializer)?).map_err(de::Error::custom)
            }
        }
    };
}

/// Implements `Serialize` for `$type` by serializing the expression `$fields`.
macro_rules! serialize {
    (impl[$($generics:tt)*] $type:ty, |$name:ident| $fields:expr) => {
        impl<$($generics)*> Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let $name = self;
                $fields.serialize(serializer)
            }
        }
    };
}

serialize!(impl[] Grid, |grid| GridFields {
    width: grid.width(),
    height: grid.height(),
    topology: grid.topology(),
    adjacency: grid.adjacency()
});
deserialize!(impl[] Grid, |fields: GridFields| {
    Ok(Self::new(fields.width, fields.height, fields.topology)?.with_adjacency(fields.adjacency))
});

serialize!(impl[R: Features<Scalar: Serialize>] Scaler<R>, |scaler| ScalerFields {
    offsets: scaler.offsets().as_ref(),
    scales: scaler.scales().as_ref()
});
deserialize!(
    impl[T: Float + Deserialize<'de>, const D: usize] Scaler<[T; D]>,
    |fields: ScalerFields<FlatArray<[T; D], T>>| Self::new(fields.offsets.0, fields.scales.0)
);

serialize!(
    impl[R: Features<Scalar: Serialize>] WeightedEuclidean<R>,
    |metric| metric.weights().as_ref()
);
deserialize!(
    impl[T: Float + Deserialize<'de>, const D: usize] WeightedEuclidean<[T; D]>,
    |weights: FlatArray<[T; D], T>| Self::new(weights.0)
);

serialize!(impl[R: Features<Scalar: Serialize>] Periodic<R>, |metric| metric.periods().as_ref());
deserialize!(
    impl[T: Float + Deserialize<'de>, const D: usize] Periodic<[T; D]>,
    |periods: FlatArray<[T; D], Period<T>>| Self::new(periods.0)
);

/// A period, which is infinite for a feature that does not wrap.
#[derive(Clone, Copy, Deserialize, Pod, Zeroable)]
#[serde(transparent, bound = "T: Deserialize<'de>")]
#[repr(transparent)]
struct Period<T>(#[serde(deserialize_with = "crate::base::deserialize_or_infinity")] T);

fn get_map_fields<M: Map>(map: &M) -> MapFields<&[M::Scalar], &M::Metric> {
    MapFields {
        grid: map.grid(),
        features: map.features(),
        metric: map.metric(),
        weights: map.weights(),
    }
}

serialize!(
    impl[T: Float + Serialize, const W: usize, const H: usize, const D: usize, M: Distance<T> + Serialize]
    Som<T, W, H, D, M>,
    |som| get_map_fields(som)
);
deserialize!(
    impl[T: Float + Deserialize<'de>, const W: usize, const H: usize, const D: usize, M: Distance<T> + Deserialize<'de>]
    Som<T, W, H, D, M>,
    |fields: MapFields<WeightArray<T, W, H, D>, M>| {
        let weights = fields.weights.0.as_flattened().as_flattened();
        Self::from_parts(fields.grid, fields.features, fields.metric, weights)
    }
);

type WeightArray<T, const W: usize, const H: usize, const D: usize> =
    FlatArray<[[[T; D]; W]; H], T>;

/// An array `A` of `T`s, which may be nested, deserialized from a flat sequence of the same length.
struct FlatArray<A, T>(A, PhantomData<T>);

impl<'de, A: Pod, T: Pod + Deserialize<'de>> Deserialize<'de> for FlatArray<A, T> {
    fn deserialize<De: Deserializer<'de>>(deserializer: De) -> Result<Self, De::Error> {
        deserializer.deserialize_seq(Self(A::zeroed(), PhantomData))
    }
}

impl<'de, A: Pod, T: Pod + Deserialize<'de>> Visitor<'de> for FlatArray<A, T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} numbers", size_of::<A>() / size_of::<T>())
    }

    fn visit_seq<S: SeqAccess<'de>>(mut self, mut sequence: S) -> Result<Self, S::Error> {
        let slots: &mut [T] = bytemuck::cast_slice_mut(core::slice::from_mut(&mut self.0));
        let mut len = 0;
        // Excess elements are counted, so that the error reports the actual length.
        while let Some(value) = sequence.next_element()? {
            if let Some(slot) = slots.get_mut(len) {
                *slot = value;
            }
            len += 1;
        }
        if len == slots.len() { Ok(self) } else { Err(de::Error::invalid_length(len, &self)) }
    }
}

#[cfg(feature = "std")]
mod std_impls {
    use std::vec::Vec;

    use super::*;
    use crate::base::Scalar;
    use crate::classifier::{DynClassifier, Weight};
    use crate::data::LINEAR_LIMIT;
    use crate::map::{BatchSums, DynSom, ScaledSom};

    #[derive(Serialize, Deserialize)]
    struct ScaledFields<S, M> {
        scaler: S,
        som: M,
    }

    deserialize!(
        impl[T: Float + Deserialize<'de>] Scaler<Vec<T>>,
        |fields: ScalerFields<Vec<T>>| Self::new(fields.offsets, fields.scales)
    );
    deserialize!(
        impl[T: Float + Deserialize<'de>] WeightedEuclidean<Vec<T>>,
        |weights: Vec<T>| Self::new(weights)
    );
    deserialize!(
        impl[T: Float + Deserialize<'de>] Periodic<Vec<T>>,
        |periods: Vec<Period<T>>| Self::new(periods.iter().map(|period| period.0).collect())
    );

    serialize!(
        impl[T: Float + Serialize, M: Distance<T> + Serialize] DynSom<T, M>,
        |som| get_map_fields(som)
    );
    deserialize!(
        impl[T: Float + Deserialize<'de>, M: Distance<T> + Deserialize<'de>] DynSom<T, M>,
        |fields: MapFields<Vec<T>, M>| {
            Self::from_parts(fields.grid, fields.features, fields.metric, &fields.weights)
        }
    );

    // A compressed map has one more scale than offsets: the linear limit of its compression. Unlike
    // another field, that keeps earlier data readable in formats that have no optional fields.
    serialize!(
        impl[T: Float + Serialize] ScaledSom<T>,
        |map| {
            let mut scales = map.scaler().scales().clone();
            scales.extend(map.is_compressed().then(|| T::cast_f64(LINEAR_LIMIT)));
            let scaler = ScalerFields { offsets: map.scaler().offsets().clone(), scales };
            ScaledFields { scaler, som: map.som() }
        }
    );
    deserialize!(
        impl[T: Float + Deserialize<'de>] ScaledSom<T>,
        |fields: ScaledFields<ScalerFields<Vec<T>>, DynSom<T>>| {
            let ScalerFields { offsets, mut scales } = fields.scaler;
            let is_compressed = scales.get(offsets.len()..) == Some(&[T::cast_f64(LINEAR_LIMIT)]);
            if is_compressed {
                scales.pop();
            }
            Self::new(Scaler::new(offsets, scales)?, is_compressed, fields.som)
        }
    );

    // These are serialized as the bytes of the crate's binary format.
    serialize!(impl[T: Weight] DynClassifier<T>, |model| model.to_bytes());
    deserialize!(impl[T: Weight] DynClassifier<T>, |bytes: Vec<u8>| Self::from_bytes(&bytes));
    serialize!(impl[T: Float] ScaledSom<T, Periodic<Vec<T>>>, |map| map.to_bytes());
    deserialize!(
        impl[T: Float] ScaledSom<T, Periodic<Vec<T>>>,
        |bytes: Vec<u8>| Self::from_periodic_bytes(&bytes)
    );
    serialize!(impl[] BatchSums, |sums| sums.to_bytes());
    deserialize!(impl[] BatchSums, |bytes: Vec<u8>| Self::from_bytes(&bytes));
}
