//! Writes one run's files to the output directory, as a consistent set.

pub mod csv_text;
mod manifest;
mod transaction;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use manifest::Manifest;

use crate::cli::print_line;
use crate::progress::run_with_progress;

/// A file to be written to the output directory.
pub struct OutputFile {
    name: String,
    contents: Vec<u8>,
}

impl OutputFile {
    pub fn new(name: impl Into<String>, contents: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), contents: contents.into() }
    }
}

/// Writes `files` to `directory`, and removes the other files that the previous run of `subcommand`
/// wrote there. It never changes one of `input_paths`, and after an error it has changed no file.
pub fn write_files(
    subcommand: &str,
    directory: &Path,
    files: &[OutputFile],
    input_paths: &[&Path],
) -> Result<()> {
    let canonical_inputs: Vec<_> =
        input_paths.iter().flat_map(|path| path.canonicalize()).collect();
    let is_input = |name: &str| {
        directory.join(name).canonicalize().is_ok_and(|path| canonical_inputs.contains(&path))
    };
    let mut manifest = Manifest::default();
    for OutputFile { name, contents } in files {
        let path = directory.join(name);
        ensure!(!is_input(name), "{} would be overwritten; choose another --out", path.display());
        manifest.insert(name, contents);
    }

    let manifest_path = directory.join(format!(".somkit-{subcommand}.json"));
    let previous_manifest = Manifest::load(&manifest_path);
    let mut stale_names = Vec::new();
    for (name, contents) in previous_manifest.read_superseded_files(directory, &manifest) {
        if is_input(&name) {
            manifest.insert(&name, &contents);
        } else {
            stale_names.push(name);
        }
    }

    let manifest_json = manifest.to_json()?;
    let mut new_files: Vec<_> =
        files.iter().map(|file| (directory.join(&file.name), file.contents.as_slice())).collect();
    new_files.push((manifest_path, &manifest_json));
    let stale_paths: Vec<_> = stale_names.iter().map(|name| directory.join(name)).collect();
    std::fs::create_dir_all(directory)
        .with_context(|| format!("cannot create {}", directory.display()))?;
    run_with_progress("writing", |_| transaction::replace_files(&new_files, &stale_paths))?;

    let file_names: Vec<&str> = files.iter().map(|file| file.name.as_str()).collect();
    print_line!("wrote {} to {}", file_names.join(", "), directory.display());
    if !stale_names.is_empty() {
        print_line!("removed {}, which an earlier run wrote", stale_names.join(", "));
    }
    Ok(())
}
