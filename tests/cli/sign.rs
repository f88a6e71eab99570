//! `sign`, and what `verify` and the reports make of a signed card.

use std::fs::{self, File};
use std::process::Command;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::model::{diligent, topic};
use crate::support::server::Response;
use crate::support::{Run, Sandbox};

const ADA: &str = "Ada Lovelace <ada@example.com>";

fn sign(sandbox: &Sandbox, flags: &[&str]) -> Run {
    sandbox.run(&[&["sign", "out", "--reviewer", ADA], flags].concat())
}

fn verify(sandbox: &Sandbox, card: &str, flags: &[&str]) -> Run {
    sandbox.run(&[&["verify", card, "--repo", "repo"], flags].concat())
}

/// The signed bytes, made as docs/signing.md says.
fn statement(mut card: Value) -> String {
    let state = card["provenance"]["state"].as_object_mut().unwrap();
    state.remove("digest");
    state.insert("ssh".into(), state.contains_key("ssh").into());
    card.sort_all_objects();
    card.to_string()
}

fn keygen(sandbox: &Sandbox, args: &[&str]) -> Command {
    let mut command = Command::new("ssh-keygen");
    command.args(args).current_dir(sandbox.path(""));
    command
}

/// Makes a key, and gives its public half.
fn key(sandbox: &Sandbox, name: &str, passphrase: &str) -> String {
    sandbox
        .finish(&mut keygen(
            sandbox,
            &["-t", "ed25519", "-N", passphrase, "-f", name],
        ))
        .exits(0);
    sandbox.read(&format!("{name}.pub"))
}

#[test]
fn a_signed_card_says_who_signed_and_who_first_rated_it() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&[
            "audit",
            &crate::support::project_path("fixtures/careless-python"),
            "--offline",
            "--out",
            "out",
        ])
        .exits(0);
    let signed = sign(&sandbox, &[]).exits(0);
    let card = sandbox.card();
    let digest = hex::encode(Sha256::digest(statement(card.clone())));
    assert_eq!(card["provenance"]["state"]["digest"], digest);
    assert!(signed.stdout.contains(&digest) && signed.stderr.contains("not forgers"));
    let markdown = sandbox.read("out/scorecard.md");
    assert!(
        markdown.contains("**Rated by:** offline rules")
            && markdown.contains("signed by Ada Lovelace"),
        "{markdown}"
    );
}

#[test]
fn any_change_to_a_signed_card_or_its_markdown_fails_verification() {
    let sandbox = Sandbox::with_draft();
    sign(&sandbox, &[]).exits(0);
    let (json, markdown) = ("out/scorecard.json", "out/scorecard.md");
    for card in ["out", json, markdown] {
        let signed = verify(&sandbox, card, &["--json"]).exits(0).json()["signed"].take();
        assert_eq!(
            (&signed["reviewer"], &signed["key"]),
            (&json!(ADA), &json!(null))
        );
    }
    let changes = [
        ("Every command", "No command"),
        ("Ada Lovelace", "Bo Lovelace"),
        ("scripted", "famous"),
        ("Nothing was run", "All was run"),
    ];
    for (old, new) in changes {
        for files in [&[json][..], &[markdown], &[json, markdown]] {
            files
                .iter()
                .for_each(|file| sandbox.replace_in(file, old, new));
            for card in files.iter().chain(&["out", json]) {
                assert!(
                    verify(&sandbox, card, &[])
                        .exits(1)
                        .stdout
                        .contains("Not verified")
                );
            }
            files
                .iter()
                .for_each(|file| sandbox.replace_in(file, new, old));
        }
    }

    let original = sandbox.read(markdown);
    sandbox.write(markdown, original.replace('\n', "\r\n"));
    verify(&sandbox, "out", &[]).exits(0);
    sandbox.write(markdown, original.replacen("\n\n", "\n\n\n", 1));
    verify(&sandbox, "out", &[]).exits(1);
    verify(&sandbox, markdown, &[]).exits(1);
    fs::remove_file(sandbox.path(markdown)).unwrap();
    verify(&sandbox, "out", &[]).exits(1);
}

#[test]
fn the_badge_and_the_page_say_signed_only_while_the_digest_holds() {
    let sandbox = Sandbox::with_draft();
    let render = |format| sandbox.run(&["render", "out", "--format", format]).exits(0);
    assert!(render("badge").stdout.contains("draft"));
    sign(&sandbox, &[]).exits(0);
    assert!(!render("badge").stdout.contains("draft"));
    assert!(render("html").stdout.contains("has not changed since"));
    sandbox.replace_in("out/scorecard.json", "Every command", "No command");
    assert!(render("html").stdout.contains("broken signature"));
    let badge = render("badge").stdout;
    assert!(
        badge.contains("draft") || badge.contains("broken signature"),
        "{badge}"
    );
    assert!(render("md").stderr.contains("changed since it was signed"));
}

