//! The attributes of an application credential.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::{
    engine::{
        Dynamic, computed, model, optional, required,
        rules::{self, Rule},
    },
    openstack::keystone::AccessRule,
    resources::shared::labels,
};

model! {
    /// An id and a secret with which a program signs in to this project, as the user who made them. The state holds
    /// the secret; the ephemeral resource of the same name keeps it out.
    ///
    /// It belongs to that user. If a colleague applies the same state, Steady leaves it as it is and warns.
    pub struct ApplicationCredentialModel {
        /// A name that none of the user's other credentials has, in any project.
        name: String = required().forces_replacement().rule(rules::characters(1..=255)).rule(rules::not_empty()),
        /// A free-form description.
        description: String = labels::description().forces_replacement(),
        /// The names of its roles, from among the user's. Keystone adds those that they imply. By default it has all of
        /// the user's roles.
        roles: BTreeSet<String> = optional()
            .or_computed()
            .forces_replacement()
            .rule(rules::elements(1..=100))
            .rule(rules::not_empty().for_each_element()),
        /// When it stops working. By default it never expires.
        expires_at: String = optional().forces_replacement().rule(is_time()),
        /// Lets it make and delete other application credentials.
        unrestricted: bool = optional().default(false).forces_replacement(),
        /// Written as one `access_rule { }` block for each kind of request that it may make. With none, it may make any.
        access_rule: Vec<AccessRuleModel> = optional().block().forces_replacement(),
        /// The secret. By default Steady generates one. The cloud never reveals it, so it is null after an import.
        secret: String = optional().or_computed().sensitive().unreadable().forces_replacement().rule(is_secret()),
        /// The id of the user who owns it.
        user_id: String = computed(),
    }
}

model! {
    pub struct AccessRuleModel {
        /// The service's type in the catalog, such as `compute`. A change replaces the credential.
        service: String = required().rule(rules::characters(1..=64)),
        /// The request's method. A change replaces the credential.
        method: String =
            required().rule(rules::one_of(&["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"])),
        /// Its path, in which `*` stands for one segment and `**` for any. A change replaces the credential.
        path: String = required()
            .rule(rules::characters(1..=128))
            .rule(Rule::text("begin with `/`", |path| path.starts_with('/'))),
    }
}

fn is_time() -> Rule {
    Rule::text("be a time with a zone, such as `2030-01-31T12:00:00Z`", |text| text.parse::<Timestamp>().is_ok())
}

/// Keystone ignores what follows the 72nd byte. The error must not quote the value.
fn is_secret() -> Rule {
    Rule::new("have 1 to 72 bytes", |value: &Dynamic| match value.as_text().map(str::len) {
        Some(0 | 73..) => Err("it does not".into()),
        _ => Ok(()),
    })
}

impl ApplicationCredentialModel {
    pub fn expiry(&self) -> Option<Timestamp> {
        self.expires_at.as_ref_option()?.parse().ok()
    }

    /// `None` while any of them is unknown.
    pub fn access_rules(&self) -> Option<BTreeSet<AccessRule>> {
        let rule = |block: &AccessRuleModel| {
            let AccessRuleModel { service, method, path } = block.clone();
            Some(AccessRule { service: service.as_option()?, method: method.as_option()?, path: path.as_option()? })
        };
        self.access_rule.iter().flatten().map(rule).collect::<Option<_>>().filter(|_| !self.access_rule.is_unknown())
    }
}

impl From<AccessRule> for AccessRuleModel {
    fn from(AccessRule { service, method, path }: AccessRule) -> Self {
        Self { service: service.into(), method: method.into(), path: path.into() }
    }
}
