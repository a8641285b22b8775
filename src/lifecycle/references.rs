//! Arguments that name another object. The user's spelling stays for as long as it means the same object.

use crate::{
    engine::{Change, Dynamic, Field, Type, Value},
    error::{Error, ErrorKind, Result},
    openstack::{Api, Id, Kind},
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
pub async fn foresee<K: Kind>(api: &Api<'_>, text: &Value<String>) -> Result<Value<K>> {
    match text {
        Value::Value(text) if !api.is_promised::<K>(text) => match api.resolve(text).await {
            Err(error) if error.kind == ErrorKind::NoSuchName => {
                Err(error.note("If another provider makes it in this same run, refer to that resource's `id`."))
            }
            found => found.map(Value::Value),
        },
        Value::Null => Ok(Value::Null),
        _ => Ok(Value::Unknown),
    }
}

/// Checks a new or changed name, and calls off the replacement if it means the object that the resource has.
pub async fn keep_if_respelled<M, K: Kind>(
    api: &Api<'_>,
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
        (Value::Value(text), Some(held)) if !api.is_promised::<K>(text) => {
            *text == **held || api.look_up_id::<K>(held).await?.is_some_and(|object| object.name() == Some(text))
        }
        _ => false,
    };
    if names_held {
        change.replacing.remove(attribute);
    } else {
        foresee::<K>(api, text).await.map_err(|error| error.at(attribute))?;
    }
    Ok(())
}

/// Records which object the cloud shows, and respells the argument only if that is another one than before.
pub async fn respell<K: Kind>(
    api: &Api<'_>,
    text: &mut Value<String>,
    id: &mut Value<Id<K>>,
    actual: &Id<K>,
) -> Result<()> {
    if text.is_value() && id.contains(actual) {
        return Ok(());
    }
    let still_means_it = match text.as_ref_option() {
        Some(text) => api.means(text, actual).await?,
        None => false,
    };
    if !still_means_it {
        *text = api.spelling(actual).await?.into();
    }
    *id = actual.clone().into();
    Ok(())
}
