//! The members' places in the pools of load balancers.
//!
//! A pool has one place for each IP and port, so no request can make a duplicate, and one that is there is adopted.

use std::{
    collections::{BTreeSet, HashSet},
    net::IpAddr,
    sync::{Arc, Mutex},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{model::Balancing, spec::Spec};
use crate::{
    Locked,
    error::{Error, ErrorKind, Result},
    lifecycle::{Membership, Operation, known, parse_duration},
    openstack::{
        Id, Kind,
        octavia::{Enlisted, Member, Monitor, Pool},
        stamp::Stamp,
    },
    resources::{server::ServerState, shared::octavia::Lineage},
    wait::{Progress, Wait, unexpected},
};

const DRAIN_TIME: Duration = Duration::from_secs(5);

/// A pool's id, an IP and a port.
type Target = (String, IpAddr, i64);

/// One of Octavia's members.
#[derive(Clone, Deserialize, Serialize)]
pub struct Place {
    id: String,
    ip: IpAddr,
    port: i64,
    /// Unset while it is drained, switched off or in `ERROR`.
    is_open: bool,
    /// Set if the fleet found it there.
    #[serde(default)]
    is_adopted: bool,
}

/// The places that the fleet has. The work on all its slots shares them.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Pools(Arc<Mutex<Vec<Place>>>);

impl Place {
    fn of(member: &Member) -> Option<Self> {
        let ((ip, port), is_off) = (member.target()?, member.shown().get("admin_state_up") == Some(&json!(false)));
        let is_open = member.is_healthy() && member.number("weight") != Some(0) && !is_off;
        Some(Self { id: member.id.to_string(), ip, port, is_open, is_adopted: false })
    }

    fn pool(&self) -> String {
        Id::<Member>::new(&self.id).halves().0.to_owned()
    }

    /// Whether the fleet stays in its pool, on another port.
    pub fn is_superseded(&self, spec: &Spec<'_>) -> bool {
        spec.balancing().iter().any(|block| block.pool_id.iter().any(|pool| pool.is(&self.pool())))
    }

    fn target(&self) -> Target {
        (self.pool(), self.ip, self.port)
    }
}

/// `None` for a server that is gone, whose IP another may have by now.
fn ip_of(server: &ServerState) -> Option<IpAddr> {
    server.model.private_ip.as_deref_option().filter(|_| server.record.id.is_value())?.parse().ok()
}

fn target(block: &Balancing, ip: Option<IpAddr>) -> Option<Target> {
    Some((block.pool_id.as_ref_option()?.to_lowercase(), ip?, block.port.as_option()?))
}

fn targets<'a>(spec: &Spec<'_>, servers: impl Iterator<Item = &'a ServerState>) -> HashSet<Target> {
    servers.flat_map(|server| spec.balancing().iter().filter_map(|block| target(block, ip_of(server)))).collect()
}

async fn list(op: &Operation<'_>, pool: &str) -> Result<Vec<Member>> {
    op.members().list(vec![("pool_id", pool.to_owned())]).await
}

impl Pools {
    pub fn ids(&self) -> Vec<String> {
        self.0.locked().iter().map(|place| place.id.clone()).collect()
    }

    /// The pools that a refresh looks through.
    pub fn searched(&self, spec: &Spec<'_>) -> BTreeSet<String> {
        let named = spec.balancing().iter().filter_map(|block| Some(block.pool_id.as_ref_option()?.to_lowercase()));
        self.0.locked().iter().map(Place::pool).chain(named).collect()
    }

    pub fn has_adopted(&self) -> bool {
        self.0.locked().iter().any(|place| place.is_adopted)
    }

    fn note(&self, member: &Member) {
        let mut places = self.0.locked();
        places.retain(|place| !member.id.is(&place.id));
        places.extend(Place::of(member));
    }

    fn at(&self, target: &Target) -> Option<Place> {
        self.0.locked().iter().find(|place| place.ip == target.1 && place.target() == *target).cloned()
    }

    pub fn has(&self, spec: &Spec<'_>, server: &ServerState) -> bool {
        let is_in =
            |block| target(block, ip_of(server)).and_then(|target| self.at(&target)).is_some_and(|at| at.is_open);
        !spec.own.load_balancer.is_unknown() && spec.balancing().iter().all(is_in)
    }

