//! Reading a user's text file as editors and shells really save it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, anyhow, bail, ensure};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::store;
use crate::text::count_parts;

const UNREADABLE: &str = "the file cannot be opened; check its path and permissions";
const MAX_MILLION_PARTS: usize = 2;

/// The text of a file or pipe of at most `max_megabytes`, with no byte order mark and `\n` line ends.
pub fn read_text(path: &Path, max_megabytes: u64) -> anyhow::Result<String> {
    read_stream(File::open(path).context(UNREADABLE)?, max_megabytes)
}

pub fn read_stream(stream: impl Read, max_megabytes: u64) -> anyhow::Result<String> {
    text_of(store::read_stream(stream, max_megabytes))
}

/// [`read_text`], for a file that was found in a folder. Nobody named it, so it cannot be a pipe.
pub fn read_found(path: &Path, max_megabytes: u64) -> anyhow::Result<String> {
    text_of(store::read(path, max_megabytes))
}

/// Refuses what would take far more memory, once it is parsed, than its size suggests.
pub fn check_parts(text: &[u8]) -> anyhow::Result<()> {
    ensure!(
        count_parts(text) <= MAX_MILLION_PARTS * 1_000_000,
        "it has more than {MAX_MILLION_PARTS} million lines, cells or values; check that it is the right file"
    );
    Ok(())
}

fn text_of(read: io::Result<Vec<u8>>) -> anyhow::Result<String> {
    let bytes = read.map_err(|error| match error.raw_os_error() {
        Some(_) => anyhow!(error).context(UNREADABLE),
        None => anyhow!(error),
    })?;
    let text = decode(&bytes)?;
    check_parts(text.as_bytes())?;
    Ok(text)
}

/// Other encodings are refused: guessing among them would change names and quotes unnoticed.
fn decode(bytes: &[u8]) -> anyhow::Result<String> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or(match bytes {
        [1..=0x7f, 0, ..] => (UTF_16LE, 0),
        [0, 1..=0x7f, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    });
    let body = bytes.get(mark..).unwrap_or_default();
    let (text, malformed) = encoding.decode_without_bom_handling(body);
    if malformed || text.contains('\0') {
        let good = text.split(['\u{fffd}', '\0']).next().unwrap_or_default();
        bail!(
            "line {} is not {} text; save the file as UTF-8",
            good.split('\n').count(),
            encoding.name()
        );
    }
    Ok(text
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .replace('\r', "\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_encoding_gives_the_same_text() {
        for text in ["a → b\r\nc\r", "\u{feff}a → b\r\nc\n"] {
            let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
            for bytes in [text.as_bytes(), &little, &big] {
                assert_eq!(decode(bytes).unwrap(), "a → b\nc\n");
            }
        }
    }

    #[test]
    fn another_encoding_is_refused_with_its_line() {
        assert_eq!(
            decode(b"one\ncaf\xe9\n").unwrap_err().to_string(),
            "line 2 is not UTF-8 text; save the file as UTF-8"
        );
    }
}
