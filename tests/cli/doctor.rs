//! `depthscore doctor`, and through it where settings come from.

use serde_json::{Value, json};

use crate::support::server::{Received, Response, Server};
use crate::support::{Run, Sandbox};

#[cfg(not(target_os = "macos"))]
const CONFIG: &str = "home/.config/depthscore/config.toml";
#[cfg(target_os = "macos")]
const CONFIG: &str = "home/Library/Application Support/depthscore/config.toml";

pub fn ready() -> Response {
    Response::calls(&[("report_ready", json!({ "status": "ready" }))])
}

/// A model that does as `doctor` asks.
pub fn capable(request: &Received) -> Response {
    match request.messages() {
        [_] => ready().usage(100, 20),
        _ => Response::says("done").usage(130, 2),
    }
}

pub fn doctor(sandbox: &Sandbox, args: &[&str], variables: &[(&str, &str)]) -> Run {
    let mut command = sandbox.command(&[&["doctor"], args].concat());
    command
        .env("DEPTHSCORE_BACKOFF", "1ms")
        .envs(variables.iter().copied());
    sandbox.finish(&mut command)
}

/// Without what differs from one run or system to the next.
fn stable(text: &str) -> String {
    let text = text.replace(CONFIG, "[CONFIG]");
    regex::Regex::new(r"127\.0\.0\.1:\d+")
        .unwrap()
        .replace_all(&text, "127.0.0.1:[###]")
        .into()
}

fn setting(report: &Value, key: &str) -> String {
    let mut settings = report["settings"].as_array().unwrap().iter();
    let row = settings.find(|row| row["key"] == key).unwrap();
    format!(
        "{} from {}",
        row["value"].as_str().unwrap(),
        row["source"].as_str().unwrap()
    )
}

#[test]
fn a_working_setup_is_shown_with_its_sources() {
    let (sandbox, server) = (Sandbox::new(), Server::start(capable));
    let file =
        "[models.\"big-1.5\"]\ninput_price = 1.25\noutput_price = 10\ncontext_tokens = \"200k\"\n";
    sandbox.write(CONFIG, file);
    let variables = [
        ("OPENAI_BASE_URL", &*server.url()),
        ("OPENAI_API_KEY", "local-key\r\n"),
    ];
    let run = doctor(&sandbox, &["--model", "big-1.5"], &variables).exits(0);
    insta::assert_snapshot!(stable(&run.stdout));
    assert_eq!(run.stderr, "");
    assert_eq!(
        server.requests()[0].headers["authorization"],
        "Bearer local-key"
    );
}

#[test]
fn with_no_model_it_says_how_to_name_one() {
    let sandbox = Sandbox::new();
    insta::assert_snapshot!(stable(&doctor(&sandbox, &[], &[]).exits(1).stdout));
    let report = doctor(&sandbox, &["--json"], &[]).exits(1).json();
    assert_eq!(report["problem"]["kind"], "no_model");
}

#[test]
fn a_key_and_an_address_alone_send_nothing() {
    let server = Server::start(capable);
    let variables = [
        ("OPENAI_BASE_URL", &*server.url()),
        ("OPENAI_API_KEY", "local-key"),
    ];
    doctor(&Sandbox::new(), &[], &variables).exits(1);
    assert!(server.requests().is_empty());
}

#[test]
fn offline_overrides_a_named_model() {
    let server = Server::start(capable);
    let variables = [
        ("OPENAI_BASE_URL", &*server.url()),
        ("DEPTHSCORE_MODEL", "m"),
    ];
    doctor(&Sandbox::new(), &["--offline"], &variables).exits(0);
    doctor(&Sandbox::new(), &["--offline", "--model", "m"], &variables).exits(2);
    assert!(server.requests().is_empty());
}

#[test]
fn flags_come_before_variables_and_those_before_the_file() {
    let (sandbox, server) = (Sandbox::new(), Server::start(capable));
    sandbox.write(
        CONFIG,
        format!("model = 'filed'\nbase_url = '{}'\n", server.url()),
    );
    let model = |args: &[&str], variable| {
        let args = [&["--json"], args].concat();
        setting(
            &doctor(&sandbox, &args, &[("DEPTHSCORE_MODEL", variable)])
                .exits(0)
                .json(),
            "model",
        )
    };
    assert_eq!(
        model(&["--model", "flagged"], "set"),
        "flagged from --model"
    );
    assert_eq!(model(&[], "set"), "set from DEPTHSCORE_MODEL");
    assert_eq!(model(&[], ""), "filed from the settings file");
}

