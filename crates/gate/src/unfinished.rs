//! Ending actions from outside: something that they need was removed, or they come from a backup.

use assent_base::error::Result;
use assent_core::{
    audit::Actor,
    tenancy::{BotId, MemberId, OrgId},
};
use assent_store::{Reader, Tx};
use serde_json::Value;

use super::{
    Action, ActionId, Gate, State, action::Progress, ending::Ending, ledger, seconding::Tally,
};

const RESTORED: &str = "assent was restored from a backup that was made before this had ended";

impl Action {
    /// Whether its requester can answer it, or hear how it ends, only through this bot.
    pub fn needs_bot(&self, bot: BotId) -> bool {
        if let Some(conversation) = self.origin.conversation() {
            return conversation.account.bot == bot;
        }
        let is_asked_only_there = self
            .asks
            .iter()
            .all(|ask| ask.conversation.account.bot == bot);
        self.state == State::Parked && !self.asks.is_empty() && is_asked_only_there
    }

    pub fn asks_on(&self, bot: BotId) -> bool {
        self.asks
            .iter()
            .any(|ask| ask.conversation.account.bot == bot)
    }

    pub fn asks_member(&self, member: MemberId) -> bool {
        self.asks.iter().any(|ask| ask.person.id == member)
    }

    /// Whether a step has this id among its arguments.
    pub fn refers_to(&self, id: &str) -> bool {
        self.chosen()
            .any(|(_, step)| holds(&step.prepared.args, id))
    }
}

fn holds(value: &Value, id: &str) -> bool {
    match value {
        Value::String(text) => text == id,
        Value::Array(items) => items.iter().any(|item| holds(item, id)),
        Value::Object(fields) => fields.values().any(|field| holds(field, id)),
        _ => false,
    }
}

impl Gate {
    /// The org's actions that wait or run. One that cannot be read cannot run either, and is left
    /// out.
    pub async fn unfinished(&self, db: &mut impl Reader, org: OrgId) -> Result<Vec<Action>> {
        let select = db.sql(
            "SELECT id FROM actions WHERE due_at IS NOT NULL AND org_id = $1 UNION SELECT id FROM \
             actions WHERE state = 'running' AND org_id = $1",
        );
        let mut actions = Vec::new();
        for id in select.bind(org).all_readable::<ActionId>().await? {
            actions.extend(ledger::load_if_readable(db, org, id).await?);
        }
        actions.sort_by_key(|action| action.created_at);
        Ok(actions)
    }

    /// Cancels an action if it still waits, and tells its requester why.
    pub async fn cancel_because(
        &self,
        tx: &mut Tx,
        seen: &Action,
        by: Actor<'_>,
        cause: &str,
    ) -> Result<()> {
        let action = ledger::lock(tx, seen).await?;
        if !action.state.is_waiting() {
            return Ok(());
        }
        self.end_aloud(
            tx,
            action,
            State::Cancelled,
            by,
            &format!("Nothing ran: {cause}."),
        )
        .await
    }

    /// Cancels an action that too few people are left to approve. Returns whether it did.
    pub async fn cancel_if_short_of_approvers(
        &self,
        tx: &mut Tx,
        seen: &Action,
        by: Actor<'_>,
    ) -> Result<bool> {
        let action = ledger::lock(tx, seen).await?;
        match self.tally(tx, &action).await? {
            Tally::Impossible(cause) if action.state.is_waiting() => self
                .cancel_because(tx, &action, by, &cause)
                .await
                .map(|()| true),
            _ => Ok(false),
        }
    }

    /// Ends an action that a backup held. It may have run after the backup was made, so its outcome
    /// is unknown.
    pub async fn void(&self, tx: &mut Tx, seen: &Action) -> Result<()> {
        let mut action = ledger::lock(tx, seen).await?;
        if action.state.has_ended() {
            return Ok(());
        }
        for step in &mut action.steps {
            if matches!(step.progress, Progress::NotRun | Progress::Running) {
                step.progress = Progress::Unknown(RESTORED.to_owned());
            }
        }
        self.end_aloud(tx, action, State::Unknown, Actor::Gateway, "")
            .await
    }

    /// The requester gets a receipt even if they have not answered yet.
    async fn end_aloud(
        &self,
        tx: &mut Tx,
        mut action: Action,
        state: State,
        by: Actor<'_>,
        why: &str,
    ) -> Result<()> {
        let request = action.asks.iter().find(|ask| action.is_requester(ask));
        let thread = request.map(|ask| ask.conversation.thread());
        let resume = self
            .end(
                tx,
                &mut action,
                Ending::new(state, by, why).heard_in(thread.as_ref(), None),
            )
            .await?;
        self.resume(tx, resume).await
    }
}
