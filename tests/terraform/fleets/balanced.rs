//! A fleet behind a load balancer.

use super::*;

const POOL: &str = "load_balancer {; pool_id = steady_lb_monitor.web.pool_id; port = 80; drain_time = \"1s\"; }";

const BALANCER: &str = r#"
data "steady_network" "it" {
  name = local.network
}
resource "steady_load_balancer" "web" {
  name       = "${local.prefix}-web"
  network_id = data.steady_network.it.id
}
resource "steady_lb_listener" "web" {
  load_balancer_id = steady_load_balancer.web.id
  protocol         = "HTTP"
  port             = 80
}
resource "steady_lb_pool" "web" {
  listener_id = steady_lb_listener.web.id
  protocol    = "HTTP"
}
resource "steady_lb_monitor" "web" {
  pool_id = steady_lb_pool.web.id
  type    = "HTTP"
}
"#;

fn balanced<'a>(cloud: &'a Cloud, size: usize, more: &str) -> (Workspace<'a>, String) {
    let terraform = cloud.terraform();
    terraform.write("balancer.tf", BALANCER).config(&fleet(size, &format!("{POOL}; {more}"))).apply();
    let members = format!("/pools/{}/members", terraform.id("steady_lb_pool.web"));
    (terraform, members)
}

fn in_pool(cloud: &Cloud, path: &str) -> Vec<Value> {
    list(&cloud.api.get(Service::LoadBalancer, path)["members"])
}

#[track_caller]
fn assert_pool_is_the_fleet(cloud: &Cloud, terraform: &Workspace, path: &str) {
    let members = in_pool(cloud, path);
    assert!(members.iter().all(|member| member["weight"] == 1 && member["protocol_port"] == 80), "{members:?}");
    let ips = BTreeSet::from_iter(members.iter().map(|member| text(&member["address"])));
    assert_eq!(ips, each(terraform, "private_ip").into_iter().collect());
}

#[test]
fn a_successor_that_stays_unhealthy_is_removed_and_gets_no_address() {
    let cloud = Cloud::stock();
    let (terraform, path) = balanced(&cloud, 2, PUBLIC);
    let before = each(&terraform, "id");
    cloud.set(json!({ "failing_members": ["*"] }));
    cloud.forget_requests();
    let new = fleet(2, &format!("{POOL}; {PUBLIC}; user_data = \"new!\"; timeouts {{ update = \"3s\" }}"));
    terraform.config(&new).apply_fails().says(&["health check", "Last seen: ERROR", "The old server stays"]);
    assert_whole(&cloud, &terraform, 2);
    assert_eq!(each(&terraform, "id"), before);
    assert_pool_is_the_fleet(&cloud, &terraform, &path);
    assert!(cloud.requests("PUT .*/floatingips/").is_empty());
}

#[test]
fn the_pool_follows_a_shrink_a_repair_a_resize_and_the_block_and_keeps_a_strangers_member() {
    let cloud = Cloud::stock();
    let (terraform, path) = balanced(&cloud, 3, "");
    cloud.remove(Kind::Server, &each(&terraform, "id")[0]);
    let resized = format!("{POOL}; flavor = local.bigger_flavor; rollout {{ max_unavailable = 1 }}");
    terraform.config(&fleet(2, &resized)).apply();
    assert_pool_is_the_fleet(&cloud, &terraform, &path);

    cloud.api.post(Service::LoadBalancer, &path, json!({ "member": { "address": "192.0.2.9", "protocol_port": 80 } }));
    terraform.assert_no_changes();
    terraform.config(&fleet(2, "flavor = local.bigger_flavor")).apply();
    assert_eq!(Vec::from_iter(in_pool(&cloud, &path).iter().map(|member| text(&member["address"]))), ["192.0.2.9"]);
    terraform.assert_no_changes();
}

#[test]
fn a_roll_that_is_killed_between_the_pools_changes_goes_on_or_back() {
    for (method, is_reverted) in [("POST", false), ("PUT", true), ("DELETE", false)] {
        let cloud = Cloud::stock();
        let (killed, path) = balanced(&cloud, 2, "");
        killed.config(&fleet(2, &format!("{POOL}; user_data = \"new!\"")));
        signal_at(&cloud, &killed, "KILL", json!({ "method": method, "path": "/members", "hang": "after" }));
        let next = killed.elsewhere();
        if is_reverted {
            next.config(&fleet(2, POOL));
        }
        next.write("balancer.tf", BALANCER).apply();
        assert_whole(&cloud, &next, 2);
        assert_pool_is_the_fleet(&cloud, &next, &path);
        assert_eq!(cloud.requests(SERVER_CREATES).len(), if is_reverted { 1 } else { 2 });
    }
}

