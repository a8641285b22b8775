//! Typed views of Terraform values.

use std::collections::{BTreeMap, BTreeSet};

use super::{Attribute, Dynamic, Schema, Type, Value};

/// A Rust type that an attribute can have.
pub trait Field: Sized {
    fn kind() -> Type;

    /// `None` when the value, or an element of it, is null or unknown.
    fn read(value: &Dynamic) -> Option<Self>;

    fn write(&self) -> Dynamic;

    /// A collection with an unknown element counts as unknown.
    fn read_value(value: &Dynamic) -> Value<Self> {
        match Self::read(value) {
            Some(known) => Value::Value(known),
            None if value.is_wholly_known() => Value::Null,
            None => Value::Unknown,
        }
    }

    fn write_value(value: &Value<Self>) -> Dynamic {
        match value {
            Value::Value(known) => known.write(),
            Value::Null => Dynamic::Null,
            Value::Unknown => Dynamic::Unknown,
        }
    }
}

/// An object with declared attributes. [`model!`] writes the implementation.
pub trait Model: Clone + Default + Send + Sync + 'static {
    const DESCRIPTION: &'static str;

    fn attributes() -> Vec<Attribute>;
    fn from_object(object: &Dynamic) -> Self;
    fn entries(&self) -> Vec<(&'static str, Dynamic)>;

    fn to_object(&self) -> Dynamic {
        Dynamic::Map(self.entries().into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }

    fn schema(version: i64) -> Schema {
        Schema { version, description: Self::DESCRIPTION.trim(), attributes: Self::attributes() }
    }
}

/// Declares a struct and its attributes at once. Each field becomes a [`Value`], and its doc comment the description.
macro_rules! model {
    (
        $(#[doc = $about:literal])*
        $visibility:vis struct $model:ident {
            $($(#[doc = $description:literal])+ $field:ident: $kind:ty = $attribute:expr,)*
        }
    ) => {
        $(#[doc = $about])*
        #[derive(Clone, Default, PartialEq)]
        $visibility struct $model {
            $($(#[doc = $description])+ pub $field: $crate::engine::Value<$kind>,)*
        }

        impl $crate::engine::Model for $model {
            const DESCRIPTION: &'static str = concat!($($about),*);

            fn attributes() -> Vec<$crate::engine::Attribute> {
                vec![$($crate::engine::Attribute {
                    name: stringify!($field).trim_start_matches("r#"),
                    description: concat!($($description),+).trim(),
                    kind: <$kind as $crate::engine::Field>::kind(),
                    ..$attribute
                }),*]
            }

            fn from_object(_object: &$crate::engine::Dynamic) -> Self {
                Self {
                    $($field: $crate::engine::Field::read_value(
                        _object.get(stringify!($field).trim_start_matches("r#")),
                    )),*
                }
            }

            fn entries(&self) -> Vec<(&'static str, $crate::engine::Dynamic)> {
                vec![$((
                    stringify!($field).trim_start_matches("r#"),
                    $crate::engine::Field::write_value(&self.$field),
                )),*]
            }
        }
    };
}
pub(crate) use model;

impl<M: Model> Field for M {
    fn kind() -> Type {
        Type::Object(M::attributes())
    }

    fn read(value: &Dynamic) -> Option<Self> {
        matches!(value, Dynamic::Map(_)).then(|| M::from_object(value))
    }

    fn write(&self) -> Dynamic {
        self.to_object()
    }
}

macro_rules! scalar {
    ($rust:ty, $kind:ident, $variant:ident, |$from:ident| $read:expr, |$to:ident| $write:expr) => {
        impl Field for $rust {
            fn kind() -> Type {
                Type::$kind
            }

            fn read($from: &Dynamic) -> Option<Self> {
                $read
            }

            fn write(&self) -> Dynamic {
                let $to = self;
                Dynamic::$variant($write)
            }
        }
    };
}

scalar!(String, Text, Text, |value| value.as_text().map(Into::into), |text| text.clone());
scalar!(bool, Bool, Bool, |value| if let Dynamic::Bool(flag) = value { Some(*flag) } else { None }, |flag| *flag);
scalar!(f64, Number, Number, |value| value.as_number(), |number| *number);
scalar!(i64, Integer, Number, |value| Some(value.as_number()? as i64), |number| *number as f64);
scalar!(jiff::Timestamp, Text, Text, |value| value.as_text()?.parse().ok(), |time| format!("{time:.0}"));

macro_rules! sequence {
    ($rust:ident, $kind:ident $(, $bound:path)?) => {
        impl<T: Field $(+ $bound)?> Field for $rust<T> {
            fn kind() -> Type {
                Type::$kind(Box::new(T::kind()))
            }

            fn read(value: &Dynamic) -> Option<Self> {
                if let Dynamic::List(items) = value { items.iter().map(T::read).collect() } else { None }
            }

            fn write(&self) -> Dynamic {
                Dynamic::List(self.iter().map(T::write).collect())
            }
        }
    };
}

sequence!(Vec, List);
sequence!(BTreeSet, Set, Ord);

impl<T: Field> Field for BTreeMap<String, T> {
    fn kind() -> Type {
        Type::Map(Box::new(T::kind()))
    }

    fn read(value: &Dynamic) -> Option<Self> {
        let Dynamic::Map(entries) = value else { return None };
        entries.iter().map(|(key, value)| Some((key.clone(), T::read(value)?))).collect()
    }

    fn write(&self) -> Dynamic {
        Dynamic::Map(self.iter().map(|(key, value)| (key.clone(), value.write())).collect())
    }
}
