//! Non-fatal diagnostics.

use std::fmt::Display;
use std::io::Write;

/// Prints `message` to stderr as a note, ignoring write errors such as a broken pipe.
pub fn print_note(message: impl Display) {
    _ = writeln!(std::io::stderr(), "note: {message}");
}
