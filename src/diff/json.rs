//! A comparison as JSON, which is a promise to scripts.

use serde::Serialize;
use serde_json::{Value, json};

use super::{Comparison, Standpoint, Why};
use crate::rubric::{CapId, Grade, Param};
use crate::score::{Availability, Points, Tenths};
use crate::since::moves::Move;

const JSON_VERSION: u32 = 1;

pub fn to_json(comparison: &Comparison) -> Value {
    let standpoint = |it: &Standpoint| {
        let total = it.total.complete();
        json!({
            "name": it.name, "pin": it.pin, "rater": it.rater, "state": it.state,
            "total": total.map(Tenths::as_f64), "band": total.map(Tenths::band),
        })
    };
    let criteria = comparison.criteria.iter().map(|it| {
        json!({
            "id": it.id,
            "title": it.id.title(),
            "before": it.before.map(Points::as_f64),
            "after": it.after.map(Points::as_f64),
            "moves": it.moves.iter().map(|(moved, why)| MoveJson::of(*moved, *why)).collect::<Vec<_>>(),
            "changes": it.changes,
        })
    });
    json!({
        "format": "depthscore-diff",
        "version": JSON_VERSION,
        "before": standpoint(&comparison.before),
        "after": standpoint(&comparison.after),
        "dropped": comparison.has_drop(),
        "criteria": criteria.collect::<Vec<_>>(),
        "notes": comparison.notes,
    })
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum MoveJson {
    Level {
        opt_in: bool,
        parameter: Param,
        from: Grade,
        to: Grade,
        why: Why,
    },
    Cap {
        opt_in: bool,
        cap: CapId,
        added: bool,
        why: Why,
    },
    OptIn {
        added: bool,
        why: Why,
    },
}

impl MoveJson {
    fn of(moved: Move, why: Why) -> Self {
        let opt_in = |availability| availability == Availability::OptIn;
        match moved {
            Move::Level {
                availability,
                param,
                from,
                to,
            } => Self::Level {
                opt_in: opt_in(availability),
                parameter: param,
                from,
                to,
                why,
            },
            Move::Cap {
                availability,
                cap,
                added,
            } => Self::Cap {
                opt_in: opt_in(availability),
                cap,
                added,
                why,
            },
            Move::OptIn { added } => Self::OptIn { added, why },
        }
    }
}
