//! L7 policies, which a listener keeps numbered from 1.

use serde_json::{Value, json};
use url::Url;

use super::kind::Access::{Needed, Required, Write};
use super::kind::Shape::{Id, Number, OneOf};
use super::kind::{Change, Kind, TEXT, invalid_input};
use super::tree::{Node, Tree};
use super::{LISTENER, POOL, listeners};
use crate::sandbox::cloud::refusal::{Result, refuse};
use crate::sandbox::json::Object;

const TARGETS: [(&str, &str); 3] = [
    ("REDIRECT_TO_POOL", "redirect_pool_id"),
    ("REDIRECT_TO_URL", "redirect_url"),
    ("REDIRECT_PREFIX", "redirect_prefix"),
];

pub static POLICY: Kind = Kind {
    singular: "l7policy",
    plural: "l7policies",
    title: "L7 Policy",
    quota: "l7policy",
    parent: Some((&LISTENER, "listener_id")),
    fields: &[
        ("name", TEXT, Write),
        ("description", TEXT, Write),
        ("listener_id", Id, Required),
        ("action", OneOf("REJECT REDIRECT_TO_URL REDIRECT_TO_POOL REDIRECT_PREFIX"), Needed),
        ("redirect_pool_id", Id, Write),
        ("redirect_url", TEXT, Write),
        ("redirect_prefix", TEXT, Write),
        ("redirect_http_code", OneOf("301 302 303 307 308"), Write),
        ("position", Number(1, i32::MAX as i64), Write),
    ],
    defaults: || json!({"name": "", "description": ""}),
    admit,
    place,
};

fn admit(change: &Change, policy: &mut Value) -> Result<()> {
    let (given, listener) = (change.given, &change.parent.row);
    if listener["protocol"] == "PROMETHEUS" {
        refuse!(400, "Protocol PROMETHEUS listeners cannot have child objects.");
    }
    let is_url = |text: &str| {
        !text.contains(char::is_whitespace)
            && Url::parse(text).is_ok_and(|url| ["http", "https"].contains(&url.scheme()))
    };
    let is_wrong = |field: &&str| given[field].as_str().is_some_and(|text| !is_url(text));
    if let Some(field) = ["redirect_url", "redirect_prefix"].into_iter().find(is_wrong) {
        return Err(invalid_input(field, &given[field], "Value must be a valid URL string"));
    }
    let Some(action) = action(given)? else { return Ok(()) };
    policy.set("action", action);
    for (_, field) in TARGETS.into_iter().filter(|(owner, _)| *owner != action) {
        policy.set(field, Value::Null);
    }
    // An update that names a URL and no code puts the code back to 302.
    let code = given.number("redirect_http_code").unwrap_or(302);
    policy.set("redirect_http_code", Some(code).filter(|_| matches!(action, "REDIRECT_TO_URL" | "REDIRECT_PREFIX")));
    if let Some(id) = policy.given("redirect_pool_id") {
        listeners::check_pool(listener, &change.tree.get(&POOL, id).ok_or_else(|| POOL.missing(id))?.row)?;
    }
    Ok(())
}

/// A request that names an action must name its target too, and one that names only a target implies the action.
fn action(given: &Value) -> Result<Option<&str>> {
    let mut named = TARGETS.into_iter().filter(|(_, field)| given.given(field).is_some());
    let Some(action) = given.given("action") else { return Ok(named.next().map(|(action, _)| action)) };
    if let Some((_, field)) = TARGETS.iter().find(|(owner, field)| *owner == action && given.given(field).is_none()) {
        refuse!(400, "Invalid L7 Policy arguments: {field} must not be None");
    }
    Ok(Some(action))
}

fn place(tree: &mut Tree, change: &Change, policy: &mut Node) -> Result<()> {
    let wanted = change.given.number("position").or(change.old.and_then(|old| old.number("position")));
    let position = renumber(tree, &policy.parent, Some((policy.id(), wanted.unwrap_or(u64::MAX))));
    policy.row.set("position", position);
    Ok(())
}

/// Closes the gaps among a listener's policies, but for one as near as can be to where `moved` wants to go. Returns that.
pub fn renumber(tree: &mut Tree, listener: &str, moved: Option<(&str, u64)>) -> u64 {
    let others = tree.children(&POLICY, listener).filter(|policy| moved.is_none_or(|(id, _)| id != policy.id()));
    let mut others: Vec<_> = others.map(|policy| (policy.row.number("position"), policy.id().to_owned())).collect();
    others.sort();
    let gap = moved.map_or(u64::MAX, |(_, wanted)| wanted).min(others.len() as u64 + 1);
    for (position, (_, id)) in (1..).filter(|position| *position != gap).zip(others) {
        tree.set(&id, "position", position);
    }
    gap
}
