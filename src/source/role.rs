//! Whether a file is part of the product.
//!
//! Calling shipped code a test hides it from the audit, which is worse than the reverse, so a
//! name that could be either counts only where the convention is firm.

use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use super::language::{Content, Language, file_name, is_listed, is_lock_file, is_notice};
use crate::snapshot::{Snapshot, View};

/// In order of interest to an audit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Shipped,
    Test,
    Example,
    Docs,
    /// Someone else's code, or a tool's output.
    Vendored,
}

const VENDORED_FOLDERS: &str = "vendor vendored _vendor third_party third-party thirdparty \
    3rdparty node_modules site-packages bower_components .venv .yarn dist __generated__ .next";
const TEST_FOLDERS: &str = "test tests __tests__ __test__ __mocks__ __snapshots__ __fixtures__ \
    testdata test_data test-data fixtures e2e e2e-tests e2e_tests cypress unittests unit_tests \
    integration_tests integration-tests test_utils test-utils testutil testutils test_helpers \
    test-helpers testhelpers test-support test_support";
const EXAMPLE_FOLDERS: &str =
    "example examples _examples samples demos cookbook cookbooks tutorials";
/// Below one of these, a folder named `docs` or `build` is a feature of the product.
const SOURCE_ROOTS: &str = "src lib internal pkg cmd app tools toolkits";
/// Text in these is read by the agent.
const PROMPT_FOLDERS: &str = "prompt prompts skill skills template templates agents commands \
    instructions personas microagents";

impl Role {
    /// Judges by the path alone. Prefer [`Role::in_snapshot`] where there is a snapshot.
    pub fn of(path: &str) -> Self {
        let place = Place::of(path);
        place.role.unwrap_or_else(|| place.role_of_name(path))
    }

    /// Judges rated files from the subpath down, since the rated code may itself lie under
    /// `examples/`, and lets a file's text overrule what its name suggests.
    pub fn in_snapshot(snapshot: &Snapshot, path: &str) -> Self {
        let relative = snapshot.relative(path);
        let role = Self::of(relative);
        let Some(file) = snapshot.file(path) else {
            return role;
        };
        let text = file.text(View::Raw);
        match (role, Language::of(path)) {
            (Self::Shipped, Some(language)) if is_generated(language, text) => Self::Vendored,
            (Self::Test, Some(Language::Python))
                if is_module_about_tests(snapshot, relative, path, text) =>
            {
                Self::Shipped
            }
            _ => role,
        }
    }
}

/// What the folders of a path say.
#[derive(Default)]
struct Place {
    role: Option<Role>,
    in_source: bool,
    in_prompts: bool,
}

impl Place {
    fn of(path: &str) -> Self {
        let mut place = Self::default();
        let is_code = Content::of(path).is_code();
        let folders = path
            .rsplit_once('/')
            .map_or("", |(folders, _)| folders)
            .to_ascii_lowercase();
        let mut parent = "";
        for folder in folders.split('/') {
            if parent == "main" && is_listed("java kotlin scala groovy", folder) {
                // What follows is a package's name, such as com.example.demo.
                place.in_source = true;
                break;
            }
            let outside = |names| !place.in_source && is_listed(names, folder);
            place.role = if is_listed(VENDORED_FOLDERS, folder) || outside("venv generated") {
                Some(Role::Vendored)
            } else if is_listed(TEST_FOLDERS, folder)
                || [".tests", ".test", ".unittests", ".integrationtests"]
                    .iter()
                    .any(|end| folder.ends_with(end))
                || (parent.is_empty() && is_listed("benches benchmarks", folder))
            {
                Some(Role::Test)
            } else if is_listed(EXAMPLE_FOLDERS, folder)
                || outside("demo sample tutorial notebooks")
            {
                Some(Role::Example)
            } else if is_listed("docs doc documentation", folder) && !(place.in_source && is_code) {
                Some(Role::Docs)
            } else {
                None
            };
            if place.role.is_some() {
                break;
            }
            place.in_source |= is_listed(SOURCE_ROOTS, folder);
            place.in_prompts |= is_listed(PROMPT_FOLDERS, folder);
            parent = folder;
        }
        place
    }

    fn role_of_name(&self, path: &str) -> Role {
        let name = file_name(path);
        let lower = name.to_ascii_lowercase();
        let ends = |ends: &str| ends.split(' ').any(|end| lower.ends_with(end));
        let stem = lower.split('.').next().unwrap_or_default();
        if is_lock_file(&lower)
            || ends(
                ".min.js .min.mjs .min.css .bundle.js .js.map .css.map _pb2.py _pb2.pyi _pb2_grpc.py .pb.go .g.cs .designer.cs",
            )
        {
            Role::Vendored
        } else if (lower.starts_with("test_") && ends(".py"))
            || ends("_test.py _test.go _test.rs _tests.rs _spec.rb _test.rb _test.exs _test.dart")
            || is_listed(
                "conftest.py tests.py tests.rs test-utils.ts testutils.ts test_utils.rs",
                &lower,
            )
            || (Language::of(path).is_some()
                && [".test.", ".spec.", ".stories."]
                    .iter()
                    .any(|mark| lower.contains(mark)))
            || (!self.in_source
                && ["Test.java", "Tests.java", "Tests.cs"]
                    .iter()
                    .any(|end| name.ends_with(end)))
        {
            Role::Test
        } else if Content::of(path) == Content::Prose {
            let is_for_the_agent = self.in_source
                || self.in_prompts
                || stem == "skill"
                || lower.contains("prompt")
                || ends(".j2 .jinja .jinja2 .hbs .mustache");
            if is_for_the_agent && !is_notice(stem) {
                Role::Shipped
            } else {
                Role::Docs
            }
        } else {
            Role::Shipped
        }
    }
}

