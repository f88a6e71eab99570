//! `depthscore render`, and through it the reading of every card format.

use std::fs;

use insta::assert_snapshot;
use pulldown_cmark::{Event, Options, Parser};
use regex::Regex;
use serde_json::{Value, json};

use crate::support::{Run, Sandbox, external, project_path};

const MARKDOWN: &str = "v1/scorecard.md";
const JSON: &str = "v1/scorecard.json";
const SAFETYCARD: &str = "safetycard.json";
const OLDER: &str = "older-dialect.md";
const INCOMPLETE: &str = "incomplete.json";

fn fixture(name: &str) -> String {
    fs::read_to_string(project_path(&format!("fixtures/cards/{name}"))).unwrap()
}

fn render(content: impl AsRef<[u8]>, format: &str) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write("card", content);
    sandbox.run(&["render", "card", "--format", format])
}

/// The output for a card that is expected to misstate nothing.
#[track_caller]
fn convert(content: impl AsRef<[u8]>, format: &str) -> String {
    let run = render(content, format).exits(0);
    assert_eq!(run.stderr, "");
    run.stdout
}

fn value(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

/// What the user is told after each edit of a fixture.
#[track_caller]
fn told_after(edits: &[(&str, &str, &str)], format: &str, code: i32) -> String {
    let told = edits.iter().map(|(name, from, to)| {
        let original = fixture(name);
        assert!(original.contains(from), "{name} lacks {from}");
        let run = render(original.replacen(from, to, 1), format).exits(code);
        assert!(!run.stderr.is_empty(), "{to} went unnoticed");
        assert_eq!(run.stdout.is_empty(), code != 0);
        format!("{name}: {from:?} → {to:?}\n{}\n", run.stderr)
    });
    told.collect()
}

#[test]
fn stored_version_1_cards_still_open_and_agree() {
    let stored = value(&fixture(JSON));
    for name in [JSON, MARKDOWN] {
        let read = value(&convert(fixture(name), "json"));
        assert_eq!(read["card"], stored["card"]);
        assert_eq!(read["total"], stored["total"]);
    }
}

#[test]
fn an_audits_folder_renders_as_markdown() {
    let run = Sandbox::new().run(&["render", &project_path("fixtures/cards/v1")]);
    assert_eq!(run.exits(0).stdout, fixture(MARKDOWN));
}

#[test]
fn an_incomplete_card_shows_a_range_and_says_why() {
    let markdown = convert(fixture(INCOMPLETE), "md");
    assert_eq!(convert(&markdown, "json"), fixture(INCOMPLETE));
    assert_snapshot!(markdown);
}

#[test]
fn the_older_dialect_is_written_in_the_newer() {
    assert_snapshot!(convert(convert(fixture(OLDER), "json"), "md"));
}

#[test]
fn offline_rules_are_called_a_draft_at_the_top() {
    let mut document = value(&fixture(JSON));
    document["card"]["provenance"]["rater"] = json!({"type": "offline_rules"});
    document["card"]["provenance"]["caveat"] = json!("Such drafts are often wrong.");
    let markdown = convert(document.to_string(), "md");
    assert_snapshot!(markdown.lines().take(5).collect::<Vec<_>>().join("\n"));
}

#[test]
fn safetycard_json_carries_rater_and_state_in_its_first_limitation() {
    let written = convert(fixture(JSON), "safetycard");
    assert_eq!(written, fixture(SAFETYCARD));
    let read = value(&convert(written, "json"));
    assert_eq!(read["state"], "draft");
    assert_eq!(
        read["card"]["provenance"]["rater"]["name"],
        "example-model-1"
    );
    assert_eq!(read["criteria"], value(&fixture(JSON))["criteria"]);
}

#[test]
fn safetycard_json_refuses_what_it_cannot_hold() {
    let edits = [
        (INCOMPLETE, "", ""),
        (JSON, r#""commit":"#, r#""content_digest":"#),
        (JSON, "https://github.com/", "git@github.com:"),
    ];
    assert_snapshot!(told_after(&edits, "safetycard", 2));
}

/// The same text as Windows and its shells save it.
fn encodings(text: &str) -> [Vec<u8>; 4] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        text.into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        windows.into(),
    ]
}

