//! The command that submitted a batch is only a window on it.

use std::fs;

use crate::fleet::{Fleet, Hold, TOKENS_A_REPLY};
use crate::process::eventually;
use crate::support::model::REQUESTS;

#[test]
#[ignore = "needs temporal on PATH"]
fn the_batch_goes_on_when_its_command_is_closed_and_the_same_command_attaches() {
    let hold = Hold::default();
    let fleet = Fleet::new(3, hold.at_closing());
    let sandbox = &fleet.sandbox;
    let status = || sandbox.run(&["batch", "--status", "--out", "out"]).exits(0);
    let batch = fleet
        .submit(&[])
        .until_it_says("No worker is polling the task queue depthscore");
    let worker = fleet.worker("a", &["--jobs", "2"]);
    hold.until_it_has(2);
    assert!(eventually(|| status()
        .stdout
        .contains("2 running, 1 waiting")));
    batch.signal("INT");
    batch
        .end()
        .exits(3)
        .says("The batch goes on without this command");

    status().says("The batch is on Temporal");
    sandbox
        .batch(&fleet.model, &[])
        .exits(2)
        .says("is on Temporal");
    fleet
        .batch(&["--max-tokens", "999999"])
        .exits(2)
        .says("with another list or other settings");
    fleet
        .batch(&["--store", "another"])
        .exits(2)
        .says("name that with --store");
    fleet
        .batch(&["--namespace", "other"])
        .exits(2)
        .says("(namespace default); name that");
    drop(fleet.submit(&[]).until_it_says("Attaching"));

    hold.release();
    assert!(eventually(
        || worker.stderr().matches("Minimal").count() == 3
    ));
    fs::remove_file(sandbox.path("out/batch.sqlite")).unwrap();
    fleet
        .batch(&[])
        .exits(0)
        .says("Attaching")
        .says("3 of 3 complete");
    assert_eq!(fleet.repeats(), []);
    assert_eq!(fleet.charged_tokens(), 3 * REQUESTS as u64 * TOKENS_A_REPLY);
    fleet.assert_cards_are_the_embedded_ones();
}

#[test]
#[ignore = "needs temporal on PATH"]
fn a_stopped_batch_keeps_what_was_paid_for_and_goes_on_with_or_without_temporal() {
    let hold = Hold::default();
    let fleet = Fleet::new(3, hold.when(|request| request.number == 0));
    let stop = || fleet.batch(&["--stop"]);
    stop().exits(2).says("holds no batch that is on Temporal");
    drop(
        fleet
            .submit(&[])
            .until_it_says("goes on if this command is closed"),
    );
    stop().exits(0).says("0 of 3 complete");

    let _worker = fleet.worker("a", &["--jobs", "1"]);
    let batch = fleet.submit(&[]);
    hold.until_it_has(1);
    stop().exits(0).says("The batch is stopping");
    hold.release();
    batch.end().exits(3).says("stopped with --stop");
    assert_eq!(
        (fleet.model.requests().len(), fleet.charged_tokens()),
        (1, TOKENS_A_REPLY)
    );

    fleet.sandbox.batch(&fleet.model, &[]).exits(0);
    assert_eq!(fleet.repeats(), []);
}

#[test]
#[ignore = "needs temporal on PATH"]
fn a_terminated_workflow_still_hands_back_its_replies() {
    let hold = Hold::default();
    let fleet = Fleet::new(1, hold.at_closing());
    let killed = fleet.worker("a", &[]);
    let batch = fleet.submit(&[]);
    hold.until_it_has(1);
    drop(killed);
    let run = fleet.sandbox.json("out/temporal.json")["body"]["run"].clone();
    let workflow = format!("depthscore-{}", run.as_str().unwrap());
    fleet
        .temporal
        .ask(&["workflow", "terminate", "--workflow-id", &workflow]);
    batch.end().exits(3).says("terminated");

    hold.release();
    let _next = fleet.worker("b", &[]);
    fleet.batch(&[]).exits(0);
    assert_eq!(fleet.requests_of("b"), 1);
}
