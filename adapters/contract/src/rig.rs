//! Runs an adapter against its platform's double.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use assent_adapter::{
    Adapter, BotSetup, Buttons, Content, Envelope, Inbound, MenuCommand, MenuTranslation, Message,
    Outbound, Piece, Place, Platform, Profile, Purpose, Result, Sent, Settings, Text, Transport,
    Webhook,
};
use tempfile::TempDir;
use tokio::task::JoinSet;

use crate::{
    double::{Act, Double, Person, Request},
    host::RecordingHost,
};

const BACKOFF: Duration = Duration::from_millis(20);

/// The commands that a rig's bot is given.
fn commands() -> Vec<MenuCommand> {
    vec![
        MenuCommand {
            name: "help",
            usage: "",
            about: "List the commands".to_owned(),
            translations: vec![in_japanese("", "コマンドの一覧を表示")],
        },
        MenuCommand {
            name: "connect",
            usage: "CODE",
            about: "Link this chat account".to_owned(),
            translations: vec![in_japanese("コード", "このアカウントを連携")],
        },
    ]
}

fn in_japanese(usage: &str, about: &str) -> MenuTranslation {
    MenuTranslation {
        language: "ja",
        usage: usage.to_owned(),
        about: about.to_owned(),
    }
}

/// The English buttons for an action.
pub(crate) fn buttons_of(action: &str) -> Buttons<'_> {
    Buttons {
        action,
        yes: "Yes",
        no: "No",
    }
}

/// A bot that runs against a double, as the gateway would run it.
pub struct Rig<D> {
    pub platform: &'static dyn Platform,
    pub double: D,
    pub host: Arc<RecordingHost>,
    pub bot: Arc<dyn Adapter>,
    pub profile: Profile,
    pub settings: Settings,
    folder: TempDir,
    listener: JoinSet<()>,
    serial: AtomicU64,
}

impl<D: Double> Rig<D> {
    /// Checks the settings, opens and registers the bot, and waits for its connection if it holds
    /// one.
    pub async fn start(platform: &'static dyn Platform, double: D) -> Self {
        assent_adapter::install_tls();
        let mut settings = double.settings();
        settings.refuse_unknown(platform.settings()).unwrap();
        let profile = platform.check(&mut settings).await.unwrap();
        let host = Arc::new(RecordingHost::default());
        let folder = TempDir::new().unwrap();
        let bot = platform
            .open(setup(&settings, &profile, &host, &folder))
            .await
            .unwrap();
        assert_eq!(
            platform.transport(&settings).unwrap(),
            bot.capabilities().transport
        );
        let listener = JoinSet::new();
        let serial = AtomicU64::new(1);
        let mut rig = Self {
            platform,
            double,
            host,
            bot,
            profile,
            settings,
            folder,
            listener,
            serial,
        };
        rig.run().await;
        rig
    }

    /// Drops the bot's connection part-way, as a crash would.
    pub async fn stop(&mut self) {
        self.listener.shutdown().await;
    }

    /// Starts a new bot that has only what the old one stored.
    pub async fn restart(&mut self) {
        self.stop().await;
        let setup = setup(&self.settings, &self.profile, &self.host, &self.folder);
        self.bot = self.platform.open(setup).await.unwrap();
        self.run().await;
    }

    async fn run(&mut self) {
        self.bot.register().await.unwrap();
        if self.takes_webhooks() {
            return;
        }
        let bot = self.bot.clone();
        let before = self.host.connections();
        self.listener.spawn(async move {
            loop {
                if let Err(error) = bot.listen().await {
                    eprintln!("the connection ended: {error:?}");
                    tokio::time::sleep(BACKOFF).await;
                }
            }
        });
        self.host.until_connected(before + 1).await;
    }

    pub fn takes_webhooks(&self) -> bool {
        self.bot.capabilities().transport == Transport::Webhook
    }

    pub async fn webhook(&self, request: &Request) -> Result<String> {
        self.bot
            .webhook(Webhook {
                headers: &request.headers,
                body: &request.body,
            })
            .await
    }

    /// Delivers an event by either transport. Over a connection, the bot may not have read it yet.
    pub async fn deliver(&self, event: &D::Event) {
        for request in self.double.deliver(event).await {
            self.webhook(&request).await.unwrap();
        }
    }

