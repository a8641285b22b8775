//! The `volumes` of a server. Steady makes new ones itself, with a stamp, as it does a boot volume.

mod create;
mod disk;
mod pairing;
mod plan;
mod read;
mod update;

pub use create::{after_build, mappings, members, prepare, requests, send, wait_until_available};
pub use disk::{Disk, companions, is_added_later, is_entry};
pub use plan::{check, plan, validate};
pub use read::{spare_survivors, update_model};
pub use update::update;
