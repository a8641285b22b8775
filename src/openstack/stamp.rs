//! The labels that Steady writes on an object for itself. The stamp among them lets it find its own work on any cloud.

use std::fmt;

use uuid::Uuid;

pub const PREFIX: &str = "steady:";
const OWNER: &str = "steady:owner:";
/// On the first object of a slow create, until that is handed to Terraform.
pub const UNFINISHED: &str = "steady:unfinished";
/// Overrules [`UNFINISHED`] on a server that is in no state to lose a tag.
pub const KEPT: &str = "steady:kept";
/// Begins the label by which a run takes over an unfinished object.
pub const CLAIM: &str = "steady:claim:";

/// Ends the stamp of a volume that its server has let go of, so that no later entry takes it.
pub const LET_GO: &str = "released";

/// What fits into one of Nova's tags, and into one word of a description.
pub const OWNER_FORM: &str = "be 1 to 40 letters, digits, dots, dashes and underscores";

pub fn is_owner_label(text: &str) -> bool {
    (1..=40).contains(&text.len())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-".contains(letter))
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stamp {
    pub key: Uuid,
    /// On an object that belongs to the resource with this key, its name in that resource's ledger.
    pub part: Option<String>,
    pub owner: Option<String>,
}

impl Stamp {
    pub fn for_part(self, part: &str) -> Self {
        Self { part: Some(part.to_owned()), ..self }
    }

    /// Whether the object was made for a server, which has not let go of it.
    pub fn marks_companion(&self) -> bool {
        self.part.as_ref().is_some_and(|part| part != LET_GO)
    }

    /// The owner's label may have changed since.
    pub fn marks_same_create(&self, other: &Self) -> bool {
        (self.key, &self.part) == (other.key, &other.part)
    }

    /// The stamp, then the owner's label: as Nova's tags, or as words in a text.
    pub fn labels(&self) -> Vec<String> {
        std::iter::once(self.to_string()).chain(self.owner.iter().map(|owner| format!("{OWNER}{owner}"))).collect()
    }

    pub fn among(labels: &[String]) -> Option<Self> {
        let stamp = labels.iter().rev().find_map(|label| Self::parse(label))?;
        Some(Self { owner: labels.iter().find_map(|label| label.strip_prefix(OWNER)).map(Into::into), ..stamp })
    }

    fn parse(label: &str) -> Option<Self> {
        let (key, suffix) = label.strip_prefix(PREFIX)?.split_at_checked(uuid::fmt::Hyphenated::LENGTH)?;
        let part = if suffix.is_empty() { None } else { Some(suffix.strip_prefix(':')?.to_owned()) };
        Some(Self { key: key.parse().ok()?, part, owner: None })
    }
}

impl fmt::Display for Stamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{PREFIX}{}", self.key)?;
        self.part.iter().try_for_each(|part| write!(formatter, ":{part}"))
    }
}

pub fn is_steady_label(label: &str) -> bool {
    [UNFINISHED, KEPT].contains(&label)
        || label.starts_with(OWNER)
        || label.starts_with(CLAIM)
        || Stamp::parse(label).is_some()
}

/// A text that ends in Steady's labels.
pub fn join(text: &str, labels: &[String]) -> String {
    let text = Some(text).filter(|text| !text.is_empty());
    Vec::from_iter(text.into_iter().chain(labels.iter().map(String::as_str))).join(" ")
}

/// The user's part of a text, and Steady's labels. People may have typed more after those.
pub fn split(text: &str) -> (String, Vec<String>) {
    let (own, users): (Vec<_>, Vec<_>) = text.split(' ').partition(|label| is_steady_label(label));
    (users.join(" "), own.into_iter().map(Into::into).collect())
}

#[cfg(test)]
mod tests {
    use proptest::{option, prelude::*};

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_description_gives_back_its_text_and_its_stamp(
            text in "( |steady:|é|\n|[a-z]){0,12}",
            key in any::<u128>(),
            part in option::of("[a-z0-9]{1,8}"),
            owner in option::of("[a-z0-9.-]{1,8}"),
            mark in option::of(Just(UNFINISHED.to_owned())),
        ) {
            let stamp = Stamp { key: Uuid::from_u128(key), part, owner };
            let labels = Vec::from_iter(stamp.labels().into_iter().chain(mark));
            prop_assert_eq!(split(&join(&text, &labels)), (text.clone(), labels.clone()));
            prop_assert_eq!(Stamp::among(&labels), Some(stamp));
            prop_assert_eq!(split(&text), (text, Vec::new()));
        }
    }
}
