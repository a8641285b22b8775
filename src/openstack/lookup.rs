//! Turns the names that users write into objects, asking the cloud once per run.

use std::sync::Arc;

use super::{
    collection::Collection,
    kind::{Id, Kind, Query, is_uuid},
    names::Question,
    pages::Pages,
};
use crate::{
    Locked,
    error::{Error, ErrorKind, Result},
};

const MOST_CANDIDATES: usize = 20;

impl<K: Kind> Collection<'_, K> {
    /// The one object that has this name or id.
    pub async fn resolve(self, text: &str) -> Result<K> {
        if is_uuid(text)
            && let Some(object) = self.look_up_id(text).await?
        {
            return Ok(object);
        }
        // A flavor's id may be any text.
        if let Some(object) = self.usable(K::name_filter(text)).await?.into_iter().find(|object| object.id().is(text)) {
            return Ok(object);
        }
        let (found, noun) = (self.named(text).await?, K::LOCATION.noun);
        if found.is_empty() {
            // Another provider may make it later in this run.
            self.forget_names();
            let message = format!("No {noun} has the name or id {text:?}.{}", self.candidates(text).await);
            return Err(Error::new(ErrorKind::NoSuchName, message));
        }
        only_one(found, &format!("{noun} named {text:?}"), "Use an id.")
    }

    /// The objects of this name that the project may refer to.
    pub async fn named(self, name: &str) -> Result<Vec<K>> {
        let has_name = |object: &K| object.name() == Some(name);
        let mut found = Vec::from_iter(self.usable(K::name_filter(name)).await?.into_iter().filter(has_name));
        let given = self.names().and_then(|names| names.given.locked().get(name).cloned());
        match (found.is_empty(), given, K::hidden_filter()) {
            (true, Some(id), _) => found.extend(self.look_up_id(&id).await?),
            (true, None, Some(hidden)) => found = self.usable([K::name_filter(name), hidden].concat()).await?,
            _ => {}
        }
        found.retain(has_name);
        Ok(found)
    }

    /// The project's own objects, with those that an ordinary listing leaves out.
    pub async fn list_own_and_hidden(self, query: Query) -> Result<Vec<K>> {
        let Some(hidden) = K::hidden_filter() else { return self.list_own(query).await };
        let (mut all, hidden) =
            tokio::try_join!(self.list_own(query.clone()), self.list_own([query, hidden].concat()))?;
        all.retain(|shown| hidden.iter().all(|other| other.id() != shown.id()));
        Ok([all, hidden].concat())
    }

    /// How a configuration would name this object: by its name where that means nothing else.
    pub async fn spelling(self, id: &Id<K>) -> Result<String> {
        match self.look_up_id(id).await? {
            Some(object) => self.spelling_of(&object).await,
            None => Ok(id.to_string()),
        }
    }

    pub async fn spelling_of(self, object: &K) -> Result<String> {
        match object.name().filter(|name| !name.trim().is_empty()) {
            Some(name) if self.means(name, object.id()).await? => Ok(name.to_owned()),
            _ => Ok(object.id().to_string()),
        }
    }

    /// Whether `text` is this object's id, or a name that it alone has.
    pub async fn means(self, text: &str, id: &Id<K>) -> Result<bool> {
        Ok(id.is(text) || self.named(text).await?.iter().map(Kind::id).eq([id]))
    }

    pub async fn look_up_id(self, id: &str) -> Result<Option<K>> {
        let read = async { Ok(self.get(&Id::new(id)).await?.into_iter().collect()) };
        Ok(self.remembered(Question::Id(id.to_owned()), read).await?.pop())
    }

    /// What this project may refer to, of the objects that the query lists.
    pub async fn usable(self, query: Query) -> Result<Vec<K>> {
        let rows = self.remembered(Question::Listing(query.clone()), self.list(query)).await?;
        self.without_foreign(rows).await
    }

    /// Like `usable`, but never from an earlier listing, and only those that `wanted` picks.
    pub async fn usable_now(self, query: Query, wanted: impl Fn(&K) -> bool) -> Result<Vec<K>> {
        let takes_alternatives = K::LOCATION.service.dialect().takes_alternatives;
        let rows = self.together(query, takes_alternatives, |all| self.list(all)).await?;
        self.without_foreign(rows.iter().filter(|row| wanted(row)).cloned().collect()).await
    }

    /// Shares `read` with the operations that ask the same at this moment.
    pub(super) async fn together<F: Future<Output = Result<Vec<K>>>>(
        self,
        query: Query,
        takes_alternatives: bool,
        read: impl FnOnce(Query) -> F,
    ) -> Result<Arc<Vec<K>>> {
        let Some(names) = self.names() else { return read(query).await.map(Arc::new) };
        // Those that wait for the sign-in then go on together.
        self.session().await?;
        self.deadline.bound(names.gathering.list(query, takes_alternatives, read)).await?
    }

    /// Like `get`, but where the service can list by id, lookups share a listing. A gap in that proves nothing.
    pub async fn get_now(self, id: &Id<K>) -> Result<Option<K>> {
        match self.listed_now(id).await? {
            Some(listed) => Ok(Some(listed)),
            None => self.get(id).await,
        }
    }

    pub(super) fn can_list(id: &Id<K>) -> bool {
        K::LOCATION.service.dialect().takes_alternatives && K::PARTS.is_none() && is_uuid(id)
    }

    pub(super) async fn listed_now(self, id: &Id<K>) -> Result<Option<K>> {
        if !Self::can_list(id) {
            return Ok(None);
        }
        Ok(self.usable_now(vec![("id", id.to_string())], |row| row.id() == id).await?.pop())
    }

    /// Says that the plan will give an object this name, so that other resources may use it already.
    pub fn promise(self, name: &str) {
        self.names().map(|names| names.promised.locked().insert(name.to_owned()));
    }

    pub fn is_promised(self, name: &str) -> bool {
        self.names().is_some_and(|names| names.promised.locked().contains(name))
    }

    pub fn is_any_promised(self) -> bool {
        self.names().is_some_and(|names| !names.promised.locked().is_empty())
    }

    /// Says that this run has given an object this name.
    pub fn remember_name(self, name: &str, id: Id<K>) {
        self.names().map(|names| names.given.locked().insert(name.to_owned(), id));
    }

    pub(super) async fn remembered(
        self,
        question: Question,
        ask: impl Future<Output = Result<Vec<K>>>,
    ) -> Result<Vec<K>> {
        match self.names() {
            Some(names) => self.deadline.bound(names.answer(question, ask)).await?,
            None => ask.await,
        }
    }

    async fn without_foreign(self, mut rows: Vec<K>) -> Result<Vec<K>> {
        let session = self.session().await?;
        rows.retain(|row| !row.is_gone());
        rows.retain(|row| {
            row.is_shared() || row.origin().project_id.is_none_or(|project| project == session.project_id)
        });
        Ok(rows)
    }

    /// A sentence that offers the names there are, those most like `text` first.
    pub async fn candidates(self, text: &str) -> String {
        let mut pages = Pages::<K>::new(&self.path(), Query::new());
        let _only_a_courtesy = pages.fetch(&self, Some(200)).await;
        let rows = self.without_foreign(pages.rows).await.unwrap_or_default();
        let mut names: Vec<_> = rows.iter().filter_map(Kind::name).filter(|name| !name.is_empty()).collect();
        let text = text.to_lowercase();
        let likeness = |name: &str| name.to_lowercase().chars().zip(text.chars()).take_while(|(a, b)| a == b).count();
        names.sort_by_cached_key(|name| (std::cmp::Reverse(likeness(name)), *name));
        names.dedup();
        if names.is_empty() { String::new() } else { format!(" Candidates: {}.", shortlist(names)) }
    }
}

/// `what` completes "There is more than one …".
pub fn only_one<K: Kind>(mut found: Vec<K>, what: &str, advice: &str) -> Result<K> {
    match (found.pop(), found.is_empty()) {
        (Some(only), true) => Ok(only),
        (None, _) => Err(Error::new(ErrorKind::NoSuchName, format!("There is no {what}. {advice}"))),
        (Some(last), false) => {
            let candidates = found.iter().chain([&last]).map(|object| match object.name() {
                Some(name) if !name.is_empty() => format!("{name} ({})", object.id()),
                _ => object.id().to_string(),
            });
            let candidates = shortlist(candidates.collect());
            Err(Error::invalid(format!(
                "There is more than one {what}, so the choice is ambiguous: {candidates}. {advice}"
            )))
        }
    }
}

fn shortlist<T: AsRef<str>>(names: Vec<T>) -> String {
    let shown = names.iter().take(MOST_CANDIDATES).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if names.len() > MOST_CANDIDATES { format!("{shown} and more") } else { shown }
}
