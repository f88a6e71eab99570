//! Serves a folder of repositories on loopback, through `git http-backend`.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use super::git::git_command;

pub struct GitServer {
    /// Such as `127.0.0.1:4321`.
    pub host: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    /// The `Authorization` header that requests must have.
    pub authorization: Option<&'static str>,
    /// Another server, to which every request is sent on.
    pub redirect_to: Option<String>,
    pub refuses_shallow: bool,
    /// Sends half of a pack, then nothing until the client goes away.
    pub stalls: bool,
    /// Each request's head and body.
    pub requests: Vec<String>,
}

impl GitServer {
    pub fn start(root: PathBuf) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            host: listener.local_addr().unwrap().to_string(),
            state: Arc::default(),
        };
        let state = server.state.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (root, state) = (root.clone(), state.clone());
                thread::spawn(move || answer(&stream, &root, &state));
            }
        });
        server
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}/{path}", self.host)
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// How many requests since the last call hold this text.
    pub fn take_requests(&self, text: &str) -> usize {
        self.state()
            .requests
            .drain(..)
            .filter(|request| request.contains(text))
            .count()
    }
}

fn answer(mut stream: &TcpStream, root: &Path, state: &Mutex<State>) -> io::Result<()> {
    let (head, body) = read_request(stream)?;
    let mut words = head.split(' ');
    let (method, target) = (words.next().unwrap(), words.next().unwrap_or_default());
    let mut state = state.lock().unwrap();
    state.requests.push(format!("{head}{body}"));
    let refusal = if let Some(host) = &state.redirect_to {
        Some(format!("302 Found\r\nLocation: http://{host}{target}"))
    } else if state
        .authorization
        .is_some_and(|needed| !head.contains(needed))
    {
        Some("401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"git\"".into())
    } else {
        (state.refuses_shallow && body.contains("deepen ")).then(|| "400 Bad Request".into())
    };
    let stalls = state.stalls && body.contains("done");
    drop(state);

    let (status, content) = refusal.map_or_else(
        || backend(root, method, target, &body),
        |status| (status, Vec::new()),
    );
    write!(
        stream,
        "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        content.len()
    )?;
    if stalls {
        stream.write_all(&content[..content.len() / 2])?;
        return stream.read_exact(&mut [0]);
    }
    stream.write_all(&content)
}

pub fn read_request(stream: &TcpStream) -> io::Result<(String, String)> {
    let mut reader = BufReader::new(stream);
    let (mut head, mut body) = (String::new(), String::new());
    while reader.read_line(&mut head)? > "\r\n".len() {}
    if let Some(length) = head
        .lines()
        .find_map(|line| line.strip_prefix("Content-Length: "))
    {
        reader
            .take(length.parse().unwrap())
            .read_to_string(&mut body)?;
    }
    Ok((head, body))
}

/// The status with the headers, and the content.
fn backend(root: &Path, method: &str, target: &str, body: &str) -> (String, Vec<u8>) {
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let mut child = git_command()
        .arg("http-backend")
        .env("GIT_PROJECT_ROOT", root)
        .envs([
            ("GIT_HTTP_EXPORT_ALL", "1"),
            ("REQUEST_METHOD", method),
            ("PATH_INFO", path),
            ("QUERY_STRING", query),
            ("CONTENT_TYPE", "application/x-git-upload-pack-request"),
        ])
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(body.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap().stdout;
    let end = output
        .windows(4)
        .position(|bytes| bytes == b"\r\n\r\n")
        .unwrap();
    let headers = String::from_utf8_lossy(&output[..end]);
    let status = headers
        .strip_prefix("Status: ")
        .map_or_else(|| format!("200 OK\r\n{headers}"), String::from);
    (status, output[end + 4..].to_vec())
}
