//! The traps of Octavia's API that the other tests rely on, asked of the sandbox and of a real cloud alike.

mod any_cloud {
    use super::super::*;

    #[track_caller]
    fn assert_refused(cloud: &Cloud, request: &str, body: Value, status: u16, words: &str) {
        let (method, path) = request.split_once(' ').unwrap();
        let body = Some(body).filter(Value::is_object);
        let (answered, reply) = cloud.api.call(method.parse().unwrap(), Service::LoadBalancer, path, body);
        assert!(answered == status && reply.to_string().contains(words), "{request} gave {answered}: {reply}");
    }

    #[test]
    fn octavia_has_the_traps_that_the_sandbox_has() {
        let cloud = Cloud::any();
        let post = |path: &str, body| cloud.change_octavia(Method::POST, path, body);
        let balancer = json!({ "vip_network_id": cloud.network_id(&cloud.network), "tags": [cloud.prefix] });
        let id = post("/loadbalancers", json!({ "loadbalancer": balancer }));
        let (own, balancer) = (format!("/loadbalancers/{id}"), cloud.octavia(&format!("/loadbalancers/{id}")));
        let port = text(&balancer["vip_port_id"]);
        assert_eq!(cloud.find(Kind::Port, &port).unwrap()["device_id"], format!("lb-{id}"));
        let rival = json!({ "vip_subnet_id": balancer["vip_subnet_id"], "vip_address": balancer["vip_address"] });
        assert_refused(&cloud, "POST /loadbalancers", json!({ "loadbalancer": rival }), 500, "neutron port");

        let page = cloud.api.get(Service::LoadBalancer, &format!("/loadbalancers?limit=1&tags={}", cloud.prefix));
        assert!(text(&page["loadbalancers_links"][0]["href"]).ends_with(&format!("?limit=1&marker={id}")));
        assert_refused(&cloud, "GET /loadbalancers?colour=red", Value::Null, 400, "invalid");

        let listener = json!({ "listener": { "loadbalancer_id": id, "protocol": "HTTP", "protocol_port": 80 } });
        let pool = json!({ "listener_id": post("/listeners", listener.clone()), "protocol": "HTTP", "lb_algorithm": "SOURCE_IP" });
        assert_refused(&cloud, "POST /listeners", listener.clone(), 409, "Another Listener");
        let members = format!("/pools/{}/members", post("/pools", json!({ "pool": pool })));
        assert_refused(&cloud, "POST /pools", json!({ "pool": pool }), 409, "already has a default pool");

        let at = |port: u16| json!({ "address": "192.0.2.1", "protocol_port": port });
        let first = post(
            &members,
            json!({ "member": { "address": "192.0.2.1", "protocol_port": 1, "name": "a", "weight": 5 } }),
        );
        assert_refused(&cloud, &format!("PUT {members}"), json!({ "members": [at(2), at(2)] }), 409, "Another member");
        cloud.change_octavia(Method::PUT, &format!("{members}?additive_only=true"), json!({ "members": [at(2)] }));
        assert_eq!(list(&cloud.octavia(&members)).len(), 2);
        cloud.change_octavia(Method::PUT, &members, json!({ "members": [at(1)] }));
        let left =
            Vec::from_iter(list(&cloud.octavia(&members)).iter().map(|it| json!([it["id"], it["name"], it["weight"]])));
        assert_eq!(left, [json!([first, "a", 1])]);

        assert_refused(&cloud, &format!("DELETE {own}"), Value::Null, 400, "it has children");
        cloud.change_octavia(Method::DELETE, &format!("{own}?cascade=true"), Value::Null);
        assert_refused(&cloud, &format!("GET {own}"), Value::Null, 404, "faultstring");
        assert_refused(&cloud, &format!("GET {members}"), Value::Null, 404, "description");
        assert_refused(&cloud, "POST /listeners", listener, 409, "immutable");
        assert_eq!(cloud.find(Kind::Port, &port), None);
    }
}
