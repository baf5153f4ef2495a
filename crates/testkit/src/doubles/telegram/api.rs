//! The Bot API's side of the double.

use std::collections::{HashMap, HashSet, VecDeque};

use assent_adapter::{MessageId, Place, RoomId, TopicId};
use assent_contract::{Post, Upload};
use axum::{
    Json, Router,
    body::Body,
    extract::{FromRequest, Multipart, Path, Request, State},
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use bytes::Bytes;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::html::Reading;

pub const TOKEN: &str = "7000000001:AAE-test-token-0123456789abcdefghijk";
pub const BOT: i64 = 7_000_000_001;
const MAX_UPLOAD_BYTES: usize = 50_000_000;

pub type Shared = watch::Sender<ApiState>;

/// What Telegram holds and has been sent. A test may change any of it.
#[derive(Default)]
pub struct ApiState {
    pub serial: i64,
    pub revoked: bool,
    pub webhook: Option<Value>,
    /// The updates that a polling bot has not yet moved past.
    pub unconfirmed: Vec<Value>,
    /// The ids of people's messages that they have deleted.
    pub deleted: HashSet<i64>,
    pub topics: HashSet<i64>,
    pub files: HashMap<String, Bytes>,
    pub posts: Vec<(Place, Post)>,
    pub uploads: Vec<(Place, Upload)>,
    /// Each request's method, in lower case, and parameters.
    pub calls: Vec<(String, Value)>,
    pub forgets_calls: bool,
    /// By chat, the text of each message as it was first sent.
    pub sent: HashMap<i64, watch::Sender<Vec<String>>>,
    /// How the next requests will fail.
    pub faults: VecDeque<ApiFault>,
}

/// How a request to the Bot API fails.
pub enum ApiFault {
    Error(u16, &'static str),
    /// An error whose `parameters` say what to do.
    Advice(u16, Value),
    /// The request has its effect, and the answer breaks off.
    LostAnswer,
}

pub fn router(state: Shared) -> Router {
    Router::new()
        .route("/file/{bot}/{*path}", get(file))
        .route("/{bot}/{method}", post(call))
        .layer(axum::extract::DefaultBodyLimit::max(MAX_UPLOAD_BYTES))
        .with_state(state)
}

async fn file(
    State(state): State<Shared>,
    Path((bot, path)): Path<(String, String)>,
) -> Result<Bytes, StatusCode> {
    let id = path
        .strip_prefix("documents/")
        .filter(|_| bot == format!("bot{TOKEN}"));
    id.and_then(|id| state.borrow().files.get(id).cloned())
        .ok_or(StatusCode::NOT_FOUND)
}

async fn call(
    State(state): State<Shared>,
    Path((bot, method)): Path<(String, String)>,
    request: Request,
) -> Response {
    if bot != format!("bot{TOKEN}") || state.borrow().revoked {
        return refusal(401, "Unauthorized", None);
    }
    let method = method.to_lowercase();
    let (body, file) = parameters(request).await;
    let mut fault = None;
    state.send_modify(|state| {
        if !state.forgets_calls {
            state.calls.push((method.clone(), body.clone()));
        }
        fault = (method != "getupdates")
            .then(|| state.faults.pop_front())
            .flatten();
    });
    match fault {
        Some(ApiFault::Error(status, description)) => return refusal(status, description, None),
        Some(ApiFault::Advice(status, parameters)) => {
            return refusal(status, "See the parameters", Some(parameters));
        }
        _ if method == "getupdates" => return updates(&state, &body).await,
        _ => {}
    }
    let mut outcome = Ok(Value::Null);
    state.send_modify(|state| outcome = state.answer(&method, &body, file));
    match outcome {
        Ok(_) if fault.is_some() => {
            Body::from_stream(futures::stream::iter([Err::<Bytes, _>("cut")])).into_response()
        }
        Ok(result) => Json(json!({ "ok": true, "result": result })).into_response(),
        Err(why) => refusal(400, &format!("Bad Request: {why}"), None),
    }
}

async fn parameters(request: Request) -> (Value, Option<Bytes>) {
    if request.headers()[CONTENT_TYPE] == "application/json" {
        return (
            Json::from_request(request, &())
                .await
                .map(|Json(body)| body)
                .unwrap(),
            None,
        );
    }
    let mut form = Multipart::from_request(request, &()).await.unwrap();
    let mut body = json!({});
    let mut file = None;
    while let Some(field) = form.next_field().await.unwrap() {
        let name = field.name().unwrap().to_owned();
        if let Some(file_name) = field.file_name() {
            body["file_name"] = file_name.into();
            file = Some(field.bytes().await.unwrap());
        } else {
            let text = field.text().await.unwrap();
            body[name] = serde_json::from_str(&text).unwrap_or(text.into());
        }
    }
    (body, file)
}

async fn updates(state: &Shared, body: &Value) -> Response {
    if state.borrow().webhook.is_some() {
        return refusal(
            409,
            "Conflict: can't use getUpdates method while webhook is active",
            None,
        );
    }
    let offset = body["offset"].as_i64();
    state.send_modify(|state| {
        state
            .unconfirmed
            .retain(|update| update["update_id"].as_i64() >= offset)
    });
    let waits = body["timeout"].as_u64() > Some(0);
    let mut changes = state.subscribe();
    let state = changes
        .wait_for(|state| !waits || !state.unconfirmed.is_empty())
        .await
        .unwrap();
    Json(json!({ "ok": true, "result": state.unconfirmed })).into_response()
}

fn refusal(status: u16, description: &str, parameters: Option<Value>) -> Response {
    let mut body = json!({ "ok": false, "error_code": status, "description": description });
    if let Some(parameters) = parameters {
        body["parameters"] = parameters;
    }
    (StatusCode::from_u16(status).unwrap(), Json(body)).into_response()
}

impl ApiState {
    pub fn next_id(&mut self) -> i64 {
        self.serial += 1;
        self.serial
    }

    fn answer(&mut self, method: &str, body: &Value, file: Option<Bytes>) -> Result<Value, String> {
        match method {
            "getme" => {
                return Ok(json!({
                    "id": BOT,
                    "is_bot": true,
                    "first_name": "Assent",
                    "username": "assent_bot",
                }));
            }
            "getfile" => {
                let id = body["file_id"]
                    .as_str()
                    .filter(|id| self.files.contains_key(*id))
                    .ok_or("invalid file_id")?;
                return Ok(json!({
                    "file_id": id,
                    "file_unique_id": id,
                    "file_path": format!("documents/{id}"),
                }));
            }
            "sendmessage" => {
                let place = self.place(body)?;
                let reply = &body["reply_parameters"];
                let is_gone = |id| self.deleted.contains(&id);
                if reply["message_id"].as_i64().is_some_and(is_gone)
                    && reply["allow_sending_without_reply"] != true
                {
                    return Err("message to be replied not found".into());
                }
                let id = self.next_id();
                self.posts.push((place, post_of(MessageId::new(id), body)?));
                let text = body["text"].as_str().unwrap().to_owned();
                let sent = self
                    .sent
                    .entry(body["chat_id"].as_i64().unwrap())
                    .or_default();
                sent.send_modify(|sent| sent.push(text));
                return Ok(json!({ "message_id": id }));
            }
            "sendmessagedraft" => {
                if body["chat_id"].as_i64() <= Some(0) {
                    return Err("TEXTDRAFT_PEER_INVALID".into());
                }
                let id = body["draft_id"].as_i64().filter(|id| *id != 0);
                post_of(MessageId::new(id.ok_or("RANDOM_ID_INVALID")?), body)?;
            }
            "deletemessage" => {
                let id = MessageId::new(&body["message_id"]);
                let found = self.posts.iter().position(|(_, post)| post.id == id);
                self.posts
                    .remove(found.ok_or("message to delete not found")?);
            }
            "editmessagetext" => self.edit(body)?,
            "sendphoto" | "senddocument" => {
                self.uploads.push((
                    self.place(body)?,
                    Upload::Bytes(file.ok_or("there is no file in the request")?),
                ));
            }
            "setwebhook" if body["url"].as_str().unwrap().starts_with("https://") => {
                self.webhook = Some(body.clone())
            }
            "deletewebhook" => self.webhook = None,
            "sendchataction" => drop(self.place(body)?),
            "setmycommands" | "answercallbackquery" => {}
            _ => return Err(format!("{method} is not understood")),
        }
        Ok(true.into())
    }

    fn place(&self, body: &Value) -> Result<Place, String> {
        let topic = body["message_thread_id"].as_i64();
        if topic.is_some_and(|topic| !self.topics.contains(&topic)) {
            return Err("message thread not found".into());
        }
        Ok(Place {
            room: RoomId::new(body["chat_id"].as_i64().ok_or("chat not found")?),
            topic: topic.map(TopicId::new),
        })
    }

    fn edit(&mut self, body: &Value) -> Result<(), String> {
        let room = self.place(body)?.room;
        let edited = post_of(MessageId::new(&body["message_id"]), body)?;
        let mut posts = self.posts.iter_mut().rev();
        let (_, post) = posts
            .find(|(place, post)| place.room == room && post.id == edited.id)
            .ok_or("message to edit not found")?;
        if post.shown.text == edited.shown.text && post.buttons == edited.buttons {
            return Err(
                "message is not modified: specified new message content and reply markup are \
                 exactly the same as a current content and reply markup of the message"
                    .into(),
            );
        }
        *post = edited;
        Ok(())
    }
}

fn post_of(id: MessageId, body: &Value) -> Result<Post, String> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let text = body["text"].as_str().unwrap_or_default();
    let entities = list(&body["entities"]);
    let in_code = |at: usize| {
        let number = |entity: &Value, key| entity[key].as_u64().unwrap() as usize;
        let mut code = entities.iter().filter(|entity| entity["type"] == "code");
        code.any(|entity| {
            (number(entity, "offset")..number(entity, "offset") + number(entity, "length"))
                .contains(&at)
        })
    };
    let reading = if body["parse_mode"] == "HTML" {
        Reading::html(text)?
    } else {
        Reading::plain(text, in_code)?
    };
    let buttons = list(&body["reply_markup"]["inline_keyboard"])
        .into_iter()
        .flat_map(|row| list(&row));
    let buttons: Vec<_> = buttons
        .map(|button| button["callback_data"].as_str().unwrap().to_owned())
        .collect();
    if buttons.iter().any(|data| data.len() > 64) {
        return Err("BUTTON_DATA_INVALID".into());
    }
    let unfurls = body["link_preview_options"]["is_disabled"] != true;
    Ok(Post {
        id,
        pings: reading.pings(),
        shown: reading.shown,
        buttons,
        unfurls,
    })
}
