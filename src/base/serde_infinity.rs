//! Deserializes floats that may be positive infinity, which JSON writes as `null`.

use core::fmt;
use core::marker::PhantomData;

use serde::de::{self, IntoDeserializer, Visitor};
use serde::{Deserialize, Deserializer};

/// Reads a number, or `null` as positive infinity. It is for `#[serde(deserialize_with)]`.
pub(crate) fn deserialize_or_infinity<'de, D: Deserializer<'de>, V: Deserialize<'de>>(
    deserializer: D,
) -> Result<V, D::Error> {
    // Binary formats store infinity exactly, and many of them do not describe their own types.
    if deserializer.is_human_readable() {
        deserializer.deserialize_any(NumberVisitor(PhantomData))
    } else {
        V::deserialize(deserializer)
    }
}

struct NumberVisitor<V>(PhantomData<V>);

impl<'de, V: Deserialize<'de>> Visitor<'de> for NumberVisitor<V> {
    type Value = V;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, or null for infinity")
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<V, E> {
        V::deserialize(value.into_deserializer())
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<V, E> {
        V::deserialize(value.into_deserializer())
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<V, E> {
        V::deserialize(value.into_deserializer())
    }

    fn visit_unit<E: de::Error>(self) -> Result<V, E> {
        self.visit_f64(f64::INFINITY)
    }
}
