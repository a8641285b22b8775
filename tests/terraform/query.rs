//! Identity, import by identity, and `terraform query`.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Cloud, Kind, Service, Workspace, example_path};

const WEB: &str = r#"
resource "steady_server" "web" {
  name           = "web"
  flavor         = local.flavor
  image          = local.image
  tags           = ["web"]
  public_address = true
}
"#;

fn identity(terraform: &Workspace, address: &str) -> Value {
    terraform.instances()[address]["identity"].clone()
}

#[test]
fn an_import_by_identity_checks_the_place_that_it_names() {
    let cloud = Cloud::stock();
    let (first, second) = (cloud.terraform(), cloud.terraform());
    let spare = r#"resource "steady_address" "spare" {}"#;
    first.config(spare).apply();
    let id = first.id("steady_address.spare");
    let whole = json!({ "id": id, "region": "RegionOne", "project_id": cloud.api.project_id() });
    assert_eq!(identity(&first, "steady_address.spare"), whole);

    let import = |identity: Value| {
        second.config(&format!("{spare}\nimport {{\nto = steady_address.spare\nidentity = {identity}\n}}"))
    };
    import(json!({ "id": id, "region": "RegionTwo" })).plan_fails().says(&["There is no address", "RegionTwo"]);
    import(json!({ "id": id })).apply().says(&["1 imported, 0 added, 0 changed"]);
    assert_eq!(identity(&second, "steady_address.spare"), whole);
}

#[test]
fn a_pending_record_gets_its_identity_when_a_refresh_adopts_the_object() {
    let cloud = Cloud::stock();
    cloud.fault(json!({ "method": "POST", "path": "/servers$", "reply": { "status": 503, "when": "after" } }));
    let terraform = cloud.terraform();
    terraform.config(WEB).apply_fails();
    assert_eq!(identity(&terraform, "steady_server.web"), Value::Null);
    terraform.refresh();
    assert_eq!(identity(&terraform, "steady_server.web")["id"], cloud.made(Kind::Server)[0]["id"]);
}

#[test]
fn a_query_generates_a_configuration_that_adopts_each_object_once_and_plans_nothing() {
    let cloud = Cloud::stock();
    let (maker, adopter) = (cloud.terraform(), cloud.terraform());
    let others = r#"
resource "steady_server" "odd" {
  name        = "a \"b\" $${c} %%{d} é"
  flavor      = local.flavor
  image       = local.image
  tags        = ["web"]
  metadata    = { "a b" = "$${x}\n" }
  power_state = "stopped"
  boot_volume = { size = 2 }
}
resource "steady_address" "attached" { server_id = steady_server.odd.id }
resource "steady_address" "spare" {}
"#;
    maker.config(&[WEB, others].concat()).apply();
    let plain = &maker.attributes("steady_server.web");
    for tags in [json!(["web"]), json!([])] {
        let networks = json!([{ "uuid": plain["interfaces"][0]["network_id"] }]);
        let server = json!({ "name": "plain", "flavorRef": plain["flavor_id"], "imageRef": plain["image_id"], "networks": networks, "tags": tags });
        cloud.api.post(Service::Compute, "/servers", json!({ "server": server }));
    }
    crate::support::eventually("all are built", || cloud.made(Kind::Server).iter().all(|row| row["status"] != "BUILD"));
    cloud.forget_requests();

    for kind in ["steady_server", "steady_address"] {
        let example = example_path(&format!("list-resources/{kind}/list-resource.tfquery.hcl"));
        adopter.write(&format!("{kind}.tfquery.hcl"), &fs::read_to_string(example).unwrap());
    }
    adopter.run(&["query", "-generate-config-out=generated.tf"]).succeeded();
    adopter.apply().says(&["5 imported, 0 added, 0 changed, 0 destroyed"]);
    adopter.assert_no_changes();
    assert_eq!(cloud.writes(), Vec::<Value>::new());
    assert_eq!(adopter.read("terraform.tfstate").matches(plain["public_address_id"].as_str().unwrap()).count(), 1);

    adopter.write("steady_server.tfquery.hcl", "list \"steady_server\" \"few\" {\nprovider = steady\nlimit = 2\n}");
    let cut = adopter.run(&["query", "-json"]).succeeded().says(&["It shows 2 of 4"]);
    assert_eq!(cut.events("list_resource_found").len(), 4);

    adopter.config(&format!(
        "resource \"steady_address\" \"owned\" {{}}\nimport {{\nto = steady_address.owned\nid = {}\n}}",
        plain["public_ip"]
    ));
    adopter.plan_fails().says(&["is imported with that server"]);
}
