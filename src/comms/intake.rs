//! Takes in an event. One that is for the bot is stored, once, before its platform is told that it
//! arrived. Other people's chatter is only passed to the packs, one of which may be watching for
//! it.

use std::time::Duration;

use assent_adapter::{Content, Inbound};
use assent_base::{error::Result, metrics};
use assent_core::{
    delivery::languages,
    delivery::{Conversation, Outgoing, RunningBot},
    jobs::{Offer, Placement},
    say,
    tenancy::Account,
};
use assent_gate::ParsedAnswer;
use assent_store::{Reader, Tx};

use super::{
    addressing::{is_for_the_bot, is_needless_edit},
    answers::reply_in,
    commands::Commands,
    failures::TurnFailure,
    inbox::ReceivedEvent,
    pieces,
    services::Services,
    stop, written,
};

const MINUTE: Duration = Duration::from_mins(1);
/// How many messages may wait their turn in one conversation.
const MAX_QUEUED: u32 = 200;

/// The limit for which a message is skipped. Its sender is told once a minute.
enum OverLimit {
    Rate { is_first: bool },
    Backlog,
}

/// What became of an event that was to be queued.
enum Admission {
    /// Whether its lane had room is known once the transaction has committed.
    Offered(Offer),
    Refused(OverLimit),
}

/// Once this returns `Ok`, the event is on the disk or is of no concern to the bot.
pub async fn receive(
    services: &Services,
    commands: &Commands,
    bot: &RunningBot,
    mut event: Inbound,
) -> Result<()> {
    let arrived_at = services.store.clock().now();
    if is_needless_edit(&event, arrived_at) {
        return Ok(());
    }
    if let Content::Message(message) = &mut event.content {
        written::normalise(commands, message, event.direct);
    }
    let sender = event.sender.as_ref().map(|sender| &sender.id);
    if !event.direct && !matches!(event.content, Content::Press(_)) {
        services
            .gate
            .note_group_message(bot.bot.id, &event.place, sender)
            .await?;
    }
    if matches!(event.content, Content::FromBot(_)) {
        return services.inventory.overhear(bot.bot.id, &event).await;
    }
    // Whoever the platform will not name can be neither linked nor answered for.
    let Some(sender) = sender else {
        return Ok(());
    };
    let conversation = Conversation {
        account: Account {
            bot: bot.bot.id,
            id: sender.clone(),
        },
        place: Some(event.place.clone()),
        direct: event.direct,
    };
    let reply = match &event.content {
        Content::Message(message) => reply_in(message),
        Content::Press(press) => Some(ParsedAnswer::plain(press.verdict, None)),
        Content::Unreadable(_) | Content::Chatter | Content::FromBot(_) | Content::Added => None,
    };
    let stop = reply.as_ref().and_then(|reply| reply.stop);
    let to_stop = match stop {
        Some(_) => stop::actions_to_stop(services, &conversation, &event).await?,
        None => Vec::new(),
    };
    let is_addressed = !to_stop.is_empty()
        || is_for_the_bot(
            services,
            commands,
            bot,
            &conversation,
            &event,
            reply.as_ref(),
        )
        .await?;
    let mut received = ReceivedEvent {
        conversation,
        event,
        arrived_at,
        interrupted: None,
        stopped: Vec::new(),
        later_pieces: Vec::new(),
        last_piece_at: None,
    };
    if !is_addressed && !pieces::continues_a_request(services, commands, &received).await? {
        return services
            .inventory
            .overhear(bot.bot.id, &received.event)
            .await;
    }

    let mut tx = services.store.begin().await?;
    let lane = received.conversation.inbox_lane();
    // Otherwise the lane would look empty while an earlier piece is being committed. A `stop` takes
    // its orgs' locks, which must come before a lane's.
    if stop.is_none() {
        tx.defer_lock(&lane).await?;
    }
    let was_lane_empty = services.queue.is_empty_later(&mut tx, &lane).await?;
    let mut admission = None;
    if mark_as_seen(&mut tx, &received).await? {
        // A `stop` that does something passes every limit, since it ends work that was counted.
        let has_stopped = match stop {
            Some(stop) => {
                stop::apply(services, commands, &mut tx, &mut received, &to_stop, stop).await?
            }
            None => false,
        };
        // Most messages are no piece and find their lane empty, and have nothing to be gathered with.
        let may_gather = pieces::is_piece(&received) || !was_lane_empty()?;
        // A further piece passes every limit too, since its turn was counted.
        let is_taken = has_stopped
            || (may_gather && pieces::gather(services, commands, &mut tx, &received).await?);
        if is_addressed && !is_taken {
            let is_answer = reply.is_some();
            admission = Some(enqueue(services, commands, &mut tx, &received, is_answer).await?);
        }
    } else {
        pieces::replace_preview(services, commands, &mut tx, &received).await?;
    }
    // A repeat commits too: the first copy may be in the same group commit, and not yet safe.
    tx.commit_durably().await?;
    let limit = match admission {
        Some(Admission::Refused(limit)) => limit,
        Some(Admission::Offered(offer)) if !offer.was_taken()? => OverLimit::Backlog,
        Some(Admission::Offered(_)) | None => return Ok(()),
    };
    tell_of_limit(services, bot, &received, limit).await
}

