//! The turns that go to the agent: a person's words, or the outcome of an action that it asked for.

use assent_adapter::{Inbound, Message, Quote};
use assent_agent::{ChatContext, Input, Turn, history, may_be_nothing};
use assent_base::error::Result;
use assent_core::{
    delivery::{Draft, Outgoing},
    jobs::Lease,
};
use assent_gate::{Action, Call, Caller, Resume, quote_if_imitating};
use tokio::sync::watch;

use super::{
    attachments::{self, ReceivedFiles},
    failures::TurnFailure,
    quotes::{self, Quoted},
    services::Services,
    turn::{ChatTurn, PlannedBy},
};

/// What the agent is asked, with all that chat knows of it.
pub struct Question {
    input: Input,
    chat: ChatContext,
    /// The calls whose outcome the input is, if it is one.
    outcome_of: Vec<Call>,
    /// This is sent ahead of the reply.
    notice: Option<String>,
}

impl From<Input> for Question {
    fn from(input: Input) -> Self {
        Self {
            input,
            chat: ChatContext::default(),
            outcome_of: Vec::new(),
            notice: None,
        }
    }
}

/// Tells the agent how an action ended, and lets it go on if the action has results.
pub async fn resume(services: &Services, resume: Resume, lease: &mut Lease) -> Result<()> {
    let conversation = resume.conversation.clone();
    let mut turn = ChatTurn::begin(services, &conversation, None).await?;
    turn.words.clone_from(&resume.words);
    let Some(caller) = turn.requester_of(&resume) else {
        return Ok(());
    };
    let Resume { receipt, calls, .. } = resume;
    if let Some(results) = resume.results
        && may_read_results(&turn, &caller, &calls).await?
    {
        services.gate.end_standing_of_others(&conversation).await?;
        let question = Question {
            outcome_of: calls,
            ..Input::Outcome { receipt, results }.into()
        };
        return ask(&turn, &caller, question, lease).await;
    }
    let mut tx = services.store.begin().await?;
    history::note_result(&mut tx, &caller, &conversation, &calls, &receipt).await?;
    lease.finish(tx).await
}

/// A shared thread takes no result that its speaker may not have, and a long write can outlast a
/// role.
async fn may_read_results(turn: &ChatTurn<'_>, caller: &Caller, calls: &[Call]) -> Result<bool> {
    if turn.conversation.direct {
        return Ok(true);
    }
    let rights = turn.services.gate.rights(caller).await?;
    Ok(!calls.is_empty() && calls.iter().all(|call| rights.may_make(call)))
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
    let is_follow_up = !event.direct && !message.addresses_the_bot();
    let mut quoted = Box::pin(quotes::around(turn, event, message)).await;
    let mut text = Box::pin(quotes::with_names(turn, caller, message, &mut quoted)).await?;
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
    let Quoted {
        thread,
        mut pointed_at,
    } = quoted;
    let notice = (!notices.is_empty()).then(|| notices.join("\n"));
    if let Some(notice) = &notice {
        if stored.is_empty() && has_no_words {
            return turn.say_text(notice.clone(), lease).await;
        }
        pointed_at.push(Quote {
            ours: true,
            text: notice.clone(),
            ..Quote::default()
        });
    }
    let question = Question {
        input: Input::Said {
            text,
            quoted: pointed_at,
            attached: stored,
        },
        chat: ChatContext {
            message: message.id.clone(),
            thread_so_far: thread,
            is_follow_up,
        },
        outcome_of: Vec::new(),
        notice,
    };
    ask(turn, caller, question, lease).await
}

/// Has the agent take a turn while its draft is shown, and then commits all that came of it.
pub async fn ask(
    turn: &ChatTurn<'_>,
    caller: &Caller,
    question: Question,
    lease: &mut Lease,
) -> Result<()> {
    let services = turn.services;
    let Question {
        input,
        chat,
        outcome_of,
        notice,
    } = question;
    let is_follow_up = chat.is_follow_up;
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
        chat,
        ..Turn::new(caller, turn.conversation, input)
    });
    let draft_of = |so_far: &str| turn.language.scope(|| draft_of(so_far));
    let showing = services.outbox.show_progress(
        &services.running_bots,
        services.store.clock(),
        turn.conversation,
        turn.reply_token,
        drafts,
        &draft_of,
    );
    let (answer, shown_draft) = tokio::join!(answering, showing);
    let answer = answer?;
    if answer.failure.is_some() {
        services.failures.report(failure);
    }
    let reply = turn.language.scope(|| reply(answer.text, shown_draft));
    if is_follow_up && reply.is_none() && answer.plan.is_empty() {
        // It was talk between people, which is not kept, and keeps no conversation open.
        return lease.finish(services.store.begin().await?).await;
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
    let record = answer.record.about(&outcome_of);
    history::append(&mut tx, caller, turn.conversation, &record).await?;
    if notice.is_some() || !answer.files.is_empty() {
        turn.lock_orgs(&mut tx, parking.as_ref()).await?;
        if let Some(notice) = notice {
            turn.send(&mut tx, Outgoing::Notice(notice)).await?;
        }
        attachments::send(turn, &mut tx, caller, &answer.files).await?;
    }
    Box::pin(turn.end(tx, reply, parking, lease)).await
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

/// What is shown of an unfinished answer.
fn draft_of(so_far: &str) -> String {
    if may_be_nothing(so_far) {
        return String::new();
    }
    quote_if_imitating(so_far)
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
