//! The older HTTP+SSE transport. A server's messages all come on one stream of events, whose first
//! event says where to post ours.

use std::io;

use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use http::{HeaderMap, header};
use reqwest::Client;
use rmcp::{
    RoleClient,
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
    transport::{Transport, streamable_http_client::StreamableHttpError},
};
use sse_stream::{Sse, SseStream};
use tokio_util::io::StreamReader;
use url::Url;

use super::{
    http_client::{HttpError, status_error},
    lines::{capped_events, repaired_lines},
};

/// An open stream of events, as the protocol library's transport.
pub struct SseTransport {
    client: Client,
    headers: HeaderMap,
    post_to: Url,
    events: BoxStream<'static, Result<Sse, sse_stream::Error>>,
}

impl SseTransport {
    pub async fn open(client: Client, url: &Url, headers: HeaderMap) -> Result<Self, HttpError> {
        let request = client.get(url.clone()).headers(headers.clone());
        let response = request
            .header(header::ACCEPT, "text/event-stream")
            .send()
            .await?;
        if !response.status().is_success() {
            return Err(status_error(response.status()));
        }
        let body = response.bytes_stream();
        let body = StreamReader::new(body.map_err(|cause| io::Error::other(cause.without_url())));
        let lines = capped_events(repaired_lines(Box::pin(body)), "".into());
        let mut events = SseStream::from_bytes_stream(lines).boxed();

        let unexpected =
            |cause: &'static str| StreamableHttpError::UnexpectedServerResponse(cause.into());
        let endpoint = loop {
            match events.next().await {
                Some(Ok(Sse { data: None, .. })) => {}
                Some(Ok(first)) if first.event.as_deref() == Some("endpoint") => break first.data,
                _ => return Err(unexpected("it names no endpoint")),
            }
        };
        // The client and the headers are for this origin alone.
        let post_to = url.join(endpoint.unwrap_or_default().trim()).ok();
        let post_to = post_to.filter(|post_to| post_to.origin() == url.origin());
        Ok(Self {
            client,
            headers,
            post_to: post_to.ok_or_else(|| unexpected("its endpoint is on another host"))?,
            events,
        })
    }
}

impl Transport<RoleClient> for SseTransport {
    type Error = HttpError;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), HttpError>> + Send + 'static {
        let request = self.client.post(self.post_to.clone());
        let request = request.headers(self.headers.clone()).json(&message);
        async move {
            match request.send().await?.status() {
                status if status.is_success() => Ok(()),
                http::StatusCode::NOT_FOUND => Err(StreamableHttpError::SessionExpired),
                status => Err(status_error(status)),
            }
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let data = self.events.next().await?.ok()?.data.unwrap_or_default();
            // Servers keep the stream open with events that are no messages.
            if let Ok(message) = serde_json::from_str(&data) {
                return Some(message);
            }
        }
    }

    async fn close(&mut self) -> Result<(), HttpError> {
        self.events = futures::stream::empty().boxed();
        Ok(())
    }
}
