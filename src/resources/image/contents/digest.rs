//! Digests, written as `sha256:9f86…`.

use std::fmt;

use aws_lc_rs::digest::{Context, SHA256, SHA384, SHA512};
use md5::{Digest as _, Md5};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Algorithm {
    Md5,
    Sha256,
    Sha384,
    Sha512,
}

impl Algorithm {
    /// What Glance uses unless its operator chooses another.
    pub const USUAL: Self = Self::Sha512;
    const ALL: [Self; 4] = [Self::Md5, Self::Sha256, Self::Sha384, Self::Sha512];

    /// Its name, and the number of hexadecimal digits that it gives.
    fn form(self) -> (&'static str, usize) {
        match self {
            Self::Md5 => ("md5", 32),
            Self::Sha256 => ("sha256", 64),
            Self::Sha384 => ("sha384", 96),
            Self::Sha512 => ("sha512", 128),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Digest {
    pub algorithm: Algorithm,
    hex: String,
}

impl Digest {
    /// The algorithm's name may be left out, since the length tells it.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim_start_matches('\u{feff}').trim().to_ascii_lowercase();
        let (name, hex) = text.split_once(':').map_or((None, text.as_str()), |(name, hex)| (Some(name), hex));
        let algorithm = Algorithm::ALL.into_iter().find(|algorithm| algorithm.form().1 == hex.len())?;
        let is_sound = name.is_none_or(|name| name == algorithm.form().0) && hex.bytes().all(|b| b.is_ascii_hexdigit());
        is_sound.then(|| Self { algorithm, hex: hex.to_owned() })
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.algorithm.form().0, self.hex)
    }
}

pub struct Hasher(Algorithm, Engine);

enum Engine {
    Md5(Md5),
    Sha2(Box<Context>),
}

impl Hasher {
    pub fn new(algorithm: Algorithm) -> Self {
        let sha2 = |kind| Engine::Sha2(Box::new(Context::new(kind)));
        let engine = match algorithm {
            Algorithm::Md5 => Engine::Md5(Md5::new()),
            Algorithm::Sha256 => sha2(&SHA256),
            Algorithm::Sha384 => sha2(&SHA384),
            Algorithm::Sha512 => sha2(&SHA512),
        };
        Self(algorithm, engine)
    }

    pub fn update(&mut self, bytes: &[u8]) {
        match &mut self.1 {
            Engine::Md5(engine) => engine.update(bytes),
            Engine::Sha2(engine) => engine.update(bytes),
        }
    }

    pub fn finish(self) -> Digest {
        let bytes = match self.1 {
            Engine::Md5(engine) => engine.finalize().to_vec(),
            Engine::Sha2(engine) => engine.finish().as_ref().to_vec(),
        };
        Digest { algorithm: self.0, hex: bytes.iter().map(|byte| format!("{byte:02x}")).collect() }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::select};

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_digest_reads_back_in_any_spelling(algorithm in select(&Algorithm::ALL[..]), bytes in any::<Vec<u8>>()) {
            let mut hasher = Hasher::new(algorithm);
            hasher.update(&bytes);
            let digest = hasher.finish();
            for text in [digest.to_string(), digest.hex.clone(), format!("\u{feff}{}\r\n", digest.to_string().to_uppercase())] {
                prop_assert_eq!(Digest::parse(&text), Some(digest.clone()));
            }
            for text in [format!("{digest}0"), format!("sha1:{}", digest.hex), format!("g{}", &digest.hex[1..])] {
                prop_assert_eq!(Digest::parse(&text), None);
            }
        }
    }
}
