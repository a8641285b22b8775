//! Key pairs, security groups and their rules.

use super::{set_among, text};
use crate::{
    engine::{Change, Dynamic, Field},
    error::{Error, Result},
    lifecycle::{Counterpart, State},
    resources::{
        key_pair::{KeyPairModel, KeyPairResource},
        neutron_resource::Neutron,
        security_group::SecurityGroupModel,
        security_group_rule::SecurityGroupRuleResource,
    },
};

impl Counterpart for KeyPairResource {
    const SOURCES: &'static [&'static str] = &["openstack_compute_keypair_v2"];

    /// The state may hold the only copy of a private key.
    fn inexpressible(saved: &Dynamic) -> Vec<String> {
        set_among(saved, &["private_key", "value_specs"])
    }

    /// With the owner known, a colleague's key pair of the same name is not mistaken for this one.
    fn carry_over(saved: &Dynamic, State { model, .. }: &mut State<KeyPairModel>) {
        model.user_id = text(saved, "user_id").map(str::to_owned).into();
    }
}

impl Counterpart for Neutron<SecurityGroupModel> {
    const SOURCES: &'static [&'static str] = &["openstack_networking_secgroup_v2", "openstack_compute_secgroup_v2"];

    fn inexpressible(saved: &Dynamic) -> Vec<String> {
        set_among(saved, &["rule"])
    }

    fn carry_over(saved: &Dynamic, state: &mut State<SecurityGroupModel>) {
        state.model.delete_default_rules = Field::read_value(saved.get("delete_default_rules"));
    }

    fn guard(prior: &SecurityGroupModel, change: &mut Change<State<SecurityGroupModel>>) -> Result<()> {
        if change.planned.model.delete_default_rules.contains(&true) && !prior.delete_default_rules.contains(&true) {
            let message = "`delete_default_rules` would delete rules that this group has now. Leave it out.";
            return Err(Error::invalid(message).at("delete_default_rules"));
        }
        Ok(())
    }
}

impl Counterpart for SecurityGroupRuleResource {
    const SOURCES: &'static [&'static str] = &["openstack_networking_secgroup_rule_v2"];

    fn inexpressible(saved: &Dynamic) -> Vec<String> {
        set_among(saved, &["remote_address_group_id"])
    }
}
