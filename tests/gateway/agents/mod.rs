//! Other agents, over MCP and A2A. They talk to a second node, so that each YES reaches them from
//! another one.

mod a2a;
mod limited;
mod login;
mod mcp;
mod oauth;
mod official;

use std::ops::Deref;

use assent::{app, app::Node};
use assent_base::{config::Config, egress::GivenBy};
use assent_core::{
    audit,
    audit::Actor,
    tenancy::{Role, ToolLimit, sign_in, sign_in::Principal, tokens, tokens::NewToken},
};
use assent_gate::Action;
use assent_mcp::{ServerAddress, ToolRules, probe, servers, servers::NewServer};
use assent_store::Store;
use assent_testkit::{
    store::{Database, MIGRATIONS},
    world::Person,
};
use reqwest::{RequestBuilder, Response, header, redirect::Policy};
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use url::Url;

use crate::support::TestApp;

pub struct Site {
    world: TestApp,
    /// Where the second node listens, with no closing slash.
    base: String,
    /// A member of acme, with a linked account.
    ana: Person,
    http: reqwest::Client,
    _node: Node,
}

impl Deref for Site {
    type Target = TestApp;

    fn deref(&self) -> &TestApp {
        &self.world
    }
}

/// Starts one more node, which runs no bot.
async fn add_node(world: &TestApp, change: impl FnOnce(&mut Config)) -> (Node, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut config = Config {
        listen: listener.local_addr().unwrap(),
        ..world.config.clone()
    };
    change(&mut config);
    let store = match world.store.is_shared() {
        true => Store::open(&config, MIGRATIONS, world.store.clock().clone())
            .await
            .unwrap(),
        false => world.store.clone(),
    };
    let instance = config.listen.to_string();
    let more_tools = world.infra.tools();
    let role = app::NodeOptions {
        instance,
        platforms: Vec::new(),
        listener: Some(listener),
        more_tools,
    };
    (
        Node::start(&config, &store, role).await.unwrap(),
        format!("http://{}", config.listen),
    )
}

impl Site {
    async fn new() -> Self {
        Self::beside(TestApp::new().await, |_| {}).await
    }

    async fn on(database: Database) -> Self {
        Self::beside(TestApp::on(database).await, |_| {}).await
    }

    async fn beside(world: TestApp, change: impl FnOnce(&mut Config)) -> Self {
        let ana = world.member("ana", Role::Member).await;
        let (node, base) = add_node(&world, change).await;
        let http = reqwest::Client::builder()
            .no_proxy()
            .redirect(Policy::none())
            .build()
            .unwrap();
        Self {
            world,
            base,
            ana,
            http,
            _node: node,
        }
    }

    fn at(&self, path: &str) -> String {
        format!("{}{path}", self.base)
    }

    async fn token(&self, member: &str, scopes: &str) -> String {
        self.token_for(member, scopes, ToolLimit::default()).await
    }

    async fn token_for(&self, member: &str, scopes: &str, tools: ToolLimit) -> String {
        let new = NewToken {
            name: "Editor",
            scopes: scopes.parse().unwrap(),
            tools,
            lifetime: tokens::DEFAULT_LIFETIME,
        };
        let member = self.named(member).await;
        self.change(async |tx| tokens::create(tx, &member, new).await)
            .await
            .1
            .expose_secret()
            .to_owned()
    }

    async fn revoke_all(&self) {
        for token in tokens::list(&mut &self.store, self.acme.id, None)
            .await
            .unwrap()
        {
            self.change(async |tx| tokens::revoke(tx, self.acme.id, None, token.id).await)
                .await;
        }
    }

    fn client(&self, path: &str, token: &str) -> Client {
        Client {
            http: self.http.clone(),
            url: self.at(path),
            token: token.to_owned(),
            session: None,
        }
    }

    /// An MCP client with a new token of ana's.
    async fn connect(&self, scopes: &str) -> Client {
        self.client("/mcp", &self.token("ana", scopes).await)
            .initialized()
            .await
    }

    /// Gives acme an MCP server named `own`, which is this gateway again, with a token that writes
    /// at once.
    async fn add_own_server(&self) {
        let url = self
            .at(&format!(
                "/mcp/{}",
                self.token("ana", "mcp:posts:write").await
            ))
            .parse()
            .unwrap();
        let address = ServerAddress::Http {
            url,
            headers: Vec::new(),
            given_by: GivenBy::Operator,
        };
        let catalog = probe(&address, self.store.clock()).await.unwrap();
        let rules = ToolRules::new(vec!["deploy".into(), "status".into()], Vec::new());
        let new = NewServer {
            name: "own",
            address: &address,
            catalog,
            rules,
        };
        self.change(async |tx| servers::add(tx, self.acme.id, Actor::Operator, new).await)
            .await;
    }

    async fn latest_action(&self) -> Action {
        self.node()
            .gate
            .actions(self.acme.id, None, 1)
            .await
            .unwrap()
            .remove(0)
    }

    async fn latest_ending(&self) -> Action {
        let action = self.latest_action().await;
        self.node()
            .gate
            .settled(action.org, action.id)
            .await
            .unwrap()
    }

    /// Says this as ana, once she has been sent all that is due.
    async fn answer(&self, words: &str) -> String {
        self.settle().await;
        self.say(&self.ana, words).await
    }

    async fn audited(&self, event: &str) -> Vec<Value> {
        let entries = audit::latest(&self.store, self.acme.id, 1000)
            .await
            .unwrap();
        entries
            .into_iter()
            .filter(|entry| entry.event == event)
            .map(|entry| entry.detail)
            .collect()
    }

