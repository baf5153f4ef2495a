//! Someone in a direct Telegram chat with the built program, who checks what it tells them.

use std::sync::Arc;

use assent_adapter::{AccountId, Place};
use assent_contract::Person;
use serde_json::{Value, json};

use super::{
    process::ServeProcess,
    wait::{TIMEOUT, until},
};
use crate::{
    doubles::{mcp::McpDouble, telegram::TelegramDouble},
    world::QUESTION,
};

pub(super) const WEBHOOK_SECRET: &str = "secret-of-the-fault-tests";

/// A Telegram account, whose messages reach the program as webhooks.
pub struct TelegramUser {
    /// The id of both the account and its direct chat.
    pub chat: i64,
    telegram: TelegramDouble,
    mcp: McpDouble,
    http: reqwest::Client,
    webhook_urls: Vec<String>,
    /// How many of the chat's messages they have read.
    read: usize,
}

/// What a receipt says became of a write.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Receipt {
    Done,
    Unknown,
}

impl TelegramUser {
    pub(super) fn new(telegram: &TelegramDouble, mcp: &McpDouble, http: &reqwest::Client) -> Self {
        Self {
            chat: 1000 + telegram.next_id(),
            telegram: telegram.clone(),
            mcp: mcp.clone(),
            http: http.clone(),
            webhook_urls: Vec::new(),
            read: 0,
        }
    }

    /// From now on each delivery goes to one of these nodes, at random.
    pub fn reach(&mut self, nodes: &[&Arc<ServeProcess>]) {
        self.webhook_urls = nodes
            .iter()
            .map(|node| format!("{}/hooks/telegram", node.url))
            .collect();
    }

    /// Writes a message, without delivering it.
    pub fn update(&self, text: &str) -> Value {
        let from = Person {
            account: AccountId::new(self.chat),
            direct: Place::room(self.chat),
        };
        let fields = json!({ "text": text, "date": jiff::Timestamp::now().as_second() });
        self.telegram.message(&from, &from.direct, fields)
    }

    /// Delivers an update once, and returns whether it was acknowledged.
    pub async fn offer(&self, update: &Value) -> bool {
        let url = &self.webhook_urls[rand::random_range(..self.webhook_urls.len())];
        let request = self.http.post(url).json(update);
        let request = request.header("x-telegram-bot-api-secret-token", WEBHOOK_SECRET);
        let answer = request.send().await;
        answer.is_ok_and(|answer| answer.status() == 200)
    }

    /// Delivers an update until it is acknowledged, as Telegram does.
    pub async fn deliver(&self, update: &Value) {
        until("an acknowledgement", async || self.offer(update).await).await;
    }

    pub async fn say(&self, text: &str) {
        self.deliver(&self.update(text)).await;
    }

    /// Reads on, up to the first message that is `wanted`, and returns that.
    pub async fn hear(&mut self, wanted: impl Fn(&str) -> bool) -> String {
        let mut sent = self.telegram.sent_to(self.chat);
        let find = |sent: &Vec<String>| (self.read..sent.len()).find(|at| wanted(&sent[*at]));
        let _ = tokio::time::timeout(TIMEOUT, sent.wait_for(|sent| find(sent).is_some())).await;
        let sent = sent.borrow();
        let Some(at) = find(&sent) else {
            panic!("not among what the bot said: {:#?}", &sent[self.read..])
        };
        self.read = at + 1;
        sent[at].clone()
    }

    /// The next prompt or receipt for a service. On a slow machine, a run's status may come first.
    pub async fn hear_of(&mut self, service: &str) -> String {
        self.hear(|text| text.contains(service) && !text.starts_with("Running:"))
            .await
    }

    /// Every message that the bot has sent to this chat.
    pub fn all_heard(&self) -> Vec<String> {
        self.telegram.sent_to(self.chat).borrow().clone()
    }

    /// Asks the model a question that `mark` tells from others, and waits for its answer.
    pub async fn ask(&mut self, mark: &str) {
        self.say(&format!("ask-{mark}")).await;
        self.hear_answer(mark).await;
    }

    pub async fn hear_answer(&mut self, mark: &str) {
        self.hear(|text| text == format!("answer-{mark}")).await;
    }

    /// Asks for a deploy, and waits for its prompt. No service's name may be a part of another's.
    pub async fn park(&mut self, service: &str) {
        self.say(&format!("deploy-{service}")).await;
        self.hear(|text| text.contains(service) && text.ends_with(QUESTION))
            .await;
    }

    /// Says YES, again if asked again, and [checks](Self::check) the receipt.
    pub async fn confirm(&mut self, service: &str) -> Receipt {
        loop {
            self.say("yes").await;
            let told = self.hear_of(service).await;
            if !told.ends_with(QUESTION) {
                return self.check(service, &told);
            }
        }
    }

    /// Asserts that a receipt agrees with how often the MCP server deployed the service.
    pub fn check(&self, service: &str, receipt: &str) -> Receipt {
        match (receipt.split(':').next(), self.mcp.runs_of(service)) {
            (Some("Done"), 1) => Receipt::Done,
            (Some("Unknown"), 0 | 1) => Receipt::Unknown,
            (_, runs) => panic!("{service} ran {runs} times, and the bot said: {receipt}"),
        }
    }

    /// Asks for a deploy and confirms it.
    pub async fn deploy(&mut self, service: &str) -> Receipt {
        self.park(service).await;
        self.confirm(service).await
    }
}
