//! A loopback proxy in front of one service, which brings network faults to a real cloud too.

use std::io;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use axum::body::{Body, to_bytes};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use regex::Regex;
use reqwest::blocking::Client;
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::watch;
use tokio::task::{JoinHandle, spawn_blocking};
use url::{Position, Url};

use super::{Cloud, Service};

pub struct Proxy {
    address: SocketAddr,
    upstream: Arc<Upstream>,
    /// Keeps the port while connections are refused.
    closed: Option<TcpSocket>,
    open: Option<JoinHandle<()>>,
    runtime: Runtime,
}

/// What becomes of a request.
#[derive(Clone, Copy, PartialEq)]
pub enum PlannedAction {
    Pass,
    /// Answers with this status and body, and does not ask the cloud.
    Answer(u16, &'static str),
    /// Answers with this status once the cloud has done the work.
    FailAfter(u16),
    DropRequest,
    DropReply,
}

type Judge = Box<dyn Fn(&str) -> PlannedAction + Send + Sync>;

struct Upstream {
    client: Client,
    url: Url,
    judge: Judge,
    dropped: Mutex<Vec<u16>>,
    hold: watch::Sender<Option<(Message, Regex)>>,
    held: AtomicUsize,
    /// `METHOD /path?query BODY` for each request whose reply was passed on.
    answered: Mutex<Vec<String>>,
}

/// The half of an exchange that is held back. The cloud has done the work of a held reply, and not of a held request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Message {
    Request,
    Reply,
}

impl Proxy {
    /// Refuses connections until it is opened.
    pub fn closed(cloud: &Cloud, service: Service) -> Self {
        Self::new(cloud, service, Box::new(|_| PlannedAction::Pass))
    }

    /// Passes everything on, until it is told to [`hold`](Self::hold) something.
    pub fn passing(cloud: &Cloud, service: Service) -> Self {
        let mut proxy = Self::closed(cloud, service);
        proxy.open();
        proxy
    }

    /// Passes on each POST to `collection`, and closes the connection when the cloud has answered.
    pub fn dropping_create_replies(cloud: &Cloud, service: Service, collection: &'static str) -> Self {
        let is_create = move |request: &str| request.starts_with("POST ") && request.ends_with(collection);
        Self::judging(
            cloud,
            service,
            move |request| if is_create(request) { PlannedAction::DropReply } else { PlannedAction::Pass },
        )
    }

    /// `judge` gets each request as `METHOD /path?query`, and may hold it up.
    pub fn judging(
        cloud: &Cloud,
        service: Service,
        judge: impl Fn(&str) -> PlannedAction + Send + Sync + 'static,
    ) -> Self {
        let mut proxy = Self::new(cloud, service, Box::new(judge));
        proxy.open();
        proxy
    }

    fn new(cloud: &Cloud, service: Service, judge: Judge) -> Self {
        let (client, url) = cloud.api.route(service);
        let socket = bound(([127, 0, 0, 1], 0).into());
        Self {
            address: socket.local_addr().unwrap(),
            upstream: Arc::new(Upstream {
                client,
                url: url.parse().unwrap(),
                judge,
                dropped: Mutex::default(),
                hold: watch::Sender::new(None),
                held: AtomicUsize::new(0),
                answered: Mutex::default(),
            }),
            closed: Some(socket),
            open: None,
            runtime: Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap(),
        }
    }

    /// For `endpoint_overrides`.
    pub fn url(&self) -> String {
        format!("http://{}{}", self.address, self.upstream.url.path())
    }

    /// The statuses of the replies that it has dropped.
    pub fn dropped(&self) -> Vec<u16> {
        self.upstream.dropped.lock().unwrap().clone()
    }

    /// Holds back the requests whose `METHOD /path?query BODY` matches a regular expression, or their replies.
    pub fn hold(&self, message: Message, pattern: &str) {
        self.upstream.hold.send_replace(Some((message, Regex::new(pattern).unwrap())));
    }

