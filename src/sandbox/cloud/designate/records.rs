//! The names and record data that Designate takes.

use std::net::{Ipv4Addr, Ipv6Addr};

const LONGEST_STRING: usize = 255;

/// With its last dot.
pub fn is_domain(name: &str) -> bool {
    let is_label = |label: &str| {
        (1..64).contains(&label.len())
            && !label.starts_with('-')
            && !label.ends_with('-')
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    name.len() < 255 && name.strip_suffix('.').is_some_and(|labels| labels.split('.').all(is_label))
}

/// `None` for a type that Designate does not have.
pub fn is_record(kind: &str, data: &str) -> Option<bool> {
    let words = Vec::from_iter(data.split(' '));
    let numbers = |words: &[&str]| words.iter().all(|word| word.parse::<u16>().is_ok());
    Some(match (kind, words.as_slice()) {
        ("A", _) => data.parse::<Ipv4Addr>().is_ok(),
        ("AAAA", _) => data.parse::<Ipv6Addr>().is_ok(),
        ("CNAME" | "NS" | "PTR", _) => is_domain(data),
        ("TXT" | "SPF", _) => is_text(data),
        ("MX", [priority, host]) => numbers(&[priority]) && host.ends_with('.'),
        ("SRV", [start @ .., host]) => start.len() == 3 && numbers(start) && is_domain(host),
        ("NAPTR", [order, preference, _, _, _, host]) => numbers(&[order, preference]) && is_domain(host),
        ("CAA", ["0" | "1", "issue" | "issuewild" | "iodef", value, ..]) => !value.starts_with('"'),
        ("SSHFP", [algorithm, hash, _]) => numbers(&[algorithm, hash]),
        ("CERT" | "TLSA", [_, _, _, _, ..]) | ("HTTPS" | "SVCB", [_, _, ..]) => true,
        ("MX" | "SRV" | "NAPTR" | "CAA" | "SSHFP" | "CERT" | "TLSA" | "HTTPS" | "SVCB", _) => false,
        _ => return None,
    })
}

/// Only a record that is too long for one string may have several.
fn is_text(data: &str) -> bool {
    let is_string = |inner: &str| {
        inner.chars().count() + 2 <= LONGEST_STRING && !inner.trim_matches('"').replace("\\\"", "").contains('"')
    };
    let is_short = data.chars().count() <= LONGEST_STRING;
    match (data.starts_with('"'), data.ends_with('"')) {
        _ if data.contains('\n') => false,
        (true, true) if is_short => is_string(data.trim_matches('"')),
        (true, true) => data.trim_matches('"').split("\" \"").all(is_string),
        (false, false) => is_short && !data.contains(char::is_whitespace) && !data.ends_with('\\'),
        _ => false,
    }
}
