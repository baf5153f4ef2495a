//! The removal of each kind of thing.

use std::{borrow::BorrowMut, path::PathBuf, sync::Arc};

use assent_base::{
    error::{Error, Result},
    language::Localized,
};
use assent_core::{
    audit,
    audit::Actor,
    catalogue::Phrase,
    delivery::{Outbox, bots, bots::Bot, undelivered},
    files,
    files::{File, FileId, Files},
    jobs::Queue,
    say,
    tenancy::{Member, OrgId, members, orgs, rooms},
};
use assent_gate::{
    Action, Gate, RunAction, State,
    pack::{AnyReader, Pack, Removable},
};
use assent_store::{Store, Tx};
use serde_json::{Value, json};

use super::work::{UnfinishedWork, action_asks, action_needs, describe_action, without_values};
use crate::features;

/// What it takes to remove things, and to end the work that waits on them.
#[derive(Clone)]
pub struct Removals {
    pub store: Store,
    pub queue: Queue,
    pub gate: Gate,
    pub packs: Vec<Arc<dyn Pack>>,
    pub files: Files,
    pub data_dir: PathBuf,
}

/// One removal, between [`Removals::begin`] and [`Removals::finish`]. In between, the caller
/// deletes the thing. `T` is its own transaction, or a borrowed one that it is a part of.
pub(super) struct Removal<'a, T = Tx> {
    pub tx: T,
    pub work: UnfinishedWork,
    by: Actor<'a>,
    thing: Removable,
    /// What goes with it, as a bot's rooms do.
    parts: Vec<Removable>,
    cause: Localized,
    ended: Vec<String>,
}

/// What went with a member.
pub struct RemovedMember {
    pub ended: Vec<String>,
    /// These are to be [erased](Files::erase) once the transaction has committed.
    pub private_files: Vec<FileId>,
}

impl Removals {
    /// An org's unfinished work, to show what a removal would end.
    pub async fn work_of(&self, org: OrgId) -> Result<UnfinishedWork> {
        self.read_work(AnyReader::Store(&self.store), &[org]).await
    }

    /// The same for every org, which is for the operator alone.
    pub async fn all_work(&self) -> Result<UnfinishedWork> {
        let orgs = every_org(&self.store).await?;
        self.read_work(AnyReader::Store(&self.store), &orgs).await
    }

    pub async fn bot(&self, by: Actor<'_>, bot: &Bot) -> Result<Vec<String>> {
        let orgs = match bot.org_id {
            Some(org) => vec![org],
            None => every_org(&self.store).await?,
        };
        let cause = say::chat::bot_was_removed(&bot.name);
        let mut removal = self.begin(by, &orgs, Removable::Bot(bot.id), cause).await?;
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
        for &org in &orgs {
            let all = rooms::all(tx, org).await?;
            for room in all.into_iter().filter(|room| room.bot_id == bot.id) {
                removal.ended.push(format!("the room #{}", room.name));
                removal.parts.push(Removable::Room(room));
            }
        }
        for pack in &self.packs {
            pack.forget_bot(tx, bot.id).await?;
        }
        // An approved action must still end.
        self.queue
            .free_from_host::<RunAction>(tx, &bot.id.to_string())
            .await?;
        bots::remove(tx, &self.queue, bot.id).await?;
        for action in &removal.work.actions {
            if let Some(requester) = action.requester()
                && action.state() == State::Running
                && action.needs_bot(bot.id)
            {
                let summary = Localized::from_fn(|| action.summary());
                let news = say::chat::bot_removed_while_running(&bot.name, summary);
                outbox.tell_member(tx, action.org, requester, &news).await?;
            }
        }
        let ended = self.finish(removal).await?;
        bots::remove_folder(&self.data_dir, bot.id).await?;
        Ok(ended)
    }

    pub async fn file(&self, by: Actor<'_>, file: &File) -> Result<Vec<String>> {
        let org = file.org_id;
        let cause = say::chat::file_was_removed(&file.name);
        let mut removal = self
            .begin(by, &[org], Removable::File(file.id), cause)
            .await?;
        self.files.remove(&mut removal.tx, file).await?;
        audit::record(&mut removal.tx, org, by, "file.removed", file.to_json()).await?;
        let ended = self.finish(removal).await?;
        self.files.erase(&[file.id]).await?;
        Ok(ended)
    }

    pub async fn member(&self, by: Actor<'_>, member: &Member) -> Result<Vec<String>> {
        let mut tx = self.store.begin().await?;
        let removed = self.member_in(&mut tx, by, member).await?;
        tx.commit_durably().await?;
        self.files.erase(&removed.private_files).await?;
        Ok(removed.ended)
    }

    pub async fn member_in(
        &self,
        tx: &mut Tx,
        by: Actor<'_>,
        member: &Member,
    ) -> Result<RemovedMember> {
        let org = member.org.id;
        let cause = say::chat::member_was_removed(&member.name);
        let thing = Removable::Member(member.id);
        let removal = self.begin_in(tx, by, &[org], thing, cause).await?;
        audit::members::remove(removal.tx, member, by).await?;
        let private_files = files::remove_private(removal.tx, org, member.id).await?;
        let (_, ended) = self.finish_in(removal).await?;
        Ok(RemovedMember {
            ended,
            private_files,
        })
    }

