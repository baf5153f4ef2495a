//! What people do in the world's chat, and what the bot says back.

use std::time::Duration;

use assent_adapter::{
    AccountId, Content, EventId, Inbound, Message, MessageId, MessageOrder, Place, Press, Sender,
    Verdict,
};

use super::World;
use crate::doubles::chat::Posted;

/// The last line of every prompt.
pub const QUESTION: &str = "Reply YES to confirm or NO to cancel.";

/// A chat account, and the place where it is writing.
#[derive(Clone)]
pub struct Person {
    pub account: AccountId,
    pub place: Place,
}

impl Person {
    /// An account in its direct chat with the bot. It is nobody's until it says a connect code.
    pub fn stranger(name: &str) -> Self {
        Self {
            account: AccountId::new(name),
            place: Place::room(name),
        }
    }

    /// The same account, in a group.
    pub fn in_room(&self, room: &str) -> Self {
        Self {
            account: self.account.clone(),
            place: Place::room(room),
        }
    }
}

impl World {
    /// A message that is written now, to be delivered whenever the test likes.
    pub fn write(&self, person: &Person, text: &str, change: impl FnOnce(&mut Message)) -> Inbound {
        let order = self.chat.next();
        let mut message = Message {
            id: Some(MessageId::new(order)),
            order: Some(MessageOrder(order)),
            text: text.into(),
            ..Message::default()
        };
        change(&mut message);
        self.event(person, Content::Message(message))
    }

    /// A press of a prompt's button, to be delivered whenever the test likes.
    pub fn tap(&self, person: &Person, prompt: &Posted, verdict: Verdict) -> Inbound {
        let press = Press {
            verdict,
            action: prompt.buttons.clone(),
            prompt: Some(MessageId::new(prompt.order)),
        };
        self.event(person, Content::Press(press))
    }

    /// An event with a new id, which is not delivered yet.
    pub fn event(&self, person: &Person, content: Content) -> Inbound {
        let sender = Sender {
            id: person.account.clone(),
            name: None,
        };
        Inbound {
            id: EventId::new(self.chat.next()),
            place: person.place.clone(),
            direct: person.place.room.as_str() == person.account.as_str(),
            sender: Some(sender),
            reply_token: None,
            content,
        }
    }

    /// Delivers an event. Returns all that the bot then says in that place, with a blank line
    /// between its messages.
    pub async fn send(&self, event: Inbound) -> String {
        let from = self.chat.next();
        let place = event.place.clone();
        self.chat.deliver(event).await;
        self.settle().await;
        let answers: Vec<_> = self
            .posted(&place)
            .into_iter()
            .filter(|posted| posted.order > from)
            .map(|posted| posted.text)
            .collect();
        answers.join("\n\n")
    }

    pub async fn say(&self, person: &Person, text: &str) -> String {
        self.send(self.write(person, text, |_| {})).await
    }

    /// Says something that mentions the bot.
    pub async fn mention(&self, person: &Person, text: &str) -> String {
        self.send(self.write(person, text, |message| message.mentioned = true))
            .await
    }

    pub async fn press(&self, person: &Person, prompt: &Posted, verdict: Verdict) -> String {
        self.send(self.tap(person, prompt, verdict)).await
    }

    /// The bot's messages in a place, oldest first.
    pub fn posted(&self, place: &Place) -> Vec<Posted> {
        let chat = self.chat.state();
        let here = chat.posted.iter().filter(|posted| posted.place == *place);
        here.cloned().collect()
    }

    /// The bot's latest message where this person is.
    pub fn last(&self, person: &Person) -> Posted {
        self.posted(&person.place).pop().unwrap()
    }

    /// A message as it reads now, after any edits.
    pub fn reread(&self, posted: &Posted) -> Posted {
        self.posted(&posted.place)
            .into_iter()
            .find(|now| now.order == posted.order)
            .unwrap()
    }

    /// Waits for a message with these words, where the program cannot settle first.
    pub async fn hears(&self, person: &Person, words: &str) -> String {
        let heard = async {
            loop {
                for posted in self.posted(&person.place) {
                    if posted.text.contains(words) {
                        return posted.text;
                    }
                }
                tokio::task::yield_now().await;
            }
        };
        tokio::time::timeout(Duration::from_mins(1), heard)
            .await
            .unwrap_or_else(|_| panic!("nobody said {words}"))
    }
}

/// Asserts that a text holds each of these pieces, in this order.
#[track_caller]
pub fn assert_says(text: &str, pieces: &[&str]) {
    let mut rest = text;
    for piece in pieces {
        let Some((_, after)) = rest.split_once(piece) else {
            panic!("expected {pieces:?} in:\n{text}")
        };
        rest = after;
    }
}
