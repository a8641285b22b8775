//! Tells from its first bytes that a source is not the image that it is said to be.

use super::unpack::Compression;

const QCOW2: &[u8] = b"QFI\xfb";

/// Gives the reason why these bytes are no image at all.
pub fn check_any(head: &[u8]) -> Result<(), String> {
    let text = head.trim_ascii_start();
    let begins = |start: &str| text.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start.as_bytes()));
    if head.is_empty() {
        Err("it is empty".into())
    } else if begins("<!doctype html") || begins("<html") {
        Err("it is an HTML page, perhaps one that asks for a sign-in".into())
    } else if begins("version https://git-lfs.") {
        Err("it is a Git LFS pointer; run `git lfs pull`".into())
    } else {
        Ok(())
    }
}

/// The same for a bare disk of this format. Some clouds would take it, and then boot nothing.
pub fn check(head: &[u8], disk_format: &str) -> Result<(), String> {
    match (disk_format, Compression::of(head), head.starts_with(QCOW2)) {
        ("raw" | "qcow2" | "iso", Some(compression), _) => {
            Err(format!("it is compressed ({compression:?}); set `decompress = true`"))
        }
        ("qcow2", _, false) => Err("`disk_format` is \"qcow2\", but it has no qcow2 header".into()),
        (other, _, true) if other != "qcow2" => Err(format!("it is qcow2, but `disk_format` is {other:?}")),
        _ => Ok(()),
    }
}
