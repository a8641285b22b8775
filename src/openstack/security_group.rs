//! Neutron's security groups.

use serde::Deserialize;

use super::{
    Collection,
    neutron::{self, NeutronKind, Standard},
};

/// The group that every project has, and that a port gets when none is named.
pub const DEFAULT: &str = "default";

#[derive(Clone, Deserialize)]
pub struct SecurityGroup {
    #[serde(flatten)]
    pub standard: Standard<Self>,
    #[serde(default)]
    shared: bool,
}

impl NeutronKind for SecurityGroup {
    const PLACE: Collection = neutron::collection(
        "security group",
        "security-groups",
        ["security_group", "security_groups"],
        "SecurityGroupNotFound",
    );

    fn standard(&self) -> &Standard<Self> {
        &self.standard
    }

    fn shared(&self) -> bool {
        self.shared
    }
}
