//! One protocol session with an MCP server: listing its tools, and calling one.

use std::time::Duration;

use assent_base::{
    clock::{Clock, spell_duration},
    text::clip,
};
use assent_gate::Output;
use assent_store::Store;
use jiff::Timestamp;
use rmcp::{
    ServiceError,
    model::{
        CallToolRequestParams, CallToolResult, CustomResult, ErrorData, JsonObject,
        ListToolsRequest, PaginatedRequestParams, ServerResult,
    },
};

use super::{
    Catalog, ListedTool, ServerAddress,
    call::call_once,
    failure::McpFailure,
    handshake::{Service, connect},
    login::StoredLogin,
    servers::{self, Server},
};

const MAX_TOOLS: usize = 2_000;
const MAX_PAGES: usize = 200;
const INSTRUCTIONS_CHARS: usize = 2_000;

/// Long enough for a launcher such as `npx` to fetch its server.
const START_TIMEOUT: Duration = Duration::from_secs(60);
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(1);
const LIST_TIMEOUT: Duration = Duration::from_secs(15);

/// Connects, lists the server's tools, and hangs up.
pub async fn probe(address: &ServerAddress, clock: &Clock) -> Result<Catalog, McpFailure> {
    Session::open(address, clock).await?.list_and_end().await
}

/// Like [`probe`], for a server that has been added. It uses the server's login if it has one, and
/// notes a failure, for the console.
pub async fn probe_stored(store: &Store, server: &Server) -> Result<Catalog, McpFailure> {
    let address = server.address(store)?;
    let stored_login = StoredLogin::of(store, server);
    let listed = match Session::open_with(&address, stored_login.as_ref(), store.clock()).await {
        Ok(session) => session.list_and_end().await,
        Err(failure) => Err(failure),
    };
    if listed.is_err() {
        servers::set_down(store, server.org_id, server.id, true).await?;
    }
    listed
}

/// An open session. Dropping it ends the session, and stops a program with all that it started.
pub(super) struct Session {
    service: Service,
    clock: Clock,
    /// When the token that it was opened with is to be renewed.
    renew_at: Option<Timestamp>,
}

impl Session {
    /// Opens a session with the stored login's token, renewing that once if the server refuses it.
    pub async fn open_with(
        address: &ServerAddress,
        stored_login: Option<&StoredLogin>,
        clock: &Clock,
    ) -> Result<Self, McpFailure> {
        let Some(stored_login) = stored_login else {
            return Self::open(address, clock).await;
        };
        let mut tokens = stored_login.tokens(None).await?;
        let mut opened = Self::open(&address.with_token(&tokens.access), clock).await;
        if matches!(opened, Err(McpFailure::Unauthorized)) {
            tokens = stored_login.tokens(Some(&tokens.access)).await?;
            opened = Self::open(&address.with_token(&tokens.access), clock).await;
        }
        opened.map(|session| Self {
            renew_at: tokens.renew_at,
            ..session
        })
    }

    async fn open(address: &ServerAddress, clock: &Clock) -> Result<Self, McpFailure> {
        let service = clock
            .timeout(START_TIMEOUT, Box::pin(connect(address, clock)))
            .await;
        let service = service.ok_or_else(|| McpFailure::NotDone(no_answer(START_TIMEOUT)))??;
        Ok(Self {
            service,
            clock: clock.clone(),
            renew_at: None,
        })
    }

    pub fn needs_new_token(&self) -> bool {
        self.renew_at.is_some_and(|at| at <= self.clock.now())
    }

    async fn list_and_end(self) -> Result<Catalog, McpFailure> {
        let listed = self.list().await;
        self.clock
            .timeout(SHUTDOWN_TIMEOUT, self.service.cancel())
            .await;
        listed
    }

    /// Whether the tools must be listed again before a call: the server announced a change, a
    /// request failed, the connection closed, or the token is due for renewal.
    pub fn needs_refresh(&self) -> bool {
        self.service.service().is_stale()
            || self.service.is_transport_closed()
            || self.needs_new_token()
    }

    pub async fn list(&self) -> Result<Catalog, McpFailure> {
        self.service.service().set_stale(false);
        let mut tools = self.request(LIST_TIMEOUT, self.list_pages()).await?;
        if tools.len() > MAX_TOOLS {
            return Err(McpFailure::NotDone(format!(
                "it lists more than {MAX_TOOLS} tools"
            )));
        }
        tools.sort_by(|one, other| one.name.cmp(&other.name));
        tools.dedup_by(|one, other| one.name == other.name);

        let about = self.service.peer_info();
        let instructions = about.as_ref().and_then(|it| it.instructions.as_deref());
        let instructions = instructions.map(str::trim).filter(|it| !it.is_empty());
        Ok(Catalog {
            tools,
            instructions: instructions.map(|it| clip(&it.replace('\0', ""), INSTRUCTIONS_CHARS)),
        })
    }

    /// The library's own listing fails as a whole if one tool is malformed.
    async fn list_pages(&self) -> Result<Vec<ListedTool>, ServiceError> {
        let mut tools = Vec::new();
        let mut cursor = None;
        for _ in 0..MAX_PAGES {
            let params = PaginatedRequestParams::default().with_cursor(cursor);
            let request = ListToolsRequest::with_param(params);
            cursor = match self.service.send_request(request.into()).await? {
                ServerResult::ListToolsResult(page) => {
                    tools.extend(page.tools.into_iter().map(ListedTool::from));
                    page.next_cursor
                }
                ServerResult::CustomResult(CustomResult(page)) if page["tools"].is_array() => {
                    let entries = page["tools"].as_array().into_iter().flatten();
                    tools.extend(entries.filter_map(ListedTool::from_faulty_list));
                    page["nextCursor"].as_str().map(str::to_owned)
                }
                _ => return Err(ServiceError::UnexpectedResponse),
            };
            if cursor.as_deref().is_none_or(str::is_empty) || tools.len() > MAX_TOOLS {
                return Ok(tools);
            }
        }
        let cause = format!("its list of tools has more than {MAX_PAGES} pages");
        Err(ServiceError::McpError(ErrorData::internal_error(
            cause, None,
        )))
    }

    /// Calls a tool with exactly one request. `RunningService::call_tool` is not used, since it
    /// would send the call again if the server asked. The gate limits its time.
    pub async fn call(
        &self,
        tool: &str,
        args: JsonObject,
        output: &Output,
    ) -> Result<CallToolResult, McpFailure> {
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(args);
        self.request(Duration::MAX, call_once(&self.service, request, output))
            .await
    }

    async fn request<T>(
        &self,
        limit: Duration,
        work: impl Future<Output = Result<T, ServiceError>>,
    ) -> Result<T, McpFailure> {
        let failure = match self.clock.timeout(limit, work).await {
            Some(Ok(answer)) => return Ok(answer),
            Some(Err(error)) => McpFailure::of_request(error),
            None => McpFailure::Unknown(no_answer(limit)),
        };
        self.service.service().set_stale(true);
        Err(failure)
    }
}

fn no_answer(limit: Duration) -> String {
    format!("no answer within {}", spell_duration(limit))
}
