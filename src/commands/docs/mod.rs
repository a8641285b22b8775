//! `docs`: writes the reference pages from the schema, in the Terraform Registry's layout.

mod attributes;

use std::{collections::BTreeMap, fs, path::PathBuf};

use anyhow::Context;

use super::{migrate::guide, output::print};
use crate::{
    engine::{Described, Provider, Schema, first_sentence},
    provider::Steady,
};

/// The example's folder, a file's name and its text.
const EXAMPLES: &[(&str, &str, &str)] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));
const PROVIDER_EXAMPLE: &str = include_str!("../../../examples/provider/provider.tf");
const NOTICE: &str = "<!-- Written by `terraform-provider-steady docs`. Edit the schema or the example instead. -->";
const INTRODUCTION: &str = "If you are new to Steady, start with the [tutorial](guides/tutorial.md). The \
    [glossary](guides/glossary.md) defines Steady's own terms, and [Credentials](guides/credentials.md) says where a \
    setting comes from when the provider block leaves it out.\n";

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write to
    #[arg(long, default_value = "docs")]
    dir: PathBuf,
}

struct Page<'a> {
    folder: &'static str,
    kind: &'static str,
    name: &'static str,
    schema: &'a Schema,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let registry = Steady::registry();
    let pages = [
        pages("resources", "Resource", &registry.resources),
        pages("ephemeral-resources", "Ephemeral Resource", &registry.ephemerals),
        pages("data-sources", "Data Source", &registry.data_sources),
        pages("list-resources", "List Resource", &registry.lists),
        pages("actions", "Action", &registry.actions),
    ];
    let index = ("index.md".to_owned(), index(&registry.provider, &pages));
    for (name, text) in pages.iter().flatten().map(|page| (page.path(), page.render())).chain([index]) {
        let path = args.dir.join(name);
        let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, text));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    guide::refresh(&args.dir.join("guides/migrating.md"))?;
    print(&format!("Wrote the reference pages to {}\n", args.dir.display()))?;
    Ok(())
}

fn pages<'a, H: ?Sized>(
    folder: &'static str,
    kind: &'static str,
    entries: &'a BTreeMap<&'static str, Described<H>>,
) -> Vec<Page<'a>> {
    entries.iter().map(|(name, entry)| Page { folder, kind, name, schema: &entry.schema }).collect()
}

fn heading(title: &str, description: &str) -> String {
    let summary = serde_json::Value::from(first_sentence(description));
    format!("---\npage_title: \"{title}\"\ndescription: {summary}\n---\n\n{NOTICE}\n\n# {title}\n\n{description}\n")
}

fn fenced(language: &str, text: &str) -> String {
    format!("```{language}\n{}\n```\n", text.trim())
}

fn index(schema: &Schema, pages: &[Vec<Page>]) -> String {
    let mut sections = vec![
        heading("Steady", schema.description),
        "## Example\n".into(),
        fenced("terraform", PROVIDER_EXAMPLE),
        INTRODUCTION.into(),
    ];
    sections.extend(attributes::sections(&schema.attributes, false));
    for group in pages {
        let rows = group.iter().map(|page| {
            format!("| [`{}`]({}) | {} |\n", page.name, page.path(), first_sentence(page.schema.description))
        });
        let kind = group.first().map(|page| page.kind).unwrap_or_default();
        sections.push(format!("## {kind}s\n\n| Name | Summary |\n|---|---|\n{}", String::from_iter(rows)));
    }
    sections.join("\n")
}

impl Page<'_> {
    fn path(&self) -> String {
        format!("{}/{}.md", self.folder, self.name.trim_start_matches("steady_"))
    }

    /// For the data source and the list that every resource has, unless `examples/` shows more.
    fn plain_example(&self) -> String {
        let name = self.name;
        match self.folder {
            "data-sources" => format!("data \"{name}\" \"example\" {{\n  id = {name}.example.id\n}}"),
            _ => format!("list \"{name}\" \"all\" {{\n  provider = steady\n}}"),
        }
    }

    fn render(&self) -> String {
        let folder = format!("{}/{}", self.folder, self.name);
        let files = EXAMPLES.iter().filter(|(own, ..)| *own == folder);
        let (scripts, configuration): (Vec<_>, Vec<_>) = files.partition(|(_, name, _)| name.ends_with(".sh"));
        let scripts = scripts.into_iter().map(|(_, name, text): &(_, &str, &str)| {
            let title = if *name == "import.sh" { "Import" } else { "Run" };
            format!("## {title}\n\n{}", fenced("shell", text.trim_start_matches("#!/bin/sh")))
        });

        let mut sections =
            vec![heading(&format!("{} ({})", self.name, self.kind), self.schema.description), "## Example\n".into()];
        sections.extend(configuration.is_empty().then(|| fenced("terraform", &self.plain_example())));
        sections.extend(configuration.into_iter().map(|(_, _, text)| fenced("terraform", text)));
        sections.extend(attributes::sections(&self.schema.attributes, self.folder == "resources"));
        sections.extend(scripts);
        sections.extend(attributes::identity(&self.schema.attributes));
        sections.join("\n")
    }
}
