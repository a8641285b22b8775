//! One pass over a source: read, checked, decompressed and hashed on a thread of its own.

use std::{
    io::{self, Read},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use tokio::sync::mpsc;

use super::{
    digest::{Algorithm, Digest, Hasher},
    format,
    local::LocalFile,
    unpack::unpacked,
};
use crate::{
    Locked,
    client::{
        Bytes, Chunks, Payload,
        download::{Download, PASSING},
    },
    error::{Error, Result},
};

const CHUNK_SIZE: usize = 1 << 20;
const REPORT_GAP: Duration = Duration::from_secs(5);

#[derive(Clone)]
enum Place {
    File(LocalFile),
    Url(Download),
}

#[derive(Clone)]
pub struct Source {
    place: Place,
    /// The argument that names it, and what messages call it.
    attribute: &'static str,
    title: String,
    pub decompress: bool,
    /// Of the bytes as they are stored, before any decompression.
    pub expected: Option<Digest>,
    /// Set for a bare disk.
    pub disk_format: Option<String>,
    /// How the latest pass has ended, if it has.
    outcome: Arc<Mutex<Option<Result<Digest, Fault>>>>,
}

#[derive(Clone)]
struct Fault {
    reason: String,
    may_pass: bool,
}

impl Source {
    pub fn file(path: &str) -> Result<Self> {
        let file = LocalFile::inspect(path).map_err(|reason| unusable("file", &format!("{path:?}"), reason))?;
        Ok(Self::new(Place::File(file), "file", format!("{path:?}")))
    }

    pub fn url(download: Download) -> Self {
        let title = download.to_string();
        Self::new(Place::Url(download), "url", title)
    }

    fn new(place: Place, attribute: &'static str, title: String) -> Self {
        Self { place, attribute, title, decompress: false, expected: None, disk_format: None, outcome: Arc::default() }
    }

    pub fn unusable(&self, reason: impl std::fmt::Display) -> Error {
        unusable(self.attribute, &self.title, reason)
    }

    /// Of what Glance gets, if that is known beforehand.
    pub fn size(&self) -> Option<u64> {
        self.as_file().filter(|_| !self.decompress).map(|file| file.size)
    }

    pub fn as_file(&self) -> Option<&LocalFile> {
        if let Place::File(file) = &self.place { Some(file) } else { None }
    }

    /// Why the latest pass has failed, if it was the source's fault.
    pub fn failure(&self) -> Option<Error> {
        self.fault().map(|fault| self.unusable(fault.reason))
    }

    /// Fails if another pass would fail as the latest has.
    pub fn may_repeat(&self) -> Result<()> {
        self.fault().filter(|fault| !fault.may_pass).map_or(Ok(()), |fault| Err(self.unusable(fault.reason)))
    }

    fn fault(&self) -> Option<Fault> {
        self.outcome.locked().clone()?.err()
    }

    /// Of what Glance gets. The source is read only if neither the latest pass nor an earlier run tells.
    pub async fn digest(&self, algorithm: Algorithm) -> Result<Digest> {
        let latest = || self.outcome.locked().clone()?.ok().filter(|digest| digest.algorithm == algorithm);
        // An earlier run has not checked the file against `expected`.
        let recalled = || self.as_file().filter(|_| self.expected.is_none())?.recall(algorithm, self.decompress);
        if let Some(digest) = latest().or_else(recalled) {
            return Ok(digest);
        }
        let mut chunks = self.start("hashing", algorithm);
        while chunks.recv().await.is_some() {}
        latest().ok_or_else(|| self.failure().unwrap_or_else(|| self.unusable("it was not read to its end")))
    }

    fn start(&self, doing: &'static str, algorithm: Algorithm) -> Chunks {
        *self.outcome.locked() = None;
        let stored: io::Result<Box<dyn Read + Send>> = match &self.place {
            Place::File(file) => file.open().map(|file| Box::new(file) as _),
            Place::Url(download) => Ok(Box::new(Received { chunks: download.start(), rest: Bytes::new() })),
        };
        let (source, (sender, chunks)) = (self.clone(), mpsc::channel(2));
        std::thread::spawn(move || {
            let mut report = Report::begin(format!("{doing} {}", source.title), source.size());
            let deliver = |chunk: Vec<u8>| {
                report.add(chunk.len());
                sender.blocking_send(Ok(chunk.into())).is_ok()
            };
            match stored.map_err(Fault::from).and_then(|stored| source.pass(stored, algorithm, deliver)) {
                Ok(None) => {}
                Ok(Some(digest)) => {
                    report.end();
                    source.as_file().inspect(|file| file.remember(&digest, source.decompress));
                    *source.outcome.locked() = Some(Ok(digest));
                }
                Err(fault) => {
                    let broken = io::Error::other(fault.reason.clone());
                    if !sender.is_closed() {
                        *source.outcome.locked() = Some(Err(fault));
                    }
                    let _nobody_may_be_listening = sender.blocking_send(Err(broken));
                }
            }
        });
        chunks
    }

    /// Gives no digest if `deliver` has lost its receiver.
    fn pass(
        &self,
        stored: impl Read,
        algorithm: Algorithm,
        mut deliver: impl FnMut(Vec<u8>) -> bool,
    ) -> Result<Option<Digest>, Fault> {
        let hasher = self.expected.as_ref().map(|expected| Hasher::new(expected.algorithm));
        let mut stored = Watched { stored, hasher, fault: None };
        let copied = self.copy(&mut stored, algorithm, &mut deliver);
        // A decoder hides what kind of error its input had.
        let Some((digest, last)) = copied.map_err(|error| stored.fault.take().unwrap_or(error.into()))? else {
            return Ok(None);
        };
        io::copy(&mut stored, &mut io::sink())?;
        if let Some(actual) = stored.hasher.map(Hasher::finish).filter(|actual| self.expected.as_ref() != Some(actual))
        {
            return Err(io::Error::other(format!("it has the digest {actual}, which is not `source_checksum`")).into());
        }
        Ok(deliver(last).then_some(digest))
    }

    /// Holds the last chunk back, so that a source which fails its check never arrives whole.
    fn copy(
        &self,
        stored: impl Read,
        algorithm: Algorithm,
        deliver: &mut impl FnMut(Vec<u8>) -> bool,
    ) -> io::Result<Option<(Digest, Vec<u8>)>> {
        let mut contents = if self.decompress { unpacked(stored)? } else { Box::new(stored) };
        let mut hasher = Hasher::new(algorithm);
        let mut next_chunk = || {
            let mut chunk = Vec::with_capacity(CHUNK_SIZE);
            contents.by_ref().take(CHUNK_SIZE as u64).read_to_end(&mut chunk)?;
            hasher.update(&chunk);
            io::Result::Ok(chunk)
        };
        let mut held = next_chunk()?;
        format::check_any(&held).map_err(io::Error::other)?;
        self.disk_format.iter().try_for_each(|name| format::check(&held, name)).map_err(io::Error::other)?;
        loop {
            let next = next_chunk()?;
            if next.is_empty() {
                return Ok(Some((hasher.finish(), held)));
            }
            if !deliver(std::mem::replace(&mut held, next)) {
                return Ok(None);
            }
        }
    }
}

impl Payload for Source {
    fn open(&self) -> Chunks {
        self.start("uploading", Algorithm::USUAL)
    }
}

fn unusable(attribute: &'static str, title: &str, reason: impl std::fmt::Display) -> Error {
    Error::invalid(format!("Cannot use {title} as the image's `{attribute}`: {reason}.")).at(attribute)
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self { reason: error.to_string(), may_pass: error.kind() == PASSING }
    }
}

