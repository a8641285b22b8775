//! The last dot, letter case, the order of records and the quotes of a text make no difference.

mod any_cloud {
    use serde_json::json;

    use crate::dns::{record_set_path, records, set, set_in, zone};
    use crate::support::{Cli, Cloud, Kind, Service, Workspace};

    const TLSA: &str = "3 1 1 abcdef0123456789abcdef0123456789abcdef0123456789abcdef0123456789";

    /// A type, its records as written at first and later, and as Designate must hold them.
    type Case = (&'static str, &'static [&'static str], &'static [&'static str], &'static [&'static str]);
    const CASES: [Case; 13] = [
        ("A", &["192.0.2.2", "192.0.2.1"], &["192.0.2.1\r\n", "192.0.2.2"], &["192.0.2.1", "192.0.2.2"]),
        ("AAAA", &["2001:DB8:0:0::1"], &["2001:db8::1", "2001:db8::0001"], &["2001:db8::1"]),
        ("CAA", &["0 issue \"ca.example\""], &["0 issue ca.example"], &["0 issue ca.example"]),
        ("CNAME", &["Web.Example.com"], &["web.example.com."], &["web.example.com."]),
        ("HTTPS", &["1 A.example alpn=h2"], &["1 a.example. alpn=h2"], &["1 a.example. alpn=h2"]),
        ("MX", &["10 Mail.example"], &["10  mail.example."], &["10 mail.example."]),
        (
            "NAPTR",
            &["1 2 S SIP+D2U !a!b! X.example"],
            &["1 2 S SIP+D2U !a!b! x.example."],
            &["1 2 S SIP+D2U !a!b! x.example."],
        ),
        ("NS", &["NS.example"], &["ns.example."], &["ns.example."]),
        ("SPF", &["v=spf1 -all"], &["\"v=spf1 -all\""], &["\"v=spf1 -all\""]),
        ("SRV", &["1 2 5060 Sip.example"], &["1 2 5060 sip.example."], &["1 2 5060 sip.example."]),
        ("SSHFP", &["4 1 ABCDEF0123"], &["4 1 abcdef0123"], &["4 1 abcdef0123"]),
        ("TLSA", &["3 1 1 ABCDEF0123456789ABCDEF0123456789 ABCDEF0123456789ABCDEF0123456789"], &[TLSA], &[TLSA]),
        (
            "TXT",
            &["word", "a; b", "say \"é\" \\", "", "\"a\" \"b\""],
            &["\"word\"", "\u{feff}a; b\r\n", r#""say \"é\" \\""#, "\"\"", "ab"],
            &["\"\"", "\"a; b\"", "\"ab\"", r#""say \"\195\169\" \\""#, "\"word\""],
        ),
    ];

    /// Designate wants some types' names to begin with a service and a protocol.
    fn of_a_service(sets: [String; CASES.len()]) -> String {
        sets.map(|set| set.replace("name = \"", "name = \"_443._tcp.")).concat()
    }

    #[test]
    fn every_spelling_reaches_designate_in_one_form_and_another_spelling_plans_nothing() {
        for cli in Cli::BOTH {
            let cloud = Cloud::any();
            let first = of_a_service(CASES.map(|(kind, written, ..)| set(kind, &kind.to_lowercase(), written, "")));
            let workspace = Workspace::new(&cloud, cli);
            workspace.config(&(zone("") + &first).replace(".test", ".TEST")).apply();
            let shown = |kind: &str| cloud.record_set(&workspace.id(&format!("steady_dns_record_set.{kind}")));
            for (kind, .., held) in CASES {
                let set = shown(kind);
                assert_eq!(Vec::from_iter(records(&set)), held);
                let name = format!("_443._tcp.{}.{}", kind.to_lowercase(), cloud.domain());
                assert_eq!([&set["name"], &set["type"], &set["status"]], [&name, kind, "ACTIVE"]);
            }
            workspace.assert_settled();

            let later = of_a_service(CASES.map(|(kind, _, written, _)| set(kind, kind, written, "")));
            let later = (zone("type = \"primary\"") + &later).replace(".test", ".test.");
            workspace.config(&later).assert_settled();

            // Beside a real change, the new spelling goes into the state and replaces nothing.
            workspace.apply_in_place(&later.replace("type = \"MX\"", "type = \"MX\"\nttl = 0"));
            assert_eq!(shown("MX")["ttl"], 0);
            workspace.destroy();
            cloud.assert_nothing_is_left();
        }
    }

    #[test]
    fn a_long_text_is_split_and_is_imported_as_it_was_written() {
        let cloud = Cloud::any();
        let (key, quotes) = (format!("v=DKIM1; p={}", "Ab".repeat(300)), "x\" \"".repeat(100) + "\" ");
        let (fits, barely_not) = ("c".repeat(253), "d".repeat(254));
        let terraform = cloud.terraform();
        terraform.config(&(zone("") + &set("key", "TXT", &[&key, &quotes, &fits, &barely_not], ""))).apply();
        terraform.assert_settled();
        let id = terraform.id("steady_dns_record_set.key");
        let held = records(&cloud.record_set(&id));
        assert!(held.contains(&format!("\"{}\" \"{}\" \"{}\"", &key[..253], &key[253..506], &key[506..])), "{held:?}");

        let importer = cloud.terraform();
        importer.config(&terraform.read("main.tf"));
        importer.import("steady_dns_zone.it", &cloud.domain().to_uppercase());
        importer.import("steady_dns_record_set.key", &format!("{0}.test/KEY.{0}.test/txt", cloud.prefix));
        assert_eq!(importer.attributes("steady_dns_record_set.key")["records"], json!([fits, barely_not, key, quotes]));
        importer.assert_no_changes();
    }

    #[test]
    fn a_zone_that_someone_made_in_capitals_is_found_by_name_and_takes_record_sets() {
        let cloud = Cloud::any();
        let capitals = cloud.domain().replace("test.", "TesT.");
        let zone = cloud.add_zone(&capitals);
        let theirs = cloud.add_set(&zone, &format!("*.{capitals}"), "TXT", &["bare", "\"Two words\""]);
        let lookups = r#"
data "steady_dns_zone" "it" { name = "${local.prefix}.test" }
data "steady_dns_record_set" "it" {
  zone_id    = data.steady_dns_zone.it.id
  name       = "*.${local.prefix}.TEST"
  depends_on = [steady_dns_record_set.www]
}
"#;
        let terraform = cloud.terraform();
        terraform.config(&(set_in(&zone, "www", "A", &["192.0.2.1"], "") + lookups)).apply();
        assert_eq!(cloud.record_set(&terraform.id("steady_dns_record_set.www"))["name"], format!("www.{capitals}"));
        let found = terraform.attributes("data.steady_dns_record_set.it");
        assert_eq!([&found["id"], &found["records"]], [&json!(theirs), &json!(["Two words", "bare"])]);
        terraform.assert_no_changes();
        terraform.destroy();
        assert_eq!(cloud.sets_in(&zone).len(), 1);
        cloud.remove(Kind::Zone, &zone);
    }

    #[test]
    fn only_a_change_of_meaning_is_drift_and_the_next_apply_undoes_it() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        terraform.config(&(zone("") + &set("note", "TXT", &["word", "other"], "description = \"ours\""))).apply();
        let id = terraform.id("steady_dns_record_set.note");
        let edit = |fields| cloud.api.put(Service::Dns, &record_set_path(&id), fields);
        let before = cloud.record_set(&id);

        edit(json!({ "records": ["word", "other"] }));
        terraform.assert_settled();
        edit(json!({ "records": ["Word", "other", "more"], "ttl": 60 }));
        assert_eq!(terraform.plan(), ["update steady_dns_record_set.note"]);
        terraform.apply();
        let after = cloud.record_set(&id);
        assert_eq!(records(&after), records(&before));
        assert_eq!([&after["ttl"], &after["description"]], [&json!(null), &before["description"]]);
    }

    #[test]
    fn a_record_that_is_unknown_at_plan_may_turn_out_to_be_one_that_is_there() {
        let cloud = Cloud::any();
        let config = |trigger: &str, first: &str| {
            let set = set("mail", "MX", &[first, "SECOND"], "").replace("\"SECOND\"", "terraform_data.it.output");
            format!(
                "resource \"terraform_data\" \"it\" {{\ninput = \"20 b.example\"\ntriggers_replace = {trigger}\n}}\n"
            ) + &zone("")
                + &set
        };
        let terraform = cloud.terraform();
        terraform.config(&config("1", "10 a.example.")).apply();
        let id = terraform.id("steady_dns_record_set.mail");
        let before = cloud.record_set(&id);
        terraform.config(&config("2", "10 A.example")).apply();
        assert_eq!(cloud.record_set(&id), before);
    }
}
