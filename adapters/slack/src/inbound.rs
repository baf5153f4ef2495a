//! Turns Slack's payloads into events.

use assent_adapter::{
    AccountId, Attachment, BotMessage, Button, Content, Edit, EventId, Inbound, Mention, Message,
    MessageId, MessageOrder, Piece, Place, Press, Quote, RoomId, Sender, Sharing, TopicId,
};
use serde_json::Value;

use crate::{accounts, text};

const SYSTEM_ACCOUNTS: [&str; 2] = ["USLACKBOT", "USLACK"];
/// Slack splits a text at about 4,000 characters, or at a line break before that.
const SPLIT_FROM_CHARS: usize = 3_000;

/// Who the bot is in Slack.
pub struct BotIdentity {
    pub user: String,
    /// The workspace, or the Grid organisation, that the bot's token belongs to.
    pub installation: String,
}

/// The workspace or Grid organisation that `source` belongs to. It may be an authorization, a
/// press, a command or the answer to `auth.test`.
pub fn installation(source: &Value) -> Option<&str> {
    let whole_org = &source["is_enterprise_install"];
    let (id, object) = if *whole_org == true || *whole_org == "true" {
        ("enterprise_id", "enterprise")
    } else {
        ("team_id", "team")
    };
    source[id].as_str().or(source[object]["id"].as_str())
}

/// Whether a payload is for this bot's installation. An event's own `team_id` cannot tell, since in
/// a Slack Connect channel it may be the other organisation's.
fn is_for(me: &BotIdentity, payload: &Value) -> bool {
    installation(payload.pointer("/authorizations/0").unwrap_or(payload)) == Some(&me.installation)
}

/// Reads a message from someone else, or a press of a button. Returns `None` for anything else.
pub fn event(me: &BotIdentity, payload: &Value) -> Option<Inbound> {
    match payload["type"].as_str()? {
        "event_callback" if is_for(me, payload) => message(me, &payload["event"]),
        "block_actions" if is_for(me, payload) => press(payload),
        _ => None,
    }
}

/// What an event says of whether its channel is in Slack Connect. Every event of a channel says so,
/// also one that is otherwise dropped, such as that somebody joined.
pub fn sharing(me: &BotIdentity, payload: &Value) -> Option<(RoomId, Sharing)> {
    let channel = payload["event"]["channel"].as_str()?;
    let sharing = Sharing {
        is_shared: payload["is_ext_shared_channel"].as_bool()?,
        at: payload["event_time"].as_i64().unwrap_or_default(),
    };
    (is_for(me, payload) && !is_direct(channel)).then(|| (RoomId::new(channel), sharing))
}

/// Whether a payload says that the app, or a bot's token, has been withdrawn.
pub fn is_revocation(payload: &Value) -> bool {
    let event = &payload["event"];
    event["type"] == "app_uninstalled"
        || (event["type"] == "tokens_revoked" && event["tokens"]["bot"][0].is_string())
}

/// The account that a payload for this bot says has been deactivated.
pub fn deactivated_account(me: &BotIdentity, payload: &Value) -> Option<AccountId> {
    accounts::deactivated(&payload["event"]).filter(|_| is_for(me, payload))
}

