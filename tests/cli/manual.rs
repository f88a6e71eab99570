//! Help, shell completions and man pages.

use crate::support::Sandbox;

#[test]
fn completions_and_man_pages_know_the_flags() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(
            sandbox
                .run(&["completions", shell])
                .exits(0)
                .stdout
                .contains("fail-under"),
            "{shell}"
        );
    }
    sandbox.run(&["man", "man1"]).exits(0);
    assert!(
        sandbox
            .read("man1/depthscore-audit.1")
            .contains(r"fail\-under")
    );
    assert!(
        sandbox
            .run(&["man", "man1/depthscore.1"])
            .exits(2)
            .stderr
            .contains("name another folder")
    );
}
