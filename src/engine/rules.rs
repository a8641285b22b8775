//! Checks on one attribute's value. Each describes itself, for both the error and the docs.

use std::{ops::RangeInclusive, sync::Arc};

use super::Dynamic;

/// Gives the reason why a known value is refused.
type Check = dyn Fn(&Dynamic) -> Result<(), String> + Send + Sync;

#[derive(Clone)]
pub struct Rule {
    /// Completes the sentence "The value must …".
    pub demand: String,
    /// Set if the rule is about each element or key, and not the whole.
    pub each: Option<&'static str>,
    pub shown: Shown,
    check: Arc<Check>,
}

/// Where a reference page states a rule.
#[derive(Clone, Copy, PartialEq)]
pub enum Shown {
    /// For a rule that nobody can write the argument without, such as a list of choices.
    WithArgument,
    UnderLimits,
    Nowhere,
}

impl Rule {
    pub fn new(
        demand: impl Into<String>,
        check: impl Fn(&Dynamic) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        Self { demand: demand.into(), each: None, shown: Shown::UnderLimits, check: Arc::new(check) }
    }

    /// A rule for text, whose error quotes the text.
    pub fn text(demand: impl Into<String>, accepts: impl Fn(&str) -> bool + Send + Sync + 'static) -> Self {
        Self::new(demand, move |value| match value.as_text() {
            Some(text) if !accepts(text) => Err(format!("got {text:?}")),
            _ => Ok(()),
        })
    }

    pub fn shown(self, shown: Shown) -> Self {
        Self { shown, ..self }
    }

    pub(super) fn check(&self, value: &Dynamic) -> Result<(), String> {
        (self.check)(value)
    }

    /// Applies this rule to each element of a collection.
    pub fn for_each_element(self) -> Self {
        let shown = self.shown;
        let rule = Self::new(self.demand.clone(), move |value| match value {
            Dynamic::List(items) => items.iter().try_for_each(|item| self.check(item)),
            Dynamic::Map(entries) => entries
                .iter()
                .try_for_each(|(key, value)| self.check(value).map_err(|reason| format!("{reason} for {key:?}"))),
            _ => Ok(()),
        });
        Self { each: Some("element"), shown, ..rule }
    }

    pub fn for_each_key(self) -> Self {
        let shown = self.shown;
        let rule = Self::new(self.demand.clone(), move |value| match value {
            Dynamic::Map(entries) => entries.keys().try_for_each(|key| self.check(&key.as_str().into())),
            _ => Ok(()),
        });
        Self { each: Some("key"), shown, ..rule }
    }
}

fn counted(allowed: RangeInclusive<usize>, unit: &str, count: fn(&Dynamic) -> Option<usize>) -> Rule {
    let demand = match (allowed.start(), allowed.end()) {
        (0, most) => format!("have at most {most} {unit}"),
        (least, most) => format!("have {least} to {most} {unit}"),
    };
    Rule::new(demand, move |value| match count(value) {
        Some(count) if !allowed.contains(&count) => Err(format!("got {count}")),
        _ => Ok(()),
    })
}

pub fn characters(allowed: RangeInclusive<usize>) -> Rule {
    counted(allowed, "characters", |value| Some(value.as_text()?.chars().count()))
}

pub fn bytes(allowed: RangeInclusive<usize>) -> Rule {
    counted(allowed, "bytes", |value| Some(value.as_text()?.len()))
}

pub fn elements(allowed: RangeInclusive<usize>) -> Rule {
    counted(allowed, "elements", |value| match value {
        Dynamic::List(items) => Some(items.len()),
        Dynamic::Map(entries) => Some(entries.len()),
        _ => None,
    })
}

pub fn between(least: f64, most: f64) -> Rule {
    Rule::new(format!("be from {least} to {most}"), move |value| match value.as_number() {
        Some(number) if !(least..=most).contains(&number) => Err(format!("got {number}")),
        _ => Ok(()),
    })
}

pub fn one_of(choices: &'static [&'static str]) -> Rule {
    choice(choices, |choice, text| choice == text)
}

pub fn one_of_in_any_case(choices: &'static [&'static str]) -> Rule {
    choice(choices, str::eq_ignore_ascii_case)
}

fn choice(choices: &'static [&'static str], is_same: fn(&str, &str) -> bool) -> Rule {
    let demand = format!("be one of `{}`", choices.join("`, `"));
    Rule::text(demand, move |text| choices.iter().any(|choice| is_same(choice, text))).shown(Shown::WithArgument)
}

pub fn not_empty() -> Rule {
    Rule::text("be more than white space", |text| !text.trim().is_empty()).shown(Shown::Nowhere)
}

pub fn ip_address() -> Rule {
    Rule::text("be an IP address", |text| text.parse::<std::net::IpAddr>().is_ok())
}
