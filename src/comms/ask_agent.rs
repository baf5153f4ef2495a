//! The turns that go to the agent: a person's words, or the outcome of an action that it asked for.

use assent_adapter::{Inbound, Message, Quote};
use assent_agent::{Input, Turn, history};
use assent_base::error::Result;
use assent_core::{
    delivery::{Draft, Outgoing},
    jobs::Lease,
};
use assent_gate::{Action, Caller, Resume, quote_if_imitating};
use tokio::sync::watch;

use super::{
    attachments::{self, ReceivedFiles},
    failures::TurnFailure,
    quotes::{self, Quoted},
    services::Services,
    turn::{ChatTurn, PlannedBy},
};

/// Tells the agent how an action ended, and lets it go on if the action has results.
pub async fn resume(services: &Services, resume: Resume, lease: &mut Lease) -> Result<()> {
    let conversation = resume.conversation.clone();
    let mut turn = ChatTurn::begin(services, &conversation, None).await?;
    turn.words.clone_from(&resume.words);
    let Some(caller) = turn.requester_of(&resume) else {
        return Ok(());
    };
    let receipt = resume.receipt;
    if let Some(results) = resume.results {
        return ask(
            &turn,
            &caller,
            Input::Outcome { receipt, results },
            None,
            lease,
        )
        .await;
    }
    let mut tx = services.store.begin().await?;
    history::note(&mut tx, &caller, &conversation.thread(), &receipt).await?;
    lease.finish(tx).await
}

/// Gives the agent a message, with its files. Whatever is not the sender's own words goes as a
/// quote.
pub async fn message(
    turn: &ChatTurn<'_>,
    caller: &Caller,
    event: &Inbound,
    message: &Message,
    lease: &mut Lease,
) -> Result<()> {
    let (mut quoted, mut text) = tokio::join!(
        Box::pin(quotes::around(turn, event, message)),
        quotes::with_names(turn, &message.text),
    );
    // Words that come with a file, or with a message shared from elsewhere, are the sender's own.
    let is_sharing = message
        .reply_to
        .as_ref()
        .is_some_and(|quote| quote.id.is_none());
    if message.secondhand && message.attachments.is_empty() && !is_sharing {
        quoted.pointed_at.push(Quote {
            text: std::mem::take(&mut text),
            ..Quote::default()
        });
    }

    let declared = &message.attachments;
    let ReceivedFiles {
        mut stored,
        mut notices,
    } = attachments::receive(turn, caller, declared).await?;
    for file in &mut stored {
        file.message.clone_from(&message.id);
    }
    if !stored.is_empty() {
        // A recording that is shared from elsewhere holds someone else's words.
        let mut shared = Quote::default();
        let words = if is_sharing {
            &mut shared.text
        } else {
            &mut text
        };
        let transcribing = attachments::transcribe(turn, caller, declared, &stored, words);
        notices.extend(Box::pin(transcribing).await);
        quoted.pointed_at.push(shared);
    }
    let room_left = attachments::MAX_FILES.saturating_sub(declared.len());
    let of_quotes = Box::pin(quotes::receive_files(turn, caller, &mut quoted, room_left)).await?;
    stored.extend(of_quotes.stored);
    notices.extend(of_quotes.notices);

    let points_at_words = quoted.pointed_at.iter().any(|it| !it.text.is_empty());
    let has_no_words = text.trim().is_empty() && !points_at_words;
    let Quoted { thread, pointed_at } = quoted;
    let mut quoted = [thread, pointed_at].concat();
    let notice = (!notices.is_empty()).then(|| notices.join("\n"));
    if let Some(notice) = &notice {
        if stored.is_empty() && has_no_words {
            return turn.say_text(notice.clone(), lease).await;
        }
        quoted.push(Quote {
            ours: true,
            text: notice.clone(),
            ..Quote::default()
        });
    }
    let input = Input::Said {
        text,
        quoted,
        attached: stored,
    };
    ask(turn, caller, input, notice, lease).await
}

/// Has the agent take a turn while its draft is shown, and then commits all that came of it.
/// `notice` is sent ahead of the reply.
pub async fn ask(
    turn: &ChatTurn<'_>,
    caller: &Caller,
    input: Input,
    notice: Option<String>,
    lease: &mut Lease,
) -> Result<()> {
    let services = turn.services;
    let thread = turn.conversation.thread();
    let failure = if matches!(input, Input::Outcome { .. }) {
        TurnFailure::NotResumed
    } else {
        TurnFailure::NoAnswer
    };
    let (draft, drafts) = watch::channel(String::new());
    let answering = services.agent.take_turn(Turn {
        locale: turn.locale(),
        pending: pending_request(turn, caller),
        to_approve: requests_to_approve(turn, caller).await?,
        draft,
        ..Turn::new(caller, &thread, input)
    });
    let showing = services.outbox.show_progress(
        &services.running_bots,
        services.store.clock(),
        turn.conversation,
        turn.reply_token,
        drafts,
        quote_if_imitating,
    );
    let (answer, shown_draft) = tokio::join!(answering, showing);
    let answer = answer?;
    if answer.failure.is_some() {
        services.failures.report(failure);
    }

    let mut parking = None;
    if !answer.plan.is_empty() {
        parking =
            Box::pin(turn.ready_to_park(caller, answer.plan, PlannedBy::Model, lease)).await?;
        if parking.is_none() {
            return Ok(());
        }
    }
    let mut tx = services.store.begin().await?;
    history::append(&mut tx, caller, &thread, &answer.record).await?;
    if notice.is_some() || !answer.files.is_empty() {
        turn.lock_orgs(&mut tx, parking.as_ref()).await?;
        if let Some(notice) = notice {
            turn.send(&mut tx, Outgoing::Notice(notice)).await?;
        }
        attachments::send(turn, &mut tx, caller, &answer.files).await?;
    }
    Box::pin(turn.end(tx, reply(answer.text, shown_draft), parking, lease)).await
}

/// What the model is told of the request that waits for this person's YES.
fn pending_request(turn: &ChatTurn<'_>, caller: &Caller) -> Option<String> {
    let own = turn.waiting.own()?;
    if own.org != caller.org() {
        // Another org's request is not for this org's provider to read.
        return Some("a request in another org".to_owned());
    }
    Some(own.summary())
}

/// Other people's requests that wait for this person's approval here, so that they can ask about
/// them.
async fn requests_to_approve(turn: &ChatTurn<'_>, caller: &Caller) -> Result<Vec<Action>> {
    let member = &caller.member;
    let gate = &turn.services.gate;
    let mut actions = gate.cards_for(member, turn.conversation).await?;
    actions.extend(turn.waiting.to_approve(member).cloned());
    actions.retain(|action| action.org == caller.org());
    Ok(actions)
}

/// The answer takes its draft's place. A draft with no answer after it is made final as it is.
fn reply(text: Option<String>, draft: Option<Draft>) -> Option<Outgoing> {
    let markdown = match text {
        Some(text) => quote_if_imitating(&text),
        None => draft.as_ref()?.markdown.clone(),
    };
    let draft = draft.and_then(|draft| draft.id);
    Some(Outgoing::Reply { markdown, draft })
}
