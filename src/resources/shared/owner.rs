//! Objects that belong to a user, and not to the project.

use crate::{
    engine::Value,
    error::{Error, ErrorKind, Result},
    lifecycle::Operation,
    openstack::Kind,
};

/// Another user's object cannot be seen, which must not count as its being gone.
pub async fn require_owner<K: Kind>(op: &Operation<'_>, owner: &Value<String>) -> Result<()> {
    let (user, noun) = (&op.session().await?.user_id, K::LOCATION.noun);
    match owner.as_ref_option() {
        Some(owner) if owner != user => Err(Error::new(
            ErrorKind::Undecided,
            format!(
                "This {noun} belongs to user {owner}, and the provider is signed in as user {user}. Only its owner \
                 can read it or delete it. What uses it already is not affected."
            ),
        )),
        _ => Ok(()),
    }
}
