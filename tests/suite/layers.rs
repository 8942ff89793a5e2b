//! The import graph of `src/` has no cycle between layers, or between two sibling files.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// The top-level modules. Each may import only from itself and from those before it.
const LAYERS: [&str; 15] = [
    "base",
    "kernel",
    "distance",
    "memory",
    "data",
    "search",
    "train",
    "analysis",
    "format",
    "map",
    "classifier",
    "monitor",
    "plot",
    "serialize",
    "portable_tests",
];

/// It only gives these types their public paths. No code in `analysis` may use them.
const PUBLIC_PATH_REEXPORT: &str = "pub use crate::map::{Clusters, FullUMatrix, Histogram};";

fn get_source_directory() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn list_directory(directory: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path())
}

/// Returns the Rust files at or below `path`.
fn find_rust_files(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() {
        list_directory(path).flat_map(|child| find_rust_files(&child)).collect()
    } else if path.extension().unwrap() == "rs" {
        vec![path.to_owned()]
    } else {
        Vec::new()
    }
}

/// Returns each `NAME` that `source` imports by `use super::NAME` or `use super::{NAME, ..}`.
///
/// Indented imports are skipped, because in an inline module `super` is the file itself.
fn parse_super_imports(source: &str) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    for (offset, keyword) in source.match_indices("use super::") {
        let line_prefix = source[..offset].rsplit('\n').next().unwrap();
        if !line_prefix.is_empty() && !line_prefix.starts_with("pub") {
            continue;
        }
        let (use_tree, _) = source[offset + keyword.len()..].split_once(';').unwrap();
        let mut brace_depth = 0;
        for item in use_tree.strip_prefix('{').unwrap_or(use_tree).split(',') {
            if brace_depth == 0 {
                let mut words = item.trim().split(|c: char| !c.is_alphanumeric() && c != '_');
                names.extend(words.next().filter(|name| !name.is_empty()));
            }
            brace_depth += item.matches('{').count() as isize;
            brace_depth -= item.matches('}').count() as isize;
        }
    }
    names
}

#[test]
fn each_layer_imports_only_from_earlier_layers() {
    let mut file_count = 0;
    for path in list_directory(&get_source_directory()) {
        if ["lib.rs", "build.rs", "build_target.rs", "bin"].iter().any(|name| path.ends_with(name))
        {
            continue;
        }
        let layer_index = LAYERS.iter().position(|layer| path.file_stem().unwrap() == *layer);
        let allowed = &LAYERS[..=layer_index.expect("every top-level module must be in `LAYERS`")];
        for file in find_rust_files(&path) {
            let source = fs::read_to_string(&file).unwrap();
            for line in source.lines().filter(|line| !line.trim_start().starts_with("//")) {
                if line == PUBLIC_PATH_REEXPORT {
                    continue;
                }
                for import in line.split("crate::").skip(1) {
                    let module = import.split([':', ')']).next().unwrap();
                    assert!(allowed.contains(&module), "{}: {line}", file.display());
                }
            }
            file_count += 1;
        }
    }
    assert!(file_count > LAYERS.len());
}

#[test]
fn no_two_sibling_files_import_each_other() {
    let mut files = find_rust_files(&get_source_directory());
    files.retain(|file| !file.ends_with("mod.rs"));

    // Each edge is `(importing file, imported file)`.
    let mut edges = BTreeSet::new();
    for file in &files {
        for name in parse_super_imports(&fs::read_to_string(file).unwrap()) {
            let sibling = file.with_file_name(format!("{name}.rs"));
            if files.contains(&sibling) {
                edges.insert((file.clone(), sibling));
            }
        }
    }
    assert!(!edges.is_empty());

    let cycles: Vec<_> =
        edges.iter().filter(|(a, b)| a < b && edges.contains(&(b.clone(), a.clone()))).collect();
    assert!(cycles.is_empty(), "these files import each other: {cycles:#?}");
}

#[test]
fn import_parser_finds_only_top_level_names() {
    let source = "\
use super::a::X;
pub(super) use super::b;
use super::{
    c::{Y, nested},
    d as renamed,
};
// use super::comment;
mod tests {
    use super::inner;
}";
    assert_eq!(parse_super_imports(source), ["a", "b", "c", "d"].into());
}
