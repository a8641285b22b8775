//! Reading, listing, creating, changing and deleting the objects of one kind.
//!
//! The reads give boxed futures. Otherwise the compiler checks their whole depth again at each of their many callers.

use std::{
    collections::{HashMap, HashSet},
    ops::Deref,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::{StreamExt, TryStreamExt, future::BoxFuture, stream};
use jiff::Timestamp;
use reqwest::Method;
use tokio::{sync::Semaphore, time::Instant};

use super::{
    call::Call,
    connection::Link,
    kind::{Id, Kind, Query},
    listing::{SharedListing, Snapshot},
    names::Names,
    pages::{self, Pages},
    parent::Above,
    stamp::Stamp,
};
use crate::{
    Locked,
    error::{Error, ErrorKind, Result},
    wait::Wait,
};

/// How many parents a listing goes through at once.
const CONCURRENT_PARENTS: usize = 10;
/// More reads of one kind than Terraform runs operations come from a fleet, and would wait for the pace. They share listings.
const CONCURRENT_READS: usize = 10;

/// What a run keeps about one kind, to save requests.
pub(super) struct Cache<K> {
    /// By the id of the parent, which is empty for a kind that has none.
    listings: Mutex<HashMap<String, Arc<SharedListing<K>>>>,
    pub names: Names<K>,
    direct_reads: Semaphore,
}

impl<K> Default for Cache<K> {
    fn default() -> Self {
        Self { listings: Mutex::default(), names: Names::default(), direct_reads: Semaphore::new(CONCURRENT_READS) }
    }
}

pub struct Collection<'a, K> {
    pub(super) link: &'a Link<'a>,
    /// `None` beneath a parent.
    cache: Option<&'a Cache<K>>,
    /// The path of the object that it lies beneath.
    parent: Option<[&'a str; 2]>,
}

impl<K> Clone for Collection<'_, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Copy for Collection<'_, K> {}

impl<'a, K> Deref for Collection<'a, K> {
    type Target = Link<'a>;

    fn deref(&self) -> &Link<'a> {
        self.link
    }
}

impl<'a, K: Kind> Collection<'a, K> {
    pub(super) fn new(link: &'a Link<'a>, cache: Option<&'a Cache<K>>) -> Self {
        Self { link, cache, parent: None }
    }

    /// The collection of another kind that lies beneath one of these objects.
    pub fn beneath<C: Kind>(self, id: &'a Id<K>) -> Collection<'a, C> {
        Collection { link: self.link, cache: None, parent: Some([K::LOCATION.path, id]) }
    }

    pub(super) fn names(self) -> Option<&'a Names<K>> {
        Some(&self.cache?.names)
    }

    pub fn forget_names(self) {
        self.names().inspect(|names| names.forget_answers());
    }

