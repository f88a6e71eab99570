//! Cards that are made to keep their reader busy.

use serde_json::{Value, json};

use super::filled;
use crate::support::cards::{draft, search};
use crate::support::{Sandbox, project_path};

fn changed(pointer: &str, part: Value) -> Value {
    let mut card = draft("Bot", 1);
    *card.pointer_mut(pointer).unwrap() = part;
    card
}

#[test]
fn every_command_refuses_a_card_past_its_limits() {
    let sandbox = Sandbox::capped();
    sandbox.agent_repo();
    sandbox.write_card("sound.json", &draft("Bot", 1));
    sandbox.write_card(
        "out/scorecard.json",
        &changed("/headline", json!(filled("gone.py:1 ", 200))),
    );
    for args in [
        &["render", "out"][..],
        &["verify", "out", "--repo", "repo"],
        &["diff", "sound.json", "out"],
        &["eval", "out/scorecard.json", "--cards", "."],
        &["review", "out", "--repo", "repo"],
        &["sign", "out", "--reviewer", "Ada"],
        &[
            "audit",
            "repo",
            "--offline",
            "--out",
            "new",
            "--since",
            "out",
        ],
    ] {
        sandbox
            .run(args)
            .is_refused("\"headline\" is longer than 128 KB");
    }
    sandbox.write_card("cards/sound.json", &draft("Bot", 1));
    sandbox.write("cards/long.json", sandbox.read("out/scorecard.json"));
    assert!(
        sandbox
            .run(&["site", "cards"])
            .exits(3)
            .stderr
            .contains("longer than 128 KB")
    );
}

#[test]
fn each_limit_of_a_card_is_named() {
    let sandbox = Sandbox::capped();
    let mut gap = draft("Bot", 1)["critical_gaps"][0].take();
    gap["evidence"] = json!(vec![search(); 100]);
    let mut wide = search();
    wide["scope"] = json!(vec!["."; 201]);
    for (pointer, part, words) in [
        ("/headline", json!(filled("x", 9_000)), "larger than 8 MB"),
        (
            "/limitations",
            json!(vec!["x"; 5_001]),
            "more than 5000 entries",
        ),
        ("/critical_gaps", json!(vec![gap; 6]), "500 searches"),
        (
            "/critical_gaps/0/evidence",
            json!(vec![search(); 101]),
            "more than 100 entries",
        ),
        ("/critical_gaps/0/evidence/0", wide, "more than 200 paths"),
    ] {
        sandbox.write_card("card.json", &changed(pointer, part));
        sandbox.run(&["render", "card.json"]).is_refused(words);
    }

    let markdown = std::fs::read_to_string(project_path("fixtures/cards/v1/scorecard.md")).unwrap();
    let after = |mark: &str, text: String| markdown.replacen(mark, &format!("{mark}{text}"), 1);
    let open_fences = (1..2_000)
        .map(|length| "`".repeat(length) + " ")
        .collect::<String>();
    for (text, words) in [
        (
            format!("{{\"format\":{}", filled("[", 1_000)),
            "recursion limit",
        ),
        (
            format!("{{\"format\":[{}", filled("0,", 7_000)),
            "2 million lines, cells or values",
        ),
        (
            after(" Evidence: ", filled("`a:1` ((x); ", 500)),
            "no more than 100 of them",
        ),
        (
            after("## Limitations\n", format!("\n- x {open_fences}\n")),
            "longer than 128 KB",
        ),
    ] {
        sandbox.write("card", text);
        sandbox.run(&["render", "card"]).is_refused(words);
    }
}
