//! The keys in the stamps of what an update builds. A killed run saves nothing, so each key says by itself which
//! fleet and member its objects are for.

use jiff::Timestamp;
use sha1::{Digest, Sha1};
use uuid::Uuid;

use crate::lifecycle::Membership;

/// Between the making of a key and the last object that is made with it. A later one is someone's copy.
const BUILD_MINUTES: u32 = 15;
const MINUTE_MASK: u32 = 0xff_ffff;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FleetId(pub Uuid);

/// What a key tells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Birth {
    pub index: usize,
    fingerprint: [u8; 3],
    minute: u32,
}

fn minute(time: Timestamp) -> u32 {
    (time.as_second() / 60) as u32 & MINUTE_MASK
}

fn fingerprint(hidden: &str) -> [u8; 3] {
    let [a, b, c, ..]: [u8; 20] = Sha1::digest(hidden).into();
    [a, b, c]
}

impl FleetId {
    pub fn tag(self) -> String {
        format!("{}{}", Membership::TAG, self.0)
    }

    pub fn from_tag(tag: &str) -> Option<Self> {
        tag.strip_prefix(Membership::TAG)?.parse().ok().map(Self)
    }

    /// All of a key but its random end. `hidden` stands for the arguments that the cloud does not reveal.
    pub fn key_stem(self, index: usize, hidden: &str, now: Timestamp) -> [u8; 14] {
        let ([a, b, c, d, e, f, ..], [g, h]) = (self.0.into_bytes(), (index as u16).to_be_bytes());
        let ([i, j, k], [_, l, m, n]) = (fingerprint(hidden), minute(now).to_be_bytes());
        [a, b, c, d, e, f, g, h, i, j, k, l, m, n]
    }

    /// `None` for a key that is not this fleet's.
    pub fn birth(self, key: Uuid) -> Option<Birth> {
        let [a, b, c, d, e, f, g, h, i, j, k, l, m, n, ..] = key.into_bytes();
        self.0.as_bytes().starts_with(&[a, b, c, d, e, f]).then(|| Birth {
            index: u16::from_be_bytes([g, h]).into(),
            fingerprint: [i, j, k],
            minute: u32::from_be_bytes([0, l, m, n]),
        })
    }
}

impl Birth {
    pub fn was_with(self, hidden: &str) -> bool {
        self.fingerprint == fingerprint(hidden)
    }

    /// Allows a minute for services whose clocks differ.
    pub fn may_have_made(self, created_at: Option<Timestamp>) -> bool {
        created_at.is_none_or(|time| (minute(time) + 1).wrapping_sub(self.minute) & MINUTE_MASK <= BUILD_MINUTES)
    }
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_key_gives_its_member_back_to_its_own_fleet_alone(
            [own, other] in any::<[u128; 2]>(),
            index in 0..5000usize,
            hidden in ".*",
            second in 0..4_000_000_000i64,
        ) {
            let (fleet, now) = (FleetId(Uuid::from_u128(own)), Timestamp::from_second(second)?);
            let key = Uuid::from_slice(&[&fleet.key_stem(index, &hidden, now)[..], &[7, 7]].concat())?;
            let birth = fleet.birth(key).unwrap();
            prop_assert_eq!((birth.index, FleetId(Uuid::from_u128(other)).birth(key)), (index, None));
            prop_assert!(birth.was_with(&hidden) && !birth.was_with(&(hidden + "x")));
            let after = |minutes| birth.may_have_made(Some(now + SignedDuration::from_mins(minutes)));
            prop_assert_eq!([-2, 0, 10, 20].map(after), [false, true, true, false]);
        }
    }
}
