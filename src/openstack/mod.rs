//! OpenStack's APIs: sign-in, the machinery that all kinds of object share, and one file for each kind.

pub mod address;
mod call;
mod catalog;
mod cloud;
pub mod flavor;
mod holders;
pub mod image;
pub mod key_pair;
mod kind;
mod listing;
mod microversion;
mod names;
pub mod network;
pub mod neutron;
mod objects;
pub mod port;
pub mod router;
pub mod router_interface;
pub mod security_group;
pub mod security_group_rule;
pub mod server;
pub mod server_group;
mod session;
pub mod stamp;
pub mod subnet;
pub mod volume;
pub mod volume_attachment;
pub mod volume_snapshot;
pub mod volume_type;

pub use call::Call;
pub use catalog::Service;
pub use cloud::{Api, Cloud, Options};
pub use kind::{Collection, Id, Kind, Origin, Query};
pub use microversion::Microversion;
pub use names::only_one;
pub use objects::without_nulls;
