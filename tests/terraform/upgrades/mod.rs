//! States that earlier versions wrote open in this one, and whatever was in doubt in them is settled.

mod fixture;

use serde_json::Value;

use crate::support::{Kind, text};
use fixture::{Fixture, with_both_clis};

const WEB: &str = "steady_server.web";

/// Longer than any pending record stays.
const PAST_ALL_DOUBT: u64 = 130;

impl Fixture<'_> {
    fn ids(&self, kind: Kind) -> Vec<String> {
        self.cloud.made(kind).iter().map(|object| text(&object["id"])).collect()
    }

    #[track_caller]
    fn assert_nothing_was_written(&self) {
        assert_eq!(self.cloud.writes(), Vec::<Value>::new());
    }

    /// The cloud has the state's server, its address and its boot volume, and no others.
    #[track_caller]
    fn assert_settled_on_one_server(&self) {
        let state = self.workspace.attributes(WEB);
        for (kind, attribute) in
            [(Kind::Server, "id"), (Kind::Address, "public_address_id"), (Kind::Volume, "boot_volume_id")]
        {
            assert_eq!(self.ids(kind), Vec::from_iter(state[attribute].as_str()), "{attribute}");
        }
        assert_eq!(self.cloud.made(Kind::Server)[0]["status"], "ACTIVE");
        assert_eq!(self.cloud.made(Kind::Address)[0]["fixed_ip_address"], state["private_ip"]);
        assert_eq!(state["ledger"], Value::Null);
        self.workspace.assert_no_changes();
    }

    #[track_caller]
    fn destroy_to_nothing(&self) {
        self.workspace.destroy();
        self.cloud.assert_nothing_is_left();
    }

    /// Only the upgraded state, and no refresh, tells this destroy what there is.
    #[track_caller]
    fn destroy_without_a_refresh(&self) {
        self.workspace.run(&["destroy", "-auto-approve", "-refresh=false"]).succeeded();
    }
}

#[test]
fn a_state_of_every_resource_plans_nothing_keeps_its_values_and_destroys_to_nothing() {
    with_both_clis("every_resource", |fixture| {
        let before = fixture.workspace.instances();
        // Until a refresh, Terraform takes a key pair's null `private_key` for a value that has become sensitive.
        let unrefreshed = fixture.workspace.run(&["plan", "-json", "-refresh=false"]).succeeded();
        for event in unrefreshed.events("planned_change") {
            assert_eq!(
                [&event["change"]["action"], &event["change"]["resource"]["resource_type"]],
                ["update", "steady_key_pair"]
            );
        }
        fixture.workspace.apply().says(&["0 added, 0 changed, 0 destroyed"]);
        fixture.assert_nothing_was_written();

        for (address, old) in before.iter().filter(|(address, _)| !address.starts_with("data.")) {
            let mut new = fixture.workspace.attributes(address);
            let mut old = old["attributes"].clone();
            for attributes in [&mut old, &mut new] {
                attributes.as_object_mut().unwrap().remove("creation_key");
            }
            assert_kept(&old, &new, address);
            assert_eq!(new["ledger"], Value::Null, "{address}");
        }
        fixture.destroy_to_nothing();
    });
}

/// A later format may add attributes at any depth, and fill those that were null.
#[track_caller]
fn assert_kept(old: &Value, new: &Value, path: &str) {
    match (old, new) {
        (Value::Null, _) => {}
        (Value::Object(old), _) => {
            old.iter().for_each(|(name, old)| assert_kept(old, &new[name], &format!("{path}.{name}")))
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).for_each(|(old, new)| assert_kept(old, new, path));
        }
        _ => assert_eq!(old, new, "{path}"),
    }
}

#[test]
fn orphans_knows_what_an_old_state_holds() {
    for name in ["every_resource", "server_made_before_a_503", "twin_reported"] {
        with_both_clis(name, |fixture| {
            let orphans = |file| fixture.workspace.steady(&["orphans", "--cloud", "sandbox", file]);
            orphans("terraform.tfstate").succeeded().says(&["No orphans."]);
            fixture.workspace.write("empty", "");
            assert_eq!(orphans("empty").code, Some(2));
        });
    }
}

#[test]
fn a_pending_record_adopts_the_server_that_was_made() {
    with_both_clis("server_made_before_a_503", |fixture| {
        fixture.workspace.refresh();
        assert_eq!(fixture.ids(Kind::Server), [fixture.workspace.id(WEB)]);
        fixture.assert_nothing_was_written();

        fixture.workspace.run(&["untaint", WEB]).succeeded();
        fixture.workspace.apply().says(&["0 added", "0 destroyed"]);
        fixture.assert_settled_on_one_server();
        fixture.destroy_to_nothing();
    });
}

#[test]
fn a_pending_record_with_no_server_gives_way_to_one_server_one_address_and_one_volume() {
    with_both_clis("server_not_made_before_a_503", |fixture| {
        fixture.cloud.advance_clock(PAST_ALL_DOUBT);
        fixture.workspace.apply();
        fixture.assert_settled_on_one_server();
        fixture.destroy_to_nothing();
    });
}

