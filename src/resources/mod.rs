//! One folder for each resource, and for each kind of object that Steady only looks up.

mod address;
mod address_association;
mod application_credential;
mod dns_record_set;
mod dns_zone;
mod flavor;
mod fleet;
mod image;
mod key_pair;
mod lb_listener;
mod lb_member;
mod lb_monitor;
mod lb_policy;
mod lb_pool;
mod lb_rule;
mod load_balancer;
mod network;
mod port;
mod port_forwarding;
mod project;
mod router;
mod router_interface;
mod router_route;
mod security_group;
mod security_group_rule;
mod server;
mod server_group;
mod shared;
mod subnet;
mod subnet_route;
mod volume;
mod volume_attachment;
mod volume_snapshot;

use crate::{
    engine::{DataSource, Described, Ephemeral},
    lifecycle::{Context, Registered, data_source::facts, ephemeral::ephemeral},
};
use shared::{neutron::Neutron, octavia::InBalancer};

pub fn all() -> Vec<Registered> {
    vec![
        Registered::of::<server::ServerResource>(),
        fleet::registered(),
        Registered::of::<address::AddressResource>(),
        Registered::of::<address_association::AddressAssociationResource>(),
        Registered::of::<port_forwarding::PortForwardingResource>(),
        Registered::of::<key_pair::KeyPairResource>(),
        Registered::of::<Neutron<security_group::SecurityGroupModel>>(),
        Registered::of::<security_group_rule::SecurityGroupRuleResource>(),
        Registered::of::<Neutron<network::NetworkModel>>(),
        Registered::of::<Neutron<subnet::SubnetModel>>(),
        Registered::of::<subnet_route::SubnetRouteResource>(),
        Registered::of::<Neutron<router::RouterModel>>(),
        Registered::of::<router_interface::RouterInterfaceResource>(),
        Registered::of::<router_route::RouterRouteResource>(),
        Registered::of::<Neutron<port::PortModel>>(),
        Registered::of::<volume::VolumeResource>(),
        Registered::of::<volume_attachment::VolumeAttachmentResource>(),
        Registered::of::<volume_snapshot::VolumeSnapshotResource>(),
        Registered::of::<image::ImageResource>(),
        Registered::of::<server_group::ServerGroupResource>(),
        Registered::of::<application_credential::ApplicationCredentialResource>(),
        Registered::of::<dns_zone::ZoneResource>(),
        Registered::of::<dns_record_set::RecordSetResource>(),
        Registered::of::<load_balancer::LoadBalancerResource>(),
        Registered::of::<InBalancer<lb_listener::ListenerModel>>(),
        Registered::of::<InBalancer<lb_pool::PoolModel>>(),
        Registered::of::<InBalancer<lb_member::MemberModel>>(),
        Registered::of::<InBalancer<lb_monitor::MonitorModel>>(),
        Registered::of::<InBalancer<lb_policy::PolicyModel>>(),
        Registered::of::<InBalancer<lb_rule::RuleModel>>(),
    ]
}

pub fn ephemerals() -> Vec<(&'static str, Described<dyn Ephemeral<Context>>)> {
    vec![ephemeral::<application_credential::ApplicationCredentialResource>()]
}

/// The data sources that belong to no resource, or that take the place of a resource's own.
pub fn lookups() -> Vec<(&'static str, Described<dyn DataSource<Context>>)> {
    vec![
        ("steady_flavor", flavor::data_source()),
        ("steady_image", image::data_source()),
        ("steady_images", image::plural_data_source()),
        ("steady_project", facts::<project::Project>()),
        ("steady_quota", facts::<project::Quotas>()),
        ("steady_availability_zones", facts::<project::Zones>()),
    ]
}
