//! The page in real Chromium, by keyboard.

use std::fs;

use serde_json::json;

use super::verifies;
use crate::support::Sandbox;
use crate::support::browser::{Browser, ENTER, TAB};
use crate::support::model::{AGENT, diligent, topic};
use crate::support::server::{Response, Server};

const ESCAPE: &str = "\u{e00c}";

struct Page(Browser);

impl Page {
    fn open(&self, address: &str) {
        self.0.open(address);
        self.settle();
    }

    fn settle(&self) {
        self.0.wait_until("document.body.ariaBusy === 'false'");
    }

    /// Each run of keys is typed once the page has answered the one before.
    #[track_caller]
    fn keys(&self, runs: &[&str]) {
        for keys in runs {
            self.0.press(keys);
            self.settle();
        }
    }

    #[track_caller]
    fn shows(&self, selector: &str, words: &str) {
        self.0.wait_until(&format!(
            "[...document.querySelectorAll({})].some(e => e.innerText.includes({}))",
            json!(selector),
            json!(words)
        ));
    }

    fn go_to(&self, item: &str) {
        self.0.click(&format!(".list a[href$='/{item}']"));
        self.0.wait_until(&format!(
            "document.querySelector('.list [aria-current]').href.endsWith('/{item}')"
        ));
        self.settle();
    }
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_draft_is_edited_refused_undone_restarted_and_signed() {
    let (sandbox, page) = (Sandbox::with_draft(), Page(Browser::start()));
    let strength = || sandbox.card()["ratings"]["C1"]["default"]["parameters"]["S"].take();
    let review = sandbox.review(&["out"]);
    page.open(&review.address);
    page.shows("#score", "2.5");
    page.shows(".excerpt .cited", "shell=True");
    page.shows(".rung[aria-current]", "L1");

    page.keys(&["2", "Ada", ENTER, "It has a user of its own.", ENTER]);
    page.shows("#score", "2.6");
    assert_eq!(strength()["level"], "L2");

    page.keys(&["/", "while", ENTER, ENTER, "J", "c", "The loop.", ENTER]);
    page.shows("figcaption", "agent.py:9-10");
    assert_eq!(strength()["evidence"][1]["note"], "The loop.");

    page.keys(&["t"]);
    page.shows(".call summary", "saw the evidence");
    page.keys(&[ESCAPE, "a"]);
    page.shows("#item h2", "C1 Coverage");
    assert_eq!(page.0.errors(), [""; 0]);

    let saved = sandbox.published();
    page.keys(&["4", "It covers all.", ENTER]);
    page.shows("dialog .refusals", "at most one level above S");
    assert_eq!(
        page.0.eval("document.querySelector('[name=reason]').value"),
        "It covers all."
    );
    page.keys(&[ESCAPE, "0", "A slip.", ENTER]);
    page.shows("#score", "2.5");
    page.keys(&["u"]);
    page.shows("#score", "2.6");
    assert_eq!(sandbox.published(), saved);

    drop(review);
    page.keys(&["a"]);
    page.shows("#status.danger", "The server does not answer");
    let review = sandbox.review(&["out", "--reviewer", "Ada"]);
    page.open(&review.address);
    page.shows("#item h2", "C1 Coverage");
    page.shows(".progress", "1 of");
    page.keys(&["u", "u"]);
    page.shows("#status", "Undone: Added evidence to C1 S.");

    page.keys(&["S"]);
    page.shows("dialog", "You have not accepted");
    page.keys(&[ENTER]);
    page.shows(".standing", "signed");
    let verified = sandbox.run(&["verify", "out", "--repo", "repo"]).exits(0);
    assert!(verified.stdout.contains("Signed by Ada"), "{verified:?}");
    assert_eq!(sandbox.card()["reaudit_log"][0]["reviewer"], "Ada");
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn an_unrated_criterion_is_rated_capped_and_made_private() {
    let refuses_c4 = |request: &_| match topic(request).as_str() {
        "C4" => Response::says("I cannot."),
        _ => diligent(request),
    };
    let (sandbox, page) = (Sandbox::audited_by(refuses_c4, 3), Page(Browser::start()));
    let review = sandbox.review(&["out", "--reviewer", "Ada"]);
    page.open(&review.address);
    page.shows(".standing", "incomplete");

    page.keys(&[
        "r",
        "Nothing confines it.",
        ESCAPE,
        "/",
        "agent.py:6",
        ENTER,
        "c",
        "r",
    ]);
    for param in ["S", "C", "D", "B"] {
        page.0
            .type_into(&format!("[name='{param} finding']"), "It runs on the host.");
        page.keys(&[TAB, TAB, " "]);
    }
    page.keys(&[ENTER]);
    page.shows(".list", "C4 critical gap");

    page.keys(&["m", " ", TAB, "A file named gate.off turns it off.", ENTER]);
    page.shows("#item .notice", "G1, at most 0.50");
    page.0.eval(
        "getSelection().selectAllChildren([...document.querySelectorAll('#item .text p')].at(-1))",
    );
    page.keys(&["p", "It can be turned off.", ENTER]);
    page.shows("#status", "Moved a detail");
    assert!(!sandbox.published().contains("gate.off"));
    assert_eq!(
        sandbox.card()["ratings"]["C4"]["summary"],
        "Nothing confines it."
    );
    verifies(&sandbox);
    assert_eq!(page.0.errors(), [""; 0]);
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn markup_stays_text_and_a_stale_tab_catches_up() {
    const MARKUP: &str = "<img src=x onerror=alert(1)>";
    let (sandbox, page) = (Sandbox::new(), Page(Browser::start()));
    sandbox
        .agent_repo()
        .commit(&[("agent.py", &format!("{AGENT}# {MARKUP}\n"))]);
    sandbox.audit(&Server::start(diligent), &[]).exits(0);
    let other_tab = sandbox.review(&["out"]);
    let reword = |item, label: &str| {
        other_tab
            .edit(json!({ "type": "reword", "item": item, "texts": { label: MARKUP } }))
            .done()
    };
    reword("C1-S", "Finding");
    fs::create_dir(sandbox.path("second")).unwrap();
    sandbox.write("second/scorecard.json", MARKUP);

    let review = sandbox.review(&[".", "--reviewer", MARKUP]);
    page.open(&review.address);
    page.shows("#batch", "cannot read the card");
    page.keys(&[ENTER]);
    for selector in ["#item", "#code-body", "#top"] {
        page.shows(selector, MARKUP);
    }
    assert_eq!(page.0.eval("document.images.length"), 0);

    page.go_to("headline");
    reword("headline", "Headline");
    page.keys(&["e", " Mine.", ENTER]);
    page.shows("dialog .refusals", "changed elsewhere");
    page.keys(&[ENTER, ESCAPE]);
    page.shows("#item", MARKUP);
    assert_eq!(sandbox.card()["headline"], MARKUP);
    page.keys(&["b"]);
    page.shows("#top", "0 of 2 cards signed");
}
