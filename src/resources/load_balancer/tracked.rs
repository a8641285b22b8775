//! A load balancer as the ledger sees it.

use async_trait::async_trait;

use crate::{
    error::Result,
    ledger::{Candidate, Slow, Tracked, candidates, lookalikes},
    openstack::{
        Id, Kind, Services,
        octavia::LoadBalancer,
        stamp::{Stamp, UNFINISHED},
    },
};

pub struct Balancers;

#[async_trait]
impl Tracked for Balancers {
    fn noun(&self) -> &'static str {
        LoadBalancer::LOCATION.noun
    }

    async fn candidates(&self, cloud: &Services<'_>, stamp: &Stamp) -> Result<Vec<Candidate>> {
        cloud.load_balancers().stamped(stamp).await.map(candidates)
    }

    async fn lookalikes(&self, cloud: &Services<'_>, name: &str) -> Result<Vec<Candidate>> {
        lookalikes::<LoadBalancer>(cloud, name).await
    }

    async fn delete(&self, cloud: &Services<'_>, id: &str) -> Result<()> {
        cloud.load_balancers().delete_whole(&Id::new(id), false).await
    }
}

#[async_trait]
impl Slow for Balancers {
    /// One in ERROR cannot lose its mark, and is never adopted either, so here it counts as having none.
    async fn get(&self, cloud: &Services<'_>, id: &str) -> Result<Option<Candidate>> {
        let mut found = candidates(Vec::from_iter(cloud.load_balancers().get(&Id::new(id)).await?)).pop();
        found
            .iter_mut()
            .filter(|each| !each.is_healthy)
            .for_each(|each| each.labels.retain(|label| label != UNFINISHED));
        Ok(found)
    }

    async fn unfinished(&self, cloud: &Services<'_>) -> Result<Vec<Candidate>> {
        cloud.load_balancers().list_own(vec![("tags", UNFINISHED.to_owned())]).await.map(candidates)
    }

    async fn set_label(&self, cloud: &Services<'_>, id: &str, label: &str, is_wanted: bool) -> Result<()> {
        cloud.load_balancers().set_label(&Id::new(id), label, is_wanted).await
    }
}
