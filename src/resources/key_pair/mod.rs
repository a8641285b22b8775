//! `steady_key_pair`.

mod keys;
mod migration;

use async_trait::async_trait;
use serde_json::json;

use super::shared::{
    owner::require_owner,
    spelling::{keep, keep_if_same},
};
use crate::{
    engine::{
        Change, Value, computed, model, optional, required,
        rules::{self, Rule},
    },
    error::{Error, Result},
    ledger::OWN,
    lifecycle::{self, Filter, Operation, PlannedAction, Resource, State, known},
    openstack::{Id, Kind, Microversion, nova::KeyPair, stamp::Stamp},
};
use keys::material;

model! {
    /// The public SSH keys that servers can be made with.
    ///
    /// A key pair belongs to the user who made it, not to the project. If a colleague applies the same state, Steady
    /// leaves it as it is and warns.
    pub struct KeyPairModel {
        /// The key pair's name, which is also its id. An `@` or `.` in it needs Nova's microversion 2.92.
        name: String = required().forces_replacement().rule(rules::characters(1..=255)).rule(key_name()),
        /// One key on each line, such as `file("~/.ssh/id_ed25519.pub")`. A change to white space or comments alone
        /// replaces nothing. Set this or `generate`.
        public_key: String = optional().or_computed().forces_replacement().rule(keys::are_public_keys()),
        /// Makes an Ed25519 key on this machine. The state then holds the private key. Turning it on for a key pair
        /// that has no `private_key` replaces the key pair.
        generate: bool = optional().unreadable(),
        /// The private key that `generate` made, in OpenSSH's format. The cloud never gets it.
        private_key: String = computed().sensitive().unreadable(),
        /// The first key's MD5 fingerprint.
        fingerprint: String = computed(),
        /// The id of the user who owns it.
        user_id: String = computed(),
    }
}

fn key_name() -> Rule {
    Rule::text("have only ASCII letters, digits, `_`, `-`, `@`, `.` and inner spaces", |name| {
        name.trim() == name && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-@. ".contains(letter))
    })
}

pub struct KeyPairResource;

#[async_trait]
impl Resource for KeyPairResource {
    const NAME: &'static str = "steady_key_pair";
    type Model = KeyPairModel;
    type Object = KeyPair;

    fn filters() -> Vec<Filter<KeyPair>> {
        vec![Filter::name()]
    }

    fn validate(config: &KeyPairModel) -> Result<()> {
        match (&config.public_key, config.generate) {
            (Value::Value(_), Value::Value(true)) => {
                Err(Error::invalid("Set `public_key` or `generate`, not both.").at("generate"))
            }
            (Value::Null, Value::Null | Value::Value(false)) => {
                Err(Error::invalid("Set `public_key`, or `generate = true`.").at("public_key"))
            }
            _ => Ok(()),
        }
    }

    async fn plan(_: &Operation<'_>, change: &mut Change<State<KeyPairModel>>) -> Result<()> {
        keep_if_same(change, &["public_key"], |model| Some(material(model.public_key.as_ref_option()?)));
        let generates = matches!(change.config.model.generate, Value::Value(true) | Value::Unknown);
        if generates && change.prior.iter().any(|prior| prior.model.private_key.is_null()) {
            change.replacing.insert("generate");
        }
        if change.prior.iter().any(|prior| prior.model.private_key.is_value()) {
            let cost = "The state loses the old `private_key`, and servers that were made with it trust no other.";
            change.replacement_warning = Some(cost.into());
        }
        if change.prior.is_none() {
            change.planned.model.private_key = if generates { Value::Unknown } else { Value::Null };
            // Were it unknown, a new key under the same name would seem to replace the servers that refer to it.
            change.planned.record.id = change.planned.model.name.clone();
        }
        Ok(())
    }

    /// No server notices that its key pair is made anew, and the key most often comes from another provider.
    fn is_replaced_on_unknown(_: &Operation<'_>, argument: &str) -> bool {
        argument == "public_key"
    }

