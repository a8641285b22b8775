//! `migrate`: rewrites a configuration from terraform-provider-openstack to Steady.

mod blocks;
mod catalog;
mod demand;
mod edits;
mod forms;
pub(super) mod guide;
mod lookups;
mod module;
mod plan;
mod providers;
mod references;
mod report;
mod subject;
mod syntax;
#[cfg(test)]
mod tests;
mod tree;

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Write},
    path::{MAIN_SEPARATOR, Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result, anyhow, ensure};

use super::output::print;
use catalog::Catalog;
use plan::Plan;
use report::Report;
use tree::{BOM, Tree};

const SOME_STAY: u8 = 2;

#[derive(clap::Args)]
pub struct Args {
    /// Changes the files, instead of printing the diff
    #[arg(long)]
    write: bool,
    /// The folder whose `.tf` files, and those of the folders in it, are rewritten
    dir: PathBuf,
}

struct Rewrite {
    /// The old and the new text of each file that changes. A new file has no old text.
    files: BTreeMap<PathBuf, (Option<String>, String)>,
    report: Report,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let tree = Tree::read(&args.dir)?;
    ensure!(!tree.modules.is_empty(), "there is no .tf file in or under {}", args.dir.display());
    let Rewrite { files, report } = rewrite(&tree, &Catalog::new(), &args.dir)?;
    if args.write {
        write(&files)?;
    } else {
        let diffs = files
            .iter()
            .map(|(path, (old, new))| diff(path.strip_prefix(&tree.root).unwrap_or(path), old.as_deref(), new));
        print(&String::from_iter(diffs))?;
    }
    eprint!("{}", report.text(files.len(), args.write));
    Ok(if report.is_whole() { ExitCode::SUCCESS } else { ExitCode::from(SOME_STAY) })
}

/// `shown` is what messages call the tree's folder.
fn rewrite(tree: &Tree, catalog: &Catalog, shown: &Path) -> Result<Rewrite> {
    let (plan, mut files) = (Plan::new(tree, catalog), BTreeMap::new());
    for unit in &plan.units {
        for (path, text) in unit.pass.texts.iter().filter(|(path, _)| path.starts_with(&tree.root)) {
            let old = unit.module.files.iter().find(|file| file.real == *path);
            if old.is_some_and(|old| old.text == *text) {
                continue;
            }
            syntax::parse(text).map_err(|(line, cause)| {
                anyhow!("line {line} of the new {} would not parse: {cause}. This is a bug in Steady", path.display())
            })?;
            let bom = if old.is_some_and(|old| old.has_bom) { BOM } else { "" };
            files.insert(path.clone(), (old.map(|old| format!("{bom}{}", old.text)), format!("{bom}{text}")));
        }
    }
    Ok(Rewrite { files, report: Report::of(&plan, shown) })
}

fn diff(path: &Path, old: Option<&str>, new: &str) -> String {
    // A patch has forward slashes on Windows too.
    let path = path.to_string_lossy().replace(MAIN_SEPARATOR, "/");
    let old_name = if old.is_some() { format!("a/{path}") } else { "/dev/null".to_owned() };
    let diff = similar::TextDiff::from_lines(old.unwrap_or_default(), new);
    diff.unified_diff().header(&old_name, &format!("b/{path}")).to_string()
}

/// Every new text is on the disk before the first takes its file's place.
fn write(files: &BTreeMap<PathBuf, (Option<String>, String)>) -> Result<()> {
    let stage = |path: &Path, text: &str| {
        let folder = path.parent().unwrap_or(path);
        let create = |path: &Path| fs::File::create_new(path);
        let mut staged = tempfile::Builder::new().make_in(folder, create)?;
        if let Ok(old) = fs::metadata(path) {
            staged.as_file().set_permissions(old.permissions())?;
        }
        staged.write_all(text.as_bytes())?;
        io::Result::Ok(staged.into_temp_path())
    };
    let context = |path: &Path| format!("cannot write {}", path.display());
    let staged = files.iter().map(|(path, (_, text))| Ok((path, stage(path, text).with_context(|| context(path))?)));
    for (path, staged) in staged.collect::<Result<Vec<_>>>()? {
        staged.persist(path).with_context(|| context(path))?;
    }
    Ok(())
}
