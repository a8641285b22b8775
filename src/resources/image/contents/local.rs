//! A file on this machine, and its digests from earlier runs.
//!
//! Those are kept beside the working folder and not in the state, because a file's times mean nothing elsewhere.

use std::{
    env,
    fs::{self, File, Metadata},
    io::{self, Read},
    path::PathBuf,
    time::{Duration, SystemTime},
};

use sha1::{Digest as _, Sha1};

use super::{
    digest::{Algorithm, Digest},
    format,
};

/// Some file systems keep times in steps of this length, so a second write within it may leave no trace.
const TIME_STEP: Duration = Duration::from_secs(2);
const HEAD_LENGTH: u64 = 512;

#[derive(Clone)]
pub struct LocalFile {
    path: PathBuf,
    pub size: u64,
    pub head: Vec<u8>,
    /// What any write to the file changes. `None` if the last write is too recent to tell the next from.
    version: Option<String>,
}

impl LocalFile {
    pub fn inspect(path: &str) -> io::Result<Self> {
        let home = env::home_dir().zip(path.strip_prefix("~/")).map(|(home, rest)| home.join(rest));
        let path = fs::canonicalize(home.unwrap_or(path.into()))?;
        let (metadata, mut head) = (fs::metadata(&path)?, Vec::new());
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        File::open(&path)?.take(HEAD_LENGTH).read_to_end(&mut head)?;
        format::check_any(&head).map_err(io::Error::other)?;
        let is_settled = |changed: SystemTime| changed.elapsed().is_ok_and(|age| age > TIME_STEP);
        let version = last_change(&metadata).is_some_and(is_settled).then(|| version(&metadata));
        Ok(Self { path, size: metadata.len(), head, version })
    }

    pub fn open(&self) -> io::Result<File> {
        File::open(&self.path)
    }

    pub fn recall(&self, algorithm: Algorithm, is_unpacked: bool) -> Option<Digest> {
        let note = fs::read_to_string(self.note_path(algorithm, is_unpacked)).ok()?;
        Digest::parse(note.strip_prefix(self.version.as_ref()?)?.strip_prefix('\n')?)
    }

    /// `digest` must come from a read that began after `inspect`. A note of an older version is never recalled.
    pub fn remember(&self, digest: &Digest, is_unpacked: bool) {
        let Some(version) = &self.version else { return };
        let path = self.note_path(digest.algorithm, is_unpacked);
        let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
        if let Err(error) = folder.and_then(|()| fs::write(&path, format!("{version}\n{digest}\n"))) {
            tracing::warn!("cannot write {}, so each plan reads {}: {error}", path.display(), self.path.display());
        }
    }

    fn note_path(&self, algorithm: Algorithm, is_unpacked: bool) -> PathBuf {
        let folder = env::var_os("TF_DATA_DIR").filter(|folder| !folder.is_empty()).unwrap_or(".terraform".into());
        let name = Sha1::digest(format!("{algorithm:?} {is_unpacked} {}", self.path.display()));
        PathBuf::from(folder).join("steady").join(format!("{name:x}"))
    }
}

fn version(metadata: &Metadata) -> String {
    format!("{} {:?} {:?}", metadata.len(), metadata.modified().ok(), last_change(metadata))
}

/// Unlike the time of modification, which `cp -p` and reproducible builds set, no program can choose this one.
#[cfg(unix)]
fn last_change(metadata: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    let since_epoch = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(since_epoch)
}

#[cfg(not(unix))]
fn last_change(metadata: &Metadata) -> Option<SystemTime> {
    metadata.modified().ok().max(metadata.created().ok())
}