    async fn check(op: &Operation<'_>, change: &Change<State<KeyPairModel>>) -> Result<()> {
        if let (None, Value::Value(keys)) = (&change.prior, &change.config.model.public_key) {
            keys::require_whole(keys)?;
        }
        if change.prior.is_none() && change.planned.model.name.iter().any(|name| name.contains(['@', '.'])) {
            let offered =
                op.microversion().await?.require(Microversion::KEY_NAMES_WITH_DOTS, "An `@` or `.` in `name`");
            offered.map_err(|error| error.at("name"))?;
        }
        match &change.prior {
            Some(prior) if !change.replacing.is_empty() => require_owner::<KeyPair>(op, &prior.model.user_id).await,
            None if let (Some(replaced), Value::Value(name)) = (&change.replaced_id, &change.planned.model.name)
                // A key pair of the same name in another region is not the one that goes.
                && (replaced != name || op.run.planned_action_so_far(name).is_none())
                && op.key_pairs().get(&Id::new(name)).await?.is_some()
                && op.run.planned_action(name).await != Some(PlannedAction::Goes) =>
            {
                Err(Error::invalid(format!("There is a key pair {name:?} already.")).at("name"))
            }
            _ => Ok(()),
        }
    }

    async fn create(op: &Operation<'_>, state: &mut State<KeyPairModel>) -> Result<()> {
        state.model.user_id = op.session().await?.user_id.clone().into();
        if state.model.generate.contains(&true) {
            let (public, private) = keys::generate()?;
            (state.model.public_key, state.model.private_key) = (public.into(), private.into());
        }
        let key = keys::stamped(known(&state.model.public_key)?, &state.ledger.labels(op, OWN));
        let call = op.key_pairs().create_call(json!({ "name": known(&state.model.name)?, "public_key": key }));
        let created = lifecycle::create::<Self>(op, state, call).await;
        let pair = created.map_err(|error| match error.code() {
            Some("conflictingRequest") => {
                error.note("Steady does not take over an existing key pair. Import it by its name. If this state has it, and `create_before_destroy` here or on a server that uses it kept it from being deleted first, give the new key a new name.")
            }
            _ => error,
        })?;
        Self::update_model(op, pair, state).await
    }

    async fn candidates(op: &Operation<'_>, stamp: &Stamp, model: &KeyPairModel) -> Result<Vec<KeyPair>> {
        let (name, key) = (known(&model.name)?, known(&model.public_key)?);
        let named =
            Self::find(op, &Id::new(name), model).await?.filter(|pair| material(&pair.public_key()) == material(key));
        Ok(Vec::from_iter(named.filter(|pair| pair.stamp().is_none_or(|own| own.marks_same_create(stamp)))))
    }

    async fn find(op: &Operation<'_>, name: &Id<KeyPair>, model: &KeyPairModel) -> Result<Option<KeyPair>> {
        require_owner::<KeyPair>(op, &model.user_id).await?;
        op.of().find(name).await
    }

    async fn update_model(op: &Operation<'_>, pair: KeyPair, state: &mut State<KeyPairModel>) -> Result<()> {
        let model = &mut state.model;
        model.name = pair.id().to_string().into();
        // Someone has made another key pair under this name.
        if model.public_key.iter().any(|held| material(held) != material(&pair.public_key())) {
            (model.private_key, model.generate) = (Value::Null, Value::Null);
        }
        keep(&mut model.public_key, pair.public_key(), |key| material(key));
        model.fingerprint = pair.fingerprint.into();
        model.user_id = op.session().await?.user_id.clone().into();
        Ok(())
    }

    async fn delete(op: &Operation<'_>, name: &Id<KeyPair>, model: &KeyPairModel) -> Result<()> {
        require_owner::<KeyPair>(op, &model.user_id).await?;
        op.key_pairs().delete(name).await
    }
}
