//! The attributes of a DNS zone.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    engine::{
        Value, computed, model, optional, required,
        rules::{self, Rule},
    },
    error::{Error, Result},
    openstack::designate::{Zone, name},
    resources::shared::{
        designate,
        wire::{Wire, Wired},
    },
};

const LONGEST_ATTRIBUTE: usize = 50;

model! {
    /// A DNS zone in Designate. See the [DNS guide](../guides/dns.md).
    pub struct ZoneModel {
        /// The zone's domain. The last dot and letter case make no difference.
        name: String = required().forces_replacement().rule(Rule::text(
            "be a DNS name of two labels or more, in ASCII, such as `example.com`",
            |text| name::is_domain(text) && text.trim_end_matches('.').contains('.'),
        )),
        /// The contact in the SOA record. A primary zone needs one, and a secondary zone takes none.
        email: String = optional().rule(Rule::text(
            "be an email address of letters, digits, dots, dashes and underscores",
            |text| text.split_once('@').is_some_and(|(user, host)| name::is_domain(&format!("{user}.{host}."))),
        )),
        /// How many seconds resolvers may keep a record whose set has no `ttl`. By default the cloud chooses.
        ttl: i64 = designate::ttl().or_computed(),
        /// A free-form description.
        description: String = designate::description(),
        /// A secondary zone copies its records from `masters`.
        r#type: String = optional()
            .default(Zone::PRIMARY)
            .forces_replacement()
            .rule(rules::one_of_in_any_case(&[Zone::PRIMARY, Zone::SECONDARY])),
        /// The servers that a secondary zone copies, each as `IP` or `IP:PORT`.
        masters: BTreeSet<String> = optional().default_empty_set().rule(rules::not_empty().for_each_element()),
        /// Hints by which the cloud chooses a pool of name servers. If you leave it out, the current value stays.
        attributes: BTreeMap<String, String> = optional()
            .or_computed()
            .forces_replacement()
            .rule(rules::characters(1..=LONGEST_ATTRIBUTE).for_each_key())
            .rule(Rule::text("not be `master`, which Designate hides", |key| key != "master").for_each_key())
            .rule(rules::characters(0..=LONGEST_ATTRIBUTE).for_each_element()),
        /// Whether a destroy also deletes the record sets that are still in the zone. It must be applied first.
        force_destroy: bool = optional().default(false).unreadable(),
        /// Whether an apply goes on without waiting for the cloud's name servers.
        disable_status_check: bool = designate::disable_status_check(),
        /// The id of the pool of name servers that serves it.
        pool_id: String = computed(),
    }
}

/// Designate leaves out the usual port.
fn master(text: &str) -> String {
    text.strip_suffix(":53").filter(|host| !host.contains(':')).unwrap_or(text).to_owned()
}

fn masters(written: &BTreeSet<String>) -> BTreeSet<String> {
    written.iter().map(|text| master(text)).collect()
}

impl ZoneModel {
    /// With each value in the one spelling that is sent.
    pub fn canonical(self) -> Self {
        Self {
            name: self.name.map(|text| name::absolute(&text)),
            r#type: self.r#type.map(|text| text.to_uppercase()),
            masters: self.masters.map(|written| masters(&written)),
            ..self
        }
    }

    pub fn is_secondary(&self) -> bool {
        self.r#type.iter().any(|text| text.eq_ignore_ascii_case(Zone::SECONDARY))
    }

    pub fn validate(&self) -> Result<()> {
        let has_masters = self.masters.as_ref_option().is_some_and(|masters| !masters.is_empty());
        let mistakes: &[_] = match self.is_secondary() {
            _ if self.r#type.is_unknown() => &[],
            true => &[
                (!has_masters && !self.masters.is_unknown(), "masters", "A secondary zone needs `masters`."),
                (self.email.is_value(), "email", "A secondary zone takes its `email` from its masters."),
                (self.ttl.is_value(), "ttl", "A secondary zone takes its `ttl` from its masters."),
            ],
            false => &[
                (self.email.is_null(), "email", "A primary zone needs an `email`."),
                (has_masters, "masters", "`masters` needs `type = \"SECONDARY\"`."),
            ],
        };
        let made = mistakes.iter().filter(|(is_made, ..)| *is_made);
        Error::all(made.map(|(_, attribute, message)| Err(Error::invalid(*message).at(attribute))))
    }
}

impl Wired for ZoneModel {
    fn wire(&mut self, wire: &mut Wire) {
        wire.field("name").create_only().spelled(&mut self.name, |text| name::absolute(text), |text| text);
        wire.field("type").create_only().spelled(&mut self.r#type, |text| text.to_uppercase(), |text| text);
        wire.field("masters").empty_by_default().spelled(&mut self.masters, masters, |shown| shown);
        wire.field("attributes").create_only().plain(&mut self.attributes);
        wire.field("pool_id").read_only(&mut self.pool_id, |shown: Option<String>| shown);
        designate::wire_description(wire, &mut self.description);
        if self.is_secondary() {
            // Designate shows both, but refuses a configuration that has them.
            (self.email, self.ttl) = (Value::Null, Value::Null);
        } else {
            wire.field("email").plain(&mut self.email);
            wire.field("ttl").plain(&mut self.ttl);
        }
    }
}
