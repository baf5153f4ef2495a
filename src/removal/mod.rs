//! Removing a bot, a channel, a file, a member or an org, the same from every way in.
//!
//! The work that waits on the thing ends in the transaction that removes it, and whoever asked for
//! that work is told. Each removal returns a line for each piece of work that it ended.

mod work;

use std::path::PathBuf;

use assent_base::error::{Error, Result};
use assent_core::{
    audit,
    audit::Actor,
    delivery::{Outbox, bots, bots::Bot, undelivered},
    files,
    files::{File, Files},
    jobs::Queue,
    tenancy::{Member, OrgId, orgs},
};
use assent_gate::{Gate, RunAction, State};
use assent_social::{Social, channels, channels::Channel, manage};
use assent_store::{Store, Tx};
use serde_json::{Value, json};
pub use work::{Thing, Work, name_action, name_post};

#[derive(Clone)]
pub struct Removals {
    pub store: Store,
    pub queue: Queue,
    pub gate: Gate,
    pub social: Social,
    pub files: Files,
    pub data_dir: PathBuf,
}

/// One removal, between [`Removals::begin`] and [`Removals::finish`]. In between, the caller
/// deletes the thing.
struct Removal<'a> {
    tx: Tx,
    by: Actor<'a>,
    thing: Thing,
    cause: String,
    work: Work,
    ended: Vec<String>,
}

impl Removals {
    /// An org's unfinished work, to show what a removal would end.
    pub async fn work_of(&self, org: OrgId) -> Result<Work> {
        Work::read(&mut &self.store, &self.gate, &[org]).await
    }

    /// The same for every org, which is for the operator alone.
    pub async fn all_work(&self) -> Result<Work> {
        Work::read(&mut &self.store, &self.gate, &every_org(&self.store).await?).await
    }

    pub async fn bot(&self, by: Actor<'_>, bot: &Bot) -> Result<Vec<String>> {
        let orgs = match bot.org_id {
            Some(org) => vec![org],
            None => every_org(&self.store).await?,
        };
        let mut removal = self
            .begin(
                by,
                &orgs,
                Thing::Bot(bot.id),
                format!("the bot {}", bot.name),
            )
            .await?;
        let tx = &mut removal.tx;
        // A bot that serves every org is in no org's audit log.
        if let Some(org) = bot.org_id {
            audit::record(tx, org, by, "bot.removed", json!({ "name": bot.name })).await?;
        }
        let outbox = Outbox::new(&self.queue);
        let undeliverable = undelivered::forward_receipts(tx, &outbox, bot.id).await?;
        if undeliverable > 0 {
            removal.ended.push(format!(
                "receipts for people who have no account on another bot: {undeliverable}"
            ));
        }
        channels::detach_bot(tx, bot.id).await?;
        // An approved action must still end.
        self.queue
            .free_from_host::<RunAction>(tx, &bot.id.to_string())
            .await?;
        bots::remove(tx, &self.queue, bot.id).await?;
        for action in removal
            .work
            .actions
            .iter()
            .filter(|it| it.state() == State::Running && it.needs_bot(bot.id))
        {
            let words = format!(
                "The bot {} was removed while this was running, so look for its outcome with \
                 !history: {}",
                bot.name,
                action.summary()
            );
            outbox
                .tell_member(tx, action.org, action.requester(), &words)
                .await?;
        }
        let ended = self.finish(removal).await?;
        bots::remove_folder(&self.data_dir, bot.id)
            .await
            .map(|()| ended)
    }

    /// Its posts go with it, so a channel that has any is removed only `with_posts`.
    pub async fn channel(
        &self,
        by: Actor<'_>,
        channel: &Channel,
        with_posts: bool,
    ) -> Result<Vec<String>> {
        let thing = Thing::Channel(channel.id);
        let mut removal = self
            .begin(
                by,
                &[channel.org_id],
                thing,
                format!("the channel {}", channel.name),
            )
            .await?;
        let posts = channels::post_count(&mut removal.tx, channel).await?;
        if posts > 0 && !with_posts {
            let how = "add --with-posts to forget them too, or disable it";
            let waiting = listed("This waits on it:", &removal.work.waiting_on(thing));
            return Err(Error::invalid(format!(
                "{} has posts ({posts}); {how}{waiting}",
                channel.name
            )));
        }
        manage::remove(&mut removal.tx, by, channel).await?;
        self.finish(removal).await
    }

