//! What sets the work on a member of a fleet apart from that on a server of its own.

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
}
