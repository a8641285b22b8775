//! A URL's server that has a certificate of the cloud's private CA, and asks for the client's.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, mpsc};
use std::thread;

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::PrivateKeyDer;
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig, ServerConnection, StreamOwned};

use super::mirror::reply;
use super::*;

#[test]
fn a_urls_server_is_checked_against_the_private_ca_and_never_sees_the_client_certificate() {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "Private CA");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let [(server, server_key), (client, client_key)] = ["127.0.0.1", "client"].map(|name| {
        let key = KeyPair::generate().unwrap();
        (CertificateParams::new([name.to_owned()]).unwrap().signed_by(&key, &authority).unwrap(), key.serialize_der())
    });
    let mut roots = RootCertStore::empty();
    roots.add(authority.der().clone()).unwrap();
    let clients = WebPkiClientVerifier::builder_with_provider(roots.into(), default_provider().into());
    let tls = ServerConfig::builder_with_provider(default_provider().into()).with_safe_default_protocol_versions();
    let tls = tls.unwrap().with_client_cert_verifier(clients.allow_unauthenticated().build().unwrap());
    let tls =
        Arc::new(tls.with_single_cert(vec![server.der().clone()], PrivateKeyDer::Pkcs8(server_key.into())).unwrap());

    let (listener, (report, showed_certificate)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let url = format!("url = \"https://{}/disk\"", listener.local_addr().unwrap());
    thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let mut stream = StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), socket);
            if BufReader::new(&mut stream).lines().map_while(Result::ok).any(|line| line.is_empty()) {
                report.send(stream.conn.peer_certificates().is_some()).unwrap();
                stream.write_all(&reply("200 OK", b"disk")).unwrap();
            }
        }
    });

    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    for (name, label, der) in [
        ("ca.pem", "CERTIFICATE", &authority.der()[..]),
        ("client.pem", "CERTIFICATE", client.der()),
        ("client.key", "PRIVATE KEY", &client_key),
    ] {
        terraform
            .write(name, &format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", BASE64_STANDARD.encode(der)));
    }
    let trusting = |trust: &str| {
        terraform.provider(&format!("cloud = \"sandbox\"\ncert = \"client.pem\"\nkey = \"client.key\"\n{trust}"))
    };
    trusting("insecure = true").config(&image(&url)).apply_fails().points_at("url").says(&["cacert_file"]);
    trusting("cacert_file = \"ca.pem\"").apply();
    only_image(&cloud, &terraform, b"disk");
    assert_eq!(Vec::from_iter(showed_certificate.try_iter()), [false]);
}
