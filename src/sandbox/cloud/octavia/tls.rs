//! The TLS options that listeners and pools share. Any reference to a certificate passes.

use serde_json::{Value, json};

use super::kind::{Change, invalid, is_among};
use crate::sandbox::cloud::refusal::Result;
use crate::sandbox::json::Object;

const CIPHERS: &str = "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256";
const VERSIONS: &str = "SSLv3 TLSv1 TLSv1.1 TLSv1.2 TLSv1.3";
const PROTOCOLS: &str = "h2 http/1.1 http/1.0";

/// A new object gets the defaults if it speaks TLS. An update gets each of `reset` that it sets to null, TLS or not.
pub fn admit(change: &Change, row: &mut Value, speaks_tls: bool, reset: &[&str]) -> Result<()> {
    let defaults = json!({
        "tls_ciphers": CIPHERS, "tls_versions": ["TLSv1.2", "TLSv1.3"], "alpn_protocols": ["h2", "http/1.1", "http/1.0"],
    });
    for (field, default) in defaults.fields() {
        let applies = if change.old.is_some() { change.names(field) && reset.contains(&field) } else { speaks_tls };
        if applies && row[field].is_null() {
            row.set(field, default.clone());
        }
    }
    if row.text("tls_ciphers").contains(|c: char| !c.is_ascii_alphanumeric() && !"-+!:@=_.".contains(c)) {
        return Err(invalid("Invalid characters in cipher string."));
    }
    let lists = [("tls_versions", "TLS version", VERSIONS), ("alpn_protocols", "ALPN protocol", PROTOCOLS)];
    for (field, title, known) in lists.into_iter().filter(|_| speaks_tls || change.old.is_some()) {
        if change.given[field] == json!([]) {
            return Err(invalid(format!("Empty {title} list.")));
        }
        if let Some(unknown) = change.given.strings(field).find(|item| !is_among(item, known)) {
            return Err(invalid(format!("Invalid {title}: {unknown}")));
        }
    }
    Ok(())
}
