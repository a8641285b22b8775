//! How a kind of Neutron object is declared, and what a request may say about it.

use serde_json::{Value, json};

use super::Neutron;
use crate::sandbox::cloud::call::Actor;
use crate::sandbox::cloud::refusal::{Refusal, Result, refuse};
use crate::sandbox::json::{Object, is_true};
use crate::sandbox::settings::{Extension, Settings};

const LONGEST_TEXT: usize = 255;

pub struct Kind {
    pub singular: &'static str,
    pub plural: &'static str,
    /// The extension that serves it, if it is optional.
    pub extension: Option<Extension>,
    /// The type of its 404, and the message with `{id}` in it.
    pub not_found: (&'static str, &'static str),
    pub fields: &'static [Field],
    /// Checks and completes an object that is about to be stored. It changes nothing else before it is sure.
    pub admit: fn(&mut Neutron, &Change, &mut Value) -> Result<()>,
    /// Refuses to delete an object, or lets go of what it holds.
    pub release: fn(&mut Neutron, &Value) -> Result<()>,
    /// Adds the fields that come from other objects.
    pub complete: fn(&Neutron, &mut Value),
}

/// A create or an update.
pub struct Change<'a> {
    pub actor: &'a Actor,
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

/// A field's type, with its default.
#[derive(Clone, Copy)]
pub enum Shape {
    Text(&'static str),
    Flag(bool),
    OptionalText,
    OptionalNumber,
    OptionalObject,
    List,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    /// Only an admin may give it another value than the default.
    Admin,
    Create,
    /// Like `Create`, with no default.
    Required,
}

const STANDARD_FIELDS: &[Field] = &[
    ("id", Shape::Text(""), Access::Read),
    ("project_id", Shape::Text(""), Access::Create),
    ("tenant_id", Shape::Text(""), Access::Create),
    ("description", Shape::Text(""), Access::Write),
    ("tags", Shape::List, Access::Read),
    ("created_at", Shape::Text(""), Access::Read),
    ("updated_at", Shape::Text(""), Access::Read),
    ("revision_number", Shape::OptionalNumber, Access::Read),
];

impl Kind {
    pub fn missing(&self, id: &str) -> Refusal {
        Refusal::typed(404, self.not_found.0, self.not_found.1.replace("{id}", id))
    }

    pub fn has(&self, name: &str, settings: &Settings) -> bool {
        self.field(name, settings).is_some()
    }

    pub fn defaults(&self) -> Value {
        self.all_fields().map(|(name, shape, _)| (*name, shape.default())).collect()
    }

    /// The request's fields in their proper types, if it may set them all.
    pub fn accept(&self, actor: &Actor, given: &Value, creating: bool) -> Result<Value> {
        for (name, ..) in self.all_fields().filter(|field| creating && field.2 == Access::Required) {
            if given[name].is_null() {
                refuse!(400, "Failed to parse request. Required attribute '{name}' not specified");
            }
        }
        // The port API alone takes `tags` at creation, and drops them.
        let kept = given.fields().filter(|(name, _)| !(creating && *name == "tags" && self.singular == "port"));
        kept.map(|(name, value)| {
            let Some((_, shape, access)) = self.field(name, &actor.settings) else {
                refuse!(400, "Unrecognized attribute(s) '{name}'");
            };
            let value = match shape.convert(name, value)? {
                Value::String(text) if name == "dns_domain" && !text.is_empty() && !text.ends_with('.') => {
                    return Err(invalid(name, format!("'{text}' is not a FQDN")));
                }
                Value::String(text) if ["dns_name", "dns_domain"].contains(&name) => text.to_lowercase().into(),
                value => value,
            };
            if name == "name"
                && self.singular != "security_group"
                && value.as_str().is_some_and(|text| text.trim() != text)
            {
                return Err(invalid(name, format!("{value} is not a valid string")));
            }
            match access {
                Access::Read if creating => refuse!(400, "Attribute '{name}' not allowed in POST"),
                Access::Read | Access::Create | Access::Required if !creating => {
                    refuse!(400, "Cannot update read-only attribute {name}")
                }
                Access::Admin if !actor.caller.admin && value != shape.default() => {
                    refuse!(403, PolicyNotAuthorized, "rule:create_{}:{name} is disallowed by policy", self.singular)
                }
                _ => Ok((name, value)),
            }
        })
        .collect()
    }

    fn all_fields(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().chain(STANDARD_FIELDS)
    }

    fn field(&self, name: &str, settings: &Settings) -> Option<&Field> {
        self.all_fields().find(|field| field.0 == name && self.serves(name, settings))
    }

    /// Whether the extension that a field comes from is on.
    pub fn serves(&self, field: &str, settings: &Settings) -> bool {
        !match field {
            "tags" => settings.lacks(Extension::Tags),
            "port_security_enabled" => settings.lacks(Extension::PortSecurity),
            "router:external" => settings.lacks(Extension::Router),
            "security_groups" => settings.lacks(Extension::SecurityGroup),
            // A security group had one before the extension.
            "description" => settings.lacks(Extension::StandardAttrDescription) && self.singular != "security_group",
            _ => false,
        }
    }
}

pub fn invalid(field: &str, reason: impl std::fmt::Display) -> Refusal {
    Refusal::new(400, format!("Invalid input for {field}. Reason: {reason}."))
}

impl Shape {
    fn default(self) -> Value {
        match self {
            Self::Text(text) => text.into(),
            Self::Flag(flag) => flag.into(),
            Self::List => json!([]),
            Self::OptionalText | Self::OptionalNumber | Self::OptionalObject => Value::Null,
        }
    }

    fn convert(self, name: &str, value: &Value) -> Result<Value> {
        match (self, value) {
            (Self::Text(_), Value::String(text)) if text.chars().count() > LONGEST_TEXT => {
                Err(invalid(name, format!("'{text}' exceeds maximum length of {LONGEST_TEXT}")))
            }
            (Self::Text(_) | Self::OptionalText, Value::String(_))
            | (Self::Flag(_), Value::Bool(_))
            | (Self::List, Value::Array(_))
            | (Self::OptionalObject, Value::Object(_)) => Ok(value.clone()),
            (Self::OptionalText | Self::OptionalNumber | Self::OptionalObject | Self::List, Value::Null) => {
                Ok(self.default())
            }
            (Self::Flag(_), Value::String(text)) => Ok(is_true(text).into()),
            (Self::OptionalText, Value::Number(number)) => Ok(number.to_string().into()),
            (Self::OptionalNumber, _) if let Some(number) = value.as_u64().or_else(|| value.as_str()?.parse().ok()) => {
                Ok(number.into())
            }
            _ => Err(invalid(name, format!("'{value}' is not of the right type"))),
        }
    }
}
