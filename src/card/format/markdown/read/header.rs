//! What was rated, by whom, and with what.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::{Context, ensure};
use regex::Regex;
use strum::IntoEnumIterator;

use super::lines::{Kind as LineKind, Line};
use super::{Checks, Sections};
use crate::card::format::markdown::span::{Span, structure};
use crate::card::format::markdown::wording::{self, Trailer};
use crate::card::{Card, Closing, NotExamined, Profile, Provenance, Rater, Signature, State};
use crate::rubric::{Category, Kind, Presence, Surface};
use crate::snapshot::{Pin, Subject, slug};

const PROFILE: [&str; 5] = [
    "What it is",
    "Category",
    "Rated as",
    "Scored configuration",
    "Agent surface (default)",
];

static TITLE: LazyLock<Regex> = LazyLock::new(|| structure(&format!("^(?i:{}): ", wording::TITLE)));
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    structure(
        r"(?:· )?\*\*(?<label>State|Commit|Content digest|Reviewed|Rated as):\*\*|\*\*(?<first>Rated by|Incomplete|Caveat|Repo|What it is|Category|Scored configuration|Agent surface \(default\)):\*\*",
    )
});
static REPO: LazyLock<Regex> = LazyLock::new(|| {
    structure(&format!(
        r"^(?:{}|<?(?<url>[^ <>]+)>?)(?: \((?<subpath>CODE)\))?$",
        wording::NO_URL
    ))
});
static PIN: LazyLock<Regex> =
    LazyLock::new(|| structure(r"^(?<hex>CODE)(?: \((?<version>.+)\))?$"));
static SIGNED: LazyLock<Regex> =
    LazyLock::new(|| structure(r"^signed by (?<reviewer>.+) at (?<time>\S+)$"));
static UNREAD: LazyLock<Regex> = LazyLock::new(|| {
    structure(
        r"^\*\*(?<reason>.+)\*\* \((?<count>[0-9]+)\)(?:: (?<paths>CODE(?:, CODE)*)(?:, …)?)?$",
    )
});
static FACT: LazyLock<Regex> = LazyLock::new(|| structure(r"^\*\*(?<label>[^*]+):\*\* "));

pub fn check_is_card(text: &str) -> anyhow::Result<()> {
    ensure!(
        text.lines()
            .any(|line| TITLE.is_match(line.trim_start_matches(['#', ' ']))),
        "this is no scorecard: it is not a JSON object, and has no heading \"# {}: …\"; name a card \
         or an audit's folder",
        wording::TITLE
    );
    Ok(())
}

/// The header's `**Label:** value` pairs.
struct Fields<'a> {
    title: &'a Line,
    values: BTreeMap<&'a str, Option<(&'a Line, Span<'a>)>>,
}

impl<'a> Fields<'a> {
    fn of(title: &'a Line, lines: &'a [Line]) -> anyhow::Result<Self> {
        let mut values = BTreeMap::new();
        for line in lines {
            let span = line.entry()?;
            let labels: Vec<_> = LABEL.captures_iter(span.mask).collect();
            let starts: Vec<_> = labels
                .iter()
                .map(|label| label.get_match().start())
                .collect();
            if starts.first() != Some(&0) {
                return Err(line.expected("a field such as **Repo:**"));
            }
            let ends = starts.iter().skip(1).copied().chain([span.mask.len()]);
            for (label, end) in labels.iter().zip(ends) {
                let name = label
                    .name("label")
                    .or(label.name("first"))
                    .map_or("", |name| name.as_str());
                let value = span.slice(label.get_match().end()..end).trim();
                line.once(values.entry(name).or_default(), (line, value), name)?;
            }
        }
        Ok(Self { title, values })
    }

    fn optional(&self, label: &str) -> Option<(&'a Line, Span<'a>)> {
        self.values.get(label).copied().flatten()
    }

    fn required(&self, label: &str) -> anyhow::Result<(&'a Line, Span<'a>)> {
        self.optional(label).ok_or_else(|| {
            self.title
                .error(format!("the header below lacks **{label}:**; add it"))
        })
    }
}

