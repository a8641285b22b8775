//! What a fleet's arguments ask of each member, and of a roll.

use super::{
    key::FleetId,
    model::{Amount, Balancing, FleetModel, SHARED},
};
use crate::{
    engine::{Change, Dynamic, Model, Value},
    error::{Error, Result},
    lifecycle::{Operation, Resource, members},
    resources::server::{SCHEMA, ServerModel, ServerResource, ServerState, succession},
};

pub struct Spec<'a> {
    pub id: FleetId,
    /// The configuration, the plan or the state.
    pub arguments: &'a Dynamic,
    pub own: FleetModel,
}

/// What it takes to make a healthy server what the arguments ask for.
#[derive(Clone, Copy, PartialEq)]
pub enum Remedy {
    None,
    Update,
    /// An update during which the server is down.
    Restart,
    Replace,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    pub surge: usize,
    pub unavailable: usize,
}

impl<'a> Spec<'a> {
    pub fn new(id: FleetId, arguments: &'a Dynamic) -> Self {
        Self { id, arguments, own: FleetModel::from_object(arguments) }
    }

    pub fn validate(&self) -> Result<()> {
        let is_zero = |amount| matches!(amount, Amount::Members(0) | Amount::Percent(0));
        if self.amounts().into_iter().all(is_zero) && self.arguments.get("rollout").is_wholly_known() {
            let message = "With a `max_surge` of 0, `max_unavailable` must be more than 0, or no roll could begin.";
            return Err(Error::invalid(message).at("rollout"));
        }
        let is_whole = |block: &&Balancing| block.pool_id.is_value() && block.port.is_value();
        for (place, block) in self.balancing().iter().enumerate().filter(|(_, block)| is_whole(block)) {
            if self
                .balancing()
                .iter()
                .take(place)
                .any(|other| (&other.pool_id, other.port) == (&block.pool_id, block.port))
            {
                return Err(Error::invalid("This pool and port are in two `load_balancer` blocks.").at("load_balancer"));
            }
        }
        if !self.balancing().is_empty() && self.model(0).networks.iter().any(Vec::is_empty) {
            return Err(Error::invalid("A pool needs an IP of each member, and `networks` is empty.").at("networks"));
        }
        ServerResource::validate(&self.model(0))
    }

    pub fn balancing(&self) -> &[Balancing] {
        self.own.load_balancer.as_deref_option().unwrap_or_default()
    }

    pub fn size(&self) -> usize {
        self.own.size.as_option().and_then(|size| size.try_into().ok()).unwrap_or_default()
    }

    pub fn name(&self, index: usize) -> Value<String> {
        self.own.name.as_ref().map(|name| format!("{name}-{index}"))
    }

    fn amounts(&self) -> [Amount; 2] {
        [("max_surge", 1), ("max_unavailable", 0)].map(|(name, default)| {
            let given = self.arguments.get("rollout").get(name).as_text();
            given.and_then(Amount::parse).unwrap_or(Amount::Members(default))
        })
    }

    pub fn limits(&self) -> Limits {
        let [surge, unavailable] = self.amounts();
        let of_size = |amount, rounding| match amount {
            Amount::Members(count) => count,
            Amount::Percent(share) => (self.size() * share + rounding) / 100,
        };
        let surge = of_size(surge, 99);
        Limits { surge, unavailable: of_size(unavailable, 0).max((surge == 0).into()) }
    }

    /// The configuration of the `steady_server` that this member would be.
    fn config(&self, index: usize) -> Dynamic {
        let shared = SHARED.iter().map(|(name, _)| ((*name).to_owned(), self.arguments.get(name).clone()));
        let mut config = Dynamic::Map(shared.collect());
        config.set("name", self.name(index).as_deref_option().map_or(Dynamic::Unknown, Dynamic::from));
        match self.arguments.get("availability_zones") {
            Dynamic::List(zones) => {
                config.set("availability_zone", zones.iter().cycle().nth(index).cloned().unwrap_or_default());
            }
            Dynamic::Unknown => config.set("availability_zone", Dynamic::Unknown),
            _ => {}
        }
        config
    }