/// A mention comes both as `app_mention` and as `message`, and either may be the one that is kept.
/// So nothing here may rest on a field that only one of them has, such as `channel_type`.
fn message(me: &BotIdentity, event: &Value) -> Option<Inbound> {
    if !matches!(event["type"].as_str()?, "message" | "app_mention") {
        return None;
    }
    let channel = event["channel"].as_str()?;
    // A link's preview and a reply in its thread also change a message, without marking it edited.
    let is_change = event["subtype"] == "message_changed";
    let event = if is_change { &event["message"] } else { event };
    let is_edit = event["edited"].is_object();
    let ts = event["ts"].as_str()?;
    let user = event["user"].as_str();
    let subtype = event["subtype"].as_str();
    let is_plain = matches!(subtype, None | Some("file_share" | "thread_broadcast"));
    let is_spoken = is_plain || matches!(subtype, Some("bot_message" | "me_message"));
    if !is_spoken || (is_change && !is_edit) || user == Some(&me.user) {
        return None;
    }
    let id = format!("{channel}:{ts}");
    let place = place(channel, ts, &event["thread_ts"]);
    let sender = user.map(|user| Sender {
        id: AccountId::new(user),
        name: None,
    });
    let is_person =
        event["bot_id"].is_null() && user.is_some_and(|user| !SYSTEM_ACCOUNTS.contains(&user));
    if !is_plain || !is_person {
        return (!is_edit).then(|| inbound(id, place, sender, chatter(event, ts)));
    }
    let mut message = written_by_person(me, event, ts);
    if is_edit {
        const MICROS: i64 = 1_000_000;
        let first_sent_at = message.order.filter(|_| message.mentioned)?.0 / MICROS;
        message.edit = Some(Edit { first_sent_at });
    } else if event["type"] == "app_mention" && message.attachments.is_empty() {
        message.piece = Some(Piece::Preview);
    } else if is_direct(channel) || thread(&event["thread_ts"]).is_some() {
        // At the top of a channel, each piece of a split text is a conversation of its own.
        let typed = event["text"].as_str().unwrap_or_default();
        let is_long = typed.chars().count() >= SPLIT_FROM_CHARS;
        message.piece = is_long.then_some(Piece::Paste { is_full: false });
    }
    Some(inbound(id, place, sender, Content::Message(message)))
}

/// Slackbot repeats what anyone tells it to, so it does not count as another bot.
fn chatter(event: &Value, ts: &str) -> Content {
    let user = event["user"].as_str().unwrap_or_default();
    if event["bot_id"].is_null() || SYSTEM_ACCOUNTS.contains(&user) {
        return Content::Chatter;
    }
    let author = event["username"]
        .as_str()
        .or(event["bot_profile"]["name"].as_str());
    Content::FromBot(BotMessage {
        id: MessageId::new(ts),
        author: author.map(str::to_owned),
        text: text::full_text(event),
        is_verified: true,
    })
}

fn written_by_person(me: &BotIdentity, event: &Value, ts: &str) -> Message {
    let (typed, mentioned) = text::typed_text(event, &me.user);
    let mut lines = vec![typed];
    lines.extend(text::tables(&event["blocks"]));
    let mut shared = Vec::new();
    let mut linked = Vec::new();
    for extra in text::items(&event["attachments"]) {
        let is_link_preview = extra["from_url"].is_string() || extra["original_url"].is_string();
        let tables = text::tables(&extra["blocks"]);
        if extra["is_share"] == true {
            shared.push(quote(extra));
        } else if extra["is_msg_unfurl"] == true || (!is_link_preview && tables.is_empty()) {
            linked.push(quote(extra));
        } else if !is_link_preview {
            lines.extend(tables);
        }
    }
    let attachments = files(event);
    let secondhand = !shared.is_empty() || !attachments.is_empty();
    let mut shared = shared.into_iter();
    Message {
        id: Some(MessageId::new(ts)),
        order: order(ts),
        text: lines.join("\n").trim().to_owned(),
        mentioned,
        secondhand,
        reply_to: shared.next(),
        attachments,
        quoted: shared.chain(linked).collect(),
        mentions: text::mentions(event["text"].as_str().unwrap_or_default(), &me.user),
        ..Message::default()
    }
}

/// Another message, which this one forwards or links to.
fn quote(shown: &Value) -> Quote {
    Quote {
        author: shown["author_name"].as_str().map(str::to_owned),
        text: text::block_lines(shown).join("\n"),
        attachments: files(shown),
        ..Quote::default()
    }
}

pub fn files(message: &Value) -> Vec<Attachment> {
    text::items(&message["files"])
        .filter_map(attachment)
        .collect()
}

fn attachment(file: &Value) -> Option<Attachment> {
    Some(Attachment {
        name: file["name"].as_str().map(str::to_owned),
        media_type: file["mimetype"].as_str().map(str::to_owned),
        size: file["size"].as_u64(),
        // A file from another organisation comes with nothing but its id.
        handle: file["id"].as_str()?.to_owned(),
    })
}

