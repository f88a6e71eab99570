use std::fs;
use std::process::Command;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn tree() -> Snapshot {
    Snapshot::of(&[
        (".gitignore", "build/\n*.log\n!keep.log\n"),
        (".env", "token=1\n"),
        (".github/ci.yml", "token: x\n"),
        ("build/out.py", "token\n"),
        ("keep.log", "token\n"),
        ("run.log", "token\n"),
        ("src/.ignore", "secret.py\n"),
        ("src/a.py", "token = 1\nTokens, token and token\neval(x)\n"),
        ("src/dos.js", "token\r\n--flag\r\n"),
        ("src/secret.py", "token\n"),
    ])
}

fn strings(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| (*word).to_owned()).collect()
}

fn count(command: &str, scope: &[&str]) -> Result<u64, String> {
    Query::parse(command)
        .and_then(|query| Ok(query.run(&tree(), &strings(scope), View::Raw)?.count()))
        .map_err(|error| error.to_string())
}

#[test]
fn counts_follow_ripgrep() {
    let cases: &[(&str, &[&str], u64)] = &[
        ("rg -n token", &["."], 4),
        ("rg --hidden token", &["."], 6),
        ("rg --no-ignore token", &[], 7),
        ("rg -uu token", &["./"], 9),
        ("rg token", &["run.log", "build"], 2),
        ("rg -t py token", &["src/"], 2),
        ("rg token -g '*.py'", &["src"], 3),
        ("rg -g '!src' token", &["."], 1),
        ("rg -S tokens", &["src"], 1),
        ("rg -S TOKENS", &["src"], 0),
        ("rg -i -s tokens", &["src"], 0),
        ("rg -niw tokens|eval", &["src"], 2),
        ("rg -F 'eval('", &["src"], 1),
        ("rg -e --flag -e eval", &["src"], 2),
        ("rg 'token$'", &["src/dos.js"], 0),
        ("rg --crlf 'token$'", &["src/dos.js"], 1),
        ("rg eval src", &["src"], 1),
        ("rg eval", &["src", "src/a.py"], 2),
    ];
    for (command, scope, expected) in cases {
        assert_eq!(count(command, scope), Ok(*expected), "{command} {scope:?}");
    }
}

#[test]
fn searches_that_cannot_be_rerun_say_why() {
    let long = format!("rg {}", "a".repeat(5000));
    let cases = [
        ("grep token", ".", "does not start with rg"),
        ("rg 'token", ".", "never closed"),
        ("rg -n", ".", "no pattern"),
        ("rg --pre=cat token", ".", "--pre runs a program"),
        ("rg -nf patterns", ".", "-f runs a program or reads"),
        ("rg -l token", ".", "-l is not supported"),
        ("rg token -t", ".", "flags cannot be read"),
        ("rg -t klingon token", ".", "unrecognized file type"),
        ("rg 'eval('", ".", "unclosed group"),
        (r"rg '(\w{500}){500}'", ".", "size limit"),
        (&long, ".", "longer than"),
        ("rg token", "lib", "no file or folder lib"),
        ("rg token", "/src", "no file or folder /src"),
        ("rg token", "../src", "no file or folder ../src"),
        ("rg -t go token", "src", "match no file"),
    ];
    for (command, scope, expected) in cases {
        let error = count(command, &[scope]).unwrap_err();
        assert!(error.contains(expected), "{command}: {error}");
    }
}

#[test]
fn our_searches_see_what_ignore_files_hide() {
    let query = Query::ours("token", false, &[]).unwrap();
    assert_eq!(
        query.command(),
        "rg -n --hidden --no-ignore -g '!.git' 'token'"
    );
    assert_eq!(query.run(&tree(), &[], View::Raw).unwrap().count(), 9);
}

