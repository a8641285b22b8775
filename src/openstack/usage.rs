//! Reads how much of each quota a project has used. Each service reports that in its own way.

use reqwest::Method;
use serde_json::Value;

use super::{
    connection::Link,
    kind::Query,
    quota::{Quota, Usage, Usages},
    service::Service,
};
use crate::error::Result;

impl Link<'_> {
    /// Leaves out what the cloud lacks or hides.
    pub async fn quotas(&self, service: Service) -> Result<Usages> {
        self.quotas_of(service, &self.session().await?.project_id).await
    }

    /// Only Neutron is asked about another project.
    pub async fn network_quotas(&self, project: &str) -> Result<Usages> {
        self.quotas_of(Service::Network, project).await
    }

    async fn quotas_of(&self, service: Service, project: &str) -> Result<Usages> {
        if !self.has_service(service).await? {
            return Ok(Usages::new());
        }
        let path: &[&str] = match service {
            Service::Network => &["quotas", project, "details"],
            Service::Image => &["info", "usage"],
            _ => &["limits"],
        };
        let reply: Value = match self.call(service, Method::GET, path).reply().await {
            Err(error) if error.is_hidden() => Value::Null,
            reply => reply?.json()?,
        };
        let usage = |Quota { name, fields: [limit, used], .. }| {
            let (limit, used) = match service {
                Service::Network => (&reply["quota"][limit]["limit"], &reply["quota"][used]["used"]),
                Service::Image => (&reply["usage"][limit]["limit"], &reply["usage"][used]["usage"]),
                _ => (&reply["limits"]["absolute"][limit], &reply["limits"]["absolute"][used]),
            };
            Some((name, Usage { limit: Some(limit.as_i64()?).filter(|limit| *limit >= 0), used: used.as_i64()? }))
        };
        Ok(Quota::ALL.into_iter().filter(|quota| quota.service == service).filter_map(usage).collect())
    }

    /// Lookups that ask at the same moment share the requests.
    pub async fn all_quotas(&self) -> Result<Usages> {
        let each =
            [Service::Compute, Service::Network, Service::Image, Service::Volume].map(|service| self.quotas(service));
        let shared = self.connection()?.quota_reads.list(Query::new(), false, |_| futures::future::try_join_all(each));
        Ok(self.deadline.bound(shared).await??.iter().flat_map(Usages::clone).collect())
    }
}
