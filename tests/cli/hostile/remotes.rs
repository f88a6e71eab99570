//! Git servers on loopback that send too much, too slowly, or what git never would.

use std::io::{self, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use crate::support::git::Repo;
use crate::support::git_server::{GitServer, read_request};
use crate::support::{Run, Sandbox};

const ID: &str = "5f1d0c9e7b3a4d2681c0e9f7a5b3d1c2e4f60789";

fn packet(line: &str) -> Vec<u8> {
    format!("{:04x}{line}\n", line.len() + 5).into_bytes()
}

/// Surveys a server that starts a list of references, which `list` goes on with. It is given the
/// number of the request. A fetch is answered with a pack whose one object claims a gigabyte.
fn survey(timeout: &str, list: fn(usize, &TcpStream) -> io::Result<()>) -> Run {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/acme/bot", listener.local_addr().unwrap());
    let answer = move |number, mut stream: &TcpStream| {
        let is_list = read_request(stream)?.0.starts_with("GET");
        let kind = if is_list { "advertisement" } else { "result" };
        write!(
            stream,
            "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 999999999999\r\nContent-Type: application/x-git-upload-pack-{kind}\r\n\r\n"
        )?;
        if !is_list {
            let pack = b"PACK\0\0\0\x02\0\0\0\x01\xb0\x80\x80\x80\x20";
            return stream.write_all(&[&packet("NAK"), &pack[..], &[0; 64]].concat());
        }
        let head = packet(&format!("{ID} HEAD\0ofs-delta"));
        stream.write_all(&[packet("# service=git-upload-pack"), b"0000".into(), head].concat())?;
        list(number, stream)
    };
    thread::spawn(move || {
        for (number, stream) in listener.incoming().flatten().enumerate() {
            thread::spawn(move || answer(number, &stream));
        }
    });
    let sandbox = Sandbox::capped();
    sandbox.finish(
        sandbox
            .command(&["survey", &url])
            .env("DEPTHSCORE_GIT_TIMEOUT", timeout),
    )
}

fn ended(_: usize, mut stream: &TcpStream) -> io::Result<()> {
    stream.write_all(b"0000")
}

fn endless(_: usize, mut stream: &TcpStream) -> io::Result<()> {
    let reference = packet(&format!("{ID} refs/heads/{}", "x".repeat(20_000)));
    loop {
        stream.write_all(&reference)?;
    }
}

#[test]
fn a_list_of_references_that_never_ends_is_given_up() {
    survey("60s", endless).is_refused("references is larger than 256 MB");
    let only_when_fetched = |number, stream: &TcpStream| match number {
        0 => ended(number, stream),
        _ => endless(number, stream),
    };
    survey("60s", only_when_fetched).is_refused("references is larger than 256 MB");
}

#[test]
fn a_server_that_trickles_is_given_up() {
    let trickle = |_, mut stream: &TcpStream| loop {
        stream.write_all(b"e")?;
        thread::sleep(Duration::from_millis(10));
    };
    survey("1s", trickle).is_refused("the server took more than 10s");
}

#[test]
fn a_huge_object_is_not_unpacked() {
    survey("60s", ended).is_refused("an object larger than 512 MB");
}

#[test]
fn a_reference_that_is_not_utf8_is_passed_over_in_silence() {
    let sandbox = Sandbox::capped();
    let repo = Repo::init(sandbox.path("served/acme/bot"));
    let commit = repo.commit(&[("a.py", "import os\n")]);
    repo.write(
        ".git/packed-refs",
        [commit.as_bytes(), b" refs/heads/caf\xe9\n"].concat(),
    );
    let server = GitServer::start(sandbox.path("served"));
    assert_eq!(
        sandbox
            .run(&["survey", &server.url("acme/bot")])
            .exits(0)
            .stderr,
        ""
    );
}
