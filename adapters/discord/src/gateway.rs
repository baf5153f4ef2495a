//! The gateway connection.
//!
//! Events are stored one at a time, in order, and the sequence moves only after each. Whatever ends
//! a connection, the next one resumes from the last stored event. Where Discord will not resume,
//! the missed messages are fetched before any new event is handled. The socket is dropped and never
//! closed, as a clean close would end the session.

use std::{sync::atomic::Ordering, time::Duration};

use assent_adapter::{Error, ErrorKind, Result};
use futures::{SinkExt, StreamExt};
use serde::Deserialize;
use serde_json::{Value, json};
use serenity::{
    all::{BotGateway as Gateway, GatewayIntents, Route},
    constants::{GATEWAY_VERSION, Opcode, close_codes},
};
use tokio::{
    net::TcpStream,
    sync::mpsc,
    time::{Instant, MissedTickBehavior, interval_at, timeout},
};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, client_async_tls, tungstenite::Message};

use crate::{
    api::CONNECT_TIMEOUT,
    bot::Bot,
    catch_up,
    errors::{bad_token, dropped},
    inbound,
    progress::Session,
    wire::{self, Application},
};

/// How many events may wait to be stored before the socket is left unread.
const BACKLOG: usize = 1024;
/// Discord resets the token of a bot that uses up its day's sessions.
const SESSIONS_IN_RESERVE: u64 = 10;

type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

#[derive(Deserialize)]
struct Frame {
    op: Opcode,
    s: Option<u64>,
    t: Option<String>,
    #[serde(default)]
    d: Value,
}

enum Ending {
    Reconnect,
    SessionLost,
    Closed(u16),
}

enum Work {
    Dispatch(Frame),
    Save,
}

pub async fn listen(bot: &Bot) -> Result<()> {
    let application: Application = bot.api.get(Route::Oauth2ApplicationCurrent).await?;
    let reads_content = application.reads_content() && !bot.content_refused.load(Ordering::Relaxed);
    let session = bot.progress.state().await.session_that(reads_content);
    let (socket, greeting) = match session {
        Some(session) => resume(bot, session).await?,
        None => identify(bot, reads_content).await?,
    };

    // What was read before the socket failed is still stored; a failure to store ends both at once.
    let (queue, work) = mpsc::channel(BACKLOG);
    let (ending, ()) = tokio::try_join!(
        async { Ok(read(socket, greeting, queue).await) },
        store(bot, work)
    )?;
    match ending? {
        Ending::Reconnect => Ok(()),
        Ending::SessionLost
        | Ending::Closed(close_codes::INVALID_SEQUENCE | close_codes::SESSION_TIMEOUT) => {
            bot.progress.state().await.session = None;
            Err(dropped("the session has ended"))
        }
        Ending::Closed(close_codes::DISALLOWED_GATEWAY_INTENTS)
            if !bot.content_refused.swap(true, Ordering::Relaxed) =>
        {
            Err(dropped(
                "Message Content Intent was refused; going on without it",
            ))
        }
        Ending::Closed(close_codes::AUTHENTICATION_FAILED) => Err(bad_token()),
        Ending::Closed(
            code @ close_codes::INVALID_SHARD..=close_codes::DISALLOWED_GATEWAY_INTENTS,
        ) => Err(Error::new(
            ErrorKind::BadSettings,
            format!("Discord's gateway refused the bot for good ({code})"),
        )),
        Ending::Closed(code) => Err(dropped(format_args!("Discord closed it ({code})"))),
    }
}

/// Returns a socket, and what to say first on it.
async fn resume(bot: &Bot, session: Session) -> Result<(Socket, Value)> {
    let socket = match connect(bot, &session.url).await {
        Ok(socket) => socket,
        // The session's own server may be gone for good.
        Err(_) => connect(bot, &bot.api.get::<Gateway>(Route::GatewayBot).await?.url).await?,
    };
    let resume =
        json!({ "token": bot.api.token(), "session_id": session.id, "seq": session.sequence });
    Ok((socket, json!({ "op": Opcode::Resume, "d": resume })))
}

async fn identify(bot: &Bot, reads_content: bool) -> Result<(Socket, Value)> {
    let gateway: Gateway = bot.api.get(Route::GatewayBot).await?;
    if gateway.session_start_limit.remaining <= SESSIONS_IN_RESERVE {
        let wait = Some(Duration::from_millis(
            gateway.session_start_limit.reset_after,
        ));
        return Err(Error::new(
            ErrorKind::TryLater(wait),
            "the bot has started nearly all of today's sessions",
        ));
    }
    let mut intents =
        GatewayIntents::GUILD_MESSAGES | GatewayIntents::DIRECT_MESSAGES | GatewayIntents::GUILDS;
    intents.set(GatewayIntents::MESSAGE_CONTENT, reads_content);
    let properties = json!({ "os": std::env::consts::OS, "browser": "assent", "device": "assent" });
    let identify =
        json!({ "token": bot.api.token(), "intents": intents.bits(), "properties": properties });
    Ok((
        connect(bot, &gateway.url).await?,
        json!({ "op": Opcode::Identify, "d": identify }),
    ))
}

