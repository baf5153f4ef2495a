//! One call of a server's tool: its progress while it runs, and its cancellation if it is dropped.

use assent_gate::Output;
use rmcp::{
    ServiceError,
    model::{
        CallToolRequest, CallToolRequestParams, CallToolResult, CancelledNotificationParam,
        CustomResult, ProgressToken, RequestId, ServerResult,
    },
    service::PeerRequestOptions,
};
use tokio::runtime::Handle;

use super::handshake::Service;

/// Sends exactly one request. The library's own call does not tell its progress token.
pub async fn call_once(
    service: &Service,
    params: CallToolRequestParams,
    output: &Output,
) -> Result<CallToolResult, ServiceError> {
    let request = CallToolRequest::new(params).into();
    let handle = service
        .send_cancellable_request(request, PeerRequestOptions::no_options())
        .await?;
    let mut pending = PendingCall {
        service,
        token: handle.progress_token.clone(),
        unanswered: Some(handle.id.clone()),
    };
    service.service().follow(pending.token.clone(), output);
    let answer = handle.await_response().await;
    pending.unanswered = None;
    match answer? {
        ServerResult::CallToolResult(result) => Ok(result),
        // An answer with no `content` is read as one of these.
        ServerResult::EmptyResult(_) | ServerResult::TaskAckResult(_) => Ok(Default::default()),
        ServerResult::CustomResult(CustomResult(answer)) if has_only_metadata(&answer) => {
            Ok(Default::default())
        }
        _ => Err(ServiceError::UnexpectedResponse),
    }
}

fn has_only_metadata(answer: &serde_json::Value) -> bool {
    let fields = answer.as_object();
    fields.is_some_and(|fields| fields.keys().all(|key| key == "_meta"))
}

struct PendingCall<'a> {
    service: &'a Service,
    token: ProgressToken,
    unanswered: Option<RequestId>,
}

impl Drop for PendingCall<'_> {
    fn drop(&mut self) {
        let handler = self.service.service();
        handler.unfollow(&self.token);
        let (Some(id), Ok(runtime)) = (self.unanswered.take(), Handle::try_current()) else {
            return;
        };
        // It may be the connection that has died.
        handler.set_stale(true);
        let peer = self.service.peer().clone();
        let cancellation = CancelledNotificationParam::new(Some(id), None);
        runtime.spawn(async move { peer.notify_cancelled(cancellation).await });
    }
}
