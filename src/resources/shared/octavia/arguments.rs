//! Arguments that several of Octavia's kinds take, and how they travel.

use std::collections::{BTreeSet, HashSet};

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value as Json, json};

use super::super::{labels::no_stamp, spelling, text::storable, wire::Field};
use crate::{
    engine::{
        self, Attribute, Dynamic, Value, optional, required,
        rules::{self, Rule},
    },
    error::{Error, Result},
    openstack::Id,
};

pub fn label() -> Attribute {
    label_of_up_to(255)
}

pub fn label_of_up_to(characters: usize) -> Attribute {
    optional().default("").rule(rules::characters(0..=characters)).rule(storable()).rule(no_stamp())
}

/// What Octavia's database tells tags apart by. It answers 500 to two with the same key.
pub fn tag_key(tag: &str) -> String {
    tag.trim_end().to_lowercase()
}

pub fn tags() -> Attribute {
    let distinct = Rule::new("have no two tags that differ only in letter case or in spaces at the end", |value| {
        let (tags, mut seen) = (<BTreeSet<String> as engine::Field>::read(value).unwrap_or_default(), HashSet::new());
        let repeated = tags.iter().find(|tag| !seen.insert(tag_key(tag)));
        repeated.map_or(Ok(()), |tag| Err(format!("got {tag:?} twice")))
    });
    let each = [rules::characters(1..=255), storable(), no_stamp()].map(Rule::for_each_element);
    each.into_iter().fold(optional().default_empty_set().rule(distinct), Attribute::rule)
}

/// In any letter case.
pub fn choice(choices: &'static [&'static str]) -> Rule {
    rules::one_of_in_any_case(choices)
}

pub fn uuid() -> Rule {
    Rule::text("be an id, not a name", |text| uuid::Uuid::try_parse(text).is_ok())
}

/// The id of the object that this one lies in.
pub fn parent() -> Attribute {
    required().forces_replacement().rule(uuid())
}

pub fn port_number() -> Rule {
    rules::between(1.0, u16::MAX.into())
}

/// The largest number that Octavia stores.
pub fn at_least(least: f64) -> Rule {
    rules::between(least, i32::MAX.into())
}

/// A text that can be left out, but not be empty.
pub fn short_text() -> Attribute {
    optional().rule(rules::not_empty()).rule(rules::characters(0..=255))
}

pub fn tls_ciphers() -> Attribute {
    optional().or_computed().rule(rules::characters(1..=2048))
}

pub fn tls_versions() -> Attribute {
    let version = rules::one_of(&["SSLv3", "TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"]);
    optional().or_computed().rule(rules::elements(1..=5)).rule(version.for_each_element())
}

pub fn alpn_protocols() -> Attribute {
    optional()
        .or_computed()
        .rule(rules::elements(1..=3))
        .rule(rules::one_of(&["h2", "http/1.1", "http/1.0"]).for_each_element())
}

impl Field<'_> {
    /// An argument that an update takes away when it is left out.
    pub fn clearable<T: Serialize + DeserializeOwned>(self, value: &mut Value<T>) {
        let send = |value: &Value<T>| (!value.is_unknown()).then(|| json!(value.as_ref_option()));
        let read = |shown: Json| T::deserialize(&shown).ok().filter(|_| shown != "");
        self.custom(value, send, |shown, value| *value = read(shown).into());
    }

    /// The id of an object that the cloud may choose, or `""` for none.
    pub fn id_or_none<K>(self, id: &mut Value<Id<K>>) {
        let send = |id: &Value<Id<K>>| id.as_ref_option().map(|id| json!(Some(id).filter(|id| !id.is_empty())));
        self.custom(id, send, |shown: String, id| *id = Id::new(shown).into());
    }

    /// A collection that the cloud may show as null when it is empty.
    pub fn or_empty<T: Serialize + DeserializeOwned + Default + Clone>(self, value: &mut Value<T>) {
        self.custom(value, |value| value.clone().as_option(), |shown: T, value| *value = shown.into());
    }

    /// The id of an object that this one lies in. Octavia shows it under another name.
    pub fn link<K>(self, id: &Value<Id<K>>) {
        self.create_only().custom(&mut id.as_ref_option(), |id| *id, |_: Json, _| {});
    }

    /// An IP, which stays as it was written.
    pub fn ip(self, value: &mut Value<String>) {
        let send = |value: &Value<String>| (!value.is_unknown()).then(|| json!(spelling::ip(value)));
        let read = |shown: Option<String>, value: &mut Value<String>| {
            let shown = shown.filter(|text| !text.is_empty()).into();
            if !value.is_value() || spelling::ip(value) != spelling::ip(&shown) {
                *value = shown;
            }
        };
        self.custom(value, send, read);
    }

    /// One of Octavia's constants, which people may write in small letters.
    pub fn constant(self, value: &mut Value<String>) {
        let read = |shown: Option<String>, value: &mut Value<String>| {
            if value.is_unknown() || value.as_ref_option().map(|held| held.to_uppercase()) != shown {
                *value = shown.into();
            }
        };
        self.custom(value, |value| value.as_ref_option().map(|text| text.to_uppercase()), read);
    }
}

/// Whether the argument is known to be none of these constants.
pub fn is_none_of(value: &Value<String>, constants: &[&str]) -> bool {
    !value.is_unknown() && !value.iter().any(|text| constants.iter().any(|each| each.eq_ignore_ascii_case(text)))
}

/// Whether the argument is known to be one of them.
pub fn is_one_of(value: &Value<String>, constants: &[&str]) -> bool {
    value.is_value() && !is_none_of(value, constants)
}

/// Fails for each of these arguments that is set. `why` completes "`name` is only for …".
pub fn refuse_set(config: &impl engine::Model, names: &[&'static str], why: &str) -> Result<()> {
    let object = config.to_object();
    let is_set = |name: &&&str| match object.get(name) {
        Dynamic::Null | Dynamic::Unknown | Dynamic::Bool(false) => false,
        Dynamic::List(items) => !items.is_empty(),
        Dynamic::Map(entries) => !entries.is_empty(),
        _ => true,
    };
    let refuse = |name: &&'static str| Err(Error::invalid(format!("`{name}` is only for {why}.")).at(name));
    Error::all(names.iter().filter(is_set).map(refuse))
}
