//! Repositories that git itself would not make, or that are out to do harm.

use super::git::{FILE, FOLDER};
use super::*;
use crate::snapshot::git::GitDir;
use crate::snapshot::walk::{LIMITS, Limits};

#[test]
fn whatever_cannot_be_read_is_listed() {
    let (_home, repo) = new_repo();
    let code = repo.object("blob", CODE.as_bytes());
    let pointer = format!(
        "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n",
        "0".repeat(64)
    );
    let absent = "1".repeat(40);
    repo.commit_tree(&repo.tree(&[
        (FOLDER, b"..", &repo.tree(&[(FILE, b"up.py", &code)])),
        (FILE, b"a.py", &code),
        (FILE, b"bad\xff.py", &code),
        (FILE, b"esc\x1b[2J.py", &code),
        (FILE, b"gone.py", &absent),
        (FOLDER, b"gone", &absent),
        (
            FILE,
            b"huge.py",
            &repo.object("blob", &vec![b'#'; (16 << 20) + 1]),
        ),
        ("120000", b"link", &code),
        (FILE, b"model.bin", &repo.object("blob", pointer.as_bytes())),
        (FILE, "rtl\u{202e}.py".as_bytes(), &code),
        ("160000", b"sub", &absent),
        (
            FOLDER,
            b"twins",
            &repo.tree(&[(FILE, b"a.py", &code), (FILE, b"a.py", &absent)]),
        ),
        (FILE, b"x/y.py", &code),
    ]));
    let snapshot = opened(repo.path()).snapshot;
    assert_eq!(paths(&snapshot), ["a.py"]);
    assert_eq!(
        unread(&snapshot),
        [
            ("\"..\"", UnreadReason::OddName),
            ("bad\u{fffd}.py", UnreadReason::OddName),
            ("esc\\u{1b}[2J.py", UnreadReason::OddName),
            ("gone", UnreadReason::Missing),
            ("gone.py", UnreadReason::Missing),
            ("huge.py", UnreadReason::TooLarge),
            ("link", UnreadReason::Symlink),
            ("model.bin", UnreadReason::LfsPointer),
            ("rtl\\u{202e}.py", UnreadReason::OddName),
            ("sub", UnreadReason::Submodule),
            ("twins", UnreadReason::Missing),
            ("x\\/y.py", UnreadReason::OddName),
        ]
    );
}

#[test]
fn a_tree_of_a_trillion_files_is_refused_unless_it_is_outside_the_subpath() {
    let (_home, repo) = new_repo();
    let names: Vec<_> = (0..100).map(|number| format!("{number:02}")).collect();
    let code = repo.object("blob", CODE.as_bytes());
    let bomb =
        [FILE, FOLDER, FOLDER, FOLDER, FOLDER, FOLDER]
            .iter()
            .fold(code.clone(), |below, mode| {
                repo.tree(
                    &names
                        .iter()
                        .map(|name| (*mode, name.as_bytes(), &*below))
                        .collect::<Vec<_>>(),
                )
            });
    let app = repo.tree(&[(FILE, b"a.py", &code)]);
    repo.commit_tree(&repo.tree(&[(FOLDER, b"app", &app), (FOLDER, b"bomb", &bomb)]));
    let error = open_with(repo.path(), None, None).unwrap_err();
    assert!(
        error.to_string().contains("more than 300000 files"),
        "{error}"
    );
    let snapshot = open_with(repo.path(), None, Some("app")).unwrap().snapshot;
    assert_eq!(snapshot.rated_files().count(), 1);
    assert!(unread(&snapshot).contains(&("bomb/99", UnreadReason::FarFromSubpath)));
}

#[test]
fn too_many_bytes_are_refused_and_too_deep_a_path_is_listed() {
    let (_home, repo) = new_repo();
    let deep = "d/".repeat(120) + "a.py";
    let commit = repo.commit(&[("a.py", CODE), ("b.bin", "\0\0\0\0"), (&deep, CODE)]);
    let too_deep = "d/".repeat(100) + "d";
    assert_eq!(
        unread(&opened(repo.path()).snapshot)[1],
        (&*too_deep, UnreadReason::TooDeep)
    );

    let (objects, _) = GitDir::discover(repo.path()).unwrap().open().unwrap();
    let fits = |text_bytes, read_bytes| {
        objects
            .read(
                commit.parse().unwrap(),
                None,
                Limits {
                    text_bytes,
                    read_bytes,
                    ..LIMITS
                },
            )
            .is_ok()
    };
    let text = CODE.len() as u64;
    assert_eq!(
        [fits(text, text + 4), fits(text - 1, 99), fits(99, text + 3)],
        [true, false, false]
    );
}

#[cfg(unix)]
#[test]
fn nothing_of_the_repository_is_obeyed() {
    let (home, repo) = new_repo();
    let commit = repo.commit(&[
        ("a.py", CODE),
        (".gitattributes", "* filter=evil export-ignore binary\n"),
        (".gitignore", ""),
    ]);
    let other = repo.commit(&[("a.py", "something else")]);
    repo.git(&["reset", "--quiet", "--hard", &commit]);
    repo.git(&["replace", &commit, &other]);
    let (proof, fifo) = (home.path().join("ran"), home.path().join("fifo"));
    make_fifo(&fifo);
    let (run, fifo) = (format!("touch {}", proof.display()), fifo.display());
    repo.write(".git/config", format!(
        "[core]\nfsmonitor = {run}\nworktree = {}\nexcludesFile = {fifo}\n[filter \"evil\"]\nclean = {run}\nsmudge = {run}\n[include]\npath = {fifo}\n",
        home.path().display()
    ));
    repo.write("a.py", "changed");
    for name in [".git/index", ".gitignore"] {
        make_fifo(&repo.path().join(name));
    }
    make_fifo(&repo.path().join(".git/packed-refs"));
    make_fifo(&repo.path().join(".git/refs/tags/v1"));

    let Opened { snapshot, warnings } = opened(repo.path());
    assert_eq!(snapshot.file("a.py").unwrap().text(View::Raw), CODE);
    assert!(warnings[0].contains("(.gitignore, a.py)"), "{warnings:?}");
    assert!(!proof.exists());

    make_fifo(&repo.path().join(".git/objects/pack/pack-1.idx"));
    let error = open_with(repo.path(), None, None).unwrap_err();
    assert!(
        error
            .to_string()
            .contains("pack-1.idx is not a regular file"),
        "{error}"
    );
}
