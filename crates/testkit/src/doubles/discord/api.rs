//! Discord's side of the REST API, and its file host.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use assent_adapter::MessageId;
use assent_contract::Post;
use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, FromRequest, Multipart, Path, Query, Request, State},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
    routing::{any, get},
};
use bytes::Bytes;
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::{gateway::Gateway, markup};

pub const TOKEN: &str = "test.bot.token";
/// The bot's user id.
pub const ME: &str = "100000000000000001";
pub const GUILD: &str = "900000000000000001";
pub const OWN_ROLE: &str = "800000000000000001";

pub type Shared = Arc<watch::Sender<ApiState>>;
type Refusal = (StatusCode, Value);
const INVALID: Refusal = (StatusCode::BAD_REQUEST, Value::Null);

/// What the server holds and has been sent. A test may change any of it.
#[derive(Default)]
pub struct ApiState {
    pub origin: String,
    pub gateway: Gateway,
    pub revoked: bool,
    /// The bot may read messages that do not mention it.
    pub content_intent: bool,
    /// The bot has nearly used up the day's new sessions.
    pub sessions_spent: bool,
    /// The next request whose route starts so is answered with this.
    pub failure: Option<(&'static str, Refusal)>,
    pub channels: HashMap<String, Value>,
    /// The server's members, by user id.
    pub members: HashMap<String, Value>,
    /// Everyone else's, oldest first.
    pub messages: Vec<Value>,
    /// By channel.
    pub posts: Vec<(String, Post)>,
    pub uploads: Vec<(String, Bytes)>,
    pub files: HashMap<String, Bytes>,
    /// The body of each request that sent or edited a message.
    pub payloads: Vec<Value>,
    pub commands: Value,
    /// The bot's answers to interactions.
    pub answers: Vec<Value>,
    /// The tokens of the interactions that have been acknowledged, and have not expired.
    pub live_tokens: HashSet<String>,
    /// The body of each message that was sent by such a token.
    pub follow_ups: Vec<Value>,
    /// The bot lacks Read Message History, and so may not reply.
    pub forbids_replies: bool,
    /// The bot lacks Create Public Threads.
    pub forbids_threads: bool,
    /// Requests for a channel's messages get no answer while this is set.
    pub holds_history: bool,
    nonces: HashMap<String, String>,
    last_id: u64,
}

pub fn id_of(value: &Value) -> u64 {
    value.as_str().unwrap().parse().unwrap()
}

impl ApiState {
    /// A new id, which sorts after every earlier one.
    pub fn snowflake(&mut self) -> String {
        self.last_id = (self.last_id + 1)
            .max((Timestamp::now().as_millisecond() as u64 - 1_420_070_400_000) << 22);
        self.last_id.to_string()
    }