async fn connect(bot: &Bot, address: &str) -> Result<Socket> {
    let mut url = bot.api.address(address)?;
    url.set_query(Some(&format!("v={GATEWAY_VERSION}&encoding=json")));
    let connecting = timeout(CONNECT_TIMEOUT, async {
        client_async_tls(url.as_str(), bot.api.network.dial(&url).await?).await
    });
    Ok(connecting.await.map_err(dropped)?.map_err(dropped)?.0)
}

/// Keeps the heartbeat going, however slow storing is.
async fn read(mut socket: Socket, greeting: Value, queue: mpsc::Sender<Work>) -> Result<Ending> {
    let hello = match timeout(CONNECT_TIMEOUT, next_frame(&mut socket))
        .await
        .map_err(dropped)??
    {
        Ok(hello) => hello,
        Err(code) => return Ok(Ending::Closed(code)),
    };
    let pace = hello.d["heartbeat_interval"]
        .as_u64()
        .filter(|pace| (1..=u32::MAX.into()).contains(pace));
    let pace = Duration::from_millis(pace.ok_or_else(|| dropped("it did not begin with Hello"))?);
    let mut heartbeats = interval_at(Instant::now() + pace / 2, pace);
    heartbeats.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut sequence = greeting["d"]["seq"].as_u64();
    let mut answered = true;
    say(&mut socket, greeting).await?;
    loop {
        let frame = tokio::select! {
            frame = next_frame(&mut socket) => frame?,
            _ = heartbeats.tick() => {
                if !std::mem::take(&mut answered) {
                    return Err(dropped("Discord went silent"));
                }
                say(&mut socket, json!({ "op": Opcode::Heartbeat, "d": sequence })).await?;
                continue;
            }
        };
        let frame = match frame {
            Ok(frame) => frame,
            Err(code) => return Ok(Ending::Closed(code)),
        };
        match frame.op {
            Opcode::Dispatch => {
                // An answer to a heartbeat may be stuck behind a backlog of these.
                answered = true;
                sequence = frame.s.or(sequence);
                queue.send(Work::Dispatch(frame)).await.map_err(dropped)?;
            }
            Opcode::Heartbeat => {
                say(
                    &mut socket,
                    json!({ "op": Opcode::Heartbeat, "d": sequence }),
                )
                .await?
            }
            Opcode::HeartbeatAck => {
                answered = true;
                queue.send(Work::Save).await.map_err(dropped)?;
            }
            Opcode::InvalidSession if frame.d != true => return Ok(Ending::SessionLost),
            Opcode::InvalidSession => return Err(dropped("Discord asked for a resume")),
            Opcode::Reconnect => return Ok(Ending::Reconnect),
            _ => {}
        }
    }
}

/// The next frame, or the code that the socket was closed with.
async fn next_frame(socket: &mut Socket) -> Result<Result<Frame, u16>> {
    loop {
        match socket
            .next()
            .await
            .ok_or_else(|| dropped("Discord closed it"))?
            .map_err(dropped)?
        {
            Message::Text(text) => match serde_json::from_str(&text) {
                Ok(frame) => return Ok(Ok(frame)),
                Err(_) => tracing::warn!("skipped a gateway frame that could not be read"),
            },
            Message::Close(Some(close)) => return Ok(Err(close.code.into())),
            _ => {}
        }
    }
}

async fn say(socket: &mut Socket, frame: Value) -> Result<()> {
    socket
        .send(Message::text(frame.to_string()))
        .await
        .map_err(dropped)
}

async fn store(bot: &Bot, mut work: mpsc::Receiver<Work>) -> Result<()> {
    while let Some(work) = work.recv().await {
        match work {
            Work::Dispatch(frame) => dispatch(bot, frame).await?,
            Work::Save => bot.progress.save().await?,
        }
    }
    Ok(())
}

async fn dispatch(bot: &Bot, Frame { s, t, d, .. }: Frame) -> Result<()> {
    let name = t.unwrap_or_default();
    if name == "READY" {
        let text = |field: &str| d[field].as_str().unwrap_or_default().to_owned();
        let session = Session {
            id: text("session_id"),
            url: text("resume_gateway_url"),
            sequence: s.unwrap_or(0),
        };
        bot.progress
            .state()
            .await
            .begin(session, catch_up::snowflake_ago(Duration::ZERO));
        bot.progress.save().await?;
    }
    catch_up::if_behind(bot).await?;
    match name.as_str() {
        "READY" | "RESUMED" => bot.host.connected(),
        "MESSAGE_CREATE" => {
            if let Some(message) = inbound::parse::<wire::Message>(d) {
                inbound::message(bot, &message).await?;
                bot.progress.state().await.pass(message.id);
            }
        }
        "INTERACTION_CREATE" => {
            if let Some(interaction) = inbound::parse(d) {
                inbound::interaction(bot, interaction).await?;
            }
        }
        _ => {}
    }
    bot.progress.state().await.advance(s);
    Ok(())
}
