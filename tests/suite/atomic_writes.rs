//! Atomic writes to the file system.
#![cfg(unix)]

use std::os::unix::fs::{MetadataExt, chown, symlink};
use std::path::{Path, PathBuf};
use std::{fs, io};

use somkit::write_atomically;

fn create_directory(name: &str) -> io::Result<PathBuf> {
    let name = format!("{name}-{}", std::process::id());
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(&directory)?;
    Ok(directory)
}

#[test]
fn saving_follows_a_symbolic_link_and_writes_into_a_pipe() -> io::Result<()> {
    let directory = create_directory("special-files")?;
    let [link, target, pipe] = ["link", "target", "pipe"].map(|name| directory.join(name));

    fs::write(&target, b"old")?;
    symlink(&target, &link)?;
    write_atomically(&link, b"linked")?;
    assert!(link.is_symlink());
    assert_eq!(fs::read(&target)?, b"linked");

    assert!(std::process::Command::new("mkfifo").arg(&pipe).status()?.success());
    let reader = std::thread::spawn({
        let pipe = pipe.clone();
        || fs::read(pipe)
    });
    write_atomically(&pipe, b"piped")?;
    assert!(!pipe.is_file());
    assert_eq!(reader.join().unwrap()?, b"piped");
    fs::remove_dir_all(directory)
}

#[test]
fn file_name_must_be_8_bytes_below_the_length_limit() -> io::Result<()> {
    const MAX_NAME_LEN: usize = 255;
    let directory = create_directory("long-names")?;
    assert!(write_atomically(directory.join("n".repeat(MAX_NAME_LEN - 7)), b"long").is_err());
    assert_eq!(fs::read_dir(&directory)?.count(), 0);

    let path = directory.join("n".repeat(MAX_NAME_LEN - 8));
    write_atomically(&path, b"long")?;
    assert_eq!(fs::read(&path)?, b"long");
    fs::remove_dir_all(directory)
}

#[test]
fn saving_keeps_the_owner_and_leaves_hard_links_unchanged() -> io::Result<()> {
    let directory = create_directory("owners")?;
    let [path, hard_link] = ["model", "backup"].map(|name| directory.join(name));
    fs::write(&path, b"old")?;
    fs::hard_link(&path, &hard_link)?;
    // Only root can change the owner. For other users, `chown` fails and the owner is unchanged.
    _ = chown(&path, Some(12_345), Some(12_345));
    let before = fs::metadata(&path)?;

    write_atomically(&path, b"new")?;
    let after = fs::metadata(&path)?;
    assert_eq!((after.uid(), after.gid()), (before.uid(), before.gid()));
    assert_eq!(after.mode(), before.mode());
    assert_eq!(fs::read(&path)?, b"new");
    assert_eq!(fs::read(&hard_link)?, b"old");
    fs::remove_dir_all(directory)
}
