//! The arguments of one block, on their way from the old names to Steady's.

use std::collections::BTreeMap;

use super::{
    expression::{Expr, Form},
    row::{Mapping, Reads, Row, Unset, find, named},
};
use crate::engine::{Attribute, Dynamic, Presence, Type};

/// An error says why the block stays with its provider.
pub type Outcome<T = ()> = Result<T, String>;

/// What the user wrote, with its references rewritten.
#[derive(Clone, Default)]
pub struct Given {
    pub arguments: Vec<(String, Expr)>,
    pub blocks: Vec<Nested>,
}

#[derive(Clone)]
pub struct Nested {
    pub name: String,
    pub repeat: Repeat,
    pub given: Given,
}

#[derive(Clone)]
pub enum Repeat {
    /// A plain block has the condition `true`.
    If(Expr),
    For {
        variables: String,
        collection: Expr,
    },
}

pub struct Setting {
    /// The old name whose place it takes.
    pub from: &'static str,
    pub name: &'static str,
    pub content: Content,
}

pub enum Content {
    Value(Expr),
    /// For each old block, in order. One that has none goes.
    Blocks(Vec<Vec<Setting>>),
}

pub struct Draft<'a> {
    pub given: &'a Given,
    /// The major and minor version of the old provider, if the configuration tells.
    pub version: Option<(u32, u32)>,
    pub settings: Vec<Setting>,
    pub reads: Reads,
}

impl Given {
    /// Null if it is left out.
    pub fn get(&self, name: &str) -> Expr {
        self.arguments.iter().find(|(own, _)| own == name).map_or_else(Expr::null, |(_, value)| value.clone())
    }

    pub fn text(&self, name: &str) -> Expr {
        self.get(name).unless_blank()
    }

    /// The first of these texts that is set.
    pub fn first_of(&self, names: impl IntoIterator<Item = &'static str>) -> Expr {
        let mut given = Vec::from_iter(names.into_iter().map(|name| self.get(name)).filter(|each| !each.is_unset()));
        if given.len() < 2 {
            return given.pop().unwrap_or_else(Expr::null);
        }
        Expr::call("try", [&Expr::call("coalesce", &given), &Expr::null()])
    }

    pub fn blocks<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Nested> {
        self.blocks.iter().filter(move |block| block.name == name)
    }

    /// Refuses what is set and has no row, or no counterpart.
    pub fn check(&self, rows: &'static [Row], prefix: &str) -> Outcome {
        let arguments = self.arguments.iter().filter(|(_, value)| !value.is_unset()).map(|(name, _)| (name, None));
        for (name, block) in arguments.chain(self.blocks.iter().map(|block| (&block.name, Some(block)))) {
            match (find(rows, name).map(|(_, row)| row.mapping), block) {
                (None, None) if prefix.is_empty() && name == "region" => {}
                (Some(Mapping::Blocks(_, rows) | Mapping::Merged(rows)), Some(block)) => {
                    block.given.check(rows, &format!("{name}."))?;
                }
                (Some(Mapping::Same | Mapping::Renamed(_)), None)
                | (Some(Mapping::Rewritten(..) | Mapping::Dropped), _) => {}
                _ => return Err(format!("Steady has no counterpart of `{prefix}{name}`")),
            }
        }
        Ok(())
    }
}

/// A list with an element for each block. `element` gives the condition for taking the block, and the element.
pub fn collect<'a>(blocks: impl IntoIterator<Item = &'a Nested>, element: impl Fn(&Given) -> (Expr, Expr)) -> Expr {
    let mut lists: Vec<Expr> = Vec::new();
    for block in blocks {
        let (is_wanted, element) = element(&block.given);
        let list = match &block.repeat {
            _ if is_wanted.flag() == Some(false) => continue,
            Repeat::If(condition) => {
                // `&&` would evaluate its right side for a block that is switched off.
                let none = || Expr::list(Vec::new());
                condition.choose(is_wanted.choose(Expr::list(vec![element]), none()), none())
            }
            Repeat::For { variables, collection } => {
                let (filter, form) = match is_wanted.flag() {
                    Some(_) => (String::new(), Form::Each(Box::new(collection.clone()))),
                    None => (format!(" if {}", is_wanted.text), Form::Opaque),
                };
                Expr::term(format!("[for {variables} in {} : {}{filter}]", collection.operand(), element.text), form)
            }
        };
        if let (Some(Form::List(items)), Form::List(more)) = (lists.last().map(|last| &last.form), &list.form) {
            let joined = Expr::list([items.as_slice(), more].concat());
            lists.pop();
            lists.push(joined);
        } else {
            lists.push(list);
        }
    }
    Expr::concat(lists)
}

impl Draft<'_> {
    /// A null is left out.
    pub fn set(&mut self, from: &'static str, name: &'static str, value: Expr) {
        self.settings.retain(|setting| setting.name != name);
        if !value.is_null() {
            self.settings.push(Setting { from, name, content: Content::Value(value) });
        }
    }

    /// What the rows have made of this argument of Steady's.
    pub fn get(&self, name: &str) -> Expr {
        values(&self.settings).find(|(own, _)| *own == name).map_or_else(Expr::null, |(_, value)| value)
    }

    /// For an attribute whose value depends on this block's arguments.
    pub fn read_as(&mut self, path: &str, read: Option<String>) {
        self.reads.insert(path.to_owned(), read);
    }
}

