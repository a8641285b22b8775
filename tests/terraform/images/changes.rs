//! An image from a file, and next week's edits.

use std::fs::File;
use std::thread::sleep;
use std::time::Duration;

use aws_lc_rs::digest::SHA256;
use serde_json::json;

use super::*;
use crate::support::{Cli, Service, list, text};

const REPLACED: [&str; 1] = ["replace steady_image.it"];

#[test]
fn a_plan_reads_a_file_once_and_again_only_after_it_was_written() {
    let cloud = Cloud::stock();
    let mut terraform = with_disk(&cloud);
    terraform.env("TF_LOG_PROVIDER", "info").apply().says(&["uploading", "all 2459400 bytes"]);
    let hashes = || terraform.run(&["plan", "-detailed-exitcode"]).succeeded().stderr.contains("hashing");
    // A file's times prove nothing in the first two seconds.
    let rest = || sleep(Duration::from_millis(2100));

    put_disk(&terraform, &disk(1));
    rest();
    assert_eq!([hashes(), hashes()], [true, false]);

    // As `cp -p` leaves it: the same size, and the same time of modification.
    let modified = terraform.path("disk.img").metadata().unwrap().modified().unwrap();
    put_disk(&terraform, &disk(2));
    File::options().write(true).open(terraform.path("disk.img")).unwrap().set_modified(modified).unwrap();
    rest();
    assert_eq!(terraform.plan(), REPLACED);
}

#[test]
fn a_checkout_without_the_file_plans_nothing_and_never_trades_the_image_for_nothing() {
    let cloud = Cloud::stock();
    let first = with_disk(&cloud);
    first.config(&image("file = \"disk.img\"")).apply();
    let terraform = first.elsewhere();
    terraform.run(&["plan", "-detailed-exitcode"]).succeeded().says(&["cannot be compared", "disk.img"]);
    put_disk(&terraform, b"version https://git-lfs.github.com/spec/v1\n");
    terraform.run(&["plan", "-detailed-exitcode"]).succeeded().says(&["git lfs pull"]);

    terraform.config(&image("file = \"typo.img\"")).apply_fails().points_at("file").says(&["typo.img"]);
    put_disk(&terraform, &disk(2));
    let stale = format!("{FILE}\nsource_checksum = \"{}\"", hex(&SHA256, &disk(1)));
    terraform.config(&image(&stale)).apply_fails().says(&["not `source_checksum`", &hex(&SHA256, &disk(2))]);
    terraform.config(&image("")).run(&["apply", "-auto-approve", "-replace=steady_image.it"]).failed().says(&["`url`"]);
    only_image(&cloud, &terraform, &disk(1));
}

#[test]
fn a_file_that_the_same_apply_makes_is_uploaded() {
    let cloud = Cloud::stock();
    let build = "resource \"terraform_data\" \"build\" {\nprovisioner \"local-exec\" { command = \"printf made > disk.img\" }\n}\n";
    let terraform = cloud.terraform();
    terraform.config(&(image(&format!("{FILE}\ndepends_on = [terraform_data.build]")) + build));
    terraform.apply().says(&["file is not ready"]);
    only_image(&cloud, &terraform, b"made");
}

#[test]
fn bad_input_is_refused_before_anything_is_made() {
    let cloud = Cloud::stock();
    let terraform = with_disk(&cloud);
    fs::write(terraform.path("disk.qcow2"), b"QFI\xfb and more").unwrap();
    fs::write(terraform.path("disk.gz"), b"\x1f\x8b\x08 and more").unwrap();
    for (arguments, attribute, words) in [
        ("file = \"disk.qcow2\"", "file", "it is qcow2"),
        ("file = \"disk.gz\"", "file", "decompress = true"),
        ("url = \"ftp://me:hunter2@127.0.0.1/a\"", "url", "HTTP or HTTPS"),
        ("file = \"disk.img\"\nsource_checksum = \"sha256:12\"", "source_checksum", "hexadecimal"),
        ("file = \"disk.img\"\nproperties = { min_disk = 1 }", "properties", "field of the image"),
        ("file = \"disk.img\"\ntags = [\"\u{1f600}\"]", "tags", "emoji"),
        ("file = \"disk.img\"\nweb_download = true", "web_download", "needs `url`"),
    ] {
        let refused = terraform.config(&image(arguments)).plan_fails().points_at(attribute).says(&[words]);
        assert!(!refused.text().contains("hunter2"));
    }
    terraform.write("empty.img", "");
    for (path, words) in [("empty.img", "it is empty"), ("home", "not a regular file")] {
        terraform.config(&image(&format!("file = {path:?}"))).apply_fails().points_at("file").says(&[words]);
    }
    assert_eq!(cloud.writes(), Vec::<Value>::new());
}

mod any_cloud {
    use super::*;

