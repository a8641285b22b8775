//! The engine's schemas in the protocol's terms.

use std::collections::{BTreeMap, HashMap};

use serde_json::json;

use super::wire::{self, Markup, Nesting};
use crate::engine::{Attribute, Described, Presence, Registry, Schema, Type};

pub fn describe<C>(registry: &Registry<C>) -> wire::Schemas {
    let actions = schemas(&registry.actions).into_iter();
    wire::Schemas {
        provider: Some(schema(&registry.provider)),
        resources: schemas(&registry.resources),
        data_sources: schemas(&registry.data_sources),
        lists: schemas(&registry.lists),
        actions: actions.map(|(name, schema)| (name, wire::ActionSchema { schema: Some(schema) })).collect(),
        capabilities: Some(wire::Capabilities { schema_call_optional: true, moves_state: true }),
    }
}

pub fn describe_identities<C>(registry: &Registry<C>) -> wire::IdentitySchemas {
    let part = |declared: &Attribute| wire::identity_schema::Part {
        name: declared.name.into(),
        r#type: type_json(&declared.kind).to_string().into(),
        required: declared.identity == Some(Presence::Required),
        optional: declared.identity != Some(Presence::Required),
        description: declared.description.into(),
    };
    let resources = registry.resources.iter().map(|(name, resource)| {
        (name.to_string(), wire::IdentitySchema { parts: resource.schema.identity_attributes().map(part).collect() })
    });
    wire::IdentitySchemas { resources: resources.collect() }
}

fn schemas<H: ?Sized>(entries: &BTreeMap<&str, Described<H>>) -> HashMap<String, wire::Schema> {
    entries.iter().map(|(name, entry)| (name.to_string(), schema(&entry.schema))).collect()
}

fn schema(schema: &Schema) -> wire::Schema {
    wire::Schema { version: schema.version, block: Some(block(schema.description, &schema.attributes)) }
}

fn block(description: &str, members: &[Attribute]) -> wire::Block {
    let mut result =
        wire::Block { description: description.into(), markup: Markup::Markdown.into(), ..Default::default() };
    for member in members {
        match &member.kind {
            Type::Object(nested) if member.block => result.blocks.push(wire::NestedBlock {
                name: member.name.into(),
                block: Some(block(member.description, nested)),
                nesting: Nesting::Single.into(),
            }),
            _ => result.attributes.push(attribute(member)),
        }
    }
    result
}

fn attribute(declared: &Attribute) -> wire::Attribute {
    let (inner, nesting) = match &declared.kind {
        Type::List(item) => (&**item, Nesting::List),
        other => (other, Nesting::Single),
    };
    // Nested attributes let users leave some out. What only the provider writes is cheaper as a plain type.
    let nested = match inner {
        Type::Object(nested) if declared.presence != Presence::Computed => {
            Some(wire::NestedAttributes { attributes: nested.iter().map(attribute).collect(), nesting: nesting.into() })
        }
        _ => None,
    };
    wire::Attribute {
        name: declared.name.into(),
        r#type: if nested.is_some() { Vec::new() } else { type_json(&declared.kind).to_string().into() },
        nested,
        description: declared.description.into(),
        markup: Markup::Markdown.into(),
        required: declared.presence == Presence::Required,
        optional: matches!(declared.presence, Presence::Optional | Presence::OptionalComputed),
        computed: matches!(declared.presence, Presence::Computed | Presence::OptionalComputed),
        sensitive: declared.sensitive,
        write_only: declared.write_only,
    }
}

fn type_json(kind: &Type) -> serde_json::Value {
    match kind {
        Type::Text => json!("string"),
        Type::Bool => json!("bool"),
        Type::Number | Type::Integer => json!("number"),
        Type::List(item) => json!(["list", type_json(item)]),
        Type::Set(item) => json!(["set", type_json(item)]),
        Type::Map(item) => json!(["map", type_json(item)]),
        Type::Object(attributes) => {
            let types: BTreeMap<_, _> = attributes.iter().map(|each| (each.name, type_json(&each.kind))).collect();
            json!(["object", types])
        }
    }
}
