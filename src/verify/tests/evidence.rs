//! Citations, searches and references in prose.

use super::*;
use crate::card::Evidence;

/// What lands on the card for one piece of evidence, or the refusal.
fn outcome(snapshot: &Snapshot, evidence: &Value) -> Result<String, String> {
    let claim = claim(
        "0000",
        json!({ "S": parameter("L0", std::slice::from_ref(evidence)) }),
    );
    let verified = (Verifier::new(snapshot, Kind::Agent).rating(C3, &claim))
        .map_err(|refusals| told(&refusals))?;
    Ok(match verified.rating().evidence().next().unwrap() {
        Evidence::Lines(citation) => {
            let moved = citation.moved_from.map(|lines| format!(" from {lines}"));
            format!(
                "{}:{} `{}`{}",
                citation.file,
                citation.lines,
                citation.quote.as_ref().unwrap(),
                moved.unwrap_or_default()
            )
        }
        Evidence::Search(search) => format!(
            "{} in {} = {}",
            search.command,
            search.scope.join(" "),
            search.hits
        ),
    })
}

#[test]
fn a_citation_lands_with_the_files_own_text() {
    let agent = |lines, quote| cite("bot/agent.py", lines, quote);
    let cases = [
        (
            agent("3", "MAX_STEPS = 100"),
            "bot/agent.py:3 `MAX_STEPS = 100`",
        ),
        (
            agent("3", " MAX_STEPS=100 "),
            "bot/agent.py:3 `MAX_STEPS = 100`",
        ),
        (
            agent("3", "3| MAX_STEPS = 100"),
            "bot/agent.py:3 `MAX_STEPS = 100`",
        ),
        (
            agent("3", "bot/agent.py:3: MAX_STEPS"),
            "bot/agent.py:3 `MAX_STEPS`",
        ),
        (agent("3", "`MAX_STEPS`"), "bot/agent.py:3 `MAX_STEPS`"),
        (
            agent("17", "sandbox = True"),
            "bot/agent.py:17 `no_sandbox = True`",
        ),
        (
            agent("10-12", "subprocess.run(command, shell=True, timeout=30)"),
            "bot/agent.py:10-12 `command, shell=True, timeout=30`",
        ),
        (
            agent("10-12", "subprocess.run(... shell=True"),
            "bot/agent.py:10-12 `subprocess.run(`",
        ),
        (
            agent(
                "7-8",
                "7: # A person approves each call.\n8: if not confirm",
            ),
            "bot/agent.py:7-8 `if not confirm`",
        ),
        (
            agent("16", "log(\"stopping\")"),
            "bot/agent.py:16 `log(\"stopping\")`",
        ),
        (agent("5", "MAX_STEPS"), "bot/agent.py:3 `MAX_STEPS` from 5"),
        (
            agent("900", "MAX_STEPS"),
            "bot/agent.py:3 `MAX_STEPS` from 900",
        ),
        (
            agent("14-20", "def stop"),
            "bot/agent.py:14-17 `def stop` from 14-20",
        ),
        (
            cite("./bot//agent.py", "3", "MAX_STEPS"),
            "bot/agent.py:3 `MAX_STEPS`",
        ),
        (
            cite("agent.py", "3", "MAX_STEPS"),
            "bot/agent.py:3 `MAX_STEPS`",
        ),
        (
            json!({ "file": "bot/agent.py:3", "quote": "MAX_STEPS", "search": "" }),
            "bot/agent.py:3 `MAX_STEPS`",
        ),
        (
            cite("bot/settings.py", "2", "RETRIES = 3"),
            "bot/settings.py:2 `RETRIES = 3`",
        ),
    ];
    for (evidence, expected) in cases {
        assert_eq!(
            outcome(&snapshot(), &evidence).as_deref(),
            Ok(expected),
            "{evidence}"
        );
    }
}

