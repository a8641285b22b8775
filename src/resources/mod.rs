//! One file or folder for each resource.

pub mod address;
mod neutron;
pub mod server;
