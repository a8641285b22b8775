//! Octavia: load balancers, and what lies in them.

mod batch;
mod entity;
mod kinds;
mod lock;

pub use batch::{Batches, Enlisted, Sent};
pub use entity::{Entity, Shape};
pub use kinds::{Listener, LoadBalancer, Member, Monitor, Policy, Pool, Rule, shapes};
