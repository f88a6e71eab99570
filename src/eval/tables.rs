//! An eval's results as tables of text, which the terminal and the page both show.

use serde::Serialize;

use super::metric::Metric;
use super::pairing::Effort;
use super::results::{Against, Figure, Figures, Results};
use crate::text::counted;

#[derive(Serialize)]
pub struct Table {
    pub title: String,
    pub header: Vec<String>,
    /// The first cell of each names it, and the others are figures.
    pub rows: Vec<Vec<String>>,
}

impl Results {
    pub fn headline(&self) -> String {
        let counts = self.entries;
        let mut line = format!(
            "Compared {} of {}",
            counts.compared,
            counted(counts.total, "entry", "entries")
        );
        if counts.compared < counts.total {
            line += &format!(
                ": {} incomplete, {} without a card",
                counts.incomplete, counts.missing
            );
        }
        line + "."
    }

    pub fn tables(&self) -> Vec<Table> {
        if self.entries.compared == 0 {
            return Vec::new();
        }
        let tables = [
            self.overall_table(),
            self.criteria_table(),
            self.repositories_table(),
        ]
        .into_iter();
        tables
            .chain(self.median_effort.as_ref().map(effort_table))
            .chain(self.against.as_ref().map(against_table))
            .collect()
    }

    fn overall_table(&self) -> Table {
        let groups: Vec<_> = self
            .by_source
            .iter()
            .filter(|_| self.by_source.len() > 1)
            .collect();
        let mut header = texts(["", "Ours", "95% interval", "Guessing"]);
        header.extend(
            groups
                .iter()
                .map(|(closeness, group)| format!("{closeness} ({})", group.repositories)),
        );
        let row = |(&metric, figure): (&Metric, &Figure)| {
            let mut row = vec![
                metric.to_string(),
                metric.shown(figure.value),
                interval(metric, figure.interval),
                metric.shown(figure.baseline),
            ];
            row.extend(groups.iter().map(|(_, group)| ours(&group.figures, metric)));
            row
        };
        let sources: Vec<_> = self.by_source.keys().map(ToString::to_string).collect();
        Table {
            title: format!("Overall, on {} source", sources.join(" and ")),
            header,
            rows: self.overall.iter().map(row).collect(),
        }
    }

    fn criteria_table(&self) -> Table {
        let rows = self.by_criterion.iter().map(|(id, figures)| {
            let shown = [Metric::WithinOne, Metric::WeightedKappa, Metric::Bias]
                .map(|metric| ours(figures, metric));
            [format!("{id} {}", id.title())]
                .into_iter()
                .chain(equal_levels(figures))
                .chain(shown)
                .collect()
        });
        Table {
            title: "By criterion".into(),
            header: texts(["", "Equal", "Guessing", "Within one", "Kappa", "Bias"]),
            rows: rows.collect(),
        }
    }

    fn repositories_table(&self) -> Table {
        let rows = self.repositories.iter().filter_map(|repository| {
            let figures = repository.figures.as_ref()?;
            let totals =
                [repository.gold_total, repository.total?].map(|total| format!("{total:.1}"));
            let names = [repository.name.clone(), repository.source.to_string()];
            Some(
                names
                    .into_iter()
                    .chain(totals)
                    .chain(equal_levels(figures))
                    .chain([ours(figures, Metric::WithinOne)])
                    .collect(),
            )
        });
        Table {
            title: "By repository".into(),
            header: texts([
                "",
                "Source",
                "Gold",
                "Ours",
                "Equal",
                "Guessing",
                "Within one",
            ]),
            rows: rows.collect(),
        }
    }
}

fn effort_table(effort: &Effort) -> Table {
    let counts = [
        effort.requests,
        effort.input_tokens,
        effort.uncached_input_tokens,
        effort.output_tokens,
        effort.refusals,
    ];
    let mut row = vec!["Median".to_owned()];
    row.extend(counts.map(|count| indicatif::HumanFloatCount(count).to_string()));
    row.push(if effort.cost_usd > 0.0 {
        format!("${:.2}", effort.cost_usd)
    } else {
        "-".to_owned()
    });
    row.push(format!("{:.1} s", effort.seconds));
    Table {
        title: "Effort of an audit".into(),
        header: texts([
            "",
            "Requests",
            "Tokens in",
            "Uncached",
            "Tokens out",
            "Refused",
            "Cost",
            "Time",
        ]),
        rows: vec![row],
    }
}

fn against_table(against: &Against) -> Table {
    let rows = against.figures.iter().map(|(&metric, figure)| {
        let shown =
            [figure.this_run, figure.other_run, figure.difference].map(|value| metric.shown(value));
        [metric.to_string()]
            .into_iter()
            .chain(shown)
            .chain([interval(metric, figure.interval)])
            .collect()
    });
    Table {
        title: format!(
            "Against the other run, on {}",
            counted(against.repositories, "repository", "repositories")
        ),
        header: texts(["", "This run", "Other run", "Difference", "95% interval"]),
        rows: rows.collect(),
    }
}

fn ours(figures: &Figures, metric: Metric) -> String {
    metric.shown(figures.get(&metric).and_then(|figure| figure.value))
}

fn equal_levels(figures: &Figures) -> [String; 2] {
    let metric = Metric::ExactAgreement;
    [
        ours(figures, metric),
        metric.shown(figures.get(&metric).and_then(|figure| figure.baseline)),
    ]
}

fn interval(metric: Metric, interval: Option<[f64; 2]>) -> String {
    interval.map_or("-".to_owned(), |ends| {
        ends.map(|end| metric.shown(Some(end))).join(" to ")
    })
}

fn texts<const N: usize>(words: [&str; N]) -> Vec<String> {
    words.map(str::to_owned).into()
}
