//! `required_providers`, provider blocks, and the arguments that choose among them.

use super::{
    catalog::Catalog,
    edits::{Edits, slice},
    lookups::PROVIDER,
    references::Rewriter,
    syntax::{Argument, Block, Kind, Node, blocks},
    tree::Module,
};
use crate::{
    commands::install::SOURCE,
    lifecycle::migration::{
        draft::Outcome,
        expression::{BREAK, Expr, Form},
    },
};

const NEW: &str = "steady";
pub type Version = (u32, u32);

/// Which providers a module has after the rewrite.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Needs {
    pub old: bool,
    /// Whether this run gives it, or a module that it calls, something of Steady's.
    pub new: bool,
}

fn requirements(module: &Module) -> impl Iterator<Item = &Argument> {
    let settings = module.blocks().filter(|block| block.is("terraform")).flat_map(|block| blocks(&block.items));
    settings.filter(|block| block.is("required_providers")).flat_map(Block::arguments)
}

fn entry<'a>(requirement: &'a Argument, key: &str) -> Option<&'a Node> {
    let Kind::Object(entries) = &requirement.value.kind else { return None };
    entries.iter().find(|(own, _)| own.text() == Some(key)).map(|(_, value)| value)
}

fn old_requirement(module: &Module) -> Option<&Argument> {
    requirements(module).find(|each| {
        let source = entry(each, "source").and_then(Node::text).unwrap_or(&each.name.text);
        source.rsplit('/').next().is_some_and(|kind| kind.eq_ignore_ascii_case("openstack"))
    })
}

/// What the module calls the old provider.
pub fn old_name(module: &Module) -> &str {
    old_requirement(module).map_or("openstack", |each| &each.name.text)
}

pub fn is_old_block(module: &Module, block: &Block) -> bool {
    block.is("provider") && block.label(0) == old_name(module)
}

pub fn names_old(module: &Module) -> bool {
    old_requirement(module).is_some() || module.blocks().any(|block| is_old_block(module, block))
}

/// The old provider's version by the lock file, or else the newest that the constraint allows.
pub fn version(module: &Module) -> Option<Version> {
    let locks = module.locks();
    let locked = locks.iter().flat_map(|file| blocks(&file.items)).find(|lock| lock.label(0).ends_with("/openstack"));
    let required = old_requirement(module).map(|each| entry(each, "version").unwrap_or(&each.value));
    newest(locked.and_then(|lock| lock.get("version")).or(required)?.text()?)
}

/// `None` if the constraint has no upper bound.
pub fn newest(constraint: &str) -> Option<Version> {
    let bound = |part: &str| {
        let (operator, number) = part.split_at(part.find(|letter: char| letter.is_ascii_digit())?);
        let numbers = Vec::from_iter(number.trim().split('.').map_while(|each| each.parse::<u32>().ok()));
        match (operator.trim(), numbers.as_slice()) {
            ("<", [major] | [major, 0] | [major, 0, 0]) => Some((major.checked_sub(1)?, u32::MAX)),
            ("<", [major, minor] | [major, minor, 0]) => Some((*major, minor - 1)),
            ("~>", [major] | [major, _]) => Some((*major, u32::MAX)),
            ("" | "=" | "~>" | "<" | "<=", [major, rest @ ..]) => Some((*major, rest.first().copied().unwrap_or(0))),
            _ => None,
        }
    };
    constraint.split(',').filter_map(bound).min()
}

/// The block for a module that needs Steady and has no `required_providers`.
pub fn missing_requirements(module: &Module) -> Option<String> {
    let files = module.files.iter().filter(|file| !file.is_override());
    let has_any = files.flat_map(|file| blocks(&file.items)).any(|block| block.child("required_providers").is_some());
    let inner = format!("{NEW} = {{ source = {SOURCE:?} }}");
    (!has_any)
        .then(|| format!("terraform {{{BREAK}  required_providers {{{BREAK}    {inner}{BREAK}  }}{BREAK}}}{BREAK}"))
}

