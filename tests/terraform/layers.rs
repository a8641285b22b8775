//! The provider's files import each other in one direction only.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

type Module = Vec<String>;

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

/// The paths that a `use` tree such as `a::{b, c::{d, e}}` names.
fn paths(tree: &str) -> Vec<Module> {
    let (mut found, mut open, mut path) = (Vec::new(), Vec::new(), Module::new());
    let mut has_ended = false;
    for token in Regex::new(r"\w+|[{},]").unwrap().find_iter(tree).map(|token| token.as_str()).chain([","]) {
        match token {
            "{" => open.push(path.clone()),
            "," | "}" => {
                found.extend((!has_ended).then_some(path));
                if token == "}" {
                    open.pop();
                }
                path = open.last().cloned().unwrap_or_default();
            }
            name => path.push(name.to_owned()),
        }
        has_ended = [",", "}"].contains(&token);
    }
    found
}

/// For each file, the files that it imports from. What a folder's `mod.rs` only passes on counts as its own file's.
fn imports() -> BTreeMap<Module, BTreeSet<Module>> {
    let (root, statement) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), Regex::new(r"(?m)^(pub\S* )?use ([^;]+);").unwrap());
    let (mut used, mut passed_on) = (BTreeMap::new(), BTreeMap::new());
    for file in sources(&root) {
        let name = file.strip_prefix(&root).unwrap().with_extension("");
        let module: Module =
            name.iter().map(|part| part.to_str().unwrap().to_owned()).filter(|part| part != "mod").collect();
        let (text, targets) = (fs::read_to_string(&file).unwrap(), used.entry(module.clone()).or_insert_with(Vec::new));
        for found in statement.captures_iter(&text) {
            for path in paths(&found[2]).into_iter().filter(|path| !path.is_empty()) {
                let target = match path[0].as_str() {
                    "crate" => path[1..].to_vec(),
                    "super" => [&module[..module.len() - 1], &path[1..]].concat(),
                    _ => [&module[..], &path].concat(),
                };
                match found.get(1) {
                    Some(_) => drop(passed_on.insert([&module[..], &path[path.len() - 1..]].concat(), target)),
                    None => targets.push(target),
                }
            }
        }
    }
    let file_of = |path: &Module| {
        let mut path = passed_on.get(path).unwrap_or(path).clone();
        while !path.is_empty() && !used.contains_key(&path) {
            path.pop();
        }
        path
    };
    let files = |(module, targets): (&Module, &Vec<Module>)| {
        (module.clone(), targets.iter().map(file_of).filter(|target| target != module).collect())
    };
    used.iter().map(files).collect()
}

#[test]
fn no_files_of_the_api_the_ledger_or_the_resources_import_each_other_in_a_circle() {
    let mut imports = imports();
    imports.retain(|module, _| ["openstack", "ledger", "lifecycle", "resources"].contains(&&*module[0]));
    assert!(imports.values().filter(|targets| !targets.is_empty()).count() > 50);
    loop {
        let before = imports.clone();
        imports.retain(|_, targets| targets.iter().any(|target| before.contains_key(target)));
        if imports.len() == before.len() {
            break;
        }
    }
    assert!(imports.is_empty(), "these are in a circle, or lead into one: {:?}", imports.keys());
}
