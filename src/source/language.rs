//! What a path says about a file's content.

use serde::{Deserialize, Serialize};

/// A language that can be parsed. JSX is JavaScript, and TSX is TypeScript with another grammar.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Python,
    JavaScript,
    TypeScript,
    #[strum(serialize = "TypeScript")]
    Tsx,
    Go,
    Rust,
    Java,
    #[strum(serialize = "C#")]
    CSharp,
}

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        Some(match extension(path).as_str() {
            "py" | "pyi" | "pyw" => Self::Python,
            "js" | "mjs" | "cjs" | "jsx" => Self::JavaScript,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            "go" => Self::Go,
            "rs" => Self::Rust,
            "java" => Self::Java,
            "cs" | "csx" => Self::CSharp,
            _ => return None,
        })
    }

    /// JavaScript or TypeScript.
    pub fn is_ecmascript(self) -> bool {
        matches!(self, Self::JavaScript | Self::TypeScript | Self::Tsx)
    }

    pub fn grammar(self) -> tree_sitter::Language {
        match self {
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
            Self::CSharp => tree_sitter_c_sharp::LANGUAGE,
        }
        .into()
    }
}

/// What kind of thing a file holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Code(Language),
    /// Source in the named language, for which there is no parser.
    OtherCode(&'static str),
    /// Settings, manifests, build recipes and markup.
    Config,
    /// Written for a reader, be it a person or a model.
    Prose,
    /// Inert: images, fonts, media, style sheets, datasets, weights and lock files.
    Data,
    /// The path does not tell. It may be a script or a program.
    Unknown,
}

impl Content {
    pub fn of(path: &str) -> Self {
        if let Some(language) = Language::of(path) {
            return Self::Code(language);
        }
        let name = file_name(path).to_ascii_lowercase();
        let extension = extension(path);
        if let Some(language) = other_language(&extension) {
            return Self::OtherCode(language);
        }
        let stem = name.split('.').next().unwrap_or_default();
        let is_markdown = matches!(extension.as_str(), "md" | "mdx");
        if is_lock_file(&name) {
            Self::Data
        } else if (!is_markdown && is_named_config(&name, stem)) || is_listed(CONFIG, &extension) {
            Self::Config
        } else if is_listed(PROSE, &extension) || (extension.is_empty() && is_notice(stem)) {
            Self::Prose
        } else if is_listed(DATA, &extension) {
            Self::Data
        } else {
            Self::Unknown
        }
    }

    pub fn is_code(self) -> bool {
        matches!(self, Self::Code(_) | Self::OtherCode(_))
    }
}

const CONFIG: &str = "yaml yml toml json jsonc json5 ini cfg conf config properties env xml plist \
    tf tfvars hcl nix gradle csproj fsproj props targets sln mod work service rules sb policy rego \
    cedar proto graphql prisma html htm xaml razor cshtml mk cmake in tpl dockerfile";
const PROSE: &str = "md mdx mdc markdown rst txt adoc asciidoc org tex rtf j2 jinja jinja2 prompt \
    prompty hbs mustache cff";
const DATA: &str = "png jpg jpeg gif webp avif bmp ico icns svg tif tiff psd heic ttf otf woff woff2 \
    eot mp3 wav ogg flac m4a aac opus pcm mp4 mov webm avi mkv pdf doc docx ppt pptx xls xlsx csv \
    tsv jsonl ndjson parquet arrow feather npy npz h5 onnx safetensors gguf tiktoken vocab db \
    sqlite sqlite3 css scss sass less map snap log po pot mo xsd drawio excalidraw glb typed \
    gitkeep ds_store";

fn other_language(extension: &str) -> Option<&'static str> {
    Some(match extension {
        "sh" | "bash" | "zsh" | "fish" => "Shell",
        "ps1" | "psm1" => "PowerShell",
        "bat" | "cmd" => "Batch",
        "c" | "h" => "C",
        "cc" | "cpp" | "cxx" | "hpp" | "hh" | "cu" => "C++",
        "m" | "mm" => "Objective-C",
        "kt" | "kts" => "Kotlin",
        "ex" | "exs" => "Elixir",
        "clj" | "cljs" | "cljc" => "Clojure",
        "el" | "lisp" | "scm" => "Lisp",
        "pl" | "pm" => "Perl",
        "fs" | "fsx" => "F#",
        "ipynb" => "Jupyter notebook",
        "astro" => "Astro",
        "dart" => "Dart",
        "erl" => "Erlang",
        "groovy" => "Groovy",
        "hs" => "Haskell",
        "jl" => "Julia",
        "lua" => "Lua",
        "ml" => "OCaml",
        "nim" => "Nim",
        "php" => "PHP",
        "pyx" => "Cython",
        "r" => "R",
        "rb" => "Ruby",
        "scala" => "Scala",
        "sol" => "Solidity",
        "sql" => "SQL",
        "svelte" => "Svelte",
        "swift" => "Swift",
        "vb" => "Visual Basic",
        "vim" => "Vim script",
        "vue" => "Vue",
        "zig" => "Zig",
        _ => return None,
    })
}

fn is_named_config(name: &str, stem: &str) -> bool {
    is_listed(
        "dockerfile containerfile makefile justfile procfile pipfile caddyfile",
        stem,
    ) || name.starts_with(".env")
        || name.starts_with("env.")
        || (name.ends_with(".txt")
            && ["requirements", "constraints", "cmakelists"]
                .iter()
                .any(|word| name.contains(word)))
        || (name.starts_with('.')
            && ["ignore", "rc", "attributes"]
                .iter()
                .any(|end| name.ends_with(end)))
        || [".example", ".sample", ".template"]
            .iter()
            .any(|end| name.ends_with(end))
}

/// `name` is in lower case.
pub(super) fn is_lock_file(name: &str) -> bool {
    [".lock", ".lockb", "-lock.json", "-lock.yaml", ".lock.json"]
        .iter()
        .any(|end| name.ends_with(end))
        || matches!(name, "go.sum" | "npm-shrinkwrap.json")
}

/// Whether a lower-case stem names one of the files that projects keep for their readers.
pub(super) fn is_notice(stem: &str) -> bool {
    is_listed(
        "readme license licence copying notice changelog changes history contributing authors",
        stem.split(['-', '_']).next().unwrap_or_default(),
    ) || matches!(stem, "code_of_conduct" | "security")
}

/// Whether `word` is one of the space-separated `words`.
pub(super) fn is_listed(words: &str, word: &str) -> bool {
    words.split_ascii_whitespace().any(|listed| listed == word)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// In lower case, and empty where there is none.
pub(super) fn extension(path: &str) -> String {
    file_name(path)
        .rsplit_once('.')
        .map_or_else(String::new, |(_, extension)| extension.to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_tells_the_content() {
        for (path, content) in [
            ("a/App.TSX", Content::Code(Language::Tsx)),
            ("a/app.jsx", Content::Code(Language::JavaScript)),
            ("a.py/run.rb", Content::OtherCode("Ruby")),
            ("Dockerfile.dev", Content::Config),
            ("dockerfile.md", Content::Prose),
            (".env.example", Content::Config),
            ("requirements-dev.txt", Content::Config),
            ("LICENSE-MIT", Content::Prose),
            ("package-lock.json", Content::Data),
            ("ui/logo.svg", Content::Data),
            ("bin/agent", Content::Unknown),
        ] {
            assert_eq!(Content::of(path), content, "{path}");
        }
    }
}
