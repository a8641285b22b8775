//! The provider block, and the registry of resources, data sources, lists and actions.

use std::collections::BTreeMap;

use crate::{
    actions::{self, action},
    engine::{Diagnostics, Dynamic, Model, Provider, Registry, Signals, model, optional, rules},
    lifecycle::{Context, report},
    openstack::{Cloud, Options, stamp},
    resources,
    settings::{self, Arguments},
};

pub struct Steady;

impl Provider for Steady {
    type Context = Context;

    fn registry() -> Registry<Context> {
        let mut registry = Registry {
            provider: Block::schema(0),
            resources: BTreeMap::new(),
            data_sources: BTreeMap::new(),
            ephemerals: resources::ephemerals().into_iter().collect(),
            lists: BTreeMap::new(),
            actions: BTreeMap::from([
                action::<actions::Reboot>(),
                action::<actions::Start>(),
                action::<actions::Stop>(),
                action::<actions::Rebuild>(),
                action::<actions::Snapshot>(),
            ]),
        };
        for each in resources::all() {
            registry.resources.insert(each.name, each.resource);
            registry.data_sources.extend(each.data_sources);
            registry.lists.insert(each.name, each.list);
        }
        registry.data_sources.extend(resources::lookups());
        registry
    }

    fn configure(config: &Dynamic, signals: Signals, diagnostics: &mut Diagnostics) -> Option<Context> {
        let block = Block::from_object(config);
        let options = Options {
            requests_per_second: block.requests_per_second.as_option(),
            owner: block.owner.clone().as_option(),
        };
        let settings = config.is_wholly_known().then(|| settings::resolve(&block.into_arguments())).transpose();
        let settings = settings.map_err(|error| report(error.into(), "reading the provider's settings", diagnostics));
        Some(Context::new(Cloud::new(settings.ok()?, options), signals))
    }
}

model! {
    /// Steady manages servers, networks, volumes, images, load balancers and DNS on an OpenStack cloud.
    struct Block {
        /// The entry of `clouds.yaml` to use. Defaults to `OS_CLOUD`.
        cloud: String = optional(),
        /// The region. Defaults to the region in `clouds.yaml` or `OS_REGION_NAME`, or else the first one in the
        /// catalog that has Nova.
        region: String = optional(),
        /// Which endpoints of the catalog to use: `public` (the default), `internal` or `admin`.
        interface: String = optional(),
        /// Keystone's URL, with or without `/v3`.
        auth_url: String = optional(),
        /// The user's name.
        username: String = optional(),
        /// The user's id.
        user_id: String = optional(),
        /// The user's password.
        password: String = optional().sensitive(),
        /// The domain of `username`.
        user_domain_name: String = optional(),
        /// The id of that domain, instead of its name.
        user_domain_id: String = optional(),
        /// The name of the project to work in.
        project_name: String = optional(),
        /// The id of the project to work in.
        project_id: String = optional(),
        /// The domain of `project_name`.
        project_domain_name: String = optional(),
        /// The id of that domain, instead of its name.
        project_domain_id: String = optional(),
        /// The id of an application credential.
        application_credential_id: String = optional(),
        /// The name of an application credential. It needs the user who owns it too.
        application_credential_name: String = optional(),
        /// The secret of that application credential.
        application_credential_secret: String = optional().sensitive(),
        /// A Keystone token to sign in with.
        token: String = optional().sensitive(),
        /// How to sign in: `password`, `v3applicationcredential`, `token`, `v3oidcaccesstoken`,
        /// `v3oidcclientcredentials` or `v3oidcpassword`. Defaults to the one in `clouds.yaml` or `OS_AUTH_TYPE`, or
        /// else the one that fits the secret you gave.
        auth_type: String = optional(),
        /// Keystone's name for an OpenID Connect identity provider.
        identity_provider: String = optional(),
        /// Keystone's name for that provider's federation protocol, often `openid`.
        protocol: String = optional(),
        /// A token that the identity provider issued, such as a CI job's.
        access_token: String = optional().sensitive(),
        /// The id of a client of the identity provider.
        client_id: String = optional(),
        /// That client's secret. A public client has none.
        client_secret: String = optional().sensitive(),
        /// The URL of the identity provider's discovery document, which ends in `/.well-known/openid-configuration`.
        discovery_endpoint: String = optional(),
        /// The URL at which the identity provider issues tokens. Defaults to the one in the discovery document.
        access_token_endpoint: String = optional(),
        /// The scopes to ask the identity provider for, with spaces between. Defaults to `openid profile`.
        openid_scope: String = optional(),
        /// Which of the identity provider's tokens Keystone gets: `access_token` (the default) or `id_token`.
        access_token_type: String = optional(),
        /// The path of a PEM file with the CA certificates to trust.
        cacert_file: String = optional(),
        /// The path of a PEM file with a client certificate.
        cert: String = optional(),
        /// The path of a PEM file with that certificate's private key.
        key: String = optional().sensitive(),
        /// Accepts any server certificate.
        insecure: bool = optional(),
        /// URLs to use instead of the catalog's, by service: `compute`, `network`, `image`, `block-storage`,
        /// `load-balancer` or `dns`.
        endpoint_overrides: BTreeMap<String, String> = optional(),
        /// The most requests to send in a second. Defaults to 50. A lower limit that the cloud publishes wins.
        requests_per_second: f64 = optional().rule(rules::between(0.1, 10_000.0)),
        /// A label for this workspace. Steady writes it on each new object, so that workspaces which share a project
        /// leave each other's objects alone and `orphans` can tell them apart.
        owner: String = optional().rule(rules::Rule::text(stamp::OWNER_FORM, stamp::is_owner_label)),
    }
}

impl Block {
    fn into_arguments(self) -> Arguments {
        Arguments {
            cloud: self.cloud.as_option(),
            region: self.region.as_option(),
            interface: self.interface.as_option(),
            auth_url: self.auth_url.as_option(),
            username: self.username.as_option(),
            user_id: self.user_id.as_option(),
            password: self.password.as_option(),
            user_domain_name: self.user_domain_name.as_option(),
            project_name: self.project_name.as_option(),
            project_id: self.project_id.as_option(),
            project_domain_name: self.project_domain_name.as_option(),
            application_credential_id: self.application_credential_id.as_option(),
            application_credential_secret: self.application_credential_secret.as_option(),
            user_domain_id: self.user_domain_id.as_option(),
            project_domain_id: self.project_domain_id.as_option(),
            application_credential_name: self.application_credential_name.as_option(),
            token: self.token.as_option(),
            auth_type: self.auth_type.as_option(),
            identity_provider: self.identity_provider.as_option(),
            protocol: self.protocol.as_option(),
            access_token: self.access_token.as_option(),
            client_id: self.client_id.as_option(),
            client_secret: self.client_secret.as_option(),
            discovery_endpoint: self.discovery_endpoint.as_option(),
            access_token_endpoint: self.access_token_endpoint.as_option(),
            openid_scope: self.openid_scope.as_option(),
            access_token_type: self.access_token_type.as_option(),
            cacert_file: self.cacert_file.as_option(),
            cert: self.cert.as_option(),
            key: self.key.as_option(),
            insecure: self.insecure.as_option(),
            endpoint_overrides: self.endpoint_overrides.unwrap_or_default(),
        }
    }
}
