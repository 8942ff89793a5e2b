//! Coverage-guided fuzzing of the file loaders.

#![no_main]

#[path = "../../src/portable_tests/fuzz_loader.rs"]
mod fuzz_loader;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    fuzz_loader::check_loaders(input);
});
