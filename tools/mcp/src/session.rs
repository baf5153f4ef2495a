//! One connection to an MCP server. Only this file and its two transports speak the protocol.

use std::{
    error::Error,
    io,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use assent_base::{
    clock::{Clock, spell_duration},
    egress, text,
    text::{first_and_last_words, one_line},
};
use assent_gate::ToolError;
use assent_store::Store;
use futures::StreamExt;
use http::{HeaderName, HeaderValue};
use jiff::Timestamp;
use rmcp::{
    ClientHandler, RoleClient, ServiceError,
    model::{
        CallToolRequestParams, CallToolResult, ClientCapabilities, ClientConfig,
        ErrorCode as RpcCode, Implementation, JsonObject, ProtocolVersion,
    },
    service::{
        ClientCacheConfig, ClientInitializeError, ClientLifecycleMode, ClientServiceExt,
        NotificationContext, RunningService,
    },
    transport::{
        IntoTransport, StreamableHttpClientTransport,
        streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError},
    },
};
use tokio::process::{ChildStderr, Command};
use tokio_util::io::ReaderStream;

use super::{
    ListedTool, ServerAddress,
    http_client::{HttpClient, too_large},
    login::Keyring,
    program::Program,
    servers::Server,
};

const MAX_TOOLS: usize = 2_000;
const MAX_PAGES: usize = 200;
const MAX_CALLS_AT_ONCE: usize = 64;
const CAUSE_CHARS: usize = 400;
/// More than [`CAUSE_CHARS`] in any script, so that what is shown never starts where the bytes were
/// cut.
const KEPT_STDERR_BYTES: usize = 8 * CAUSE_CHARS;
/// Long enough for a launcher such as `npx` to fetch its server.
const START_LIMIT: Duration = Duration::from_secs(60);
const LIST_LIMIT: Duration = Duration::from_secs(15);
const LAST_WORDS_LIMIT: Duration = Duration::from_secs(1);
/// All that a command sees of the gateway's environment, which holds its secrets.
const INHERITED: [&str; 3] = ["PATH", "HOME", "SYSTEMROOT"];

/// Why a request got no answer, in words that hold no address or credential.
#[derive(Clone, Debug, thiserror::Error)]
pub enum McpFailure {
    /// The server no longer knows this session, and did not act.
    #[error("the server ended the session")]
    SessionOver,
    /// It wants a login, or another, and did not act.
    #[error("it refused the credentials")]
    Unauthorized,
    /// The server was not reached, or refused the request outright.
    #[error("{0}")]
    NotDone(String),
    #[error("{0}")]
    Unknown(String),
}

impl From<assent_base::error::Error> for McpFailure {
    fn from(error: assent_base::error::Error) -> Self {
        Self::NotDone(ToolError::from(error).message)
    }
}

/// Connects, lists the server's tools, and hangs up.
pub async fn probe(address: &ServerAddress, clock: &Clock) -> Result<Vec<ListedTool>, McpFailure> {
    Session::open(address, clock).await?.list_and_end().await
}

/// The same for a server that has been added, with its login if it has one.
pub async fn probe_stored(store: &Store, server: &Server) -> Result<Vec<ListedTool>, McpFailure> {
    let address = server.address(store)?;
    let keyring = Keyring::of(store, server);
    Session::open_with(&address, keyring.as_ref(), store.clock())
        .await?
        .list_and_end()
        .await
}

/// Dropping it ends the session, and stops a command with all that it started.
pub(super) struct Session {
    service: RunningService<RoleClient, Client>,
    clock: Clock,
    /// When the token that it was opened with is to be renewed.
    renew_at: Option<Timestamp>,
}

/// It offers the server nothing: no sampling, roots or questions to the user.
#[derive(Default)]
struct Client {
    doubted: AtomicBool,
}

impl ClientHandler for Client {
    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(
            ClientCapabilities::default(),
            Implementation::new("assent", env!("CARGO_PKG_VERSION")),
        )
        .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.doubted.store(true, Ordering::Relaxed);
    }
}

impl Session {
    pub async fn open_with(
        address: &ServerAddress,
        keyring: Option<&Keyring>,
        clock: &Clock,
    ) -> Result<Self, McpFailure> {
        let Some(keyring) = keyring else {
            return Self::open(address, clock).await;
        };
        let mut tokens = keyring.tokens(None).await?;
        let mut opened = Self::open(&address.with_token(&tokens.access), clock).await;
        if matches!(opened, Err(McpFailure::Unauthorized)) {
            tokens = keyring.tokens(Some(&tokens.access)).await?;
            opened = Self::open(&address.with_token(&tokens.access), clock).await;
        }
        opened.map(|session| Self {
            renew_at: tokens.renew_at,
            ..session
        })
    }

