//! The bodies of requests. Each one that holds text also forbids pings and embeds: an edit that
//! left them out would turn pings back on.

use assent_adapter::{
    Button, Error, ErrorKind, File, MenuCommand, Outbound, Part, Result, Verdict,
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use reqwest::multipart;
use serde_json::json;
use serenity::all::{
    ButtonStyle, CommandOptionType, CreateActionRow, CreateAllowedMentions, CreateAttachment,
    CreateButton, CreateCommand, CreateCommandOption, CreateInteractionResponse,
    CreateInteractionResponseMessage, CreateMessage, EditMessage, InstallationContext,
    InteractionContext, MessageFlags, Nonce,
};

pub const UPLOAD_LIMIT: u64 = 10 << 20;
const DESCRIPTION_LIMIT: usize = 100;

pub fn message(key: u128, message: Outbound<'_>) -> CreateMessage {
    let row = message
        .buttons
        .map(|action| CreateActionRow::Buttons(Button::both(action).map(button).into()));
    once(key)
        .content(&message.part.markup)
        .components(row.into_iter().collect())
}

pub fn edit(part: &Part) -> EditMessage {
    let edit = EditMessage::new()
        .content(&part.markup)
        .components(Vec::new());
    edit.allowed_mentions(CreateAllowedMentions::new())
        .flags(MessageFlags::SUPPRESS_EMBEDS)
}

pub fn upload(key: u128, file: &File) -> Result<multipart::Form> {
    let size = file.bytes.len() as u64;
    if size > UPLOAD_LIMIT {
        return Err(Error::new(
            ErrorKind::Refused,
            format!("the file is larger than {UPLOAD_LIMIT} bytes"),
        ));
    }
    // The builder only lists the file by name; Discord tells its type from that.
    let message = once(key).add_file(CreateAttachment::bytes([], &file.name));
    let bytes =
        multipart::Part::stream_with_length(file.bytes.clone(), size).file_name(file.name.clone());
    Ok(multipart::Form::new()
        .text("payload_json", json!(message).to_string())
        .part("files[0]", bytes))
}

/// A nonce holds 25 characters, and a key in base64 takes 22.
fn once(key: u128) -> CreateMessage {
    CreateMessage::new()
        .nonce(Nonce::String(
            BASE64_URL_SAFE_NO_PAD.encode(key.to_be_bytes()),
        ))
        .enforce_nonce(true)
        .allowed_mentions(CreateAllowedMentions::new())
        .flags(MessageFlags::SUPPRESS_EMBEDS)
}

fn button(choice: Button<'_>) -> CreateButton {
    let style = match choice.verdict {
        Verdict::Yes => ButtonStyle::Success,
        Verdict::No => ButtonStyle::Secondary,
    };
    CreateButton::new(choice.data())
        .label(choice.label())
        .style(style)
}

/// For the sender's eyes alone. A public answer would show everyone what was typed, such as a
/// connect code.
pub fn command_received(name: &str) -> CreateInteractionResponse {
    let notice = CreateInteractionResponseMessage::new().content(format!("Got `/{name}`."));
    CreateInteractionResponse::Message(
        notice
            .allowed_mentions(CreateAllowedMentions::new())
            .ephemeral(true),
    )
}

/// Offered only where the bot can answer: in its servers, and in direct chats with it.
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
