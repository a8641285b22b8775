//! The one declaration of an attribute, from which its schema, validation, plan and docs follow.

use std::collections::BTreeMap;

use super::{Dynamic, rules::Rule};

#[derive(Clone)]
pub enum Type {
    Text,
    Bool,
    Number,
    Integer,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Object(Vec<Attribute>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Presence {
    Required,
    Optional,
    /// Left out, it takes its default or else what the cloud chose.
    OptionalComputed,
    Computed,
}

#[derive(Clone)]
pub struct Attribute {
    pub name: &'static str,
    pub description: &'static str,
    pub kind: Type,
    pub presence: Presence,
    pub default: Option<Dynamic>,
    pub forces_replacement: bool,
    /// Whether any update may change this computed value.
    pub volatile: bool,
    /// The arguments whose change may change this computed value.
    pub follows: &'static [&'static str],
    /// Whether this is the provider's own record, which plans, data sources and reference pages leave out.
    pub bookkeeping: bool,
    /// Whether only the provider has a use for it, so that reference pages leave it out.
    pub internal: bool,
    /// Whether only its own resource can know it, so that a data source has no such attribute.
    pub unreadable: bool,
    pub sensitive: bool,
    pub write_only: bool,
    /// Written as `name {}`, with no equals sign. A list is written as one block for each element.
    pub block: bool,
    /// Set on a part of the resource's identity: whether an import must give it.
    pub identity: Option<Presence>,
    pub rules: Vec<Rule>,
    pub conflicts: &'static [&'static str],
}

pub fn required() -> Attribute {
    Attribute::new(Presence::Required)
}

pub fn optional() -> Attribute {
    Attribute::new(Presence::Optional)
}

/// Keeps its value through updates, unless it is `volatile` or `follows` an argument that changes.
pub fn computed() -> Attribute {
    Attribute::new(Presence::Computed)
}

impl Attribute {
    fn new(presence: Presence) -> Self {
        Self {
            name: "",
            description: "",
            kind: Type::Text,
            presence,
            default: None,
            forces_replacement: false,
            volatile: false,
            follows: &[],
            bookkeeping: false,
            internal: false,
            unreadable: false,
            sensitive: false,
            write_only: false,
            block: false,
            identity: None,
            rules: Vec::new(),
            conflicts: &[],
        }
    }

    pub fn or_computed(self) -> Self {
        Self { presence: Presence::OptionalComputed, ..self }
    }

    pub fn default(self, value: impl Into<Dynamic>) -> Self {
        Self { default: Some(value.into()), ..self.or_computed() }
    }

    pub fn default_empty_set(self) -> Self {
        self.default(Dynamic::List(Vec::new()))
    }

    pub fn default_empty_map(self) -> Self {
        self.default(Dynamic::Map(BTreeMap::new()))
    }

    pub fn forces_replacement(self) -> Self {
        Self { forces_replacement: true, ..self }
    }

    pub fn volatile(self) -> Self {
        Self { volatile: true, ..self }
    }

    pub fn follows(self, follows: &'static [&'static str]) -> Self {
        Self { follows, ..self }
    }

    /// For a computed attribute at the top level. Every create and update plans it as null.
    pub fn bookkeeping(self) -> Self {
        Self { bookkeeping: true, ..self.internal() }
    }

    pub fn internal(self) -> Self {
        Self { internal: true, ..self }
    }

    pub fn unreadable(self) -> Self {
        Self { unreadable: true, ..self }
    }

    pub fn sensitive(self) -> Self {
        Self { sensitive: true, ..self }
    }

    pub fn write_only(self) -> Self {
        Self { write_only: true, ..self }
    }

    pub fn block(self) -> Self {
        Self { block: true, ..self }
    }

    pub fn identifies(self, on_import: Presence) -> Self {
        Self { identity: Some(on_import), ..self }
    }

    pub fn conflicts_with(self, conflicts: &'static [&'static str]) -> Self {
        Self { conflicts, ..self }
    }

    pub fn rule(mut self, rule: Rule) -> Self {
        self.rules.push(rule);
        self
    }

    /// Whether the user writes objects here, whose keys may be misspelt. Terraform checks a block's keys itself.
    pub fn is_nested_argument(&self) -> bool {
        self.presence != Presence::Computed && !self.block && self.kind.nested().is_some()
    }
}

/// A resource's attributes as a data source reports them.
pub fn observed(attributes: Vec<Attribute>) -> Vec<Attribute> {
    let readable =
        attributes.into_iter().filter(|each| !(each.write_only || each.unreadable || each.block || each.bookkeeping));
    let observe = |Attribute { name, description, presence, sensitive, kind, .. }| Attribute {
        name,
        // The rest of an argument's description says how to set it.
        description: if presence == Presence::Computed { description } else { first_sentence(description) },
        sensitive,
        kind: kind.observed(),
        ..computed()
    };
    readable.map(observe).collect()
}

