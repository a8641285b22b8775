//! Adding, changing and removing the volumes of a server that exists.

use serde_json::json;
use sha1::{Digest, Sha1};

use super::{
    create::{note_device, request, send_one},
    disk::{Disk, ENTRY, goes_by_nova, volume_name},
    pairing::pair,
};
use crate::{
    engine::Value,
    error::{ErrorKind, Result},
    ledger::{self, Ledger, Tracked},
    lifecycle::{Operation, known},
    openstack::{Kind, Microversion, nova::Server, stamp::LET_GO},
    resources::server::model::{DataVolume, ServerModel, ServerState},
};

pub async fn update(op: &Operation<'_>, server: &Server, planned: &ServerModel, state: &mut ServerState) -> Result<()> {
    let mut disks = Disk::all(&state.model);
    let mut pairs = pair(&disks, planned.data_volumes())?;
    let (mut removed, mut work) = (Vec::new(), Work { op, server, planned, ledger: &mut state.ledger });
    let outcome = async {
        for (index, disk) in disks.iter_mut().enumerate().filter(|(index, _)| !pairs.contains(&Some(*index))) {
            work.remove(disk).await?;
            removed.push(index);
        }
        for (wish, index) in planned.data_volumes().iter().zip(&mut pairs) {
            if index.is_none() {
                *index = Some(disks.len());
                disks.push(Disk::new(wish, next_entry(&disks)));
            }
            if let Some(disk) = index.and_then(|index| disks.get_mut(index)) {
                work.bring_about(disk, wish).await?;
            }
        }
        Ok(())
    };
    let outcome = outcome.await;
    let order = match outcome {
        Ok(()) => pairs.into_iter().flatten().collect(),
        Err(_) => Vec::from_iter((0..disks.len()).filter(|index| !removed.contains(index))),
    };
    state.model.volumes = planned.volumes.clone();
    Disk::store(order.into_iter().filter_map(|index| disks.get(index).cloned()).collect(), &mut state.model);
    outcome
}

/// Follows from the volumes that the server has, so a run that repeats a killed one finds what that had made.
fn next_entry(disks: &[Disk]) -> String {
    let ids = String::from_iter(disks.iter().filter_map(|disk| disk.held.id.as_deref_option()));
    format!("{ENTRY}-{:.8x}", Sha1::digest(ids))
}

struct Work<'a> {
    op: &'a Operation<'a>,
    server: &'a Server,
    planned: &'a ServerModel,
    ledger: &'a mut Ledger,
}

impl Work<'_> {
    async fn remove(&mut self, disk: &mut Disk) -> Result<()> {
        self.close_entry(disk).await?;
        let (op, Some(id)) = (self.op, disk.held.id.as_ref_option()) else { return Ok(()) };
        op.attachments().detach(&self.server.id, id).await?;
        if disk.is_disposable() {
            ledger::Volumes.delete(op, id).await?;
        } else if disk.wish.is_own() {
            self.let_go(disk).await?;
        }
        op.run.note_release();
        Ok(())
    }

    async fn let_go(&self, disk: &Disk) -> Result<()> {
        self.op.volumes().restamp(known(&disk.held.id)?, &self.ledger.stamp(self.op, LET_GO)).await
    }

    /// Nothing looks at an entry of the ledger once its disk has left the state.
    async fn close_entry(&mut self, disk: &mut Disk) -> Result<()> {
        let Some(name) = disk.held.entry.as_ref_option() else { return Ok(()) };
        self.ledger.close(self.op, name, &ledger::Volumes, &mut disk.held.id).await
    }

    async fn bring_about(&mut self, disk: &mut Disk, wish: &DataVolume) -> Result<()> {
        if disk.held.id.is_null() {
            disk.wish = wish.clone();
            self.make(disk).await?;
        }
        if disk.held.device.is_null() {
            self.attach(disk).await?;
            self.ledger.unused.retain(|entry| !disk.held.entry.contains(entry));
        }
        if disk.wish.is_own() && !wish.is_own() {
            self.close_entry(disk).await?;
            self.let_go(disk).await?;
            disk.held.entry = Value::Null;
        }
        if disk.wish != *wish {
            self.change(disk, wish).await?;
            disk.wish = wish.clone();
        }
        Ok(())
    }

    async fn make(&mut self, disk: &mut Disk) -> Result<()> {
        let (op, request) = (self.op, request(self.op, self.planned, disk).await?);
        let mut left = op.volumes().stamped(&self.ledger.stamp(op, &request.entry)).await?;
        left.retain(|volume| {
            volume.is_healthy()
                && volume.name() == Some(&request.name)
                && disk.wish.size.iter().any(|size| *size <= volume.size)
                && volume.parent().is_none_or(|holder| self.server.id.is(holder))
        });
        disk.held.id = left.pop().map(|volume| volume.id).into();
        let is_new = disk.held.id.is_null();
        self.ledger.unused.extend(is_new.then(|| request.entry.clone()));
        let volume = send_one(op, &request, &mut disk.held.id, self.ledger).await?;
        let ready = if is_new { op.volumes().wait_until_available(&volume.id).await.map(drop) } else { Ok(()) };
        // It holds nothing, and would stand in the way of the next try.
        if ready.as_ref().is_err_and(|error| error.kind == ErrorKind::Failed)
            && ledger::Volumes.delete(op, &volume.id).await.is_ok()
        {
            disk.held.id = Value::Null;
        }
        ready
    }

    async fn attach(&self, disk: &mut Disk) -> Result<()> {
        let (op, server, id) = (self.op, &self.server.id, known(&disk.held.id)?);
        // An older Nova leaves the volume, which Steady then deletes itself.
        let takes_flag = op.microversion().await? >= Microversion::DELETE_ON_TERMINATION_AT_ATTACH;
        let goes = goes_by_nova(op, &disk.wish);
        let options = json!({ "delete_on_termination": takes_flag.then_some(goes) });
        let _turn = op.deadline.bound(op.run.turn(id)).await?;
        if op.attachments().find(server, id).await?.is_none() {
            op.attachments().attach(server, id, options).await?;
        } else if self.server.deletes(id).is_some_and(|deletes| deletes != goes && (deletes || takes_flag)) {
            op.servers().set_delete_on_termination(self.server.clone(), id, goes).await?;
        }
        note_device(op, server, &mut disk.held).await
    }

    async fn change(&self, disk: &Disk, wish: &DataVolume) -> Result<()> {
        let (op, id) = (self.op, known(&disk.held.id)?);
        let mut volume = op.volumes().existing(id).await?;
        let name = volume_name(known(&self.planned.name)?, wish);
        if wish.is_own() && wish.name != disk.wish.name && volume.name() != Some(&name) {
            volume = op.volumes().update(id, json!({ "name": name }), |volume| volume.name() == Some(&name)).await?;
        }
        if let Some(text) = wish.r#type.as_ref_option().filter(|text| !volume.shows_type(text)) {
            volume = op.volumes().retype(id, &op.volume_types().resolve(text).await?).await?;
        }
        if let Some(size) = wish.size.as_option().filter(|size| *size > volume.size) {
            op.volumes().grow(id, size).await?;
        }
        if wish.goes_with_server() != disk.wish.goes_with_server() {
            op.servers()
                .set_delete_on_termination(op.servers().existing(&self.server.id).await?, id, goes_by_nova(op, wish))
                .await?;
        }
        Ok(())
    }
}
