//! `moved` from `openstack_images_image_v2`.

use serde_json::json;

use super::*;
use crate::moves::{moved, old_state::OldState};
use crate::support::{Cli, Service, text};

#[test]
fn a_moved_image_is_not_written_to_and_is_never_replaced_by_the_move() {
    let cloud = Cloud::stock();
    let fields =
        json!({ "name": cloud.prefix, "disk_format": "raw", "container_format": "bare", "visibility": "shared" });
    let id = text(&cloud.api.post(Service::Image, "/images", fields)["id"]);
    cloud.api.upload(&id, disk(1));
    let mut old = OldState::new(&cloud);
    let saved =
        json!({ "id": id, "local_file_path": "disk.img", "image_source_url": null, "file": "/v2/images/x/file" });
    old.record_one("images_image_v2.it", saved);
    let terraform = old.workspace(Cli::Terraform);
    let moving = |arguments: &str| {
        terraform
            .config(&(image(&format!("file = \"disk.img\"\n{arguments}")) + &moved("images_image_v2.it", "image.it")))
    };
    cloud.forget_requests();

    put_disk(&terraform, &disk(2));
    moving("visibility = \"shared\"").plan_fails().points_at("file").says(&["never replaces"]);
    put_disk(&terraform, &disk(1));
    moving("").plan_fails().says(&["Write `visibility` out"]);
    moving("visibility = \"shared\"").apply().says(&["0 added", "0 destroyed"]);
    terraform.assert_no_changes();
    assert_eq!(cloud.writes(), Vec::<Value>::new());
}
