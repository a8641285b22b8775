//! Rewrites one block: all of it if it moves, and else its references.

use super::{
    edits::{Edits, slice},
    references::{Binding, Rewriter, Scope, Shape, with},
    subject::{Count, Subject},
    syntax::{Argument, Block, Item, Kind, Node},
};
use crate::{
    engine::{Attribute, Presence},
    lifecycle::migration::{
        draft::{Content, Given, Nested, Repeat, Setting},
        expression::{BREAK, Expr, Form},
        table::{Mapping, Row, find},
    },
};

/// What Terraform itself reads in a block, and `timeouts`, which both providers have.
const META: [&str; 9] =
    ["alias", "count", "for_each", "provider", "depends_on", "lifecycle", "provisioner", "connection", "timeouts"];

impl<'a> Rewriter<'a> {
    /// The names that the expressions of a top-level block can use.
    pub fn scope(&self, block: &'a Block, own: Option<&'a Subject<'a>>) -> Scope<'a> {
        let scope = vec![("self", Binding::Variable(own.map(|subject| (subject, Count::One))))];
        let each = block.get("for_each").filter(|_| !block.is("locals"));
        with(&scope, "each", Binding::Pair(each.and_then(|each| self.collection(each, &scope).1)))
    }

    pub fn references(&self, block: &'a Block, item: &'a Item, scope: &Scope<'a>, edits: &mut Edits) {
        match item {
            Item::Argument(Argument { name, value }) => match name.text.as_str() {
                _ if block.is("locals") => edits.replace(&value.place, self.render(value, scope)),
                "for_each" => edits.replace(&value.place, self.collection(value, scope).0),
                "depends_on" | "replace_triggered_by" => {
                    value.children().into_iter().for_each(|each| self.dependency(each, scope, edits));
                }
                "ignore_changes" => {}
                _ => edits.replace(&value.place, self.render(value, scope)),
            },
            Item::Block(inner) => {
                let within = self.within(inner, scope, Binding::Pair);
                for item in &inner.items {
                    self.references(inner, item, if item.name() == "for_each" { scope } else { &within }, edits);
                }
            }
        }
    }

    /// The scope of a nested block's content.
    fn within(&self, block: &'a Block, scope: &Scope<'a>, bind: fn(Shape<'a>) -> Binding<'a>) -> Scope<'a> {
        match block.get("for_each").filter(|_| block.is("dynamic")) {
            Some(each) => with(scope, block.iterator(), bind(self.collection(each, scope).1)),
            None => scope.clone(),
        }
    }

    /// Here Terraform takes a reference and no other expression. Version 0.11 had it in quotes.
    fn dependency(&self, node: &'a Node, scope: &Scope<'a>, edits: &mut Edits) {
        if let Some(subject) = node.text().and_then(|address| self.subjects.get(address)) {
            return edits.replace(&node.place, subject.new_address());
        }
        let text = self.value(node, scope).text;
        if let Some(subject) = node.address().and_then(|(address, _)| self.subjects.get(&address))
            && !text.starts_with(&subject.new_address())
        {
            let reason = format!("`{}` would be no plain reference, which its place demands", self.source(node));
            self.findings.borrow_mut().stays.insert(subject.address.clone(), reason);
        }
        edits.replace(&node.place, text);
    }

    pub fn given(&self, block: &'a Block, rows: &'static [Row], schema: &[Attribute], scope: &Scope<'a>) -> Given {
        let mut given = Given::default();
        for item in block.items.iter().filter(|item| !META.contains(&item.name())) {
            let inner = match item {
                Item::Argument(Argument { name, value }) => {
                    given.arguments.push((name.text.clone(), self.expr(value, scope)));
                    continue;
                }
                Item::Block(inner) => inner,
            };
            let stays_block = matches!(find(rows, item.name()), Some((_, Row { mapping: Mapping::Blocks(to, _), .. }))
                if schema.iter().any(|each| each.name == *to && each.block));
            let within = self.within(inner, scope, if stays_block { Binding::Pair } else { Binding::Unpaired });
            let own = self.given(content(inner), &[], &[], &within);
            given.blocks.push(Nested { name: item.name().to_owned(), repeat: self.repeat(inner, scope), given: own });
        }
        given
    }

    fn repeat(&self, block: &'a Block, scope: &Scope<'a>) -> Repeat {
        let Some(each) = block.get("for_each").filter(|_| block.is("dynamic")) else { return Repeat::If(true.into()) };
        let (name, mut collection) = (block.iterator(), self.expr(each, scope));
        let uses = |half: &dyn Fn(Option<&str>) -> bool| {
            content(block).has(&|node| {
                matches!(&node.kind, Kind::Reference(root, steps) if root == name && half(steps.first().and_then(|step| step.name())))
            })
        };
        let size = |list: &Expr| match &list.form {
            Form::List(items) => Some(items.len()),
            Form::Object(entries) => Some(entries.len()),
            _ => None,
        };
        match &collection.form {
            Form::Choice(parts) if !uses(&|_| true) => match (size(&parts[1]), size(&parts[2])) {
                (Some(1), Some(0)) => return Repeat::If(parts[0].clone()),
                (Some(0), Some(1)) => return Repeat::If(parts[0].not()),
                _ => {}
            },
            _ => {}
        }
        if let (text, Some(_)) = self.collection(each, scope) {
            collection.text = text;
        }
        let variables =
            if uses(&|half| half != Some("value")) { format!("{name}_key, {name}") } else { name.to_owned() };
        Repeat::For { variables, collection }
    }

    /// Writes each setting where its old argument or its first old block was.
    pub fn place(&self, block: &'a Block, settings: &[Setting], scope: &Scope<'a>, edits: &mut Edits) {
        let is_homeless = |setting: &&Setting| block.items.iter().all(|item| item.name() != setting.from);
        let mut added = Vec::from_iter(settings.iter().filter(is_homeless).filter_map(line));
        for (index, item) in block.items.iter().enumerate() {
            if META.contains(&item.name()) {
                self.references(block, item, scope, edits);
                continue;
            }
            let nth = block.items.iter().take(index).filter(|other| other.name() == item.name()).count();
            let own = Vec::from_iter(settings.iter().filter(|setting| setting.from == item.name()));
            let lines = |skipped| Vec::from_iter(own.iter().copied().skip(skipped).filter_map(line));
            match (item, own.first()) {
                (Item::Argument(argument), Some(Setting { name, content: Content::Value(value), .. })) => {
                    edits.rename(argument, name);
                    edits.replace(&argument.value.place, value.text.trim_end_matches(BREAK));
                    if edits.is_one_line(block) {
                        added.extend(lines(1));
                    } else {
                        lines(1).iter().for_each(|line| edits.add_after(&item.place(), line));
                    }
                }
                (Item::Argument(_), _) => edits.remove(&item.place()),
                (Item::Block(inner), Some(Setting { name, content: Content::Blocks(each), .. }))
                    if let Some(own) = each.get(nth).filter(|own| !own.is_empty()) =>
                {
                    self.keep_block(inner, name, own, scope, edits);
                }
                (Item::Block(inner), _) => {
                    let lines = if nth == 0 { lines(0).join(BREAK) } else { String::new() };
                    match (edits.comments(inner) + &lines).trim_end_matches(BREAK) {
                        "" => edits.remove(&inner.place),
                        text => edits.replace(&inner.place, text),
                    }
                }
            }
        }
        if !added.is_empty() {
            edits.add_inside(block, &added.join(BREAK));
        }
    }

    fn keep_block(&self, block: &'a Block, name: &str, settings: &[Setting], scope: &Scope<'a>, edits: &mut Edits) {
        match (block.labels.first(), block.get("for_each")) {
            (Some(label), Some(each)) => {
                edits.replace(&each.place, self.collection(each, scope).0);
                if label.text != name {
                    edits.replace(&label.place, format!("{name:?}"));
                    if block.get("iterator").is_none() {
                        edits.add_inside(block, &format!("iterator = {}", label.text));
                    }
                }
            }
            _ => edits.replace(&block.kind.place, name),
        }
        self.place(content(block), settings, &self.within(block, scope, Binding::Pair), edits);
    }

    pub fn ignore_changes(&self, block: &Block, subject: &Subject, settings: &[Setting], edits: &mut Edits) {
        let words =
            |words: &[String]| Expr::list(words.iter().map(|word| Expr::term(word, Form::Opaque)).collect()).text;
        let shared = Vec::from_iter(subject.shared.iter().map(ToString::to_string));
        let lifecycle = block.child("lifecycle");
        let Some(list) = lifecycle.and_then(|lifecycle| lifecycle.get("ignore_changes")) else {
            let line = format!("ignore_changes = {}", words(&shared));
            match (lifecycle, block.items.last()) {
                _ if shared.is_empty() => {}
                (Some(lifecycle), _) => edits.add_inside(lifecycle, &line),
                (None, Some(last)) if !edits.is_one_line(block) => {
                    edits.add_after(&last.place(), &format!("{BREAK}lifecycle {{{BREAK}  {line}{BREAK}}}"));
                }
                (None, _) => edits.add_inside(block, &format!("lifecycle {{ {line} }}")),
            }
            return;
        };
        let Kind::List(old) = &list.kind else { return };
        let mut all: Vec<String> = Vec::new();
        let mut fresh = |names: Vec<String>| {
            let names = Vec::from_iter(names.into_iter().filter(|name| !all.contains(name)));
            all.extend(names.clone());
            names
        };
        let new = Vec::from_iter(old.iter().map(|each| fresh(self.ignored(each, subject, settings))));
        if fresh(shared).is_empty() && new.iter().all(|names| !names.is_empty()) {
            old.iter().zip(new).for_each(|(each, names)| edits.replace(&each.place, names.join(", ")));
        } else {
            edits.replace(&list.place, words(&all));
        }
    }

    /// Steady's arguments for one entry of `ignore_changes`.
    fn ignored(&self, entry: &Node, subject: &Subject, settings: &[Setting]) -> Vec<String> {
        let text = entry.text().unwrap_or(slice(&self.file.text, entry.place.clone()));
        let (name, rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
        let inner = format!("{name}[#].{}", rest.rsplit('.').next().unwrap_or_default());
        let rows = subject.target.table.rows;
        let is_own = |(_, row): &(_, &Row)| matches!(row.mapping, Mapping::Rewritten(..));
        let Some((old, row)) = find(rows, &inner).filter(is_own).or(find(rows, name)) else {
            return Vec::from_iter(["region", "timeouts"].contains(&name).then(|| text.to_owned()));
        };
        let mut targets = row.targets(old);
        targets.retain(|name| {
            subject.target.schema.iter().any(|each| each.name == *name && each.presence != Presence::Computed)
        });
        let is_written = |name: &&str| settings.iter().any(|setting| setting.name == *name);
        if targets.iter().any(is_written) {
            targets.retain(is_written);
        }
        // The usual way to ignore a new image. It is no reason to ignore the disks.
        if ["block_device[0].uuid", "block_device.0.uuid"].contains(&text)
            && ["image", "boot_volume"].iter().all(|name| targets.contains(name))
        {
            return vec!["image".to_owned()];
        }
        let rest = if matches!(row.mapping, Mapping::Same | Mapping::Renamed(_)) { rest } else { "" };
        targets.into_iter().map(|name| format!("{name}{rest}")).collect()
    }
}

/// The block that holds the arguments.
fn content(block: &Block) -> &Block {
    block.child("content").filter(|_| block.is("dynamic")).unwrap_or(block)
}

fn line(setting: &Setting) -> Option<String> {
    let Content::Value(value) = &setting.content else { return None };
    Some(format!("{} = {}", setting.name, value.text.trim_end_matches(BREAK)))
}
