//! Reading a user's text file as editors and shells really save it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, bail};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

const UNREADABLE: &str = "the file cannot be opened; check its path and permissions";

/// The text of a file or pipe of at most `max_megabytes`, with no byte order mark and `\n` line ends.
pub fn read_text(path: &Path, max_megabytes: u64) -> anyhow::Result<String> {
    read_stream(File::open(path).context(UNREADABLE)?, max_megabytes)
}

pub fn read_stream(stream: impl Read, max_megabytes: u64) -> anyhow::Result<String> {
    let limit = max_megabytes << 20;
    let mut bytes = Vec::new();
    stream
        .take(limit + 1)
        .read_to_end(&mut bytes)
        .context(UNREADABLE)?;
    if bytes.len() as u64 > limit {
        bail!("the file is larger than {max_megabytes} MB; check that it is the right one");
    }
    decode(&bytes)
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
