//! Key pairs. They belong to a user, not to a project.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use md5::{Digest, Md5};
use serde_json::{Value, json};

use super::schema;
use crate::sandbox::clock::Moment;
use crate::sandbox::cloud::call::Call;
use crate::sandbox::cloud::refusal::{Refusal, Result, refuse};
use crate::sandbox::cloud::region::Region;
use crate::sandbox::http::Reply;
use crate::sandbox::json::Object;

const FIELDS: &[(&str, u32)] = &[("name", 1), ("public_key", 1), ("type", 2), ("user_id", 10)];

fn key(user: &str, name: &str) -> String {
    format!("{user}/{name}")
}

pub fn named_in(region: &Region, call: &Call, request: &Value) -> Result<Option<String>> {
    match request.given("key_name") {
        Some(name) if region.key_pairs.get(&key(call.caller().user, name)).is_none() => {
            refuse!(400, "Invalid key_name provided.")
        }
        name => Ok(name.map(Into::into)),
    }
}

pub fn handle(region: &mut Region, call: &Call, path: &[&str]) -> Result<Reply> {
    let user = owner(call, call.query().get("user_id"))?;
    match (call.method(), path) {
        ("POST", []) => create(region, call),
        ("GET", []) => {
            let own = region.key_pairs.all().filter(|pair| pair["user_id"] == user);
            let rows = own.map(|pair| json!({"keypair": summary(call, pair, &[])}));
            Ok(Reply::wrapped(200, "keypairs", rows.collect::<Value>()))
        }
        ("GET" | "DELETE", [name]) => match region.key_pairs.get(&key(user, name)) {
            None => refuse!(404, "Keypair {name} not found for user {user}"),
            Some(pair) if call.method() == "GET" => Ok(Reply::wrapped(200, "keypair", view(pair))),
            Some(_) => {
                region.key_pairs.remove(&key(user, name));
                Ok(Reply::empty(if call.version >= 2 { 204 } else { 202 }))
            }
        },
        _ => Err(Refusal::no_such_path()),
    }
}

fn owner<'a>(call: &Call, named: Option<&'a str>) -> Result<&'a str> {
    let user = named.filter(|user| call.version >= 10 && !user.is_empty()).unwrap_or(call.caller().user);
    if user != call.caller().user && !call.caller().admin {
        refuse!(403, "Policy doesn't allow os_compute_api:os-keypairs:show to be performed.");
    }
    Ok(user)
}

fn create(region: &mut Region, call: &Call) -> Result<Reply> {
    let request = call.body("keypair")?;
    schema::check_fields(call, "keypair", &request, FIELDS)?;
    let (user, name) = (owner(call, request.given("user_id"))?, schema::name(&request)?);
    let marks = if call.version >= 92 { "_- @." } else { "_- " };
    if !name.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c)) {
        refuse!(400, "Keypair data is invalid: Keypair name contains unsafe characters");
    }
    let Some(public_key) = request.given("public_key") else {
        return Err(schema::invalid("keypair", "'public_key' is a required property"));
    };
    let Some(fingerprint) = fingerprint(public_key) else {
        refuse!(400, "Keypair data is invalid: failed to generate fingerprint")
    };
    if region.key_pairs.get(&key(user, &name)).is_some() {
        refuse!(409, "Key pair '{name}' already exists.");
    }
    let pair = json!({
        "id": key(user, &name), "serial": region.key_pairs.all().count() + 1, "name": name, "user_id": user,
        "public_key": public_key, "fingerprint": fingerprint, "type": "ssh", "created_at": region.now.naive(),
        "updated_at": null, "deleted": false, "deleted_at": null,
    });
    let reply =
        Reply::wrapped(if call.version >= 2 { 201 } else { 200 }, "keypair", summary(call, &pair, &["user_id"]));
    region.key_pairs.put(pair);
    Ok(reply)
}

/// An OpenSSH public key's data starts with the length and the name of its algorithm.
fn fingerprint(public_key: &str) -> Option<String> {
    let mut words = public_key.split_whitespace();
    let (algorithm, data) = (words.next()?, STANDARD.decode(words.next()?).ok()?);
    let pairs = Md5::digest(&data).into_iter().map(|byte| format!("{byte:02x}"));
    data.get(4..)?.starts_with(algorithm.as_bytes()).then(|| pairs.collect::<Vec<_>>().join(":"))
}

fn summary(call: &Call, pair: &Value, more: &[&str]) -> Value {
    let fields = ["name", "public_key", "fingerprint", "type"].iter().chain(more);
    fields.filter(|field| **field != "type" || call.version >= 2).map(|field| (*field, pair[field].clone())).collect()
}

pub fn view(pair: &Value) -> Value {
    let mut view = pair.clone();
    view.set("id", pair["serial"].clone());
    view.unset("serial");
    view
}
