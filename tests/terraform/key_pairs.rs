//! Generated keys, several keys in one key pair, and names with `@` and `.`.

use serde_json::json;

use crate::support::{Cloud, Kind, text};

pub const PUBLIC_KEYS: [&str; 2] = [
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGVlZWVlZWVlZWVlZWVlZWVlZWVlZWVlZWVlZWVlZWVl",
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIP09CE/FwNMzQW/DC/kc/iMQVPYxBJX+J8e1odqzE8QQ",
];
const IT: &str = "steady_key_pair.it";

fn key_pair(arguments: &str) -> String {
    format!("resource \"steady_key_pair\" \"it\" {{\nname = \"${{local.prefix}}-me@example.com\"\n{arguments}\n}}\n")
}

#[test]
fn a_private_key_outlasts_a_lost_reply() {
    let cloud = Cloud::stock();
    cloud.on("POST /os-keypairs$", json!({ "drop": "after" }));
    let terraform = cloud.terraform();
    terraform.config(&key_pair("generate = true")).apply();
    let private = ssh_key::PrivateKey::from_openssh(text(&terraform.attributes(IT)["private_key"])).unwrap();
    assert!(text(&cloud.made(Kind::KeyPair)[0]["public_key"]).starts_with(&private.public_key().to_openssh().unwrap()));
}

#[test]
fn mistakes_are_refused_at_plan_time() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&key_pair("")).plan_fails().says(&["Set `public_key`, or `generate = true`"]);
    terraform
        .config(&key_pair(&format!("generate = true\npublic_key = {:?}", PUBLIC_KEYS[0])))
        .plan_fails()
        .says(&["not both"]);
    terraform
        .config(&key_pair(&format!("public_key = \"{}\\noops\"", PUBLIC_KEYS[0])))
        .plan_fails()
        .says(&["key 2 is not one"]);
    terraform.config(&key_pair("public_key = \"ssh-rsa AAAAB3NzaC1yc2EAAAA\"")).run(&["validate"]).succeeded();
    terraform.plan_fails().points_at("public_key").says(&["has lost or gained characters"]);
    cloud.set(json!({ "nova_max_version": "2.91" }));
    terraform.config(&key_pair("generate = true")).plan_fails().points_at("name").says(&["2.92"]);
}

mod any_cloud {
    use super::*;
    use crate::support::{Cli, Workspace};

    #[test]
    fn a_generated_key_matches_what_the_cloud_holds_and_shows_in_no_log() {
        let cloud = Cloud::any();
        for cli in Cli::BOTH {
            let mut workspace = Workspace::new(&cloud, cli);
            workspace.env("TF_LOG", "trace").config(&key_pair("generate = true"));
            let applied = workspace.apply();
            let private = text(&workspace.attributes(IT)["private_key"]);
            let public = ssh_key::PrivateKey::from_openssh(&private).unwrap().public_key().to_openssh().unwrap();
            assert!(text(&cloud.made(Kind::KeyPair)[0]["public_key"]).starts_with(&public));
            let secret_lines = Vec::from_iter(private.lines().filter(|line| !line.starts_with('-') && line.len() > 40));
            applied.says(&["os-keypairs"]).never_says(&secret_lines);
            workspace.run(&["plan", "-detailed-exitcode"]).succeeded().never_says(&secret_lines);

            workspace.apply_in_place(&key_pair(&format!("public_key = {public:?}")));
            assert_eq!(workspace.attributes(IT)["private_key"], private);
            workspace.run(&["destroy", "-auto-approve"]).succeeded().never_says(&secret_lines);
        }
    }

    #[test]
    fn several_keys_reach_the_cloud_however_their_file_was_saved() {
        let cloud = Cloud::any();
        let (terraform, [one, other]) = (cloud.terraform(), PUBLIC_KEYS);
        terraform.write("keys", &format!("\u{feff}# the team\r\n{one}\r\n\r\n{other} two\r\n"));
        terraform.config(&key_pair("public_key = file(\"keys\")")).apply();
        let held = text(&cloud.made(Kind::KeyPair)[0]["public_key"]);
        let lines = Vec::from_iter(held.split('\n'));
        assert!(lines.len() == 2 && lines[0].starts_with(one) && lines[1] == format!("{other} two"), "{held}");
        terraform.assert_no_changes();

        let heir = cloud.terraform();
        heir.config(&key_pair(&format!("public_key = \"{one}\\n{other} two\""))).import(IT, &terraform.id(IT));
        heir.assert_no_changes();
        assert_eq!(terraform.write("keys", one).plan(), [format!("replace {IT}")]);
        assert_eq!(terraform.config(&key_pair("generate = true")).plan(), [format!("replace {IT}")]);
    }
}
