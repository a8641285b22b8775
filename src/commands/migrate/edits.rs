//! Changes to a file's text. What no edit covers stays byte for byte.

use super::syntax::{Argument, Block, Item, Place};
use crate::lifecycle::migration::expression::BREAK;

pub struct Edits<'a> {
    text: &'a str,
    list: Vec<(Place, String)>,
}

pub fn slice(text: &str, place: Place) -> &str {
    text.get(place).unwrap_or_default()
}

/// `place` of `text`, with each of these parts replaced.
pub fn splice(text: &str, place: Place, parts: impl IntoIterator<Item = (Place, String)>) -> String {
    let (mut result, mut next) = (String::new(), place.start);
    for (part, replacement) in parts {
        result += slice(text, next..part.start);
        result += &replacement;
        next = next.max(part.end);
    }
    result + slice(text, next..place.end)
}

impl<'a> Edits<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, list: Vec::new() }
    }

    pub fn merge(&mut self, other: Edits) {
        self.list.extend(other.list);
    }

    pub fn replace(&mut self, place: &Place, text: impl Into<String>) {
        let text = text.into();
        if slice(self.text, place.clone()) != text {
            let text = text.replace(BREAK, &format!("{BREAK}{}", self.indentation(place.start)));
            self.list.push((place.clone(), text));
        }
    }

    /// Keeps the equals sign in its column, if the name leaves room.
    pub fn rename(&mut self, argument: &Argument, name: &str) {
        let old = &argument.name.place;
        let gap =
            slice(self.text, old.end..argument.value.place.start).bytes().take_while(|byte| *byte == b' ').count();
        if name != argument.name.text {
            let width = (old.len() + gap).saturating_sub(1);
            self.replace(&(old.start..old.end + gap), format!("{name:width$} "));
        }
    }

    /// Adds lines after the one in which `place` ends, indented like its start.
    pub fn add_after(&mut self, place: &Place, text: &str) {
        let rest = self.rest_of_line(place.end);
        let is_free = rest.trim().is_empty() || rest.trim().starts_with('#') || rest.trim().starts_with("//");
        let end = place.end + if is_free { rest.len() } else { 0 };
        let text = format!("{BREAK}{text}").replace(BREAK, &format!("{BREAK}{}", self.indentation(place.start)));
        self.list.push((end..end, text));
    }

    /// Adds lines at the top of a block. A block of one line, which may hold only one argument, is opened up.
    pub fn add_inside(&mut self, block: &Block, text: &str) {
        let start = self.head_gap(block).end + 1;
        let indentation = self.indentation(block.place.start);
        let inner = format!("{BREAK}{indentation}  ");
        let text = format!("{BREAK}{text}").replace(BREAK, &inner);
        if !self.is_one_line(block) {
            let end = start + self.rest_of_line(start).len();
            return self.list.push((end..end, text));
        }
        let last = block.items.last().map_or(start, |item| item.place().end);
        let first = block.items.first().map_or(start, |item| item.place().start);
        self.list.push((start..first, if block.items.is_empty() { text } else { text + &inner }));
        self.list.push((last..block.place.end.saturating_sub(1), format!("{BREAK}{indentation}")));
    }

    /// The blanks and comments between a block's last label and its brace.
    fn head_gap(&self, block: &Block) -> Place {
        let head = block.labels.last().unwrap_or(&block.kind).place.end;
        let mut rest = slice(self.text, head..block.place.end).trim_start();
        while let Some((_, after)) = rest.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
            rest = after.trim_start();
        }
        head..block.place.end - rest.len()
    }

    pub fn is_one_line(&self, block: &Block) -> bool {
        let first = block.items.first().map_or(block.place.end, |item| item.place().start);
        !slice(self.text, block.place.start..first).contains('\n')
    }

    /// Takes the lines out too, unless a comment follows, and a blank line that would be one too many.
    pub fn remove(&mut self, place: &Place) {
        let (start, rest) = (self.line_start(place.start), self.rest_of_line(place.end));
        if !rest.trim().is_empty() || !slice(self.text, start..place.start).trim().is_empty() {
            let gap = rest.len() - rest.trim_start().len();
            return self.list.push((place.start..place.end + gap, String::new()));
        }
        let after = slice(self.text, place.end..self.text.len());
        let end = place.end + after.find('\n').map_or(after.len(), |end| end + 1);
        let above = self.line_start(start.saturating_sub(1));
        let is_gap =
            slice(self.text, above..start).trim().is_empty() && matches!(self.rest_of_line(end).trim(), "" | "}");
        self.list.push((if is_gap { above } else { start }..end, String::new()));
    }

    /// The comments between the arguments of a block, each with a line break.
    pub fn comments(&self, block: &Block) -> String {
        let (mut found, mut next) = (String::new(), self.head_gap(block).end + 1);
        let gap = |place: Place, found: &mut String| {
            let lines = slice(self.text, place).lines().map(str::trim).filter(|line| !line.is_empty());
            found.extend(lines.flat_map(|line| [line, BREAK]));
        };
        gap(self.head_gap(block), &mut found);
        for item in &block.items {
            gap(next..item.place().start, &mut found);
            if let Item::Block(inner) = item {
                found += &self.comments(inner);
            }
            next = item.place().end;
        }
        gap(next..block.place.end.saturating_sub(1), &mut found);
        found
    }

    /// The text of `place` with the edits made. Line breaks are still `BREAK`.
    pub fn apply(mut self, place: Place) -> String {
        self.list.sort_by_key(|(place, _)| (place.start, place.end));
        splice(self.text, place, self.list)
    }

    fn line_start(&self, offset: usize) -> usize {
        slice(self.text, 0..offset).rfind('\n').map_or(0, |end| end + 1)
    }

    fn rest_of_line(&self, offset: usize) -> &'a str {
        slice(self.text, offset..self.text.len()).lines().next().unwrap_or_default()
    }

    fn indentation(&self, offset: usize) -> &'a str {
        let line = slice(self.text, self.line_start(offset)..offset);
        slice(line, 0..line.len() - line.trim_start_matches([' ', '\t']).len())
    }
}