pub fn first_sentence(text: &str) -> &str {
    text.split_inclusive(". ").next().unwrap_or_default().trim_end()
}

impl Type {
    /// The attributes of an object, or of the objects in a collection.
    pub fn nested(&self) -> Option<&[Attribute]> {
        match self {
            Self::Object(attributes) => Some(attributes),
            Self::List(item) | Self::Set(item) | Self::Map(item) => item.nested(),
            _ => None,
        }
    }

    /// Equality, for which the order of a set does not count.
    pub(super) fn is_same(&self, one: &Dynamic, other: &Dynamic) -> bool {
        match (self, one, other) {
            _ if one == other => true,
            (Self::Set(item), Dynamic::List(one), Dynamic::List(other)) => {
                let within = |all: &[Dynamic], value| all.iter().any(|each| item.is_same(each, value));
                one.len() == other.len()
                    && one.iter().all(|value| within(other, value))
                    && other.iter().all(|value| within(one, value))
            }
            (Self::List(item), Dynamic::List(one), Dynamic::List(other)) => {
                one.len() == other.len() && one.iter().zip(other).all(|(one, other)| item.is_same(one, other))
            }
            (Self::Object(attributes), Dynamic::Map(_), Dynamic::Map(_)) => {
                attributes.iter().all(|each| each.kind.is_same(one.get(each.name), other.get(each.name)))
            }
            _ => false,
        }
    }

    fn observed(self) -> Self {
        match self {
            Self::List(item) => Self::List(Box::new(item.observed())),
            Self::Object(attributes) => Self::Object(observed(attributes)),
            other => other,
        }
    }

    fn conform(&self, value: Dynamic) -> Dynamic {
        match (self, value) {
            (_, Dynamic::Unknown) => Dynamic::Null,
            (Self::Object(attributes), value) => conform_object(attributes, value),
            (Self::List(item) | Self::Set(item), Dynamic::List(items)) => {
                Dynamic::List(items.into_iter().map(|value| item.conform(value)).collect())
            }
            (_, value) => value,
        }
    }
}

pub struct Schema {
    /// The format of saved state. Adding an attribute does not change it: old state reads it as null.
    pub version: i64,
    pub description: &'static str,
    pub attributes: Vec<Attribute>,
}

impl Schema {
    /// Makes a value fit to be saved: exactly the declared attributes, nothing unknown, nothing write-only.
    pub fn conform(&self, value: Dynamic) -> Dynamic {
        conform_object(&self.attributes, value)
    }

    pub(super) fn bookkeeping(&self) -> impl Iterator<Item = &'static str> {
        self.attributes.iter().filter(|attribute| attribute.bookkeeping).map(|attribute| attribute.name)
    }

    /// `ignore_changes` copies prior values into the configuration, read-only ones too.
    pub(super) fn without_read_only(&self, mut config: Dynamic) -> Dynamic {
        for attribute in self.attributes.iter().filter(|attribute| attribute.presence == Presence::Computed) {
            config.take(attribute.name);
        }
        config
    }

    pub fn identity_attributes(&self) -> impl Iterator<Item = &Attribute> {
        self.attributes.iter().filter(|attribute| attribute.identity.is_some())
    }

    /// `None` until every part is known.
    pub(super) fn identity(&self, state: &Dynamic) -> Option<Dynamic> {
        let part = |name: &str| Some((name.to_owned(), state.get(name).as_text()?.into()));
        self.identity_attributes().map(|attribute| part(attribute.name)).collect::<Option<_>>().map(Dynamic::Map)
    }

    /// Adds the arguments that never enter a plan.
    pub(super) fn with_write_only(&self, mut planned: Dynamic, config: &Dynamic) -> Dynamic {
        for attribute in self.attributes.iter().filter(|attribute| attribute.write_only) {
            planned.set(attribute.name, config.get(attribute.name).clone());
        }
        planned
    }
}

fn conform_object(attributes: &[Attribute], value: Dynamic) -> Dynamic {
    let Dynamic::Map(mut entries) = value else { return Dynamic::Null };
    let conformed = attributes.iter().map(|attribute| {
        let (name, value) =
            entries.remove_entry(attribute.name).unwrap_or_else(|| (attribute.name.into(), Dynamic::Null));
        let value = match (&attribute.kind, attribute.kind.conform(value)) {
            _ if attribute.write_only => Dynamic::Null,
            // Terraform has no null for repeated blocks.
            (Type::List(_), Dynamic::Null) if attribute.block => Dynamic::List(Vec::new()),
            (_, value) => value,
        };
        (name, value)
    });
    Dynamic::Map(conformed.collect())
}
