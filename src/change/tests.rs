use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const GATE: &str = "def gate(call):\n    if call.is_risky:\n        ask(call)\n    return call\n";
const RUN: &str = "def run(command):\n    checked = gate(command)\n    return execute(checked)\n";

/// Where a line of the first old file is now, and whether its function is the same.
fn follow(old: &[(&str, &str)], line: usize, new: &[(&str, &str)]) -> (Option<String>, bool) {
    let was = Spot::new(old[0].0, line, line).unwrap();
    let (old, new) = (Snapshot::of(old), Snapshot::of(new));
    let followed = Change::between(&old, &new).follow(&was);
    (followed.now.map(|now| now.to_string()), followed.is_intact)
}

fn intact(at: &str) -> (Option<String>, bool) {
    (Some(at.to_owned()), true)
}

#[test]
fn comments_blank_lines_and_line_endings_are_no_change() {
    let new = "# Gates.\n\ndef gate(call):\n    \"\"\"Asks.\"\"\"\n    if call.is_risky:\n\n        ask(call)\n    return call\n";
    let new = new.replace('\n', "\r\n");
    assert_eq!(
        follow(&[("a.py", GATE)], 3, &[("a.py", &new)]),
        intact("a.py:7")
    );
}

#[test]
fn a_change_anywhere_in_the_function_counts() {
    for new in [
        GATE.replace("call.is_risky", "False"),
        format!("{GATE}    log(call)\n"),
        format!("@skip\n{GATE}"),
    ] {
        let (now, is_intact) = follow(&[("a.py", GATE)], 3, &[("a.py", &new)]);
        assert!(now.is_some() && !is_intact, "{new}");
    }
    let beside = format!("{GATE}\n{RUN}");
    assert_eq!(
        follow(&[("a.py", GATE)], 3, &[("a.py", &beside)]),
        intact("a.py:3")
    );
}

#[test]
fn a_function_is_followed_within_its_file_and_into_another() {
    let (old, swapped) = (format!("{GATE}{RUN}"), format!("{RUN}{GATE}"));
    assert_eq!(
        follow(&[("a.py", &old)], 3, &[("a.py", &swapped)]),
        intact("a.py:6")
    );
    assert_eq!(
        follow(&[("a.py", &old)], 6, &[("a.py", &swapped)]),
        intact("a.py:2")
    );
    assert_eq!(
        follow(&[("a.py", &old)], 3, &[("a.py", RUN), ("b.py", GATE)]),
        intact("b.py:3")
    );
}

#[test]
fn a_copy_does_not_stand_in_for_code_that_changed() {
    let open = GATE.replace("ask(call)", "pass");
    assert_eq!(
        follow(&[("a.py", GATE)], 3, &[("a.py", &open), ("old.py", GATE)]),
        (None, false)
    );
    let (old, new) = (
        "sandbox:\n  enabled: true\ncache:\n  size: 1\n",
        "sandbox:\n  enabled: false\ncache:\n  size: 1\n  enabled: true\n",
    );
    assert_eq!(
        follow(&[("a.yaml", old)], 2, &[("a.yaml", new)]),
        (None, false)
    );
}

#[test]
fn a_file_is_followed_to_a_new_name_but_not_into_the_tests() {
    let edited = format!("import os\n{GATE}");
    assert_eq!(
        follow(&[("a.py", GATE)], 3, &[("core/b.py", &edited)]),
        intact("core/b.py:4")
    );
    assert_eq!(
        follow(&[("a.py", GATE)], 3, &[("tests/a.py", GATE)]),
        (None, false)
    );
}

#[test]
fn a_folder_is_renamed_with_its_files() {
    let old = Snapshot::of(&[("src/a.py", GATE), ("src/b.py", RUN)]);
    let new = Snapshot::of(&[("lib/a.py", GATE), ("lib/b.py", RUN)]);
    let change = Change::between(&old, &new);
    assert_eq!(change.renamed("src/").as_deref(), Some("lib"));
    assert_eq!(change.renamed("src/b.py").as_deref(), Some("lib/b.py"));
    assert_eq!(change.renamed("."), None);
}

#[test]
fn moved_code_is_not_new_and_a_removal_can_be_cited() {
    let old = Snapshot::of(&[("a.py", &format!("{GATE}{RUN}"))]);
    let ungated = RUN.replace("    checked = gate(command)\n", "");
    let new = Snapshot::of(&[("a.py", &ungated), ("b.py", &format!("{GATE}wipe()\n"))]);
    let change = Change::between(&old, &new);
    let spot = |file, line| Spot::new(file, line, line).unwrap();
    assert!(!change.is_new_code(&spot("b.py", 3)) && change.is_new_code(&spot("b.py", 5)));
    assert!(change.touches(&spot("a.py", 2)));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_line_is_only_ever_followed_to_the_same_text(
        texts in proptest::array::uniform3("((def [fg]\\(\\):|    [ab]\\(\\)|[xy] = [12]|# é|)\r?\n){0,12}"),
        first in 1_usize..15,
        more in 0_usize..4,
    ) {
        let old = Snapshot::of(&[("a.py", &texts[0])]);
        let new = Snapshot::of(&[("a.py", &texts[1]), ("b.py", &texts[2])]);
        let (change, was) = (Change::between(&old, &new), Spot::new("a.py", first, first + more).unwrap());
        let code = |snapshot: &Snapshot, spot: &Spot| -> Vec<String> {
            let lines = snapshot.file(&spot.file).unwrap().lines(View::Raw, spot.lines.first(), spot.lines.last());
            lines.map(|(_, line)| line.to_owned()).filter(|line| !line.is_empty() && !line.starts_with('#')).collect()
        };
        if let Some(now) = change.follow(&was).now {
            prop_assert_eq!(code(&old, &was), code(&new, &now));
        }
        for patch in [change.patch_from(&was), change.patch_to(&was)].into_iter().flatten() {
            prop_assert!(patch.line.is_none_or(|line| line <= texts[1].lines().count()));
        }
        prop_assert_eq!(change.excerpt().files().len(), 2);
    }
}
