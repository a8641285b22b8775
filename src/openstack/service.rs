//! What differs from one OpenStack service to the next.

use serde::Deserialize;
use serde_json::Value;

use crate::client::ErrorReader;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Service {
    Compute,
    Network,
    Image,
    Volume,
    Identity,
    LoadBalancer,
    Dns,
}

pub(super) struct Dialect {
    /// Its types in a catalog, the official one first.
    pub types: &'static [&'static str],
    pub version: &'static str,
    pub needs_project_in_path: bool,
    /// Whether it lists every project's objects to an admin, unless told not to.
    pub needs_project_filter: bool,
    /// Whether a filter that is repeated lists the objects that have any of its values.
    pub takes_alternatives: bool,
    pub read_error: ErrorReader,
    pub paging: Paging,
    /// The `limit` to ask for, of a service whose pages are small unless told otherwise.
    pub full_page: Option<&'static str>,
}

/// Where a page names the next one.
#[derive(Clone, Copy)]
pub(super) enum Paging {
    /// `servers_links: [{ rel: "next", href }]`
    Links,
    /// `next: "/v2/images?marker=…"`
    Next,
    /// `links: { next }`
    LinksNext,
}

const NOVA: Dialect = Dialect {
    types: &["compute"],
    version: "v2.1",
    needs_project_in_path: false,
    needs_project_filter: false,
    takes_alternatives: false,
    read_error: named_fault,
    paging: Paging::Links,
    full_page: None,
};

impl Service {
    /// Those that the catalog leads to. Keystone is where the sign-in was.
    pub const ALL: [Self; 6] = [Self::Compute, Self::Network, Self::Image, Self::Volume, Self::LoadBalancer, Self::Dns];

    pub(super) fn dialect(self) -> Dialect {
        match self {
            Self::Compute => NOVA,
            Self::Network => Dialect {
                types: &["network"],
                version: "v2.0",
                needs_project_filter: true,
                takes_alternatives: true,
                read_error: |body| {
                    Some((body["NeutronError"]["type"].as_str(), body["NeutronError"]["message"].as_str()?))
                },
                ..NOVA
            },
            Self::Image => Dialect {
                types: &["image"],
                version: "v2",
                read_error: |body| Some((body["code"].as_str(), body["message"].as_str()?)),
                paging: Paging::Next,
                ..NOVA
            },
            Self::LoadBalancer => Dialect {
                types: &["load-balancer"],
                version: "v2",
                needs_project_filter: true,
                read_error: octavia_fault,
                ..NOVA
            },
            Self::Dns => Dialect {
                types: &["dns"],
                version: "v2",
                read_error: |body| {
                    let message = body["message"].as_str().or(body["errors"]["errors"][0]["message"].as_str());
                    Some((body["type"].as_str(), message.or(body["type"].as_str())?))
                },
                paging: Paging::LinksNext,
                full_page: Some("max"),
                ..NOVA
            },
            Self::Identity => Dialect { types: &["identity"], version: "v3", ..NOVA },
            // Every Cinder accepts the project in the path; only recent ones do without it.
            Self::Volume => Dialect {
                types: &["block-storage", "volumev3", "block-store", "volume"],
                version: "v3",
                needs_project_in_path: true,
                ..NOVA
            },
        }
    }

    pub fn name(self) -> &'static str {
        self.dialect().types.first().copied().unwrap_or_default()
    }
}

/// Nova's and Cinder's code is the body's only key.
fn named_fault(body: &Value) -> Option<(Option<&str>, &str)> {
    body.as_object()?.iter().find_map(|(code, fault)| Some((Some(code.as_str()), fault["message"].as_str()?)))
}

/// Octavia's only code says whose fault it is. What lies beneath a missing object is refused in another form.
fn octavia_fault(body: &Value) -> Option<(Option<&str>, &str)> {
    match body["faultstring"].as_str() {
        Some(message) => Some((body["faultcode"].as_str(), message)),
        None => Some(((body["title"] == "Bad Request").then_some("Client"), body["description"].as_str()?)),
    }
}

impl Paging {
    /// `member` gives the JSON under one key of the page, whose rows are under `rows`.
    pub fn next_link<'a>(self, rows: &str, member: impl Fn(&str) -> Option<&'a str>) -> Option<String> {
        #[derive(Deserialize)]
        struct Link {
            rel: String,
            href: String,
        }
        match self {
            Self::Next => serde_json::from_str(member("next")?).ok(),
            Self::LinksNext => Some(serde_json::from_str::<Value>(member("links")?).ok()?["next"].as_str()?.into()),
            Self::Links => {
                let links: Vec<Link> = serde_json::from_str(member(&format!("{rows}_links"))?).ok()?;
                links.into_iter().find(|link| link.rel == "next").map(|link| link.href)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_service_has_its_code_in_its_own_place() {
        let untyped = json!({"code": "404 Not Found", "message": "m"});
        for (service, body, code) in [
            (Service::Network, json!({"NeutronError": {"type": "SubnetInUse", "message": "m"}}), Some("SubnetInUse")),
            (Service::Compute, json!({"itemNotFound": {"code": 404, "message": "m"}}), Some("itemNotFound")),
            (Service::Image, untyped.clone(), Some("404 Not Found")),
            (Service::Compute, untyped, None),
        ] {
            assert_eq!((service.dialect().read_error)(&body).and_then(|(code, _)| code), code);
        }
    }
}
