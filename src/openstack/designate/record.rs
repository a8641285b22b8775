//! The data of one record. Designate keeps it as it was sent, so only Steady can tell two spellings to be the same.

use std::net::{Ipv4Addr, Ipv6Addr};

use super::{name, text};

/// Those that a client may make.
pub const TYPES: &[&str] = &[
    "A", "AAAA", "CAA", "CERT", "CNAME", "HTTPS", "MX", "NAPTR", "NS", "PTR", "SPF", "SRV", "SSHFP", "SVCB", "TLSA",
    "TXT",
];

/// With every byte escaped, this still fits Designate's column.
const LONGEST_TEXT: usize = 16_000;

/// The one spelling of a record, which is also what is sent. The error says what a record of this type must be.
pub fn canonical(record_type: &str, value: &str) -> Result<String, String> {
    // What `file()` may add.
    let value = value.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']);
    let (spelled, form) = match record_type {
        "TXT" | "SPF" => return canonical_text(value),
        "A" => (value.trim().parse().ok().as_ref().map(Ipv4Addr::to_string), "an IPv4 address"),
        "AAAA" => (value.trim().parse().ok().as_ref().map(Ipv6Addr::to_string), "an IPv6 address"),
        "CNAME" | "NS" | "PTR" => (fields(value, &[domain]), "a DNS name"),
        "MX" => (fields(value, &[number, target]), "`PRIORITY NAME`"),
        "SRV" => (fields(value, &[number, number, number, target]), "`PRIORITY WEIGHT PORT NAME`"),
        "SSHFP" => (fields(value, &[number, number, hex]), "`ALGORITHM TYPE HEX`"),
        "TLSA" => (fields(value, &[number, number, number, hex]), "`USAGE SELECTOR TYPE HEX`"),
        "CAA" => (fields(value, &[number, word, unquoted]), "`FLAGS TAG VALUE`"),
        "NAPTR" => {
            (fields(value, &[number, number, any, any, any, target]), "`ORDER PREFERENCE FLAGS SERVICE REGEXP NAME`")
        }
        "HTTPS" | "SVCB" => (
            fields(value, &[number, target]).or_else(|| fields(value, &[number, target, any])),
            "`PRIORITY NAME`, and any parameters",
        ),
        _ => (fields(value, &[any]), "more than white space"),
    };
    spelled.ok_or_else(|| form.into())
}

/// The same for a record that the cloud may hold, however odd.
pub fn meaning(record_type: &str, value: &str) -> String {
    canonical(record_type, value).unwrap_or_else(|_| value.to_owned())
}

/// How a configuration would write what the cloud holds: a text without its quotes, where that means the same.
pub fn plain(record_type: &str, held: &str) -> String {
    let unquoted = String::from_utf8(text::decode(held)).ok().filter(|_| matches!(record_type, "TXT" | "SPF"));
    let means_the_same = |text: &String| canonical(record_type, text) == Ok(meaning(record_type, held));
    unquoted.filter(means_the_same).unwrap_or_else(|| held.to_owned())
}

fn canonical_text(value: &str) -> Result<String, String> {
    let text = text::decode(value);
    if text.len() > LONGEST_TEXT || text == value.as_bytes() && value.contains(['\r', '\n']) {
        return Err(format!("one line of at most {LONGEST_TEXT} bytes"));
    }
    Ok(text::encode(&text))
}

type Field = fn(&str) -> Option<String>;

/// Reads each word as its field. The last field gets all that is left.
fn fields(value: &str, fields: &[Field]) -> Option<String> {
    let (last, others) = fields.split_last()?;
    let (mut spelled, mut rest) = (String::new(), value.trim());
    for field in others {
        let (word, after) = rest.split_once(char::is_whitespace)?;
        (spelled, rest) = (spelled + &field(word)? + " ", after.trim_start());
    }
    Some(spelled + &last(rest)?)
}

fn number(text: &str) -> Option<String> {
    text.parse().ok().as_ref().map(u16::to_string)
}

fn domain(text: &str) -> Option<String> {
    // An IP also has the form of a name, but it is taken for one only with a last dot.
    let is_ip = text.parse::<Ipv4Addr>().is_ok();
    (name::is_domain(text) && !is_ip).then(|| name::absolute(text))
}

/// A lone dot stands for no target.
fn target(text: &str) -> Option<String> {
    if text == "." { any(text) } else { domain(text) }
}

fn hex(text: &str) -> Option<String> {
    let digits = String::from_iter(text.split_whitespace());
    digits.chars().all(|digit| digit.is_ascii_hexdigit()).then(|| digits.to_ascii_lowercase())
}

fn word(text: &str) -> Option<String> {
    Some(text.to_ascii_lowercase())
}

/// Designate refuses the quotes that a zone file has around a CAA value.
fn unquoted(text: &str) -> Option<String> {
    any(text.trim_matches(|letter: char| letter == '"' || letter.is_whitespace()))
}

fn any(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::select};

    use super::*;

    #[test]
    fn names_and_addresses_have_one_spelling_and_other_text_keeps_its_case() {
        for (record_type, value, sent) in [
            ("AAAA", "2001:DB8:0:0::01\r\n", "2001:db8::1"),
            ("MX", "010  Mail.example.com", "10 mail.example.com."),
            ("MX", "0 .", "0 ."),
            ("CAA", "0 IODEF \"https://a.com/B\"", "0 iodef https://a.com/B"),
            ("HTTPS", "1 A.com alpn=h2 ech=AbC", "1 a.com. alpn=h2 ech=AbC"),
            ("TXT", "\u{feff}Two  words\n", "\"Two  words\""),
        ] {
            assert_eq!(canonical(record_type, value).as_deref(), Ok(sent));
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn what_is_sent_and_what_an_import_writes_mean_what_was_configured(
            record_type in select(TYPES),
            value in r#"((1|Ab|A\.b\.?|::1|1\.2\.3\.4|"|\\|é|\\010|\.) {0,2}){1,6}"#,
        ) {
            if let Ok(sent) = canonical(record_type, &value) {
                prop_assert_eq!(canonical(record_type, &sent), Ok(sent.clone()));
                prop_assert_eq!(canonical(record_type, &plain(record_type, &sent)), Ok(sent));
            }
        }
    }
}
