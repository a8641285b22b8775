//! What one resource has asked of the cloud, and what came of it.
//!
//! A ledger has an entry for each object about which something is in doubt, and is empty when all is well.

mod book;
mod creating;
mod entry;
mod mark;
mod settling;
mod takeover;
mod tracked;

pub use book::{Ledger, OWN};
pub use creating::Order;
pub use entry::{Candidate, Entry, LISTING_LAG, Object, Proof, Search};
pub use mark::unmark_imported;
pub use settling::Twins;
pub use takeover::{Member, Unfinished};
pub use tracked::{Addresses, Servers, Slot, Slow, Snapshots, Tracked, Volumes, candidates, get, lookalikes};
