//! The attributes of a DNS record set.

use std::collections::BTreeSet;

use uuid::Uuid;

use crate::{
    engine::{
        Value, model, required,
        rules::{self, Rule},
    },
    error::{Error, Result},
    openstack::{
        Id,
        designate::{Zone, name, record},
    },
    resources::shared::{
        designate,
        wire::{Wire, Wired},
    },
};

const MOST_RECORDS: usize = 1000;
const LONGEST_QUOTE: usize = 80;

model! {
    /// The records of one name and type in a DNS zone. One that exists already is never taken over. Its `id` is
    /// `ZONE_ID/RECORD_SET_ID`. See the [DNS guide](../guides/dns.md).
    pub struct RecordSetModel {
        /// The id of the zone.
        zone_id: Id<Zone> = required().forces_replacement().rule(Rule::text("be a UUID", |text| Uuid::try_parse(text).is_ok())),
        /// The whole name, which ends in the zone's. The last dot and letter case make no difference.
        name: String = required().forces_replacement().rule(Rule::text(
            "be a DNS name in ASCII, such as `www.example.com` or `*.example.com`",
            name::is_domain_or_wildcard,
        )),
        /// The type of its records.
        r#type: String = required().forces_replacement().rule(rules::one_of_in_any_case(record::TYPES)),
        /// The records, as in a zone file. A name in one needs no last dot. A TXT value is plain text, which Steady
        /// quotes and splits. The cloud's quota is usually 20.
        records: BTreeSet<String> = required().rule(rules::elements(1..=MOST_RECORDS)),
        /// How many seconds resolvers may keep the records. Defaults to the zone's TTL.
        ttl: i64 = designate::ttl(),
        /// A free-form description.
        description: String = designate::description(),
        /// Whether an apply goes on without waiting for the cloud's name servers.
        disable_status_check: bool = designate::disable_status_check(),
    }
}

fn meanings(record_type: &str, records: &BTreeSet<String>) -> BTreeSet<String> {
    records.iter().map(|value| record::meaning(record_type, value)).collect()
}

/// What the cloud shows, with each record as it is written for as long as that means the same.
fn respelled(record_type: &str, shown: &BTreeSet<String>, written: &BTreeSet<String>) -> BTreeSet<String> {
    let (held, known) = (meanings(record_type, shown), meanings(record_type, written));
    let kept = written.iter().filter(|value| held.contains(&record::meaning(record_type, value))).cloned();
    let new = shown.iter().filter(|value| !known.contains(&record::meaning(record_type, value)));
    kept.chain(new.map(|value| record::plain(record_type, value))).collect()
}

impl RecordSetModel {
    /// Empty while it is not known.
    pub fn record_type(&self) -> String {
        self.r#type.as_deref_option().unwrap_or_default().to_uppercase()
    }

    /// With each value in the one spelling that is sent.
    pub fn canonical(self) -> Self {
        let record_type = self.record_type();
        Self {
            name: self.name.map(|text| name::absolute(&text)),
            r#type: self.r#type.map(|text| text.to_uppercase()),
            records: self.records.map(|records| meanings(&record_type, &records)),
            ..self
        }
    }

    pub fn validate(&self) -> Result<()> {
        Error::all([self.validate_name(), self.validate_records()])
    }

    fn validate_name(&self) -> Result<()> {
        let (record_type, Value::Value(name)) = (self.record_type(), &self.name) else { return Ok(()) };
        let starts = [0, 1].map(|index| name.split('.').nth(index).and_then(|label| label.strip_prefix('_')));
        let form = match (record_type.as_str(), starts) {
            ("SRV", [Some(_), Some(_)]) => return Ok(()),
            ("TLSA", [Some(port), Some(_)]) if port.parse::<u16>().is_ok() => return Ok(()),
            ("SRV", _) => "begin with `_SERVICE._PROTOCOL.`",
            ("TLSA", _) => "begin with `_PORT._PROTOCOL.`",
            ("NS", _) if name.starts_with('*') => "not be a wildcard",
            _ => return Ok(()),
        };
        Err(Error::invalid(format!("The `name` of {record_type} records must {form}; got {name:?}.")).at("name"))
    }

    fn validate_records(&self) -> Result<()> {
        let (record_type, Value::Value(records)) = (self.record_type(), &self.records) else { return Ok(()) };
        if record_type.is_empty() || records.len() > MOST_RECORDS {
            return Ok(());
        }
        for value in records {
            if let Err(form) = record::canonical(&record_type, value) {
                let start = String::from_iter(value.chars().take(LONGEST_QUOTE));
                let more = if start.len() < value.len() { " and more" } else { "" };
                let message = format!("Each of `records` of type {record_type} must be {form}; got {start:?}{more}.");
                return Err(Error::invalid(message).at("records"));
            }
        }
        if record_type == "CNAME" && meanings(&record_type, records).len() > 1 {
            return Err(Error::invalid("A CNAME has only one record in `records`.").at("records"));
        }
        Ok(())
    }
}

impl Wired for RecordSetModel {
    fn wire(&mut self, wire: &mut Wire) {
        wire.field("name").create_only().spelled(&mut self.name, |text| name::absolute(text), |text| text);
        wire.field("type").create_only().spelled(&mut self.r#type, |text| text.to_uppercase(), |text| text);
        let record_type = &self.record_type();
        wire.field("records").custom(
            &mut self.records,
            |records| records.as_ref_option().map(|records| meanings(record_type, records)),
            |shown, records| *records = respelled(record_type, &shown, &records.take().unwrap_or_default()).into(),
        );
        // Null is sent too: it hands the TTL back to the zone.
        wire.field("ttl").custom(
            &mut self.ttl,
            |ttl| Some(ttl.as_option()),
            |shown: Option<i64>, ttl| *ttl = shown.into(),
        );
        designate::wire_description(wire, &mut self.description);
    }
}