/// Returns whether the event is new. It is not, if another version of its message was seen before.
async fn mark_as_seen(tx: &mut Tx, received: &ReceivedEvent) -> Result<bool> {
    let event = &received.event;
    let is_new_event = insert_seen(tx, received, event.id.as_str()).await?;
    let Some(message) = received.message().filter(|_| is_new_event && !event.direct) else {
        return Ok(is_new_event);
    };
    let Some(id) = &message.id else {
        return Ok(true);
    };
    let key = format!("message:{}:{id}", event.place.room);
    insert_seen(tx, received, &key).await
}

async fn insert_seen(tx: &mut Tx, received: &ReceivedEvent, key: &str) -> Result<bool> {
    let inserted = tx
        .sql(
            "INSERT INTO seen_events (bot_id, event_id, seen_at) VALUES ($1, $2, $3) \
             ON CONFLICT DO NOTHING",
        )
        .bind(received.conversation.account.bot)
        .bind(key)
        .bind(received.arrived_at)
        .run()
        .await?;
    Ok(inserted == 1)
}

/// Offers the event to its lane, unless its sender is over their rate.
async fn enqueue(
    services: &Services,
    commands: &Commands,
    tx: &mut Tx,
    received: &ReceivedEvent,
    is_answer: bool,
) -> Result<Admission> {
    let conversation = &received.conversation;
    let is_freeze = match &received.event.content {
        Content::Message(message) => commands.is_freeze_or_unfreeze(message),
        _ => false,
    };
    let limit = services.limits.turns_per_minute;
    if limit > 0 {
        // These have a count of their own, so that someone who has hit the limit can still say NO.
        let is_urgent = is_answer || is_freeze;
        let Account { bot, id } = &conversation.account;
        let key = format!("turns:{bot}:{is_urgent}:{id}");
        let count = services.limiter.count(&key, MINUTE).await;
        if count > limit {
            let is_first = count == limit + 1;
            return Ok(Admission::Refused(OverLimit::Rate { is_first }));
        }
    }
    let route = if is_freeze {
        conversation.freeze_inbox()
    } else {
        Placement {
            not_before: pieces::held_until(commands, received),
            ..conversation.inbox()
        }
    };
    let offering = services.queue.offer_later(tx, route, received, MAX_QUEUED);
    offering.await.map(Admission::Offered)
}

/// This has a transaction of its own: a turn locks the outbox's lane before the inbox's, and the
/// reverse would deadlock.
async fn tell_of_limit(
    services: &Services,
    bot: &RunningBot,
    received: &ReceivedEvent,
    limit: OverLimit,
) -> Result<()> {
    services.failures.report(TurnFailure::Skipped);
    let to = &received.conversation;
    let (is_first, phrase) = match limit {
        OverLimit::Rate { is_first } => {
            metrics::REFUSED.add([&bot.bot.platform, "rate"]);
            (
                is_first,
                say::chat::too_fast(services.limits.turns_per_minute),
            )
        }
        OverLimit::Backlog => {
            metrics::REFUSED.add([&bot.bot.platform, "queue"]);
            let key = format!("backlog:{}", to.thread());
            let is_first = services.limiter.count(&key, MINUTE).await == 1;
            (is_first, say::chat::too_many_waiting(MAX_QUEUED))
        }
    };
    if !is_first {
        return Ok(());
    }
    let reply_token = received.event.reply_token.as_ref();
    let language = languages::of_reader(&mut &services.store, to).await?;
    let notice = Outgoing::Notice(language.show(phrase));
    let mut tx = services.store.begin().await?;
    services
        .outbox
        .reply(&mut tx, to, reply_token, notice)
        .await?;
    tx.commit().await
}
