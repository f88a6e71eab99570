//! Where a worker keeps the audits that it is at. Nothing there is needed once an audit ends.

use std::fs::{self, File};
use std::path::Path;

use anyhow::Context;
use tempfile::TempDir;

const LOCK: &str = "lock";

pub struct Scratch {
    folder: TempDir,
    _lock: File,
}

impl Scratch {
    /// Also removes what killed workers have left.
    pub fn new() -> anyhow::Result<Self> {
        let root = dirs::cache_dir()
            .unwrap_or_else(std::env::temp_dir)
            .join("depthscore-worker");
        Self::under(&root).with_context(|| {
            format!(
                "cannot work in {}; check its permissions and free space, or set XDG_CACHE_HOME",
                root.display()
            )
        })
    }

    fn under(root: &Path) -> std::io::Result<Self> {
        fs::create_dir_all(root)?;
        let one_at_a_time = File::create(root.join(LOCK))?;
        one_at_a_time.lock()?;
        for folder in fs::read_dir(root)?.flatten().map(|entry| entry.path()) {
            if File::open(folder.join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok()) {
                let _ = fs::remove_dir_all(folder);
            }
        }
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("worker-").tempdir_in(root)?;
        let lock = File::create(folder.path().join(LOCK))?;
        lock.lock()?;
        Ok(Self {
            folder,
            _lock: lock,
        })
    }

    /// For a worker that is done, though its threads may hold on to this until the process ends.
    pub fn remove(&self) {
        let _ = fs::remove_dir_all(self.folder.path());
    }

    pub fn folder(&self) -> anyhow::Result<TempDir> {
        let root = self.folder.path();
        TempDir::with_prefix_in("audit-", root)
            .with_context(|| format!("cannot work in {}", root.display()))
    }
}
