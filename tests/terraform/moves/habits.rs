//! Rewrites the configuration in `habits/`, and checks that it makes what the old provider would have made.

mod any_cloud {
    use std::fs;
    use std::path::Path;

    use serde_json::{Value, json};

    use crate::support::{Cloud, Kind, Service, list, text};

    #[test]
    fn a_rewritten_configuration_keeps_its_meaning() {
        let cloud = Cloud::any();
        let mut terraform = cloud.terraform();
        let habits = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/terraform/moves/habits");
        for name in ["main.tf", "inventory.tpl", "node/main.tf", "addresses/main.tf"] {
            fs::create_dir_all(terraform.path(name).parent().unwrap()).unwrap();
            fs::copy(habits.join(name), terraform.path(name)).unwrap();
        }
        fs::remove_file(terraform.path("versions.tf")).unwrap();
        let Cloud { prefix, flavor, image, public_network, .. } = &cloud;
        for (name, value) in
            [("prefix", prefix), ("flavor", flavor), ("image", image), ("public_network", public_network)]
        {
            terraform.env(&format!("TF_VAR_{name}"), value);
        }
        let folder = terraform.path("");
        terraform.steady(&["migrate", "--write", folder.to_str().unwrap()]).succeeded().says(&["15 of 15"]);
        terraform.run(&["get"]).succeeded();
        terraform.apply();
        terraform.assert_no_changes();

        let named =
            |kind, suffix| cloud.made(kind).into_iter().find(|each| each["name"] == cloud.name(suffix)).unwrap();
        let rules = list(&named(Kind::SecurityGroup, "web")["security_group_rules"]);
        let mut ports = Vec::from_iter(
            rules.iter().map(|rule| json!([rule["port_range_min"], rule["port_range_max"]]).to_string()),
        );
        ports.sort();
        assert_eq!(ports, ["[22,22]", "[8,null]", "[null,null]"], "a 0 is left out");
        let port = named(Kind::Port, "extra");
        assert_eq!(list(&port["security_groups"]).len(), 1, "an empty list is left out, which gives `default`");

        let id = text(&named(Kind::Server, "node")["id"]);
        let own = list(&cloud.api.get(Service::Network, &format!("/ports?device_id={id}"))["ports"]);
        let first = own.iter().find(|each| each["id"] != port["id"]).unwrap();
        let address =
            &cloud.api.get(Service::Network, &format!("/floatingips?port_id={}", text(&first["id"])))["floatingips"][0];
        let facts = [&first["fixed_ips"][0]["ip_address"], &port["mac_address"], &address["floating_ip_address"]];
        assert_eq!(terraform.output("inventory"), format!("{} {}\n", cloud.name("node"), facts.map(text).join(" ")));
        assert_eq!(terraform.output("extra_ips"), json!(["10.77.0.7"]));
        assert_eq!(terraform.output("has_private_key"), true);

        let volumes = cloud.made(Kind::Volume);
        assert_eq!(volumes.len(), 2);
        terraform.destroy();
        let left = Vec::from_iter(volumes.iter().filter_map(|each| cloud.find(Kind::Volume, &text(&each["id"]))));
        let sizes = Vec::from_iter(left.iter().map(|each| each["size"].clone()));
        assert_eq!(sizes, [Value::from(1)], "the boot volume outlives its server");
        cloud.remove(Kind::Volume, &text(&left[0]["id"]));
    }
}