#[test]
fn a_new_port_that_comes_with_a_roll_never_thins_the_pool() {
    let cloud = Cloud::stock();
    let (terraform, path) = balanced(&cloud, 3, "");
    let moved = format!("{}; user_data = \"new!\"", POOL.replace("80", "8080"));
    let serving = || in_pool(&cloud, &path).iter().filter(|member| member["weight"] != 0).count();
    let seen = watching(serving, || {
        terraform.config(&fleet(3, &format!("{moved}; metadata = {{ fail_build = \"no\" }}"))).apply_fails();
        terraform.config(&fleet(3, &moved)).apply();
    });
    assert_eq!(seen.iter().min(), Some(&3));
    assert_eq!(Vec::from_iter(in_pool(&cloud, &path).iter().map(|member| member["protocol_port"].clone())), [8080; 3]);
}

#[test]
fn repeating_a_roll_that_leaves_a_member_unhealthy_takes_out_no_other() {
    let cloud = Cloud::stock();
    let (terraform, _) = balanced(&cloud, 2, "");
    let second = server(&cloud, &each(&terraform, "id")[1]);
    cloud.set(json!({ "failing_members": [each(&terraform, "private_ip")[0]] }));
    let resized = "flavor = local.bigger_flavor; rollout { max_unavailable = 1 }; timeouts { update = \"8s\" }";
    for _ in 0..2 {
        terraform.config(&fleet(2, &format!("{POOL}; {resized}"))).apply_fails().says(&["health check"]);
    }
    assert_eq!(server(&cloud, &text(&second["id"]))["flavor"], second["flavor"]);
}

#[test]
fn the_plan_warns_of_a_replaced_pool_and_of_new_interfaces() {
    let cloud = Cloud::stock();
    let (terraform, _) = balanced(&cloud, 1, "");
    terraform.config(&fleet(1, POOL).replace("local.network", "local.public_network"));
    terraform.run(&["plan"]).succeeded().says(&["interfaces at once"]);
    terraform.config(&fleet(1, POOL)).write("balancer.tf", &BALANCER.replace("= 80", "= 81"));
    terraform.run(&["plan"]).succeeded().says(&["A fleet has members in the pool"]);
}

#[test]
fn a_roll_with_no_surge_fails_each_time_while_its_member_stays_unhealthy() {
    let cloud = Cloud::stock();
    let (terraform, path) = balanced(&cloud, 1, "");
    cloud.set(json!({ "failing_members": ["*"] }));
    let rollout = "rollout {; max_surge = 0; max_unavailable = 1; }; timeouts { update = \"3s\" }";
    terraform.config(&fleet(1, &format!("{POOL}; user_data = \"new!\"; {rollout}")));
    for _ in 0..2 {
        terraform.apply_fails().says(&["health check", "port 80, healthy"]);
    }
    assert_eq!(in_pool(&cloud, &path), Vec::<Value>::new());
}

#[test]
fn a_shrink_keeps_the_member_that_serves_until_the_one_that_stays_is_rebuilt() {
    let cloud = Cloud::stock();
    let (terraform, path) = balanced(&cloud, 2, "");
    let (before, ips) = (each(&terraform, "id"), each(&terraform, "private_ip"));
    cloud.remove(Kind::Server, &before[0]);
    terraform.config(&fleet(1, &format!("{POOL}; metadata = {{ fail_build = \"no\" }}"))).apply_fails();
    assert_eq!(server(&cloud, &before[1])["status"], "ACTIVE");
    assert_eq!(Vec::from_iter(in_pool(&cloud, &path).iter().map(|member| text(&member["address"]))), ips[1..]);
    cloud.set(json!({ "failing_members": ["*"] }));
    terraform
        .config(&fleet(1, &format!("{POOL}; timeouts {{ update = \"3s\" }}")))
        .apply_fails()
        .says(&["health check"]);
    assert_eq!(server(&cloud, &before[1])["status"], "ACTIVE");
    cloud.set(json!({ "failing_members": [] }));
    terraform.config(&fleet(1, POOL)).apply();
    assert_whole(&cloud, &terraform, 1);
    assert_pool_is_the_fleet(&cloud, &terraform, &path);
}

#[test]
fn a_drain_may_take_longer_than_a_delete() {
    let cloud = Cloud::stock();
    let (terraform, path) = balanced(&cloud, 1, "");
    terraform.config(&fleet(0, &format!("{}; timeouts {{ delete = \"9s\" }}", POOL.replace("1s", "10s")))).apply();
    assert_eq!((in_pool(&cloud, &path), cloud.made(Kind::Server)), (Vec::new(), Vec::new()));
}

#[test]
fn pool_members_that_a_killed_run_added_are_orphans_while_no_state_names_their_pool() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.write("balancer.tf", BALANCER).config(&fleet(1, "")).apply();
    terraform.config(&fleet(1, POOL));
    signal_at(&cloud, &terraform, "KILL", json!({ "method": "POST", "path": "/members", "hang": "after" }));
    let found = terraform.steady(&["orphans", "--cloud", "sandbox", "terraform.tfstate"]);
    assert_eq!(found.says(&["to = steady_lb_member.", "Orphans: 1."]).code, Some(2));
}

