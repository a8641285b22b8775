//! What the ledger needs of a kind of object, and kinds that slow creates are made of.

use async_trait::async_trait;

use super::entry::Candidate;
use crate::{
    engine::Value,
    error::Result,
    openstack::{
        Id, Kind, Query, Served, Service, Services,
        cinder::{Snapshot, Volume},
        neutron::Address,
        nova::Server,
        stamp::Stamp,
    },
};

#[async_trait]
pub trait Tracked: Send + Sync {
    fn noun(&self) -> &'static str;

    /// The objects that a create request with this stamp may have made.
    async fn candidates(&self, cloud: &Services<'_>, stamp: &Stamp) -> Result<Vec<Candidate>>;

    /// The objects of this name, for when no stamp tells whose they are.
    async fn lookalikes(&self, cloud: &Services<'_>, name: &str) -> Result<Vec<Candidate>>;

    /// Waits until it is gone.
    async fn delete(&self, cloud: &Services<'_>, id: &str) -> Result<()>;
}

/// A kind that can be marked as unfinished.
#[async_trait]
pub trait Slow: Tracked {
    async fn get(&self, cloud: &Services<'_>, id: &str) -> Result<Option<Candidate>>;

    /// At least those that are marked.
    async fn unfinished(&self, cloud: &Services<'_>) -> Result<Vec<Candidate>>;

    /// Adds or removes one of Steady's labels, whatever else is being written to the object.
    async fn set_label(&self, cloud: &Services<'_>, id: &str, label: &str, is_wanted: bool) -> Result<()>;

    /// Whether `set_label` is safe on this cloud while another run does the same.
    async fn can_be_claimed(&self, _cloud: &Services<'_>) -> Result<bool> {
        Ok(true)
    }

    /// Whether the object is still there to delete, now that the resource's own is gone.
    async fn is_left(&self, cloud: &Services<'_>, id: &str) -> Result<bool> {
        Ok(self.get(cloud, id).await?.is_some())
    }
}

/// The attribute in which the state holds an object's id.
pub trait Slot: Send + Sync {
    fn id(&self) -> Option<String>;
    fn hold(&mut self, id: Option<&str>);
}

impl Slot for Value<String> {
    fn id(&self) -> Option<String> {
        self.clone().as_option()
    }

    fn hold(&mut self, id: Option<&str>) {
        *self = id.map(str::to_owned).into();
    }
}

impl<K> Slot for Value<Id<K>> {
    fn id(&self) -> Option<String> {
        self.as_ref_option().map(Id::to_string)
    }

    fn hold(&mut self, id: Option<&str>) {
        *self = id.map(Id::new).into();
    }
}

fn candidate<K: Kind>(object: K) -> Candidate {
    Candidate {
        id: object.id().to_string(),
        name: object.name().unwrap_or_default().to_owned(),
        created_at: object.origin().created_at,
        updated_at: object.origin().updated_at,
        labels: object.steady_labels(),
        is_healthy: object.is_healthy(),
        is_busy: object.is_busy(),
        is_attached: object.parent().is_some_and(|parent| !parent.is_empty()),
    }
}

pub fn candidates<K: Kind>(objects: Vec<K>) -> Vec<Candidate> {
    objects.into_iter().map(candidate).collect()
}

pub async fn lookalikes<K: Served>(cloud: &Services<'_>, name: &str) -> Result<Vec<Candidate>> {
    let query = if name.is_empty() { Query::new() } else { K::name_filter(name) };
    cloud.of::<K>().list_own(query).await.map(candidates)
}

pub async fn get<K: Served>(cloud: &Services<'_>, id: &str) -> Result<Option<Candidate>> {
    Ok(cloud.of::<K>().get(&Id::new(id)).await?.map(candidate))
}

pub struct Servers {
    /// Skips a cloud's soft delete.
    pub force_delete: bool,
}

#[async_trait]
impl Tracked for Servers {
    fn noun(&self) -> &'static str {
        Server::LOCATION.noun
    }

    async fn candidates(&self, cloud: &Services<'_>, stamp: &Stamp) -> Result<Vec<Candidate>> {
        cloud.servers().stamped_in_all_cells(stamp).await.map(candidates)
    }

    async fn lookalikes(&self, cloud: &Services<'_>, name: &str) -> Result<Vec<Candidate>> {
        lookalikes::<Server>(cloud, name).await
    }

    async fn delete(&self, cloud: &Services<'_>, id: &str) -> Result<()> {
        let id = Id::new(id);
        cloud.servers().begin_deleting(&id, self.force_delete).await?;
        cloud.servers().wait_until_deleted(&id).await
    }
}

#[async_trait]
impl Slow for Servers {
    async fn get(&self, cloud: &Services<'_>, id: &str) -> Result<Option<Candidate>> {
        get::<Server>(cloud, id).await
    }

    async fn unfinished(&self, cloud: &Services<'_>) -> Result<Vec<Candidate>> {
        cloud.servers().unfinished().await.map(candidates)
    }

    async fn set_label(&self, cloud: &Services<'_>, id: &str, label: &str, is_wanted: bool) -> Result<()> {
        cloud.servers().set_label(&Id::new(id), label, is_wanted).await
    }
}

pub struct Volumes;

#[async_trait]
impl Tracked for Volumes {
    fn noun(&self) -> &'static str {
        Volume::LOCATION.noun
    }

    async fn candidates(&self, cloud: &Services<'_>, stamp: &Stamp) -> Result<Vec<Candidate>> {
        cloud.volumes().stamped(stamp).await.map(candidates)
    }

    async fn lookalikes(&self, cloud: &Services<'_>, name: &str) -> Result<Vec<Candidate>> {
        lookalikes::<Volume>(cloud, name).await
    }

    async fn delete(&self, cloud: &Services<'_>, id: &str) -> Result<()> {
        cloud.volumes().delete_and_wait(&Id::new(id)).await
    }
}

#[async_trait]
impl Slow for Volumes {
    async fn get(&self, cloud: &Services<'_>, id: &str) -> Result<Option<Candidate>> {
        get::<Volume>(cloud, id).await
    }

    async fn unfinished(&self, cloud: &Services<'_>) -> Result<Vec<Candidate>> {
        match cloud.has_service(Service::Volume).await? {
            true => cloud.volumes().unfinished().await.map(candidates),
            false => Ok(Vec::new()),
        }
    }

    async fn set_label(&self, cloud: &Services<'_>, id: &str, label: &str, is_wanted: bool) -> Result<()> {
        cloud.volumes().set_metadata_label(&Id::new(id), label, is_wanted).await
    }

    /// One that is attached is not: a soft-deleted server still holds it.
    async fn is_left(&self, cloud: &Services<'_>, id: &str) -> Result<bool> {
        Ok(self.get(cloud, id).await?.is_some_and(|volume| !volume.is_attached))
    }
}

pub struct Snapshots;

#[async_trait]
impl Tracked for Snapshots {
    fn noun(&self) -> &'static str {
        Snapshot::LOCATION.noun
    }

    async fn candidates(&self, cloud: &Services<'_>, stamp: &Stamp) -> Result<Vec<Candidate>> {
        cloud.snapshots().stamped(stamp).await.map(candidates)
    }

    async fn lookalikes(&self, cloud: &Services<'_>, name: &str) -> Result<Vec<Candidate>> {
        lookalikes::<Snapshot>(cloud, name).await
    }

    async fn delete(&self, cloud: &Services<'_>, id: &str) -> Result<()> {
        cloud.snapshots().delete_and_wait(&Id::new(id)).await
    }
}

#[async_trait]
impl Slow for Snapshots {
    async fn get(&self, cloud: &Services<'_>, id: &str) -> Result<Option<Candidate>> {
        get::<Snapshot>(cloud, id).await
    }

    async fn unfinished(&self, cloud: &Services<'_>) -> Result<Vec<Candidate>> {
        cloud.snapshots().unfinished().await.map(candidates)
    }

    async fn set_label(&self, cloud: &Services<'_>, id: &str, label: &str, is_wanted: bool) -> Result<()> {
        cloud.snapshots().set_metadata_label(&Id::new(id), label, is_wanted).await
    }
}

pub struct Addresses;

#[async_trait]
impl Tracked for Addresses {
    fn noun(&self) -> &'static str {
        Address::LOCATION.noun
    }

    async fn candidates(&self, cloud: &Services<'_>, stamp: &Stamp) -> Result<Vec<Candidate>> {
        cloud.addresses().stamped(stamp).await.map(candidates)
    }

    async fn lookalikes(&self, cloud: &Services<'_>, name: &str) -> Result<Vec<Candidate>> {
        lookalikes::<Address>(cloud, name).await
    }

    async fn delete(&self, cloud: &Services<'_>, id: &str) -> Result<()> {
        cloud.addresses().delete(&Id::new(id)).await
    }
}

#[async_trait]
impl Slow for Addresses {
    async fn get(&self, cloud: &Services<'_>, id: &str) -> Result<Option<Candidate>> {
        get::<Address>(cloud, id).await
    }

    /// Neutron cannot filter by a part of the description.
    async fn unfinished(&self, cloud: &Services<'_>) -> Result<Vec<Candidate>> {
        self.lookalikes(cloud, "").await
    }

    async fn set_label(&self, cloud: &Services<'_>, id: &str, label: &str, is_wanted: bool) -> Result<()> {
        cloud.addresses().set_label(&Id::new(id), label, is_wanted).await
    }

    async fn can_be_claimed(&self, cloud: &Services<'_>) -> Result<bool> {
        cloud.has_extension("revision-if-match").await
    }
}
