//! How a kind of Octavia object is declared, and what a request may say about it.

use std::collections::HashSet;
use std::fmt::Display;
use std::net::IpAddr;

use ipnet::IpNet;
use jiff::Timestamp;
use serde_json::{Value, json};
use uuid::Uuid;

use super::tree::{Node, Tree};
use super::{MEMBER, RULE};
use crate::sandbox::cloud::call::Call;
use crate::sandbox::cloud::new_id;
use crate::sandbox::cloud::refusal::{Refusal, Result, refuse};
use crate::sandbox::cloud::region::Region;
use crate::sandbox::json::{Object, is_true};

pub struct Kind {
    pub singular: &'static str,
    pub plural: &'static str,
    /// Its name in messages.
    pub title: &'static str,
    /// Its name in a quota.
    pub quota: &'static str,
    /// The kind that it belongs to, and the field that names that object.
    pub parent: Option<(&'static Kind, &'static str)>,
    pub fields: &'static [Field],
    /// What a field holds when a request leaves it out or sets it to null, unless that is null.
    pub defaults: fn() -> Value,
    /// Checks and completes an object before its load balancer is locked, so its refusals come while that is busy too.
    pub admit: fn(&Change, &mut Value) -> Result<()>,
    /// Fits an object in among the others, under the lock and before it is stored.
    pub place: fn(&mut Tree, &Change, &mut Node) -> Result<()>,
}

impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        self.plural == other.plural
    }
}

/// A create or an update.
pub struct Change<'a> {
    pub region: &'a Region,
    pub call: &'a Call<'a>,
    /// As it was before the request.
    pub tree: &'a Tree,
    pub parent: &'a Node,
    /// The fields that the request named.
    pub given: &'a Value,
    pub old: Option<&'a Value>,
}

impl Change<'_> {
    pub fn names(&self, field: &str) -> bool {
        self.given.get(field).is_some()
    }
}

