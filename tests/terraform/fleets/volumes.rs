//! Data volumes pass from a member to its successor.

use super::*;

const DISKS: &str = "volumes = [{ size = 1 }, { size = 2 }]";

/// The ids of each member's volumes.
pub fn attached(cloud: &Cloud, terraform: &Workspace) -> Vec<BTreeSet<String>> {
    let of = |id: &String| {
        list(&server(cloud, id)["os-extended-volumes:volumes_attached"]).iter().map(|each| text(&each["id"])).collect()
    };
    each(terraform, "id").iter().map(of).collect()
}

#[test]
fn a_volume_that_is_to_be_kept_outlives_a_shrink_and_is_never_taken_back() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    let kept = "volumes = [{ size = 1, delete_on_termination = false }]";
    terraform.config(&fleet(1, kept)).apply();
    terraform.config(&fleet(2, kept)).apply();
    let before = ids(&cloud, Kind::Volume);
    terraform.config(&fleet(1, kept)).apply().says(&["stays, outside the state"]);
    terraform.assert_no_changes();
    terraform.destroy();
    assert_eq!(ids(&cloud, Kind::Volume), before);
}

#[test]
fn no_member_goes_in_the_apply_that_is_to_protect_its_volume() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&fleet(2, "volumes = [{ size = 1 }]")).apply();
    let kept = "volumes = [{ size = 1, delete_on_termination = false }]";
    terraform.config(&fleet(1, kept)).plan_fails().says(&["by itself first"]);
    terraform.config(&fleet(2, kept)).run(&["plan", &format!("-replace={FLEET}")]).failed().says(&["would lose data"]);
}

#[test]
fn a_killed_roll_that_adds_a_volume_keeps_its_successors_and_all_volumes() {
    let cloud = Cloud::stock();
    let killed = cloud.terraform();
    killed.config(&fleet(2, "volumes = [{ size = 1 }]")).apply();
    killed.config(&fleet(2, &format!("{DISKS}; user_data = \"new!\"")));
    let hold = json!({ "method": "POST", "path": "/servers$", "request_body": "web-1\"", "hang": "before" });
    signal_at(&cloud, &killed, "KILL", hold);
    let (servers, volumes, next) = (ids(&cloud, Kind::Server), ids(&cloud, Kind::Volume), killed.elsewhere());
    next.apply();
    assert_whole(&cloud, &next, 2);
    assert!(servers.contains(&each(&next, "id")[0]) && volumes.is_subset(&ids(&cloud, Kind::Volume)));
    assert_eq!(Vec::from_iter(attached(&cloud, &next).iter().map(BTreeSet::len)), [2, 2]);
    next.assert_no_changes();
}

#[test]
fn volumes_move_and_go_on_a_cloud_with_soft_delete() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    cloud.set(json!({ "soft_delete": true }));
    terraform.config(&fleet(1, DISKS)).apply();
    let before = attached(&cloud, &terraform);
    terraform.config(&fleet(1, &format!("{DISKS}; user_data = \"new!\"; force_delete = true"))).apply();
    assert_eq!(attached(&cloud, &terraform), before);
    terraform.destroy();
    assert!(cloud.made(Kind::Volume).is_empty());
}

#[test]
fn a_roll_that_would_shrink_or_forget_a_volume_is_refused() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&fleet(1, "volumes = [{ size = 2 }]")).apply();
    terraform.config(&fleet(1, "volumes = [{ size = 1 }]; user_data = \"new!\"")).plan_fails().says(&["cannot shrink"]);
    terraform.config(&fleet(1, "user_data = \"new!\"")).plan_fails().says(&["`volumes` is left out"]);
}

mod any_cloud {
    use super::*;

    #[test]
    fn data_volumes_outlast_a_roll_a_failed_roll_and_a_delete_by_hand_and_go_with_a_shrink() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        terraform.config(&fleet(2, DISKS)).apply();
        let (first, volumes) = (each(&terraform, "id"), attached(&cloud, &terraform));
        assert!(volumes.iter().all(|own| own.len() == 2));

        let failing = format!("{DISKS}; user_data = \"new!\"; metadata = {{ fail_build = \"no\" }}");
        terraform.config(&fleet(2, &failing)).apply_fails().says(&["The old server stays"]);
        assert_whole(&cloud, &terraform, 2);
        assert_eq!((each(&terraform, "id"), attached(&cloud, &terraform)), (first.clone(), volumes.clone()));

        let rolled = "volumes = [{ size = 1 }, { size = 3 }]; user_data = \"new!\"";
        terraform.config(&fleet(2, rolled)).apply().says(&["takes members out of service", "The data stays"]);
        assert_whole(&cloud, &terraform, 2);
        assert!(each(&terraform, "id").iter().all(|id| !first.contains(id)));
        assert_eq!(attached(&cloud, &terraform), volumes);
        assert_eq!(cloud.made(Kind::Volume).iter().map(|volume| volume["size"].as_u64().unwrap()).sum::<u64>(), 8);

        cloud.remove(Kind::Server, &each(&terraform, "id")[0]);
        terraform.apply();
        assert_eq!(attached(&cloud, &terraform), volumes);
        terraform.assert_no_changes();

        terraform.config(&fleet(1, rolled)).apply().says(&["deletes data volumes", &cloud.name("web-1")]);
        eventually("only the first member's are left", || ids(&cloud, Kind::Volume) == volumes[0]);
        terraform.destroy();
        cloud.assert_nothing_is_left();
    }
}
