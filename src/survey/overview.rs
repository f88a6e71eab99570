//! What a project is made of, at a glance.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use serde::Serialize;

use super::Lead;
use super::candidate::Candidate;
use super::signal::Settings;
use crate::snapshot::{Snapshot, SourceFile, View};
use crate::source::Content;
use crate::text::{clipped, one_line};

const MAX_MANIFESTS: usize = 20;
const MAX_DESCRIPTION_CHARS: usize = 240;
const INTRO_CHARS: usize = 1200;
const MAX_TITLE_WORDS: usize = 8;
const README_CHARS: usize = 20_000;

#[derive(Debug, Serialize)]
pub struct Overview<'a> {
    #[serde(flatten)]
    pub summary: &'a Summary,
    /// Agent frameworks and SDKs that shipped code imports.
    pub libraries: Vec<&'a str>,
    /// Nearest to the top first.
    pub manifests: Vec<&'a str>,
    pub entry_points: Vec<&'a Lead>,
}

#[derive(Debug, Serialize)]
pub struct Summary {
    /// The project's own words, from a manifest or its README, redacted.
    pub description: Option<String>,
    /// How the README opens, without its markup.
    #[serde(skip)]
    pub intro: String,
    /// The start of the README as it is written, redacted.
    #[serde(skip)]
    pub readme: String,
    /// What it calls itself: its package's name and its README's title.
    #[serde(skip)]
    pub names: Vec<String>,
    /// Of the shipped code, most lines first.
    pub languages: Vec<LanguageShare>,
}

#[derive(Debug, Serialize)]
pub struct LanguageShare {
    pub name: String,
    pub files: usize,
    pub lines: usize,
    /// Whether there is a parser for it. Other languages are only searched, line by line.
    pub parsed: bool,
}

impl Summary {
    pub(super) fn of(snapshot: &Snapshot, files: &[Candidate<'_>]) -> Self {
        let readme = readme(snapshot).map_or("", |file| file.text(View::Redacted));
        let readme = clipped(readme, README_CHARS).replace("&nbsp;", " ");
        let paragraphs = paragraphs(&readme);
        let title = (paragraphs.first()).filter(|it| it.split(' ').count() <= MAX_TITLE_WORDS);
        let names = [manifest_field(snapshot, "name"), title.cloned()];
        let is_sentence = |paragraph: &&String| {
            paragraph.split(' ').count() >= 6 && !paragraph.contains(['|', '·', '•'])
        };
        let description = manifest_field(snapshot, "description")
            .or_else(|| paragraphs.iter().find(is_sentence).cloned())
            .map(|text| clipped(&one_line(&text), MAX_DESCRIPTION_CHARS).into_owned());
        Self {
            description,
            intro: clipped(&paragraphs.join("\n"), INTRO_CHARS).into_owned(),
            readme,
            names: names.iter().flatten().map(|name| one_line(name)).collect(),
            languages: languages(files),
        }
    }
}

pub(super) fn manifests<'s>(files: &[Candidate<'s>], settings: &Settings) -> Vec<&'s str> {
    let mut paths: Vec<_> = (files.iter())
        .filter(|file| !file.is_upkeep && settings.manifests.is_match(file.relative))
        .map(|file| file.source.path())
        .collect();
    paths.sort_by_key(|path| path.matches('/').count());
    paths.truncate(MAX_MANIFESTS);
    paths
}

fn languages(files: &[Candidate<'_>]) -> Vec<LanguageShare> {
    let mut shares = BTreeMap::new();
    for file in files {
        let (name, parsed) = match file.content {
            Content::Code(language) => (language.to_string(), true),
            Content::OtherCode(name) => (name.to_owned(), false),
            _ => continue,
        };
        let share = shares.entry(name.clone()).or_insert(LanguageShare {
            name,
            files: 0,
            lines: 0,
            parsed,
        });
        share.files += 1;
        share.lines += file.source.line_count();
    }
    let mut shares: Vec<_> = shares.into_values().collect();
    shares.sort_by_key(|share| Reverse(share.lines));
    shares
}

fn top_file<'s>(snapshot: &'s Snapshot, name: &str) -> Option<&'s SourceFile> {
    (snapshot.rated_files()).find(|file| snapshot.relative(file.path()).eq_ignore_ascii_case(name))
}

fn readme(snapshot: &Snapshot) -> Option<&SourceFile> {
    ["README.md", "README.rst", "README.txt", "README"]
        .iter()
        .find_map(|name| top_file(snapshot, name))
}

fn manifest_field(snapshot: &Snapshot, key: &str) -> Option<String> {
    let text = |name| top_file(snapshot, name)?.as_document(View::Redacted);
    let toml = |name| toml::from_str::<serde_json::Value>(text(name)?).ok();
    let json = |name| serde_json::from_str::<serde_json::Value>(text(name)?).ok();
    [
        toml("pyproject.toml"),
        toml("Cargo.toml"),
        json("package.json"),
    ]
    .into_iter()
    .flatten()
    .find_map(|manifest| {
        let value = ["/project", "/tool/poetry", "/package", ""]
            .iter()
            .find_map(|table| manifest.pointer(table)?.get(key)?.as_str())?;
        (!value.trim().is_empty()).then(|| value.to_owned())
    })
}

/// The words of each heading and paragraph, in HTML too, leaving out code blocks and badges.
fn paragraphs(readme: &str) -> Vec<String> {
    let mut paragraphs = Vec::new();
    let mut current = String::new();
    let (mut hidden, mut in_tag) = (0_usize, false);
    for event in Parser::new(readme) {
        match event {
            Event::Start(Tag::Image { .. } | Tag::CodeBlock(_)) => hidden += 1,
            Event::End(TagEnd::Image | TagEnd::CodeBlock) => hidden = hidden.saturating_sub(1),
            Event::Text(words) | Event::Code(words) if hidden == 0 => current += &words,
            Event::Html(html) => current.extend(html.chars().filter(|&c| {
                let was_in_tag = in_tag;
                in_tag = c == '<' || (in_tag && c != '>');
                !in_tag && !was_in_tag
            })),
            Event::SoftBreak | Event::HardBreak | Event::InlineHtml(_) => current.push(' '),
            Event::End(
                TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item | TagEnd::HtmlBlock,
            ) => {
                paragraphs.push(one_line(&std::mem::take(&mut current)));
            }
            _ => {}
        }
    }
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs
}
