//! States once how an attribute travels: in a create request, in an update, and back from the cloud.

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value as Json, json};

use crate::engine::Value;

/// A model that names the field behind each of its attributes.
pub trait Wired: Clone {
    fn wire(&mut self, wire: &mut Wire);

    fn create_fields(&self) -> Map<String, Json> {
        Wire::run(&mut self.clone(), Direction::Create, Map::new())
    }

    /// What an update can change.
    fn update_fields(&self) -> Map<String, Json> {
        Wire::run(&mut self.clone(), Direction::Update, Map::new())
    }

    fn read_fields(&mut self, object: &impl Serialize) {
        let Json::Object(fields) = json!(object) else { return };
        Wire::run(self, Direction::Read, fields);
    }

    /// The fields that `object` does not show as this model has them. A cloud's policy may forbid sending any other.
    fn fields_differing_from(&self, object: &impl Serialize) -> Map<String, Json> {
        let (mut shown, mut fields) = (self.clone(), self.update_fields());
        shown.read_fields(object);
        let shown = shown.update_fields();
        fields.retain(|name, value| shown.get(name) != Some(value));
        fields
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Create,
    Update,
    Read,
}

pub struct Wire {
    direction: Direction,
    fields: Map<String, Json>,
}

impl Wire {
    fn run(model: &mut impl Wired, direction: Direction, fields: Map<String, Json>) -> Map<String, Json> {
        let mut wire = Self { direction, fields };
        model.wire(&mut wire);
        wire.fields
    }

    /// By default, a field that both a create and an update can set.
    pub fn field(&mut self, name: &'static str) -> Field<'_> {
        let is_sent = self.direction != Direction::Read;
        Field { wire: self, name, is_sent, omits_empty: false }
    }
}

pub struct Field<'a> {
    wire: &'a mut Wire,
    name: &'static str,
    is_sent: bool,
    omits_empty: bool,
}

impl Field<'_> {
    pub fn create_only(self) -> Self {
        Self { is_sent: self.wire.direction == Direction::Create, ..self }
    }

    /// A create leaves the list out when it is empty, since a policy may forbid even naming it.
    pub fn empty_by_default(self) -> Self {
        Self { omits_empty: self.wire.direction == Direction::Create, ..self }
    }

    /// A null or unknown attribute is left out, so that the cloud chooses.
    pub fn plain<T: Serialize + DeserializeOwned + Clone>(self, value: &mut Value<T>) {
        self.custom(value, |value| value.clone().as_option(), |shown: Option<T>, value| *value = shown.into());
    }

    /// Text that the cloud may show as null when it is empty.
    pub fn text(self, value: &mut Value<String>) {
        self.custom(value, |value| value.clone().as_option(), |shown: String, value| *value = shown.into());
    }

    /// Reads the field only into an attribute that has no value yet.
    pub fn read_once<T: Serialize + DeserializeOwned + Clone>(self, value: &mut Value<T>) {
        if self.is_sent || !value.is_value() {
            self.plain(value);
        }
    }

    /// For a field that a policy may let a user send, and not see. The attribute then keeps its value.
    pub fn maybe_hidden<T: Serialize + DeserializeOwned + Clone>(self, value: &mut Value<T>) {
        let read = |shown: Option<T>, value: &mut Value<T>| *value = shown.or(value.clone().as_option()).into();
        self.custom(value, |value| value.clone().as_option(), read);
    }

    /// For a value that people can write in several ways. Theirs stays while `to_wire` gives what the cloud shows.
    pub fn spelled<T, W>(self, value: &mut Value<T>, to_wire: impl Fn(&T) -> W, from_wire: impl Fn(W) -> T)
    where
        W: Serialize + DeserializeOwned + Default + PartialEq,
    {
        let read = |shown: W, value: &mut Value<T>| {
            let shown = from_wire(shown);
            if value.as_ref_option().is_none_or(|held| to_wire(held) != to_wire(&shown)) {
                *value = shown.into();
            }
        };
        self.custom(value, |value| value.as_ref_option().map(&to_wire), read);
    }

    /// An attribute that is only ever read.
    pub fn read_only<T, W: DeserializeOwned + Default>(self, value: &mut Value<T>, from_wire: impl Fn(W) -> Option<T>) {
        self.custom(value, |_| None::<()>, |shown, value| *value = from_wire(shown).into());
    }

    /// `send` gives `None` to leave the field out. `read` gets the default for a field that is null.
    pub fn custom<T, S, W>(self, value: &mut T, send: impl FnOnce(&T) -> Option<S>, read: impl FnOnce(W, &mut T))
    where
        S: Serialize,
        W: DeserializeOwned + Default,
    {
        if self.wire.direction == Direction::Read {
            let shown = self.wire.fields.get(self.name).and_then(|shown| W::deserialize(shown).ok());
            read(shown.unwrap_or_default(), value);
        } else if let Some(sent) = send(value).map(|sent| json!(sent))
            && self.is_sent
            && !(self.omits_empty && sent == json!([]))
        {
            self.wire.fields.insert(self.name.to_owned(), sent);
        }
    }
}
