//! What the routes of routers and of subnets have in common.

use std::{marker::PhantomData, net::IpAddr};

use async_trait::async_trait;
use ipnet::IpNet;

use super::{
    occupied::occupant,
    spelling::{ip, keep_if_same, prefix},
};
use crate::{
    engine::{Change, Model, Value},
    error::{Error, Result},
    lifecycle::{Filter, Operation, Recognition, Resource, State, known, require_for_replacement},
    openstack::{
        Id, Kind, Served,
        neutron::{HeldRoute, RouteHolder, subnet::Route},
        stamp::Stamp,
    },
};

type Held<M> = HeldRoute<<M as RouteModel>::Holder>;
/// The holder, `destination_cidr` and `next_hop`.
pub type Parts<'a, Holder> = (&'a Value<Id<Holder>>, &'a Value<String>, &'a Value<String>);

#[async_trait]
pub trait RouteModel: Model {
    const NAME: &'static str;
    /// The argument that names the holder, and what its filter says.
    const HOLDER: [&'static str; 2];
    type Holder: RouteHolder + Served;

    fn new(holder: Id<Self::Holder>, route: Route) -> Self;

    fn parts(&self) -> Parts<'_, Self::Holder>;

    /// Refuses a cloud that cannot add one.
    async fn check_cloud(_op: &Operation<'_>) -> Result<()> {
        Ok(())
    }

    async fn add(op: &Operation<'_>, state: &mut State<Self>, id: &Id<Held<Self>>, route: Route) -> Result<Held<Self>>;

    async fn remove(op: &Operation<'_>, id: &Id<Held<Self>>) -> Result<()>;

    fn route(&self) -> Option<(IpNet, IpAddr)> {
        let (_, destination, next_hop) = self.parts();
        prefix(destination).zip(ip(next_hop))
    }

    /// The natural key.
    fn id(&self) -> Option<Id<Held<Self>>> {
        let (destination, next_hop) = self.route()?;
        Some(HeldRoute::id_of(self.parts().0.as_ref_option()?, destination, next_hop))
    }
}

pub struct Routes<M>(PhantomData<M>);

#[async_trait]
impl<M: RouteModel> Resource for Routes<M>
where
    Held<M>: Served,
{
    const NAME: &'static str = M::NAME;
    const RECOGNITION: Recognition = Recognition::NaturalKey;
    type Model = M;
    type Object = Held<M>;

    fn filters() -> Vec<Filter<Held<M>>> {
        let [holder, description] = M::HOLDER;
        vec![
            Filter::new(holder, description, |each: &Held<M>| Some(each.holder.clone())).sent_as("id"),
            Filter::new("destination_cidr", "The addresses that it is for.", |each: &Held<M>| {
                Some(each.route.destination.clone())
            }),
            Filter::new("next_hop", "The IP that it leads to.", |each: &Held<M>| Some(each.route.nexthop.clone())),
        ]
    }

    fn validate(config: &M) -> Result<()> {
        match config.route() {
            Some((destination, next_hop)) if destination.addr().is_ipv4() != next_hop.is_ipv4() => {
                Err(Error::invalid("`next_hop` must have the IP version of `destination_cidr`.").at("next_hop"))
            }
            _ => Ok(()),
        }
    }

    async fn plan(_: &Operation<'_>, change: &mut Change<State<M>>) -> Result<()> {
        keep_if_same(change, &["destination_cidr"], |model| prefix(model.parts().1));
        keep_if_same(change, &["next_hop"], |model| ip(model.parts().2));
        Ok(())
    }

    async fn check(op: &Operation<'_>, change: &Change<State<M>>) -> Result<()> {
        let [holder, _] = M::HOLDER;
        require_for_replacement(op, change, holder, change.planned.model.parts().0).await?;
        if change.prior.is_some() { Ok(()) } else { M::check_cloud(op).await }
    }

    async fn create(op: &Operation<'_>, state: &mut State<M>) -> Result<()> {
        let (id, route) = (state.model.id().into(), state.model.route().into());
        let (id, (destination, next_hop)) = (known(&id)?, known(&route)?);
        // Neutron would accept it, and then the first of two resources to be destroyed would take it from the other.
        if let Some(route) = occupant(op, id).await? {
            return Err(Error::invalid(format!(
                "The {} has this route already, and Steady does not take it over. Import it as {}.",
                M::Holder::LOCATION.noun,
                route.id()
            )));
        }
        let route = Route { destination: destination.to_string(), nexthop: next_hop.to_string() };
        let added = M::add(op, state, id, route).await?;
        Self::update_model(op, added, state).await
    }

    async fn candidates(op: &Operation<'_>, _: &Stamp, model: &M) -> Result<Vec<Held<M>>> {
        Ok(Vec::from_iter(op.of::<Held<M>>().get(known(&model.id().into())?).await?))
    }

    async fn update_model(_: &Operation<'_>, found: Held<M>, state: &mut State<M>) -> Result<()> {
        if state.model.id().as_ref() != Some(found.id()) {
            state.model = M::new(found.holder, found.route);
        }
        Ok(())
    }

    async fn delete(op: &Operation<'_>, id: &Id<Held<M>>, _: &M) -> Result<()> {
        M::remove(op, id).await
    }
}
