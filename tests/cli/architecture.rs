//! The map of modules in the manual is the map of the code.

use std::collections::BTreeSet;
use std::fs;

use regex::Regex;

use crate::support::project_path;

fn captured(pattern: &str, text: &str) -> Vec<String> {
    let pattern = Regex::new(pattern).unwrap();
    let found = pattern.captures_iter(text);
    found.map(|groups| groups[1].to_owned()).collect()
}

fn modules_in_the_manual() -> Vec<String> {
    let page = fs::read_to_string(project_path("docs/architecture.md")).unwrap();
    let (_, table) = page.split_once("| Module of `src/` |").unwrap();
    let (table, _) = table.split_once("\n\n").unwrap();
    captured(r"`(\w+)`", &captured(r"(?m)^\|([^|]+)\|", table).concat())
}

/// The names that follow `crate::`, alone or in braces.
fn modules_used_in(code: &str) -> Vec<String> {
    let groups = captured(r"crate::\{([^;]*)\};", code).join(",");
    [captured(r"crate::(\w+)", code), captured(r"(\w+)", &groups)].concat()
}

#[test]
fn every_module_is_in_the_manual_and_uses_only_those_before_it() {
    let order = modules_in_the_manual();
    let lib = fs::read_to_string(project_path("src/lib.rs")).unwrap();
    assert_eq!(
        BTreeSet::from_iter(&order),
        BTreeSet::from_iter(&captured(r"(?m)^mod (\w+);", &lib))
    );

    let src = project_path("src");
    let place = |module: &str| order.iter().position(|it| it == module);
    let mut backwards = Vec::new();
    for entry in ignore::Walk::new(&src).map(Result::unwrap) {
        let path = entry.path().strip_prefix(&src).unwrap().with_extension("");
        let is_test = path.iter().any(|name| name == "tests");
        let module = path.iter().next().and_then(|name| place(name.to_str()?));
        if is_test || module.is_none() || entry.path().extension() != Some("rs".as_ref()) {
            continue;
        }
        let code = fs::read_to_string(entry.path()).unwrap();
        let shipped = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let later = modules_used_in(shipped)
            .into_iter()
            .filter(|used| place(used) > module);
        backwards.extend(later.map(|used| format!("{} uses {used}", path.display())));
    }
    assert_eq!(backwards, [""; 0]);
}
