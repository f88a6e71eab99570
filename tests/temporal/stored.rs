//! A run that version 1 left in a store can be gathered, and nothing in a store is taken on trust.

use serde_json::json;

use crate::fleet::{Fleet, files_under};
use crate::support::model::diligent;

const RUN: &str = "5d9b83497e7f6947";

/// The run paused at its budget, after the second reply of its one audit.
fn with_sample() -> Fleet {
    let fleet = Fleet::new(1, diligent);
    for folder in ["store", "out"] {
        fleet
            .sandbox
            .copy(&format!("fixtures/temporal-v1/{folder}"), folder);
    }
    fleet.sandbox.replace_in(
        "out/temporal.json",
        "127.0.0.1:51703",
        &fleet.temporal.address(),
    );
    fleet
}

#[test]
#[ignore = "needs temporal on PATH"]
fn a_run_of_version_1_is_read_by_a_worker_and_gathered() {
    let fleet = with_sample();
    std::fs::remove_dir_all(fleet.sandbox.path(&format!("store/{RUN}/ended"))).unwrap();
    let _worker = fleet.worker("a", &[]);
    assert_eq!(fleet.execute(1, RUN), "paused");
    assert!(
        fleet
            .sandbox
            .path(&format!("store/{RUN}/ended/0/0-6"))
            .exists()
    );

    fleet.batch(&["--stop"]).exits(0);
    assert_eq!(fleet.sandbox.column("/spend/requests"), json!([2]));
    assert_eq!(fleet.sandbox.column("/state"), json!(["incomplete"]));
    assert!(fleet.model.requests().is_empty());
}

#[test]
#[ignore = "needs temporal on PATH"]
fn a_changed_store_puts_no_file_outside_the_folder_and_no_card_in_it() {
    let fleet = with_sample();
    let sandbox = &fleet.sandbox;
    let [page, result] = ["pages/0", "journals/0/0/6"].map(|name| format!("store/{RUN}/{name}"));
    sandbox.replace_in(&page, r#""folder":"agent-0""#, r#""folder":"../escaped""#);
    fleet
        .batch(&["--stop"])
        .exits(3)
        .says("its folder has no safe name");
    assert!(!sandbox.path("escaped").exists());

    sandbox.replace_in(&page, "../escaped", "agent-0");
    sandbox.replace_in(&result, r#""markdown":""#, r#""markdown":"Perfect. "#);
    std::fs::remove_file(sandbox.path("out/batch.sqlite")).unwrap();
    fleet
        .batch(&["--stop"])
        .exits(3)
        .says("is not the one that its audit wrote");
    assert!(
        files_under(&sandbox.path("out"))
            .iter()
            .all(|file| !file.to_string_lossy().contains("scorecard"))
    );

    sandbox.replace_in("out/temporal.json", RUN, "../out");
    fleet
        .batch(&["--stop"])
        .exits(2)
        .says("not one that depthscore made");
}
