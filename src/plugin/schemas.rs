//! The engine's schemas in the protocol's terms.

use std::collections::{BTreeMap, HashMap};

use serde_json::json;

use super::wire::{
    self, StringKind, get_provider_schema, get_resource_identity_schemas,
    resource_identity_schema::IdentityAttribute,
    schema::{Block, NestedBlock, Object, nested_block, object},
};
use crate::engine::{Attribute, Described, Presence, Registry, Schema, Type};

type Describe = fn(&Attribute) -> wire::schema::Attribute;

pub fn describe<C: Sync>(registry: &Registry<C>) -> get_provider_schema::Response {
    let actions = schemas(&registry.actions, attribute).into_iter();
    get_provider_schema::Response {
        provider: Some(schema(&registry.provider, attribute)),
        resource_schemas: schemas(&registry.resources, resource_attribute),
        data_source_schemas: schemas(&registry.data_sources, attribute),
        ephemeral_resource_schemas: schemas(&registry.ephemerals, attribute),
        list_resource_schemas: schemas(&registry.lists, attribute),
        action_schemas: actions.map(|(name, schema)| (name, wire::ActionSchema { schema: Some(schema) })).collect(),
        server_capabilities: Some(wire::ServerCapabilities {
            plan_destroy: true,
            get_provider_schema_optional: true,
            move_resource_state: true,
        }),
    }
}

pub fn describe_identities<C: Sync>(registry: &Registry<C>) -> get_resource_identity_schemas::Response {
    let part = |declared: &Attribute| IdentityAttribute {
        name: declared.name.into(),
        r#type: type_json(&declared.kind).to_string().into(),
        required_for_import: declared.identity == Some(Presence::Required),
        optional_for_import: declared.identity != Some(Presence::Required),
        description: declared.description.into(),
    };
    let resources = registry.resources.iter().map(|(name, resource)| {
        let identity_attributes = resource.schema.identity_attributes().map(part).collect();
        (name.to_string(), wire::ResourceIdentitySchema { identity_attributes })
    });
    get_resource_identity_schemas::Response { identity_schemas: resources.collect() }
}

fn schemas<H: ?Sized>(entries: &BTreeMap<&str, Described<H>>, describe: Describe) -> HashMap<String, wire::Schema> {
    entries.iter().map(|(name, entry)| (name.to_string(), schema(&entry.schema, describe))).collect()
}

fn schema(schema: &Schema, describe: Describe) -> wire::Schema {
    wire::Schema { version: schema.version, block: Some(block(schema.description, &schema.attributes, describe)) }
}

fn block(description: &str, members: &[Attribute], describe: Describe) -> Block {
    let mut result =
        Block { description: description.into(), description_kind: StringKind::Markdown.into(), ..Default::default() };
    for member in members {
        let nesting = match member.kind {
            Type::List(_) => nested_block::NestingMode::List,
            _ => nested_block::NestingMode::Single,
        };
        match member.kind.nested() {
            Some(nested) if member.block => result.block_types.push(NestedBlock {
                type_name: member.name.into(),
                block: Some(block(member.description, nested, attribute)),
                nesting: nesting.into(),
            }),
            _ => result.attributes.push(describe(member)),
        }
    }
    result
}

/// See [`super::nested`].
fn resource_attribute(declared: &Attribute) -> wire::schema::Attribute {
    let Some(nested) = declared.kind.nested().filter(|_| declared.is_nested_argument()) else {
        return attribute(declared);
    };
    // An editor can show the keys only from the description.
    let keys = nested.iter().map(|each| format!("\n- `{}`: {}", each.name, each.description));
    wire::schema::Attribute {
        r#type: json!("dynamic").to_string().into(),
        nested_type: None,
        description: format!("{}\n{}", declared.description, String::from_iter(keys)),
        sensitive: declared.sensitive || nested.iter().any(|each| each.sensitive),
        ..attribute(declared)
    }
}

fn attribute(declared: &Attribute) -> wire::schema::Attribute {
    let (inner, nesting) = match &declared.kind {
        Type::List(item) => (&**item, object::NestingMode::List),
        other => (other, object::NestingMode::Single),
    };
    // Nested attributes let users leave some out. What only the provider writes is cheaper as a plain type.
    let nested_type = match inner {
        Type::Object(nested) if declared.presence != Presence::Computed => {
            Some(Object { attributes: nested.iter().map(attribute).collect(), nesting: nesting.into() })
        }
        _ => None,
    };
    wire::schema::Attribute {
        name: declared.name.into(),
        r#type: if nested_type.is_some() { Vec::new() } else { type_json(&declared.kind).to_string().into() },
        nested_type,
        description: declared.description.into(),
        description_kind: StringKind::Markdown.into(),
        required: declared.presence == Presence::Required,
        optional: matches!(declared.presence, Presence::Optional | Presence::OptionalComputed),
        computed: matches!(declared.presence, Presence::Computed | Presence::OptionalComputed),
        sensitive: declared.sensitive,
        write_only: declared.write_only,
    }
}

pub fn type_json(kind: &Type) -> serde_json::Value {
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
