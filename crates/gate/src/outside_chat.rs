//! Actions that are asked for, answered or awaited outside chat: in the console, by the API, or by
//! another agent.

use std::time::Duration;

use assent_adapter::Verdict;
use assent_base::{
    error::{Error, Result},
    text::clip,
};
use assent_core::{
    audit::Actor,
    delivery::Conversation,
    jobs::Placement,
    tenancy::{Member, OrgId, identity, links, orgs},
};
use assent_store::{Signal, Tx};

use super::{
    Action, ActionId, Caller, Gate, MAX_REASON_CHARS, Mode, ParkRequest, State, Step, ToolError,
    ToolResult, Writes,
    action::{Ask, Person},
    decide::{Answer, Next},
    ending::Ending,
    ledger, wording,
};

/// So that another agent cannot bury its token's owner, or those who second, in prompts.
const MAX_OPEN_REQUESTS: i64 = 20;
const PATIENCE: Duration = Duration::from_secs(30);
const CONSOLE: &str = "console";
const TOKEN: &str = "token";

impl Gate {
    /// Takes a write that the caller makes themselves. A person's own click is their YES, unless
    /// the screen has something to show them first. Another agent's write starts
    /// at once if its grant allows, and is otherwise put to the token's owner in chat. Policy
    /// applies either way.
    pub async fn submit(&self, caller: &Caller, steps: Vec<Step>) -> ToolResult<Action> {
        let (via, is_confirmed) = match &caller.mode {
            Mode::User(None) => (CONSOLE, !steps.iter().any(|step| step.is_flagged)),
            Mode::Mcp(grant) => (
                TOKEN,
                grant.writes == Writes::BuiltInAtOnce && steps.iter().all(|step| step.is_built_in),
            ),
            _ => {
                return Err(ToolError::forbidden(
                    "this write must be shown and confirmed first",
                ));
            }
        };
        self.require_redis().await?;
        let parking = self
            .begin_parking(ParkRequest {
                caller,
                steps,
                by_model: false,
                via,
                name_org: false,
            })
            .await?;
        let mut action = parking.action;
        let rules = self.rules(action.org).await?;
        let mut tx = self.store.begin().await?;
        orgs::lock(&mut tx, action.org).await?;
        if is_confirmed {
            self.enter(&mut tx, &action, None).await?;
            let answer = Answer::outside_chat(action.requester.clone(), Verdict::Yes, None, via);
            let next = self.advance(&mut tx, &mut action, &rules, answer).await?;
            self.follow(&mut tx, next).await?;
        } else {
            if via == TOKEN {
                action.asks = ask_owner(&mut tx, &caller.member).await?;
            }
            self.enter(&mut tx, &action, None).await?;
        }
        if via == TOKEN && action.state.is_waiting() {
            limit_requests(&mut tx, &caller.member).await?;
        }
        tx.commit().await?;
        Ok(action)
    }

    /// Parks what the console's agent asked for, in place of its thread's earlier request, until it
    /// is [answered](Self::answer).
    pub async fn propose(&self, caller: &Caller, steps: Vec<Step>) -> ToolResult<Action> {
        let Mode::User(Some(thread)) = &caller.mode else {
            return Err(ToolError::forbidden("nobody is there to confirm it"));
        };
        let waiting = self.waiting(thread.clone()).await?;
        let request = ParkRequest {
            caller,
            steps,
            by_model: true,
            via: CONSOLE,
            name_org: false,
        };
        let parking = self.begin_parking(request).await?;
        let action = parking.action.clone();
        let mut tx = self.store.begin().await?;
        self.forget_ended(&mut tx, &waiting).await?;
        self.park(&mut tx, parking, &waiting, None).await?;
        tx.commit().await?;
        Ok(action)
    }

