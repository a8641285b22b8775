//! `steady_lb_policy`.

mod migration;

use std::collections::BTreeSet;

use async_trait::async_trait;
use serde_json::{Map, Value as Json};

use super::shared::{
    octavia::{
        Balanced, Child, Lineage,
        arguments::{self, at_least, choice, is_none_of, is_one_of, refuse_set, short_text, uuid},
    },
    wire::{Wire, Wired},
};
use crate::{
    Locked,
    engine::{Attribute, Change, Model, model, optional, required, rules::Rule},
    error::{Error, Result},
    lifecycle::{Filter, Operation, PlannedAction, State, known},
    openstack::{
        Id, Kind,
        octavia::{self, Listener, Policy, Pool, shapes},
    },
};

const ACTIONS: &[&str] = &["REDIRECT_TO_POOL", "REDIRECT_TO_URL", "REDIRECT_PREFIX", "REJECT"];
/// The argument that each action needs.
const TARGETS: [&str; 3] = ["redirect_pool_id", "redirect_url", "redirect_prefix"];

model! {
    /// What a listener does with the requests that match all of the policy's rules.
    pub struct PolicyModel {
        /// The id of the listener.
        listener_id: Id<Listener> = arguments::parent(),
        /// What happens to a request.
        action: String = required().rule(choice(ACTIONS)),
        /// The id of the pool, for `REDIRECT_TO_POOL`.
        redirect_pool_id: Id<Pool> = optional().rule(uuid()),
        /// The URL, for `REDIRECT_TO_URL`.
        redirect_url: String = url(),
        /// What comes before the request's path, for `REDIRECT_PREFIX`.
        redirect_prefix: String = url(),
        /// The status of a redirect to a URL or a prefix. Defaults to 302 for a new target.
        redirect_http_code: i64 = optional().or_computed().follows(&["action", "redirect_url", "redirect_prefix"]).rule(
            Rule::new("be 301, 302, 303, 307 or 308", |value| match value.as_number() {
                Some(code) if ![301.0, 302.0, 303.0, 307.0, 308.0].contains(&code) => Err(format!("got {code}")),
                _ => Ok(()),
            })
        ),
        /// Its place among the listener's policies, which count from 1 with no gaps. By default a new policy comes
        /// last.
        position: i64 = optional().or_computed().rule(at_least(1.0)),
        /// Its name.
        name: String = arguments::label(),
        /// A free-form description.
        description: String = arguments::label(),
        /// Its tags.
        tags: BTreeSet<String> = arguments::tags(),
        /// Whether the policy is enabled.
        admin_state_up: bool = optional().default(true),
    }
}

fn url() -> Attribute {
    short_text().rule(Rule::text("be an `http` or `https` URL", |text| {
        url::Url::parse(text).is_ok_and(|url| ["http", "https"].contains(&url.scheme()))
    }))
}

impl Wired for PolicyModel {
    fn wire(&mut self, wire: &mut Wire) {
        wire.field("listener_id").create_only().plain(&mut self.listener_id);
        wire.field("action").constant(&mut self.action);
        wire.field("redirect_pool_id").clearable(&mut self.redirect_pool_id);
        wire.field("redirect_url").clearable(&mut self.redirect_url);
        wire.field("redirect_prefix").clearable(&mut self.redirect_prefix);
        wire.field("redirect_http_code").plain(&mut self.redirect_http_code);
        wire.field("position").plain(&mut self.position);
        wire.field("name").text(&mut self.name);
        wire.field("description").text(&mut self.description);
        wire.field("tags").or_empty(&mut self.tags);
        wire.field("admin_state_up").plain(&mut self.admin_state_up);
    }
}

impl Balanced for PolicyModel {
    type Shape = shapes::Policy;
    const SHIFTING: &'static [&'static str] = &["position"];
    const TOGETHER: &'static [&'static str] =
        &["action", "redirect_pool_id", "redirect_url", "redirect_prefix", "redirect_http_code"];
}

#[async_trait]
impl Child for PolicyModel {
    const NAME: &'static str = "steady_lb_policy";
    const HAS_CHILDREN: bool = true;

    fn filters() -> Vec<Filter<Policy>> {
        vec![
            Filter::new("listener_id", "The id of its listener.", |each: &Policy| {
                each.ids::<Listener>("listener_id").pop()
            })
            .sent_as("listener_id"),
            Filter::new("action", "Its action.", |each: &Policy| each.text("action").map(str::to_owned)),
        ]
    }

