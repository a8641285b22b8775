//! A resource or a data source that moves.

use super::{catalog::Target, demand::Demand, syntax::Block};
use crate::lifecycle::migration::table::Reads;

pub struct Subject<'a> {
    pub address: String,
    /// The block's own, unless another block of Steady's type has that.
    pub name: String,
    pub target: &'a Target,
    pub count: Count,
    pub reads: Reads,
    pub demand: Demand,
    /// Steady's arguments that another resource would fight over.
    pub shared: Vec<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Count {
    One,
    List,
    Map,
}

impl Count {
    pub fn of(block: &Block) -> Self {
        match (block.get("count"), block.get("for_each")) {
            (Some(_), _) => Self::List,
            (_, Some(_)) => Self::Map,
            _ => Self::One,
        }
    }
}

impl Subject<'_> {
    pub fn new_address(&self) -> String {
        format!("{}{}.{}", if self.target.is_data { "data." } else { "" }, self.target.name, self.name)
    }
}
