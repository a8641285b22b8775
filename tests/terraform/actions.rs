//! Actions, through `terraform apply -invoke`.

use serde_json::{Value, json};

use crate::support::{Cloud, Kind, Output, Workspace};

fn invoke(terraform: &Workspace, verb: &str) -> Output {
    terraform.run(&["apply", "-auto-approve", "-json", &format!("-invoke=action.steady_server_{verb}.web")])
}

fn example(terraform: &Workspace, verb: &str) {
    terraform.example(&format!("actions/steady_server_{verb}/action.tf"));
    // A real project may have several networks.
    let server = "resource \"steady_server\" \"web\" {";
    edit(terraform, server, &format!("{server}\nnetworks = [{{ network = local.network }}]"));
}

fn edit(terraform: &Workspace, old: &str, new: &str) {
    terraform.config(&terraform.read("main.tf").replace(old, new));
}

fn server(cloud: &Cloud) -> Value {
    cloud.made(Kind::Server).remove(0)
}

#[test]
fn a_reboot_or_rebuild_is_sent_once_even_if_its_reply_is_lost() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    for (verb, counter) in [("reboot", "reboots"), ("rebuild", "rebuilds")] {
        example(&terraform, verb);
        terraform.apply();
        cloud.fault(json!({ "method": "POST", "path": "/action$", "drop": "after" }));
        invoke(&terraform, verb).failed().says(&["did not answer", "server event list"]);
        assert_eq!(server(&cloud)["sandbox"][counter], 1);
        invoke(&terraform, verb).succeeded();
        assert_eq!(server(&cloud)["sandbox"][counter], 2);
    }
}

#[test]
fn a_reboot_or_rebuild_that_the_cloud_rolls_back_is_an_error() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    for verb in ["reboot", "rebuild"] {
        example(&terraform, verb);
        terraform.apply();
        cloud.fault(json!({ "method": "POST", "path": "/action$", "server": "fail_action" }));
        invoke(&terraform, verb).failed().says(&[&format!("The {verb} failed"), "server event list"]);
        invoke(&terraform, verb).succeeded();
    }
}

#[test]
fn a_stopped_server_refuses_a_soft_reboot_and_stays_stopped_through_a_rebuild_with_another_image() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    let stopped = |verb| {
        example(&terraform, verb);
        edit(&terraform, "image  = local.image", "image = local.image\npower_state = \"stopped\"");
    };
    stopped("reboot");
    terraform.apply();
    invoke(&terraform, "reboot").failed().says(&["409", "SHUTOFF"]);

    stopped("rebuild");
    edit(&terraform, "config {", "config {\nimage = \"debian-12\"");
    invoke(&terraform, "rebuild").succeeded().says(&["Set `image` of the steady_server", "is SHUTOFF"]);
    edit(&terraform, "local.image", "\"debian-12\"");
    terraform.assert_no_changes();

    stopped("reboot");
    edit(&terraform, "local.image", "\"debian-12\"");
    edit(&terraform, "config {", "config {\nhard = true");
    invoke(&terraform, "reboot").succeeded();
    assert_eq!(server(&cloud)["status"], "ACTIVE");
    assert_eq!(terraform.plan(), ["update steady_server.web"]);
}

#[test]
fn a_server_that_boots_from_a_volume_is_not_rebuilt() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    example(&terraform, "rebuild");
    edit(&terraform, "image  = local.image", "image = local.image\nboot_volume = { size = 1 }");
    terraform.apply();
    invoke(&terraform, "rebuild").failed().says(&["boots from a volume", "-replace"]);
    assert_eq!(server(&cloud)["sandbox"]["rebuilds"], 0);
}

mod any_cloud {
    use super::{example, invoke, server};
    use crate::support::{Cloud, Service, list, text};

    #[test]
    fn each_action_runs_and_reports_its_progress() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        example(&terraform, "stop");
        terraform.apply();
        let events = format!("/servers/{}/os-instance-actions", terraform.id("steady_server.web"));
        for (verb, status) in [("stop", "SHUTOFF"), ("start", "ACTIVE"), ("reboot", "ACTIVE"), ("rebuild", "ACTIVE")] {
            example(&terraform, verb);
            let progress = invoke(&terraform, verb).succeeded().events("action_progress");
            assert!(text(&progress.last().unwrap()["hook"]["message"]).ends_with(&format!("is {status}")));
            let server = server(&cloud);
            assert!(server["status"] == status && server["OS-EXT-STS:task_state"].is_null(), "{server}");
            let done = list(&cloud.api.get(Service::Compute, &events)["instanceActions"]);
            assert_eq!(done.iter().filter(|event| event["action"] == verb).count(), 1);
        }
        terraform.assert_no_changes();
    }
}
