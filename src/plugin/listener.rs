//! The socket and the process signals, which differ between Unix and Windows.

use std::{convert::Infallible, time::Duration};

use futures::{Stream, StreamExt, stream};
use tokio_rustls::{TlsAcceptor, server::TlsStream};

pub use system::{Listener, hold_signals, orphaned};

const HANDSHAKE_TIME: Duration = Duration::from_secs(30);
/// Handshakes run side by side, so that a silent stranger does not hold Terraform up.
const CONCURRENT_HANDSHAKES: usize = 64;

impl Listener {
    /// The connections whose client showed Terraform's certificate.
    pub fn verified_connections(
        self,
        acceptor: TlsAcceptor,
    ) -> impl Stream<Item = Result<TlsStream<system::Connection>, Infallible>> {
        stream::unfold(self, |listener| async { Some((listener.accept().await.ok()?, listener)) })
            .map(move |connection| tokio::time::timeout(HANDSHAKE_TIME, acceptor.accept(connection)))
            .buffer_unordered(CONCURRENT_HANDSHAKES)
            .filter_map(|handshake| async {
                let verified = handshake.ok()?.inspect_err(|error| tracing::warn!("refused a connection: {error}"));
                verified.ok().map(Ok)
            })
    }
}

#[cfg(unix)]
mod system {
    use std::{
        fs::Permissions,
        io,
        os::unix::{fs::PermissionsExt, process::parent_id},
        path::{Path, PathBuf},
        time::Duration,
    };

    use anyhow::Context;
    use tokio::{
        net::UnixListener,
        signal::unix::{Signal, SignalKind, signal},
    };

    pub type Connection = tokio::net::UnixStream;

    const SOCKET_NAME: &str = "plugin";

    pub struct Listener {
        socket: UnixListener,
        folder: tempfile::TempDir,
    }

    impl Listener {
        pub async fn bind() -> anyhow::Result<Self> {
            let parent = std::env::var_os("PLUGIN_UNIX_SOCKET_DIR").map_or_else(std::env::temp_dir, PathBuf::from);
            let bind = |parent: &Path| {
                let mut builder = tempfile::Builder::new();
                let folder = builder.prefix("steady").permissions(Permissions::from_mode(0o700)).tempdir_in(parent)?;
                io::Result::Ok(Self { socket: UnixListener::bind(folder.path().join(SOCKET_NAME))?, folder })
            };
            // A socket's path has room for about 100 bytes, and must fit between the bars of the handshake line.
            let fits_handshake = parent.to_str().is_some_and(|text| !text.contains(['|', '\n']));
            let bound = fits_handshake.then(|| bind(&parent).ok()).flatten();
            bound.map_or_else(|| bind(Path::new("/tmp")), Ok).with_context(|| {
                format!("cannot make a socket in {} or /tmp; set TMPDIR to a short, writable path", parent.display())
            })
        }

        pub fn announcement(&self) -> io::Result<String> {
            Ok(format!("unix|{}", self.folder.path().join(SOCKET_NAME).display()))
        }

        pub(super) async fn accept(&self) -> io::Result<Connection> {
            Ok(self.socket.accept().await?.0)
        }
    }

    /// Terraform stops gracefully on SIGTERM too, which CI systems send to the whole group. SIGHUP kills
    /// Terraform, and the plugin then has to tidy up.
    pub fn hold_signals() -> io::Result<[Signal; 3]> {
        Ok([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?, signal(SignalKind::hangup())?])
    }

    /// Ends when Terraform has died: nobody would record what is made after that.
    pub async fn orphaned() {
        let parent = parent_id();
        while parent_id() == parent {
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    }
}

#[cfg(windows)]
mod system {
    use std::{
        io::{self, Write},
        net::Ipv4Addr,
        time::Duration,
    };

    use tokio::{net::TcpListener, signal::windows};

    pub type Connection = tokio::net::TcpStream;

    pub struct Listener(TcpListener);

    impl Listener {
        pub async fn bind() -> anyhow::Result<Self> {
            Ok(Self(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?))
        }

        pub fn announcement(&self) -> io::Result<String> {
            Ok(format!("tcp|{}", self.0.local_addr()?))
        }

        pub(super) async fn accept(&self) -> io::Result<Connection> {
            let (connection, _) = self.0.accept().await?;
            connection.set_nodelay(true)?;
            Ok(connection)
        }
    }

    /// Terraform stops gracefully on Ctrl-Break too, and tries to when its console is closed.
    pub fn hold_signals() -> io::Result<(windows::CtrlC, windows::CtrlBreak, windows::CtrlClose)> {
        Ok((windows::ctrl_c()?, windows::ctrl_break()?, windows::ctrl_close()?))
    }

    /// Ends when Terraform has died. It discards what follows the handshake, so a write fails only after that.
    pub async fn orphaned() {
        while writeln!(io::stdout()).is_ok() {
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    }
}
