//! The IPs that a port or a router's gateway asks for, each by its subnet, its address or both.

use std::net::IpAddr;

use serde_json::{Value as Json, json};

use super::spelling::ip;
use crate::{
    engine::{Value, model, optional, rules},
    error::{Error, Result},
    openstack::{
        Id,
        neutron::{Subnet, port},
        without_nulls,
    },
};

model! {
    pub struct FixedIp {
        /// The id of the subnet. Defaults to the one that holds `ip_address`.
        subnet_id: Id<Subnet> = optional().rule(rules::not_empty()),
        /// The IP. Defaults to a free one of the subnet.
        ip_address: String = optional().rule(rules::ip_address()),
    }
}

pub fn validate(argument: &'static str, wishes: &Value<Vec<FixedIp>>) -> Result<()> {
    if wishes.iter().flatten().any(|wish| wish.subnet_id.is_null() && wish.ip_address.is_null()) {
        return Err(
            Error::invalid(format!("Each of `{argument}` needs a `subnet_id` or an `ip_address`.")).at(argument)
        );
    }
    Ok(())
}

pub fn to_wire(wishes: &Value<Vec<FixedIp>>) -> Option<Vec<Json>> {
    let wish = |fixed: &FixedIp| {
        without_nulls(json!({ "subnet_id": fixed.subnet_id.as_ref_option(), "ip_address": ip(&fixed.ip_address) }))
    };
    Some(wishes.as_ref_option()?.iter().map(wish).collect())
}

/// Whether each wish has an IP of its own, and Neutron has added the rest unasked, as it does on a subnet with SLAAC.
pub fn is_granted(wishes: &[FixedIp], held: &[port::FixedIp], is_unasked: impl Fn(IpAddr) -> bool) -> bool {
    let (mut left, mut wishes) = (held.to_vec(), wishes.to_vec());
    wishes.sort_by_key(|wish| wish.ip_address.is_null());
    let all_met = wishes.iter().all(|wish| {
        let met = left.iter().position(|fixed| {
            wish.subnet_id.iter().all(|subnet| *subnet == fixed.subnet_id)
                && ip(&wish.ip_address).is_none_or(|ip| ip == fixed.ip_address)
        });
        met.map(|index| left.swap_remove(index)).is_some()
    });
    all_met && left.iter().all(|fixed| is_unasked(fixed.ip_address))
}

/// Whether the wishes are known, and only describe these very IPs.
pub fn describe(wishes: &Value<Vec<FixedIp>>, held: &[port::FixedIp]) -> bool {
    wishes.iter().any(|wishes| {
        wishes.iter().all(|wish| !wish.subnet_id.is_unknown() && !wish.ip_address.is_unknown())
            && is_granted(wishes, held, |_| false)
    })
}

/// The wishes stay as they were written for as long as they are granted.
pub fn update_model(
    mut held: Vec<port::FixedIp>,
    wishes: &mut Value<Vec<FixedIp>>,
    is_unasked: impl Fn(IpAddr) -> bool,
) {
    if !wishes.iter().any(|wishes| is_granted(wishes, &held, &is_unasked)) {
        held.sort_by_key(|fixed| fixed.ip_address);
        let shown = |fixed: port::FixedIp| FixedIp {
            subnet_id: fixed.subnet_id.into(),
            ip_address: fixed.ip_address.to_string().into(),
        };
        *wishes = Vec::from_iter(held.into_iter().map(shown)).into();
    }
}
