//! What `steady_key_pair` makes of the state of terraform-provider-openstack.

use super::{KeyPairModel, KeyPairResource};
use crate::{
    engine::Dynamic,
    lifecycle::{
        Migration, State,
        migration::{set_among, text},
    },
};

impl Migration for KeyPairResource {
    const SOURCES: &'static [&'static str] = &["openstack_compute_keypair_v2"];

    fn inexpressible(saved: &Dynamic) -> Vec<String> {
        set_among(saved, &["value_specs"])
    }

    /// The state may hold the only copy of a private key.
    /// With the owner known, a colleague's key pair of the same name is not mistaken for this one.
    fn carry_over(saved: &Dynamic, State { model, .. }: &mut State<KeyPairModel>) {
        model.user_id = text(saved, "user_id").map(str::to_owned).into();
        model.private_key = text(saved, "private_key").map(str::to_owned).into();
    }
}
