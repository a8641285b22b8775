//! The characters that Nova and Neutron take in a name.

use regex::Regex;

use crate::engine::rules::Rule;

pub fn printable_name() -> Rule {
    Rule::text(
        "be printable text, with no white space at either end and no emoji or other character beyond U+FFFF",
        |name| name.trim() == name && is_storable(name) && is_printable(name),
    )
}

fn is_printable(text: &str) -> bool {
    if text.is_ascii() {
        return !text.contains(char::is_control);
    }
    Regex::new(r"[\p{C}\p{Zl}\p{Zp}]").is_ok_and(|unprintable| !unprintable.is_match(text))
}

/// Nova's tables hold three bytes a character. It answers a longer one with 500.
fn is_storable(text: &str) -> bool {
    text.chars().all(|letter| letter.len_utf8() <= 3)
}

pub fn storable() -> Rule {
    Rule::text("contain no emoji or other character beyond U+FFFF", is_storable)
}