    /// The places that none of these servers is to have.
    pub fn stale<'a>(&self, spec: &Spec<'_>, servers: impl Iterator<Item = &'a ServerState>) -> Vec<Place> {
        let wanted = targets(spec, servers);
        self.0.locked().iter().filter(|place| !wanted.contains(&place.target())).cloned().collect()
    }

    /// The places at whose IP none of these servers is.
    pub fn deserted<'a>(&self, servers: impl Iterator<Item = &'a ServerState>) -> Vec<Place> {
        let ips = HashSet::<_>::from_iter(servers.filter_map(ip_of));
        self.0.locked().iter().filter(|place| !ips.contains(&place.ip)).cloned().collect()
    }

    pub fn of(&self, server: &ServerState) -> Vec<Place> {
        self.0.locked().iter().filter(|place| Some(place.ip) == ip_of(server)).cloned().collect()
    }

    /// Also finds the places that a killed run has made.
    pub async fn refresh(&self, op: &Operation<'_>, spec: &Spec<'_>, servers: Vec<&ServerState>) -> Result<()> {
        let (held, wanted) = (HashSet::<String>::from_iter(self.ids()), targets(spec, servers.into_iter()));
        let mut places = Vec::new();
        for pool in self.searched(spec) {
            for member in list(op, &pool).await? {
                let is_stamped = member.stamp().is_some_and(|stamp| spec.id.birth(stamp.key).is_some());
                let is_own = |place: &Place| is_stamped || held.contains(&place.id) || wanted.contains(&place.target());
                places
                    .extend(Place::of(&member).filter(is_own).map(|place| Place { is_adopted: !is_stamped, ..place }));
            }
        }
        *self.0.locked() = places;
        Ok(())
    }

    /// Terraform orders nothing between a fleet and a `steady_lb_member` that goes, so the pool could end up empty.
    pub async fn check_none_is_dropped(op: &Operation<'_>, spec: &Spec<'_>, servers: Vec<&ServerState>) -> Result<()> {
        let found = Self::default();
        found.refresh(op, spec, servers).await?;
        let adopted = Vec::from_iter(found.0.locked().iter().filter(|place| place.is_adopted).cloned());
        for Place { id, ip, port, .. } in adopted {
            if op.run.is_dropped(&id).await {
                return Err(Error::invalid(format!(
                    "This plan deletes the `steady_lb_member` for {ip}, port {port}, which the fleet needs in its pool. \
                     Add a `removed` block with `destroy = false` for that resource, and the fleet adopts its members."
                ))
                .at("load_balancer"));
            }
        }
        Ok(())
    }

    /// Gives the server an open place in each pool.
    pub async fn join(&self, op: &Operation<'_>, spec: &Spec<'_>, index: usize, server: &ServerState) -> Result<()> {
        for block in spec.balancing() {
            let no_ip = || Error::failed("The server has no IP for the pool.");
            let target = target(block, ip_of(server)).ok_or_else(no_ip)?;
            if self.at(&target).is_some_and(|place| place.is_open) {
                continue;
            }
            let lineage =
                Lineage::in_pool(op, &block.pool_id).await.map_err(|error| Error { attribute: None, ..error })?;
            let key = Membership::key(spec.id.key_stem(index, "", op.now()));
            let stamp = Stamp { key, part: None, owner: op.owner().map(Into::into) };
            let subnet = subnet(op, server, target.1).await?;
            let fields = json!({
                "address": target.1,
                "protocol_port": target.2,
                "subnet_id": subnet,
                "name": server.model.name.as_ref_option(),
                "tags": Vec::from_iter(stamp.labels().into_iter().chain([spec.id.tag()])),
            });
            let (place, enlisted) = ((&lineage.balancer, known(&block.pool_id)?), Enlisted::new(fields.clone(), stamp));
            let turn = op.run.turn(&lineage.balancer);
            let member = match op.run.batches.add((op.load_balancers(), op.members()), place, enlisted, turn).await {
                Some(sent) => sent.member,
                None => self.join_alone(op, &lineage, &target, fields).await,
            };
            let member = match member {
                Ok(member) => member,
                Err(error) => return Err(lineage.explain(op, error).await),
            };
            self.note(&member);
            if !member.is_healthy() {
                return Err(unexpected(&member.id.labelled(), &member, "become ACTIVE"));
            }
        }
        Ok(())
    }

    async fn join_alone(
        &self,
        op: &Operation<'_>,
        lineage: &Lineage,
        (pool, ip, port): &Target,
        fields: serde_json::Value,
    ) -> Result<Member> {
        let _turn = lineage.turn(op).await?;
        let find = || async {
            Result::<_>::Ok(list(op, pool).await?.into_iter().find(|member| member.target() == Some((*ip, *port))))
        };
        match find().await? {
            Some(broken) if !broken.is_healthy() => self.remove(op, lineage, &broken.id).await?,
            Some(member) if Place::of(&member).is_some_and(|place| place.is_open) => return Ok(member),
            Some(closed) => return set(op, lineage, &closed.id, 1).await,
            None => {}
        }
        let call = lineage.when_free(op, op.members().create_call_in(pool, fields));
        let sent = call.done_if(|| async { Ok(find().await?.is_some()) }).send().await;
        // A repeat is refused if the first request has landed meanwhile.
        let member = match sent {
            Err(error) => find().await.ok().flatten().ok_or(error)?,
            Ok(()) => Wait::on(format!("the pool member for {ip}"), &op.deadline, find).until_found().await?,
        };
        self.note(&member);
        op.members().wait_until_active(&member.id, |_| true).await
    }

    /// Waits until each pool that has a monitor finds the server healthy. It is usual for one to fail while it boots.
    pub async fn wait_until_healthy(&self, op: &Operation<'_>, spec: &Spec<'_>, server: &ServerState) -> Result<()> {
        for block in spec.balancing() {
            let Some(place) = target(block, ip_of(server)).and_then(|target| self.at(&target)) else { continue };
            let pool: Pool = op.pools().existing(&Id::new(place.pool())).await?;
            let Some(monitor) = pool.ids("healthmonitor_id").pop() else { continue };
            let monitor = op.of::<Monitor>().get(&monitor).await?;
            if monitor.is_none_or(|monitor| monitor.shown().get("admin_state_up") == Some(&json!(false))) {
                continue;
            }
            let id = Id::<Member>::new(&place.id);
            let judge = |member: Member| match member.text("operating_status").unwrap_or_default() {
                "ONLINE" => Ok(Progress::Done(())),
                status => Ok(Progress::NotYet(status.to_owned())),
            };
            let wait = Wait::on(id.labelled(), &op.deadline, || op.members().get(&id));
            wait.until_judged("pass the pool's health check", judge).await.map_err(|error| match error.kind {
                ErrorKind::TimedOut => error.note(format!(
                    "The monitor did not find {}, port {}, healthy. Unless the server only starts slowly, check `port`, \
                     the security groups, the user data and the monitor's settings.",
                    place.ip, place.port
                )),
                _ => error,
            })?;
        }
        Ok(())
    }

    /// Stops new connections to the place, and says how long the open ones get to end.
    pub async fn drain(&self, op: &Operation<'_>, spec: &Spec<'_>, place: &Place) -> Result<Duration> {
        let (pool, id) = (Id::<Pool>::new(place.pool()), Id::<Member>::new(&place.id));
        if !place.is_open || op.members().get(&id).await?.is_none() {
            return Ok(Duration::ZERO);
        }
        let lineage = Lineage::in_pool(op, &pool.clone().into()).await?;
        let _turn = lineage.turn(op).await?;
        self.note(&set(op, &lineage, &id, 0).await?);
        let block = spec.balancing().iter().find(|block| block.pool_id.contains(&pool));
        Ok(block.and_then(|block| parse_duration(block.drain_time.as_deref_option()?)).unwrap_or(DRAIN_TIME))
    }

    pub async fn leave(&self, op: &Operation<'_>, place: &Place) -> Result<()> {
        let id = Id::<Member>::new(&place.id);
        if op.members().get(&id).await?.is_none() {
            self.0.locked().retain(|other| other.id != place.id);
            return Ok(());
        }
        let lineage = Lineage::in_pool(op, &Id::<Pool>::new(place.pool()).into()).await?;
        let _turn = lineage.turn(op).await?;
        match self.remove(op, &lineage, &id).await {
            Err(error) => Err(lineage.explain(op, error).await),
            Ok(()) => Ok(()),
        }
    }

    async fn remove(&self, op: &Operation<'_>, lineage: &Lineage, id: &Id<Member>) -> Result<()> {
        let call = lineage.when_free(op, op.members().delete_call(id));
        op.members().delete_and_wait(id, call).await?;
        self.0.locked().retain(|place| !id.is(&place.id));
        Ok(())
    }
}

/// In the balancer's turn.
async fn set(op: &Operation<'_>, lineage: &Lineage, id: &Id<Member>, weight: i64) -> Result<Member> {
    let shows = |member: &Member| member.number("weight") == Some(weight);
    let call = op.members().update_call(id, json!({ "weight": weight, "admin_state_up": true }));
    op.members().write(id, lineage.when_free(op, call), shows).await?;
    op.members().wait_until_active(id, shows).await
}

/// With it, the balancer reaches a member that is on another subnet than its own.
async fn subnet(op: &Operation<'_>, server: &ServerState, ip: IpAddr) -> Result<Option<String>> {
    let first = server.model.interfaces.as_deref_option().and_then(<[_]>::first);
    let Some(id) = first.and_then(|first| first.port_id.as_ref_option()) else { return Ok(None) };
    let fixed =
        op.ports().get_now(id).await?.into_iter().flat_map(|port| port.fixed_ips).find(|at| at.ip_address == ip);
    Ok(fixed.map(|fixed| fixed.subnet_id.to_string()))
}
