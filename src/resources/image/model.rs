//! The attributes of an image.

use std::collections::{BTreeMap, BTreeSet};

use url::Url;

use super::contents::{Digest, Source};
use crate::{
    client::download::Download,
    engine::{
        Attribute, Dynamic, Value, computed, model, optional, required,
        rules::{self, Rule},
    },
    error::{Error, Result},
    lifecycle::{Operation, known},
    openstack::{
        glance::{Image, Labels, is_reserved_key},
        stamp,
    },
};

pub const VISIBILITIES: &[&str] = &["public", "private", "shared", "community"];
const DISK_FORMATS: &[&str] = &["qcow2", "raw", "iso", "vhd", "vhdx", "vmdk", "vdi", "ploop", "aki", "ari", "ami"];
const CONTAINER_FORMATS: &[&str] = &["bare", "ovf", "ova", "docker", "compressed", "aki", "ari", "ami"];

model! {
    /// An image, uploaded from a file or a URL and verified. [Images and snapshots](../guides/images.md) says what
    /// plans a new one.
    pub struct ImageModel {
        /// The image's name.
        name: String = required().rule(rules::characters(0..=255)).rule(storable()),
        /// The path of the file to upload. Other contents replace the image; another path to the same contents does
        /// not.
        file: String = source().conflicts_with(&["url"]).rule(rules::not_empty()),
        /// The HTTP or HTTPS URL to download it from. Its server never gets the cloud's token or client certificate.
        url: String = source().rule(web_address()),
        /// The user for HTTP basic authentication at `url`.
        url_username: String = optional().unreadable().conflicts_with(&["file"]),
        /// That user's password.
        url_password: String = optional().unreadable().sensitive().conflicts_with(&["file"]),
        /// The digest that the source must have before any decompression, such as `sha256:9f86…`. While it stays the
        /// same, a new `url` keeps the image.
        source_checksum: String = source().rule(Rule::text(
            "be an MD5, SHA-256, SHA-384 or SHA-512 digest in hexadecimal",
            |text| Digest::parse(text).is_some(),
        )),
        /// Unpacks a source that is gzip, bzip2, xz or zstd.
        decompress: bool = source(),
        /// Has Glance fetch `url` itself, on a cloud that allows that.
        web_download: bool = optional().unreadable(),
        /// The format of its data, such as `qcow2`. A new image needs it.
        disk_format: String = optional().or_computed().forces_replacement().rule(rules::one_of(DISK_FORMATS)),
        /// The image's container format. Defaults to `bare` for a new image.
        container_format: String = optional().or_computed().forces_replacement().rule(rules::one_of(CONTAINER_FORMATS)),
        /// The id to give it. Glance never takes an id twice, even after a delete.
        image_id: String = optional().or_computed().forces_replacement().rule(Rule::text(
            "be a UUID with hyphens",
            |text| text.parse::<uuid::fmt::Hyphenated>().is_ok(),
        )),
        /// Who can use it. Most clouds keep `public` for admins.
        visibility: String = optional().default("private").rule(rules::one_of(VISIBILITIES)),
        /// Has Glance refuse to delete it.
        protected: bool = optional().default(false),
        /// Leaves it out of listings.
        hidden: bool = optional().default(false),
        /// The smallest disk that it boots on, in GiB.
        min_disk: i64 = minimum(),
        /// The least memory that it boots with, in MiB.
        min_ram: i64 = minimum(),
        /// Glance's tags.
        tags: BTreeSet<String> = optional()
            .default_empty_set()
            .rule(rules::characters(1..=255).for_each_element())
            .rule(storable().for_each_element())
            .rule(Rule::text("not be one of Steady's own labels", |tag| !stamp::is_steady_label(tag)).for_each_element()),
        /// Its properties, such as `os_distro`. Keys that the configuration never had, such as a cloud's own, are left
        /// alone.
        properties: BTreeMap<String, String> = optional()
            .default_empty_map()
            .rule(rules::characters(1..=255).for_each_key())
            .rule(free_key().for_each_key())
            .rule(storable().for_each_key())
            .rule(rules::bytes(0..=65535).for_each_element())
            .rule(storable().for_each_element()),
        /// Glance's status, such as `active`.
        status: String = computed(),
        /// Glance's digest of its data, such as `sha512:cf83…`.
        hash: String = computed(),
        /// Glance's MD5 of its data.
        checksum: String = computed(),
        /// The size of its data, in bytes.
        size_bytes: i64 = computed(),
        /// The id of the project that published it.
        owner: String = computed(),
        /// When it was published.
        created_at: String = computed(),
    }
}

