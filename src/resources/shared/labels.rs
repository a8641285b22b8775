//! The `name`, `description` and `tags` that Neutron's resources share.

use std::collections::BTreeSet;

use super::text::printable_name;
use crate::{
    engine::{
        Attribute, Change, Field, Model, Value, optional,
        rules::{self, Rule},
    },
    error::{Error, Result},
    ledger::{Ledger, OWN},
    lifecycle::{Operation, State},
    openstack::{
        Kind, Served,
        neutron::{LONGEST_DESCRIPTION, NeutronKind},
        stamp,
    },
};

/// Neutron allows the same characters as Nova.
pub fn name() -> Attribute {
    optional().default("").rule(rules::characters(0..=255)).rule(printable_name())
}

pub fn no_stamp() -> Rule {
    Rule::text("not contain the labels that Steady writes there, such as `steady:owner:…`", |text| {
        stamp::split(text).1.is_empty()
    })
}

pub fn description() -> Attribute {
    description_within(LONGEST_DESCRIPTION)
}

pub fn description_within(longest: usize) -> Attribute {
    let mut length = rules::characters(0..=longest);
    let room = longest - " ".len() - stamp::PREFIX.len() - uuid::fmt::Hyphenated::LENGTH;
    length.demand = format!("have at most {room} characters, or fewer with `owner`, to leave room for Steady's stamp");
    optional().default("").rule(length).rule(no_stamp())
}

/// A description that stays as it is may fill the field, as one of an imported object does.
pub fn check_room_for_stamp<M: Model>(op: &Operation<'_>, change: &Change<State<M>>, longest: usize) -> Result<()> {
    let text = |state: &State<M>| Labels::of(&state.model).description;
    let (planned, room) =
        (text(&change.planned), longest - stamp::join("", &Ledger::default().labels(op, OWN)).len() - 1);
    if planned.chars().count() > room && change.prior.as_ref().is_none_or(|prior| text(prior) != planned) {
        let message = format!("`description` must have at most {room} characters, to leave room for Steady's stamp.");
        return Err(Error::invalid(message).at("description"));
    }
    Ok(())
}

pub fn tags() -> Attribute {
    optional().default_empty_set().rule(rules::elements(0..=50)).rule(rules::characters(1..=255).for_each_element())
}

/// The description and tags of any model that has them.
#[derive(PartialEq)]
pub struct Labels {
    description: String,
    tags: BTreeSet<String>,
}

impl Labels {
    pub fn of(model: &impl Model) -> Self {
        let object = model.to_object();
        Self {
            description: Field::read(object.get("description")).unwrap_or_default(),
            tags: Field::read(object.get("tags")).unwrap_or_default(),
        }
    }

    /// Checks that the stamp fits, and that the cloud has tags.
    pub async fn check<M: Model>(op: &Operation<'_>, change: &Change<State<M>>) -> Result<()> {
        let (planned, prior) =
            (Self::of(&change.planned.model), change.prior.as_ref().map(|prior| Self::of(&prior.model)));
        check_room_for_stamp(op, change, LONGEST_DESCRIPTION)?;
        if prior.is_none_or(|prior| prior.tags != planned.tags) && !planned.tags.is_empty() {
            op.require_extension("standard-attr-tag", "`tags`").await.map_err(|error| error.at("tags"))?;
        }
        Ok(())
    }

    /// The description for the create request.
    pub async fn stamped(&self, op: &Operation<'_>, ledger: &Ledger) -> Option<String> {
        stamped_description(op, &self.description, &ledger.labels(op, OWN)).await
    }

    /// Also follows a create, since Neutron takes no tags with that.
    pub async fn apply<K: NeutronKind + Served>(&self, op: &Operation<'_>, object: K) -> Result<K> {
        let object = op.of().set_description(object, &self.description).await?;
        op.of().set_tags(object, &self.tags).await
    }

    /// Gives the model the object's description and tags.
    pub fn update_model<M: Model>(object: &impl NeutronKind, model: &mut M) {
        let mut shown = model.to_object();
        shown.set("description", object.standard().description().write());
        shown.set("tags", object.tags().write());
        *model = M::from_object(&shown);
    }
}

/// `None` on a cloud that would refuse a description, where Steady works without a stamp.
pub async fn stamped_description(op: &Operation<'_>, text: &str, labels: &[String]) -> Option<String> {
    let is_taken = !text.is_empty() || op.has_extension("standard-attr-description").await.unwrap_or(true);
    is_taken.then(|| stamp::join(text, labels))
}

/// Asks for the extension only when the configuration needs it.
pub async fn check_port_security(op: &Operation<'_>, configured: Value<bool>) -> Result<()> {
    if configured.is_null() {
        return Ok(());
    }
    let lacking = op.require_extension("port-security", "`port_security_enabled`").await;
    lacking.map_err(|error| error.at("port_security_enabled"))
}
