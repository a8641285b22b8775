//! Taking zones and record sets over from terraform-provider-openstack.

mod any_cloud {
    use serde_json::{Value, json};

    use crate::dns::{record_set_path, set, zone};
    use crate::moves::{moved, old_state::OldState};
    use crate::support::{Cli, Cloud, Kind, Service, eventually};

    #[test]
    fn a_zone_and_its_record_sets_move_and_change_nothing_in_the_cloud() {
        let cloud = Cloud::any();
        let (mut old, id) = (OldState::new(&cloud), cloud.add_zone(&cloud.domain()));
        let long = format!("\"{0}\" \"{0}\"", "a".repeat(200));
        let sets = [("mail", "MX", vec!["10 Mail.example."]), ("note", "TXT", vec!["bare", "\"two words\"", &long])];
        old.record_one("dns_zone_v2.it", json!({ "id": id, "attributes": {}, "disable_status_check": false }));
        let mut config = zone("") + &moved("dns_zone_v2.it", "dns_zone.it");
        for (label, kind, records) in sets {
            let made = cloud.add_set(&id, &format!("{label}.{}", cloud.domain()), kind, &records);
            cloud.api.put(Service::Dns, &record_set_path(&made), json!({ "ttl": 60 }));
            let from = format!("dns_recordset_v2.{label}");
            old.record_one(&from, json!({ "id": made, "records": records, "value_specs": null }));
            config += &(set(label, kind, &records, "ttl = 60") + &moved(&from, &format!("dns_record_set.{label}")));
        }
        // A zone's version rises by itself, when Designate gives it a new serial.
        let fields = |zone: Value| json!({ "status": zone["status"], "rest": [zone["email"], zone["ttl"], zone["description"]] });
        let shown = || Vec::from_iter(cloud.sets_in(&id).into_iter().chain(cloud.find(Kind::Zone, &id).map(fields)));
        eventually("the name servers have it all", || shown().iter().all(|object| object["status"] == "ACTIVE"));
        let (terraform, before) = (old.workspace(Cli::Terraform), shown());

        terraform.config(&config.replace("ttl = 60", "")).plan_fails().says(&["Write `ttl` out"]);
        terraform.config(&config.replace("\"MX\"", "\"TXT\"")).plan_fails().says(&["which a move never does"]);
        terraform.config(&config).apply().says(&["0 added, 0 changed, 0 destroyed"]);
        terraform.assert_no_changes();
        assert_eq!(shown(), before);
        terraform.destroy();
        cloud.assert_nothing_is_left();
    }
}