#[test]
fn a_pending_record_outlasts_an_early_look_and_adopts_the_server_that_lands_after_a_502() {
    with_both_clis("server_to_come_after_a_502", |fixture| {
        fixture.workspace.refresh();
        assert_eq!(fixture.workspace.attributes(WEB)["id"], Value::Null);
        fixture.assert_nothing_was_written();

        fixture.land_late_requests();
        fixture.workspace.refresh();
        assert_eq!(fixture.ids(Kind::Server), [fixture.workspace.id(WEB)]);
        fixture.workspace.apply();
        fixture.assert_settled_on_one_server();
    });
}

#[test]
fn a_key_pair_and_an_attachment_that_have_no_stamp_are_adopted_by_their_pending_records() {
    with_both_clis("key_pair_and_attachment_made_before_a_503", |fixture| {
        fixture.workspace.refresh();
        assert_eq!(fixture.workspace.id("steady_key_pair.web"), "web");
        assert_eq!(fixture.ids(Kind::Volume), [fixture.workspace.id("steady_volume_attachment.data")]);

        fixture.workspace.apply();
        assert_eq!(fixture.cloud.made(Kind::KeyPair).len(), 1);
        assert_eq!(fixture.cloud.made(Kind::Volume)[0]["attachments"][0]["server_id"], fixture.workspace.id(WEB));
        fixture.workspace.assert_no_changes();
        fixture.destroy_to_nothing();
    });
}

#[test]
fn a_pending_record_still_leaves_alone_the_key_pair_that_was_there_before() {
    with_both_clis("namesake_key_pair_and_a_502", |fixture| {
        fixture.cloud.advance_clock(PAST_ALL_DOUBT);
        fixture.workspace.refresh();
        assert!(fixture.workspace.instances().is_empty());
        fixture.workspace.destroy();
        assert_eq!(fixture.cloud.made(Kind::KeyPair).len(), 1);
    });
}

fn the_twin_is_reported_and_then_deleted(fixture: &Fixture) {
    let own = fixture.workspace.id(WEB);
    let twin = fixture.ids(Kind::Server).into_iter().find(|id| *id != own).unwrap();
    fixture.workspace.refresh().says(&[&twin]);
    fixture.assert_nothing_was_written();

    fixture.workspace.apply().says(&["0 added, 1 changed, 0 destroyed"]);
    assert_eq!(fixture.workspace.id(WEB), own);
    fixture.assert_settled_on_one_server();
}

#[test]
fn a_twin_that_was_reported_is_deleted_by_the_next_apply() {
    with_both_clis("twin_reported", |fixture| the_twin_is_reported_and_then_deleted(fixture));
}

#[test]
fn a_twin_that_lands_after_the_upgrade_is_reported_and_deleted() {
    with_both_clis("twin_to_come", |fixture| {
        fixture.workspace.apply().says(&["0 added, 0 changed, 0 destroyed"]);
        fixture.land_late_requests();
        the_twin_is_reported_and_then_deleted(fixture);
    });
}

#[test]
fn a_destroy_without_a_refresh_leaves_nothing_of_a_pending_record_a_twin_or_a_failed_build() {
    for name in [
        "server_made_before_a_503",
        "server_to_come_after_a_502",
        "kept_volume_never_used",
        "twin_reported",
        "twin_to_come",
        "failed_build",
    ] {
        with_both_clis(name, |fixture| {
            fixture.land_late_requests();
            fixture.cloud.advance_clock(PAST_ALL_DOUBT);
            fixture.destroy_without_a_refresh();
            fixture.cloud.assert_nothing_is_left();
        });
    }
}

#[test]
fn a_failed_build_is_replaced_and_its_unused_boot_volume_goes_with_it() {
    with_both_clis("failed_build", |fixture| {
        assert_eq!(fixture.cloud.made(Kind::Server)[0]["status"], "ERROR");
        fixture.workspace.apply().says(&["1 added, 0 changed, 1 destroyed"]);
        fixture.assert_settled_on_one_server();
    });
}

#[test]
fn the_kept_boot_volume_of_a_server_that_ran_outlives_the_destroy_and_its_address_does_not() {
    with_both_clis("kept_volume_of_a_deleted_server", |fixture| {
        let volumes = fixture.ids(Kind::Volume);
        assert_eq!((volumes.len(), fixture.ids(Kind::Address).len()), (1, 1));
        assert_eq!(fixture.workspace.plan(), [format!("replace {WEB}")]);
        fixture.destroy_without_a_refresh();
        assert_eq!((fixture.ids(Kind::Volume), fixture.ids(Kind::Address)), (volumes, vec![]));
    });
}

#[test]
fn the_first_change_to_a_moved_server_warns_of_a_replacement() {
    with_both_clis("moved", |fixture| {
        let (workspace, config) = (&fixture.workspace, fixture.workspace.read("main.tf"));
        let other_image = config.replace("cirros", "debian-12");
        workspace.config(&other_image).run(&["plan"]).says(&["first change since the move", "would replace"]);

        workspace.config(&config).apply().says(&["0 added", "0 destroyed"]);
        fixture.assert_nothing_was_written();
        workspace.assert_no_changes();
        assert_eq!(workspace.config(&other_image).plan(), [format!("replace {WEB}")]);
        fixture.destroy_to_nothing();
    });
}
