//! Images as a killed run leaves them.

use async_trait::async_trait;

use crate::{
    error::Result,
    ledger::{self, Candidate, Slow, Tracked},
    openstack::{Id, Kind, Services, glance::Image, stamp::Stamp},
};

pub struct Images;

#[async_trait]
impl Tracked for Images {
    fn noun(&self) -> &'static str {
        Image::LOCATION.noun
    }

    async fn candidates(&self, cloud: &Services<'_>, stamp: &Stamp) -> Result<Vec<Candidate>> {
        let mut images = cloud.images().list_own_and_hidden(Image::stamp_filter(stamp)).await?;
        images.retain(|image| image.stamp().is_some_and(|own| own.marks_same_create(stamp)));
        Ok(ledger::candidates(images))
    }

    async fn lookalikes(&self, cloud: &Services<'_>, name: &str) -> Result<Vec<Candidate>> {
        ledger::lookalikes::<Image>(cloud, name).await
    }

    async fn delete(&self, cloud: &Services<'_>, id: &str) -> Result<()> {
        cloud.images().delete(&Id::new(id)).await
    }
}

#[async_trait]
impl Slow for Images {
    async fn get(&self, cloud: &Services<'_>, id: &str) -> Result<Option<Candidate>> {
        ledger::get::<Image>(cloud, id).await
    }

    async fn unfinished(&self, cloud: &Services<'_>) -> Result<Vec<Candidate>> {
        cloud.images().unfinished().await.map(ledger::candidates)
    }

    async fn set_label(&self, cloud: &Services<'_>, id: &str, label: &str, is_wanted: bool) -> Result<()> {
        cloud.images().set_label(&Id::new(id), label, is_wanted).await
    }
}
