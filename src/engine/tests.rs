//! The engine's calls in Terraform's order, against a provider that only records what it is given.

use std::sync::Mutex;

use async_trait::async_trait;
use serde_json::json;

use super::*;

model! {
    struct Thing {
        /// `fails` fails an apply, `tidy` drops the ledger, `kept` vetoes a replacement and `bug` is planned wrong.
        name: String = required(),
        /// Stable.
        id: String = computed(),
        /// Changes with anything.
        status: String = computed().volatile(),
        /// Bookkeeping.
        ledger: String = computed().bookkeeping(),
    }
}

/// The ledger of each prior state, or in a create's plan the id that is replaced.
type Seen = Mutex<Vec<Dynamic>>;

struct Toy;

impl Provider for Toy {
    type Context = Seen;

    fn registry() -> Registry<Seen> {
        Registry {
            provider: Schema { version: 0, description: "", attributes: Vec::new() },
            resources: [("thing", Described { schema: Thing::schema(3), handler: Box::new(Toy) as _ })].into(),
            data_sources: BTreeMap::new(),
            ephemerals: BTreeMap::new(),
            lists: BTreeMap::new(),
            actions: BTreeMap::new(),
        }
    }

    fn configure(_: &Dynamic, _: Signals, _: &mut Diagnostics) -> Option<Seen> {
        Some(Seen::default())
    }
}

fn see(seen: &Seen, prior: &Dynamic) {
    seen.lock().unwrap().push(prior.get("ledger").clone());
}

#[async_trait]
impl Resource<Seen> for Toy {
    fn validate(&self, _: &Dynamic, _: &mut Diagnostics) {}

    async fn plan(&self, seen: &Seen, plan: &mut Plan, _: &mut Diagnostics) {
        let mut change = plan.view::<Thing>();
        let given = change.prior.as_ref().map_or(change.replaced_id.clone().into(), |prior| prior.ledger.clone());
        seen.lock().unwrap().push(Field::write_value(&given));
        match change.config.name.as_deref_option() {
            Some("tidy") => change.planned.ledger = Value::Null,
            Some("kept") => change.replacement_veto = Some("It holds data."),
            Some("bug") => change.planned.name = "other".to_owned().into(),
            _ => {}
        }
        plan.amend(change);
    }

    async fn read(&self, _: &Seen, state: Dynamic, _: &mut Diagnostics) -> Dynamic {
        state
    }

    async fn create(&self, _: &Seen, planned: Dynamic, diagnostics: &mut Diagnostics) -> Dynamic {
        if planned.get("name") == &"fails".into() {
            diagnostics.root_error_short("failed");
        }
        value(json!({ "name": planned.get("name"), "id": "1", "status": "up", "ledger": "doubt" }))
    }

    async fn update(&self, seen: &Seen, prior: Dynamic, planned: Dynamic, diagnostics: &mut Diagnostics) -> Dynamic {
        see(seen, &prior);
        self.create(seen, planned, diagnostics).await
    }

    async fn delete(&self, seen: &Seen, prior: Dynamic, _: Option<super::Removal>, _: &mut Diagnostics) -> Dynamic {
        see(seen, &prior);
        Dynamic::Null
    }

    async fn import(&self, _: &Seen, _: &Dynamic, _: &mut Diagnostics) -> Option<Dynamic> {
        Some(Dynamic::Null)
    }

    fn upgrade(&self, from_version: i64, saved: Dynamic) -> Dynamic {
        let name = saved.get("title").as_text().or(saved.get("name").as_text());
        name.map_or(Dynamic::Null, |name| value(json!({ "name": format!("{name}{from_version}") })))
    }

    fn take_over(&self, _: &str, _: &Dynamic, _: &mut Diagnostics) -> Option<Dynamic> {
        None
    }
}

fn value(json: serde_json::Value) -> Dynamic {
    serde_json::from_value(json).unwrap()
}

fn engine() -> Engine<Toy> {
    let engine = Engine::default();
    engine.configure(&Dynamic::Null, &mut Diagnostics::default());
    engine
}

fn summaries(found: Diagnostics) -> Vec<String> {
    found.errors.into_iter().map(|error| error.summary.into()).collect()
}

impl Engine<Toy> {
    async fn planned(&self, prior: &Dynamic, private: &Private, name: &str) -> Result<Planned, Vec<String>> {
        let (private, mut found) = (Private::from_bytes(&private.to_bytes()), Diagnostics::default());
        let planned = self.plan("thing", prior, private, value(json!({ "name": name })), true, &mut found).await;
        planned.filter(|_| found.errors.is_empty()).ok_or_else(|| summaries(found))
    }

    async fn applied(&self, prior: &Dynamic, private: &Private, planned: Dynamic) -> (Dynamic, Private) {
        self.apply("thing", prior.clone(), private, planned, &Dynamic::Null, &mut Default::default()).await.unwrap()
    }

    async fn created(&self, name: &str) -> (Dynamic, Private) {
        let planned = self.planned(&Dynamic::Null, &Private::default(), name).await.unwrap();
        assert_eq!(planned.state.get("ledger"), &Dynamic::Null);
        self.seen();
        self.applied(&Dynamic::Null, &planned.private, planned.state).await
    }

    fn seen(&self) -> Vec<Dynamic> {
        std::mem::take(&mut self.context.get().unwrap().lock().unwrap())
    }
}