/// The plan calls the replacement off where the contents stay the same.
fn source() -> Attribute {
    optional().unreadable().forces_replacement()
}

fn minimum() -> Attribute {
    optional().default(Dynamic::Number(0.0)).rule(rules::between(0.0, i32::MAX.into()))
}

/// Glance's database takes three bytes for a character.
fn storable() -> Rule {
    Rule::text("contain no emoji or other character beyond U+FFFF", |text| text.chars().all(|each| each.len_utf8() < 4))
}

fn free_key() -> Rule {
    let demand = "have no white space at either end, not be a field of the image, and not begin with `os_glance` or \
                  `steady:`";
    Rule::text(demand, |key| key.trim() == key && !is_reserved_key(key))
}

/// Its error does not quote the URL, which may hold a secret.
fn web_address() -> Rule {
    Rule::new("be an HTTP or HTTPS URL", |value| value.as_text().map_or(Ok(()), |text| parse_url(text).map(drop)))
}

fn parse_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text).map_err(|reason| format!("got text that is no URL ({reason})"))?;
    if matches!(url.scheme(), "http" | "https") { Ok(url) } else { Err("got another scheme".into()) }
}

impl ImageModel {
    pub fn labels(&self) -> Result<Labels> {
        Ok(Labels {
            name: known(&self.name)?.clone(),
            visibility: known(&self.visibility)?.clone(),
            protected: *known(&self.protected)?,
            hidden: *known(&self.hidden)?,
            min_disk: *known(&self.min_disk)?,
            min_ram: *known(&self.min_ram)?,
            tags: known(&self.tags)?.clone(),
            properties: known(&self.properties)?.clone(),
        })
    }

    /// Reads all but the properties, of which a resource and a data source show different ones.
    pub fn read(&mut self, image: &Image) {
        let Labels { name, visibility, protected, hidden, min_disk, min_ram, tags, .. } = Labels::of(image);
        (self.name, self.visibility, self.tags) = (name.into(), visibility.into(), tags.into());
        (self.protected, self.hidden) = (protected.into(), hidden.into());
        (self.min_disk, self.min_ram) = (min_disk.into(), min_ram.into());
        // A cloud may convert what it imports, and that must not plan another image.
        let formats =
            [(&mut self.disk_format, &image.disk_format), (&mut self.container_format, &image.container_format)];
        for (held, shown) in formats.into_iter().filter(|(held, _)| !held.is_value()) {
            *held = shown.clone().into();
        }
        let hash = image.os_hash_algo.as_ref().zip(image.os_hash_value.as_ref());
        self.hash = hash.map(|(algorithm, value)| format!("{algorithm}:{value}")).into();
        self.checksum = image.checksum.clone().into();
        self.image_id = image.id.to_string().into();
        self.status = image.status.to_string().into();
        self.size_bytes = image.size.and_then(|size| size.try_into().ok()).into();
        (self.owner, self.created_at) = (image.owner.clone().into(), image.created_at.clone().into());
    }

    /// Those of Glance's digests that Steady can compute, the stronger first.
    pub fn digests(&self) -> impl Iterator<Item = Digest> {
        [&self.hash, &self.checksum].into_iter().filter_map(|text| Digest::parse(text.as_ref_option()?))
    }

    pub fn expected_digest(&self) -> Option<Digest> {
        Digest::parse(self.source_checksum.as_ref_option()?)
    }

    pub fn is_unpacked(&self) -> bool {
        self.decompress.contains(&true)
    }

    pub fn has_source(&self) -> bool {
        !(self.file.is_null() && self.url.is_null())
    }

    pub fn parsed_url(&self) -> Result<Url> {
        parse_url(known(&self.url)?).map_err(|reason| Error::invalid(format!("`url`: {reason}.")).at("url"))
    }

    /// With every check that an upload makes.
    pub fn source(&self, op: &Operation<'_>) -> Result<Source> {
        let mut source = match &self.file {
            Value::Value(path) => Source::file(path)?,
            _ => {
                let password = self.url_password.clone().unwrap_or_default();
                let login = self.url_username.clone().as_option().map(|user| (user, password.into()));
                Source::url(Download::new(op.client_for_other_hosts()?, self.parsed_url()?, login)?)
            }
        };
        let is_bare = self.container_format.as_deref_option().is_none_or(|format| format == "bare");
        source.disk_format = self.disk_format.clone().as_option().filter(|_| is_bare);
        (source.decompress, source.expected) = (self.is_unpacked(), self.expected_digest());
        Ok(source)
    }
}
