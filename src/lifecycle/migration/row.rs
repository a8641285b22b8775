//! The rows of a table: what becomes of an argument, and how an attribute is read afterwards.

use std::collections::BTreeMap;

#[derive(Clone, Copy)]
pub struct Row {
    /// With spaces between them.
    names: &'static str,
    pub mapping: Mapping,
    /// The expression that gives the old attribute's value. `$` is the new resource, and `#` the index in a name
    /// such as `network[#].mac`.
    read: Option<&'static str>,
    pub unset: Unset,
    /// The old provider's default in HCL, where Steady's differs.
    pub default: Option<&'static str>,
    /// Whether the move copies it from the old state, because the cloud cannot tell it.
    pub is_carried: bool,
}

#[derive(Clone, Copy)]
pub enum Mapping {
    Same,
    Renamed(&'static str),
    /// Blocks that become a list, an object or blocks, as Steady's schema has it.
    Blocks(&'static str, &'static [Row]),
    /// A block whose arguments become the resource's own.
    Merged(&'static [Row]),
    /// The table's function turns it into these arguments, as the text says.
    Rewritten(&'static str, &'static str),
    /// It only steered the old provider.
    Dropped,
    /// Steady cannot express it. Set in a configuration or in a state, it stops the move.
    Refused,
    /// The same, but the cloud fills it in too, so only a configuration counts.
    Unmanaged,
    /// It is no argument.
    Computed,
}

/// The value that the old provider takes as "left out".
#[derive(Clone, Copy, PartialEq)]
pub enum Unset {
    /// `""`, 0 or an empty collection, by its type.
    Zero,
    Negative,
    Nothing,
}

const fn row(names: &'static str, mapping: Mapping) -> Row {
    Row { names, mapping, read: None, unset: Unset::Zero, default: None, is_carried: false }
}

pub const fn same(names: &'static str) -> Row {
    row(names, Mapping::Same)
}

/// Of several old names, the first that is set counts.
pub const fn renamed(names: &'static str, to: &'static str) -> Row {
    row(names, Mapping::Renamed(to))
}

pub const fn repeated(names: &'static str, to: &'static str, rows: &'static [Row]) -> Row {
    row(names, Mapping::Blocks(to, rows))
}

pub const fn merged(names: &'static str, rows: &'static [Row]) -> Row {
    row(names, Mapping::Merged(rows))
}

pub const fn rewritten(names: &'static str, to: &'static str, how: &'static str) -> Row {
    row(names, Mapping::Rewritten(to, how))
}

pub const fn dropped(names: &'static str) -> Row {
    row(names, Mapping::Dropped)
}

pub const fn refused(names: &'static str) -> Row {
    row(names, Mapping::Refused)
}

pub const fn unmanaged(names: &'static str) -> Row {
    row(names, Mapping::Unmanaged)
}

pub const fn attribute(names: &'static str, read: &'static str) -> Row {
    row(names, Mapping::Computed).reads(read)
}

/// Attributes for which Steady has no value.
pub const fn unreported(names: &'static str) -> Row {
    row(names, Mapping::Computed)
}

/// What a merged block reads as: a list of one, whose attributes are the resource's.
pub const ONE_BLOCK: &str = "[0]";
pub const TENANT: Row = unmanaged("tenant_id").reads("$.project_id");
pub const ALL_TAGS: Row = attribute("all_tags", "$.tags");

impl Row {
    pub const fn reads(self, read: &'static str) -> Self {
        Self { read: Some(read), ..self }
    }

    pub const fn unset(self, unset: Unset) -> Self {
        Self { unset, ..self }
    }

    pub const fn or(self, default: &'static str) -> Self {
        Self { default: Some(default), ..self }
    }

    pub const fn carried(self) -> Self {
        Self { is_carried: true, ..self }
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.names.split(' ')
    }

    /// Steady's arguments that come from the old one called `name`.
    pub fn targets(&self, name: &'static str) -> Vec<&'static str> {
        match self.mapping {
            Mapping::Same => vec![name],
            Mapping::Renamed(to) | Mapping::Blocks(to, _) => vec![to],
            Mapping::Rewritten(to, _) => to.split(' ').collect(),
            Mapping::Merged(rows) => named(rows).flat_map(|(name, row)| row.targets(name)).collect(),
            Mapping::Dropped | Mapping::Refused | Mapping::Unmanaged | Mapping::Computed => Vec::new(),
        }
    }

    pub fn nested(&self) -> &'static [Row] {
        if let Mapping::Blocks(_, rows) | Mapping::Merged(rows) = self.mapping { rows } else { &[] }
    }

    /// `holder` is the expression for the object that has the new attribute.
    pub fn read(&self, name: &str, holder: &str) -> Option<String> {
        match (self.read, self.mapping) {
            (Some(read), _) => Some(read.to_owned()),
            (None, Mapping::Same) => Some(format!("{holder}.{name}")),
            (None, Mapping::Renamed(to) | Mapping::Blocks(to, _)) => Some(format!("{holder}.{to}")),
            (None, Mapping::Merged(_)) => Some(ONE_BLOCK.to_owned()),
            (None, _) => None,
        }
    }
}

pub fn named(rows: &'static [Row]) -> impl Iterator<Item = (&'static str, &'static Row)> {
    rows.iter().flat_map(|row| row.names().map(move |name| (name, row)))
}

pub fn find(rows: &'static [Row], wanted: &str) -> Option<(&'static str, &'static Row)> {
    named(rows).find(|(name, _)| *name == wanted)
}

/// By the old attribute's path. `None` for one that Steady has no value for.
pub type Reads = BTreeMap<String, Option<String>>;
