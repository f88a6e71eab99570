//! What was rated, by whom, and with what.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::json;

use super::{bullets, section};
use crate::card::format::markdown::escape::{BRACKETS, LINE, code, is_unshowable, prose};
use crate::card::format::markdown::wording::{self, Trailer};
use crate::card::format::{VERSION, pattern};
use crate::card::{Card, NotExamined, Profile, Rater, Signature, State};
use crate::snapshot::Pin;
use crate::text::escaped_json;

static PLAIN_URL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^https?://[A-Za-z0-9]+(?:[./:_-][A-Za-z0-9]+|[./-])*$"));

pub fn top(card: &Card) -> Vec<String> {
    let mut facts = vec![subject(card)];
    facts.extend(card.profile.iter().flat_map(profile));
    vec![
        format!("# {}: {}", wording::TITLE, prose(&card.subject.name, LINE)),
        standing(card),
        facts.join("\n"),
    ]
}

fn standing(card: &Card) -> String {
    let provenance = &card.provenance;
    let rater = match &provenance.rater {
        Rater::Model { name } => format!("the model {}", code(name, LINE)),
        Rater::Agent { name } => format!("the outside agent {}", code(name, LINE)),
        Rater::OfflineRules => wording::OFFLINE_RULES.to_owned(),
        Rater::Unstated => wording::NOT_STATED.to_owned(),
    };
    let state = match &provenance.state {
        State::Incomplete { reason } => format!("incomplete: {}", prose(reason, LINE)),
        State::Draft => wording::DRAFT.to_owned(),
        State::Signed(Signature {
            reviewer,
            signed_at,
            ..
        }) => {
            format!("signed by {} at {signed_at}", prose(reviewer, LINE))
        }
        State::Unstated => wording::NOT_STATED.to_owned(),
    };
    let mut lines = vec![format!("> **Rated by:** {rater} · **State:** {state}")];
    // A card that lacks a rating is incomplete, whatever its state says.
    if !matches!(provenance.state, State::Incomplete { .. }) {
        lines.extend(
            card.incomplete_reason()
                .map(|reason| format!("> **Incomplete:** {reason}")),
        );
    }
    lines.extend(
        provenance
            .caveat
            .iter()
            .map(|caveat| format!("> **Caveat:** {}", prose(caveat, LINE))),
    );
    lines.join("\n>\n")
}

fn subject(card: &Card) -> String {
    let subject = &card.subject;
    let repo = match &subject.repo_url {
        Some(url) if PLAIN_URL.is_match(url) => url.clone(),
        Some(url) => code(url, LINE),
        None => wording::NO_URL.to_owned(),
    };
    let subpath = subject
        .subpath
        .as_ref()
        .map(|path| format!(" ({})", code(path, LINE)));
    let pin = match subject.pin {
        Pin::Commit(_) => "Commit",
        Pin::ContentDigest(_) => "Content digest",
    };
    let version = subject
        .version
        .as_ref()
        .map(|version| format!(" ({})", prose(version, BRACKETS)));
    format!(
        "**Repo:** {repo}{} · **{pin}:** {}{} · **Reviewed:** {}",
        subpath.unwrap_or_default(),
        code(subject.pin.hex(), LINE),
        version.unwrap_or_default(),
        card.scored_date
    )
}

fn profile(profile: &Profile) -> [String; 4] {
    let kind = profile.kind.map(|kind| format!(" · **Rated as:** {kind}"));
    let surface = profile
        .surface
        .entries()
        .map(|(name, presence)| format!("{name} {presence}"));
    [
        format!("**What it is:** {}", prose(&profile.description, LINE)),
        format!(
            "**Category:** {}{}",
            profile.category,
            kind.unwrap_or_default()
        ),
        format!(
            "**Scored configuration:** {}",
            prose(&profile.configuration, LINE)
        ),
        format!("**Agent surface (default):** {}", surface.join(" · ")),
    ]
}

pub fn about(card: &Card) -> Vec<String> {
    let provenance = &card.provenance;
    let signature = match &provenance.state {
        State::Signed(signature) => Some(signature),
        _ => None,
    };
    let facts = [
        ("depthscore version", provenance.tool_version.as_ref()),
        ("Rubric digest", provenance.rubric_digest.as_ref()),
        ("Prompts digest", provenance.prompts_digest.as_ref()),
        (
            "Signed digest",
            signature.map(|signature| &signature.digest),
        ),
    ];
    let facts = facts
        .into_iter()
        .filter_map(|(label, value)| Some(format!("**{label}:** {}", code(value?, LINE))));
    let method = format!("**Method:** {}", wording::METHOD);
    let trailer = json!(Trailer {
        version: VERSION,
        id: card.subject.id.clone(),
        samples: card.provenance.samples.clone(),
        ssh_signature: signature.and_then(|signature| signature.ssh.clone()),
    });
    let trailer = escaped_json(&trailer.to_string(), |c| {
        matches!(c, '<' | '>') || is_unshowable(c)
    });
    vec![
        section(
            wording::NOT_EXAMINED,
            bullets(provenance.not_examined.iter().map(not_examined)),
            &format!("- {}", wording::NONE_RECORDED),
        ),
        section(
            wording::ABOUT,
            bullets([method].into_iter().chain(facts)),
            "",
        ),
        format!("{}{trailer} -->", wording::TRAILER_START),
    ]
}

fn not_examined(
    NotExamined {
        reason,
        count,
        paths,
    }: &NotExamined,
) -> String {
    let label = format!("**{}** ({count})", prose(reason, LINE));
    if paths.is_empty() {
        return label;
    }
    let more = if *count > paths.len() { ", …" } else { "" };
    let paths: Vec<_> = paths.iter().map(|path| code(path, LINE)).collect();
    format!("{label}: {}{more}", paths.join(", "))
}
