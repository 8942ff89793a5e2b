//! Code shared by the examples.

#![allow(dead_code, unused_imports, reason = "each example uses a subset")]

#[path = "../../src/bin/somkit/cli.rs"]
mod cli;

use std::path::Path;

use anyhow::{Context, Result, ensure};
pub(crate) use cli::print_line;
pub use cli::{parse_grid_size, report_result};

/// Creates `directory`. Fails if one of `file_names` in it is `input_path`.
pub fn prepare_output_directory(
    directory: &Path,
    file_names: &[&str],
    input_path: &Path,
) -> Result<()> {
    std::fs::create_dir_all(directory)
        .with_context(|| format!("cannot create {}", directory.display()))?;
    let input_path = input_path.canonicalize()?;
    for name in file_names {
        let is_input = directory.join(name).canonicalize().is_ok_and(|path| path == input_path);
        ensure!(!is_input, "{} would be overwritten; choose another --out", input_path.display());
    }
    Ok(())
}
