//! Reads a file as text, and removes the line syntax that is not CSV.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

/// A file is parsed in memory, which takes about six times its size.
const MAX_FILE_BYTES: u64 = 2 << 30;

/// The number of non-ASCII lines that the encoding detector gets. It is too slow for a whole file.
const ENCODING_SAMPLE_LINE_COUNT: usize = 1000;

/// Lines of plot or run settings in GROMACS and PLUMED files.
const DIRECTIVE_PREFIXES: [&str; 3] = ["@ ", "@TYPE ", "#! SET "];

/// Reads and decodes the file at `path`, which may be a pipe.
pub fn read_text(path: &Path) -> Result<String> {
    let file = File::open(path)?;
    let check_size = |size: u64| {
        ensure!(size <= MAX_FILE_BYTES, "the file exceeds {} GiB", MAX_FILE_BYTES >> 30);
        Ok(())
    };
    check_size(file.metadata()?.len())?;
    // A pipe has no size in its metadata.
    let mut bytes = Vec::new();
    check_size(file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64)?;

    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let lines = bytes.split_inclusive(|&byte| byte == b'\n');
    for line in lines.filter(|line| !line.is_ascii()).take(ENCODING_SAMPLE_LINE_COUNT) {
        detector.feed(line, false);
    }
    let encoding: &encoding_rs::Encoding = detector.guess(None, Utf8Detection::Allow);
    // `decode` gives a byte-order mark precedence over the guess.
    let (text, _, _) = encoding.decode(&bytes);
    ensure!(!text.contains('\0'), "the file is binary, or UTF-16 without a byte-order mark");
    Ok(text.into_owned())
}

/// Converts line endings to `\n` and applies [`strip_line_prefix`]. Line numbers are preserved.
pub fn normalize_lines(text: &str) -> String {
    let mut normalized = String::with_capacity(text.len());
    let text: Cow<str> = if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    };
    for line in text.split('\n') {
        normalized.push_str(strip_line_prefix(line));
        normalized.push('\n');
    }
    normalized.pop();
    normalized
}

/// Removes a byte-order mark, a directive, PLUMED's header prefix, or the `14:07:10.020 -> ` of
/// the Arduino serial monitor.
fn strip_line_prefix(line: &str) -> &str {
    let line = line.trim_start_matches('\u{feff}');
    if DIRECTIVE_PREFIXES.iter().any(|prefix| line.starts_with(prefix)) {
        return "";
    }
    let after_time = line.trim_start_matches(|c| matches!(c, '0'..='9' | ':' | '.'));
    match after_time.strip_prefix(" ->") {
        Some(rest) if line[..line.len() - after_time.len()].contains(':') => rest,
        _ => line.strip_prefix("#! FIELDS ").unwrap_or(line),
    }
}
