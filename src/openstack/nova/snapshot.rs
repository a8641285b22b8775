//! Has Nova make an image of a server.

use std::{collections::BTreeMap, sync::Mutex, time::Duration};

use jiff::Timestamp;
use reqwest::Method;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{server::Server, servers::Servers};
use crate::{
    Locked,
    client::{Doubt, PENDING_TIME, shifted},
    error::{Error, Result},
    openstack::{collection::Collection, glance::Image, kind::Id},
};

/// The property by which the image of an unanswered request is found. It is no stamp, since no state is to hold it.
const REQUEST_KEY: &str = "steady:snapshot";
const LOOK_GAP: Duration = Duration::from_secs(1);

impl Servers<'_> {
    /// Gives the image's id. A lost request is repeated only once it can no longer be running.
    pub async fn snapshot(
        self,
        images: Collection<'_, Image>,
        id: &Id<Server>,
        name: &str,
        mut properties: BTreeMap<String, String>,
    ) -> Result<Id<Image>> {
        let (key, found) = (Uuid::new_v4(), Mutex::new(None));
        properties.insert(REQUEST_KEY.into(), key.to_string());
        let look = |until: Timestamp| {
            let found = &found;
            async move {
                *found.locked() = find(images, &key.to_string(), until).await?;
                Ok(found.locked().is_some())
            }
        };
        let action = json!({ "createImage": { "name": name, "metadata": properties } });
        let call = self.when_free(Method::POST, id, &["action"]).json(action).idempotency_key(key);
        let mut doubt = Doubt::default();
        let outcome = call.done_if(|| look(shifted(self.now(), PENDING_TIME))).exchange(&mut doubt).await;
        images.forget_names();

        let in_reply = outcome.as_ref().ok().and_then(|reply| reply.as_ref()?.json::<Value>().ok());
        if let Some(image) = in_reply.as_ref().and_then(|body| body["image_id"].as_str()) {
            return Ok(Id::new(image));
        }
        let may_exist = outcome.is_ok() || doubt.unanswered > 0;
        if may_exist && found.locked().is_none() {
            let _the_first_error_says_more =
                look(doubt.running_since.map_or(self.now(), |sent| shifted(sent, PENDING_TIME))).await;
        }
        let error = outcome.err().unwrap_or_else(|| Error::malformed("Nova's reply names no image."));
        let hint = format!("`openstack image list --property {REQUEST_KEY}={key}` shows whether the cloud did it.");
        found.locked().take().ok_or_else(|| if may_exist { error.note(hint) } else { error })
    }
}

async fn find(images: Collection<'_, Image>, key: &str, until: Timestamp) -> Result<Option<Id<Image>>> {
    loop {
        let (now, listed) = (images.now(), images.list_own(vec![(REQUEST_KEY, key.to_owned())]).await?);
        let found = listed.into_iter().find(|image| image.property(REQUEST_KEY) == Some(key));
        if found.is_some() || now >= until {
            return Ok(found.map(|image| image.id));
        }
        images.deadline.sleep(LOOK_GAP).await?;
    }
}
