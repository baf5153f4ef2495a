//! Slack's side of the wire: the Web API, the file host and Socket Mode.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use assent_adapter::{MessageId, Place, RoomId, TopicId};
use assent_contract::{Post, Shown};
use axum::{
    Form, Json, Router,
    extract::{
        Path, State,
        ws::{Message, WebSocket, WebSocketUpgrade},
    },
    http::{HeaderMap, StatusCode},
    response::{Html, IntoResponse, Response},
    routing::{get, post},
};
use bytes::Bytes;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::{markdown, mrkdwn, streams::Streams};

pub const BOT_TOKEN: &str = "xoxb-test";
pub const APP_TOKEN: &str = "xapp-test";
/// The bot's user id.
pub const ME: &str = "U0BOT";
pub const TEAM: &str = "T0HOME";
/// Small, so that a thread of modest length takes several.
const PAGE_SIZE: usize = 15;

pub type Shared = Arc<watch::Sender<ApiState>>;
type Arguments = HashMap<String, String>;

/// What the workspace holds and has been sent. A test may change any of it.
#[derive(Default)]
pub struct ApiState {
    pub origin: String,
    pub serial: u64,
    pub revoked: bool,
    /// The next message is answered with a rate limit.
    pub limited: bool,
    /// The token was installed for this whole Grid organisation.
    pub enterprise: Option<&'static str>,
    /// Methods that fail, and with what error.
    pub failing: HashMap<&'static str, &'static str>,
    /// What `users.info` tells of these ids. Any other has only a name.
    pub users: HashMap<String, Value>,
    pub calls: Vec<(String, Arguments)>,
    pub posts: Vec<(Place, Post)>,
    pub streams: Streams,
    /// The `markdown` block is refused, as by a server that does not know it.
    pub refuses_markdown: bool,
    /// The `ts` of each message that has the bot's reaction.
    pub reactions: HashSet<String>,
    /// What `conversations.replies` tells, root first.
    pub thread: Vec<Value>,
    /// The messages at the top of each channel, oldest first.
    pub history: HashMap<String, Vec<Value>>,
    pub files: HashMap<String, StoredFile>,
    pub shared: Vec<(Place, Bytes)>,
    /// Frames for the socket. An envelope stays until it is acknowledged.
    pub frames: Vec<Value>,
    pub acks: Vec<Value>,
    /// Only the latest is served.
    pub connections: usize,
}

/// A file on Slack's file host.
#[derive(Default)]
pub struct StoredFile {
    pub bytes: Bytes,
    /// In place of the double's own address for it.
    pub url: Option<String>,
    /// The token may not read it.
    pub locked: bool,
}

impl ApiState {
    /// A new timestamp, which is also what Slack uses as a message id.
    pub fn ts(&mut self) -> String {
        self.serial += 1;
        format!("1700000000.{:06}", self.serial)
    }