    fn validate(&self) -> Result<()> {
        let object = self.to_object();
        let check = |(action, target): (&&str, &'static str)| match object.get(target).is_null() {
            true if is_one_of(&self.action, &[action]) => {
                Err(Error::invalid(format!("`{action}` needs `{target}`.")).at("action"))
            }
            _ if is_none_of(&self.action, &[action]) => refuse_set(self, &[target], &format!("the action `{action}`")),
            _ => Ok(()),
        };
        let code = match is_none_of(&self.action, &["REDIRECT_TO_URL", "REDIRECT_PREFIX"]) {
            true => refuse_set(self, &["redirect_http_code"], "a redirect to a URL or a prefix"),
            false => Ok(()),
        };
        Error::all(ACTIONS.iter().zip(TARGETS).map(check).chain([code]))
    }

    /// Terraform deletes a pool before it updates what refers to that, which Octavia refuses. So the policy goes too.
    async fn plan(op: &Operation<'_>, change: &mut Change<State<Self>>) {
        if let Some(held) = change.prior.as_ref().and_then(|prior| prior.model.redirect_pool_id.as_ref_option())
            && !change.planned.model.redirect_pool_id.contains(held)
            && op.run.planned_action(held).await == Some(PlannedAction::Goes)
        {
            change.replacing.insert("redirect_pool_id");
        }
    }

    async fn lineage(&self, op: &Operation<'_>) -> Result<Lineage> {
        Lineage::in_listener(op, &self.listener_id).await
    }

    fn children(policy: &Policy) -> Vec<(&'static str, String)> {
        let beneath = |id: Id<octavia::Rule>| Id::<octavia::Rule>::beneath(&policy.id, &id).to_string();
        policy.ids("rules").into_iter().map(|id| (octavia::Rule::LOCATION.noun, beneath(id))).collect()
    }

    async fn before_write(&self, op: &Operation<'_>) -> Result<()> {
        let listener = known(&self.listener_id)?;
        if !op.run.policy_positions.locked().contains_key(listener) {
            let listed = siblings(op, listener).await?.into_iter();
            let positions = listed.filter_map(|each| Some((each.id.clone(), each.number("position")?)));
            op.run.policy_positions.locked().insert(listener.clone(), positions.collect());
        }
        Ok(())
    }

    /// Terraform writes policies in any order, and Octavia closes gaps. So each write keeps the listener's policies
    /// sorted by the position that they had before the run or have been given in it, which ends in the right order.
    async fn field_overrides(
        &self,
        op: &Operation<'_>,
        prior: Option<(&Id<Policy>, &Self)>,
    ) -> Result<Map<String, Json>> {
        let Some(wanted) = self.new_position(prior.map(|(_, prior)| prior)) else { return Ok(Map::new()) };
        let listener = known(&self.listener_id)?;
        let mut others = siblings(op, listener).await?;
        others.retain(|other| prior.is_none_or(|(id, _)| other.id != *id));
        let all = op.run.policy_positions.locked();
        let goals = Vec::from_iter(others.iter().filter_map(|other| all.get(listener)?.get(&other.id)));
        let after = |is_ahead: fn(&i64, &i64) -> bool| {
            goals.iter().map(|goal| i64::from(is_ahead(goal, &wanted))).sum::<i64>() + 1
        };
        Ok(Map::from_iter([("position".to_owned(), wanted.clamp(after(i64::lt), after(i64::le)).into())]))
    }

    fn note_written(&self, op: &Operation<'_>, id: &Id<Policy>, prior: Option<&Self>) {
        if let Some((listener, position)) = self.listener_id.clone().as_option().zip(self.new_position(prior)) {
            op.run.policy_positions.locked().entry(listener).or_default().insert(id.clone(), position);
        }
    }
}

impl PolicyModel {
    fn new_position(&self, prior: Option<&Self>) -> Option<i64> {
        self.position.as_option().filter(|_| prior.is_none_or(|prior| prior.position != self.position))
    }
}

async fn siblings(op: &Operation<'_>, listener: &Id<Listener>) -> Result<Vec<Policy>> {
    op.policies().list_own(vec![("listener_id", listener.to_string())]).await
}