    /// Passes on what it has held, and holds no more. Dropping the proxy loses those messages instead.
    pub fn release(&self) {
        self.upstream.hold.send_replace(None);
    }

    /// How many messages it has held so far.
    pub fn held(&self) -> usize {
        self.upstream.held.load(Ordering::SeqCst)
    }

    /// How many requests that match have had their reply.
    pub fn answered(&self, pattern: &str) -> usize {
        let pattern = Regex::new(pattern).unwrap();
        self.upstream.answered.lock().unwrap().iter().filter(|line| pattern.is_match(line)).count()
    }

    pub fn open(&mut self) {
        let _context = self.runtime.enter();
        let listener = self.closed.take().unwrap().listen(128).unwrap();
        self.open = Some(self.runtime.spawn(serve(listener, self.upstream.clone())));
    }

    pub fn close(&mut self) {
        let serving = self.open.take().unwrap();
        serving.abort();
        self.runtime.block_on(serving).unwrap_err();
        self.closed = Some(bound(self.address));
    }
}

impl Upstream {
    async fn wait_while_held(&self, message: Message, line: &str) {
        let is_held = |hold: &Option<(Message, Regex)>| {
            hold.as_ref().is_some_and(|(held, pattern)| *held == message && pattern.is_match(line))
        };
        if is_held(&self.hold.borrow()) {
            self.held.fetch_add(1, Ordering::SeqCst);
            self.hold.subscribe().wait_for(|hold| !is_held(hold)).await.unwrap();
        }
    }
}

fn bound(address: SocketAddr) -> TcpSocket {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_reuseaddr(true).unwrap();
    socket.bind(address).unwrap();
    socket
}

async fn serve(listener: TcpListener, upstream: Arc<Upstream>) {
    while let Ok((stream, _)) = listener.accept().await {
        let upstream = upstream.clone();
        let service = service_fn(move |request| forward(upstream.clone(), request));
        tokio::spawn(http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), service));
    }
}

fn answer(status: u16, body: &'static str) -> io::Result<Response<Body>> {
    Response::builder().status(status).body(body.into()).map_err(io::Error::other)
}

/// An error closes the connection without a reply.
async fn forward(upstream: Arc<Upstream>, request: Request<Incoming>) -> io::Result<Response<Body>> {
    let (mut head, body) = request.into_parts();
    let body = to_bytes(Body::new(body), usize::MAX).await.map_err(io::Error::other)?;
    head.headers.remove("host");
    let line = format!("{} {} {}", head.method, head.uri, String::from_utf8_lossy(&body));
    upstream.wait_while_held(Message::Request, &line).await;
    let for_exchange = upstream.clone();
    let exchange = move || {
        let upstream = for_exchange;
        let fate = (upstream.judge)(&format!("{} {}", head.method, head.uri));
        match fate {
            PlannedAction::Answer(status, body) => return answer(status, body),
            PlannedAction::DropRequest => return Err(io::Error::other("dropped")),
            _ => {}
        }
        let url = format!("{}{}", &upstream.url[..Position::BeforePath], head.uri);
        let request = upstream.client.request(head.method, url).headers(head.headers).body(body);
        let reply = request.send().map_err(io::Error::other)?;
        if let PlannedAction::FailAfter(status) = fate {
            return answer(status, "");
        }
        if fate == PlannedAction::DropReply {
            upstream.dropped.lock().unwrap().push(reply.status().as_u16());
            return Err(io::Error::other("dropped"));
        }
        let (status, mut headers) = (reply.status(), reply.headers().clone());
        headers.remove("connection");
        let mut response = Response::new(Body::from(reply.bytes().map_err(io::Error::other)?));
        (*response.status_mut(), *response.headers_mut()) = (status, headers);
        Ok(response)
    };
    let response = spawn_blocking(exchange).await??;
    upstream.wait_while_held(Message::Reply, &line).await;
    upstream.answered.lock().unwrap().push(line);
    Ok(response)
}
