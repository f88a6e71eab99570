use std::ops::Range;

use super::*;
use crate::snapshot::{OpenOptions, Target, open};
use crate::source::parse;

const SAMPLE: &str = r##"#!/usr/bin/env python
"""A docstring, with ( and # and 'quotes' and
def looks_like_code():
"""
import os; from a import (b,  # a ) in a comment
    c)
LIMIT = 1 + \
2

@decorated(
    "a")
# Between two decorators.
@again
class Agent(Base):
    '''It's \''' one string.'''
    tools = {"a": 1,
             "b": lambda x: x}

    async def run(self, text: str = "#") -> None:  # why
        if text:
            pass
# At the margin.
        elif f"{text["key"]!r:>{width}} {{ {'#'} \{x}":
            elsewhere = r"\"", rb'\\', "{", f"{f'{a[1:]:#x} }} #' + "}"}"
        else: inline(); "a docstring"
        try:
            for _ in text:
                exceptional("é")
            else:
                pass
        except (A, B):
            match text:
                case 1:
                    one()
                case _:
                    other()
        finally:
            text = "a\
b"
def last():
	return f"""{
    x}"""
    # The end.
"##;

/// Each node within some bytes: its kind, its ancestors' kinds, and where it lies.
fn nodes_in(parsed: &Parsed<'_>, bytes: &Range<usize>) -> Vec<String> {
    let mut nodes = Vec::new();
    parsed.walk(|node, ancestors| {
        // A block ends with the last statement that was kept, and a comment belongs to any block.
        let holds_block = node.kind() == "block"
            || (node.named_children(&mut node.walk())).any(|it| {
                matches!(
                    it.kind(),
                    "block" | "function_definition" | "class_definition"
                )
            });
        if bytes.contains(&node.start_byte()) && !matches!(node.kind(), "block" | "module") {
            let path = (ancestors.iter().filter(|_| !node.is_extra())).map(|outer| outer.kind());
            let start = (node.start_byte(), node.start_position());
            let end = (!holds_block).then(|| (node.end_byte(), node.end_position()));
            let path = Vec::from_iter(path);
            nodes.push(format!("{path:?} {} {start:?} {end:?}", node.kind()));
        }
        node.start_byte() < bytes.end && bytes.start < node.end_byte()
    });
    nodes
}

/// Keeps every `step`th statement from `first` on. It says whether the file could be abridged.
#[track_caller]
fn reads_as_in_the_whole(file: &SourceFile, first: usize, step: usize) -> bool {
    let all = statements(file.text(View::Raw)).unwrap_or_default();
    let wanted = Vec::from_iter(all.into_iter().skip(first).step_by(step).map(|it| it.bytes));
    let Some(abridged) = parse_abridged(file, View::Raw, |it| wanted.contains(&it.bytes)) else {
        return false;
    };
    let whole = parse(file).unwrap();
    for bytes in &wanted {
        let [abridged, whole] = [&abridged, &whole].map(|parsed| nodes_in(parsed, bytes));
        assert_eq!(abridged, whole, "{} at {bytes:?}", file.path());
    }
    true
}

fn python(text: &str) -> SourceFile {
    SourceFile::new("a.py".into(), text.into())
}

#[test]
fn each_statement_reads_as_it_does_in_the_whole_file() {
    for text in [SAMPLE, SAMPLE.trim_end(), &SAMPLE.replace('\n', "\r\n")] {
        let count = statements(text).unwrap().len();
        assert_eq!(count, 30);
        for (first, step) in (0..count).flat_map(|first| [(first, count), (first, 3)]) {
            assert!(reads_as_in_the_whole(&python(text), first, step), "{first}");
        }
    }
}

#[test]
fn only_the_wanted_statement_and_its_headers_are_parsed() {
    let all = statements("a = 1\nif b:\n  c()\n  d()\nelse:\n  e()\nf()\n").unwrap();
    let kept = kept(&all, |statement| statement.lines.contains(&4)).unwrap();
    let code = Vec::from_iter(kept.iter().map(|statement| statement.code));
    assert_eq!(code, ["if b:\n", "d()\n", "else:\n"]);
}

#[test]
fn what_is_not_plainly_well_formed_is_left_to_the_parser() {
    for text in [
        "x = 'open\n",
        "x = '''open\n",
        "x = (\n",
        "x = )\n",
        "x = `a`\n",
        "x = 1 \\ 2\n",
        "x = 1\ry = 2\n",
        "\x0cx = 1\n",
        "x = f'{a # }'\n}'\n",
        "x = f'{a:\">9}'\n",
        "x = f'{a)}'\n",
        &format!("x = {}1{}\n", "f'{".repeat(9), "}'".repeat(9)),
        "  x = 1\n",
        "x = 1\n  y = 2\n",
        "if x:\ny = 2\n",
        "if x:\n    y = 2\n  z = 3\n",
    ] {
        let file = python(text);
        let abridged = parse_abridged(&file, View::Raw, |_| false);
        assert!(abridged.is_none(), "{text:?}");
    }
    assert!(parse_abridged(&python("x = = 1\n"), View::Raw, |_| true).is_none());
}

#[test]
#[ignore = "needs the unpacked wheels, under DEPTHSCORE_TEST_WHEELS"]
fn the_statements_of_upsonic_read_as_they_do_in_the_whole_files() {
    let wheels = std::env::var("DEPTHSCORE_TEST_WHEELS").expect("set DEPTHSCORE_TEST_WHEELS");
    let target = Target::parse(&format!("{wheels}/upsonic")).unwrap();
    let snapshot = open(&target, &OpenOptions::default()).unwrap().snapshot;
    // The grammar stumbles on one valid f-string, and then has that whole file wrong.
    let is_sound = |file: &&SourceFile| parse(file).is_some_and(|it| !it.root().has_error());
    let abridged =
        (snapshot.files().iter().filter(is_sound)).filter(|file| reads_as_in_the_whole(file, 3, 7));
    assert!(abridged.count() > 500);
}
