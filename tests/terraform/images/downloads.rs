//! An image from a URL.

use std::io::Write;

use aws_lc_rs::digest::SHA256;
use base64::prelude::{BASE64_STANDARD, Engine};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use super::mirror::{Mirror, reply};
use super::*;

/// `half` a thousand times, as `xz` writes it.
const XZ: &str = "/Td6WFoAAATm1rRGAgAhARYAAAB0L+Wj4A+fAB5dADQYSdsOYNJIBWQR0NMJtkNNBSFJihoTdU0NtJupAAAAAOLTvy0pd5g1AAE6oB8AAABJKOkescRn+wIAAAAABFla";

#[test]
fn a_url_gets_no_token_and_its_secrets_reach_no_other_host_log_or_error() {
    let cloud = Cloud::stock();
    let store = Mirror::answering(|path, _| reply(if path == "/disk" { "200 OK" } else { "403 Forbidden" }, &disk(1)));
    let target = store.url.clone();
    let front =
        Mirror::answering(move |path, _| reply(&format!("302 Found\r\nlocation: {target}{path}?sig=onward"), b""));
    let mut terraform = cloud.terraform();
    terraform.env("TF_LOG_PROVIDER", "trace");
    let signed_in = |path: &str| {
        let url = front.url.replace("//", "//me:hunter%32@");
        terraform.write("secret.auto.tfvars", &format!("url = \"{url}{path}?sig=letmein\""));
        terraform.config(&(image("url = var.url") + "variable \"url\" {}"))
    };
    let secrets = ["hunter", "letmein", "onward"];
    signed_in("/gone").apply_fails().points_at("url").says(&["/gone", "403"]).never_says(&secrets);
    cloud.assert_nothing_is_left();
    signed_in("/disk").apply().says(&["uploading"]).never_says(&secrets);
    only_image(&cloud, &terraform, &disk(1));

    let login = BASE64_STANDARD.encode("me:hunter2");
    assert_eq!([front.heads().len(), store.heads().len()], [2, 2]);
    assert!(front.heads().iter().all(|head| head.contains(&login) && !head.contains("x-auth-token")));
    for head in store.heads() {
        assert!(["authorization", "letmein", "x-auth-token"].iter().all(|secret| !head.contains(secret)), "{head}");
    }
}

#[test]
fn a_new_url_replaces_an_image_unless_its_checksum_stays() {
    let (cloud, mirror) = (Cloud::stock(), Mirror::of(disk(1)));
    let terraform = cloud.terraform();
    let at = |path, checksum: &str| terraform.config(&image(&(mirror.argument(path) + checksum)));
    let checksum = |algorithm, seed| format!("source_checksum = \"{}\"", hex(algorithm, &disk(seed)));
    let (update, replace) = (["update steady_image.it"], ["replace steady_image.it"]);

    at("/a", "url_username = \"me\"\nurl_password = \"pw\"").apply();
    assert!(mirror.heads()[0].contains(&BASE64_STANDARD.encode("me:pw")));
    assert_eq!(at("/b", "").plan(), replace);
    assert_eq!(at("/b", &checksum(&SHA512, 1)).plan(), update);
    assert_eq!(at("/a", &checksum(&SHA512, 2)).plan(), replace);
    at("/a", &checksum(&SHA256, 1)).apply().says(&["not verified", "0 added"]);
    assert_eq!(at("/b?sig=new", &checksum(&SHA256, 1)).plan(), update);
    assert_eq!(at("/a", &checksum(&SHA256, 2)).plan(), replace);
    assert_eq!(mirror.heads().len(), 1, "a plan downloads nothing");
}

#[test]
fn each_compression_is_unpacked_to_its_last_stream_and_a_cut_one_makes_no_image() {
    let half = b"half".repeat(1000);
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    gzip.write_all(&half).and(bzip2.write_all(&half)).unwrap();
    let skipped = b"\x50\x2a\x4d\x18\x01\0\0\0x";
    let zstd = [&skipped[..], &compress_to_vec(&half[..], CompressionLevel::Fastest)].concat();
    for packed in [gzip.finish().unwrap(), bzip2.finish().unwrap(), BASE64_STANDARD.decode(XZ).unwrap(), zstd] {
        let (cloud, packed) = (Cloud::stock(), packed.repeat(2));
        let terraform = cloud.terraform();
        put_disk(terraform.config(&image(&format!("{FILE}\ndecompress = true"))), &packed[..packed.len() - 9]);
        terraform.apply_fails().points_at("file");
        cloud.assert_nothing_is_left();

        let (checksum, mirror) = (hex(&SHA256, &packed), Mirror::of(packed));
        let arguments = format!("{}decompress = true\nsource_checksum = \"sha256:{checksum}\"", mirror.argument("/a"));
        terraform.config(&image(&arguments)).apply();
        only_image(&cloud, &terraform, &half.repeat(2));
    }
}

/// The sandbox fetches nothing, and takes the URL's text for the data.
#[test]
fn what_glance_fetches_itself_is_verified_and_a_failed_import_leaves_nothing() {
    let (cloud, url) = (Cloud::stock(), "https://images.invalid/disk");
    let terraform = cloud.terraform();
    let fetching = |url: &str, data: &str| {
        let checksum = hex(&SHA512, data.as_bytes());
        terraform.config(&image(&format!("url = {url:?}\nweb_download = true\nsource_checksum = {checksum:?}")))
    };
    fetching("https://images.invalid/fail_build", "").apply_fails().says(&["could not import"]);
    fetching("https://images.invalid:8443/?sig=letmein", "").apply_fails().says(&["400"]).never_says(&["letmein"]);
    fetching(url, "other").apply_fails().points_at("source_checksum");
    cloud.assert_nothing_is_left();
    fetching(url, url).apply();
    only_image(&cloud, &terraform, url.as_bytes());
}

mod any_cloud {
    use super::*;

    #[test]
    fn a_download_that_breaks_off_starts_again_into_the_same_image() {
        let cloud = Cloud::any();
        let mirror = Mirror::answering(|_, count| match count {
            0 => reply("200 OK", &disk(1).repeat(2))[..4 << 20].to_vec(),
            1 => reply("503 Busy", b""),
            _ => reply("200 OK", &disk(1)),
        });
        let terraform = cloud.terraform();
        terraform.config(&image(&mirror.argument("/disk"))).apply();
        only_image(&cloud, &terraform, &disk(1));
        assert_eq!(mirror.heads().len(), 3);
    }

    #[test]
    fn a_source_that_is_not_the_image_leaves_nothing() {
        let cloud = Cloud::any();
        let mirror = Mirror::answering(|path, _| match path {
            "/page" => reply("200 OK", b"\n<!DOCTYPE html><title>Sign in</title>"),
            "/loop" => reply("302 Found\r\nlocation: /loop", b""),
            "/cut" => reply("200 OK", &disk(1))[..9000].to_vec(),
            _ => reply("200 OK", &disk(1)),
        });
        let terraform = cloud.terraform();
        let checksum = format!("source_checksum = \"{}\"", hex(&SHA256, &disk(2)));
        for (path, words) in
            [("/page", "HTML page"), ("/loop", "redirects more"), ("/cut", "/cut"), ("/disk", "not `source_checksum`")]
        {
            terraform
                .config(&image(&(mirror.argument(path) + &checksum)))
                .apply_fails()
                .points_at("url")
                .says(&[words]);
            cloud.assert_nothing_is_left();
        }
    }
}
