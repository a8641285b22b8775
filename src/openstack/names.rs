//! Turns the names that users write into objects, asking the cloud once per run.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
};

use tokio::sync::OnceCell;
use uuid::Uuid;

use super::{Api, Id, Kind, Query, objects::Pages};
use crate::{
    Locked,
    error::{Error, ErrorKind, Result},
};

const MOST_CANDIDATES: usize = 20;

#[derive(PartialEq, Eq, Hash)]
enum Question {
    Listing(Query),
    Id(String),
}

type Answer<K> = Arc<OnceCell<Vec<K>>>;

struct Names<K> {
    answers: Mutex<HashMap<Question, Answer<K>>>,
    /// Names that this run plans to give to objects.
    promised: Mutex<HashSet<String>>,
}

impl<K> Default for Names<K> {
    fn default() -> Self {
        Self { answers: Mutex::default(), promised: Mutex::default() }
    }
}

impl Api<'_> {
    /// The one object that has this name or id.
    pub async fn resolve<K: Kind>(&self, text: &str) -> Result<K> {
        let looks_like_id = Uuid::try_parse(text).is_ok();
        if looks_like_id && let Some(object) = self.look_up_id(text).await? {
            return Ok(object);
        }
        let mut found = self.usable::<K>(K::name_filter(text)).await?;
        // A flavor's id may be any text.
        if let Some(object) = found.iter().find(|object| &**object.id() == text) {
            return Ok(object.clone());
        }
        found.retain(|object| object.name() == Some(text));
        let noun = K::COLLECTION.noun;
        if found.is_empty() {
            // Another provider may make it later in this run.
            self.forget_names::<K>();
            let message = format!("No {noun} has the name or id {text:?}.{}", self.candidates::<K>(text).await);
            return Err(Error::new(ErrorKind::NoSuchName, message));
        }
        only_one(found, &format!("{noun} named {text:?}"), "Use an id.")
    }

    /// How a configuration would name this object: by its name where that means nothing else.
    pub async fn spelling<K: Kind>(&self, id: &Id<K>) -> Result<String> {
        match self.look_up_id::<K>(id).await? {
            Some(object) => self.spelling_of(&object).await,
            None => Ok(id.to_string()),
        }
    }

    pub async fn spelling_of<K: Kind>(&self, object: &K) -> Result<String> {
        match object.name().filter(|name| !name.trim().is_empty()) {
            Some(name) if self.means(name, object.id()).await? => Ok(name.to_owned()),
            _ => Ok(object.id().to_string()),
        }
    }

    /// Every object of a kind that this project may refer to.
    pub async fn list_remembered<K: Kind>(&self) -> Result<Vec<K>> {
        self.usable(Query::new()).await
    }

    /// Whether `text` is this object's id, or a name that it alone has.
    pub async fn means<K: Kind>(&self, text: &str, id: &Id<K>) -> Result<bool> {
        if text == &**id {
            return Ok(true);
        }
        let found = self.usable::<K>(K::name_filter(text)).await?;
        let named: Vec<_> = found.iter().filter(|object| object.name() == Some(text)).map(Kind::id).collect();
        Ok(named == [id])
    }

    pub async fn look_up_id<K: Kind>(&self, id: &str) -> Result<Option<K>> {
        let read = async { Ok(self.get(&Id::new(id)).await?.into_iter().collect()) };
        Ok(self.remembered(Question::Id(id.to_owned()), read).await?.pop())
    }

    /// What this project may refer to, of the objects that the query lists.
    async fn usable<K: Kind>(&self, query: Query) -> Result<Vec<K>> {
        let rows = self.remembered(Question::Listing(query.clone()), self.list::<K>(query)).await?;
        self.without_foreign(rows).await
    }

    /// Says that the plan will give an object this name, so that other resources may use it already.
    pub fn promise<K: Kind>(&self, name: &str) {
        self.memory::<Names<K>>().promised.locked().insert(name.to_owned());
    }

    pub fn is_promised<K: Kind>(&self, name: &str) -> bool {
        self.memory::<Names<K>>().promised.locked().contains(name)
    }

    pub fn is_any_promised<K: Kind>(&self) -> bool {
        !self.memory::<Names<K>>().promised.locked().is_empty()
    }

    pub fn forget_names<K: Kind>(&self) {
        self.memory::<Names<K>>().answers.locked().clear();
    }

    async fn remembered<K: Kind>(
        &self,
        question: Question,
        ask: impl Future<Output = Result<Vec<K>>>,
    ) -> Result<Vec<K>> {
        let answer = self.memory::<Names<K>>().answers.locked().entry(question).or_default().clone();
        self.deadline.bound(answer.get_or_try_init(|| ask)).await?.cloned()
    }

    async fn without_foreign<K: Kind>(&self, mut rows: Vec<K>) -> Result<Vec<K>> {
        let session = self.session().await?;
        rows.retain(|row| !row.is_gone());
        rows.retain(|row| {
            row.is_shared() || row.origin().project_id.is_none_or(|project| project == session.project_id)
        });
        Ok(rows)
    }

    /// A sentence that offers the names there are, those most like `text` first.
    async fn candidates<K: Kind>(&self, text: &str) -> String {
        let mut pages = Pages::<K>::new(Query::new());
        let _only_a_courtesy = pages.fetch(self, Some(200)).await;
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
