//! Replaces a set of files, with rollback.
//!
//! The new files are staged, all old files are renamed to backups, and only then are the new files
//! renamed. So even a killed process never leaves old and new files side by side.

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;

/// Writes each of `new_files`, a path and its contents, and removes `stale_paths`.
pub fn replace_files(new_files: &[(PathBuf, &[u8])], stale_paths: &[PathBuf]) -> Result<()> {
    let mut staged_files = Vec::new();
    for (path, contents) in new_files {
        // A symbolic link is followed, rather than replaced.
        let path = path.canonicalize().unwrap_or_else(|_| path.clone());
        let file = stage_file(&path, contents)
            .with_context(|| format!("cannot write {}", path.display()))?;
        staged_files.push((path, file));
    }

    let mut transaction = Transaction::default();
    for path in staged_files.iter().map(|(path, _)| path).chain(stale_paths) {
        transaction.back_up(path).with_context(|| format!("cannot replace {}", path.display()))?;
    }
    for (path, file) in staged_files {
        transaction.new_paths.push(path.clone());
        file.commit().with_context(|| format!("cannot write {}", path.display()))?;
    }
    transaction.commit();
    Ok(())
}

fn stage_file(path: &Path, contents: &[u8]) -> Result<AtomicWriteFile> {
    ensure!(!path.exists() || path.is_file(), "it is not a regular file");
    let mut file = AtomicWriteFile::open(path)?;
    file.write_all(contents)?;
    // Syncing now shortens the interval in which the set is incomplete.
    file.sync_all()?;
    Ok(file)
}

/// The changes so far. Dropping it rolls them back.
#[derive(Default)]
struct Transaction {
    backed_up_paths: Vec<PathBuf>,
    new_paths: Vec<PathBuf>,
}

impl Transaction {
    fn back_up(&mut self, path: &Path) -> std::io::Result<()> {
        if path.exists() {
            fs::rename(path, get_backup_path(path))?;
            self.backed_up_paths.push(path.into());
        }
        Ok(())
    }

    fn commit(mut self) {
        self.new_paths.clear();
        for path in self.backed_up_paths.drain(..) {
            // A leftover backup is hidden, and the next run replaces it.
            _ = fs::remove_file(get_backup_path(&path));
        }
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        // The caller reports the error that caused the rollback, so later ones are ignored.
        for path in &self.new_paths {
            _ = fs::remove_file(path);
        }
        for path in &self.backed_up_paths {
            _ = fs::rename(get_backup_path(path), path);
        }
    }
}

fn get_backup_path(path: &Path) -> PathBuf {
    let mut name = OsString::from(".");
    name.push(path.file_name().unwrap_or_default());
    name.push(".somkit-backup");
    path.with_file_name(name)
}
