//! Reaches a server over HTTP, or starts it as a program, and agrees on the protocol with it.

use std::{
    collections::HashMap,
    error::Error,
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use assent_base::{
    clock::Clock,
    egress::{self, GivenBy},
    text::{self, one_line},
};
use assent_gate::Output;
use futures::StreamExt;
use http::{HeaderName, HeaderValue};
use parking_lot::Mutex;
use rmcp::{
    ClientHandler, RoleClient,
    model::{
        ClientCapabilities, ClientConfig, Implementation, ProgressNotificationParam, ProgressToken,
        ProtocolVersion,
    },
    service::{
        ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext,
        RunningService,
    },
    transport::{
        IntoTransport, StreamableHttpClientTransport,
        streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use tokio::process::{ChildStderr, Command};
use tokio_util::io::ReaderStream;
use url::Url;

use super::{
    address::ServerAddress,
    failure::{CAUSE_CHARS, McpFailure},
    http_client::{HttpClient, HttpError},
    program::Program,
    sse::SseTransport,
};

/// A write may keep its place for hours, and reads must still find one.
const MAX_CALLS_AT_ONCE: usize = 1024;
/// More than [`CAUSE_CHARS`] in any script, so that what is shown never starts where the bytes were
/// cut.
const KEPT_STDERR_BYTES: usize = 8 * CAUSE_CHARS;
/// How long to wait for the rest of a stopped program's standard error.
const STDERR_TIMEOUT: Duration = Duration::from_secs(1);
/// All that a program sees of the gateway's environment, the rest of which may hold secrets.
const INHERITED_VARIABLES: [&str; 3] = ["PATH", "HOME", "SYSTEMROOT"];

/// An open protocol session.
pub type Service = RunningService<RoleClient, Handler>;

/// Our side of a session. It offers the server no sampling, roots or questions to the user.
#[derive(Default)]
pub struct Handler {
    is_stale: AtomicBool,
    /// Where each running call's progress goes.
    calls: Mutex<HashMap<ProgressToken, Output>>,
}

impl Handler {
    /// Whether the last list of tools can no longer be trusted.
    pub fn is_stale(&self) -> bool {
        self.is_stale.load(Ordering::Relaxed)
    }

    pub fn set_stale(&self, is_stale: bool) {
        self.is_stale.store(is_stale, Ordering::Relaxed);
    }

    pub fn follow(&self, token: ProgressToken, output: &Output) {
        self.calls.lock().insert(token, output.clone());
    }

    pub fn unfollow(&self, token: &ProgressToken) {
        self.calls.lock().remove(token);
    }
}

/// The server's own words if it has any, and otherwise its numbers.
fn progress_words(report: &ProgressNotificationParam) -> String {
    let words = report.message.as_deref().map(str::trim);
    match (words.filter(|words| !words.is_empty()), report.total) {
        (Some(words), _) => words.to_owned(),
        (None, Some(total)) => format!("{}/{total}", report.progress),
        (None, None) => report.progress.to_string(),
    }
}

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        let assent = Implementation::new("assent", env!("CARGO_PKG_VERSION"));
        ClientConfig::new(ClientCapabilities::default(), assent)
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.set_stale(true);
    }

    async fn on_progress(
        &self,
        report: ProgressNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        if let Some(output) = self.calls.lock().get(&report.progress_token) {
            output.set_progress(&progress_words(&report));
        }
    }
}

pub async fn connect(address: &ServerAddress, clock: &Clock) -> Result<Service, McpFailure> {
    match address {
        ServerAddress::Http {
            url,
            headers,
            given_by,
        } => connect_over_http(url, headers, *given_by).await,
        ServerAddress::Command {
            program,
            args,
            env,
            folder,
        } => start_program(program, args, env, folder, clock).await,
    }
}

async fn connect_over_http(
    url: &Url,
    headers: &[(String, String)],
    given_by: GivenBy,
) -> Result<Service, McpFailure> {
    let client = egress::unpooled_client_for(url, given_by)
        .map_err(|refusal| McpFailure::NotDone(refusal.to_string()))?;
    let headers: Result<HashMap<_, _>, _> = headers.iter().map(header).collect();
    let headers = headers.map_err(McpFailure::NotDone)?;
    let streamable = || {
        let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
            .custom_headers(headers.clone())
            .max_concurrent_requests(MAX_CALLS_AT_ONCE)
            // The library would send the interrupted call again.
            .reinit_on_expired_session(false);
        StreamableHttpClientTransport::with_client(HttpClient(client.clone()), config)
    };
    let newest_first = ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::LATEST],
        legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
    };

    let mut outcome = initialize(streamable(), newest_first).await;
    // A server may answer the newest protocol's discovery, and yet speak only older versions.
    if outcome
        .as_ref()
        .is_err_and(|it| has_failed_in_discovery(it))
    {
        outcome = initialize(streamable(), ClientLifecycleMode::Initialize).await;
    }
    let error = match outcome {
        Ok(service) => return Ok(service),
        Err(error) => *error,
    };
    if !matches!(refused_with(&error), Some(400 | 404 | 405)) {
        return Err(McpFailure::of_handshake(error));
    }
    match SseTransport::open(client, url, headers.into_iter().collect()).await {
        Ok(transport) => initialize(transport, ClientLifecycleMode::Initialize)
            .await
            .map_err(|error| McpFailure::of_handshake(*error)),
        Err(cause) => Err(match McpFailure::of_http(cause) {
            McpFailure::Unauthorized => McpFailure::Unauthorized,
            McpFailure::Unknown(cause) => McpFailure::NotDone(format!(
                "{}; and as an HTTP+SSE server, {cause}",
                McpFailure::of_handshake(error)
            )),
            _ => McpFailure::of_handshake(error),
        }),
    }
}

