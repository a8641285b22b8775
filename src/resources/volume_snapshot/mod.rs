//! `steady_volume_snapshot`.

use std::{collections::BTreeMap, time::Duration};

use async_trait::async_trait;
use serde_json::json;

use super::shared::{
    cinder_labels::{label, metadata},
    holders::held_by,
    watched,
    wire::{Wire, Wired},
};
use crate::{
    client::Occupancy,
    engine::{Change, computed, model, required, rules},
    error::{Error, ErrorKind, Result},
    ledger::{self, Member, OWN, Slow},
    lifecycle::{self, Filter, Migration, Needs, Operation, Resource, State, known, migration::table::Table},
    openstack::{
        Id, Kind,
        cinder::{Snapshot, Stored, Volume},
        quota::Quota,
    },
};

model! {
    /// A copy of a volume as it is at one moment. A snapshot of an attached volume holds what a power cut would leave.
    pub struct SnapshotModel {
        /// The id of the volume.
        volume_id: Id<Volume> = required().forces_replacement().rule(rules::not_empty()),
        /// The snapshot's name.
        name: String = label(),
        /// A free-form description.
        description: String = label(),
        /// Cinder's metadata. Keys that the configuration never had, such as a storage driver's own, are left alone.
        metadata: BTreeMap<String, String> = metadata(),
        /// The volume's size at that moment, in GiB.
        size: i64 = computed(),
        /// When it was taken.
        created_at: String = computed(),
    }
}

impl Wired for SnapshotModel {
    fn wire(&mut self, wire: &mut Wire) {
        wire.field("name").text(&mut self.name);
        wire.field("description").text(&mut self.description);
        wire.field("volume_id").create_only().plain(&mut self.volume_id);
        wire.field("size").read_only(&mut self.size, Some);
        wire.field("created_at").read_only(&mut self.created_at, |time: Option<String>| time);
    }
}

fn require_healthy(volume: &Volume) -> Result<()> {
    if volume.is_healthy() {
        return Ok(());
    }
    let message = format!("Volume {} is {}, so no snapshot can be taken of it.", volume.id, volume.status);
    Err(Error::invalid(message).at("volume_id"))
}

async fn copies(op: &Operation<'_>, id: &Id<Snapshot>) -> Result<Vec<String>> {
    let volumes = op.volumes().list_own(Vec::new()).await?.into_iter();
    Ok(volumes.filter(|volume| volume.snapshot_id.as_ref() == Some(id)).map(|volume| volume.id.labelled()).collect())
}

pub struct VolumeSnapshotResource;

#[async_trait]
impl Resource for VolumeSnapshotResource {
    const NAME: &'static str = "steady_volume_snapshot";
    const CREATE_TIME: Duration = Duration::from_secs(30 * 60);
    const SLOW: Option<&'static dyn Slow> = Some(&ledger::Snapshots);
    type Model = SnapshotModel;
    type Object = Snapshot;

    fn filters() -> Vec<Filter<Snapshot>> {
        vec![
            Filter::name(),
            Filter::new("volume_id", "The id of its volume.", |snapshot: &Snapshot| Some(snapshot.volume_id.clone()))
                .sent_as("volume_id"),
            Filter::new("metadata", "Matches only what has all of this metadata.", |snapshot: &Snapshot| {
                Some(snapshot.users_metadata())
            }),
        ]
    }

    /// Whether its size counts as `gigabytes` is the operator's choice, which no API shows.
    fn needs(_: &SnapshotModel) -> Needs {
        Needs::one(Quota::SNAPSHOTS)
    }

    async fn plan(_: &Operation<'_>, change: &mut Change<State<SnapshotModel>>) -> Result<()> {
        watched::keep_imported(change, |model| &mut model.metadata);
        change.replacement_warning = Some("The snapshot is deleted, and with it the moment that it holds.".into());
        Ok(())
    }

    async fn check(op: &Operation<'_>, change: &Change<State<SnapshotModel>>) -> Result<()> {
        match change.planned.model.volume_id.as_ref_option().filter(|_| change.prior.is_none()) {
            Some(id) => require_healthy(&op.volumes().existing(id).await.map_err(|error| error.at("volume_id"))?),
            None => Ok(()),
        }
    }

    async fn create(op: &Operation<'_>, state: &mut State<SnapshotModel>) -> Result<()> {
        let (planned, mut fields) = (&state.model, json!(state.model.create_fields()));
        let volume_id = &known(&planned.volume_id)?.clone();
        // Before microversion 3.66, Cinder refuses an attached volume without `force`.
        (fields["metadata"], fields["force"]) = (json!(known(&planned.metadata)?), true.into());
        let member =
            Member { entry: OWN, kind: &ledger::Snapshots, name: known(&planned.name)?, slot: &mut state.record.id };
        op.begin_slow_create(&mut state.ledger, &fields, &mut [member]).await?;

        // With `force`, some versions would also take a volume that is half made.
        op.volumes().when_idle(volume_id).await?.iter().try_for_each(require_healthy)?;
        let occupancy = || async {
            let is_busy = op.volumes().get(volume_id).await?.is_some_and(|volume| volume.is_busy());
            Ok(if is_busy { Occupancy::Busy } else { Occupancy::Idle })
        };
        let call = op.snapshots().stamped_create_call(fields, state.ledger.labels(op, OWN)).busy_if(400, occupancy);
        let snapshot = lifecycle::create::<Self>(op, state, call).await?;
        Self::update_model(op, snapshot, state).await
    }

    async fn wait_until_ready(op: &Operation<'_>, id: &Id<Snapshot>) -> Result<Snapshot> {
        op.snapshots().wait_until_available(id).await
    }

    async fn update_model(_: &Operation<'_>, snapshot: Snapshot, state: &mut State<SnapshotModel>) -> Result<()> {
        watched::update(&mut state.model.metadata, snapshot.users_metadata(), &mut state.ledger);
        state.model.read_fields(&snapshot);
        Ok(())
    }

    async fn update(
        op: &Operation<'_>,
        mut snapshot: Snapshot,
        planned: &SnapshotModel,
        state: &mut State<SnapshotModel>,
    ) -> Result<()> {
        let (id, labels) = (snapshot.id().clone(), planned.fields_differing_from(&snapshot));
        if !labels.is_empty() {
            let shows = |snapshot: &Snapshot| planned.fields_differing_from(snapshot).is_empty();
            snapshot = op.snapshots().update(&id, json!(labels), shows).await?;
        }
        let dropped = watched::dropped(&state.model.metadata, &planned.metadata);
        let snapshot = op.snapshots().edit_metadata(snapshot, known(&planned.metadata)?, &dropped).await?;
        state.ledger.has_imported_metadata &= state.model.metadata == planned.metadata;
        state.model = planned.clone();
        Self::update_model(op, snapshot, state).await
    }

    async fn delete(op: &Operation<'_>, id: &Id<Snapshot>, _: &SnapshotModel) -> Result<()> {
        match op.snapshots().delete_and_wait(id).await {
            Err(error) if error.kind == ErrorKind::Failed => Err(held_by(error, copies(op, id).await)),
            outcome => outcome,
        }
    }
}

/// terraform-provider-openstack has no such resource.
impl Migration for VolumeSnapshotResource {
    const TABLE: Table = Table::new(&[], &[]);
}
