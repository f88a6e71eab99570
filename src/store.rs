//! The files that we keep. A crash or a full disk leaves their old content or the new, never a mix.
//! Their folder may have come from a stranger, so they are read with care too.

use std::fs;
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::Context;

/// Who may read a file that we write.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Public,
    /// It may tell of undisclosed defects: mode 0600.
    Private,
}

/// The content of a regular file. A FIFO in its place would block, and a device might never end.
pub fn read(path: &Path, max_megabytes: u64) -> io::Result<Vec<u8>> {
    let listed = fs::metadata(path)?;
    if !listed.is_file() {
        return Err(io::Error::other("it is not a regular file; move it away"));
    }
    if listed.len() > max_megabytes << 20 {
        return Err(too_large(max_megabytes));
    }
    read_stream(fs::File::open(path)?, max_megabytes)
}

/// [`read`], for a file that need not be there.
pub fn read_if_there(path: &Path, max_megabytes: u64) -> anyhow::Result<Option<Vec<u8>>> {
    match read(path, max_megabytes) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => (read.map(Some)).with_context(|| format!("cannot read {}", path.display())),
    }
}

pub fn read_stream(stream: impl Read, max_megabytes: u64) -> io::Result<Vec<u8>> {
    let limit = max_megabytes << 20;
    let mut bytes = Vec::new();
    if stream.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(too_large(max_megabytes));
    }
    Ok(bytes)
}

fn too_large(megabytes: u64) -> io::Error {
    let message = format!("the file is larger than {megabytes} MB; check that it is the right one");
    io::Error::new(io::ErrorKind::FileTooLarge, message)
}

/// Whether the file has just this content.
pub fn holds(path: &Path, content: &[u8]) -> bool {
    read(path, (content.len() as u64 >> 20) + 1).is_ok_and(|found| found == content)
}

/// Replaces the file at `path` in one step, once the new content is on disk.
pub fn write_atomically(path: &Path, content: &[u8], audience: Audience) -> anyhow::Result<()> {
    let folder = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let write = || -> io::Result<()> {
        fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(
            match audience {
                Audience::Public => 0o666,
                Audience::Private => 0o600,
            },
        ));
        let mut file = builder.tempfile_in(folder)?;
        file.write_all(content)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| {
        format!(
            "cannot write {}; check the folder's permissions and free space",
            path.display()
        )
    })
}
