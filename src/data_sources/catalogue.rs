//! What a cloud offers to build on: `steady_flavor`, `steady_image` and `steady_network`.

use async_trait::async_trait;

use super::{Lookup, NameOrId};
use crate::{
    engine::{computed, model},
    error::Result,
    openstack::{Api, flavor::Flavor, image::Image, network::Network},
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
    }
}

pub struct FlavorLookup;

#[async_trait]
impl Lookup for FlavorLookup {
    const NAME: &'static str = "steady_flavor";
    const DESCRIPTION: &'static str = "One flavor.";
    type Arguments = NameOrId;
    type Found = FlavorFacts;

    async fn read(api: &Api<'_>, arguments: NameOrId) -> Result<FlavorFacts> {
        let Flavor { id, name, vcpus, ram, disk } = arguments.resolve(api).await?;
        Ok(FlavorFacts {
            id: id.to_string().into(),
            name: name.into(),
            vcpus: vcpus.into(),
            ram: ram.into(),
            disk: disk.into(),
        })
    }
}

model! {
    pub struct ImageFacts {
        /// The image's id.
        id: String = computed(),
        /// Its name.
        name: String = computed(),
        /// Glance's status, such as `active`.
        status: String = computed(),
        /// The smallest disk that it boots on, in GiB.
        min_disk: i64 = computed(),
        /// The least memory that it boots with, in MiB.
        min_ram: i64 = computed(),
        /// When it was published.
        created_at: String = computed(),
    }
}

pub struct ImageLookup;

#[async_trait]
impl Lookup for ImageLookup {
    const NAME: &'static str = "steady_image";
    const DESCRIPTION: &'static str =
        "One image. A server whose `image` is this `id` is replaced when the cloud republishes the name.";
    type Arguments = NameOrId;
    type Found = ImageFacts;

    async fn read(api: &Api<'_>, arguments: NameOrId) -> Result<ImageFacts> {
        let image: Image = arguments.resolve(api).await?;
        Ok(ImageFacts {
            id: image.id.to_string().into(),
            name: image.name.into(),
            status: image.status.to_string().into(),
            min_disk: image.min_disk.into(),
            min_ram: image.min_ram.into(),
            created_at: image.created_at.into(),
        })
    }
}

model! {
    pub struct NetworkFacts {
        /// The network's id.
        id: String = computed(),
        /// Its name.
        name: String = computed(),
        /// Whether public addresses come from it.
        external: bool = computed(),
        /// Whether other projects can use it.
        shared: bool = computed(),
        /// Its largest packet, in bytes.
        mtu: i64 = computed(),
        /// The ids of its subnets.
        subnet_ids: Vec<String> = computed(),
    }
}

pub struct NetworkLookup;

#[async_trait]
impl Lookup for NetworkLookup {
    const NAME: &'static str = "steady_network";
    const DESCRIPTION: &'static str = "One network: the project's own, a shared one or an external one.";
    type Arguments = NameOrId;
    type Found = NetworkFacts;

    async fn read(api: &Api<'_>, arguments: NameOrId) -> Result<NetworkFacts> {
        let network: Network = arguments.resolve(api).await?;
        Ok(NetworkFacts {
            id: network.standard.id.to_string().into(),
            name: network.standard.name.into(),
            external: network.external.into(),
            shared: network.shared.into(),
            mtu: network.mtu.into(),
            subnet_ids: network.subnets.into(),
        })
    }
}
