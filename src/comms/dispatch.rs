//! Sorts a stored event: a connect code, a stranger, a YES or NO, a command, or something for the
//! agent.

use assent_adapter::{Content, Message};
use assent_base::error::Result;
use assent_core::{
    delivery::{Outgoing, languages},
    jobs::Lease,
    say,
    tenancy::{Member, identity},
};

use super::{
    addressing::is_said_to_the_bot,
    answers, ask_agent,
    commands::{self, Commands},
    connect,
    failures::TurnFailure,
    hints,
    inbox::ReceivedEvent,
    newcomers, pieces,
    services::Services,
    stop, team_commands,
    turn::ChatTurn,
};

/// Handles one event. Each branch is boxed, so that a turn that waits on its model holds no memory
/// for the other branches.
pub async fn handle(
    services: &Services,
    commands: &Commands,
    received: &ReceivedEvent,
    lease: &mut Lease,
) -> Result<()> {
    let event = &received.event;
    let mut turn =
        ChatTurn::begin(services, &received.conversation, event.reply_token.as_ref()).await?;
    let joined = pieces::join(commands, received);
    if let Some(message) = joined.as_ref().or(received.message())
        && Box::pin(connect::try_code(&turn, event, message, lease)).await?
    {
        return Ok(());
    }
    if turn.identity.speaker().is_none() && Box::pin(newcomers::admit(&turn, event)).await? {
        let again = ChatTurn::begin(services, turn.conversation, turn.reply_token);
        turn = Box::pin(again).await?;
    }
    if turn.identity.members.is_empty() {
        return Box::pin(answer_newcomer(&turn, commands, received, lease)).await;
    }
    if received.interrupted.is_some() || !received.stopped.is_empty() {
        stop::end_standing_yes(&turn).await?;
        return Box::pin(stop::finish(&turn, received, lease)).await;
    }
    match &event.content {
        Content::Message(first) => {
            let message = joined.as_ref().unwrap_or(first);
            turn.words = (!message.secondhand).then(|| message.text.clone());
            handle_message(&turn, commands, received, message, lease).await
        }
        Content::Press(press) => answers::pressed(&turn, press, received.arrived_at, lease).await,
        Content::Unreadable(why) => turn.say_text(why_unreadable(&turn, why), lease).await,
        Content::Added => hints::say_metered(&turn, say::chat::welcome_back(), lease).await,
        Content::Chatter | Content::FromBot(_) => Ok(()),
    }
}

async fn handle_message(
    turn: &ChatTurn<'_>,
    commands: &Commands,
    received: &ReceivedEvent,
    message: &Message,
    lease: &mut Lease,
) -> Result<()> {
    // An answer is never gathered with other messages, so nothing gathered may pass for one.
    if let Some(reply) = answers::reply_in(message).filter(|_| received.later_pieces.is_empty()) {
        let is_stop = reply.stop.is_some();
        let ended_standing_yes = is_stop && stop::end_standing_yes(turn).await?;
        if answers::typed(turn, reply, message, received.arrived_at, lease).await? {
            return Ok(());
        }
        if ended_standing_yes {
            return turn.say(say::gate_cards::standing_ended(), lease).await;
        }
        if is_stop {
            return stop::stopped_nothing(turn, lease).await;
        }
    }
    let Some(member) = turn.identity.speaker() else {
        return Box::pin(answer_newcomer(turn, commands, received, lease)).await;
    };
    if turn.identity.last_spoken != Some(member.org.id) {
        Box::pin(enter_org(turn, member)).await?;
    }
    let gate = &turn.services.gate;
    gate.end_standing_of_others(turn.conversation).await?;
    let caller = turn.caller(member);
    let is_to_the_bot = is_said_to_the_bot(&received.event);
    let of_team =
        team_commands::in_message(turn.services, commands, &caller, message, is_to_the_bot);
    if let Some(command) = Box::pin(of_team).await? {
        return Box::pin(commands::run_team_command(turn, &caller, command, lease)).await;
    }
    match commands.in_message(message) {
        Some(typed) => {
            Box::pin(commands::run(
                turn, &caller, commands, typed, message, lease,
            ))
            .await
        }
        None => {
            Box::pin(ask_agent::message(
                turn,
                &caller,
                &received.event,
                message,
                lease,
            ))
            .await
        }
    }
}

/// An adapter knows no language, so its English words are looked up in the catalogue.
fn why_unreadable(turn: &ChatTurn<'_>, english: &str) -> String {
    let known = [
        say::chat::only_text_and_files(),
        say::chat::undecryptable(),
        say::chat::replied_to_not_fetched(),
    ];
    let found = known.into_iter().find(|it| it.to_string() == english);
    found.map_or_else(|| english.to_owned(), |phrase| turn.text(phrase))
}

async fn answer_newcomer(
    turn: &ChatTurn<'_>,
    commands: &Commands,
    received: &ReceivedEvent,
    lease: &mut Lease,
) -> Result<()> {
    let typed = received.message().and_then(|it| commands.in_message(it));
    let command = typed.as_ref().map(|typed| typed.name.as_str());
    newcomers::answer(turn, &received.event, command, lease).await
}

/// Makes the speaker's org this room's for them, and says so if it had another.
async fn enter_org(turn: &ChatTurn<'_>, speaker: &Member) -> Result<()> {
    let here = turn.conversation;
    let mut tx = turn.services.store.begin().await?;
    identity::choose(&mut tx, &here.account, here.group(), speaker.org.id).await?;
    if turn.identity.last_spoken.is_some() {
        let notice = Outgoing::Notice(turn.text(say::chat::org_changed(&speaker.org.name)));
        turn.services.outbox.send(&mut tx, here, notice).await?;
    }
    tx.commit().await
}

/// Tells the sender of an event whose turn keeps failing.
pub async fn give_up(
    services: &Services,
    received: &ReceivedEvent,
    lease: &mut Lease,
) -> Result<()> {
    services.failures.report(TurnFailure::SetAside);
    // What kept failing may be this very look-up.
    let language = languages::of_reader(&mut &services.store, &received.conversation).await;
    let receipt = Outgoing::Receipt(language.unwrap_or_default().show(say::chat::gave_up()));
    let mut tx = services.store.begin().await?;
    services
        .outbox
        .send(&mut tx, &received.conversation, receipt)
        .await?;
    lease.finish(tx).await
}
