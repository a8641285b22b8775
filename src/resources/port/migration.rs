//! What `steady_port` makes of its counterpart in terraform-provider-openstack.

use super::PortModel;
use crate::{
    engine::Change,
    lifecycle::{
        Migration, State,
        migration::{
            draft::{Draft, Outcome},
            expression::Expr,
            table::{
                ALL_TAGS, Row, TENANT, Table, attribute, merged, refused, renamed, repeated, rewritten, same,
                unmanaged, unreported,
            },
        },
    },
    resources::shared::neutron::Neutron,
};

impl Migration for Neutron<PortModel> {
    const TABLE: Table = Table::new(
        &["openstack_networking_port_v2"],
        &[
            same("network_id name description tags admin_state_up port_security_enabled mac_address dns_name"),
            same("security_group_ids all_fixed_ips"),
            // The cloud shows the IPs, but not which of them were asked for.
            repeated("fixed_ip", "fixed_ips", &[same("subnet_id ip_address").carried()]).carried(),
            repeated("allowed_address_pairs", "allowed_address_pairs", &[same("ip_address mac_address")]),
            repeated("extra_dhcp_option", "extra_dhcp_options", &[same("name value ip_version")]),
            merged("binding", BINDING),
            rewritten("no_fixed_ip", "fixed_ips", "`fixed_ips = []`"),
            rewritten("no_security_groups", "security_group_ids", "`security_group_ids = []`"),
            attribute("all_security_group_ids", "$.security_group_ids"),
            ALL_TAGS,
            unreported("dns_assignment"),
            TENANT,
            unmanaged("device_id device_owner qos_policy_id"),
            refused("value_specs"),
        ],
    )
    .rewriting(rewrite)
    .shared_with(&[["openstack_networking_port_secgroup_associate_v2", "port_id", "security_group_ids"]]);
    const UNORDERED: &'static [&'static str] = &["allowed_address_pairs", "extra_dhcp_options"];
    const MUST_BE_EXPLICIT: &'static [&'static str] = &["allowed_address_pairs", "admin_state_up"];

    /// Left out, these two are unknown in any update, since Nova writes them.
    fn is_respelled(name: &str, _: &PortModel, change: &Change<State<PortModel>>) -> bool {
        match name {
            "dns_name" => change.config.model.dns_name.is_null(),
            "binding_profile" => change.config.model.binding_profile.is_null(),
            _ => false,
        }
    }
}

const BINDING: &[Row] = &[
    same("vnic_type"),
    renamed("profile", "binding_profile"),
    unmanaged("host_id"),
    unreported("vif_type vif_details"),
];

fn rewrite(draft: &mut Draft) -> Outcome {
    for [flag, from, list] in
        [["no_fixed_ip", "fixed_ip", "fixed_ips"], ["no_security_groups", "security_group_ids", "security_group_ids"]]
    {
        let (is_none, given) = (draft.given.get(flag), draft.get(list));
        if !is_none.is_unset() {
            let from = if given.is_null() { flag } else { from };
            draft.set(from, list, is_none.or_else(&false.into()).choose(Expr::list(Vec::new()), given));
        }
    }
    Ok(())
}
