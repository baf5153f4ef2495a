//! How far the bot has got, so that a new connection or process can go on from there.
//!
//! It is saved at each heartbeat, not at each event. Going on from an older point only repeats
//! events, and the host knows those by their ids.

use std::sync::Arc;

use assent_adapter::{Host, Result};
use serde::{Deserialize, Serialize};
use serenity::all::{ChannelId, MessageId};
use tokio::sync::{Mutex, MutexGuard};

pub const KEY: &str = "progress";
/// Discord will not list a bot's direct chats, so the latest are kept here.
const MAX_DIRECT_CHATS: usize = 200;

/// A bot's [`State`], which is stored with the host.
pub struct Progress {
    host: Arc<dyn Host>,
    state: Mutex<State>,
    /// The JSON that was last stored, so that an unchanged state is not stored again.
    saved: Mutex<String>,
}

/// Where the bot is in Discord's stream of events.
#[derive(Default, Serialize, Deserialize)]
pub struct State {
    /// The bot and API that all this is true of.
    owner: String,
    pub session: Option<Session>,
    /// The session has the message-content intent.
    reads_content: bool,
    /// The latest message that is stored, or else the moment of the first connection.
    pub cursor: Option<MessageId>,
    /// A session was lost, and what came after the cursor has yet to be fetched.
    pub behind: bool,
    /// Oldest first.
    pub direct_chats: Vec<ChannelId>,
}

/// What Discord needs in order to resume a session.
#[derive(Clone, Serialize, Deserialize)]
pub struct Session {
    pub id: String,
    pub url: String,
    /// The sequence number of the last event that was stored.
    pub sequence: u64,
}

impl State {
    /// The session to resume. Its intents cannot change, so it is given up when others are wanted.
    pub fn resumable_session(&mut self, reads_content: bool) -> Option<Session> {
        if std::mem::replace(&mut self.reads_content, reads_content) != reads_content {
            self.session = None;
        }
        self.session.clone()
    }

    /// `now` is where the bot's first session starts: what was said before it existed is not for
    /// it.
    pub fn begin(&mut self, session: Session, now: MessageId) {
        self.session = Some(session);
        self.behind = self.cursor.is_some();
        self.cursor.get_or_insert(now);
    }

    pub fn advance_sequence(&mut self, sequence: Option<u64>) {
        if let (Some(session), Some(sequence)) = (&mut self.session, sequence) {
            session.sequence = sequence;
        }
    }

    pub fn advance_cursor(&mut self, message: MessageId) {
        self.cursor = self.cursor.max(Some(message));
    }
}

impl Progress {
    /// Loads the stored state. If it belongs to another `owner`, the bot starts afresh.
    pub async fn recall(host: Arc<dyn Host>, owner: String) -> Result<Self> {
        let saved = host.recall(KEY).await?.unwrap_or_default();
        let state = serde_json::from_str::<State>(&saved)
            .ok()
            .filter(|state| state.owner == owner);
        let state = state.unwrap_or(State {
            owner,
            ..State::default()
        });
        Ok(Self {
            host,
            state: state.into(),
            saved: saved.into(),
        })
    }

    pub async fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().await
    }

    pub async fn save(&self) -> Result<()> {
        let mut saved = self.saved.lock().await;
        let current = serde_json::to_string(&*self.state().await).expect("plain data");
        if current != *saved {
            self.host.remember(KEY, &current).await?;
            *saved = current;
        }
        Ok(())
    }

    /// A new chat is saved at once, as nothing else would lead back to it.
    pub async fn note_direct_chat(&self, channel: ChannelId) -> Result<()> {
        let is_new = {
            let chats = &mut self.state().await.direct_chats;
            let known = chats.iter().position(|chat| *chat == channel);
            if let Some(oldest_or_same) = known.or((chats.len() >= MAX_DIRECT_CHATS).then_some(0)) {
                chats.remove(oldest_or_same);
            }
            chats.push(channel);
            known.is_none()
        };
        if is_new { self.save().await } else { Ok(()) }
    }
}
