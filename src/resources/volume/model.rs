//! The attributes of a volume.

use std::collections::BTreeMap;

use crate::{
    engine::{Attribute, computed, model, optional, required, rules},
    openstack::{
        Id,
        cinder::{Snapshot, Volume},
        glance::Image,
    },
    resources::shared::{
        cinder_labels::{label, metadata},
        wire::{Wire, Wired},
    },
};

model! {
    /// A disk that outlives servers: empty, or a copy of an image, a snapshot or another volume.
    pub struct VolumeModel {
        /// The size in GiB. It grows in place, attached or not, and cannot shrink.
        size: i64 = required().rule(rules::between(1.0, i32::MAX as f64)),
        /// The volume's name.
        name: String = label(),
        /// A free-form description.
        description: String = label(),
        /// Cinder's metadata. Keys that the configuration never had, such as a storage driver's own, are left alone.
        metadata: BTreeMap<String, String> = metadata(),
        /// Name or id of its type. By default the cloud chooses. It changes in place, and Cinder moves the data if need
        /// be, which may take a longer `timeouts.update`.
        volume_type: String = optional().or_computed().rule(rules::not_empty()),
        /// Cinder's availability zone. By default the cloud chooses.
        availability_zone: String = at_birth(),
        /// Name or id of the image to copy. A cloud that renames, hides or republishes it replaces nothing.
        image: String = at_birth().conflicts_with(&["snapshot_id", "source_volume_id"]),
        /// The id of the snapshot to copy.
        snapshot_id: Id<Snapshot> = at_birth().conflicts_with(&["source_volume_id"]),
        /// The id of the volume to copy.
        source_volume_id: Id<Volume> = at_birth(),
        /// Whether its type lets several servers attach it.
        multiattach: bool = computed().follows(&["volume_type"]),
        /// The id of the image that its contents come from.
        image_id: Id<Image> = computed(),
    }
}

/// Taking such an argument out of the configuration keeps the volume.
fn at_birth() -> Attribute {
    optional().or_computed().forces_replacement().rule(rules::not_empty())
}

/// An operator may move a volume, and that must not plan away its data. So what only a create sets is read once.
impl Wired for VolumeModel {
    fn wire(&mut self, wire: &mut Wire) {
        wire.field("name").text(&mut self.name);
        wire.field("description").text(&mut self.description);
        wire.field("size").create_only().plain(&mut self.size);
        wire.field("volume_type").create_only().read_once(&mut self.volume_type);
        wire.field("availability_zone").create_only().read_once(&mut self.availability_zone);
        wire.field("snapshot_id").create_only().read_once(&mut self.snapshot_id);
        wire.field("source_volid").create_only().read_once(&mut self.source_volume_id);
    }
}
