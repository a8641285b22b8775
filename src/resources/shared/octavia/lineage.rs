//! The objects above one of Octavia's, and those that its delete would take along.

use tokio::sync::OwnedMutexGuard;

use crate::{
    engine::Value,
    error::{Error, ErrorKind, Result},
    lifecycle::{Operation, PlannedAction, known},
    openstack::{
        Call, Id, Served,
        octavia::{Entity, Listener, LoadBalancer, Policy, Pool, Shape},
    },
};

const MOST_NAMED: usize = 20;

#[derive(Clone)]
pub struct Lineage {
    pub balancer: Id<LoadBalancer>,
    listener: Option<Id<Listener>>,
    pool: Option<Id<Pool>>,
    policy: Option<Id<Policy>>,
}

/// Nothing moves to another parent, so one read serves the whole run.
async fn above<S: Shape, P>(op: &Operation<'_>, id: &Id<Entity<S>>, field: &str) -> Result<Id<P>>
where
    Entity<S>: Served,
{
    let found = op.of::<Entity<S>>().look_up_id(id).await?.and_then(|object| object.ids(field).pop());
    found.ok_or_else(|| {
        op.of::<Entity<S>>().forget_names();
        Error::new(ErrorKind::NoSuchName, format!("There is no {}.", id.labelled()))
    })
}

async fn if_broken<K: Served>(op: &Operation<'_>, id: Option<&Id<K>>) -> Result<Option<(String, &'static str)>> {
    let Some(id) = id else { return Ok(None) };
    Ok(op.of().get(id).await?.filter(|object| !object.is_healthy()).map(|_| (id.to_string(), K::LOCATION.noun)))
}

impl Lineage {
    pub fn in_balancer(balancer: &Id<LoadBalancer>) -> Self {
        Self { balancer: balancer.clone(), listener: None, pool: None, policy: None }
    }

    pub async fn in_listener(op: &Operation<'_>, id: &Value<Id<Listener>>) -> Result<Self> {
        let balancer = above(op, known(id)?, "loadbalancers").await.map_err(|error| error.at("listener_id"))?;
        Ok(Self { listener: id.clone().as_option(), ..Self::in_balancer(&balancer) })
    }

    pub async fn in_pool(op: &Operation<'_>, id: &Value<Id<Pool>>) -> Result<Self> {
        let balancer = above(op, known(id)?, "loadbalancers").await.map_err(|error| error.at("pool_id"))?;
        Ok(Self { pool: id.clone().as_option(), ..Self::in_balancer(&balancer) })
    }

    pub async fn in_policy(op: &Operation<'_>, id: &Value<Id<Policy>>) -> Result<Self> {
        let listener: Id<Listener> =
            above(op, known(id)?, "listener_id").await.map_err(|error| error.at("policy_id"))?;
        Ok(Self { policy: id.clone().as_option(), ..Self::in_listener(op, &listener.into()).await? })
    }

    /// The run's writes to one balancer queue here, and each wakes the next.
    pub async fn turn(&self, op: &Operation<'_>) -> Result<OwnedMutexGuard<()>> {
        let waiting = |over: Error| over.note(format!("Other changes of {} came first.", self.balancer.labelled()));
        op.deadline.bound(op.run.turn(&self.balancer)).await.map_err(waiting)
    }

    pub fn when_free<'a>(&'a self, op: &'a Operation<'_>, call: Call<'a>) -> Call<'a> {
        op.load_balancers().when_free(&self.balancer, call)
    }

    /// The id and noun of the highest object in ERROR. Octavia changes nothing beneath one.
    pub async fn broken(&self, op: &Operation<'_>) -> Result<Option<(String, &'static str)>> {
        let (balancer, listener, pool, policy) = tokio::try_join!(
            if_broken(op, Some(&self.balancer)),
            if_broken(op, self.listener.as_ref()),
            if_broken(op, self.pool.as_ref()),
            if_broken(op, self.policy.as_ref()),
        )?;
        Ok(balancer.or(listener).or(pool).or(policy))
    }

    /// Says why Octavia calls something "immutable", where it will stay so.
    pub async fn explain(&self, op: &Operation<'_>, error: Error) -> Error {
        if error.status() != Some(409) {
            return error;
        }
        match (self.broken(op).await, op.load_balancers().get(&self.balancer).await) {
            (Ok(Some((id, noun))), _) => error.note(format!(
                "The {noun} {id} is in ERROR, so waiting would not help. `terraform apply -replace` makes it anew, or \
                 the cloud's operators can repair it."
            )),
            (_, Ok(None)) => error.note(format!("The {} has been deleted. Plan again.", self.balancer.labelled())),
            _ => error,
        }
    }
}

/// Refuses a delete that would take along what this run has not deleted itself. Each child comes with its noun.
pub fn require_no_children(op: &Operation<'_>, children: Vec<(&'static str, String)>) -> Result<()> {
    let staying = children.into_iter().filter(|(_, id)| op.run.planned_action_so_far(id) != Some(PlannedAction::Goes));
    let mut lines = Vec::from_iter(staying.map(|(noun, id)| format!("  {noun} {id}")));
    if lines.len() > MOST_NAMED {
        let more = lines.drain(MOST_NAMED..).len();
        lines.push(format!("  and {more} more"));
    }
    match lines.is_empty() {
        true => Ok(()),
        false => Err(Error::failed(format!(
            "It holds objects that this apply has not deleted, and Steady deletes nothing by cascade:\n\n{}\n\n\
             The members of a `steady_fleet` leave a pool when you remove its `load_balancer` block. If another \
             workspace or a tool such as Kubernetes has added them, delete them or import them, and apply again.",
            lines.join("\n")
        ))),
    }
}
