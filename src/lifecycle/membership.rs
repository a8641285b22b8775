//! What sets the work on a member of a fleet apart from that on a server of its own.

use uuid::Uuid;

#[derive(Clone)]
pub struct Membership {
    /// The tag that each of the fleet's servers has.
    pub tag: String,
    /// Begins the key of a create that the fleet will recognise by it, and that so needs no mark. With none, the
    /// create leaves its mark on for the fleet to take off.
    pub key_stem: Option<[u8; 14]>,
}

impl Membership {
    /// Begins each such tag.
    pub const TAG: &str = "steady:fleet:";

    /// A new key that begins with `stem`.
    pub fn key(stem: [u8; 14]) -> Uuid {
        let mut key = Uuid::new_v4().into_bytes();
        key.iter_mut().zip(stem).for_each(|(byte, of_stem)| *byte = of_stem);
        Uuid::from_bytes(key)
    }
}