/// The bytes as they are stored.
struct Watched<R> {
    stored: R,
    hasher: Option<Hasher>,
    fault: Option<Fault>,
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // A decoder that took the error for the end must meet it again.
        if let Some(fault) = &self.fault {
            return Err(io::Error::new(if fault.may_pass { PASSING } else { io::ErrorKind::Other }, &*fault.reason));
        }
        let length = self.stored.read(buffer).inspect_err(|error| {
            self.fault = Some(Fault { reason: error.to_string(), may_pass: error.kind() == PASSING });
        })?;
        self.hasher.iter_mut().for_each(|hasher| hasher.update(&buffer[..length]));
        Ok(length)
    }
}

/// A download, for a thread that may block.
struct Received {
    chunks: Chunks,
    rest: Bytes,
}

impl Read for Received {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.rest.is_empty() {
            let Some(chunk) = self.chunks.blocking_recv() else { return Ok(0) };
            self.rest = chunk?;
        }
        self.rest.split_to(buffer.len().min(self.rest.len())).as_ref().read(buffer)
    }
}

/// Progress, in the log.
struct Report {
    subject: String,
    total: Option<u64>,
    done: u64,
    began: Instant,
    reported: Instant,
}

impl Report {
    fn begin(subject: String, total: Option<u64>) -> Self {
        tracing::info!("{subject}");
        Self { subject, total, done: 0, began: Instant::now(), reported: Instant::now() }
    }

    fn add(&mut self, bytes: usize) {
        self.done += bytes as u64;
        if self.reported.elapsed() >= REPORT_GAP {
            self.reported = Instant::now();
            let total = self.total.map(|total| format!(" of {}", total >> 20)).unwrap_or_default();
            let rate = (self.done >> 20) as f64 / self.began.elapsed().as_secs_f64();
            tracing::info!("{}: {}{total} MiB, at {rate:.1} MiB/s", self.subject, self.done >> 20);
        }
    }

    fn end(&self) {
        tracing::info!("{}: all {} bytes, in {:.1?}", self.subject, self.done, self.began.elapsed());
    }
}
