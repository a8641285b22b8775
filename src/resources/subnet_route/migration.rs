//! What `steady_subnet_route` makes of its counterpart in terraform-provider-openstack.

use super::{SubnetRouteModel, SubnetRouteResource};
use crate::{
    engine::Dynamic,
    lifecycle::{
        Migration, State,
        migration::table::{Table, attribute, same},
    },
    resources::shared::routes::RouteModel,
};

impl Migration for SubnetRouteResource {
    const TABLE: Table = Table::new(
        &["openstack_networking_subnet_route_v2"],
        &[
            same("subnet_id destination_cidr next_hop").carried(),
            attribute("id", r#"join("-", [$.subnet_id, "route", $.destination_cidr, $.next_hop])"#),
        ],
    );

    /// The old id joins the arguments in another way.
    fn carry_over(_: &Dynamic, state: &mut State<SubnetRouteModel>) {
        if let Some(id) = state.model.id() {
            state.record.id = id.to_string().into();
        }
    }
}
