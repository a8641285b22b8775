//! The characters that Nova and Neutron take in a name.

use regex::Regex;

use crate::engine::rules::{self, Rule};

pub fn printable_name() -> Rule {
    Rule::text("have only printable characters up to U+FFFF, and no white space at either end", |name| {
        name.trim() == name && is_storable(name) && is_printable(name)
    })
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

pub fn one_of_in_any_case(choices: &'static [&'static str]) -> Rule {
    Rule::text(rules::one_of(choices).demand, |text| choices.iter().any(|choice| choice.eq_ignore_ascii_case(text)))
}

pub fn storable() -> Rule {
    Rule::text("have no character beyond U+FFFF, such as an emoji", is_storable)
}
