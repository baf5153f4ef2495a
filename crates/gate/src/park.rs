//! Parking a plan: it goes into the ledger and the thread's slot, and its prompt into the outbox.

use assent_adapter::ReplyToken;
use assent_base::error::{Error, Result};
use assent_core::{
    audit,
    audit::Actor,
    delivery::{Card, Outgoing},
    tenancy::OrgId,
};
use assent_store::Tx;
use serde_json::json;

use super::{
    Action, Caller, Gate, MAX_STEPS, Mode, State, Step, Waiting, action::Ask, ending::Ending,
    ledger, room_talk, wording,
};

pub struct ParkRequest<'a> {
    pub caller: &'a Caller,
    pub steps: Vec<Step>,
    pub by_model: bool,
    /// The platform that it was asked on.
    pub via: &'a str,
    /// The requester is in several orgs, so prompts and receipts name this one.
    pub name_org: bool,
}

/// An action that is ready to be parked.
pub struct Parking {
    pub(super) action: Action,
}

impl Parking {
    pub fn org(&self) -> OrgId {
        self.action.org
    }
}

impl Gate {
    /// Does the part of parking that must not hold a transaction open. It fails if Redis is away.
    pub async fn begin_parking(&self, request: ParkRequest<'_>) -> Result<Parking> {
        let ParkRequest {
            caller,
            steps,
            by_model,
            via,
            name_org,
        } = request;

        if !(1..=MAX_STEPS).contains(&steps.len()) {
            return Err(Error::invalid(format!(
                "one YES can cover {MAX_STEPS} steps at most"
            )));
        }
        let member = &caller.member;
        let now = self.store.clock().now();
        let rules = self.rules(caller.org()).await?;

        let mut notes = Vec::new();
        for (n, step) in (1..).zip(&steps) {
            let ran_at = ledger::recent_run(&self.store, caller.org(), step).await?;
            notes
                .extend(ran_at.map(|ran_at| {
                    wording::ran_before((steps.len() > 1).then_some(n), ran_at, now)
                }));
        }
        notes.extend(
            rules
                .quorums(steps.iter())
                .iter()
                .map(|quorum| quorum.size)
                .max()
                .map(|others| match others {
                    1 => "After your YES, one more person must approve.".to_owned(),
                    _ => format!("After your YES, {others} more people must approve."),
                }),
        );
        let waits = rules
            .fitting(steps.iter())
            .filter(|rule| rule.approvals == 1)
            .filter_map(|rule| rule.wait);
        let wait = waits.min().unwrap_or(self.config.ttl);

        let asks = Vec::from_iter(
            caller
                .conversation()
                .map(|here| Ask::new(member, here.clone(), name_org, now)),
        );
        let action = Action {
            by_model,
            notes,
            asks,
            ..Action::parked(caller, via, steps, self.store.clock(), wait)
        };
        if let Some(thread) = caller.mode.thread() {
            self.fill_slot(&thread, action.id, wait).await?;
        }
        Ok(Parking { action })
    }

    /// Parks the action, in place of the thread's earlier one.
    pub async fn park(
        &self,
        tx: &mut Tx,
        parking: Parking,
        waiting: &Waiting,
        reply_token: Option<&ReplyToken>,
    ) -> Result<()> {
        let mut action = parking.action;
        if let Some(earlier) = waiting.own() {
            let by = Actor::Member(action.requester_name());
            let mut earlier = ledger::lock(tx, earlier).await?;
            if earlier.state == State::Parked {
                self.end(
                    tx,
                    &mut earlier,
                    Ending::new(State::Superseded, by, "").heard_in(&waiting.thread, None),
                )
                .await?;
                action.notes.insert(
                    0,
                    "This replaces your earlier request, which will not run.".to_owned(),
                );
            }
        }
        self.enter(tx, &action, reply_token).await
    }

    /// Writes a new action into the audit log and the ledger, and sends its prompt to whoever is
    /// asked in chat.
    pub(super) async fn enter(
        &self,
        tx: &mut Tx,
        action: &Action,
        reply_token: Option<&ReplyToken>,
    ) -> Result<()> {
        let prompt = wording::prompt(action, action.asks.first(), &action.notes).full;
        let mut detail = json!({ "action": action.id, "via": action.via, "calls": action.calls(), "prompt": prompt });
        if let Mode::Mcp(grant) = &action.origin {
            detail["client"] = json!(grant.client);
        }
        audit::record(
            tx,
            action.org,
            Actor::Member(action.requester_name()),
            "action.parked",
            detail,
        )
        .await?;
        ledger::insert(tx, action).await?;
        if let Mode::User(Some(thread)) = &action.origin {
            ledger::wait_in(tx, thread, action.id).await?;
        }
        for ask in &action.asks {
            self.put_question(
                tx,
                action,
                ask,
                wording::prompt(action, Some(ask), &action.notes),
                reply_token,
            )
            .await?;
        }
        Ok(())
    }

    pub(super) async fn put_question(
        &self,
        tx: &mut Tx,
        action: &Action,
        ask: &Ask,
        card: Card,
        reply_token: Option<&ReplyToken>,
    ) -> Result<()> {
        ledger::wait_in(tx, &ask.conversation.thread(), action.id).await?;
        room_talk::watch(tx, &ask.conversation, action.id).await?;
        let prompt = Outgoing::Prompt {
            id: ask.prompt,
            action: action.id.to_string(),
            card,
            expires_at: action.expires_at,
        };
        self.outbox
            .answer(tx, &ask.conversation, reply_token, prompt)
            .await
    }
}
