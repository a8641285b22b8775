//! What `steady_application_credential` makes of the state of terraform-provider-openstack.

use super::{ApplicationCredentialResource, model::ApplicationCredentialModel};
use crate::{
    engine::Dynamic,
    lifecycle::{Migration, State, migration::text},
};

impl Migration for ApplicationCredentialResource {
    const SOURCES: &'static [&'static str] = &["openstack_identity_application_credential_v3"];

    fn carry_over(saved: &Dynamic, State { model, .. }: &mut State<ApplicationCredentialModel>) {
        model.secret = text(saved, "secret").map(str::to_owned).into();
    }
}
