//! A web server on loopback that has images, and keeps the requests that it gets.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

pub struct Mirror {
    pub url: String,
    heads: Arc<Mutex<Vec<String>>>,
}

impl Mirror {
    /// `answer` gets the request's path and the number of requests before it, and gives the bytes to send.
    pub fn answering(answer: impl Fn(&str, usize) -> Vec<u8> + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mirror = Self { url: format!("http://{}", listener.local_addr().unwrap()), heads: Arc::default() };
        let heads = mirror.heads.clone();
        thread::spawn(move || {
            for (count, mut stream) in listener.incoming().flatten().enumerate() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
                let head = Vec::from_iter(lines).join("\n");
                let reply = answer(head.split([' ', '?']).nth(1).unwrap_or_default(), count);
                heads.lock().unwrap().push(head);
                let _the_client_may_have_left = stream.write_all(&reply);
            }
        });
        mirror
    }

    pub fn of(data: Vec<u8>) -> Self {
        Self::answering(move |_, _| reply("200 OK", &data))
    }

    pub fn heads(&self) -> Vec<String> {
        self.heads.lock().unwrap().clone()
    }

    /// The argument that names a path here.
    pub fn argument(&self, path: &str) -> String {
        format!("url = \"{}{path}\"\n", self.url)
    }
}

/// `status` may go on with headers.
pub fn reply(status: &str, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len()).as_bytes(), body]
        .concat()
}
