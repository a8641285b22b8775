//! What `steady_network` makes of its counterpart in terraform-provider-openstack.

use super::NetworkModel;
use crate::{
    engine::Dynamic,
    lifecycle::{
        Migration, State,
        migration::{
            blocks,
            draft::{Draft, Outcome, Repeat},
            expression::Form,
            table::{ALL_TAGS, TENANT, Table, merged, refused, rewritten, same, unmanaged},
            text,
        },
    },
    resources::shared::neutron::Neutron,
};

/// The keys of `value_specs` that Steady has an argument for.
const SPECS: [(&str, &str); 3] = [
    ("provider:network_type", "network_type"),
    ("provider:physical_network", "physical_network"),
    ("provider:segmentation_id", "segmentation_id"),
];

fn argument_for(key: &str) -> Option<&'static str> {
    SPECS.into_iter().find(|(own, _)| *own == key).map(|(_, name)| name)
}

impl Migration for Neutron<NetworkModel> {
    const TABLE: Table = Table::new(
        &["openstack_networking_network_v2"],
        &[
            same("name description tags admin_state_up mtu port_security_enabled dns_domain availability_zone_hints"),
            merged("segments", &[same("network_type physical_network segmentation_id")]),
            rewritten(
                "value_specs",
                "network_type physical_network segmentation_id",
                "the same three, from the keys that begin with `provider:`; any other key stops the move",
            ),
            ALL_TAGS,
            TENANT,
            unmanaged("qos_policy_id"),
            refused("shared external transparent_vlan"),
        ],
    )
    .rewriting(rewrite);
    const MUST_BE_EXPLICIT: &'static [&'static str] = &["admin_state_up"];

    fn inexpressible(saved: &Dynamic) -> Vec<String> {
        let has_other_specs = matches!(saved.get("value_specs"), Dynamic::Map(specs) if specs.keys().any(|key| argument_for(key).is_none()));
        let found = [("value_specs", has_other_specs), ("segments", blocks(saved, "segments").len() > 1)];
        found.into_iter().filter(|(_, is_found)| *is_found).map(|(name, _)| name.to_owned()).collect()
    }

    /// The cloud may hide these.
    fn carry_over(saved: &Dynamic, State { model, .. }: &mut State<NetworkModel>) {
        let (specs, segment) = (saved.get("value_specs"), blocks(saved, "segments").first().unwrap_or(&Dynamic::Null));
        let word = |name| text(specs, &format!("provider:{name}")).or(text(segment, name)).map(str::to_owned);
        model.network_type = word("network_type").into();
        model.physical_network = word("physical_network").into();
        let id = segment.get("segmentation_id").as_number().filter(|id| *id != 0.0);
        model.segmentation_id = specs.get("provider:segmentation_id").as_number().or(id).map(|id| id as i64).into();
    }
}

fn rewrite(draft: &mut Draft) -> Outcome {
    let segments = Vec::from_iter(draft.given.blocks("segments"));
    if segments.len() > 1 || segments.iter().any(|block| matches!(block.repeat, Repeat::For { .. })) {
        return Err("Steady's network has only one of `segments`".to_owned());
    }
    let specs = draft.given.get("value_specs");
    if specs.is_unset() {
        return Ok(());
    }
    let refusal = "Steady has no counterpart of `value_specs`";
    let Form::Object(entries) = specs.form else { return Err(refusal.to_owned()) };
    for (key, value) in entries {
        draft.set("value_specs", argument_for(&key).ok_or(refusal)?, value);
    }
    Ok(())
}
