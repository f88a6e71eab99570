//! A search's paths as one string, which is how Markdown and SafetyCard's JSON hold them.

/// Quotes only the paths that need it: `shlex` would also quote every non-ASCII name.
pub fn join(paths: &[String]) -> String {
    let quoted = paths.iter().map(|path| {
        if path.is_empty() || path.contains(|c: char| c.is_whitespace() || "'\"\\#".contains(c)) {
            format!("'{}'", path.replace('\'', r#"'"'"'"#))
        } else {
            path.clone()
        }
    });
    quoted.collect::<Vec<_>>().join(" ")
}

pub fn split(scope: &str) -> Vec<String> {
    shlex::split(scope).unwrap_or_else(|| scope.split_whitespace().map(str::to_owned).collect())
}
