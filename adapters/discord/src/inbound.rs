//! Turns Discord's messages and interactions into events, and hands them to the host.

use std::time::Duration;

use assent_adapter::{
    AccountId, BotMessage, Button, Content, Edit, EventId, Inbound, Message, MessageId, Piece,
    Place, Press, Quote, Result, Sender, Verdict,
};
use reqwest::Method;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serenity::all::{
    ChannelId, ChannelType, CreateInteractionResponse, GuildId, InteractionType, MessageType,
};

use crate::{
    api::send,
    context, outbound,
    route::Route,
    state::BotState,
    text, threads,
    token::Question,
    wire::{self, Interaction, User, order},
};

/// An interaction's token dies after this long without an answer.
const INTERACTION_TIMEOUT: Duration = Duration::from_secs(3);

/// Parses a payload, or logs that it was skipped.
pub fn parse<T: DeserializeOwned>(event: Value) -> Option<T> {
    // serde's own words could quote the message.
    let parsed = serde_json::from_value(event);
    parsed
        .inspect_err(|_| {
            tracing::warn!(
                kind = std::any::type_name::<T>(),
                "skipped an unreadable event"
            )
        })
        .ok()
}

/// Hands a message to the host, unless it is the bot's own or a notice from Discord.
pub async fn message(bot: &BotState, message: &wire::Message) -> Result<()> {
    let Some(mut event) = read_message(bot, message).await? else {
        return Ok(());
    };
    let forward = bot.last_forwards.commented_on(message, &event).await;
    threads::choose_place(bot, message, &mut event).await;
    if let Some(mut forward) = forward {
        // The two are answered together, in the comment's thread if it has opened one.
        forward.place.clone_from(&event.place);
        forward.reply_token.clone_from(&event.reply_token);
        bot.host.receive(forward).await?;
    }
    bot.host.receive(event).await
}

/// Hands a changed message to the host, if its author edited it and it now mentions the bot.
/// Discord also reports a new link preview, a pin or a thread as a change.
pub async fn edit(bot: &BotState, message: &wire::Message) -> Result<()> {
    if message.edited_timestamp.is_none() {
        return Ok(());
    }
    let Some(mut event) = read_message(bot, message).await? else {
        return Ok(());
    };
    match &mut event.content {
        Content::Message(edited) if edited.mentioned => {
            edited.secondhand = !edited.attachments.is_empty();
            edited.edit = Some(Edit {
                first_sent_at: message.id.created_at().unix_timestamp(),
            });
            threads::choose_place(bot, message, &mut event).await;
            bot.host.receive(event).await
        }
        _ => Ok(()),
    }
}

async fn read_message(bot: &BotState, message: &wire::Message) -> Result<Option<Inbound>> {
    let author = &message.author;
    let is_spoken = matches!(
        message.kind,
        MessageType::Regular | MessageType::InlineReply
    );
    if !is_spoken || author.id == bot.me {
        return Ok(None);
    }
    let Some(place) = place(bot, message.guild_id, message.channel_id).await? else {
        return Ok(None);
    };
    let content = content(bot, message).await?;
    let direct = message.guild_id.is_none();
    Ok(Some(event(
        message.id.get(),
        place,
        direct,
        author,
        content,
    )))
}

async fn content(bot: &BotState, message: &wire::Message) -> Result<Content> {
    let author = &message.author;
    let body = &message.body;
    // A sticker arrives like this, and so do most messages in a server without the message-content
    // intent.
    let is_blank = body.content.is_empty()
        && body.attachments.is_empty()
        && message.message_snapshots.is_empty();
    if !author.system && (author.bot || message.webhook_id.is_some()) {
        return Ok(Content::FromBot(BotMessage {
            id: MessageId::new(message.id),
            author: Some(author.name()),
            text: context::quote(message, bot.me).text,
            is_verified: true,
        }));
    }
    if is_blank || author.system {
        return Ok(Content::Chatter);
    }
    let roles = match message.guild_id {
        Some(guild) => {
            bot.channel_cache
                .roles(&bot.api, guild, &message.mention_roles)
                .await?
        }
        None => Vec::new(),
    };
    let (text, mentioned) = text::typed_text(message, bot.me, &roles);
    let forwarded = message
        .message_snapshots
        .first()
        .map(|snapshot| &snapshot.message);
    let replied_to = message
        .referenced_message
        .as_ref()
        .map(|earlier| context::quote(earlier, bot.me));
    let files = body
        .attachments
        .iter()
        .chain(forwarded.into_iter().flat_map(|body| &body.attachments));
    let is_only_forward = forwarded.is_some() && text.is_empty() && body.attachments.is_empty();
    Ok(Content::Message(Message {
        id: Some(MessageId::new(message.id)),
        order: order(message.id.get()),
        text,
        mentioned,
        // A message that is fetched late may have been edited since.
        secondhand: forwarded.is_some()
            || !body.attachments.is_empty()
            || message.edited_timestamp.is_some(),
        reply_to: forwarded
            .map(|body| Quote {
                text: context::full_text(body),
                ..Quote::default()
            })
            .or(replied_to),
        attachments: files.map(context::attachment).collect(),
        piece: is_only_forward.then_some(Piece::Forward),
        mentions: text::mentions(&body.content, bot.me, &message.mentions, &roles),
        ..Message::default()
    }))
}