mod any_cloud {
    use super::*;

    #[test]
    fn a_count_in_a_pool_becomes_a_fleet_only_if_its_pool_members_are_kept() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        let server = fleet(1, "name = \"${local.prefix}-web-0\"").replace("steady_fleet", "steady_server");
        let member = "pool_id = steady_lb_pool.web.id\naddress = steady_server.web.private_ip\nport = 80";
        let old = format!("{}resource \"steady_lb_member\" \"web\" {{\n{member}\n}}", server.replace("size = 1", ""));
        terraform.write("balancer.tf", BALANCER).config(&old).apply();
        let path = format!("/pools/{}/members", terraform.id("steady_lb_pool.web"));
        let before = in_pool(&cloud, &path)[0]["id"].take();

        let new = imports::import(&cloud.name("web")) + &fleet(1, POOL);
        terraform.config(&new).plan_fails().says(&["This plan deletes the `steady_lb_member`"]);
        terraform.config(&(new + "removed {\nfrom = steady_lb_member.web\nlifecycle { destroy = false }\n}")).apply();
        assert_eq!(in_pool(&cloud, &path)[0]["id"], before);
        assert_pool_is_the_fleet(&cloud, &terraform, &path);
        terraform.destroy();
        cloud.assert_nothing_is_left();
    }

    #[test]
    fn the_layout_that_the_warning_names_replaces_nothing_and_lets_the_listener_and_the_pool_be_replaced() {
        let cloud = Cloud::any();
        let (terraform, _) = balanced(&cloud, 1, "");
        let pool = "load_balancer_id = steady_load_balancer.web.id\nlifecycle { create_before_destroy = true }";
        let loose = BALANCER
            .replace("listener_id = steady_lb_listener.web.id", pool)
            .replace("= 80", "= 80\ndefault_pool_id = steady_lb_pool.web.id");
        terraform.write("balancer.tf", &loose).assert_no_changes();
        terraform.apply();
        let changed = loose.replace("= 80", "= 81").replace("protocol    = \"HTTP\"", "protocol = \"PROXY\"");
        terraform.write("balancer.tf", &changed).apply();
        let id = terraform.id("steady_lb_pool.web");
        let pool = cloud.api.get(Service::LoadBalancer, &format!("/pools/{id}"))["pool"].take();
        assert_eq!(pool["protocol"], "PROXY");
        assert_eq!(pool["healthmonitor_id"], terraform.id("steady_lb_monitor.web"));
        assert_eq!(pool["listeners"][0]["id"], terraform.id("steady_lb_listener.web"));
        assert_pool_is_the_fleet(&cloud, &terraform, &format!("/pools/{id}/members"));
        terraform.destroy();
        cloud.assert_nothing_is_left();
    }

    #[test]
    fn ten_members_roll_to_a_new_image_with_ten_always_in_the_pool_and_a_failed_roll_leaves_all_ten() {
        let cloud = Cloud::any();
        let (terraform, path) = balanced(&cloud, 10, PUBLIC);
        let (first, ips) = (ids(&cloud, Kind::Server), each(&terraform, "public_ip"));
        let serves = |member: &&Value| member["weight"] != 0 && member["operating_status"] == "ONLINE";
        let look = || (in_pool(&cloud, &path).iter().filter(serves).count(), cloud.made(Kind::Server).len());
        eventually("all are healthy", || look().0 == 10);

        let image = std::env::var("STEADY_TEST_OTHER_IMAGE").unwrap_or("debian-12".into());
        let rolled = format!("{POOL}; {PUBLIC}; image = {image:?}");
        let failing = format!("{rolled}; user_data = \"new!\"; metadata = {{ fail_build = \"no\" }}");
        let mut second = BTreeSet::new();
        let seen = watching(look, || {
            terraform.config(&fleet(10, &rolled)).apply();
            second = ids(&cloud, Kind::Server);
            terraform.config(&fleet(10, &failing)).apply_fails().says(&["The roll has stopped"]);
        });
        let (serving, servers): (Vec<_>, Vec<_>) = seen.into_iter().unzip();
        assert_eq!((serving.iter().min(), servers.iter().max()), (Some(&10), Some(&11)));
        assert!(first.is_disjoint(&second) && second == ids(&cloud, Kind::Server));
        assert_whole(&cloud, &terraform, 10);
        assert_eq!(each(&terraform, "public_ip"), ips);
        assert_pool_is_the_fleet(&cloud, &terraform, &path);
        terraform.destroy();
        cloud.assert_nothing_is_left();
    }
}
