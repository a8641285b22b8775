//! Images, and snapshots of volumes and of servers.

mod changes;
mod downloads;
mod faults;
mod mirror;
mod moves;
mod snapshots;
mod tls;

use std::fs;

use aws_lc_rs::digest::{Algorithm, SHA512, digest};
use serde_json::Value;

use crate::support::{Cloud, Kind, Workspace};

const IMAGE: &str = "steady_image.it";
/// Absolute, because on a real cloud the provider runs in another folder.
const FILE: &str = "file = abspath(\"disk.img\")";

/// More than two of the chunks that an upload is sent in.
fn disk(seed: u64) -> Vec<u8> {
    let mut block = vec![0; 4099];
    fastrand::Rng::with_seed(seed).fill(&mut block);
    block.repeat(600)
}

fn hex(algorithm: &'static Algorithm, data: &[u8]) -> String {
    digest(algorithm, data).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

fn image(arguments: &str) -> String {
    format!("resource \"steady_image\" \"it\" {{\nname = local.prefix\ndisk_format = \"raw\"\n{arguments}\n}}\n")
}

fn put_disk(terraform: &Workspace, data: &[u8]) {
    fs::write(terraform.path("disk.img"), data).unwrap();
}

fn with_disk(cloud: &Cloud) -> Workspace<'_> {
    let mut terraform = cloud.terraform();
    let data_folder = terraform.path(".terraform");
    terraform.env("TF_DATA_DIR", data_folder).config(&image(FILE));
    put_disk(&terraform, &disk(1));
    terraform
}

/// The one image that the cloud has, which must be the state's and have this data.
#[track_caller]
fn only_image(cloud: &Cloud, terraform: &Workspace, data: &[u8]) -> Value {
    let mut images = cloud.made(Kind::Image);
    assert_eq!(Vec::from_iter(images.iter().map(|image| &image["id"])), [&Value::from(terraform.id(IMAGE))]);
    let image = images.remove(0);
    assert_eq!([&image["status"], &image["os_hash_value"]], ["active", &hex(&SHA512, data)]);
    assert!(!image["tags"].to_string().contains("unfinished"), "{image}");
    image
}
