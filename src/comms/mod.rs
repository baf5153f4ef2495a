//! One chat turn: who is this, is it a YES or a NO, is it a command, and otherwise what does the
//! agent say.
//!
//! - [`intake`] stores an event before its platform is told that it arrived.
//! - [`written`] reads a text as its writer saw it, and [`pieces`] gathers what a client sends as
//!   several messages.
//! - [`dispatch`] handles stored events, one at a time for each conversation.
//! - All that a turn does commits in one transaction with the end of its job. If a node dies during
//!   a turn, another node runs that turn again from its start, with nothing done.
//! - [`answers`] hands a YES or NO to the gate, which alone judges whether it counts.

mod addressing;
mod answers;
mod ask_agent;
mod attachments;
mod commands;
mod connect;
mod deactivation;
mod dispatch;
mod failures;
mod hints;
mod inbox;
mod intake;
mod moved_room;
mod names;
mod newcomers;
mod pieces;
mod quotes;
mod read_room;
mod reserved_names;
mod services;
mod stop;
mod team_commands;
mod turn;
mod written;

use std::sync::Arc;

use assent_adapter::{Inbound, RoomId};
use assent_base::error::Result;
use assent_core::{
    delivery::{Intake, RunningBot},
    jobs::{Lease, Runner, Worker},
    tenancy::{Account, BotId},
};
use assent_gate::Resume;
use assent_store::Tx;
use async_trait::async_trait;
pub use commands::Commands;
pub use failures::{TurnFailure, TurnFailures};
use inbox::ReceivedEvent;
pub use inbox::skip_queued_messages;
pub use read_room::ReadRoomPack;
pub use reserved_names::reserved_names;
pub use services::Services;

/// Takes in the bots' events, and handles them. It is cheap to clone.
#[derive(Clone)]
pub struct Comms {
    services: Arc<Services>,
    commands: Arc<Commands>,
}

impl Comms {
    pub fn new(services: Services) -> Self {
        Self {
            commands: Arc::new(Commands::new(&services.inventory)),
            services: Arc::new(services),
        }
    }

    pub fn failures(&self) -> TurnFailures {
        self.services.failures.clone()
    }

    /// The commands, for the platforms' menus.
    pub fn menu(&self) -> Vec<assent_adapter::MenuCommand> {
        self.commands.menu()
    }

    /// Lets this node take turns.
    pub fn register(&self, runner: &mut Runner) {
        runner.register::<ReceivedEvent>(self.clone());
        runner.register::<Resume>(self.clone());
    }
}

#[async_trait]
impl Intake for Comms {
    async fn receive(&self, from: &RunningBot, event: Inbound) -> Result<()> {
        intake::receive(&self.services, &self.commands, from, event).await
    }

    fn is_answer(&self, text: &str) -> bool {
        let mut message = assent_adapter::Message {
            text: text.to_owned(),
            mentioned: true,
            ..Default::default()
        };
        written::normalise(&self.commands, &mut message, false);
        answers::reply_in(&message).is_some()
    }

    async fn account_deactivated(&self, on: &RunningBot, account: &Account) -> Result<()> {
        deactivation::unlink(&self.services, &on.bot, account).await
    }

    async fn move_room(&self, tx: &mut Tx, bot: BotId, from: &RoomId, to: &RoomId) -> Result<()> {
        moved_room::move_conversations(tx, bot, from, to).await?;
        self.services.inventory.move_room(tx, bot, from, to).await
    }
}

#[async_trait]
impl Worker<ReceivedEvent> for Comms {
    async fn work(&self, received: ReceivedEvent, lease: &mut Lease) -> Result<()> {
        dispatch::handle(&self.services, &self.commands, &received, lease).await
    }

    async fn give_up(&self, received: ReceivedEvent, lease: &mut Lease) -> Result<()> {
        dispatch::give_up(&self.services, &received, lease).await
    }
}

#[async_trait]
impl Worker<Resume> for Comms {
    async fn work(&self, resume: Resume, lease: &mut Lease) -> Result<()> {
        ask_agent::resume(&self.services, resume, lease).await
    }

    /// The person has their receipt, and is owed nothing more.
    async fn give_up(&self, _: Resume, _: &mut Lease) -> Result<()> {
        self.services.failures.report(TurnFailure::NotResumed);
        Ok(())
    }
}
