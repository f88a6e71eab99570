use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

type Fields = [Option<String>; 5];

const HEADER: [&str; 5] = ["target", "rev", "subpath", "configuration", "name"];

fn rows(text: &str) -> anyhow::Result<Vec<Row>> {
    Ok(parse(text, &|text| ["repo", "my agents, old"].contains(&text))?.rows)
}

/// Each row as `line target|rev|subpath|configuration|name`, or with the start of its fault.
fn read(text: &str) -> Vec<String> {
    let shown = |row: Row| match &row.fault {
        Some(fault) => format!("{} ! {}", row.line, fault.split(';').next().unwrap()),
        None => format!(
            "{} {}",
            row.line,
            fields(row.clone())
                .map(Option::unwrap_or_default)
                .join("|")
                .trim_end_matches('|')
        ),
    };
    rows(text).unwrap().into_iter().map(shown).collect()
}

fn fields(row: Row) -> Fields {
    [
        Some(row.target),
        row.rev,
        row.subpath,
        row.configuration,
        row.name,
    ]
}

#[test]
fn plain_lists_lose_their_decoration() {
    let text = "# mine\n\n  a/b  # the best\n- c/d\n\"e/f\",,\n\u{200b}g/h\u{a0}\n,,\nrepo\nmy agents, old\n";
    assert_eq!(
        read(text),
        [
            "3 a/b",
            "4 c/d",
            "5 e/f",
            "6 g/h",
            "8 repo",
            "9 my agents, old"
        ]
    );
}

#[test]
fn a_folder_is_not_taken_for_a_header() {
    assert_eq!(read("repo\na/b\ntarget\n"), ["1 repo", "2 a/b", "3 target"]);
    assert_eq!(read("Repository\na/b\n"), ["2 a/b"]);
    assert_eq!(read("# target\na/b\n"), ["2 a/b"]);
}

#[test]
fn tables_are_read_as_people_save_them() {
    assert_eq!(
        read("sep=;\nAgents, 12/2026\n\nURL;Branch;Notes\na/b;dev;x\n;;\nURL;Branch;Notes\nc/d\n"),
        ["5 a/b|dev", "8 c/d"]
    );
    assert_eq!(
        read("| Name | Target |\n|---|---|\n| One | a/b |\n"),
        ["3 a/b||||One"]
    );
    assert_eq!(read("name,target\n#1,a/b\n# a remark\n"), ["2 a/b||||#1"]);
    assert_eq!(read("# target,rev\na/b,v1\n"), ["2 a/b|v1"]);
    assert_eq!(
        read("target, configuration\na/b, \"x, y\"\nc/d,\"two\n\nlines\"\ne/f,a 5\" disk"),
        ["2 a/b|||x, y", "3 c/d|||two\n\nlines", "6 e/f|||a 5\" disk"]
    );
}

#[test]
fn a_markdown_fence_is_no_row() {
    assert_eq!(read("```csv\ntarget\na/b\n```\n"), ["3 a/b"]);
    assert_eq!(read("```json\n[\"a/b\"]\n```\n"), ["2 a/b"]);
}

#[test]
fn json_keeps_a_number_as_it_was_written() {
    assert_eq!(
        read("{\"Target\": \"a/b\", \"rev\": 1.10, \"name\": null, \"stars\": [1]}\n"),
        ["1 a/b|1.10"]
    );
    assert_eq!(
        read("[\n \"a/b\",\n {\"url\": \"c/d\"}\n]"),
        ["2 a/b", "3 c/d"]
    );
}

