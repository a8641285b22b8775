//! Neutron's security groups.

use jiff::SignedDuration;
use serde::Deserialize;

use super::{
    Api, Collection, Id,
    neutron::{self, NeutronKind, Standard},
    port::Port,
    security_group_rule::SecurityGroupRule,
};
use crate::error::Result;

/// The group that every project has, and that a port gets when none is named.
pub const DEFAULT: &str = "default";

/// The longest that the one transaction takes which makes a group and its default rules.
const BIRTH: SignedDuration = SignedDuration::from_mins(1);

#[derive(Clone, Deserialize)]
pub struct SecurityGroup {
    #[serde(flatten)]
    pub standard: Standard<Self>,
    #[serde(default)]
    shared: bool,
    pub stateful: Option<bool>,
    #[serde(default, rename = "security_group_rules")]
    rules: Vec<SecurityGroupRule>,
}

impl NeutronKind for SecurityGroup {
    const PLACE: Collection = neutron::collection(
        "security group",
        "security-groups",
        ["security_group", "security_groups"],
        "SecurityGroupNotFound",
    );

    fn standard(&self) -> &Standard<Self> {
        &self.standard
    }

    fn shared(&self) -> bool {
        self.shared
    }
}

impl SecurityGroup {
    /// The rules that Neutron made together with the group. One made through the API has a description, if only "".
    pub fn default_rules(&self) -> impl Iterator<Item = &SecurityGroupRule> {
        self.rules.iter().filter(|rule| {
            let born_together = match (self.standard.created_at, rule.standard.created_at) {
                (Some(group), Some(rule)) => rule.duration_since(group) <= BIRTH,
                _ => false,
            };
            born_together && rule.standard.has_null_description()
        })
    }
}

impl Api<'_> {
    /// Gives the group as it is afterwards.
    pub async fn delete_default_rules(&self, mut group: SecurityGroup) -> Result<SecurityGroup> {
        let doomed: Vec<_> = group.default_rules().map(|rule| rule.standard.id.clone()).collect();
        for rule in &doomed {
            self.delete(rule, &[]).await?;
        }
        group.rules.retain(|rule| !doomed.contains(&rule.standard.id));
        Ok(group)
    }

    pub async fn delete_security_group(&self, id: &Id<SecurityGroup>) -> Result<()> {
        let has_it = |port: &Port| port.security_groups.iter().flatten().any(|group| group == id);
        self.delete_unless_held(id, &["SecurityGroupInUse"], self.project_filter::<Port>().await?, has_it).await
    }
}
