//! The create, update and delete of whatever lies in a load balancer.

use std::marker::PhantomData;

use async_trait::async_trait;
use serde_json::{Map, Value as Json};

use super::{
    fields::{self, Balanced},
    lineage::{Lineage, require_no_children},
};
use crate::{
    engine::{Change, Removal},
    error::{Error, ErrorKind, Result},
    ledger::OWN,
    lifecycle::{self, Filter, Operation, PlannedAction, Resource, State},
    openstack::{
        Id, Served,
        octavia::{Entity, Shape},
        stamp::Stamp,
    },
};

type Object<M> = Entity<<M as Balanced>::Shape>;

#[async_trait]
pub trait Child: Balanced {
    const NAME: &'static str;
    /// Whether its delete can take other objects along.
    const HAS_CHILDREN: bool = false;

    /// Beside the name and the tags.
    fn filters() -> Vec<Filter<Object<Self>>>;

    fn validate(&self) -> Result<()> {
        Ok(())
    }

    async fn plan(_op: &Operation<'_>, _change: &mut Change<State<Self>>) {}

    async fn lineage(&self, op: &Operation<'_>) -> Result<Lineage>;

    /// For a kind that has a `PARENT`, the id of that.
    fn parent(&self) -> Option<&str> {
        None
    }

    /// Reads which objects it lies in, where no field of its `wire` tells.
    async fn read_links(&mut self, _op: &Operation<'_>, _object: &Object<Self>) -> Result<()> {
        Ok(())
    }

    fn title(object: &Object<Self>) -> String {
        object.text("name").unwrap_or(&object.id).to_owned()
    }

    /// What its delete would take along, each with its noun.
    fn children(_object: &Object<Self>) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    /// The object that has the place which this one needs.
    async fn conflicting(&self, _op: &Operation<'_>) -> Result<Option<String>> {
        Ok(None)
    }

    /// Begins each write, in the balancer's turn.
    async fn before_write(&self, _op: &Operation<'_>) -> Result<()> {
        Ok(())
    }

    /// Fields to send in place of the model's. An update gives the object's id and the model before it.
    async fn field_overrides(
        &self,
        _op: &Operation<'_>,
        _prior: Option<(&Id<Object<Self>>, &Self)>,
    ) -> Result<Map<String, Json>> {
        Ok(Map::new())
    }

    /// Follows a create or an update, still in the balancer's turn.
    fn note_written(&self, _op: &Operation<'_>, _id: &Id<Object<Self>>, _prior: Option<&Self>) {}

    /// Creates it along with others, if it can.
    async fn create_in_batch(
        _op: &Operation<'_>,
        _lineage: &Lineage,
        _fields: &Json,
        _state: &mut State<Self>,
    ) -> Result<Option<Object<Self>>> {
        Ok(None)
    }
}

pub struct InBalancer<M>(PhantomData<M>);

impl<M: Child> InBalancer<M>
where
    Object<M>: Served,
{
    async fn create_alone(
        op: &Operation<'_>,
        lineage: &Lineage,
        mut fields: Json,
        state: &mut State<M>,
    ) -> Result<Object<M>> {
        let (planned, _turn) = (state.model.clone(), lineage.turn(op).await?);
        planned.before_write(op).await?;
        for (name, value) in planned.field_overrides(op, None).await? {
            fields[name] = value;
        }
        let call = match planned.parent() {
            Some(parent) => op.of::<Object<M>>().create_call_in(parent, fields),
            None => op.of::<Object<M>>().create_call(fields),
        };
        match lifecycle::create::<Self>(op, state, lineage.when_free(op, call)).await {
            Ok(object) => {
                planned.note_written(op, &object.id, None);
                Ok(object)
            }
            Err(error) if error.status() == Some(409) => Err(match planned.conflicting(op).await {
                Ok(Some(rival)) => error.note(format!(
                    "The {} {rival} has its place. If a run that was killed made it, `terraform import` takes it.",
                    M::Shape::LOCATION.noun
                )),
                _ => lineage.explain(op, error).await,
            }),
            failed => failed,
        }
    }

    /// Beneath an object in ERROR nothing can be deleted by itself. It goes with that object, if that goes.
    async fn leave_to_cascade(op: &Operation<'_>, lineage: &Lineage, id: &Id<Object<M>>, refusal: Error) -> Result<()> {
        let is_staying =
            |broken: &String| matches!(&op.removal, Some(Removal::Dropped(going)) if !going.contains(broken));
        match lineage.broken(op).await? {
            Some((broken, noun)) if !is_staying(&broken) => {
                op.warn(
                    format!("The {} can only go with its {noun}", id.labelled()),
                    format!(
                        "The {noun} {broken} is in ERROR, so Octavia deletes nothing in it by itself. If this apply \
                         does not go on to delete the {noun}, `terraform-provider-steady orphans` lists what is left."
                    ),
                );
                Ok(())
            }
            _ => Err(lineage.explain(op, refusal).await),
        }
    }
}

#[async_trait]
impl<M: Child> Resource for InBalancer<M>
where
    Object<M>: Served,
{
    const NAME: &'static str = M::NAME;
    type Model = M;
    type Object = Object<M>;

    fn filters() -> Vec<Filter<Object<M>>> {
        M::Shape::HAS_NAME.then(Filter::name).into_iter().chain([Filter::tags()]).chain(M::filters()).collect()
    }

    fn validate(config: &M) -> Result<()> {
        config.validate()
    }

    async fn plan(op: &Operation<'_>, change: &mut Change<State<M>>) -> Result<()> {
        fields::keep_if_respelled(change);
        M::plan(op, change).await;
        Ok(())
    }

    /// Beneath an object in ERROR, a replacement could neither delete nor create.
    async fn check(op: &Operation<'_>, change: &Change<State<M>>) -> Result<()> {
        // It has no lineage yet if an object above it is replaced too.
        if change.replaced_id.is_some()
            && let Ok(lineage) = change.planned.model.lineage(op).await
            && let Some((id, noun)) = lineage.broken(op).await?
        {
            return Err(Error::invalid(format!(
                "The {noun} {id} is in ERROR, so Octavia replaces nothing in it. `terraform apply -replace` makes that \
                 {noun} anew, or the cloud's operators can repair it."
            )));
        }
        Ok(())
    }

    async fn create(op: &Operation<'_>, state: &mut State<M>) -> Result<()> {
        let lineage = state.model.lineage(op).await?;
        let fields = fields::create_fields(&state.model, state.ledger.labels(op, OWN));
        let object = match M::create_in_batch(op, &lineage, &fields, state).await? {
            Some(object) => object,
            None => Self::create_alone(op, &lineage, fields, state).await?,
        };
        fields::read(op, &object, &mut state.model, true);
        state.model.read_links(op, &object).await
    }

    async fn wait_until_ready(op: &Operation<'_>, id: &Id<Object<M>>) -> Result<Object<M>> {
        op.of::<Object<M>>().wait_until_active(id, |_| true).await
    }

    async fn candidates(op: &Operation<'_>, stamp: &Stamp, model: &M) -> Result<Vec<Object<M>>> {
        let parent = M::Shape::PARENT.zip(model.parent()).map(|(kind, id)| (kind.key, id.to_owned()));
        op.of().stamped_among(Vec::from_iter(parent), stamp).await
    }

    async fn update_model(op: &Operation<'_>, object: Object<M>, state: &mut State<M>) -> Result<()> {
        fields::read(op, &object, &mut state.model, false);
        state.model.read_links(op, &object).await
    }

    async fn update(op: &Operation<'_>, object: Object<M>, planned: &M, state: &mut State<M>) -> Result<()> {
        let lineage = state.model.lineage(op).await?;
        let _turn = lineage.turn(op).await?;
        // The writes that came first may have moved it.
        let object = if M::SHIFTING.is_empty() { object } else { op.of().existing(&object.id).await? };
        planned.before_write(op).await?;
        let overrides = planned.field_overrides(op, Some((&object.id, &state.model))).await?;
        let object = fields::update(op, &lineage, object, [&state.model, planned], overrides).await?;
        planned.note_written(op, &object.id, Some(&state.model));
        state.model = planned.clone();
        fields::read(op, &object, &mut state.model, true);
        Ok(())
    }

    /// Gives the object in ERROR above it, if that goes too.
    async fn users_in_state(op: &Operation<'_>, _: &Id<Object<M>>, model: &M) -> Result<Vec<String>> {
        let Some((broken, _)) = model.lineage(op).await?.broken(op).await? else { return Ok(Vec::new()) };
        Ok(Vec::from_iter((op.run.final_planned_action(&broken).await == Some(PlannedAction::Goes)).then_some(broken)))
    }

    async fn delete(op: &Operation<'_>, id: &Id<Object<M>>, model: &M) -> Result<()> {
        let objects = op.of::<Object<M>>();
        let lineage = match model.lineage(op).await {
            Err(error) if error.kind == ErrorKind::NoSuchName && objects.get(id).await?.is_none() => return Ok(()),
            lineage => lineage?,
        };
        let _turn = lineage.turn(op).await?;
        let require_childless = || async {
            let object = if M::HAS_CHILDREN { objects.get(id).await? } else { None };
            require_no_children(op, object.iter().flat_map(M::children).collect())
        };
        require_childless().await?;
        model.before_write(op).await?;
        // Whoever had the lock may have added a child.
        let occupancy = || async {
            let occupancy = op.load_balancers().occupancy(&lineage.balancer).await?;
            require_childless().await.map(|()| occupancy)
        };
        match objects.delete_and_wait(id, objects.delete_call(id).busy_if(409, occupancy)).await {
            Err(refusal) if refusal.status() == Some(409) => Self::leave_to_cascade(op, &lineage, id, refusal).await,
            deleted => deleted,
        }
    }

    fn title(object: &Object<M>) -> String {
        M::title(object)
    }
}
