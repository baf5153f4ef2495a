//! Other people's messages that a request is about, and their files.

use std::time::Duration;

use assent_adapter::{Attachment, Inbound, Message, Quote};
use assent_agent::history;
use assent_base::error::Result;
use assent_core::say;
use assent_gate::Caller;

use super::{
    attachments::{self, MAX_FILES, ReceivedFiles},
    names::{self, MemberNames},
    turn::ChatTurn,
};

/// The turn goes on without the thread so far, or without names, if the platform is slower than
/// this to give them.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(5);
/// How many files one turn takes from messages that are merely in its thread.
const MAX_THREAD_FILES: usize = 5;

/// What a message quotes, oldest first.
pub struct Quoted {
    pub thread: Vec<Quote>,
    /// What it replies to or forwards.
    pub pointed_at: Vec<Quote>,
}

/// The thread so far, and the messages that this one replies to or forwards.
pub async fn around(turn: &ChatTurn<'_>, event: &Inbound, message: &Message) -> Quoted {
    let mut thread = thread_so_far(turn, event).await;
    let mut pointed_at = Vec::new();
    if let Some(quote) = &message.reply_to {
        let is_same = |known: &Quote| match &quote.id {
            Some(_) => known.id == quote.id,
            None => known.text == quote.text && known.attachments == quote.attachments,
        };
        // The copy that was fetched may say more than the one that came with the message.
        pointed_at.push(match thread.iter().position(is_same) {
            Some(at) => thread.remove(at),
            None => quote.clone(),
        });
    }
    pointed_at.extend_from_slice(&message.quoted);
    Quoted { thread, pointed_at }
}

async fn thread_so_far(turn: &ChatTurn<'_>, event: &Inbound) -> Vec<Quote> {
    let clock = turn.services.store.clock();
    match clock
        .timeout(LOOKUP_TIMEOUT, turn.bot.adapter.context(event))
        .await
    {
        Some(Ok(quotes)) => quotes,
        Some(Err(error)) => {
            tracing::warn!(%error, "could not read a thread");
            Vec::new()
        }
        None => Vec::new(),
    }
}

/// Puts names in place of accounts in the quotes, and returns the message's own text with the same.
pub async fn with_names(
    turn: &ChatTurn<'_>,
    caller: &Caller,
    message: &Message,
    quoted: &mut Quoted,
) -> Result<String> {
    let store = &turn.services.store;
    let mut accounts: Vec<_> = message.mentions.iter().flat_map(|it| &it.id).collect();
    accounts.extend(names::authors(
        quoted.pointed_at.iter().chain(&quoted.thread),
    ));
    let members = MemberNames::of(store, caller.org(), turn.bot.bot.id, accounts).await?;
    for quote in quoted.thread.iter_mut().chain(&mut quoted.pointed_at) {
        members.name_in(quote);
    }
    let text = members.text_of(message);
    let naming_others = turn.bot.adapter.with_names(&text);
    let named = store.clock().timeout(LOOKUP_TIMEOUT, naming_others).await;
    Ok(named.unwrap_or(text))
}

/// Downloads and stores up to `room_left` of the quotes' files. The words of a recording are added
/// to its quote.
///
/// The files that the person points at come first. Then come those of the thread's root and its
/// latest messages, unless the bot sent them or an earlier turn was given them. History keeps no
/// picture, so each person's first turn is given those again.
pub async fn receive_files(
    turn: &ChatTurn<'_>,
    caller: &Caller,
    quoted: &mut Quoted,
    mut room_left: usize,
) -> Result<ReceivedFiles> {
    let mut all = ReceivedFiles::default();
    let wanted: usize = quoted
        .pointed_at
        .iter()
        .map(|it| it.attachments.len())
        .sum();
    for quote in &mut quoted.pointed_at {
        let received = receive(turn, caller, quote, &mut room_left).await?;
        all.stored.extend(received.stored);
        all.notices.extend(received.notices);
    }
    let taken: usize = quoted
        .pointed_at
        .iter()
        .map(|it| it.attachments.len())
        .sum();
    if taken < wanted {
        all.notices
            .push(turn.text(say::chat::too_many_files(MAX_FILES)));
    }

    let has_files = |quote: &Quote| !quote.ours && !quote.attachments.is_empty();
    if !quoted.thread.iter().any(has_files) {
        return Ok(all);
    }
    let given =
        history::messages_with_files(&turn.services.store, caller, turn.conversation).await?;
    let was_given = |quote: &Quote| {
        let has_picture = quote.attachments.iter().any(is_picture);
        given.iter().any(|(message, speaker)| {
            quote.id.as_ref() == Some(message) && (*speaker == caller.member.id || !has_picture)
        })
    };
    let mut room_left = room_left.min(MAX_THREAD_FILES);
    let (root, replies) = quoted.thread.split_at_mut(1);
    for quote in root.iter_mut().chain(replies.iter_mut().rev()) {
        if has_files(quote) && !was_given(quote) {
            let received = receive(turn, caller, quote, &mut room_left).await?;
            // The person may not have meant these files, so only the model is told of a failure.
            if received.stored.len() < quote.attachments.len() {
                quote.text = format!("{}\n[{}]", quote.text, received.notices.join(" "));
            }
            all.stored.extend(received.stored);
        }
    }
    Ok(all)
}

fn is_picture(file: &Attachment) -> bool {
    let media_type = file.media_type.as_deref();
    media_type.is_some_and(|it| it.starts_with("image/"))
}

/// Takes as many of one quote's files as there is room for, and drops the rest from it.
async fn receive(
    turn: &ChatTurn<'_>,
    caller: &Caller,
    quote: &mut Quote,
    room_left: &mut usize,
) -> Result<ReceivedFiles> {
    quote.attachments.truncate(*room_left);
    *room_left -= quote.attachments.len();
    let declared = &quote.attachments;
    let mut received = attachments::receive(turn, caller, declared).await?;
    let author = quote.author.as_deref().unwrap_or("someone");
    for file in &mut received.stored {
        file.message.clone_from(&quote.id);
        file.quoted_from = Some(if quote.ours { "you" } else { author }.to_owned());
    }
    let words = &mut quote.text;
    let heard = attachments::transcribe(turn, caller, declared, &received.stored, words).await;
    received.notices.extend(heard);
    Ok(received)
}
