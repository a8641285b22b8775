//! Rewrites expressions so that they give what they gave before their resources moved.
//!
//! A resource is followed through indexes, splats, loops and `each`. Where it goes further as a whole, it is put into
//! an object with the old names.

use std::{cell::RefCell, collections::BTreeMap};

use super::{
    demand::Demand,
    edits::{slice, splice},
    subject::{Count, Subject},
    syntax::{For, Kind, Node, Step, StepKind, address},
    tree::{File, Module, Tree},
};
use crate::lifecycle::migration::{
    expression::{Expr, Form},
    table::ONE_BLOCK,
};

/// The variables of the loops that the rewrite writes.
const ELEMENT: &str = "moved";
const INDEX: &str = "nth";

pub struct Rewriter<'a> {
    pub tree: &'a Tree,
    pub module: &'a Module,
    pub file: &'a File,
    /// What moves, by its old address.
    pub subjects: &'a BTreeMap<String, Subject<'a>>,
    pub locals: &'a BTreeMap<&'a str, &'a Node>,
    pub findings: &'a RefCell<Findings>,
}

#[derive(Default)]
pub struct Findings {
    /// Why each of these addresses has to stay.
    pub stays: BTreeMap<String, String>,
    /// The old attributes that each of these lacks where it is handed on whole.
    pub gaps: BTreeMap<String, Vec<String>>,
}

/// One moved resource, or a collection of its instances.
pub type Shape<'a> = Option<(&'a Subject<'a>, Count)>;

pub struct Value<'a> {
    pub text: String,
    pub shape: Shape<'a>,
}

#[derive(Clone)]
pub enum Binding<'a> {
    Variable(Shape<'a>),
    /// `each`, or the iterator of a `dynamic` block.
    Pair(Shape<'a>),
    /// The iterator of a `dynamic` block that becomes a `for` over `NAME_key` and `NAME`.
    Unpaired(Shape<'a>),
}

pub type Scope<'a> = Vec<(&'a str, Binding<'a>)>;

fn plain<'a>(text: String) -> Value<'a> {
    Value { text, shape: None }
}

pub fn with<'a>(scope: &Scope<'a>, name: &'a str, binding: Binding<'a>) -> Scope<'a> {
    scope.iter().cloned().chain([(name, binding)]).collect()
}

