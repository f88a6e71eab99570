//! Sound inputs for each parser, from which the others are made.

use std::fs;

use serde_json::{Value, json};

use super::promises::AGENT;
use crate::card::format::{parse, to_markdown};
use crate::snapshot::View;

fn fixture(path: &str) -> String {
    fs::read_to_string(format!("{}/fixtures/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn texts(texts: &[&str]) -> Vec<String> {
    texts.iter().map(ToString::to_string).collect()
}

/// The calls of the recorded audit, each as its tool's name and its arguments on the next line.
fn recorded_calls() -> impl Iterator<Item = String> {
    let transcript = fixture("recorded/transcript.jsonl");
    let events: Vec<Value> = (transcript.lines().map(|line| line.parse().unwrap())).collect();
    (events.into_iter())
        .flat_map(|event| {
            event["reply"]["calls"]
                .as_array()
                .cloned()
                .unwrap_or_default()
        })
        .map(|call| {
            [&call["name"], &call["arguments"]]
                .map(|part| part.as_str().unwrap())
                .join("\n")
        })
}

pub fn card_markdown() -> Vec<String> {
    let incomplete = parse(&fixture("cards/incomplete.json")).unwrap();
    vec![
        fixture("cards/v1/scorecard.md"),
        fixture("cards/older-dialect.md"),
        to_markdown(incomplete.card()),
    ]
}

pub fn card_json() -> Vec<String> {
    let compact = |name| fixture(name).parse::<Value>().unwrap().to_string();
    [
        "cards/v1/scorecard.json",
        "cards/incomplete.json",
        "cards/safetycard.json",
    ]
    .map(compact)
    .into()
}

pub fn search() -> Vec<String> {
    texts(&[
        r"rg -n -i --hidden --no-ignore -g '*.{py,toml}' -g '!.git' 'shell\s*=\s*True|\beval\('",
        r#"rg -nSw -tpy -Tmd -e "os.system" -e '^import [a-z]+$' agent.py ./"#,
        "rg -uu --crlf -Fxv --iglob='**/[a-t]*.PY' --type=py -- --flag .",
    ])
}

pub fn list() -> Vec<String> {
    texts(&[
        "# Agents\n- acme/bot # the first\n\"https://example.com/a/b\",\n```\n./folder\n",
        "Exported today\n\ntarget,rev,subpath,configuration,name\nacme/bot,v1,app,\"No flags,\n\"\"none\"\"\",Bot\n",
        "sep=;\nURL;Branch;Stars\nacme/bot;main;3\n",
        "repo\tcommit\nacme/bot\t04d809c\n",
        "| Repository | Name |\n|---|---|\n| acme/bot | Bot |\n",
        r#"["acme/bot", {"target": "acme/b", "rev": 7, "name": null}]"#,
        "{\"url\": \"acme/bot\"}\n{\"target\": \"acme/b\", \"subpath\": \"app\"}\n",
    ])
}

pub fn suite() -> Vec<String> {
    let suite = fixture("suite-v1.tsv");
    vec![suite.replace('\t', ";"), suite]
}

pub fn reply() -> Vec<String> {
    let usage = json!({
        "prompt_tokens": 90, "completion_tokens": 9, "total_tokens": 120, "cost": 0.01, "is_byok": true,
        "prompt_tokens_details": { "cached_tokens": 5, "cache_write_tokens": 5 },
        "cost_details": { "upstream_inference_cost": 0.2 },
    });
    let function = json!({ "name": "search", "arguments": "{\"pattern\": \"x\"}" });
    let replies = [
        json!({ "usage": usage, "choices": [{ "finish_reason": "tool_calls", "message": {
            "content": [{ "text": "Looking." }], "reasoning_details": [{ "data": 1.5 }],
            "tool_calls": [{ "id": "a", "function": function, "extra_content": {} }, { "id": "a" }],
        }}]}),
        json!({ "status": "completed", "usage": { "input_tokens": 9, "output_tokens": 9 }, "output": [
            { "type": "reasoning", "encrypted_content": "x" },
            { "type": "message", "content": [{ "text": "Looking." }] },
            { "type": "function_call", "call_id": "a", "name": "search", "arguments": "{}" },
        ]}),
        json!({ "error": { "code": 400, "n_ctx": 4096, "message": "maximum context length is 8,192" } }),
        json!([{ "error": { "code": "429", "details": [{ "retryDelay": "7.5s" }], "metadata": { "raw": "x" } } }]),
        json!({ "error": { "param": "max_tokens", "message": "at most 4096 with temperature" } }),
    ];
    let page = "<html><title>Bad gateway</title>".to_owned();
    replies.iter().map(Value::to_string).chain([page]).collect()
}

pub fn transcript() -> Vec<String> {
    let recorded = fixture("recorded/transcript.jsonl");
    let short = recorded
        .split_inclusive('\n')
        .filter(|line| line.len() < 600);
    let others = [
        r#"{"event":"sent","request":9,"conversation":"C1","turn":1,"reserved":{"tokens":9,"cost":"0.5"},"messages":[{"user":"x"}]}"#,
        r#"{"event":"failed","request":9,"may_have_been_billed":true,"error":"x"}"#,
        r#"{"event":"gave_up","conversation":"C1","reason":"x"}"#,
        r#"{"event":"claimed","tool":"submit_rating","arguments":{},"refused":[]}"#,
        r#"{"event":"published","complete":true,"refusals":1,"milliseconds":9,"digests":["a"]}"#,
    ];
    vec![short.take(3).collect::<String>() + &others.join("\n") + "\n"]
}

pub fn target() -> Vec<String> {
    texts(&[
        "acme/bot",
        "https://www.github.com/acme/bot.git/tree/release/v1/app%20one?tab=x#top",
        "git+https://me:open%20sesame@example.com:8443/group/sub/bot/-/merge_requests/7",
        "git@example.com:acme/bot.git",
        "ssh://git@[::1]:2222/~me/bot",
        "codeberg.org/acme/bot/src/branch/main",
        "git://example.com/bot",
    ])
}

pub fn prose() -> Vec<String> {
    texts(&[
        "It runs `run_shell` (tools.py:12-14,20; ./agent.py:7–9), not gone.py:3 or agent.py:999.",
        "See .../agent.py:1, README.md:2, http://example.org:8080/a.py:3 and Dockerfile:1.",
    ])
}

pub fn claim() -> Vec<String> {
    let ratings =
        recorded_calls().filter_map(|call| Some(call.strip_prefix("submit_rating\n")?.to_owned()));
    ratings.collect()
}

pub fn tool_call() -> Vec<String> {
    let others = texts(&[
        "list_files\n{\"path\": \".\", \"globs\": [\"*.py\"]}",
        "outline\n{\"file\": \"tools.py\", \"offset\": \"1\"}",
        "find_references\n{\"symbol\": \"def tools.run_shell()\", \"paths\": \"agent.py, tools.py\"}",
        "list_defaults\n{\"pattern\": \"confirm\", \"offset\": 0}",
        "read_range\n{\"path\": \"agent.py#main\", \"offset\": 3, \"limit\": 9}",
        "search\n{\"pattern\": \"run\", \"context\": 2, \"offset\": 1, \"include_tests\": \"yes\"}",
    ]);
    recorded_calls()
        .filter(|call| !call.starts_with("submit"))
        .take(12)
        .chain(others)
        .collect()
}

/// A file's name, and its text from the next line on.
pub fn source() -> Vec<String> {
    let files = [
        "careful-csharp/appsettings.json",
        "careful-go/deploy/rbac.yaml",
        "careful-go/config.go",
        "careful-java/src/main/resources/abacrest.properties",
        "careful-rust/defaults.toml",
        "careful-typescript/src/config.ts",
        "careless-go/Dockerfile",
        "careless-javascript/.env.example",
    ];
    let python = AGENT
        .files()
        .iter()
        .map(|file| format!("{}\n{}", file.path(), file.text(View::Raw)));
    let secrets = "a.yaml\npassword: Tr0ub4dor!3\nurl: postgres://app:Summer2024@db\n".to_owned();
    let others = files.map(|path| format!("{path}\n{}", fixture(path)));
    python.chain(others).chain([secrets]).collect()
}