/// Stores a press or a command, and then tells Discord so. The answer itself follows later.
pub async fn interaction(bot: &BotState, interaction: &Interaction) -> Result<()> {
    let Some(event) = interaction_event(bot, interaction).await? else {
        return Ok(());
    };
    let _until_acknowledged = bot.acknowledging.lock().await;
    bot.host.receive(event).await?;
    acknowledge(bot, interaction).await;
    Ok(())
}

/// Like [`interaction`], while earlier messages are still being fetched. A YES must not overtake a
/// NO or a freeze among those, so it is only acknowledged, and returned to be stored in its turn.
pub async fn early_interaction(bot: &BotState, pressed: &Interaction) -> Result<Option<Inbound>> {
    let is_yes = matches!(
        read_interaction(bot, pressed),
        Some((Content::Press(press), _)) if press.verdict == Verdict::Yes
    );
    if !is_yes {
        return interaction(bot, pressed).await.map(|()| None);
    }
    acknowledge(bot, pressed).await;
    interaction_event(bot, pressed).await
}

async fn interaction_event(bot: &BotState, interaction: &Interaction) -> Result<Option<Inbound>> {
    let user = interaction
        .member
        .as_ref()
        .map(|member| &member.user)
        .or(interaction.user.as_ref());
    let (Some(user), Some((content, _))) = (user, read_interaction(bot, interaction)) else {
        return Ok(None);
    };
    if let Some(channel) = &interaction.channel {
        // Other people's direct chats: the bot is not in them, and they are not private to the
        // sender.
        if channel.kind == ChannelType::GroupDm {
            return Ok(None);
        }
        bot.channel_cache.insert_channel(channel).await;
    }
    let Some(place) = place(bot, interaction.guild_id, interaction.channel_id).await? else {
        return Ok(None);
    };
    let direct = interaction.guild_id.is_none();
    let question = match content {
        Content::Press(_) => Question::Press(&interaction.token),
        _ => Question::Command(&interaction.token),
    };
    let mut event = event(interaction.id.get(), place, direct, user, content);
    event.reply_token = (!direct).then(|| question.to_token());
    Ok(Some(event))
}

async fn acknowledge(bot: &BotState, interaction: &Interaction) {
    let Some((_, answer)) = read_interaction(bot, interaction) else {
        return;
    };
    let route = Route::InteractionResponse {
        interaction_id: interaction.id,
        token: &interaction.token,
    };
    let request = bot.api.request(Method::POST, route).json(&answer);
    if let Err(error) = send(request.timeout(INTERACTION_TIMEOUT)).await {
        // This is expected for an interaction that is replayed after a resume.
        tracing::warn!(%error, "could not acknowledge an interaction");
    }
}

/// Returns what an interaction says, and the acknowledgement to send for it.
fn read_interaction(
    bot: &BotState,
    interaction: &Interaction,
) -> Option<(Content, CreateInteractionResponse)> {
    let data = &interaction.data;
    match interaction.kind {
        InteractionType::Component => {
            let button = Button::from_data(data["custom_id"].as_str()?)?;
            let prompt = interaction
                .message
                .as_ref()
                .map(|message| MessageId::new(message.id));
            let press = Press {
                verdict: button.verdict,
                action: Some(button.action.to_owned()),
                prompt,
            };
            Some((
                Content::Press(press),
                CreateInteractionResponse::Acknowledge,
            ))
        }
        InteractionType::Command => {
            let name = data["name"].as_str()?;
            let arguments = data["options"][0]["value"].as_str().unwrap_or_default();
            let people = mentioned_people(data);
            let typed = format!("/{name} {arguments}");
            let message = Message {
                order: order(interaction.id.get()),
                text: text::readable(typed.trim(), &people, &[]),
                mentioned: true,
                mentions: text::mentions(arguments, bot.me, &people, &[]),
                ..Message::default()
            };
            Some((Content::Message(message), outbound::command_received(name)))
        }
        _ => None,
    }
}

/// The people whom a command's arguments mention.
fn mentioned_people(data: &Value) -> Vec<User> {
    let by_id = data["resolved"]["users"].as_object();
    let users = by_id.into_iter().flat_map(|users| users.values());
    users.cloned().filter_map(parse).collect()
}

async fn place(
    bot: &BotState,
    guild: Option<GuildId>,
    channel: ChannelId,
) -> Result<Option<Place>> {
    if guild.is_some() {
        return bot.channel_cache.place(&bot.api, channel).await;
    }
    bot.progress.note_direct_chat(channel).await?;
    Ok(Some(Place::room(channel)))
}

fn event(id: u64, place: Place, direct: bool, user: &User, content: Content) -> Inbound {
    let sender = Some(Sender {
        id: AccountId::new(user.id),
        name: Some(user.name()),
    });
    Inbound {
        id: EventId::new(id),
        place,
        direct,
        sender,
        reply_token: None,
        content,
    }
}
