//! Sends and edits messages, and sends files. Every request that holds text also forbids pings and
//! embeds, since even an edit that did not would turn pings back on.

use assent_adapter::{
    Button, Envelope, Error, ErrorKind, File, MenuCommand, MessageId, Outbound, Part, Place,
    Result, Sent, Verdict,
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use reqwest::{Method, RequestBuilder, multipart};
use serde_json::json;
use serenity::all::{
    self as discord, ButtonStyle, ChannelId, CommandOptionType, CreateActionRow,
    CreateAllowedMentions, CreateAttachment, CreateButton, CreateCommand, CreateCommandOption,
    CreateInteractionResponse, CreateInteractionResponseMessage, CreateMessage, EditMessage,
    InstallationContext, InteractionContext, MessageFlags, Nonce,
};

use crate::{
    api::{self, Api, TRANSFER_TIMEOUT},
    route::Route,
    wire::{WithId, order, parse_id},
};

pub const UPLOAD_LIMIT: u64 = 10 << 20;
const DESCRIPTION_LIMIT: usize = 100;

/// Sends one message.
pub async fn send(api: &Api, envelope: Envelope<'_>, message: Outbound<'_>) -> Result<Sent> {
    let mut rows = Vec::new();
    if let Some(action) = message.buttons {
        let buttons = Button::both(action).map(button_component);
        rows.push(CreateActionRow::Buttons(buttons.into()));
    }
    let body = new_message(envelope.key)
        .content(&message.part.markup)
        .components(rows);
    let request = post_to(api, envelope.place)?.json(&body);
    let sent: WithId<discord::MessageId> = api::fetch(request).await?;
    Ok(Sent {
        id: MessageId::new(sent.id),
        order: order(sent.id.get()),
    })
}

pub async fn edit(api: &Api, place: &Place, message: &MessageId, part: &Part) -> Result<()> {
    let route = Route::ChannelMessage {
        channel_id: channel(place)?,
        message_id: parse_id(message.as_str())?,
    };
    let body = EditMessage::new()
        .content(&part.markup)
        .components(Vec::new())
        .allowed_mentions(CreateAllowedMentions::new())
        .flags(MessageFlags::SUPPRESS_EMBEDS);
    api::send(api.request(Method::PATCH, route).json(&body)).await?;
    Ok(())
}

pub async fn typing(api: &Api, place: &Place) -> Result<()> {
    let channel_id = channel(place)?;
    let request = api.request(Method::POST, Route::ChannelTyping { channel_id });
    // Discord refuses a POST that states no length.
    api::send(request.json(&json!({}))).await?;
    Ok(())
}

pub async fn upload(api: &Api, envelope: Envelope<'_>, file: &File) -> Result<()> {
    let form = upload_form(envelope.key, file)?;
    let request = post_to(api, envelope.place)?.multipart(form);
    api::send(request.timeout(TRANSFER_TIMEOUT)).await?;
    Ok(())
}

fn post_to(api: &Api, place: &Place) -> Result<RequestBuilder> {
    let channel_id = channel(place)?;
    Ok(api.request(Method::POST, Route::ChannelMessages { channel_id }))
}

/// To Discord, a thread is a channel of its own.
fn channel(place: &Place) -> Result<ChannelId> {
    match &place.topic {
        Some(thread) => parse_id(thread.as_str()),
        None => parse_id(place.room.as_str()),
    }
}

fn upload_form(key: u128, file: &File) -> Result<multipart::Form> {
    let size = file.bytes.len() as u64;
    if size > UPLOAD_LIMIT {
        return Err(Error::new(
            ErrorKind::Refused,
            format!("the file is larger than {UPLOAD_LIMIT} bytes"),
        ));
    }
    // The builder only lists the file by name; Discord tells its type from that.
    let message = new_message(key).add_file(CreateAttachment::bytes([], &file.name));
    let bytes =
        multipart::Part::stream_with_length(file.bytes.clone(), size).file_name(file.name.clone());
    Ok(multipart::Form::new()
        .text("payload_json", json!(message).to_string())
        .part("files[0]", bytes))
}

/// An empty message that Discord delivers only once for this key. A nonce holds 25 characters, and
/// the key in base64 takes 22.
fn new_message(key: u128) -> CreateMessage {
    CreateMessage::new()
        .nonce(Nonce::String(
            BASE64_URL_SAFE_NO_PAD.encode(key.to_be_bytes()),
        ))
        .enforce_nonce(true)
        .allowed_mentions(CreateAllowedMentions::new())
        .flags(MessageFlags::SUPPRESS_EMBEDS)
}

fn button_component(button: Button<'_>) -> CreateButton {
    let style = match button.verdict {
        Verdict::Yes => ButtonStyle::Success,
        Verdict::No => ButtonStyle::Secondary,
    };
    CreateButton::new(button.data())
        .label(button.label())
        .style(style)
}

/// Acknowledges a slash command to its sender alone. A public answer would show everyone what was
/// typed, such as a connect code.
pub fn command_received(name: &str) -> CreateInteractionResponse {
    let notice = CreateInteractionResponseMessage::new().content(format!("Got `/{name}`."));
    CreateInteractionResponse::Message(
        notice
            .allowed_mentions(CreateAllowedMentions::new())
            .ephemeral(true),
    )
}

/// A slash command. It is offered only where the bot can answer: in its servers, and in direct
/// chats with it.
pub fn command(command: &MenuCommand) -> CreateCommand {
    let short = |text: &str| text.chars().take(DESCRIPTION_LIMIT).collect::<String>();
    let rest = CreateCommandOption::new(CommandOptionType::String, "text", short(command.usage));
    CreateCommand::new(command.name)
        .description(short(&command.about))
        .set_options(if command.usage.is_empty() {
            Vec::new()
        } else {
            vec![rest]
        })
        .integration_types(vec![InstallationContext::Guild])
        .contexts(vec![InteractionContext::Guild, InteractionContext::BotDm])
}
