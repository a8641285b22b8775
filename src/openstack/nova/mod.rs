//! Nova's kinds of object.

mod actions;
mod changes;
mod flavor;
mod interfaces;
mod key_pair;
pub mod server;
mod server_group;
mod servers;
mod snapshot;
mod volume_attachment;
mod watch;

pub use flavor::Flavor;
pub use key_pair::KeyPair;
pub use server::Server;
pub use server_group::ServerGroup;
pub use servers::Servers;
pub use volume_attachment::{Attachments, VolumeAttachment};
pub(super) use watch::Watch;
