//! The `orphans` command.

use std::fs;

use super::*;
use crate::support::Output;

fn orphans(terraform: &Workspace, arguments: &[&str]) -> Output {
    terraform.write("empty", "").steady(&[&["orphans", "--cloud", "sandbox"], arguments].concat())
}

#[track_caller]
fn imported_ids(found: &Output) -> Vec<String> {
    assert_eq!(found.code, Some(2), "{found}");
    let ids = found.stdout.lines().filter_map(|line| line.strip_prefix("  id = "));
    ids.map(|id| id.trim_matches('"').to_owned()).collect()
}

#[test]
fn deposed_objects_and_pending_keys_count_as_held() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&server("public_address = true\nlifecycle { create_before_destroy = true }")).apply();
    cloud.on("POST /servers$", json!({ "reply": { "status": 503, "when": "after" } }));
    terraform.run(&["apply", "-auto-approve", "-replace", WEB]).failed();
    assert_eq!((terraform.instances().len(), cloud.made(Kind::Server).len()), (2, 2));

    cloud.forget_requests();
    assert_eq!(orphans(&terraform, &["terraform.tfstate"]).succeeded().stdout, "");
    // A server's own address comes with it, attached or not.
    let mut found = imported_ids(&orphans(&terraform, &["empty"]));
    found.sort();
    assert_eq!(found, Vec::from_iter(BTreeSet::from_iter(cloud.ids(Kind::Server))));
    assert_eq!(cloud.writes(), Vec::<Value>::new());
}

#[test]
fn it_tells_workspaces_apart_by_state_and_by_owner_and_ignores_what_has_no_stamp() {
    let cloud = Cloud::stock();
    cloud.boot("by-hand", &json!([]));
    let [red, blue] = ["red", "blue"].map(|owner| {
        let terraform = cloud.terraform();
        terraform.provider(&format!("cloud = \"sandbox\"\nowner = {owner:?}")).config(ADDRESS).apply();
        terraform
    });
    // A data source only looks at an object.
    red.config(&format!("{ADDRESS}\ndata \"steady_address\" \"blue\" {{ id = {:?} }}", blue.id(SPARE))).refresh();
    assert_eq!(imported_ids(&orphans(&red, &["terraform.tfstate"])), [blue.id(SPARE)]);
    assert_eq!(imported_ids(&orphans(&red, &["--owner", "red", "empty"])), [red.id(SPARE)]);
    orphans(&red, &["--owner", "red", "terraform.tfstate"]).succeeded().never_says(&["Warning"]);
    orphans(&red, &["--owner", "rde", "terraform.tfstate"]).says(&["nothing in this project has the owner \"rde\""]);

    red.write("from windows", &format!("\u{feff}{}", blue.read("terraform.tfstate").replace('\n', "\r\n")));
    orphans(&red, &["terraform.tfstate", "from windows"]).succeeded();
    orphans(&red, &["--owner", "not a label", "empty"]).failed().says(&["--owner"]);
}

#[test]
fn an_odd_name_stays_text_in_the_import_blocks() {
    let cloud = Cloud::stock();
    let stamp = json!(["steady:00000000-0000-4000-8000-000000000000"]);
    let id = cloud.boot("9 \"${file(\"x\")}\" %{ é */ \\", &stamp);
    let terraform = cloud.terraform();
    cloud.on("GET /servers/detail", json!({ "edit": { "set": { "/servers/0/name": "9 ${x}\r\n}\nimport {" } } }));
    let found = orphans(&terraform, &["empty"]);
    assert_eq!(imported_ids(&found), [id]);
    terraform.config(&found.stdout).run(&["plan", "-generate-config-out=found.tf"]).succeeded().says(&["1 to import"]);
}

#[test]
fn a_bad_state_file_or_a_failed_listing_is_an_error_and_never_a_finding() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    let deep = format!(r#"{{"version":4,"resources":[{{"instances":[{{"attributes":{}"#, "[".repeat(100_000));
    for (contents, cause) in [
        (&br#"{"version": 4, "resources": ["#[..], "EOF"),
        (br#"{"format_version": "1.0", "values": {}}"#, "terraform state pull"),
        (br#"{"version": 3, "modules": []}"#, "format 3"),
        (br#"{"encrypted_data": "AA==", "encryption_version": "v0"}"#, "terraform state pull"),
        (b"\xff\xfe{", "UTF-8 or UTF-16"),
        (deep.as_bytes(), "recursion limit"),
    ] {
        fs::write(terraform.path("bad.tfstate"), contents).unwrap();
        orphans(&terraform, &["empty", "bad.tfstate"]).failed().says(&["bad.tfstate", cause]);
    }
    orphans(&terraform, &["missing.tfstate"]).failed().says(&["missing.tfstate"]);
    orphans(&terraform, &[]).failed().says(&["STATE"]);
    assert_eq!(cloud.requests(""), Vec::<Value>::new());

    cloud.on(r"GET /floatingips\?", reply(500));
    assert_eq!(orphans(&terraform, &["empty"]).failed().says(&["answered 500"]).stdout, "");
}
