//! Voice notes. Transcribing one is a read, like a model's answer: it is paid for, and needs no
//! YES.

use assent_ai::ProviderError;
use assent_core::files::File;
use assent_gate::{Caller, ToolError, ToolResult};

use super::{
    Media, Operation,
    request::{MediaRequest, refusal},
    responses::{Artefact, Progress},
};

impl Media {
    /// With the org's usual speech provider. Nothing is stored but the charge.
    pub async fn transcribe(&self, caller: &Caller, file: &File) -> ToolResult<String> {
        let wish = MediaRequest {
            files: [("audio".to_owned(), file.id.to_string())].into(),
            ..MediaRequest::default()
        };
        let order = self.order(caller, Operation::Stt, wish).await?;
        let setup = self.settings(caller.org()).await?;
        let to = &setup.usable(&order.provider)?.connection;
        let failed = |fault: ProviderError| {
            ToolError::failed(format!("{} failed: {}", order.provider, to.explain(&fault)))
        };
        let row = to.vendor.row(order.operation, &order.model)?;
        let request = self
            .submission(row, &order, &caller.file_access(), None)
            .await?
            .request(to)
            .await
            .map_err(failed)?;

        let mut tx = self.store.begin().await?;
        let hold = order
            .purchase(&caller.member)
            .reserve(&mut tx, &self.outbox, self.budget)
            .await
            .map_err(refusal)?;
        tx.commit().await?;
        let heard = match row.submit(to, request).await {
            Ok(Progress::Ready(results)) => match &results[..] {
                [Artefact::Here(text), ..] => Ok(String::from_utf8_lossy(text).trim().to_owned()),
                _ => Err(ProviderError::broken("it gave no transcript")),
            },
            Ok(Progress::Failed(fault)) | Err(fault) => Err(fault),
            Ok(_) => Err(ProviderError::broken("it gave no transcript")),
        };
        let mut tx = self.store.begin().await?;
        hold.settle(
            &mut tx,
            caller.org(),
            heard
                .as_ref()
                .err()
                .is_none_or(|fault| fault.kind.may_be_billed()),
        )
        .await?;
        tx.commit().await?;
        heard.map_err(failed)
    }
}
