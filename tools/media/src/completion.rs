//! Ends a job. Its files, its charge, its audit entry and its chat messages commit together.

use std::io::Cursor;

use assent_ai::{ProviderError, ProviderErrorKind};
use assent_base::{
    error::{Error, Result},
    language::Localized,
    text::{clip, one_line},
};
use assent_core::{
    audit,
    audit::Actor,
    catalogue::Phrase,
    delivery::Outgoing,
    delivery::languages,
    files::{Access, Contents, Details, FileKind, Origin, Staged, extension},
    jobs::Lease,
    tenancy::orgs,
};
use assent_store::Tx;
use serde_json::json;
use tokio::io::AsyncReadExt;

use super::{
    Media, ResolvedRequest,
    client::ProviderClient,
    file_name::file_stem,
    jobs::{MediaJob, MediaJobStatus},
    responses::Output,
    say,
};

/// Pictures are signed in memory, so a larger one is stored unsigned.
const MAX_SIGNED_BYTES: u64 = 64 << 20;

const DESCRIPTION_CHARS: usize = 1_000;

impl Media {
    /// Copies a job's outputs to the file store, ready to be added to the library.
    pub(super) async fn stage_results(
        &self,
        client: &ProviderClient,
        request: &ResolvedRequest,
        outputs: Vec<Output>,
    ) -> Result<Vec<Staged>, ProviderError> {
        let mut staged_files = Vec::new();
        for output in outputs {
            let contents: Contents = match output {
                Output::Url(url) => client.download(&url).await?,
                Output::Inline(bytes) => Box::pin(Cursor::new(bytes)),
            };
            let staged = self
                .stage_result(request, contents)
                .await
                .map_err(|error| {
                    if error.is_refusal() {
                        ProviderError::new(ProviderErrorKind::Refused, error)
                    } else {
                        ProviderError::broken(error)
                    }
                })?;
            staged_files.push(staged);
        }
        Ok(staged_files)
    }

    async fn stage_result(
        &self,
        request: &ResolvedRequest,
        mut contents: Contents,
    ) -> Result<Staged> {
        let kind = request.operation.makes();
        if let Some(signer) = self.signer.as_ref().filter(|_| kind == FileKind::Image) {
            let mut picture = Vec::new();
            let size = (&mut contents)
                .take(MAX_SIGNED_BYTES)
                .read_to_end(&mut picture)
                .await?;
            if size < MAX_SIGNED_BYTES as usize {
                picture = signer.sign(picture, request).await?;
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
        let request = &job.request;
        let prompt = request
            .prompt()
            .map(|prompt| clip(prompt, DESCRIPTION_CHARS));
        let stem = file_stem(
            prompt.as_deref().unwrap_or_default(),
            &request.operation.to_string(),
        );
        let several = results.len() > 1;
        let mut tx = self.store.begin().await?;
        orgs::lock(&mut tx, job.org).await?;
        let mut names = Vec::new();
        for (number, staged) in (1..).zip(results) {
            let suffix = if several {
                format!("-{number}")
            } else {
                String::new()
            };
            let details = Details {
                name: format!("{stem}{suffix}.{}", extension(staged.media_type())),
                folder: request.folder.clone(),
                description: prompt.clone(),
                origin: Some(Origin::Generated {
                    provider: request.provider.clone(),
                    model: request.model.clone(),
                    prompt: prompt.clone(),
                }),
                ..Details::default()
            };
            let file = self.files.add(&mut tx, job.org, staged, details).await?;
            names.push(say::file_with_id(&file, &file.id));
            job.files.push(file.id);
        }
        job.status = MediaJobStatus::Completed;
        let files = Localized::from_fn(|| {
            let names: Vec<_> = names.iter().map(Phrase::to_string).collect();
            names.join("; ")
        });
        let receipt = say::job_ready(&job.id, files);
        self.end(tx, job, true, receipt, lease).await
    }

    /// Ends a job with no result. `cause` refers to the provider as "it", and must hold no secret.
    pub(super) async fn fail(
        &self,
        mut job: MediaJob,
        cause: &str,
        billed: bool,
        lease: &mut Lease,
    ) -> Result<()> {
        let provider = &job.request.provider;
        let error = if billed {
            say::no_result_maybe_billed(provider, cause)
        } else {
            say::no_result(provider, cause)
        };
        let summary = Localized::from_fn(|| job.request.preview().summary());
        let cause = Localized::from_fn(|| one_line(&error.to_string()));
        let receipt = say::job_failed(&job.id, summary, cause);
        job.status = MediaJobStatus::Failed;
        job.error = Some(error.into());
        let tx = self.store.begin().await?;
        self.end(tx, job, billed, receipt, lease).await
    }

    async fn end(
        &self,
        mut tx: Tx,
        job: MediaJob,
        billed: bool,
        receipt: Phrase,
        lease: &mut Lease,
    ) -> Result<()> {
        let detail =
            json!({ "job": job.id, "member": job.member, "files": job.files, "error": job.error });
        let event = format!("media.{}", job.status);
        audit::record(&mut tx, job.org, Actor::Gateway, &event, detail).await?;
        job.hold.settle(&mut tx, job.org, billed).await?;
        job.save(&mut tx).await?;
        if let Some(thread) = &job.thread {
            if tx.now() >= job.awaited_until {
                let language = languages::of_reader(&mut tx, thread).await?;
                self.outbox
                    .send(&mut tx, thread, Outgoing::Receipt(language.show(receipt)))
                    .await?;
            }
            for &id in &job.files {
                let access = Access::library(job.org);
                let file = Outgoing::File { access, id };
                self.outbox.send(&mut tx, thread, file).await?;
            }
        }
        lease.finish(tx).await?;
        self.changes.send_replace(());
        Ok(())
    }
}
