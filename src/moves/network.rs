//! Networks, subnets, routers, their interfaces, and ports.
//!
//! A setting that the cloud also fills in by itself, such as `segments`, says nothing about the configuration. It is
//! not refused, and stays as it is.

use super::{blocks, set_among, text};
use crate::{
    engine::Dynamic,
    lifecycle::{Counterpart, State},
    openstack::Id,
    resources::{
        network::NetworkModel,
        neutron_resource::Neutron,
        port::{FixedIp, PortModel},
        router::RouterModel,
        router_interface::RouterInterfaceResource,
        subnet::SubnetModel,
    },
};

impl Counterpart for Neutron<NetworkModel> {
    const SOURCES: &'static [&'static str] = &["openstack_networking_network_v2"];
    const VITAL: &'static [&'static str] = &["admin_state_up"];

    fn inexpressible(saved: &Dynamic) -> Vec<String> {
        set_among(
            saved,
            &["value_specs", "shared", "external", "transparent_vlan", "dns_domain", "availability_zone_hints"],
        )
    }
}

impl Counterpart for Neutron<SubnetModel> {
    const SOURCES: &'static [&'static str] = &["openstack_networking_subnet_v2"];
    const VITAL: &'static [&'static str] = &["host_routes", "dns_nameservers", "no_gateway", "enable_dhcp"];

    fn inexpressible(saved: &Dynamic) -> Vec<String> {
        set_among(saved, &["value_specs", "subnetpool_id", "segment_id", "service_types", "dns_publish_fixed_ip"])
    }
}

impl Counterpart for Neutron<RouterModel> {
    const SOURCES: &'static [&'static str] = &["openstack_networking_router_v2"];
    const VITAL: &'static [&'static str] = &["external_network", "admin_state_up"];

    fn inexpressible(saved: &Dynamic) -> Vec<String> {
        let mut found = set_among(saved, &["value_specs", "availability_zone_hints", "external_qos_policy_id"]);
        if text(saved, "external_network_id").is_some() && *saved.get("enable_snat") == false.into() {
            found.push("enable_snat".into());
        }
        found
    }
}

impl Counterpart for RouterInterfaceResource {
    const SOURCES: &'static [&'static str] = &["openstack_networking_router_interface_v2"];
}

impl Counterpart for Neutron<PortModel> {
    const SOURCES: &'static [&'static str] = &["openstack_networking_port_v2"];
    const VITAL: &'static [&'static str] = &["allowed_address_pairs", "admin_state_up"];

    fn inexpressible(saved: &Dynamic) -> Vec<String> {
        let mut found = set_among(saved, &["value_specs", "extra_dhcp_option"]);
        if blocks(saved, "binding")
            .iter()
            .any(|binding| text(binding, "vnic_type").is_some_and(|kind| kind != "normal"))
        {
            found.push("binding.vnic_type".into());
        }
        found
    }

    /// The cloud shows the IPs, but not which of them were asked for.
    fn carry_over(saved: &Dynamic, state: &mut State<PortModel>) {
        let wish = |block| FixedIp {
            subnet_id: text(block, "subnet_id").map(Id::new).into(),
            ip_address: text(block, "ip_address").map(str::to_owned).into(),
        };
        let wishes = Vec::from_iter(blocks(saved, "fixed_ip").iter().map(wish));
        state.model.fixed_ips = Some(wishes).filter(|wishes| !wishes.is_empty()).into();
    }
}
