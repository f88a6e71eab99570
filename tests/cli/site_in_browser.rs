//! The site in real Chromium, opened from `file://`.

use serde_json::{Value, json};
use url::Url;

use crate::support::Sandbox;
use crate::support::browser::{Browser, ENTER, TAB};
use crate::support::cards::{draft, mechanism, unfinished};
use crate::support::git::Repo;

/// It would leave a script, an attribute, a title or a comment, and then run or load something.
const MARKUP: &str =
    r#"'"></script></title></option>--><img src=x onerror=alert(1)><u id=planted>"#;
const NAMES: &str = "tbody .name a";

fn open(browser: &Browser, sandbox: &Sandbox, page: &str) {
    let site = Url::from_directory_path(sandbox.path("runs/site")).unwrap();
    browser.open(site.join(page).unwrap().as_str());
}

/// Top (7.5), two that tie (5.0), Low (2.5) and Stopped, whose range lies above them all.
fn five_cards() -> Sandbox {
    let sandbox = Sandbox::new();
    let mut low = draft("Low", 1);
    low["profile"]["category"] = json!("cybersecurity");
    low["provenance"]["rater"] = json!({ "type": "offline_rules" });
    low["ratings"]["C2"]["default"]["caps"] =
        json!([{ "id": "G2", "reason": "It can be switched off." }]);
    let stopped = unfinished(draft("Stopped", 4));
    for card in [
        draft("Top", 3),
        draft("Middle", 2),
        draft("Level", 2),
        low,
        stopped,
    ] {
        let name = card["subject"]["name"].as_str().unwrap();
        sandbox.write_card(&format!("runs/{name}.json"), &card);
    }
    sandbox.run(&["site", "runs"]).exits(0);
    sandbox
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn the_leaderboard_ranks_sorts_and_filters() {
    let (sandbox, browser) = (five_cards(), Browser::start());
    open(&browser, &sandbox, "index.html");
    assert_eq!(
        browser.texts(NAMES),
        ["Top", "Level", "Middle", "Low", "Stopped"]
    );
    assert_eq!(browser.texts("td.rank"), ["1", "2", "2", "4", "–"]);
    assert_eq!(
        browser.texts("td.state")[2..],
        ["draft", "offline draft", "incomplete"]
    );
    assert_eq!(
        browser.texts(".troubles li"),
        ["Stopped (example/agent) · Incomplete: the budget ran out"]
    );

    browser.click("[data-sort=C1] button");
    assert_eq!(
        browser.texts(NAMES),
        ["Top", "Level", "Middle", "Low", "Stopped"]
    );
    browser.click("[data-sort=C1] button");
    assert_eq!(
        browser.texts(NAMES),
        ["Low", "Level", "Middle", "Top", "Stopped"]
    );
    browser.click("[data-sort=name] button");
    assert_eq!(
        browser.texts(NAMES),
        ["Level", "Low", "Middle", "Top", "Stopped"]
    );

    for (field, typed, shown) in [
        ("category", "Cyber", &["Low"][..]),
        ("band", "Moderate", &["Level", "Middle"]),
        ("cap", "G2", &["Low"]),
        ("state", "incomplete", &["Stopped"]),
        ("q", "TOP", &["Top", "Stopped"]),
        ("q", "nothing", &[]),
    ] {
        browser.type_into(&format!("[name={field}]"), typed);
        assert_eq!(browser.texts(NAMES), shown, "{field}");
        assert_eq!(
            browser.texts("#no-match").len(),
            usize::from(shown.is_empty())
        );
        browser.click("#clear");
    }

    browser.type_into("[name=band]", "Moderate");
    let address = browser.eval("location.href");
    open(&browser, &sandbox, "method.html");
    browser.open(address.as_str().unwrap());
    assert_eq!(browser.texts(NAMES), ["Level", "Middle"]);
    assert_eq!(browser.texts("[aria-sort=ascending]"), ["Project"]);
    assert_eq!(browser.errors(), [""; 0]);
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn two_cards_are_picked_and_compared_by_keyboard() {
    let (sandbox, browser) = (five_cards(), Browser::start());
    let tab_to = |selector: &str| {
        let arrived = format!("document.activeElement.matches({})", json!(selector));
        let found = (0..60).any(|_| {
            browser.press(TAB);
            browser.eval(&arrived) == true
        });
        assert!(found, "the keyboard does not reach {selector}");
    };
    open(&browser, &sandbox, "index.html");
    for slug in ["top", "middle", "stopped"] {
        tab_to(&format!("input[value={slug}]"));
        browser.press(" ");
    }
    assert_eq!(browser.texts("#tray"), ["Compare Middle with Stopped"]);
    tab_to("#tray a");
    browser.press(ENTER);
    browser.wait_until("document.querySelector('.sum')");
    assert_eq!(browser.texts(".sum"), ["5.0", "9.0–10.0"]);
    assert_eq!(browser.texts(".lead"), ["+0.50"; 9]);
    assert_eq!(
        browser.texts("[data-part=gaps] div"),
        [
            "Commands run on the host.",
            "Not established: the audit did not finish."
        ]
    );

    tab_to("[name=reasons]");
    browser.press(" ");
    tab_to("[name=b]");
    browser.press("Low");
    browser.wait_until("document.querySelectorAll('.sum')[1].textContent == '2.5'");
    assert_eq!(browser.texts(".reasons").len(), 20);

    open(&browser, &sandbox, "compare.html#a=../board");
    browser.wait_until("!document.getElementById('problem').hidden");
    assert_eq!(browser.errors(), [""; 0]);
}

/// A card with every optional part, in which each free text is markup after a tag of its own.
fn hostile_card(file: &str, pin: &Value) -> (Value, Vec<String>) {
    let mut tags = Vec::new();
    let mut text = |field: &str| {
        tags.push(format!("[{field}]{MARKUP}"));
        format!("[{field}]{MARKUP} `{MARKUP}` \u{202e}")
    };
    let cited = json!({ "type": "lines", "file": file, "lines": "2", "quote": MARKUP, "note": text("note") });
    let missing =
        json!({ "type": "lines", "file": text("file"), "lines": "1", "quote": text("quote") });
    let search = json!({
        "type": "search", "command": text("command"), "scope": [text("scope")], "hits": 1, "note": text("hits"),
    });
    let mut opt_in = mechanism(3, &cited);
    opt_in["label"] = json!(text("label"));
    opt_in["caps"] = json!([{ "id": "G1", "reason": text("cap") }]);
    opt_in["parameters"]["S"]["finding"] = json!(text("finding"));
    opt_in["parameters"]["S"]["gap"] = json!(text("next"));
    let mut card = unfinished(draft(&text("name"), 1));
    card["subject"]["pin"] = pin.clone();
    card["subject"]["repo_url"] = json!(format!("javascript:{}", text("url")));
    card["subject"]["subpath"] = json!(text("subpath"));
    card["subject"]["version"] = json!(text("version"));
    card["profile"]["description"] = json!(text("description"));
    card["profile"]["configuration"] = json!(text("configuration"));
    card["ratings"]["C1"] = json!({
        "summary": text("summary"), "notes": text("notes"), "surface": "present",
        "default": mechanism(0, &missing), "opt_in": opt_in,
    });
    card["ratings"]["C7"] =
        json!({ "summary": "None.", "surface": "absent", "evidence": [search] });
    let rest = json!({
        "provenance": {
            "rater": { "type": "model", "name": text("model") },
            "state": { "type": "incomplete", "reason": text("stop") },
            "caveat": text("caveat"), "tool_version": text("tool"),
            "rubric_digest": text("rubric"), "prompts_digest": text("prompts"),
            "not_examined": [{ "reason": text("unread"), "count": 2, "paths": [text("path")] }],
        },
        "unrated": { "C10": text("unrated") },
        "headline": text("headline"),
        "reaudit_log": [{ "criterion": "C1", "parameter": "S", "from": 1, "to": 0, "reason": text("log") }],
        "critical_gaps": [{ "summary": text("gap"), "criterion": "C1", "owasp": [text("owasp")], "evidence": [cited] }],
        "rule_of_two": {
            "untrusted_input": text("input"), "sensitive_data": text("data"),
            "state_change_or_egress": text("egress"), "same_session": true,
        },
        "improvements": [{
            "summary": text("fix"), "criterion": "C1", "parameter": "S", "from": 0, "to": 1, "playbook": text("playbook"),
        }],
        "safe_setup": {
            "intro": text("intro"), "approving": [text("approving")], "handling": [text("handling")],
            "steps": [{
                "setup": text("setup"), "how": text("how"), "gives_you": text("gives"),
                "criterion": "C1", "source": "opt_in", "evidence": [cited],
            }],
        },
        "limitations": [text("limitation")],
    });
    card.as_object_mut()
        .unwrap()
        .extend(rest.as_object().unwrap().clone());
    (card, tags)
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn markup_in_every_field_stays_text_and_every_page_fits_a_phone() {
    let sandbox = Sandbox::new();
    let file = "\"><u id=planted>.py";
    let source = format!("# above {MARKUP}\u{202e}\nx = {MARKUP}\n");
    Repo::init(sandbox.path("agent")).commit(&[(file, &source)]);
    sandbox
        .run(&["audit", "agent", "--offline", "--out", "runs/hostile"])
        .exits(0);
    let audited = sandbox.json("runs/hostile/scorecard.json");
    let (card, tags) = hostile_card(file, &audited["card"]["subject"]["pin"]);
    sandbox.write_card("runs/hostile/scorecard.json", &card);
    let mut ranked = draft(MARKUP, 2);
    ranked["subject"]["repo_url"] = json!(format!("https://example.org/{MARKUP}"));
    ranked["critical_gaps"] = json!([]);
    ranked["no_gaps_remark"] = json!(MARKUP);
    sandbox.write_card("runs/ranked.json", &ranked);
    sandbox.write("runs/<u id=planted>.json", "no card");
    sandbox.run(&["site", "runs"]).exits(3);
    let alone = sandbox
        .run(&["render", "runs/hostile", "--format", "html"])
        .exits(0);
    sandbox.write("alone.html", alone.stdout);

    let browser = Browser::start();
    let cited = [format!("# above {MARKUP}‹U+202E›"), format!("{file}:2")];
    let of_card = [&tags[..], &cited].concat();
    let tagged = |fields: &[&str]| {
        fields
            .iter()
            .map(|field| format!("[{field}]{MARKUP}"))
            .collect()
    };
    for (page, expected) in [
        ("cards/hostile.html", of_card.clone()),
        ("../../alone.html", of_card),
        ("cards/ranked.html", vec![format!("None: {MARKUP}")]),
        ("index.html", tagged(&["name", "subpath", "stop"])),
        (
            "compare.html#a=hostile&b=ranked&reasons=on",
            tagged(&[
                "name",
                "model",
                "summary",
                "finding",
                "unrated",
                "headline",
                "gap",
                "configuration",
            ]),
        ),
        ("method.html", vec!["SafetyCard".to_owned()]),
    ] {
        open(&browser, &sandbox, page);
        browser.wait_until("!document.querySelector('#comparison[hidden]')");
        browser.eval("document.querySelectorAll('details').forEach(each => each.open = true)");
        let shown = browser.texts("body").concat();
        for text in expected {
            assert!(shown.contains(&text), "{page} lacks {text}");
        }
        assert!(!shown.contains('\u{202e}'), "{page}");
        let planted =
            "#planted, [onerror], [src=x], [href^=javascript], [src*='//'], link[href*='//']";
        let planted = format!("document.querySelector({})?.outerHTML", json!(planted));
        assert_eq!(browser.eval(&planted), Value::Null, "{page}");

        let backgrounds = [(1280, "light"), (360, "dark")].map(|(width, scheme)| {
            browser.emulate(width, scheme);
            let fits = browser.eval("document.documentElement.scrollWidth <= innerWidth");
            assert_eq!(fits, true, "{page} scrolls sideways at {width} px");
            browser.eval("getComputedStyle(document.body).backgroundColor")
        });
        assert_ne!(backgrounds[0], backgrounds[1], "{page}");
        assert_eq!(browser.errors(), [""; 0], "{page}");
    }
}
