//! How an account becomes somebody: connect codes.

use assent_adapter::{Inbound, Message};
use assent_base::{
    clock::spell_duration,
    error::{Error, Result},
};
use assent_core::{
    delivery::Outgoing,
    jobs::Lease,
    tenancy::{
        codes,
        codes::{Code, Redemption},
        identity,
    },
};
use assent_gate::ErrorCode;

use super::turn::Turn;
use crate::admin::accounts::NewAccount;

enum Offer {
    /// After `/connect` or `/start`. `None`: it has no code's shape.
    Explicit(Option<Code>),
    /// It has a code's shape, but so have `schedule`, `June 25th` and `connect database`.
    Bare {
        code: Code,
        has_space: bool,
        is_as_issued: bool,
    },
}

fn offer(text: &str) -> Option<Offer> {
    let text = text.trim();
    let (first, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let bare = |typed: &str| {
        let has_space = typed.contains(char::is_whitespace);
        let is_as_issued = typed.contains('-') && typed.contains(char::is_numeric);
        Code::parse(typed).map(|code| Offer::Bare {
            code,
            has_space,
            is_as_issued,
        })
    };
    match first.to_lowercase().as_str() {
        "/start" if rest.is_empty() => None,
        "/connect" | "!connect" | "/start" | "!start" => Some(Offer::Explicit(Code::parse(rest))),
        "connect" => bare(rest.trim()),
        // Two short words, such as `new draft`, are not a code with a space in it.
        _ if !rest.is_empty() && first.chars().count() != 4 => None,
        _ => bare(text),
    }
}

/// Whether a message in a group is for the bot as a try at connecting.
pub fn is_command(text: &str) -> bool {
    matches!(offer(text), Some(Offer::Explicit(_)))
}

impl Turn<'_> {
    /// Redeems a message that offers a code. Returns whether that ended the turn.
    pub(super) async fn try_code(
        &self,
        event: &Inbound,
        message: &Message,
        lease: &mut Lease,
    ) -> Result<bool> {
        let is_linked = !self.identity.members.is_empty();
        let (code, is_surely_a_try) = match offer(&message.text).filter(|_| !message.secondhand) {
            None => return Ok(false),
            Some(Offer::Bare {
                has_space: true, ..
            }) if is_linked => return Ok(false),
            Some(Offer::Bare {
                code, is_as_issued, ..
            }) => (code, is_as_issued || !is_linked),
            Some(Offer::Explicit(Some(code))) => (code, true),
            Some(Offer::Explicit(None)) => {
                let words = format!(
                    "A connect code looks like XXXX-XXXX. Send it as: {}connect XXXX-XXXX",
                    self.prefix()
                );
                // A mistyped code is a try, which is always answered.
                let is_a_try = message.text.split_whitespace().nth(1).is_some();
                let said = if is_a_try {
                    self.say(&words, lease).await
                } else {
                    self.say_as_hint(&words, lease).await
                };
                return said.map(|()| true);
            }
        };
        let account = &self.conversation.account;
        let via = &self.bot.bot;
        let name = event
            .sender
            .as_ref()
            .and_then(|sender| sender.name.as_deref());
        let new = NewAccount {
            account: account.clone(),
            name: name.map(str::to_owned),
            bot_name: via.name.clone(),
            platform: via.platform.clone(),
        };
        let mut tx = self.comms.store.begin().await?;
        let words = match codes::redeem(&mut tx, &code, account, name, via.org_id).await? {
            Redemption::Linked(member) => {
                new.record(&mut tx, &member).await?;
                new.announce(&mut tx, &self.comms.outbox, &member).await?;
                self.comms.gate.withdraw(&mut tx, &self.waiting).await?;
                identity::choose(&mut tx, account, self.conversation.group(), member.org.id)
                    .await?;
                let org = &member.org.name;
                let name = &member.name;
                let role = member.role;
                let prefix = self.prefix();
                format!(
                    "Connected to {org} as {name} ({role}). Ask me anything, or send \
                     {prefix}help. I change nothing without your YES."
                )
            }
            Redemption::NeedsYes(member) => match new.ask(&mut tx, &self.comms.gate, &member).await
            {
                Ok(()) => format!(
                    "{} already has a chat account in {}, so I have asked there. This one is \
                     linked after that YES.",
                    member.name, member.org.name
                ),
                Err(failure) if failure.code == ErrorCode::Unavailable => {
                    return Err(Error::unreadable(failure));
                }
                Err(refusal) => {
                    drop(tx);
                    return self
                        .say(&format!("I can't link this account now: {refusal}."), lease)
                        .await
                        .map(|()| true);
                }
            },
            // A member's eight-letter word goes on to the agent. It still counted, or it would be a
            // free guess.
            _ if !is_surely_a_try => {
                return tx.commit().await.map(|()| false);
            }
            Redemption::Wrong => "That connect code is wrong, used or expired. Ask an admin for a \
                                  new one."
                .to_owned(),
            Redemption::LockedOut => format!(
                "Too many wrong codes. Try again in {}.",
                spell_duration(codes::LOCKOUT)
            ),
        };
        self.end(tx, Some(Outgoing::Notice(words)), None, lease)
            .await
            .map(|()| true)
    }
}