    /// Takes a member's click in the console. They may decline or second an action wherever it was
    /// asked, but their YES to their own counts only where its prompt was shown.
    pub async fn answer(
        &self,
        member: &Member,
        id: ActionId,
        verdict: Verdict,
        reason: Option<String>,
    ) -> ToolResult<Action> {
        let seen = self.require(member.org.id, id).await?;
        let is_held = verdict == Verdict::No || self.slot_holds(&seen).await?;
        let rules = self.rules(seen.org).await?;
        let mut tx = self.store.begin().await?;
        let mut action = ledger::lock(&mut tx, &seen).await?;
        let is_requester = action.requester.id == member.id;
        if !(is_requester || self.may_second_in_console(&mut tx, &action, member).await?) {
            return Err(ToolError::forbidden(wording::NOT_YOURS));
        } else if !is_held && action.state == State::Parked {
            let ending = Ending::new(State::Expired, Actor::Gateway, wording::ASK_AGAIN);
            let resume = self.end(&mut tx, &mut action, ending).await?;
            self.resume(&mut tx, resume).await?;
            tx.commit().await?;
            return Err(ToolError::failed(wording::too_late(&action, None)));
        } else if !is_held || !action.state.is_waiting() || tx.now() >= action.expires_at {
            return Err(ToolError::failed(wording::too_late(&action, None)));
        } else if verdict == Verdict::Yes && action.decision_of(member.id).is_some() {
            return Err(ToolError::failed(wording::CONFIRMED_ALREADY));
        } else if verdict == Verdict::Yes && !action.takes_click_from(member.id) {
            return Err(ToolError::forbidden(
                "That request was put to you in chat. Say YES there.",
            ));
        }
        let reason = reason
            .filter(|reason| !reason.trim().is_empty())
            .map(|it| clip(it.trim(), MAX_REASON_CHARS));
        let answer = Answer::outside_chat(Person::of(member), verdict, reason.as_deref(), CONSOLE);
        let next = self.advance(&mut tx, &mut action, &rules, answer).await?;
        self.follow(&mut tx, next).await?;
        tx.commit().await?;
        Ok(action)
    }

    /// Cancels an action whose caller has given up on it. One that has started runs to its end.
    pub async fn abandon(&self, org: OrgId, id: ActionId) -> Result<Action> {
        let seen = self.require(org, id).await?;
        let mut tx = self.store.begin().await?;
        let mut action = ledger::lock(&mut tx, &seen).await?;
        if action.state.is_waiting() {
            let ending = Ending::new(
                State::Cancelled,
                Actor::Gateway,
                "Its caller withdrew it. Nothing ran.",
            );
            let resume = self.end(&mut tx, &mut action, ending).await?;
            self.resume(&mut tx, resume).await?;
            tx.commit().await?;
        }
        Ok(action)
    }

    /// Waits until an action has ended, on whichever node.
    pub async fn settled(&self, org: OrgId, id: ActionId) -> Result<Action> {
        let mut endings = self.store.watch(Signal::Ended);
        loop {
            let action = self.require(org, id).await?;
            if action.state.has_ended() {
                return Ok(action);
            }
            endings.changed().await.map_err(Error::unreadable)?;
        }
    }

    /// A running action once it has ended, or as it was if it is slow. Since it has started,
    /// nothing here may fail.
    pub async fn outcome(&self, action: Action) -> Action {
        if action.state != State::Running {
            return action;
        }
        let ended = self
            .store
            .clock()
            .timeout(PATIENCE, self.settled(action.org, action.id))
            .await;
        ended.and_then(Result::ok).unwrap_or(action)
    }

    async fn require(&self, org: OrgId, id: ActionId) -> Result<Action> {
        self.find(org, id)
            .await?
            .ok_or_else(|| Error::not_found(format!("there is no request {id}")))
    }

    async fn follow(&self, tx: &mut Tx, next: Next) -> Result<()> {
        match next {
            Next::RunAction(run) => self.queue.enqueue(tx, Placement::default(), &run).await,
            Next::Ended(resume) => self.resume(tx, resume).await,
            Next::Seconding { .. } => Ok(()),
        }
    }
}

pub(super) async fn limit_requests(tx: &mut Tx, owner: &Member) -> ToolResult<()> {
    if ledger::count_open(tx, owner.org.id, owner.id).await? > MAX_OPEN_REQUESTS {
        let name = &owner.name;
        let why = format!(
            "{MAX_OPEN_REQUESTS} requests of {name}'s are waiting already, or were just cancelled"
        );
        return Err(ToolError::forbidden(why));
    }
    Ok(())
}

/// One question for each of a member's accounts, in its direct chat.
pub(super) async fn ask_owner(tx: &mut Tx, owner: &Member) -> ToolResult<Vec<Ask>> {
    let name = &owner.name;

    let mut asks = Vec::new();
    for account in links::list(tx, owner.org.id, Some(owner.id))
        .await?
        .iter()
        .map(links::AccountLink::account)
    {
        let name_org = identity::identify(tx, &account, None).await?.members.len() > 1;
        asks.push(Ask::new(
            owner,
            Conversation::direct_with(account),
            name_org,
            tx.now(),
        ));
    }
    if asks.is_empty() {
        let why = format!(
            "this write needs {name}'s YES in chat, and no chat account of theirs is connected"
        );
        return Err(ToolError::forbidden(why));
    }
    Ok(asks)
}
