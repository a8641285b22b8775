//! An image's data, of which the sandbox keeps only a summary. So an upload of any size takes no memory.

use aws_lc_rs::digest::{Context, SHA512};
use axum::body::{Body, Bytes, to_bytes};
use axum::http::{Method, Uri};
use futures::TryStreamExt;
use md5::{Digest, Md5};
use serde::{Deserialize, Serialize};

const LARGEST_OTHER_BODY: usize = 2 << 20;
const HEAD_LENGTH: usize = 32;

#[derive(Default, Deserialize, Serialize)]
pub struct Upload {
    pub size: u64,
    pub head: Vec<u8>,
    pub md5: String,
    pub sha512: String,
}

impl Upload {
    pub fn of(data: &[u8]) -> Self {
        let mut summary = Summary::new();
        summary.add(data);
        summary.finish()
    }
}

/// A request's body, or for an image's data its [`Upload`] as JSON.
pub async fn read_body(method: &Method, uri: &Uri, body: Body) -> anyhow::Result<Bytes> {
    if !(method == Method::PUT && uri.path().contains("/images/") && uri.path().ends_with("/file")) {
        return Ok(to_bytes(body, LARGEST_OTHER_BODY).await?);
    }
    let (mut chunks, mut summary) = (body.into_data_stream(), Summary::new());
    while let Some(chunk) = chunks.try_next().await? {
        summary.add(&chunk);
    }
    Ok(serde_json::to_vec(&summary.finish())?.into())
}

struct Summary(Upload, Md5, Context);

impl Summary {
    fn new() -> Self {
        Self(Upload::default(), Md5::new(), Context::new(&SHA512))
    }

    fn add(&mut self, data: &[u8]) {
        let Self(upload, md5, sha512) = self;
        upload.size += data.len() as u64;
        upload.head.extend(data.iter().take(HEAD_LENGTH - upload.head.len()));
        md5.update(data);
        sha512.update(data);
    }

    fn finish(self) -> Upload {
        let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        Upload { md5: hex(&self.1.finalize()), sha512: hex(self.2.finish().as_ref()), ..self.0 }
    }
}
