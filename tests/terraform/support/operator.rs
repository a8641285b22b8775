//! The cloud's admin, for objects that a member cannot make.

use std::env;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use reqwest::Method;
use serde_json::{Value, json};

use super::{Api, Cloud, Service, text};

/// What it makes belongs to another project than the test's, and goes when it is dropped.
pub struct Operator {
    pub api: Api,
    pub project: String,
    /// None in a sandbox, which forgets everything by itself.
    made: Option<Vec<(Service, String)>>,
}

impl Operator {
    /// Like [`Cloud::any`], but a real cloud serves only if `STEADY_TEST_ADMIN` names its admin's entry.
    pub fn with_any_cloud() -> (Self, Cloud) {
        let entry = env::var("STEADY_TEST_ADMIN").ok().filter(|entry| !entry.is_empty());
        let cloud = if entry.is_some() { Cloud::any() } else { Cloud::stock() };
        let (api, project) = match entry.filter(|_| cloud.is_real()) {
            Some(entry) => {
                let api = Api::entry(&entry);
                let project = api.project_id();
                (api, project)
            }
            None => {
                let sign_in = |user, project| Api::sandbox(cloud.url(), user, project, "RegionOne");
                (sign_in("admin", "demo"), sign_in("demo", "other").project_id())
            }
        };
        (Self { api, project, made: cloud.is_real().then(Vec::new) }, cloud)
    }

    /// `noun` is the service's key for one object, such as `flavor`. Gives the id.
    pub fn make(&mut self, service: Service, noun: &str, fields: Value) -> String {
        let path = format!("/{noun}s");
        let id = text(&self.api.post(service, &path, json!({ noun: fields }))[noun]["id"]);
        self.made.iter_mut().for_each(|made| made.push((service, format!("{path}/{id}"))));
        id
    }

    /// Runs `work` while the test's project may have only so many servers, and then restores its quota.
    pub fn with_server_quota(&self, cloud: &Cloud, limit: u64, work: impl FnOnce()) {
        if !cloud.is_real() {
            cloud.set(json!({ "server_quota": limit }));
            return work();
        }
        let path = format!("/os-quota-sets/{}", cloud.api.project_id());
        let set = |limit: Value| {
            self.api.put(Service::Compute, &path, json!({ "quota_set": { "instances": limit, "force": true } }))
        };
        let before = self.api.get(Service::Compute, &path)["quota_set"]["instances"].take();
        set(limit.into());
        let outcome = catch_unwind(AssertUnwindSafe(work));
        set(before);
        outcome.unwrap_or_else(|panic| resume_unwind(panic));
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        for (service, path) in self.made.iter().flatten().rev() {
            let (status, reply) = self.api.call(Method::DELETE, *service, path, None);
            assert!(status < 300 || std::thread::panicking(), "{path} is left in the cloud: {reply}");
        }
    }
}
