//! The mark that a create request carries, by which Steady finds its own work on any cloud.

use std::fmt;

use uuid::Uuid;

pub const PREFIX: &str = "steady:";
const OWNER_PREFIX: &str = "steady:owner:";

/// What fits into one of Nova's tags, and into one word of a description.
pub const OWNER_FORM: &str = "be 1 to 40 letters, digits, dots, dashes and underscores";

pub fn is_owner_label(text: &str) -> bool {
    (1..=40).contains(&text.len())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-".contains(letter))
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stamp {
    pub key: Uuid,
    /// Set on an object that belongs to the server with this key.
    pub part: Option<Part>,
    pub owner: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Address,
    BootVolume,
}

impl Part {
    fn suffix(self) -> &'static str {
        match self {
            Self::Address => ":address",
            Self::BootVolume => ":boot",
        }
    }
}

impl Stamp {
    pub fn for_part(self, part: Part) -> Self {
        Self { part: Some(part), ..self }
    }

    /// The owner's label may have changed since.
    pub fn marks_same_create(&self, other: &Self) -> bool {
        (self.key, self.part) == (other.key, other.part)
    }

    /// The stamp, then the owner's label: as Nova's tags, or as words in a text.
    pub fn words(&self) -> Vec<String> {
        std::iter::once(self.to_string())
            .chain(self.owner.iter().map(|owner| format!("{OWNER_PREFIX}{owner}")))
            .collect()
    }

    pub fn among<'a>(words: impl Iterator<Item = &'a str> + Clone) -> Option<Self> {
        let (key, part) = words.clone().find_map(|word| {
            let (key, suffix) = word.strip_prefix(PREFIX)?.split_at_checked(uuid::fmt::Hyphenated::LENGTH)?;
            let part = [Part::Address, Part::BootVolume].into_iter().find(|part| part.suffix() == suffix);
            (part.is_some() || suffix.is_empty()).then_some((key.parse().ok()?, part))
        })?;
        Some(Self { key, part, owner: words.filter_map(|word| word.strip_prefix(OWNER_PREFIX)).map(Into::into).next() })
    }

    /// A description that ends in the stamp, if there is one.
    pub fn join(text: &str, stamp: Option<&Self>) -> String {
        match stamp.map(|stamp| stamp.words().join(" ")) {
            None => text.to_owned(),
            Some(words) if text.is_empty() => words,
            Some(words) => format!("{text} {words}"),
        }
    }

    /// The user's part of a description, and its stamp. People may have typed more after the stamp.
    pub fn split(description: &str) -> (String, Option<Self>) {
        let Some(stamp) = Self::among(description.rsplit(' ')) else { return (description.to_owned(), None) };
        let own_words = stamp.words();
        let text: Vec<_> = description.split(' ').filter(|word| !own_words.iter().any(|own| own == word)).collect();
        (text.join(" "), Some(stamp))
    }
}

impl fmt::Display for Stamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{PREFIX}{}{}", self.key, self.part.map(Part::suffix).unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use proptest::{option, prelude::*, sample::select};

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_description_gives_back_its_text_and_its_stamp(
            text in "( |steady:|é|\n|[a-z]){0,12}",
            key in any::<u128>(),
            part in option::of(select(&[Part::Address, Part::BootVolume][..])),
            owner in option::of("[a-z0-9.-]{1,8}"),
        ) {
            let stamp = Stamp { key: Uuid::from_u128(key), part, owner };
            prop_assert_eq!(Stamp::split(&Stamp::join(&text, Some(&stamp))), (text.clone(), Some(stamp)));
            prop_assert_eq!(Stamp::split(&text), (text, None));
        }
    }
}
