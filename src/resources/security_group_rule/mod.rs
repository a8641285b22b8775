//! `steady_security_group_rule`.

mod migration;

use async_trait::async_trait;

use super::shared::{
    labels::{self, Labels},
    spelling::keep_if_same,
    traffic::{self, EGRESS, RuleModel, TRAFFIC, Traffic},
};
use crate::{
    engine::{Change, Model, Value, model, required, rules},
    error::{Error, Result},
    lifecycle::{self, Filter, Needs, Operation, PlannedAction, Resource, State, known, require_for_replacement},
    openstack::{
        Id, Kind,
        neutron::{SecurityGroup, SecurityGroupRule},
        quota::Quota,
    },
};

const DUPLICATE: &str = "SecurityGroupRuleExists";

model! {
    /// Traffic that a security group lets pass. Neutron cannot change a rule, so a change replaces it, but another
    /// spelling of the same traffic does not. A rule that is the same as one of the default rules of a group that
    /// Steady made takes that rule's place.
    pub struct SecurityGroupRuleModel {
        /// The id of the group.
        security_group_id: Id<SecurityGroup> = required().forces_replacement().rule(rules::not_empty()),
        /// Whether the traffic comes in or goes out.
        direction: String = traffic::direction().forces_replacement(),
        /// The IP version. Defaults to that of `remote_ip_prefix`, or else `IPv4`.
        ethertype: String = traffic::ethertype().or_computed().forces_replacement(),
        /// The IP protocol. Defaults to any protocol.
        protocol: String = traffic::protocol().forces_replacement(),
        /// The first port, or the ICMP type. If you leave it out, the rule covers every port or type.
        port_range_min: i64 = traffic::port().forces_replacement(),
        /// The last port, or the ICMP code. If you leave it out, the rule covers only `port_range_min`, or every ICMP
        /// code.
        port_range_max: i64 = traffic::port().forces_replacement(),
        /// The other end of the traffic. Host bits are ignored. With neither this nor `remote_group_id`, it can be
        /// anywhere.
        remote_ip_prefix: String = traffic::remote_ip_prefix().forces_replacement(),
        /// The id of a group whose ports are the other end.
        remote_group_id: Id<SecurityGroup> = traffic::remote_group_id().forces_replacement(),
        /// A free-form description.
        description: String = labels::description().forces_replacement(),
    }
}

impl SecurityGroupRuleModel {
    fn of(rule: &SecurityGroupRule) -> Self {
        Self {
            security_group_id: rule.security_group_id.clone().into(),
            ..Self::from_object(&RuleModel::of(rule).to_object())
        }
    }

    fn rule(&self) -> RuleModel {
        RuleModel::from_object(&self.to_object())
    }

    fn traffic(&self) -> Option<Traffic> {
        self.rule().traffic()
    }
}

pub struct SecurityGroupRuleResource;

#[async_trait]
impl Resource for SecurityGroupRuleResource {
    const NAME: &'static str = "steady_security_group_rule";
    type Model = SecurityGroupRuleModel;
    type Object = SecurityGroupRule;

    fn needs(_: &Self::Model) -> Needs {
        Needs::one(Quota::RULES)
    }

    fn filters() -> Vec<Filter<SecurityGroupRule>> {
        let group = |rule: &SecurityGroupRule| Some(rule.security_group_id.clone());
        vec![
            Filter::new("security_group_id", "The id of its group.", group).sent_as("security_group_id"),
            Filter::new("direction", "`ingress` or `egress`.", |rule| Some(rule.direction.clone())),
            Filter::new("ethertype", "`IPv4` or `IPv6`.", |rule| Some(rule.ethertype.clone())),
            Filter::new("protocol", "Its protocol, as the cloud spells it.", |rule| rule.protocol.clone()),
            Filter::new("port_range_min", "Its first port, or its ICMP type.", |rule| rule.port_range_min),
        ]
    }

    fn validate(config: &Self::Model) -> Result<()> {
        config.rule().mistake().map_or(Ok(()), |(attribute, message)| Err(Error::invalid(message).at(attribute)))
    }