#[test]
fn the_file_is_read_as_editors_save_it() {
    let (sandbox, server) = (Sandbox::new(), Server::start(capable));
    let text = format!("\u{feff}model = 'm'\r\nbase_url = '{}/'\r\n", server.url());
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        sandbox.write(CONFIG, bytes);
        doctor(&sandbox, &[], &[]).exits(0);
    }
}

#[test]
fn nothing_is_read_from_the_working_directory() {
    let (sandbox, server) = (Sandbox::new(), Server::start(capable));
    let file = format!("model = 'm'\nbase_url = '{}'\n", server.url());
    for path in [
        "config.toml",
        "depthscore.toml",
        "depthscore/config.toml",
        ".config/depthscore/config.toml",
    ] {
        sandbox.write(path, &file);
    }
    sandbox.write(
        ".env",
        format!("DEPTHSCORE_MODEL=m\nOPENAI_BASE_URL={}\n", server.url()),
    );
    doctor(&sandbox, &[], &[("HOME", "."), ("XDG_CONFIG_HOME", ".")]).exits(1);
    assert!(server.requests().is_empty());
}

#[test]
fn a_bad_file_is_named_and_its_values_are_not_quoted() {
    let sandbox = Sandbox::new();
    let files = [
        "modle = 'm'",
        "model = 'm'\napi_key = hunter2hunter2",
        "model = 'm'\nbase_url = 'user:hunter2@localhost'",
        "model = 'm'\ninput_price = 1",
        "[models.gpt-4.1]\ninput_price = 1",
        "[models.m]\nmodel = 'm'",
        "models = 3",
        "model = ['m']",
        "version = 2",
    ];
    let errors = files.map(|file| {
        sandbox.write(CONFIG, file);
        doctor(&sandbox, &[], &[]).exits(2).stderr
    });
    insta::assert_snapshot!(stable(&errors.concat()));
}

#[test]
fn each_way_of_not_calling_the_tool_has_its_advice() {
    let call = |name: &str, arguments: &str| {
        let function = json!({ "name": name, "arguments": arguments });
        Response::message(
            json!({ "content": "", "tool_calls": [{ "id": "a", "function": function }] }),
        )
    };
    let cases = [
        (Response::says("I cannot use tools."), "no_call"),
        (
            Response::says("On and on").finish_reason("length"),
            "no_call",
        ),
        (
            Response::says("<tool_call><function=report_ready></tool_call>"),
            "call_in_text",
        ),
        (
            Response::says(r#"{"name": "report_ready", "arguments": {}}"#),
            "call_in_text",
        ),
        (Response::says("").finish_reason("length"), "cut_off"),
        (
            call("report_ready", r#"{"status": "re"#).finish_reason("length"),
            "cut_off",
        ),
        (call("report_ready", "status=ready"), "bad_call"),
        (call("other", "{}"), "bad_call"),
    ];
    let mut errors = Vec::new();
    for (response, kind) in cases {
        let server = Server::start(move |_| response.clone());
        let args = ["--json", "--model", "m", "--base-url", &server.url()];
        let run = doctor(&Sandbox::new(), &args, &[]).exits(1);
        assert_eq!(run.json()["problem"]["kind"], kind);
        errors.push(run.stderr);
    }
    errors.dedup();
    insta::assert_snapshot!(errors.concat());
}

#[test]
fn an_error_names_the_cause_the_servers_words_and_the_way_out() {
    let server = Server::start(|_| Response::error(401, "invalid_api_key", "Wrong\n\x1b[2Jkey"));
    let run = doctor(
        &Sandbox::new(),
        &["--model", "m", "--base-url", &server.url()],
        &[],
    )
    .exits(1);
    insta::assert_snapshot!(stable(&run.stderr));
}

#[test]
fn credentials_that_a_server_echoes_are_shown_nowhere() {
    for (status, key) in [
        (401, "plain/key+1"),
        (500, "plain/key+1"),
        (200, "plain/key+1"),
        (401, ""),
    ] {
        let server = Server::start(move |request| {
            Response::error(
                status,
                "",
                &format!("{} {}", request.headers["authorization"], request.path),
            )
        });
        let url = server.url().replace("//", "//alice:pass%40word@") + "?token=in-query";
        let args = ["--json", "--model", "m", "--base-url", &url];
        let variables = [("OPENAI_API_KEY", key), ("DEPTHSCORE_LOG", "trace")];
        let run = doctor(&Sandbox::new(), &args, &variables).exits(1);
        let shown = run.stdout + &run.stderr;
        assert!(
            shown.contains("[REDACTED] /v1/chat/completions?token=[REDACTED]"),
            "{shown}"
        );
        for secret in [
            "plain/key",
            "alice",
            "pass%40word",
            "pass@word",
            "in-query",
            "YWxpY2U6",
        ] {
            assert!(!shown.contains(secret), "{secret} in {shown}");
        }
    }
}
