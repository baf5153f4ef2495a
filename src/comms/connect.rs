//! Connect codes, by which a chat account becomes a member's.

use assent_adapter::{Inbound, Message};
use assent_base::error::{Error, Result};
use assent_core::{
    delivery::Outgoing,
    jobs::Lease,
    say, spell,
    tenancy::{
        codes,
        codes::{Code, Redemption},
        identity,
    },
};
use assent_gate::ErrorCode;

use super::{failures::TurnFailure, hints, turn::ChatTurn};
use crate::admin::accounts::NewAccount;

/// How a message may hold a code.
enum TypedCode {
    /// It follows `/connect` or `/start`. `None` means that it has no code's shape.
    AfterCommand(Option<Code>),
    /// It has a code's shape, but so have `schedule`, `June 25th` and `connect database`.
    Bare {
        code: Code,
        has_space: bool,
        /// It has the dash and a digit, as no ordinary word has.
        is_as_issued: bool,
    },
}

fn typed_code(text: &str) -> Option<TypedCode> {
    let text = text.trim();
    let (first, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let bare = |typed: &str| {
        Some(TypedCode::Bare {
            code: Code::parse(typed)?,
            has_space: typed.contains(char::is_whitespace),
            is_as_issued: typed.contains('-') && typed.contains(char::is_numeric),
        })
    };
    match first.to_lowercase().as_str() {
        "/start" if rest.is_empty() => None,
        "/connect" | "!connect" | "/start" | "!start" => {
            Some(TypedCode::AfterCommand(Code::parse(rest)))
        }
        "connect" => bare(rest.trim()),
        // Two short words, such as `new draft`, are not a code with a space in it.
        _ if !rest.is_empty() && first.chars().count() != 4 => None,
        _ => bare(text),
    }
}

/// Whether a message is `/connect` or `/start` with a code, and so is for the bot even in a group.
pub fn is_command(text: &str) -> bool {
    matches!(typed_code(text), Some(TypedCode::AfterCommand(_)))
}

/// Redeems the code in a message, if it has one. Returns whether that ended the turn.
pub async fn try_code(
    turn: &ChatTurn<'_>,
    event: &Inbound,
    message: &Message,
    lease: &mut Lease,
) -> Result<bool> {
    let is_linked = !turn.identity.members.is_empty();
    match typed_code(&message.text).filter(|_| !message.secondhand) {
        None => Ok(false),
        Some(TypedCode::Bare { has_space, .. }) if has_space && is_linked => Ok(false),
        Some(TypedCode::Bare {
            code, is_as_issued, ..
        }) => redeem(turn, event, &code, is_as_issued || !is_linked, lease).await,
        Some(TypedCode::AfterCommand(Some(code))) => redeem(turn, event, &code, true, lease).await,
        Some(TypedCode::AfterCommand(None)) => {
            // A mistyped code is always answered. The bare command only gets a hint.
            if message.text.split_whitespace().nth(1).is_some() {
                turn.refuse(turn.text(say::chat::code_format()), lease)
                    .await?;
            } else {
                hints::say_metered(turn, say::chat::code_format(), lease).await?;
            }
            Ok(true)
        }
    }
}

async fn redeem(
    turn: &ChatTurn<'_>,
    event: &Inbound,
    code: &Code,
    is_surely_a_code: bool,
    lease: &mut Lease,
) -> Result<bool> {
    let services = turn.services;
    let account = &turn.conversation.account;
    let bot = &turn.bot.bot;
    let name = event
        .sender
        .as_ref()
        .and_then(|sender| sender.name.as_deref());
    let new = NewAccount {
        account: account.clone(),
        name: name.map(str::to_owned),
        bot_name: bot.name.clone(),
        platform: bot.platform.clone(),
    };
    let mut tx = services.store.begin().await?;
    let mut language = turn.language;
    let answer = match codes::redeem(&mut tx, code, account, name, bot.org_id).await? {
        Redemption::Linked(member) => {
            language = member.language();
            new.record(&mut tx, &member).await?;
            new.announce(&mut tx, &services.outbox, &member).await?;
            services.gate.withdraw(&mut tx, &turn.waiting).await?;
            identity::choose(&mut tx, account, turn.conversation.group(), member.org.id).await?;
            say::chat::connected(&member.org.name, &member.name, &member.role)
        }
        Redemption::NeedsYes(member) => match new.ask(&mut tx, &services.gate, &member).await {
            Ok(()) => say::chat::link_needs_yes(&member.name, &member.org.name),
            Err(failure) if failure.code == ErrorCode::Unavailable => {
                return Err(Error::unreadable(failure));
            }
            Err(refusal) => {
                // Rolling back leaves the code unused.
                drop(tx);
                let why = turn.text(say::chat::cannot_link(refusal.words()));
                turn.refuse(why, lease).await?;
                return Ok(true);
            }
        },
        // A member's eight-letter word goes on to the agent. It still counts as a wrong try, or it
        // would be a free guess.
        _ if !is_surely_a_code => {
            tx.commit().await?;
            return Ok(false);
        }
        Redemption::Wrong => {
            services.failures.report(TurnFailure::Refused);
            say::chat::wrong_code()
        }
        Redemption::LockedOut => {
            services.failures.report(TurnFailure::Refused);
            say::chat::too_many_wrong_codes(spell::duration(codes::LOCKOUT))
        }
    };
    let notice = Outgoing::Notice(turn.text_in(language, answer));
    turn.end(tx, Some(notice), None, lease).await?;
    Ok(true)
}
