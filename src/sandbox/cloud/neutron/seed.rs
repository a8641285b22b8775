//! The networks that a region starts with.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;

use super::{NETWORK, Neutron, ROUTER, SUBNET};
use crate::sandbox::clock::Seconds;
use crate::sandbox::cloud::Caller;
use crate::sandbox::cloud::call::Actor;
use crate::sandbox::cloud::keystone::{OPERATOR, PROJECTS};
use crate::sandbox::cloud::refusal::Result;
use crate::sandbox::settings::Settings;

/// From the range that RFC 2544 reserves for benchmarks, so no address is anyone's.
const PUBLIC_RANGE: &str = "198.18.0.0/20";
const PRIVATE_RANGE: &str = "10.0.0.0/20";

impl Neutron {
    pub fn seeded(is_public_shared: bool, now: Timestamp) -> Result<Self> {
        let mut neutron =
            Self { now, tables: HashMap::new(), given_ports: HashMap::new(), racing_ports: HashMap::new() };
        let settings = Arc::new(Settings::new(Seconds(Duration::ZERO)));
        let admin_of = |project| Actor { caller: Caller::admin_of(project), settings: settings.clone() };

        let operator = admin_of(OPERATOR.id);
        let public = neutron.create(
            &NETWORK,
            &operator,
            &json!({"name": "public", "router:external": !is_public_shared, "shared": is_public_shared}),
        )?;
        let subnet = json!({"network_id": public, "ip_version": 4, "cidr": PUBLIC_RANGE, "enable_dhcp": false});
        neutron.create(&SUBNET, &operator, &subnet)?;

        for project in PROJECTS {
            let actor = admin_of(project.id);
            neutron.add_default_group(project.id);
            if is_public_shared {
                continue;
            }
            let private = neutron.create(&NETWORK, &actor, &json!({"name": "private"}))?;
            let subnet = json!({"name": "private", "network_id": private, "ip_version": 4, "cidr": PRIVATE_RANGE});
            let subnet = neutron.create(&SUBNET, &actor, &subnet)?;
            let router = json!({"name": "router", "external_gateway_info": {"network_id": public}});
            let router = neutron.create(&ROUTER, &actor, &router)?;
            let router = neutron.find(&ROUTER, actor.caller, &router)?.clone();
            neutron.add_interface(actor.caller, &router, &json!({"subnet_id": subnet}))?;
        }
        Ok(neutron)
    }
}
