//! The HTTP transport of a session.
//!
//! It sends the requests that list and call tools itself. So their responses are
//! [repaired](json::repair) before they are parsed, and a refusal keeps its status as a number. The
//! handshake and every other message are left to the protocol library.

use std::{collections::HashMap, io, sync::Arc};

use assent_base::{egress, egress::EgressError, json};
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};
use http::{HeaderName, HeaderValue, StatusCode, header};
use reqwest::Response;
use rmcp::{
    model::{ClientJsonRpcMessage, ClientRequest, ErrorData, RequestId, ServerJsonRpcMessage},
    transport::{
        common::{client_side_sse::BoxedSseResponse, http_header::HEADER_SESSION_ID},
        streamable_http_client::{
            HttpStatusError, StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse,
        },
    },
};
use serde_json::json;
use sse_stream::{Sse, SseStream};
use tokio_util::io::StreamReader;

use super::lines::{MAX_MESSAGE_BYTES, capped_events, repaired_lines};

type Headers = HashMap<HeaderName, HeaderValue>;
pub type HttpError = StreamableHttpError<reqwest::Error>;
type Result<T> = std::result::Result<T, HttpError>;

/// A client that has passed the egress guard, as the protocol library's transport.
#[derive(Clone)]
pub struct HttpClient(pub reqwest::Client);

impl StreamableHttpClient for HttpClient {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse> {
        let Some(id) = id_if_about_tools(&message) else {
            let sent = self.0.post_message(uri, message, session, token, headers);
            return sent.await.map_err(with_typed_status);
        };
        let mut request = self
            .0
            .post(&*uri)
            .header(header::ACCEPT, "text/event-stream, application/json");
        request = request.headers(headers.into_iter().collect());
        if let Some(token) = token {
            request = request.bearer_auth(token);
        }
        if let Some(session) = &session {
            request = request.header(HEADER_SESSION_ID, &**session);
        }
        let response = request.json(&message).send().await?;
        if response.status() == StatusCode::NOT_FOUND && session.is_some() {
            return Err(StreamableHttpError::SessionExpired);
        }
        read_response(response, id).await
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<()> {
        self.0.delete_session(uri, session, token, headers).await
    }

    /// An answer whose stream broke off is resumed through this.
    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<BoxedSseResponse> {
        let repair =
            |data: String| String::from_utf8_lossy(&json::repair(data.as_bytes())).into_owned();
        let events = self
            .0
            .get_stream(uri, session, last_event, token, headers)
            .await?;
        Ok(events
            .map_ok(move |event| Sse {
                data: event.data.map(repair),
                ..event
            })
            .boxed())
    }
}

/// The body is left out, since it often repeats the address, which may be a secret.
pub fn status_error(status: StatusCode) -> HttpError {
    HttpStatusError::new(status.as_u16(), None).into()
}

/// Recovers the status of a refused handshake, which the library reports only in words for most
/// codes: `HTTP 404 Not Found: <body>`. No tool's call comes this way, so no write depends on it.
fn with_typed_status(error: HttpError) -> HttpError {
    if let StreamableHttpError::UnexpectedServerResponse(words) = &error
        && let Some(code) = words.strip_prefix("HTTP ").and_then(|rest| rest.get(..3))
        && let Ok(status) = code.parse()
    {
        return status_error(status);
    }
    error
}

fn id_if_about_tools(message: &ClientJsonRpcMessage) -> Option<RequestId> {
    let ClientJsonRpcMessage::Request(request) = message else {
        return None;
    };
    let is_about_tools = matches!(
        request.request,
        ClientRequest::CallToolRequest(_) | ClientRequest::ListToolsRequest(_)
    );
    is_about_tools.then(|| request.id.clone())
}

async fn read_response(response: Response, id: RequestId) -> Result<StreamableHttpPostResponse> {
    let status = response.status();
    let refusal = || status_error(status);
    match status {
        StatusCode::ACCEPTED | StatusCode::NO_CONTENT => {
            return Ok(StreamableHttpPostResponse::Accepted);
        }
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS => {
            return Err(refusal());
        }
        _ => {}
    }
    let text_of = |name: &str| {
        response
            .headers()
            .get(name)
            .and_then(|value| value.to_str().ok())
    };
    let session = text_of(HEADER_SESSION_ID).map(str::to_owned);
    let is_stream = text_of("content-type")
        .is_some_and(|kind| kind.to_lowercase().starts_with("text/event-stream"));
    if status.is_success() && is_stream {
        return Ok(StreamableHttpPostResponse::Sse(
            events(response, id),
            session,
        ));
    }
    let message = match egress::read_capped(response, MAX_MESSAGE_BYTES).await {
        Ok(body) => serde_json::from_slice(&json::repair(&body))
            .map_err(|_| "its answer is not MCP".to_owned()),
        Err(EgressError::TooLarge(_)) => Err(too_large()),
        Err(cause) => Err(format!("its answer broke off ({cause})")),
    };
    match message {
        Ok(error @ ServerJsonRpcMessage::Error(_)) => {
            Ok(StreamableHttpPostResponse::Json(error, session))
        }
        _ if !status.is_success() => Err(refusal()),
        Ok(answer) => Ok(StreamableHttpPostResponse::Json(answer, session)),
        Err(words) => Err(StreamableHttpError::UnexpectedServerResponse(words.into())),
    }
}

/// The events of a streamed response. One that is too large ends the stream, with an error in
/// answer to the request `id`.
fn events(response: Response, id: RequestId) -> BoxedSseResponse {
    let error = ServerJsonRpcMessage::error(ErrorData::internal_error(too_large(), None), Some(id));
    let last_event = Bytes::from(format!("\n\ndata: {}\n\n", json!(error)));
    let body = StreamReader::new(
        response
            .bytes_stream()
            .map_err(|cause| io::Error::other(cause.without_url())),
    );
    let lines = capped_events(repaired_lines(Box::pin(body)), last_event);
    SseStream::from_bytes_stream(lines).boxed()
}

/// The cause that is given for a message over [`MAX_MESSAGE_BYTES`].
pub fn too_large() -> String {
    format!("its answer is larger than {} MiB", MAX_MESSAGE_BYTES >> 20)
}

#[cfg(test)]
mod tests {
    use assent_base::egress::GivenBy;

    use super::*;

    /// Fails if a new version of the library changes the words that `with_typed_status` reads.
    #[tokio::test]
    async fn a_refusal_that_the_library_reads_keeps_its_status() {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/mcp", listener.local_addr().unwrap());
        let server = axum::Router::new().fallback(|| async { (StatusCode::UNAUTHORIZED, "no") });
        tokio::spawn(async move { axum::serve(listener, server).await });
        let client = egress::unpooled_client_for(&url.parse().unwrap(), GivenBy::Operator).unwrap();
        let ping = json!({ "jsonrpc": "2.0", "id": 1, "method": "ping" });
        let ping = serde_json::from_value(ping).unwrap();

        let sent = HttpClient(client)
            .post_message(url.into(), ping, None, None, Headers::new())
            .await;
        let Err(StreamableHttpError::HttpStatus(refusal)) = sent else {
            panic!("{sent:?}");
        };
        assert_eq!(refusal.status, 401);
    }
}
