//! What must hold for every card, whatever its text. Markdown is judged by an independent parser.

mod generate;

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::{json_text, markdown, parse, safetycard, to_json, to_markdown, to_safetycard};
use crate::card::{Evidence, State};
use crate::text::{is_deceptive, pretty_json};

const STORED: [&str; 4] = [
    include_str!("../../../../fixtures/cards/v1/scorecard.md"),
    include_str!("../../../../fixtures/cards/v1/scorecard.json"),
    include_str!("../../../../fixtures/cards/older-dialect.md"),
    include_str!("../../../../fixtures/cards/safetycard.json"),
];

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn events(markdown: &str) -> Parser<'_> {
    let hosted = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_MATH
        | Options::ENABLE_GFM;
    Parser::new_ext(markdown, hosted)
}

/// All but text, code, links and the closing comment's content.
fn skeleton(markdown: &str) -> Vec<Event<'_>> {
    let structure = events(markdown).filter_map(|event| match event {
        Event::Text(_)
        | Event::Code(_)
        | Event::Start(Tag::Link { .. })
        | Event::End(TagEnd::Link) => None,
        Event::Html(html) => Some(Event::Html(
            html.matches(['<', '>']).collect::<String>().into(),
        )),
        event => Some(event),
    });
    structure.collect()
}

/// What is shown as ordinary text, with a line break wherever something else comes between.
fn shown(markdown: &str) -> String {
    let parts = events(markdown).map(|event| match event {
        Event::Text(text) => text.into_string(),
        _ => "\n".to_owned(),
    });
    parts.collect()
}

fn schema() -> Value {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    json!(
        settings
            .into_generator()
            .into_root_schema_for::<super::json::Document>()
    )
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn markdown_reads_back_to_an_equal_card(seed: u64, texts in generate::texts()) {
        let card = generate::card(seed, &texts);
        let stated = markdown::read(&to_markdown(&card)).unwrap();
        prop_assert_eq!(stated.misstatements(), []);
        prop_assert_eq!(stated.into_card(), card);
    }

    #[test]
    fn text_adds_no_structure_link_or_verdict(seed: u64, texts in generate::texts()) {
        let card = generate::card(seed, &texts);
        let harmless: Vec<_> = texts.iter().map(|text| "x".repeat(text.len().min(1))).collect();
        let (written, plain) = (to_markdown(&card), to_markdown(&generate::card(seed, &harmless)));
        prop_assert_eq!(skeleton(&written), skeleton(&plain));

        let links = events(&written).filter_map(|event| match event {
            Event::Start(Tag::Link { dest_url, .. }) => Some(dest_url.into_string()),
            _ => None,
        });
        let permalinks = card.evidence().filter_map(|item| match item {
            Evidence::Lines(citation) => citation.permalink(&card.subject),
            Evidence::Search(_) => None,
        });
        prop_assert_eq!(links.collect::<Vec<_>>(), permalinks.collect::<Vec<_>>());

        let (written, plain) = (shown(&written), shown(&plain));
        for words in ["(verified)", "(inferred)", "Evidence:"] {
            prop_assert_eq!(written.matches(words).count(), plain.matches(words).count(), "{}", words);
        }
    }

    #[test]
    fn no_format_can_act_on_a_terminal(seed: u64, texts in generate::texts()) {
        let card = generate::card(seed, &texts);
        for written in [to_markdown(&card), to_json(&card), to_safetycard(&card).unwrap_or_default()] {
            prop_assert!(!written.contains(|c| c != '\n' && is_deceptive(c)));
        }
    }

    #[test]
    fn json_reads_back_to_an_equal_card(seed: u64, texts in generate::texts()) {
        let card = generate::card(seed, &texts);
        let stated = super::json::read(&json_text::parse(&to_json(&card)).unwrap()).unwrap();
        prop_assert_eq!(stated.misstatements(), []);
        prop_assert_eq!(stated.into_card(), card);
    }

    #[test]
    fn an_incomplete_card_has_no_total_in_any_format(seed: u64, is_stopped: bool) {
        let mut card = generate::card(seed, &["x".to_owned()]);
        if is_stopped {
            card.provenance.state = State::Incomplete { reason: "stopped".into() };
        } else {
            card.ratings.pop_last();
        }
        let written = to_markdown(&card);
        prop_assert!(written.contains("## Score: incomplete (between "));
        prop_assert!(written.lines().take(6).any(|line| line.to_lowercase().contains("incomplete")));
        for sign in ["/ 10.0", "Minimal", "Moderate", "Strong", "Hardened", "Controls where", "- None."] {
            prop_assert!(!written.contains(sign), "{}", sign);
        }
        let document = json_text::parse(&to_json(&card)).unwrap();
        prop_assert!(document["total"].is_null() && document["band"].is_null());
        prop_assert!(document["range"]["low"].as_f64() < document["range"]["high"].as_f64());
        prop_assert!(document["state"] == "incomplete" && document["incomplete_reason"].is_string());
        prop_assert!(to_safetycard(&card).is_err());
    }

    #[test]
    fn safetycard_keeps_scores_rater_and_state(seed: u64, texts in generate::texts()) {
        let mut card = generate::card(seed, &texts);
        let Ok(written) = to_safetycard(&card) else { return Ok(()) };
        let read = safetycard::read(&json_text::parse(&written).unwrap()).unwrap().into_card();
        prop_assert_eq!(to_safetycard(&read).unwrap(), written);
        prop_assert_eq!(read.total(), card.total());
        if let State::Signed(signature) = &mut card.provenance.state {
            signature.ssh = None;
        }
        prop_assert_eq!(read.provenance.rater, card.provenance.rater);
        prop_assert_eq!(read.provenance.state, card.provenance.state);
        prop_assert!(read.closing.limitations.starts_with(&card.closing.limitations));
    }
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn a_damaged_card_is_refused_or_can_be_written_again(
        stored in prop::sample::select(&STORED[..]),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..40_usize, generate::piece()), 1..4),
    ) {
        let mut text = stored.to_owned();
        for (at, removed, inserted) in edits {
            let start = text.floor_char_boundary(at.index(text.len()));
            text.replace_range(start..text.floor_char_boundary(start + removed), &inserted);
        }
        if let Ok(stated) = parse(&text) {
            prop_assert_eq!(parse(&to_markdown(stated.card())).unwrap().into_card(), stated.into_card());
        }
    }
}

