//! Defines the `cfg` names that describe the target's instruction set.

mod build_target;

use std::env;

use build_target::{Fpu, Target};

fn main() {
    println!("cargo::rerun-if-changed=src/build.rs");

    let features = env::var("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
    let has_feature = |name| features.split(',').any(|feature| feature == name);
    let is_aarch64 = env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "aarch64");
    if has_feature("sse2") || has_feature("simd128") || (is_aarch64 && has_feature("neon")) {
        println!("cargo::rustc-cfg=simd_target");
    }

    // Code that is instantiated in a dependent crate is fast only if that crate is optimized.
    if env::var("PROFILE").is_ok_and(|profile| profile == "release") {
        println!("cargo::rustc-cfg=release_profile");
    }

    let [name, arch, abi, rustflags] =
        ["TARGET", "CARGO_CFG_TARGET_ARCH", "CARGO_CFG_TARGET_ABI", "CARGO_ENCODED_RUSTFLAGS"]
            .map(|variable| env::var(variable).unwrap_or_default());
    let target = Target { name: &name, arch: &arch, abi: &abi, rustflags: &rustflags };
    if target.has_arm_dsp() {
        println!("cargo::rustc-cfg=arm_dsp");
    }
    println!("cargo::rustc-check-cfg=cfg(hardware_f32, hardware_f64)");
    if target.detect_fpu() >= Fpu::Single {
        println!("cargo::rustc-cfg=hardware_f32");
    }
    if target.detect_fpu() == Fpu::Double {
        println!("cargo::rustc-cfg=hardware_f64");
    }
}
