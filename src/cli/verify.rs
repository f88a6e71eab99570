//! `depthscore verify`: whether a card holds against the code.

use std::path::{Path, PathBuf};

use anyhow::bail;
use console::style;
use serde::Serialize;

use super::target_args::open_and_warn;
use super::{Exit, output};
use crate::card::format::Format;
use crate::card::{self, Card, JSON_FILE, MARKDOWN_FILE, StatedCard};
use crate::redact::redact;
use crate::sign::{self, Signer};
use crate::snapshot::{OpenOptions, Pin, Snapshot, SnapshotError, Subject, Target};
use crate::text::{counted, printable};
use crate::verify::{self, Check, Finding, Report, SourceCheck};

const JSON_VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct Args {
    /// A card in JSON or Markdown, or an audit's folder
    card: PathBuf,
    /// The code: a git URL, owner/name on GitHub, a repository or a plain folder [default: the card's URL]
    #[arg(long, value_name = "TARGET", value_hint = clap::ValueHint::DirPath)]
    repo: Option<String>,
    /// Pass only a card with an SSH signature by a key that this file lists for its reviewer
    #[arg(long, value_name = "FILE")]
    allowed_signers: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Verdict<'a> {
    format: &'static str,
    version: u32,
    passed: bool,
    name: String,
    /// Why the card has no total, if it has none.
    incomplete: Option<String>,
    /// Null unless the card is signed and unchanged since.
    signed: Option<Signer>,
    #[serde(flatten)]
    report: &'a Report,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let stated = card::read(&args.card)?;
    let card = stated.card();
    let snapshot = open(&target(args.repo.as_deref(), &card.subject)?, &card.subject)?;
    let mut report = verify::check_card(&stated, &snapshot);
    if let Some(markdown) = markdown_to_check(&args.card, &stated) {
        check_markdown_file(&markdown, &stated, &mut report);
    }
    let signed = sign::check(&stated, args.allowed_signers.as_deref(), &mut report)?;
    let verdict = Verdict {
        format: "depthscore-verification",
        version: JSON_VERSION,
        passed: report.passed(),
        name: redact(&card.subject.name).into_owned(),
        incomplete: card
            .incomplete_reason()
            .map(|reason| redact(&reason).into_owned()),
        signed,
        report: &report,
    };
    if args.json {
        output::json(&verdict)?;
    } else {
        output::result(&(findings(&report) + &summary(&verdict, card, &snapshot)))?;
    }
    Ok(if verdict.passed {
        Exit::Done
    } else {
        Exit::CheckFailed
    })
}

fn target(given: Option<&str>, subject: &Subject) -> anyhow::Result<Target> {
    // A card may come from anyone, so it cannot have a folder of this machine read.
    let own_url = (subject.repo_url.as_deref())
        .filter(|url| url.starts_with("https://") || url.starts_with("http://"));
    match given.or(own_url) {
        Some(target) => Ok(Target::parse(target)?),
        None => bail!(
            "the card has no web address of its repository; say where the code is with --repo"
        ),
    }
}

/// The code that the card pins, or else the folder as it is now, which the report then points out.
fn open(target: &Target, subject: &Subject) -> anyhow::Result<Snapshot> {
    let open_at = |rev: Option<&str>| {
        let options = OpenOptions {
            rev: rev.map(str::to_owned),
            subpath: subject.subpath.clone(),
        };
        open_and_warn(target, &options)
    };
    open_at(Some(subject.pin.hex())).or_else(|error| match (error.downcast_ref(), &subject.pin) {
        (Some(SnapshotError::RevOfFolder(_) | SnapshotError::FolderChanged(_)), _)
        | (Some(SnapshotError::UnknownRev { .. }), Pin::ContentDigest(_)) => open_at(None),
        (Some(SnapshotError::UnknownRev { .. }), Pin::Commit(commit)) => {
            bail!("{target} does not have the card's commit {commit}; fetch it, or name another copy with --repo")
        }
        _ => Err(error),
    })
}

