//! One file or folder for each resource.

pub mod address;
pub mod key_pair;
pub mod network;
mod neutron;
pub mod neutron_resource;
pub mod port;
pub mod router;
pub mod router_interface;
pub mod security_group;
pub mod security_group_rule;
pub mod server;
pub mod server_group;
mod spelling;
pub mod subnet;
pub mod volume;
pub mod volume_attachment;
