//! One pass over a module, given what is to move.

use std::{cell::RefCell, collections::BTreeMap, path::PathBuf};

use super::{
    edits::Edits,
    plan::{Plan, Unit},
    providers::{self, is_old_block},
    references::{Findings, Rewriter},
    subject::Subject,
    syntax::{Block, Kind, Node, StepKind, address, blocks},
};
use crate::lifecycle::migration::{draft::Outcome, expression::BREAK, table::Reads};

const MOVED_FILE: &str = "steady_moved.tf";
const PROVIDER_FILE: &str = "steady_provider.tf";

#[derive(Default)]
pub struct Pass {
    /// The new text of each file, changed or not, by its real path.
    pub texts: BTreeMap<PathBuf, String>,
    pub findings: Findings,
    pub reads: BTreeMap<String, Reads>,
    /// Why a provider block cannot be translated.
    pub obstacle: Option<String>,
}

pub fn rewrite<'a>(plan: &'a Plan<'a>, unit: &'a Unit<'a>) -> Pass {
    let (module, findings, mut pass) = (unit.module, RefCell::default(), Pass::default());
    let mut files = Vec::from_iter(&module.files);
    files.sort_by_key(|file| file.is_override());
    let locals = files.into_iter().flat_map(|file| blocks(&file.items));
    let locals = locals.filter(|block| block.is("locals")).flat_map(Block::arguments);
    let locals = BTreeMap::from_iter(locals.map(|local| (local.name.text.as_str(), &local.value)));
    for file in &module.files {
        let rewriter =
            Rewriter { tree: plan.tree, module, file, subjects: &unit.subjects, locals: &locals, findings: &findings };
        let mut edits = Edits::new(&file.text);
        for block in blocks(&file.items) {
            rewriter.top(block, plan, unit, &mut pass, &mut edits);
        }
        pass.texts.insert(file.real.clone(), edits.apply(0..file.text.len()).replace(BREAK, file.line_end()));
    }
    let moved =
        module.blocks().filter_map(|block| unit.subjects.get(&block.address()?)).filter(|each| !each.target.is_data);
    let moved = moved.map(|each| {
        format!("moved {{{BREAK}  from = {}{BREAK}  to   = {}{BREAK}}}{BREAK}", each.address, each.new_address())
    });
    let requirements = providers::missing_requirements(module).filter(|_| unit.needs.new);
    let line_end = module.files.first().map_or("\n", |file| file.line_end());
    for (name, added) in
        [(MOVED_FILE, Vec::from_iter(moved).join(BREAK)), (PROVIDER_FILE, requirements.unwrap_or_default())]
    {
        if !added.is_empty() {
            // Another module's `moved` blocks would be wrong here, so a link is passed over.
            let names =
                (1..).map(|nth| if nth == 1 { name.to_owned() } else { name.replace('.', &format!("_{nth}.")) });
            let mut paths = names.map(|name| module.folder.join(name));
            let is_free = |path: &PathBuf| path.symlink_metadata().is_err() || pass.texts.contains_key(path);
            let text = pass.texts.entry(paths.find(is_free).unwrap_or_default()).or_default();
            *text += &format!("{}{added}", if text.is_empty() { "" } else { BREAK }).replace(BREAK, line_end);
        }
    }
    Pass { findings: findings.take(), ..pass }
}

impl<'a> Rewriter<'a> {
    fn top(&self, block: &'a Block, plan: &Plan, unit: &Unit, pass: &mut Pass, edits: &mut Edits) {
        let own = block.address().and_then(|address| self.subjects.get(&address));
        match (block.kind.text.as_str(), own) {
            (_, Some(subject)) => match self.moving(block, subject, plan, unit, edits) {
                Ok(reads) => drop(pass.reads.insert(subject.address.clone(), reads)),
                Err(reason) => drop(self.findings.borrow_mut().stays.insert(subject.address.clone(), reason)),
            },
            ("moved" | "removed", _) => {}
            ("terraform", _) => {
                let required = blocks(&block.items).filter(|inner| inner.is("required_providers"));
                required.for_each(|inner| self.required_providers(inner, unit.needs, edits));
            }
            _ if is_old_block(self.module, block) && unit.needs.new => {
                if let Err(reason) = self.provider_block(block, plan.catalog, unit.needs, edits) {
                    let (name, line) =
                        (self.file.path.strip_prefix(&plan.tree.root), self.file.line(block.place.start));
                    let name = name.unwrap_or(&self.file.path).display();
                    pass.obstacle = Some(format!("{reason}, which the provider block at {name}:{line} has"));
                }
            }
            (kind, _) => {
                let child =
                    self.module.calls.get(block.label(0)).copied().flatten().and_then(|index| plan.units.get(index));
                if let Some(child) = child.filter(|_| kind == "module") {
                    self.providers_argument(block, child.module, child.needs, edits);
                }
                let target = block.get("to").filter(|_| kind == "import");
                if let Some(target) = target {
                    self.import(block, target, plan, unit, edits);
                }
                let scope = self.scope(block, None);
                for item in block.items.iter().filter(|item| target.is_none() || item.name() != "to") {
                    self.references(block, item, &scope, edits);
                }
            }
        }
    }

    fn moving(
        &self,
        block: &'a Block,
        subject: &'a Subject,
        plan: &Plan,
        unit: &Unit,
        edits: &mut Edits,
    ) -> Outcome<Reads> {
        let (target, scope) = (subject.target, self.scope(block, Some(subject)));
        let given = self.given(block, target.table.rows, &target.schema, &scope);
        let draft = target.table.draft(&target.schema, &given, unit.version)?;
        plan.catalog.validate(target, &draft.settings)?;
        self.provider_argument(block, edits)?;
        for (label, name) in block.labels.iter().zip([target.name, &subject.name]) {
            if label.text != name {
                edits.replace(&label.place, format!("{name:?}"));
            }
        }
        self.place(block, &draft.settings, &scope, edits);
        self.ignore_changes(block, subject, &draft.settings, edits);
        Ok(draft.reads)
    }

    /// Its target may be in a module.
    fn import(&self, block: &Block, target: &Node, plan: &Plan, unit: &Unit, edits: &mut Edits) -> Option<()> {
        let Kind::Reference(root, steps) = &target.kind else { return None };
        let (mut unit, mut start, mut root, mut steps) = (unit, target.place.start, root.as_str(), steps.as_slice());
        while root == "module" {
            let (call, rest) = steps.split_first()?;
            unit = plan.units.get((*unit.module.calls.get(call.name()?)?)?)?;
            let next = rest.iter().position(|step| matches!(step.kind, StepKind::Attribute(_)))?;
            let (next, rest) = rest.split_at(next).1.split_first()?;
            (root, steps) = (next.name()?, rest);
            start = next.place.end - root.len();
        }
        let subject = unit.subjects.get(&address(root, steps)?.0)?;
        edits.replace(&(start..steps.first()?.place.end), subject.new_address());
        self.provider_argument(block, edits).ok()
    }
}
