//! What `steady_application_credential` makes of its counterpart in terraform-provider-openstack.

use super::ApplicationCredentialResource;
use crate::lifecycle::{
    Migration,
    migration::table::{Table, repeated, same},
};

impl Migration for ApplicationCredentialResource {
    const TABLE: Table = Table::new(
        &["openstack_identity_application_credential_v3"],
        &[
            same("name description roles expires_at unrestricted project_id"),
            same("secret").carried(),
            repeated("access_rules", "access_rule", &[same("service method path")]),
        ],
    );
}
