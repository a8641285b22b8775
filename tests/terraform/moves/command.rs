//! What `migrate` does to files. `habits` tests what the result means.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{Cli, Cloud, Output, Workspace};

const ADDRESS: &str = "resource \"openstack_networking_floatingip_v2\" \"a\" {\n  pool = \"public\"\n}\n";
const OUTPUT: &str = "output \"ip\" { value = openstack_networking_floatingip_v2.a.address }\n";
const OLD: &str = "openstack = { source = \"terraform-provider-openstack/openstack\" }";

fn requiring(entry: &str) -> String {
    format!("terraform {{\n  required_providers {{\n    {entry}\n  }}\n}}\n")
}

/// The files go under `it/`.
fn workspace<'a>(cloud: &'a Cloud, files: &[(&str, &str)]) -> Workspace<'a> {
    let workspace = Workspace::new(cloud, Cli::Terraform);
    for (name, text) in files {
        let path = workspace.path("it").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    workspace
}

/// Also checks that a second run agrees, and changes nothing.
#[track_caller]
fn migrate(workspace: &Workspace, code: i32) -> Output {
    let (first, second) = (workspace.steady(&["migrate", "--write", "it"]), workspace.steady(&["migrate", "it"]));
    assert_eq!((first.code, second.code, second.stdout.as_str()), (Some(code), Some(code), ""), "{}", first.stderr);
    first
}

#[track_caller]
fn assert_has(workspace: &Workspace, name: &str, parts: &[&str]) {
    let text = workspace.read(&format!("it/{name}")).split_whitespace().collect::<Vec<_>>().join(" ");
    parts.iter().for_each(|part| assert!(text.contains(part), "{name} lacks `{part}`:\n{text}"));
}

#[test]
fn without_write_it_prints_the_diff_and_touches_nothing() {
    let cloud = Cloud::sandbox();
    let workspace = workspace(&cloud, &[("main.tf", ADDRESS)]);
    let diff = workspace.steady(&["migrate", "it"]).succeeded().stdout;
    for line in ["--- a/main.tf", "-  pool = \"public\"", "+  network = \"public\"", "+  to   = steady_address.a"] {
        assert!(diff.lines().any(|own| own == line), "{diff}");
    }
    assert_eq!(
        (workspace.read("it/main.tf").as_str(), fs::read_dir(workspace.path("it")).unwrap().count()),
        (ADDRESS, 1)
    );
}

#[test]
fn untouched_text_line_ends_a_bom_and_the_files_mode_stay() {
    let cloud = Cloud::sandbox();
    let file = |kind: &str, inner: &str| {
        format!("\u{feff}#  Größe openstack_networking_port_v2.a\nresource   \"{kind}\" a {{\n\tnetwork_id=\"$${{x}}\" // why\n{inner}}}\n\n\n/* end */")
            .replace('\n', "\r\n")
    };
    let old = file("openstack_networking_port_v2", "\tfixed_ip /* { */ {\n\t\t# first\n\t\tsubnet_id = \"s\"\n\t}\n");
    let workspace = workspace(&cloud, &[("main.tf", &old), (".terraform/modules/m/main.tf", ADDRESS)]);
    fs::set_permissions(workspace.path("it/main.tf"), fs::Permissions::from_mode(0o640)).unwrap();
    migrate(&workspace, 0);
    assert_eq!(
        workspace.read("it/main.tf"),
        file("steady_port", "\t/* { */\n\t# first\n\tfixed_ips = [{ subnet_id = \"s\" }]\n")
    );
    assert_eq!(fs::metadata(workspace.path("it/main.tf")).unwrap().permissions().mode() & 0o777, 0o640);
    assert!(workspace.read("it/steady_moved.tf").starts_with("moved {\r\n"));
    assert_eq!(workspace.read("it/.terraform/modules/m/main.tf"), ADDRESS);
}

#[test]
fn a_test_file_that_names_an_old_resource_is_listed() {
    let cloud = Cloud::stock();
    let test =
        "run \"a\" {\n  assert {\n    condition = openstack_networking_floatingip_v2.a.address != \"\"\n  }\n}\n";
    let workspace = workspace(&cloud, &[("main.tf", ADDRESS), ("tests/a.tftest.hcl", test), ("b.tftest.hcl", "")]);
    migrate(&workspace, 0).says(&["a.tftest.hcl:3: this test names the old provider"]).never_says(&["b.tftest"]);
}

#[test]
fn a_file_that_does_not_parse_is_named_with_its_line_and_nothing_is_written() {
    let cloud = Cloud::sandbox();
    let deep = format!("\n\nlocals {{ a = {} }}", "[".repeat(100_000));
    for broken in ["\n\nlocals { a = = }\n", "\n\n\0", &deep] {
        let workspace = workspace(&cloud, &[("a.tf", ADDRESS), ("z/broken.tf", broken)]);
        let said = workspace.steady(&["migrate", "--write", "it"]).says(&["z/broken.tf:3: "]);
        assert_eq!((said.code, workspace.read("it/a.tf").as_str()), (Some(1), ADDRESS));
    }
    cloud.terraform().steady(&["migrate", "missing"]).failed().says(&["cannot read missing"]);
}

