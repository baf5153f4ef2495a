//! The bytes, in an S3-compatible store. Each object is named by its file's id, as on the disk.

use std::{borrow::Cow, collections::HashSet, io, sync::Arc, time::Duration};

use assent_base::config::S3Config;
use futures::TryStreamExt;
use jiff::Timestamp;
use object_store::{
    Attribute, Attributes, ClientOptions, GetOptions, ObjectStore, ObjectStoreExt, RetryConfig,
    aws::AmazonS3Builder, buffered::BufWriter, path::Path,
};
use secrecy::ExposeSecret;
use tokio::io::{AsyncRead, AsyncWriteExt};
use tokio_util::io::StreamReader;

use super::{Contents, FileId};

/// It is long, because one request may carry a whole file.
const REQUEST_TIMEOUT: Duration = Duration::from_mins(10);
/// A person may be waiting, and a job is tried again anyway.
const RETRIES: usize = 3;
/// Marks each object, so that installations which share a prefix do not prune each other's files.
const INSTALLATION: Attribute = Attribute::Metadata(Cow::Borrowed("assent-installation"));

/// A client for one bucket. If its settings are wrong, each call fails, and not the gateway's
/// start.
#[derive(Clone)]
pub struct Bucket {
    client: Result<Arc<dyn ObjectStore>, String>,
    prefix: String,
    installation: String,
}

impl Bucket {
    pub fn new(config: &S3Config, installation: String) -> Self {
        let mut builder = AmazonS3Builder::new()
            .with_bucket_name(&config.bucket)
            .with_access_key_id(&config.access_key_id)
            .with_secret_access_key(config.secret_access_key.expose_secret())
            .with_client_options(
                ClientOptions::new()
                    .with_allow_http(true)
                    .with_timeout(REQUEST_TIMEOUT),
            )
            .with_retry(RetryConfig {
                max_retries: RETRIES,
                ..RetryConfig::default()
            });
        if let Some(endpoint) = &config.endpoint {
            builder = builder.with_endpoint(endpoint.as_str().trim_end_matches('/'));
        }
        if let Some(region) = &config.region {
            builder = builder.with_region(region);
        }
        let client = builder
            .build()
            .map(|client| Arc::new(client) as _)
            .map_err(|cause| cause.to_string());
        Self {
            client,
            prefix: config.prefix.clone().unwrap_or_else(|| "files".to_owned()),
            installation,
        }
    }

    pub async fn put(&self, id: FileId, mut source: impl AsyncRead + Unpin) -> io::Result<()> {
        let mark = Attributes::from_iter([(INSTALLATION, self.installation.clone())]);
        let mut object = BufWriter::new(self.client()?, self.key(id)).with_attributes(mark);
        if let Err(error) = tokio::io::copy(&mut source, &mut object).await {
            // Otherwise the parts that were uploaded would be kept and billed, and never listed.
            object.abort().await.ok();
            return Err(error);
        }
        object.shutdown().await
    }

    pub async fn get(&self, id: FileId) -> io::Result<Contents> {
        let object = self.client()?.get(&self.key(id)).await?;
        Ok(Box::pin(StreamReader::new(object.into_stream())))
    }

    pub async fn delete(&self, id: FileId) -> io::Result<()> {
        Ok(self.client()?.delete(&self.key(id)).await?)
    }

    /// Deletes files from before `cutoff` that are not to be `kept`. An object of any other name
    /// is left alone.
    pub async fn prune(&self, kept: &HashSet<FileId>, cutoff: Timestamp) -> io::Result<()> {
        let mut objects = self.client()?.list(Some(&Path::from(self.prefix.as_str())));
        while let Some(object) = objects.try_next().await? {
            let name = object.location.filename();
            let Some(id) = name.and_then(|name| name.parse().ok()) else {
                continue;
            };
            let is_stray = !kept.contains(&id) && self.key(id) == object.location;
            let is_old = object.last_modified.timestamp() < cutoff.as_second();
            if is_stray
                && is_old
                && !self.may_be_anothers(&object.location).await
                && let Err(error) = self.delete(id).await
            {
                tracing::warn!(%error, %id, "could not delete a stray object");
            }
        }
        Ok(())
    }

    /// Whether the bucket is there, and takes these keys.
    pub async fn check(&self) -> io::Result<()> {
        self.client()?
            .list(Some(&Path::from(self.prefix.as_str())))
            .try_next()
            .await?;
        Ok(())
    }

    /// Whether an object may belong to another installation. One with no mark is from an early
    /// version, and counts as this one's.
    async fn may_be_anothers(&self, location: &Path) -> bool {
        let Ok(client) = self.client() else {
            return true;
        };
        let options = GetOptions {
            head: true,
            ..GetOptions::default()
        };
        match client.get_opts(location, options).await {
            Ok(object) => object
                .attributes
                .get(&INSTALLATION)
                .is_some_and(|mark| **mark != *self.installation),
            Err(_) => true,
        }
    }

    fn client(&self) -> io::Result<Arc<dyn ObjectStore>> {
        self.client.clone().map_err(io::Error::other)
    }

    fn key(&self, id: FileId) -> Path {
        Path::from(format!("{}/{id}", self.prefix))
    }
}

#[tokio::test]
async fn installations_that_share_a_prefix_prune_only_their_own_objects() {
    let client: Arc<dyn ObjectStore> = Arc::new(object_store::memory::InMemory::new());
    let bucket = |name: &str| Bucket {
        client: Ok(client.clone()),
        prefix: "files".into(),
        installation: name.into(),
    };
    let own = FileId::fresh();
    let theirs = FileId::fresh();
    bucket("staging").put(own, &b"own"[..]).await.unwrap();
    bucket("production")
        .put(theirs, &b"theirs"[..])
        .await
        .unwrap();
    bucket("staging")
        .prune(&HashSet::new(), Timestamp::MAX)
        .await
        .unwrap();
    assert!(
        bucket("staging").get(own).await.is_err() && bucket("production").get(theirs).await.is_ok()
    );
}
