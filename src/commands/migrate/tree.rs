//! The modules in and under a folder, as they are on the disk.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};

use super::syntax::{self, Block, Item, Kind, Node, blocks};

pub const BOM: &str = "\u{feff}";
const MOST_BYTES: u64 = 16 << 20;

pub struct Tree {
    /// With no symbolic link in it.
    pub root: PathBuf,
    pub modules: Vec<Module>,
    /// The files of `terraform test`, which are never rewritten.
    pub tests: Vec<(PathBuf, String)>,
}

pub struct Module {
    pub folder: PathBuf,
    pub files: Vec<File>,
    /// The text of its `.tf.json` files, which are never rewritten.
    pub json: Vec<(PathBuf, String)>,
    /// By the name of each `module` block, the module that it calls. `None` for one that is not in the tree.
    pub calls: BTreeMap<String, Option<usize>>,
}

pub struct File {
    pub path: PathBuf,
    /// Where a symbolic link leads.
    pub real: PathBuf,
    pub has_bom: bool,
    pub text: String,
    pub items: Vec<Item>,
}

impl Tree {
    pub fn read(folder: &Path) -> Result<Self> {
        let root = folder.canonicalize().with_context(|| format!("cannot read {}", folder.display()))?;
        ensure!(root.is_dir(), "{} is not a folder", folder.display());
        let (mut modules, mut tests, mut pending) = (Vec::new(), Vec::new(), vec![root.clone()]);
        while let Some(folder) = pending.pop() {
            modules.extend(Module::read(folder, &mut pending, &mut tests)?);
        }
        modules.sort_by(|one, other| one.folder.cmp(&other.folder));
        let indexes: BTreeMap<PathBuf, usize> = modules.iter().map(|module| module.folder.clone()).zip(0..).collect();
        for module in &mut modules {
            let called = |block: &Block| {
                let source = block.get("source")?.text().filter(|source| source.starts_with('.'))?;
                indexes.get(&module.folder.join(source).canonicalize().ok()?).copied()
            };
            let calls = module.blocks().filter(|block| block.is("module") && block.get("source").is_some());
            module.calls = calls.map(|block| (block.label(0).to_owned(), called(block))).collect();
        }
        tests.sort();
        Ok(Self { root, modules, tests })
    }

    /// The text of the file that an argument of `file` or `templatefile` names, if that is plain to see.
    pub fn named_file(&self, module: &Module, path: &Node) -> Option<String> {
        let name = match &path.kind {
            Kind::Template(rest, parts) => {
                let [folder] = parts.as_slice() else { return None };
                let is_first = folder.place.start == path.place.start + "\"${".len();
                (is_first && folder.address()?.0.starts_with("path.")).then_some(rest.trim_start_matches('/'))?
            }
            _ => path.text()?,
        };
        let path = module.folder.join(name).canonicalize().ok().filter(|path| path.starts_with(&self.root))?;
        path.is_file().then(|| read(&path).ok())?
    }
}

fn read(path: &Path) -> Result<String> {
    let context = || format!("cannot read {}", path.display());
    let size = fs::metadata(path).with_context(context)?.len();
    ensure!(size <= MOST_BYTES, "{} is larger than {} MiB", path.display(), MOST_BYTES >> 20);
    let bytes = fs::read(path).with_context(context)?;
    let text = bytes.utf8_chunks().next().and_then(|chunk| chunk.valid().split('\0').next()).unwrap_or_default();
    ensure!(text.len() == bytes.len(), "{}:{}: this is not UTF-8 text", path.display(), text.split('\n').count());
    Ok(text.to_owned())
}

impl Module {
    /// Adds the folders in it to `pending`, and its test files to `tests`. Like Terraform, it skips what begins with a dot.
    fn read(folder: PathBuf, pending: &mut Vec<PathBuf>, tests: &mut Vec<(PathBuf, String)>) -> Result<Option<Self>> {
        let entries = fs::read_dir(&folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let mut entries = entries.with_context(|| format!("cannot read {}", folder.display()))?;
        entries.sort_by_key(fs::DirEntry::file_name);
        let (mut files, mut json) = (Vec::new(), Vec::new());
        for entry in entries {
            let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
            let ends_with = |endings: [&str; 2]| endings.iter().any(|end| name.ends_with(end)) && path.is_file();
            if name.starts_with('.') {
            } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.push(path);
            } else if ends_with([".tf", ".tofu"]) {
                files.push(File::read(path)?);
            } else if ends_with([".tf.json", ".tofu.json"]) {
                json.push((path.clone(), read(&path)?));
            } else if ends_with([".tftest.hcl", ".tofutest.hcl"]) {
                tests.push((path.clone(), read(&path)?));
            }
        }
        Ok((!files.is_empty() || !json.is_empty()).then(|| Self { folder, files, json, calls: BTreeMap::new() }))
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.files.iter().flat_map(|file| blocks(&file.items))
    }

    pub fn located_blocks(&self) -> impl Iterator<Item = (&File, &Block)> {
        self.files.iter().flat_map(|file| blocks(&file.items).map(move |block| (file, block)))
    }

    pub fn children(&self) -> impl Iterator<Item = usize> {
        self.calls.values().flatten().copied()
    }

    /// The lock file, if it has one that parses.
    pub fn locks(&self) -> Option<File> {
        Some(self.folder.join(".terraform.lock.hcl"))
            .filter(|path| path.is_file())
            .and_then(|path| File::read(path).ok())
    }
}

impl File {
    fn read(path: PathBuf) -> Result<Self> {
        let whole = read(&path)?;
        let text = whole.strip_prefix(BOM).unwrap_or(&whole).to_owned();
        let items = syntax::parse(&text).map_err(|(line, cause)| anyhow!("{}:{line}: {cause}", path.display()))?;
        let real = path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { path, real, has_bom: whole.len() != text.len(), text, items })
    }

    pub fn line(&self, offset: usize) -> usize {
        self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
    }

    pub fn line_end(&self) -> &'static str {
        if self.text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')) { "\r\n" } else { "\n" }
    }

    pub fn is_override(&self) -> bool {
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
        stem == "override" || stem.ends_with("_override")
    }
}
