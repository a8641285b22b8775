//! What `steady_lb_member` makes of its counterpart in terraform-provider-openstack.

use super::MemberModel;
use crate::{
    engine::Dynamic,
    lifecycle::{
        Migration, State,
        migration::table::{TENANT, Table, Unset, attribute, renamed, same},
        migration::text,
    },
    openstack::Id,
    resources::shared::octavia::InBalancer,
};

impl Migration for InBalancer<MemberModel> {
    const TABLE: Table = Table::new(
        &["openstack_lb_member_v2"],
        &[
            same("pool_id address subnet_id name tags admin_state_up backup monitor_address monitor_port"),
            same("weight").unset(Unset::Nothing),
            renamed("protocol_port", "port"),
            attribute("id", "$.member_id"),
            TENANT,
        ],
    );
    const MUST_BE_EXPLICIT: &'static [&'static str] = &["admin_state_up", "weight", "backup"];

    /// The old id is Octavia's own, which cannot be read without the parent's.
    fn carry_over(saved: &Dynamic, state: &mut State<MemberModel>) {
        if let (Some(parent), Some(own)) = (text(saved, "pool_id"), text(saved, "id")) {
            state.record.id = Id::<Self::Object>::beneath(parent, own).to_string().into();
        }
    }
}
