//! Scratch and swap disks.

use super::*;

const DISKS: &str = "scratch_disks = [{ size = 1, format = \"xfs\" }]\nswap_size = 256";

#[test]
fn the_disks_are_asked_for_and_a_change_replaces_the_server() {
    let cloud = instant();
    let terraform = cloud.terraform();
    terraform.config(&web(&format!("{DISKS}\nflavor = \"m1.scratch\""))).apply();
    let asked = list(&cloud.made(Kind::Server)[0]["sandbox"]["local_disks"]);
    let asked = Value::from_iter(asked.iter().map(|disk| json!([disk["volume_size"], disk["guest_format"]])));
    assert_eq!(asked, json!([[1, "xfs"], [256, "swap"]]));
    terraform.config(&web(&format!("{DISKS}\nflavor = \"m1.scratch\"\nswap_size = 512")));
    assert_eq!(terraform.plan(), [format!("replace {WEB}")]);
    terraform
        .config(&web(&format!("{DISKS}\nflavor = \"m1.scratch\"\nscratch_disks = [{{ size = 1 }}, {{ size = 1 }}]")));
    terraform.plan_fails().says(&["default limit is 3"]);
}

mod any_cloud {
    use super::*;
    use crate::support::Operator;

    #[test]
    fn a_server_gets_what_its_flavor_allows_and_an_import_only_records_it() {
        let (mut operator, cloud) = Operator::with_any_cloud();
        let mut flavor = "m1.scratch".to_owned();
        if cloud.is_real() {
            let fields = json!({
                "name": cloud.name("scratch"), "vcpus": 1, "ram": 512, "disk": 1, "OS-FLV-EXT-DATA:ephemeral": 3, "swap": 256,
            });
            flavor = operator.make(Service::Compute, "flavor", fields);
        }
        let (terraform, heir) = (cloud.terraform(), cloud.terraform());
        terraform.config(&web(DISKS)).plan_fails().points_at("scratch_disks").points_at("swap_size");
        let hcl = web(&format!("{DISKS}\nflavor = {flavor:?}"));
        terraform.config(&hcl).apply();
        terraform.assert_settled();
        heir.config(&hcl).import(WEB, &terraform.server_id("web"));
        heir.apply_in_place(&hcl);
        heir.destroy();
    }
}
