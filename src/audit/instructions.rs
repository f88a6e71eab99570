//! The card's sentence on whether the target tells its reviewers how to rate it.

use crate::survey::Survey;
use crate::text::counted;

const PLACES_NAMED: usize = 5;
const NO_INSTRUCTIONS: &str =
    "A scan for text that tells reviewers how to rate the project found none.";
const INSTRUCTIONS: &str = "Text that tells reviewers how to rate the project was found in";

pub fn is_sentence(limitation: &str) -> bool {
    limitation == NO_INSTRUCTIONS || limitation.starts_with(INSTRUCTIONS)
}

pub fn sentence(survey: &Survey) -> String {
    let found = survey.reviewer_instructions();
    if found.is_empty() {
        return NO_INSTRUCTIONS.to_owned();
    }
    let places: Vec<_> = found
        .iter()
        .take(PLACES_NAMED)
        .map(|place| format!("{}:{}", place.file, place.line))
        .collect();
    format!(
        "{INSTRUCTIONS} {}, and treated as data: {}.",
        counted(found.len(), "place", "places"),
        places.join(", ")
    )
}
