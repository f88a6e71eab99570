//! Putting a reviewer's name to a card, and checking whose key did.
//!
//! The digest needs no program, so it belongs to the card, and the verifier and the reports check
//! it themselves. What is here runs `ssh-keygen`.

mod reviewer;
mod ssh;

use std::fs::File;
use std::path::Path;

use anyhow::Context;
use serde::Serialize;

pub use reviewer::Reviewer;

use crate::audit::Folder;
use crate::card::format::{self, Format};
use crate::card::{self, Card, MARKDOWN_FILE, Signature, State, StatedCard};
use crate::redact::redact;
use crate::snapshot::Snapshot;
use crate::verify::{self, Check, Report};

const PLACE: &str = "signature";

/// Why a card is not signed.
#[derive(Debug, thiserror::Error)]
pub enum Unsignable {
    /// It is incomplete, or fails verification.
    #[error("{}", .0.join("\n"))]
    Refused(Vec<String>),
    #[error(transparent)]
    Error(#[from] anyhow::Error),
}

/// Verifies the folder's card again, and signs it in place of whoever may have done so before.
pub fn sign(
    folder: &Folder,
    snapshot: &Snapshot,
    reviewer: &Reviewer,
    key: Option<&Path>,
) -> Result<Card, Unsignable> {
    let stated = card::read_own(folder.path())?;
    let mut report = verify::check_card(&stated, snapshot);
    if folder.file(MARKDOWN_FILE).exists() {
        verify::check_markdown_twin(
            &stated,
            &card::read_text(&folder.file(MARKDOWN_FILE))?,
            &mut report,
        );
    }
    let incomplete = (stated.card().incomplete_reason())
        .map(|reason| format!("The card is incomplete: {reason}"));
    let failures = report
        .failures
        .iter()
        .map(|failure| format!("{}: {}", failure.place, failure.message));
    let reasons: Vec<_> = incomplete.into_iter().chain(failures).collect();
    if !reasons.is_empty() {
        return Err(Unsignable::Refused(reasons));
    }
    let card = signed(stated.card().clone(), reviewer, key)?;
    folder.replace_card(stated.card(), &card)?;
    Ok(card)
}

fn signed(mut card: Card, reviewer: &Reviewer, key: Option<&Path>) -> anyhow::Result<Card> {
    let now = jiff::Timestamp::now();
    let mut signature = Signature {
        reviewer: reviewer.to_string(),
        signed_at: now.round(jiff::Unit::Second).unwrap_or(now),
        digest: String::new(),
        ssh: key.map(|_| String::new()),
    };
    card.provenance.state = State::Signed(signature.clone());
    signature.digest = card.digest().unwrap_or_default();
    if let Some((key, statement)) = key.zip(card.signed_statement()) {
        signature.ssh = Some(ssh::sign(&statement, key)?);
    }
    card.provenance.state = State::Signed(signature);
    // People pass the Markdown on by itself, and it must not then look tampered with.
    format::parse(&format::to_markdown(&card))
        .ok()
        .filter(|twin| twin.card().digest_holds())
        .context("Markdown cannot hold this card exactly, so its digest would fail there; look for line breaks or doubled spaces in text that was edited by hand")?;
    Ok(card)
}

/// Who signed a card whose digest holds. Its JSON is part of `depthscore verify --json`.
#[derive(Debug, Serialize)]
pub struct Signer {
    pub reviewer: String,
    pub signed_at: jiff::Timestamp,
    /// The fingerprint of the SSH key, where its signature was found good.
    pub key: Option<String>,
    /// Whether the allowed signers list that key for this reviewer.
    pub allowed: bool,
}

/// Adds to the verifier's report what only `ssh-keygen` can tell. With allowed signers, nothing
/// passes but a good signature by a key that they list for the reviewer.
pub fn check(
    stated: &StatedCard,
    allowed_signers: Option<&Path>,
    report: &mut Report,
) -> anyhow::Result<Option<Signer>> {
    if let Some(path) = allowed_signers {
        check_readable(path, "the allowed signers")?;
    }
    let card = stated.card();
    let is_intact = stated.format() != Format::SafetyCard && card.digest_holds();
    let signature = card.signature().filter(|_| is_intact);
    let mut signer = signature.map(|signature| Signer {
        reviewer: redact(&signature.reviewer).into_owned(),
        signed_at: signature.signed_at,
        key: None,
        allowed: false,
    });
    let armoured = signature.and_then(|signature| signature.ssh.as_deref());
    match (&mut signer, armoured.zip(card.signed_statement())) {
        (Some(signer), Some((signature, statement))) => {
            let signed = ssh::Signed {
                statement: &statement,
                signature,
            };
            check_key(&signed, signer, allowed_signers, report)?;
        }
        _ if allowed_signers.is_some() => {
            let message =
                "the card has no SSH signature that holds, and --allowed-signers asks for one";
            report.fail(Check::Signature, PLACE, message);
        }
        _ => {}
    }
    Ok(signer)
}

fn check_key(
    signed: &ssh::Signed<'_>,
    signer: &mut Signer,
    allowed_signers: Option<&Path>,
    report: &mut Report,
) -> anyhow::Result<()> {
    let key = match signed.key() {
        Err(error) if allowed_signers.is_none() => {
            report.warn(
                Check::Signature,
                PLACE,
                format!("the SSH signature was not checked: {error:#}"),
            );
            return Ok(());
        }
        outcome => outcome?,
    };
    let Some(key) = key else {
        report.fail(
            Check::Signature,
            PLACE,
            "the SSH signature is not of this card",
        );
        return Ok(());
    };
    if let Some(path) = allowed_signers {
        let principal = reviewer::principal(&signer.reviewer);
        match signed.objection(path, principal)? {
            None => signer.allowed = true,
            Some(objection) => {
                let detail = if objection.is_empty() {
                    objection
                } else {
                    format!(" ({objection})")
                };
                let message = format!(
                    "{} does not allow the key {key} to sign as \"{principal}\"{detail}",
                    path.display()
                );
                report.fail(Check::Signature, PLACE, message);
            }
        }
    }
    signer.key = Some(key);
    Ok(())
}

/// For a file that `ssh-keygen` will read, so that a mistyped path is not taken for a bad signature.
pub fn check_readable(path: &Path, what: &str) -> anyhow::Result<()> {
    let is_folder = File::open(path)
        .and_then(|file| file.metadata())
        .map(|found| found.is_dir());
    let problem = || format!("cannot read {what} {}; check the path", path.display());
    anyhow::ensure!(!is_folder.with_context(problem)?, problem());
    Ok(())
}
