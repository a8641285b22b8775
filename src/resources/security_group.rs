//! `steady_security_group`.

use std::collections::BTreeSet;

use async_trait::async_trait;

use super::{
    neutron::{self, Labels},
    neutron_resource::{Fields, NeutronModel},
};
use crate::{
    engine::{
        model, optional, required,
        rules::{self, Rule},
    },
    error::Result,
    openstack::{
        Api, Id,
        security_group::{DEFAULT, SecurityGroup},
    },
};

model! {
    /// A firewall for ports. Neutron gives a new group two rules that let all IPv4 and IPv6 traffic out, and nothing
    /// in. They stay unless `delete_default_rules` is set. Add rules with `steady_security_group_rule`.
    pub struct SecurityGroupModel {
        /// The group's name.
        name: String = required().rule(rules::characters(1..=255)).rule(not_default()),
        /// A text for people.
        description: String = neutron::description(),
        /// Neutron's tags.
        tags: BTreeSet<String> = neutron::tags(),
        /// Deletes the rules that Neutron made with the group, so that only declared traffic passes. Turning it off
        /// again does not bring them back.
        delete_default_rules: bool = optional().default(false),
        /// Whether replies to allowed traffic pass without a rule. It can change only while no port has the group.
        /// Left out, the cloud chooses.
        stateful: bool = optional().or_computed(),
    }
}

fn not_default() -> Rule {
    Rule::text(format!("not be `{DEFAULT}`, which every project has already"), |name| {
        !name.eq_ignore_ascii_case(DEFAULT)
    })
}

#[async_trait]
impl NeutronModel for SecurityGroupModel {
    const NAME: &'static str = "steady_security_group";
    type Object = SecurityGroup;

    fn labels(&self) -> Labels<'_> {
        Labels { description: &self.description, tags: &self.tags }
    }

    fn fields(&self) -> Fields {
        Fields::default().with("name", self.name.as_ref()).with("stateful", self.stateful)
    }

    async fn finish(&self, api: &Api<'_>, group: SecurityGroup) -> Result<SecurityGroup> {
        if self.delete_default_rules.contains(&true) { api.delete_default_rules(group).await } else { Ok(group) }
    }

    fn show(&mut self, group: &SecurityGroup) {
        (self.name, self.description, self.tags) = neutron::shown(&group.standard);
        self.delete_default_rules =
            (self.delete_default_rules.contains(&true) && group.default_rules().next().is_none()).into();
        self.stateful = group.stateful.into();
    }

    async fn delete(&self, api: &Api<'_>, id: &Id<SecurityGroup>) -> Result<()> {
        api.delete_security_group(id).await
    }
}
