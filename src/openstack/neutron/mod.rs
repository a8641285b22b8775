//! Neutron's kinds of object.

pub mod address;
mod address_association;
mod held_route;
mod network;
pub mod port;
pub mod port_forwarding;
pub mod protocol;
pub mod router;
mod router_interface;
mod router_route;
pub mod security_group;
mod standard;
pub mod subnet;
mod subnet_route;

pub use address::Address;
pub use address_association::AddressAssociation;
pub use held_route::{HeldRoute, RouteHolder};
pub use network::Network;
pub use port::Port;
pub use port_forwarding::PortForwarding;
pub use router::Router;
pub use router_interface::RouterInterface;
pub use router_route::RouterRoute;
pub use security_group::{SecurityGroup, SecurityGroupRule};
pub use standard::{LONGEST_DESCRIPTION, NeutronKind};
pub use subnet::{Subnet, parse_prefix};
pub use subnet_route::SubnetRoute;
