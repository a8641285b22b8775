//! Designate's listings: short pages, and filters that ignore case and take wildcards.

use regex::RegexBuilder;
use serde_json::{Value, json};

use crate::sandbox::cloud::call::Call;
use crate::sandbox::cloud::listing::PAGING;
use crate::sandbox::cloud::refusal::{Refusal, Result, refuse};
use crate::sandbox::http::Reply;
use crate::sandbox::json::Object;

const USUAL_PAGE: usize = 20;

/// One page of `rows`, the oldest first.
pub fn page(call: &Call, key: &str, mut rows: Vec<&Value>, filters: &[&str]) -> Result<Reply> {
    let query = call.query();
    let limit = match query.get("limit").map(|limit| (limit, limit.parse())) {
        None => USUAL_PAGE,
        Some(("max", _)) => call.settings().page_size.get(),
        Some((_, Ok(limit @ 1..))) => limit,
        Some(_) => refuse!(400, invalid_limit, "limit should be an integer between 1 and 1000"),
    };
    rows.sort_by_key(|row| place(row));
    let marker = query.get("marker").map(|marker| {
        let row = rows.iter().find(|row| row["id"] == marker).map(|row| place(row));
        row.ok_or_else(|| Refusal::typed(400, "marker_not_found", format!("Marker {marker} could not be found")))
    });
    let marker = marker.transpose()?;
    for field in query.keys().filter(|field| !PAGING.contains(field)) {
        if !filters.contains(&field) {
            refuse!(400, "Invalid filters {field}");
        }
        let pattern = regex::escape(query.get(field).unwrap_or_default()).replace(r"\*", ".*");
        let pattern = RegexBuilder::new(&format!("(?s)^{pattern}$")).case_insensitive(true).build();
        let pattern = pattern.map_err(|_| Refusal::new(400, format!("Invalid filters {field}")))?;
        rows.retain(|row| pattern.is_match(&row[field].as_str().map_or_else(|| row[field].to_string(), String::from)));
    }
    let total = rows.len();
    let rows = Vec::from_iter(rows.into_iter().filter(|row| Some(place(row)) > marker).take(limit).cloned());
    let own = format!("{}/{}", call.url, call.request.path.join("/"));
    let mut links = json!({"self": own});
    if let Some(last) = rows.last().filter(|_| rows.len() == limit) {
        links.set("next", format!("{own}?{}", query.after(last.text("id"))));
    }
    let mut body = json!({"links": links, "metadata": {"total_count": total}});
    body.set(key, rows);
    Ok(Reply::json(200, body))
}

fn place(row: &Value) -> (&str, &str) {
    (row.text("created_at"), row.text("id"))
}
