//! Gives an image its data.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering},
};

use reqwest::Method;
use serde_json::json;
use url::Url;

use super::image::{BOOTABLE, FILLING, IMPORTING, Image, QUEUED};
use crate::{
    client::Payload,
    error::{Error, Result},
    openstack::{collection::Collection, kind::Id},
    wait::{Progress, Wait, unexpected},
};

/// A proxy that limits a body's size may close the connection with no answer, and would do so for ever.
const MOST_BROKEN_UPLOADS: u32 = 3;

impl Collection<'_, Image> {
    /// A broken upload starts again, into the same image, unless `may_repeat` fails.
    pub async fn upload(
        self,
        id: &Id<Image>,
        payload: Arc<dyn Payload>,
        size: Option<u64>,
        may_repeat: impl Fn() -> Result<()> + Send + Sync,
    ) -> Result<Image> {
        let broken = AtomicU32::new(0);
        let has_arrived = || async {
            may_repeat()?;
            if self.when_at_rest(id).await?.status != QUEUED {
                return Ok(true);
            }
            if broken.fetch_add(1, Ordering::Relaxed) + 1 >= MOST_BROKEN_UPLOADS {
                return Err(Error::failed(format!(
                    "the upload broke off {MOST_BROKEN_UPLOADS} times. Glance, or a proxy in front of it, may refuse \
                     the image's size or format without waiting for its end."
                )));
            }
            Ok(false)
        };
        let mut call = self.call_on(Method::PUT, id, &["file"]).stream(payload).done_if(has_arrived);
        if let Some(size) = size {
            call = call.header("x-openstack-image-size", size.to_string());
        }
        call.send().await?;
        self.wait_until_active(id).await
    }

    /// Has Glance fetch the data itself.
    pub async fn import(self, id: &Id<Image>, url: &Url) -> Result<Image> {
        let method = json!({ "method": { "name": "web-download", "uri": url } });
        let call = self.call_on(Method::POST, id, &["import"]).json(method);
        let secrets = [url.query(), url.password()].into_iter().flatten();
        let call = secrets.fold(call, |call, secret| call.hiding(secret));
        let has_begun = |image: &Image| {
            image.status != QUEUED || image.property("os_glance_import_task").is_some() || has_failed_import(image)
        };
        self.write(id, call, has_begun).await?;
        self.wait_until_active(id).await
    }

    pub async fn wait_until_active(self, id: &Id<Image>) -> Result<Image> {
        let (goal, mut has_begun) = ("become active", false);
        let judge = |image: Image| {
            has_begun |= image.status == IMPORTING;
            match &image.status {
                status if *status == BOOTABLE => Ok(Progress::Done(image)),
                status if has_failed_import(&image) || (*status == QUEUED && has_begun) => Err(Error::failed(format!(
                    "Glance could not import the data of {}. `openstack image task list` may say why.",
                    id.labelled()
                ))),
                status if *status == QUEUED || FILLING.contains(status) => Ok(Progress::NotYet(status.to_string())),
                _ => Err(unexpected(&id.labelled(), &image, goal)),
            }
        };
        Wait::on(id.labelled(), &self.deadline, || self.get(id)).until_judged(goal, judge).await
    }

    /// Glance takes a moment to notice that a connection has broken, and to finish an upload whose reply was lost.
    async fn when_at_rest(self, id: &Id<Image>) -> Result<Image> {
        Wait::on(id.labelled(), &self.deadline, || self.get(id)).through(&FILLING).until(&[BOOTABLE, QUEUED]).await
    }
}

/// The property lists the stores that the import failed in.
fn has_failed_import(image: &Image) -> bool {
    image.status == QUEUED && image.property("os_glance_failed_import").is_some_and(|stores| !stores.is_empty())
}
