//! `steady_dns_zone`.

mod emptiness;
mod migration;
mod model;

use async_trait::async_trait;

use super::shared::{designate, labels, spelling::keep_if_same, wire::Wired};
use crate::{
    Locked,
    engine::{Change, Value},
    error::{Error, Result},
    lifecycle::{self, Filter, Operation, Resource, State, known},
    openstack::{
        Id, Service,
        designate::{DesignateKind, LONGEST_DESCRIPTION, Zone},
    },
};
use model::ZoneModel;

pub struct ZoneResource;

#[async_trait]
impl Resource for ZoneResource {
    const NAME: &'static str = "steady_dns_zone";
    type Model = ZoneModel;
    type Object = Zone;

    fn filters() -> Vec<Filter<Zone>> {
        vec![
            designate::name_filter(),
            Filter::new("type", "`PRIMARY` or `SECONDARY`.", |zone| Some(zone.standard().r#type.clone())),
            Filter::new("email", "The contact in its SOA record.", |zone| zone.email.clone()),
        ]
    }

    fn validate(config: &ZoneModel) -> Result<()> {
        config.validate()
    }

    async fn plan(op: &Operation<'_>, change: &mut Change<State<ZoneModel>>) -> Result<()> {
        keep_if_same(change, &["name"], |model| model.clone().canonical().name.as_option());
        keep_if_same(change, &["type"], |model| model.clone().canonical().r#type.as_option());
        designate::ignore_respelling(op, change, ZoneModel::canonical);
        if let Some(prior) = change.prior.as_ref().filter(|_| change.replacing.contains("name"))
            && let (Value::Value(old), Value::Value(new)) = (&prior.model.name, &change.planned.model.name)
        {
            op.run.renamed_zones.locked().extend(prior.record.id().map(|id| (id, [old.clone(), new.clone()])));
        }
        Ok(())
    }

    async fn check(op: &Operation<'_>, change: &Change<State<ZoneModel>>) -> Result<()> {
        labels::check_room_for_stamp(op, change, LONGEST_DESCRIPTION)?;
        if change.prior.is_none() && !op.has_service(Service::Dns).await? {
            return Err(Error::invalid("This cloud has no DNS service (Designate) in this region."));
        }
        let Value::Value(name) = &change.planned.model.name else { return Ok(()) };
        designate::check_name_is_free(op, change, op.dns_zones().called(name)).await
    }

    async fn create(op: &Operation<'_>, state: &mut State<ZoneModel>) -> Result<()> {
        let name = known(&state.model.name)?.clone();
        let call = op.dns_zones().zone_call(&name, designate::stamped_fields(op, &state.model, &state.ledger));
        let zone = match lifecycle::create::<Self>(op, state, call).await {
            Ok(zone) => designate::published(op, zone, state.model.disable_status_check).await?,
            Err(error) => return Err(designate::explain_refusal(error, op.dns_zones().called(&name)).await),
        };
        Self::update_model(op, zone, state).await
    }

    async fn update_model(_: &Operation<'_>, zone: Zone, State { model, .. }: &mut State<ZoneModel>) -> Result<()> {
        model.read_fields(&zone);
        model.force_destroy = model.force_destroy.unwrap_or_default().into();
        model.disable_status_check = model.disable_status_check.unwrap_or_default().into();
        Ok(())
    }

    async fn update(op: &Operation<'_>, zone: Zone, planned: &ZoneModel, state: &mut State<ZoneModel>) -> Result<()> {
        let zone = designate::update(op, zone, planned, planned.disable_status_check).await?;
        state.model = planned.clone();
        Self::update_model(op, zone, state).await
    }

    async fn delete(op: &Operation<'_>, id: &Id<Zone>, model: &ZoneModel) -> Result<()> {
        if !model.force_destroy.unwrap_or_default() {
            emptiness::require_empty(op, id).await?;
        }
        op.dns_zones().delete(id).await?;
        designate::withdrawn(op, id, model.disable_status_check).await
    }

    async fn find_for_import(op: &Operation<'_>, text: &str, _: &mut ZoneModel) -> Result<Option<Zone>> {
        op.dns_zones().by_id_or_name(text).await
    }
}
