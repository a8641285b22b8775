//! The data sources `steady_project`, `steady_quota` and `steady_availability_zones`.

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;

use crate::{
    engine::{computed, model, optional, rules},
    error::{Error, Result},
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
        /// The id of the project's domain.
        domain_id: String = computed(),
        /// The name of the project's domain.
        domain_name: String = computed(),
        /// The user's id.
        user_id: String = computed(),
        /// The user's name.
        user_name: String = computed(),
        /// The id of the user's domain.
        user_domain_id: String = computed(),
        /// The name of the user's domain.
        user_domain_name: String = computed(),
        /// The names of the user's roles in the project.
        roles: BTreeSet<String> = computed(),
        /// The URL that Steady uses for each service that the cloud has: `compute`, `network`, `image`,
        /// `block-storage`, `load-balancer` and `dns`.
        endpoints: BTreeMap<String, String> = computed(),
        /// Keystone's catalog, with every service, region and interface.
        catalog: Vec<CatalogEntry> = computed(),
    }
}

model! {
    pub struct CatalogEntry {
        /// The service's id.
        id: String = computed(),
        /// Its name, such as `nova`.
        name: String = computed(),
        /// Its type, such as `compute`.
        r#type: String = computed(),
        /// Where it answers.
        endpoints: Vec<CatalogEndpoint> = computed(),
    }
}

model! {
    pub struct CatalogEndpoint {
        /// The endpoint's id.
        id: String = computed(),
        /// `public`, `internal` or `admin`.
        interface: String = computed(),
        /// Its region.
        region: String = computed(),
        /// The same, under Keystone's newer name.
        region_id: String = computed(),
        /// Its URL, as the catalog has it.
        url: String = computed(),
    }
}

#[async_trait]
impl Facts for Project {
    async fn read(op: &Operation<'_>, _: Self) -> Result<Self> {
        let (session, mut endpoints) = (op.session().await?, BTreeMap::new());
        for service in Service::ALL {
            endpoints.extend(op.url_of(service).await?.map(|url| (service.name().to_owned(), url)));
        }
        let catalog = session.catalog.0.iter().map(|entry| CatalogEntry {
            id: entry.id.clone().into(),
            name: entry.name.clone().into(),
            r#type: entry.r#type.clone().into(),
            endpoints: Vec::from_iter(entry.endpoints.iter().map(|listed| CatalogEndpoint {
                id: listed.id.clone().into(),
                interface: listed.interface.clone().into(),
                region: listed.region().to_owned().into(),
                region_id: listed.region().to_owned().into(),
                url: listed.url.clone().into(),
            }))
            .into(),
        });
        Ok(Self {
            id: session.project_id.clone().into(),
            name: session.project_name.clone().into(),
            domain_id: session.project_domain.id.clone().into(),
            domain_name: session.project_domain.name.clone().into(),
            user_domain_id: session.user_domain.id.clone().into(),
            user_domain_name: session.user_domain.name.clone().into(),
            user_id: session.user_id.clone().into(),
            user_name: session.user_name.clone().into(),
            roles: BTreeSet::from_iter(session.roles.clone()).into(),
            endpoints: endpoints.into(),
            catalog: Vec::from_iter(catalog).into(),
        })
    }
}

model! {
    /// The project's quotas. The keys are `servers`, `cores`, `ram` (in MiB), `server_groups`, `volumes`, `gigabytes`,
    /// `snapshots`, `images`,
    /// `addresses`, `networks`, `subnets`, `ports`, `routers`, `security_groups` and `security_group_rules`. One that the
    /// cloud lacks or hides is left out.
    pub struct Quotas {
        /// Defaults to the project that is signed in. An admin can name another project, and gets only its network quotas.
        project_id: String = optional().or_computed().rule(rules::not_empty()),
        /// The most that the project may have. -1 means any number.
        limits: BTreeMap<String, i64> = computed(),
        /// How much of each the project uses.
        used: BTreeMap<String, i64> = computed(),
    }
}

#[async_trait]
impl Facts for Quotas {
    async fn read(op: &Operation<'_>, config: Self) -> Result<Self> {
        let own = op.session().await?.project_id.clone();
        let project = config.project_id.as_option().unwrap_or_else(|| own.clone());
        let all = if project == own { op.all_quotas().await? } else { op.network_quotas(&project).await? };
        if project != own && all.is_empty() {
            return Err(
                Error::invalid("The cloud does not show this user the quotas of that project.").at("project_id")
            );
        }
        Ok(Self {
            project_id: project.into(),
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
    async fn read(op: &Operation<'_>, _: Self) -> Result<Self> {
        let sorted = async |service| -> Result<Vec<String>> {
            let zones = if op.has_service(service).await? { op.zones(service).await? } else { Vec::new() };
            Ok(BTreeSet::from_iter(zones).into_iter().collect())
        };
        let (names, volume_names) = tokio::try_join!(sorted(Service::Compute), sorted(Service::Volume))?;
        Ok(Self { names: names.into(), volume_names: volume_names.into() })
    }
}
