//! Tells the linker where the board's memory is.

use std::env::var;

fn main() -> Result<(), std::env::VarError> {
    println!("cargo::rerun-if-changed=memory");
    if var("CARGO_CFG_TARGET_OS")? == "none" {
        let architecture = var("CARGO_CFG_TARGET_ARCH")?;
        println!("cargo::rustc-link-search={}/memory/{architecture}", var("CARGO_MANIFEST_DIR")?);
        // cortex-m-rt's script includes memory.x itself.
        if architecture == "riscv32" {
            println!("cargo::rustc-link-arg=-Tmemory.x");
        }
        println!("cargo::rustc-link-arg=-Tlink.x");
    }
    Ok(())
}