    async fn open(address: &ServerAddress, clock: &Clock) -> Result<Self, McpFailure> {
        let service = clock
            .timeout(START_LIMIT, Box::pin(connect(address, clock)))
            .await;
        let service = service.ok_or_else(|| McpFailure::NotDone(silence(START_LIMIT)))??;
        // A remembered list would hide a change.
        service
            .set_response_cache_config(ClientCacheConfig::disabled())
            .await;
        Ok(Self {
            service,
            clock: clock.clone(),
            renew_at: None,
        })
    }

    pub fn is_due_for_a_token(&self) -> bool {
        self.renew_at.is_some_and(|at| at <= self.clock.now())
    }

    async fn list_and_end(self) -> Result<Vec<ListedTool>, McpFailure> {
        let listed = self.list().await;
        self.clock
            .timeout(LAST_WORDS_LIMIT, self.service.cancel())
            .await;
        listed
    }

    /// Since the last listing, the server announced a change or a request failed.
    pub fn is_in_doubt(&self) -> bool {
        self.service.service().doubted.load(Ordering::Relaxed)
            || self.service.is_transport_closed()
            || self.is_due_for_a_token()
    }

    pub async fn list(&self) -> Result<Vec<ListedTool>, McpFailure> {
        self.service
            .service()
            .doubted
            .store(false, Ordering::Relaxed);
        let tools = self
            .within(
                LIST_LIMIT,
                self.service.list_all_tools_with_max_pages(MAX_PAGES),
            )
            .await?
            .items;
        if tools.len() > MAX_TOOLS {
            return Err(McpFailure::NotDone(format!(
                "it lists more than {MAX_TOOLS} tools"
            )));
        }
        let mut listed: Vec<_> = tools.into_iter().map(ListedTool::from).collect();
        listed.sort_by(|one, other| one.name.cmp(&other.name));
        listed.dedup_by(|one, other| one.name == other.name);
        Ok(listed)
    }

    /// Sends one request. (`RunningService::call_tool` would send it again if the server asked.)
    pub async fn call(
        &self,
        tool: &str,
        args: JsonObject,
        limit: Duration,
    ) -> Result<CallToolResult, McpFailure> {
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(args);
        self.within(limit, self.service.peer().call_tool(request))
            .await
    }

    async fn within<T>(
        &self,
        limit: Duration,
        work: impl Future<Output = Result<T, ServiceError>>,
    ) -> Result<T, McpFailure> {
        let answer = self.clock.timeout(limit, work).await;
        let answer = answer.map_or_else(
            || Err(McpFailure::Unknown(silence(limit))),
            |answer| answer.map_err(judge),
        );
        answer.inspect_err(|_| {
            self.service
                .service()
                .doubted
                .store(true, Ordering::Relaxed)
        })
    }
}

async fn connect(
    address: &ServerAddress,
    clock: &Clock,
) -> Result<RunningService<RoleClient, Client>, McpFailure> {
    match address {
        ServerAddress::Http {
            url,
            headers,
            given_by,
        } => {
            let client = egress::unpooled_client_for(url, *given_by)
                .map_err(|refusal| McpFailure::NotDone(refusal.to_string()))?;
            let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
                .custom_headers(
                    headers
                        .iter()
                        .map(header)
                        .collect::<Result<_, _>>()
                        .map_err(McpFailure::NotDone)?,
                )
                .max_concurrent_requests(MAX_CALLS_AT_ONCE)
                // It would send the interrupted call again.
                .reinit_on_expired_session(false);
            let lifecycle = ClientLifecycleMode::Auto {
                preferred_versions: vec![ProtocolVersion::LATEST],
                legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
            };
            shake_hands(
                StreamableHttpClientTransport::with_client(HttpClient(client), config),
                lifecycle,
            )
            .await
        }
        ServerAddress::Command {
            program,
            args,
            env,
            folder,
        } => {
            let inherited = INHERITED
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
            let last_words = tokio::spawn(last_words(stderr));
            // Some commands exit on a request that they don't know, so they are not probed for a
            // newer protocol.
            match shake_hands(child, ClientLifecycleMode::Initialize).await {
                Ok(service) => Ok(service),
                Err(cause) => match clock.timeout(LAST_WORDS_LIMIT, last_words).await {
                    Some(Ok(words)) if !words.is_empty() => Err(McpFailure::NotDone(format!(
                        "{program} stopped, saying: {words}"
                    ))),
                    _ => Err(cause),
                },
            }
        }
    }
}

