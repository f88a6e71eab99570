//! Hands one parser to libFuzzer, which `.ci/fuzz` links in.

#![expect(unsafe_code, reason = "libFuzzer has only a C interface")]

use std::collections::HashSet;
use std::ffi::{CString, c_char, c_int};
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};
use std::{env, fs, panic};

use super::mutate::{WORDS, mutated};
use super::{PARSERS, Parser};
use crate::text::{clipped, digest};

type Callback = unsafe extern "C" fn(*const u8, usize) -> c_int;

unsafe extern "C" {
    fn LLVMFuzzerMutate(data: *mut u8, length: usize, room: usize) -> usize;
    fn LLVMFuzzerRunDriver(argc: *mut c_int, argv: *mut *const *const c_char, f: Callback)
    -> c_int;
}

static PARSER: LazyLock<&Parser> = LazyLock::new(|| {
    let name = env::var("FUZZ_PARSER").unwrap();
    let found = PARSERS.iter().find(|parser| parser.name == name);
    found.expect("FUZZ_PARSER names a parser")
});
static INPUT: Mutex<String> = Mutex::new(String::new());

unsafe extern "C" fn try_input(data: *const u8, length: usize) -> c_int {
    // SAFETY: libFuzzer lends this many bytes for the call, at an address that is never null.
    let text = String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(data, length) });
    text.as_ref().clone_into(&mut INPUT.lock().unwrap());
    // An input that fails is left out of the corpus.
    panic::catch_unwind(|| (PARSER.check)(&text)).map_or(-1, |()| 0)
}

/// libFuzzer calls this in place of its own changes, which still make one input in three.
#[unsafe(export_name = "LLVMFuzzerCustomMutator")]
unsafe extern "C" fn mutate(data: *mut u8, length: usize, room: usize, seed: u32) -> usize {
    // SAFETY: libFuzzer lends `room` bytes, of which the input is the first `length`.
    unsafe {
        let text = String::from_utf8_lossy(std::slice::from_raw_parts(data, length));
        let text = mutated(&mut fastrand::Rng::with_seed(seed.into()), &text);
        if seed.is_multiple_of(3) || text.len() > room {
            return LLVMFuzzerMutate(data, length, room);
        }
        data.copy_from(text.as_ptr(), text.len());
        text.len()
    }
}

/// The run goes on past a panic, and keeps the first input that reaches each.
fn keep_finds() {
    let places = Mutex::new(HashSet::new());
    panic::set_hook(Box::new(move |panic| {
        let place = panic.location().map(ToString::to_string);
        if places.lock().unwrap().insert(place) {
            let input = INPUT.lock().unwrap();
            let file = (PARSER.finds_folder()).join(format!("{:.12}", digest([&*input])));
            fs::create_dir_all(PARSER.finds_folder()).unwrap();
            fs::write(&file, &*input).unwrap();
            eprintln!(
                "FOUND {}: {}",
                file.display(),
                clipped(&panic.to_string(), 600)
            );
        }
    }));
}

#[test]
fn names() {
    PARSERS
        .iter()
        .for_each(|parser| println!("parser {}", parser.name));
}

#[test]
fn run() {
    let folder = PathBuf::from(env::var_os("FUZZ_FOLDER").unwrap());
    let (corpus, words) = (folder.join(PARSER.name), folder.join("words"));
    fs::create_dir_all(&corpus).unwrap();
    for input in PARSER.inputs() {
        fs::write(corpus.join(digest([&input])), input).unwrap();
    }
    let entries = WORDS.iter().map(|word| {
        let bytes: String = word.bytes().map(|byte| format!("\\x{byte:02x}")).collect();
        format!("\"{bytes}\"\n")
    });
    fs::write(&words, entries.collect::<String>()).unwrap();
    keep_finds();

    let arguments = [
        "fuzz".to_owned(),
        format!("-max_total_time={}", env::var("FUZZ_SECONDS").unwrap()),
        format!("-dict={}", words.display()),
        format!("-artifact_prefix={}-", corpus.display()),
        "-timeout=20".to_owned(),
        "-print_final_stats=1".to_owned(),
        corpus.display().to_string(),
    ]
    .map(|argument| CString::new(argument).unwrap());
    let pointers = arguments.each_ref().map(|argument| argument.as_ptr());
    let (mut count, mut start) = (pointers.len() as c_int, pointers.as_ptr());
    // SAFETY: the arguments outlive the call.
    unsafe { LLVMFuzzerRunDriver(&raw mut count, &raw mut start, try_input) };
}
