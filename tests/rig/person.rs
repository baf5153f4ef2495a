//! Someone in a direct chat with the bot, who holds it to its promises.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{
    PATIENCE,
    doubles::{Doubles, WEBHOOK_SECRET},
    node::Node,
    until,
    world::World,
};

const PROMPT: &str = "Reply YES to confirm or NO to cancel.";

pub struct Person {
    pub chat: i64,
    doubles: Arc<Doubles>,
    http: reqwest::Client,
    hooks: Vec<String>,
    /// How many of the chat's messages they have read.
    read: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Receipt {
    Done,
    Unknown,
}

impl Person {
    pub fn new(world: &World, nodes: &[&Arc<Node>]) -> Self {
        let doubles = world.doubles.clone();
        let http = world.http.clone();
        let mut person = Self {
            chat: 1000 + doubles.next_id(),
            doubles,
            http,
            hooks: Vec::new(),
            read: 0,
        };
        person.reach(nodes);
        person
    }

    pub fn reach(&mut self, nodes: &[&Arc<Node>]) {
        self.hooks = nodes
            .iter()
            .map(|node| format!("{}/hooks/telegram", node.url))
            .collect();
    }

    pub fn update(&self, text: &str) -> Value {
        let from = json!({ "id": self.chat, "is_bot": false, "first_name": "ana" });
        let id = self.doubles.next_id();
        let chat = json!({ "id": self.chat, "type": "private" });
        let date = jiff::Timestamp::now().as_second();
        json!({ "update_id": id, "message": { "message_id": id, "from": from, "chat": chat, "date": date, "text": text } })
    }

    /// One delivery. Returns whether it was acknowledged.
    pub async fn offer(&self, update: &Value) -> bool {
        let post = self
            .http
            .post(&self.hooks[rand::random_range(..self.hooks.len())])
            .json(update);
        let answer = post
            .header("x-telegram-bot-api-secret-token", WEBHOOK_SECRET)
            .send()
            .await;
        answer.is_ok_and(|answer| answer.status() == 200)
    }

    /// Delivers until it is acknowledged, as Telegram does.
    pub async fn deliver(&self, update: &Value) {
        until("an acknowledgement", async || self.offer(update).await).await;
    }

    pub async fn say(&self, text: &str) {
        self.deliver(&self.update(text)).await;
    }

    /// Reads on, up to the first message that is `wanted`.
    pub async fn hear(&mut self, wanted: impl Fn(&str) -> bool) -> String {
        let mut room = self.doubles.room(self.chat).subscribe();
        let find = |room: &Vec<String>| (self.read..room.len()).find(|at| wanted(&room[*at]));
        let _ = tokio::time::timeout(PATIENCE, room.wait_for(|room| find(room).is_some())).await;
        let room = room.borrow();
        let at = find(&room)
            .unwrap_or_else(|| panic!("not among what the bot said: {:#?}", &room[self.read..]));
        self.read = at + 1;
        room[at].clone()
    }

    pub fn all_heard(&self) -> Vec<String> {
        self.doubles.room(self.chat).borrow().clone()
    }

    pub async fn ask(&mut self, mark: &str) {
        self.say(&format!("ask-{mark}")).await;
        self.hear_answer(mark).await;
    }

    pub async fn hear_answer(&mut self, mark: &str) {
        self.hear(|text| text == format!("answer-{mark}")).await;
    }

    /// No service's name may be a part of another's.
    pub async fn park(&mut self, service: &str) {
        self.say(&format!("deploy-{service}")).await;
        self.hear(|text| text.contains(service) && text.ends_with(PROMPT))
            .await;
    }

    /// Says YES, again if asked again, and checks the receipt against what ran.
    pub async fn confirm(&mut self, service: &str) -> Receipt {
        loop {
            self.say("yes").await;
            let told = self.hear(|text| text.contains(service)).await;
            if !told.ends_with(PROMPT) {
                return self.check(service, &told);
            }
        }
    }

    pub fn check(&self, service: &str, receipt: &str) -> Receipt {
        match (receipt.split(':').next(), self.doubles.runs_of(service)) {
            (Some("Done"), 1) => Receipt::Done,
            (Some("Unknown"), 0 | 1) => Receipt::Unknown,
            (_, runs) => panic!("{service} ran {runs} times, and the bot said: {receipt}"),
        }
    }

    pub async fn deploy(&mut self, service: &str) -> Receipt {
        self.park(service).await;
        self.confirm(service).await
    }
}
