//! The JSON API and the agent's chat over AG-UI, through a socket.

mod access;
mod audit;
mod chat;
mod custom_tools;
mod idempotency;
mod limits;
mod memories;
mod people;
mod rooms;
mod routines;
mod runs;
mod second_person;
mod settings;
mod tools;
mod visibility;

use assent_adapter::RoomId;
use assent_core::{
    delivery::bots,
    tenancy::{
        Member, Org, Role, members, sign_in,
        sign_in::Principal,
        tokens,
        tokens::{NewToken, Scope},
    },
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use reqwest::{Method, Response};
use secrecy::ExposeSecret;
use serde_json::Value;

use crate::support::TestApp;

#[derive(Clone)]
struct Client {
    url: String,
    headers: Vec<(&'static str, String)>,
}

impl Client {
    fn nobody(world: &TestApp) -> Self {
        Self {
            url: world.url.clone(),
            headers: Vec::new(),
        }
    }

    /// A new member, with a token for the API.
    async fn join(world: &TestApp, org: &Org, name: &str, role: Role) -> Self {
        Self::token(
            world,
            &world
                .change(async |tx| members::add(tx, org, name, role).await)
                .await,
            Scope::Api,
        )
        .await
    }

    /// The same in `acme`, with a linked chat account too.
    async fn linked(world: &TestApp, name: &str, role: Role) -> Self {
        world.member(name, role).await;
        Self::token(world, &world.named(name).await, Scope::Api).await
    }

    async fn token(world: &TestApp, member: &Member, scope: Scope) -> Self {
        let new = NewToken {
            name: "script",
            scopes: vec![scope].into(),
            tools: Default::default(),
            lifetime: tokens::DEFAULT_LIFETIME,
        };
        let (_, secret) = world
            .change(async |tx| tokens::create(tx, member, new).await)
            .await;
        Self::nobody(world).with(
            "authorization",
            format!("Bearer {}", secret.expose_secret()),
        )
    }

    /// A browser's cookie, and the CSRF token that its pages hold.
    async fn session(world: &TestApp, who: Principal) -> (Self, String) {
        let base = world.url.parse().unwrap();
        let (link, _) = world
            .change(async |tx| sign_in::link(tx, &base, &who, None).await)
            .await;
        let link = link.path().rsplit('/').next().unwrap();
        let opened = world
            .change(async |tx| sign_in::open(tx, link).await)
            .await
            .unwrap();
        let secret = opened.secret.expose_secret();
        let cookie = format!("assent_session={}", BASE64_URL_SAFE_NO_PAD.encode(secret));
        (
            Self::nobody(world).with("cookie", cookie),
            world.store.vault().hash("csrf", secret),
        )
    }

    fn with(&self, name: &'static str, value: impl ToString) -> Self {
        let mut client = self.clone();
        client.headers.push((name, value.to_string()));
        client
    }

    /// `line` is such as `GET /members`. A path is the API's, unless it is the chat's or a file's.
    async fn raw(&self, line: &str, body: String) -> Response {
        let (method, path) = line.split_once(' ').unwrap();
        let root = if ["/copilot", "/agents", "/files"]
            .iter()
            .any(|own| path.starts_with(own))
        {
            ""
        } else {
            "/api/v1"
        };
        let client = reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .build()
            .unwrap();
        let request = client.request(
            method.parse::<Method>().unwrap(),
            format!("{}{root}{path}", self.url),
        );
        let request = self.headers.iter().fold(request, |request, (name, value)| {
            request.header(*name, value)
        });
        request.body(body).send().await.unwrap()
    }

    async fn send(&self, line: &str, body: Value) -> (u16, Value) {
        let response = self
            .raw(
                line,
                if body.is_null() {
                    String::new()
                } else {
                    body.to_string()
                },
            )
            .await;
        (
            response.status().as_u16(),
            response.json().await.unwrap_or_default(),
        )
    }

    async fn ok(&self, line: &str, body: Value) -> Value {
        let (status, answer) = self.send(line, body).await;
        assert!(matches!(status, 200 | 204), "{line}: {status} {answer}");
        answer
    }

    async fn get(&self, path: &str) -> Value {
        self.ok(&format!("GET {path}"), Value::Null).await
    }

    /// One field of each item of a list's first page.
    async fn listed(&self, path: &str, field: &str) -> Vec<Value> {
        each(&self.get(path).await["items"], field)
    }

    /// Approves the change that another's request was answered with, which must have been a 202.
    async fn approve_change(&self, (status, answer): (u16, Value)) {
        assert_eq!(status, 202, "{answer}");
        let id = answer["action"]["id"].as_str().unwrap();
        let line = format!("POST /actions/{id}/approve");
        assert_eq!(self.ok(&line, Value::Null).await["state"], "succeeded");
    }

    /// The refusal as `STATUS code: message`.
    async fn refused(&self, line: &str, body: Value) -> String {
        let (status, answer) = self.send(line, body).await;
        let part = |name: &str| {
            answer["error"][name]
                .as_str()
                .unwrap_or_else(|| panic!("{line}: {status} {answer}"))
        };
        format!("{status} {}: {}", part("code"), part("message"))
    }
}

/// Names a group after its own id.
async fn name_room(world: &TestApp, name: &str) {
    let bot = bots::all(&mut &world.store).await.unwrap()[0].id;
    let room = RoomId::new(name);
    let org = world.acme.id;
    world
        .change(async |tx| assent_core::tenancy::rooms::name(tx, org, bot, &room, name).await)
        .await;
}

/// One field of each item in a list.
fn each(items: &Value, field: &str) -> Vec<Value> {
    items
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item[field].clone())
        .collect()
}