    /// The cookie of a browser in which this member has signed in.
    async fn sign_in(&self, member: &str) -> String {
        let who = Principal {
            member: Some(self.named(member).await),
            operator: false,
        };
        let base = self.at("/").parse().unwrap();
        let (link, _) = self
            .change(async |tx| sign_in::link(tx, &base, &who, None).await)
            .await;
        let opened = self.http.post(link).send().await.unwrap();
        opened.headers()[header::SET_COOKIE]
            .to_str()
            .unwrap()
            .split(';')
            .next()
            .unwrap()
            .to_owned()
    }

    /// Opens a consent page as this member, and submits it. Returns where the browser is then sent.
    async fn consent(&self, member: &str, page: &str, verdict: &str, scope: &str) -> Url {
        let cookie = self.sign_in(member).await;
        let shown = self
            .http
            .get(page)
            .header(header::COOKIE, &cookie)
            .send()
            .await
            .unwrap()
            .text()
            .await
            .unwrap();
        let csrf = shown
            .split_once(r#"name="csrf" value=""#)
            .unwrap_or_else(|| panic!("no form in {shown}"))
            .1;
        let form = [
            ("csrf", csrf.split_once('"').unwrap().0),
            ("verdict", verdict),
            ("scope", scope),
        ];
        let decided = self
            .http
            .post(page)
            .header(header::COOKIE, cookie)
            .form(&form)
            .send()
            .await
            .unwrap();
        decided.headers()[header::LOCATION]
            .to_str()
            .unwrap()
            .parse()
            .unwrap()
    }
}

/// Speaks Streamable HTTP, as of protocol 2025-11-25.
#[derive(Clone)]
struct Client {
    http: reqwest::Client,
    url: String,
    token: String,
    session: Option<String>,
}

impl Client {
    fn post(&self, mut message: Value) -> RequestBuilder {
        message["jsonrpc"] = "2.0".into();
        let request = self
            .http
            .post(&self.url)
            .bearer_auth(&self.token)
            .json(&message);
        let request = request.header(header::ACCEPT, "application/json, text/event-stream");
        self.session.iter().fold(request, |request, session| {
            request.header("mcp-session-id", session)
        })
    }

    async fn initialized(self) -> Self {
        let answer = self
            .post(initialize())
            .send()
            .await
            .unwrap()
            .error_for_status()
            .unwrap();
        Self {
            session: Some(
                answer.headers()["mcp-session-id"]
                    .to_str()
                    .unwrap()
                    .to_owned(),
            ),
            ..self
        }
    }

    async fn status(&self) -> u16 {
        self.post(json!({ "id": 1, "method": "ping" }))
            .send()
            .await
            .unwrap()
            .status()
            .as_u16()
    }

    async fn send(&self, message: Value) -> Events {
        Events::of(self.post(message).send().await.unwrap())
    }

    async fn tools(&self) -> Vec<Value> {
        let mut listed = self
            .send(json!({ "id": 1, "method": "tools/list" }))
            .await
            .answer()
            .await;
        serde_json::from_value(listed["result"]["tools"].take()).unwrap()
    }

    /// The whole JSON-RPC answer.
    async fn call(&self, tool: &str, args: Value) -> Value {
        self.send(call(1, tool, args)).await.answer().await
    }

    /// Asks to deploy a service, and returns once the call waits.
    async fn deploy(&self, id: u32, service: &str) -> Events {
        let mut events = self
            .send(call(id, "deploy", json!({ "service": service })))
            .await;
        assert_eq!(
            events.message().await["params"]["message"],
            "Waiting for ana's YES in chat"
        );
        events
    }
}

fn initialize() -> Value {
    let params = json!({
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": { "name": "t", "version": "1" },
    });
    json!({ "id": 0, "method": "initialize", "params": params })
}

fn call(id: u32, tool: &str, args: Value) -> Value {
    json!({
        "id": id,
        "method": "tools/call",
        "params": { "name": tool, "arguments": args, "_meta": { "progressToken": id } },
    })
}

/// A stream of server-sent events. Dropping it hangs up.
struct Events {
    response: Response,
    unread: Vec<u8>,
}

impl Events {
    fn of(response: Response) -> Self {
        Self {
            response: response.error_for_status().unwrap(),
            unread: Vec::new(),
        }
    }

    /// `None`: the server has closed it.
    async fn data(&mut self) -> Option<String> {
        loop {
            while let Some(end) = self.unread.iter().position(|byte| *byte == b'\n') {
                let line = String::from_utf8(self.unread.drain(..=end).collect()).unwrap();
                if let Some(data) = line
                    .strip_prefix("data:")
                    .map(str::trim)
                    .filter(|data| !data.is_empty())
                {
                    return Some(data.to_owned());
                }
            }
            self.unread.extend(self.response.chunk().await.unwrap()?);
        }
    }

    async fn message(&mut self) -> Value {
        serde_json::from_str(&self.data().await.unwrap()).unwrap()
    }

    async fn answer(&mut self) -> Value {
        loop {
            let message = self.message().await;
            if message.get("id").is_some() {
                return message;
            }
        }
    }
}

/// The words of a call that failed.
#[track_caller]
fn refusal(answer: &Value) -> &str {
    assert_eq!(answer["result"]["isError"], true, "{answer}");
    answer["result"]["structuredContent"]["error"]["message"]
        .as_str()
        .unwrap()
}
