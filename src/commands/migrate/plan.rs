//! Decides what moves. It starts with everything that has a table, and takes out what a pass finds fault with until
//! a pass finds none.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use super::{
    catalog::Catalog,
    demand,
    module::{self, Pass},
    providers::{self, Needs, Version},
    subject::{Count, Subject},
    syntax::{Block, Kind, Node, Step, blocks, is_name},
    tree::{Module, Tree},
};

pub struct Plan<'a> {
    pub tree: &'a Tree,
    pub catalog: &'a Catalog,
    /// One for each of the tree's modules.
    pub units: Vec<Unit<'a>>,
}

pub struct Unit<'a> {
    pub module: &'a Module,
    pub subjects: BTreeMap<String, Subject<'a>>,
    /// The reason for each address that stays.
    pub stays: BTreeMap<String, String>,
    /// Whether nothing at all can change in it.
    is_frozen: bool,
    pub needs: Needs,
    pub version: Option<Version>,
    pub pass: Pass,
}

pub fn is_old(block: &Block) -> bool {
    block.address().is_some() && block.label(0).starts_with("openstack_")
}

impl<'a> Plan<'a> {
    pub fn new(tree: &'a Tree, catalog: &'a Catalog) -> Self {
        let mut demands = demand::find(tree, catalog);
        let units = tree.modules.iter().enumerate().map(|(index, module)| {
            Unit::new(module, catalog, |address| demands.remove(&(index, address.to_owned())).unwrap_or_default())
        });
        let mut plan = Self { tree, catalog, units: units.collect() };
        plan.share_versions();
        plan.mark_shared();
        plan.freeze_around_json();
        loop {
            plan.find_needs();
            let passes = Vec::from_iter(plan.units.iter().map(|unit| module::rewrite(&plan, unit)));
            plan.units.iter_mut().zip(passes).for_each(|(unit, pass)| unit.pass = pass);
            if !(plan.take_reads() || plan.take_findings() || plan.spare_files()) {
                return plan;
            }
        }
    }

