//! The library as users compile it gives the same results as its unit-test build.

#[path = "../../src/portable_tests/result_hashes.rs"]
mod result_hashes;

use result_hashes::{EXPECTED_HASHES, compute_hashes};

#[test]
fn results_are_bit_identical_to_those_of_other_targets() {
    assert_eq!(compute_hashes().unwrap(), EXPECTED_HASHES);
}
