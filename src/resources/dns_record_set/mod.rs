//! `steady_dns_record_set`.

mod migration;
mod model;
mod placement;

use async_trait::async_trait;

use super::shared::{designate, labels, spelling::keep_if_same, wire::Wired};
use crate::{
    engine::Change,
    error::{Error, Result},
    lifecycle::{self, Filter, Operation, Resource, State, known},
    openstack::{
        Id, Kind,
        designate::{DesignateKind, LONGEST_DESCRIPTION, RecordSet},
        stamp::Stamp,
    },
};
use model::RecordSetModel;

pub struct RecordSetResource;

#[async_trait]
impl Resource for RecordSetResource {
    const NAME: &'static str = "steady_dns_record_set";
    type Model = RecordSetModel;
    type Object = RecordSet;

    fn filters() -> Vec<Filter<RecordSet>> {
        vec![
            Filter::new("zone_id", "The id of its zone.", |set: &RecordSet| Some(set.zone_id.clone()))
                .sent_as("zone_id"),
            designate::name_filter(),
            Filter::new("type", "The type of its records.", |set| Some(set.standard().r#type.clone())),
        ]
    }

    fn validate(config: &RecordSetModel) -> Result<()> {
        config.validate()
    }

    async fn plan(op: &Operation<'_>, change: &mut Change<State<RecordSetModel>>) -> Result<()> {
        if !change.replacing.is_empty() {
            keep_if_same(change, &["name"], |model| model.clone().canonical().name.as_option());
            keep_if_same(change, &["type"], |model| model.clone().canonical().r#type.as_option());
        }
        designate::ignore_respelling(op, change, RecordSetModel::canonical);
        change.prior.iter().try_for_each(|prior| placement::check_follows_zone(op, &prior.model, &change.planned.model))
    }

    async fn check(op: &Operation<'_>, change: &Change<State<RecordSetModel>>) -> Result<()> {
        labels::check_room_for_stamp(op, change, LONGEST_DESCRIPTION)?;
        let planned = &change.planned.model;
        if change.prior.is_some() || !planned.zone_id.is_value() || !planned.name.is_value() {
            return Ok(());
        }
        placement::name_in_zone(op, planned).await?;
        designate::check_name_is_free(op, change, placement::rivals(op, planned)).await
    }

    async fn create(op: &Operation<'_>, state: &mut State<RecordSetModel>) -> Result<()> {
        let planned = state.model.clone();
        let mut fields = designate::stamped_fields(op, &planned, &state.ledger);
        fields["name"] = placement::name_in_zone(op, &planned).await?.into();
        let call = op.dns_record_sets().create_call_in(known(&planned.zone_id)?, fields);
        let set = match lifecycle::create::<Self>(op, state, call).await {
            Ok(set) => designate::published(op, set, planned.disable_status_check).await?,
            Err(error) => return Err(designate::explain_refusal(error, placement::rivals(op, &planned)).await),
        };
        Self::update_model(op, set, state).await
    }

    async fn candidates(op: &Operation<'_>, stamp: &Stamp, model: &RecordSetModel) -> Result<Vec<RecordSet>> {
        op.dns_record_sets().stamped_among(RecordSet::in_zone(known(&model.zone_id)?), stamp).await
    }

    async fn update_model(
        _: &Operation<'_>,
        set: RecordSet,
        State { model, .. }: &mut State<RecordSetModel>,
    ) -> Result<()> {
        model.read_fields(&set);
        model.zone_id = set.zone_id.into();
        model.disable_status_check = model.disable_status_check.unwrap_or_default().into();
        Ok(())
    }

    async fn update(
        op: &Operation<'_>,
        set: RecordSet,
        planned: &RecordSetModel,
        state: &mut State<RecordSetModel>,
    ) -> Result<()> {
        let set = designate::update(op, set, planned, planned.disable_status_check).await?;
        state.model = planned.clone();
        Self::update_model(op, set, state).await
    }

    async fn delete(op: &Operation<'_>, id: &Id<RecordSet>, model: &RecordSetModel) -> Result<()> {
        op.dns_record_sets().begin_deleting_set(id).await?;
        designate::withdrawn(op, id, model.disable_status_check).await
    }

    async fn find_for_import(op: &Operation<'_>, text: &str, _: &mut RecordSetModel) -> Result<Option<RecordSet>> {
        let found = match Vec::from_iter(text.split('/'))[..] {
            [zone, own] => op.dns_record_sets().find(&Id::beneath(zone, own)).await?,
            [zone, name, record_type] => {
                let Some(zone) = op.dns_zones().by_id_or_name(zone).await? else { return Ok(None) };
                let mut sets = op.dns_record_sets().called_in(zone.id(), name).await?.into_iter();
                sets.find(|set| set.standard().r#type.eq_ignore_ascii_case(record_type))
            }
            _ => return Err(Error::invalid("Import a record set by `ZONE_ID/RECORD_SET_ID` or by `ZONE/NAME/TYPE`.")),
        };
        match found {
            Some(set) if !Self::is_importable(op, &set).await? => Err(Error::invalid(format!(
                "{} is a part of its zone, and Designate lets no client change it. A data source can read it.",
                set.title()
            ))),
            found => Ok(found),
        }
    }

    async fn is_importable(op: &Operation<'_>, set: &RecordSet) -> Result<bool> {
        Ok(!set.is_part_of(&placement::zone(op, &set.zone_id).await?))
    }

    fn title(set: &RecordSet) -> String {
        set.title()
    }
}
