//! Converts nested objects to their declared types, as Terraform does for other arguments.
//!
//! Terraform would drop a misspelt key in silence, so it is told to pass these arguments on as they were written.

use std::collections::BTreeMap;

use tf_provider::AttributePath;

use super::{Attribute, Diagnostics, Dynamic, Presence, Schema, Type};

/// Below this, a guess at a misspelt key would mislead.
const LEAST_LIKENESS: f64 = 0.7;

impl Schema {
    /// Gives each nested object exactly its declared keys. What does not fit is an error.
    pub(super) fn convert(&self, mut config: Dynamic, diagnostics: &mut Diagnostics) -> Dynamic {
        for Attribute { name, kind, .. } in self.attributes.iter().filter(|each| each.is_nested_argument()) {
            let place = Place { name: (*name).to_owned(), path: AttributePath::new(*name) };
            let converted = convert(kind, config.take(name), &place, diagnostics);
            config.set(name, converted);
        }
        config
    }
}

struct Place {
    /// Such as `networks[0].port`.
    name: String,
    path: AttributePath,
}

impl Place {
    fn key(&self, key: &str) -> Self {
        Self { name: format!("{}.{key}", self.name), path: self.path.clone().attribute(key.to_owned()) }
    }

    fn index(&self, index: i64) -> Self {
        Self { name: format!("{}[{index}]", self.name), path: self.path.clone().index(index) }
    }
}

fn convert(kind: &Type, value: Dynamic, place: &Place, diagnostics: &mut Diagnostics) -> Dynamic {
    let converted = match (kind, value) {
        (_, absent @ (Dynamic::Null | Dynamic::Unknown)) => Some(absent),
        (Type::Object(attributes), Dynamic::Map(entries)) => Some(object(attributes, entries, place, diagnostics)),
        (Type::Map(item), Dynamic::Map(entries)) => {
            let entry = |(key, value): (String, _)| (key.clone(), convert(item, value, &place.key(&key), diagnostics));
            Some(Dynamic::Map(entries.into_iter().map(entry).collect()))
        }
        (Type::List(item) | Type::Set(item), Dynamic::List(items)) => {
            let mut converted = Vec::new();
            for (index, value) in (0..).zip(items) {
                let value = convert(item, value, &place.index(index), diagnostics);
                if !(matches!(kind, Type::Set(_)) && value.is_wholly_known() && converted.contains(&value)) {
                    converted.push(value);
                }
            }
            Some(Dynamic::List(converted))
        }
        (_, value) => scalar(kind, value),
    };
    converted.unwrap_or_else(|| {
        let Place { name, path } = place;
        diagnostics.error(format!("Invalid {name}"), format!("`{name}` must be {}.", noun(kind)), path.clone());
        Dynamic::Null
    })
}

fn scalar(kind: &Type, value: Dynamic) -> Option<Dynamic> {
    match (kind, value) {
        (Type::Text, same @ Dynamic::Text(_)) | (Type::Bool, same @ Dynamic::Bool(_)) => Some(same),
        (Type::Text, Dynamic::Number(number)) => Some(Dynamic::Text(number.to_string())),
        (Type::Text, Dynamic::Bool(flag)) => Some(Dynamic::Text(flag.to_string())),
        (Type::Bool, Dynamic::Text(text)) => match text.as_str() {
            "true" | "1" => Some(true.into()),
            "false" | "0" => Some(false.into()),
            _ => None,
        },
        (Type::Number | Type::Integer, value) => {
            value.as_number().filter(|number| number.is_finite()).map(Dynamic::Number)
        }
        _ => None,
    }
}

fn object(
    attributes: &[Attribute],
    mut entries: BTreeMap<String, Dynamic>,
    place: &Place,
    diagnostics: &mut Diagnostics,
) -> Dynamic {
    let converted = attributes.iter().map(|Attribute { name, kind, .. }| {
        ((*name).to_owned(), convert(kind, entries.remove(*name).unwrap_or_default(), &place.key(name), diagnostics))
    });
    let converted = Dynamic::Map(converted.collect());
    let keys = || attributes.iter().filter(|each| each.presence != Presence::Computed).map(|each| each.name);
    for stray in entries.keys() {
        let likeness = |key: &str| strsim::jaro_winkler(key, &stray.to_lowercase());
        let nearest = keys().max_by(|one, other| likeness(one).total_cmp(&likeness(other)));
        let guess = nearest.filter(|key| likeness(key) >= LEAST_LIKENESS).map(|key| format!(" Did you mean `{key}`?"));
        let (name, keys) = (&place.name, Vec::from_iter(keys()).join("`, `"));
        diagnostics.error(
            format!("Unknown key in {name}"),
            format!("`{name}` has no key `{stray}`.{} Its keys are `{keys}`.", guess.unwrap_or_default()),
            place.path.clone(),
        );
    }
    converted
}

