//! Keys in OpenSSH's formats.

use base64::prelude::{BASE64_STANDARD, Engine};
use ssh_key::{Algorithm, LineEnding, PrivateKey, rand_core::OsRng};

use crate::{
    engine::rules::Rule,
    error::{Error, Result},
    openstack::stamp,
};

/// The error does not quote the value, which may be a private key.
pub fn are_public_keys() -> Rule {
    Rule::new("be public keys in OpenSSH's format, one on each line, such as `ssh-ed25519 AAAA…`", |value| {
        let Some(text) = value.as_text() else { return Ok(()) };
        match lines(text).position(|line| !is_openssh_key(line)) {
            _ if text.contains("PRIVATE KEY") => Err("got a private key, which must stay with you".into()),
            _ if lines(text).next().is_none() => Err("it is empty".into()),
            Some(index) => Err(format!("key {} is not one", index + 1)),
            None => Ok(()),
        }
    })
}

/// Without what an editor puts around them, and without comment lines.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().map(|line| line.trim_start_matches('\u{feff}').trim());
    lines.filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// The key's data begins with the length and the name of its algorithm.
fn is_openssh_key(key: &str) -> bool {
    let mut words = key.split_whitespace();
    let (algorithm, data) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
    BASE64_STANDARD
        .decode(data.get(..data.len() / 4 * 4).unwrap_or_default())
        .is_ok_and(|data| data.get(4..).is_some_and(|rest| rest.starts_with(algorithm.as_bytes())))
}

/// Only a new key pair needs this, so a configuration with a placeholder for its key still validates.
pub fn require_whole(text: &str) -> Result<()> {
    let is_damaged = |key: &str| key.split_whitespace().nth(1).is_none_or(|data| BASE64_STANDARD.decode(data).is_err());
    match lines(text).position(is_damaged) {
        Some(index) => {
            let message = format!("Key {} of `public_key` has lost or gained characters. Copy it again.", index + 1);
            Err(Error::invalid(message).at("public_key"))
        }
        None => Ok(()),
    }
}

/// The algorithm and the data of each key, without the comments.
pub fn material(text: &str) -> Vec<String> {
    lines(text).flat_map(|line| line.split_whitespace().take(2)).map(Into::into).collect()
}

/// Nova reads the first key up to a space, so the stamp goes there. A copy may end in another key pair's stamp.
pub fn stamped(text: &str, words: &[String]) -> String {
    let mut lines = Vec::from_iter(lines(text).map(|line| stamp::split(line).0));
    lines.iter_mut().take(1).for_each(|first| *first = stamp::join(first, words));
    lines.join("\n")
}

/// A public key and its private key.
pub fn generate() -> Result<(String, String)> {
    let pair = PrivateKey::random(&mut OsRng, Algorithm::Ed25519)
        .and_then(|key| Ok((key.public_key().to_openssh()?, key.to_openssh(LineEnding::LF)?.to_string())));
    pair.map_err(|reason| Error::failed(format!("No key could be made: {reason}.")))
}
