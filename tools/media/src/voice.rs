//! Transcribes voice notes. Like a model's answer, that is paid for but needs no YES.

use assent_ai::ProviderError;
use assent_core::files::File;
use assent_gate::{Caller, ToolError, ToolResult};

use super::{
    Media, Operation,
    request::MediaRequest,
    responses::{Output, Progress},
};

impl Media {
    /// Transcribes `file` with the org's usual provider. Nothing is stored but the charge.
    pub async fn transcribe(&self, caller: &Caller, file: &File) -> ToolResult<String> {
        let mut asked = MediaRequest::new(Operation::Stt);
        asked.files.insert("audio".to_owned(), file.id.to_string());
        let request = self.resolve(caller, asked).await?;
        let settings = self.settings(caller.org()).await?;
        let client = &settings.usable(&request.provider)?.client;
        let failed = |failure: ProviderError| {
            let cause = client.explain(&failure);
            ToolError::failed(format!("{} failed: {cause}", request.provider))
        };
        let endpoint = client.vendor.endpoint(request.operation, &request.model)?;
        let access = caller.file_access();
        let submission = self.submission(endpoint, &request, &access, None).await?;
        let http_request = submission.build(client).await.map_err(failed)?;

        let mut tx = self.store.begin().await?;
        let hold = self.reserve(&mut tx, &caller.member, &request).await?;
        tx.commit().await?;

        let transcript = endpoint
            .submit(client, http_request)
            .await
            .and_then(transcript_in);
        let billed = match &transcript {
            Ok(_) => true,
            Err(failure) => failure.kind.may_be_billed(),
        };
        let mut tx = self.store.begin().await?;
        hold.settle(&mut tx, caller.org(), billed).await?;
        tx.commit().await?;
        transcript.map_err(failed)
    }
}

fn transcript_in(progress: Progress) -> Result<String, ProviderError> {
    if let Progress::Ready(outputs) = &progress
        && let Some(Output::Inline(text)) = outputs.first()
    {
        return Ok(String::from_utf8_lossy(text).trim().to_owned());
    }
    match progress {
        Progress::Failed(failure) => Err(failure),
        _ => Err(ProviderError::broken("it gave no transcript")),
    }
}
