//! Nothing is taken from a live run or from another state, nor by a create that asks for something else.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::fleet::{Fleet, Shape, in_cloud, marked};
use super::gate::CLAIM;
use super::run::{Run, Step, killed_at, let_time_pass};
use crate::support::{Cloud, Kind, Message, Workspace, text};

const FULL: Shape = Shape::ServerWithAddressAndBootVolume;

/// Long after, another workspace applies the same configuration, and must make all of its own.
#[track_caller]
fn another_takes_nothing<'a>(fleet: Fleet, cloud: &'a Cloud, config: &str) -> Workspace<'a> {
    let_time_pass(cloud);
    let (before, other) = (in_cloud(cloud), cloud.terraform());
    other.config(config).apply();
    assert_took_nothing(fleet, cloud, &other, &before);
    other
}

#[track_caller]
fn assert_took_nothing(fleet: Fleet, cloud: &Cloud, workspace: &Workspace, before: &BTreeSet<String>) {
    let held = BTreeSet::from_iter(fleet.held_by(workspace));
    assert!(held.is_disjoint(before), "it took {:?}", Vec::from_iter(held.intersection(before)));
    assert_eq!(in_cloud(cloud), &held | before);
}

#[test]
fn what_one_ctrl_c_left_tainted_in_a_state_is_not_taken() {
    for shape in Shape::ALL {
        let (cloud, fleet) = (Cloud::stock(), Fleet::of_three(shape));
        let first = cloud.terraform();
        let run = Run::up_to(Step::last_build(shape), fleet, &cloud, first.config(&fleet.config()));
        run.gate.release();
        run.apply.signal("INT");
        run.finish(&first).failed();
        assert!(fleet.addresses().all(|address| first.is_tainted(&address)));

        let other = another_takes_nothing(fleet, &cloud, &fleet.config());
        first.apply();
        fleet.assert_one_for_each(&cloud, &[&first, &other]);
    }
}

#[test]
fn what_a_pending_record_holds_is_not_taken() {
    let made = Shape::ALL.map(|shape| (shape, "after"));
    for (shape, when) in made.into_iter().chain([(FULL, "before"), (Shape::ServerWithBootVolume, "before")]) {
        println!("{shape:?}, with a 503 {when} the work");
        let (cloud, fleet) = (Cloud::stock(), Fleet::of_three(shape));
        let path = if shape.has(Kind::Server) { "/servers$" } else { "/volumes$" };
        let reply = json!({ "status": 503, "when": when });
        cloud.fault(json!({ "method": "POST", "path": path, "times": fleet.count, "reply": reply }));
        let first = cloud.terraform();
        first.config(&fleet.config()).apply_fails();

        let other = another_takes_nothing(fleet, &cloud, &fleet.config());
        first.apply();
        fleet.assert_one_for_each(&cloud, &[&first, &other]);
    }
}

/// The run has ended by then, so nobody can take the mark off.
#[test]
fn a_server_that_lands_after_its_pending_record_was_saved_ends_up_in_one_state_only() {
    let (cloud, fleet) = (Cloud::stock(), Fleet::of_three(Shape::PlainServer));
    let late = json!({ "ms": 90_000, "status": 504 });
    cloud.fault(json!({ "method": "POST", "path": "/servers$", "times": fleet.count, "late_commit": late }));
    let (first, other) = (cloud.terraform(), cloud.terraform());
    first.config(&fleet.config()).apply_fails();
    let_time_pass(&cloud);

    other.config(&fleet.config()).apply();
    first.apply();
    fleet.assert_one_for_each(&cloud, &[&first, &other]);
}

