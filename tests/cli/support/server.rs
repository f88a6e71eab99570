//! A scripted HTTP server on loopback, to stand in for a model's provider.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

/// Serves each connection on a thread of its own, until it is dropped.
pub struct Server {
    address: SocketAddr,
    received: Arc<Mutex<Vec<Received>>>,
    stopped: Arc<AtomicBool>,
}

#[derive(Debug, Clone)]
pub struct Received {
    /// In order of arrival, from 0.
    pub number: usize,
    /// With the query, if there is one.
    pub path: String,
    /// Names are in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Value,
}

#[derive(Debug, Clone)]
pub struct Response {
    status: u16,
    headers: Vec<(String, String)>,
    body: String,
    delay: Duration,
    ending: Ending,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Ending {
    Whole,
    Cut,
    /// Sends this many spaces, again and again, with this pause.
    Endless(usize, Duration),
}

impl Server {
    pub fn start(script: impl Fn(&Received) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            address: listener.local_addr().unwrap(),
            received: Arc::default(),
            stopped: Arc::default(),
        };
        let (received, stopped) = (server.received.clone(), server.stopped.clone());
        let script = Arc::new(script);
        thread::spawn(move || {
            let streams = listener.incoming().flatten();
            for stream in streams.take_while(|_| !stopped.load(Ordering::SeqCst)) {
                let (script, received) = (script.clone(), received.clone());
                // A client that goes away is part of many tests, so the result is dropped.
                thread::spawn(move || {
                    let request = Received::read(&stream, &received)?;
                    script(&request).write(&stream, &request)
                });
            }
        });
        server
    }

    /// For `--base-url`.
    pub fn url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    pub fn requests(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        // Wakes the listener, so that it sees the flag.
        let _ = TcpStream::connect(self.address);
    }
}

impl Received {
    fn read(stream: &TcpStream, log: &Mutex<Vec<Self>>) -> io::Result<Self> {
        let mut reader = BufReader::new(stream);
        let mut lines = reader.by_ref().lines().map_while(Result::ok);
        let first = lines.next().ok_or(io::ErrorKind::UnexpectedEof)?;
        let headers: BTreeMap<_, _> = lines
            .map_while(|line| {
                let (name, value) = line.split_once(':')?;
                Some((name.to_lowercase(), value.trim().to_owned()))
            })
            .collect();
        let length = headers.get("content-length").and_then(|n| n.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        reader.read_exact(&mut body)?;
        let body = serde_json::from_slice(&body)?;
        let mut log = log.lock().unwrap();
        let request = Self {
            number: log.len(),
            path: first.split(' ').nth(1).unwrap_or_default().to_owned(),
            headers,
            body,
        };
        log.push(request.clone());
        Ok(request)
    }

    /// The messages of a Chat Completions request.
    pub fn messages(&self) -> &[Value] {
        self.body["messages"].as_array().map_or(&[], Vec::as_slice)
    }
}

impl Response {
    pub fn raw(status: u16, body: impl Into<String>) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: body.into(),
            delay: Duration::ZERO,
            ending: Ending::Whole,
        }
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::raw(status, body.to_string()).header("Content-Type", "application/json")
    }

    /// An error in OpenAI's form.
    pub fn error(status: u16, code: &str, message: &str) -> Self {
        Self::json(
            status,
            &json!({ "error": { "message": message, "code": code } }),
        )
    }

    /// A chat reply that only talks.
    pub fn says(text: &str) -> Self {
        Self::message(json!({ "content": text }))
    }

    /// A chat reply that calls tools, each given by its name and arguments.
    pub fn calls(calls: &[(&str, Value)]) -> Self {
        let calls = calls.iter().enumerate().map(|(index, (name, arguments))| {
            json!({
                "id": format!("call_{POSITION}_{index}"),
                "type": "function",
                "function": { "name": name, "arguments": arguments.to_string() },
            })
        });
        Self::message(json!({ "content": null, "tool_calls": calls.collect::<Value>() }))
    }

    /// A chat reply with this message. It reports no usage unless `with` adds one.
    pub fn message(mut message: Value) -> Self {
        message["role"] = json!("assistant");
        let reason = if message["tool_calls"].is_array() {
            "tool_calls"
        } else {
            "stop"
        };
        Self::json(
            200,
            &json!({ "choices": [{ "message": message, "finish_reason": reason }] }),
        )
    }

    /// Changes the JSON body.
    pub fn with(mut self, change: impl FnOnce(&mut Value)) -> Self {
        let mut body = serde_json::from_str(&self.body).unwrap();
        change(&mut body);
        self.body = body.to_string();
        self
    }

    pub fn usage(self, input: u64, output: u64) -> Self {
        self.with(|body| {
            body["usage"] = json!({ "prompt_tokens": input, "completion_tokens": output })
        })
    }

    pub fn finish_reason(self, reason: &str) -> Self {
        self.with(|body| body["choices"][0]["finish_reason"] = json!(reason))
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Closes the connection half way through the body.
    pub fn cut(self) -> Self {
        Self {
            ending: Ending::Cut,
            ..self
        }
    }

    /// Follows the body with `bytes` spaces after every `pause`, for as long as the client reads.
    pub fn endless(self, bytes: usize, pause: Duration) -> Self {
        Self {
            ending: Ending::Endless(bytes, pause),
            ..self
        }
    }

    fn write(self, mut stream: &TcpStream, request: &Received) -> io::Result<()> {
        thread::sleep(self.delay);
        // By its place in the conversation, a call has the same id however requests interleave.
        let body = self
            .body
            .replace(POSITION, &request.messages().len().to_string());
        let mut head = format!("HTTP/1.1 {} Scripted\r\nConnection: close\r\n", self.status);
        for (name, value) in &self.headers {
            head += &format!("{name}: {value}\r\n");
        }
        if !matches!(self.ending, Ending::Endless(..)) {
            head += &format!("Content-Length: {}\r\n", body.len());
        }
        let sent = if self.ending == Ending::Cut {
            body.len() / 2
        } else {
            body.len()
        };
        stream.write_all(&[head.as_bytes(), b"\r\n", &body.as_bytes()[..sent]].concat())?;
        while let Ending::Endless(bytes, pause) = self.ending {
            stream.write_all(&vec![b' '; bytes])?;
            thread::sleep(pause);
        }
        Ok(())
    }
}

/// Stands in a call's id until the request is known.
const POSITION: &str = "<position>";
