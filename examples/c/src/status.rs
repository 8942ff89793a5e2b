//! The status codes that every function returns.

use somkit_rs::{Error, FormatError};

/// `somkit_status`. The header documents each code.
#[derive(Clone, Copy)]
#[repr(i32)]
pub enum Status {
    Ok = 0,
    BadArgument = 1,
    Damaged = 2,
    WrongFile = 3,
    WrongInputs = 4,
    Uncalibrated = 5,
    NotOpen = 6,
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        match error {
            Error::Format(
                FormatError::NotSomkit | FormatError::Checksum | FormatError::Invalid,
            ) => Self::Damaged,
            Error::Format(FormatError::WrongInputs) => Self::WrongInputs,
            Error::Format(_) => Self::WrongFile,
            Error::Uncalibrated => Self::Uncalibrated,
            _ => Self::BadArgument,
        }
    }
}

/// Runs `body` and converts its result to a status code, so that `body` can use `?`.
pub fn run_with_status(body: impl FnOnce() -> Result<(), Status>) -> Status {
    body().err().unwrap_or(Status::Ok)
}
