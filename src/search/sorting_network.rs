//! Branch-free top-k selection by sorting networks, on eight independent SIMD lanes at once.
//!
//! Keys are sorted in runs of 16 by odd-even merge sort, and each run is merged into the lowest
//! keys so far by bitonic merges. Both networks are from K. E. Batcher, "Sorting networks and their
//! applications" (1968). Selecting `k` of `n` keys takes O(n ⌈k / 16⌉) comparators.
//!
//! The networks are not inlined in debug builds, where each would add tens of kilobytes to its
//! caller's stack frame.

use fearless_simd::{i32x8, prelude::*};

use crate::kernel::LANES;

pub(super) const RUN_LEN: usize = 16;

/// The key of an empty slot. It sorts after every real key.
pub(super) const EMPTY_KEY: i32 = i32::MAX;

/// Sixteen keys in each lane.
type KeyRun<S> = [i32x8<S>; RUN_LEN];

/// Returns the lowest `k + 1` of `key_count` keys in each lane, in ascending order. The extra key
/// lets the caller check whether rank `k` is ambiguous.
///
/// `load_keys(offset)` returns the keys `offset..offset + 8`, padded with [`EMPTY_KEY`]. `buffer`
/// must have at least `k.next_multiple_of(RUN_LEN) + 1` elements.
#[inline(always)]
pub(super) fn select_lowest<S: Simd>(
    key_count: usize,
    k: usize,
    buffer: &mut [i32x8<S>],
    load_keys: impl Fn(usize) -> [i32x8<S>; LANES],
) -> &[i32x8<S>] {
    let empty = i32x8::splat(buffer[0].token(), EMPTY_KEY);
    let sorted_len = k.next_multiple_of(RUN_LEN);
    buffer[RUN_LEN..=sorted_len].fill(empty);
    // `min_evicted` is one element: the lowest key that is in none of the runs.
    let (sorted_runs, min_evicted) = buffer[..=sorted_len].as_chunks_mut::<RUN_LEN>();
    for offset in (0..key_count).step_by(RUN_LEN) {
        let mut incoming: KeyRun<S> = [empty; RUN_LEN];
        incoming[..LANES].copy_from_slice(&load_keys(offset));
        if offset + LANES < key_count {
            incoming[LANES..].copy_from_slice(&load_keys(offset + LANES));
            sort_run(&mut incoming);
        } else {
            sort_first_half(&mut incoming);
        }
        if offset == 0 {
            sorted_runs[0] = incoming;
            continue;
        }
        // Each run keeps the lower half of itself and `incoming`, and passes on the upper half.
        for (index, run) in sorted_runs.iter_mut().enumerate() {
            if index > 0 {
                sort_bitonic(&mut incoming);
            }
            split_bitonic(run, &mut incoming);
            sort_bitonic(run);
        }
        for key in incoming {
            min_evicted[0] = min_evicted[0].min(key);
        }
    }
    &buffer[..=k]
}

/// For each comparator `low:high`, moves the minimum of the two keys to index `low`.
macro_rules! compare_exchange {
    ($keys:ident; $($low:literal : $high:literal)*) => {$(
        let min = $keys[$low].min($keys[$high]);
        $keys[$high] = $keys[$low].max($keys[$high]);
        $keys[$low] = min;
    )*};
}

/// Odd-even merge sort of 16 keys. Each line is one layer of independent comparators.
#[cfg_attr(not(debug_assertions), inline(always))]
fn sort_run<S: Simd>(keys: &mut KeyRun<S>) {
    compare_exchange!(keys;
        0:1 2:3 4:5 6:7 8:9 10:11 12:13 14:15
        0:2 1:3 4:6 5:7 8:10 9:11 12:14 13:15
        1:2 5:6 9:10 13:14
        0:4 1:5 2:6 3:7 8:12 9:13 10:14 11:15
        2:4 3:5 10:12 11:13
        1:2 3:4 5:6 9:10 11:12 13:14
        0:8 1:9 2:10 3:11 4:12 5:13 6:14 7:15
        4:8 5:9 6:10 7:11
        2:4 3:5 6:8 7:9 10:12 11:13
        1:2 3:4 5:6 7:8 9:10 11:12 13:14
    );
}

/// Odd-even merge sort of the first eight keys. That sorts a run whose second half is empty.
#[cfg_attr(not(debug_assertions), inline(always))]
fn sort_first_half<S: Simd>(keys: &mut KeyRun<S>) {
    compare_exchange!(keys;
        0:1 2:3 4:5 6:7
        0:2 1:3 4:6 5:7
        1:2 5:6
        0:4 1:5 2:6 3:7
        2:4 3:5
        1:2 3:4 5:6
    );
}

