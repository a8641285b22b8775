//! One region of a provider block's cloud, and the collections that an operation reaches through it.

use std::{ops::Deref, sync::atomic::Ordering, time::Duration};

use super::{
    cinder::{Snapshot, Volume, VolumeType},
    collection::{Cache, Collection},
    connection::{Connection, Link},
    designate::{RecordSet, Zone},
    glance::Image,
    keystone::ApplicationCredential,
    kind::Kind,
    neutron::{
        Address, AddressAssociation, Network, Port, PortForwarding, Router, RouterInterface, RouterRoute,
        SecurityGroup, SecurityGroupRule, Subnet, SubnetRoute,
    },
    nova::{Attachments, Flavor, KeyPair, Server, ServerGroup, Servers, VolumeAttachment, Watch},
    octavia::{Listener, LoadBalancer, Member, Monitor, Policy, Pool, Rule},
};
use crate::{
    client::Access,
    deadline::Deadline,
    error::{Error, ErrorKind, Result},
    settings::Settings,
};

pub struct Options {
    pub requests_per_second: Option<f64>,
    /// The label that goes beside each stamp.
    pub owner: Option<String>,
}

pub struct Cloud {
    /// An error while the provider block has unknown values.
    connection: Result<Connection>,
    owner: Option<String>,
    caches: Caches,
    watch: Watch,
}

impl Cloud {
    /// Makes no request.
    pub fn new(settings: Option<Settings>, options: Options) -> Self {
        let connection = settings.map(|settings| Connection::new(settings, options.requests_per_second));
        let unknown = "The provider block depends on values that are not known until apply. \
                       Add `depends_on` on their source, or apply that first with `-target`.";
        Self::with(connection.ok_or_else(|| Error::new(ErrorKind::Unconfigured, unknown)), options.owner)
    }

    /// Shares the sign-in and the pace, and nothing that was read.
    pub fn in_region(&self, region: &str) -> Self {
        let connection = self.connection.as_ref().map(|connection| connection.to_region(region));
        Self::with(connection.map_err(Error::clone), self.owner.clone())
    }

    fn with(connection: Result<Connection>, owner: Option<String>) -> Self {
        Self { connection, owner, caches: Caches::default(), watch: Watch::default() }
    }

    pub fn services(&self, deadline: Deadline) -> Services<'_> {
        let connection = self.connection.as_ref().map_err(Error::clone);
        Services { link: Link { connection, deadline, reads: Access::Read, reads_in_bulk: false }, cloud: self }
    }
}

/// The cloud's collections, under one deadline.
#[derive(Clone)]
pub struct Services<'a> {
    link: Link<'a>,
    cloud: &'a Cloud,
}

impl<'a> Deref for Services<'a> {
    type Target = Link<'a>;

    fn deref(&self) -> &Link<'a> {
        &self.link
    }
}

impl Services<'_> {
    /// Lets reads be answered from a listing that this run has taken.
    pub fn reading_in_bulk(mut self) -> Self {
        self.link.reads_in_bulk = true;
        self
    }

    /// Lets reads outlast an outage, for work that would be lost with them.
    pub fn outlasting_outages(mut self) -> Self {
        self.link.reads = Access::Poll;
        self
    }

    /// Every request fails with `error`.
    pub fn failing(mut self, error: Error) -> Self {
        self.link.connection = Err(error);
        self
    }

    /// For a read that the work can do without. It is tried once, and for a short time.
    pub fn at_a_glance(&self, limit: Duration) -> Self {
        Self { link: self.link.shortcut(limit), cloud: self.cloud }
    }

    pub fn under(&self, deadline: Deadline) -> Self {
        Self { link: Link { deadline, ..self.link.clone() }, cloud: self.cloud }
    }

    /// For a step that gets only a part of the operation's time.
    pub fn within(&self, limit: Duration) -> Self {
        self.under(self.deadline.shortened(limit))
    }

    /// For work that may follow another provider's writes.
    pub fn outdate_listings(&self) {
        self.connection().ok().map(|connection| connection.writes.fetch_add(1, Ordering::Relaxed));
    }

    pub fn owner(&self) -> Option<&str> {
        self.cloud.owner.as_deref()
    }

    pub fn of<K: Served>(&self) -> Collection<'_, K> {
        K::collection(self)
    }

    pub fn servers(&self) -> Servers<'_> {
        Servers::new(self.plain_servers(), &self.cloud.watch)
    }

    pub fn attachments(&self) -> Attachments<'_> {
        Attachments { servers: self.servers(), volumes: self.volumes() }
    }
}

/// A kind that has a collection at the top of its service.
pub trait Served: Kind {
    fn collection<'a>(services: &'a Services<'a>) -> Collection<'a, Self>;
}

macro_rules! collections {
    ($($visibility:vis $name:ident: $kind:ty,)*) => {
        #[derive(Default)]
        struct Caches {
            $($name: Cache<$kind>,)*
        }

        impl Services<'_> {
            $($visibility fn $name(&self) -> Collection<'_, $kind> {
                Collection::new(&self.link, Some(&self.cloud.caches.$name))
            })*
        }

        $(impl Served for $kind {
            fn collection<'a>(services: &'a Services<'a>) -> Collection<'a, Self> {
                services.$name()
            }
        })*
    };
}

collections! {
    plain_servers: Server,
    plain_attachments: VolumeAttachment,
    pub flavors: Flavor,
    pub key_pairs: KeyPair,
    pub server_groups: ServerGroup,
    pub addresses: Address,
    pub address_associations: AddressAssociation,
    pub port_forwardings: PortForwarding,
    pub networks: Network,
    pub subnets: Subnet,
    pub subnet_routes: SubnetRoute,
    pub ports: Port,
    pub routers: Router,
    pub router_interfaces: RouterInterface,
    pub router_routes: RouterRoute,
    pub security_groups: SecurityGroup,
    pub security_group_rules: SecurityGroupRule,
    pub volumes: Volume,
    pub volume_types: VolumeType,
    pub snapshots: Snapshot,
    pub images: Image,
    pub application_credentials: ApplicationCredential,
    pub dns_zones: Zone,
    pub dns_record_sets: RecordSet,
    pub load_balancers: LoadBalancer,
    pub listeners: Listener,
    pub pools: Pool,
    pub members: Member,
    monitors: Monitor,
    pub policies: Policy,
    l7_rules: Rule,
}