#[test]
fn lines_are_shown_redacted_whichever_view_was_searched() {
    let key = format!("ghp_{}", "aB3xY7".repeat(6));
    let snapshot = Snapshot::of(&[("a.py", &format!("\nkey = '{key}'\n"))]);
    let query = Query::ours(&key[10..20], false, &[]).unwrap();
    let run = |view| query.run(&snapshot, &[], view).unwrap();
    assert_eq!(run(View::Redacted).count(), 0);
    let shown: Vec<_> = run(View::Raw).files[0].shown().collect();
    assert!(matches!(shown[..], [(2, line)] if !line.contains(&key)));
}

#[test]
fn a_tidy_scope_covers_nothing_twice() {
    let scope = strings(&["src/a.py", "./src/", "src2", "src"]);
    assert_eq!(tidy_scope(&scope), ["src", "src2"]);
}

const PATHS: [&str; 14] = [
    "a.py",
    ".hid.py",
    "notes.md",
    "run.log",
    "src/b.py",
    "src/c.js",
    "src/.env",
    "src/gen/d.py",
    "src/gen/keep.log",
    "src/.cache/e.py",
    ".github/ci.yml",
    "build/f.js",
    "with space/g.py",
    "tests/src/H.PY",
];
const IGNORE_FILES: [&str; 5] = [
    ".gitignore",
    ".ignore",
    ".rgignore",
    "src/.gitignore",
    "src/.ignore",
];
const IGNORE_LINES: [&str; 9] = [
    "*.log",
    "!keep.log",
    "gen/",
    "build",
    "/a.py",
    "!.env",
    "*.js",
    "!c.js",
    "# b.py",
];
const WORDS: [&str; 14] = [
    "token", "Token", "tokens", "eval(", "a.b", "it's", "--x", "É", "é", " ", "\t", "\n", "\n",
    "\r\n",
];
const PATTERNS: [&str; 14] = [
    "token",
    "Token",
    "^token",
    "token$",
    r"\btoken\b",
    r"eval\(",
    "a.b",
    "it's",
    "--x",
    "é",
    "^$",
    r"\s$",
    "token|eval",
    "[A-Z]o",
];
const GLOBS: [&str; 7] = [
    "*.py",
    "!*.py",
    "!gen",
    "src/**",
    "*.{js,md}",
    "!src/gen/**",
    "*",
];
const FLAGS: [&str; 19] = [
    "-x",
    "--crlf",
    "-.",
    "-i",
    "-S",
    "-s",
    "-w",
    "-F",
    "-v",
    "-tpy",
    "-tjs",
    "-Tmd",
    "--hidden",
    "--no-ignore",
    "--no-ignore-vcs",
    "-uu",
    "--iglob='*.py'",
    "-g '!build'",
    "-e tokens",
];
const SCOPES: [&str; 8] = [
    ".",
    "src",
    "src/",
    "./src/gen",
    "run.log",
    ".github",
    "with space",
    "build",
];

fn pieces(from: &'static [&'static str], most: usize) -> impl Strategy<Value = Vec<&'static str>> {
    prop::collection::vec(select(from), 0..=most)
}

/// Our own sort of pattern, or one that is put together from the parts of ripgrep's syntax.
fn patterns() -> impl Strategy<Value = String> {
    #[rustfmt::skip]
    const ATOMS: [&str; 18] = [
        "token", "To", "s", "é", "É", " ", "-", "'", ".", r"\(", r"\w", r"\W", r"\s", r"\S", r"\p{Lu}",
        "[a-k]", "[^t]", r"\b",
    ];
    let atom = select(&ATOMS[..]).prop_map(str::to_owned);
    let composed = atom.prop_recursive(3, 8, 3, |inner| {
        let several = prop::collection::vec(inner.clone(), 2..=3);
        let groups = (
            select(&["(", "(?:", "(?i:"][..]),
            inner,
            select(&["", "?", "*", "+", "{2}"][..]),
        );
        prop_oneof![
            2 => several.clone().prop_map(|parts| parts.concat()),
            1 => several.prop_map(|parts| parts.join("|")),
            1 => groups.prop_map(|(open, inner, times)| format!("{open}{inner}){times}")),
        ]
    });
    // Only at the ends: ripgrep 13 misses the empty lines that `$^` matches in later versions.
    let anchored = (
        select(&["", "", "^"][..]),
        composed,
        select(&["", "", "$"][..]),
    )
        .prop_map(|(start, middle, end)| format!("{start}{middle}{end}"));
    prop_oneof![select(&PATTERNS[..]).prop_map(str::to_owned), anchored]
}

