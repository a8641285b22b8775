//! Planning, done once for all resources: defaults, computed values and replacement.

use std::collections::BTreeSet;

use tf_provider::AttributePath;

use super::{Attribute, Diagnostics, Dynamic, Model, Presence, Private, Removal, Schema, Type};

pub struct Plan {
    prior: Dynamic,
    config: Dynamic,
    planned: Dynamic,
    replacing: BTreeSet<&'static str>,
    replacement_veto: Option<&'static str>,
    replaced_id: Option<String>,
    keeps_prior: bool,
}

#[derive(Default)]
pub struct Planned {
    pub state: Dynamic,
    pub replacing: Vec<AttributePath>,
    pub private: Private,
    pub keeps_prior: bool,
}

/// A typed view of a plan, for a resource's own hook.
pub struct Change<M> {
    /// `None` for a create, and for the create half of a replacement.
    pub prior: Option<M>,
    pub config: M,
    pub planned: M,
    /// The attributes whose change replaces the resource.
    pub replacing: BTreeSet<&'static str>,
    /// Why a replacement must not go ahead. It also stops one that `-replace` asks for, which a hook cannot see.
    pub replacement_veto: Option<&'static str>,
    /// What a replacement would cost. Terraform drops the warnings of a create half, so `-replace` cannot show it.
    pub replacement_warning: Option<String>,
    /// In the create half of a replacement, the `id` of the resource that goes. Terraform does not pass it on for a
    /// tainted resource, nor when it plans again during the apply.
    pub replaced_id: Option<String>,
    /// Set if the configuration means the prior state, in other words. The plan is then that state, and no update.
    pub keeps_prior: bool,
}

impl<M: Clone> Change<M> {
    /// A create that no plan has come before.
    pub fn creating(config: M) -> Self {
        let planned = config.clone();
        Self {
            prior: None,
            config,
            planned,
            replacing: BTreeSet::new(),
            replacement_veto: None,
            replacement_warning: None,
            replaced_id: None,
            keeps_prior: false,
        }
    }
}

impl Schema {
    /// The plan that a hook would start from, for an object that is a part of some resource.
    pub fn propose<M: Model>(&self, prior: &Dynamic, config: Dynamic) -> Change<M> {
        Plan::new(self, prior, &Private::default(), config).view()
    }
}

impl Plan {
    pub(super) fn new(schema: &Schema, prior: &Dynamic, private: &Private, config: Dynamic) -> Self {
        let replaced_id = private.prior_id.clone().filter(|_| prior.is_null());
        let prior = private.merged_into(schema, prior.clone());
        let mut planned = propose(&schema.attributes, &prior, &config);
        let changed: Vec<_> =
            schema.attributes.iter().filter(|attribute| differs(attribute, &prior, &planned)).collect();
        for attribute in &schema.attributes {
            if changed.iter().any(|changed| attribute.follows.contains(&changed.name))
                && config.get(attribute.name).is_null()
            {
                planned.set(attribute.name, Dynamic::Unknown);
            }
        }
        let forcing = changed.iter().filter(|attribute| attribute.forces_replacement && !prior.is_null());
        let replacing = forcing.map(|attribute| attribute.name).collect();
        Self { prior, config, planned, replacing, replacement_veto: None, replaced_id, keeps_prior: false }
    }

    /// Null for a create.
    pub fn prior(&self) -> &Dynamic {
        &self.prior
    }

    pub fn config(&self) -> &Dynamic {
        &self.config
    }

    pub fn view<M: Model>(&self) -> Change<M> {
        Change {
            prior: (!self.prior.is_null()).then(|| M::from_object(&self.prior)),
            config: M::from_object(&self.config),
            planned: M::from_object(&self.planned),
            replacing: self.replacing.clone(),
            replacement_veto: self.replacement_veto,
            replacement_warning: None,
            replaced_id: self.replaced_id.clone(),
            keeps_prior: false,
        }
    }

    /// Takes over only what the hook altered, because a typed view blurs collections that are partly unknown.
    pub fn amend<M: Model>(&mut self, change: Change<M>) {
        let before = M::from_object(&self.planned).entries();
        for ((name, after), (_, before)) in change.planned.entries().into_iter().zip(before) {
            if after != before {
                self.planned.set(name, after);
            }
        }
        (self.replacing, self.replacement_veto) = (change.replacing, change.replacement_veto);
        if change.keeps_prior {
            (self.planned, self.keeps_prior) = (self.prior.clone(), true);
        }
    }

