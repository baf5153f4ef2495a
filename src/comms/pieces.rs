//! Gathers into one turn what a client sends as several messages: an album, a long paste, or a
//! forward with its comment.
//!
//! A message that its adapter marks as a [`Piece`] is queued to start a moment later. One that
//! belongs with the newest job of its conversation is added to that job, which starts again if it
//! was running. So the pieces are as durable as any message, any node may take each of them, and a
//! message that is no piece never waits.

use std::time::Duration;

use assent_adapter::{Content, Message, Piece, Quote, Verdict};
use assent_base::error::Result;
use assent_core::jobs::Queued;
use assent_store::{Reader, Tx};
use jiff::Timestamp;

use super::{
    answers::reply_in, commands::Commands, inbox::ReceivedEvent, services::Services, written,
};

/// How long after one piece the next may come.
const GAP: Duration = Duration::from_secs(1);
/// The same for an album that is known to lack files, which may still be uploading.
const UPLOAD_GAP: Duration = Duration::from_secs(5);
/// Further pieces start another turn.
const MAX_PIECES: usize = 20;

/// Whether its adapter has marked the event's message as a part of something longer.
pub fn is_piece(received: &ReceivedEvent) -> bool {
    received.message().is_some_and(|it| it.piece.is_some())
}

/// Until when an event's turn waits for further pieces. An answer and `/freeze` do not.
pub fn held_until(commands: &Commands, received: &ReceivedEvent) -> Option<Timestamp> {
    let count = received.messages().count();
    let newest = received.messages().last()?;
    // The whole of a preview may have a file, and words that come with one are no YES.
    let is_yes = reply_in(newest).is_some_and(|answer| answer.verdict == Verdict::Yes);
    let may_not_be_yes = is_yes && is_preview(newest);
    if (is_urgent(commands, newest) && !may_not_be_yes) || count >= MAX_PIECES {
        return None;
    }
    let wait = match newest.piece.as_ref()? {
        Piece::Album {
            total: Some(total), ..
        } if count >= *total as usize => return None,
        Piece::Album { total: Some(_), .. } => UPLOAD_GAP,
        _ => GAP,
    };
    Some(received.newest_arrived_at() + wait)
}

/// Whether an event belongs with the newest of its conversation. In a group, only one piece may
/// mention the bot.
pub async fn continues_a_request(
    services: &Services,
    commands: &Commands,
    new: &ReceivedEvent,
) -> Result<bool> {
    let newest = newest_job(services, &mut &services.store, new).await?;
    Ok(newest.is_some_and(|queued| belongs_with(commands, &queued.job, new)))
}

/// Adds a new event to the job that it belongs with, and returns whether there was one. If not, the
/// job before it stops waiting for pieces.
pub async fn gather(
    services: &Services,
    commands: &Commands,
    tx: &mut Tx,
    new: &ReceivedEvent,
) -> Result<bool> {
    let Some(Queued { position, mut job }) = lock_newest_job(services, tx, new).await? else {
        return Ok(false);
    };
    let lane = new.conversation.inbox_lane();
    if belongs_with(commands, &job, new) {
        job.later_pieces.extend(new.messages().cloned());
        job.last_piece_at = Some(new.arrived_at);
        let due_at = held_until(commands, &job).unwrap_or(new.arrived_at);
        services
            .queue
            .replace(tx, &lane, position, &job, due_at)
            .await?;
        return Ok(true);
    }
    if is_held(commands, &job, tx.now()) {
        services.queue.preempt(tx, &lane, position, &job).await?;
    }
    Ok(false)
}

/// Puts a repeated event in place of its [preview](Piece::Preview), if that still waits or lacks
/// files.
pub async fn replace_preview(
    services: &Services,
    commands: &Commands,
    tx: &mut Tx,
    repeat: &ReceivedEvent,
) -> Result<()> {
    let Some(whole) = repeat
        .message()
        .filter(|it| !is_preview(it) && it.edit.is_none())
    else {
        return Ok(());
    };
    let lane = repeat.conversation.inbox_lane();
    for Queued { position, mut job } in services.queue.list::<ReceivedEvent>(tx, &lane).await? {
        let Some(preview) = job.message().filter(|it| is_preview(it)) else {
            continue;
        };
        let lacks_files = preview.attachments.len() < whole.attachments.len();
        if job.event.id == repeat.event.id && (lacks_files || is_held(commands, &job, tx.now())) {
            job.event.content = Content::Message(whole.clone());
            let due_at = held_until(commands, &job).unwrap_or(repeat.arrived_at);
            return services
                .queue
                .replace(tx, &lane, position, &job, due_at)
                .await;
        }
    }
    Ok(())
}