impl<'a> Rewriter<'a> {
    pub fn source(&self, node: &Node) -> &'a str {
        slice(&self.file.text, node.place.clone())
    }

    pub fn render(&self, node: &'a Node, scope: &Scope<'a>) -> String {
        self.settle(self.value(node, scope), node)
    }

    /// The text of a collection to loop over, and the shape of its elements.
    pub fn collection(&self, node: &'a Node, scope: &Scope<'a>) -> (String, Shape<'a>) {
        match self.value(node, scope) {
            Value { text, shape: Some((subject, Count::List | Count::Map)) } => (text, Some((subject, Count::One))),
            value => (self.settle(value, node), None),
        }
    }

    pub fn value(&self, node: &'a Node, scope: &Scope<'a>) -> Value<'a> {
        let around = |inner: &Node, text| splice(&self.file.text, node.place.clone(), [(inner.place.clone(), text)]);
        match &node.kind {
            Kind::Reference(root, steps) => self.reference(node, root, steps, scope),
            Kind::Path(root, steps) => {
                let start = match &root.kind {
                    Kind::Call(name, arguments) => self.call(root, name, arguments, true, scope),
                    _ => self.value(root, scope),
                };
                self.walk(start, root.place.end, steps, node, scope)
            }
            Kind::Group(inner) => {
                let Value { text, shape } = self.value(inner, scope);
                Value { text: around(inner, text), shape }
            }
            Kind::For(own) => self.repetition(node, own, scope),
            Kind::Call(name, arguments) => self.call(node, name, arguments, false, scope),
            // Only compared.
            Kind::Operation(_) => plain(self.children(node, |child| self.value(child, scope).text)),
            _ => plain(self.children(node, |child| self.render(child, scope))),
        }
    }

    fn children(&self, node: &'a Node, mut render: impl FnMut(&'a Node) -> String) -> String {
        let parts = node.children().into_iter().map(|child| (child.place.clone(), render(child)));
        splice(&self.file.text, node.place.clone(), parts)
    }

    fn repetition(&self, node: &'a Node, own: &'a For, scope: &Scope<'a>) -> Value<'a> {
        let (collection, element) = self.collection(&own.collection, scope);
        let inner = with(scope, own.key_name.as_deref().unwrap_or_default(), Binding::Variable(None));
        let inner = with(&inner, &own.value_name, Binding::Variable(element));
        let count = if own.key.is_some() { Count::Map } else { Count::List };
        let value = match self.value(&own.value, &inner) {
            Value { text, shape: Some((subject, Count::One)) } if !own.groups => {
                Value { text, shape: Some((subject, count)) }
            }
            value => plain(self.settle(value, node)),
        };
        let text = self.children(node, |child| match child {
            _ if std::ptr::eq(child, &own.collection) => collection.clone(),
            _ if std::ptr::eq(child, &own.value) => value.text.clone(),
            _ => self.render(child, &inner),
        });
        Value { text, shape: value.shape }
    }

    fn call(&self, node: &'a Node, name: &str, arguments: &'a [Node], has_steps: bool, scope: &Scope<'a>) -> Value<'a> {
        let Some(first) = arguments.first() else { return plain(self.source(node).to_owned()) };
        let value = self.value(first, scope);
        let (text, shape) = match (name, value.shape) {
            // Its result may be null, which an object with the old names would not be.
            ("one", _) if !has_steps => (self.settle(value, first), None),
            ("element" | "one", Some((subject, Count::List))) => (value.text, Some((subject, Count::One))),
            ("values", Some((subject, Count::Map))) => (value.text, Some((subject, Count::List))),
            ("tolist" | "slice" | "reverse", Some((_, Count::List))) => (value.text, value.shape),
            ("length" | "keys" | "can", Some((_, Count::List | Count::Map))) => (value.text, None),
            _ => (self.settle(value, first), None),
        };
        let render =
            |child: &'a Node| if std::ptr::eq(child, first) { text.clone() } else { self.render(child, scope) };
        Value { text: self.children(node, render), shape }
    }

    fn reference(&self, node: &'a Node, root: &'a str, steps: &'a [Step], scope: &Scope<'a>) -> Value<'a> {
        let start = |text: String, shape, rest: &'a [Step]| {
            let taken = steps.iter().take(steps.len() - rest.len()).next_back();
            let end = taken.map_or(node.place.start + root.len(), |step| step.place.end);
            let text = if text.is_empty() { slice(&self.file.text, node.place.start..end).to_owned() } else { text };
            self.walk(Value { text, shape }, end, rest, node, scope)
        };
        let half = steps.split_first().and_then(|(first, rest)| Some((first.name()?, rest)));
        match (scope.iter().rfind(|(name, _)| *name == root).map(|(_, binding)| binding), half) {
            (Some(Binding::Variable(shape)), _) => start(String::new(), *shape, steps),
            (Some(Binding::Pair(shape)), Some(("value", rest))) => start(String::new(), *shape, rest),
            (Some(Binding::Unpaired(shape)), Some(("value", rest))) => start(root.to_owned(), *shape, rest),
            (Some(Binding::Unpaired(_)), Some(("key", rest))) => start(format!("{root}_key"), None, rest),
            (Some(Binding::Unpaired(shape)), _) => {
                let value = self.settle(Value { text: root.to_owned(), shape: *shape }, node);
                start(format!("{{ key = {root}_key, value = {value} }}"), None, steps)
            }
            (None, _)
                if let Some((name, rest)) = address(root, steps)
                    && let Some(subject) = self.subjects.get(&name) =>
            {
                start(subject.new_address(), Some((subject, subject.count)), rest)
            }
            _ => start(String::new(), None, steps),
        }
    }

    /// Applies `steps`, which follow the offset `end`, to `value`.
    fn walk(
        &self,
        mut value: Value<'a>,
        mut end: usize,
        mut steps: &'a [Step],
        at: &Node,
        scope: &Scope<'a>,
    ) -> Value<'a> {
        while let Some((step, rest)) = steps.split_first() {
            let index = if let StepKind::Index(index) = &step.kind { Some(index) } else { None };
            let parts = index.map(|index| (index.place.clone(), self.render(index, scope)));
            let written = splice(&self.file.text, end..step.place.end, parts);
            let taken;
            (value, taken) = match value.shape {
                Some((subject, count @ (Count::One | Count::List))) if step.is_splat() => {
                    let is_inside = |next: &&Step| {
                        matches!(step.kind, StepKind::Splat)
                            || matches!(next.kind, StepKind::Attribute(_) | StepKind::OldIndex(_))
                    };
                    let inside = rest.split_at(rest.iter().take_while(is_inside).count()).0;
                    let element = Value { text: ELEMENT.to_owned(), shape: Some((subject, Count::One)) };
                    let each = self.walk(element, step.place.end, inside, at, scope);
                    let shape = each.shape.map(|_| (subject, Count::List));
                    let text = match each.text.strip_prefix(ELEMENT) {
                        Some(path) if matches!(step.kind, StepKind::Splat) || !path.contains('[') => {
                            format!("{}{written}{path}", value.text)
                        }
                        _ => {
                            let splat = if count == Count::One { "[*]" } else { "" };
                            format!("[for {ELEMENT} in {}{splat} : {}]", value.text, each.text)
                        }
                    };
                    (Value { text, shape }, 1 + inside.len())
                }
                Some((subject, Count::List | Count::Map)) if !step.is_splat() => {
                    (Value { text: value.text + &written, shape: Some((subject, Count::One)) }, 1)
                }
                Some((subject, Count::One)) if let Some(name) = step.name() => {
                    let (text, taken) = self.read(subject, &value.text, name, rest, at, scope);
                    let is_same = text.strip_prefix(&value.text).and_then(|path| path.strip_prefix('.')) == Some(name);
                    (plain(if is_same && taken == 0 { value.text + &written } else { text }), 1 + taken)
                }
                Some((subject, Count::One)) => {
                    let all = Demand { is_exported: true, ..subject.demand.clone() };
                    (plain(self.view(subject, &all, &value.text, at).unwrap_or(value.text) + &written), 1)
                }
                _ => (plain(self.settle(value, at) + &written), 1),
            };
            let (done, rest) = steps.split_at(taken);
            (end, steps) = (done.last().map_or(end, |step| step.place.end), rest);
        }
        value
    }

    /// The attribute `name` of `holder`, and how many of the steps after it that covers.
    fn read(
        &self,
        subject: &Subject,
        holder: &str,
        name: &str,
        rest: &'a [Step],
        at: &Node,
        scope: &Scope<'a>,
    ) -> (String, usize) {
        if let [index, key, more @ ..] = rest
            && let Some(key) = key.name()
            && let path = format!("{name}[#].{key}")
            && subject.reads.contains_key(&path)
        {
            let index = match &index.kind {
                StepKind::Index(index) => Some(self.render(index, scope)),
                StepKind::OldIndex(index) => Some(index.to_string()),
                _ => None,
            };
            if let Some(index) = index {
                let exact = Some(format!("{name}[{index}].{key}")).filter(|exact| subject.reads.contains_key(exact));
                return (fill(&self.template(subject, &exact.unwrap_or(path), at), holder, &index), 2);
            } else if more.is_empty() {
                let [list, each] = [name, &path].map(|path| fill(&self.template(subject, path, at), holder, INDEX));
                return (format!("[for {INDEX} in range(length({list})) : {each}]"), 2);
            }
        }
        (self.attribute(subject, holder, name, at), 0)
    }

    /// A list of blocks gets the old names of their attributes too.
    fn attribute(&self, subject: &Subject, holder: &str, name: &str, at: &Node) -> String {
        let (list, prefix) = (self.template(subject, name, at), format!("{name}[#]."));
        let keys = subject.reads.iter().filter_map(|(path, read)| Some((path, path.strip_prefix(&prefix)?, read)));
        let keys =
            Vec::from_iter(keys.filter(|(path, _, read)| read.is_some() || subject.demand.paths.contains(*path)));
        let is_alike = keys.iter().all(|(_, key, read)| read.as_deref() == Some(&format!("{list}[#].{key}")));
        let list = fill(&list, holder, "");
        if is_alike {
            return list;
        }
        let entries =
            keys.iter().map(|(path, key, _)| (*key, code(fill(&self.template(subject, path, at), holder, INDEX))));
        let each = Expr::object(entries).text;
        if list == ONE_BLOCK { format!("[{each}]") } else { format!("[for {INDEX} in range(length({list})) : {each}]") }
    }

    /// Without one, the resource has to stay.
    fn template(&self, subject: &Subject, path: &str, at: &Node) -> String {
        subject.reads.get(path).cloned().flatten().unwrap_or_else(|| {
            let (name, line) = (self.file.path.file_name().unwrap_or_default(), self.file.line(at.place.start));
            let path = path.replace('#', "*");
            let reason = format!("Steady has no value for its `{path}`, which {}:{line} needs", name.display());
            self.findings.borrow_mut().stays.entry(subject.address.clone()).or_insert(reason);
            "$".to_owned()
        })
    }

    /// The text of a value that is followed no further.
    fn settle(&self, Value { text, shape }: Value, at: &Node) -> String {
        let Some((subject, count)) = shape else { return text };
        let holder = if count == Count::One { &text } else { ELEMENT };
        match (self.view(subject, &subject.demand, holder, at), count) {
            (None, _) => text,
            (Some(view), Count::One) => view,
            (Some(view), Count::List) => format!("[for {ELEMENT} in {text} : {view}]"),
            (Some(view), Count::Map) => format!("{{ for key, {ELEMENT} in {text} : key => {view} }}"),
        }
    }

    /// An object with the old names. `None` if all that is asked of the resource has kept its name.
    fn view(&self, subject: &Subject, demand: &Demand, holder: &str, at: &Node) -> Option<String> {
        let names = subject.reads.iter().filter(|(name, _)| !name.contains('['));
        let (wanted, others): (Vec<_>, Vec<_>) =
            names.partition(|(name, read)| demand.paths.contains(*name) || (demand.is_exported && read.is_some()));
        if demand.is_exported && !others.is_empty() {
            let gaps = others.iter().map(|(name, _)| name.to_string()).collect();
            self.findings.borrow_mut().gaps.insert(subject.address.clone(), gaps);
        }
        let entries =
            Vec::from_iter(wanted.iter().map(|(name, _)| (*name, code(self.attribute(subject, holder, name, at)))));
        let is_alike = entries.iter().all(|(name, value)| value.text == format!("{holder}.{name}"));
        (demand.is_exported || !is_alike).then(|| Expr::object(entries).text)
    }
}

fn code(text: String) -> Expr {
    Expr::term(text, Form::Opaque)
}

/// In one pass, since the user's text may have a `$` or a `#` of its own.
fn fill(template: &str, holder: &str, index: &str) -> String {
    Vec::from_iter(template.split('$').map(|part| part.replace('#', index))).join(holder)
}
