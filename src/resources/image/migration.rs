//! What `steady_image` makes of its counterpart in terraform-provider-openstack.

use super::{ImageResource, model::ImageModel};
use crate::{
    engine::Change,
    error::{Error, Result},
    lifecycle::{
        Migration, State,
        migration::table::{Table, attribute, dropped, renamed, same, unreported},
    },
};

impl Migration for ImageResource {
    const TABLE: Table = Table::new(
        &["openstack_images_image_v2"],
        &[
            same("name disk_format container_format image_id visibility protected hidden tags properties"),
            renamed("min_disk_gb", "min_disk"),
            renamed("min_ram_mb", "min_ram"),
            renamed("local_file_path", "file").carried(),
            renamed("image_source_url", "url").carried(),
            renamed("image_source_username", "url_username").carried(),
            renamed("image_source_password", "url_password").carried(),
            same("decompress web_download").carried(),
            attribute("checksum", "$.checksum"),
            attribute("created_at", "$.created_at"),
            attribute("owner", "$.owner"),
            attribute("size_bytes", "$.size_bytes"),
            attribute("status", "$.status"),
            unreported("file schema metadata updated_at"),
            dropped("image_cache_path verify_checksum"),
        ],
    );
    const MUST_BE_EXPLICIT: &'static [&'static str] = &["visibility", "protected"];

    fn guard(_: &ImageModel, change: &mut Change<State<ImageModel>>) -> Result<()> {
        if !change.replacing.contains("hash") {
            return Ok(());
        }
        let source = if change.config.model.file.is_null() { "url" } else { "file" };
        let message = format!(
            "`{source}` is not what the image was made from, and a move never replaces an image. Leave `{source}` out \
             until the move is applied."
        );
        Err(Error::invalid(message).at(source))
    }
}