#[test]
fn an_incomplete_or_failing_card_is_not_signed() {
    let refuses_c4 = |request: &_| match topic(request).as_str() {
        "C4" => Response::says("I cannot."),
        _ => diligent(request),
    };
    let incomplete = Sandbox::audited_by(refuses_c4, 3);
    assert!(
        sign(&incomplete, &[])
            .exits(1)
            .stderr
            .contains("The card is incomplete")
    );

    let sandbox = Sandbox::with_draft();
    for (file, old, new) in [
        ("out/scorecard.json", "shell=True", "shell=False"),
        ("out/scorecard.md", "Every command", "No command"),
    ] {
        sandbox.replace_in(file, old, new);
        let before = sandbox.published();
        assert!(
            sign(&sandbox, &[])
                .exits(1)
                .stderr
                .contains("was not signed")
        );
        assert_eq!(sandbox.published(), before);
        sandbox.replace_in(file, new, old);
    }
    let error = sandbox
        .run(&["sign", "nowhere", "--reviewer", ADA])
        .exits(2)
        .stderr;
    assert!(error.contains("holds no scorecard.json") && !sandbox.path("nowhere").exists());
}

#[test]
#[ignore = "needs ssh-keygen"]
fn an_ssh_signature_satisfies_ssh_keygen_and_only_the_allowed_signers() {
    let sandbox = Sandbox::with_draft();
    let (ada, bo) = (key(&sandbox, "ada", ""), key(&sandbox, "bo", ""));
    sandbox.write(
        "allowed",
        format!("ada@example.com {ada}bo@example.com {bo}"),
    );
    let allowed = ["--allowed-signers", "allowed"];
    verify(&sandbox, "out", &allowed).exits(1);
    sign(&sandbox, &[]).exits(0);
    verify(&sandbox, "out", &allowed).exits(1);
    sign(&sandbox, &["--key", "bo"]).exits(0);
    assert!(
        verify(&sandbox, "out", &allowed)
            .exits(1)
            .stdout
            .contains("to sign as \"ada@example.com\"")
    );
    assert!(
        sign(&sandbox, &["--key", "allowed"])
            .exits(2)
            .stderr
            .contains("cannot sign with allowed")
    );

    sign(&sandbox, &["--key", "ada"]).exits(0);
    for card in ["out", "out/scorecard.md"] {
        assert!(
            verify(&sandbox, card, &allowed)
                .exits(0)
                .stdout
                .contains("with the allowed key SHA256:")
        );
    }
    verify(&sandbox, "out", &["--allowed-signers", "nowhere"]).exits(2);
    let card = sandbox.card();
    sandbox.write(
        "card.sig",
        card["provenance"]["state"]["ssh"].as_str().unwrap(),
    );
    let signed_bytes = File::open(sandbox.write("statement", statement(card))).unwrap();
    let arguments = [
        "-Y",
        "verify",
        "-f",
        "allowed",
        "-I",
        "ada@example.com",
        "-n",
        "depthscore",
        "-s",
        "card.sig",
    ];
    sandbox
        .finish(keygen(&sandbox, &arguments).stdin(signed_bytes))
        .exits(0);

    // Anyone can mend the digest, but not the signature; and taking the signature off breaks the digest.
    let original = sandbox.json("out/scorecard.json");
    let (mut forged, mut stripped) = (original.clone(), original);
    forged["card"]["headline"] = json!("All is well.");
    forged["card"]["provenance"]["state"]["digest"] = json!(hex::encode(Sha256::digest(
        statement(forged["card"].clone())
    )));
    stripped["card"]["provenance"]["state"]["ssh"] = json!(null);
    for (card, words) in [(forged, "not of this card"), (stripped, "changed since")] {
        sandbox.write("copy.json", card.to_string());
        assert!(
            verify(&sandbox, "copy.json", &[])
                .exits(1)
                .stdout
                .contains(words)
        );
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs ssh-keygen"]
fn a_key_with_a_passphrase_signs() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::with_draft();
    key(&sandbox, "ada", "open sesame");
    let askpass = sandbox.write("askpass", "#!/bin/sh\necho open sesame\n");
    fs::set_permissions(&askpass, fs::Permissions::from_mode(0o700)).unwrap();
    let mut command = sandbox.command(&["sign", "out", "--reviewer", ADA, "--key", "ada"]);
    sandbox
        .finish(
            command
                .env("SSH_ASKPASS", askpass)
                .env("SSH_ASKPASS_REQUIRE", "force"),
        )
        .exits(0);
    assert!(
        verify(&sandbox, "out", &[])
            .exits(0)
            .stdout
            .contains("with the key SHA256:")
    );
}