    pub async fn file(&self, by: Actor<'_>, file: &File) -> Result<Vec<String>> {
        let mut removal = self
            .begin(
                by,
                &[file.org_id],
                Thing::File(file.id),
                format!("the file {}", file.name),
            )
            .await?;
        self.files.remove(&mut removal.tx, file).await?;
        audit::record(
            &mut removal.tx,
            file.org_id,
            by,
            "file.removed",
            file.to_json(),
        )
        .await?;
        let ended = self.finish(removal).await?;
        self.files.erase(&[file.id]).await.map(|()| ended)
    }

    pub async fn member(&self, by: Actor<'_>, member: &Member) -> Result<Vec<String>> {
        let org = member.org.id;
        let mut removal = self
            .begin(
                by,
                &[org],
                Thing::Member(member.id),
                format!("the member {}", member.name),
            )
            .await?;
        audit::members::remove(&mut removal.tx, member, by).await?;
        let private_files = files::remove_private(&mut removal.tx, org, member.id).await?;
        let ended = self.finish(removal).await?;
        self.files.erase(&private_files).await.map(|()| ended)
    }

    /// Nobody is told, since the org's members go with it. `detail` is for its last audit entry.
    pub async fn org(&self, org: OrgId, detail: Value) -> Result<Vec<String>> {
        let mut tx = self.store.begin().await?;
        orgs::lock(&mut tx, org).await?;
        let ended = Work::read(&mut tx, &self.gate, &[org]).await?.names();
        let mut own_bots = bots::all(&mut tx).await?;
        own_bots.retain(|bot| bot.org_id == Some(org));
        for bot in &own_bots {
            bots::remove(&mut tx, &self.queue, bot.id).await?;
        }
        let files = files::remove_all(&mut tx, org).await?;
        orgs::remove(&mut tx, org).await?;
        audit::record(&mut tx, org, Actor::Operator, "org.removed", detail).await?;
        tx.commit_durably().await?;

        let mut outcomes = vec![self.files.erase(&files).await];
        for bot in &own_bots {
            outcomes.push(bots::remove_folder(&self.data_dir, bot.id).await);
        }
        outcomes.into_iter().collect::<Result<()>>().map(|()| ended)
    }

    /// Cancels the actions that need the thing, while their requesters' accounts are still known.
    async fn begin<'a>(
        &self,
        by: Actor<'a>,
        orgs: &[OrgId],
        thing: Thing,
        name: String,
    ) -> Result<Removal<'a>> {
        let cause = format!("{name} was removed");
        let mut tx = self.store.begin().await?;
        for &org in orgs {
            orgs::lock(&mut tx, org).await?;
        }
        let work = Work::read(&mut tx, &self.gate, orgs).await?;
        let mut ended = Vec::new();
        for action in work
            .actions
            .iter()
            .filter(|action| thing.is_needed_by_action(action))
        {
            self.gate
                .cancel_because(&mut tx, action, by, &cause)
                .await?;
            let still_running = if action.state() == State::Running {
                " (running: its step goes on)"
            } else {
                ""
            };
            ended.push(format!("{}{still_running}", name_action(action)));
        }
        Ok(Removal {
            tx,
            by,
            thing,
            cause,
            work,
            ended,
        })
    }

    /// Ends the rest now that the thing is gone, so that each word of it goes to an account that is
    /// left.
    async fn finish(&self, removal: Removal<'_>) -> Result<Vec<String>> {
        let Removal {
            mut tx,
            by,
            thing,
            cause,
            work,
            mut ended,
        } = removal;
        for action in work
            .actions
            .iter()
            .filter(|action| thing.is_asked_by(action))
        {
            if self
                .gate
                .cancel_if_short_of_approvers(&mut tx, action, by)
                .await?
            {
                ended.push(name_action(action));
            }
        }
        for queued in work
            .posts
            .into_iter()
            .filter(|queued| thing.is_needed_by_post(queued))
        {
            ended.push(name_post(&queued));
            self.social
                .fail_post(&mut tx, queued.post, &queued.channel, &cause)
                .await?;
        }
        tx.commit_durably().await.map(|()| ended)
    }
}

/// In the order in which their locks are taken.
pub async fn every_org(store: &Store) -> Result<Vec<OrgId>> {
    let mut orgs: Vec<OrgId> = store.read("SELECT id FROM orgs").all_readable().await?;
    orgs.sort();
    Ok(orgs)
}

/// Lines under a heading, to follow a sentence. It is empty if there are none.
pub fn listed(heading: &str, lines: &[String]) -> String {
    if lines.is_empty() {
        String::new()
    } else {
        format!("\n{heading}\n- {}", lines.join("\n- "))
    }
}

/// What to say of a removal that is done.
pub fn report(removed: impl std::fmt::Display, ended: &[String]) -> String {
    format!(
        "Removed {removed}.{}",
        listed("That ended the work that waited on it:", ended)
    )
}