fn noun(kind: &Type) -> &'static str {
    match kind {
        Type::Text => "a string",
        Type::Bool => "`true` or `false`",
        Type::Number | Type::Integer => "a number",
        Type::List(_) | Type::Set(_) => "a list, written in `[ ]`",
        Type::Map(_) | Type::Object(_) => "an object, written in `{ }`",
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::engine::{Model, dynamic::any_value, model, optional, required};

    model! {
        struct Machine {
            /// A list of objects.
            disks: Vec<Disk> = optional(),
        }
    }

    model! {
        struct Disk {
            /// Text.
            name: String = required(),
            /// A number.
            size: i64 = optional(),
            /// A switch.
            kept: bool = optional(),
            /// A set.
            tags: BTreeSet<String> = optional(),
        }
    }

    fn checked(disks: Dynamic) -> Result<Dynamic, String> {
        let (schema, mut found) = (Machine::schema(0), Diagnostics::default());
        let mut config = schema.convert(Dynamic::Map([("disks".into(), disks)].into()), &mut found);
        if found.errors.is_empty() {
            schema.validate(&config, &mut found);
        }
        found.errors.first().map_or_else(|| Ok(config.take("disks")), |error| Err(error.detail.to_string()))
    }

    fn value(json: serde_json::Value) -> Dynamic {
        serde_json::from_value(json).unwrap()
    }

    #[test]
    fn values_are_converted_as_terraform_converts_them() {
        let written = json!([{ "name": 7, "size": "2", "kept": "true", "tags": [true, "true", 1.5] }, { "name": "b" }]);
        let full = json!([
            { "name": "7", "size": 2, "kept": true, "tags": ["true", "1.5"] },
            { "name": "b", "size": null, "kept": null, "tags": null },
        ]);
        assert_eq!(checked(value(written)), Ok(value(full)));
    }

    #[test]
    fn what_does_not_fit_is_refused_by_its_place() {
        for (written, complaint) in [
            (json!({ "name": "a" }), "`disks` must be a list"),
            (json!(["a"]), "`disks[0]` must be an object"),
            (json!([null]), "no null element"),
            (json!([{}]), "`name` is required"),
            (json!([{ "name": ["a"] }]), "`disks[0].name` must be a string"),
            (json!([{ "name": "a", "size": "NaN" }]), "`disks[0].size` must be a number"),
            (json!([{ "name": "a", "size": true }]), "`disks[0].size` must be a number"),
            (json!([{ "name": "a", "size": "1.5" }]), "whole number"),
            (json!([{ "name": "a", "kept": 1 }]), "`disks[0].kept` must be `true` or `false`"),
            (json!([{ "name": "a", "Size_gb": null }]), "`disks[0]` has no key `Size_gb`. Did you mean `size`?"),
            (json!([{ "name": "a", "uuid": null }]), "has no key `uuid`. Its keys are"),
        ] {
            let error = checked(value(written)).unwrap_err();
            assert!(error.contains(complaint), "{error}");
        }
    }

    fn disk(entries: impl IntoIterator<Item = (&'static str, Dynamic)>) -> Dynamic {
        let entries = [("name", "a".into())].into_iter().chain(entries);
        Dynamic::List(vec![Dynamic::Map(entries.map(|(key, value)| (key.to_owned(), value)).collect())])
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn what_is_accepted_keeps_its_unknowns_and_is_not_changed_by_a_second_conversion(
            key in prop::sample::select(vec!["name", "size", "kept", "tags"]),
            value in any_value(),
        ) {
            let is_known = value.is_wholly_known();
            if let Ok(converted) = checked(disk([(key, value)])) {
                prop_assert_eq!(converted.is_wholly_known(), is_known);
                prop_assert_eq!(checked(converted.clone()), Ok(converted));
            }
        }

        #[test]
        fn a_stray_key_is_refused_whatever_it_holds(value in any_value()) {
            prop_assert!(checked(disk([("sise", value)])).is_err_and(|error| error.contains("`sise`")));
        }
    }
}
