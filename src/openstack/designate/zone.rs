//! DNS zones.

use std::collections::BTreeMap;

use reqwest::Method;
use serde::{Deserialize, Serialize};

use super::{
    name,
    standard::{DesignateKind, Standard, stamp_filter},
};
use crate::{
    client::Occupancy,
    error::Result,
    openstack::{
        call::Call,
        collection::Collection,
        kind::{Id, Kind, Location, Origin, Query, is_uuid},
        service::Service,
        stamp::Stamp,
    },
};

#[derive(Clone, Deserialize, Serialize)]
pub struct Zone {
    id: Id<Self>,
    #[serde(flatten)]
    standard: Standard,
    pub email: Option<String>,
    masters: Option<Vec<String>>,
    attributes: Option<BTreeMap<String, String>>,
    pool_id: Option<String>,
    shared: Option<bool>,
}

impl Zone {
    pub const PRIMARY: &str = "PRIMARY";
    pub const SECONDARY: &str = "SECONDARY";

    /// Whether its records are copies of another server's.
    pub fn is_secondary(&self) -> bool {
        self.standard.r#type == Self::SECONDARY
    }
}

impl Kind for Zone {
    const LOCATION: Location =
        Location { not_found: "zone_not_found", ..Location::new(Service::Dns, "DNS zone", "zones", ["", "zones"]) };

    fn id(&self) -> &Id<Self> {
        &self.id
    }

    fn name(&self) -> Option<&str> {
        Some(&self.standard.name.absolute)
    }

    fn origin(&self) -> Origin<'_> {
        self.standard.origin()
    }

    fn steady_labels(&self) -> Vec<String> {
        self.standard.steady_labels()
    }

    fn is_shared(&self) -> bool {
        self.shared == Some(true)
    }

    fn is_being_deleted(&self) -> bool {
        self.standard.is_being_deleted()
    }

    fn is_healthy(&self) -> bool {
        !self.standard.has_failed()
    }

    fn name_filter(text: &str) -> Query {
        vec![("name", name::absolute(text))]
    }

    fn stamp_filter(stamp: &Stamp) -> Query {
        stamp_filter(stamp)
    }
}

impl DesignateKind for Zone {
    const UPDATE: Method = Method::PATCH;

    fn standard(&self) -> &Standard {
        &self.standard
    }
}

impl<'a> Collection<'a, Zone> {
    /// The zones of this name that the project can see, in any letter case.
    pub async fn called(self, text: &str) -> Result<Vec<Zone>> {
        self.usable_now(Zone::name_filter(text), |zone| zone.name() == Some(&name::absolute(text))).await
    }

    /// For an import. Designate answers an id that is no UUID with 400.
    pub async fn by_id_or_name(self, text: &str) -> Result<Option<Zone>> {
        if is_uuid(text) { self.look_up_id(text).await } else { self.resolve(&name::absolute(text)).await.map(Some) }
    }

    /// A zone that is being deleted keeps its name for a while, so the create waits for that one alone.
    pub fn zone_call(self, text: &'a str, fields: serde_json::Value) -> Call<'a> {
        self.create_call(fields).busy_if(409, move || async move {
            Ok(match self.called(text).await?.first().map(Zone::standard) {
                None => Occupancy::Idle,
                Some(holder) if holder.is_being_deleted() && !holder.has_failed() => Occupancy::Busy,
                Some(_) => Occupancy::Blocked,
            })
        })
    }
}