pub type Field = (&'static str, Shape, Access);

#[derive(Clone, Copy)]
pub enum Shape {
    Text(usize),
    Id,
    Ip,
    Cidr,
    Flag,
    Number(i64, i64),
    /// The choices, with spaces between them. Those that are numbers are given as numbers.
    OneOf(&'static str),
    List(&'static Shape),
    Map,
    Record(&'static [Field]),
}

pub const TEXT: Shape = Shape::Text(255);
pub const PORT_NUMBER: Shape = Shape::Number(1, 65535);
pub const FROM_ZERO: Shape = Shape::Number(0, i32::MAX as i64);

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Write,
    /// Like `Write`, and a create must give it.
    Needed,
    Create,
    /// Like `Create`, and a create must give it.
    Required,
}

const STANDARD_FIELDS: &[Field] = &[
    ("admin_state_up", Shape::Flag, Access::Write),
    ("tags", Shape::List(&TEXT), Access::Write),
    ("project_id", Shape::Text(36), Access::Create),
    ("tenant_id", Shape::Text(36), Access::Create),
];

impl Kind {
    pub fn missing(&self, id: &str) -> Refusal {
        Refusal::new(404, format!("{} {id} not found.", self.title))
    }

    /// Whether its URL goes through its parent's.
    pub fn is_nested(&self) -> bool {
        self == &MEMBER || self == &RULE
    }

    /// The request's fields in their proper types, if it may set them all.
    pub fn accept(&self, given: &Value, creating: bool) -> Result<Value> {
        let mut seen = HashSet::new();
        if let Some(tag) = given.strings("tags").find(|tag| !seen.insert(tag.to_lowercase())) {
            refuse!(500, "Duplicate entry '{tag}' for key 'tags.PRIMARY'");
        }
        accept(self.singular, &[self.fields, STANDARD_FIELDS].concat(), given, creating)
    }

    /// A new object, not checked and not stored.
    pub fn blank(&self, project: &str, now: Timestamp, given: &Value) -> Value {
        let mut row: Value = self.fields.iter().map(|(name, ..)| (*name, Value::Null)).collect();
        row.merge((self.defaults)());
        row.merge(json!({"admin_state_up": true, "tags": []}));
        self.assign(&mut row, given);
        row.merge(json!({
            "id": new_id(), "project_id": project, "tenant_id": project, "created_at": timestamp(now),
            "updated_at": null, "provisioning_status": "PENDING_CREATE", "operating_status": "OFFLINE",
        }));
        row
    }

    pub fn assign(&self, row: &mut Value, given: &Value) {
        let defaults = (self.defaults)();
        for (name, value) in given.fields() {
            match (name, value) {
                ("tags", Value::Null) => {}
                ("admin_state_up", Value::Null) => row.set(name, false),
                (_, Value::Null) => row.set(name, defaults[name].clone()),
                _ => row.set(name, value.clone()),
            }
        }
        // They come back in the database's order.
        let mut tags: Vec<_> = row.strings("tags").map(String::from).collect();
        tags.sort_by_key(|tag| tag.to_lowercase());
        row.set("tags", tags);
    }
}

/// In UTC, with no zone and no fraction.
pub fn timestamp(now: Timestamp) -> String {
    now.strftime("%FT%T").to_string()
}

pub fn invalid(reason: impl Display) -> Refusal {
    Refusal::new(400, format!("Validation failure: {reason}"))
}

pub fn invalid_option(value: impl Display, option: impl Display) -> Refusal {
    Refusal::new(400, format!("{value} is not a valid option for {option}"))
}

pub fn invalid_input(field: &str, value: &Value, reason: impl Display) -> Refusal {
    let value = value.as_str().map_or_else(|| value.to_string(), String::from);
    Refusal::new(400, format!("Invalid input for field/attribute {field}. Value: '{value}'. {reason}"))
}

/// Whether `word` is in a list that has spaces between its words.
pub fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

fn accept(argument: &str, fields: &[Field], given: &Value, creating: bool) -> Result<Value> {
    let is_mandatory = |field: &&Field| creating && matches!(field.2, Access::Needed | Access::Required);
    if let Some((name, ..)) = fields.iter().filter(is_mandatory).find(|(name, ..)| given[name].is_null()) {
        return Err(invalid_input(name, &"None".into(), "Mandatory field missing."));
    }
    let may_set = |field: &&Field| creating || matches!(field.2, Access::Write | Access::Needed);
    let accepted = given.fields().map(|(name, value)| {
        let Some((_, shape, _)) = fields.iter().filter(may_set).find(|field| field.0 == name) else {
            refuse!(400, "Unknown attribute for argument {argument}: {name}");
        };
        Ok((name, shape.convert(name, value, creating)?))
    });
    accepted.collect()
}

impl Shape {
    fn convert(self, name: &str, value: &Value, creating: bool) -> Result<Value> {
        let wrong = |reason: &str| Err(invalid_input(name, value, reason));
        match (self, value) {
            (Self::Text(most), Value::String(text)) if text.chars().count() > most => {
                wrong(&format!("Value should have a maximum character requirement of {most}"))
            }
            (_, Value::Null)
            | (Self::Text(_), Value::String(_))
            | (Self::Flag, Value::Bool(_))
            | (Self::Map, Value::Object(_)) => Ok(value.clone()),
            (Self::Flag, Value::String(text)) => Ok(is_true(text).into()),
            (Self::Id, Value::String(text)) => match Uuid::try_parse(text) {
                Ok(id) => Ok(id.to_string().into()),
                Err(_) => wrong("Value should be UUID format"),
            },
            (Self::Ip, Value::String(text)) => match text.parse::<IpAddr>() {
                Ok(_) => Ok(value.clone()),
                Err(_) => wrong("Value should be IPv4 or IPv6 format"),
            },
            (Self::Cidr, Value::String(text)) => {
                match text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from)) {
                    Ok(cidr) => Ok(cidr.trunc().to_string().into()),
                    Err(_) => wrong("Value should be IPv4 or IPv6 CIDR format"),
                }
            }
            (Self::Number(least, most), _) => match value.as_i64().or_else(|| value.as_str()?.parse().ok()) {
                Some(number) if number < least => wrong(&format!("Value should be greater or equal to {least}")),
                Some(number) if number > most => wrong(&format!("Value should be lower or equal to {most}")),
                Some(number) => Ok(number.into()),
                None => wrong("Value should be integer"),
            },
            (Self::OneOf(choices), _) => {
                let mut known = choices.split(' ').map(|choice| choice.parse().unwrap_or_else(|_| Value::from(choice)));
                match known.find(|known| known == value || known.is_number() && known.as_f64() == value.as_f64()) {
                    Some(choice) => Ok(choice),
                    None => wrong(&format!("Value should be one of: {}", choices.replace(' ', ", "))),
                }
            }
            (Self::List(shape), Value::Array(items)) => {
                items.iter().map(|item| shape.convert(name, item, creating)).collect()
            }
            (Self::Record(fields), Value::Object(_)) => {
                let mut record: Value = fields.iter().map(|(name, ..)| (*name, Value::Null)).collect();
                record.merge(accept(name, fields, value, creating)?);
                Ok(record)
            }
            _ => wrong("Wrong type."),
        }
    }
}
