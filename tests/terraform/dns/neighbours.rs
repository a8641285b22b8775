//! Zones and record sets that are someone else's, and edits that make two of a configuration's own meet.

mod any_cloud {
    use crate::dns::{record_set_path, records, resource, set, set_in, zone};
    use crate::support::{Cloud, Kind, Service};

    #[test]
    fn what_someone_else_made_is_named_and_never_taken_over() {
        let cloud = Cloud::any();
        let id = cloud.add_zone(&cloud.domain());
        let theirs = ["WWW", "alias"]
            .map(|label| cloud.add_set(&id, &format!("{label}.{}", cloud.domain()), "A", &["192.0.2.9"]));
        let sets = set_in(&id, "www", "A", &["192.0.2.9"], "") + &set_in(&id, "alias", "CNAME", &["a.example"], "");
        let terraform = cloud.terraform();
        let refused = terraform.config(&(zone("") + &sets)).apply_fails();
        refused.says(&[&format!("DNS zone {id}. Steady did not make it."), &theirs[0], &theirs[1], "import it"]);
        assert!(terraform.instances().is_empty());

        // A replacement would delete the old record set before Designate could refuse the new one.
        let ours = set_in(&id, "ours", "A", &["192.0.2.1"], "");
        terraform.config(&ours).apply();
        terraform.config(&ours.replace("\"ours.", "\"www.")).plan_fails().says(&[&theirs[0]]).points_at("name");
        terraform.config(&ours).destroy();
        for set in cloud.sets_in(&id) {
            assert!(set["description"].is_null() && records(&set).contains("192.0.2.9"), "{set}");
        }
        assert_eq!(cloud.sets_in(&id).len(), 2);
    }

    #[test]
    fn a_zone_is_not_deleted_with_record_sets_that_the_state_does_not_hold_unless_it_says_so() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        terraform.config(&(zone("") + &set("www", "A", &["192.0.2.1"], ""))).apply();
        let id = terraform.id("steady_dns_zone.it");
        let name = format!("_acme-challenge.{}", cloud.domain());
        let theirs = cloud.add_set(&id, &name, "TXT", &["token"]);

        let refused = terraform.run(&["destroy", "-auto-approve", "-json"]).failed();
        refused.says(&[&format!("{name} TXT ({theirs})"), "force_destroy"]).never_says(&["SOA"]);
        cloud.api.get(Service::Dns, &record_set_path(&theirs));

        terraform.config(&zone("force_destroy = true")).apply();
        terraform.destroy();
        cloud.assert_nothing_is_left();
    }

    #[test]
    fn record_sets_swap_names_change_type_and_are_relabelled_in_one_apply() {
        let cloud = Cloud::any();
        let config = |[one, other]: [&str; 2], (kind, record), label: &str| {
            zone("")
                + &set("one", "A", &["192.0.2.1"], "").replace("\"one.", &format!("\"{one}."))
                + &set("other", "A", &["192.0.2.2"], "").replace("\"other.", &format!("\"{other}."))
                + &set("www", kind, &[record], "")
                + &set("mail", "A", &["192.0.2.4"], "").replace("\"mail\"", &format!("{label:?}"))
        };
        let terraform = cloud.terraform();
        terraform.config(&config(["blue", "green"], ("A", "192.0.2.3"), "old")).apply();
        terraform.config(&config(["green", "blue"], ("CNAME", "a.example"), "new")).apply();
        let line = |set| format!("{} {}", set_label(&set), String::from_iter(records(&set)));
        let mut held = Vec::from_iter(cloud.sets_in(&terraform.id("steady_dns_zone.it")).into_iter().map(line));
        held.sort();
        assert_eq!(held, ["blue 192.0.2.2", "green 192.0.2.1", "mail 192.0.2.4", "www a.example."]);
        terraform.assert_no_changes();
    }

    fn set_label(set: &serde_json::Value) -> &str {
        set["name"].as_str().unwrap().split('.').next().unwrap()
    }

    #[test]
    fn a_zone_is_destroyed_beside_a_child_zone_and_a_record_set_that_do_not_depend_on_it() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        terraform.config(&zone("")).apply();
        let child = resource("zone", "child", r#"name = "child.${local.prefix}.test" | email = "a@example.com""#);
        let loose = set_in(&terraform.id("steady_dns_zone.it"), "www", "A", &["192.0.2.1"], "");
        terraform.config(&(zone("") + &child + &loose)).apply();
        terraform.destroy();
        assert!(cloud.made(Kind::Zone).is_empty());
    }
}