/// Whether the server answered `server/discover` in a way that led nowhere, so that `initialize`
/// has not been tried.
fn has_failed_in_discovery(error: &ClientInitializeError) -> bool {
    !matches!(
        error,
        ClientInitializeError::LegacyFallbackFailed { .. }
            | ClientInitializeError::TransportError { .. }
    )
}

/// The HTTP status with which a handshake was refused.
fn refused_with(error: &ClientInitializeError) -> Option<u16> {
    match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => refused_with(fallback),
        ClientInitializeError::TransportError { error, .. } => match error.error.downcast_ref()? {
            HttpError::HttpStatus(refusal) => Some(refusal.status),
            _ => None,
        },
        _ => None,
    }
}

async fn start_program(
    program: &str,
    args: &[String],
    env: &[(String, String)],
    folder: &Path,
    clock: &Clock,
) -> Result<Service, McpFailure> {
    let inherited = INHERITED_VARIABLES
        .into_iter()
        .filter_map(|name| Some((name, std::env::var_os(name)?)));
    let mut command = Command::new(program);
    command
        .args(args)
        .current_dir(folder)
        .env_clear()
        .envs(inherited)
        .envs(env.iter().cloned());
    let (child, stderr) = Program::start(command)
        .map_err(|cause| McpFailure::NotDone(format!("cannot start {program}: {cause}")))?;
    let stderr = tokio::spawn(stderr_tail(stderr));
    // Some programs exit on a request that they don't know, so none is probed for a newer protocol.
    let failure = match initialize(child, ClientLifecycleMode::Initialize).await {
        Ok(service) => return Ok(service),
        Err(error) => McpFailure::of_handshake(*error),
    };
    match clock.timeout(STDERR_TIMEOUT, stderr).await {
        Some(Ok(words)) if !words.is_empty() => Err(McpFailure::NotDone(format!(
            "{program} stopped, saying: {words}"
        ))),
        _ => Err(failure),
    }
}

async fn initialize<E: Error + Send + Sync + 'static, A>(
    transport: impl IntoTransport<RoleClient, E, A>,
    lifecycle: ClientLifecycleMode,
) -> Result<Service, Box<ClientInitializeError>> {
    Handler::default()
        .serve_with_lifecycle(transport, lifecycle)
        .await
        .map_err(Box::new)
}

fn header((name, value): &(String, String)) -> Result<(HeaderName, HeaderValue), String> {
    let parsed = HeaderName::try_from(name).map_err(|_| "a header's name is not valid")?;
    let mut value = HeaderValue::try_from(value)
        .map_err(|_| format!("the value of the {name} header is not valid"))?;
    value.set_sensitive(true);
    Ok((parsed, value))
}

/// Drains a command's standard error, so that it never blocks, and returns the end of it. None of
/// it is logged.
async fn stderr_tail(stderr: Option<ChildStderr>) -> String {
    let mut tail = Vec::new();
    if let Some(mut chunks) = stderr.map(ReaderStream::new) {
        while let Some(Ok(chunk)) = chunks.next().await {
            tail.extend(chunk);
            tail.drain(..tail.len().saturating_sub(KEPT_STDERR_BYTES));
        }
    }
    one_line(&text::last_words(
        String::from_utf8_lossy(&tail).trim(),
        CAUSE_CHARS,
    ))
}
