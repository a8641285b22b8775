//! Finds each service's URL in Keystone's catalog.

use std::collections::BTreeSet;

use serde::Deserialize;
use url::Url;

use super::service::Service;
use crate::{
    error::{Error, Result},
    settings::Settings,
};

#[derive(Default, Deserialize)]
pub struct Catalog(pub Vec<Entry>);

#[derive(Deserialize)]
pub struct Entry {
    pub id: Option<String>,
    pub name: Option<String>,
    pub r#type: String,
    pub endpoints: Vec<Listed>,
}

#[derive(Deserialize)]
pub struct Listed {
    pub id: Option<String>,
    pub interface: String,
    region_id: Option<String>,
    region: Option<String>,
    pub url: String,
}

impl Listed {
    pub fn region(&self) -> &str {
        self.region_id.as_deref().or(self.region.as_deref()).unwrap_or_default()
    }
}

pub struct Endpoint {
    /// Ends in the version.
    pub versioned: Url,
    /// What paths are added to: the same, with the project's id where the service wants it.
    pub base: Url,
}

impl Catalog {
    fn listed<'a>(&'a self, service: Service, interface: &'a str) -> impl Iterator<Item = &'a Listed> {
        let entries =
            service.dialect().types.iter().flat_map(|kind| self.0.iter().filter(move |entry| entry.r#type == *kind));
        entries.flat_map(|entry| &entry.endpoints).filter(move |listed| listed.interface == interface)
    }

    /// The chosen region, or else the first that has servers, as the `openstack` CLI takes it.
    pub fn region(&self, settings: &Settings) -> Result<String> {
        let Some(chosen) = &settings.region else {
            let mut listed = [Service::Compute, Service::Network]
                .into_iter()
                .flat_map(|service| self.listed(service, settings.interface_for(service.name())));
            return Ok(listed.next().map(Listed::region).unwrap_or_default().to_owned());
        };
        if settings.endpoint_overrides.is_empty() {
            self.require_region(chosen)?;
        }
        Ok(chosen.clone())
    }

    pub fn regions(&self) -> BTreeSet<&str> {
        self.0.iter().flat_map(|entry| &entry.endpoints).map(Listed::region).collect()
    }

    pub fn require_region(&self, name: &str) -> Result<()> {
        let regions = self.regions();
        if regions.contains(name) {
            return Ok(());
        }
        let regions = Vec::from_iter(regions).join(", ");
        Err(Error::invalid(format!("The cloud has no `region` {name:?}. Its regions: {regions}.")))
    }

    pub fn endpoint(&self, service: Service, settings: &Settings, region: &str, project_id: &str) -> Result<Endpoint> {
        let name = service.name();
        if let Some(url) = settings.endpoint_overrides.get(name) {
            return Ok(versioned(url.clone(), service, project_id));
        }
        let own_key = format!("{}_region_name", name.replace('-', "_"));
        let region = settings.own_region_of(name).map_or((region, "region"), |own| (own, &own_key));
        self.listed_endpoint(service, settings, region, project_id)
    }

    /// The region comes with the name of the setting that chose it.
    pub fn listed_endpoint(
        &self,
        service: Service,
        settings: &Settings,
        (region, region_key): (&str, &str),
        project_id: &str,
    ) -> Result<Endpoint> {
        let (name, interface) = (service.name(), settings.interface_for(service.name()));
        let in_region = |region: &str| self.listed(service, interface).find(|listed| listed.region() == region);
        let listed = in_region(region).or_else(|| in_region("")).ok_or_else(|| {
            Error::invalid(format!(
                "The catalog has no {interface} endpoint for the {name} service in region {region:?}. \
                 Check `{region_key}` and `interface`, or name its URL in `endpoint_overrides`."
            ))
            .about_provider()
        })?;
        let url = listed.url.parse().map_err(|reason| {
            Error::malformed(format!(
                "The catalog's URL for the {name} service, {:?}, is invalid: {reason}.",
                listed.url
            ))
        })?;
        Ok(versioned(url, service, project_id))
    }
}

/// Catalogs list a service's root, its version, or its version and a project.
fn versioned(mut url: Url, service: Service, project_id: &str) -> Endpoint {
    let is_version = |segment: &&str| segment.strip_prefix('v').is_some_and(|number| number.parse::<f32>().is_ok());
    let mut segments: Vec<_> = url.path().split('/').filter(|segment| !segment.is_empty()).collect();
    let had_project = segments.pop_if(|last| *last == project_id).is_some();
    segments.pop_if(|last| is_version(last));
    segments.push(service.dialect().version);
    let path = segments.join("/");
    url.set_path(&path);
    let project = (had_project || service.dialect().needs_project_in_path).then_some(project_id);
    Endpoint { base: with_segments(url.clone(), project), versioned: url }
}

/// Escapes each segment, so that users' text stays text.
pub fn with_segments(mut url: Url, segments: impl IntoIterator<Item: AsRef<str>>) -> Url {
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_style_of_catalog_url_gives_the_versioned_base() {
        for (service, listed, base) in [
            (Service::Compute, "https://c:8774", "https://c:8774/v2.1"),
            (Service::Compute, "https://c/compute/v2.1/", "https://c/compute/v2.1"),
            (Service::Compute, "https://c/v2/p1", "https://c/v2.1/p1"),
            (Service::Network, "https://c/vpc/", "https://c/vpc/v2.0"),
            (Service::Image, "https://c/image/v2", "https://c/image/v2"),
            (Service::Volume, "https://c/volume", "https://c/volume/v3/p1"),
            (Service::Volume, "https://c/volume/v3/p1", "https://c/volume/v3/p1"),
        ] {
            assert_eq!(versioned(listed.parse().unwrap(), service, "p1").base.as_str(), base);
        }
    }
}
