//! The data source `steady_flavor`.

use std::collections::BTreeMap;

use async_trait::async_trait;

use crate::{
    engine::{DataSource, Described, Dynamic, computed, model},
    error::Result,
    lifecycle::{
        Context, Filter, Operation,
        data_source::{Lookup, single},
    },
    openstack::nova::Flavor,
};

model! {
    pub struct FlavorFacts {
        /// The flavor's id.
        id: String = computed(),
        /// Its name.
        name: String = computed(),
        /// The number of virtual CPUs.
        vcpus: i64 = computed(),
        /// Memory in MiB.
        ram: i64 = computed(),
        /// The root disk in GiB.
        disk: i64 = computed(),
        /// The swap disk in MiB, or 0.
        swap: i64 = computed(),
        /// The factor on a network's bandwidth, which few hypervisors use.
        rx_tx_factor: f64 = computed(),
        /// Whether every project can use it.
        is_public: bool = computed(),
        /// Its extra specs, where the cloud shows them.
        extra_specs: BTreeMap<String, String> = computed(),
    }
}

pub fn data_source() -> Described<dyn DataSource<Context>> {
    single::<FlavorFacts>("One flavor: by its name or id, or the smallest that is big enough.")
}

#[async_trait]
impl Lookup for FlavorFacts {
    type Object = Flavor;
    type Found = Self;

    fn filters() -> Vec<Filter<Flavor>> {
        vec![
            Filter::name(),
            Filter::condition("min_vcpus", "The fewest virtual CPUs.", |least: i64| {
                move |flavor: &Flavor| flavor.vcpus >= least
            }),
            Filter::condition("min_ram", "The least memory, in MiB.", |least: i64| {
                move |flavor: &Flavor| flavor.ram >= least
            }),
            Filter::condition(
                "min_disk",
                "The smallest root disk, in GiB. If you leave it out, a flavor with no disk is taken only if no other fits.",
                |least: i64| move |flavor: &Flavor| flavor.disk >= least,
            ),
            Filter::new("extra_specs", "Matches only what has all of these extra specs.", |flavor| {
                Some(flavor.extra_specs.clone())
            }),
        ]
    }

    /// Most clouds boot a flavor with no disk only from a volume, so one is taken last unless `min_disk = 0` allows it.
    fn choose(found: Vec<Flavor>, config: &Dynamic) -> Vec<Flavor> {
        if ["min_vcpus", "min_ram", "min_disk"].iter().all(|name| config.get(name).is_null()) {
            return found;
        }
        let size = |flavor: &Flavor| {
            let lacks_disk = flavor.disk == 0 && config.get("min_disk").is_null();
            (lacks_disk, flavor.vcpus, flavor.ram, flavor.disk, flavor.name.clone())
        };
        Vec::from_iter(found.into_iter().filter(|flavor| !flavor.disabled).min_by_key(size))
    }

    async fn describe(_: &Operation<'_>, flavor: Flavor) -> Result<Self> {
        Ok(Self {
            swap: flavor.swap().into(),
            rx_tx_factor: flavor.rxtx_factor().into(),
            is_public: flavor.is_public.unwrap_or(true).into(),
            id: flavor.id.to_string().into(),
            name: flavor.name.into(),
            vcpus: flavor.vcpus.into(),
            ram: flavor.ram.into(),
            disk: flavor.disk.into(),
            extra_specs: flavor.extra_specs.into(),
        })
    }
}
