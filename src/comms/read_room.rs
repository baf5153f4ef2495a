//! The tool `readRoom`. It takes no room as an argument, so it can read only the one that it is
//! asked in.

use std::{sync::Arc, time::Duration};

use assent_adapter::RoomId;
use assent_agent::quote_as_json;
use assent_base::error::Result;
use assent_core::{
    delivery::{RunningBot, RunningBots},
    say,
};
use assent_gate::{
    Caller, Effect, Output, Owner, Read, Spec, Tool, ToolError, ToolResult, pack::Pack, parse_args,
    typed,
};
use assent_store::Store;
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::names::{self, MemberNames};

const DEFAULT_MESSAGES: u32 = 30;
const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReadRoomArgs {
    /// How many messages. The default is 30.
    #[schemars(range(min = 1, max = 100))]
    limit: Option<u32>,
}

#[derive(Serialize)]
struct LatestMessages {
    /// Oldest first.
    messages: Vec<Value>,
}

/// Reads the group that a call comes from, where its platform allows that.
#[derive(Clone)]
pub struct ReadRoomPack {
    pub store: Store,
    pub running_bots: RunningBots,
}

impl Pack for ReadRoomPack {
    fn built_in_tools(&self) -> Result<Vec<Tool>> {
        let about = "Read the latest messages of this chat room, oldest first.";
        let spec = Spec::of::<ReadRoomArgs>("readRoom", Owner::OPS, about);
        Ok(vec![Tool::new(spec, Effect::Read(Box::new(self.clone())))?])
    }
}

impl ReadRoomPack {
    fn readable_room<'a>(&self, caller: &'a Caller) -> Option<(Arc<RunningBot>, &'a RoomId)> {
        let (bot, room) = caller.mode.group()?;
        let bot = self.running_bots.get(bot)?;
        bot.adapter.reads_rooms().then_some((bot, room))
    }
}

#[async_trait]
impl Read for ReadRoomPack {
    async fn read(&self, caller: &Caller, args: Value, _: &Output) -> ToolResult<Value> {
        let ReadRoomArgs { limit } = parse_args(&args)?;
        let Some((bot, room)) = self.readable_room(caller) else {
            return Err(ToolError::failed(say::threads::no_room_to_read()));
        };
        let reading = bot
            .adapter
            .latest_messages(room, limit.unwrap_or(DEFAULT_MESSAGES));
        let mut quotes = match self.store.clock().timeout(TIMEOUT, reading).await {
            Some(Ok(quotes)) => quotes,
            Some(Err(error)) => {
                return Err(ToolError::failed(say::threads::room_not_read(&error)));
            }
            None => return Err(ToolError::failed(say::threads::room_too_slow())),
        };
        quotes.retain(|quote| !quote.text.trim().is_empty());

        let authors = names::authors(quotes.iter());
        let names = MemberNames::of(&self.store, caller.org(), bot.bot.id, authors).await?;
        let mut messages = Vec::new();
        for mut quote in quotes {
            names.name_in(&mut quote);
            messages.push(quote_as_json(&quote, caller.member.zone()));
        }
        typed::to_json(&LatestMessages { messages })
    }

    /// The bot's own messages are among them, so an address there may be one that a model made up.
    fn is_model_written(&self) -> bool {
        true
    }

    fn works_for(&self, caller: &Caller) -> bool {
        self.readable_room(caller).is_some()
    }
}
