//! The gateway connection.
//!
//! Events are stored one at a time, in order, and the sequence moves only after each. Whatever ends
//! a connection, the next one resumes from the last stored event. Where Discord will not resume,
//! the missed messages are fetched before any new event is handled, except for interactions, which
//! must be acknowledged within three seconds. The socket is dropped and never closed, as a clean
//! close would end the session.

use std::{collections::VecDeque, sync::atomic::Ordering, time::Duration};

use assent_adapter::{Error, ErrorKind, Inbound, Result};
use futures::{SinkExt, StreamExt};
use serde::Deserialize;
use serde_json::{Value, json};
use serenity::{
    all::{BotGateway as Gateway, GatewayIntents},
    constants::{GATEWAY_VERSION, Opcode, close_codes},
};
use tokio::{
    net::TcpStream,
    sync::{mpsc, oneshot},
    time::{Instant, MissedTickBehavior, interval_at, timeout},
};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, client_async_tls, tungstenite::Message};

use crate::{
    api::CONNECT_TIMEOUT,
    catch_up,
    errors::{bad_token, connection_failed},
    inbound,
    progress::Session,
    route::Route,
    state::BotState,
    wire::{self, Application},
};

/// How many events may wait to be stored before the socket is left unread.
const MAX_BACKLOG: usize = 1024;
/// Discord resets the token of a bot that uses up its day's sessions.
const SESSIONS_IN_RESERVE: u64 = 10;

type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

/// One message of the gateway, with Discord's own names: `s` is its sequence number, `t` the name
/// of its event, and `d` its data.
#[derive(Deserialize)]
struct Frame {
    op: Opcode,
    s: Option<u64>,
    t: Option<String>,
    #[serde(default)]
    d: Value,
}

/// Why Discord ended a connection.
enum Disconnect {
    Reconnect,
    SessionLost,
    Closed(u16),
}

/// What the task that reads the socket asks of the task that stores events.
enum Work {
    Dispatch(Frame),
    /// An interaction that was acknowledged ahead of its turn, and may be stored already.
    Acknowledged {
        sequence: Option<u64>,
        to_store: Option<Box<Inbound>>,
    },
    Save,
}

pub async fn listen(bot: &BotState) -> Result<()> {
    let application: Application = bot.api.get(Route::Oauth2ApplicationCurrent).await?;
    let reads_content = application.reads_content() && !bot.content_refused.load(Ordering::Relaxed);
    bot.reads_content.store(reads_content, Ordering::Relaxed);
    let session = bot.progress.state().await.resumable_session(reads_content);
    let (socket, greeting) = match session {
        Some(session) => resume(bot, session).await?,
        None => identify(bot, reads_content).await?,
    };

    // What was read before the socket failed is still stored; a failure to store ends both at once.
    let (queue, work) = mpsc::channel(MAX_BACKLOG);
    let (disconnect, ()) = tokio::try_join!(
        async { Ok(read(socket, greeting, queue).await) },
        store(bot, work)
    )?;
    match disconnect? {
        Disconnect::Reconnect => Ok(()),
        Disconnect::SessionLost
        | Disconnect::Closed(close_codes::INVALID_SEQUENCE | close_codes::SESSION_TIMEOUT) => {
            bot.progress.state().await.session = None;
            Err(connection_failed("the session has ended"))
        }
        Disconnect::Closed(close_codes::DISALLOWED_GATEWAY_INTENTS)
            if !bot.content_refused.swap(true, Ordering::Relaxed) =>
        {
            Err(connection_failed(
                "Message Content Intent was refused; going on without it",
            ))
        }
        Disconnect::Closed(close_codes::AUTHENTICATION_FAILED) => Err(bad_token()),
        Disconnect::Closed(
            code @ close_codes::INVALID_SHARD..=close_codes::DISALLOWED_GATEWAY_INTENTS,
        ) => Err(Error::new(
            ErrorKind::BadSettings,
            format!("Discord's gateway refused the bot for good ({code})"),
        )),
        Disconnect::Closed(code) => Err(connection_failed(format_args!(
            "Discord closed it ({code})"
        ))),
    }
}