    fn call(&mut self, method: &str, arguments: &Arguments) -> Result<Value, String> {
        let need = |name: &str| arguments.get(name).cloned().ok_or("invalid_arguments");
        let place = |channel| match arguments.get("thread_ts") {
            Some(ts) if !ts.contains('.') => Err("invalid_thread_ts"),
            thread => Ok(Place {
                room: RoomId::new(need(channel)?),
                topic: thread.map(TopicId::new),
            }),
        };
        if let Some(error) = self.failing.get(method) {
            return Err((*error).into());
        }
        if self.refuses_markdown && need("blocks").is_ok_and(|it| it.contains(r#""markdown""#)) {
            return Err("invalid_blocks".into());
        }
        Ok(match method {
            "auth.test" => json!({
                "user": "assent",
                "user_id": ME,
                "bot_id": "B0BOT",
                "team_id": self.enterprise.unwrap_or(TEAM),
                "enterprise_id": self.enterprise,
                "is_enterprise_install": self.enterprise.is_some(),
            }),
            "bots.info" => json!({ "bot": { "id": need("bot")?, "app_id": "A0APP" } }),
            "users.info" if self.users.contains_key(&need("user")?) => {
                json!({ "user": self.users[&need("user")?] })
            }
            "users.info" => {
                json!({
                    "user": {
                        "name": "ana",
                        "profile": { "display_name": "" },
                        "id": need("user")?,
                    },
                })
            }
            "apps.connections.open" => {
                json!({ "url": format!("{}/link", self.origin.replace("http", "ws")) })
            }
            "conversations.open" => {
                json!({ "channel": { "id": need("users")?.replacen(['U', 'W'], "D", 1) } })
            }
            "assistant.threads.setStatus" => {
                json!({ "thread": need("thread_ts")?, "channel": need("channel_id")? })
            }
            "agents.sessions.setStatus" => {
                need("thread_ts").map_err(|_| "thread_ts_required")?;
                if !["active", "processing", "suspended", "closed"].contains(&&*need("status")?) {
                    return Err("invalid_status".into());
                }
                json!({})
            }
            "reactions.add" if self.reactions.insert(need("timestamp")?) => json!({}),
            "reactions.add" => return Err("already_reacted".into()),
            "reactions.remove" if self.reactions.remove(&need("timestamp")?) => json!({}),
            "reactions.remove" => return Err("no_reaction".into()),
            "chat.startStream" => {
                let ts = self.ts();
                self.streams.start(&ts, arguments)?;
                let post = Post {
                    id: MessageId::new(&ts),
                    shown: Shown::default(),
                    buttons: Vec::new(),
                    pings: false,
                    // A stream takes no option against it.
                    unfurls: true,
                };
                self.posts.push((place("channel")?, post));
                json!({ "ts": ts })
            }
            "chat.appendStream" => {
                self.streams.append(&need("ts")?, &need("markdown_text")?)?;
                json!({})
            }
            "chat.stopStream" => {
                let ts = need("ts")?;
                let text = self.streams.stop(&ts)?;
                let found = self.posts.iter_mut().find(|(_, it)| it.id.as_str() == ts);
                let (_, post) = found.ok_or("message_not_found")?;
                post.shown = markdown::read(&text)?;
                post.pings = markdown::pings(&text);
                json!({})
            }
            "chat.delete" => {
                let ts = need("ts")?;
                let found = self.posts.iter().position(|(_, it)| it.id.as_str() == ts);
                self.posts.remove(found.ok_or("message_not_found")?);
                json!({})
            }
            "chat.postMessage" => {
                let place = place("channel")?;
                let ts = self.ts();
                let unfurls = ["unfurl_links", "unfurl_media"]
                    .iter()
                    .any(|flag| need(flag).as_deref() != Ok("false"));
                self.posts.push((
                    place,
                    Post {
                        unfurls,
                        ..read_post(&ts, arguments)?
                    },
                ));
                json!({ "ts": ts })
            }
            "chat.update" => {
                let channel = need("channel")?;
                let ts = need("ts")?;
                if self.streams.text(&ts).is_some() {
                    return Err("streaming_state_conflict".into());
                }
                if need("text")?.len() > 4000 {
                    return Err("msg_too_long".into());
                }
                let found = self
                    .posts
                    .iter_mut()
                    .find(|(at, post)| at.room.as_str() == channel && post.id.as_str() == ts);
                let (_, post) = found.ok_or("message_not_found")?;
                *post = Post {
                    unfurls: post.unfurls,
                    ..read_post(&ts, arguments)?
                };
                json!({ "ts": ts })
            }
            "conversations.history" => {
                let channel = need("channel")?;
                let all = self.history.get(&channel).ok_or("channel_not_found")?;
                let limit = arguments.get("limit").map_or(100, |it| it.parse().unwrap());
                let newest_first: Vec<_> = all.iter().rev().take(limit).collect();
                json!({ "messages": newest_first, "has_more": all.len() > limit })
            }
            "conversations.replies" => {
                let from = arguments
                    .get("cursor")
                    .map_or(1, |cursor| cursor.parse().unwrap());
                let page: Vec<_> = self
                    .thread
                    .iter()
                    .take(1)
                    .chain(self.thread.iter().skip(from).take(PAGE_SIZE))
                    .collect();
                let next = if from + PAGE_SIZE < self.thread.len() {
                    (from + PAGE_SIZE).to_string()
                } else {
                    String::new()
                };
                json!({ "messages": page, "response_metadata": { "next_cursor": next } })
            }
            "files.info" => {
                let id = need("file")?;
                let url = self.files.get(&id).ok_or("file_not_found")?.url.clone();
                let url = url.unwrap_or(format!("{}/moved/{id}", self.origin));
                json!({ "file": { "url_private": url, "mimetype": "image/png" } })
            }
            "files.getUploadURLExternal" => {
                let id = format!("F{}-{}", self.ts(), need("length")?);
                json!({
                    "file_id": id,
                    "upload_url": format!("{}/files/{id}", self.origin),
                    "name": need("filename")?,
                })
            }
            "files.completeUploadExternal" => {
                let files: Value = serde_json::from_str(&need("files")?).unwrap();
                let file = self
                    .files
                    .get(files[0]["id"].as_str().unwrap())
                    .ok_or("file_not_found")?;
                self.shared.push((place("channel_id")?, file.bytes.clone()));
                json!({})
            }
            _ => return Err("unknown_method".into()),
        })
    }
}

fn read_post(ts: &str, arguments: &Arguments) -> Result<Post, String> {
    let blocks = arguments.get("blocks").ok_or("no_text")?;
    let blocks: Vec<Value> = serde_json::from_str(blocks).unwrap();
    let has_mention = |text: &str| text.contains("<!") || text.contains("<@");
    let links_names = arguments.contains_key("link_names");
    let mut post = Post {
        id: MessageId::new(ts),
        shown: Shown::default(),
        buttons: Vec::new(),
        pings: arguments
            .get("text")
            .is_some_and(|text| has_mention(text) || (links_names && text.contains('@'))),
        unfurls: false,
    };
    for block in &blocks {
        match block["type"].as_str().unwrap() {
            "markdown" => {
                let source = block["text"].as_str().unwrap();
                post.pings |= markdown::pings(source);
                post.shown = markdown::read(source)?;
            }
            "section" => {
                let object = &block["text"];
                let kind = object["type"].as_str().unwrap();
                let source = object["text"].as_str().unwrap();
                let parses_names = links_names || (kind == "mrkdwn" && object["verbatim"] != true);
                post.pings |= has_mention(source) || (parses_names && source.contains('@'));
                let shown = mrkdwn::read(kind, source)?;
                let text = std::mem::take(&mut post.shown.text) + &shown.text;
                post.shown = Shown { text, ..shown };
            }
            _ => {
                let buttons = block["elements"].as_array().unwrap();
                if buttons.len() == 2 && buttons[0]["action_id"] == buttons[1]["action_id"] {
                    return Err("invalid_blocks".into());
                }
                let value = |button: &Value| button["value"].as_str().unwrap().to_owned();
                post.buttons = buttons.iter().map(value).collect();
            }
        }
    }
    Ok(post)
}

/// Changes the state, and wakes whatever waits on it.
pub fn change<T>(state: &Shared, action: impl FnOnce(&mut ApiState) -> T) -> T {
    let mut result = None;
    state.send_modify(|state| result = Some(action(state)));
    result.unwrap()
}

pub fn router(state: Shared) -> Router {
    let link = async |State(state): State<Shared>, upgrade: WebSocketUpgrade| {
        upgrade.on_upgrade(async |socket| serve_socket(state, socket).await.unwrap_or_default())
    };
    Router::new()
        .route("/api/{method}", post(api))
        .route("/files/{id}", get(download).post(upload))
        .route(
            "/moved/{id}",
            get(async |Path(id): Path<String>| {
                axum::response::Redirect::temporary(&format!("/files/{id}"))
            }),
        )
        .route("/link", get(link))
        .with_state(state)
}

fn bears(headers: &HeaderMap, token: &str) -> bool {
    headers
        .get("authorization")
        .is_some_and(|given| *given == format!("Bearer {token}"))
}

async fn api(
    State(state): State<Shared>,
    Path(method): Path<String>,
    headers: HeaderMap,
    Form(arguments): Form<Arguments>,
) -> Response {
    let refuse = |error: &str| Json(json!({ "ok": false, "error": error, "needed": "some:scope" }));
    change(&state, |state| {
        if state.revoked
            || !bears(
                &headers,
                if method == "apps.connections.open" {
                    APP_TOKEN
                } else {
                    BOT_TOKEN
                },
            )
        {
            return refuse("invalid_auth").into_response();
        }
        if method == "chat.postMessage" && std::mem::take(&mut state.limited) {
            return (
                StatusCode::TOO_MANY_REQUESTS,
                [("retry-after", "7")],
                refuse("ratelimited"),
            )
                .into_response();
        }
        state.calls.push((method.clone(), arguments.clone()));
        match state.call(&method, &arguments) {
            Ok(mut answer) => {
                answer["ok"] = true.into();
                Json(answer).into_response()
            }
            Err(error) => refuse(&error).into_response(),
        }
    })
}

async fn download(
    State(state): State<Shared>,
    Path(id): Path<String>,
    headers: HeaderMap,
) -> Response {
    match &state.borrow().files[&id] {
        file if bears(&headers, BOT_TOKEN) && !file.locked => file.bytes.clone().into_response(),
        _ => Html("<html>Sign in</html>").into_response(),
    }
}

async fn upload(State(state): State<Shared>, Path(id): Path<String>, bytes: Bytes) -> StatusCode {
    if !id.ends_with(&format!("-{}", bytes.len())) {
        return StatusCode::BAD_REQUEST;
    }
    change(&state, |state| {
        state.files.insert(
            id,
            StoredFile {
                bytes,
                ..StoredFile::default()
            },
        )
    });
    StatusCode::OK
}

async fn serve_socket(state: Shared, mut socket: WebSocket) -> Option<()> {
    let connection = change(&state, |state| {
        state.connections += 1;
        state.connections
    });
    socket
        .send(Message::text(r#"{"type":"hello"}"#))
        .await
        .ok()?;
    let mut changes = state.subscribe();
    let mut sent = Vec::new();
    while state.borrow().connections == connection {
        let fresh: Vec<_> = changes
            .borrow_and_update()
            .frames
            .iter()
            .filter(|f| !sent.contains(*f))
            .cloned()
            .collect();
        for frame in fresh {
            if frame["envelope_id"].is_null() {
                change(&state, |state| state.frames.retain(|other| *other != frame));
            }
            socket.send(Message::text(frame.to_string())).await.ok()?;
            sent.push(frame);
        }
        tokio::select! {
            _ = changes.changed() => {}
            ack = socket.recv() => {
                let ack: Value = serde_json::from_str(ack?.ok()?.to_text().ok()?).ok()?;
                change(&state, |state| {
                    state.frames.retain(|frame| frame["envelope_id"] != ack["envelope_id"]);
                    state.acks.push(ack);
                });
            }
        }
    }
    None
}