#[tokio::test]
async fn bookkeeping_is_private_after_a_success_until_a_read_and_in_the_state_after_a_failure() {
    let engine = engine();
    let (state, private) = engine.created("a").await;
    assert_eq!((state.get("ledger"), private.to_bytes()), (&Dynamic::Null, br#"{"ledger":"doubt"}"#.into()));
    let read = engine.read("thing", state, &private, &mut Diagnostics::default()).await.unwrap();
    assert_eq!(read.get("ledger"), &"doubt".into());

    let (state, private) = engine.created("fails").await;
    assert_eq!((state.get("ledger"), private.to_bytes()), (&"doubt".into(), Vec::new()));
}

#[tokio::test]
async fn bookkeeping_alone_is_no_change_unless_the_hook_drops_it() {
    let engine = engine();
    for (name, is_change) in [("a", false), ("tidy", true)] {
        let (state, private) = engine.created(name).await;
        let read = engine.read("thing", state.clone(), &private, &mut Diagnostics::default()).await.unwrap();
        for (prior, private) in [(state, private), (read, Private::default())] {
            let planned = engine.planned(&prior, &private, name).await.unwrap().state;
            assert_eq!((planned != prior, engine.seen()), (is_change, vec!["doubt".into()]));
            assert!(!is_change || planned.get("ledger").is_null());
        }
    }
}

#[tokio::test]
async fn carried_bookkeeping_reaches_an_update_and_the_delete_of_a_replacement() {
    let engine = engine();
    let (state, private) = engine.created("a").await;
    let update = engine.planned(&state, &private, "b").await.unwrap();
    assert_eq!(update.state.get("ledger"), &Dynamic::Null);
    engine.applied(&state, &update.private, update.state).await;
    let create_half = engine.planned(&Dynamic::Null, &update.private, "b").await.unwrap();
    engine.applied(&state, &create_half.private, Dynamic::Null).await;
    assert_eq!(engine.seen(), ["doubt", "doubt", "1", "doubt"].map(Dynamic::from));
}

#[tokio::test]
async fn a_veto_stops_only_a_replacement() {
    let engine = engine();
    let (state, private) = engine.created("a").await;
    let update = engine.planned(&state, &private, "kept").await.unwrap();
    let refused = engine.planned(&Dynamic::Null, &update.private, "kept").await.err().unwrap();
    assert_eq!(refused, ["This replacement would lose data"]);
    assert_eq!(Private::from_bytes(b""), Private::default());
}

#[tokio::test]
async fn a_plan_that_departs_from_the_configuration_is_refused() {
    let refused = engine().planned(&Dynamic::Null, &Private::default(), "bug").await.err().unwrap();
    assert_eq!(refused, ["Steady planned an invalid name"]);
}

#[test]
fn old_state_goes_through_each_upgrade_in_turn_and_newer_or_empty_state_is_refused() {
    let upgrade = |version, saved| {
        let mut found = Diagnostics::default();
        let state = engine().upgrade("thing", version, value(saved), &mut found);
        state.map(|state| state.get("name").clone()).ok_or_else(|| summaries(found).concat())
    };
    assert_eq!(upgrade(1, json!({ "title": "a" })), Ok("a12".into()));
    assert_eq!(upgrade(3, json!({ "name": "a" })), Ok("a".into()));
    assert_eq!(upgrade(4, json!({ "name": "a" })), Err("The state was written by a newer Steady".into()));
    assert_eq!(upgrade(3, json!(null)), Err("The state is damaged".into()));
    assert_eq!(upgrade(2, json!({})), Err("The state is damaged".into()));
}

#[tokio::test]
async fn an_import_needs_an_id_and_an_object() {
    for (id, summary) in [(" ", "The import has no id"), ("1", "Nothing was imported")] {
        let mut found = Diagnostics::default();
        assert_eq!(engine().import("thing", &value(json!({ "id": id })), &mut found).await, None);
        assert_eq!(summaries(found), [summary]);
    }
}

#[test]
fn a_data_source_reports_no_bookkeeping() {
    assert!(observed(Thing::attributes()).iter().all(|attribute| attribute.name != "ledger"));
}

#[test]
fn every_schema_of_the_provider_is_one_that_the_engine_and_terraform_can_serve() {
    fn check(owner: &str, attributes: &[Attribute], is_top: bool) {
        let count = |name: &str| attributes.iter().filter(|each| each.name == name).count();
        for each in attributes {
            let (name, is_computed) = (each.name, each.presence == Presence::Computed);
            let fills_gap = is_computed || each.presence == Presence::OptionalComputed;
            let reserved = ["count", "for_each", "depends_on", "lifecycle", "provider", "provisioner", "connection"];
            for (holds, demand) in [
                (count(name) == 1 && !(is_top && reserved.contains(&name)), "a name of its own"),
                (each.follows.iter().chain(each.conflicts).all(|other| count(other) == 1), "to name only siblings"),
                (each.default.is_none() || each.presence == Presence::OptionalComputed, "no default"),
                (each.default.iter().all(|it| each.rules.iter().all(|rule| rule.check(it).is_ok())), "a valid default"),
                (!each.write_only || (is_top && !fills_gap), "to be a top-level argument with no default"),
                (!each.bookkeeping || (is_top && is_computed), "to be computed, at the top level"),
                (each.identity.is_none() || (is_top && matches!(each.kind, Type::Text)), "to be top-level text"),
            ] {
                assert!(holds, "{owner}.{name} needs {demand}");
            }
            check(name, each.kind.nested().unwrap_or_default(), false);
        }
    }
    let registry = crate::provider::Steady::registry();
    check("provider", &registry.provider.attributes, true);
    registry.resources.iter().for_each(|(name, each)| check(name, &each.schema.attributes, true));
    registry.data_sources.iter().for_each(|(name, each)| check(name, &each.schema.attributes, true));
    registry.actions.iter().for_each(|(name, each)| check(name, &each.schema.attributes, true));
    for (name, each) in &registry.lists {
        assert!(registry.resources.contains_key(name), "the list {name} needs a resource of its name");
        check(name, &each.schema.attributes, true);
    }
}
