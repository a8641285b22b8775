//! What each resource makes of the state that versions 1 to 3 of terraform-provider-openstack wrote.

mod address;
mod network;
mod security;
mod server;
mod volume;

use crate::engine::Dynamic;

/// That provider saves an argument that was left out as null, or as the zero value of its type.
fn is_set(value: &Dynamic) -> bool {
    match value {
        Dynamic::Null | Dynamic::Unknown => false,
        Dynamic::Bool(flag) => *flag,
        Dynamic::Number(number) => *number != 0.0,
        Dynamic::Text(text) => !text.is_empty(),
        Dynamic::List(items) => items.iter().any(is_set),
        Dynamic::Map(entries) => entries.values().any(is_set),
    }
}

/// Those of `names` that are set.
fn set_among(saved: &Dynamic, names: &[&str]) -> Vec<String> {
    names.iter().filter(|name| is_set(saved.get(name))).map(ToString::to_string).collect()
}

/// The same within each of the blocks called `block`.
fn set_in_blocks(saved: &Dynamic, block: &str, names: &[&str]) -> Vec<String> {
    let found = blocks(saved, block).iter().flat_map(|each| set_among(each, names));
    found.map(|name| format!("{block}.{name}")).collect()
}

fn blocks<'a>(saved: &'a Dynamic, name: &str) -> &'a [Dynamic] {
    if let Dynamic::List(items) = saved.get(name) { items } else { &[] }
}

fn text<'a>(saved: &'a Dynamic, name: &str) -> Option<&'a str> {
    saved.get(name).as_text().filter(|text| !text.is_empty())
}
