//! The `name`, `description` and `tags` that Neutron's resources share.

use std::collections::BTreeSet;

use super::server::nova_name;
use crate::{
    engine::{
        Attribute, Value, optional,
        rules::{self, Rule},
    },
    error::{Error, Result},
    lifecycle::Record,
    openstack::{
        Api,
        neutron::{LONGEST_DESCRIPTION, NeutronKind, Standard},
        stamp::Stamp,
    },
};

/// Neutron allows the same characters as Nova.
pub fn name() -> Attribute {
    optional().default("").rule(rules::characters(0..=255)).rule(nova_name())
}

pub fn description() -> Attribute {
    let no_stamp = Rule::text("hold no stamp (`steady:<key>`)", |text| Stamp::split(text).1.is_none());
    let mut length = rules::characters(0..=LONGEST_DESCRIPTION);
    length.demand += ", of which Steady's stamp takes 44, and an `owner` 14 more than its own length";
    optional().default("").rule(length).rule(no_stamp)
}

pub fn tags() -> Attribute {
    optional().default_empty_set().rule(rules::elements(0..=50)).rule(rules::characters(1..=255).for_each_element())
}

pub struct Labels<'a> {
    pub description: &'a Value<String>,
    pub tags: &'a Value<BTreeSet<String>>,
}

impl Labels<'_> {
    /// Checks at plan time that the stamp fits, and that the cloud has tags.
    pub async fn check(&self, api: &Api<'_>, prior: Option<Labels<'_>>) -> Result<()> {
        let stamp = Stamp { key: uuid::Uuid::nil(), part: None, owner: api.owner().map(Into::into) };
        let room = LONGEST_DESCRIPTION - Stamp::join("", Some(&stamp)).len() - 1;
        if prior.as_ref().is_none_or(|prior| prior.description != self.description)
            && self.description.as_ref_option().is_some_and(|text| text.chars().count() > room)
        {
            let message =
                format!("`description` must have at most {room} characters, to leave room for Steady's stamp.");
            return Err(Error::invalid(message).at("description"));
        }
        if prior.is_none_or(|prior| prior.tags != self.tags)
            && self.tags.as_ref_option().is_some_and(|tags| !tags.is_empty())
        {
            api.require_extension("standard-attr-tag", "`tags`").await.map_err(|error| error.at("tags"))?;
        }
        Ok(())
    }

    /// The description for the create request.
    pub fn stamped(&self, api: &Api<'_>, record: &Record) -> Result<String> {
        Ok(Stamp::join(self.description.as_deref_option().unwrap_or_default(), Some(&record.stamp(api)?)))
    }

    /// Also follows a create, since Neutron takes no tags with that.
    pub async fn apply<K: NeutronKind>(&self, api: &Api<'_>, object: K) -> Result<K> {
        let object = api.set_description(object, self.description.as_deref_option().unwrap_or_default()).await?;
        api.set_tags(object, &self.tags.clone().unwrap_or_default()).await
    }
}

/// The name, the description and the tags, as a model holds them.
pub fn shown<K>(standard: &Standard<K>) -> (Value<String>, Value<String>, Value<BTreeSet<String>>) {
    (standard.name.clone().unwrap_or_default().into(), standard.description().into(), standard.tags.clone().into())
}

/// Asks for the extension only when the configuration needs it.
pub async fn check_port_security(api: &Api<'_>, configured: Value<bool>) -> Result<()> {
    if configured.is_null() {
        return Ok(());
    }
    let lacking = api.require_extension("port-security", "`port_security_enabled`").await;
    lacking.map_err(|error| error.at("port_security_enabled"))
}
