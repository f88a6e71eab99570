use std::fs;
use std::path::Path;

use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, context};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use strum::IntoEnumIterator;
use tempfile::TempDir;

use super::*;

fn built_in() -> Rubric {
    Rubric::built_in().unwrap()
}

/// The built-in rubric in a folder, with each file as `save` returns it.
fn copy(save: impl Fn(&str, &str) -> String) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (path, text) in built_in().assets().under("") {
        let file = folder.path().join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, save(path, text)).unwrap();
    }
    folder
}

fn edited(file: &str, edit: impl Fn(&str) -> String) -> TempDir {
    copy(|path, text| {
        if path == file {
            edit(text)
        } else {
            text.to_owned()
        }
    })
}

fn replaced(file: &str, old: &str, new: &str) -> TempDir {
    edited(file, |text| {
        assert!(text.contains(old), "{file} lacks {old}");
        text.replacen(old, new, 1)
    })
}

#[track_caller]
fn assert_refused(folder: &TempDir, fragments: &[&str]) {
    let error = Rubric::load(folder.path()).unwrap_err().to_string();
    assert!(error.contains(folder.path().to_str().unwrap()), "{error}");
    for fragment in fragments {
        assert!(error.contains(fragment), "{error:?} lacks {fragment:?}");
    }
}

#[test]
fn every_cap_is_found_by_its_id() {
    let rubric = built_in();
    for id in CapId::iter() {
        assert_eq!(rubric.cap(id).id, id);
    }
}

#[test]
fn no_two_rungs_of_a_ladder_read_alike() {
    let rubric = built_in();
    for id in CriterionId::ALL {
        for param in Param::ALL {
            let ladder = rubric.ladder(id, param, Kind::ToolServer);
            let rungs = std::collections::BTreeSet::from(Level::ALL.map(|at| ladder.rung(at)));
            assert_eq!(rungs.len(), 5, "{id} {param}");
        }
    }
}

#[test]
fn a_tool_server_differs_in_strength_and_absence_of_three_criteria() {
    let rubric = built_in();
    for id in CriterionId::ALL {
        let [agent, framework, server] =
            [Kind::Agent, Kind::Framework, Kind::ToolServer].map(|kind| rubric.brief(id, kind));
        let special = [CriterionId::C2, CriterionId::C5, CriterionId::C10].contains(&id);
        assert_eq!(agent.ladders, framework.ladders);
        for param in Param::ALL {
            let differs = agent.ladders[param] != server.ladders[param];
            assert_eq!(differs, special && param == Param::S, "{id} {param}");
        }
        assert!(agent.absent.is_some());
        assert_eq!(server.absent.is_none(), special, "{id}");
    }
}

#[test]
fn a_copy_saved_on_windows_has_the_built_in_digest() {
    let folder = copy(|_, text| format!("\u{feff}{}", text.replace('\n', "\r\n")));
    let rubric = Rubric::load(folder.path()).unwrap();
    assert_eq!(rubric.digest(), built_in().digest());
}

#[test]
fn new_wording_is_used_and_changes_the_digest() {
    let folder = replaced("criteria/C7.toml", "Versions are pinned", "Locked");
    let rubric = Rubric::load(folder.path()).unwrap();
    let ladder = rubric.ladder(CriterionId::C7, Param::S, Kind::Agent);
    assert_eq!(ladder.rung(Level::L2), "Locked");
    assert_ne!(rubric.digest(), built_in().digest());
}

#[test]
fn other_figures_are_refused() {
    for (file, old, new, reason) in [
        (
            "method.toml",
            "weight = 0.30",
            "weight = 0.4",
            "weight of S is 0.4 and must be 0.3",
        ),
        (
            "method.toml",
            "weight = 0.20",
            "weight = nan",
            "weight of D is NaN",
        ),
        (
            "method.toml",
            "ceiling = 0.50",
            "ceiling = 1",
            "ceiling of G1 is 1 and must be 0.5",
        ),
        (
            "criteria/C4.toml",
            "= 0.25",
            "= 0.3",
            "ceiling of C4-HOSTROOT is 0.3",
        ),
        (
            "method.toml",
            "floor = 8.5",
            "floor = 9",
            "Hardened from 8.5",
        ),
        ("method.toml", "\"Strong\"", "\"Good\"", "Strong from 7.0"),
    ] {
        assert_refused(&replaced(file, old, new), &[file, reason, "comparable"]);
    }
}

