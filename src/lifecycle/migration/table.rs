//! What becomes of each name of a type of terraform-provider-openstack. The rewrite of a configuration, the move of
//! its state and the guide's tables all follow from it.

use super::draft::{Draft, Given, Outcome, settings};
pub use super::row::*;
use crate::engine::Attribute;

pub struct Table {
    /// The old types.
    pub from: &'static [&'static str],
    /// `id`, `region` and `timeouts` need no row. Any other argument without one keeps a block with its provider.
    pub rows: &'static [Row],
    /// Writes the arguments of the `rewritten` rows.
    pub rewrite: fn(&mut Draft) -> Outcome,
    /// Old types that change a part of this object: the type, its argument that names the object, and the
    /// argument that Steady then has to ignore.
    pub shared_with: &'static [[&'static str; 3]],
}

impl Table {
    pub const fn new(from: &'static [&'static str], rows: &'static [Row]) -> Self {
        Self { from, rows, rewrite: |_| Ok(()), shared_with: &[] }
    }

    pub const fn rewriting(self, rewrite: fn(&mut Draft) -> Outcome) -> Self {
        Self { rewrite, ..self }
    }

    pub const fn shared_with(self, shared_with: &'static [[&'static str; 3]]) -> Self {
        Self { shared_with, ..self }
    }

    /// `schema` is Steady's.
    pub fn draft<'a>(&self, schema: &[Attribute], given: &'a Given, version: Option<(u32, u32)>) -> Outcome<Draft<'a>> {
        given.check(self.rows, "")?;
        let mut draft = Draft { given, version, settings: settings(self.rows, schema, given)?, reads: self.reads() };
        if find(self.rows, "region").is_none() {
            draft.set("region", "region", given.text("region"));
        }
        for (name, row) in named(self.rows) {
            if matches!(row.mapping, Mapping::Merged(_)) && given.blocks(name).next().is_none() {
                draft.read_as(name, None);
            }
        }
        (self.rewrite)(&mut draft)?;
        Ok(draft)
    }

    pub fn reads(&self) -> Reads {
        let mut reads = Reads::from(["id", "region"].map(|name| (name.to_owned(), Some(format!("$.{name}")))));
        for (name, row) in named(self.rows) {
            reads.insert(name.to_owned(), row.read(name, "$"));
            let holder = if let Mapping::Blocks(to, _) = row.mapping { format!("$.{to}[#]") } else { "$".to_owned() };
            reads.extend(named(row.nested()).map(|(key, row)| (format!("{name}[#].{key}"), row.read(key, &holder))));
        }
        reads
    }
}
