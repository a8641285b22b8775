//! The arguments by which a data source or a list picks objects.

use crate::{
    engine::{Attribute, Dynamic, Field, optional, rules::Rule},
    openstack::{Id, Kind, Query},
};

type Predicate<'a, K> = Box<dyn Fn(&K) -> bool + Send + Sync + 'a>;
type Condition<K> = dyn Fn(&Dynamic) -> Predicate<'static, K> + Send + Sync;

enum Test<K> {
    /// The argument must be the object's own value, which a data source also reports.
    Equals(Box<dyn Fn(&K) -> Dynamic + Send + Sync>),
    Holds(Box<Condition<K>>),
}

pub struct Filter<K> {
    pub(super) attribute: Attribute,
    test: Test<K>,
    /// The query parameter that shortens the listing.
    parameter: Option<&'static str>,
    /// Gives the cloud's spelling of a text that people write in several ways.
    spelling: Option<fn(&str) -> String>,
}

impl<K: Kind> Filter<K> {
    /// Picks the objects for which `read` gives the argument's value or, of a collection, all its elements.
    pub fn new<T: Field + 'static>(name: &'static str, description: &'static str, read: fn(&K) -> Option<T>) -> Self {
        Self::of::<T>(name, description, Test::Equals(Box::new(move |object| T::write_value(&read(object).into()))))
    }

    /// Picks the objects that pass the test which `prepare` makes of the argument's value.
    pub fn condition<T: Field + 'static, P: Fn(&K) -> bool + Send + Sync + 'static>(
        name: &'static str,
        description: &'static str,
        prepare: fn(T) -> P,
    ) -> Self {
        let condition = move |wanted: &Dynamic| -> Predicate<'static, K> {
            let accepts = T::read(wanted).map(prepare);
            Box::new(move |object| accepts.as_ref().is_some_and(|accepts| accepts(object)))
        };
        Self::of::<T>(name, description, Test::Holds(Box::new(condition)))
    }

    fn of<T: Field>(name: &'static str, description: &'static str, test: Test<K>) -> Self {
        Self {
            attribute: Attribute { name, description, kind: T::kind(), ..optional() },
            test,
            parameter: None,
            spelling: None,
        }
    }

    pub fn rule(self, rule: Rule) -> Self {
        Self { attribute: self.attribute.rule(rule), ..self }
    }

    /// As an argument of a data source that finds one object.
    pub(super) fn into_argument(self) -> Attribute {
        if matches!(self.test, Test::Equals(_)) { self.attribute.or_computed() } else { self.attribute }
    }

    pub fn name() -> Self {
        Self::new("name", "Its exact name.", |object| Some(object.name().unwrap_or_default().to_owned()))
    }

    pub fn tags() -> Self {
        Self::new("tags", "Matches only what has all of these tags.", |object| Some(object.tags()))
    }

    pub fn sent_as(self, parameter: &'static str) -> Self {
        Self { parameter: Some(parameter), ..self }
    }

    pub fn spelled_by(self, spelling: fn(&str) -> String) -> Self {
        Self { spelling: Some(spelling), ..self }
    }

    pub(super) fn value(&self, object: &K) -> Dynamic {
        if let Test::Equals(read) = &self.test { read(object) } else { Dynamic::Null }
    }

    pub(super) fn query(&self, config: &Dynamic) -> Query {
        match (self.attribute.name, self.parameter, config.get(self.attribute.name).as_text()) {
            ("name", _, Some(name)) if !name.is_empty() => K::name_filter(name),
            (_, Some(parameter), Some(text)) => vec![(parameter, Id::<K>::new(text).to_string())],
            _ => Query::new(),
        }
    }

    /// `None` if the argument is left out.
    fn predicate<'a>(&'a self, config: &'a Dynamic) -> Option<Predicate<'a, K>> {
        match (config.get(self.attribute.name), &self.test) {
            (Dynamic::Null, _) => None,
            (wanted, Test::Holds(condition)) => Some(condition(wanted)),
            (wanted, Test::Equals(read)) => Some(Box::new(move |object| self.agrees(wanted, read(object)))),
        }
    }

    fn agrees(&self, wanted: &Dynamic, held: Dynamic) -> bool {
        match (wanted, held) {
            (Dynamic::Map(wanted), held) => wanted.iter().all(|(key, value)| held.get(key) == value),
            (Dynamic::List(wanted), Dynamic::List(held)) => wanted.iter().all(|each| held.contains(each)),
            (Dynamic::Text(wanted), Dynamic::Text(held)) if self.attribute.name != "name" => {
                wanted.eq_ignore_ascii_case(&held)
            }
            (wanted, held) => *wanted == held,
        }
    }
}

/// `config`, with each filter's text as the cloud spells it.
pub(super) fn respelled<K>(filters: &[Filter<K>], config: &Dynamic) -> Dynamic {
    let mut respelled = config.clone();
    for Filter { attribute, spelling, .. } in filters {
        if let Some((spell, text)) = spelling.zip(config.get(attribute.name).as_text()) {
            respelled.set(attribute.name, Dynamic::Text(spell(text)));
        }
    }
    respelled
}

/// The test of all the filters that `config` sets. It is made once for a whole listing.
pub(super) fn picker<'a, K: Kind>(filters: &'a [Filter<K>], config: &'a Dynamic) -> impl Fn(&K) -> bool + 'a {
    let predicates = Vec::from_iter(filters.iter().filter_map(|filter| filter.predicate(config)));
    move |object| predicates.iter().all(|accepts| accepts(object))
}