#[test]
fn no_visible_figure_can_be_changed_unnoticed() {
    let original = parse(STORED[0]).unwrap();
    let digits = STORED[0].match_indices(|c: char| c.is_ascii_digit());
    let mut previous = 0;
    for (at, digit) in digits {
        // Hashes and links repeat so often that their first digit on each line has to do.
        let line_start = STORED[0][..at].rfind('\n').unwrap_or(0);
        let is_figures = ["\n|", "\n#", "\nControls", "\n- **default", "\n- **the"]
            .iter()
            .any(|start| STORED[0][line_start..].starts_with(start));
        let is_numbering = at == line_start + 1;
        if is_numbering || (!is_figures && previous > line_start) {
            continue;
        }
        previous = at;
        let mut text = STORED[0].to_owned();
        text.replace_range(at..=at, if digit == "4" { "7" } else { "4" });
        let is_unnoticed = parse(&text).is_ok_and(|stated| stated == original);
        assert!(!is_unnoticed, "{}", &text[line_start..=at]);
    }
}

#[test]
fn sentences_and_quotes_are_shown_as_they_were_written() {
    let mut card = parse(STORED[0]).unwrap().into_card();
    card.closing.headline =
        r"1. Set `a|b` in __init__.py, <agent>.json & C:\x for $3 *or* `[x]`.".into();
    let written = to_markdown(&card);
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events(&written));
    assert!(html.contains(
        r"<p>1. Set <code>a|b</code> in __init__.py, &lt;agent&gt;.json &amp; C:\x for $3 *or* <code>[x]</code>.</p>"
    ));
    assert!(
        html.contains("(<code>if call.name in NEEDS_APPROVAL:</code>\n<code>    ask(call)</code>)")
    );
}

/// pulldown-cmark does not link bare addresses, but GitHub does.
#[test]
fn bare_addresses_are_broken_up() {
    let mut card = parse(STORED[0]).unwrap().into_card();
    card.closing.headline = "See https://a.example, www.a.example or b@a.example.".into();
    assert!(
        to_markdown(&card)
            .contains(r"See https\://a.example, www\.a.example or b@&#8203;a.example.")
    );
}

#[test]
fn the_published_schema_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/scorecard.schema.json");
    let current = pretty_json(&schema());
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(path, &current).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == current,
        "docs/scorecard.schema.json is out of date; run INSTA_UPDATE=always cargo test --lib schema"
    );
}

#[test]
fn the_schema_accepts_what_we_write_and_refuses_a_wrong_level() {
    let validator = jsonschema::validator_for(&schema()).unwrap();
    let written = (0..40).map(|seed| to_json(&generate::card(seed, &["x".to_owned()])));
    for text in written.chain([STORED[1].to_owned()]) {
        validator
            .validate(&json_text::parse(&text).unwrap())
            .unwrap();
    }
    let wrong = STORED[1].replace(r#""level": "L1""#, r#""level": "L5""#);
    assert!(!validator.is_valid(&json_text::parse(&wrong).unwrap()));
}
