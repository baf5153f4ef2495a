//! Sends and edits messages. Matrix has no buttons, so a prompt gets two reactions that people can
//! tap.

use assent_adapter::{Envelope, MessageId, MessageOrder, Outbound, Part, Place, Result, Sent};
use matrix_sdk::{
    Client, Room,
    ruma::{EventId, OwnedEventId, OwnedTransactionId, events::relation::RelationType},
};
use serde_json::{Value, json};

use crate::{dialect, errors, event::ACTION_FIELD, future::SdkFuture, rooms, timeline};

const BUTTONS: [(&str, &str); 2] = [("yes", "✅"), ("no", "❌")];
/// How many of a prompt's reactions are searched for the bot's own.
const MAX_REACTIONS: u32 = 100;

/// Sends one message, and adds the two reactions if it is a prompt.
pub fn send<'a>(
    client: &'a Client,
    envelope: Envelope<'a>,
    message: Outbound<'a>,
) -> SdkFuture<'a, Sent> {
    Box::pin(async move {
        let room = rooms::find(client, envelope.place)?;
        let mut content = dialect::content(message.part, dialect::message_type(message.purpose));
        if let Some(buttons) = message.buttons {
            content[ACTION_FIELD] = json!(buttons.action);
        }
        let id = post(&room, envelope, content).await?;
        if message.buttons.is_some() {
            for (name, key) in BUTTONS {
                let reaction = json!({
                    "m.relates_to": { "rel_type": "m.annotation", "event_id": id, "key": key },
                });
                let sent = room
                    .send_raw("m.reaction", reaction)
                    .with_transaction_id(&transaction(envelope, name))
                    .await;
                log_failure("add a reaction to a prompt", sent.map_err(errors::sdk));
            }
        }
        log_failure(
            "stop typing",
            room.typing_notice(false).await.map_err(errors::sdk),
        );
        // The homeserver's own time for the message, which its answer to the send leaves out.
        let order = timeline::event(&room, &id)
            .await?
            .map(|event| MessageOrder(event.time));
        Ok(Sent {
            id: MessageId::new(id),
            order,
        })
    })
}

/// Sends a message into the envelope's thread, or else as a reply to its question. The homeserver
/// drops a repeat from the same device.
pub async fn post(room: &Room, envelope: Envelope<'_>, mut content: Value) -> Result<OwnedEventId> {
    if let Some(root) = &envelope.place.topic {
        content["m.relates_to"] = json!({
            "rel_type": "m.thread",
            "event_id": root,
            "is_falling_back": true,
            "m.in_reply_to": { "event_id": root },
        });
    } else if let Some(question) = envelope.token_to_quote() {
        content["m.relates_to"] = json!({ "m.in_reply_to": { "event_id": question } });
    }
    let sent = room
        .send_raw("m.room.message", content)
        .with_transaction_id(&transaction(envelope, "message"))
        .await;
    Ok(sent.map_err(errors::sdk)?.response.event_id)
}

pub fn edit<'a>(
    client: &'a Client,
    place: &'a Place,
    message: &'a MessageId,
    part: &'a Part,
    buttons: Option<&'a str>,
) -> SdkFuture<'a, ()> {
    Box::pin(async move {
        let room = rooms::find(client, place)?;
        let id = OwnedEventId::try_from(message.as_str()).map_err(errors::refused)?;
        let content = json!({
            "msgtype": "m.notice",
            "body": format!("* {}", part.plain),
            "m.mentions": {},
            "m.new_content": dialect::content(part, "m.notice"),
            "m.relates_to": { "rel_type": "m.replace", "event_id": id },
        });
        room.send_raw("m.room.message", content)
            .await
            .map_err(errors::sdk)?;
        if buttons.is_none() {
            log_failure(
                "take a prompt's reactions away",
                remove_buttons(&room, &id).await,
            );
        }
        Ok(())
    })
}

pub fn delete<'a>(
    client: &'a Client,
    place: &'a Place,
    message: &'a MessageId,
) -> SdkFuture<'a, ()> {
    Box::pin(async move {
        let room = rooms::find(client, place)?;
        let id = OwnedEventId::try_from(message.as_str()).map_err(errors::refused)?;
        room.redact(&id, None, None).await.map_err(errors::sdk)?;
        Ok(())
    })
}

pub fn typing<'a>(client: &'a Client, place: &'a Place) -> SdkFuture<'a, ()> {
    Box::pin(async move {
        let room = rooms::find(client, place)?;
        room.typing_notice(true).await.map_err(errors::sdk)
    })
}

async fn remove_buttons(room: &Room, prompt: &EventId) -> Result<()> {
    for reaction in timeline::related(room, prompt, RelationType::Annotation, MAX_REACTIONS).await?
    {
        if reaction.sender == room.own_user_id() && reaction.is_reaction() {
            room.redact(&reaction.id, None, None)
                .await
                .map_err(errors::sdk)?;
        }
    }
    Ok(())
}

fn transaction(envelope: Envelope<'_>, what: &str) -> OwnedTransactionId {
    format!("{:032x}-{what}", envelope.key).into()
}

/// For a step whose failure must not fail the send: the message itself went out, and a room may
/// forbid reactions.
fn log_failure<T>(what: &str, outcome: Result<T>) {
    if let Err(error) = outcome {
        tracing::warn!(%error, "could not {what}");
    }
}
