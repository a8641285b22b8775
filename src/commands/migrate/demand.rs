//! Finds which attributes are asked of a resource that travels whole: through locals, variables, outputs and templates.
//!
//! It errs towards too many. That makes a rewrite longer, or keeps a block with its provider, but breaks nothing.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    catalog::Catalog,
    syntax::{Block, Item, Kind, Node, Step, StepKind, address, parse_template},
    tree::{Module, Tree},
};
use crate::lifecycle::migration::table::Reads;

#[derive(Clone, Default)]
pub struct Demand {
    /// Such as `address` or `network[#].mac`.
    pub paths: BTreeSet<String>,
    /// Whether it goes where its readers cannot be seen.
    pub is_exported: bool,
}

/// A module, and a name in it: a block's address, `var.NAME`, `local.NAME` or `output.NAME`.
pub type Symbol = (usize, String);
/// The resources that a value may hold.
type Held = BTreeSet<Holding>;
type Scope<'a> = Vec<(&'a str, Held)>;

/// Stands for a key that is not a constant.
const ANY_KEY: &str = "";
/// In the scope of a template file, the object whose keys are its variables.
const TEMPLATE_VARIABLES: &str = "*";
/// Locals may refer to each other in a circle.
const MOST_KEYS: usize = 4;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Holding {
    resource: Symbol,
    /// Set if it is only this list of the resource's blocks.
    list: Option<String>,
    /// The keys of the objects that it was put into, the innermost first.
    keys: Vec<String>,
}

fn under(held: Held, key: &str) -> Held {
    let wrap = |mut each: Holding| {
        each.keys = if each.keys.len() < MOST_KEYS {
            [each.keys, vec![key.to_owned()]].concat()
        } else {
            vec![ANY_KEY.to_owned()]
        };
        each
    };
    held.into_iter().map(wrap).collect()
}

fn elements(held: Held) -> Held {
    let unwrap = |mut each: Holding| {
        each.keys.pop_if(|key| key == ANY_KEY);
        each
    };
    held.into_iter().map(unwrap).collect()
}

struct Flow<'a> {
    tree: &'a Tree,
    module: (usize, &'a Module),
    reads: BTreeMap<Symbol, Reads>,
    symbols: BTreeMap<Symbol, Held>,
    demands: BTreeMap<Symbol, Demand>,
}

pub fn find(tree: &Tree, catalog: &Catalog) -> BTreeMap<Symbol, Demand> {
    let modules = || tree.modules.iter().enumerate();
    let reads = modules().flat_map(|(index, module)| {
        module.blocks().filter_map(move |block| Some(((index, block.address()?), catalog.target(block)?.table.reads())))
    });
    let Some(module) = modules().next() else { return BTreeMap::new() };
    let (symbols, demands) = Default::default();
    let mut flow = Flow { tree, module, reads: reads.collect(), symbols, demands };
    let size = |flow: &Flow| {
        let demands = flow.demands.values().map(|demand| demand.paths.len() + usize::from(demand.is_exported));
        flow.symbols.values().map(Held::len).chain(demands).sum::<usize>()
    };
    loop {
        let before = size(&flow);
        for module in modules() {
            flow.module = module;
            module.1.blocks().for_each(|block| flow.top(block));
        }
        if size(&flow) == before {
            return flow.demands;
        }
    }
}

