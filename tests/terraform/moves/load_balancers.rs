//! The seven types of a load balancer, from the old configuration and state to an empty plan.

const BEFORE: &str = r#"
resource "openstack_lb_loadbalancer_v2" "it" {
  name          = "${local.prefix}-it"
  vip_subnet_id = SUBNET
}
resource "openstack_networking_floatingip_v2" "it" {
  pool    = local.public_network
  port_id = openstack_lb_loadbalancer_v2.it.vip_port_id
}
resource "openstack_lb_listener_v2" "it" {
  loadbalancer_id  = openstack_lb_loadbalancer_v2.it.id
  protocol         = "HTTP"
  protocol_port    = 80
  connection_limit = -1
}
resource "openstack_lb_pool_v2" "it" {
  listener_id    = openstack_lb_listener_v2.it.id
  protocol       = "HTTP"
  lb_method      = "LEAST_CONNECTIONS"
  tls_enabled    = true
  alpn_protocols = ["http/1.1", "h2"]
  persistence {
    type        = "APP_COOKIE"
    cookie_name = "session"
  }
}
resource "openstack_lb_monitor_v2" "it" {
  pool_id     = openstack_lb_pool_v2.it.id
  type        = "HTTP"
  delay       = 10
  timeout     = 5
  max_retries = 3
}
resource "openstack_lb_member_v2" "it" {
  pool_id       = openstack_lb_pool_v2.it.id
  address       = "10.0.0.200"
  protocol_port = 8080
  weight        = 0
}
resource "openstack_lb_l7policy_v2" "it" {
  listener_id = openstack_lb_listener_v2.it.id
  action      = "REJECT"
}
resource "openstack_lb_l7rule_v2" "it" {
  l7policy_id  = openstack_lb_l7policy_v2.it.id
  type         = "PATH"
  compare_type = "STARTS_WITH"
  value        = "/admin"
}
output "ids" {
  value = [openstack_lb_member_v2.it.id, openstack_lb_l7rule_v2.it.id, openstack_networking_floatingip_v2.it.port_id]
}
"#;

mod any_cloud {
    use reqwest::Method;
    use serde_json::{Value, json};

    use super::BEFORE;
    use crate::moves::old_state::OldState;
    use crate::support::{Cli, Cloud, Kind, Service, text};

    #[test]
    fn a_load_balancer_and_all_its_parts_move_with_no_change() {
        let cloud = Cloud::any();
        let mut old = OldState::new(&cloud);
        let network = old.id_of(Service::Network, "networks", &cloud.network);
        let subnet = cloud.find(Kind::Network, &text(&network)).unwrap()["subnets"][0].take();
        let mut make = |kind: &str, path: &str, key: &str, fields: Value, mut saved: Value| {
            let id = json!(cloud.change_octavia(Method::POST, path, json!({ key: fields })));
            saved["id"] = id.clone();
            old.record_one(&format!("lb_{kind}_v2.it"), saved);
            id
        };
        let fields = json!({ "name": cloud.name("it"), "vip_subnet_id": subnet });
        let balancer = make("loadbalancer", "/loadbalancers", "loadbalancer", fields, json!({}));
        let fields = json!({ "loadbalancer_id": balancer, "protocol": "HTTP", "protocol_port": 80 });
        let listener = make("listener", "/listeners", "listener", fields, json!({}));
        let fields = json!({
            "listener_id": listener, "protocol": "HTTP", "lb_algorithm": "LEAST_CONNECTIONS", "tls_enabled": true,
            "alpn_protocols": ["h2", "http/1.1"], "session_persistence": { "type": "APP_COOKIE", "cookie_name": "session" },
        });
        let pool = make("pool", "/pools", "pool", fields, json!({ "listener_id": listener }));
        let fields = json!({ "pool_id": pool, "type": "HTTP", "delay": 10, "timeout": 5, "max_retries": 3 });
        make("monitor", "/healthmonitors", "healthmonitor", fields, json!({ "pool_id": pool }));
        let fields = json!({ "address": "10.0.0.200", "protocol_port": 8080, "weight": 0 });
        let member =
            make("member", &format!("/pools/{}/members", text(&pool)), "member", fields, json!({ "pool_id": pool }));
        let fields = json!({ "listener_id": listener, "action": "REJECT" });
        let policy = make("l7policy", "/l7policies", "l7policy", fields, json!({}));
        let fields = json!({ "type": "PATH", "compare_type": "STARTS_WITH", "value": "/admin" });
        let path = format!("/l7policies/{}/rules", text(&policy));
        let rule = make("l7rule", &path, "rule", fields, json!({ "l7policy_id": policy }));
        let port = &cloud.find(Kind::LoadBalancer, &text(&balancer)).unwrap()["vip_port_id"];
        old.record_one("networking_floatingip_v2.it", json!({ "id": old.address_on(port), "port_id": port }));

        let terraform = old.workspace(Cli::Terraform);
        terraform.config(&BEFORE.replace("SUBNET", &subnet.to_string()));
        terraform.steady(&["migrate", "--write", terraform.path("").to_str().unwrap()]).succeeded().says(&["8 of 8"]);
        terraform.apply().says(&["0 added, 0 changed, 0 destroyed"]);
        assert_eq!(terraform.output("ids"), json!([member, rule, port]));
        terraform.assert_no_changes();
        terraform.destroy();
        cloud.assert_nothing_is_left();
    }
}
