//! The data sources `steady_project`, `steady_quota` and `steady_availability_zones`.

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;

use crate::{
    engine::{computed, model},
    error::Result,
    lifecycle::{Operation, data_source::Facts},
    openstack::Service,
};

model! {
    /// Who is signed in, and where.
    pub struct Project {
        /// The project's id.
        id: String = computed(),
        /// The project's name.
        name: String = computed(),
        /// The user's id.
        user_id: String = computed(),
        /// The user's name.
        user_name: String = computed(),
        /// The names of the user's roles in the project.
        roles: BTreeSet<String> = computed(),
        /// The URL that Steady uses for each service that the cloud has: `compute`, `network`, `image`,
        /// `block-storage`, `load-balancer` and `dns`.
        endpoints: BTreeMap<String, String> = computed(),
    }
}

#[async_trait]
impl Facts for Project {
    async fn read(op: &Operation<'_>) -> Result<Self> {
        let (session, mut endpoints) = (op.session().await?, BTreeMap::new());
        for service in Service::ALL {
            endpoints.extend(op.url_of(service).await?.map(|url| (service.name().to_owned(), url)));
        }
        Ok(Self {
            id: session.project_id.clone().into(),
            name: session.project_name.clone().into(),
            user_id: session.user_id.clone().into(),
            user_name: session.user_name.clone().into(),
            roles: BTreeSet::from_iter(session.roles.clone()).into(),
            endpoints: endpoints.into(),
        })
    }
}

model! {
    /// The project's quotas. The keys are `servers`, `cores`, `ram` (in MiB), `server_groups`, `volumes`, `gigabytes`,
    /// `snapshots`, `images`,
    /// `addresses`, `networks`, `subnets`, `ports`, `routers`, `security_groups` and `security_group_rules`. One that the
    /// cloud lacks or hides is left out.
    pub struct Quotas {
        /// The most that the project may have. -1 means any number.
        limits: BTreeMap<String, i64> = computed(),
        /// How much of each the project uses.
        used: BTreeMap<String, i64> = computed(),
    }
}

#[async_trait]
impl Facts for Quotas {
    async fn read(op: &Operation<'_>) -> Result<Self> {
        let all = op.all_quotas().await?;
        Ok(Self {
            limits: BTreeMap::from_iter(all.iter().map(|(name, usage)| (name.to_string(), usage.limit.unwrap_or(-1))))
                .into(),
            used: BTreeMap::from_iter(all.iter().map(|(name, usage)| (name.to_string(), usage.used))).into(),
        })
    }
}

model! {
    /// The availability zones, by name.
    pub struct Zones {
        /// Nova's zones, for servers.
        names: Vec<String> = computed(),
        /// Cinder's zones, for volumes. They can differ from Nova's.
        volume_names: Vec<String> = computed(),
    }
}

#[async_trait]
impl Facts for Zones {
    async fn read(op: &Operation<'_>) -> Result<Self> {
        let sorted = async |service| -> Result<Vec<String>> {
            let zones = if op.has_service(service).await? { op.zones(service).await? } else { Vec::new() };
            Ok(BTreeSet::from_iter(zones).into_iter().collect())
        };
        let (names, volume_names) = tokio::try_join!(sorted(Service::Compute), sorted(Service::Volume))?;
        Ok(Self { names: names.into(), volume_names: volume_names.into() })
    }
}
