//! Reading a stranger's files without blocking on a FIFO, following a link or filling memory.

use std::fs::{self, OpenOptions};
use std::io::Read;
use std::path::Path;

use super::UnreadReason;

/// The size of a regular file of at most `max_bytes`.
pub fn size_of_regular(path: &Path, max_bytes: u64) -> Result<u64, UnreadReason> {
    match fs::symlink_metadata(path) {
        Err(_) => Err(UnreadReason::Missing),
        Ok(listed) if !listed.is_file() => Err(UnreadReason::Special),
        Ok(listed) if listed.len() > max_bytes => Err(UnreadReason::TooLarge),
        Ok(listed) => Ok(listed.len()),
    }
}

/// The content of such a file.
pub fn read_regular(path: &Path, max_bytes: u64) -> Result<Vec<u8>, UnreadReason> {
    // Merely opening a device can have effects, so look first.
    let size = size_of_regular(path, max_bytes)?;
    let mut options = OpenOptions::new();
    // The file may have been swapped since the look.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(
        &mut options,
        libc::O_NOFOLLOW | libc::O_NONBLOCK,
    );
    let mut content = Vec::with_capacity(size as usize);
    options
        .read(true)
        .open(path)
        .and_then(|file| file.take(max_bytes + 1).read_to_end(&mut content))
        .map_err(|_| UnreadReason::Missing)?;
    if content.len() as u64 > max_bytes {
        return Err(UnreadReason::TooLarge);
    }
    Ok(content)
}

/// A file of bookkeeping, such as a git reference or an ignore file.
pub fn read_small_text(path: &Path) -> Option<String> {
    let content = read_regular(path, 1 << 20).ok()?;
    Some(String::from_utf8_lossy(&content).into_owned())
}