impl<'a> Rewriter<'a> {
    pub fn required_providers(&self, block: &Block, needs: Needs, edits: &mut Edits) {
        let name = old_name(self.module);
        let old = block.arguments().find(|each| each.name.text == name);
        let is_wanted =
            needs.new && !self.file.is_override() && requirements(self.module).all(|each| each.name.text != NEW);
        let aliases = old
            .and_then(|old| entry(old, "configuration_aliases"))
            .map(|list| Expr::list(list.children().into_iter().filter_map(|each| self.with_new_name(each)).collect()));
        let entries = [("source", SOURCE.into()), ("configuration_aliases", aliases.unwrap_or_else(Expr::null))];
        let new = format!("{NEW} = {}", Expr::object(entries).text);
        match old.map(|old| old.name.place.start..old.value.place.end) {
            Some(place) if !needs.old && is_wanted => edits.replace(&place, new),
            Some(place) if !needs.old => edits.remove(&place),
            _ if is_wanted => edits.add_inside(block, &new),
            _ => {}
        }
    }

    /// `openstack.alias` as `steady.alias`. `None` for another provider.
    fn with_new_name(&self, node: &Node) -> Option<Expr> {
        let text = node.text().unwrap_or(self.source(node));
        let alias = text.find('.').map_or("", |dot| slice(text, dot..text.len()));
        (text.strip_suffix(alias) == Some(old_name(self.module)))
            .then(|| Expr::term(format!("{NEW}{alias}"), Form::Opaque))
    }

    /// The `provider` argument of a block that moves.
    pub fn provider_argument(&self, block: &Block, edits: &mut Edits) -> Outcome {
        let Some(node) = block.get("provider") else { return Ok(()) };
        let new = self.with_new_name(node).ok_or(format!("`{}` is another provider", self.source(node)))?;
        edits.replace(&node.place, new.text);
        Ok(())
    }

    /// The `providers` argument of a call to `child`.
    pub fn providers_argument(&self, block: &Block, child: &Module, needs: Needs, edits: &mut Edits) {
        let Some(Kind::Object(entries)) = block.get("providers").map(|map| &map.kind) else { return };
        for (key, value) in entries {
            let (name, Some(new)) = (self.source(key), self.with_new_name(value)) else { continue };
            let Some(alias) = name.strip_prefix(old_name(child)).filter(|_| needs.new) else { continue };
            let new_key = format!("{NEW}{alias}");
            let has_it = entries.iter().any(|(other, _)| self.source(other) == new_key);
            let (place, line) = (key.place.start..value.place.end, format!("{new_key} = {}", new.text));
            let is_alone = slice(&self.file.text, 0..place.start).trim_end_matches([' ', '\t']).ends_with('\n');
            match (needs.old, has_it) {
                (true, true) => {}
                (true, false) => edits.replace(&(place.start..place.start), line + if is_alone { BREAK } else { ", " }),
                (false, false) => edits.replace(&place, line),
                (false, true) => {
                    let comma = slice(&self.file.text, place.end..self.file.text.len()).starts_with(',');
                    edits.remove(&(place.start..place.end + usize::from(comma)));
                }
            }
        }
    }

    /// Steady's block takes the old one's place, or follows it if that is still needed.
    pub fn provider_block(&self, block: &'a Block, catalog: &Catalog, needs: Needs, edits: &mut Edits) -> Outcome {
        let scope = self.scope(block, None);
        let given = self.given(block, PROVIDER.rows, &catalog.provider, &scope);
        let draft = PROVIDER.draft(&catalog.provider, &given, None)?;
        let mut own = Edits::new(&self.file.text);
        block.labels.iter().for_each(|label| own.replace(&label.place, format!("{NEW:?}")));
        self.place(block, &draft.settings, &scope, &mut own);

        let alias = |block: &'a Block| block.get("alias").and_then(Node::text);
        let is_twin = |other: &'a Block| other.is("provider") && other.label(0) == NEW && alias(other) == alias(block);
        let is_wanted = needs.new && !self.module.blocks().any(is_twin);
        match (needs.old, is_wanted) {
            (false, true) => edits.merge(own),
            (false, false) => edits.remove(&block.place),
            (true, _) => {
                block.items.iter().for_each(|item| self.references(block, item, &scope, edits));
                if is_wanted {
                    edits.add_after(&block.place, &format!("{BREAK}{}", own.apply(block.place.clone())));
                }
            }
        }
        Ok(())
    }
}
