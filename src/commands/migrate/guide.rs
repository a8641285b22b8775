//! The tables at the end of the migration guide.

use std::{fs, path::Path};

use anyhow::{Context, Result};

use super::{catalog::Catalog, lookups::PROVIDER};
use crate::lifecycle::migration::table::{Mapping, Row, Table};

const MARK: &str =
    "<!-- The rest is written by `terraform-provider-steady docs`. Edit the tables in the source instead. -->\n";

/// Does nothing where there is no guide.
pub fn refresh(path: &Path) -> Result<()> {
    let guide = fs::read_to_string(path).unwrap_or_default();
    let Some((prose, _)) = guide.split_once(MARK) else { return Ok(()) };
    fs::write(path, format!("{prose}{MARK}{}", sections())).with_context(|| format!("cannot write {}", path.display()))
}

fn sections() -> String {
    let catalog = Catalog::new();
    let group = |is_data| {
        let targets = catalog.targets.iter().filter(|target| target.is_data == is_data);
        String::from_iter(targets.map(|target| section(target.name, &target.table)))
    };
    format!(
        "\n## The provider block\n{}\n## Resources\n{}\n## Data sources\n{}",
        section("steady", &PROVIDER),
        group(false),
        group(true)
    )
}

fn section(name: &str, table: &Table) -> String {
    format!(
        "\n### {} to {name}\n\n| Before | After | Read as |\n|---|---|---|\n{}",
        table.from.join(", "),
        rows(table.rows, "")
    )
}

fn rows(all: &[Row], prefix: &str) -> String {
    let line = |row: &Row| {
        let names = Vec::from_iter(row.names());
        let first = names.first().copied().unwrap_or_default();
        let after = match row.mapping {
            Mapping::Same => "the same".to_owned(),
            Mapping::Renamed(to) | Mapping::Blocks(to, _) => format!("`{to}`"),
            Mapping::Merged(_) => "arguments of the resource itself".to_owned(),
            Mapping::Rewritten(_, how) => how.to_owned(),
            Mapping::Dropped => "dropped".to_owned(),
            Mapping::Refused => "stops the move, in the configuration or in the state".to_owned(),
            Mapping::Unmanaged => "stops the move, in the configuration".to_owned(),
            Mapping::Computed => String::new(),
        };
        let default = row.default.map(|default| format!("; left out, `{default}`")).unwrap_or_default();
        let read = match row.read(first, "$") {
            None => "no value".to_owned(),
            Some(read)
                if row.targets(first).iter().any(|to| read == format!("$.{to}"))
                    || matches!(row.mapping, Mapping::Merged(_)) =>
            {
                String::new()
            }
            Some(read) => format!("`{}`", read.replace('$', "this").replace('#', "i")),
        };
        let names = Vec::from_iter(names.iter().map(|name| format!("`{prefix}{}`", name.replace('#', "i")))).join(", ");
        format!("| {names} | {after}{default} | {read} |\n{}", rows(row.nested(), &format!("{first}.")))
    };
    all.iter().map(line).collect()
}
