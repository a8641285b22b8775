//! Cinder's kinds of object.

mod changes;
mod snapshot;
mod stored;
pub mod volume;
mod volume_type;

pub use snapshot::Snapshot;
pub use stored::{Stored, is_reserved_key};
pub use volume::Volume;
pub use volume_type::VolumeType;
