//! DNS names, in which the last dot and letter case make no difference.

use serde::{Deserialize, Serialize};

const LONGEST_LABEL: usize = 63;
/// Without the last dot.
const LONGEST_NAME: usize = 253;

/// The name of a zone or a record set.
#[derive(Clone, Deserialize, Serialize)]
#[serde(from = "String", into = "String")]
pub struct Name {
    /// Designate keeps the letter case in which it was sent.
    pub held: String,
    pub absolute: String,
}

impl From<String> for Name {
    fn from(held: String) -> Self {
        Self { absolute: absolute(&held), held }
    }
}

impl From<Name> for String {
    fn from(name: Name) -> Self {
        name.held
    }
}

/// In lower case, and with the last dot that Designate never adds.
pub fn absolute(name: &str) -> String {
    format!("{}.", without_dot(name).to_ascii_lowercase())
}

fn without_dot(name: &str) -> &str {
    name.strip_suffix('.').unwrap_or(name)
}

pub fn is_domain(name: &str) -> bool {
    let is_label = |label: &str| {
        (1..=LONGEST_LABEL).contains(&label.len())
            && label.trim_matches('-') == label
            && label.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter))
    };
    without_dot(name).len() <= LONGEST_NAME && without_dot(name).split('.').all(is_label)
}

/// A domain, or a wildcard beneath one.
pub fn is_domain_or_wildcard(name: &str) -> bool {
    without_dot(name).len() <= LONGEST_NAME && is_domain(name.strip_prefix("*.").unwrap_or(name))
}

/// The name as Designate takes it in this zone: ending in the zone's name, in the zone's own letter case.
/// `None` if it lies outside the zone.
pub fn in_zone(name: &str, zone: &str) -> Option<String> {
    let name = absolute(name);
    let start = name.strip_suffix(&absolute(zone))?;
    (start.is_empty() || start.ends_with('.')).then(|| format!("{start}{zone}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_takes_the_case_of_its_zone_and_must_end_in_whole_labels() {
        let placed = |name| in_zone(name, "Example.COM.");
        assert_eq!(placed("WWW.example.com").as_deref(), Some("www.Example.COM."));
        assert_eq!(placed("example.com.").as_deref(), Some("Example.COM."));
        assert_eq!(["www", "myexample.com", "example.com.org"].map(placed), [None, None, None]);
    }

    #[test]
    fn only_the_first_label_may_be_a_wildcard() {
        assert!(["*.a.com", "_dmarc.A.com.", "xn--bcher-kva.com"].into_iter().all(is_domain_or_wildcard));
        let wrong = ["", ".", "a..com", "a.com..", "a.*.com", "*a.com", "-a.com", "bücher.com", &"a".repeat(64)];
        assert!(!wrong.into_iter().any(is_domain_or_wildcard));
    }
}
