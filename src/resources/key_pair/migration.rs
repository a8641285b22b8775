//! What `steady_key_pair` makes of its counterpart in terraform-provider-openstack.

use super::{KeyPairModel, KeyPairResource};
use crate::{
    engine::Dynamic,
    lifecycle::{
        Migration, State,
        migration::{
            draft::{Draft, Outcome},
            expression::Expr,
            table::{Table, refused, rewritten, same},
        },
    },
};

impl Migration for KeyPairResource {
    const TABLE: Table = Table::new(
        &["openstack_compute_keypair_v2"],
        &[
            same("name fingerprint"),
            rewritten("public_key", "public_key generate", "the same; without it, `generate = true`")
                .reads("$.public_key"),
            // The state may hold the only copy.
            same("private_key").carried(),
            // With the owner known, a colleague's key pair of the same name is not mistaken for this one.
            same("user_id").carried(),
            refused("value_specs"),
        ],
    )
    .rewriting(rewrite);

    fn carry_over(_: &Dynamic, State { model, .. }: &mut State<KeyPairModel>) {
        model.generate = model.private_key.is_value().then_some(true).into();
    }
}

/// Given no key, Nova made one.
fn rewrite(draft: &mut Draft) -> Outcome {
    let key = draft.given.text("public_key");
    let generate = draft.given.get("public_key").is_blank();
    if generate.flag() != Some(true) {
        draft.read_as("private_key", Some(r#"join("", compact([$.private_key]))"#.to_owned()));
    }
    draft.set("public_key", "public_key", key);
    draft.set("public_key", "generate", generate.choose(true.into(), Expr::null()));
    Ok(())
}
