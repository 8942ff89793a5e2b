//! Argument parsing, printing and exit codes. The examples share this file.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;

/// Converts `result` to an exit code. An error is printed to stderr on one line, with its causes.
pub fn report_result(result: Result<()>) -> ExitCode {
    let Err(error) = result else { return ExitCode::SUCCESS };
    _ = writeln!(std::io::stderr(), "error: {error:#}");
    ExitCode::FAILURE
}

/// Like `println!`, but ignores write errors, such as the broken pipe that `| head` causes.
macro_rules! print_line {
    ($($arguments:tt)*) => {
        _ = std::io::Write::write_fmt(
            &mut std::io::stdout(),
            format_args!("{}\n", format_args!($($arguments)*)),
        )
    };
}
pub(crate) use print_line;

/// Parses `WxH` into `(width, height)`.
pub fn parse_grid_size(text: &str) -> Result<(usize, usize), &'static str> {
    const MESSAGE: &str = "expected WxH, such as 20x15";
    let (width, height) = text.split_once(['x', 'X']).ok_or(MESSAGE)?;
    let width = width.parse().map_err(|_| MESSAGE)?;
    let height = height.parse().map_err(|_| MESSAGE)?;
    Ok((width, height))
}
