//! A real server with a real model that cannot do the job.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::support::{Sandbox, external};

struct Llama {
    process: Child,
    port: u16,
}

impl Llama {
    fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let process = Command::new(external("DEPTHSCORE_TEST_LLAMA", "bin/llama-server"))
            .arg("--model")
            .arg(external("DEPTHSCORE_TEST_LLAMA", "model.gguf"))
            .arg("--chat-template-file")
            .arg(external(
                "DEPTHSCORE_TEST_SHARED",
                "tools/local-model/smollm2-tools.jinja",
            ))
            .args(["--host", "127.0.0.1", "--port", &port.to_string()])
            .args([
                "--jinja",
                "-c",
                "8192",
                "-np",
                "1",
                "--seed",
                "1",
                "--offline",
            ])
            // Its threads spin while they wait for each other, which on a busy machine takes minutes.
            .args(["--threads", "1", "--threads-batch", "1"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let llama = Self { process, port };
        let mut pauses = std::iter::repeat_n(Duration::from_millis(200), 600);
        while llama.health().is_none_or(|reply| !reply.contains(" 200 ")) {
            std::thread::sleep(pauses.next().expect("llama-server did not start"));
        }
        llama
    }

    fn health(&self) -> Option<String> {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).ok()?;
        stream.write_all(b"GET /health HTTP/1.0\r\n\r\n").ok()?;
        let mut reply = String::new();
        stream.read_to_string(&mut reply).ok()?;
        Some(reply)
    }
}

impl Drop for Llama {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
#[ignore = "needs llama.cpp and SmolLM2-135M, which .ci/install sets up"]
fn a_model_too_small_for_the_job_ends_in_an_incomplete_card_that_says_why() {
    let (sandbox, llama) = (Sandbox::new(), Llama::start());
    sandbox.agent_repo();
    let url = format!("http://127.0.0.1:{}/v1", llama.port);
    let run = sandbox.run(&[
        "audit",
        "repo",
        "--out",
        "out",
        "--model",
        "smol",
        "--base-url",
        &url,
        "--max-output-tokens",
        "48",
    ]);
    let card = sandbox.incomplete_card(&run);
    assert!(card.contains("the model called no tool"), "{card}");
    assert_eq!(sandbox.events("out", "replied").len(), 3);
}
