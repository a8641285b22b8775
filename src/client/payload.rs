//! A request body that is too large to hold, and is read anew for each attempt.

use std::{
    io,
    pin::Pin,
    sync::{Arc, Mutex},
    task::{Context, Poll, ready},
    time::Duration,
};

pub use hyper::body::Bytes;
use hyper::body::{Body, Frame};
use tokio::{sync::mpsc, time::Instant};

use crate::Locked;

/// An error breaks the request off, so that the receiver cannot take a part for the whole.
pub type Chunks = mpsc::Receiver<io::Result<Bytes>>;

pub trait Payload: Send + Sync {
    /// Starts at the first byte.
    fn open(&self) -> Chunks;
}

/// When the connection last took a chunk.
#[derive(Clone)]
pub(super) struct Flow(Arc<Mutex<Instant>>);

impl Flow {
    pub fn start() -> Self {
        Self(Arc::new(Mutex::new(Instant::now())))
    }

    pub fn body(&self, chunks: Chunks) -> reqwest::Body {
        reqwest::Body::wrap(Streamed { chunks, flow: self.clone() })
    }

    /// Ends once nothing has moved for so long.
    pub async fn stalled_for(&self, limit: Duration) {
        loop {
            let end = *self.0.locked() + limit;
            if end <= Instant::now() {
                return;
            }
            tokio::time::sleep_until(end).await;
        }
    }
}

struct Streamed {
    chunks: Chunks,
    flow: Flow,
}

impl Body for Streamed {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        let chunk = ready!(self.chunks.poll_recv(context));
        *self.flow.0.locked() = Instant::now();
        Poll::Ready(chunk.map(|chunk| chunk.map(Frame::data)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn an_upload_may_take_any_time_but_may_not_stand_still() {
        let (started, flow, (sender, chunks)) = (Instant::now(), Flow::start(), mpsc::channel(1));
        let mut body = Streamed { chunks, flow: flow.clone() };
        let send_slowly = async {
            for _ in 0..10 {
                tokio::time::sleep(Duration::from_secs(100)).await;
                sender.send(Ok(Bytes::new())).await.unwrap();
                std::future::poll_fn(|context| Pin::new(&mut body).poll_frame(context)).await;
            }
        };
        let watch = async {
            flow.stalled_for(Duration::from_secs(120)).await;
            started.elapsed()
        };
        assert_eq!(tokio::join!(send_slowly, watch).1, Duration::from_secs(1120));
    }
}
