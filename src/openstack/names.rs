//! What one run remembers about the names of one kind of object.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
};

use tokio::sync::OnceCell;

use super::{
    gathering::Gathering,
    kind::{Id, Query},
};
use crate::{Locked, error::Result};

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Question {
    Listing(Query),
    Id(String),
}

type Answer<K> = Arc<OnceCell<Vec<K>>>;

pub(super) struct Names<K> {
    answers: Mutex<HashMap<Question, Answer<K>>>,
    pub gathering: Gathering<K>,
    /// Names that this run plans to give to objects.
    pub promised: Mutex<HashSet<String>>,
    /// Names that this run has given, which a listing may not show yet.
    pub given: Mutex<HashMap<String, Id<K>>>,
}

impl<K> Default for Names<K> {
    fn default() -> Self {
        Self {
            answers: Mutex::default(),
            gathering: Gathering::default(),
            promised: Mutex::default(),
            given: Mutex::default(),
        }
    }
}

impl<K: Clone> Names<K> {
    /// Asks once for all concurrent callers.
    pub async fn answer(&self, question: Question, ask: impl Future<Output = Result<Vec<K>>>) -> Result<Vec<K>> {
        let answer = self.answers.locked().entry(question).or_default().clone();
        answer.get_or_try_init(|| ask).await.cloned()
    }

    pub fn forget_answers(&self) {
        self.answers.locked().clear();
    }
}