impl<'a> Flow<'a> {
    fn top(&mut self, block: &'a Block) {
        let (index, module) = self.module;
        let scope = &mut vec![("self", self.resource(block.address().unwrap_or_default()))];
        let each = block.get("for_each").map(|each| self.held(each, scope)).unwrap_or_default();
        scope.push(("each", under(elements(each), "value")));
        match (block.kind.text.as_str(), module.calls.get(block.label(0))) {
            ("locals", _) => {
                for local in block.arguments() {
                    let held = self.held(&local.value, scope);
                    self.add((index, format!("local.{}", local.name.text)), held);
                }
            }
            ("output", _) => {
                let held = block.get("value").map(|value| self.held(value, scope)).unwrap_or_default();
                // Only a module inside its caller's folder is taken to have no other callers.
                let is_owner = |other: &Module| {
                    module.folder.starts_with(&other.folder) && other.children().any(|child| child == index)
                };
                if !held.is_empty() && !self.tree.modules.iter().any(is_owner) {
                    self.export(held.clone());
                }
                self.add((index, format!("output.{}", block.label(0))), held);
            }
            ("variable", _) => {
                let held = self.symbol(index, format!("var.{}", block.label(0)));
                let mut pending = Vec::from_iter(block.get("type"));
                while let Some(node) = pending.pop() {
                    if let Some(key) = node.text() {
                        self.step(held.clone(), key);
                    }
                    pending.extend(node.children());
                }
            }
            ("module", Some(Some(child))) => {
                for input in block.arguments().filter(|input| input.name.text != "depends_on") {
                    let held = self.held(&input.value, scope);
                    self.add((*child, format!("var.{}", input.name.text)), held);
                }
            }
            ("moved" | "removed" | "import", _) => {}
            _ => self.body(block, scope),
        }
    }

    fn body(&mut self, block: &'a Block, scope: &mut Scope<'a>) {
        for item in &block.items {
            match item {
                _ if ["depends_on", "for_each", "replace_triggered_by"].contains(&item.name()) => {}
                Item::Argument(argument) => {
                    let held = self.held(&argument.value, scope);
                    self.export(held);
                }
                Item::Block(inner) => {
                    let each = inner.get("for_each").map(|each| self.held(each, scope)).unwrap_or_default();
                    scope.push((
                        if inner.is("dynamic") { inner.iterator() } else { "" },
                        under(elements(each), "value"),
                    ));
                    self.body(inner, scope);
                    scope.pop();
                }
            }
        }
    }

