//! Address arithmetic, and picking a free address of a subnet.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::ops::RangeInclusive;

use ipnet::IpNet;
use serde_json::Value;

use super::kind::invalid;
use crate::sandbox::cloud::refusal::Result;
use crate::sandbox::json::Object;

pub fn parse_ip(field: &str, text: &str) -> Result<IpAddr> {
    text.parse().map_err(|_| invalid(field, format!("'{text}' is not a valid IP address")))
}

/// Host bits are kept, and a bare address is a network of one.
pub fn parse_cidr(field: &str, text: &str) -> Result<IpNet> {
    let cidr = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
    cidr.map_err(|_| invalid(field, format!("'{text}' is not a valid CIDR")))
}

pub fn cidr_of(subnet: &Value) -> IpNet {
    subnet.text("cidr").parse().unwrap_or_default()
}

pub fn number(ip: IpAddr) -> u128 {
    match ip {
        IpAddr::V4(ip) => ip.to_bits().into(),
        IpAddr::V6(ip) => ip.to_bits(),
    }
}

/// The address of `cidr`'s family that has this number.
pub fn address(cidr: IpNet, number: u128) -> IpAddr {
    match (cidr, u32::try_from(number)) {
        (IpNet::V4(_), Ok(number)) => Ipv4Addr::from_bits(number).into(),
        _ => Ipv6Addr::from_bits(number).into(),
    }
}

/// The addresses that a port may have.
pub fn hosts(cidr: IpNet) -> RangeInclusive<u128> {
    let broadcast = u128::from(cidr.addr().is_ipv4());
    number(cidr.network()).saturating_add(1)..=number(cidr.broadcast()).saturating_sub(broadcast)
}

pub fn pools(subnet: &Value) -> Result<Vec<RangeInclusive<u128>>> {
    let end = |pool: &Value, end| parse_ip("allocation_pools", pool.text(end)).map(number);
    subnet.list("allocation_pools").iter().map(|pool| Ok(end(pool, "start")?..=end(pool, "end")?)).collect()
}

/// Any free address, as Neutron promises no order.
pub fn pick(subnet: &Value, is_taken: impl Fn(IpAddr) -> bool) -> Option<IpAddr> {
    let cidr = cidr_of(subnet);
    let from_anywhere = |pool: RangeInclusive<u128>| {
        let first = fastrand::u128(pool.clone());
        (first..=*pool.end()).chain(*pool.start()..first)
    };
    let numbers = pools(subnet).ok()?.into_iter().filter(|pool| !pool.is_empty()).flat_map(from_anywhere);
    numbers.map(|number| address(cidr, number)).find(|ip| !is_taken(*ip))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use serde_json::json;

    use super::*;

    #[test]
    fn every_address_of_every_pool_is_handed_out_once() {
        let pools = json!([{"start": "10.0.0.2", "end": "10.0.0.4"}, {"start": "10.0.0.255", "end": "10.0.1.0"}]);
        let subnet = json!({"cidr": "10.0.0.0/23", "allocation_pools": pools});
        let mut taken = BTreeSet::new();
        while let Some(ip) = pick(&subnet, |ip| taken.contains(&ip)) {
            assert!(taken.insert(ip));
        }
        let taken: Vec<_> = taken.iter().map(ToString::to_string).collect();
        assert_eq!(taken, ["10.0.0.2", "10.0.0.3", "10.0.0.4", "10.0.0.255", "10.0.1.0"]);
    }

    #[test]
    fn a_whole_ipv6_network_is_one_pool() {
        let pool = json!({"start": "fd00::1", "end": "fd00::ffff:ffff:ffff:ffff"});
        let subnet = json!({"cidr": "fd00::/64", "allocation_pools": [pool]});
        assert!(cidr_of(&subnet).contains(&pick(&subnet, |_| false).unwrap()));
        assert_eq!(pools(&subnet).unwrap(), [hosts(cidr_of(&subnet))]);
    }
}