fn press(payload: &Value) -> Option<Inbound> {
    let container = &payload["container"];
    let action = &payload["actions"][0];
    let user = &payload["user"];
    let channel = container["channel_id"].as_str()?;
    let ts = container["message_ts"].as_str()?;
    let choice = Button::from_data(action["value"].as_str()?)?;
    let sender = Sender {
        id: AccountId::new(user["id"].as_str()?),
        name: user["username"].as_str().map(str::to_owned),
    };
    let id = format!("{channel}:{}:{}", sender.id, action["action_ts"].as_str()?);
    let place = Place {
        room: RoomId::new(channel),
        topic: thread(&container["thread_ts"]).filter(|t| t.as_str() != ts),
    };
    let press = Press {
        verdict: choice.verdict,
        action: Some(choice.action.to_owned()),
        prompt: Some(MessageId::new(ts)),
    };
    Some(inbound(id, place, Some(sender), Content::Press(press)))
}

/// A slash command, before it is known where its answer goes.
pub struct SlashCommand<'a> {
    pub sender: Sender,
    /// The id of the channel in which it was typed.
    pub typed_in: &'a str,
    trigger: &'a str,
    text: &'a str,
    mentions: Vec<Mention>,
}

/// Returns `None` unless the payload is a slash command for this bot.
pub fn command<'a>(me: &BotIdentity, payload: &'a Value) -> Option<SlashCommand<'a>> {
    if !payload["command"].is_string() || !is_for(me, payload) {
        return None;
    }
    let name = payload["user_name"].as_str().map(str::to_owned);
    let typed = payload["text"].as_str().unwrap_or_default();
    Some(SlashCommand {
        sender: Sender {
            id: AccountId::new(payload["user_id"].as_str()?),
            name,
        },
        typed_in: payload["channel_id"].as_str()?,
        trigger: payload["trigger_id"].as_str()?,
        text: typed,
        mentions: text::mentions(typed, &me.user),
    })
}

impl SlashCommand<'_> {
    pub fn into_event(self, place: Place) -> Inbound {
        let words = text::readable(self.text);
        let words = words.trim().trim_start_matches(['/', '!']);
        let text = format!("/{}", if words.is_empty() { "help" } else { words });
        let message = Message {
            text,
            mentioned: true,
            mentions: self.mentions,
            ..Message::default()
        };
        inbound(
            format!("command:{}", self.trigger),
            place,
            Some(self.sender),
            Content::Message(message),
        )
    }
}

fn inbound(id: String, place: Place, sender: Option<Sender>, content: Content) -> Inbound {
    let direct = is_direct(place.room.as_str());
    Inbound {
        id: EventId::new(id),
        place,
        direct,
        sender,
        reply_token: None,
        content,
    }
}

/// A message at the top of a channel is answered in its own thread; one at the top of a direct
/// chat, below it.
fn place(channel: &str, ts: &str, thread_ts: &Value) -> Place {
    let topic = thread(thread_ts).or_else(|| (!is_direct(channel)).then(|| TopicId::new(ts)));
    Place {
        room: RoomId::new(channel),
        topic,
    }
}

fn thread(thread_ts: &Value) -> Option<TopicId> {
    thread_ts
        .as_str()
        .filter(|ts| !ts.is_empty())
        .map(TopicId::new)
}

/// A chat of several people has a `G` or `C` id, like a channel.
fn is_direct(channel: &str) -> bool {
    channel.starts_with('D')
}

/// A `ts` in microseconds, read as two integers: a float would round it.
pub fn order(ts: &str) -> Option<MessageOrder> {
    let (seconds, micros) = ts.split_once('.')?;
    let seconds: i64 = seconds.parse().ok()?;
    let micros: i64 = micros.parse().ok()?;
    let total = seconds.checked_mul(1_000_000)?.checked_add(micros)?;
    Some(MessageOrder(total))
}
