//! A chat room or broadcast channel, posted to by one of the gateway's own bots. It calls the bot
//! directly, since the outbox may send a message again.

use std::{sync::Arc, time::Duration};

use assent_adapter::{
    Envelope, Error, ErrorKind, Outbound, Place, Purpose, Result, Setting, Text,
    markdown::utf16_len,
};
use assent_core::delivery::{RunningBot, bots};
use async_trait::async_trait;

use super::{
    ChannelSession, ChannelSetup, NetworkAccount, NetworkInfo, NetworkReceipt, OutgoingItem,
    SocialNetwork,
};

/// Platforms forget an idempotency key after some minutes.
const IDEMPOTENCY_KEY_LIFETIME: Duration = Duration::from_mins(2);

pub(super) struct Room(NetworkInfo);

impl Room {
    pub const fn new(kind: &'static str, label: &'static str, max_length: u32) -> Self {
        Self(NetworkInfo {
            credentials: &[
                Setting {
                    key: "bot",
                    about: "The bot that posts, as `assent bot list` names it",
                    secret: false,
                },
                Setting {
                    key: "room",
                    about: "The id of the room or channel, which the bot must be in",
                    secret: false,
                },
            ],
            rules: "Plain text. Nobody is pinged, and links are not unfurled. Pictures follow the \
                    text.",
            alt_text: false,
            needs_bot: true,
            ..NetworkInfo::basic(kind, label, max_length)
        })
    }
}

fn running(session: &ChannelSession<'_>) -> Result<Arc<RunningBot>> {
    let bot = session
        .bot
        .ok_or_else(|| Error::new(ErrorKind::BadSettings, "its bot was removed"))?;
    session
        .running_bots
        .get(bot)
        .ok_or_else(|| Error::new(ErrorKind::TryLater(None), "its bot is not running"))
}

#[async_trait]
impl SocialNetwork for Room {
    fn info(&self) -> &NetworkInfo {
        &self.0
    }

    fn length(&self, _: &str, text: &str) -> usize {
        utf16_len(text)
    }

    async fn check(&self, setup: ChannelSetup<'_>) -> Result<NetworkAccount> {
        let ChannelSetup {
            mut store,
            org,
            credentials,
            given_by,
        } = setup;
        let wrong = |cause: String| Error::new(ErrorKind::BadSettings, cause);
        let bot = bots::named(&mut store, credentials.require("bot")?)
            .await
            .map_err(|cause| wrong(cause.to_string()))?;
        if bot.platform != self.0.kind || bot.org_id.is_some_and(|only| only != org) {
            return Err(wrong(format!(
                "{} is not a {} bot that serves this org",
                bot.name, self.0.label
            )));
        }
        if bot.org_id.is_none() && given_by == assent_base::egress::GivenBy::Tenant {
            return Err(wrong(format!(
                "{} is in other orgs' rooms too, so only the operator can add one",
                bot.name
            )));
        }
        let room = credentials.require("room")?;
        Ok(NetworkAccount {
            id: room.to_owned(),
            handle: Some(room.to_owned()),
            bot: Some(bot.id),
            ..NetworkAccount::default()
        })
    }

    async fn publish(
        &self,
        session: &ChannelSession<'_>,
        item: &OutgoingItem<'_>,
    ) -> Result<NetworkReceipt> {
        let running = running(session)?;
        let place = Place::room(session.account);
        let texts = running.adapter.render(&Text::Plain(item.text.to_owned()));
        let mut sent = NetworkReceipt::default();
        for position in 0..texts.len() + item.pictures.len() {
            let key = item
                .idempotency_key()
                .wrapping_mul(2 * position as u128 + 1);
            let envelope = Envelope::new(&place, key);
            let outcome = match texts.get(position) {
                Some(text) => running
                    .adapter
                    .send(envelope, Outbound::new(text, Purpose::Reply))
                    .await
                    .map(Some),
                None => running
                    .adapter
                    .upload(envelope, &item.pictures[position - texts.len()].file)
                    .await
                    .map(|()| None),
            };
            match outcome {
                Ok(message) => sent.id = message.map_or(sent.id, |message| message.id.to_string()),
                Err(error) => return Err(publish_error(error, position > 0)),
            }
        }
        Ok(sent)
    }

    async fn recover(
        &self,
        session: &ChannelSession<'_>,
        item: &OutgoingItem<'_>,
    ) -> Result<Option<NetworkReceipt>> {
        let remembered = item.since > session.store.clock().ago(IDEMPOTENCY_KEY_LIFETIME)
            && item.pictures.is_empty();
        if remembered && running(session)?.adapter.capabilities().idempotent_send {
            return Ok(None);
        }
        Err(Error::new(
            ErrorKind::Unknown,
            format!("{} did not confirm all of it", self.0.label),
        ))
    }
}

/// What a bot's failure to send one message means for the whole item.
fn publish_error(error: Error, is_partly_sent: bool) -> Error {
    if is_partly_sent {
        return Error::new(ErrorKind::Unknown, format!("only part of it went: {error}"));
    }
    let kind = match error.kind {
        // The bot's own credentials are mended on the bot, not on the channel.
        ErrorKind::BadSettings => ErrorKind::Refused,
        // A post must never appear twice, and a gateway's time-out may hide one that went.
        ErrorKind::ServerError => ErrorKind::Unknown,
        _ => return error,
    };
    Error { kind, ..error }
}
