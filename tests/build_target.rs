//! The build script's inference of a target's FPU and DSP extension.

#[path = "../src/build_target.rs"]
mod build_target;

use build_target::{Fpu, Target};

const M4F: &str = "thumbv7em-none-eabihf";
const V8M: &str = "thumbv8m.main-none-eabi";
const V8M_HARD_FLOAT: &str = "thumbv8m.main-none-eabihf";

/// Applies `query` to an Arm target whose `flags` are separated by spaces.
fn query_arm<R>(name: &str, flags: &str, query: impl Fn(&Target<'_>) -> R) -> R {
    let abi = if name.ends_with("hf") { "eabihf" } else { "eabi" };
    query(&Target { name, arch: "arm", abi, rustflags: &flags.replace(' ', "\x1f") })
}

#[test]
fn the_dsp_extension_follows_the_target_cpu_and_features() {
    for (name, flags, expected) in [
        (M4F, "", true),
        ("thumbv7em-none-eabi", "", true),
        ("thumbv6m-none-eabi", "", false),
        ("thumbv7m-none-eabi", "-Ctarget-cpu=cortex-m3", false),
        ("thumbv8m.base-none-eabi", "-Ctarget-cpu=cortex-m23", false),
        (V8M_HARD_FLOAT, "", false),
        (V8M_HARD_FLOAT, "-Ctarget-cpu=cortex-m33", true),
        (V8M_HARD_FLOAT, "-C target-cpu=cortex-m55 -C link-arg=-Tlink.x", true),
        (V8M, "--codegen=target_cpu=cortex-m85", true),
        (V8M, "--codegen target-feature=+dsp", true),
        (V8M, "-Ctarget-feature=-fpregs,-dsp -Ctarget-cpu=cortex-m33", false),
        (V8M, "-Ctarget-feature=-dsp -Ctarget-feature=+dsp", true),
        (V8M, "-Ctarget-cpu=cortex-m33 -Ctarget-cpu=generic", false),
        (V8M, "-Clink-arg=target-cpu=cortex-m33", false),
    ] {
        assert_eq!(
            query_arm(name, flags, |target| target.has_arm_dsp()),
            expected,
            "{name} {flags}"
        );
    }
}

#[test]
fn an_arm_fpu_follows_the_abi_target_cpu_and_features() {
    for (name, flags, expected) in [
        ("thumbv6m-none-eabi", "", Fpu::None),
        (M4F, "", Fpu::Single),
        (M4F, "-Ctarget-cpu=cortex-m7", Fpu::Double),
        (M4F, "-Ctarget-cpu=cortex-m7 -Ctarget-feature=-fp64", Fpu::Single),
        (V8M, "", Fpu::None),
        (V8M, "-Ctarget-cpu=cortex-m33", Fpu::Single),
        (V8M, "-Ctarget-cpu=cortex-m33 -Ctarget-feature=-fpregs", Fpu::None),
        (V8M_HARD_FLOAT, "", Fpu::Single),
        (V8M_HARD_FLOAT, "-Ctarget-cpu=cortex-m55", Fpu::Double),
        ("arm-unknown-linux-gnueabi", "", Fpu::None),
        ("armv7-unknown-linux-gnueabihf", "", Fpu::Double),
        ("armv7-linux-androideabi", "", Fpu::Double),
    ] {
        assert_eq!(
            query_arm(name, flags, |target| target.detect_fpu()),
            expected,
            "{name} {flags}"
        );
    }
}

#[test]
fn other_architectures_have_the_fpu_of_their_target_specification() {
    for (name, arch, abi, rustflags, expected) in [
        ("wasm32-unknown-unknown", "wasm32", "", "", Fpu::Double),
        ("wasm32v1-none", "wasm32", "", "", Fpu::Double),
        ("riscv64gc-unknown-none-elf", "riscv64", "", "", Fpu::Double),
        ("riscv64-linux-android", "riscv64", "", "", Fpu::Double),
        ("riscv32imafc-unknown-none-elf", "riscv32", "", "", Fpu::Single),
        ("riscv32imc-unknown-none-elf", "riscv32", "", "", Fpu::None),
        ("riscv32imc-unknown-none-elf", "riscv32", "", "-Ctarget-feature=+f", Fpu::Single),
        ("aarch64-unknown-none-softfloat", "aarch64", "softfloat", "", Fpu::None),
        ("x86_64-unknown-none", "x86_64", "", "", Fpu::None),
        ("i586-unknown-linux-gnu", "x86", "", "", Fpu::Double),
        ("powerpc64le-unknown-linux-gnu", "powerpc64", "elfv2", "", Fpu::Double),
        ("mipsel-unknown-linux-gnu", "mips", "", "", Fpu::Double),
        ("mipsel-unknown-linux-gnu", "mips", "", "-Ctarget-feature=+soft-float", Fpu::None),
        ("mipsel-unknown-linux-musl", "mips", "", "", Fpu::None),
        ("xtensa-esp32s3-none-elf", "xtensa", "", "", Fpu::Single),
        ("xtensa-esp32s2-none-elf", "xtensa", "", "", Fpu::None),
        ("avr-none", "avr", "", "", Fpu::None),
    ] {
        let target = Target { name, arch, abi, rustflags };
        assert_eq!(target.detect_fpu(), expected, "{name} {rustflags}");
        assert!(!target.has_arm_dsp(), "{name}");
    }
}
