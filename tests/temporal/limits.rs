//! The budget, the rates and a pause hold for all workers together.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::fleet::{Fleet, Hold, TOKENS_A_REPLY, is_from};
use crate::process::eventually;
use crate::support::batch::PRICES;
use crate::support::model::{REQUESTS, diligent};
use crate::support::server::Response;

const WORKERS: [&str; 3] = ["a", "b", "c"];

#[test]
#[ignore = "needs temporal on PATH"]
fn the_budget_holds_across_workers_and_runs() {
    let hold = Hold::default();
    let fleet = Fleet::new(4, hold.when(|request| request.number < 3));
    let _workers =
        WORKERS.map(|name| fleet.worker(name, &[&["--jobs", "1"][..], &PRICES].concat()));
    // At a dollar for a million tokens.
    for (dollars, tokens) in [("0.15", 150_000), ("0.25", 250_000)] {
        let batch = fleet.submit(&["--max-total-cost", dollars]);
        hold.until_it_has(3);
        hold.release();
        batch.end().exits(3).says("--max-total-cost well above");
        let billed = fleet.model.requests().len() as u64 * TOKENS_A_REPLY;
        assert_eq!(fleet.charged_tokens(), billed);
        assert!((tokens - 40_000..=tokens).contains(&billed), "{billed}");
    }
    assert!(WORKERS.iter().all(|name| fleet.requests_of(name) > 0));
    fleet.batch(&["--max-total-cost", "1"]).exits(0);
    assert_eq!(fleet.repeats(), []);
}

#[test]
#[ignore = "needs temporal on PATH"]
fn what_a_dead_worker_had_reserved_stays_on_the_bill() {
    let hold = Hold::default();
    let fleet = Fleet::new(2, hold.when(|request| is_from(request, "a")));
    // Its one request reserves most of the budget, which would otherwise buy both cards.
    let killed = fleet.worker(
        "a",
        &[
            "--jobs",
            "1",
            "--context-tokens",
            "400k",
            "--max-output-tokens",
            "200k",
        ],
    );
    let batch = fleet.submit(&["--max-total-tokens", "270000"]);
    hold.until_it_has(1);
    drop(killed);
    let _next = fleet.worker("b", &["--jobs", "1"]);
    batch.end().exits(3).says("--max-total-tokens well above");
    hold.release();

    let (charged, asked) = (fleet.charged_tokens(), fleet.requests_of("b"));
    assert!(
        asked > 0 && (200_000 + asked as u64 * TOKENS_A_REPLY..=270_000).contains(&charged),
        "{charged}"
    );
    fleet.batch(&["--max-total-tokens", "270000"]).exits(3);
    assert!(fleet.charged_tokens() <= 270_000);
}

#[test]
#[ignore = "needs temporal on PATH"]
fn a_billing_error_at_one_worker_pauses_all() {
    let (holds, has_credit) = (
        [Hold::default(), Hold::default()],
        Arc::new(AtomicBool::new(false)),
    );
    let ([refused, answered], credit) = (holds.clone(), Arc::clone(&has_credit));
    let fleet = Fleet::new(5, move |request| {
        if is_from(request, "a") && !credit.load(Ordering::SeqCst) {
            refused.wait();
            return Response::error(
                429,
                "insufficient_quota",
                "You exceeded your current quota.",
            );
        }
        answered.wait();
        diligent(request)
    });
    let _workers = WORKERS.map(|name| fleet.worker(name, &["--jobs", "1"]));
    let batch = fleet.submit(&[]);
    holds[0].until_it_has(1);
    holds[1].until_it_has(2);
    holds[0].release();
    let batch = batch.until_it_says("incomplete, because the account is out of credit");
    holds[1].release();
    batch
        .end()
        .exits(3)
        .says("the batch paused: the account is out of credit");
    assert_eq!(
        (fleet.model.requests().len(), fleet.charged_tokens()),
        (3, 2 * TOKENS_A_REPLY)
    );

    has_credit.store(true, Ordering::SeqCst);
    fleet.batch(&[]).exits(0);
    assert_eq!(fleet.model.requests().len(), 5 * REQUESTS + 1);
}

#[test]
#[ignore = "needs temporal on PATH"]
fn a_stated_rate_holds_across_workers() {
    let arrivals = Arc::new(Mutex::new(Vec::new()));
    let noted = Arc::clone(&arrivals);
    let fleet = Fleet::new(3, move |request| {
        noted.lock().unwrap().push(Instant::now());
        diligent(request)
    });
    let _workers = WORKERS.map(|name| fleet.worker(name, &["--jobs", "1"]));
    let began = Instant::now();
    fleet.batch(&["--requests-per-minute", "300"]).exits(0);

    assert!(WORKERS.iter().all(|name| fleet.requests_of(name) > 0));
    // A slow machine can only make a request later.
    for (earlier, arrival) in (0..).zip(arrivals.lock().unwrap().iter()) {
        assert!(
            *arrival - began >= earlier * Duration::from_millis(200),
            "{earlier}"
        );
    }
}

#[test]
#[ignore = "needs temporal on PATH"]
fn a_retry_after_at_one_worker_holds_back_the_others_until_the_time_limit() {
    let holds = [Hold::default(), Hold::default()];
    let [refused, answered] = holds.clone();
    let fleet = Fleet::new(2, move |request| {
        if is_from(request, "a") {
            refused.wait();
            return Response::error(429, "rate_limit_exceeded", "Slow down.")
                .header("Retry-After", "600");
        }
        answered.wait();
        diligent(request)
    });
    let _workers = ["a", "b"].map(|name| fleet.worker(name, &["--jobs", "1"]));
    let batch = fleet.submit(&["--max-total-time", "20s"]);
    holds.iter().for_each(|hold| hold.until_it_has(1));
    holds[0].release();
    let run = fleet.sandbox.json("out/temporal.json")["body"]["run"].clone();
    let ledger = format!("store/{}/ledger", run.as_str().unwrap());
    assert!(eventually(
        || fleet.sandbox.json(&ledger)["body"]["held_until"]["secs"] != json!(0)
    ));
    holds[1].release();

    batch
        .end()
        .exits(3)
        .says("the time limit of 20s was reached");
    assert_eq!(
        (fleet.model.requests().len(), fleet.charged_tokens()),
        (2, TOKENS_A_REPLY)
    );
}