#[test]
fn what_was_imported_from_a_killed_run_is_not_taken() {
    for shape in Shape::ALL {
        let (cloud, fleet) = (Cloud::stock(), Fleet { shape, count: 1 });
        let importer = killed_at(Step::all_requested(shape), fleet, &cloud).elsewhere();
        let_time_pass(&cloud);
        let id = text(&cloud.made(if shape.has(Kind::Server) { Kind::Server } else { Kind::Volume })[0]["id"]);
        importer.import(&fleet.addresses().next().unwrap(), &id);
        assert_eq!(BTreeSet::from_iter(fleet.held_by(&importer)), in_cloud(&cloud));

        let other = another_takes_nothing(fleet, &cloud, &fleet.config());
        importer.apply().says(&["0 added", "0 destroyed"]);
        fleet.assert_one_for_each(&cloud, &[&importer, &other]);
    }
}

#[test]
fn a_different_request_or_owner_takes_nothing_and_orphans_shows_what_is_left() {
    for shape in [Shape::PlainServer, FULL] {
        let (cloud, fleet) = (Cloud::stock(), Fleet::of_three(shape));
        let killed = killed_at(Step::ServerUnanswered, fleet, &cloud);
        let left = BTreeSet::from_iter(cloud.made(Kind::Server).iter().map(|server| text(&server["id"])));

        let user_data = another_takes_nothing(fleet, &cloud, &fleet.config_with("user_data = \"new\""));
        let flavor =
            another_takes_nothing(fleet, &cloud, &fleet.config().replace("local.flavor", "local.bigger_flavor"));
        let (before, owner) = (in_cloud(&cloud), killed.elsewhere());
        owner.provider("cloud = \"sandbox\"\nowner = \"blue\"").apply();
        assert_took_nothing(fleet, &cloud, &owner, &before);

        let states = [&user_data, &flavor, &owner].map(|workspace| workspace.path("terraform.tfstate"));
        let states = states.each_ref().map(|path| path.to_str().unwrap());
        let found = owner.steady(&[&["orphans", "--cloud", "sandbox"][..], &states].concat());
        assert_eq!(found.code, Some(2), "{found}");
        let ids = found.stdout.lines().filter_map(|line| line.strip_prefix("  id = "));
        assert_eq!(BTreeSet::from_iter(ids.map(|id| id.trim_matches('"').to_owned())), left, "{found}");
    }
}

#[test]
fn no_address_is_taken_where_neutron_has_no_conditional_writes() {
    let (cloud, fleet) = (Cloud::stock(), Fleet::of_three(FULL));
    cloud.set(json!({ "extensions_off": ["revision-if-match"] }));
    killed_at(Step::ServerUnanswered, fleet, &cloud);
    another_takes_nothing(fleet, &cloud, &fleet.config());
}

#[test]
fn a_smaller_configuration_takes_what_it_wants_and_leaves_the_rest_for_later() {
    let (cloud, fleet) = (Cloud::stock(), Fleet::of_three(FULL));
    let next = killed_at(Step::ServerUnanswered, fleet, &cloud).elsewhere();
    let left = in_cloud(&cloud);
    let_time_pass(&cloud);

    next.config(&Fleet { count: 1, ..fleet }.config()).apply();
    assert_eq!((in_cloud(&cloud), marked(&cloud)), (left.clone(), 2));
    let found = next.steady(&["orphans", "--cloud", "sandbox", "terraform.tfstate"]);
    assert_eq!((found.code, found.stdout.matches("import {").count()), (Some(2), 2), "{found}");

    let_time_pass(&cloud);
    next.config(&fleet.config()).apply();
    fleet.assert_one_for_each(&cloud, &[&next]);
    assert_eq!(in_cloud(&cloud), left);
}

#[test]
fn a_stalled_run_that_lost_its_objects_builds_others_and_deletes_nothing() {
    for shape in Shape::ALL {
        let (cloud, fleet) = (Cloud::stock(), Fleet::of_three(shape));
        let (stalled, other) = (cloud.terraform(), cloud.terraform());
        let run = Run::up_to(Step::last_build(shape), fleet, &cloud, stalled.config(&fleet.config()));
        run.apply.signal("STOP");
        let_time_pass(&cloud);
        let lost = in_cloud(&cloud);
        other.config(&fleet.config()).apply();
        assert_eq!(BTreeSet::from_iter(fleet.held_by(&other)), lost);

        run.apply.signal("CONT");
        run.finish(&stalled).succeeded();
        fleet.assert_one_for_each(&cloud, &[&stalled, &other]);
        assert_eq!(cloud.requests("^DELETE .*/(servers|floatingips|volumes)/[^/]+$"), Vec::<Value>::new());
    }
}