    async fn plan(_: &Operation<'_>, change: &mut Change<State<Self::Model>>) -> Result<()> {
        let config = &change.config.model;
        if config.ethertype.is_null() {
            let implied = if config.remote_ip_prefix.is_unknown() {
                Value::Unknown
            } else {
                config.rule().ethertype().to_owned().into()
            };
            if implied.is_value() && implied != change.planned.model.ethertype && change.prior.is_some() {
                change.replacing.insert("ethertype");
            }
            change.planned.model.ethertype = implied;
        }
        keep_if_same(change, TRAFFIC, SecurityGroupRuleModel::traffic);
        Ok(())
    }

    fn is_replaced_on_unknown(op: &Operation<'_>, argument: &str) -> bool {
        op.run.creates(if argument.ends_with("group_id") { &["steady_security_group"] } else { &[] })
    }

    async fn check(op: &Operation<'_>, change: &Change<State<Self::Model>>) -> Result<()> {
        let planned = &change.planned.model;
        require_for_replacement(op, change, "remote_group_id", &planned.remote_group_id).await?;
        let group = require_for_replacement(op, change, "security_group_id", &planned.security_group_id).await?;
        let (traffic, rules) = (planned.traffic(), group.iter().flat_map(|group| &group.rules));
        for rule in rules.filter(|rule| change.replaced_id.as_deref() != Some(rule.id()) && rule.stamp().is_some()) {
            if SecurityGroupRuleModel::of(rule).traffic() == traffic
                && op.run.planned_action(rule.id()).await == Some(PlannedAction::Stays)
            {
                return Err(Error::invalid(format!("The group has this rule already, as {}.", rule.id())));
            }
        }
        Labels::check(op, change).await
    }

    async fn create(op: &Operation<'_>, state: &mut State<Self::Model>) -> Result<()> {
        let planned = state.model.clone();
        let (group, traffic) = (known(&planned.security_group_id)?, planned.traffic().into());
        let traffic: &Traffic = known(&traffic)?;
        let send = async |state: &mut State<Self::Model>| {
            let description = Labels::of(&planned).stamped(op, &state.ledger).await;
            let call = op.security_group_rules().create_call(planned.rule().fields(group, description)?);
            lifecycle::create::<Self>(op, state, call).await
        };
        let mut created = send(state).await;
        let is_duplicate = created.as_ref().is_err_and(|error| error.code() == Some(DUPLICATE));
        if is_duplicate && traffic.direction == EGRESS && make_way(op, group, traffic).await? {
            created = send(state).await;
        }
        let rule = created.map_err(|error| match error.code() {
            Some(DUPLICATE) => error.note(
                "Steady does not take over an existing rule. Import it by that id. \
                 A rule cannot use `create_before_destroy`.",
            ),
            _ => error,
        })?;
        Self::update_model(op, rule, state).await
    }

    async fn find_for_import(op: &Operation<'_>, text: &str, _: &mut Self::Model) -> Result<Option<SecurityGroupRule>> {
        let rule = op.security_group_rules().find(&Id::new(text)).await?;
        match rule.as_ref().and_then(|rule| rule.remote_address_group_id.as_ref()) {
            Some(group) => Err(Error::invalid(format!(
                "This rule is limited to address group {group}, for which Steady has no argument. \
                 A later replacement would open it to anywhere."
            ))),
            None => Ok(rule),
        }
    }

    async fn is_importable(_: &Operation<'_>, rule: &SecurityGroupRule) -> Result<bool> {
        Ok(rule.remote_address_group_id.is_none())
    }

    async fn update_model(_: &Operation<'_>, rule: SecurityGroupRule, state: &mut State<Self::Model>) -> Result<()> {
        let shown = SecurityGroupRuleModel::of(&rule);
        if state.model.traffic().is_none_or(|held| Some(held) != shown.traffic()) {
            state.model = shown;
        }
        Ok(())
    }
}

/// Neutron refuses a duplicate, and a rule takes its stamp only when it is made. So the default rule has to go.
///
/// Says whether one was in the way.
async fn make_way(op: &Operation<'_>, group: &Id<SecurityGroup>, traffic: &Traffic) -> Result<bool> {
    let group = op.of().existing(group).await.map_err(|error| error.at("security_group_id"))?;
    let is_same = |rule: &&SecurityGroupRule| {
        rule.remote_address_group_id.is_none() && SecurityGroupRuleModel::of(rule).traffic().as_ref() == Some(traffic)
    };
    let same = group.default_rules().find(is_same);
    match same {
        Some(rule) if group.stamp().is_some() => op.security_group_rules().delete(rule.id()).await.map(|()| true),
        _ => Ok(false),
    }
}
