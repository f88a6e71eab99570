//! What cannot work is said clearly, and costs nothing.

use std::net::TcpListener;

use crate::fleet::Fleet;
use crate::process::Process;
use crate::support::Sandbox;
use crate::support::model::diligent;
use crate::support::server::Server;

/// An address of ours at which each connection is closed at once.
fn dead_end() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    address
}

#[test]
fn flags_that_cannot_travel_are_refused() {
    let (sandbox, address, model) = (Sandbox::new(), dead_end(), Server::start(diligent));
    sandbox.agents(1);
    let batch = |flags: &[&str]| {
        sandbox.run(
            &[
                &[
                    "batch",
                    "list",
                    "--out",
                    "out",
                    "--model",
                    "scripted",
                    "--temporal",
                    &address,
                ],
                flags,
            ]
            .concat(),
        )
    };
    for flag in [
        ["--jobs", "4"],
        ["--concurrency", "5"],
        ["--base-url", &model.url()],
        ["--input-price", "1"],
        ["--context-tokens", "64k"],
        ["--api", "chat"],
    ] {
        batch(&flag)
            .exits(2)
            .says(&format!("each worker has its own {}", flag[0]));
    }
    batch(&["--since", "out"])
        .exits(2)
        .says("--since does not work with --temporal");
    batch(&["--dry-run", "--input-price", "1", "--output-price", "1"])
        .exits(0)
        .says("1 audit would run");
    assert!(!sandbox.path("out").exists());
}

#[test]
fn an_unreachable_server_is_named_with_or_without_tls() {
    let (sandbox, address) = (Sandbox::new(), dead_end());
    sandbox.agents(1);
    sandbox.write("temporal.toml", "not TOML, and never read");
    let settings = [
        ("TEMPORAL_TLS", "false"),
        ("TEMPORAL_TLS", "true"),
        ("TEMPORAL_API_KEY", "key-of-the-namespace"),
    ];
    for (variable, value) in settings {
        for args in [
            &["worker", "--offline"][..],
            &["batch", "list", "--out", "out", "--offline", "--temporal"],
        ] {
            let mut command = sandbox.command(args);
            command
                .env("TEMPORAL_ADDRESS", &address)
                .env(variable, value);
            let run = sandbox
                .finish(&mut command)
                .exits(2)
                .says(&format!("cannot reach Temporal at {address}"));
            assert!(!run.stderr.contains("key-of"), "{}", run.stderr);
        }
    }
    assert!(!sandbox.path("out").exists());
}

/// With two crypto providers in the build, rustls would panic here.
#[test]
fn an_https_model_can_be_tried() {
    let sandbox = Sandbox::new();
    sandbox.agents(1);
    let mut command = sandbox.command(&[
        "audit",
        "agent-000",
        "--model",
        "scripted",
        "--base-url",
        &format!("https://{}/v1", dead_end()),
    ]);
    sandbox
        .finish(command.env("DEPTHSCORE_RETRIES", "0"))
        .exits(3)
        .says("cannot be reached");
}

#[test]
#[ignore = "needs temporal on PATH"]
fn a_worker_that_would_make_other_cards_pauses_the_batch() {
    let fleet = Fleet::new(1, diligent);
    for folder in ["prompts", "rubric"] {
        fleet.sandbox.copy(folder, folder);
    }
    fleet.sandbox.write("prompts/doctor.md", "Other words.");
    fleet
        .sandbox
        .write("rubric/offline/caveat.txt", "Other words.");
    let _worker = fleet.worker("a", &[]);
    for (flags, objection) in [
        (&["--model", "other"][..], "\"name\":\"other\""),
        (&["--reasoning-effort", "high"], "\"high\""),
        (&["--offline"], "and the batch the offline rules"),
        (&["--samples", "2"], "has --samples 1, and the batch 2"),
        (&["--prompts", "prompts"], "has other prompts"),
        (&["--rubric", "rubric"], "has another rubric"),
        (&["--max-total-cost", "5"], "has no --input-price"),
    ] {
        fleet.batch(flags).exits(3).says(objection);
    }
    assert!(fleet.model.requests().is_empty() && fleet.sandbox.folders().is_empty());
}

#[test]
#[ignore = "needs temporal on PATH"]
fn a_wrong_store_or_namespace_is_named_and_one_machine_needs_no_store() {
    let mut fleet = Fleet::new(1, diligent);
    fleet
        .batch(&["--namespace", "missing"])
        .exits(2)
        .says("has no namespace missing");
    fleet
        .batch(&["--store", "list"])
        .exits(2)
        .says("cannot use the folder list as the store");
    let run = fleet
        .batch(&["--store", "ftp://someone:hunter2@127.0.0.1/x"])
        .exits(2);
    assert!(!run.says("s3://BUCKET/PREFIX").stderr.contains("hunter2"));

    fleet
        .variables
        .retain(|(name, _)| *name != "DEPTHSCORE_STORE");
    let with_another_home = fleet.worker("a", &[]);
    fleet
        .batch(&[])
        .exits(3)
        .says("a worker cannot see the batch in its store");
    with_another_home.until_it_says("give this worker the batch's --store");

    fleet
        .variables
        .push(("TEMPORAL_NAMESPACE", "other".to_owned()));
    let _worker = Process::start(
        fleet
            .worker_command("b", &[])
            .env("HOME", fleet.sandbox.path("home")),
    );
    fleet.batch(&[]).exits(0).says("(namespace other)");
}

#[test]
#[ignore = "needs temporal on PATH"]
fn what_a_newer_depthscore_stored_is_refused() {
    let fleet = Fleet::new(1, diligent);
    let sandbox = &fleet.sandbox;
    let batch = fleet
        .submit(&[])
        .until_it_says("goes on if this command is closed");
    let run = sandbox.json("out/temporal.json")["body"]["run"]
        .as_str()
        .unwrap()
        .to_owned();
    let make_newer = |file: &str| sandbox.replace_in(file, "\"version\":1", "\"version\":2");
    make_newer(&format!("store/{run}/manifest"));
    let ticket = sandbox.read("out/temporal.json");
    let _worker = fleet.worker("a", &[]);
    batch.end().exits(3).says("too old for the batch");

    sandbox.write("out/temporal.json", ticket);
    fleet
        .batch(&[])
        .exits(2)
        .says("manifest in the store")
        .says("format version 2");
    make_newer("out/temporal.json");
    fleet
        .batch(&[])
        .exits(2)
        .says("temporal.json: it has format version 2");

    assert_eq!(fleet.execute(2, &run), "worker_outdated");
    assert!(fleet.model.requests().is_empty());
}
