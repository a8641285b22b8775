//! What `steady_security_group` makes of its counterpart in terraform-provider-openstack.

use super::{SecurityGroupModel, blocks::traffic};
use crate::{
    engine::{Change, Dynamic, Field},
    error::{Error, Result},
    lifecycle::{
        Migration, State,
        migration::{
            blocks,
            table::{ALL_TAGS, Row, TENANT, Table, Unset, renamed, repeated, same},
            text,
        },
    },
    openstack::Id,
    resources::shared::{neutron::Neutron, traffic::RuleModel},
};

impl Migration for Neutron<SecurityGroupModel> {
    const TABLE: Table = Table::new(
        &["openstack_networking_secgroup_v2", "openstack_compute_secgroup_v2"],
        &[
            same("name description tags stateful"),
            same("delete_default_rules").carried(),
            repeated("rule", "rule", RULE),
            ALL_TAGS,
            TENANT,
        ],
    );

    fn carry_over(saved: &Dynamic, state: &mut State<SecurityGroupModel>) {
        state.model.rule = Vec::from_iter(blocks(saved, "rule").iter().map(rule)).into();
    }

    fn is_respelled(name: &str, prior: &SecurityGroupModel, change: &Change<State<SecurityGroupModel>>) -> bool {
        let (planned, Some(id)) = (&change.planned.model, change.planned.record.id()) else { return false };
        let all = |model: &SecurityGroupModel| {
            let plain = |block: &RuleModel| {
                traffic(block, &id)
                    .filter(|_| block.description.is_null() || block.description.iter().any(String::is_empty))
            };
            Option::<Vec<_>>::from_iter(model.blocks().iter().map(plain))
        };
        let is_same =
            |(old, new): (Vec<_>, Vec<_>)| old.len() == new.len() && old.iter().all(|each| new.contains(each));
        name == "rule" && !planned.rule.is_unknown() && all(prior).zip(all(planned)).is_some_and(is_same)
    }

    fn guard(prior: &SecurityGroupModel, change: &mut Change<State<SecurityGroupModel>>) -> Result<()> {
        if change.planned.model.delete_default_rules.contains(&true) && !prior.delete_default_rules.contains(&true) {
            let message = "`delete_default_rules` would delete rules that this group has now. Leave it out.";
            return Err(Error::invalid(message).at("delete_default_rules"));
        }
        let Some(id) = change.planned.record.id() else { return Ok(()) };
        let planned =
            Option::<Vec<_>>::from_iter(change.planned.model.blocks().iter().map(|block| traffic(block, &id)));
        if let Some(planned) = planned.filter(|_| !change.planned.model.rule.is_unknown())
            && let Some(lost) =
                prior.blocks().iter().find(|held| traffic(held, &id).is_some_and(|held| !planned.contains(&held)))
        {
            let lost = serde_json::to_string(&lost.write()).unwrap_or_default();
            return Err(Error::invalid(format!(
                "This configuration would delete a rule. Add a `rule` block for {lost}."
            )));
        }
        Ok(())
    }
}

const RULE: &[Row] = &[
    same("direction").or("\"ingress\""),
    renamed("ip_protocol", "protocol"),
    renamed("from_port", "port_range_min").unset(Unset::Negative),
    renamed("to_port", "port_range_max").unset(Unset::Negative),
    renamed("cidr", "remote_ip_prefix"),
    renamed("from_group_id", "remote_group_id"),
    renamed("self", "remote_self"),
];

/// Nova's rules are all for ingress, and have -1 for any ICMP type or code.
fn rule(saved: &Dynamic) -> RuleModel {
    let port = |name| i64::read(saved.get(name)).filter(|port| *port >= 0).into();
    let is_self = *saved.get("self") == true.into();
    RuleModel {
        direction: "ingress".to_owned().into(),
        protocol: text(saved, "ip_protocol").map(str::to_owned).into(),
        port_range_min: port("from_port"),
        port_range_max: port("to_port"),
        remote_ip_prefix: text(saved, "cidr").map(str::to_owned).into(),
        remote_group_id: text(saved, "from_group_id").filter(|_| !is_self).map(Id::new).into(),
        remote_self: is_self.then_some(true).into(),
        ..RuleModel::default()
    }
}
