//! From a file's bytes to its text, with every line at the number that ripgrep would give it.

use encoding_rs::{Encoding, UTF_8};

use super::UnreadReason;

const LFS_POINTER_START: &str = "version https://git-lfs.github.com/spec/";
const LFS_POINTER_MAX_BYTES: usize = 1024;

pub fn decode(mut bytes: Vec<u8>) -> Result<String, UnreadReason> {
    match Encoding::for_bom(&bytes) {
        Some((encoding, mark)) if encoding == UTF_8 => drop(bytes.drain(..mark)),
        Some((encoding, _)) => {
            bytes = encoding
                .decode_with_bom_removal(&bytes)
                .0
                .into_owned()
                .into_bytes()
        }
        None => {}
    }
    if memchr::memchr(0, &bytes).is_some() {
        return Err(UnreadReason::Binary);
    }
    let text = String::from_utf8(bytes).unwrap_or_else(|error| with_latin1(error.as_bytes()));
    if is_lfs_pointer(&text) {
        return Err(UnreadReason::LfsPointer);
    }
    Ok(text)
}

/// Keeps what is valid UTF-8, so that one stray byte does not garble the rest of a file.
fn with_latin1(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().copied().map(char::from));
    }
    text
}

fn is_lfs_pointer(text: &str) -> bool {
    text.len() < LFS_POINTER_MAX_BYTES
        && text.starts_with(LFS_POINTER_START)
        && text.contains("\noid sha256:")
}
