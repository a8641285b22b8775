//! Changes to a real reply's body.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::sandbox::http::Reply;
use crate::sandbox::json::Object;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    #[serde(default)]
    remove: Vec<Pointer>,
    #[serde(default)]
    set: BTreeMap<Pointer, Value>,
}

/// A JSON pointer in which `*` stands for every element of a list.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct Pointer(Vec<String>);

impl TryFrom<String> for Pointer {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let steps = text.strip_prefix('/').ok_or_else(|| format!("the JSON pointer {text:?} must start with /"))?;
        Ok(Self(steps.split('/').map(|step| step.replace("~1", "/").replace("~0", "~")).collect()))
    }
}

impl Edit {
    pub fn apply(&self, mut reply: Reply, url: &str) -> Reply {
        if let Some(body) = reply.json_mut() {
            for pointer in &self.remove {
                put(body, &pointer.0, None);
            }
            for (pointer, value) in &self.set {
                put(body, &pointer.0, Some(&with_url(value, url)));
            }
        }
        reply
    }
}

/// Sets or removes what `steps` lead to. A path that leads nowhere changes nothing.
fn put(node: &mut Value, steps: &[String], value: Option<&Value>) {
    let Some((step, rest)) = steps.split_first() else { return };
    match (node, rest.is_empty(), value) {
        (Value::Array(items), last, _) => {
            let mut indices = 0_usize..;
            items.retain_mut(|item| {
                let chosen = indices.next() == step.parse().ok() || step == "*";
                match (chosen, last, value) {
                    (false, ..) => {}
                    (true, false, _) => put(item, rest, value),
                    (true, true, Some(value)) => item.clone_from(value),
                    (true, true, None) => return false,
                }
                true
            });
        }
        (node, true, Some(value)) => node.set(step, value.clone()),
        (node, true, None) => node.unset(step),
        (node, false, _) => node.get_mut(step).into_iter().for_each(|child| put(child, rest, value)),
    }
}

fn with_url(value: &Value, url: &str) -> Value {
    match value {
        Value::String(text) => text.replace("{url}", url).into(),
        Value::Array(items) => items.iter().map(|item| with_url(item, url)).collect(),
        Value::Object(_) => value.fields().map(|(key, item)| (key, with_url(item, url))).collect(),
        _ => value.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_edit_reaches_one_element_or_all_and_skips_what_is_missing() {
        let edit = json!({
            "remove": ["/rows/*/a", "/rows/0", "/absent/x"],
            "set": {"/rows/1/b": null, "/links": [{"href": "{url}"}]},
        });
        let reply = Reply::json(200, json!({"rows": [{"a": 1, "b": 1}, {"a": 2, "b": 2}, {"a": 3, "b": 3}]}));
        let mut edited = Edit::deserialize(edit).unwrap().apply(reply, "here");
        assert_eq!(*edited.json_mut().unwrap(), json!({"rows": [{"b": 2}, {"b": null}], "links": [{"href": "here"}]}));
    }
}