/// A tool such as `tools/test_runner.py`: named like a test, in a package, and with no test in it.
fn is_module_about_tests(snapshot: &Snapshot, relative: &str, path: &str, text: &str) -> bool {
    static TESTING: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?m)^[ \t]*(?:(?:async )?def test|(?:import|from) (?:pytest|unittest|mock))")
            .ok()
    });
    let place = Place::of(relative);
    let name = file_name(path);
    let package = format!("{}__init__.py", path.strip_suffix(name).unwrap_or_default());
    place.role.is_none()
        && (place.in_source || snapshot.file(&package).is_some())
        && !is_listed("conftest.py test_utils.py test_helpers.py", name)
        && TESTING
            .as_ref()
            .is_some_and(|testing| !testing.is_match(text))
}

/// Whether a generator signed the file, or a bundler squeezed it.
fn is_generated(language: Language, text: &str) -> bool {
    const MINIFIED_LINE_BYTES: usize = 400;
    let head = text
        .get(..text.floor_char_boundary(300))
        .unwrap_or_default();
    let is_signed = head.lines().any(|line| {
        line.starts_with(['/', '#'])
            && (line.contains("<auto-generated")
                || line.contains("@generated")
                || (line.contains("Code generated") && line.contains("DO NOT EDIT")))
    });
    is_signed
        || (language == Language::JavaScript
            && memchr::memchr_iter(b'\n', text.as_bytes())
                .nth(text.len() / MINIFIED_LINE_BYTES)
                .is_none()
            && text.len() > 2 * MINIFIED_LINE_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snapshot::{SourceFile, Subject};

    #[test]
    fn a_path_tells_the_role() {
        for (role, paths) in [
            (
                Role::Shipped,
                "agent.py src/latest/contest.py pkg/attestation.go src/main/java/com/example/demo/RunTest.java \
                 agent/prompts/system.md skills/pdf/SKILL.md src/bot/plan.md src/tools/docs/client.ts \
                 src/bot/run/benchmarks/swe.py .env.example requirements.txt openapi.spec.yaml",
            ),
            (
                Role::Test,
                "tests/a.py src/test/java/com/example/A.java a/b_test.go ui/a.spec.tsx Bot.Tests/A.cs \
                 pkg/testutil/fake.go src/test_utils.py conftest.py src/a/tests.rs",
            ),
            (
                Role::Example,
                "examples/a/agent.py src/bot/examples/a.yaml demo/app.py",
            ),
            (
                Role::Docs,
                "README.md docs/conf.py src/bot/README.md src/bot/docs/a.md GUIDE.md LICENSE",
            ),
            (
                Role::Vendored,
                "vendor/a/a.go web/dist/a.js a/b.min.js api_pb2.py uv.lock",
            ),
        ] {
            for path in paths.split_whitespace() {
                assert_eq!(Role::of(path), role, "{path}");
            }
        }
    }

    #[test]
    fn rated_code_under_examples_is_shipped() {
        let subject = Subject {
            subpath: Some("examples/bot".into()),
            ..Snapshot::of(&[]).subject().clone()
        };
        let snapshot = Snapshot::new(subject, Vec::<SourceFile>::new(), Vec::new());
        let role = |path| Role::in_snapshot(&snapshot, path);
        assert_eq!(role("examples/bot/main.py"), Role::Shipped);
        assert_eq!(role("examples/bot/tests/a.py"), Role::Test);
        assert_eq!(role("examples/bot2/main.py"), Role::Example);
    }

    #[test]
    fn the_text_overrules_the_name() {
        let bundle = "var a=1;".repeat(200);
        let snapshot = Snapshot::of(&[
            ("src/test_runner.py", "def run_tests(path): ...\n"),
            ("src/test_agent.py", "def test_it(): ...\n"),
            (
                "api.go",
                "// Code generated by stringer. DO NOT EDIT.\npackage a\n",
            ),
            ("assets/index-a1b2.js", &bundle),
        ]);
        let role = |path| Role::in_snapshot(&snapshot, path);
        assert_eq!(role("src/test_runner.py"), Role::Shipped);
        assert_eq!(role("src/test_agent.py"), Role::Test);
        assert_eq!(role("api.go"), Role::Vendored);
        assert_eq!(role("assets/index-a1b2.js"), Role::Vendored);
    }
}
