use std::{collections::BTreeMap, fs, path::Path, sync::LazyLock};

use proptest::{collection::vec, prelude::*, sample::select};

use super::{Catalog, Tree, lookups::PROVIDER, providers::newest, rewrite, write};
use crate::{
    engine::{Attribute, Diagnostics, Dynamic, Engine, Presence, Provider, Type, any_value},
    lifecycle::migration::table::{Mapping, Row, named},
    provider::Steady,
};

static CATALOG: LazyLock<Catalog> = LazyLock::new(Catalog::new);
const HABITS: [&str; 3] = [
    include_str!("../../../tests/terraform/moves/habits/main.tf"),
    include_str!("../../../tests/terraform/moves/habits/node/main.tf"),
    include_str!("../../../tests/terraform/moves/habits/addresses/main.tf"),
];
const VALUES: [&str; 16] = [
    "null",
    "\"\"",
    "0",
    "\"-1\"",
    "true",
    "[]",
    "\"image\"",
    "\"volume\"",
    "\"é $${a} # \\\" $\"",
    "var.a",
    "[var.a, \"b\"]",
    "var.a != \"\" ? var.a : null",
    "(var.a # why\n ? 1\n : \"blank\")",
    "<<-END\n  a ${openstack_networking_port_v2.it.fixed_ip.0.ip_address}\n  END",
    "[for each in openstack_compute_instance_v2.it[*] : each.network]",
    "openstack_networking_floatingip_v2.it",
];

/// The new `main.tf`, or `None` if the old one does not parse. The rewrite itself fails if the new one does not.
fn migrated(text: &str) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    let (path, shown) = (folder.path().join("main.tf"), Path::new("."));
    fs::write(&path, text).unwrap();
    write(&rewrite(&Tree::read(folder.path()).ok()?, &CATALOG, shown).unwrap().files).unwrap();
    let again = rewrite(&Tree::read(folder.path()).unwrap(), &CATALOG, shown).unwrap().files;
    assert!(again.is_empty(), "a second run changes {again:?}");
    fs::read_to_string(path).ok()
}

fn assert_targets_exist(rows: &'static [Row], schema: &[Attribute], of: &str) {
    for (old, row) in named(rows) {
        for name in row.targets(old) {
            let found = schema.iter().find(|each| each.name == name);
            let attribute = found.unwrap_or_else(|| panic!("{of} has no `{name}` for `{old}`"));
            if let Mapping::Blocks(_, rows) = row.mapping {
                assert_targets_exist(rows, attribute.kind.nested().unwrap(), of);
            }
        }
    }
}

fn instance(name: &str, more: &str) -> String {
    format!("resource \"openstack_compute_instance_v2\" {name:?} {{\nname = \"a\"\nflavor_name = \"f\"\n{more}\n}}\n")
}

const DATA_DISK: &str = "source_type = \"blank\"\ndestination_type = \"volume\"\nvolume_size = 1\nboot_index = -1";

#[test]
fn the_one_of_no_instances_stays_null() {
    let address = "resource \"openstack_networking_floatingip_v2\" \"f\" {\ncount = 0\npool = \"p\"\n}";
    let locals = "a = one(openstack_networking_floatingip_v2.f)\nb = local.a == null ? \"\" : local.a.address\n\
                  c = one(openstack_networking_floatingip_v2.f).address";
    let new = migrated(&format!("{address}\nlocals {{\n{locals}\n}}\n")).unwrap();
    assert!(new.contains("a = one([for moved in steady_address.f : { address = moved.ip }])"), "{new}");
    assert!(new.contains("c = one(steady_address.f).ip"), "{new}");
}

#[test]
fn a_switch_in_a_local_keeps_its_effect() {
    let disk = format!(
        "image_name = \"i\"\ndynamic \"block_device\" {{\nfor_each = local.data ? [1] : []\ncontent {{\n{DATA_DISK}\n}}\n}}"
    );
    let new = migrated(&format!("locals {{ data = false }}\n{}", instance("a", &disk))).unwrap();
    assert!(new.contains("steady_server") && new.contains("volumes = local.data ?"), "{new}");
}