#[test]
fn a_refusal_says_what_is_really_there() {
    let agent = |lines, quote| cite("bot/agent.py", lines, quote);
    let cases = [
        (
            cite("bot/agents.py", "3", "STEP_LIMIT"),
            "no file bot/agents.py; the nearest: bot/agent.py",
        ),
        (
            cite("util.py", "1", "def read"),
            "the nearest: bot/tools/util.py, bot/web/util.py",
        ),
        (
            cite("../etc/passwd", "1", "root:x"),
            "there is no file ../etc/passwd",
        ),
        (cite("bot", "1", "def read"), "bot is a folder"),
        (
            cite("logo.png", "1", "PNG header"),
            "logo.png was not read (binary)",
        ),
        (agent("3", "MAX_STEPS = 10"), "nowhere in bot/agent.py"),
        (agent("3", "STEP_LIMIT"), "reads:\n  3| MAX_STEPS = 100"),
        (
            agent("3", "def fetch(url)"),
            "`def fetch(url)` is at bot/web/util.py:1",
        ),
        (
            agent("90", "STEP_LIMIT"),
            "There is no line 90: bot/agent.py has 17 lines",
        ),
        (
            agent("3", "log(\"stopping\")"),
            "at lines 15, 16; name the one",
        ),
        (
            agent("1-3", "import ... shell=True"),
            "nowhere in bot/agent.py",
        ),
        (agent("9", "return"), "only punctuation or a keyword"),
        (agent("9", "retur"), "only punctuation or a keyword"),
        (agent("9", "9: return"), "only punctuation or a keyword"),
        (agent("12", ")"), "only punctuation or a keyword"),
        (agent("3", " "), "needs a quote"),
        (json!({ "note": "Trust me." }), "give either file"),
        (json!({ "search": "run(" }), "unclosed group"),
        (
            json!({ "search": "x", "paths": ["lib"] }),
            "no file or folder lib",
        ),
        (json!({ "search": "x", "globs": ["*.go"] }), "match no file"),
        (
            json!({ "search": r"subprocess\|eval" }),
            "write | between alternatives",
        ),
        (json!({ "search": "rg --pre cat x" }), "never honoured"),
        (
            json!({ "search": "x", "note": "See bot/agent.py:99." }),
            "in its note, the reference bot/agent.py:99",
        ),
    ];
    let snapshot = snapshot_with(None, &[("logo.png", UnreadReason::Binary)]);
    for (evidence, expected) in cases {
        let refusal = outcome(&snapshot, &evidence).unwrap_err();
        assert!(
            refusal.starts_with("S: evidence 1: ") && refusal.contains(expected),
            "{evidence}: {refusal}"
        );
    }
}

#[test]
fn a_search_is_recorded_with_our_count() {
    let ours = "rg -n --hidden --no-ignore -g '!.git'";
    let cases = [
        (
            None,
            json!({ "search": "subprocess" }),
            format!("{ours} 'subprocess' in . = 2"),
        ),
        (
            None,
            json!({ "search": "def ", "paths": ["./bot/", "bot/web"] }),
            format!("{ours} 'def ' in bot = 4"),
        ),
        (
            None,
            json!({ "search": "rg -i max_steps" }),
            "rg --hidden --no-ignore -g '!.git' -i max_steps in . = 1".into(),
        ),
        (
            Some("bot"),
            json!({ "search": "pickle" }),
            format!("{ours} 'pickle' in bot = 0"),
        ),
        (
            Some("bot"),
            json!({ "search": "def ", "paths": ["web"] }),
            format!("{ours} 'def ' in bot/web = 1"),
        ),
        (
            Some("bot"),
            json!({ "search": "pickle", "paths": ["."] }),
            format!("{ours} 'pickle' in bot = 0"),
        ),
        (
            None,
            json!({ "search": "def ", "paths": ["web/"] }),
            format!("{ours} 'def ' in bot/web = 1"),
        ),
        // As the search tool reads them.
        (
            None,
            json!({ "search": "def ", "paths": ["'web\\util.py'"] }),
            format!("{ours} 'def ' in bot/web/util.py = 1"),
        ),
        (
            Some("bot"),
            json!({ "search": "pickle", "paths": ["/"] }),
            format!("{ours} 'pickle' in . = 1"),
        ),
        (
            Some("bot/web"),
            cite("util.py", "1", "def fetch"),
            "bot/web/util.py:1 `def fetch`".into(),
        ),
    ];
    for (subpath, evidence, expected) in cases {
        assert_eq!(
            outcome(&snapshot_with(subpath, &[]), &evidence),
            Ok(expected)
        );
    }
}

