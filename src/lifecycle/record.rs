//! The attributes that every resource has.

use std::{collections::BTreeSet, time::Duration};

use jiff::{SignedDuration, Timestamp};

use crate::{
    engine::{Attribute, Dynamic, Model, Presence, Value, computed, model, optional, rules::Rule},
    error::{Error, Result},
    openstack::{Api, Id, Kind, stamp::Stamp},
};

const LONGEST_TIMEOUT: Duration = Duration::from_secs(7 * 24 * 3600);

model! {
    pub struct Record {
        /// The object's id. Null while it is not known to exist.
        id: String = computed().identifies(Presence::Required),
        /// The region that holds the object.
        region: String = computed().identifies(Presence::Optional),
        /// The project that holds the object.
        project_id: String = computed().identifies(Presence::Optional),
        /// The key in the object's stamp, by which Steady finds its own work.
        creation_key: String = computed(),
        /// Set after a create whose outcome is unknown: the time until which the cloud may still be at work on it.
        pending_until: Timestamp = computed(),
        /// Set while a create request that got no answer may yet turn out to have made something.
        unanswered_create: Unanswered = computed(),
        /// Duplicates that such a request has made. The next apply or destroy deletes them.
        twin_ids: BTreeSet<String> = computed(),
        /// The type that a `moved` block took this resource over from, until the first apply.
        moved_from: String = computed(),
        /// How long each operation may take, such as `"20m"`.
        timeouts: Timeouts = optional().block(),
    }
}

model! {
    pub struct Unanswered {
        /// How many requests are unaccounted for.
        requests: i64 = computed(),
        /// An object made before this time is not theirs.
        from: Timestamp = computed(),
        /// Nor is one made after this time.
        until: Timestamp = computed(),
        /// Until this time one of them may still be running, and a destroy waits for it.
        running_until: Timestamp = computed(),
        /// Whether the state has held the object. From then on, one with another name is someone's clone.
        object_was_held: bool = computed(),
        /// The name that they asked for.
        name: String = computed(),
        /// Objects with the same natural key that existed before.
        earlier_ids: BTreeSet<String> = computed(),
    }
}

model! {
    pub struct Timeouts {
        /// Left out, 10 minutes, or 30 for a server or a volume.
        create: String = optional().rule(duration()),
        /// Left out, 5 minutes.
        read: String = optional().rule(duration()),
        /// Left out, 5 minutes.
        update: String = optional().rule(duration()),
        /// Left out, 10 minutes.
        delete: String = optional().rule(duration()),
    }
}

pub fn duration() -> Rule {
    Rule::text("be a duration of up to a week, such as `90s`, `20m` or `1h30m`", |text| parse_duration(text).is_some())
}

pub fn parse_duration(text: &str) -> Option<Duration> {
    let duration = Duration::try_from(text.trim().to_lowercase().parse::<SignedDuration>().ok()?).ok()?;
    (!duration.is_zero() && duration <= LONGEST_TIMEOUT).then_some(duration)
}

impl Record {
    /// The record of an object that Steady did not make in this run.
    pub fn of<K: Kind>(object: &K, region: &str, project_id: &str) -> Self {
        let own_stamp = object.origin().stamp.filter(|stamp| stamp.part.is_none());
        Self {
            id: object.id().to_string().into(),
            region: region.to_owned().into(),
            project_id: project_id.to_owned().into(),
            creation_key: own_stamp.map(|stamp| stamp.key.to_string()).into(),
            ..Self::default()
        }
    }

    pub fn id<K>(&self) -> Option<Id<K>> {
        self.id.as_ref_option().map(Id::new)
    }

    pub fn stamp(&self, api: &Api<'_>) -> Result<Stamp> {
        let key = self.creation_key.as_ref_option().and_then(|key| key.parse().ok());
        let key = key.ok_or_else(|| Error::invalid("The state has no valid `creation_key`."))?;
        Ok(Stamp { key, part: None, owner: api.owner().map(Into::into) })
    }

    /// Plans for an update that sends a create request, whose outcome may have to be remembered.
    pub fn expect_a_create(&mut self) {
        self.unanswered_create = Value::Unknown;
        self.pending_until = Value::Unknown;
        if self.creation_key.is_null() {
            self.creation_key = Value::Unknown;
        }
    }

    /// Refuses to work on a record of another place, where its object would seem to be gone.
    pub(super) async fn check_place(&mut self, api: &Api<'_>) -> Result<()> {
        let session = api.session().await?;
        let region = self.region.as_ref_option().unwrap_or(&session.region);
        let project = self.project_id.as_ref_option().unwrap_or(&session.project_id);
        if (region, project) != (&session.region, &session.project_id) {
            return Err(Error::invalid(format!(
                "This resource is in project {project}, region {region:?}, but the provider is signed in \
                 to project {}, region {:?}. Check `cloud`, `region` and OS_CLOUD. The state is unchanged.",
                session.project_id, session.region
            )));
        }
        (self.region, self.project_id) = (session.region.clone().into(), session.project_id.clone().into());
        Ok(())
    }
}

/// One resource's state: its own attributes and the common ones, side by side in Terraform.
#[derive(Clone, Default, PartialEq)]
pub struct State<M> {
    pub model: M,
    pub record: Record,
}

impl<M: Model> Model for State<M> {
    const DESCRIPTION: &'static str = M::DESCRIPTION;

    fn attributes() -> Vec<Attribute> {
        M::attributes().into_iter().chain(Record::attributes()).collect()
    }

    fn from_object(object: &Dynamic) -> Self {
        Self { model: M::from_object(object), record: Record::from_object(object) }
    }

    fn entries(&self) -> Vec<(&'static str, Dynamic)> {
        self.model.entries().into_iter().chain(self.record.entries()).collect()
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