#[test]
fn a_boot_volume_that_was_kept_is_not_taken_by_a_new_server() {
    for (shape, is_interrupted) in
        [(Shape::ServerWithBootVolume, false), (Shape::ServerWithBootVolume, true), (FULL, true)]
    {
        let (cloud, fleet) = (Cloud::stock(), Fleet { shape, count: 1 });
        let config = fleet.config().replace("size = 1", "size = 1, delete_on_termination = false");
        let first = cloud.terraform();
        let run = Run::up_to(Step::ServerBuilding, fleet, &cloud, first.config(&config));
        run.gate.release();
        if is_interrupted {
            run.apply.signal("INT");
            run.finish(&first).failed();
            let_time_pass(&cloud);
        } else {
            let_time_pass(&cloud);
            run.finish(&first).succeeded();
        }
        let kept = text(&cloud.made(Kind::Volume)[0]["id"]);
        first.destroy();
        assert_eq!(in_cloud(&cloud), BTreeSet::from([kept.clone()]));

        another_takes_nothing(fleet, &cloud, &config);
        assert_eq!(cloud.find(Kind::Volume, &kept).unwrap()["status"], "available");
    }
}

mod any_cloud {
    use super::*;

    #[test]
    fn a_workspace_that_starts_while_another_builds_the_same_configuration_shares_nothing_with_it() {
        for shape in Shape::ALL {
            let (cloud, fleet) = (Cloud::any(), Fleet::of_three(shape));
            let (first, second) = (cloud.terraform(), cloud.terraform());
            let ahead = Run::up_to(Step::all_requested(shape), fleet, &cloud, first.config(&fleet.config()));
            let mut behind = Run::start(&cloud, second.config(&fleet.config()), |_| {});
            behind.until_it_has_looked_for_marks();

            ahead.finish(&first).succeeded();
            behind.finish(&second).succeeded();
            fleet.assert_one_for_each(&cloud, &[&first, &second]);
        }
    }

    #[test]
    fn two_workspaces_that_start_together_with_the_same_configuration_share_nothing() {
        let (cloud, fleet) = (Cloud::any(), Fleet::of_three(FULL));
        let (first, second) = (cloud.terraform(), cloud.terraform());
        let applies = [&first, &second].map(|each| each.config(&fleet.config()).spawn(&["apply", "-auto-approve"]));
        for apply in applies {
            apply.wait().succeeded();
        }
        fleet.assert_one_for_each(&cloud, &[&first, &second]);
    }

    #[test]
    fn two_workspaces_that_recover_from_one_killed_run_at_once_share_nothing() {
        for shape in Shape::ALL {
            let (cloud, fleet) = (Cloud::any(), Fleet::of_three(shape));
            let killed = killed_at(Step::all_requested(shape), fleet, &cloud);
            let (left, first, second) = (in_cloud(&cloud), killed.elsewhere(), killed.elsewhere());
            let_time_pass(&cloud);

            // Both have chosen what to take before either's claim arrives.
            let mut runs =
                [&first, &second].map(|each| Run::start(&cloud, each, |gate| gate.hold(Message::Request, CLAIM)));
            runs.iter_mut().for_each(|run| run.until("it claims an object", |gate| gate.held() > 0));
            runs.iter().for_each(|run| run.gate.release());
            for (run, workspace) in runs.into_iter().zip([&first, &second]) {
                run.finish(workspace).succeeded();
            }
            fleet.assert_one_for_each(&cloud, &[&first, &second]);
            assert!(left.is_subset(&in_cloud(&cloud)));
        }
    }
}
