//! `review`: its server, and what is on disk after each request.

mod browser;
mod edits;
mod private;

use std::fs;

use serde_json::json;

use crate::support::Sandbox;
use crate::support::model::diligent;
use crate::support::server::Server;

#[track_caller]
fn verifies(sandbox: &Sandbox) {
    sandbox.run(&["verify", "out", "--repo", "repo"]).exits(0);
}

#[test]
fn requests_without_the_token_or_from_another_host_or_origin_are_refused() {
    let sandbox = Sandbox::with_draft();
    let (review, other_run) = (sandbox.review(&["out"]), sandbox.review(&["out"]));
    let own = url::Url::parse(&review.address).unwrap();
    let others_token = url::Url::parse(&other_run.address)
        .unwrap()
        .path()
        .to_owned();
    let accept = review.change("C1-S", json!({ "type": "accept" }));

    for start in ["/", &others_token] {
        for path in [
            "",
            "web/base.css",
            "audits",
            "audits/audit/lookup?what=calls&topic=C1",
        ] {
            review
                .send(&format!("{start}{path}"), &[], None)
                .refused(403, "token");
        }
        review
            .send(&format!("{start}audits/audit"), &[], Some(&accept))
            .refused(403, "token");
    }
    let other_host = format!("example.test:{}", own.port().unwrap());
    for body in [None, Some(&accept)] {
        for host in [&other_host, "127.0.0.1:1", "localhost"] {
            review
                .send("audits/audit", &[("host", host)], body)
                .refused(403, "only to the address");
        }
        for origin in ["https://example.test", "http://127.0.0.1:1", "null"] {
            review
                .send("audits/audit", &[("origin", origin)], body)
                .refused(403, "other pages");
        }
    }
    assert!(!sandbox.path("out/review.json").exists());

    let origin = own.origin().ascii_serialization();
    review
        .send("audits/audit", &[("origin", &origin)], Some(&accept))
        .done();
    for path in ["", "/", "audits"] {
        let answer = review.send(path, &[], None);
        let policy = answer.headers["content-security-policy"].to_str().unwrap();
        assert!(
            policy.starts_with("default-src 'none'; script-src 'self';")
                && !policy.contains("unsafe")
        );
    }
}

#[test]
fn a_second_tab_cannot_overwrite_the_first() {
    let sandbox = Sandbox::with_draft();
    let (first, second) = (sandbox.review(&["out"]), sandbox.review(&["out"]));
    let edit = json!({ "type": "reword", "item": "headline", "texts": { "Headline": "From the second." } });
    let late = [
        json!({ "type": "edit", "reviewer": "Bo", "edit": edit }),
        json!({ "type": "undo" }),
        json!({ "type": "sign", "reviewer": "Bo" }),
    ]
    .map(|action| second.change("headline", action));
    first
        .set_level("C4-S", "L0", "It is a plain child process.")
        .done();
    let saved = sandbox.published();
    for change in &late {
        for server in [&first, &second] {
            server
                .send("audits/audit", &[], Some(change))
                .refused(409, "changed elsewhere");
        }
    }
    assert_eq!(sandbox.published(), saved);
}

#[test]
fn undo_survives_a_restart_and_restores_every_byte() {
    let sandbox = Sandbox::with_draft();
    let original = sandbox.published();
    let review = sandbox.review(&["out"]);
    review
        .set_level("C4-B", "L0", "The whole environment is passed on.")
        .done();
    review.act("C4-B", json!({ "type": "accept" })).done();
    drop(review);

    let review = sandbox.review(&["out"]);
    assert_eq!(review.entry("C4-B")["accepted"], true);
    assert_eq!(review.undo().done()["item"], "C4-B");
    assert_eq!(review.entry("C4-B")["accepted"], false);
    review.undo().done();
    assert_eq!(sandbox.published(), original);
    review.undo().refused(422, "nothing to undo");
}

#[test]
fn state_of_version_1_is_taken_up_and_a_newer_one_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.agent_repo();
    sandbox.copy("fixtures/review-v1", "out");
    let args = ["review", "out", "--repo", "repo"];
    let review = sandbox.review(&args[1..]);
    assert_eq!(review.entry("C4-S")["accepted"], true);
    review.undo().done();
    assert_eq!(
        review.audit()["undo"],
        "Moved a detail to the private notes."
    );
    review.undo().done();
    assert!(!sandbox.published().contains("The boundary has a weakness"));
    assert!(!sandbox.read("out/review.json").contains("on the host"));

    sandbox.replace_in("out/review.json", r#""version":1"#, r#""version":2"#);
    assert!(
        sandbox
            .run(&args)
            .exits(2)
            .stderr
            .contains("upgrade depthscore")
    );
}

#[test]
fn a_crash_between_the_state_and_the_card_loses_only_that_edit() {
    let sandbox = Sandbox::with_draft();
    let review = sandbox.review(&["out"]);
    review.set_level("C1-S", "L0", "First.").done();
    let files = ["out/scorecard.json", "out/scorecard.md"].map(|file| (file, sandbox.read(file)));
    review.set_level("C2-S", "L0", "Second.").done();
    for (file, content) in files {
        sandbox.write(file, content);
    }
    assert_eq!(review.audit()["undo"], "C1 S: L1 → L0.");
}

