//! Synapse as the contract's double. What the bot has said is read back from the server.

use std::{collections::HashMap, sync::Mutex, time::Duration};

use assent_adapter::{
    AccountId, Content, Inbound, MessageId, Part, Place, Settings, TopicId, Verdict,
};
use assent_contract::{Act, Double, Person, Post, Request, Rig, Shown, Upload};
use async_trait::async_trait;
use reqwest::Method;
use serde_json::{Value, json};

use crate::{
    account::{Account, PASSWORD, answer, edit, in_place, plain, reaction, text, unique},
    relay::Relay,
    rendering,
};

pub struct Synapse {
    /// The bot's account, on a device that the test uses.
    pub bot: Account,
    pub relay: Relay,
    pub settings: Settings,
    people: Mutex<HashMap<AccountId, Account>>,
}

pub struct Event {
    from: Account,
    place: Place,
    kind: &'static str,
    content: Value,
    transaction: String,
}

impl Synapse {
    pub async fn start() -> Self {
        let bot = Account::register("assent").await;
        let relay = Relay::start().await;
        let settings = Settings::from([
            ("api_url", relay.url.as_str()),
            ("user", &bot.id),
            ("password", PASSWORD),
        ]);
        Self {
            bot,
            relay,
            settings,
            people: Mutex::default(),
        }
    }

    pub async fn rig() -> Rig<Self> {
        Rig::start(&assent_matrix::Matrix, Self::start().await).await
    }

    pub fn account(&self, person: &Person) -> Account {
        self.people.lock().unwrap()[&person.account].clone()
    }

    /// Creates a room, and waits for the bot to accept its invite.
    pub async fn room_with_bot(&self, owner: &Account, mut options: Value) -> Place {
        options["invite"] = json!([self.bot.id]);
        let place = owner.create_room(options).await;
        owner.until_joined(&place, &self.bot).await;
        place
    }

    /// As Element writes it.
    fn mention(&self, words: &str) -> Value {
        let mut content = plain(&format!("The Bot: {words}"));
        content["format"] = json!("org.matrix.custom.html");
        content["formatted_body"] = json!(format!(
            "<a href=\"https://matrix.to/#/{}\">The Bot</a>: {words}",
            self.bot.id
        ));
        content["m.mentions"] = json!({ "user_ids": [self.bot.id] });
        content
    }

    /// The bot's events in a room, oldest first.
    pub fn said_by_bot(&self, place: &Place) -> Vec<Value> {
        blocking(self.bot.events(place))
            .into_iter()
            .filter(|event| event["sender"] == self.bot.id)
            .collect()
    }
}

#[async_trait]
impl Double for Synapse {
    type Event = Event;

    fn settings(&self) -> Settings {
        self.settings.clone()
    }

    async fn person(&self) -> Person {
        let ana = Account::register("ana").await;
        self.people
            .lock()
            .unwrap()
            .insert(ana.account_id(), ana.clone());
        Person {
            account: ana.account_id(),
            direct: self.room_with_bot(&ana, json!({ "is_direct": true })).await,
        }
    }

    async fn group(&self) -> Place {
        self.room_with_bot(
            &Account::register("owner").await,
            json!({ "preset": "public_chat" }),
        )
        .await
    }

    async fn thread(&self, group: &Place) -> Option<Place> {
        let monitor = Account::register("monitor").await;
        monitor.join(group).await;
        let alert = json!({ "msgtype": "m.notice", "body": "api is down" });
        let root = monitor.send(group, "m.room.message", &alert).await;
        Some(Place {
            room: group.room.clone(),
            topic: Some(TopicId::new(root)),
        })
    }

    fn event(&self, from: &Person, place: &Place, act: Act<'_>) -> Option<Event> {
        let from = if matches!(act, Act::Echo(_)) {
            self.bot.clone()
        } else {
            self.account(from)
        };
        blocking(from.join(place));
        let notice = |words| json!({ "msgtype": "m.notice", "body": words });
        let content = match act {
            Act::Say(words) | Act::Echo(words) => plain(words),
            Act::Mention(words) => self.mention(words),
            // The original is no message, so that whatever the bot hears is of the edit.
            Act::Edit(words) => edit(
                &blocking(from.send(place, "org.example.note", &plain("earlier"))),
                words,
            ),
            Act::OtherBot(words) => notice(words),
            Act::Press(post, verdict) => reaction(
                post.id.as_str(),
                &post.buttons[usize::from(verdict == Verdict::No)],
            ),
            Act::Attach {
                name,
                media_type,
                bytes,
            } => {
                let upload = from
                    .request(Method::POST, "media/v3/upload")
                    .header("content-type", media_type);
                let url = blocking(answer(upload.body(bytes.to_vec())))["content_uri"].take();
                json!({
                    "msgtype": "m.image",
                    "body": name,
                    "url": url,
                    "info": { "mimetype": media_type },
                })
            }
        };
        let kind = if matches!(act, Act::Press(..)) {
            "m.reaction"
        } else {
            "m.room.message"
        };
        Some(Event {
            from,
            place: place.clone(),
            kind,
            content: in_place(place, content),
            transaction: unique(),
        })
    }

