//! Create, read, update and delete, for every kind of object.

use serde_json::{Value, json};

use super::kind::{Change, Kind};
use super::{NETWORK, Neutron, SUBNET};
use crate::sandbox::clock::Moment;
use crate::sandbox::cloud::call::{Actor, Call};
use crate::sandbox::cloud::refusal::{Result, refuse};
use crate::sandbox::cloud::{Caller, new_id};
use crate::sandbox::http::Reply;
use crate::sandbox::json::Object;
use crate::sandbox::settings::{Extension, Label};

impl Neutron {
    pub fn find(&self, kind: &Kind, caller: Caller, id: &str) -> Result<&Value> {
        self.table(kind).get(id).filter(|object| self.is_visible(kind, caller, object)).ok_or_else(|| kind.missing(id))
    }

    /// Finds an object that the caller may also change.
    pub(super) fn find_own(&self, kind: &Kind, caller: Caller, id: &str, verb: &str) -> Result<&Value> {
        let object = self.find(kind, caller, id)?;
        if !caller.may_touch(object.text("project_id")) {
            refuse!(403, PolicyNotAuthorized, "rule:{verb}_{} is disallowed by policy", kind.singular);
        }
        Ok(object)
    }

    pub(super) fn is_visible(&self, kind: &Kind, caller: Caller, object: &Value) -> bool {
        let is_open = |network: &Value| network["shared"] == true || network["router:external"] == true;
        caller.may_touch(object.text("project_id"))
            || is_open(object)
            || kind.plural == SUBNET.plural && self.table(&NETWORK).get(object.text("network_id")).is_some_and(is_open)
    }

    /// Returns the new object's id.
    pub fn create(&mut self, kind: &Kind, actor: &Actor, given: &Value) -> Result<String> {
        let mut given = kind.accept(actor, given, true)?;
        if actor.settings.refuses(Label::Description) && given.get("description").is_some() {
            refuse!(400, "Unrecognized attribute(s) 'description'");
        }
        if actor.settings.drops(Label::Description) {
            given.unset("description");
        }
        let project = given.given("project_id").or(given.given("tenant_id")).unwrap_or(actor.caller.project);
        if !actor.caller.may_touch(project) {
            refuse!(
                400,
                "Specifying 'project_id' or 'tenant_id' other than the authenticated project in request requires \
                 admin privileges"
            );
        }
        let mut object = self.blank(kind, project, given.clone());
        (kind.admit)(self, &Change { actor, given: &given, old: None }, &mut object)?;
        Ok(self.insert(kind, object))
    }

    /// Makes all the objects of a request, or none.
    pub(super) fn create_all(&mut self, kind: &Kind, call: &Call) -> Result<Reply> {
        let mut ids = Vec::<String>::new();
        for given in call.json()?.list(kind.plural) {
            match self.create(kind, &call.actor, given) {
                Ok(id) => ids.push(id),
                Err(refusal) => {
                    ids.iter().for_each(|id| drop(self.table_mut(kind).remove(id)));
                    return Err(refusal);
                }
            }
        }
        let made = ids.iter().filter_map(|id| self.table(kind).get(id)).map(|object| self.view(kind, call, object));
        Ok(Reply::wrapped(201, kind.plural, made.collect::<Value>()))
    }

    pub fn update(&mut self, kind: &Kind, actor: &Actor, id: &str, given: &Value) -> Result<()> {
        let given = kind.accept(actor, given, false)?;
        let old = self.find_own(kind, actor.caller, id, "update")?.clone();
        let mut object = old.clone();
        object.merge(given.clone());
        (kind.admit)(self, &Change { actor, given: &given, old: Some(&old) }, &mut object)?;
        self.revise(kind, id, object);
        Ok(())
    }

    pub(super) fn delete(&mut self, kind: &Kind, caller: Caller, id: &str) -> Result<()> {
        let object = self.find_own(kind, caller, id, "delete")?.clone();
        (kind.release)(self, &object)?;
        self.table_mut(kind).remove(id);
        Ok(())
    }

    /// A new object, not checked and not stored.
    pub(super) fn blank(&self, kind: &Kind, project: &str, fields: Value) -> Value {
        let mut object = kind.defaults();
        object.merge(fields);
        object.merge(json!({
            "id": new_id(), "project_id": project, "tenant_id": project,
            "created_at": self.now.zoned(), "updated_at": self.now.zoned(), "revision_number": 0,
        }));
        object
    }

    pub(super) fn insert(&mut self, kind: &Kind, object: Value) -> String {
        let id = object.text("id").to_owned();
        self.table_mut(kind).put(object);
        id
    }

    /// Sets fields with no check, as Neutron itself may.
    pub fn revise(&mut self, kind: &Kind, id: &str, fields: Value) {
        let now = self.now.zoned();
        self.table_mut(kind).change(id, |object| {
            let revision = object.number("revision_number").unwrap_or_default() + 1;
            object.merge(fields);
            object.merge(json!({"updated_at": now, "revision_number": revision}));
        });
    }

    pub(super) fn remove_all(&mut self, kind: &Kind, field: &'static str, value: &str) {
        for id in self.ids(kind, field, value) {
            self.table_mut(kind).remove(&id);
        }
    }

    pub(super) fn check_revision(&self, kind: &Kind, call: &Call, id: &str) -> Result<()> {
        let condition = call.request.header("if-match").filter(|_| !call.settings().lacks(Extension::RevisionIfMatch));
        let Some(wanted) = condition.and_then(|value| value.strip_prefix("revision_number=")) else {
            return Ok(());
        };
        let current = self.find(kind, call.caller(), id)?["revision_number"].to_string();
        if current != wanted {
            refuse!(412, RevisionNumberConstraintFailed, "Constrained to {wanted}, but current revision is {current}");
        }
        Ok(())
    }

    pub(super) fn whole(&self, kind: &Kind, object: &Value) -> Value {
        let mut object = object.clone();
        (kind.complete)(self, &mut object);
        object
    }

    pub(super) fn view(&self, kind: &Kind, call: &Call, object: &Value) -> Value {
        let chosen: Vec<_> = call.query().all("fields").collect();
        let mut object = self.whole(kind, object);
        object.keep(|field| kind.serves(field, call.settings()) && (chosen.is_empty() || chosen.contains(&field)));
        if !call.caller().admin {
            object.unset("binding:profile");
        }
        object
    }
}
