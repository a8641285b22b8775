//! A port's `extra_dhcp_options`.

use std::collections::BTreeSet;

use crate::{
    engine::{
        Value, model, optional, required,
        rules::{self, Rule},
    },
    error::{Error, Result},
    openstack::neutron::port,
};

const DEFAULT_VERSION: i64 = 4;

model! {
    pub struct DhcpOption {
        /// The option's name or number, such as `bootfile-name`.
        name: String = required().rule(rules::characters(1..=64)).rule(rules::not_empty()),
        /// Its value.
        value: String = required().rule(rules::characters(0..=255)),
        /// The IP version that the option is for. Defaults to 4.
        ip_version: i64 = optional().rule(Rule::new("be 4 or 6", |value| match value.as_number() {
            Some(number) if number != 4.0 && number != 6.0 => Err(format!("got {number}")),
            _ => Ok(()),
        })),
    }
}

pub fn validate(options: &Value<Vec<DhcpOption>>) -> Result<()> {
    let mut seen = BTreeSet::new();
    for option in options.iter().flatten().filter(|option| !option.ip_version.is_unknown()) {
        if let Some(name) = option.name.as_ref_option()
            && !seen.insert((name, option.ip_version.unwrap_or(DEFAULT_VERSION)))
        {
            let message = format!("`extra_dhcp_options` has {name:?} twice for one IP version.");
            return Err(Error::invalid(message).at("extra_dhcp_options"));
        }
    }
    Ok(())
}

pub fn to_wire(options: &[DhcpOption]) -> BTreeSet<port::DhcpOption> {
    let sent = |option: &DhcpOption| port::DhcpOption {
        opt_name: option.name.clone().unwrap_or_default(),
        ip_version: option.ip_version.unwrap_or(DEFAULT_VERSION),
        opt_value: option.value.clone().as_option(),
    };
    options.iter().map(sent).collect()
}

pub fn from_wire(options: BTreeSet<port::DhcpOption>) -> Vec<DhcpOption> {
    let shown = |option: port::DhcpOption| DhcpOption {
        name: option.opt_name.into(),
        value: option.opt_value.into(),
        ip_version: Some(option.ip_version).filter(|version| *version != DEFAULT_VERSION).into(),
    };
    options.into_iter().map(shown).collect()
}
