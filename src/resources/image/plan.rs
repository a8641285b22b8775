//! Decides whether the configuration still means the data that an image has.

use super::{
    contents::{Algorithm, Source, check_format},
    model::ImageModel,
};
use crate::{
    engine::{Change, Value},
    error::{Error, Result},
    lifecycle::{Operation, State},
    openstack::glance::{KILLED, QUEUED},
};

type ImageChange = Change<State<ImageModel>>;

const SOURCE_ARGUMENTS: [&str; 4] = ["file", "url", "source_checksum", "decompress"];

pub fn validate(config: &ImageModel) -> Result<()> {
    let refuse_if = |is_wrong: bool, attribute, message: &str| match is_wrong {
        true => Err(Error::invalid(message).at(attribute)),
        false => Ok(()),
    };
    let is_imported = config.web_download.contains(&true);
    let is_comparable = |algorithm| [Algorithm::USUAL, Algorithm::Md5].contains(&algorithm);
    Error::all([
        refuse_if(
            config.url_password.is_value() && config.url_username.is_null(),
            "url_password",
            "`url_password` needs `url_username`.",
        ),
        refuse_if(is_imported && config.url.is_null(), "web_download", "`web_download` needs `url`."),
        refuse_if(
            is_imported && (config.is_unpacked() || config.url_username.is_value()),
            "web_download",
            "With `web_download` Glance fetches the image, so Steady can neither decompress it nor sign in for it.",
        ),
        refuse_if(
            is_imported && config.expected_digest().is_some_and(|digest| !is_comparable(digest.algorithm)),
            "source_checksum",
            "With `web_download`, `source_checksum` must be SHA-512 or MD5, the digests that Glance reports.",
        ),
    ])
}

pub async fn plan(op: &Operation<'_>, change: &mut ImageChange) -> Result<()> {
    let Some(prior) = change.prior.as_ref().map(|prior| prior.model.clone()) else { return Ok(()) };
    if prior.protected.contains(&true) {
        change.replacement_veto = Some("The image is protected. Apply `protected = false` by itself first.");
    }
    let planned = change.planned.model.clone();
    let is_unknown = |name: &str| match name {
        "file" => planned.file.is_unknown(),
        "url" => planned.url.is_unknown() && (prior.has_source() && !is_vouched_for(&prior, &planned)),
        "source_checksum" => planned.source_checksum.is_unknown(),
        _ => planned.decompress.is_unknown(),
    };
    // What is unknown stays, for the rule that nothing is replaced on a maybe.
    change.replacing.retain(|name| !SOURCE_ARGUMENTS.contains(name) || is_unknown(name));
    if SOURCE_ARGUMENTS.into_iter().any(is_unknown) || !planned.has_source() {
        return Ok(());
    }
    if [QUEUED, KILLED].iter().any(|status| prior.status.contains(&status.to_string())) {
        change.planned.model.status = Value::Unknown;
        change.replacing.insert("status");
    } else if change.replacing.is_empty() && has_other_contents(op, &prior, &planned).await? {
        change.planned.model.hash = Value::Unknown;
        change.replacing.insert("hash");
    }
    Ok(())
}

/// Whether an unchanged `source_checksum` says that the source is the same, wherever it is now.
fn is_vouched_for(prior: &ImageModel, planned: &ImageModel) -> bool {
    planned.expected_digest().is_some_and(|expected| prior.expected_digest() == Some(expected))
        && prior.is_unpacked() == planned.is_unpacked()
}

async fn has_other_contents(op: &Operation<'_>, prior: &ImageModel, planned: &ImageModel) -> Result<bool> {
    let expected = planned.expected_digest();
    if let Value::Value(path) = &planned.file {
        match file_differs(op, prior, path, planned.is_unpacked()).await {
            Ok(Some(differs)) => return Ok(differs),
            Ok(None) => {}
            // A checkout that lacks a build's output can still plan everything else.
            Err(error) if !error.ends_operation() => op.warn(
                "An image cannot be compared with its file",
                error.note("A change of its contents goes unnoticed.").message,
            ),
            Err(over) => return Err(over.note(format!("Steady was hashing {path:?}."))),
        }
    }
    let comparable = expected.as_ref().filter(|_| !planned.is_unpacked()).and_then(|expected| {
        prior.digests().find(|held| held.algorithm == expected.algorithm).map(|held| held != *expected)
    });
    if let Some(differs) = comparable.filter(|_| !is_vouched_for(prior, planned)) {
        return Ok(differs);
    }
    let is_elsewhere = (&prior.file, &prior.url) != (&planned.file, &planned.url);
    let differs = match (prior.expected_digest(), &expected) {
        (Some(_), Some(_)) => !is_vouched_for(prior, planned),
        // An imported image has no source in the state, and takes the first that it is given.
        _ => prior.has_source() && (is_elsewhere || prior.is_unpacked() != planned.is_unpacked()),
    };
    if !differs && expected.is_some() && prior.source_checksum.is_null() {
        op.warn(
            "The new `source_checksum` is not verified",
            "Glance has no such digest of this image, so the checksum holds only for the next upload.",
        );
    }
    Ok(differs)
}

/// `None` if Glance has no digest to compare with.
async fn file_differs(op: &Operation<'_>, prior: &ImageModel, path: &str, decompress: bool) -> Result<Option<bool>> {
    let mut source = Source::file(path)?;
    source.decompress = decompress;
    if source.size().zip(prior.size_bytes.as_option()).is_some_and(|(size, held)| i64::try_from(size) != Ok(held)) {
        return Ok(Some(true));
    }
    let Some(held) = prior.digests().next() else { return Ok(None) };
    Ok(Some(op.deadline.bound(source.digest(held.algorithm)).await?? != held))
}

/// Finds what would fail a create. For a replacement it reads the whole file, while the old image still stands.
pub async fn check(op: &Operation<'_>, change: &ImageChange) -> Result<()> {
    let (config, replaced) = (&change.config.model, change.replaced_id.as_deref());
    if change.prior.is_some() {
        return Ok(());
    }
    if !config.has_source() {
        return Err(Error::invalid("A new image needs `file` or `url`.").at("file"));
    }
    if config.disk_format.is_null() {
        return Err(Error::invalid("A new image needs `disk_format`, such as \"qcow2\" or \"raw\".").at("disk_format"));
    }
    if config.image_id.iter().any(|id| replaced.is_some_and(|old| old.eq_ignore_ascii_case(id))) {
        let message = "Glance never takes an id twice, so the replacement needs another `image_id`, or none.";
        return Err(Error::invalid(message).at("image_id"));
    }
    if !config.file.is_value() || config.decompress.is_unknown() || config.container_format.is_unknown() {
        return Ok(());
    }
    match check_file(op, config, replaced.is_some()).await {
        Err(error) if replaced.is_none() && config.source(op).is_err() => {
            op.warn(
                "An image's file is not ready",
                error.note("The apply fails unless it makes the file first.").message,
            );
            Ok(())
        }
        checked => checked,
    }
}

async fn check_file(op: &Operation<'_>, config: &ImageModel, is_replacement: bool) -> Result<()> {
    let source = config.source(op)?;
    if let (Some(file), Some(format), false) = (source.as_file(), &source.disk_format, source.decompress) {
        check_format(&file.head, format).map_err(|reason| source.unusable(reason))?;
    }
    if is_replacement && (source.expected.is_some() || source.decompress) {
        op.deadline.bound(source.digest(Algorithm::USUAL)).await??;
    }
    Ok(())
}
