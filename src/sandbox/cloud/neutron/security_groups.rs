//! Security groups, and the rules that they start with.

use serde_json::{Value, json};

use super::kind::Access::{Read, Write};
use super::kind::Shape::{Flag, Text};
use super::kind::{Change, Kind};
use super::{Neutron, PORT, RULE};
use crate::sandbox::cloud::refusal::{Result, refuse};
use crate::sandbox::json::Object;
use crate::sandbox::settings::Extension;

const DEFAULT: &str = "default";

pub static SECURITY_GROUP: Kind = Kind {
    singular: "security_group",
    plural: "security_groups",
    extension: Some(Extension::SecurityGroup),
    not_found: ("SecurityGroupNotFound", "Security group {id} does not exist"),
    fields: &[("name", Text(""), Write), ("stateful", Flag(true), Write), ("shared", Flag(false), Read)],
    admit,
    release,
    complete: |neutron, group| {
        let rules = neutron.table(&RULE).with("security_group_id", group.text("id"));
        group.set("security_group_rules", rules.cloned().collect::<Value>());
    },
};

fn admit(neutron: &mut Neutron, change: &Change, group: &mut Value) -> Result<()> {
    let was_default = change.old.is_some_and(|old| old["name"] == DEFAULT);
    if was_default && change.names("name") {
        refuse!(409, SecurityGroupCannotUpdateDefault, "Updating default security group not allowed.");
    }
    if !was_default && group.text("name").eq_ignore_ascii_case(DEFAULT) {
        refuse!(409, SecurityGroupDefaultAlreadyExists, "Default security group already exists.");
    }
    match change.old {
        None => neutron.add_open_rules(group, "egress", None),
        Some(old) if old["stateful"] != group["stateful"] => check_unused(neutron, group.text("id"))?,
        Some(_) => {}
    }
    Ok(())
}

fn release(neutron: &mut Neutron, group: &Value) -> Result<()> {
    let id = group.text("id");
    check_unused(neutron, id)?;
    if group["name"] == DEFAULT {
        refuse!(409, SecurityGroupCannotRemoveDefault, "Insufficient rights for removing default security group.");
    }
    neutron.remove_all(&RULE, "security_group_id", id);
    neutron.remove_all(&RULE, "remote_group_id", id);
    Ok(())
}

fn check_unused(neutron: &Neutron, id: &str) -> Result<()> {
    if neutron.table(&PORT).count("security_groups", id) > 0 {
        refuse!(409, SecurityGroupInUse, "Security Group {id} in use.");
    }
    Ok(())
}

impl Neutron {
    pub fn default_group(&self, project: &str) -> Option<&str> {
        let mut groups = self.table(&SECURITY_GROUP).with("project_id", project);
        groups.find(|group| group["name"] == DEFAULT).map(|group| group.text("id"))
    }

    pub(super) fn add_default_group(&mut self, project: &str) {
        let group =
            self.blank(&SECURITY_GROUP, project, json!({"name": DEFAULT, "description": "Default security group"}));
        self.add_open_rules(&group, "egress", None);
        self.add_open_rules(&group, "ingress", group.given("id"));
        self.insert(&SECURITY_GROUP, group);
    }

    fn add_open_rules(&mut self, group: &Value, direction: &str, remote_group: Option<&str>) {
        for ethertype in ["IPv4", "IPv6"] {
            let fields = json!({
                "security_group_id": group["id"], "direction": direction, "ethertype": ethertype, "description": null,
                "remote_group_id": remote_group, "belongs_to_default_sg": group["name"] == DEFAULT,
            });
            let rule = self.blank(&RULE, group.text("project_id"), fields);
            self.insert(&RULE, rule);
        }
    }
}
