//! Arguments that name another object. The user's spelling stays for as long as it means the same object.

use super::operation::Operation;
use crate::{
    engine::{Change, Dynamic, Field, Type, Value},
    error::{Error, ErrorKind, Result},
    openstack::{Id, Served, Service},
};

impl<K> Field for Id<K> {
    fn kind() -> Type {
        Type::Text
    }

    fn read(value: &Dynamic) -> Option<Self> {
        value.as_text().map(Self::new)
    }

    fn write(&self) -> Dynamic {
        Dynamic::Text(self.to_string())
    }
}

/// An argument, and the computed id of the object that it means.
type Spelled<'a, K> = (&'a Value<String>, &'a Value<Id<K>>);

/// The value of an argument that is required or has a default.
pub fn known<T>(value: &Value<T>) -> Result<&T> {
    value.as_ref_option().ok_or_else(|| Error::invalid("Terraform sent no value for an argument that must have one."))
}

/// The object that a planned name will mean. Unknown if this same run is going to make it.
pub async fn resolve_at_plan<K: Served>(op: &Operation<'_>, text: &Value<String>) -> Result<Value<K>> {
    match text {
        Value::Value(text) if !op.of::<K>().is_promised(text) => match op.of::<K>().resolve(text).await {
            Err(error) if error.kind == ErrorKind::NoSuchName => {
                Err(error.note("If another provider makes it in this same run, refer to that resource's `id`."))
            }
            // Cinder takes a type by its name even where a policy hides the types.
            Err(hidden) if hidden.status() == Some(403) && K::LOCATION.service == Service::Volume => Ok(Value::Unknown),
            found => found.map(Value::Value),
        },
        Value::Null => Ok(Value::Null),
        _ => Ok(Value::Unknown),
    }
}

/// Refuses a replacement that refers to an object which does not exist, while the old one still stands.
pub async fn require_for_replacement<M, K: Served>(
    op: &Operation<'_>,
    change: &Change<M>,
    attribute: &'static str,
    id: &Value<Id<K>>,
) -> Result<Option<K>> {
    let Some(id) = id.as_ref_option().filter(|_| change.replaced_id.is_some()) else { return Ok(None) };
    op.of().existing(id).await.map(Some).map_err(|error| error.at(attribute))
}

/// Calls off the replacement for a changed name that means the object that the resource has.
pub async fn keep_if_respelled<M, K: Served>(
    op: &Operation<'_>,
    change: &mut Change<M>,
    attribute: &'static str,
    fields: fn(&M) -> Spelled<'_, K>,
) -> Result<()> {
    let (text, prior) = (fields(&change.planned).0, change.prior.as_ref().map(fields));
    if prior.is_some_and(|(prior_text, _)| prior_text == text) {
        return Ok(());
    }
    let held = prior.and_then(|(_, id)| id.as_ref_option());
    // The object that it has may be hidden by now, or share its name with a newer one.
    let names_held = match (text, held) {
        (Value::Value(text), Some(held)) if !op.of::<K>().is_promised(text) => {
            held.is(text) || op.of::<K>().look_up_id(held).await?.is_some_and(|object| object.name() == Some(text))
        }
        _ => false,
    };
    if names_held {
        change.replacing.remove(attribute);
    }
    Ok(())
}

/// Records which object the cloud shows, and respells the argument only if that is another one than before.
pub async fn respell<K: Served>(
    op: &Operation<'_>,
    text: &mut Value<String>,
    id: &mut Value<Id<K>>,
    actual: &Id<K>,
) -> Result<()> {
    if text.is_value() && id.contains(actual) {
        return Ok(());
    }
    let still_means_it = match text.as_ref_option() {
        Some(text) => op.of().means(text, actual).await?,
        None => false,
    };
    if !still_means_it {
        *text = op.of().spelling(actual).await?.into();
    }
    *id = actual.clone().into();
    Ok(())
}