#[test]
fn byte_order_marks_line_ends_and_utf16_change_nothing() {
    for name in [MARKDOWN, JSON, SAFETYCARD, OLDER] {
        let [plain, others @ ..] = encodings(&fixture(name)).map(|bytes| convert(bytes, "json"));
        assert!(others.iter().all(|other| *other == plain), "{name}");
    }
}

#[test]
fn a_formatters_changes_change_nothing() {
    let reformatted = fixture(MARKDOWN)
        .replace("\n- ", "\n\n* ")
        .replace("\n  - ", "\n    - ")
        .replace("*To reach the next level:*", "_To reach the next level:_")
        .replace(" Evidence: ", "  \n  Evidence: ")
        .replace("|---", "| :-- ")
        .replace("| L", "|   L")
        .replace(" · **Commit", "\n· **Commit");
    assert_eq!(convert(reformatted, "md"), fixture(MARKDOWN));
}

#[test]
fn every_misstated_figure_is_named() {
    let edits = [
        (MARKDOWN, "## Score: 4", "## Score: 9"),
        (MARKDOWN, "(Minimal)", "(Strong)"),
        (MARKDOWN, "privilege | L1", "privilege | L3"),
        (MARKDOWN, "- **S L1:** A token", "- **S L2:** A token"),
        (MARKDOWN, "| C2-POWERBYPASS |", "| none |"),
        (MARKDOWN, "**0.50** (alt)", "**0.50**"),
        (MARKDOWN, "(inferred)", "(verified)"),
        (MARKDOWN, " ← counted", ""),
        (MARKDOWN, "raw 0.00 → 0.00", "raw 0.10 → 0.10"),
        (
            MARKDOWN,
            "C5-WORSTCASE: It follows from a blast radius of L0.",
            "none",
        ),
        (MARKDOWN, "/ 8.0", "/ 7.0"),
        (MARKDOWN, "+0.150", "+0.250"),
        (MARKDOWN, "cli.py#L27", "cli.py#L28"),
        (
            MARKDOWN,
            "(https://github.com/example",
            "(https://github.com/other",
        ),
        (OLDER, "1.03 / 2.0", "1.04 / 2.0"),
        (OLDER, "— 0.62 (medium)", "— 0.63 (medium)"),
        (JSON, r#""band": "Minimal""#, r#""band": "Strong""#),
        (JSON, r#""score": 0.25"#, r#""score": 0.3"#),
        (JSON, r#""state": "draft""#, r#""state": "signed""#),
        (INCOMPLETE, r#""total": null"#, r#""total": 7.5"#),
    ];
    assert_snapshot!(told_after(&edits, "md", 0));
}

#[test]
fn a_faulty_card_is_refused_with_its_place_and_the_way_out() {
    let edits = [
        (MARKDOWN, r#"{"version":1"#, r#"{"version":2"#),
        (MARKDOWN, "**S L1:**", "**S L7:**"),
        (MARKDOWN, "**C L1:**", "**S L1:**"),
        (MARKDOWN, " (inferred)", ""),
        (MARKDOWN, "**S L1:**", "**S\u{a0}L1:**"),
        (MARKDOWN, "→ 0 hits", "→ no hits"),
        (MARKDOWN, "C2-POWERBYPASS: ", "C2-BYPASS: "),
        (MARKDOWN, "## Limitations", "## Thanks"),
        (MARKDOWN, "## Critical gaps", "<!--\n## Critical gaps"),
        (MARKDOWN, "2026-11-20", "20/11/2026"),
        (
            MARKDOWN,
            "draft, not signed by a reviewer",
            "signed by Ada at 2026-11-21T09:00:00Z",
        ),
        (JSON, r#""version": 1"#, r#""version": 2"#),
        (JSON, r#""level": "L1""#, r#""level": "L7""#),
        (JSON, r#""playbook""#, r#""playbok""#),
        (JSON, r#""same_session": true"#, r#""same_session": "yes""#),
        (JSON, r#""id": "clerk""#, r#""id": "../clerk""#),
        (JSON, "https://", "https://ada:hunter2@"),
        (JSON, r#""state": "draft","#, r#""state": "draft""#),
        (SAFETYCARD, r#""contains""#, r#""quote""#),
        (SAFETYCARD, r#""id": "C2""#, r#""id": "C1""#),
        (SAFETYCARD, r#""lines": "27""#, r#""lines": "27-3""#),
    ];
    assert_snapshot!(told_after(&edits, "json", 2));
}

#[test]
fn what_is_no_card_is_refused() {
    let sandbox = Sandbox::new();
    let markdown = fixture(MARKDOWN);
    sandbox.write("empty", "");
    sandbox.write("folder/README.md", "# Hello\n");
    sandbox.write("other.json", "{}");
    sandbox.write("image", b"\x89PNG\r\n");
    sandbox.write("cut.md", markdown.split("### C7").next().unwrap());
    sandbox.write("cut.json", &fixture(JSON)[..200]);
    sandbox.write("huge", " ".repeat((8 << 20) + 1));
    let paths = [
        "missing",
        "empty",
        "folder",
        "folder/README.md",
        "other.json",
        "image",
        "cut.md",
        "cut.json",
        "huge",
    ];
    assert_snapshot!(
        paths
            .map(|path| sandbox.run(&["render", path]).exits(2).stderr)
            .concat()
    );
}

fn published(relative: &str) -> String {
    fs::read_to_string(external("DEPTHSCORE_TEST_SHARED", relative)).unwrap()
}

/// A line's words and figures in order, without its markup and the words in which the dialects differ.
fn words(line: &str) -> Vec<String> {
    let dialect = ["evidence", "confidence", "none"];
    let words = line
        .split(|c: char| !c.is_alphanumeric())
        .map(str::to_lowercase);
    words
        .filter(|word| !word.is_empty() && !dialect.contains(&word.as_str()))
        .collect()
}

/// The text that a browser shows.
fn shown(markdown: &str) -> String {
    let parts = Parser::new_ext(markdown, Options::ENABLE_TABLES).map(|event| match event {
        Event::Text(text) => text.replace('\u{200b}', ""),
        Event::Code(code) => format!("`{code}`"),
        _ => String::new(),
    });
    parts.collect()
}

#[test]
#[ignore = "needs the published cards"]
fn published_cards_lose_no_rating_citation_or_sentence() {
    let link = Regex::new(r"\[([^\]]+)\]\(https://[^)]+\)").unwrap();
    let sentence =
        Regex::new(r"(?m)(?:^|\*\*? |^- |\. )([A-Z](?:[^\n*|\[—·]|\*\w)*?\.)(?: |$)").unwrap();
    let unseen = Regex::new(r"<!--.*?-->|&#8203;|\?plain=1").unwrap();
    let gold = [
        "agentscope",
        "aiwaves-agents",
        "mini-swe-agent",
        "qwenpaw",
        "upsonic",
    ];
    let paths = gold.map(|name| format!("gold/cards/{name}.md"));
    for path in paths
        .iter()
        .map(String::as_str)
        .chain(["spec/samples/card.md"])
    {
        let original = published(path);
        let [json, others @ ..] = encodings(&original).map(|bytes| convert(bytes, "json"));
        assert!(others.iter().all(|other| *other == json), "{path}");
        let written = convert(&json, "md");
        assert_eq!(convert(&written, "json"), json, "{path}");

        // Every line comes back in its order, with the same levels, figures, links and words.
        let comparable = unseen.replace_all(&written, "");
        let mut lines = comparable.lines().map(words);
        for line in original.lines().filter(|line| !words(line).is_empty()) {
            assert!(lines.any(|each| each == words(line)), "{path} lost: {line}");
        }
        // And what a reader sees has each citation and sentence to the letter.
        let seen = shown(&written);
        let citations = link.captures_iter(&original);
        let kept: Vec<_> = citations.chain(sentence.captures_iter(&original)).collect();
        assert!(kept.len() > 60, "{path}");
        for found in kept {
            assert!(seen.contains(&found[1]), "{path} lost: {}", &found[1]);
        }
    }
}

#[test]
#[ignore = "needs the published cards"]
fn the_safetycard_sample_comes_back_with_the_same_keys_and_values() {
    let original = published("spec/samples/card.json");
    for between in ["safetycard", "json", "md"] {
        let written = convert(convert(&original, between), "safetycard");
        assert_eq!(value(&written), value(&original), "by way of {between}");
    }

    // The Markdown sample is the same card, but for its quotes.
    let from_markdown = convert(published("spec/samples/card.md"), "safetycard");
    let unquoted = Regex::new(r#",\s*"contains": "[^"]*""#)
        .unwrap()
        .replace_all(&original, "");
    assert_eq!(value(&from_markdown), value(&unquoted));
}
