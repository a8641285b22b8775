//! One place that settings come from, under the key names of `clouds.yaml`.

use std::collections::BTreeMap;
use std::fmt;

use super::environment::Environment;
use super::{Arguments, SettingsError, endpoints};

pub type Values = BTreeMap<String, String>;

/// Older spellings, each with the key that it stands for.
const ALIASES: [(&str, &str); 6] = [
    ("tenant_id", "project_id"),
    ("tenant_name", "project_name"),
    ("user_name", "username"),
    ("auth_token", "token"),
    ("auth_plugin", "auth_type"),
    ("cloud", "profile"),
];

/// Each key that the provider block can set, with its argument and that argument's value.
type Field = (&'static str, &'static str, fn(&Arguments) -> Option<String>);
const FIELDS: [Field; 30] = [
    ("region_name", "region", |block| block.region.clone()),
    ("interface", "interface", |block| block.interface.clone()),
    ("auth_url", "auth_url", |block| block.auth_url.clone()),
    ("username", "username", |block| block.username.clone()),
    ("user_id", "user_id", |block| block.user_id.clone()),
    ("password", "password", |block| block.password.clone()),
    ("user_domain_name", "user_domain_name", |block| block.user_domain_name.clone()),
    ("project_name", "project_name", |block| block.project_name.clone()),
    ("project_id", "project_id", |block| block.project_id.clone()),
    ("project_domain_name", "project_domain_name", |block| block.project_domain_name.clone()),
    ("application_credential_id", "application_credential_id", |block| block.application_credential_id.clone()),
    ("application_credential_secret", "application_credential_secret", |block| {
        block.application_credential_secret.clone()
    }),
    ("user_domain_id", "user_domain_id", |block| block.user_domain_id.clone()),
    ("project_domain_id", "project_domain_id", |block| block.project_domain_id.clone()),
    ("application_credential_name", "application_credential_name", |block| block.application_credential_name.clone()),
    ("token", "token", |block| block.token.clone()),
    ("auth_type", "auth_type", |block| block.auth_type.clone()),
    ("identity_provider", "identity_provider", |block| block.identity_provider.clone()),
    ("protocol", "protocol", |block| block.protocol.clone()),
    ("access_token", "access_token", |block| block.access_token.clone()),
    ("client_id", "client_id", |block| block.client_id.clone()),
    ("client_secret", "client_secret", |block| block.client_secret.clone()),
    ("discovery_endpoint", "discovery_endpoint", |block| block.discovery_endpoint.clone()),
    ("access_token_endpoint", "access_token_endpoint", |block| block.access_token_endpoint.clone()),
    ("openid_scope", "openid_scope", |block| block.openid_scope.clone()),
    ("access_token_type", "access_token_type", |block| block.access_token_type.clone()),
    ("cacert", "cacert_file", |block| block.cacert_file.clone()),
    ("cert", "cert", |block| block.cert.clone()),
    ("key", "key", |block| block.key.clone()),
    ("insecure", "insecure", |block| block.insecure.map(|insecure| insecure.to_string())),
];

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Block,
    Variables,
    Entry { name: String, files: String },
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Block => f.write_str("the provider block"),
            Self::Variables => f.write_str("the OS_* variables"),
            Self::Entry { name, files } => write!(f, "entry {name:?} of {files}"),
        }
    }
}

pub struct Source {
    pub origin: Origin,
    pub values: Values,
}

impl Source {
    pub fn block(arguments: &Arguments) -> Result<Self, SettingsError> {
        let mut values: Values =
            FIELDS.iter().filter_map(|(key, _, value)| Some((key.to_string(), value(arguments)?))).collect();
        for (service, url) in &arguments.endpoint_overrides {
            values.insert(endpoints::override_key(service)?, url.clone());
        }
        Ok(Self { origin: Origin::Block, values: canonical(values) })
    }

    pub fn variables(environment: &Environment) -> Self {
        let values = environment.variables.keys().filter_map(|name| {
            Some((name.strip_prefix("OS_")?.to_ascii_lowercase(), environment.get(name)?.to_owned()))
        });
        Self { origin: Origin::Variables, values: canonical(values.collect()) }
    }

    pub fn get(&self, key: &str) -> Option<Setting<'_>> {
        let (key, text) = self.values.get_key_value(key)?;
        Some(Setting { key, text, source: self })
    }

    /// The first of `keys` that is set here.
    pub fn first(&self, keys: &[&str]) -> Option<Setting<'_>> {
        keys.iter().find_map(|key| self.get(key))
    }
}

/// Drops empty values, and puts each older spelling under today's key.
pub fn canonical(mut values: Values) -> Values {
    values.retain(|_, value| !value.is_empty());
    for (alias, key) in ALIASES {
        if let Some(value) = values.remove(alias) {
            values.entry(key.to_owned()).or_insert(value);
        }
    }
    // The one older spelling that beats the newer, as in openstacksdk.
    if let Some(interface) = values.remove("endpoint_type") {
        values.insert("interface".to_owned(), interface);
    }
    values
}

/// One value, and where it was set.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub key: &'a str,
    pub text: &'a str,
    pub source: &'a Source,
}

impl Setting<'_> {
    pub fn place(&self) -> Place {
        let attribute = match self.source.origin {
            Origin::Block => {
                let field = FIELDS.iter().find(|(key, ..)| *key == self.key);
                Some(field.map_or("endpoint_overrides", |(_, attribute, _)| *attribute))
            }
            _ => None,
        };
        let name = match (&self.source.origin, attribute) {
            (_, Some(attribute)) => format!("`{attribute}`"),
            (Origin::Variables, _) => format!("OS_{}", self.key.to_ascii_uppercase()),
            (entry, _) => format!("`{}` in {entry}", self.key),
        };
        Place { attribute, name }
    }

    /// An error whose subject is this setting.
    pub fn error(&self, complaint: impl fmt::Display) -> SettingsError {
        self.place().error(complaint)
    }

    pub fn is_argument(&self) -> bool {
        self.source.origin == Origin::Block
    }
}

/// What the user would have to edit to change a setting.
#[derive(Clone, Debug)]
pub struct Place {
    attribute: Option<&'static str>,
    name: String,
}

impl Place {
    pub fn error(&self, complaint: impl fmt::Display) -> SettingsError {
        SettingsError { attribute: self.attribute, message: format!("{} {complaint}", self.name) }
    }
}