#[test]
fn both_branches_of_a_condition_and_a_lookup_in_a_template_get_the_old_names() {
    let servers = instance("a", "image_name = \"i\"") + &instance("b", "image_name = \"i\"");
    let choice = "locals {\nit = var.big ? openstack_compute_instance_v2.a : openstack_compute_instance_v2.b\n\
                  ip = local.it.access_ip_v4\nall = openstack_compute_instance_v2.a.all_metadata\n}\n";
    let new = migrated(&format!("{servers}{choice}")).unwrap();
    assert!(["a", "b"].iter().all(|name| new.contains(&format!("= steady_server.{name}.private_ip"))), "{new}");
    let lookup = "locals { it = \"ip ${lookup(openstack_compute_instance_v2.a, var.name, 0)}\" }\n";
    assert!(migrated(&format!("{servers}{lookup}")).unwrap().contains("= steady_server.a.private_ip"));
}

#[test]
fn ignoring_the_root_disks_image_ignores_no_more() {
    let root =
        "source_type = \"image\"\ndestination_type = \"volume\"\nuuid = var.image\nvolume_size = 1\nboot_index = 0";
    let more = format!(
        "block_device {{\n{root}\n}}\nblock_device {{\n{DATA_DISK}\n}}\nlifecycle {{ ignore_changes = [block_device[0].uuid] }}"
    );
    let new = migrated(&instance("a", &more)).unwrap();
    assert!(new.contains("ignore_changes = [image]"), "{new}");
}

#[test]
fn every_table_names_only_what_steady_has_and_fills_what_it_requires() {
    assert_targets_exist(PROVIDER.rows, &CATALOG.provider, "the provider");
    for target in &CATALOG.targets {
        assert_targets_exist(target.table.rows, &target.schema, target.name);
        for read in target.table.reads().into_values().flatten() {
            for name in read.split("$.").skip(1).filter_map(|rest| rest.split(['.', ',', '[', ']', ')', ' ']).next()) {
                assert!(target.schema.iter().any(|each| each.name == name), "{} has no `{name}`", target.name);
            }
        }
        let written = Vec::from_iter(named(target.table.rows).flat_map(|(name, row)| row.targets(name)));
        for required in target.schema.iter().filter(|each| each.presence == Presence::Required) {
            assert!(written.contains(&required.name), "nothing gives {} its `{}`", target.name, required.name);
        }
    }
}

#[test]
fn a_constraint_gives_the_newest_version_that_it_allows() {
    let any = u32::MAX;
    let cases = [
        ("~> 1.17", (1, any)),
        ("~>1.5.0", (1, 5)),
        (">= 1.0, < 2.0.0", (1, any)),
        ("< 1.8", (1, 7)),
        ("3.4.0", (3, 4)),
    ];
    for (constraint, version) in cases {
        assert_eq!(newest(constraint), Some(version), "{constraint}");
    }
    assert_eq!([">= 1.3", "!= 2.0", "< 0", ""].map(newest), [None; 4]);
}

#[test]
fn references_keep_their_values_wherever_they_stand() {
    let server =
        "resource \"openstack_compute_instance_v2\" \"s\" {\ncount = 2\nname = \"s\"\nflavor_id = 1\nimage_id = 1\n}\n";
    for (old, new) in [
        ("OLD.*.network.0.fixed_ip_v4[1]", "NEW.*.private_ip[1]"),
        ("OLD.*.network.1.mac", "[for moved in NEW : moved.interfaces[1].mac_address]"),
        ("OLD[*].network[1].mac", "NEW[*].interfaces[1].mac_address"),
        ("element(OLD, 1)[\"access_ip_v4\"]", "element(NEW, 1).private_ip"),
        ("{ for s in OLD : s.name => s }[\"a\"].access_ip_v4", "{ for s in NEW : s.name => s }[\"a\"].private_ip"),
        ("[for s in OLD : [for s in var.a : s.access_ip_v4]]", "[for s in NEW : [for s in var.a : s.access_ip_v4]]"),
        ("\"%{ for s in OLD }${s.access_ip_v4}%{ endfor }\"", "\"%{ for s in NEW }${s.private_ip}%{ endfor }\""),
        ("OLD[0].key_pair", "join(\"\", compact([NEW[0].key_pair]))"),
        ("concat(OLD, [])[0].name", "concat(NEW, [])[0].name"),
        ("concat(OLD, [])[0].all_tags", "concat([for moved in NEW : { all_tags = moved.tags }], [])[0].all_tags"),
    ] {
        let output = |value: &str| format!("output \"o\" {{ value = {value} }}\n");
        let text =
            migrated(&(server.to_owned() + &output(&old.replace("OLD", "openstack_compute_instance_v2.s")))).unwrap();
        assert!(text.ends_with(&output(&new.replace("NEW", "steady_server.s"))), "{old}:\n{text}");
    }
}

