//! A project's quotas.

use std::collections::BTreeMap;

use super::service::Service;

/// One thing that a service counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quota {
    pub name: &'static str,
    pub service: Service,
    /// Where the service's reply has the limit and the use.
    pub(super) fields: [&'static str; 2],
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
