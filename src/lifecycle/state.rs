//! A resource's state: its own attributes, and those that every resource has.

use std::time::Duration;

use jiff::SignedDuration;

use crate::{
    engine::{
        Attribute, Dynamic, Field, Model, Presence, Type, Value, computed, model, optional,
        rules::{self, Rule},
    },
    error::{Error, Result},
    ledger::Ledger,
    openstack::{Id, Kind, Services},
};

const LONGEST_TIMEOUT: Duration = Duration::from_secs(7 * 24 * 3600);

model! {
    pub struct Record {
        /// The object's id. It is null after a failed create, until a refresh finds out whether the object exists.
        id: String = computed().identifies(Presence::Required),
        /// The region that holds the object. Defaults to the provider's region.
        region: String = region().forces_replacement().identifies(Presence::Optional),
        /// The project that holds the object.
        project_id: String = computed().identifies(Presence::Optional),
        /// What is in doubt about the resource's objects. Null when all is well.
        ledger: Ledger = computed().bookkeeping(),
        /// How long each operation may take, such as `"20m"`.
        timeouts: Timeouts = optional().block(),
    }
}

impl Field for Ledger {
    fn kind() -> Type {
        Type::Text
    }

    fn read(value: &Dynamic) -> Option<Self> {
        serde_json::from_str(value.as_text()?).ok()
    }

    fn write(&self) -> Dynamic {
        serde_json::to_string(self).ok().filter(|_| !self.is_empty()).map_or(Dynamic::Null, Dynamic::Text)
    }
}

model! {
    pub struct Timeouts {
        /// Defaults to 10 minutes. A server, a fleet's member, a load balancer, a volume and a snapshot get 30, and an
        /// image gets 60.
        create: String = optional().rule(duration()),
        /// Defaults to 5 minutes.
        read: String = optional().rule(duration()),
        /// Defaults to 5 minutes.
        update: String = optional().rule(duration()),
        /// Defaults to 10 minutes.
        delete: String = optional().rule(duration()),
    }
}

/// The argument by which any block works in another region.
pub fn region() -> Attribute {
    let description = "The region. Defaults to the provider's region.";
    Attribute { name: "region", description, ..optional().or_computed().rule(rules::not_empty()) }
}

pub fn duration() -> Rule {
    Rule::text("be a duration above zero and of up to a week, such as `90s`, `20m` or `1h30m`", |text| {
        parse_duration(text).is_some()
    })
}

pub fn parse_duration(text: &str) -> Option<Duration> {
    let duration = Duration::try_from(text.trim().to_lowercase().parse::<SignedDuration>().ok()?).ok()?;
    (!duration.is_zero() && duration <= LONGEST_TIMEOUT).then_some(duration)
}

/// What a resource's `timeouts` give for `setting`.
pub(super) fn chosen_timeout(resource: &Dynamic, setting: &str) -> Option<Duration> {
    resource.get("timeouts").get(setting).as_text().and_then(parse_duration)
}

impl Record {
    pub fn id<K>(&self) -> Option<Id<K>> {
        self.id.as_ref_option().map(Id::new)
    }

    /// Refuses to work on a record of another project, where its object would seem to be gone.
    pub(super) async fn check_place<K: Kind>(&mut self, cloud: &Services<'_>) -> Result<()> {
        let (own, region) = (&cloud.session().await?.project_id, cloud.region_of(K::LOCATION.service).await?);
        if let Some(project) = self.project_id.as_ref_option().filter(|project| *project != own) {
            return Err(Error::invalid(format!(
                "This resource is in project {project}, but the provider is signed in to project {own}. \
                 Check `cloud` and OS_CLOUD. The state is unchanged."
            )));
        }
        (self.region, self.project_id) = (region.into(), own.clone().into());
        Ok(())
    }
}

/// One resource's state: its own attributes and the common ones, side by side in Terraform.
#[derive(Clone, Default, PartialEq)]
pub struct State<M> {
    pub model: M,
    pub record: Record,
    pub ledger: Ledger,
}

impl<M: Model> State<M> {
    /// The `name` argument, if the resource has one.
    pub fn name(&self) -> Option<String> {
        self.model.to_object().get("name").as_text().map(Into::into)
    }
}

/// Only for tests, since a state may hold secrets.
#[cfg(test)]
impl<M: Model> std::fmt::Debug for State<M> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.to_object().fmt(out)
    }
}

impl<M: Model> Model for State<M> {
    const DESCRIPTION: &'static str = M::DESCRIPTION;

    fn attributes() -> Vec<Attribute> {
        M::attributes().into_iter().chain(Record::attributes()).collect()
    }

    fn from_object(object: &Dynamic) -> Self {
        let mut record = Record::from_object(object);
        Self { model: M::from_object(object), ledger: record.ledger.take().unwrap_or_default(), record }
    }

    fn entries(&self) -> Vec<(&'static str, Dynamic)> {
        let record = Record { ledger: Value::Value(self.ledger.clone()), ..self.record.clone() };
        self.model.entries().into_iter().chain(record.entries()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_as_terraform_users_write_them() {
        let seconds = |text| parse_duration(text).map(|duration| duration.as_secs());
        assert_eq!(
            ["90s", "20m", "20M", "1h30m", "1.5h", " 5m"].map(seconds),
            [90, 1200, 1200, 5400, 5400, 300].map(Some)
        );
        assert_eq!(["20", "", "soon", "-5m", "0s", "9999h"].map(seconds), [None; 6]);
    }
}
