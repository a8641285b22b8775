//! `steady_security_group`.

mod blocks;
mod migration;

use std::collections::BTreeSet;

use async_trait::async_trait;
use serde_json::json;

use super::shared::{
    holders::{Holders, OwnPort, delete_when_free, describe, holding_ports, warn_of_taking_off},
    labels,
    neutron::NeutronModel,
    traffic::RuleModel,
    wire::{Wire, Wired},
};
use crate::{
    engine::{
        Change, model, optional, required,
        rules::{self, Rule},
    },
    error::Result,
    lifecycle::{Needs, Operation, State},
    openstack::{
        Id, Kind,
        neutron::{Port, SecurityGroup, security_group::DEFAULT},
        quota::Quota,
    },
};

model! {
    /// A firewall for ports. Neutron gives a new group two rules that let all IPv4 and IPv6 traffic out, and nothing
    /// in. They stay unless `delete_default_rules` is set. Add rules with `rule` blocks or with
    /// `steady_security_group_rule`, but not with both.
    pub struct SecurityGroupModel {
        /// The group's name.
        name: String = required().rule(rules::characters(1..=255)).rule(not_default()),
        /// A free-form description.
        description: String = labels::description(),
        /// Neutron's tags.
        tags: BTreeSet<String> = labels::tags(),
        /// Deletes the rules that Neutron made with the group, so that only declared traffic passes. Turning it off
        /// again does not bring them back.
        delete_default_rules: bool = optional().default(false),
        /// Whether replies to allowed traffic pass without a rule. It can change only while no port has the group. By
        /// default the cloud chooses.
        stateful: bool = optional().or_computed(),
        /// Written as one `rule { }` block for each rule. A group that has any owns all its rules: it deletes every
        /// other one but Neutron's default rules, and taking the last block out deletes that rule too. New rules are
        /// sent in one request. An import reads no blocks; the first apply then keeps the rules that match.
        rule: Vec<RuleModel> = optional().block(),
    }
}

impl SecurityGroupModel {
    fn blocks(&self) -> &[RuleModel] {
        self.rule.as_deref_option().unwrap_or_default()
    }
}

fn not_default() -> Rule {
    Rule::text(format!("not be `{DEFAULT}`, which every project has already"), |name| {
        !name.eq_ignore_ascii_case(DEFAULT)
    })
}

impl Wired for SecurityGroupModel {
    fn wire(&mut self, wire: &mut Wire) {
        wire.field("name").text(&mut self.name);
        wire.field("stateful").plain(&mut self.stateful);
    }
}

#[async_trait]
impl NeutronModel for SecurityGroupModel {
    const NAME: &'static str = "steady_security_group";
    type Object = SecurityGroup;

    fn needs(&self) -> Needs {
        let default_rules = if self.delete_default_rules.contains(&true) { 0 } else { 2 };
        Needs::one(Quota::SECURITY_GROUPS).and(Quota::RULES, default_rules + self.blocks().len())
    }

    async fn is_importable(_: &Operation<'_>, group: &SecurityGroup) -> Result<bool> {
        Ok(group.name() != Some(DEFAULT))
    }

    fn validate(&self) -> Result<()> {
        blocks::validate(self.blocks())
    }

    /// The state of a group without blocks has no rules, so the plan cannot show those that its first blocks end.
    async fn check(op: &Operation<'_>, change: &Change<State<Self>>) -> Result<()> {
        if change.prior.is_none() {
            op.require_extension("security-group", "A security group").await?;
        }
        if !change.planned.model.blocks().is_empty()
            && let Some(id) = change
                .prior
                .as_ref()
                .filter(|prior| prior.model.blocks().is_empty())
                .and_then(|prior| prior.record.id())
            && let Some(group) = op.security_groups().get(&id).await?
            && let strays @ [_, ..] = &blocks::strays(change.planned.model.blocks(), &group)[..]
        {
            let ids = Vec::from_iter(strays.iter().map(|rule| rule.id().to_string())).join(", ");
            op.warn(
                "The group has rules that its blocks do not declare",
                format!("A group with `rule` blocks owns all its rules, so the apply deletes these: {ids}."),
            );
        }
        Ok(())
    }

    async fn let_go(&self, op: &Operation<'_>, prior: &Self, group: SecurityGroup) -> Result<SecurityGroup> {
        if self.blocks().is_empty() && !prior.blocks().is_empty() {
            blocks::apply(op, &[], group).await
        } else {
            Ok(group)
        }
    }

    async fn finish(&self, op: &Operation<'_>, mut group: SecurityGroup) -> Result<SecurityGroup> {
        let doomed = group.default_rules().filter(|_| self.delete_default_rules.contains(&true));
        blocks::delete(op, Vec::from_iter(doomed.map(|rule| rule.id().clone())), &mut group).await?;
        if self.blocks().is_empty() { Ok(group) } else { blocks::apply(op, self.blocks(), group).await }
    }

    async fn update_model(&mut self, _: &Operation<'_>, group: &SecurityGroup) -> Result<()> {
        if !self.blocks().is_empty() {
            self.rule = blocks::shown(self.blocks(), group).into();
        }
        self.delete_default_rules =
            (self.delete_default_rules.contains(&true) && group.default_rules().next().is_none()).into();
        Ok(())
    }

    async fn delete(&self, op: &Operation<'_>, id: &Id<SecurityGroup>) -> Result<()> {
        delete_when_free::<SecurityGroup, _>(op, op.security_groups().delete_call(id), || free(op, id)).await
    }
}

async fn free(op: &Operation<'_>, id: &Id<SecurityGroup>) -> Result<Holders> {
    let has_it = |port: &Port| port.security_groups.iter().flatten().any(|group| group == id);
    let (own, holders) =
        holding_ports(op, vec![("project_id", op.session().await?.project_id.clone())], has_it).await?;
    for OwnPort { port, .. } in own {
        let _turn = op.deadline.bound(op.run.turn(port.id())).await?;
        let Some(port) = op.ports().get(port.id()).await?.filter(has_it) else { continue };
        let others = Vec::from_iter(port.security_groups.iter().flatten().filter(|group| *group != id));
        match op.ports().update(port.id(), json!({ "security_groups": others }), |port| !has_it(port)).await {
            // This run may be deleting it at the same moment.
            Err(_) if op.ports().get(port.id()).await?.is_none() => {}
            freed => warn_of_taking_off(op, &id.labelled(), &describe(&freed?)),
        }
    }
    Ok(holders)
}
