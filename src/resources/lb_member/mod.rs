//! `steady_lb_member`.

mod migration;

use std::collections::BTreeSet;

use async_trait::async_trait;
use serde_json::Value as Json;

use super::shared::{
    octavia::{
        Balanced, Child, Lineage,
        arguments::{self, port_number, uuid},
    },
    spelling::ip,
    wire::{Wire, Wired},
};
use crate::{
    engine::{Dynamic, computed, model, optional, required, rules},
    error::Result,
    ledger::OWN,
    lifecycle::{Filter, Operation, State, known},
    openstack::{
        Id, Kind,
        neutron::Subnet,
        octavia::{Enlisted, Member, Pool, Sent, shapes},
    },
    wait::unexpected,
};

model! {
    /// An IP and port to which a load balancer's pool sends connections. Its `id` is `POOL_ID/MEMBER_ID`.
    pub struct MemberModel {
        /// The id of the pool.
        pool_id: Id<Pool> = arguments::parent(),
        /// The IP, such as a server's `private_ip`.
        address: String = required().forces_replacement().rule(rules::ip_address()),
        /// The port.
        port: i64 = required().forces_replacement().rule(port_number()),
        /// The subnet through which the balancer reaches it. Defaults to the balancer's own.
        subnet_id: Id<Subnet> = optional().or_computed().forces_replacement().rule(uuid()),
        /// Its name.
        name: String = arguments::label(),
        /// Its tags.
        tags: BTreeSet<String> = arguments::tags(),
        /// Whether it gets connections.
        admin_state_up: bool = optional().default(true),
        /// Its share of the connections. With 0 it keeps those that it has, and gets no new ones.
        weight: i64 = optional().default(Dynamic::Number(1.0)).rule(rules::between(0.0, 256.0)),
        /// Whether it gets connections only while all other members are down.
        backup: bool = optional().default(false),
        /// The IP that the monitor checks. Defaults to `address`.
        monitor_address: String = optional().rule(rules::ip_address()),
        /// The port that the monitor checks. Defaults to `port`.
        monitor_port: i64 = optional().rule(port_number()),
        /// Octavia's own id for it.
        member_id: String = computed(),
    }
}

impl Wired for MemberModel {
    fn wire(&mut self, wire: &mut Wire) {
        wire.field("address").create_only().ip(&mut self.address);
        wire.field("protocol_port").create_only().plain(&mut self.port);
        wire.field("subnet_id").create_only().plain(&mut self.subnet_id);
        wire.field("name").text(&mut self.name);
        wire.field("tags").or_empty(&mut self.tags);
        wire.field("admin_state_up").plain(&mut self.admin_state_up);
        wire.field("weight").plain(&mut self.weight);
        wire.field("backup").or_empty(&mut self.backup);
        wire.field("monitor_address").ip(&mut self.monitor_address);
        wire.field("monitor_port").clearable(&mut self.monitor_port);
    }
}

impl Balanced for MemberModel {
    type Shape = shapes::Member;
}

#[async_trait]
impl Child for MemberModel {
    const NAME: &'static str = "steady_lb_member";

    fn filters() -> Vec<Filter<Member>> {
        vec![
            Filter::new("pool_id", "The id of its pool.", |each: &Member| Some(each.id.halves().0.to_owned()))
                .sent_as("pool_id"),
            Filter::new("address", "Its IP.", |each: &Member| each.text("address").map(str::to_owned)),
            Filter::new("port", "Its port.", |each: &Member| each.number("protocol_port")),
        ]
    }

    async fn lineage(&self, op: &Operation<'_>) -> Result<Lineage> {
        Lineage::in_pool(op, &self.pool_id).await
    }

    fn parent(&self) -> Option<&str> {
        self.pool_id.as_deref_option()
    }

    async fn read_links(&mut self, _: &Operation<'_>, member: &Member) -> Result<()> {
        let (pool, own) = member.id.halves();
        (self.pool_id, self.member_id) = (Id::new(pool).into(), own.to_owned().into());
        Ok(())
    }

    fn title(member: &Member) -> String {
        let target = member.target().map(|(ip, port)| format!("{ip} port {port}"));
        member.text("name").map(Into::into).or(target).unwrap_or_else(|| member.id.to_string())
    }

    async fn conflicting(&self, op: &Operation<'_>) -> Result<Option<String>> {
        let members = op.members().list(vec![("pool_id", known(&self.pool_id)?.to_string())]).await?;
        let target = ip(&self.address).zip(self.port.as_option());
        Ok(members.iter().find(|other| other.target() == target).map(|other| other.id.to_string()))
    }

    async fn create_in_batch(
        op: &Operation<'_>,
        lineage: &Lineage,
        fields: &Json,
        State { model, record, ledger }: &mut State<Self>,
    ) -> Result<Option<Member>> {
        let (began_at, place) = (op.now(), (&lineage.balancer, known(&model.pool_id)?));
        let (member, turn) = (Enlisted::new(fields.clone(), ledger.stamp(op, OWN)), op.run.turn(&lineage.balancer));
        let sent = op.run.batches.add((op.load_balancers(), op.members()), place, member, turn).await;
        let Some(Sent { member, doubt }) = sent else { return Ok(None) };
        record.id = member.as_ref().ok().map(|member| member.id.to_string()).into();
        ledger.note_shared_request(op, known(&model.name)?, &record.id, began_at, doubt);
        match member? {
            member if member.is_healthy() => Ok(Some(member)),
            member => Err(unexpected(&member.id.labelled(), &member, "become ACTIVE")),
        }
    }
}