    /// The index of a module and of all that it calls.
    fn family(&self, index: usize) -> BTreeSet<usize> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![index]);
        while let Some(index) = pending.pop() {
            if found.insert(index) {
                pending.extend(self.units.get(index).into_iter().flat_map(|unit| unit.module.children()));
            }
        }
        found
    }

    fn each_of_family(&mut self, index: usize, mut change: impl FnMut(&mut Unit)) {
        let family = self.family(index);
        self.units.iter_mut().zip(0..).filter(|(_, index)| family.contains(index)).for_each(|(unit, _)| change(unit));
    }

    fn share_versions(&mut self) {
        for (index, module) in self.tree.modules.iter().enumerate() {
            if let Some(version) = providers::version(module) {
                self.each_of_family(index, |unit| {
                    unit.version = Some(unit.version.map_or(version, |own| own.min(version)))
                });
            }
        }
    }

    /// A resource that changes a part of another names it directly, or else may mean any of its type.
    fn mark_shared(&mut self) {
        for (index, module) in self.tree.modules.iter().enumerate() {
            for target in &self.catalog.targets {
                for [kind, link, argument] in target.table.shared_with {
                    for link in
                        module.blocks().filter(|block| block.label(0) == *kind).filter_map(|block| block.get(link))
                    {
                        let is_target = |node: &Node, only: Option<&str>| {
                            node.address().is_some_and(|(address, _)| {
                                only.map_or(target.table.from.iter().any(|from| address.contains(from)), |only| {
                                    address == only
                                })
                            })
                        };
                        let is_direct = link.has(&|node| is_target(node, None));
                        for (own, unit) in self.units.iter_mut().enumerate() {
                            let subjects = unit.subjects.values_mut().filter(|each| std::ptr::eq(each.target, target));
                            let is_meant = |address: &str| {
                                !is_direct || (own == index && link.has(&|node| is_target(node, Some(address))))
                            };
                            subjects.filter(|each| is_meant(&each.address)).for_each(|each| each.shared.push(argument));
                        }
                    }
                }
            }
        }
    }

    /// JSON is never rewritten, so what it refers to stays, and a provider that it configures stops everything.
    fn freeze_around_json(&mut self) {
        for (index, module) in self.tree.modules.iter().enumerate() {
            for (path, text) in &module.json {
                let reason =
                    format!("{} is JSON, which is not rewritten", path.file_name().unwrap_or_default().display());
                if text.contains("\"openstack\"") || text.contains("\"required_providers\"") {
                    self.each_of_family(index, |unit| unit.freeze(&reason));
                }
                if let Some(unit) = self.units.get_mut(index) {
                    unit.keep_named_in(text, &reason);
                }
            }
        }
    }

    fn find_needs(&mut self) {
        let mut needs = Vec::from_iter(self.units.iter().map(Unit::own_needs));
        // A module needs what its children do, and what those do with which it shares a file.
        let mut users = BTreeMap::<&PathBuf, Vec<usize>>::new();
        for (index, module) in self.tree.modules.iter().enumerate() {
            module.files.iter().for_each(|file| users.entry(&file.real).or_default().push(index));
        }
        let spread = |needs: &mut Vec<Needs>| loop {
            let before = needs.clone();
            for (module, own) in self.tree.modules.iter().zip(needs.iter_mut()) {
                let wiring = module
                    .files
                    .iter()
                    .filter(|file| blocks(&file.items).any(|block| block.is("terraform") || block.is("provider")));
                let sharers = wiring.flat_map(|file| users.get(&file.real)).flatten().copied();
                for other in module.children().chain(sharers).filter_map(|index| before.get(index)) {
                    *own = Needs { old: own.old || other.old, new: own.new || other.new };
                }
            }
            if *needs == before {
                break;
            }
        };
        spread(&mut needs);
        for (module, own) in self.tree.modules.iter().zip(&mut needs) {
            own.new |= !own.old && providers::names_old(module);
        }
        spread(&mut needs);
        for (unit, needs) in self.units.iter_mut().zip(needs) {
            unit.needs = Needs { new: needs.new && !unit.is_frozen, ..needs };
        }
    }

    /// Each of these three tells whether the pass has to be made again.
    fn take_reads(&mut self) -> bool {
        let mut has_changed = false;
        for Unit { subjects, pass, .. } in &mut self.units {
            for (address, reads) in std::mem::take(&mut pass.reads) {
                if let Some(subject) = subjects.get_mut(&address).filter(|subject| subject.reads != reads) {
                    (subject.reads, has_changed) = (reads, true);
                }
            }
        }
        has_changed
    }

    fn take_findings(&mut self) -> bool {
        let mut has_changed = false;
        for index in 0..self.units.len() {
            let Some(unit) = self.units.get_mut(index) else { continue };
            for (address, reason) in std::mem::take(&mut unit.pass.findings.stays) {
                has_changed |= unit.keep(&address, &reason);
            }
            if let Some(reason) = unit.pass.obstacle.take() {
                self.each_of_family(index, |unit| unit.freeze(&reason));
                has_changed = true;
            }
        }
        has_changed
    }

    /// A file outside the tree cannot change, nor can one of which two modules want different texts.
    fn spare_files(&mut self) -> bool {
        for (index, module) in self.tree.modules.iter().enumerate() {
            for file in &module.files {
                let text_in = |unit: &Unit| unit.pass.texts.get(&file.real).cloned();
                let Some(own) = self.units.get(index).and_then(text_in).filter(|own| *own != file.text) else {
                    continue;
                };
                let why = match file.real.starts_with(&self.tree.root) {
                    false => "is a link to a file outside the folder",
                    true if self.units.iter().filter_map(text_in).all(|other| other == own) => continue,
                    true => "is shared with a module that needs it otherwise",
                };
                let reason = format!("{} {why}", file.path.file_name().unwrap_or_default().display());
                let declared = String::from_iter(blocks(&file.items).filter_map(Block::address).map(|each| each + " "));
                if !self.units.get_mut(index).is_some_and(|unit| unit.keep_named_in(&(declared + &file.text), &reason))
                {
                    let is_user = |unit: &&Unit| unit.pass.texts.contains_key(&file.real);
                    let users = Vec::from_iter(
                        (0..).zip(&self.units).filter(|(_, unit)| is_user(unit)).map(|(index, _)| index),
                    );
                    let was_frozen = self.units.iter().filter(|unit| unit.is_frozen).count();
                    users.into_iter().for_each(|index| self.each_of_family(index, |unit| unit.freeze(&reason)));
                    if was_frozen == self.units.iter().filter(|unit| unit.is_frozen).count() {
                        continue;
                    }
                }
                return true;
            }
        }
        false
    }
}

