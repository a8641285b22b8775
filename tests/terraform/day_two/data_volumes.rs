//! A server's `volumes`, and volumes that several servers share.

use super::*;

/// The id, size and `delete_on_termination` of each volume on the server, as the cloud shows them, by size.
fn attached(cloud: &Cloud, server: &str) -> Vec<(String, u64, bool)> {
    let describe = |each: &Value| {
        let size = cloud.find(Kind::Volume, &text(&each["id"])).unwrap()["size"].as_u64().unwrap();
        (text(&each["id"]), size, each["delete_on_termination"] == true)
    };
    let mut all =
        Vec::from_iter(list(&cloud.shown(server)["os-extended-volumes:volumes_attached"]).iter().map(describe));
    all.sort_by_key(|(_, size, _)| *size);
    all
}

#[test]
fn an_edit_that_could_cost_the_wrong_volume_is_refused() {
    let cloud = instant();
    let terraform = cloud.terraform();
    terraform.config(&web("volumes = [{ size = 2 }, { size = 2 }]")).apply();
    for (arguments, complaint) in [
        ("volumes = [{ size = 2 }]", "Give each a `name`"),
        ("volumes = [{ size = 2 }, { size = 1 }]", "cannot shrink"),
        ("", "write `volumes = []`"),
        ("volumes = [{ size = 2 }, { size = 2, type = \"fsat\" }]", "Candidates: fast"),
        ("volumes = [{ size = 2 }, { size = 2 }, {}]", "needs a `size`"),
        (
            "volumes = [{ size = 2 }, { size = 2, delete_on_termination = false }]\nuser_data = \"new\"",
            "by itself first",
        ),
    ] {
        terraform.config(&web(arguments)).plan_fails().says(&[complaint]);
    }
    let second = terraform.attributes(WEB)["attached_volumes"][1]["id"].take();
    terraform.apply_in_place(&web(r#"volumes = [{ size = 2, name = "a" }, { size = 2, name = "b" }]"#));
    terraform.config(&web(r#"volumes = [{ size = 2, name = "b" }]"#)).apply().says(&["deletes a data volume"]);
    assert_eq!(cloud.ids(Kind::Volume), [text(&second)]);
}

#[test]
fn a_volume_that_was_to_be_kept_is_not_lost_through_another_edit_beside_it() {
    let cloud = instant();
    let terraform = cloud.terraform();
    let volumes = |entries: &str, more: &str| web(&format!("volumes = [{entries}]\n{more}"));
    let (kept, plain) =
        (r#"{ name = "archive", size = 5, delete_on_termination = false }"#, r#"{ name = "a", size = 2 }"#);
    terraform.config(&volumes(&format!("{kept}, {plain}"), "")).apply();
    for other in [r#"{ name = "tmp", size = 9 }"#, "{ size = 9 }"] {
        terraform.config(&volumes(&format!("{other}, {plain}"), "")).plan_fails().says(&["No entry fits"]);
    }
    let smaller_and_kept = format!(r#"{kept}, {{ name = "a", size = 1, delete_on_termination = false }}"#);
    terraform.config(&volumes(&smaller_and_kept, "user_data = \"new\"")).plan_fails().says(&["by itself first"]);

    let late = "resource \"terraform_data\" \"late\" { input = [] }";
    terraform.config(&(web("volumes = terraform_data.late.output") + late));
    terraform.run(&["plan"]).succeeded().says(&["may delete data volumes"]);
    terraform.config(&volumes(&format!("{kept}, {plain}"), "region = \"RegionTwo\""));
    let cost = ["deleted with the server: volume \"a\" of 2 GiB"];
    terraform.run(&["plan"]).succeeded().says(&cost);
}

#[test]
fn an_entry_for_a_volume_that_is_attached_already_protects_it() {
    let cloud = instant();
    let (terraform, heir) = (cloud.terraform(), cloud.terraform());
    let volume = cloud.add_bootable_volume("data");
    terraform.config(&web(&format!("volumes = [{{ id = {volume:?}, delete_on_termination = true }}]"))).apply();
    heir.config(&web(&format!("volumes = [{{ id = {volume:?} }}]"))).import(WEB, &terraform.server_id("web"));
    heir.apply();
    heir.destroy();
    assert_eq!(cloud.ids(Kind::Volume), [volume]);
}

#[test]
fn an_added_volume_that_cinder_fails_to_make_is_deleted_and_made_anew() {
    let cloud = instant();
    let terraform = cloud.terraform();
    terraform.config(&web("")).apply();
    cloud.on("GET /volumes/[0-9a-f-]+$", json!({ "times": 2, "edit": { "set": { "/volume/status": "error" } } }));
    terraform.config(&web("volumes = [{ size = 1 }]")).apply_fails();
    assert_eq!(cloud.made(Kind::Volume).len(), 0);
    terraform.apply();
    assert_eq!(attached(&cloud, &terraform.server_id("web")).len(), 1);
}

#[test]
fn a_volume_that_someone_saved_from_a_server_and_then_deleted_the_server_stays() {
    let cloud = instant();
    let terraform = cloud.terraform();
    terraform.config(&web("volumes = [{ size = 1 }]")).apply();
    let (server, saved) = (terraform.server_id("web"), cloud.ids(Kind::Volume));
    cloud.api.delete(Service::Compute, &format!("/servers/{server}/os-volume_attachments/{}", saved[0]));
    cloud.remove(Kind::Server, &server);
    terraform.apply().says(&["has outlived its server", &saved[0]]);
    terraform.destroy();
    assert_eq!(cloud.ids(Kind::Volume), saved);
}

#[test]
fn a_shared_volume_that_cannot_be_detached_is_not_waited_for() {
    let cloud = instant();
    let terraform = cloud.terraform();
    let volume = "resource \"steady_volume\" \"it\" {\nsize = 1\nvolume_type = \"multiattach\"\n}\n";
    let shared = "volumes = [{ id = steady_volume.it.id }]";
    let other = server("other", &format!("{shared}\ndepends_on = [steady_server.web]"));
    terraform.config(&(web(shared) + &other + volume)).apply();
    cloud.on("DELETE /os-volume_attachments/", json!({ "server": "fail_action" }));
    terraform.config(&(web("volumes = []") + &other + volume)).apply_fails().says(&["Nova could not detach"]);
}

#[test]
fn a_failed_build_leaves_no_volume_behind_even_one_that_was_to_be_kept() {
    let cloud = instant();
    cloud.on("POST /servers$", json!({ "server": "fail_build" }));
    let terraform = cloud.terraform();
    terraform.config(&web("volumes = [{ size = 1 }, { size = 2, delete_on_termination = false }]")).apply_fails();
    terraform.destroy();
    cloud.assert_nothing_is_left();
}

#[test]
fn a_volume_that_a_killed_update_had_added_is_taken_by_the_next() {
    let cloud = instant();
    let terraform = cloud.terraform();
    terraform.config(&web("volumes = [{ size = 1 }]")).apply();
    let heir = terraform.config(&web("volumes = [{ size = 1 }, { size = 2 }]")).elsewhere();
    terraform.apply();
    heir.apply();
    assert_eq!(cloud.made(Kind::Volume).len(), 2);
    heir.assert_settled();
}

#[test]
fn an_update_waits_for_what_an_earlier_one_asked_for_and_makes_no_twin() {
    for (request, argument, kind) in [
        ("POST /floatingips$", "public_address = true", Kind::Address),
        ("POST /volumes$", "volumes = [{ size = 1 }]", Kind::Volume),
    ] {
        let cloud = instant();
        let terraform = cloud.terraform();
        terraform.config(&web("")).apply();
        cloud.on(request, json!({ "listing_lag": { "ms": 6000, "status": 500 } }));
        terraform.config(&web(argument)).apply_fails();
        terraform.apply();
        assert_eq!(cloud.made(kind).len(), 1);
        terraform.assert_no_changes();
    }
}

#[test]
fn on_an_old_nova_a_volume_that_was_added_later_still_goes_with_the_server() {
    let cloud = instant();
    cloud.set(json!({ "nova_max_version": "2.60" }));
    let terraform = cloud.terraform();
    terraform.config(&web("")).apply();
    terraform.apply_in_place(&web("volumes = [{ size = 1 }]"));
    terraform.destroy();
    cloud.assert_nothing_is_left();
}

mod any_cloud {
    use super::*;

    #[test]
    fn volumes_are_there_at_boot_and_are_added_grown_removed_imported_and_destroyed() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        terraform.config(&web("volumes = [{ size = 1 }, { size = 2 }, { size = 3 }]")).apply();
        let id = terraform.server_id("web");
        let first = attached(&cloud, &id);
        assert_eq!(Vec::from_iter(first.iter().map(|each| (each.1, each.2))), [(1, true), (2, true), (3, true)]);
        let history =
            list(&cloud.api.get(Service::Compute, &format!("/servers/{id}/os-instance-actions"))["instanceActions"]);
        assert!(history.iter().all(|deed| deed["action"] == "create"), "{history:?}");
        terraform.assert_settled();

        terraform.apply_in_place(&web("volumes = [{ size = 1 }, { size = 3 }]"));
        assert_eq!(attached(&cloud, &id), [first[0].clone(), first[2].clone()]);
        assert_eq!(cloud.find(Kind::Volume, &first[1].0), None);

        let last = web("volumes = [{ size = 1 }, { size = 4 }, { size = 5, delete_on_termination = false }]");
        terraform.apply_in_place(&last);
        let now = attached(&cloud, &id);
        assert_eq!(now[..2], [first[0].clone(), (first[2].0.clone(), 4, true)]);
        assert_eq!((now[2].1, now[2].2), (5, false));

        let heir = cloud.terraform();
        heir.config(&format!("import {{\nto = {WEB}\nid = {id:?}\n}}"))
            .run(&["plan", "-generate-config-out=generated.tf"])
            .succeeded();
        heir.apply().says(&["0 added, 0 changed, 0 destroyed"]);
        assert_eq!(list(&heir.attributes(WEB)["volumes"]).len(), 3);
        heir.destroy();
        assert_eq!(cloud.ids(Kind::Volume), [now[2].0.clone()]);
    }

    #[test]
    fn a_volume_detached_by_hand_comes_back_and_a_given_one_is_only_detached() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        let given = "resource \"steady_volume\" \"given\" {\nname = local.prefix\nsize = 2\n}\n";
        terraform.config(&(web("volumes = [{ size = 1 }, { id = steady_volume.given.id }]") + given)).apply();
        let id = terraform.server_id("web");
        let before = attached(&cloud, &id);
        cloud.api.delete(Service::Compute, &format!("/servers/{id}/os-volume_attachments/{}", before[0].0));
        eventually("the volume is detached", || attached(&cloud, &id).len() == 1);

        terraform.apply_in_place(&(web("volumes = [{ size = 1 }]") + given));
        assert_eq!(attached(&cloud, &id), before[..1]);
        assert_eq!(cloud.find(Kind::Volume, &before[1].0).unwrap()["status"], "available");
        terraform.destroy();
        cloud.assert_nothing_is_left();
    }

    #[test]
    fn two_servers_share_a_multi_attach_volume_and_one_lets_go() {
        let real_type = std::env::var("STEADY_TEST_SHARED_TYPE").ok().filter(|name| !name.is_empty());
        let cloud = if real_type.is_some() { Cloud::any() } else { Cloud::stock() };
        let kind = real_type.filter(|_| cloud.is_real()).unwrap_or("multiattach".into());
        let hcl = |count: usize| {
            web("count = 2")
                + &format!(
                    "resource \"steady_volume\" \"it\" {{\nname = local.prefix\nsize = 1\nvolume_type = {kind:?}\n}}\n"
                )
                + &format!(
                    "resource \"steady_volume_attachment\" \"it\" {{\ncount = {count}\nvolume_id = steady_volume.it.id\n\
                     server_id = steady_server.web[count.index].id\ntag = count.index == 0 ? \"shared\" : null\n}}\n"
                )
        };
        let terraform = cloud.terraform();
        terraform.config(&hcl(2)).apply();
        let (volume, first) = (terraform.id("steady_volume.it"), terraform.id("steady_server.web[0]"));
        let holders = || list(&cloud.find(Kind::Volume, &volume).unwrap()["attachments"]);
        assert_eq!((holders().len(), &terraform.attributes("steady_volume.it")["multiattach"]), (2, &json!(true)));
        terraform.assert_settled();

        terraform.config(&hcl(1)).apply();
        assert_eq!(Vec::from_iter(holders().iter().map(|each| text(&each["server_id"]))), [first.as_str()]);
        terraform.run(&["state", "rm", "steady_volume_attachment.it"]).succeeded();
        terraform.import("steady_volume_attachment.it[0]", &format!("{first}/{volume}"));
        terraform.assert_no_changes();
        // A hypervisor that keeps no device metadata cannot detach a volume that has a tag.
        cloud.remove(Kind::Server, &first);
        terraform.destroy();
    }
}
