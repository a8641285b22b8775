//! What Designate would refuse is refused before anything is sent.

use super::{resource, set, set_in, zone};
use crate::support::{Cloud, list, text};

#[test]
fn each_mistake_is_named_by_validate() {
    let named = |arguments: &str| resource("zone", "it", &format!("name = \"a.test\" | {arguments}"));
    let a = |arguments| set("it", "A", &["192.0.2.1"], arguments);
    let mistakes = [
        (named(""), "A primary zone needs an `email`"),
        (named("email = \"a+b@example.com\""), "`email` must be an email address"),
        (named("type = \"SECONDARY\""), "A secondary zone needs `masters`"),
        (named("type = \"SECONDARY\" | masters = [\"192.0.2.1\"] | ttl = 1"), "takes its `ttl` from its masters"),
        (zone("masters = [\"192.0.2.1\"]"), "`masters` needs `type = \"SECONDARY\"`"),
        (zone("").replace("${local.prefix}.test", "test."), "two labels or more"),
        (zone("description = \"😀\""), "other character beyond U+FFFF"),
        (a("ttl = -1"), "`ttl` must be from 0"),
        (a("").replace("\"it.", "\"bücher."), "`name` must be a DNS name in ASCII"),
        (set_in("example.com", "it", "A", &["192.0.2.1"], ""), "`zone_id` must be a UUID"),
        (set("it", "SRV", &["1 2 3 a.example"], ""), "must begin with `_SERVICE._PROTOCOL.`"),
        (set("it", "SOA", &["a"], ""), "`type` must be one of"),
        (set("it", "A", &[], ""), "`records` must have 1 to"),
        (a("").replace("\"192.0.2.1\"", "null"), "no null element"),
        (set("it", "A", &["2001:db8::1"], ""), "must be an IPv4 address; got \"2001:db8::1\""),
        (set("it", "MX", &["mail.example"], ""), "must be `PRIORITY NAME`"),
        (set("it", "CNAME", &["https://a.example"], ""), "must be a DNS name"),
        (set("it", "CNAME", &["192.0.2.1"], ""), "must be a DNS name"),
        (set("it", "CNAME", &["a.example", "b.example"], ""), "only one record"),
        (set("it", "TXT", &["two\nlines"], ""), "must be one line"),
        (set("it", "TXT", &[&"a".repeat(16_001)], ""), "at most 16000 bytes"),
    ];
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    for (index, (block, _)) in mistakes.iter().enumerate() {
        let block = block.replace("\"it\"", &format!("\"n{index}\""));
        let nil = format!("\"{}\"", uuid::Uuid::nil());
        terraform.write(&format!("{index}.tf"), &block.replace("steady_dns_zone.it.id", &nil));
    }
    let errors = list(&terraform.run(&["validate", "-json"]).failed().json()["diagnostics"]);
    for (index, (block, message)) in mistakes.iter().enumerate() {
        let mut own = errors.iter().filter(|error| error["range"]["filename"] == format!("{index}.tf"));
        assert!(own.any(|error| text(&error["detail"]).contains(message)), "{block} must give {message}: {errors:#?}");
    }
}

#[test]
fn a_zone_is_not_renamed_from_under_a_record_set_that_keeps_its_name() {
    let cloud = Cloud::stock();
    let (terraform, www) = (cloud.terraform(), set("www", "A", &["192.0.2.1"], ""));
    terraform.config(&(zone("") + &www)).apply();
    let renamed = zone("").replace(".test", ".example");
    terraform.config(&format!("{renamed}{www}")).plan_fails().points_at("name").says(&["Its zone is renamed"]);
    terraform.config(&(renamed + &www.replace(".test", ".example"))).apply();
}

#[test]
fn what_a_zone_cannot_have_is_refused_by_the_plan() {
    let cloud = Cloud::stock();
    let id = cloud.add_zone(&cloud.domain());
    let at_apex =
        |label: &str, kind| set_in(&id, label, kind, &["a.example"], "").replace(&format!("\"{label}."), "\"");
    let nowhere = uuid::Uuid::nil().to_string();
    let config = set_in(&id, "short", "A", &["192.0.2.1"], "").replace(".${local.prefix}.test", "")
        + &at_apex("alias", "CNAME")
        + &at_apex("servers", "NS")
        + &set_in(&nowhere, "lost", "A", &["192.0.2.1"], "")
        + &zone(&format!("description = \"{}\"", "a".repeat(117)));
    let terraform = cloud.terraform();
    terraform.config(&config).plan_fails().points_at("zone_id").says(&[
        "or end in it; got \"short\"",
        "A CNAME cannot have the zone's own name",
        "Designate keeps the NS records",
        &format!("There is no DNS zone {nowhere}"),
        "at most 116 characters",
    ]);
    let import = |text: &str| terraform.run(&["import", "steady_dns_record_set.servers", text]).failed();
    import(&format!("{id}/{}/NS", cloud.domain())).says(&["is a part of its zone"]);
    import(&id).says(&["`ZONE/NAME/TYPE`"]);
}

mod any_cloud {
    use super::*;

    #[test]
    fn designates_own_refusals_reach_the_user_in_its_words() {
        let cloud = Cloud::any();
        let ips = Vec::from_iter((1..=21).map(|host| format!("192.0.2.{host}")));
        let sets = set("many", "A", &Vec::from_iter(ips.iter().map(String::as_str)), "")
            + &set("odd", "CAA", &["0 policy none"], "");
        let terraform = cloud.terraform();
        let refused = terraform.config(&(zone("") + &sets)).apply_fails();
        refused.says(&["Quota exceeded for recordset_records", "'0 policy none' is not a 'CAA' Record"]);
        assert_eq!(Vec::from_iter(terraform.instances().into_keys()), ["steady_dns_zone.it"]);
    }
}