fn values(settings: &[Setting]) -> impl Iterator<Item = (&'static str, Expr)> {
    settings.iter().filter_map(|setting| match &setting.content {
        Content::Value(value) => Some((setting.name, value.clone())),
        Content::Blocks(_) => None,
    })
}

pub(super) fn settings(rows: &'static [Row], schema: &[Attribute], given: &Given) -> Outcome<Vec<Setting>> {
    let mut found: Vec<Setting> = Vec::new();
    for (from, row) in named(rows) {
        if let Mapping::Merged(rows) = row.mapping {
            found.extend(merge(from, rows, schema, given)?);
            continue;
        }
        let name = match row.mapping {
            Mapping::Same => from,
            Mapping::Renamed(to) | Mapping::Blocks(to, _) => to,
            _ => continue,
        };
        let is_given = !given.get(from).is_null() || given.blocks(from).next().is_some();
        if (!is_given && row.default.is_none()) || found.iter().any(|setting| setting.name == name) {
            continue;
        }
        let Some(attribute) = schema.iter().find(|each| each.name == name && each.presence != Presence::Computed)
        else {
            if given.get(from).is_unset() && given.blocks(from).next().is_none() {
                continue;
            }
            return Err(format!("Steady only reports `{from}`, and takes no value for it"));
        };
        let content = match row.mapping {
            Mapping::Blocks(_, rows) => blocks(from, rows, attribute, given)?,
            Mapping::Renamed(_) if row.names().count() > 1 => {
                Content::Value(left_out(row, attribute, &given.first_of(row.names())))
            }
            _ => Content::Value(left_out(row, attribute, &given.get(from))),
        };
        if !matches!(&content, Content::Value(value) if value.is_null()) {
            found.push(Setting { from, name, content });
        }
    }
    Ok(found)
}

fn blocks(from: &'static str, rows: &'static [Row], attribute: &Attribute, given: &Given) -> Outcome<Content> {
    let schema = attribute.kind.nested().unwrap_or_default();
    let mut each = given.blocks(from).map(|block| settings(rows, schema, &block.given)).collect::<Outcome<Vec<_>>>()?;
    if attribute.block {
        // They were a set, in which a second block with the same values was no second element.
        let mut seen = Vec::new();
        for (block, settings) in given.blocks(from).zip(&mut each) {
            let own = BTreeMap::from_iter(values(settings).map(|(name, value)| (name, value.text)));
            let is_plain = matches!(&block.repeat, Repeat::If(condition) if condition.flag() == Some(true));
            if is_plain && seen.contains(&own) {
                settings.clear();
            }
            seen.extend(is_plain.then_some(own));
        }
        return Ok(Content::Blocks(each));
    }
    let object = |given: &Given| Expr::object(values(&settings(rows, schema, given).unwrap_or_default()));
    let list = collect(given.blocks(from), |given| (true.into(), object(given)));
    Ok(Content::Value(match attribute.kind {
        Type::Object(_) => list.only(),
        _ if attribute.default.is_some() => list,
        _ => list.unless_empty(),
    }))
}

fn merge(from: &'static str, rows: &'static [Row], schema: &[Attribute], given: &Given) -> Outcome<Vec<Setting>> {
    let mut merged: Vec<Setting> = Vec::new();
    for block in given.blocks(from) {
        for Setting { name, .. } in settings(rows, schema, &block.given)? {
            let value = |given: &Given| {
                let settings = settings(rows, schema, given).unwrap_or_default();
                let value = values(&settings).find(|(own, _)| *own == name).map(|(_, value)| value);
                (value.is_some().into(), value.unwrap_or_else(Expr::null))
            };
            merged.retain(|setting| setting.name != name);
            merged.push(Setting { from, name, content: Content::Value(collect(given.blocks(from), value).only()) });
        }
    }
    Ok(merged)
}

/// Turns into null what the old provider takes as left out, unless that is Steady's default anyway.
fn left_out(row: &Row, attribute: &Attribute, value: &Expr) -> Expr {
    let is_default = match &attribute.default {
        Some(Dynamic::Text(text)) => text.is_empty(),
        Some(Dynamic::List(items)) => items.is_empty(),
        Some(Dynamic::Map(entries)) => entries.is_empty(),
        default => *default == Some(Dynamic::Number(0.0)),
    };
    let value = match (row.unset, &attribute.kind) {
        (Unset::Negative, _) => value.unless_negative(),
        (Unset::Nothing, _) => value.clone(),
        _ if is_default || attribute.presence == Presence::Required => value.clone(),
        (_, Type::Text) => value.unless_blank(),
        (_, Type::Integer | Type::Number) => value.unless_zero(),
        (_, Type::List(_) | Type::Set(_) | Type::Map(_)) => value.unless_empty(),
        (_, Type::Bool | Type::Object(_)) => value.clone(),
    };
    match row.default {
        Some(default) => value.or_else(&Expr::literal(default)),
        None => value,
    }
}
