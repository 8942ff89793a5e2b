//! Sets the linker script, and compiles the C baselines if they are enabled.

use std::env::var;

fn main() -> Result<(), std::env::VarError> {
    println!("cargo::rerun-if-changed=training.c");
    println!(
        "cargo::rustc-link-search={}/../../examples/firmware/memory/arm",
        var("CARGO_MANIFEST_DIR")?
    );
    println!("cargo::rustc-link-arg=-Tlink.x");
    println!("cargo::rustc-env=OPT_LEVEL={}", var("OPT_LEVEL")?);
    if var("CARGO_FEATURE_BASELINES").is_ok() {
        // `training` keeps its rows and two maps on the stack, so it runs on boards with more RAM.
        println!("cargo::rustc-link-arg-bin=training=--defsym=_stack_start=0x20010000");
        let tune_flag = if var("TARGET")?.starts_with("thumbv7em") {
            "-mtune=cortex-m4"
        } else {
            "-mtune=cortex-m0"
        };
        cc::Build::new()
            .file("training.c")
            .flags([tune_flag, "-fno-math-errno"])
            .opt_level(3)
            .warnings(false)
            .compile("baselines");
    }
    Ok(())
}