    #[test]
    fn other_contents_replace_an_image_and_a_new_path_or_checkout_does_not() {
        for cli in Cli::BOTH {
            let cloud = Cloud::any();
            let first = Workspace::new(&cloud, cli);
            put_disk(first.config(&image(FILE)), &disk(1));
            first.apply();
            let old = only_image(&cloud, &first, &disk(1));

            let terraform = first.elsewhere();
            put_disk(&terraform, &disk(1));
            assert_eq!(terraform.plan(), ["update steady_image.it"]);
            terraform.apply();
            assert_eq!(only_image(&cloud, &terraform, &disk(1))["id"], old["id"]);

            put_disk(&terraform, &disk(2));
            assert_eq!(terraform.plan(), REPLACED);
            terraform.apply();
            only_image(&cloud, &terraform, &disk(2));
            terraform.assert_no_changes();
        }
    }

    #[test]
    fn labels_change_in_place_and_keep_the_stamp_and_what_others_have_added() {
        let cloud = Cloud::any();
        let terraform = with_disk(&cloud);
        let labelled = |labels: &str| terraform.config(&image(&format!("{FILE}\n{labels}"))).apply();
        labelled(
            "protected = true\nhidden = true\ntags = [\"a/b, c\"]\nproperties = { \"a/b~c\" = \"1\", gone = \"x\" }",
        );
        let (id, made) = (terraform.id(IMAGE), only_image(&cloud, &terraform, &disk(1)));
        assert_eq!([&made["protected"], &made["os_hidden"], &made["a/b~c"]], [&json!(true), &json!(true), &json!("1")]);
        let lost = terraform.write("lost.tfstate", "").path("lost.tfstate");
        terraform.steady(&["orphans", "--cloud", &cloud.entry, lost.to_str().unwrap()]).says(&["steady_image", &id]);

        put_disk(&terraform, &disk(2));
        terraform.apply_fails().says(&["protected = false"]);
        terraform.run(&["destroy", "-auto-approve", "-refresh=false"]).failed().says(&["403", "protected = false"]);
        put_disk(&terraform, &disk(1));

        labelled("visibility = \"shared\"\nmin_disk = \"2\"\nproperties = { \"a/b~c\" = \"\u{e9} \\\"2\\\"\" }");
        let changed = only_image(&cloud, &terraform, &disk(1));
        let shown = ["id", "visibility", "min_disk", "protected", "a/b~c", "gone"].map(|field| changed[field].clone());
        assert_eq!(json!(shown), json!([id, "shared", 2, false, "\u{e9} \"2\"", null]));
        let tags = list(&changed["tags"]);
        assert!(!tags.is_empty() && tags.iter().all(|tag| text(tag).starts_with("steady:")), "{tags:?}");
        terraform.assert_no_changes();
        terraform.destroy();
        cloud.assert_nothing_is_left();
    }

    #[test]
    fn an_imported_image_keeps_its_properties_and_is_compared_with_the_file_that_it_is_given() {
        let cloud = Cloud::any();
        let fields = json!({ "name": cloud.prefix, "disk_format": "raw", "container_format": "bare", "visibility": "private", "by": "hand" });
        let id = text(&cloud.api.post(Service::Image, "/images", fields)["id"]);
        let terraform = with_disk(&cloud);
        terraform.import(IMAGE, &id);
        assert_eq!(terraform.plan(), REPLACED, "it has no data yet");
        cloud.api.upload(&id, disk(2));
        assert_eq!(terraform.plan(), REPLACED);
        put_disk(&terraform, &disk(2));
        terraform.apply().says(&["0 added, 1 changed, 0 destroyed"]);
        assert_eq!(only_image(&cloud, &terraform, &disk(2))["by"], "hand");
    }

    #[test]
    fn a_chosen_id_is_used_once_and_the_old_image_stands_until_there_is_another() {
        let (cloud, id) = (Cloud::any(), uuid::Uuid::new_v4().to_string());
        let terraform = with_disk(&cloud);
        terraform.config(&image(&format!("{FILE}\nimage_id = {:?}", id.to_uppercase()))).apply();
        terraform.assert_no_changes();
        put_disk(&terraform, &disk(2));
        terraform.apply_fails().points_at("image_id");
        assert_eq!(only_image(&cloud, &terraform, &disk(1))["id"], id);
        terraform.run(&["destroy", "-auto-approve", "-refresh=false"]).succeeded();
        terraform.apply_fails().says(&["409", "never takes an id twice"]);
    }

    #[test]
    fn a_server_follows_its_image_in_one_apply() {
        let cloud = Cloud::any();
        let terraform = with_disk(&cloud);
        let server = "resource \"steady_server\" \"it\" {\nname = local.prefix\nflavor = local.flavor\n\
                      image = steady_image.it.id\nnetworks = []\n}";
        terraform.config(&(image(FILE) + server)).apply();
        put_disk(&terraform, &disk(2));
        terraform.apply().says(&["2 added, 0 changed, 2 destroyed"]);
        assert_eq!(cloud.made(Kind::Server)[0]["image"]["id"], only_image(&cloud, &terraform, &disk(2))["id"]);
    }

    #[test]
    fn bytes_that_glance_refuses_leave_no_image() {
        let cloud = Cloud::any();
        let terraform = with_disk(&cloud);
        terraform.config(&image(&format!("{FILE}\nprotected = true")).replace("\"raw\"", "\"vmdk\""));
        terraform.apply_fails().says(&["deleted the unfinished image"]).says(&["format"]);
        assert!(terraform.instances().is_empty());
        cloud.assert_nothing_is_left();
    }
}
