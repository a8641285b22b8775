//! Moves that carry what only the old state knows: a private key, a credential's secret, and which disks are a server's.

mod any_cloud {
    use serde_json::json;

    use crate::day_two::web;
    use crate::key_pairs::PUBLIC_KEYS;
    use crate::moves::{moved, old_state::OldState};
    use crate::support::{Cli, Cloud, Kind, Service, list, text};

    #[test]
    fn a_generated_key_and_a_credential_keep_their_secrets() {
        let cloud = Cloud::any();
        let (mut old, name) = (OldState::new(&cloud), cloud.name("it"));
        old.make(Service::Compute, "/os-keypairs", "keypair", json!({ "name": name, "public_key": PUBLIC_KEYS[0] }));
        old.record_one("compute_keypair_v2.it", json!({ "id": name, "private_key": "the key" }));
        let id =
            old.make(Service::Identity, "/application_credentials", "application_credential", json!({ "name": name }));
        old.record_one("identity_application_credential_v3.it", json!({ "id": id, "secret": "the secret" }));

        let config = format!(
            "resource \"steady_key_pair\" \"it\" {{\nname = {name:?}\ngenerate = true\n}}\n\
             resource \"steady_application_credential\" \"it\" {{ name = {name:?} }}\n"
        ) + &moved("compute_keypair_v2.it", "key_pair.it")
            + &moved("identity_application_credential_v3.it", "application_credential.it");
        let terraform = old.workspace(Cli::Terraform);
        let rotated =
            config.replace(&format!("{{ name = {name:?} }}"), &format!("{{\nname = {name:?}\nsecret = \"new\"\n}}"));
        terraform.config(&rotated).plan_fails().says(&["`secret` would replace"]).never_says(&["the secret"]);
        terraform.config(&config).apply().says(&["0 added", "0 destroyed"]);
        assert_eq!(terraform.attributes("steady_key_pair.it")["private_key"], "the key");
        assert_eq!(terraform.attributes("steady_application_credential.it")["secret"], "the secret");
        assert!(cloud.find(Kind::Credential, &text(&id)).is_some());
        terraform.assert_no_changes();
    }

    #[test]
    fn the_blank_volumes_that_nova_made_become_the_servers_volumes() {
        let cloud = Cloud::any();
        let mut old = OldState::new(&cloud);
        let blank = |size, deletes| {
            json!({
                "source_type": "blank", "destination_type": "volume", "boot_index": -1, "volume_size": size,
                "delete_on_termination": deletes,
            })
        };
        let root =
            json!({ "source_type": "image", "destination_type": "local", "boot_index": 0, "uuid": cloud.image_id() });
        let disks = json!([root, blank(2, true), blank(1, false)]);
        let id = cloud.add_server("web", json!({ "block_device_mapping_v2": disks }));
        cloud.await_status(&id, "ACTIVE");
        old.record_one("compute_instance_v2.web", json!({ "id": id, "block_device": disks }));

        let terraform = old.workspace(Cli::Terraform);
        let config = |volumes: &str| web(volumes) + &moved("compute_instance_v2.web", "server.web");
        for wrong in ["", "volumes = [{ size = 2 }, { size = 1 }]"] {
            terraform.config(&config(wrong)).plan_fails().says(&["{ size = 1, delete_on_termination = false }"]);
        }
        terraform.config(&config("volumes = [{ size = 2 }, { size = 1, delete_on_termination = false }]")).apply();
        terraform.assert_no_changes();
        let held = list(&terraform.attributes("steady_server.web")["attached_volumes"]);
        terraform.destroy();
        assert_eq!(cloud.find(Kind::Volume, &text(&held[0]["id"])), None);
        assert_eq!(cloud.find(Kind::Volume, &text(&held[1]["id"])).unwrap()["size"], 1);
        cloud.remove(Kind::Volume, &text(&held[1]["id"]));
    }
}