#[test]
fn changes_made_in_an_editor_are_neither_undone_nor_overwritten() {
    let sandbox = Sandbox::with_draft();
    let review = sandbox.review(&["out"]);
    review.set_level("C1-S", "L0", "First.").done();
    sandbox.replace_in(
        "out/scorecard.json",
        "Every command runs",
        "Each command runs",
    );
    sandbox.replace_in("out/scorecard.md", "Every command runs", "My own words run");
    review.undo().refused(422, "nothing to undo");

    let notices = review.set_level("C2-S", "L0", "Second.").done()["notices"].to_string();
    assert!(notices.contains("edited by hand"), "{notices}");
    assert!(
        sandbox
            .read("out/scorecard.md")
            .contains("Each command runs")
    );
    let kept = fs::read_dir(sandbox.path("out/earlier"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    assert!(
        fs::read_to_string(kept.path())
            .unwrap()
            .contains("My own words")
    );
}

#[test]
fn a_rerun_keeps_the_edits_and_a_new_audit_shelves_them_with_the_state() {
    let (sandbox, model) = (Sandbox::new(), Server::start(diligent));
    sandbox.agent_repo();
    sandbox.audit(&model, &[]).exits(0);
    sandbox
        .review(&["out"])
        .set_level("C4-S", "L0", "It is a plain child process.")
        .done();
    let edited = sandbox.published();
    sandbox.audit(&model, &[]).exits(0);
    assert_eq!(sandbox.published(), edited);
    assert!(
        sandbox
            .read("out/.gitignore")
            .lines()
            .any(|line| line == "review.json")
    );
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(
            fs::metadata(sandbox.path("out/review.json"))
                .unwrap()
                .permissions()
                .mode()
                & 0o777,
            0o600
        );
    }

    sandbox
        .audit(&model, &["--configuration", "With --safe"])
        .exits(0);
    let shelf = fs::read_dir(sandbox.path("out/earlier"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    assert!(shelf.join("review.json").exists() && !sandbox.path("out/review.json").exists());
}

#[test]
fn the_code_and_the_tool_calls_can_be_read_and_nothing_else() {
    let sandbox = Sandbox::with_draft();
    let review = sandbox.review(&["out"]);
    let lookup = |query: &str| review.send(&format!("audits/audit/lookup?{query}"), &[], None);

    let evidence = lookup("what=evidence&item=C4-S").done();
    assert_eq!(
        (&evidence[0]["within"], &evidence[0]["lines"][5]["cited"]),
        (&json!("run"), &json!(true))
    );
    assert_eq!(
        lookup("what=file&path=agent.py").done()["lines"][1]["text"],
        "import subprocess"
    );
    assert_eq!(
        lookup("what=search&pattern=SUBPROCESS").done()["hits"]["count"],
        0
    );
    assert_eq!(
        lookup("what=search&pattern=looper").done()["hits"]["count"],
        1
    );
    let calls = lookup("what=calls&topic=C1").done();
    assert_eq!(
        calls.as_array().unwrap().len(),
        2,
        "those of C10 are not among them"
    );
    assert!(calls[0]["result"].as_str().unwrap().contains("shell=True"));

    lookup("what=search&pattern=(").refused(422, "regular expression");
    lookup("what=file&path=../out/transcript.jsonl").refused(404, "no such text file");
    review
        .send("audits/repo", &[], None)
        .refused(404, "no such audit");
}

#[test]
fn a_batch_is_a_queue_in_which_one_bad_card_stops_nothing() {
    let sandbox = Sandbox::with_draft();
    fs::create_dir(sandbox.path("batch")).unwrap();
    fs::rename(sandbox.path("out"), sandbox.path("batch/good one")).unwrap();
    sandbox.write("batch/bad/scorecard.json", "{");
    sandbox.write("batch/site/index.html", "");
    let review = sandbox.review(&["batch"]);
    let audits = review.get("audits")["audits"].take();
    assert_eq!(audits.as_array().unwrap().len(), 2);
    assert!(
        audits[0]["error"]
            .as_str()
            .unwrap()
            .contains("cannot read the card")
    );
    assert_eq!(audits[1]["summary"]["score"], "2.5");
    assert_eq!(
        review.get("audits/good one/lookup?what=checks")["failures"],
        json!([])
    );
}

#[test]
fn what_cannot_be_reviewed_is_refused_with_the_way_out() {
    let sandbox = Sandbox::with_draft();
    let error = |args: &[&str]| sandbox.run(&[&["review"], args].concat()).exits(2).stderr;
    assert!(error(&["repo"]).contains("holds no scorecard.json"));
    assert!(error(&["out", "--key", "nowhere"]).contains("cannot read the key"));
    assert!(error(&["out", "--reviewer", " "]).contains("has no letter"));
    let running = sandbox.review(&["out"]);
    let port = url::Url::parse(&running.address)
        .unwrap()
        .port()
        .unwrap()
        .to_string();
    assert!(error(&["out", "--port", &port]).contains("name another with --port"));

    fs::rename(sandbox.path("repo"), sandbox.path("moved")).unwrap();
    assert!(error(&["out"]).contains("--repo"));
    sandbox
        .review(&["out", "--repo", "moved"])
        .set_level("C1-S", "L0", "Why.")
        .done();

    sandbox.write("out/review.json", "{");
    assert!(error(&["out"]).contains("move it away"));
}