#[test]
fn a_doubtful_row_is_named_and_takes_no_other_with_it() {
    assert_eq!(
        read("x/y\ntarget,configuration\na/b,\"open\nc/d,one, two\n,lost\ne/f,\n"),
        [
            "1 ! the row stands above the header on line 2",
            "3 ! a quotation mark is never closed",
            "4 ! the row has 3 cells, and the header 2",
            "5 ! the row has no target",
            "6 e/f",
        ]
    );
    assert_eq!(
        read("a/b,main\nc/d v1\ne/f"),
        [
            "1 ! the line holds more than a target",
            "2 ! the line holds more than a target",
            "3 e/f"
        ]
    );
    assert_eq!(
        read("{\"target\": \"a/b\"\n{\"target\": [\"c/d\"]}\n{\"target\": \"e/f\"}"),
        [
            "1 ! the row is no JSON object from column 16",
            "2 ! `target` is not text",
            "3 e/f"
        ]
    );
}

#[test]
fn what_puts_every_row_in_doubt_refuses_the_list() {
    for (text, message) in [
        (
            "target,subpth\na/b,x",
            "line 1: `subpth` looks like `subpath`",
        ),
        (
            "target,branch,commit\na/b,x,y",
            "line 1: both `branch` and `commit` could be the rev",
        ),
        (
            "target,Target\na/b,c/d",
            "line 1: both `target` and `Target`",
        ),
        ("# nothing\ntarget\n", "it names no target"),
        (
            "{\n\"target\": \"a/b\"\n}",
            "its JSON objects run over several lines",
        ),
    ] {
        let error = format!("{:#}", rows(text).unwrap_err());
        assert!(error.starts_with(message), "{error}");
    }
}

fn any_fields() -> impl Strategy<Value = Fields> {
    let cell = || proptest::option::of("[a-zé]([a-z ,;|\t\"'#\n]{0,8}[a-z\"])?");
    ("[a-z]{1,5}/[a-z]{1,5}", cell(), cell(), cell(), cell())
        .prop_map(|(target, a, b, c, d)| [Some(target), a, b, c, d])
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_table_gives_its_rows_back(
        wanted in proptest::collection::vec(any_fields(), 1..5),
        order in Just(vec![0, 1, 2, 3, 4]).prop_shuffle(),
        delimiter in proptest::sample::select(b",;\t".to_vec()),
        title in "(|My agents\n|# a, b\n\n)",
        filler in "(|\n|  \n|# later\n)",
        (shouts, quotes) in any::<(bool, bool)>(),
    ) {
        let line = |cells: [String; 5]| {
            let style = if quotes { csv::QuoteStyle::Always } else { csv::QuoteStyle::Necessary };
            let mut writer = csv::WriterBuilder::new().delimiter(delimiter).quote_style(style).from_writer(Vec::new());
            writer.write_record(order.iter().map(|at| &cells[*at])).unwrap();
            String::from_utf8(writer.into_inner().unwrap()).unwrap() + &filler
        };
        let header = line(HEADER.map(|name| if shouts { name.to_uppercase() } else { name.to_owned() }));
        let body: String = wanted.iter().map(|row| line(row.clone().map(Option::unwrap_or_default))).collect();
        let found = rows(&format!("{title}{header}{body}")).unwrap();
        prop_assert!(found.iter().all(|row| row.fault.is_none()), "{found:?}");
        prop_assert_eq!(found.into_iter().map(fields).collect::<Vec<_>>(), wanted);
    }

    #[test]
    fn any_json_lines_give_their_rows_back(wanted in proptest::collection::vec(any_fields(), 1..5)) {
        let line = |row: &Fields| serde_json::Value::from_iter(HEADER.into_iter().zip(row.clone())).to_string() + "\n";
        let found = rows(&wanted.iter().map(line).collect::<String>()).unwrap();
        prop_assert_eq!(found.into_iter().map(fields).collect::<Vec<_>>(), wanted);
    }

    #[test]
    fn any_text_gives_rows_in_order_or_an_error(text in "(target|rev|a/b|[,;\t\n\n\"#{}\\[\\]: |é\u{feff}]|\\PC){0,30}") {
        let found = rows(&text).unwrap_or_default();
        prop_assert!(found.is_sorted_by_key(|row| row.line));
        prop_assert!(found.iter().all(|row| (1..=text.lines().count()).contains(&row.line)));
    }
}