    fn held<'n>(&mut self, node: &'n Node, scope: &mut Scope<'n>) -> Held {
        if let Kind::For(own) = &node.kind {
            let each = self.held(&own.collection, scope);
            scope.push((&own.value_name, elements(each)));
            for part in own.key.iter().chain(&own.condition) {
                self.held(part, scope);
            }
            let held = self.held(&own.value, scope);
            scope.pop();
            return if own.key.is_some() { under(held, ANY_KEY) } else { held };
        }
        let parts = Vec::from_iter(node.children().into_iter().map(|child| self.held(child, scope)));
        let first = parts.first().cloned().unwrap_or_default();
        let all = Held::from_iter(parts.iter().flatten().cloned());
        match &node.kind {
            Kind::Reference(root, steps) => self.reference(root, steps, scope),
            Kind::Path(_, steps) => self.steps(first, steps),
            Kind::Template(..) => {
                self.export(all);
                Held::new()
            }
            Kind::Operation(_) => Held::new(),
            Kind::Choice(_) => {
                self.level(&all);
                all
            }
            Kind::Object(entries) => {
                let values = entries.iter().zip(parts.into_iter().skip(1).step_by(2));
                values.flat_map(|((key, _), held)| under(held, key.text().unwrap_or(ANY_KEY))).collect()
            }
            Kind::Call(name, arguments) if !all.is_empty() => self.call(name, arguments, all, scope),
            _ => all,
        }
    }

    /// The branches of a condition need one type, so each resource of a kind gets what is read of any.
    fn level(&mut self, branches: &Held) {
        let kind = |each: &Holding| each.resource.1.rsplit_once('.').map(|(kind, _)| kind.to_owned());
        for (from, to) in branches.iter().flat_map(|from| branches.iter().map(move |to| (from, to))) {
            let Some(other) = self.demands.get(&from.resource).filter(|_| kind(from) == kind(to)) else { continue };
            let (paths, is_exported) = (other.paths.clone(), other.is_exported);
            let demand = self.demands.entry(to.resource.clone()).or_default();
            demand.paths.extend(paths);
            demand.is_exported |= is_exported;
        }
    }

    fn call(&mut self, name: &str, arguments: &[Node], held: Held, scope: &Scope) -> Held {
        match (name, arguments) {
            ("length" | "keys" | "can", _) => {}
            ("lookup", [_, key, ..]) if let Some(key) = key.text() => return self.step(held, key),
            // A template may name itself, so one that another reads is not followed.
            ("templatefile", [path, ..])
                if scope.iter().all(|(name, _)| *name != TEMPLATE_VARIABLES)
                    && let Some(text) = self.tree.named_file(self.module.1, path)
                    && let Some(template) = parse_template(&text) =>
            {
                self.held(&template, &mut vec![(TEMPLATE_VARIABLES, held)]);
            }
            ("templatefile" | "templatestring" | "jsonencode" | "yamlencode" | "format" | "", _) => self.export(held),
            ("zipmap", _) => return under(held, ANY_KEY),
            _ => return held,
        }
        Held::new()
    }

    fn reference(&mut self, root: &str, steps: &[Step], scope: &Scope) -> Held {
        let (index, module) = self.module;
        if let Some((_, held)) = scope.iter().rfind(|(name, _)| *name == root) {
            return self.steps(held.clone(), steps);
        }
        if let Some((TEMPLATE_VARIABLES, variables)) = scope.first() {
            let held = self.step(variables.clone(), root);
            return self.steps(held, steps);
        }
        let Some((name, rest)) = address(root, steps) else { return Held::new() };
        let held = match name.strip_prefix("module.").and_then(|call| module.calls.get(call)) {
            Some(Some(child)) => {
                let outputs = self.symbols.iter().filter(|((own, _), _)| own == child);
                let outputs =
                    outputs.filter_map(|((_, name), held)| Some(under(held.clone(), name.strip_prefix("output.")?)));
                // A quoted index picks an instance of a module that has `for_each`.
                let is_instance =
                    rest.first().is_some_and(|step| matches!(step.kind, StepKind::Index(_))) && rest.len() > 1;
                let all = Held::from_iter(outputs.flatten());
                if is_instance { all.iter().cloned().chain(under(all.clone(), ANY_KEY)).collect() } else { all }
            }
            _ if root == "var" || root == "local" => self.symbol(index, name),
            _ => self.resource(name),
        };
        self.steps(held, rest)
    }

    fn steps(&mut self, held: Held, steps: &[Step]) -> Held {
        steps.iter().filter_map(Step::name).fold(held, |held, name| self.step(held, name))
    }

    /// What `.name` of such a value may hold.
    fn step(&mut self, held: Held, name: &str) -> Held {
        let mut rest = Held::new();
        for mut each in held {
            let Some(reads) = self.reads.get(&each.resource) else { continue };
            let path = each.list.as_ref().map_or(name.to_owned(), |list| format!("{list}[#].{name}"));
            // A loop or an index may have taken it out of its objects unseen.
            if reads.keys().any(|key| key.strip_prefix(&path).is_some_and(|rest| rest.starts_with('['))) {
                rest.insert(Holding { list: Some(path.clone()), keys: Vec::new(), ..each.clone() });
            }
            let is_attribute = reads.contains_key(&path);
            if is_attribute {
                self.demands.entry(each.resource.clone()).or_default().paths.insert(path);
            }
            match each.keys.iter().rposition(|key| key == name) {
                Some(depth) => each.keys.truncate(depth),
                None if each.keys.pop_if(|key| key == ANY_KEY).is_some() => {}
                // It may be the key of an instance.
                None if each.keys.is_empty() && !is_attribute => {}
                None => continue,
            }
            rest.insert(each);
        }
        rest
    }

    fn resource(&self, address: String) -> Held {
        let symbol = (self.module.0, address);
        Held::from_iter(self.reads.contains_key(&symbol).then_some(Holding {
            resource: symbol,
            list: None,
            keys: Vec::new(),
        }))
    }

    fn symbol(&self, module: usize, name: String) -> Held {
        self.symbols.get(&(module, name)).cloned().unwrap_or_default()
    }

    fn add(&mut self, symbol: Symbol, held: Held) {
        if !held.is_empty() {
            self.symbols.entry(symbol).or_default().extend(held);
        }
    }

    fn export(&mut self, held: Held) {
        for Holding { resource, .. } in held.into_iter().filter(|each| each.list.is_none()) {
            self.demands.entry(resource).or_default().is_exported = true;
        }
    }
}
