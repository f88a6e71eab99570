//! The store that every machine reaches, a folder or S3, as versioned JSON under names.

use std::fmt;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use bytes::Bytes;
use object_store::aws::AmazonS3Builder;
use object_store::local::LocalFileSystem;
use object_store::path::Path as Key;
use object_store::{
    Error, ListResult, ObjectStore, ObjectStoreExt, PutMode, RetryConfig, UpdateVersion,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::fresh_id;
use crate::store::{Audience, write_atomically};

const FORMAT: &str = "depthscore-temporal";
/// Of all that a run keeps: in the store, in the batch's folder and in its workflows.
pub const VERSION: u64 = 1;
/// Of any one thing that is read. The largest hold a transcript.
pub const MAX_MEGABYTES: u64 = 512;
const LONGEST_BACKOFF: Duration = Duration::from_millis(500);

#[derive(Debug, thiserror::Error)]
#[error("it has format version {0}, and this depthscore reads up to {VERSION}; upgrade depthscore")]
pub struct TooNew(u64);

#[derive(Serialize, Deserialize)]
struct Envelope<'a, T> {
    format: &'a str,
    version: u64,
    body: T,
}

pub fn encode(body: &impl Serialize) -> anyhow::Result<Bytes> {
    let envelope = Envelope {
        format: FORMAT,
        version: VERSION,
        body,
    };
    Ok(serde_json::to_vec(&envelope)?.into())
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> anyhow::Result<T> {
    let envelope = serde_json::from_slice::<Envelope<'_, &RawValue>>(bytes).ok();
    match envelope.filter(|envelope| envelope.format == FORMAT) {
        Some(Envelope { version, .. }) if version > VERSION => Err(TooNew(version).into()),
        Some(Envelope { body, .. }) => serde_json::from_str(body.get()).context("it is damaged"),
        None => bail!("it is damaged, or not depthscore's"),
    }
}

#[derive(Clone)]
pub struct Shared {
    objects: Arc<dyn ObjectStore>,
    prefix: Key,
    /// Where the prefix is, if the store is a folder.
    folder: Option<PathBuf>,
    shown: String,
}

impl Shared {
    /// Without a place it is a folder of the user's, which serves workers on the same machine.
    pub fn open(place: Option<&str>) -> anyhow::Result<Self> {
        const WAY_OUT: &str = "give --store a folder, or s3://BUCKET/PREFIX with the credentials in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
        let Some(place) = place else {
            let data = dirs::data_local_dir()
                .with_context(|| format!("there is no home folder; {WAY_OUT}"))?;
            return Self::in_folder(&data.join("depthscore").join("store"));
        };
        if !place.contains("://") {
            return Self::in_folder(Path::new(place));
        }
        // It is not quoted, since it may hold a password.
        let unusable = || format!("the store's URL cannot be used; {WAY_OUT}");
        let url = url::Url::parse(place).ok().with_context(unusable)?;
        let is_plain = url.username().is_empty()
            && url.password().is_none()
            && url.port().is_none()
            && url.query().is_none();
        match (url.scheme(), url.host_str()) {
            ("file", _) => Self::in_folder(&url.to_file_path().ok().with_context(unusable)?),
            ("s3", Some(bucket)) if is_plain => {
                // Few, so that a wrong address is told at once. What must not be lost is tried for longer.
                let retry = RetryConfig {
                    max_retries: 3,
                    ..RetryConfig::default()
                };
                let builder = AmazonS3Builder::from_env()
                    .with_bucket_name(bucket)
                    .with_retry(retry);
                let prefix = Key::from_url_path(url.path()).ok().with_context(unusable)?;
                Ok(Self {
                    objects: Arc::new(
                        builder
                            .build()
                            .context("the AWS_ variables cannot be used")?,
                    ),
                    shown: format!("s3://{bucket}/{prefix}"),
                    prefix,
                    folder: None,
                })
            }
            _ => bail!(unusable()),
        }
    }

    fn in_folder(path: &Path) -> anyhow::Result<Self> {
        let folder = fs::create_dir_all(path).and_then(|()| path.canonicalize()).with_context(|| {
            format!("cannot use the folder {} as the store; check its permissions, or name another with --store", path.display())
        })?;
        Ok(Self {
            objects: Arc::new(LocalFileSystem::new_with_prefix(&folder)?.with_fsync(true)),
            prefix: Key::default(),
            shown: folder.display().to_string(),
            folder: Some(folder),
        })
    }

    pub fn within(&self, name: &str) -> Self {
        Self {
            prefix: self.key(name),
            folder: self.folder.as_ref().map(|folder| folder.join(name)),
            ..self.clone()
        }
    }

    /// Keeps other users, and git, out of a folder that will hold source and private notes.
    pub fn make_private(&self) -> anyhow::Result<()> {
        let Some(folder) = &self.folder else {
            return Ok(());
        };
        write_atomically(&folder.join(".gitignore"), b"*\n", Audience::Private)?;
        #[cfg(unix)]
        fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        Ok(())
    }

    /// The budget and the hand-over of audits rest on conditional writes, which some servers ignore.
    pub async fn probe(&self) -> anyhow::Result<()> {
        let name = format!("probe-{}", fresh_id()?);
        let probing = async {
            self.create(&name, &1).await?;
            let (first, version) = self
                .read(&name)
                .await?
                .context("it forgets what is written")?;
            let mut keeps_conditions = !self.create(&name, &2).await?;
            if self.folder.is_none() {
                keeps_conditions &= self.swap(&name, &first, &version, encode(&3)?).await?
                    && !self.swap(&name, &first, &version, encode(&4)?).await?;
            }
            let _ = self.objects.delete(&self.key(&name)).await;
            ensure!(
                keeps_conditions,
                "it does not keep to If-Match and If-None-Match"
            );
            Ok(())
        };
        let way_out = match self.folder {
            Some(_) => "check its permissions and free space",
            None => {
                "check that the bucket exists, and AWS_ENDPOINT, AWS_ALLOW_HTTP, AWS_REGION and the credentials"
            }
        };
        (probing.await).with_context(|| format!("cannot use the store {self}; {way_out}"))
    }

    pub async fn get<T: DeserializeOwned>(&self, name: &str) -> anyhow::Result<Option<T>> {
        let found = self.read(name).await?;
        found
            .map(|(bytes, _)| self.decode(name, &bytes))
            .transpose()
    }

    pub async fn require<T: DeserializeOwned>(&self, name: &str) -> anyhow::Result<T> {
        self.get(name).await?.with_context(|| self.lost(name))
    }

    pub async fn put(&self, name: &str, value: &impl Serialize) -> anyhow::Result<()> {
        self.write(name, encode(value)?, PutMode::Overwrite)
            .await
            .map(drop)
    }

    /// Whether the name now holds this value. It does not if another was there first.
    pub async fn create(&self, name: &str, value: &impl Serialize) -> anyhow::Result<bool> {
        let bytes = encode(value)?;
        if self.write(name, bytes.clone(), PutMode::Create).await? {
            return Ok(true);
        }
        // It may be our own, from a try whose answer was lost.
        let (found, _) = self.read(name).await?.with_context(|| self.lost(name))?;
        Ok(found == bytes)
    }

    /// Changes a value in one step. `change` runs again whenever another machine came between.
    pub async fn update<T: Serialize + DeserializeOwned, R>(
        &self,
        name: &str,
        change: impl Fn(&mut T) -> R,
    ) -> anyhow::Result<R> {
        let mut backoff = Duration::from_millis(10);
        loop {
            let (old, version) = self.read(name).await?.with_context(|| self.lost(name))?;
            let mut value = self.decode(name, &old)?;
            let result = change(&mut value);
            let new = encode(&value)?;
            if new == old || self.swap(name, &old, &version, new).await? {
                return Ok(result);
            }
            tokio::time::sleep(backoff.mul_f64(fastrand::f64())).await;
            backoff = LONGEST_BACKOFF.min(backoff * 2);
        }
    }

    /// What is directly under a name.
    pub async fn list(&self, name: &str) -> anyhow::Result<ListResult> {
        let listed = self
            .objects
            .list_with_delimiter(Some(&self.key(name)))
            .await;
        listed.map_err(plain)
    }

    async fn swap(
        &self,
        name: &str,
        old: &Bytes,
        version: &UpdateVersion,
        new: Bytes,
    ) -> anyhow::Result<bool> {
        let Some(folder) = &self.folder else {
            return self
                .write(name, new, PutMode::Update(version.clone()))
                .await;
        };
        // `object_store` has no conditional update of a file.
        let (path, old) = (folder.join(name), old.clone());
        tokio::task::spawn_blocking(move || {
            let lock = File::create(path.with_extension("lock"))?;
            lock.lock()
                .context("the store's file system has no locks")?;
            let is_unchanged = fs::read(&path)? == old;
            if is_unchanged {
                write_atomically(&path, &new, Audience::Private)?;
            }
            Ok(is_unchanged)
        })
        .await?
    }

    async fn read(&self, name: &str) -> anyhow::Result<Option<(Bytes, UpdateVersion)>> {
        let found = match self.objects.get(&self.key(name)).await {
            Err(Error::NotFound { .. }) => return Ok(None),
            found => found.map_err(plain)?,
        };
        ensure!(
            found.meta.size <= MAX_MEGABYTES << 20,
            "{} in the store {self} is larger than {MAX_MEGABYTES} MB",
            self.key(name)
        );
        let version = UpdateVersion {
            e_tag: found.meta.e_tag.clone(),
            version: found.meta.version.clone(),
        };
        Ok(Some((found.bytes().await.map_err(plain)?, version)))
    }

    /// Whether the condition held.
    async fn write(&self, name: &str, bytes: Bytes, mode: PutMode) -> anyhow::Result<bool> {
        match self
            .objects
            .put_opts(&self.key(name), bytes.into(), mode.into())
            .await
        {
            Ok(_) => Ok(true),
            Err(Error::AlreadyExists { .. } | Error::Precondition { .. }) => Ok(false),
            Err(error) => Err(plain(error)),
        }
    }

    fn decode<T: DeserializeOwned>(&self, name: &str, bytes: &[u8]) -> anyhow::Result<T> {
        decode(bytes).with_context(|| format!("cannot use {} in the store {self}", self.key(name)))
    }

    fn lost(&self, name: &str) -> String {
        format!("{} is missing from the store {self}", self.key(name))
    }

    fn key(&self, name: &str) -> Key {
        self.prefix.parts().chain(Key::from(name).parts()).collect()
    }
}

/// Its message has those of its causes in it already.
fn plain(error: Error) -> anyhow::Error {
    anyhow!("{error}")
}

impl fmt::Display for Shared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)
    }
}
