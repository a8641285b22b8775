//! The provider under the real `terraform` and `tofu`. It is one test binary, because linking is slow.
//!
//! Tests in a module named `any_cloud` use `Cloud::any`, and `make test-cloud` runs them on a real cloud.
#![cfg(unix)]

mod support;

mod actions;
mod application_credentials;
mod around;
mod bad_input;
mod campaign;
mod catalogue;
mod day_two;
mod dns;
mod examples;
mod faults;
mod fleets;
mod images;
mod install;
mod key_pairs;
mod killed;
mod layers;
mod lifecycle;
mod load_balancers;
mod lookups;
mod manual;
mod moves;
mod mutual_tls;
mod nested_objects;
mod neutron;
mod public_clouds;
mod query;
mod quota;
mod regions;
mod reports;
mod schema_walk;
mod secrets;
mod sign_in;
mod single_sign_on;
mod upgrades;
mod wire;
mod write_only;
