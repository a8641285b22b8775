//! OpenStack's APIs. The files here serve every service, and each service's folder has its kinds of object.

mod anonymous;
mod call;
mod capabilities;
mod catalog;
pub mod cinder;
mod cloud;
mod collection;
mod connection;
pub mod designate;
mod federation;
mod gathering;
pub mod glance;
pub mod keystone;
mod kind;
mod listing;
mod lookup;
mod microversion;
mod names;
pub mod neutron;
pub mod nova;
pub mod octavia;
mod pages;
mod parent;
pub mod quota;
mod service;
mod session;
pub mod stamp;
mod usage;

pub use call::Call;
pub use cloud::{Cloud, Options, Served, Services};
pub use collection::without_nulls;
pub use kind::{Id, Kind, Query};
pub use lookup::only_one;
pub use microversion::Microversion;
pub use service::Service;
