//! `install` puts the provider where `init` finds it.

use std::fs;
use std::path::PathBuf;

use crate::support::{Cli, Cloud, Kind, Output, Running, Workspace, eventually};

fn installed_path(output: Output) -> PathBuf {
    output.succeeded().stdout.lines().find_map(|line| line.strip_prefix("Installed ")).unwrap().into()
}

fn quickstart<'a>(cloud: &'a Cloud, cli: Cli, cli_configuration: &str) -> Workspace<'a> {
    let workspace = Workspace::new(cloud, cli);
    workspace.write("versions.tf", "").write("provider.tf", "").write("home/terraformrc", cli_configuration);
    workspace.config(include_str!("../../examples/quickstart/main.tf"));
    workspace
}

#[test]
fn terraform_and_tofu_find_it_in_the_users_plugin_folder_and_apply_the_quickstart() {
    for cli in Cli::BOTH {
        let cloud = Cloud::sandbox();
        let workspace = quickstart(&cloud, cli, "");
        assert!(
            installed_path(workspace.steady(&["install"])).starts_with(workspace.path("home/.terraform.d/plugins"))
        );
        workspace.run(&["init"]).succeeded();
        workspace.apply();
        let attached = cloud.made(Kind::Address).into_iter().find(|address| address["port_id"].is_string());
        assert_eq!(workspace.output("ip"), attached.unwrap()["floating_ip_address"]);
    }
}

#[test]
fn a_reader_that_has_gone_is_no_failure() {
    let cloud = Cloud::sandbox();
    let (workspace, (reader, writer)) = (cloud.terraform(), std::io::pipe().unwrap());
    drop(reader);
    let mut install = workspace.command(crate::support::PROVIDER);
    assert!(install.arg("install").stdout(writer).status().unwrap().success());
    assert!(workspace.path("home/.terraform.d/plugins").exists());
}

#[test]
fn terraform_and_tofu_take_the_folder_of_dir_as_a_filesystem_mirror() {
    let cloud = Cloud::sandbox();
    for cli in Cli::BOTH {
        let mirror = "provider_installation {\n  filesystem_mirror {\n    path = \"my mirror\"\n  }\n}\n";
        let workspace = quickstart(&cloud, cli, mirror);
        workspace.steady(&["install", "--dir", "my mirror"]).succeeded();
        assert!(!workspace.path("home/.terraform.d").exists());
        workspace.run(&["init"]).succeeded().says(&["Installed terraform.local/steady/steady"]);
    }
}

#[test]
fn it_replaces_a_running_copy_and_can_install_itself_over_itself() {
    let cloud = Cloud::sandbox();
    let workspace = cloud.terraform();
    let installed = installed_path(workspace.steady(&["install"]));
    let mut old = Running::start(workspace.command(&installed).args(["sandbox", "--clouds-yaml", "old.yaml"]));
    eventually("the old copy runs", || old.has_ended() || workspace.path("old.yaml").exists());

    assert_eq!(installed_path(workspace.steady(&["install"]).says(&[".terraform.lock.hcl"])), installed);
    for _ in 0..2 {
        assert_eq!(installed_path(Running::start(workspace.command(&installed).arg("install")).wait()), installed);
    }
    assert!(!old.has_ended(), "{}", old.output());
    assert_eq!(fs::read_dir(installed.parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn a_folder_that_cannot_be_made_is_named_with_the_cause() {
    let cloud = Cloud::sandbox();
    let workspace = cloud.terraform();
    workspace.write("taken", "").steady(&["install", "--dir", "taken"]).failed().says(&["taken", "Not a directory"]);
}
