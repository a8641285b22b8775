//! Glance's images, and their data.

mod changes;
mod data;
mod image;

pub use changes::Labels;
pub use image::{BOOTABLE, Image, KILLED, QUEUED, is_reserved_key};
