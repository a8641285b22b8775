//! The ephemeral `steady_application_credential`.

use jiff::SignedDuration;
use uuid::Uuid;

use super::{ApplicationCredentialResource, model::ApplicationCredentialModel};
use crate::{
    client::shifted,
    engine::Attribute,
    lifecycle::{Operation, ephemeral::Ephemeral},
};

/// Longer than an apply takes. It matters only if the run is killed.
const LIFETIME: SignedDuration = SignedDuration::from_hours(6);

impl Ephemeral for ApplicationCredentialResource {
    const DESCRIPTION: &'static str = "An application credential that exists only while Terraform works with it, such as \
        for another provider to sign in with. Each plan and each apply makes its own and deletes it, and neither the \
        plan nor the state holds it. It needs Terraform 1.10 or OpenTofu 1.11.";

    fn adapt(attribute: Attribute) -> Attribute {
        let description = match attribute.name {
            "name" => "The credential's name. Defaults to a random one, so that runs can overlap.",
            "expires_at" => "When it stops working, should a killed run leave it behind. Defaults to 6 hours from now.",
            "secret" => "The secret. By default Steady generates one.",
            "id" => return Attribute { description: "The credential's id.", ..attribute },
            _ => return attribute,
        };
        Attribute { description, ..attribute.or_computed() }
    }

    fn complete(op: &Operation<'_>, model: &mut ApplicationCredentialModel) {
        if model.name.is_null() {
            model.name = format!("steady-ephemeral-{}", Uuid::new_v4().simple()).into();
        }
        if model.expires_at.is_null() {
            model.expires_at = format!("{:.0}", shifted(op.now(), LIFETIME)).into();
        }
    }
}
