//! What the resources of a load balancer share.

pub mod arguments;
mod child;
mod fields;
mod lineage;

pub use child::{Child, InBalancer};
pub use fields::{Balanced, create_fields, keep_if_respelled, read, update};
pub use lineage::{Lineage, require_no_children};
