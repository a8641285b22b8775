//! The `name`, `description` and `metadata` that Cinder's resources share.

use crate::{
    engine::{
        Attribute, optional,
        rules::{self, Rule},
    },
    openstack::cinder::is_reserved_key,
};

pub fn label() -> Attribute {
    let trimmed = Rule::text("have no white space at either end", |text| text.trim() == text);
    optional().default("").rule(rules::characters(0..=255)).rule(trimmed)
}

pub fn metadata() -> Attribute {
    let demand = "not be `attached_mode`, `readonly` or one of Steady's own, such as `steady:stamp`";
    optional()
        .default_empty_map()
        .rule(rules::characters(1..=255).for_each_key())
        .rule(Rule::text(demand, |key| !is_reserved_key(key)).for_each_key())
        .rule(rules::characters(0..=255).for_each_element())
}