    fn call(
        &mut self,
        route: &str,
        query: &HashMap<String, u64>,
        body: Value,
        file: Option<Bytes>,
    ) -> Result<Value, Refusal> {
        let missing = || {
            (
                StatusCode::NOT_FOUND,
                json!({ "code": 10003, "message": "Unknown Channel" }),
            )
        };
        let of_type = |kind: u8| {
            self.channels
                .values()
                .filter(move |channel| channel["type"] == kind)
                .collect::<Vec<_>>()
        };
        Ok(match route.split('/').collect::<Vec<_>>()[..] {
            ["GET", "users", "@me"] => json!({ "id": ME, "username": "assent", "bot": true }),
            ["GET", "users", "@me", "guilds"] => json!([{ "id": GUILD }]),
            ["GET", "oauth2", "applications", "@me"] => {
                json!({ "id": ME, "flags": u32::from(self.content_intent) << 19 })
            }
            ["GET", "gateway", "bot"] => {
                let remaining = if self.sessions_spent { 3 } else { 999 };
                let limit = json!({
                    "total": 1000,
                    "remaining": remaining,
                    "reset_after": 5000,
                    "max_concurrency": 1,
                });
                json!({
                    "url": self.origin.replace("http", "ws"),
                    "shards": 1,
                    "session_start_limit": limit,
                })
            }
            ["GET", "guilds", GUILD, "channels"] => json!(of_type(0)),
            ["GET", "guilds", GUILD, "threads", "active"] => json!({ "threads": of_type(11) }),
            ["GET", "guilds", GUILD, "members", user] => {
                let member = self.members.get(user);
                member.ok_or(refusal(StatusCode::NOT_FOUND, 10007))?.clone()
            }
            ["GET", "users", user] => {
                let member = self.members.get(user);
                member.ok_or(refusal(StatusCode::NOT_FOUND, 10013))?["user"].clone()
            }
            ["GET", "guilds", GUILD, "roles"] => {
                let own = json!({ "id": OWN_ROLE, "tags": { "bot_id": ME } });
                json!([{ "id": "4242", "name": "oncall" }, own])
            }
            ["GET", "channels", channel] => self.channels.get(channel).ok_or_else(missing)?.clone(),
            ["GET", "channels", channel, "messages"] => {
                self.history(channel, query).ok_or_else(missing)?
            }
            ["GET", "channels", channel, "messages", id] => self
                .messages
                .iter()
                .find(|m| m["channel_id"] == channel && m["id"] == id)
                .ok_or_else(missing)?
                .clone(),
            ["POST", "users", "@me", "channels"] => self
                .channels
                .values()
                .find(|chat| chat["recipient"] == body["recipient_id"])
                .ok_or(INVALID)?
                .clone(),
            ["POST", "channels", channel, "typing"] => {
                self.channels.get(channel).ok_or_else(missing)?.clone()
            }
            ["POST", "channels", channel, "messages"] if self.channels.contains_key(channel) => {
                if self.forbids_replies && !body["message_reference"].is_null() {
                    return Err(refusal(StatusCode::BAD_REQUEST, 160002));
                }
                self.payloads.push(body.clone());
                self.create(channel, &body, file)?
            }
            ["POST", "channels", channel, "messages", id, "threads"] => {
                self.open_thread(channel, id, &body)?
            }
            ["DELETE", "channels", _, "messages", id] => {
                let found = self.posts.iter().position(|(_, it)| it.id.as_str() == id);
                self.posts.remove(found.ok_or_else(missing)?);
                Value::Null
            }
            ["POST", "webhooks", ME, token] => {
                if !self.live_tokens.contains(token) {
                    return Err(refusal(StatusCode::UNAUTHORIZED, 50027));
                }
                let post = read_post(&self.snowflake(), &body)?;
                assert!(!post.pings && !post.unfurls);
                self.follow_ups.push(body);
                json!({ "id": post.id })
            }
            ["PATCH", "channels", channel, "messages", id] => {
                self.payloads.push(body.clone());
                let found = self
                    .posts
                    .iter_mut()
                    .find(|(at, post)| at == channel && post.id.as_str() == id);
                let (_, post) = found.ok_or_else(missing)?;
                let edited = read_post(id, &body)?;
                let buttons = if body["components"].is_null() {
                    post.buttons.clone()
                } else {
                    edited.buttons.clone()
                };
                *post = Post { buttons, ..edited };
                json!({ "id": id })
            }
            ["PUT", "applications", ME, "commands"] => {
                let described = |item: &Value| {
                    (1..=100).contains(&item["description"].as_str().unwrap_or("").chars().count())
                };
                let valid = |command: &Value| {
                    described(command)
                        && command["options"].as_array().unwrap().iter().all(described)
                };
                self.commands = Some(body)
                    .filter(|body| body.as_array().unwrap().iter().all(valid))
                    .ok_or(INVALID)?;
                self.commands.clone()
            }
            ["POST", "interactions", _, token, "callback"] => {
                self.live_tokens.insert(token.to_owned());
                self.answers.push(body);
                Value::Null
            }
            _ => return Err(missing()),
        })
    }

    fn open_thread(&mut self, channel: &str, id: &str, body: &Value) -> Result<Value, Refusal> {
        let name = body["name"].as_str().unwrap_or_default();
        if self.forbids_threads {
            return Err(refusal(StatusCode::FORBIDDEN, 50013));
        }
        if self.channels.contains_key(id) {
            return Err(refusal(StatusCode::BAD_REQUEST, 160004));
        }
        if !(1..=100).contains(&name.chars().count()) {
            return Err(INVALID);
        }
        let thread = json!({ "id": id, "type": 11, "parent_id": channel, "name": name });
        self.channels.insert(id.to_owned(), thread.clone());
        Ok(thread)
    }

    /// Newest first, and without `guild_id`, which only the gateway adds.
    fn history(&self, channel: &str, query: &HashMap<String, u64>) -> Option<Value> {
        self.channels.get(channel)?;
        let range = query.get("after").map_or(0, |after| after + 1)
            ..*query.get("before").unwrap_or(&u64::MAX);
        let wanted = |message: &&Value| {
            message["channel_id"] == channel && range.contains(&id_of(&message["id"]))
        };
        let mut page: Vec<_> = self.messages.iter().filter(wanted).cloned().collect();
        let limit = *query.get("limit").filter(|limit| **limit <= 100)? as usize;
        if query.contains_key("after") {
            page.truncate(limit);
        }
        page.iter_mut()
            .for_each(|message| message["guild_id"] = Value::Null);
        Some(page.into_iter().rev().take(limit).collect())
    }

