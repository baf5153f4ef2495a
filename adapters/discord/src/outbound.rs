//! Sends and edits messages, and sends files. Every request that holds text also forbids pings and
//! embeds, since even an edit that did not would turn pings back on.

use assent_adapter::{
    Button, Buttons, Envelope, Error, ErrorKind, File, MenuCommand, MessageId, Outbound, Part,
    Place, Purpose, Result, Sent, Verdict,
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use reqwest::{Method, RequestBuilder, multipart};
use serde_json::json;
use serenity::all::{
    self as discord, ButtonStyle, ChannelId, CommandOptionType, CreateActionRow,
    CreateAllowedMentions, CreateAttachment, CreateButton, CreateCommand, CreateCommandOption,
    CreateInteractionResponse, CreateInteractionResponseFollowup, CreateInteractionResponseMessage,
    CreateMessage, EditMessage, InstallationContext, InteractionContext, MessageFlags, Nonce,
};

use crate::{
    api::{self, Api, TRANSFER_TIMEOUT},
    route::Route,
    state::BotState,
    token::Question,
    wire::{WithId, order, parse_id},
};

pub const UPLOAD_LIMIT: u64 = 20 << 20;
const DESCRIPTION_LIMIT: usize = 100;
/// The languages that Discord has. It would refuse the whole menu for naming another.
const LOCALES: &str = "bg cs da de el es-419 es-ES fi fr hi hr hu id it ja ko lt nl no pl pt-BR ro \
                       ru sv-SE th tr uk vi zh-CN zh-TW";

/// Sends one message, in the way that suits what it answers.
pub async fn send(bot: &BotState, envelope: Envelope<'_>, message: Outbound<'_>) -> Result<Sent> {
    let post = |question| post(&bot.api, envelope, message, question);
    let question = envelope.reply_token.and_then(Question::from_token);
    match (question, message.purpose) {
        // A reply is refused where the bot may not read the channel's history.
        (Some(Question::Message(id)), _) if !envelope.is_continuation => {
            or_if_refused(post(Some(id)), post(None)).await
        }
        (Some(Question::Command(token)), Purpose::Notice) => {
            or_if_refused(follow_up(bot, token, message), post(None)).await
        }
        // A prompt is for the whole channel, if the bot may write there. A follow-up does not last,
        // so a receipt is left to be refused, and then goes to its reader's direct chat.
        (Some(Question::Command(token) | Question::Press(token)), purpose)
            if purpose != Purpose::Receipt =>
        {
            or_if_refused(post(None), follow_up(bot, token, message)).await
        }
        _ => post(None).await,
    }
}

async fn or_if_refused(
    first: impl Future<Output = Result<Sent>>,
    second: impl Future<Output = Result<Sent>>,
) -> Result<Sent> {
    match first.await {
        Err(error) if error.kind == ErrorKind::Refused => second.await,
        outcome => outcome,
    }
}

/// Sends an ordinary message to the channel, as a reply to `question` if that still exists.
async fn post(
    api: &Api,
    envelope: Envelope<'_>,
    message: Outbound<'_>,
    question: Option<discord::MessageId>,
) -> Result<Sent> {
    let body = new_message(envelope.key)
        .content(&message.part.markup)
        .components(button_rows(message.buttons));
    let mut body = json!(body);
    if let Some(question) = question {
        body["message_reference"] = json!({ "message_id": question, "fail_if_not_exists": false });
        body["allowed_mentions"]["replied_user"] = message.purpose.notifies().into();
    }
    sent(post_to(api, envelope.place)?.json(&body)).await
}

/// Answers an interaction, to its sender alone. That needs no right to the channel.
async fn follow_up(bot: &BotState, token: &str, message: Outbound<'_>) -> Result<Sent> {
    drop(bot.acknowledging.lock().await);
    let route = Route::FollowUp {
        application_id: bot.application,
        token,
    };
    let body = CreateInteractionResponseFollowup::new()
        .content(&message.part.markup)
        .components(button_rows(message.buttons))
        .allowed_mentions(CreateAllowedMentions::new())
        .flags(MessageFlags::EPHEMERAL | MessageFlags::SUPPRESS_EMBEDS);
    match sent(bot.api.request(Method::POST, route).json(&body)).await {
        // This 401 is about the interaction's token, and not the bot's.
        Err(error) if error.kind == ErrorKind::BadSettings => Err(Error::new(
            ErrorKind::Refused,
            "the interaction has expired",
        )),
        outcome => outcome,
    }
}

async fn sent(request: RequestBuilder) -> Result<Sent> {
    let sent: WithId<discord::MessageId> = api::fetch(request).await?;
    Ok(Sent {
        id: MessageId::new(sent.id),
        order: order(sent.id.get()),
    })
}

pub async fn delete(api: &Api, place: &Place, message: &MessageId) -> Result<()> {
    api::send(api.request(Method::DELETE, message_route(place, message)?)).await?;
    Ok(())
}

pub async fn edit(
    api: &Api,
    place: &Place,
    message: &MessageId,
    part: &Part,
    buttons: Option<Buttons<'_>>,
) -> Result<()> {
    let route = message_route(place, message)?;
    let body = EditMessage::new()
        .content(&part.markup)
        .components(button_rows(buttons))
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

fn message_route(place: &Place, message: &MessageId) -> Result<Route<'static>> {
    Ok(Route::ChannelMessage {
        channel_id: channel(place)?,
        message_id: parse_id(message.as_str())?,
    })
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

fn button_rows(buttons: Option<Buttons<'_>>) -> Vec<CreateActionRow> {
    let row = |buttons: Buttons<'_>| {
        CreateActionRow::Buttons(buttons.both().map(button_component).into())
    };
    buttons.map(row).into_iter().collect()
}

fn button_component((button, label): (Button<'_>, &str)) -> CreateButton {
    let style = match button.verdict {
        Verdict::Yes => ButtonStyle::Success,
        Verdict::No => ButtonStyle::Secondary,
    };
    CreateButton::new(button.data()).label(label).style(style)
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
    let mut rest =
        CreateCommandOption::new(CommandOptionType::String, "text", short(command.usage));
    let mut described = CreateCommand::new(command.name).description(short(&command.about));
    for words in &command.translations {
        if LOCALES.split(' ').any(|locale| locale == words.language) {
            described = described.description_localized(words.language, short(&words.about));
            rest = rest.description_localized(words.language, short(&words.usage));
        }
    }
    described
        .set_options(if command.usage.is_empty() {
            Vec::new()
        } else {
            vec![rest]
        })
        .integration_types(vec![InstallationContext::Guild])
        .contexts(vec![InteractionContext::Guild, InteractionContext::BotDm])
}
