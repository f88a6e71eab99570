//! A real Temporal server and a real S3 server, on loopback.

use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::atomic::{AtomicU16, Ordering};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::process::{Process, eventually};

const LOOPBACK: &str = "127.0.0.1";
const S3_KEY: [&str; 2] = ["test-access-key", "test-secret-key"];

/// Below the ports that the system gives out, so that it stays free while a server restarts.
fn free_port() -> u16 {
    static TAKEN: AtomicU16 = AtomicU16::new(0);
    let first = 20_000 + (std::process::id() % 50) as u16 * 200;
    let ports = std::iter::repeat_with(|| first + TAKEN.fetch_add(1, Ordering::Relaxed));
    { ports }
        .find(|port| TcpListener::bind((LOOPBACK, *port)).is_ok())
        .unwrap()
}

fn program(name: &str, home: &TempDir) -> Command {
    let mut command = Command::new(name);
    command.env_clear().current_dir(home.path());
    command
        .env("PATH", std::env::var_os("PATH").unwrap_or_default())
        .env("HOME", home.path());
    command
}

#[track_caller]
fn until_ready(process: &mut Process, mut is_ready: impl FnMut() -> bool) {
    eventually(|| process.has_ended() || is_ready());
    assert!(is_ready(), "{}", process.stderr());
}

pub struct Temporal {
    process: Option<Process>,
    port: u16,
    settings: Vec<String>,
    home: TempDir,
}

impl Temporal {
    /// `settings` are the server's dynamic configuration.
    pub fn start(settings: &[&str]) -> Self {
        let settings = ["frontend.enableServerVersionCheck=false"]
            .iter()
            .chain(settings);
        let mut server = Self {
            process: None,
            port: free_port(),
            settings: settings
                .map(|setting| format!("--dynamic-config-value={setting}"))
                .collect(),
            home: TempDir::new().unwrap(),
        };
        server.revive();
        server
    }

    pub fn address(&self) -> String {
        format!("{LOOPBACK}:{}", self.port)
    }

    pub fn kill(&mut self) {
        self.process = None;
    }

    pub fn revive(&mut self) {
        let mut command = program("temporal", &self.home);
        command.args([
            "server",
            "start-dev",
            "--headless",
            "--ip",
            LOOPBACK,
            "--db-filename",
            "db",
            "--namespace",
            "other",
        ]);
        command
            .arg(format!("--port={}", self.port))
            .args(&self.settings);
        let mut process = Process::start(&mut command);
        until_ready(&mut process, || {
            TcpStream::connect((LOOPBACK, self.port)).is_ok()
                && self.try_to_ask(&["workflow", "list"]).is_some()
        });
        self.process = Some(process);
    }

    fn try_to_ask(&self, args: &[&str]) -> Option<Value> {
        let mut command = program("temporal", &self.home);
        let output = command
            .args(args)
            .args(["--address", &self.address(), "--output", "json"])
            .output()
            .unwrap();
        output
            .status
            .success()
            .then(|| serde_json::from_slice(&output.stdout).unwrap_or_default())
    }

    /// Runs Temporal's own command line.
    #[track_caller]
    pub fn ask(&self, args: &[&str]) -> Value {
        self.try_to_ask(args).unwrap()
    }
}

pub struct S3 {
    _process: Process,
    port: u16,
    _home: TempDir,
}

impl S3 {
    /// With the bucket `cards`.
    pub fn start() -> Self {
        let (home, port) = (TempDir::new().unwrap(), free_port());
        let identity = json!({
            "name": "test",
            "credentials": [{ "accessKey": S3_KEY[0], "secretKey": S3_KEY[1] }],
            "actions": ["Admin", "Read", "Write", "List"],
        });
        std::fs::write(
            home.path().join("s3.json"),
            json!({ "identities": [identity] }).to_string(),
        )
        .unwrap();
        // An empty folder is a bucket to SeaweedFS, and its filer makes one without a signature.
        let filer = free_port();
        let mut command = program("weed", &home);
        command.args([
            "server",
            "-dir=.",
            "-s3",
            "-s3.config=s3.json",
            "-s3.port.iceberg=0",
            "-master.telemetry=false",
        ]);
        command.args([
            "-master.volumeSizeLimitMB=64",
            "-volume.max=32",
            "-volume.minFreeSpace=1MiB",
        ]);
        command.args(["ip", "ip.bind", "s3.ip.bind"].map(|flag| format!("-{flag}={LOOPBACK}")));
        for (part, port) in [
            ("master", free_port()),
            ("volume", free_port()),
            ("filer", filer),
            ("s3", port),
        ] {
            command
                .arg(format!("-{part}.port={port}"))
                .arg(format!("-{part}.port.grpc={}", free_port()));
        }
        let mut process = Process::start(&mut command);
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        until_ready(&mut process, || {
            let request = client
                .put(format!("http://{LOOPBACK}:{filer}/buckets/cards/ready"))
                .body("yes");
            let response = runtime.block_on(async { request.send().await });
            response.is_ok_and(|it| it.status().is_success())
                && TcpStream::connect((LOOPBACK, port)).is_ok()
        });
        Self {
            _process: process,
            port,
            _home: home,
        }
    }

    pub fn variables(&self) -> Vec<(&'static str, String)> {
        vec![
            ("AWS_ENDPOINT", format!("http://{LOOPBACK}:{}", self.port)),
            ("AWS_ALLOW_HTTP", "true".to_owned()),
            ("AWS_ACCESS_KEY_ID", S3_KEY[0].to_owned()),
            ("AWS_SECRET_ACCESS_KEY", S3_KEY[1].to_owned()),
        ]
    }
}
