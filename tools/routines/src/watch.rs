//! Starts a routine from a message in its room.
//!
//! - The watches are cached, so a message that fits none costs no statement, and is not stored.
//! - Only a member's or another bot's message counts.
//! - Two bots cannot keep each other going. Bots start one run in a thread, and after ten runs in a
//!   row one message goes unanswered, which leaves the other bot nothing to answer.

use std::{collections::HashMap, time::Duration};

use assent_adapter::{Content, Inbound, MessageId, Quote, RoomId};
use assent_base::{error::Result, text::one_line};
use assent_core::{
    delivery::Outbox,
    jobs::Queue,
    tenancy::{Account, BotId, OrgId, identity, name_key, orgs, rooms},
};
use assent_store::{Reader, SettingsCache, Store, Tx};

use crate::{
    log::{self, Cause, Outcome},
    pattern::Pattern,
    routine::{Routine, RoutineId, Status, Trigger},
    say, seen,
    start::{self, Anchor, Run},
    storage,
};

const MAX_BOT_RUNS: u32 = 10;
/// Runs that are further apart than this are not in a row.
const IN_A_ROW_WITHIN: Duration = Duration::from_hours(1);

type WatchesByRoom = HashMap<(BotId, RoomId), Vec<Watch>>;

struct Watch {
    org: OrgId,
    routine: RoutineId,
    pattern: Pattern,
    /// Each as its [`name_key`].
    from: Vec<String>,
}

impl Watch {
    fn names(&self, name: &str) -> bool {
        self.from.contains(&name_key(name))
    }
}

/// A message that fits a watch, and whose sender may start it.
struct Heard<'a> {
    event: &'a Inbound,
    id: &'a MessageId,
    text: &'a str,
    author: String,
}

pub struct Watcher {
    store: Store,
    queue: Queue,
    watches: SettingsCache<&'static str, WatchesByRoom>,
}

impl Watcher {
    pub fn new(store: &Store, queue: &Queue) -> Self {
        Self {
            store: store.clone(),
            queue: queue.clone(),
            watches: SettingsCache::new(store),
        }
    }

    pub async fn overhear(&self, bot: BotId, event: &Inbound) -> Result<()> {
        let (id, text) = match &event.content {
            Content::Message(message) => (message.id.as_ref(), &message.text),
            Content::FromBot(message) => (Some(&message.id), &message.text),
            _ => return Ok(()),
        };
        let watches = self.watches.get(storage::WATCHES, || self.load()).await?;
        let here = watches.get(&(bot, event.place.room.clone()));
        let (Some(id), Some(here)) = (id, here) else {
            return Ok(());
        };
        for watch in here {
            if watch.pattern.is_in(text)
                && let Some(author) = self.author(watch, bot, event).await?
            {
                let heard = Heard {
                    event,
                    id,
                    text,
                    author,
                };
                self.start(watch, heard).await?;
            }
        }
        Ok(())
    }

    async fn load(&self) -> Result<WatchesByRoom> {
        let mut store = &self.store;
        let mut watches = WatchesByRoom::new();
        for routine in storage::watching(store).await? {
            if let Trigger::Watch { pattern, from } = &routine.definition.trigger
                && let Ok(pattern) = Pattern::parse(pattern)
                && let Some(room) = routine.room
                && let Some(room) = rooms::get(&mut store, routine.org, room).await?
            {
                let here = watches.entry((room.bot_id, room.room)).or_default();
                here.push(Watch {
                    org: routine.org,
                    routine: routine.id,
                    pattern,
                    from: from.iter().map(|name| name_key(name)).collect(),
                });
            }
        }
        Ok(watches)
    }

    /// The sender's name, if their message may start this watch.
    async fn author(&self, watch: &Watch, bot: BotId, event: &Inbound) -> Result<Option<String>> {
        let account = event.sender.as_ref().map(|sender| &sender.id);
        let is_listed = account.is_some_and(|id| watch.names(id.as_str()));
        let takes = |name: &str| watch.from.is_empty() || is_listed || watch.names(name);
        if let Content::FromBot(message) = &event.content {
            let name = message.author.clone().unwrap_or_default();
            // Where anyone can pass for a bot, only an account's id proves anything.
            let is_taken = is_listed || (message.is_verified && takes(&name));
            return Ok(is_taken.then_some(name));
        }
        let Some(id) = account.cloned() else {
            return Ok(None);
        };
        let identity = identity::identify(&mut &self.store, &Account { bot, id }, None).await?;
        let name = identity.in_org(watch.org).map(|member| member.name.clone());
        Ok(name.filter(|name| takes(name)))
    }

    async fn start(&self, watch: &Watch, heard: Heard<'_>) -> Result<()> {
        let mut tx = self.store.begin().await?;
        orgs::lock(&mut tx, watch.org).await?;
        let found = storage::get(&mut tx, watch.org, watch.routine).await?;
        if let Some(routine) = found.filter(|routine| routine.status == Status::Active) {
            self.start_once(&mut tx, &routine, heard).await?;
        }
        tx.commit_durably().await
    }

    async fn start_once(&self, tx: &mut Tx, routine: &Routine, heard: Heard<'_>) -> Result<()> {
        let Some(to) = routine.conversation(tx).await? else {
            return Ok(());
        };
        let place = &heard.event.place;
        let is_from_bot = matches!(heard.event.content, Content::FromBot(_));
        // A thread has its first message's id, so a bot's answer there is taken for a repeat.
        let key = match &place.topic {
            Some(thread) if is_from_bot => thread.as_str(),
            _ => heard.id.as_str(),
        };
        let mut run = Run::new(routine, Cause::Message, String::new());
        if !seen::claim(tx, routine.id, key, run.id, seen::WEEK).await? {
            return Ok(());
        }
        // A message that starts nothing is not stored, so its entry has only its author.
        run.subject = one_line(&heard.author);
        if is_from_bot && !count_bot_run(tx, routine).await? {
            // Anything said in the room could keep a loop going.
            if let Some(owner) = routine.owner {
                let news = say::skipped_a_bots_message(&routine.name, MAX_BOT_RUNS);
                let outbox = Outbox::new(&self.queue);
                outbox.tell_member(tx, routine.org, owner, &news).await?;
            }
            let why = say::bots_in_a_loop();
            return log::add_skipped(tx, routine.id, run.cause, &run.subject, why).await;
        }
        let outcome = start::admit(tx, routine).await?;
        if outcome == Outcome::Queued {
            run.subject = heard.text.lines().next().map(one_line).unwrap_or_default();
        }
        run.under = Some(Anchor::Message {
            place: place.clone(),
            id: heard.id.clone(),
        });
        run.quoted = vec![Quote {
            id: Some(heard.id.clone()),
            author: Some(heard.author),
            text: heard.text.to_owned(),
            ..Quote::default()
        }];
        run.start(tx, &self.queue, routine, &to, outcome).await
    }
}

/// Counts a run that a bot starts. Returns `false` if bots have started too many in a row.
async fn count_bot_run(tx: &mut Tx, routine: &Routine) -> Result<bool> {
    let now = tx.now();
    let update = tx.sql(
        "UPDATE routines
         SET bot_runs = CASE WHEN bot_run_at > $3 AND bot_runs <= $4 THEN bot_runs + 1 ELSE 1 END,
           bot_run_at = $2
         WHERE id = $1
         RETURNING bot_runs",
    );
    let update = update
        .bind(routine.id)
        .bind(now)
        .bind(now - IN_A_ROW_WITHIN);
    let in_a_row: u32 = update.bind(MAX_BOT_RUNS).one().await?;
    Ok(in_a_row <= MAX_BOT_RUNS)
}