#[test]
fn a_block_whose_name_no_reference_could_have_stays() {
    let text = "resource \"openstack_networking_network_v2\" \"a b\" {}\n";
    assert_eq!(migrated(text).unwrap(), text);
}

#[test]
fn a_heredoc_that_becomes_a_condition_still_ends_its_line() {
    let text = "resource \"openstack_networking_port_v2\" \"a\" {\nnetwork_id = 1\nno_fixed_ip = <<E\n${var.a}\nE\n}\n";
    assert!(migrated(text).unwrap().contains("\nE\n) ? [] : null"));
}

#[test]
fn a_template_file_gets_the_old_names_that_it_reads_and_no_others() {
    let folder = tempfile::tempdir().unwrap();
    let main = "resource \"openstack_networking_floatingip_v2\" \"a\" {}\n\
        locals { text = templatefile(\"t\", { all = [openstack_networking_floatingip_v2.a], other = var.a }) }\n";
    fs::write(folder.path().join("main.tf"), main).unwrap();
    fs::write(folder.path().join("t"), "%{ for one in all }${one.address} one.pool%{ endfor }${other.fixed_ip}")
        .unwrap();
    let files = rewrite(&Tree::read(folder.path()).unwrap(), &CATALOG, Path::new(".")).unwrap().files;
    assert!(files.values().any(|(_, new)| new.contains("all = [{ address = steady_address.a.ip }]")), "{files:?}");
}

/// A block of any old type, with any of its arguments set to anything.
fn any_block() -> impl Strategy<Value = String> {
    (0..CATALOG.targets.len(), vec(any::<[u8; 3]>(), 0..12)).prop_map(|(index, picks)| {
        let target = &CATALOG.targets[index];
        let is_argument = |(name, row): &(&str, &Row)| {
            !name.contains('[') && !matches!(row.mapping, Mapping::Computed | Mapping::Refused | Mapping::Unmanaged)
        };
        let rows = Vec::from_iter(named(target.table.rows).filter(is_argument));
        let mut lines = BTreeMap::new();
        let required = target.schema.iter().filter(|each| each.presence == Presence::Required);
        for attribute in required {
            let old = rows.iter().find(|(name, row)| row.targets(name).contains(&attribute.name)).unwrap().0;
            lines.insert(old, format!("{old} = var.a\n"));
        }
        for [row, value, shape] in picks.into_iter().map(|pick| pick.map(usize::from)).filter(|_| !rows.is_empty()) {
            let (name, row) = rows[row % rows.len()];
            let keys = match name {
                "network" => vec!["uuid", "port", "access_network"],
                "block_device" => vec!["source_type", "destination_type", "boot_index", "uuid", "volume_size"],
                _ => named(row.nested()).map(|(key, _)| key).take(3).collect(),
            };
            let argument =
                |(key, nth): (&&str, usize)| format!("{key} = {}\n", VALUES[(value + nth * shape) % VALUES.len()]);
            let content = String::from_iter(keys.iter().zip(0..).map(argument));
            let line = match shape % 3 {
                _ if keys.is_empty() => argument((&name, 0)),
                0 => format!("{name} {{ # here\n{content}}}\n"),
                1 => format!("dynamic \"{name}\" {{\nfor_each = var.a ? [1] : []\ncontent {{\n{content}}}\n}}\n"),
                _ => format!(
                    "dynamic \"{name}\" {{\nfor_each = var.a\ncontent {{\n{}}}\n}}\n",
                    content.replace("var.a", &format!("{name}.value"))
                ),
            };
            let own = lines.entry(name).or_default();
            *own = if keys.is_empty() { line } else { format!("{own}{line}") };
        }
        let kind = if target.is_data { "data" } else { "resource" };
        format!("{kind} \"{}\" \"it\" {{\n{}}}\n", target.table.from[0], String::from_iter(lines.into_values()))
    })
}

