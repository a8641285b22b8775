//! A project's quotas, which each service reports in its own way.

use std::collections::BTreeMap;

use reqwest::Method;
use serde_json::Value;

use super::{connection::Link, kind::Query, service::Service};
use crate::error::Result;

/// One thing that a service counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quota {
    pub name: &'static str,
    pub service: Service,
    /// Where the service's reply has the limit and the use.
    fields: [&'static str; 2],
}

const fn quota(name: &'static str, service: Service, fields: [&'static str; 2]) -> Quota {
    Quota { name, service, fields }
}

const fn neutron(name: &'static str, field: &'static str) -> Quota {
    quota(name, Service::Network, [field, field])
}

impl Quota {
    pub const SERVERS: Self = quota("servers", Service::Compute, ["maxTotalInstances", "totalInstancesUsed"]);
    pub const CORES: Self = quota("cores", Service::Compute, ["maxTotalCores", "totalCoresUsed"]);
    /// In MiB.
    pub const RAM: Self = quota("ram", Service::Compute, ["maxTotalRAMSize", "totalRAMUsed"]);
    pub const SERVER_GROUPS: Self =
        quota("server_groups", Service::Compute, ["maxServerGroups", "totalServerGroupsUsed"]);
    pub const VOLUMES: Self = quota("volumes", Service::Volume, ["maxTotalVolumes", "totalVolumesUsed"]);
    pub const GIGABYTES: Self = quota("gigabytes", Service::Volume, ["maxTotalVolumeGigabytes", "totalGigabytesUsed"]);
    pub const SNAPSHOTS: Self = quota("snapshots", Service::Volume, ["maxTotalSnapshots", "totalSnapshotsUsed"]);
    pub const IMAGES: Self = quota("images", Service::Image, ["image_count_total"; 2]);
    pub const ADDRESSES: Self = neutron("addresses", "floatingip");
    pub const NETWORKS: Self = neutron("networks", "network");
    pub const SUBNETS: Self = neutron("subnets", "subnet");
    pub const PORTS: Self = neutron("ports", "port");
    pub const ROUTERS: Self = neutron("routers", "router");
    pub const SECURITY_GROUPS: Self = neutron("security_groups", "security_group");
    pub const RULES: Self = neutron("security_group_rules", "security_group_rule");

    pub const ALL: [Self; 15] = [
        Self::SERVERS,
        Self::CORES,
        Self::RAM,
        Self::SERVER_GROUPS,
        Self::VOLUMES,
        Self::GIGABYTES,
        Self::SNAPSHOTS,
        Self::IMAGES,
        Self::ADDRESSES,
        Self::NETWORKS,
        Self::SUBNETS,
        Self::PORTS,
        Self::ROUTERS,
        Self::SECURITY_GROUPS,
        Self::RULES,
    ];
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Usage {
    /// `None` means any number.
    pub limit: Option<i64>,
    pub used: i64,
}

/// By the quota's name.
pub type Usages = BTreeMap<&'static str, Usage>;

impl Link<'_> {
    /// Leaves out what the cloud lacks or hides.
    pub async fn quotas(&self, service: Service) -> Result<Usages> {
        if !self.has_service(service).await? {
            return Ok(Usages::new());
        }
        let project = &self.session().await?.project_id;
        let path: &[&str] = match service {
            Service::Network => &["quotas", project, "details"],
            Service::Image => &["info", "usage"],
            _ => &["limits"],
        };
        let reply: Value = match self.call(service, Method::GET, path).reply().await {
            Err(error) if error.is_hidden() => Value::Null,
            reply => reply?.json()?,
        };
        let usage = |Quota { name, fields: [limit, used], .. }| {
            let (limit, used) = match service {
                Service::Network => (&reply["quota"][limit]["limit"], &reply["quota"][used]["used"]),
                Service::Image => (&reply["usage"][limit]["limit"], &reply["usage"][used]["usage"]),
                _ => (&reply["limits"]["absolute"][limit], &reply["limits"]["absolute"][used]),
            };
            Some((name, Usage { limit: Some(limit.as_i64()?).filter(|limit| *limit >= 0), used: used.as_i64()? }))
        };
        Ok(Quota::ALL.into_iter().filter(|quota| quota.service == service).filter_map(usage).collect())
    }

    /// Lookups that ask at the same moment share the requests.
    pub async fn all_quotas(&self) -> Result<Usages> {
        let each =
            [Service::Compute, Service::Network, Service::Image, Service::Volume].map(|service| self.quotas(service));
        let shared = self.connection()?.quota_reads.list(Query::new(), false, |_| futures::future::try_join_all(each));
        Ok(self.deadline.bound(shared).await??.iter().flat_map(Usages::clone).collect())
    }
}
