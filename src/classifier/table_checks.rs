//! Range and permutation checks on the raw bytes of a table.
//!
//! They run in constant evaluation when a model is a `static`. There, each call and each loop
//! iteration counts toward the compiler's `long_running_const_eval` limit, so the range checks take
//! one iteration per value and make no call in the loop. That is also why they use `&=`.

use crate::format::read_le;

/// Whether every little-endian `f32` in `bytes` has a magnitude of at most `limit`. NaN fails.
pub(super) const fn floats_are_within(mut bytes: &[u8], limit: f32) -> bool {
    // Without the sign bit, floats order as their bits do, and NaN is above infinity.
    let limit_bits = limit.to_bits();
    let mut all_within = true;
    while let [a, b, c, d, rest @ ..] = bytes {
        let magnitude_bits =
            *a as u32 | (*b as u32) << 8 | (*c as u32) << 16 | (*d as u32 & 0x7f) << 24;
        all_within &= magnitude_bits <= limit_bits;
        bytes = rest;
    }
    all_within
}

/// Whether every little-endian unsigned integer in `bytes` is within `limit` of `bias`. Each has
/// the size of `T`, which is one or two bytes.
pub(super) const fn integers_are_within<T>(mut bytes: &[u8], bias: i32, limit: i32) -> bool {
    let is_one_byte = size_of::<T>() == 1;
    let mut all_within = true;
    loop {
        let (value, rest) = match bytes {
            [byte, rest @ ..] if is_one_byte => (*byte as i32, rest),
            [low, high, rest @ ..] => (*low as i32 | (*high as i32) << 8, rest),
            _ => return all_within,
        };
        bytes = rest;
        all_within &= bias - limit <= value && value <= bias + limit;
    }
}

/// Whether the keys of the first `count` records are a permutation of `0..count`. A record has
/// `record_len` bytes, and starts with a little-endian key of `key_len` bytes: one or two.
///
/// It takes O(`count`² / 1024) time and 128 bytes of stack.
pub(super) const fn keys_are_permutation(
    records: &[u8],
    record_len: usize,
    key_len: usize,
    count: usize,
) -> bool {
    // Each pass marks one window of keys in a bitset. A small window keeps the stack small.
    const WINDOW_LEN: usize = 1024;
    let mut window_start = 0;
    let mut distinct_count = 0;
    while window_start < count {
        let mut seen = [0_u8; WINDOW_LEN / 8];
        let mut index = 0;
        while index < count {
            let key =
                read_le::<u16>(records, index * record_len) as usize & ((1 << (8 * key_len)) - 1);
            if key < count && key.wrapping_sub(window_start) < WINDOW_LEN {
                let byte = &mut seen[(key - window_start) / 8];
                let bit = 1 << (key % 8);
                if *byte & bit == 0 {
                    distinct_count += 1;
                }
                *byte |= bit;
            }
            index += 1;
        }
        window_start += WINDOW_LEN;
    }
    distinct_count == count
}
