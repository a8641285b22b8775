//! Reading what exists.

use super::{instant, web};

#[test]
fn a_lookup_that_finds_none_or_several_says_so() {
    let cloud = instant();
    let terraform = cloud.terraform();
    let lookups = r#"
data "steady_server" "twins" {
  name       = "${local.prefix}-web"
  depends_on = [steady_server.web]
}
data "steady_address" "none" {
  ip         = "198.18.9.9"
  depends_on = [steady_server.web]
}
data "steady_flavor" "neither" { depends_on = [steady_server.web] }
"#;
    let refused = terraform.config(&(web("count = 2") + lookups)).apply_fails();
    refused.says(&["more than one server", &terraform.id("steady_server.web[1]"), "198.18.9.9", "Set `id` or `name`"]);
}

#[test]
fn a_lookup_sees_what_another_provider_did_after_an_earlier_one() {
    let cloud = instant();
    let terraform = cloud.terraform();
    let lookups = r#"
provider "steady" {
  alias = "other"
  cloud = "sandbox"
}

data "steady_servers" "before" { depends_on = [steady_server.web] }
data "steady_server" "before" { id = steady_server.web[7].id }

resource "steady_address" "late" {
  provider   = steady.other
  server_id  = steady_server.web[7].id
  depends_on = [data.steady_servers.before, data.steady_server.before]
}

data "steady_server" "after" { id = steady_address.late.server_id }
data "steady_servers" "after" {
  name       = data.steady_server.after.name
  depends_on = [steady_address.late]
}
"#;
    terraform.config(&(web("count = 8\nname = \"web-${count.index}\"") + lookups)).apply();
    let ip = &terraform.attributes("steady_address.late")["ip"];
    assert_eq!(&terraform.attributes("data.steady_server.after")["public_ip"], ip);
    assert_eq!(&terraform.attributes("data.steady_servers.after")["servers"][0]["public_ip"], ip);
}

mod any_cloud {
    use serde_json::json;

    use crate::day_two::{WEB, server, web};
    use crate::support::{Cloud, list};

    const LOOKUPS: &str = r#"
data "steady_flavor" "it" { name = local.flavor }
data "steady_image" "it" { name = local.image }
data "steady_network" "it" { name = local.public_network }

resource "steady_address" "on" {
  network   = data.steady_network.it.id
  server_id = steady_server.web.id
}
resource "steady_address" "off" { network = local.public_network }

data "steady_server" "it" {
  name       = steady_server.web.name
  depends_on = [steady_address.on]
}
data "steady_servers" "tagged" {
  tags       = [local.prefix]
  depends_on = [steady_server.web, steady_server.longer]
}
data "steady_address" "it" { ip = steady_address.on.ip }
data "steady_addresses" "free" {
  unattached = true
  depends_on = [steady_address.on, steady_address.off]
}
"#;

    #[test]
    fn each_data_source_shows_what_the_resources_show() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        let arguments = r#"name = "${local.prefix} (a+b)"
            flavor = data.steady_flavor.it.id
            image = data.steady_image.it.id
            tags = [local.prefix]"#;
        terraform
            .config(&(web(arguments) + &server("longer", r#"name = "${local.prefix} (a+b) 2""#) + LOOKUPS))
            .apply();
        terraform.assert_settled();

        let (made, found) = (terraform.attributes(WEB), terraform.attributes("data.steady_server.it"));
        for attribute in
            ["id", "flavor_id", "image_id", "private_ip", "interfaces", "tags", "security_groups", "status"]
        {
            assert_eq!(found[attribute], made[attribute], "{attribute}");
        }
        let address = terraform.attributes("data.steady_address.it");
        assert_eq!((&address["server_id"], &address["ip"]), (&made["id"], &found["public_ip"]));
        let ids =
            |name, key| Vec::from_iter(list(&terraform.attributes(name)[key]).iter().map(|row| row["id"].clone()));
        assert_eq!(ids("data.steady_servers.tagged", "servers"), [made["id"].clone()]);
        let free = ids("data.steady_addresses.free", "addresses");
        assert!(free.contains(&json!(terraform.id("steady_address.off"))) && !free.contains(&address["id"]));
        assert_eq!(terraform.attributes("data.steady_network.it")["external"], true);
    }
}
