//! Workers and the server go away, and nothing that was stored is asked for again.

use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::fleet::{Fleet, Hold};
use crate::support::model::{REQUESTS, topic};

#[test]
#[ignore = "needs temporal on PATH"]
fn a_worker_that_is_killed_mid_audit_loses_only_what_was_in_flight() {
    let hold = Hold::default();
    let fleet = Fleet::new(3, hold.at_closing());
    let killed = fleet.worker("a", &["--jobs", "2"]);
    let batch = fleet.submit(&[]);
    hold.until_it_has(2);
    drop(killed);
    hold.release();

    let _with_an_empty_disk = fleet.worker("b", &[]);
    batch.end().exits(0);
    let repeats: Vec<_> = fleet
        .repeats()
        .into_iter()
        .map(|(_, topic, _)| topic)
        .collect();
    assert_eq!(repeats, ["closing", "closing"]);
    let lost = fleet.sandbox.column("/spend/lost_requests");
    assert_eq!(
        lost.as_array()
            .unwrap()
            .iter()
            .filter(|lost| **lost == 1)
            .count(),
        2
    );
    fleet.assert_cards_are_the_embedded_ones();

    assert_eq!(fleet.scratch_of("a").len(), 2);
    let _restarted = fleet.worker("a", &[]);
    assert_eq!(fleet.scratch_of("a").len(), 0);
}

#[test]
#[ignore = "needs temporal on PATH"]
fn a_restarted_server_loses_nothing() {
    let hold = Hold::default();
    let mut fleet = Fleet::new(3, hold.at_closing());
    let _first = fleet.worker("a", &["--jobs", "2"]);
    let batch = fleet.submit(&[]);
    hold.until_it_has(2);
    fleet.temporal.kill();
    // Longer than a worker may be silent, so Temporal hands out the rows again while they are at work.
    thread::sleep(Duration::from_secs(22));
    let batch = batch.until_it_says("does not answer");
    fleet.temporal.revive();
    let _second = fleet.worker("b", &[]);
    hold.until_it_has(3);
    hold.release();

    batch.end().exits(0);
    assert_eq!(fleet.repeats(), []);
    fleet.assert_cards_are_the_embedded_ones();
}

#[test]
#[ignore = "needs temporal on PATH"]
fn a_worker_that_is_told_to_leave_waits_for_its_replies_and_hands_over() {
    let hold = Hold::default();
    let fleet = Fleet::new(1, hold.when(|request| topic(request) == "second-pass"));
    let leaving = fleet.worker("a", &[]);
    let batch = fleet.submit(&[]);
    hold.until_it_has(1);
    leaving.signal("TERM");
    let leaving = leaving.until_it_says("Handing over");
    hold.release();
    leaving.end().exits(0);
    assert_eq!(fleet.scratch_of("a").len(), 0);

    let _next = fleet.worker("b", &[]);
    batch.end().exits(0);
    assert_eq!(
        [fleet.requests_of("a"), fleet.requests_of("b")],
        [REQUESTS - 1, 1]
    );
    fleet.assert_cards_are_the_embedded_ones();
}

#[test]
#[ignore = "needs temporal on PATH"]
fn a_worker_that_was_taken_for_dead_sends_nothing_more() {
    let hold = Hold::default();
    let fleet = Fleet::new(1, hold.when(|request| request.number == 0));
    let frozen = fleet.worker("a", &[]);
    let batch = fleet.submit(&[]);
    hold.until_it_has(1);
    frozen.signal("STOP");
    let _next = fleet.worker("b", &[]);
    batch.end().exits(0);

    hold.release();
    frozen.signal("CONT");
    frozen.until_it_says("another worker has taken it over");
    assert_eq!(
        [fleet.requests_of("a"), fleet.requests_of("b")],
        [1, REQUESTS]
    );
    assert_eq!(fleet.sandbox.column("/spend/lost_requests"), json!([1]));
}
