use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::snapshot::address::Address;

#[test]
fn every_way_to_write_a_repository_is_the_same_target() {
    for text in [
        "Acme/Bot",
        " acme/bot.git ",
        "github.com/acme/bot",
        "https://github.com/acme/bot/",
        "https://www.github.com/acme/bot.git?tab=readme#top",
        "https://github.com/acme/bot/issues",
        "git@github.com:acme/bot.git",
        "ssh://git@github.com:22/acme/bot",
        "git+https://github.com/acme/bot",
        "https://me:pasted-pw-1@github.com/acme/bot",
    ] {
        let target = Target::parse(text).unwrap();
        assert_eq!(
            (&*target.key(), &*target.name()),
            ("github.com/acme/bot", "bot"),
            "{text}"
        );
        assert!(!format!("{target} {target:?}").contains("pasted-pw-1"));
        assert_eq!(
            Target::parse(&target.to_string()).unwrap().key(),
            target.key()
        );
    }
}

#[test]
fn links_to_pages_give_the_repository_and_what_they_show() {
    for (text, repository, link) in [
        (
            "https://github.com/a/b/tree/fix/x/my%20dir",
            "https://github.com/a/b",
            Some("fix/x/my dir"),
        ),
        (
            "https://github.com/a/b/commit/abc1234",
            "https://github.com/a/b",
            Some("abc1234"),
        ),
        (
            "https://github.com/a/b/releases/tag/v1",
            "https://github.com/a/b",
            Some("v1"),
        ),
        (
            "https://github.com/a/b/pull/7/files",
            "https://github.com/a/b",
            Some("refs/pull/7/head"),
        ),
        (
            "https://github.com/tree/tree",
            "https://github.com/tree/tree",
            None,
        ),
        (
            "https://gitlab.com/a/b/c/-/tree/main/d?ref_type=heads",
            "https://gitlab.com/a/b/c",
            Some("main/d"),
        ),
        (
            "https://codeberg.org/a/b/src/branch/main/d",
            "https://codeberg.org/a/b",
            Some("main/d"),
        ),
        (
            "https://git.example.com:8443/a/b/tree.git",
            "https://git.example.com:8443/a/b/tree",
            None,
        ),
        (
            "git@git.example.com:a/b.git",
            "https://git.example.com/a/b",
            None,
        ),
    ] {
        let address = Address::parse(text).unwrap();
        assert_eq!(
            (&*address.public_url(), address.link.as_deref()),
            (repository, link)
        );
        assert_eq!(
            Address::parse(&address.to_string()).unwrap().link,
            address.link,
            "{text}"
        );
    }
}

#[test]
fn what_is_no_target_is_refused_without_repeating_a_password() {
    for (text, said) in [
        ("", "is empty"),
        (
            "src/misspelt",
            "does not exist; for the repository on GitHub",
        ),
        ("Cargo.toml", "is a file"),
        ("ext::sh -c true", "does not exist"),
        ("ftp://me:swordfish@example.com/a", "only https"),
        ("https://me:swordfish@example.com:port/a", "invalid port"),
        ("me:swordfish@host/a/b", "does not exist"),
        ("https://github.com/acme", "names no repository"),
        ("https://github.com/a/b/blob/main/x.py", "one file"),
    ] {
        let error = Target::parse(text).unwrap_err().to_string();
        assert!(
            error.contains(said) && !error.contains("swordfish"),
            "{text}: {error}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn an_address_reads_back_as_it_displays(text in r"(https://(me:pw@)?(github\.com|example\.com)/|git@example\.com:)((a|tree|-|é|%2F|%25|\.git|pull|1)/{0,2}){0,8}") {
        if let Ok(address) = Address::parse(&text) {
            let shown = address.to_string();
            prop_assert!(!shown.contains("pw@"));
            prop_assert_eq!(Address::parse(&shown).map(|again| again.key()), Ok(address.key()));
        }
    }

    #[test]
    fn any_name_gives_a_slug(name in ".{0,120}") {
        let slug = slug(&name);
        prop_assert!(slug.len() <= 80);
        prop_assert!(slug.split('-').all(|word| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())));
    }
}