    fn create(
        &mut self,
        channel: &str,
        body: &Value,
        file: Option<Bytes>,
    ) -> Result<Value, Refusal> {
        let nonce = body["nonce"]
            .as_str()
            .filter(|nonce| nonce.len() <= 25)
            .ok_or(INVALID)?;
        if let Some(id) = self
            .nonces
            .get(nonce)
            .filter(|_| body["enforce_nonce"] == true)
        {
            return Ok(json!({ "id": id }));
        }
        let id = self.snowflake();
        match file {
            Some(bytes) if body["attachments"][0]["id"] == 0 => {
                self.uploads.push((channel.to_owned(), bytes))
            }
            _ => self.posts.push((channel.to_owned(), read_post(&id, body)?)),
        }
        self.nonces.insert(nonce.to_owned(), id.clone());
        Ok(json!({ "id": id }))
    }
}

fn refusal(status: StatusCode, code: u32) -> Refusal {
    (status, json!({ "code": code, "message": "Refused" }))
}

fn read_post(id: &str, body: &Value) -> Result<Post, Refusal> {
    let buttons = body["components"][0]["components"]
        .as_array()
        .into_iter()
        .flatten();
    let payload = |button: &Value| {
        button["custom_id"]
            .as_str()
            .filter(|id| id.len() <= 100)
            .map(str::to_owned)
    };
    Ok(Post {
        id: MessageId::new(id),
        shown: markup::read(body["content"].as_str().unwrap_or_default()).map_err(|_| INVALID)?,
        buttons: buttons.map(payload).collect::<Option<_>>().ok_or(INVALID)?,
        pings: body["allowed_mentions"]["parse"] != json!([]),
        unfurls: body["flags"].as_u64().unwrap_or(0) & 4 == 0,
    })
}

/// Changes the state, and wakes whatever waits on it.
pub fn change<T>(state: &Shared, action: impl FnOnce(&mut ApiState) -> T) -> T {
    let mut result = None;
    state.send_modify(|state| result = Some(action(state)));
    result.unwrap()
}

pub fn router(state: Shared) -> Router {
    let download =
        async |State(state): State<Shared>, Path(id): Path<String>, headers: HeaderMap| {
            assert!(
                !headers.contains_key("authorization"),
                "the token was sent to the file host"
            );
            state.borrow().files[&id].clone()
        };
    Router::new()
        .route("/cdn/{id}", get(download))
        .route("/api/v10/{*path}", any(api))
        .layer(DefaultBodyLimit::max(25 << 20))
        .with_state(state)
}

async fn api(
    State(state): State<Shared>,
    Path(path): Path<String>,
    Query(query): Query<HashMap<String, u64>>,
    request: Request,
) -> Response {
    let route = format!("{}/{path}", request.method());
    let headers = request.headers().clone();
    let header = |name| {
        headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    };
    let known = header("authorization") == format!("Bot {TOKEN}")
        && header("user-agent").starts_with("DiscordBot (");
    let (body, file) = if header("content-type").starts_with("multipart") {
        let mut form = Multipart::from_request(request, &()).await.unwrap();
        let body = form
            .next_field()
            .await
            .unwrap()
            .unwrap()
            .bytes()
            .await
            .unwrap();
        (
            body,
            form.next_field().await.unwrap().unwrap().bytes().await.ok(),
        )
    } else {
        (Bytes::from_request(request, &()).await.unwrap(), None)
    };
    if query.contains_key("after") {
        let mut changes = state.subscribe();
        drop(changes.wait_for(|state| !state.holds_history).await);
    }
    let answer = change(&state, |state| {
        match state
            .failure
            .take_if(|(failing, _)| route.starts_with(*failing))
        {
            _ if state.revoked || !known => Err((
                StatusCode::UNAUTHORIZED,
                json!({ "code": 0, "message": "401: Unauthorized" }),
            )),
            Some((_, refusal)) => Err(refusal),
            None => state.call(
                &route,
                &query,
                serde_json::from_slice(&body).unwrap_or_default(),
                file,
            ),
        }
    });
    answer
        .map(Json)
        .map_err(|(status, body)| (status, Json(body)))
        .into_response()
}