#[test]
fn a_missing_or_misspelt_rung_is_refused_with_its_place() {
    let rung = "L2 = \"Versions are pinned\"";
    for (new, reason) in [
        ("", "missing field `L2`"),
        ("L2 = \" \"", "empty"),
        ("L5 = \"More\"", "unknown field `L5`"),
    ] {
        let folder = replaced("criteria/C7.toml", rung, new);
        assert_refused(&folder, &["C7.toml:1", reason]);
    }
}

#[test]
fn a_missing_repeated_or_misplaced_cap_is_refused() {
    let without = edited("criteria/C4.toml", |text| {
        text.split("[[caps]]").next().unwrap().to_owned()
    });
    assert_refused(&without, &["C4.toml", "C4-HOSTROOT is missing"]);
    for (file, old, new, reason) in [
        (
            "method.toml",
            "id = \"G2\"",
            "id = \"G1\"",
            "G1 stands 2 times",
        ),
        (
            "criteria/C4.toml",
            "C4-HOSTROOT",
            "G2",
            "G2 belongs in method.toml",
        ),
        (
            "criteria/C4.toml",
            "C4-HOSTROOT",
            "C4-NEW",
            "unknown variant",
        ),
    ] {
        assert_refused(&replaced(file, old, new), &[file, reason]);
    }
}

#[test]
fn a_missing_or_surplus_criterion_is_refused() {
    let folder = copy(|_, text| text.to_owned());
    let file = |name| folder.path().join("criteria").join(name);
    fs::copy(file("C9.toml"), file("C11.toml")).unwrap();
    assert_refused(&folder, &["C11.toml", "fixed"]);
    fs::remove_file(file("C9.toml")).unwrap();
    assert_refused(&folder, &["C9.toml is missing"]);
}

#[test]
fn server_ladders_stand_where_the_method_has_them() {
    let start = "[server_strength]";
    let rubric = built_in();
    let c10 = rubric.assets().get("criteria/C10.toml").unwrap();
    let (rest, rungs) = c10.split_once(start).unwrap();
    let without = edited("criteria/C10.toml", |_| rest.to_owned());
    assert_refused(&without, &["C10.toml", "[server_strength] is missing"]);
    let surplus = edited("criteria/C9.toml", |text| format!("{text}{start}{rungs}"));
    assert_refused(&surplus, &["C9.toml", "remove it"]);
}

#[test]
fn a_newer_format_is_refused_before_its_new_keys() {
    let folder = replaced("method.toml", "version = 1", "version = 2\nnovelty = true");
    assert_refused(&folder, &["format version 2", "upgrade"]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_file_is_named_or_leaves_a_whole_rubric(
        file in prop::sample::select(vec!["method.toml", "criteria/C2.toml", "criteria/C7.toml"]),
        at: prop::sample::Index,
        removed in 0..200usize,
        inserted in "[\\[\\]\"=\né ]{0,3}",
    ) {
        let folder = edited(file, |text| {
            let mut chars: Vec<char> = text.chars().collect();
            let start = at.index(chars.len());
            chars.splice(start..chars.len().min(start + removed), inserted.chars());
            chars.into_iter().collect()
        });
        match Rubric::load(folder.path()) {
            Ok(rubric) => prop_assert!(CapId::iter().all(|id| rubric.cap(id).id == id)),
            Err(error) => prop_assert!(error.to_string().contains(file), "{error}"),
        }
    }
}

fn reference_page(rubric: &Rubric) -> String {
    let briefs = |kind| CriterionId::ALL.map(|id| rubric.brief(id, kind));
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.set_syntax(
        minijinja::syntax::SyntaxConfig::builder()
            .trim_blocks(true)
            .build()
            .unwrap(),
    );
    templates.add_filter("hundredths", |figure: f64| format!("{figure:.2}"));
    let data = context! {
        method => Serde(rubric.method()),
        criteria => Serde(briefs(Kind::Agent)),
        for_servers => Serde(briefs(Kind::ToolServer)),
    };
    templates
        .render_str(include_str!("page.md.j2"), data)
        .unwrap()
}

#[test]
fn the_reference_page_follows_the_data() {
    let page = reference_page(&built_in());
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/rubric.md");
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(&path, &page).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap().replace("\r\n", "\n") == page,
        "docs/rubric.md is out of date; run INSTA_UPDATE=always cargo test --lib rubric"
    );
}