/// Sorts a bitonic run: one that ascends and then descends, or the reverse.
#[cfg_attr(not(debug_assertions), inline(always))]
fn sort_bitonic<S: Simd>(keys: &mut KeyRun<S>) {
    compare_exchange!(keys;
        0:8 1:9 2:10 3:11 4:12 5:13 6:14 7:15
        0:4 1:5 2:6 3:7 8:12 9:13 10:14 11:15
        0:2 1:3 4:6 5:7 8:10 9:11 12:14 13:15
        0:1 2:3 4:5 6:7 8:9 10:11 12:13 14:15
    );
}

/// Given two sorted runs, moves their 16 lowest keys to `low` and the others to `high`. Both
/// results are bitonic.
#[cfg_attr(not(debug_assertions), inline(always))]
fn split_bitonic<S: Simd>(low: &mut KeyRun<S>, high: &mut KeyRun<S>) {
    for (low, high) in low.iter_mut().zip(high.iter_mut().rev()) {
        let min = low.min(*high);
        *high = low.max(*high);
        *low = min;
    }
}

/// By the 0-1 principle, a comparator network sorts every input if it sorts every input of zeros
/// and ones. A bit pattern stands for such an input, with key `i` in bit `i`.
#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;
    use crate::kernel::simd;

    #[inline(always)]
    fn unpack_patterns<S: Simd>(simd: S, patterns: [i32; LANES]) -> KeyRun<S> {
        core::array::from_fn(|bit| i32x8::load_array(simd, patterns.map(|bits| (bits >> bit) & 1)))
    }

    #[inline(always)]
    fn pack_patterns<S: Simd>(run: KeyRun<S>) -> [i32; LANES] {
        core::array::from_fn(|lane| (0..RUN_LEN).map(|bit| run[bit][lane] << bit).sum())
    }

    /// The pattern of a sorted run with `one_count` ones.
    fn sorted_pattern(one_count: u32) -> i32 {
        (!0xffff >> one_count) & 0xffff
    }

    fn assert_sorted(input: [i32; LANES], output: [i32; LANES]) {
        assert_eq!(output, input.map(|bits| sorted_pattern(bits.count_ones())), "{input:x?}");
    }

    #[test]
    fn sort_run_sorts_every_binary_input() {
        for first_pattern in (0..=0xffff).step_by(LANES) {
            let input = core::array::from_fn(|lane| first_pattern + lane as i32);
            let output = simd!(|simd| {
                let mut run = unpack_patterns(simd, input);
                sort_run(&mut run);
                pack_patterns(run)
            });
            assert_sorted(input, output);
        }
    }

    #[test]
    fn sort_first_half_sorts_every_binary_input_with_a_maximal_second_half() {
        for first_pattern in (0xff00..=0xffff).step_by(LANES) {
            let input = core::array::from_fn(|lane| first_pattern + lane as i32);
            let output = simd!(|simd| {
                let mut run = unpack_patterns(simd, input);
                sort_first_half(&mut run);
                pack_patterns(run)
            });
            assert_sorted(input, output);
        }
    }

    #[test]
    fn a_bitonic_merge_sorts_every_pair_of_sorted_binary_runs() {
        for low_ones in 0..=16 {
            for high_ones in 0..=16 {
                let actual = simd!(|simd| {
                    let mut low = unpack_patterns(simd, [sorted_pattern(low_ones); LANES]);
                    let mut high = unpack_patterns(simd, [sorted_pattern(high_ones); LANES]);
                    split_bitonic(&mut low, &mut high);
                    sort_bitonic(&mut low);
                    sort_bitonic(&mut high);
                    [pack_patterns(low)[0], pack_patterns(high)[0]]
                });
                let one_count: u32 = low_ones + high_ones;
                let expected =
                    [one_count.saturating_sub(16), one_count.min(16)].map(sorted_pattern);
                assert_eq!(actual, expected, "runs with {low_ones} and {high_ones} ones");
            }
        }
    }

    #[test]
    fn select_lowest_agrees_with_sorting() {
        for key_count in [1, 7, 8, 9, 16, 17, 40, 100] {
            let get_key = move |index: usize, lane: usize| {
                if index < key_count { ((index + 3) * (lane + 29) % 101) as i32 } else { EMPTY_KEY }
            };
            for k in [1, 2, 15, 16, 17, 32, 33, 64].into_iter().filter(|&k| k <= key_count) {
                let actual: Vec<[i32; LANES]> = simd!(|simd| {
                    let mut buffer = [i32x8::splat(simd, 0); 4 * RUN_LEN + 1];
                    let lowest = select_lowest(key_count, k, &mut buffer, |offset| {
                        core::array::from_fn(|index| {
                            i32x8::from_fn(simd, |lane| get_key(offset + index, lane))
                        })
                    });
                    lowest.iter().map(|keys| keys.to_array()).collect()
                });
                for lane in 0..LANES {
                    let mut expected: Vec<_> =
                        (0..=key_count).map(|index| get_key(index, lane)).collect();
                    expected.sort_unstable();
                    let actual: Vec<_> = actual.iter().map(|keys| keys[lane]).collect();
                    assert_eq!(actual, expected[..=k], "k = {k}, key_count = {key_count}");
                }
            }
        }
    }
}