/// The one message that a job's pieces make, or `None` if it has only its first. Each forward
/// becomes a quote.
pub fn join(commands: &Commands, received: &ReceivedEvent) -> Option<Message> {
    if received.later_pieces.is_empty() {
        return None;
    }
    let mut pieces: Vec<_> = received.messages().cloned().collect();
    // Webhooks can overtake each other.
    pieces.sort_by_key(|piece| match piece.piece {
        Some(Piece::Album { index, .. }) => (index, piece.order),
        _ => (None, piece.order),
    });
    let mut whole = Message::default();
    let mut separator = "";
    for piece in pieces {
        whole.mentioned |= piece.mentioned;
        if is_forward(&piece) {
            whole.quoted.push(as_quote(piece));
            continue;
        }
        if !piece.text.is_empty() {
            whole.text.extend([separator, &piece.text]);
            let is_cut = piece.piece == Some(Piece::Paste { is_full: true });
            separator = if is_cut { "" } else { "\n" };
        }
        whole.id = whole.id.or(piece.id);
        whole.order = whole.order.or(piece.order);
        whole.reply_to = whole.reply_to.or(piece.reply_to);
        whole.secondhand |= piece.secondhand;
        whole.attachments.extend(piece.attachments);
        whole.quoted.extend(piece.quoted);
        whole.mentions.extend(piece.mentions);
    }
    written::normalise(commands, &mut whole, received.event.direct);
    Some(whole)
}

fn as_quote(forward: Message) -> Quote {
    // An adapter gives the forwarded words either as the text, or as a quote that has no id.
    let mut quote = forward
        .reply_to
        .filter(|quote| quote.id.is_none())
        .unwrap_or_default();
    if !forward.text.is_empty() {
        quote.text = forward.text;
    }
    quote.attachments.extend(forward.attachments);
    quote
}

fn belongs_with(commands: &Commands, queued: &ReceivedEvent, new: &ReceivedEvent) -> bool {
    let earlier: Vec<_> = queued.messages().collect();
    let (Some(first), Some(previous), Some(next)) =
        (earlier.first(), earlier.last(), new.message())
    else {
        return false;
    };
    let stands_alone = |message: &Message| is_urgent(commands, message) || message.edit.is_some();
    if earlier.len() >= MAX_PIECES || stands_alone(first) || stands_alone(next) {
        return false;
    }
    if let Some(album) = album_of(next) {
        return album_of(first) == Some(album);
    }
    if new.arrived_at > queued.newest_arrived_at() + GAP {
        return false;
    }
    let is_comment =
        |message: &Message| is_only_words(message) && !commands.is_known(&message.text);
    if is_forward(next) {
        return earlier.iter().all(|it| is_forward(it) || is_comment(it));
    }
    let comments_on_forwards = is_comment(next) && earlier.iter().all(|it| is_forward(it));
    let continues_paste = is_paste(previous) && is_comment(next);
    let was_overtaken = is_paste(next) && is_comment(previous) && next.order < previous.order;
    comments_on_forwards || continues_paste || was_overtaken
}

fn is_urgent(commands: &Commands, message: &Message) -> bool {
    reply_in(message).is_some() || commands.is_freeze_or_unfreeze(message)
}

fn is_held(commands: &Commands, job: &ReceivedEvent, now: Timestamp) -> bool {
    held_until(commands, job).is_some_and(|until| now < until)
}

fn album_of(message: &Message) -> Option<&str> {
    match &message.piece {
        Some(Piece::Album { id, .. }) => Some(id),
        _ => None,
    }
}

fn is_forward(message: &Message) -> bool {
    message.piece == Some(Piece::Forward)
}

fn is_paste(message: &Message) -> bool {
    matches!(message.piece, Some(Piece::Paste { .. }))
}

fn is_preview(message: &Message) -> bool {
    message.piece == Some(Piece::Preview)
}

fn is_only_words(message: &Message) -> bool {
    message.attachments.is_empty() && !is_forward(message)
}

async fn newest_job(
    services: &Services,
    db: &mut impl Reader,
    new: &ReceivedEvent,
) -> Result<Option<Queued<ReceivedEvent>>> {
    services
        .queue
        .last(db, &new.conversation.inbox_lane())
        .await
}

/// The job can neither end nor gain a piece on another node until `tx` ends.
async fn lock_newest_job(
    services: &Services,
    tx: &mut Tx,
    new: &ReceivedEvent,
) -> Result<Option<Queued<ReceivedEvent>>> {
    tx.defer_lock(&new.conversation.inbox_lane()).await?;
    newest_job(services, tx, new).await
}
