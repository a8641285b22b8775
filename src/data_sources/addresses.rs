//! `steady_address` and `steady_addresses`.

use std::net::IpAddr;

use async_trait::async_trait;

use super::{Lookup, either, in_this_project, observe_all};
use crate::{
    engine::{computed, model, optional, rules},
    error::{Error, Result},
    lifecycle::{State, observe},
    openstack::{Api, address::Address},
    resources::address::{AddressModel, AddressResource, find_by_ip_or_id},
};

model! {
    pub struct IpOrId {
        /// The id to look for. Set this or `ip`.
        id: String = optional().or_computed().conflicts_with(&["ip"]).rule(rules::not_empty()),
        /// The public IP to look for.
        ip: String = optional().or_computed().rule(rules::ip_address()),
    }
}

pub struct AddressLookup;

#[async_trait]
impl Lookup for AddressLookup {
    const NAME: &'static str = "steady_address";
    const DESCRIPTION: &'static str = "One public address.";
    type Arguments = IpOrId;
    type Found = State<AddressModel>;

    async fn read(api: &Api<'_>, arguments: IpOrId) -> Result<Self::Found> {
        let (attribute, text) = either(("id", &arguments.id), ("ip", &arguments.ip))?;
        let address = find_by_ip_or_id(api, text).await?;
        let address =
            address.ok_or_else(|| Error::invalid(format!("The project has no address {text:?}.")).at(attribute))?;
        observe::<AddressResource>(api, in_this_project(api, address).await?).await
    }
}

model! {
    pub struct AddressFilter {
        /// `true` for only the addresses that lead nowhere, `false` for only the others.
        unattached: bool = optional(),
    }
}

impl AddressFilter {
    /// By IP.
    pub async fn list(&self, api: &Api<'_>) -> Result<Vec<Address>> {
        let mut addresses = api.list_own::<Address>(Vec::new()).await?;
        addresses.retain(|address| self.unattached.iter().all(|unattached| *unattached == address.port_id.is_none()));
        addresses.sort_by_cached_key(|address| address.ip.parse::<IpAddr>().ok());
        Ok(addresses)
    }
}

model! {
    pub struct Addresses {
        /// The addresses, by IP.
        addresses: Vec<State<AddressModel>> = computed(),
    }
}

pub struct AddressesLookup;

#[async_trait]
impl Lookup for AddressesLookup {
    const NAME: &'static str = "steady_addresses";
    const DESCRIPTION: &'static str = "The project's public addresses, those that servers own among them.";
    type Arguments = AddressFilter;
    type Found = Addresses;

    async fn read(api: &Api<'_>, filter: AddressFilter) -> Result<Addresses> {
        let api = &api.listing_anew();
        let addresses =
            observe_all(filter.list(api).await?, |address| observe::<AddressResource>(api, address)).await?;
        Ok(Addresses { addresses: addresses.into() })
    }
}
