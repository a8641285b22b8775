//! The `tags` of any object.

use std::collections::BTreeSet;

use serde_json::json;

use super::Neutron;
use super::kind::{Kind, invalid};
use crate::sandbox::cloud::call::Call;
use crate::sandbox::cloud::refusal::{Refusal, Result, refuse};
use crate::sandbox::http::Reply;
use crate::sandbox::json::Object;

const MOST_TAGS: usize = 50;
const LONGEST_TAG: usize = 255;

impl Neutron {
    pub(super) fn tags(&mut self, kind: &Kind, call: &Call, id: &str, tag: &[&str]) -> Result<Reply> {
        let object = self.find_own(kind, call.caller(), id, "update")?;
        let mut tags: BTreeSet<String> = object.strings("tags").map(Into::into).collect();
        let reply = match (call.method(), tag) {
            ("GET", []) => return Ok(Reply::json(200, json!({"tags": tags}))),
            ("GET" | "DELETE", [tag]) if !tags.contains(*tag) => {
                refuse!(404, TagNotFound, "Tag {tag} could not be found.")
            }
            ("GET", [_]) => return Ok(Reply::empty(204)),
            ("PUT", []) => {
                let body = call.json()?;
                tags = body.strings("tags").map(Into::into).collect();
                if body["tags"].as_array().is_none_or(|given| given.len() != tags.len()) {
                    return Err(invalid("tags", "it is not a list of distinct strings"));
                }
                Reply::json(200, body)
            }
            ("PUT", [tag]) => {
                tags.insert(tag.to_string());
                Reply::empty(201)
            }
            ("DELETE", [] | [_]) => {
                tags.retain(|own| tag.first().is_some_and(|tag| own != tag));
                Reply::empty(204)
            }
            _ => return Err(Refusal::no_such_path()),
        };
        if tags.len() > MOST_TAGS || tags.iter().any(|tag| tag.chars().count() > LONGEST_TAG) {
            return Err(invalid("tags", format!("at most {MOST_TAGS} tags of {LONGEST_TAG} characters are allowed")));
        }
        self.revise(kind, id, json!({"tags": tags}));
        Ok(reply)
    }
}
