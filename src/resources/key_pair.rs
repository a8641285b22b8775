//! `steady_key_pair`.

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::spelling::{keep, keep_if_same, promise_name};
use crate::{
    engine::{
        Change, computed, model, required,
        rules::{self, Rule},
    },
    error::{Error, ErrorKind, Result},
    lifecycle::{self, Resource, State, known},
    openstack::{Api, Id, Kind, key_pair::KeyPair},
};

model! {
    /// A public SSH key that servers can be made with. Steady never makes or stores a private key.
    ///
    /// A key pair belongs to the user who made it, not to the project. For a colleague who applies the same state it
    /// stays as it is, with a warning.
    pub struct KeyPairModel {
        /// The key pair's name, which is also its id. Only an imported one can have `@` or `.` in it.
        name: String = required().forces_replacement().rule(rules::characters(1..=255)).rule(key_name()),
        /// One line in OpenSSH's format, such as `file("~/.ssh/id_ed25519.pub")`. White space around it and its
        /// comment make no other key.
        public_key: String = required().forces_replacement().rule(public_key()),
        /// The key's MD5 fingerprint.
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

/// The error does not quote the value, which may be a private key.
fn public_key() -> Rule {
    Rule::new("be one public key in OpenSSH's format, such as `ssh-ed25519 AAAA…`", |value| {
        match value.as_text().map(bare) {
            Some(text) if text.contains("PRIVATE KEY") => Err("got a private key, which must stay with you".into()),
            Some(text) if text.lines().count() > 1 => Err("got several lines".into()),
            Some(text) if !names_its_algorithm_twice(text) => Err("it is not".into()),
            _ => Ok(()),
        }
    })
}

/// The key's data begins with the length and the name of its algorithm.
fn names_its_algorithm_twice(key: &str) -> bool {
    let mut words = key.split_whitespace();
    let (algorithm, data) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
    BASE64_STANDARD
        .decode(data)
        .is_ok_and(|data| data.get(4..).is_some_and(|rest| rest.starts_with(algorithm.as_bytes())))
}

/// Without what an editor puts around it.
fn bare(key: &str) -> &str {
    key.trim_start_matches('\u{feff}').trim()
}

/// The algorithm and the data, without the comment.
fn material(key: &str) -> Vec<String> {
    bare(key).split_whitespace().take(2).map(Into::into).collect()
}

/// Another user's key pair is invisible, and the same name may be one of this user's own.
async fn check_owner(api: &Api<'_>, model: &KeyPairModel) -> Result<()> {
    let user = &api.session().await?.user_id;
    match model.user_id.as_ref_option() {
        Some(owner) if owner != user => Err(Error::new(
            ErrorKind::Undecided,
            format!(
                "This key pair belongs to user {owner}, and the provider is signed in as user {user}. Only its owner \
                 can read it, delete it or make new servers with it. Servers that have it are not affected."
            ),
        )),
        _ => Ok(()),
    }
}

pub struct KeyPairResource;

#[async_trait]
impl Resource for KeyPairResource {
    const NAME: &'static str = "steady_key_pair";
    const STAMPED: bool = false;
    type Model = KeyPairModel;
    type Object = KeyPair;

    async fn plan(api: &Api<'_>, change: &mut Change<State<KeyPairModel>>) -> Result<()> {
        promise_name::<KeyPair, _>(api, change);
        keep_if_same(change, &["public_key"], |model| Some(material(model.public_key.as_ref_option()?)));
        match &change.prior {
            Some(prior) if !change.replacing.is_empty() => check_owner(api, &prior.model).await,
            // Nova takes these from microversion 2.92, which Steady does not speak.
            None if change.planned.model.name.iter().any(|name| name.contains(['@', '.'])) => {
                Err(Error::invalid("The `name` of a new key pair must have no `@` or `.`.").at("name"))
            }
            _ => Ok(()),
        }
    }

    async fn create(api: &Api<'_>, state: &mut State<KeyPairModel>) -> Result<()> {
        state.model.user_id = api.session().await?.user_id.clone().into();
        let fields = json!({ "name": known(&state.model.name)?, "public_key": bare(known(&state.model.public_key)?) });
        let created = lifecycle::create::<Self>(api, state, api.create_call::<KeyPair>(fields)).await;
        let pair = created.map_err(|error| match error.code() {
            Some("conflictingRequest") => {
                error.note("Steady does not take over an existing key pair. Import it by its name, or, if this run was deleting it, apply again.")
            }
            _ => error,
        })?;
        Self::absorb(api, pair, state).await
    }

    /// The natural key is the name together with the key itself.
    async fn candidates(api: &Api<'_>, state: &State<KeyPairModel>) -> Result<Vec<KeyPair>> {
        let (name, key) = (known(&state.model.name)?, known(&state.model.public_key)?);
        let named = Self::find(api, &Id::new(name), &state.model).await?;
        Ok(named.into_iter().filter(|pair| bare(&pair.public_key) == bare(key)).collect())
    }

    async fn find(api: &Api<'_>, name: &Id<KeyPair>, model: &KeyPairModel) -> Result<Option<KeyPair>> {
        check_owner(api, model).await?;
        api.find(name).await
    }

    async fn absorb(api: &Api<'_>, pair: KeyPair, state: &mut State<KeyPairModel>) -> Result<()> {
        let model = &mut state.model;
        model.name = pair.id().to_string().into();
        keep(&mut model.public_key, pair.public_key, |key| material(key));
        model.fingerprint = pair.fingerprint.into();
        model.user_id = api.session().await?.user_id.clone().into();
        Ok(())
    }

    async fn delete(api: &Api<'_>, name: &Id<KeyPair>, model: &KeyPairModel) -> Result<()> {
        check_owner(api, model).await?;
        api.delete(name, &[]).await
    }
}
