//! What `steady_lb_rule` makes of its counterpart in terraform-provider-openstack.

use super::RuleModel;
use crate::{
    engine::Dynamic,
    lifecycle::{
        Migration, State,
        migration::table::{TENANT, Table, attribute, renamed, same, unreported},
        migration::text,
    },
    openstack::Id,
    resources::shared::octavia::InBalancer,
};

impl Migration for InBalancer<RuleModel> {
    const TABLE: Table = Table::new(
        &["openstack_lb_l7rule_v2"],
        &[
            same("type compare_type key value invert admin_state_up"),
            renamed("l7policy_id", "policy_id"),
            attribute("id", "$.rule_id"),
            unreported("listener_id"),
            TENANT,
        ],
    );
    const MUST_BE_EXPLICIT: &'static [&'static str] = &["admin_state_up", "compare_type", "invert"];

    /// The old id is Octavia's own, which cannot be read without the parent's.
    fn carry_over(saved: &Dynamic, state: &mut State<RuleModel>) {
        if let (Some(parent), Some(own)) = (text(saved, "l7policy_id"), text(saved, "id")) {
            state.record.id = Id::<Self::Object>::beneath(parent, own).to_string().into();
        }
    }
}
