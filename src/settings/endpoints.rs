//! Where requests go: the identity URL, the region, the interface and the overrides.

use std::collections::BTreeMap;

use url::Url;

use super::SettingsError;
use super::source::Setting;
use super::sources::Sources;

/// Each service that Steady calls, with its names as `clouds.yaml` spells them in a key.
const SERVICES: [(&str, &[&str]); 6] = [
    ("compute", &["compute"]),
    ("network", &["network"]),
    ("image", &["image"]),
    ("load-balancer", &["load_balancer"]),
    ("dns", &["dns"]),
    ("block-storage", &["block_storage", "volumev3", "volumev2", "volume", "block_store"]),
];

pub fn identity_url(sources: &Sources) -> Result<Url, SettingsError> {
    let setting = sources.require("auth_url")?;
    let mut url = parse_url(setting, sources.get("region_name").map(|region| region.text))?;
    let path = url.path().trim_end_matches('/');
    if path.ends_with("/v2.0") {
        return Err(setting.error("ends in /v2.0, and Steady needs Identity v3. End it in /v3."));
    }
    let path = format!("{}/v3", path.strip_suffix("/v3").unwrap_or(path));
    url.set_path(&path);
    Ok(url)
}

/// `compute_region_name` and the like. They beat any region that is set for all services, as in openstacksdk.
pub fn service_regions(sources: &Sources) -> BTreeMap<String, String> {
    let set =
        SERVICES.iter().filter_map(|(service, names)| Some((service, for_service(sources, names, &["region_name"])?)));
    set.map(|(service, setting)| (service.to_string(), setting.text.to_owned())).collect()
}

pub fn interface(sources: &Sources) -> Result<String, SettingsError> {
    sources.get("interface").map_or(Ok("public".to_owned()), parse_interface)
}

/// `compute_interface` and the like. They beat `interface`, unless the provider block sets that.
pub fn service_interfaces(sources: &Sources) -> Result<BTreeMap<String, String>, SettingsError> {
    if sources.get("interface").is_some_and(|setting| setting.is_argument()) {
        return Ok(BTreeMap::new());
    }
    let set = SERVICES
        .iter()
        .filter_map(|(service, names)| Some((service, for_service(sources, names, &["endpoint_type", "interface"])?)));
    set.map(|(service, setting)| Ok((service.to_string(), parse_interface(setting)?))).collect()
}

fn parse_interface(setting: Setting<'_>) -> Result<String, SettingsError> {
    match setting.text.trim().to_ascii_lowercase().trim_end_matches("url") {
        name @ ("public" | "internal" | "admin") => Ok(name.to_owned()),
        _ => Err(setting.error(format_args!("is {:?}. It must be public, internal or admin.", setting.text))),
    }
}

pub fn overrides(sources: &Sources) -> Result<BTreeMap<String, Url>, SettingsError> {
    let region = sources.get("region_name").map(|region| region.text);
    let set = SERVICES.iter().filter_map(|(service, names)| {
        Some((service, for_service(sources, names, &["endpoint_override", "endpoint"])?))
    });
    set.map(|(service, setting)| Ok((service.to_string(), parse_url(setting, region)?))).collect()
}

/// The key of `clouds.yaml` that stands for one key of the `endpoint_overrides` argument.
pub fn override_key(service: &str) -> Result<String, SettingsError> {
    let name = service.to_ascii_lowercase().replace('-', "_");
    if SERVICES.iter().any(|(_, names)| names.contains(&name.as_str())) {
        return Ok(format!("{name}_endpoint_override"));
    }
    let known = SERVICES.map(|(service, _)| service).join(", ");
    let message = format!("`endpoint_overrides` has the key {service:?}. The services that Steady calls are: {known}.");
    Err(SettingsError::at("endpoint_overrides", message))
}

fn for_service<'a>(sources: &'a Sources, names: &[&str], options: &[&str]) -> Option<Setting<'a>> {
    let keys: Vec<String> =
        options.iter().flat_map(|option| names.iter().map(move |name| format!("{name}_{option}"))).collect();
    sources.first(&Vec::from_iter(keys.iter().map(String::as_str)))
}

/// No error quotes the text, since a URL can hold a password.
pub fn parse_url(setting: Setting<'_>, region: Option<&str>) -> Result<Url, SettingsError> {
    // A region goes into the host name, so it must not be able to end it.
    let is_plain = |region: &&str| region.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    let text = match region.filter(is_plain) {
        Some(region) => setting.text.replace("{region_name}", region),
        None => setting.text.to_owned(),
    };
    if text.contains('{') || text.contains("%(") {
        return Err(setting.error(
            "has a placeholder that cannot be filled. Only {region_name} is, \
             from a region made of letters, digits, dots, hyphens and underscores.",
        ));
    }
    let url = parse_web_address(setting, &text)?;
    match url.query() {
        Some(_) => Err(setting.error("must not hold a query.")),
        None => Ok(url),
    }
}

/// Some identity providers choose a policy or a tenant by a query.
pub fn parse_identity_provider_url(setting: Setting<'_>) -> Result<Url, SettingsError> {
    parse_web_address(setting, setting.text)
}

fn parse_web_address(setting: Setting<'_>, text: &str) -> Result<Url, SettingsError> {
    if !["http://", "https://"].iter().any(|scheme| text.trim().to_ascii_lowercase().starts_with(scheme)) {
        return Err(setting.error("must start with https:// or http://."));
    }
    let url = Url::parse(text).map_err(|cause| setting.error(format_args!("is not a URL: {cause}.")))?;
    if !url.username().is_empty() || url.password().is_some() || url.fragment().is_some() {
        return Err(setting.error("must not hold a user name, a password or a fragment."));
    }
    Ok(url)
}
