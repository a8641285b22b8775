//! The tables of a reference page.

use crate::engine::{
    Attribute, Dynamic, Presence, Type,
    rules::{Rule, Shown},
};

/// An attribute under its full name, such as `boot_volume.size`.
type Named<'a> = (String, &'a Attribute);

pub fn sections(attributes: &[Attribute], can_change: bool) -> Vec<String> {
    let all = flatten("", attributes);
    let (computed, arguments): (Vec<_>, Vec<_>) = all.iter().partition(|(_, each)| each.presence == Presence::Computed);
    let (timeouts, arguments): (Vec<_>, Vec<_>) =
        arguments.into_iter().partition(|(name, _)| name.starts_with("timeouts"));
    let mut sections = Vec::new();
    if !arguments.is_empty() {
        let rule = if can_change { "A change is made in place unless its description says otherwise.\n\n" } else { "" };
        let rows = arguments.iter().map(|(name, each)| {
            format!("| `{name}` | {} | {} | {} |\n", kind(&each.kind), default(each), describe(each))
        });
        sections.push(format!(
            "## Arguments\n\n{rule}| Name | Type | Default | Description |\n|---|---|---|---|\n{}",
            String::from_iter(rows)
        ));
    }
    if !computed.is_empty() {
        let rows =
            computed.iter().map(|(name, each)| format!("| `{name}` | {} | {} |\n", kind(&each.kind), describe(each)));
        sections.push(format!(
            "## Attributes\n\nThese are read-only.\n\n| Name | Type | Description |\n|---|---|---|\n{}",
            String::from_iter(rows)
        ));
    }
    if let Some(((_, block), entries)) = timeouts.split_first() {
        let rows = entries.iter().map(|(_, each)| format!("| `{}` | {} |\n", each.name, each.description));
        sections.push(format!(
            "## Timeouts\n\n{} Set these in a `timeouts` block.\n\n| Name | Description |\n|---|---|\n{}",
            block.description,
            String::from_iter(rows)
        ));
    }
    sections.extend(limits(&arguments));
    sections
}

pub fn identity(attributes: &[Attribute]) -> Option<String> {
    let parts = attributes.iter().filter_map(|each| match each.identity? {
        Presence::Required => Some(format!("`{}`", each.name)),
        _ => Some(format!("`{}` (optional)", each.name)),
    });
    let parts = Vec::from_iter(parts).join(", ");
    (!parts.is_empty())
        .then(|| format!("Instead of an id, an `import` block may give an `identity` with these keys: {parts}.\n"))
}

/// Required arguments come first, and each nested one follows its parent.
fn flatten<'a>(prefix: &str, attributes: &'a [Attribute]) -> Vec<Named<'a>> {
    let mut all = Vec::new();
    let mut shown = Vec::from_iter(attributes.iter().filter(|attribute| !attribute.internal));
    shown.sort_by_key(|attribute| attribute.presence != Presence::Required);
    for attribute in shown {
        let name = format!("{prefix}{}", attribute.name);
        let nested = match &attribute.kind {
            Type::Object(nested) => flatten(&format!("{name}."), nested),
            Type::List(item) | Type::Set(item) if let Type::Object(nested) = &**item => {
                flatten(&format!("{name}[*]."), nested)
            }
            _ => Vec::new(),
        };
        all.push((name, attribute));
        all.extend(nested);
    }
    all
}

fn kind(of: &Type) -> String {
    match of {
        Type::Text => "string".into(),
        Type::Bool => "bool".into(),
        Type::Number | Type::Integer => "number".into(),
        Type::List(item) => format!("list({})", kind(item)),
        Type::Set(item) => format!("set({})", kind(item)),
        Type::Map(item) => format!("map({})", kind(item)),
        Type::Object(_) => "object".into(),
    }
}

fn default(attribute: &Attribute) -> String {
    match &attribute.default {
        Some(value) => format!("`{}`", literal(value)),
        None if attribute.presence == Presence::Required => "required".into(),
        None => "optional".into(),
    }
}

fn literal(value: &Dynamic) -> String {
    match value {
        Dynamic::Null | Dynamic::Unknown => "null".into(),
        Dynamic::Bool(flag) => flag.to_string(),
        Dynamic::Number(number) => number.to_string(),
        Dynamic::Text(text) => format!("{text:?}"),
        Dynamic::List(items) => format!("[{}]", Vec::from_iter(items.iter().map(literal)).join(", ")),
        Dynamic::Map(entries) => {
            let entries = entries.iter().map(|(key, value)| format!("{key} = {}", literal(value)));
            format!("{{{}}}", Vec::from_iter(entries).join(", "))
        }
    }
}

fn describe(attribute: &Attribute) -> String {
    let mut sentences = vec![attribute.description.to_owned()];
    sentences.extend(demands(attribute, Shown::WithArgument, None));
    sentences.extend(either(attribute.conflicts).map(|others| format!("It cannot be set together with {others}.")));
    sentences.extend(attribute.sensitive.then(|| "Plans do not show its value.".to_owned()));
    sentences.extend(attribute.forces_replacement.then(|| "**A change replaces the resource.**".to_owned()));
    sentences.join(" ").replace('|', "\\|")
}

/// One sentence for each rule, with those about the whole value first. Only the first sentence has the `name`.
fn demands(attribute: &Attribute, shown: Shown, mut name: Option<&str>) -> Vec<String> {
    let mut rules = Vec::from_iter(attribute.rules.iter().filter(|rule| rule.shown == shown));
    rules.sort_by_key(|rule| rule.each.is_some());
    let is_map = matches!(attribute.kind, Type::Map(_));
    let sentence = |rule: &Rule| {
        let part = rule.each.map(|part| if is_map && part == "element" { "value" } else { part });
        let subject = match (part, name.take()) {
            (Some(part), Some(name)) => format!("Each {part} of `{name}`"),
            (Some(part), None) => format!("Each {part}"),
            (None, Some(name)) => format!("`{name}`"),
            (None, None) => "It".into(),
        };
        format!("{subject} must {}.", rule.demand)
    };
    rules.into_iter().map(sentence).collect()
}

fn limits(arguments: &[&Named]) -> Option<String> {
    let items = arguments.iter().filter_map(|(name, each)| {
        let demands = demands(each, Shown::UnderLimits, Some(name.as_str()));
        (!demands.is_empty()).then(|| format!("- {}\n", demands.join(" ")))
    });
    let items = String::from_iter(items);
    (!items.is_empty()).then(|| format!("## Limits\n\nSteady checks these as soon as a value is known.\n\n{items}"))
}

/// Such as "`a`, `b` or `c`".
fn either(names: &[&str]) -> Option<String> {
    Some(match names.split_last()? {
        (only, []) => format!("`{only}`"),
        (last, others) => format!("`{}` or `{last}`", others.join("`, `")),
    })
}
