//! The record sets of a zone.

use reqwest::Method;
use serde::{Deserialize, Serialize};

use super::{
    name,
    standard::{DesignateKind, Standard, stamp_filter},
    zone::Zone,
};
use crate::{
    client::Occupancy,
    error::Result,
    openstack::{
        collection::Collection,
        kind::Parent,
        kind::{Id, Kind, Location, Origin, Query},
        service::Service,
        stamp::Stamp,
    },
};

#[derive(Clone, Deserialize, Serialize)]
pub struct RecordSet {
    id: Id<Self>,
    #[serde(flatten)]
    standard: Standard,
    pub zone_id: Id<Zone>,
    records: Vec<String>,
}

impl RecordSet {
    /// The query that keeps a listing to one zone.
    pub fn in_zone(zone: &str) -> Query {
        vec![("zone_id", zone.to_owned())]
    }

    /// Whether it comes and goes with its zone, and no client may change it.
    pub fn is_part_of(&self, zone: &Zone) -> bool {
        zone.is_secondary()
            || self.standard.r#type == "SOA"
            || self.standard.r#type == "NS" && self.name() == zone.name()
    }

    /// Such as `www.example.com. A`.
    pub fn title(&self) -> String {
        format!("{} {}", self.standard.name.absolute, self.standard.r#type)
    }
}

impl Kind for RecordSet {
    const LOCATION: Location = Location {
        not_found: "recordset_not_found",
        ..Location::new(Service::Dns, "DNS record set", "recordsets", ["", "recordsets"])
    };
    const PARENT: Option<Parent<Self>> = Some(Parent::of::<Zone>("zone_id", |set| &mut set.id));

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

    fn is_being_deleted(&self) -> bool {
        self.standard.is_being_deleted()
    }

    fn is_healthy(&self) -> bool {
        !self.standard.has_failed()
    }

    fn name_filter(text: &str) -> Query {
        Zone::name_filter(text)
    }

    fn stamp_filter(stamp: &Stamp) -> Query {
        stamp_filter(stamp)
    }
}

impl DesignateKind for RecordSet {
    const UPDATE: Method = Method::PUT;

    fn standard(&self) -> &Standard {
        &self.standard
    }
}

impl Collection<'_, RecordSet> {
    /// The zone's record sets of this name, whoever made them.
    pub async fn called_in(self, zone: &str, text: &str) -> Result<Vec<RecordSet>> {
        let mut sets = self.list([RecordSet::in_zone(zone), RecordSet::name_filter(text)].concat()).await?;
        // The filter takes a wildcard's star for any text.
        sets.retain(|set| set.name() == Some(&name::absolute(text)));
        Ok(sets)
    }

    /// A zone that is being deleted refuses this, and then takes the record set with it.
    pub async fn begin_deleting_set(self, id: &Id<RecordSet>) -> Result<()> {
        let (zones, zone) = (Collection::<Zone>::new(self.link, None), Id::new(id.halves().0));
        let occupancy = || async {
            let is_stuck = |zone: Zone| !zone.is_being_deleted() || !zone.is_healthy();
            Ok(if zones.get(&zone).await?.is_some_and(is_stuck) { Occupancy::Blocked } else { Occupancy::Busy })
        };
        self.send_delete(self.delete_call(id).busy_if(400, occupancy)).await
    }
}