    /// Whether this member is replaced or resized on the way from the `earlier` arguments to these.
    pub fn rolls(&self, earlier: &Spec<'_>, index: usize) -> bool {
        let (old, new) = (earlier.config(index), self.config(index));
        let replacing = SCHEMA.attributes.iter().filter(|each| each.forces_replacement).map(|each| each.name);
        let mut names = replacing.chain(["flavor", "user_data_base64", "boot_volume"]);
        index < earlier.size() && names.any(|name| old.get(name) != new.get(name))
    }

    pub fn model(&self, index: usize) -> ServerModel {
        ServerModel::from_object(&self.config(index))
    }

    /// Plans one server as `steady_server` would. With no `prior`, a new one.
    pub async fn plan(
        &self,
        op: &Operation<'_>,
        index: usize,
        prior: Option<&ServerState>,
    ) -> Result<Change<ServerState>> {
        let mut change = members::plan::<ServerResource>(op, &SCHEMA, prior, self.config(index)).await?;
        // Of a server that a killed run built, only the key tells what the cloud does not reveal.
        if let Some(prior) = prior.filter(|prior| succession::lacks_hidden_arguments(&prior.model))
            && let Some(birth) = self.id.birth(prior.ledger.key)
            && !birth.was_with(&succession::hidden_arguments(&change.config.model))
        {
            change.replacing.insert("user_data");
        }
        Ok(change)
    }

    pub fn remedy(&self, change: &Change<ServerState>) -> Remedy {
        let Some(prior) = change.prior.as_ref().filter(|_| change.replacing.is_empty()) else { return Remedy::Replace };
        match succession::restarts(&prior.model, &change.planned.model) {
            // Data volumes cost a gap either way, and a resize is the shorter one.
            true if self.limits().unavailable > 0 || succession::has_volumes(&prior.model) => Remedy::Restart,
            true => Remedy::Replace,
            false if prior.model == change.planned.model && prior.ledger.twins().is_empty() => Remedy::None,
            false => Remedy::Update,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_member_that_existed_and_is_replaced_or_resized_rolls() {
        let rolling = |name: &str, value: serde_json::Value| {
            let mut arguments = json!({ "size": 2, "image": "a", "availability_zones": ["a", "b"] });
            let old = serde_json::from_value(arguments.clone()).unwrap();
            arguments[name] = value;
            let (new, id) = (serde_json::from_value(arguments).unwrap(), FleetId(uuid::Uuid::nil()));
            [0, 1, 2].map(|index| Spec::new(id, &new).rolls(&Spec::new(id, &old), index))
        };
        assert_eq!(rolling("tags", json!(["new"])), [false; 3]);
        assert_eq!(rolling("image", json!("b")), [true, true, false]);
        assert_eq!(rolling("availability_zones", json!(["a", "c"])), [false, true, false]);
    }

    #[test]
    fn a_share_rounds_towards_more_servers_in_service_and_always_lets_a_roll_begin() {
        let limits = |surge: Option<&str>, unavailable: Option<&str>| {
            let arguments = json!({ "size": 10, "rollout": { "max_surge": surge, "max_unavailable": unavailable } });
            let arguments = serde_json::from_value(arguments).unwrap();
            let Limits { surge, unavailable } = Spec::new(FleetId(uuid::Uuid::nil()), &arguments).limits();
            (surge, unavailable)
        };
        assert_eq!(limits(None, None), (1, 0));
        assert_eq!(limits(Some("25%"), Some(" 25 %")), (3, 2));
        assert_eq!(limits(Some("0"), Some("5%")), (0, 1));
        assert_eq!(["-1", "1.5", "101%", "%", "", "5001"].map(Amount::parse), [None; 6]);
    }
}