async fn shake_hands<E: Error + Send + Sync + 'static, A>(
    transport: impl IntoTransport<RoleClient, E, A>,
    lifecycle: ClientLifecycleMode,
) -> Result<RunningService<RoleClient, Client>, McpFailure> {
    Client::default()
        .serve_with_lifecycle(transport, lifecycle)
        .await
        .map_err(explain)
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
async fn last_words(stderr: Option<ChildStderr>) -> String {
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

fn explain(error: ClientInitializeError) -> McpFailure {
    match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => explain(*fallback),
        ClientInitializeError::TransportError { error, .. } => match judge_transport(error.error) {
            McpFailure::Unauthorized => McpFailure::Unauthorized,
            other => McpFailure::NotDone(other.to_string()),
        },
        other => McpFailure::NotDone(brief(other)),
    }
}

fn judge(error: ServiceError) -> McpFailure {
    const REFUSALS: [RpcCode; 4] = [
        RpcCode::PARSE_ERROR,
        RpcCode::INVALID_REQUEST,
        RpcCode::METHOD_NOT_FOUND,
        RpcCode::INVALID_PARAMS,
    ];
    match error {
        ServiceError::McpError(error) if REFUSALS.contains(&error.code) => {
            McpFailure::NotDone(brief(error.message))
        }
        ServiceError::McpError(error) => McpFailure::Unknown(brief(error.message)),
        ServiceError::TransportSend(error) => judge_transport(error.error),
        ServiceError::TransportClosed => McpFailure::Unknown("the connection was lost".to_owned()),
        ServiceError::ResponseTooLarge { .. } => McpFailure::Unknown(too_large()),
        other => McpFailure::Unknown(brief(other)),
    }
}

fn judge_transport(error: Box<dyn Error + Send + Sync>) -> McpFailure {
    use StreamableHttpError::*;
    match error
        .downcast::<StreamableHttpError<reqwest::Error>>()
        .map(|error| *error)
    {
        Ok(Client(error)) if error.is_connect() => McpFailure::NotDone(egress::describe(error)),
        Ok(Client(error)) => McpFailure::Unknown(egress::describe(error)),
        Ok(SessionExpired) => McpFailure::SessionOver,
        Ok(AuthRequired(_)) => McpFailure::Unauthorized,
        Ok(InsufficientScope(_)) => {
            McpFailure::NotDone("the credentials lack a scope that it wants".to_owned())
        }
        Ok(HttpStatus(refusal)) if refusal.status == 429 => {
            McpFailure::NotDone("it is limiting requests".to_owned())
        }
        Ok(ResponseBodyTooLarge { .. }) => McpFailure::Unknown(too_large()),
        Ok(UnexpectedServerResponse(words)) => judge_status(&words),
        Ok(Sse(_)) => McpFailure::Unknown("its stream of events broke off".to_owned()),
        Ok(other) => McpFailure::Unknown(brief(other)),
        Err(other) if is_broken_pipe(&*other) => {
            McpFailure::NotDone("its program has stopped".to_owned())
        }
        Err(other) => McpFailure::Unknown(brief(other)),
    }
}

/// A program acts only on a whole line, and one that had closed its input cannot have read the
/// line's end.
fn is_broken_pipe(error: &(dyn Error + 'static)) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// A refusal is worded as `HTTP 404 Not Found: <body>`. The body is left out, as it often repeats
/// the address.
fn judge_status(words: &str) -> McpFailure {
    match words.split_once(':') {
        Some((status, _)) if status.starts_with("HTTP 401") => McpFailure::Unauthorized,
        Some((status, _)) if status.starts_with("HTTP 4") => {
            McpFailure::NotDone(format!("it answered {status}"))
        }
        Some((status, _)) if status.starts_with("HTTP ") => {
            McpFailure::Unknown(format!("it answered {status}"))
        }
        _ => McpFailure::Unknown(brief(words)),
    }
}

fn silence(limit: Duration) -> String {
    format!("no answer within {}", spell_duration(limit))
}

pub(super) fn brief(cause: impl ToString) -> String {
    one_line(&first_and_last_words(&cause.to_string(), CAUSE_CHARS))
}