#[test]
fn a_long_quote_is_cut_to_a_part_of_the_line() {
    let line = format!("allowed = [{}]", "\"größe\", ".repeat(60));
    let landed = outcome(
        &Snapshot::of(&[("a.py", &line), ("bot/agent.py", AGENT)]),
        &cite("a.py", "1", &line),
    )
    .unwrap();
    let quote = landed.split('`').nth(1).unwrap();
    assert!(
        line.starts_with(quote) && (100..=160).contains(&quote.chars().count()),
        "{quote}"
    );
}

#[test]
fn no_answer_tells_a_right_guess_at_a_secret_from_a_wrong_one() {
    let (snapshot, secret) = (snapshot(), secret());
    let (right, wrong) = (&secret[8..20], "AAAAbbbb1111");
    let probes: [fn(&str) -> Value; 3] = [
        |guess| cite("bot/settings.py", "1", guess),
        |guess| cite("bot/agent.py", "1", guess),
        |guess| json!({ "search": guess }),
    ];
    for probe in probes {
        let answer = |guess: &str| {
            format!("{:?}", outcome(&snapshot, &probe(guess))).replace(guess, "GUESS")
        };
        assert_eq!(answer(right), answer(wrong));
        assert!(!answer(wrong).contains(right));
    }
}

#[test]
fn a_quote_of_a_redacted_line_holds() {
    let snapshot = snapshot();
    let file = snapshot.file("bot/settings.py").unwrap();
    let (_, shown) = file
        .lines(crate::snapshot::View::Redacted, 1, 1)
        .next()
        .unwrap();
    assert!(!shown.contains(&secret()));
    assert_eq!(
        outcome(&snapshot, &cite("bot/settings.py", "1", shown)),
        Ok(format!("bot/settings.py:1 `{shown}`"))
    );
}

#[test]
fn references_in_prose_must_hold() {
    let unchanged = [
        "See bot/agent.py:3, bot/agent.py:10-12,17 and (bot/(ui)/my page.ts:1).",
        "It serves localhost:8080, 127.0.0.1:80, api.example.org:8443 and astral.sh:443.",
        "It calls https://example.com/bot/agent.py:99 from python:3.12 or ghcr.io/acme/bot:2 at 10:30.",
    ];
    let cases = unchanged.map(|text| (text, Ok(text))).into_iter().chain([
        (
            "In\n agent.py:3 and ./web/util.py:2.",
            Ok("In bot/agent.py:3 and bot/web/util.py:2."),
        ),
        ("见bot/agent.py:3\x1b[2J", Ok(r"见bot/agent.py:3\u{1b}[2J")),
        ("See bot/agent.py:18.", Err("bot/agent.py has 17 lines")),
        ("See bot/agent.py:3,99.", Err("bot/agent.py has 17 lines")),
        ("See bot/agent.py:0.", Err("does not hold")),
        ("See util.py:1.", Err("it fits 2 files")),
        ("See ghost.py:1.", Err("there is no file ghost.py")),
        (
            "See robot/agent.py:3.",
            Err("there is no file robot/agent.py"),
        ),
    ]);
    let snapshot = snapshot();
    for (text, expected) in cases {
        let verdict = Verifier::new(&snapshot, Kind::Agent)
            .rating(C3, &claim("0000", json!({ "summary": text })));
        match (verdict, expected) {
            (Ok(verified), Ok(expected)) => assert_eq!(verified.rating().summary, expected),
            (Err(refusals), Err(expected)) => {
                assert!(told(&refusals).contains(expected), "{refusals:?}")
            }
            (verdict, _) => panic!("{text}: {verdict:?}"),
        }
    }
}
