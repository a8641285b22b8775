//! What `steady_router_route` makes of its counterpart in terraform-provider-openstack.

use super::{RouterRouteModel, RouterRouteResource};
use crate::{
    engine::Dynamic,
    lifecycle::{
        Migration, State,
        migration::table::{Table, attribute, same},
    },
    resources::shared::routes::RouteModel,
};

impl Migration for RouterRouteResource {
    const TABLE: Table = Table::new(
        &["openstack_networking_router_route_v2"],
        &[
            same("router_id destination_cidr next_hop").carried(),
            attribute("id", r#"join("-", [$.router_id, "route", $.destination_cidr, $.next_hop])"#),
        ],
    );

    /// The old id joins the arguments in another way.
    fn carry_over(_: &Dynamic, state: &mut State<RouterRouteModel>) {
        if let Some(id) = state.model.id() {
            state.record.id = id.to_string().into();
        }
    }
}
