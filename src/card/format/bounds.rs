//! How much a card from a file may hold. Each of its parts costs the commands that read it some
//! work, so a limit on the file's size alone would not keep them quick.

use anyhow::ensure;
use serde_json::{Value, json};

use crate::card::{Card, Evidence, MAX_EVIDENCE};

const MAX_TEXT_KILOBYTES: usize = 128;
const MAX_ENTRIES: usize = 5_000;
const MAX_SEARCHES: usize = 500;
const MAX_PATHS_SEARCHED: usize = 200;

pub fn check(card: &Card) -> anyhow::Result<()> {
    let searches: Vec<_> = (card.evidence())
        .filter_map(|evidence| match evidence {
            Evidence::Search(search) => Some(search),
            Evidence::Lines(_) => None,
        })
        .collect();
    ensure!(
        card.evidence().count() <= MAX_ENTRIES && searches.len() <= MAX_SEARCHES,
        "it has more than {MAX_ENTRIES} pieces of evidence or {MAX_SEARCHES} searches; keep those that its ratings rest on"
    );
    ensure!(
        (searches.iter()).all(|search| search.scope.len() <= MAX_PATHS_SEARCHED),
        "a search names more than {MAX_PATHS_SEARCHED} paths; name their folders instead"
    );
    check_part("card", &json!(card))
}

fn check_part(name: &str, part: &Value) -> anyhow::Result<()> {
    match part {
        Value::String(text) => ensure!(
            text.len() <= MAX_TEXT_KILOBYTES << 10,
            "a text under \"{name}\" is longer than {MAX_TEXT_KILOBYTES} KB; shorten it"
        ),
        Value::Array(entries) => {
            let most = if name == "evidence" {
                MAX_EVIDENCE
            } else {
                MAX_ENTRIES
            };
            ensure!(
                entries.len() <= most,
                "a list of \"{name}\" has more than {most} entries; shorten it"
            );
            (entries.iter()).try_for_each(|entry| check_part(name, entry))?;
        }
        Value::Object(parts) => {
            (parts.iter()).try_for_each(|(name, part)| check_part(name, part))?
        }
        _ => {}
    }
    Ok(())
}
