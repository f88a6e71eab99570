//! Writing files so that a crash or a full disk leaves the old content or the new, never a mix.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::Context;

/// Who may read a file that we write.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Public,
    /// It may tell of undisclosed defects: mode 0600.
    Private,
}

/// Replaces the file at `path` in one step, once the new content is on disk.
pub fn write_atomically(path: &Path, content: &[u8], audience: Audience) -> anyhow::Result<()> {
    let folder = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let write = || -> std::io::Result<()> {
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