/// A folder's Markdown must say what its JSON says, and a signed card's must be as it was written.
fn markdown_to_check(named: &Path, stated: &StatedCard) -> Option<PathBuf> {
    let (is_signed, is_markdown) = (
        stated.card().signature().is_some(),
        stated.format() == Format::Markdown,
    );
    if named.is_dir() {
        (is_signed || !is_markdown).then(|| named.join(MARKDOWN_FILE))
    } else if is_markdown {
        // A pipe cannot be read twice.
        (is_signed && named.is_file()).then(|| named.to_owned())
    } else {
        Some(named.with_file_name(MARKDOWN_FILE))
            .filter(|twin| is_signed && named.ends_with(JSON_FILE) && twin.exists())
    }
}

fn check_markdown_file(path: &Path, stated: &StatedCard, report: &mut Report) {
    if !path.exists() && stated.card().signature().is_some() {
        return report.fail(
            Check::Signature,
            MARKDOWN_FILE,
            "it is missing; `depthscore render` writes it",
        );
    }
    if !path.exists() {
        return report.warn(
            Check::Markdown,
            MARKDOWN_FILE,
            "it is missing; `depthscore render` writes it",
        );
    }
    match card::read_text(path) {
        Ok(markdown) => verify::check_markdown_twin(stated, &markdown, report),
        Err(error) => report.fail(
            Check::Markdown,
            MARKDOWN_FILE,
            format!("it cannot be read: {error:#}"),
        ),
    }
}

/// Failures come last, where a terminal leaves them in view.
fn findings(report: &Report) -> String {
    let warnings = report
        .warnings
        .iter()
        .map(|finding| (style("warning").yellow(), finding));
    let failures = report
        .failures
        .iter()
        .map(|finding| (style("failed ").red(), finding));
    let lines: String = (warnings.chain(failures))
        .map(|(label, Finding { place, message, .. })| {
            format!(
                "{}  {}: {}\n",
                label.bold(),
                style(place).bold(),
                message.replace('\n', "\n       ")
            )
        })
        .collect();
    if lines.is_empty() {
        lines
    } else {
        lines + "\n"
    }
}

fn summary(verdict: &Verdict<'_>, card: &Card, snapshot: &Snapshot) -> String {
    let report = verdict.report;
    let mut lines = vec![format!(
        "Checked {} and {} {}",
        counted(report.citations, "citation", "citations"),
        counted(report.searches, "search", "searches"),
        source(report.source, &snapshot.subject().pin),
    )];
    if report.citations_without_quote > 0 {
        lines.push(format!(
            "{} no quote: only that the lines exist was checked.",
            counted(
                report.citations_without_quote,
                "citation has",
                "citations have"
            )
        ));
    }
    if let Some(reason) = &verdict.incomplete {
        lines.push(format!(
            "The card is {} and has no total: {}",
            style("incomplete").yellow().bold(),
            printable(reason)
        ));
    }
    lines.extend(
        verdict
            .signed
            .as_ref()
            .filter(|_| verdict.passed)
            .map(signed_by),
    );
    let (name, warnings) = (
        printable(&verdict.name),
        counted(report.warnings.len(), "warning", "warnings"),
    );
    lines.push(if verdict.passed {
        format!(
            "{} {name}, {}, with {warnings}.",
            style("Verified:").green().bold(),
            card.total()
        )
    } else {
        let failures = counted(report.failures.len(), "failure", "failures");
        format!(
            "{} {name} has {failures} and {warnings}.",
            style("Not verified:").red().bold()
        )
    });
    lines.join("\n") + "\n"
}

fn signed_by(signer: &Signer) -> String {
    let proof = match (&signer.key, signer.allowed) {
        (Some(key), true) => format!("with the allowed key {key}."),
        (Some(key), false) => {
            format!("with the key {key}. Only --allowed-signers can tell whose that is.")
        }
        (None, _) => "by its digest alone, which catches accidents and not forgers.".to_owned(),
    };
    format!(
        "Signed by {} at {}, {proof}",
        printable(&signer.reviewer),
        signer.signed_at
    )
}

fn source(check: SourceCheck, found: &Pin) -> String {
    match (check, found) {
        (SourceCheck::NotChecked, Pin::Commit(commit)) => {
            format!("at commit {commit:.12}. The card's content digest was not checked.")
        }
        (_, Pin::Commit(commit)) => format!("at commit {commit:.12}."),
        (SourceCheck::SameContent, _) => {
            "in a plain folder with the card's content digest. The commit was not checked."
                .to_owned()
        }
        _ => "in a plain folder. The commit was not checked.".to_owned(),
    }
}
