//! `include_dir!` cannot tell cargo about a file that is added or removed, so this does.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    for folder in ["rubric", "prompts", "web"] {
        // A path that is not there would count as changed on every build.
        if std::path::Path::new(folder).exists() {
            println!("cargo::rerun-if-changed={folder}");
        }
    }
}
