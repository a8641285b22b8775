//! Reads a listing page by page, and the objects in any reply.

use std::collections::{HashMap, HashSet};

use reqwest::Method;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    connection::Link,
    kind::{Kind, Parts, Query},
};
use crate::{
    client::Reply,
    error::{Error, ErrorKind, Result},
};

/// No listing of one project comes near this.
const MOST_ROWS: usize = 200_000;

/// A listing in the making.
pub(super) struct Pages<K> {
    path: Vec<String>,
    /// The id of the object that they lie beneath.
    parent: String,
    query: Query,
    pub rows: Vec<K>,
    markers: HashSet<String>,
    next: Option<String>,
    pub complete: bool,
}

impl<K: Kind> Pages<K> {
    pub fn new(path: &[&str], query: Query) -> Self {
        let parent = path.iter().rev().nth(1).copied().unwrap_or_default().to_owned();
        let path = path.iter().copied().chain(K::LOCATION.detailed.then_some("detail")).map(Into::into).collect();
        Self { path, parent, query, rows: Vec::new(), markers: HashSet::new(), next: None, complete: false }
    }

    /// Takes only the marker from a `next` link, so the token never follows one.
    pub async fn fetch(&mut self, link: &Link<'_>, limit: Option<usize>) -> Result<()> {
        let (location, path) = (K::LOCATION, Vec::from_iter(self.path.iter().map(String::as_str)));
        let limit = location.service.dialect().full_page.map(Into::into).or(limit.map(|limit| limit.to_string()));
        let reply = link
            .call(location.service, Method::GET, &path)
            .query(self.query.clone())
            .query(limit.map(|limit| ("limit", limit)))
            .query(self.next.take().map(|marker| ("marker", marker)))
            .reply()
            .await?;
        let page: Envelope = reply.json()?;
        let rows: Vec<&RawValue> = page.read(location.many, &reply)?;
        for row in &rows {
            match K::PARTS {
                Some(read) => self.rows.extend(read(row.get()).map_err(|reason| reply.malformed(reason.to_string()))?),
                None => self.rows.push(parse(row, &self.parent, &reply)?),
            }
        }
        let next = location.service.dialect().paging.next_link(location.many, |key| Some(page.0.get(key)?.get()));
        let Some(next) = next.filter(|_| !rows.is_empty()) else {
            self.complete = true;
            return Ok(());
        };
        let query = next.split_once('?').unwrap_or_default().1;
        let marker = url::form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "marker");
        let marker = marker.ok_or_else(|| reply.malformed("its `next` link has no marker"))?.1.into_owned();
        if !self.markers.insert(marker.clone()) {
            return Err(reply.malformed("its pages go round in a loop"));
        }
        if self.rows.len() > MOST_ROWS {
            return Err(reply.malformed(format!("it goes on beyond {MOST_ROWS} rows")));
        }
        self.next = Some(marker);
        Ok(())
    }
}

/// The outer object of a reply, with its members left unparsed.
#[derive(Deserialize)]
struct Envelope<'a>(#[serde(borrow)] HashMap<String, &'a RawValue>);

impl<'a> Envelope<'a> {
    fn read<T: Deserialize<'a>>(&self, key: &str, reply: &Reply) -> Result<T> {
        let member = self.0.get(key).ok_or_else(|| reply.malformed(format!("it has no `{key}`")))?;
        serde_json::from_str(member.get()).map_err(|reason| reply.malformed(format!("in `{key}`, {reason}")))
    }
}

/// The object in the reply to a direct read.
pub(super) fn single<K: Kind>(reply: &Reply, parent: &str) -> Result<K> {
    let row = match K::LOCATION.one {
        "" => reply.json()?,
        key => reply.json::<Envelope>()?.read(key, reply)?,
    };
    parse(row, parent, reply)
}

/// The objects inside the one in the reply to a direct read.
pub(super) fn parts<K: Kind>(reply: &Reply, read: Parts<K>) -> Result<Vec<K>> {
    let row: &RawValue = reply.json::<Envelope>()?.read(K::LOCATION.one, reply)?;
    read(row.get()).map_err(|reason| reply.malformed(reason.to_string()))
}

fn parse<K: Kind>(row: &RawValue, parent: &str, reply: &Reply) -> Result<K> {
    let mut object = serde_json::from_str(row.get()).map_err(|reason| {
        let row: serde_json::Value = serde_json::from_str(row.get()).unwrap_or_default();
        if row.get("status").is_some_and(|status| status == "UNKNOWN") {
            return cell_is_down();
        }
        reply.malformed(format!("in one {}, {reason}", K::LOCATION.noun))
    })?;
    K::PARENT.inspect(|kind| kind.place(&mut object, parent));
    Ok(object)
}

pub(super) fn cell_is_down() -> Error {
    Error::new(ErrorKind::Undecided, "A part of the cloud (a Nova cell) is down, and shows its servers as UNKNOWN.")
}
