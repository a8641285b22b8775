//! Octavia's seven kinds of object.

use std::net::IpAddr;

use super::entity::{Entity, Shape};
use crate::openstack::{kind::Location, kind::Parent, service::Service};

pub type LoadBalancer = Entity<shapes::LoadBalancer>;
pub type Listener = Entity<shapes::Listener>;
pub type Pool = Entity<shapes::Pool>;
pub type Member = Entity<shapes::Member>;
pub type Monitor = Entity<shapes::Monitor>;
pub type Policy = Entity<shapes::Policy>;
pub type Rule = Entity<shapes::Rule>;

pub mod shapes {
    #[derive(Clone)]
    pub struct LoadBalancer;
    #[derive(Clone)]
    pub struct Listener;
    #[derive(Clone)]
    pub struct Pool;
    #[derive(Clone)]
    pub struct Member;
    #[derive(Clone)]
    pub struct Monitor;
    #[derive(Clone)]
    pub struct Policy;
    #[derive(Clone)]
    pub struct Rule;
}

const fn location(noun: &'static str, path: &'static str, keys: [&'static str; 2]) -> Location {
    Location { not_found: "Client", ..Location::new(Service::LoadBalancer, noun, path, keys) }
}

impl Shape for shapes::LoadBalancer {
    const LOCATION: Location = location("load balancer", "lbaas/loadbalancers", ["loadbalancer", "loadbalancers"]);
}

impl Shape for shapes::Listener {
    const LOCATION: Location = location("listener", "lbaas/listeners", ["listener", "listeners"]);
}

impl Shape for shapes::Pool {
    const LOCATION: Location = location("pool", "lbaas/pools", ["pool", "pools"]);
}

impl Shape for shapes::Member {
    const LOCATION: Location = location("pool member", "members", ["member", "members"]);
    const PARENT: Option<Parent<Member>> = Some(Parent::of::<Pool>("pool_id", |member| &mut member.id));
}

impl Shape for shapes::Monitor {
    const LOCATION: Location = location("health monitor", "lbaas/healthmonitors", ["healthmonitor", "healthmonitors"]);
}

impl Shape for shapes::Policy {
    const LOCATION: Location = location("L7 policy", "lbaas/l7policies", ["l7policy", "l7policies"]);
}

impl Shape for shapes::Rule {
    const LOCATION: Location = location("L7 rule", "rules", ["rule", "rules"]);
    const PARENT: Option<Parent<Rule>> = Some(Parent::of::<Policy>("policy_id", |rule| &mut rule.id));
    const HAS_NAME: bool = false;
}

impl Member {
    /// A pool has one member for each.
    pub fn target(&self) -> Option<(IpAddr, i64)> {
        Some((self.text("address")?.parse().ok()?, self.number("protocol_port")?))
    }
}