    async fn deliver(&self, event: &Event) -> Vec<Request> {
        let Event {
            from,
            place,
            kind,
            content,
            transaction,
        } = event;
        from.put(
            &format!("rooms/{}/send/{kind}/{transaction}", place.room),
            content,
        )
        .await;
        Vec::new()
    }

    fn posts(&self, place: &Place) -> Vec<Post> {
        let events = self.said_by_bot(place);
        let post = |event: &Value| {
            let related = |relation| {
                let contents = events.iter().map(|other| &other["content"]);
                contents
                    .filter(move |content| target(content, relation) == event["event_id"].as_str())
            };
            let edits: Vec<_> = related("m.replace").collect();
            let now = edits
                .last()
                .map_or(&event["content"], |edit| &edit["m.new_content"]);
            let html = now["formatted_body"].as_str();
            let as_text = || Shown {
                text: text(&now["body"]),
                ..Shown::default()
            };
            Post {
                id: MessageId::new(text(&event["event_id"])),
                shown: html.map_or_else(as_text, |html| rendering::read(html).unwrap()),
                buttons: related("m.annotation")
                    .map(|content| text(&content["m.relates_to"]["key"]))
                    .collect(),
                pings: [&event["content"], now]
                    .iter()
                    .chain(&edits)
                    .any(|content| content["m.mentions"] != json!({})),
                unfurls: html.is_some_and(|html| html.contains("<img")),
            }
        };
        let is_post = |content: &Value| {
            matches!(content["msgtype"].as_str(), Some("m.notice" | "m.text"))
                && target(content, "m.replace").is_none()
        };
        let topic = place.topic.as_ref().map(TopicId::as_str);
        let here = |event: &&Value| {
            is_post(&event["content"]) && target(&event["content"], "m.thread") == topic
        };
        events.iter().filter(here).map(post).collect()
    }

    fn uploads(&self, place: &Place) -> Vec<Upload> {
        let events = self.said_by_bot(place);
        let addresses = events
            .iter()
            .filter_map(|event| event["content"].get("url"));
        addresses
            .map(|address| Upload::Bytes(blocking(self.bot.download(address))))
            .collect()
    }

    fn read(part: &Part) -> Result<Shown, String> {
        rendering::read_part(part)
    }

    fn limit_next_send(&self) -> Option<Duration> {
        self.relay.limit_next_send();
        Some(Duration::from_secs(7))
    }

    fn revoke(&self) {
        let change = json!({
            "auth": self.bot.credentials(),
            "new_password": unique(),
            "logout_devices": true,
        });
        blocking(self.bot.post("account/password", change));
    }
}

fn target<'a>(content: &'a Value, relation: &str) -> Option<&'a str> {
    content["m.relates_to"]["event_id"]
        .as_str()
        .filter(|_| content["m.relates_to"]["rel_type"] == relation)
}

/// The contract asks some things of a double without awaiting.
pub fn blocking<T: Send>(future: impl Future<Output = T> + Send) -> T {
    let runtime = || {
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap()
    };
    std::thread::scope(|scope| scope.spawn(|| runtime().block_on(future)).join().unwrap())
}

impl Event {
    /// Any content at all, as a message.
    pub fn raw(from: &Account, place: &Place, content: Value) -> Self {
        Self {
            from: from.clone(),
            place: place.clone(),
            kind: "m.room.message",
            content,
            transaction: unique(),
        }
    }
}

pub fn says(words: &str) -> impl Fn(&Inbound) -> bool {
    move |event| matches!(&event.content, Content::Message(message) if message.text == words)
}

/// The text of each message that the gateway was handed, less the repeats that it would drop.
pub fn all_heard(rig: &Rig<Synapse>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    let first_copies = rig
        .host
        .events()
        .into_iter()
        .filter(|event| seen.insert(event.id.clone()));
    let words = |event: Inbound| match event.content {
        Content::Message(message) => message.text,
        other => format!("{other:?}"),
    };
    first_copies.map(words).collect()
}
