//! File I/O for frames: atomic writes, and reads of bounded length.

use std::fs;
use std::io::{self, Read};
use std::path::Path;
use std::vec::Vec;

use super::frame::get_max_body_len;
use super::header::FRAME_OVERHEAD;
use crate::base::Error;

/// Atomically writes `bytes`, such as a stored model, to `path`. After a crash or an error, a
/// regular file is either unchanged or complete.
///
/// It writes a temporary file in the same directory, syncs it, renames it over `path` and syncs the
/// directory. On Unix the new file has the old one's permissions, and its owner if the process may
/// set that. Other hard links keep the old contents. A symbolic link to an existing file is
/// followed, and a pipe or a device is written directly.
///
/// # Errors
///
/// If the directory cannot be written, or the temporary file's name, which is 8 bytes longer, is
/// too long.
pub fn write_atomically(path: impl AsRef<Path>, bytes: &[u8]) -> io::Result<()> {
    write_together([(path, bytes)])
}

/// Writes several files atomically, as [`write_atomically`] does. All temporary files are written
/// before the first is renamed.
///
/// # Errors
///
/// If one of the files cannot be written.
#[doc(alias = "write_files_atomically")]
pub fn write_together(
    files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<[u8]>)>,
) -> io::Result<()> {
    cfg_select! {
        all(target_family = "wasm", target_os = "unknown") => {
            let _ = files;
            Err(io::ErrorKind::Unsupported.into())
        }
        _ => {
            let mut staged_files = Vec::new();
            for (path, bytes) in files {
                // A rename would replace a link, a pipe or a device with a regular file.
                let path = fs::canonicalize(&path).unwrap_or_else(|_| path.as_ref().into());
                if path.exists() && !path.is_file() {
                    fs::write(path, bytes)?;
                    continue;
                }
                let mut file = atomic_write_file::AtomicWriteFile::open(path)?;
                io::Write::write_all(&mut file, bytes.as_ref())?;
                staged_files.push(file);
            }
            for file in staged_files {
                file.commit()?;
            }
            Ok(())
        }
    }
}

/// Reads the file at `path` and passes it to `parse`. The header bounds the number of bytes read,
/// so a large unrelated file or an endless stream cannot exhaust memory.
pub(crate) fn load<V>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<V, Error>) -> io::Result<V> {
    let mut file = fs::File::open(path)?;
    let mut bytes = Vec::new();
    Read::by_ref(&mut file).take(FRAME_OVERHEAD as u64).read_to_end(&mut bytes)?;
    file.take(get_max_body_len(&bytes)).read_to_end(&mut bytes)?;
    parse(&bytes).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
}

/// Allocates `len` bytes and fills them with `write`, which must need no more.
pub(crate) fn serialize_to_vec(
    len: usize,
    write: impl FnOnce(&mut [u8]) -> Result<&[u8], Error>,
) -> Vec<u8> {
    let mut bytes = std::vec![0; len];
    write(&mut bytes).expect("`len` is the serialized length");
    bytes
}