/// Connects, and returns the socket with the first frame to send on it.
async fn resume(bot: &BotState, session: Session) -> Result<(Socket, Value)> {
    let socket = match connect(bot, &session.url).await {
        Ok(socket) => socket,
        // The session's own server may be gone for good.
        Err(_) => connect(bot, &bot.api.get::<Gateway>(Route::GatewayBot).await?.url).await?,
    };
    let resume =
        json!({ "token": bot.api.token(), "session_id": session.id, "seq": session.sequence });
    Ok((socket, json!({ "op": Opcode::Resume, "d": resume })))
}

/// Like [`resume`], but starts a new session.
async fn identify(bot: &BotState, reads_content: bool) -> Result<(Socket, Value)> {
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

async fn connect(bot: &BotState, address: &str) -> Result<Socket> {
    let mut url = bot.api.address(address)?;
    url.set_query(Some(&format!("v={GATEWAY_VERSION}&encoding=json")));
    let connecting = timeout(CONNECT_TIMEOUT, async {
        client_async_tls(url.as_str(), bot.api.network.dial(&url).await?).await
    });
    Ok(connecting
        .await
        .map_err(connection_failed)?
        .map_err(connection_failed)?
        .0)
}

/// Reads the socket into `queue`, and keeps the heartbeat going however slow storing is.
async fn read(
    mut socket: Socket,
    greeting: Value,
    queue: mpsc::Sender<Work>,
) -> Result<Disconnect> {
    let hello = match timeout(CONNECT_TIMEOUT, next_frame(&mut socket))
        .await
        .map_err(connection_failed)??
    {
        Ok(hello) => hello,
        Err(code) => return Ok(Disconnect::Closed(code)),
    };
    let pace = hello.d["heartbeat_interval"]
        .as_u64()
        .filter(|pace| (1..=u32::MAX.into()).contains(pace));
    let pace = Duration::from_millis(
        pace.ok_or_else(|| connection_failed("it did not begin with Hello"))?,
    );
    let mut heartbeats = interval_at(Instant::now() + pace / 2, pace);
    heartbeats.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut sequence = greeting["d"]["seq"].as_u64();
    let mut answered = true;
    send_frame(&mut socket, greeting).await?;
    loop {
        let frame = tokio::select! {
            frame = next_frame(&mut socket) => frame?,
            _ = heartbeats.tick() => {
                if !std::mem::take(&mut answered) {
                    return Err(connection_failed("Discord went silent"));
                }
                send_frame(&mut socket, json!({ "op": Opcode::Heartbeat, "d": sequence })).await?;
                continue;
            }
        };
        let frame = match frame {
            Ok(frame) => frame,
            Err(code) => return Ok(Disconnect::Closed(code)),
        };
        match frame.op {
            Opcode::Dispatch => {
                // An answer to a heartbeat may be stuck behind a backlog of these.
                answered = true;
                sequence = frame.s.or(sequence);
                queue
                    .send(Work::Dispatch(frame))
                    .await
                    .map_err(connection_failed)?;
            }
            Opcode::Heartbeat => {
                send_frame(
                    &mut socket,
                    json!({ "op": Opcode::Heartbeat, "d": sequence }),
                )
                .await?
            }
            Opcode::HeartbeatAck => {
                answered = true;
                queue.send(Work::Save).await.map_err(connection_failed)?;
            }
            Opcode::InvalidSession if frame.d != true => return Ok(Disconnect::SessionLost),
            Opcode::InvalidSession => return Err(connection_failed("Discord asked for a resume")),
            Opcode::Reconnect => return Ok(Disconnect::Reconnect),
            _ => {}
        }
    }
}

/// The next frame, or the code that the socket was closed with.
async fn next_frame(socket: &mut Socket) -> Result<Result<Frame, u16>> {
    loop {
        let message = socket
            .next()
            .await
            .ok_or_else(|| connection_failed("Discord closed it"))?;
        match message.map_err(connection_failed)? {
            Message::Text(text) => match serde_json::from_str(&text) {
                Ok(frame) => return Ok(Ok(frame)),
                Err(_) => tracing::warn!("skipped a gateway frame that could not be read"),
            },
            Message::Close(Some(close)) => return Ok(Err(close.code.into())),
            _ => {}
        }
    }
}

async fn send_frame(socket: &mut Socket, frame: Value) -> Result<()> {
    socket
        .send(Message::text(frame.to_string()))
        .await
        .map_err(connection_failed)
}

async fn store(bot: &BotState, mut work: mpsc::Receiver<Work>) -> Result<()> {
    // What came during a catch-up, and waits for its end.
    let mut held = VecDeque::new();
    loop {
        let next = match held.pop_front() {
            None => work.recv().await,
            next => next,
        };
        match next {
            Some(Work::Dispatch(frame)) => {
                if frame.t.as_deref() == Some("READY") {
                    begin_session(bot, &frame).await?;
                }
                catch_up_and_interact(bot, &mut work, &mut held).await?;
                dispatch(bot, frame).await?;
            }
            Some(Work::Acknowledged { sequence, to_store }) => {
                if let Some(event) = to_store {
                    bot.host.receive(*event).await?;
                }
                bot.progress.state().await.advance_sequence(sequence);
            }
            Some(Work::Save) => bot.progress.save().await?,
            None => return Ok(()),
        }
    }
}

async fn begin_session(bot: &BotState, ready: &Frame) -> Result<()> {
    let text = |field: &str| ready.d[field].as_str().unwrap_or_default().to_owned();
    let session = Session {
        id: text("session_id"),
        url: text("resume_gateway_url"),
        sequence: ready.s.unwrap_or(0),
    };
    let now = catch_up::snowflake_ago(Duration::ZERO);
    bot.progress.state().await.begin(session, now);
    bot.progress.save().await
}

/// Fetches the missed messages, if there are any. Meanwhile it handles the interactions that come,
/// and adds all other work to `held`.
async fn catch_up_and_interact(
    bot: &BotState,
    work: &mut mpsc::Receiver<Work>,
    held: &mut VecDeque<Work>,
) -> Result<()> {
    if !bot.progress.state().await.behind {
        return Ok(());
    }
    let (while_fetching, mut fetched) = oneshot::channel::<()>();
    let fetching = async move {
        let _until_done = while_fetching;
        catch_up::if_behind(bot).await
    };
    let interacting = async {
        loop {
            let next = tokio::select! {
                biased;
                _ = &mut fetched => return Ok(()),
                Some(next) = work.recv(), if held.len() < MAX_BACKLOG => next,
            };
            held.push_back(match next {
                Work::Dispatch(frame) if frame.t.as_deref() == Some("INTERACTION_CREATE") => {
                    let to_store = match inbound::parse(frame.d) {
                        Some(interaction) => inbound::early_interaction(bot, &interaction).await?,
                        None => None,
                    };
                    Work::Acknowledged {
                        sequence: frame.s,
                        to_store: to_store.map(Box::new),
                    }
                }
                other => other,
            });
        }
    };
    tokio::try_join!(fetching, interacting).map(drop)
}

async fn dispatch(bot: &BotState, Frame { s, t, d, .. }: Frame) -> Result<()> {
    let name = t.unwrap_or_default();
    match name.as_str() {
        "READY" | "RESUMED" => bot.host.connected(),
        "MESSAGE_CREATE" => {
            if let Some(message) = inbound::parse::<wire::Message>(d) {
                inbound::message(bot, &message).await?;
                bot.progress.state().await.advance_cursor(message.id);
            }
        }
        "MESSAGE_UPDATE" => {
            if let Some(message) = inbound::parse(d) {
                inbound::edit(bot, &message).await?;
            }
        }
        "INTERACTION_CREATE" => {
            if let Some(interaction) = inbound::parse(d) {
                inbound::interaction(bot, &interaction).await?;
            }
        }
        _ => {}
    }
    bot.progress.state().await.advance_sequence(s);
    Ok(())
}