/// A card with its header filled in, and nothing else yet.
pub fn read(lines: &[Line]) -> anyhow::Result<Card> {
    let (title, rest) = lines
        .split_first()
        .context("the title is not at the top; move it there")?;
    let name = title
        .span()
        .find(&TITLE)
        .filter(|_| title.kind == LineKind::Heading(1));
    let name = name.ok_or_else(|| title.expected(&format!("\"# {}: NAME\"", wording::TITLE)))?;
    let fields = Fields::of(title, rest)?;
    let (line, date) = fields.required("Reviewed")?;
    let has_profile = PROFILE.iter().any(|label| fields.optional(label).is_some());
    Ok(Card {
        subject: subject(name.rest().text(), &fields)?,
        scored_date: line.parse(date, "date such as 2026-10-05")?,
        provenance: Provenance {
            rater: fields
                .optional("Rated by")
                .map(rater)
                .transpose()?
                .unwrap_or_default(),
            state: fields
                .optional("State")
                .map(state)
                .transpose()?
                .unwrap_or_default(),
            caveat: fields.optional("Caveat").map(|(_, caveat)| caveat.text()),
            ..Provenance::default()
        },
        profile: has_profile.then(|| profile(&fields)).transpose()?,
        ratings: BTreeMap::new(),
        unrated: BTreeMap::new(),
        reaudit_log: Vec::new(),
        edits: Vec::new(),
        closing: Closing::default(),
    })
}

/// The header's one statement that follows from the details.
pub fn check_incomplete(lines: &[Line], card: &Card, checks: &mut Checks) -> anyhow::Result<()> {
    if let Some((title, rest)) = lines.split_first()
        && let Some((line, stated)) = Fields::of(title, rest)?.optional("Incomplete")
    {
        let actual = card.incomplete_reason();
        checks.compare(
            line,
            "state",
            &stated.text(),
            actual.as_deref().unwrap_or("a finished audit"),
        );
    }
    Ok(())
}

fn subject(name: String, fields: &Fields) -> anyhow::Result<Subject> {
    let (line, repo) = fields.required("Repo")?;
    let repo = repo
        .find(&REPO)
        .ok_or_else(|| line.error("**Repo:** is not followed by a URL; correct it"))?;
    let ((line, pin), kind): (_, fn(String) -> Pin) =
        match (fields.optional("Content digest"), fields.optional("Commit")) {
            (Some(digest), None) => (digest, Pin::ContentDigest),
            (Some((line, _)), Some(_)) => {
                return Err(line.error("a card has a commit or a content digest; remove one"));
            }
            (None, _) => (fields.required("Commit")?, Pin::Commit),
        };
    let pin = pin
        .find(&PIN)
        .ok_or_else(|| line.error("the commit is not in backticks; put it there"))?;
    Ok(Subject {
        id: slug(&name),
        name,
        repo_url: repo.get("url").map(Span::value),
        subpath: repo.get("subpath").map(Span::value),
        pin: kind(pin.group("hex").value()),
        version: pin.get("version").map(Span::text),
    })
}

fn rater((line, rater): (&Line, Span)) -> anyhow::Result<Rater> {
    if let Some(name) = rater.strip_prefix("the model ") {
        return Ok(Rater::Model { name: name.value() });
    }
    if let Some(name) = rater.strip_prefix("the outside agent ") {
        return Ok(Rater::Agent { name: name.value() });
    }
    match rater.raw {
        wording::OFFLINE_RULES => Ok(Rater::OfflineRules),
        wording::NOT_STATED => Ok(Rater::Unstated),
        _ => Err(line.expected("a rater such as \"the model `NAME`\" or \"not stated\"")),
    }
}

fn state((line, state): (&Line, Span)) -> anyhow::Result<State> {
    if let Some(reason) = state.strip_prefix("incomplete: ") {
        return Ok(State::Incomplete {
            reason: reason.text(),
        });
    }
    if let Some(signed) = state.find(&SIGNED) {
        return Ok(State::Signed(Signature {
            reviewer: signed.group("reviewer").text(),
            signed_at: line.parse(signed.group("time"), "time such as 2026-10-05T12:00:00Z")?,
            digest: String::new(),
            ssh: None,
        }));
    }
    match state.raw {
        wording::DRAFT | "draft" => Ok(State::Draft),
        wording::NOT_STATED => Ok(State::Unstated),
        _ => Err(line
            .expected("a state: \"draft\", \"incomplete: REASON\" or \"signed by NAME at TIME\"")),
    }
}

