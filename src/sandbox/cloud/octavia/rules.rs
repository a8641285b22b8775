//! L7 rules.

use regex::Regex;
use serde_json::{Value, json};

use super::POLICY;
use super::kind::Access::{Needed, Write};
use super::kind::Shape::{Flag, OneOf};
use super::kind::{Change, Kind, TEXT, is_among};
use crate::sandbox::cloud::refusal::{Result, refuse};
use crate::sandbox::json::Object;

const MOST_PER_POLICY: usize = 50;

pub static RULE: Kind = Kind {
    singular: "rule",
    plural: "rules",
    title: "L7 Rule",
    quota: "l7rule",
    parent: Some((&POLICY, "l7policy_id")),
    fields: &[
        (
            "type",
            OneOf("HOST_NAME PATH FILE_TYPE HEADER COOKIE SSL_CONN_HAS_CERT SSL_VERIFY_RESULT SSL_DN_FIELD"),
            Needed,
        ),
        ("compare_type", OneOf("REGEX STARTS_WITH ENDS_WITH CONTAINS EQUAL_TO"), Needed),
        ("key", TEXT, Write),
        ("value", TEXT, Needed),
        ("invert", Flag, Write),
    ],
    defaults: || json!({"invert": false}),
    admit,
    place: |_, _, _| Ok(()),
};

fn admit(change: &Change, rule: &mut Value) -> Result<()> {
    if let Some(fault) = fault(rule) {
        refuse!(400, "Error parsing L7Rule: {fault}");
    }
    let policy = change.parent.id();
    if change.old.is_none() && change.tree.children(&RULE, policy).count() >= MOST_PER_POLICY {
        refuse!(409, "Too many rules on L7 policy {policy}");
    }
    // A create keeps a key that its type does not use, and an update drops it.
    if change.old.is_some() && is_among(rule.text("type"), "HOST_NAME PATH FILE_TYPE") {
        rule.set("key", Value::Null);
    }
    Ok(())
}

fn fault(rule: &Value) -> Option<&'static str> {
    let [kind, comparison, key, value] = ["type", "compare_type", "key", "value"].map(|field| rule.text(field));
    let is_switch = is_among(kind, "SSL_CONN_HAS_CERT SSL_VERIFY_RESULT");
    let is_quoted = value.len() > 1 && value.starts_with('"') && value.ends_with('"');
    let faults = [
        (value.is_empty(), "Invalid L7 Rule: L7 rule type requires a value"),
        (
            is_among(kind, "HEADER COOKIE SSL_DN_FIELD") && key.is_empty(),
            "Invalid L7 Rule: L7 rule type requires a key",
        ),
        (is_switch && !key.is_empty(), "Invalid L7 Rule: L7 rule type does not use the \"key\" field."),
        (
            is_among(kind, "HEADER COOKIE") && key.contains(|c: char| !c.is_ascii_graphic() || c == ':'),
            "Invalid characters in key",
        ),
        (
            is_switch && comparison != "EQUAL_TO" || kind == "FILE_TYPE" && !is_among(comparison, "EQUAL_TO REGEX"),
            "Invalid L7 Rule: invalid comparison type for rule type",
        ),
        (
            kind == "SSL_CONN_HAS_CERT" && !value.eq_ignore_ascii_case("true"),
            "Invalid L7 Rule: value is not a boolean True",
        ),
        (
            kind == "SSL_VERIFY_RESULT" && value.parse::<u64>().is_err(),
            "Invalid L7 Rule: needs a int value, which is >= 0",
        ),
        // Python's expressions have look-arounds, which this library cannot parse.
        (
            comparison == "REGEX" && !value.contains("(?") && Regex::new(value).is_err(),
            "Unable to parse regular expression",
        ),
        (
            comparison != "REGEX"
                && kind != "SSL_DN_FIELD"
                && !is_quoted
                && value.contains(|c: char| !c.is_ascii_graphic()),
            "Invalid characters in comparison value",
        ),
    ];
    faults.into_iter().find_map(|(applies, fault)| applies.then_some(fault))
}
