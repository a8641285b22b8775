//! Glance's images.

use serde::Deserialize;

use super::{Collection, Id, Kind, Query, Service};
use crate::wait::Status;

pub const BOOTABLE: Status = Status::named("active");

#[derive(Clone, Deserialize)]
pub struct Image {
    pub id: Id<Self>,
    pub name: Option<String>,
    pub status: Status,
    /// In GiB.
    pub min_disk: Option<i64>,
    /// In MiB.
    pub min_ram: Option<i64>,
    pub created_at: Option<String>,
}

impl Kind for Image {
    const COLLECTION: Collection = Collection {
        service: Service::Image,
        noun: "image",
        path: "images",
        detailed: false,
        one: "",
        many: "images",
        not_found: "",
    };

    fn id(&self) -> &Id<Self> {
        &self.id
    }

    fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Glance takes whatever comes before a colon for an operator.
    fn name_filter(name: &str) -> Query {
        vec![("name", if name.contains(':') { format!("eq:{name}") } else { name.to_owned() })]
    }
}