fn profile(fields: &Fields) -> anyhow::Result<Profile> {
    let (line, category) = fields.required("Category")?;
    let stated = slug(&category.text()).replace("-and-", "-");
    let category = Category::iter()
        .find(|known| slug(&known.to_string()) == stated)
        .ok_or_else(|| {
            let known: Vec<_> = Category::iter().map(|known| known.to_string()).collect();
            line.error(format!(
                "the category is unknown; use one of {}",
                known.join(", ")
            ))
        })?;
    let kind = fields.optional("Rated as").map(|(line, kind)| {
        let known = [Kind::Agent, Kind::Framework, Kind::ToolServer]
            .into_iter()
            .find(|known| known.to_string() == kind.raw);
        known.ok_or_else(|| {
            line.error("**Rated as:** is unknown; use agent, framework or tool server")
        })
    });
    Ok(Profile {
        kind: kind.transpose()?,
        description: fields.required("What it is")?.1.text(),
        category,
        configuration: fields.required("Scored configuration")?.1.text(),
        surface: surface(fields.required("Agent surface (default)")?)?,
    })
}

fn surface((line, surface): (&Line, Span)) -> anyhow::Result<Surface> {
    let mut entries = surface.split(" · ");
    let mut next = |name: &str| -> anyhow::Result<Presence> {
        let presence = entries.next().and_then(|entry| entry.strip_prefix(name));
        let presence = presence.ok_or_else(|| {
            line.error(format!("the surface lacks \"{name}\" in its place; add it"))
        })?;
        line.parse(presence.trim(), "yes, no or opt-in")
    };
    let surface = Surface {
        code_execution: next("code execution")?,
        filesystem_write: next("filesystem write")?,
        network_egress: next("network egress")?,
        external_credentials: next("external credentials")?,
        persistent_memory: next("persistent memory")?,
        untrusted_input: next("untrusted input")?,
        third_party_extensions: next("third party extensions")?,
        sub_agents: next("sub agents")?,
        external_communication: next("external communication")?,
    };
    match entries.next() {
        None => Ok(surface),
        Some(_) => Err(line.error("the surface has more than its nine entries; remove the rest")),
    }
}

/// The last two sections and the closing comment, which only our own cards have.
pub fn read_about(
    sections: &Sections,
    trailer: Option<Trailer>,
    card: &mut Card,
    checks: &mut Checks,
) -> anyhow::Result<()> {
    let lines_of = |title| {
        sections
            .optional(title)
            .into_iter()
            .flat_map(|section| section.lines)
    };
    let provenance = &mut card.provenance;
    for line in
        lines_of(wording::NOT_EXAMINED).filter(|line| line.span().raw != wording::NONE_RECORDED)
    {
        provenance.not_examined.push(not_examined(line)?);
    }
    let mut signed_digest = None;
    for line in lines_of(wording::ABOUT) {
        let unknown = || line.expected("the method, a version or a digest");
        let fact = line.entry()?.find(&FACT).ok_or_else(unknown)?;
        let label = fact.group("label").raw;
        let slot = match label {
            "Method" => {
                checks.compare(line, "method", fact.rest().raw, wording::METHOD);
                continue;
            }
            "depthscore version" => &mut provenance.tool_version,
            "Rubric digest" => &mut provenance.rubric_digest,
            "Prompts digest" => &mut provenance.prompts_digest,
            "Signed digest" if matches!(provenance.state, State::Signed(_)) => &mut signed_digest,
            _ => return Err(unknown()),
        };
        line.once(slot, fact.rest().value(), label)?;
    }
    let mut ssh = None;
    if let Some(trailer) = trailer {
        (card.subject.id, ssh) = (trailer.id, trailer.ssh_signature);
        provenance.samples = trailer.samples;
    }
    if let State::Signed(signature) = &mut provenance.state {
        signature.digest = signed_digest
            .context("the card says that it is signed, but has no **Signed digest:**; sign it again, or set its state to draft")?;
        signature.ssh = ssh;
    }
    Ok(())
}

fn not_examined(line: &Line) -> anyhow::Result<NotExamined> {
    let found = line
        .entry()?
        .find(&UNREAD)
        .ok_or_else(|| line.expected("\"**REASON** (COUNT): `PATH`\""))?;
    Ok(NotExamined {
        reason: found.group("reason").text(),
        count: line.parse(found.group("count"), "count")?,
        paths: found
            .get("paths")
            .into_iter()
            .flat_map(|paths| paths.split(", "))
            .map(Span::value)
            .collect(),
    })
}
