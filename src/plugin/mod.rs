//! Terraform's wire: the handshake, mutual TLS, the gRPC service and the encoding of values.

mod applies;
mod codec;
mod listener;
mod logging;
mod nested;
mod schemas;
mod service;
mod tls;

pub use nested::without_types;

use std::{io::Write, sync::Arc};

use anyhow::{Context, ensure};
use base64::{Engine as _, prelude::BASE64_STANDARD_NO_PAD};
use tokio_util::sync::CancellationToken;

use crate::engine::{Engine, Provider};
use applies::Applies;
use controller::grpc_controller_server::{GrpcController, GrpcControllerServer};
use listener::Listener;
use service::Service;
use wire::provider_server::ProviderServer;

// Each call has an empty message that only holds its request and response.
#[allow(dead_code)]
mod wire {
    tonic::include_proto!("tfplugin6");
}

mod controller {
    tonic::include_proto!("plugin");
}

const MAGIC_COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const PROTOCOL: &str = "6";
/// What Terraform itself accepts.
const LARGEST_MESSAGE: usize = 256 << 20;

pub fn started_by_terraform() -> bool {
    std::env::var("TF_PLUGIN_MAGIC_COOKIE").is_ok_and(|cookie| cookie == MAGIC_COOKIE)
}

/// Serves until Terraform says to exit, or is gone.
pub async fn serve<P: Provider>() -> anyhow::Result<()> {
    logging::start();
    let offered = std::env::var("PLUGIN_PROTOCOL_VERSIONS").unwrap_or_else(|_| PROTOCOL.into());
    ensure!(offered.split(',').any(|version| version == PROTOCOL), "Steady needs plugin protocol 6 (Terraform 1.1)");
    let client_certificate = std::env::var("PLUGIN_CLIENT_CERT")
        .context("Steady serves only over mutual TLS, and PLUGIN_CLIENT_CERT is not set")?;
    let (acceptor, certificate) = tls::acceptor(&client_certificate)?;
    let listener = Listener::bind().await?;
    // Ctrl-C reaches the whole process group. Terraform turns it into a Stop call and then saves the state.
    let _signals = listener::hold_signals()?;

    let certificate = BASE64_STANDARD_NO_PAD.encode(certificate);
    writeln!(std::io::stdout(), "1|{PROTOCOL}|{}|grpc|{certificate}", listener.announcement()?)?;

    let engine = Arc::new(Engine::<P>::default());
    let abandoned = engine.signals.abandoned.clone();
    let applies = Applies::new(abandoned.clone());
    let server = tonic::transport::Server::builder()
        .add_service(
            ProviderServer::new(Service::new(engine.clone(), applies.clone()))
                .max_decoding_message_size(LARGEST_MESSAGE),
        )
        .add_service(GrpcControllerServer::new(Controller(abandoned.clone())))
        .serve_with_incoming(listener.verified_connections(acceptor));
    let ended = tokio::select! {
        ended = server => ended,
        () = abandoned.cancelled() => Ok(()),
        () = listener::orphaned() => Ok(()),
    };
    tokio::join!(applies.abandon(), engine.close_the_rest());
    Ok(ended?)
}

struct Controller(CancellationToken);

#[tonic::async_trait]
impl GrpcController for Controller {
    async fn shutdown(
        &self,
        _: tonic::Request<controller::Empty>,
    ) -> tonic::Result<tonic::Response<controller::Empty>> {
        self.0.cancel();
        Ok(tonic::Response::new(controller::Empty {}))
    }
}
