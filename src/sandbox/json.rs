//! Reading and changing JSON objects of any shape, without a panic.

use serde_json::Value;

pub trait Object {
    /// The string at `key`, unless it is missing, empty or not a string.
    fn given(&self, key: &str) -> Option<&str>;
    fn text(&self, key: &str) -> &str;
    fn flag(&self, key: &str) -> bool;
    /// A whole number, bare or quoted.
    fn number(&self, key: &str) -> Option<u64>;
    fn list(&self, key: &str) -> &[Value];
    fn strings(&self, key: &str) -> impl Iterator<Item = &str>;
    fn fields(&self) -> impl Iterator<Item = (&str, &Value)>;
    fn set(&mut self, key: &str, value: impl Into<Value>);
    fn unset(&mut self, key: &str);
    fn merge(&mut self, other: Value);
    fn keep(&mut self, wanted: impl Fn(&str) -> bool);
}

impl Object for Value {
    fn given(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str().filter(|text| !text.is_empty())
    }

    fn text(&self, key: &str) -> &str {
        self.given(key).unwrap_or_default()
    }

    fn flag(&self, key: &str) -> bool {
        self[key] == true || self[key] == 1 || is_true(self.text(key))
    }

    fn number(&self, key: &str) -> Option<u64> {
        self[key].as_u64().or_else(|| self.text(key).parse().ok())
    }

    fn list(&self, key: &str) -> &[Value] {
        self[key].as_array().map_or(&[], Vec::as_slice)
    }

    fn strings(&self, key: &str) -> impl Iterator<Item = &str> {
        self.list(key).iter().filter_map(Value::as_str)
    }

    fn fields(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
    }

    fn set(&mut self, key: &str, value: impl Into<Value>) {
        if let Value::Object(object) = self {
            object.insert(key.into(), value.into());
        }
    }

    fn unset(&mut self, key: &str) {
        self.keep(|name| name != key);
    }

    fn merge(&mut self, other: Value) {
        if let (Value::Object(object), Value::Object(other)) = (self, other) {
            object.extend(other);
        }
    }

    fn keep(&mut self, wanted: impl Fn(&str) -> bool) {
        if let Value::Object(object) = self {
            object.retain(|key, _| wanted(key));
        }
    }
}

/// The spellings of "yes" that OpenStack takes.
pub fn is_true(text: &str) -> bool {
    ["true", "1", "yes", "on"].iter().any(|yes| text.eq_ignore_ascii_case(yes))
}
