//! Reading, listing, creating and deleting any kind of object.

use std::collections::{HashMap, HashSet};

use reqwest::Method;
use serde::Deserialize;
use serde_json::{json, value::RawValue};

use super::{Api, Call, Id, Kind, Query, Service, stamp::Stamp};
use crate::{
    client::Reply,
    error::{Error, ErrorKind, Result},
    wait::Wait,
};

/// No listing of one project comes near this.
const MOST_ROWS: usize = 200_000;

/// A listing in the making.
pub(super) struct Pages<K> {
    query: Query,
    pub rows: Vec<K>,
    markers: HashSet<String>,
    next: Option<String>,
    pub complete: bool,
}

impl<K: Kind> Pages<K> {
    pub fn new(query: Query) -> Self {
        Self { query, rows: Vec::new(), markers: HashSet::new(), next: None, complete: false }
    }

    /// Takes only the marker from a `next` link, so the token never follows one.
    pub async fn fetch(&mut self, api: &Api<'_>, limit: Option<usize>) -> Result<()> {
        let collection = K::COLLECTION;
        let path: &[&str] = if collection.detailed { &[collection.path, "detail"] } else { &[collection.path] };
        let reply = api
            .call(collection.service, Method::GET, path)
            .query(self.query.clone())
            .query(limit.map(|limit| ("limit", limit.to_string())))
            .query(self.next.take().map(|marker| ("marker", marker)))
            .reply()
            .await?;
        let page: Envelope = reply.json()?;
        let rows: Vec<&RawValue> = page.read(collection.many, &reply)?;
        for row in &rows {
            self.rows.push(parse(row, &reply)?);
        }
        let Some(link) = page.next_link(collection.many).filter(|_| !rows.is_empty()) else {
            self.complete = true;
            return Ok(());
        };
        let query = link.split_once('?').unwrap_or_default().1;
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

    fn next_link(&self, many: &str) -> Option<String> {
        #[derive(Deserialize)]
        struct Link {
            rel: String,
            href: String,
        }
        if let Some(glance_style) = self.0.get("next") {
            return serde_json::from_str(glance_style.get()).ok();
        }
        let links: Vec<Link> = serde_json::from_str(self.0.get(&format!("{many}_links"))?.get()).ok()?;
        links.into_iter().find(|link| link.rel == "next").map(|link| link.href)
    }
}

fn parse<K: Kind>(row: &RawValue, reply: &Reply) -> Result<K> {
    serde_json::from_str(row.get()).map_err(|reason| {
        let row: serde_json::Value = serde_json::from_str(row.get()).unwrap_or_default();
        if row.get("status").is_some_and(|status| status == "UNKNOWN") {
            return cell_is_down();
        }
        reply.malformed(format!("in one {}, {reason}", K::COLLECTION.noun))
    })
}

pub(super) fn cell_is_down() -> Error {
    Error::new(ErrorKind::Undecided, "A part of the cloud (a Nova cell) is down, and shows its servers as UNKNOWN.")
}

impl Api<'_> {
    /// A call to one object, or to something beneath it.
    pub fn call_on<K: Kind>(&self, method: Method, id: &Id<K>, beneath: &[&str]) -> Call<'_> {
        self.call(K::COLLECTION.service, method, &[&[K::COLLECTION.path, id], beneath].concat())
    }

    /// The finder: the only place that decides "gone", and only on the service's own word.
    pub async fn get<K: Kind>(&self, id: &Id<K>) -> Result<Option<K>> {
        let reply = match self.call_on(Method::GET, id, &[]).reply().await {
            Err(error) if is_not_found::<K>(&error) => return Ok(None),
            Err(error) if error.status() == Some(404) => {
                return Err(error.note(format!("This is not the service's own word that {} is gone.", id.labelled())));
            }
            reply => reply?,
        };
        let row = match K::COLLECTION.one {
            "" => reply.json()?,
            key => reply.json::<Envelope>()?.read(key, &reply)?,
        };
        let object: K = parse(row, &reply)?;
        if !object.id().eq_ignore_ascii_case(id) {
            return Err(reply.malformed(format!("it shows {}", object.id().labelled())));
        }
        Ok((!object.is_gone()).then_some(object))
    }

    /// For an object that the work at hand cannot do without.
    pub async fn existing<K: Kind>(&self, id: &Id<K>) -> Result<K> {
        self.find(id).await?.ok_or_else(|| Error::new(ErrorKind::NoSuchName, format!("There is no {}.", id.labelled())))
    }

    /// Every page.
    pub async fn list<K: Kind>(&self, query: Query) -> Result<Vec<K>> {
        let mut pages = Pages::new(query);
        while !pages.complete {
            pages.fetch(self, None).await?;
        }
        Ok(pages.rows)
    }

    /// The living objects of this project alone.
    pub async fn list_own<K: Kind>(&self, query: Query) -> Result<Vec<K>> {
        let mut rows = match self.list::<K>([query, self.project_filter::<K>().await?].concat()).await {
            Err(error) if error.status() == Some(404) && self.lacks_collection(&K::COLLECTION).await? => Vec::new(),
            listed => listed?,
        };
        let (session, mut seen) = (self.session().await?, HashSet::new());
        let is_own = |row: &K| row.origin().project_id.is_none_or(|project| project == session.project_id);
        rows.retain(|row| is_own(row) && !row.is_gone() && seen.insert(row.id().clone()));
        Ok(rows)
    }

    /// Neutron shows an admin every project's objects, unless told not to.
    pub(super) async fn project_filter<K: Kind>(&self) -> Result<Query> {
        Ok(match K::COLLECTION.service {
            Service::Network => vec![("project_id", self.session().await?.project_id.clone())],
            _ => Query::new(),
        })
    }

    pub async fn stamped<K: Kind>(&self, stamp: &Stamp) -> Result<Vec<K>> {
        let mut rows = self.list_own::<K>(K::stamp_filter(stamp)).await?;
        rows.retain(|row| row.origin().stamp.is_some_and(|found| found.marks_same_create(stamp)));
        Ok(rows)
    }

    /// The request that creates an object with these fields. Null fields are left out.
    pub fn create_call<K: Kind>(&self, fields: serde_json::Value) -> Call<'_> {
        let collection = K::COLLECTION;
        self.call(collection.service, Method::POST, &[collection.path])
            .json(json!({ collection.one: without_nulls(fields) }))
    }

    /// Sets fields, and waits until `shows` sees them.
    pub async fn update<K: Kind>(
        &self,
        id: &Id<K>,
        fields: serde_json::Value,
        shows: impl Fn(&K) -> bool + Send + Sync,
    ) -> Result<K> {
        self.change(id, self.update_call(id, fields), shows).await
    }

    pub fn update_call<K: Kind>(&self, id: &Id<K>, fields: serde_json::Value) -> Call<'_> {
        self.call_on(Method::PUT, id, &[]).json(json!({ K::COLLECTION.one: fields }))
    }

    /// Sends any write whose effect `shows` can see on the object, and waits until it does.
    pub async fn change<K: Kind>(
        &self,
        id: &Id<K>,
        call: Call<'_>,
        shows: impl Fn(&K) -> bool + Send + Sync,
    ) -> Result<K> {
        let shows = &shows;
        let sent = call.done_if(|| async { Ok(self.get(id).await?.is_some_and(|object| shows(&object))) }).send().await;
        self.forget_names::<K>();
        sent?;
        Wait::on(id.labelled(), &self.deadline, || self.get(id)).until_reads_back("the change", shows).await
    }

    /// For a kind that is gone as soon as its service says so. `in_use` are the typed codes that may pass.
    pub async fn delete<K: Kind>(&self, id: &Id<K>, in_use: &'static [&'static str]) -> Result<()> {
        let call = self.call_on(Method::DELETE, id, &[]).repeat_on(in_use);
        self.send_delete::<K>(call.done_if(|| async { Ok(self.get(id).await?.is_none()) })).await
    }

    /// Takes "already gone" for success.
    pub async fn send_delete<K: Kind>(&self, call: Call<'_>) -> Result<()> {
        let sent = call.send().await;
        self.forget_names::<K>();
        sent.or_else(|error| if is_not_found::<K>(&error) { Ok(()) } else { Err(error) })
    }

    /// Until this has passed, a later read could take the new object for deleted.
    pub async fn wait_until_found<K: Kind>(&self, id: &Id<K>) -> Result<K> {
        Wait::on(id.labelled(), &self.deadline, || self.get(id)).until_found().await
    }
}

fn is_not_found<K: Kind>(error: &Error) -> bool {
    // Glance has no typed codes, and Steady never takes its 404 as a reason to forget something.
    error.status() == Some(404)
        && (error.code() == Some(K::COLLECTION.not_found) || K::COLLECTION.service == Service::Image)
}

pub fn without_nulls(mut fields: serde_json::Value) -> serde_json::Value {
    if let Some(fields) = fields.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    fields
}
