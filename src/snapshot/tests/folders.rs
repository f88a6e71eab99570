use std::fs;

use super::*;

fn write(root: &Path, relative: &str, content: impl AsRef<[u8]>) {
    let path = root.join(relative);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

#[test]
fn the_digest_covers_the_project_and_nothing_that_tools_put_there() {
    let home = TempDir::new().unwrap();
    let root = home.path();
    write(root, "a.py", CODE);
    let pin = resolve(&target(root), None).unwrap();
    for (path, content) in [
        ("depthscore/bot/.gitignore", "# depthscore: private\n"),
        ("depthscore/bot/scorecard.json", "{}"),
        ("night/.gitignore", "# depthscore: private\n"),
        ("night/summary.csv", "a"),
        (".gitignore", "# depthscore: private\n"),
        ("transcript.jsonl", "{}"),
        ("node_modules/x/index.js", "1"),
        ("env/pyvenv.cfg", ""),
        ("__pycache__/a.pyc", "\0"),
    ] {
        write(root, path, content);
    }
    let snapshot = open_with(root, Some(pin.hex()), None).unwrap().snapshot;
    assert_eq!(paths(&snapshot), ["a.py"]);
    assert!(unread(&snapshot).contains(&("depthscore/bot", UnreadReason::OwnOutput)));
    assert!(unread(&snapshot).contains(&("env", UnreadReason::Dependencies)));

    write(root, "app/.gitignore", "# depthscore output\ndepthscore/\n");
    write(root, "app/b.py", CODE);
    assert!(paths(&opened(root).snapshot).contains(&"app/b.py"));
    assert!(matches!(
        open_with(root, Some(pin.hex()), None),
        Err(SnapshotError::FolderChanged(_))
    ));
    assert!(matches!(
        open_with(root, Some("main"), None),
        Err(SnapshotError::RevOfFolder(_))
    ));
    assert!(matches!(
        open_with(root, None, Some("nope")),
        Err(SnapshotError::UnknownSubpath { .. })
    ));
}

#[test]
fn other_encodings_keep_their_lines() {
    let home = TempDir::new().unwrap();
    let text = "# café\r\nrun()\r\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(bytes)
            .collect::<Vec<_>>()
    };
    write(home.path(), "little.py", utf16(u16::to_le_bytes));
    write(home.path(), "big.py", utf16(u16::to_be_bytes));
    write(home.path(), "marked.py", format!("\u{feff}{text}"));
    write(home.path(), "latin.py", b"# caf\xe9\r\nrun()\r\n");
    let snapshot = opened(home.path()).snapshot;
    let texts: Vec<_> = snapshot
        .files()
        .iter()
        .map(|file| file.text(View::Raw))
        .collect();
    assert_eq!(texts, [text; 4]);
}

#[test]
fn prose_and_housekeeping_are_no_source() {
    let home = TempDir::new().unwrap();
    for path in [
        "README.md",
        "LICENSE",
        ".gitignore",
        ".github/workflows/ci.yml",
    ] {
        assert!(matches!(
            open_with(home.path(), None, None),
            Err(SnapshotError::NoSource { .. })
        ));
        write(home.path(), path, "words");
    }
    assert!(open_with(home.path(), None, None).is_err());
    write(home.path(), "agent.zig", "pub fn main() void {}");
    assert_eq!(opened(home.path()).snapshot.files().len(), 5);
}

#[cfg(unix)]
#[test]
fn links_fifos_and_odd_files_are_listed() {
    let home = TempDir::new().unwrap();
    let root = home.path().join("target");
    write(home.path(), "outside/private.py", CODE);
    write(&root, "a.py", CODE);
    write(&root, "logo.png", b"\x89PNG\0");
    write(&root, "new\nline.py", CODE);
    fs::File::create(root.join("huge.py"))
        .unwrap()
        .set_len((16 << 20) + 1)
        .unwrap();
    std::os::unix::fs::symlink("../outside", root.join("link")).unwrap();
    make_fifo(&root.join(".gitignore"));
    make_fifo(&root.join(".git"));
    let snapshot = opened(&root).snapshot;
    assert_eq!(paths(&snapshot), ["a.py"]);
    assert_eq!(
        unread(&snapshot),
        [
            (".gitignore", UnreadReason::Special),
            ("huge.py", UnreadReason::TooLarge),
            ("link", UnreadReason::Symlink),
            ("logo.png", UnreadReason::Binary),
            ("new\\nline.py", UnreadReason::OddName),
        ]
    );
}