#[test]
fn what_cannot_move_is_listed_and_keeps_its_provider_and_its_wiring() {
    let cloud = Cloud::sandbox();
    let main = r#"
provider "openstack" {
  alias       = "far"
  tenant_name = "far"

  default_domain = "default"
}
module "m" {
  source    = "./m"
  providers = { openstack = openstack.far }
}
"#;
    let module = ADDRESS.to_owned()
        + r#"resource "openstack_objectstorage_container_v1" "logs" { name = openstack_networking_floatingip_v2.a.address }
resource "openstack_networking_network_v2" "open" { shared = var.shared }
resource "openstack_networking_secgroup_v2" "odd" { name = "default" }
resource "openstack_compute_servergroup_v2" "read" {
  name     = "read"
  policies = ["affinity"]
}
resource "openstack_networking_subnet_v2" "routed" {
  network_id = openstack_networking_network_v2.open.id
  cidr       = "10.0.0.0/24"
}
resource "openstack_networking_subnet_route_v2" "r" {
  subnet_id        = openstack_networking_subnet_v2.routed.id
  destination_cidr = "10.9.0.0/16"
  next_hop         = "10.0.0.254"
}
locals { groups = { all = [openstack_compute_servergroup_v2.read] } }
output "members" { value = local.groups.all[0].members }
"#;
    let old = requiring(OLD);
    let workspace = workspace(&cloud, &[("main.tf", main), ("v.tf", &old), ("m/main.tf", &module), ("m/v.tf", &old)]);
    migrate(&workspace, 2).says(&[
        "it/m/main.tf:4: openstack_objectstorage_container_v1.logs stays: Steady has no such resource.",
        "it/m/main.tf:5: openstack_networking_network_v2.open stays: Steady has no counterpart of `shared`.",
        "it/m/main.tf:6: openstack_networking_secgroup_v2.odd stays: steady_security_group would refuse it: `name`",
        "it/m/main.tf:7: openstack_compute_servergroup_v2.read stays: Steady has no value for its `members`",
        "Steady: 3 of 7.",
    ]);
    assert_has(&workspace, "m/main.tf", &["name = steady_address.a.ip", "ignore_changes = [host_routes]"]);
    assert_has(&workspace, "m/v.tf", &[OLD, "steady = {"]);
    let steady = "provider \"steady\" { alias = \"far\" project_name = \"far\" }";
    assert_has(
        &workspace,
        "main.tf",
        &["tenant_name = \"far\"", steady, "steady = steady.far, openstack = openstack.far"],
    );
}

#[test]
fn a_provider_block_that_cannot_be_translated_keeps_its_modules_as_they_are() {
    let cloud = Cloud::sandbox();
    let main = "provider \"openstack\" { system_scope = true }\nmodule \"m\" { source = \"./m\" }\n";
    let workspace = workspace(&cloud, &[("main.tf", main), ("m/main.tf", ADDRESS)]);
    migrate(&workspace, 2).says(&["`system_scope`, which the provider block at main.tf:1 has", "No file changes"]);
}

#[test]
fn a_link_is_followed_only_within_the_folder_and_json_and_overrides_hold_their_blocks_back() {
    let cloud = Cloud::sandbox();
    let json = r#"{ "output": { "ip": { "value": "${openstack_networking_floatingip_v2.a.address}" } } }"#;
    let mut files = vec![("one/v.tf", requiring(OLD)), ("json/out.tf.json", json.to_owned())];
    let mains = ["one/main.tf", "two/main.tf", "out/main.tf", "json/main.tf", "twice/main.tf", "twice/override.tf"];
    files.extend(mains.map(|name| (name, ADDRESS.to_owned())));
    let workspace = workspace(&cloud, &Vec::from_iter(files.iter().map(|(name, text)| (*name, text.as_str()))));
    workspace.write("outside.txt", OUTPUT);
    symlink("../one/v.tf", workspace.path("it/two/v.tf")).unwrap();
    symlink("../../outside.txt", workspace.path("it/out/output.tf")).unwrap();
    symlink("../../absent.txt", workspace.path("it/two/steady_moved.tf")).unwrap();
    migrate(&workspace, 2).says(&[
        "output.tf is a link to a file outside",
        "out.tf.json is JSON",
        "a second block overrides it",
    ]);
    assert!(workspace.path("it/two/v.tf").is_symlink() && !workspace.path("absent.txt").exists());
    assert_eq!(workspace.read("outside.txt"), OUTPUT);
    assert_has(&workspace, "two/v.tf", &["{ steady = { source = \"terraform.local/steady/steady\" } }"]);
    assert_has(&workspace, "two/steady_moved_2.tf", &["to = steady_address.a"]);
    for kept in ["out", "json", "twice"] {
        assert_eq!(workspace.read(&format!("it/{kept}/main.tf")), ADDRESS);
    }
}

#[test]
fn the_tables_of_the_guide_are_what_the_docs_command_writes() {
    let cloud = Cloud::sandbox();
    let guide = include_str!("../../../docs/guides/migrating.md");
    let workspace = workspace(&cloud, &[("guides/migrating.md", &guide.replace("| the same |", "| stale |"))]);
    workspace.steady(&["docs", "--dir", "it"]).succeeded();
    assert!(workspace.read("it/guides/migrating.md") == guide, "docs/guides/migrating.md is stale; run `make docs`");
}
