//! What each type of the old provider becomes, and Steady's schema for it.

use std::collections::BTreeMap;

use super::{lookups, syntax::Block};
use crate::{
    engine::{Attribute, Diagnostics, Dynamic, Engine, Provider, Type},
    lifecycle::migration::{
        draft::{Content, Outcome, Setting},
        table::Table,
    },
    provider::Steady,
    resources,
};

pub struct Catalog {
    pub targets: Vec<Target>,
    pub provider: Vec<Attribute>,
    engine: Engine<Steady>,
}

pub struct Target {
    pub name: &'static str,
    pub is_data: bool,
    pub table: Table,
    pub schema: Vec<Attribute>,
}

impl Catalog {
    pub fn new() -> Self {
        let registry = Steady::registry();
        let managed = resources::all().into_iter().filter(|each| !each.migration.from.is_empty()).map(|each| Target {
            name: each.name,
            is_data: false,
            table: each.migration,
            schema: each.resource.schema.attributes,
        });
        let read = lookups::ALL.into_iter().filter_map(|(name, table)| {
            let schema = registry.data_sources.get(name)?.schema.attributes.clone();
            Some(Target { name, is_data: true, table, schema })
        });
        Self {
            targets: managed.chain(read).collect(),
            provider: registry.provider.attributes,
            engine: Engine::default(),
        }
    }

    pub fn target(&self, block: &Block) -> Option<&Target> {
        self.targets.iter().find(|each| each.is_data == block.is("data") && each.table.from.contains(&block.label(0)))
    }

    /// Runs Steady's own validation on the values that are constants.
    pub fn validate(&self, target: &Target, settings: &[Setting]) -> Outcome {
        let (config, mut found) = (constants(&target.schema, settings), Diagnostics::default());
        if target.is_data {
            self.engine.validate_data_source(target.name, &config, &mut found);
        } else {
            self.engine.validate_resource(target.name, config, true, &mut found);
        }
        match found.errors.first() {
            Some(error) => Err(format!("{} would refuse it: {}", target.name, error.detail.trim_end_matches('.'))),
            None => Ok(()),
        }
    }
}

fn constants(schema: &[Attribute], settings: &[Setting]) -> Dynamic {
    let entry = |attribute: &Attribute| {
        let value = match &settings.iter().find(|setting| setting.name == attribute.name)?.content {
            Content::Value(value) => typed(&attribute.kind, value.value()),
            Content::Blocks(each) => {
                let schema = attribute.kind.nested().unwrap_or_default();
                let mut blocks =
                    each.iter().filter(|settings| !settings.is_empty()).map(|settings| constants(schema, settings));
                if let Type::Object(_) = attribute.kind { blocks.next()? } else { Dynamic::List(blocks.collect()) }
            }
        };
        Some((attribute.name.to_owned(), value))
    };
    Dynamic::Map(BTreeMap::from_iter(schema.iter().filter_map(entry)))
}

/// The conversions that Terraform makes before the provider sees a value.
fn typed(kind: &Type, value: Dynamic) -> Dynamic {
    match (kind, value) {
        (Type::Text, Dynamic::Number(number)) => Dynamic::Text(number.to_string()),
        (Type::Text, Dynamic::Bool(flag)) => Dynamic::Text(flag.to_string()),
        (Type::Bool, Dynamic::Text(text)) => matches!(text.as_str(), "true" | "1").into(),
        (Type::Integer | Type::Number, text @ Dynamic::Text(_)) => text.as_number().map_or(text, Dynamic::Number),
        (Type::List(item) | Type::Set(item), Dynamic::List(items)) => {
            Dynamic::List(items.into_iter().map(|each| typed(item, each)).collect())
        }
        (Type::Map(item), Dynamic::Map(entries)) => {
            Dynamic::Map(entries.into_iter().map(|(key, each)| (key, typed(item, each))).collect())
        }
        (_, value) => value,
    }
}
