//! Code shared by the benchmarks.

#![allow(dead_code, reason = "each benchmark uses a subset")]

pub mod reference;
pub mod timing;
pub mod workload;

/// Iterates over the command-line arguments, except the `--bench` that Cargo adds.
pub fn iter_arguments() -> impl Iterator<Item = String> {
    std::env::args().skip(1).filter(|argument| argument != "--bench")
}