    /// `saved` is the prior state as Terraform has it, without what `private` carries.
    pub(super) fn finish(mut self, schema: &Schema, saved: &Dynamic, private: Private) -> Planned {
        let changes = self.prior.is_null()
            || schema.attributes.iter().any(|attribute| differs(attribute, &self.prior, &self.planned));
        for attribute in &schema.attributes {
            if attribute.bookkeeping {
                self.planned
                    .set(attribute.name, if changes { Dynamic::Null } else { saved.get(attribute.name).clone() });
            } else if attribute.volatile && changes {
                self.planned.set(attribute.name, Dynamic::Unknown);
            }
        }
        // The delete of a replacement gets the private data of its create half, so that passes on what is carried.
        let private = Private {
            replacement_veto: self.replacement_veto.map(Into::into),
            prior_id: self.prior.get("id").as_text().map(Into::into),
            removal: self.replaced_id.map(|_| Removal::Replaced),
            carried: private.carried,
        };
        Planned {
            state: self.planned,
            replacing: self.replacing.into_iter().map(AttributePath::new).collect(),
            private,
            keeps_prior: self.keeps_prior,
        }
    }

    pub(super) fn check(&self, schema: &Schema, diagnostics: &mut Diagnostics) {
        if !self.keeps_prior {
            schema.check_plan(&self.prior, &self.config, &self.planned, diagnostics);
        }
    }
}

fn differs(attribute: &Attribute, prior: &Dynamic, planned: &Dynamic) -> bool {
    !attribute.kind.is_same(prior.get(attribute.name), planned.get(attribute.name))
}

/// The configuration, with each gap filled by a default, the prior value or "known after apply".
fn propose(attributes: &[Attribute], prior: &Dynamic, config: &Dynamic) -> Dynamic {
    let proposed = attributes.iter().map(|attribute| {
        let (before, given) = (prior.get(attribute.name), config.get(attribute.name));
        let fills_gap = matches!(attribute.presence, Presence::Computed | Presence::OptionalComputed);
        let value = match (&attribute.kind, given) {
            _ if attribute.write_only => Dynamic::Null,
            (_, Dynamic::Null) if fills_gap => match &attribute.default {
                Some(default) => default.clone(),
                None if prior.is_null() => Dynamic::Unknown,
                None => before.clone(),
            },
            (Type::Object(nested), Dynamic::Map(_)) => propose(nested, before, given),
            _ => given.clone(),
        };
        (attribute.name.to_owned(), value)
    });
    Dynamic::Map(proposed.collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{Value, computed, model, optional, required};

    model! {
        struct Machine {
            /// Changes in place.
            size: String = required(),
            /// Replaces.
            zone: String = optional().default("a").forces_replacement(),
            /// A set.
            tags: BTreeSet<String> = optional(),
            /// Stable.
            id: String = computed(),
            /// Follows the size.
            size_id: String = computed().follows(&["size"]),
            /// Changes with anything.
            status: String = computed().volatile(),
        }
    }

    fn object(json: serde_json::Value) -> Dynamic {
        Machine::schema(0).conform(serde_json::from_value(json).unwrap())
    }

    fn prior() -> Dynamic {
        object(serde_json::json!(
            {"size": "s", "zone": "a", "tags": ["x", "y"], "id": "1", "size_id": "2", "status": "up"}
        ))
    }

    fn plan(prior: Dynamic, config: serde_json::Value) -> (Machine, Vec<AttributePath>) {
        let schema = Machine::schema(0);
        let Planned { state: planned, replacing, .. } =
            Plan::new(&schema, &prior, &Private::default(), object(config)).finish(&schema, &prior, Private::default());
        (Machine::from_object(&planned), replacing)
    }

    #[test]
    fn a_create_takes_defaults_and_leaves_computed_values_unknown() {
        let (planned, replacing) = plan(Dynamic::Null, serde_json::json!({"size": "s"}));
        assert_eq!((planned.zone, planned.id, planned.tags), (Value::Value("a".into()), Value::Unknown, Value::Null));
        assert!(replacing.is_empty());
    }

    #[test]
    fn the_order_of_a_set_is_no_change() {
        let (planned, _) = plan(prior(), serde_json::json!({"size": "s", "tags": ["y", "x"]}));
        assert!(planned == Machine::from_object(&prior()));
    }

    #[test]
    fn an_update_keeps_stable_values_and_forgets_those_that_follow_it() {
        let (planned, replacing) = plan(prior(), serde_json::json!({"size": "m", "tags": ["x", "y"]}));
        assert_eq!(planned.id, Value::Value("1".into()));
        assert_eq!((planned.size_id, planned.status), (Value::Unknown, Value::Unknown));
        assert!(replacing.is_empty());
    }

    #[test]
    fn a_replacement_names_the_attribute_that_forces_it() {
        let (_, replacing) = plan(prior(), serde_json::json!({"size": "s", "zone": "b"}));
        assert_eq!(replacing, [AttributePath::new("zone")]);
    }

    #[test]
    fn a_hook_does_not_blur_a_partly_unknown_set() {
        let tags = Dynamic::List(vec!["x".into(), Dynamic::Unknown]);
        let mut config = object(serde_json::json!({"size": "s"}));
        config.set("tags", tags.clone());
        let mut plan = Plan::new(&Machine::schema(0), &Dynamic::Null, &Private::default(), config);
        let change = plan.view::<Machine>();
        assert!(change.planned.tags.is_unknown());
        plan.amend(change);
        assert_eq!(plan.planned.get("tags"), &tags);
    }
}
