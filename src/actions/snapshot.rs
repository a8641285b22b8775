//! `steady_server_snapshot`.

use std::{collections::BTreeMap, time::Duration};

use async_trait::async_trait;

use super::ServerAction;
use crate::{
    engine::{
        Progress, model, optional, required,
        rules::{self, Rule},
    },
    error::{ErrorKind, Result},
    lifecycle::{Operation, known},
    openstack::{
        Id,
        glance::{Image, is_reserved_key},
        nova::Server,
    },
};

model! {
    /// Makes an image of a server, and waits until it can be used. No state holds the image, so it outlives the
    /// server. That of a server which boots from a volume points to new snapshots of all its volumes.
    pub struct Snapshot {
        /// The image's name.
        name: String = required().rule(rules::not_empty()).rule(rules::characters(1..=255)),
        /// Properties for the image, beside those that it inherits from the server's own.
        properties: BTreeMap<String, String> = optional()
            .rule(rules::characters(1..=255).for_each_key())
            .rule(key_for_nova().for_each_key())
            .rule(rules::characters(0..=255).for_each_element()),
    }
}

fn key_for_nova() -> Rule {
    Rule::text("have only letters, digits, spaces and `-_:.`, and not be a field of the image", |key| {
        key.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_:. ".contains(letter)) && !is_reserved_key(key)
    })
}

#[async_trait]
impl ServerAction for Snapshot {
    const NAME: &'static str = "steady_server_snapshot";
    const DOING: &'static str = "snapshotting";
    const TIME: Duration = Duration::from_secs(60 * 60);

    async fn run(&self, op: &Operation<'_>, server: Server, progress: Progress<'_>) -> Result<Server> {
        let (name, properties) = (known(&self.name)?.trim(), self.properties.clone().unwrap_or_default());
        let id = op.servers().snapshot(op.images(), &server.id, name, properties).await?;
        progress(format!("The cloud is making image {id}"));
        wait_until_usable(op, &id).await.map_err(|error| match error.kind {
            ErrorKind::Failed => error.note(format!("`openstack server event list {}` may say why.", server.id)),
            _ => error.note(format!("The cloud goes on making image {id}.")),
        })?;
        progress(format!("Image {name:?} ({id}) is active"));
        op.servers().when_idle(op.servers().existing(&server.id).await?).await
    }
}

/// Nova deletes the image if the snapshot fails. One that points to volume snapshots is active before they are ready.
async fn wait_until_usable(op: &Operation<'_>, id: &Id<Image>) -> Result<()> {
    op.images().wait_until_found(id).await?;
    let disks = op.images().wait_until_active(id).await?.mapped_disks();
    for snapshot in disks.into_iter().filter_map(|disk| disk.snapshot_id) {
        op.snapshots().wait_until_available(&Id::new(snapshot)).await?;
    }
    Ok(())
}