/// Text in the place of every text that a schema declares.
fn filled(kind: &Type, text: &str) -> Dynamic {
    match kind {
        Type::Text => text.into(),
        Type::List(item) | Type::Set(item) => Dynamic::List(vec![filled(item, text)]),
        Type::Map(item) => Dynamic::Map(BTreeMap::from([(text.to_owned(), filled(item, text))])),
        Type::Object(attributes) => {
            let arguments = attributes.iter().filter(|each| each.presence != Presence::Computed);
            Dynamic::Map(arguments.map(|each| (each.name.to_owned(), filled(&each.kind, text))).collect())
        }
        Type::Bool | Type::Number | Type::Integer => Dynamic::Unknown,
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_blocks_give_text_that_parses_is_final_and_differs_for_crlf_only_in_its_line_ends(blocks in vec(any_block(), 1..4)) {
        let text = format!("# first\n{}# last\n", blocks.concat());
        let new = migrated(&text).unwrap();
        prop_assert!(new.starts_with("# first\n") && new.ends_with("# last\n"));
        prop_assert_eq!(new.matches("# here").count(), text.matches("# here").count());
        let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        prop_assert_eq!(migrated(&windows(&text)).unwrap(), windows(&new));
    }

    #[test]
    fn a_damaged_configuration_is_refused_or_rewritten_to_one_that_parses(
        text in select(&HABITS[..]),
        damage in vec((any::<prop::sample::Index>(), any::<prop::sample::Index>(), 0..4), 1..4),
    ) {
        let mut lines = Vec::from_iter(text.lines().map(str::to_owned));
        for (at, other, kind) in damage {
            let (at, other) = (at.index(lines.len()), other.get(&lines).clone());
            lines[at] = match (kind, lines[at].split_once('='), other.split_once('=')) {
                (0 | 1, Some((name, _)), Some((_, value))) => format!("{name}={value}"),
                (2, ..) => lines[at].replacen('.', "[*].", 1),
                _ => String::new(),
            };
        }
        migrated(&lines.join("\n"));
    }

    /// It reaches each parser behind an argument: durations, CIDRs, keys, names, records and the like.
    #[test]
    fn no_text_in_any_argument_and_no_old_state_makes_the_provider_panic(
        text in prop_oneof![any::<String>(), "[0-9a-f.:/@ \"\\\\hms=é-]{0,24}"],
        saved in any_value(),
    ) {
        static PARTS: LazyLock<(Engine<Steady>, crate::engine::Registry<crate::lifecycle::Context>)> =
            LazyLock::new(|| (Engine::default(), Steady::registry()));
        let (engine, registry) = &*PARTS;
        for (name, resource) in &registry.resources {
            let config = filled(&Type::Object(resource.schema.attributes.clone()), &text);
            let mut found = Diagnostics::default();
            let accepted = engine.validate_resource(name, config, true, &mut found).is_some();
            prop_assert_eq!(accepted, found.errors.is_empty());
        }
        for target in CATALOG.targets.iter().filter(|target| !target.is_data) {
            let old = named(target.table.rows).filter(|(_, row)| !matches!(row.mapping, Mapping::Refused));
            let state = old.map(|(name, _)| (name.to_owned(), saved.clone())).chain([("id".to_owned(), text.as_str().into())]);
            let (state, mut found) = (Dynamic::Map(state.collect()), Diagnostics::default());
            let moved = registry.resources[target.name].handler.take_over(target.table.from[0], &state, &mut found);
            prop_assert_eq!(moved.is_some(), found.errors.is_empty());
        }
    }
}
