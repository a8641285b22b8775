//! What several resources have in common.

pub mod addresses;
pub mod cinder_labels;
pub mod designate;
pub mod dns;
pub mod extensions;
pub mod fixed_ips;
pub mod growth;
pub mod holders;
pub mod labels;
pub mod neutron;
pub mod occupied;
pub mod octavia;
pub mod owner;
pub mod public_address;
pub mod routes;
pub mod spelling;
pub mod target;
pub mod text;
pub mod traffic;
pub mod watched;
pub mod wire;
