use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::{Machine, PROD, SECRET, block};

fn password_of(machine: &Machine) -> String {
    machine.auth(block!())["identity"]["password"]["user"]["password"].as_str().unwrap().to_owned()
}

#[test]
#[cfg(target_os = "linux")]
fn the_first_file_on_the_search_path_is_the_only_one_read() {
    let order = [
        "work/chosen.yaml",
        "work/clouds.yaml",
        "work/clouds.yml",
        "xdg/openstack/clouds.yaml",
        "home/.config/openstack/clouds.yaml",
        "etc/xdg/openstack/clouds.yaml",
        "etc/openstack/clouds.yaml",
    ];
    let machine = order.iter().fold(Machine::new(), |machine, path| machine.file(path, PROD.replace(SECRET, path)));
    let xdg = machine.path("xdg");
    let machine =
        machine.variables(&[("OS_CLIENT_CONFIG_FILE", "chosen.yaml"), ("XDG_CONFIG_HOME", xdg.to_str().unwrap())]);
    for path in order {
        assert_eq!(password_of(&machine), path);
        std::fs::remove_file(machine.path(path)).unwrap();
    }
    machine.refuses(block!(cloud = "prod"), &["No readable clouds.yaml", ".config/openstack", "chosen.yaml"]);
}

#[test]
fn secure_yaml_completes_and_beats_clouds_yaml() {
    let machine = Machine::with_clouds(PROD)
        .file("home/.config/openstack/secure.yaml", "clouds: {prod: {auth: {password: kept-apart}}}");
    assert_eq!(password_of(&machine), "kept-apart");
    let described = machine.settings(block!()).credentials.describe();
    assert!(described.contains("clouds.yaml and ") && described.ends_with("secure.yaml"), "{described}");
}

#[test]
fn a_profile_gives_defaults_and_its_url_takes_the_region() {
    let machine = Machine::with_clouds("clouds: {a: {profile: acme, auth: {username: u, password: p}}}");
    machine.refuses(block!(), &["No auth_url", "\"acme\" is in no clouds-public.yaml"]);
    let machine = machine.file(
        "etc/openstack/clouds-public.yaml",
        "public-clouds: {acme: {auth: {auth_url: 'https://{region_name}.acme.example', username: x}, regions: [n1, s2]}}",
    );
    assert_eq!(machine.settings(block!()).identity_url.as_str(), "https://n1.acme.example/v3");
    assert_eq!(machine.settings(block!(region = "s2")).identity_url.as_str(), "https://s2.acme.example/v3");
    assert_eq!(machine.auth(block!())["identity"]["password"]["user"]["name"], "u");
    machine.refuses(block!(region = "other.example/"), &["`auth_url` in entry", "placeholder"]);
}

#[test]
fn a_region_brings_its_own_values() {
    let machine =
        Machine::with_prod(&["regions: [1, {name: west, values: {interface: admin, auth: {project_id: w}}}]"]);
    let first = machine.settings(block!());
    assert_eq!((first.region.as_deref(), first.interface.as_str()), (Some("1"), "public"));
    assert_eq!(machine.settings(block!(region = "west")).interface, "admin");
    assert_eq!(machine.auth(block!(region = "west"))["scope"]["project"]["id"], "w");
}

#[test]
fn anchors_merge_keys_and_older_spellings_are_understood() {
    let machine = Machine::with_clouds(
        "
shared: &login {auth-url: 'https://a.example/v3/', username: alice, password: p, tenant_name: first}
clouds:
  base: &base {auth: *login, region_name: 'one,two', endpoint_type: internalURL, interface: admin, networks: [{}]}
  second: {<<: *base, auth: {<<: *login, tenant_name: second}}
  empty:
",
    );
    let settings = machine.settings(block!(cloud = "second"));
    assert_eq!(settings.identity_url.as_str(), "https://a.example/v3");
    assert_eq!((settings.region.as_deref(), settings.interface.as_str()), (Some("one"), "internal"));
    assert_eq!(machine.auth(block!(cloud = "second"))["scope"]["project"]["name"], "second");
    machine.refuses(block!(), &["No cloud is chosen", "base, empty, second"]);
    assert_eq!(machine.refuses(block!(cloud = "third"), &["\"third\"", "base, empty"]).attribute, Some("cloud"));
}

#[test]
fn a_bare_number_or_word_is_kept_as_typed() {
    for typed in ["12345", "007", "1e3", "1.50", "0x1F", "1_000", "true", "no", "12345678901234567890123456789012"] {
        let machine = Machine::with_clouds(&PROD.replace(SECRET, typed).replace("0123abcd", typed));
        assert_eq!(password_of(&machine), typed);
        assert_eq!(machine.auth(block!())["scope"]["project"]["id"], typed);
    }
}

#[test]
fn a_bom_and_crlf_change_nothing() {
    let windows = Machine::with_clouds(&format!("\u{feff}{}", PROD.trim_start().replace('\n', "\r\n")));
    assert_eq!(windows.auth(block!()), Machine::with_clouds(PROD).auth(block!()));
}

#[test]
fn a_broken_file_is_refused_with_its_line_and_without_its_text() {
    for (password, cause) in [
        ("*hunter2", "starts with *"),
        ("!hunter2", "starts with !"),
        ("{hunter2}", "wrong shape"),
        ("[hunter2]", "wrong shape"),
        ("@hunter2", "not valid YAML"),
        ("hunter2: x", "not valid YAML"),
    ] {
        Machine::with_clouds(&PROD.replace(SECRET, password)).refuses(block!(), &["clouds.yaml", "line 7", cause]);
    }
    Machine::new().file("work/clouds.yaml", b"\xff\xfec\0").refuses(block!(), &["clouds.yaml", "UTF-8"]);
}

#[test]
fn a_file_past_the_limits_is_refused() {
    Machine::with_clouds(&"#".repeat(5 << 20)).refuses(block!(), &["larger than 4 MiB"]);
    Machine::with_clouds(&format!("x: {}{}", "[".repeat(100), "]".repeat(100))).refuses(block!(), &["too deeply"]);
    let doubling = (1..40).map(|n| format!("a{n}: &a{n} [*a{m}, *a{m}]\n", m = n - 1));
    Machine::with_clouds(&format!("a0: &a0 x\n{}", String::from_iter(doubling))).refuses(block!(), &["too much"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_quoted_password_reaches_the_request_unchanged(password in "\\PC{1,40}") {
        let file = json!({ "clouds": { "a": { "auth": { "auth_url": "https://a.example", "user_id": "u", "password": password } } } });
        prop_assert_eq!(password_of(&Machine::new().file("work/clouds.json", file.to_string())), password);
    }

    #[test]
    fn a_damaged_file_never_panics_or_shows_the_password(at in 0..PROD.len(), cut in 0..6usize, text in "[ -~\n\t]{0,3}") {
        let damaged = format!("{}{text}{}", &PROD[..at], &PROD[(at + cut).min(PROD.len())..]);
        let shown = match Machine::with_clouds(&damaged).resolve(block!(cloud = "prod")) {
            Ok(settings) => format!("{settings:?} {}", settings.credentials.describe()),
            Err(error) => error.message,
        };
        prop_assert!(!shown.contains(SECRET), "{shown}");
    }
}