impl<'a> Unit<'a> {
    fn new(module: &'a Module, catalog: &'a Catalog, mut demand: impl FnMut(&str) -> demand::Demand) -> Self {
        let (subjects, stays, needs, pass) = Default::default();
        let mut unit = Self { module, subjects, stays, is_frozen: false, needs, version: None, pass };
        let mut taken = BTreeSet::from_iter(module.blocks().filter_map(Block::address));
        for block in module.blocks().filter(|block| is_old(block)) {
            let address = block.address().unwrap_or_default();
            if unit.keep(&address, "a second block overrides it") || unit.stays.contains_key(&address) {
                continue;
            }
            let Some(target) = catalog.target(block) else {
                let what = if block.is("data") { "data source" } else { "resource" };
                unit.stays.insert(address, format!("Steady has no such {what}"));
                continue;
            };
            if !is_name(block.label(1)) {
                unit.stays.insert(address, "Terraform allows no such name".to_owned());
                continue;
            }
            let (name, count, reads) = (block.label(1).to_owned(), Count::of(block), target.table.reads());
            let mut subject =
                Subject { demand: demand(&address), address, name, target, count, reads, shared: Vec::new() };
            for nth in 2.. {
                if taken.insert(subject.new_address()) {
                    break;
                }
                subject.name = format!("{}_{nth}", block.label(1));
            }
            unit.subjects.insert(subject.address.clone(), subject);
        }
        unit
    }

    /// Whether it was to move.
    fn keep(&mut self, address: &str, reason: &str) -> bool {
        self.subjects
            .remove(address)
            .inspect(|_| drop(self.stays.insert(address.to_owned(), reason.to_owned())))
            .is_some()
    }

    fn keep_named_in(&mut self, text: &str, reason: &str) -> bool {
        let named = Vec::from_iter(self.subjects.keys().filter(|address| text.contains(*address)).cloned());
        for address in &named {
            self.keep(address, reason);
        }
        !named.is_empty()
    }

    fn freeze(&mut self, reason: &str) {
        self.is_frozen = true;
        self.stays.extend(std::mem::take(&mut self.subjects).into_keys().map(|address| (address, reason.to_owned())));
    }

    fn own_needs(&self) -> Needs {
        // Terraform finds the provider of such an address by the name that `required_providers` gives it.
        let is_old = |node: &Node| {
            matches!(&node.kind, Kind::Reference(root, steps)
                if steps.iter().filter_map(Step::name).chain([root.as_str()]).any(|name| name.starts_with("openstack_")))
        };
        let looks_back = |block: &Block| match block.kind.text.as_str() {
            "moved" => block.get("to").is_some_and(is_old),
            "removed" => block.get("from").is_some_and(is_old),
            "check" => blocks(&block.items).any(self::is_old),
            _ => false,
        };
        let old = self.is_frozen
            || !self.stays.is_empty()
            || self.module.calls.values().any(Option::is_none)
            || self.module.json.iter().any(|(_, text)| text.contains("openstack_"))
            || self.module.blocks().any(looks_back);
        Needs { old, new: !self.subjects.is_empty() }
    }
}
