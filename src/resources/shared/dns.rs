//! DNS names, which Neutron keeps in lower case.

use crate::engine::{Attribute, optional, rules::Rule};

pub const EXTENSION: &str = "dns-integration";

fn is_label(text: &str) -> bool {
    (1..=63).contains(&text.len())
        && text.trim_matches('-') == text
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-')
}

/// Left out, it keeps what the cloud has.
pub fn argument() -> Attribute {
    optional().or_computed().rule(Rule::text("be empty, or a DNS name of letters, digits and dashes", |text| {
        text.is_empty() || text.strip_suffix('.').unwrap_or(text).split('.').all(is_label)
    }))
}

/// With the last dot, without which Neutron takes no domain.
pub fn domain(text: &str) -> String {
    if text.is_empty() || text.ends_with('.') { text.to_lowercase() } else { text.to_lowercase() + "." }
}
