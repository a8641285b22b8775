//! Listings, whose filters ignore letter case and whose links drop the filters.

use serde_json::{Value, json};

use super::kind::Kind;
use super::tree::Node;
use super::{Octavia, authorize};
use crate::sandbox::cloud::call::Call;
use crate::sandbox::cloud::listing::{PAGING, TAG_FILTERS, equals, passes_tag_filters};
use crate::sandbox::cloud::refusal::{Result, refuse};
use crate::sandbox::http::Reply;
use crate::sandbox::json::Object;

const STANDARD_FILTERS: [&str; 7] =
    ["id", "project_id", "admin_state_up", "provisioning_status", "operating_status", "created_at", "updated_at"];

impl Octavia {
    pub(super) fn list(&self, kind: &Kind, call: &Call, parent: Option<&str>) -> Result<Reply> {
        let (query, caller) = (call.query(), call.caller());
        if let Some((id, (above, _))) = parent.zip(kind.parent) {
            self.find(above, caller, id)?;
        }
        authorize(caller, query.get("project_id").unwrap_or(caller.project))?;
        let filters = filters(kind, call)?;
        let limit = limit(call)?;
        let after = match query.get("marker").map(|id| (id, self.lookup(kind, id))) {
            Some((id, Err(_))) => refuse!(400, "Supplied pagination marker '{id}' is not valid."),
            Some((_, Ok((_, marker)))) => Some(rank(marker)),
            None => None,
        };
        let is_wanted = |node: &Node| {
            let has_tag = |tag: &str| node.row.strings("tags").any(|held| held.to_lowercase() == tag.to_lowercase());
            caller.may_touch(node.row.text("project_id"))
                && parent.is_none_or(|parent| parent == node.parent)
                && Some(rank(node)) > after
                && passes_tag_filters(query, has_tag)
                && filters.iter().all(|(field, wanted)| passes(node, field, wanted))
        };
        let mut page: Vec<_> = self.live(kind).filter(|(_, node)| is_wanted(node)).collect();
        page.sort_by_key(|(_, node)| rank(node));
        page.truncate(limit);

        let link = |rel: &str, marker: &Node, tail: &str| {
            let path = call.request.path.join("/");
            json!({"rel": rel, "href": format!("{}/{path}?limit={limit}&marker={}{tail}", call.url, marker.id())})
        };
        let previous =
            page.first().filter(|_| after.is_some()).map(|(_, first)| link("previous", first, "&page_reverse=True"));
        let next = page.last().filter(|_| page.len() == limit).map(|(_, last)| link("next", last, ""));
        let rows: Value =
            page.iter().map(|(tree, node)| chosen_fields(call, tree.view(node, call.settings()))).collect();
        let mut body = Value::from_iter([(kind.plural, rows)]);
        body.set(&format!("{}_links", kind.plural), previous.into_iter().chain(next).collect::<Value>());
        Ok(Reply::json(200, body))
    }
}

pub fn chosen_fields(call: &Call, mut row: Value) -> Value {
    if call.query().get("fields").is_some() {
        row.keep(|field| call.query().all("fields").any(|chosen| chosen == field));
    }
    row
}

fn rank(node: &Node) -> (&str, &str) {
    (node.row.text("created_at"), node.id())
}

fn limit(call: &Call) -> Result<usize> {
    let most = call.settings().page_size.get();
    match call.query().get("limit").map(|text| (text, text.parse::<usize>())) {
        None | Some((_, Ok(0))) => Ok(most),
        Some((_, Ok(limit))) => Ok(limit.min(most)),
        Some((text, Err(_))) => refuse!(400, "Supplied pagination limit '{text}' is not valid."),
    }
}

fn filters<'a>(kind: &Kind, call: &'a Call) -> Result<Vec<(&'a str, &'a str)>> {
    let is_filter = |key: &&str| *key != "fields" && !PAGING.contains(key) && !TAG_FILTERS.contains(key);
    let filter = |key: &'a str| {
        let field = if key == "load_balancer_id" { "loadbalancer_id" } else { key };
        // A pool does not record its listener.
        let is_stored =
            kind.fields.iter().any(|known| known.0 == field) && (kind.singular, field) != ("pool", "listener_id");
        if !is_stored && !STANDARD_FILTERS.contains(&field) {
            refuse!(400, "One or more arguments are either duplicate or invalid");
        }
        Ok((field, call.query().get(key).unwrap_or_default()))
    };
    call.query().keys().filter(is_filter).map(filter).collect()
}

fn passes(node: &Node, field: &str, wanted: &str) -> bool {
    match &node.row[field] {
        _ if field == "loadbalancer_id" => node.parent.eq_ignore_ascii_case(wanted),
        Value::String(text) => text.to_lowercase() == wanted.to_lowercase(),
        other => equals(other, wanted),
    }
}