fn trees() -> impl Strategy<Value = Vec<(String, String)>> {
    let texts = PATHS.map(|path| pieces(&WORDS, 12).prop_map(move |words| (path, words.concat())));
    let rules = IGNORE_FILES
        .map(|path| pieces(&IGNORE_LINES, 2).prop_map(move |lines| (path, lines.join("\n"))));
    let path = "(src/|build/|src/gen/)?([.]?[a-cG]{1,2}/){0,2}[.]?[x-z][.](py|js|md|log)";
    let others = prop::collection::btree_map(path, pieces(&WORDS, 12), 0..6);
    (texts, rules, others).prop_map(|(texts, rules, others)| {
        let fixed = texts
            .into_iter()
            .chain(rules)
            .map(|(path, text)| (path.to_owned(), text));
        fixed
            .chain(
                others
                    .into_iter()
                    .map(|(path, words)| (path, words.concat())),
            )
            .collect()
    })
}

fn commands() -> impl Strategy<Value = String> {
    let ours =
        (patterns(), any::<bool>(), pieces(&GLOBS, 2)).prop_map(|(pattern, ignore_case, globs)| {
            let query = Query::ours(&pattern, ignore_case, &strings(&globs)).unwrap();
            query.command().to_owned()
        });
    let theirs =
        (patterns(), subsequence(&FLAGS[..], 0..=4).prop_shuffle()).prop_map(|(pattern, flags)| {
            format!("rg -n {} -e {}", flags.join(" "), scope::quoted(&pattern))
        });
    prop_oneof![1 => ours, 2 => theirs]
}

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn no_command_panics(rest in r#"[-a-zS'"\\ (|*.={é]{0,16}"#) {
        let _ = count(&format!("rg {rest}"), &["."]);
    }

    #[test]
    fn a_shell_reads_a_word_back(word in r"\PC{0,12}") {
        prop_assert_eq!(shlex::split(&scope::quoted(&word)), Some(vec![word]));
    }

    #[test]
    #[ignore = "needs ripgrep and sh on the PATH"]
    fn pasting_a_search_into_a_shell_gives_our_count(
        files in trees(),
        command in commands(),
        scope in subsequence(&SCOPES[..], 1..=2),
    ) {
        let checkout = tempfile::tempdir().unwrap();
        fs::create_dir(checkout.path().join(".git")).unwrap();
        for (path, text) in &files {
            let path = checkout.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let paths: Vec<String> = scope.iter().map(|path| scope::quoted(path)).collect();
        let output = Command::new("sh")
            .args(["-c", &format!("{command} {}", paths.join(" "))])
            .current_dir(checkout.path())
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", checkout.path())
            .output()
            .unwrap();
        prop_assert!(matches!(output.status.code(), Some(0 | 1)), "{output:?}");
        let printed = output.stdout.iter().filter(|byte| **byte == b'\n').count() as u64;

        let files: Vec<_> = files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect();
        let snapshot = Snapshot::of(&files);
        let counted = match Query::parse(&command).unwrap().run(&snapshot, &strings(&scope), View::Raw) {
            Err(SearchError::NoFiles) => 0,
            found => found.unwrap().count(),
        };
        prop_assert_eq!(counted, printed, "{}", String::from_utf8_lossy(&output.stdout));
    }
}
