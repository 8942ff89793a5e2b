//! The binary file format, which `docs/format.md` specifies.
//!
//! Every file is a *frame*: a header, a body and a CRC-32. Parsing is `const`, so that a model in
//! firmware can be validated at compile time.

mod bytes;
pub(crate) mod checkpoint;
mod crc;
#[cfg(feature = "std")]
pub(crate) mod files;
mod frame;
mod header;
#[cfg(feature = "std")]
mod info;
mod running_scaler;

#[cfg(feature = "std")]
pub(crate) use self::crc::crc32;
#[cfg(feature = "std")]
pub(crate) use self::frame::MAX_LAYERS;
pub(crate) use self::frame::{parse_frame, write_frame};
pub use self::header::Kind;
pub(crate) use self::header::{FRAME_OVERHEAD, HEADER_LEN, Header, scalar_code};
#[cfg(feature = "std")]
pub use self::info::FileInfo;
pub(crate) use bytes::{Writer, read_le, split_saturating};
