//! Runs a command, and ends the turn with what it came to.

use assent_adapter::{Attachment, Mention, Message};
use assent_agent::Input;
use assent_base::{
    error::{Error, Result},
    text::clip,
};
use assent_core::{
    delivery::Outgoing,
    files::{File, FileId},
    jobs::Lease,
    say,
    tenancy::Role,
};
use assent_gate::{
    Call, Called, Caller,
    pack::{Chat, CommandContext, CommandResponse},
};
use async_trait::async_trait;
use serde_json::Value;

use super::{
    context::{BuiltInContext, refusal_text},
    registry::{Commands, Handler, Registered, TypedCommand},
    results, room_limits,
    tools::{self, TeamCommand},
};
use crate::comms::{
    ask_agent, attachments,
    turn::{ChatTurn, PlannedBy},
};

const MAX_NAME_CHARS: usize = 40;

pub async fn run(
    turn: &ChatTurn<'_>,
    caller: &Caller,
    commands: &Commands,
    typed: TypedCommand<'_>,
    message: &Message,
    lease: &mut Lease,
) -> Result<()> {
    let chat = CommandChat {
        turn,
        caller,
        attachments: &message.attachments,
        mentions: &message.mentions,
    };
    let response = respond(&chat, commands, typed).await;
    finish(turn, caller, response, lease).await
}

pub async fn run_team_command(
    turn: &ChatTurn<'_>,
    caller: &Caller,
    command: TeamCommand,
    lease: &mut Lease,
) -> Result<()> {
    let response = match command {
        TeamCommand::Call { tool, arguments } => tools::call(turn, caller, &tool, &arguments).await,
        TeamCommand::Misspelt { typed, meant } => Err(Error::not_found(
            turn.text(say::usage::did_you_mean(&typed, &meant)),
        )),
    };
    finish(turn, caller, response, lease).await
}

async fn finish(
    turn: &ChatTurn<'_>,
    caller: &Caller,
    response: Result<CommandResponse>,
    lease: &mut Lease,
) -> Result<()> {
    let response = match response {
        Ok(response) => response,
        Err(refusal) if refusal.is_refusal() => {
            return turn.refuse(refusal_text(turn, refusal), lease).await;
        }
        Err(error) => return Err(error),
    };
    match response {
        CommandResponse::Say(text) => turn.say_text(text, lease).await,
        CommandResponse::SayWithFiles(text, files) => show(turn, caller, text, &files, lease).await,
        CommandResponse::Send(message) => {
            let tx = turn.services.store.begin().await?;
            turn.end(tx, Some(message), None, lease).await
        }
        CommandResponse::Commit(tx, text) => {
            turn.end(tx, Some(Outgoing::Notice(text)), None, lease)
                .await
        }
        CommandResponse::Call(calls) => call(turn, caller, calls, lease).await,
        CommandResponse::AskAgent(text) => {
            Box::pin(ask_agent::ask(
                turn,
                caller,
                Input::text(text).into(),
                lease,
            ))
            .await
        }
    }
}

/// Checks that this person may use the command here, and calls its handler.
async fn respond(
    chat: &CommandChat<'_>,
    commands: &Commands,
    typed: TypedCommand<'_>,
) -> Result<CommandResponse> {
    let CommandChat { turn, caller, .. } = *chat;
    let Some(Registered { info, handler }) = commands.find(&typed.name) else {
        let unknown = say::commands::unknown_command(&clip(&typed.name, MAX_NAME_CHARS));
        return Err(Error::not_found(turn.text(unknown)));
    };
    let context = CommandContext {
        store: &turn.services.store,
        caller,
        locale: turn.locale(),
        name: info.name,
        usage: info.usage,
        rest: typed.rest,
        chat,
    };
    if info.who.is_admins_only() && caller.member.role != Role::Admin {
        return Err(context.refuse(say::commands::admins_only(info.name)));
    }
    if info.who.is_private_only() && !turn.conversation.direct {
        return Err(context.refuse(say::commands::direct_chat_only(info.name)));
    }
    if let Some(refusal) = room_limits::refusal(turn.services, caller, &info).await? {
        return Err(context.refuse(refusal));
    }
    match handler {
        Handler::OfPack(command) => (command.run)(&context).await,
        Handler::BuiltIn(command) => {
            let context = BuiltInContext {
                common: &context,
                turn,
                mentions: chat.mentions,
                all_commands: commands.listed(),
            };
            (command.run)(&context).await
        }
    }
}

/// Shows the result of a read, or parks writes as one plan.
async fn call(
    turn: &ChatTurn<'_>,
    caller: &Caller,
    calls: Vec<Call>,
    lease: &mut Lease,
) -> Result<()> {
    let mut steps = Vec::new();
    for call in calls {
        let gate = &turn.services.gate;
        match gate.call(caller, &call.tool, call.args.clone()).await {
            Ok(Called::Write(step)) => steps.push(step),
            Ok(Called::Read(result)) => {
                return Box::pin(results::show(turn, caller, &call, result, lease)).await;
            }
            Err(failure) if failure.output.is_some() => {
                return Box::pin(results::show_failure(turn, caller, &call, failure, lease)).await;
            }
            Err(refusal) => return turn.refuse(refusal_text(turn, refusal), lease).await,
        }
    }
    let Some(parking) = turn
        .ready_to_park(caller, steps, PlannedBy::Command, lease)
        .await?
    else {
        return Ok(());
    };
    let tx = turn.services.store.begin().await?;
    turn.end(tx, None, Some(parking), lease).await
}

async fn show(
    turn: &ChatTurn<'_>,
    caller: &Caller,
    text: String,
    files: &[FileId],
    lease: &mut Lease,
) -> Result<()> {
    let mut tx = turn.services.store.begin().await?;
    attachments::send(turn, &mut tx, caller, files).await?;
    turn.end(tx, Some(Outgoing::Notice(text)), None, lease)
        .await
}

/// The turn, as a command sees it.
struct CommandChat<'a> {
    turn: &'a ChatTurn<'a>,
    caller: &'a Caller,
    attachments: &'a [Attachment],
    mentions: &'a [Mention],
}

#[async_trait]
impl Chat for CommandChat<'_> {
    async fn read(&self, tool: &str, args: Value) -> Result<Value> {
        match self.turn.services.gate.call(self.caller, tool, args).await {
            Ok(Called::Read(result)) => Ok(result),
            Ok(Called::Write(_)) => Err(Error::invalid(format!("{tool} is a write"))),
            Err(refusal) => Err(Error::invalid(refusal)),
        }
    }

    async fn receive_files(&self) -> Result<Vec<File>> {
        let received = attachments::receive(self.turn, self.caller, self.attachments).await?;
        if !received.notices.is_empty() {
            return Err(Error::invalid(received.notices.join(" ")));
        }
        Ok(received.stored.into_iter().map(|it| it.file).collect())
    }
}
