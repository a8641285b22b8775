//! Routes, which Neutron keeps in a router or a subnet and gives no ids.

use std::net::IpAddr;

use ipnet::IpNet;
use serde::Deserialize;

use super::subnet::{Route, parse_prefix};
use crate::openstack::kind::{Id, Kind, Location, Origin, Parts};

pub trait RouteHolder: Kind {
    /// What messages call one of its routes.
    const ROUTE: &'static str;

    fn routes(&self) -> &[Route];
}

#[derive(Clone, Deserialize)]
#[serde(bound = "")]
pub struct HeldRoute<H> {
    id: Id<Self>,
    pub holder: Id<H>,
    project_id: Option<String>,
    /// As Neutron spells it, which a removal has to repeat.
    pub route: Route,
}

impl<H: RouteHolder> HeldRoute<H> {
    pub fn id_of(holder: &Id<H>, destination: IpNet, next_hop: IpAddr) -> Id<Self> {
        Id::new(format!("{holder}/{destination}/{next_hop}"))
    }

    fn all_in(holder: &str) -> serde_json::Result<Vec<Self>> {
        let holder: H = serde_json::from_str(holder)?;
        let part = |route: &Route| {
            Some(Self {
                id: Self::id_of(holder.id(), parse_prefix(&route.destination)?, route.nexthop.parse().ok()?),
                holder: holder.id().clone(),
                project_id: holder.origin().project_id.map(Into::into),
                route: route.clone(),
            })
        };
        Ok(holder.routes().iter().filter_map(part).collect())
    }
}

impl<H: RouteHolder> Kind for HeldRoute<H> {
    const LOCATION: Location = Location { noun: H::ROUTE, ..H::LOCATION };
    const PARTS: Option<Parts<Self>> = Some(Self::all_in);

    fn id(&self) -> &Id<Self> {
        &self.id
    }

    fn name(&self) -> Option<&str> {
        None
    }

    fn origin(&self) -> Origin<'_> {
        Origin { project_id: self.project_id.as_deref(), ..Origin::default() }
    }
}