    /// Delivers an event, and returns all that the host was handed for it. A later message from the
    /// same person in the same place marks the end, so "nothing" is known without waiting.
    pub async fn outcome(&self, from: &Person, place: &Place, event: &D::Event) -> Vec<Inbound> {
        const MARK: &str = "end-mark-";
        let says = |event: &Inbound, words: &str| match &event.content {
            Content::Message(message) => message.text.contains(words),
            _ => false,
        };
        let before = self.host.events().len();
        self.deliver(event).await;
        let mark = format!("{MARK}{}.", self.key());
        let act = if *place == from.direct {
            Act::Say(&mark)
        } else {
            Act::Mention(&mark)
        };
        self.deliver(&self.double.event(from, place, act).unwrap())
            .await;
        self.host.heard(|event| says(event, &mark)).await;
        self.host
            .events()
            .into_iter()
            .skip(before)
            .filter(|event| !says(event, MARK))
            .collect()
    }

    /// Has a person do something that the bot must hear. If it is heard twice, both copies must say
    /// the same.
    pub async fn hear(&self, from: &Person, place: &Place, act: Act<'_>) -> Inbound {
        let mut heard = self
            .outcome(from, place, &self.double.event(from, place, act).unwrap())
            .await;
        heard.retain(|event| !is_preview(event));
        heard.dedup();
        assert_eq!(heard.len(), 1, "{act:?} should be one event: {heard:?}");
        heard.remove(0)
    }

    /// A new person who has already written to the bot.
    pub async fn acquaintance(&self) -> Person {
        let person = self.double.person().await;
        self.hear(&person, &person.direct, Act::Say("hello")).await;
        person
    }

    /// A new idempotency key, with both its halves filled.
    pub fn key(&self) -> u128 {
        u128::from(self.serial.fetch_add(1, Ordering::Relaxed))
            .wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835)
    }

    pub fn envelope<'a>(&self, place: &'a Place) -> Envelope<'a> {
        Envelope::new(place, self.key())
    }

    /// The envelope of an answer to this event.
    pub fn envelope_for<'a>(&self, event: &'a Inbound) -> Envelope<'a> {
        Envelope {
            reply_token: event.reply_token.as_ref(),
            ..self.envelope(&event.place)
        }
    }

    /// Sends every part of a text, with any buttons on the last, and returns the last receipt.
    pub async fn send(&self, place: &Place, text: &Text, buttons: Option<&str>) -> Result<Sent> {
        let purpose = buttons.map_or(Purpose::Reply, |_| Purpose::Prompt);
        let parts = self.bot.render(text);
        let (last, earlier) = parts
            .split_last()
            .expect("the text should render as something");
        for part in earlier {
            let message = Outbound::new(part, purpose);
            self.bot.send(self.envelope(place), message).await?;
        }
        let message = Outbound {
            buttons: buttons.map(buttons_of),
            ..Outbound::new(last, purpose)
        };
        self.bot.send(self.envelope(place), message).await
    }

    /// Answers an event with a few plain words.
    pub async fn answer(&self, event: &Inbound, words: &str, purpose: Purpose) -> Result<Sent> {
        let part = self.bot.render(&Text::Plain(words.to_owned())).remove(0);
        let message = Outbound {
            buttons: (purpose == Purpose::Prompt).then_some(buttons_of("k7m2p9")),
            ..Outbound::new(&part, purpose)
        };
        self.bot.send(self.envelope_for(event), message).await
    }

    /// Sends plain words.
    pub async fn say(&self, place: &Place, words: &str) -> Result<Sent> {
        self.send(place, &Text::Plain(words.to_owned()), None).await
    }

    /// What a reader sees of each of the bot's messages in a place.
    pub fn seen(&self, place: &Place) -> Vec<String> {
        self.double
            .posts(place)
            .into_iter()
            .map(|post| post.shown.text)
            .collect()
    }
}

fn is_preview(event: &Inbound) -> bool {
    matches!(&event.content, Content::Message(message) if message.piece == Some(Piece::Preview))
}

fn setup(
    settings: &Settings,
    profile: &Profile,
    host: &Arc<RecordingHost>,
    folder: &TempDir,
) -> BotSetup {
    BotSetup {
        settings: settings.clone(),
        profile: profile.clone(),
        host: host.clone(),
        folder: folder.path().join("bot"),
        webhook_url: Some("https://gateway.example/hooks/bot".parse().unwrap()),
        commands: commands(),
    }
}

#[track_caller]
pub fn message_of(event: &Inbound) -> &Message {
    match &event.content {
        Content::Message(message) => message,
        other => panic!("expected a message, got {other:?}"),
    }
}