    pub(super) fn path(self) -> Vec<&'a str> {
        self.parent.into_iter().flatten().chain(K::LOCATION.path.split('/')).collect()
    }

    /// `parent` counts only for a kind that has a `PARENT`.
    pub(super) fn path_in<'b>(self, parent: &'b str) -> Vec<&'b str>
    where
        'a: 'b,
    {
        let above = K::PARENT.into_iter().flat_map(|kind| kind.location.path.split('/').chain([parent]));
        above.chain(self.path()).collect()
    }

    fn halves(id: &Id<K>) -> (&str, &str) {
        if K::PARENT.is_some() { id.halves() } else { ("", id) }
    }

    /// A call to one object, or to something beneath it.
    pub fn call_on(self, method: Method, id: &Id<K>, beneath: &[&str]) -> Call<'a> {
        let (parent, own) = Self::halves(id);
        self.link.call(K::LOCATION.service, method, &[&self.path_in(parent)[..], &[own], beneath].concat())
    }

    /// The finder: the only place that decides "gone", and only on the service's own word.
    pub fn get<'b>(self, id: &'b Id<K>) -> BoxFuture<'b, Result<Option<K>>>
    where
        'a: 'b,
    {
        Box::pin(async move {
            if let Some(parent) = K::PARENT.filter(|_| id.halves().0.is_empty()) {
                let (noun, above) = (K::LOCATION.noun, parent.location.noun);
                return Err(Error::invalid(format!(
                    "The id of a {noun} is that of its {above}, a slash, and its own; got {:?}.",
                    &**id
                )));
            }
            let permit = self.cache.map(|cache| cache.direct_reads.try_acquire());
            if matches!(permit, Some(Err(_))) && Self::can_list(id) {
                self.deadline.sleep(until_next_beat(self.now())).await?;
                if let Ok(Some(listed)) = self.listed_now(id).await {
                    return Ok(Some(listed));
                }
            }
            let holder = K::PARTS.and(id.split_once('/')).map(|(holder, _)| Id::new(holder));
            let reply = match self.call_on(Method::GET, holder.as_ref().unwrap_or(id), &[]).reply().await {
                Err(error) if is_not_found::<K>(&error) => return Ok(None),
                Err(error) if error.status() == Some(404) => {
                    return Err(
                        error.note(format!("This is not the service's own word that {} is gone.", id.labelled()))
                    );
                }
                reply => reply?,
            };
            if let Some(read) = K::PARTS {
                return Ok(pages::parts(&reply, read)?.into_iter().find(|part| part.id().eq_ignore_ascii_case(id)));
            }
            let object: K = pages::single(&reply, Self::halves(id).0)?;
            if !object.id().eq_ignore_ascii_case(id) {
                return Err(reply.malformed(format!("it shows {}", object.id().labelled())));
            }
            Ok((!object.is_gone()).then_some(object))
        })
    }

    /// Like `get`, but a refresh may take the object from a listing. A gap in that proves nothing.
    pub fn find<'b>(self, id: &'b Id<K>) -> BoxFuture<'b, Result<Option<K>>>
    where
        'a: 'b,
    {
        Box::pin(async move {
            let parent = Self::halves(id).0;
            if let Some(listed) = self.snapshot_in(parent).await.and_then(|listing| listing.get(id)) {
                return Ok(Some(listed));
            }
            let started = Instant::now();
            let object = self.get(id).await;
            self.shared_listing(parent).inspect(|listing| listing.note_direct_read(started.elapsed()));
            object
        })
    }

    pub(super) async fn snapshot(self) -> Option<Arc<Snapshot<K>>> {
        self.snapshot_in("").await
    }

    /// Tells a refresh that so many reads are to come, and gives the project's objects if that pays for a listing.
    pub async fn read_ahead(self, reads: usize) -> Option<Vec<K>> {
        self.cache?.listings.locked().entry(String::new()).or_default().expect(reads);
        Some(self.snapshot().await?.all())
    }

    fn shared_listing(self, parent: &str) -> Option<Arc<SharedListing<K>>> {
        let cache = self.cache.filter(|_| self.reads_in_bulk && K::PARENT.is_some() != parent.is_empty())?;
        Some(cache.listings.locked().entry(parent.to_owned()).or_default().clone())
    }

    async fn snapshot_in(self, parent: &str) -> Option<Arc<Snapshot<K>>> {
        self.shared_listing(parent)?.snapshot(self.link, &self.path_in(parent), self.project_filter().await.ok()?).await
    }

    /// For an object that the work at hand cannot do without.
    pub async fn existing(self, id: &Id<K>) -> Result<K> {
        self.find(id).await?.ok_or_else(|| Error::new(ErrorKind::NoSuchName, format!("There is no {}.", id.labelled())))
    }

    /// Every page.
    pub fn list(self, query: Query) -> BoxFuture<'a, Result<Vec<K>>> {
        Box::pin(async move {
            let Some(kind) = K::PARENT else { return self.list_in("", query).await };
            let (picked, query): (Query, Query) = query.into_iter().partition(|(name, _)| *name == kind.key);
            let parents = match picked.is_empty() {
                true => self.own_parents().await?,
                false => picked.into_iter().map(|(_, id)| id).collect(),
            };
            let list = |parent: String| {
                let query = query.clone();
                async move {
                    match self.list_in(&parent, query).await {
                        Err(error) if is_not_found::<K>(&error) => Ok(Vec::new()),
                        listed => listed,
                    }
                }
            };
            stream::iter(parents).map(list).buffered(CONCURRENT_PARENTS).try_concat().await
        })
    }

    async fn own_parents(self) -> Result<Vec<String>> {
        let (parents, session) = (Collection::<Above<K>>::new(self.link, None), self.session().await?);
        let mut all = parents.list_in("", parents.project_filter().await?).await?;
        all.retain(|parent| parent.project_id.as_ref().is_none_or(|project| *project == session.project_id));
        Ok(all.iter().map(|parent| parent.id.to_string()).collect())
    }

    async fn list_in(self, parent: &str, query: Query) -> Result<Vec<K>> {
        let mut pages = Pages::new(&self.path_in(parent), query);
        while !pages.complete {
            pages.fetch(self.link, None).await?;
        }
        Ok(pages.rows)
    }

    /// The living objects of this project alone.
    pub async fn list_own(self, query: Query) -> Result<Vec<K>> {
        let mut rows = match (self.list([query, self.project_filter().await?].concat()).await, K::LOCATION.extension) {
            (Err(error), Some(alias)) if error.status() == Some(404) && !self.has_extension(alias).await? => Vec::new(),
            (listed, _) => listed?,
        };
        let (session, mut seen) = (self.session().await?, HashSet::new());
        let is_own = |row: &K| row.origin().project_id.is_none_or(|project| project == session.project_id);
        rows.retain(|row| is_own(row) && !row.is_gone() && seen.insert(row.id().clone()));
        Ok(rows)
    }

    async fn project_filter(self) -> Result<Query> {
        Ok(match K::LOCATION.service.dialect().needs_project_filter && K::PARENT.is_none() {
            true => vec![("project_id", self.session().await?.project_id.clone())],
            false => Query::new(),
        })
    }

    pub async fn stamped(self, stamp: &Stamp) -> Result<Vec<K>> {
        self.stamped_among(Query::new(), stamp).await
    }

    pub async fn stamped_among(self, query: Query, stamp: &Stamp) -> Result<Vec<K>> {
        let mut rows = self.list_own([query, K::stamp_filter(stamp)].concat()).await?;
        rows.retain(|row| row.stamp().is_some_and(|found| found.marks_same_create(stamp)));
        Ok(rows)
    }

    /// The request that creates an object with these fields.
    pub fn create_call(self, fields: serde_json::Value) -> Call<'a> {
        self.link.call(K::LOCATION.service, Method::POST, &self.path()).json(K::LOCATION.wrap(fields))
    }

    /// The same for a kind that has a `PARENT`.
    pub fn create_call_in(self, parent: &str, fields: serde_json::Value) -> Call<'a> {
        let call = self.link.call(K::LOCATION.service, Method::POST, &self.path_in(parent));
        call.json(K::LOCATION.wrap(fields)).making(parent)
    }

    /// Sets fields, and waits until `shows` sees them.
    pub async fn update(
        self,
        id: &Id<K>,
        fields: serde_json::Value,
        shows: impl Fn(&K) -> bool + Send + Sync,
    ) -> Result<K> {
        self.change(id, self.update_call(id, fields), shows).await
    }

    pub fn update_call(self, id: &Id<K>, fields: serde_json::Value) -> Call<'a> {
        self.call_on(Method::PUT, id, &[]).json(K::LOCATION.wrap(fields))
    }

    /// Sends any write whose effect `shows` can see on the object, and waits until it does.
    pub async fn change(self, id: &Id<K>, call: Call<'_>, shows: impl Fn(&K) -> bool + Send + Sync) -> Result<K> {
        self.write(id, call, &shows).await?;
        Wait::on(id.labelled(), &self.deadline, || self.get(id)).until_reads_back("the change", shows).await
    }

    /// The same, with no wait.
    pub async fn write(self, id: &Id<K>, call: Call<'_>, shows: impl Fn(&K) -> bool + Send + Sync) -> Result<()> {
        let sent = call.done_if(|| async { Ok(self.get(id).await?.is_some_and(|object| shows(&object))) }).send().await;
        self.forget_names();
        sent
    }

    /// Sends a write that adds or removes one of Steady's labels. An object that is gone needs neither.
    pub(super) async fn write_label(self, id: &Id<K>, call: Call<'_>, label: &str, is_wanted: bool) -> Result<()> {
        match self.write(id, call, |object| object.has_label(label) == is_wanted).await {
            Err(missing) if missing.code() == Some(K::LOCATION.not_found) => Ok(()),
            written => written,
        }
    }

    /// Returns once the service has accepted it.
    pub async fn delete(self, id: &Id<K>) -> Result<()> {
        self.send_delete(self.delete_call(id)).await
    }

    pub fn delete_call(self, id: &'a Id<K>) -> Call<'a> {
        self.deleting(id, self.call_on(Method::DELETE, id, &[]))
    }

    /// Marks a call as a delete, which has taken effect once the object is gone or on its way.
    pub(super) fn deleting(self, id: &'a Id<K>, call: Call<'a>) -> Call<'a> {
        call.done_if(move || async move { Ok(self.get(id).await?.is_none_or(|object| object.is_being_deleted())) })
    }

    /// Takes "already gone" for success.
    pub async fn send_delete(self, call: Call<'_>) -> Result<()> {
        let sent = call.send().await;
        self.forget_names();
        sent.or_else(|error| if is_not_found::<K>(&error) { Ok(()) } else { Err(error) })
    }

    /// Until this has passed, a later read could take the new object for deleted.
    pub async fn wait_until_found(self, id: &Id<K>) -> Result<K> {
        Wait::on(id.labelled(), &self.deadline, || self.get(id)).until_found().await
    }
}

/// Reads that come at the pace are too far apart to meet by chance.
fn until_next_beat(now: Timestamp) -> Duration {
    const BEAT_MS: u64 = 250;
    Duration::from_millis(BEAT_MS - now.as_millisecond().unsigned_abs() % BEAT_MS)
}

fn is_not_found<K: Kind>(error: &Error) -> bool {
    let mut codes = [K::LOCATION.not_found].into_iter().chain(K::PARENT.map(|kind| kind.location.not_found));
    error.status() == Some(404) && codes.any(|code| error.code() == Some(code))
}

pub fn without_nulls(mut fields: serde_json::Value) -> serde_json::Value {
    if let Some(fields) = fields.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    fields
}