    /// Nobody is told, since the org's members go with it. `detail` is for its last audit entry.
    pub async fn org(&self, org: OrgId, detail: Value) -> Result<Vec<String>> {
        features::require_for_queued_work(&self.store).await?;
        let mut tx = self.store.begin().await?;
        orgs::lock(&mut tx, org).await?;
        let ended = self
            .read_work(AnyReader::Tx(&mut tx), &[org])
            .await?
            .describe_all();
        let mut own_bots = bots::all(&mut tx).await?;
        own_bots.retain(|bot| bot.org_id == Some(org));
        for bot in &own_bots {
            bots::remove(&mut tx, &self.queue, bot.id).await?;
        }
        let files = files::remove_all(&mut tx, org).await?;
        orgs::remove(&mut tx, org).await?;
        audit::record(&mut tx, org, Actor::Operator, "org.removed", detail).await?;
        tx.commit_durably().await?;

        // Every part is tried, so that one that fails leaves no other behind.
        let mut erased = self.files.erase(&files).await;
        for bot in &own_bots {
            erased = erased.and(bots::remove_folder(&self.data_dir, bot.id).await);
        }
        erased.map(|()| ended)
    }

    /// A line for whoever ended an action, without the values that they may not see.
    pub(super) async fn describe_to(
        &self,
        tx: &mut Tx,
        reader: Actor<'_>,
        action: &Action,
    ) -> Result<String> {
        let Actor::Member(name) = reader else {
            return Ok(describe_action(action));
        };
        let org = orgs::get(tx, action.org).await?;
        let member = match members::named(tx, &org, name).await {
            Ok(member) => member,
            Err(Error::NotFound(_)) => return Ok(without_values(action)),
            Err(error) => return Err(error),
        };
        if self.gate.visibility(&member).await?.shows(action) {
            Ok(describe_action(action))
        } else {
            Ok(without_values(action))
        }
    }

    async fn read_work(&self, db: AnyReader<'_>, orgs: &[OrgId]) -> Result<UnfinishedWork> {
        UnfinishedWork::read(db, &self.gate, &self.packs, orgs).await
    }

    /// Cancels the actions that need the thing, while their requesters' accounts are still known.
    pub(super) async fn begin<'a>(
        &self,
        by: Actor<'a>,
        orgs: &[OrgId],
        thing: Removable,
        cause: Phrase,
    ) -> Result<Removal<'a>> {
        let tx = self.store.begin().await?;
        self.begin_in(tx, by, orgs, thing, cause).await
    }

    pub(super) async fn begin_in<'a, T: BorrowMut<Tx>>(
        &self,
        mut transaction: T,
        by: Actor<'a>,
        orgs: &[OrgId],
        thing: Removable,
        cause: Phrase,
    ) -> Result<Removal<'a, T>> {
        features::require_for_queued_work(&self.store).await?;
        let cause = Localized::new(cause);
        let tx: &mut Tx = transaction.borrow_mut();
        for &org in orgs {
            orgs::lock(tx, org).await?;
        }
        let work = self.read_work(AnyReader::Tx(tx), orgs).await?;
        let mut ended = Vec::new();
        for action in work.actions.iter().filter(|it| action_needs(it, &thing)) {
            self.gate.cancel_because(tx, action, by, &cause).await?;
            let mut line = self.describe_to(tx, by, action).await?;
            if action.state() == State::Running {
                line.push_str(" (running: its step goes on)");
            }
            ended.push(line);
        }
        Ok(Removal {
            tx: transaction,
            work,
            by,
            thing,
            parts: Vec::new(),
            cause,
            ended,
        })
    }

    pub(super) async fn finish(&self, removal: Removal<'_>) -> Result<Vec<String>> {
        let (tx, ended) = self.finish_in(removal).await?;
        tx.commit_durably().await?;
        Ok(ended)
    }

    /// Ends the rest now that the thing is gone, so that each message about it goes to an account
    /// that is left.
    pub(super) async fn finish_in<T: BorrowMut<Tx>>(
        &self,
        removal: Removal<'_, T>,
    ) -> Result<(T, Vec<String>)> {
        let mut transaction = removal.tx;
        let tx: &mut Tx = transaction.borrow_mut();
        let mut ended = removal.ended;
        for action in &removal.work.actions {
            // A card asks whoever may second, and names nobody.
            let may_ask_on_a_card =
                action.state() == State::Seconding && matches!(removal.thing, Removable::Member(_));
            if (action_asks(action, &removal.thing) || may_ask_on_a_card)
                && self
                    .gate
                    .cancel_if_short_of_approvers(tx, action, removal.by)
                    .await?
            {
                ended.push(self.describe_to(tx, removal.by, action).await?);
            }
        }
        for work in removal.work.queued {
            if work.needs(&removal.thing) || removal.parts.iter().any(|part| work.needs(part)) {
                ended.push(work.describe());
                work.fail(tx, &removal.cause).await?;
            }
        }
        Ok((transaction, ended))
    }
}

/// The orgs, in the order in which their locks are taken.
pub async fn every_org(store: &Store) -> Result<Vec<OrgId>> {
    let mut orgs: Vec<OrgId> = store.read("SELECT id FROM orgs").all_readable().await?;
    orgs.sort();
    Ok(orgs)
}
