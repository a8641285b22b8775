//! What the command says of the blocks that stay, and of what else needs a person.

use std::path::Path;

use super::{
    plan::{Plan, Unit, is_old},
    providers::{self, Version},
    syntax::{Block, Node, blocks},
    tree::File,
};

/// The first Terraform in which a `moved` block can change a resource's type.
const FIRST_TERRAFORM: Version = (1, 8);

#[derive(Default)]
pub struct Report {
    moved: usize,
    stays: Vec<String>,
    notes: Vec<String>,
}

impl Report {
    pub fn of(plan: &Plan, shown: &Path) -> Self {
        let mut report = Self::default();
        let name = |path: &Path| {
            let inner = path.strip_prefix(&plan.tree.root).unwrap_or(path);
            if shown == Path::new(".") { inner.to_owned() } else { shown.join(inner) }.display().to_string()
        };
        for unit in &plan.units {
            report.moved += unit.subjects.len();
            for (file, block) in unit.module.located_blocks() {
                report.add(unit, file, block, &name(&file.path));
            }
            let json = unit.module.json.iter().filter(|(_, text)| text.contains("\"openstack_"));
            report
                .stays
                .extend(json.map(|(path, _)| format!("{}:1: its blocks stay: JSON is not rewritten.", name(path))));
        }
        for (path, text) in &plan.tree.tests {
            let line = text.lines().position(|line| line.contains("openstack_") || line.contains("\"openstack\""));
            let note =
                |line| format!("{}:{}: this test names the old provider. Update it by hand.", name(path), line + 1);
            report.notes.extend(line.map(note));
        }
        report
    }

    fn add(&mut self, unit: &Unit, file: &File, block: &Block, name: &str) {
        let at = |block: &Block| format!("{name}:{}", file.line(block.place.start));
        let address = block.address().unwrap_or_default();
        if let Some(reason) = unit.stays.get(&address) {
            self.stays.push(format!("{}: {address} stays: {reason}.", at(block)));
        }
        for inner in blocks(&block.items).filter(|inner| block.is("check") && is_old(inner)) {
            self.stays.push(format!(
                "{}: {} stays: it is in a `check` block.",
                at(inner),
                inner.address().unwrap_or_default()
            ));
        }
        if let Some(gaps) = unit.pass.findings.gaps.get(&address) {
            self.notes.push(format!(
                "{}: {address} is handed on whole, now without `{}`.",
                at(block),
                gaps.join("`, `")
            ));
        }
        if let Some(subject) = unit.subjects.get(&address).filter(|subject| !subject.shared.is_empty()) {
            let argument = subject.shared.first().copied().unwrap_or_default();
            self.notes
                .push(format!("{}: {address} now ignores `{argument}`, which another resource changes.", at(block)));
        }
        let is_foreign = block.is("module") && unit.module.calls.get(block.label(0)) == Some(&None);
        if is_foreign && providers::names_old(unit.module) {
            let call = block.label(0);
            self.notes.push(format!(
                "{}: module.{call} is not in this folder, so the old provider is kept for it.",
                at(block)
            ));
        }
        let constraint = block.get("required_version").and_then(Node::text).filter(|_| block.is("terraform"));
        if unit.needs.new && constraint.and_then(providers::newest).is_some_and(|newest| newest < FIRST_TERRAFORM) {
            self.notes.push(format!(
                "{}: raise `required_version`. The move needs Terraform 1.8 or OpenTofu 1.11.",
                at(block)
            ));
        }
    }

    pub fn is_whole(&self) -> bool {
        self.stays.is_empty()
    }

    pub fn text(&self, files: usize, is_written: bool) -> String {
        let lines = String::from_iter(self.stays.iter().chain(&self.notes).map(|line| format!("{line}\n")));
        let next = match (files, is_written) {
            (0, _) => "No file changes.".to_owned(),
            (_, true) => format!("Files written: {files}. Run `terraform init` and `terraform plan`."),
            (_, false) => format!("Files that `--write` would write: {files}."),
        };
        format!("{lines}Blocks that move to Steady: {} of {}. {next}\n", self.moved, self.moved + self.stays.len())
    }
}
