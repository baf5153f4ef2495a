//! How a job ends: its files, its charge, its audit entry and the word to its thread commit
//! together.

use std::io::Cursor;

use assent_ai::{ProviderError, ProviderErrorKind};
use assent_base::{
    error::{Error, Result},
    text::{clip, one_line},
};
use assent_core::{
    audit,
    audit::Actor,
    delivery::Outgoing,
    files::{Access, Contents, Details, FileKind, Origin, Staged, extension},
    jobs::Lease,
    tenancy::orgs,
};
use assent_store::Tx;
use serde_json::json;
use tokio::io::AsyncReadExt;

use super::{
    Media, ResolvedRequest,
    connection::Connection,
    jobs::{MediaJob, MediaJobStatus},
    responses::Artefact,
};

/// A picture is signed in memory. A larger one is kept as it came.
const MAX_SIGNED_BYTES: u64 = 64 << 20;
const NAME_WORDS: usize = 6;
const DESCRIPTION_CHARS: usize = 1_000;

impl Media {
    pub(super) async fn stage_results(
        &self,
        from: &Connection,
        order: &ResolvedRequest,
        artefacts: Vec<Artefact>,
    ) -> Result<Vec<Staged>, ProviderError> {
        let mut all = Vec::new();
        for artefact in artefacts {
            let contents: Contents = match artefact {
                Artefact::At(url) => from.download(&url).await?,
                Artefact::Here(bytes) => Box::pin(Cursor::new(bytes)),
            };
            let staged = self.stage_result(order, contents).await.map_err(|error| {
                match error.is_refusal() {
                    true => ProviderError::new(ProviderErrorKind::Refused, error),
                    false => ProviderError::broken(error),
                }
            })?;
            all.push(staged);
        }
        Ok(all)
    }

    async fn stage_result(
        &self,
        order: &ResolvedRequest,
        mut contents: Contents,
    ) -> Result<Staged> {
        let kind = order.operation.makes();
        if let Some(signer) = self.signer.as_ref().filter(|_| kind == FileKind::Image) {
            let mut picture = Vec::new();
            if (&mut contents)
                .take(MAX_SIGNED_BYTES)
                .read_to_end(&mut picture)
                .await?
                < MAX_SIGNED_BYTES as usize
            {
                picture = signer.sign(picture, order).await?;
            }
            contents = Box::pin(Cursor::new(picture).chain(contents));
        }
        let staged = self.files.stage(contents).await?;
        if kind != FileKind::Document && staged.media_type().starts_with("text/") {
            return Err(Error::invalid("it is text, and not media"));
        }
        Ok(staged)
    }

    pub(super) async fn complete(
        &self,
        mut job: MediaJob,
        results: Vec<Staged>,
        lease: &mut Lease,
    ) -> Result<()> {
        let ResolvedRequest {
            provider,
            model,
            folder,
            operation,
            ..
        } = job.order.clone();
        let prompt = job
            .order
            .prompt()
            .map(|prompt| clip(prompt, DESCRIPTION_CHARS));
        let stem = name_from(
            prompt.as_deref().unwrap_or_default(),
            &operation.to_string(),
        );
        let several = results.len() > 1;
        let mut tx = self.store.begin().await?;
        orgs::lock(&mut tx, job.org).await?;
        let mut names = Vec::new();
        for (number, staged) in (1..).zip(results) {
            let number = if several {
                format!("-{number}")
            } else {
                String::new()
            };
            let details = Details {
                name: format!("{stem}{number}.{}", extension(staged.media_type())),
                folder: folder.clone(),
                description: prompt.clone(),
                origin: Some(Origin::Generated {
                    provider: provider.clone(),
                    model: model.clone(),
                    prompt: prompt.clone(),
                }),
                ..Details::default()
            };
            let file = self.files.add(&mut tx, job.org, staged, details).await?;
            names.push(format!("{file}, id {}", file.id));
            job.files.push(file.id);
        }
        job.status = MediaJobStatus::Completed;
        let words = format!("Ready, from media job {}: {}.", job.id, names.join("; "));
        self.end(tx, job, true, words, lease).await
    }

    /// `cause` speaks of the provider as "it", and holds no secret.
    pub(super) async fn fail(
        &self,
        mut job: MediaJob,
        cause: &str,
        billed: bool,
        lease: &mut Lease,
    ) -> Result<()> {
        let charge = if billed {
            " It may have billed for the job."
        } else {
            ""
        };
        let error = format!("{} gave no result: {cause}.{charge}", job.order.provider);
        let words = format!(
            "Failed: media job {}, {}\nCause: {}",
            job.id,
            job.order.preview().summary(),
            one_line(&error)
        );
        job.status = MediaJobStatus::Failed;
        job.error = Some(error);
        self.end(self.store.begin().await?, job, billed, words, lease)
            .await
    }

    async fn end(
        &self,
        mut tx: Tx,
        job: MediaJob,
        billed: bool,
        words: String,
        lease: &mut Lease,
    ) -> Result<()> {
        let detail =
            json!({ "job": job.id, "member": job.member, "files": job.files, "error": job.error });
        audit::record(
            &mut tx,
            job.org,
            Actor::Gateway,
            &format!("media.{}", job.status),
            detail,
        )
        .await?;
        job.hold.settle(&mut tx, job.org, billed).await?;
        job.save(&mut tx).await?;
        if let Some(thread) = &job.thread {
            if tx.now() >= job.awaited_until {
                self.outbox
                    .send(&mut tx, thread, Outgoing::Receipt(words))
                    .await?;
            }
            for &id in &job.files {
                self.outbox
                    .send(
                        &mut tx,
                        thread,
                        Outgoing::File {
                            access: Access::library(job.org),
                            id,
                        },
                    )
                    .await?;
            }
        }
        lease.finish(tx).await?;
        self.changes.send_replace(());
        Ok(())
    }
}

/// The first words of a text, as a file's name: `a-red-fox-in-the-snow`.
pub(super) fn name_from(text: &str, otherwise: &str) -> String {
    let words = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(NAME_WORDS);
    let name: String = words
        .collect::<Vec<_>>()
        .join("-")
        .to_lowercase()
        .chars()
        .take(60)
        .collect();
    if name.is_empty() {
        otherwise.to_owned()
    } else {
        name
    }
}
