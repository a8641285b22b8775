//! `steady_lb_rule`.

mod migration;

use std::collections::BTreeSet;

use async_trait::async_trait;

use super::shared::{
    octavia::{
        Balanced, Child, Lineage,
        arguments::{self, choice, is_none_of, is_one_of, refuse_set, short_text},
    },
    wire::{Wire, Wired},
};
use crate::{
    engine::{computed, model, optional, required, rules},
    error::{Error, Result},
    lifecycle::{Filter, Operation},
    openstack::{
        Id,
        octavia::{Policy, Rule, shapes},
    },
};

const TYPES: &[&str] =
    &["PATH", "HOST_NAME", "FILE_TYPE", "HEADER", "COOKIE", "SSL_CONN_HAS_CERT", "SSL_VERIFY_RESULT", "SSL_DN_FIELD"];
const TYPES_WITH_KEY: &[&str] = &["HEADER", "COOKIE", "SSL_DN_FIELD"];

model! {
    /// One condition of a policy. Its `id` is `POLICY_ID/RULE_ID`.
    pub struct RuleModel {
        /// The id of the policy.
        policy_id: Id<Policy> = arguments::parent(),
        /// The part of the request to look at.
        r#type: String = required().rule(choice(TYPES)),
        /// How that is compared with `value`.
        compare_type: String = optional().default("EQUAL_TO").rule(choice(&["EQUAL_TO", "STARTS_WITH", "ENDS_WITH", "CONTAINS", "REGEX"])),
        /// The name of the header, the cookie or the certificate's field.
        key: String = short_text(),
        /// The text to compare with.
        value: String = required().rule(rules::characters(1..=255)),
        /// Whether the rule matches when the comparison fails.
        invert: bool = optional().default(false),
        /// Its tags.
        tags: BTreeSet<String> = arguments::tags(),
        /// Whether the rule is enabled.
        admin_state_up: bool = optional().default(true),
        /// Octavia's own id for it.
        rule_id: String = computed(),
    }
}

impl Wired for RuleModel {
    fn wire(&mut self, wire: &mut Wire) {
        wire.field("type").constant(&mut self.r#type);
        wire.field("compare_type").constant(&mut self.compare_type);
        // Octavia checks a new `type` against the old key if that is sent as null.
        wire.field("key").custom(
            &mut self.key,
            |key| (!key.is_unknown()).then(|| key.clone().as_option().unwrap_or_default()),
            |shown: String, key| *key = Some(shown).filter(|shown| !shown.is_empty()).into(),
        );
        wire.field("value").text(&mut self.value);
        wire.field("invert").or_empty(&mut self.invert);
        wire.field("tags").or_empty(&mut self.tags);
        wire.field("admin_state_up").plain(&mut self.admin_state_up);
    }
}

impl Balanced for RuleModel {
    type Shape = shapes::Rule;
}

#[async_trait]
impl Child for RuleModel {
    const NAME: &'static str = "steady_lb_rule";

    fn filters() -> Vec<Filter<Rule>> {
        vec![
            Filter::new("policy_id", "The id of its policy.", |each: &Rule| Some(each.id.halves().0.to_owned()))
                .sent_as("policy_id"),
            Filter::new("type", "The part of the request that it looks at.", |each: &Rule| {
                each.text("type").map(str::to_owned)
            }),
            Filter::new("value", "The text that it compares with.", |each: &Rule| {
                each.text("value").map(str::to_owned)
            }),
        ]
    }

    fn validate(&self) -> Result<()> {
        if is_one_of(&self.r#type, TYPES_WITH_KEY) && self.key.is_null() {
            return Err(Error::invalid("A rule of this `type` needs `key`.").at("type"));
        }
        match is_none_of(&self.r#type, TYPES_WITH_KEY) {
            true => refuse_set(self, &["key"], "a rule whose `type` is `HEADER`, `COOKIE` or `SSL_DN_FIELD`"),
            false => Ok(()),
        }
    }

    async fn lineage(&self, op: &Operation<'_>) -> Result<Lineage> {
        Lineage::in_policy(op, &self.policy_id).await
    }

    fn parent(&self) -> Option<&str> {
        self.policy_id.as_deref_option()
    }

    async fn read_links(&mut self, _: &Operation<'_>, rule: &Rule) -> Result<()> {
        let (policy, own) = rule.id.halves();
        (self.policy_id, self.rule_id) = (Id::new(policy).into(), own.to_owned().into());
        Ok(())
    }

    fn title(rule: &Rule) -> String {
        Vec::from_iter(["type", "key", "compare_type", "value"].into_iter().filter_map(|field| rule.text(field)))
            .join(" ")
    }
}
