//! What the listings of all services share: pages, links and filters.

use serde_json::{Value, json};

use super::call::Call;
use super::refusal::{Result, refuse};
use crate::sandbox::http::{Query, Reply};
use crate::sandbox::json::{Object, is_true};

pub const PAGING: [&str; 4] = ["limit", "marker", "sort_key", "sort_dir"];
pub const TAG_FILTERS: [&str; 4] = ["tags", "tags-any", "not-tags", "not-tags-any"];

pub trait Row {
    fn marker(&self) -> &str;
}

impl Row for Value {
    fn marker(&self) -> &str {
        self.text("id")
    }
}

pub struct Page {
    pub rows: Vec<Value>,
    /// The next page's query. As in OpenStack, a full page has one even when it is the last.
    pub next: Option<String>,
}

impl Page {
    /// The marker is looked up before the filter applies, so it may name a row that no longer matches.
    pub fn of<'a, T: Row + 'a>(
        call: &Call,
        rows: impl IntoIterator<Item = &'a T>,
        wanted: impl Fn(&T) -> bool,
        view: impl Fn(&T) -> Value,
    ) -> Result<Self> {
        let most = call.settings().page_size.get();
        let limit = match call.query().get("limit").map(str::parse) {
            None | Some(Ok(0)) => most,
            Some(Ok(limit)) => most.min(limit),
            Some(Err(_)) => refuse!(400, "limit must be an integer 0 or greater"),
        };
        let mut rows = rows.into_iter();
        if let Some(marker) = call.query().get("marker")
            && !rows.any(|row| row.marker() == marker)
        {
            refuse!(400, "marker [{marker}] not found");
        }
        let rows: Vec<_> = rows.filter(|row| wanted(row)).take(limit).collect();
        let next = rows.last().filter(|_| rows.len() == limit).map(|last| call.query().after(last.marker()));
        Ok(Self { rows: rows.into_iter().map(view).collect(), next })
    }

    /// `{"servers": [...], "servers_links": [...]}`
    pub fn reply(self, call: &Call, key: &str) -> Reply {
        let mut body = Value::from_iter([(key, self.rows)]);
        if let Some(next) = self.next {
            let href = format!("{}/{}?{next}", call.url, call.request.path.join("/"));
            body.set(&format!("{key}_links"), json!([{"rel": "next", "href": href}]));
        }
        Reply::json(200, body)
    }
}

/// An object's `links`, in Nova and Cinder.
pub fn links(root: &str, version: &str, path: &str) -> Value {
    json!([
        {"rel": "self", "href": format!("{root}/{version}/{path}")},
        {"rel": "bookmark", "href": format!("{root}/{path}")},
    ])
}

pub fn passes_tag_filters(query: &Query, has: impl Fn(&str) -> bool) -> bool {
    let given = |filter| query.get(filter).map(|_| query.all(filter).flat_map(|tags| tags.split(',')));
    given("tags").is_none_or(|mut tags| tags.all(&has))
        && given("tags-any").is_none_or(|mut tags| tags.any(&has))
        && given("not-tags").is_none_or(|mut tags| !tags.all(&has))
        && given("not-tags-any").is_none_or(|mut tags| !tags.any(&has))
}

/// Whether a field has the value that a filter spells.
pub fn equals(field: &Value, wanted: &str) -> bool {
    match field {
        Value::String(text) => text == wanted,
        Value::Bool(flag) => *flag == is_true(wanted),
        Value::Number(number) => number.as_u64() == wanted.parse().ok(),
        Value::Array(items) => items.iter().any(|item| equals(item, wanted)),
        // Such as `fixed_ips=ip_address=10.0.0.5`.
        Value::Object(_) => wanted.split_once('=').is_some_and(|(key, wanted)| equals(&field[key], wanted)),
        Value::Null => false,
    }
}

/// Whether a row passes the plain filters among `fields`.
pub fn passes(query: &Query, row: &Value, fields: &[&str]) -> bool {
    fields.iter().all(|field| query.get(field).is_none_or(|wanted| equals(&row[field], wanted)))
}

pub fn spans_projects(call: &Call) -> bool {
    call.caller().admin && call.query().get("all_tenants").is_some_and(|value| value.is_empty() || is_true(value))
}
