//! An image's bytes on their way from a file or a URL to Glance. Nothing here holds more than a few chunks of them.

mod digest;
mod format;
mod local;
mod source;
mod unpack;

pub use digest::{Algorithm, Digest};
pub use format::check as check_format;

pub use source::Source;
