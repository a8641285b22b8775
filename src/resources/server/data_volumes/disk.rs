//! One entry of `volumes`, together with the volume behind it.

use crate::{
    engine::Value,
    ledger,
    lifecycle::{Companion, Operation},
    resources::server::model::{AttachedVolume, DataVolume, ServerModel},
};

/// Begins the name of each one in the ledger.
pub const ENTRY: &str = "data";

#[derive(Clone)]
pub struct Disk {
    pub wish: DataVolume,
    pub held: AttachedVolume,
}

impl Disk {
    /// One that is not attached yet. Only a volume of the server's own takes the `entry` in the ledger.
    pub fn new(wish: &DataVolume, entry: String) -> Self {
        let entry = wish.is_own().then_some(entry).into();
        Self { wish: wish.clone(), held: AttachedVolume { id: wish.id.clone(), device: Value::Null, entry } }
    }

    /// One that the server is made with.
    pub fn at_birth(index: usize, wish: &DataVolume) -> Self {
        Self::new(wish, format!("{ENTRY}{index}"))
    }

    pub fn all(model: &ServerModel) -> Vec<Self> {
        let pairs = model.data_volumes().iter().zip(model.attached_volumes.iter().flatten());
        pairs.map(|(wish, held)| Self { wish: wish.clone(), held: held.clone() }).collect()
    }

    /// No disks are null or an empty list, whichever `model` has.
    pub fn store(disks: Vec<Self>, model: &mut ServerModel) {
        if !disks.is_empty() || !model.volumes.is_null() {
            let (wishes, held) = disks.into_iter().map(|disk| (disk.wish, disk.held)).unzip();
            (model.volumes, model.attached_volumes) = (Value::Value(wishes), Value::Value(held));
        } else {
            model.attached_volumes = Value::Null;
        }
    }

    /// Whether the volume is deleted once its entry is removed.
    pub fn is_disposable(&self) -> bool {
        self.wish.is_own() && self.wish.goes_with_server() && self.held.id.is_value()
    }

    /// For messages.
    pub fn title(&self) -> String {
        let name = self.wish.name.iter().map(|name| format!(" {name:?}"));
        let size = self.wish.size.iter().map(|size| format!(" of {size} GiB"));
        format!(
            "volume{} ({})",
            String::from_iter(name.chain(size)),
            self.held.id.as_deref_option().unwrap_or_default()
        )
    }
}

/// Whether Nova is to delete the volume with the server. A fleet's member is only one of the servers that it serves.
pub fn goes_by_nova(op: &Operation<'_>, wish: &DataVolume) -> bool {
    wish.goes_with_server() && op.membership.is_none()
}

/// Whether this is the ledger's name for a data volume.
pub fn is_entry(entry: &str) -> bool {
    entry.starts_with(ENTRY)
}

/// Whether this is the ledger's name for a volume that an update made, which is unused until it is attached.
pub fn is_added_later(entry: &str) -> bool {
    entry.strip_prefix(ENTRY).is_some_and(|rest| rest.starts_with('-'))
}

pub fn volume_name(server: &str, wish: &DataVolume) -> String {
    let by_default = || format!("{}-{ENTRY}", String::from_iter(server.chars().take(250)));
    wish.name.clone().as_option().unwrap_or_else(by_default)
}

pub fn companions<'a>(wishes: &Value<Vec<DataVolume>>, held: &'a mut Value<Vec<AttachedVolume>>) -> Vec<Companion<'a>> {
    let companion = |(wish, held): (&DataVolume, &'a mut AttachedVolume)| {
        Some(Companion {
            entry: held.entry.clone().as_option()?,
            role: "data volume",
            kind: &ledger::Volumes,
            title: None,
            outlives: !wish.goes_with_server(),
            slot: &mut held.id,
        })
    };
    wishes.iter().flatten().zip(held.iter_mut().flatten()).filter_map(companion).collect()
}
