//! Parking: making checked steps into an action that waits, from each way in. They all lead to the
//! same ledger, and so to the same run.

use std::time::Duration;

use assent_adapter::{ReplyToken, Verdict};
use assent_base::{
    error::{Error, Result},
    language::Localized,
    text::clip,
};
use assent_core::{
    audit::Actor,
    say, spell,
    tenancy::{Member, OrgId, links, orgs},
};
use assent_store::{Reader, Store, Tx};
use jiff::Timestamp;

use crate::{
    action::{Action, Ask, MAX_STEPS, StandingNote, State, Step, state_machine::Event},
    answers::{CONSOLE, CountedAnswer},
    caller::{Caller, Mode, Writes},
    checks::{OrgRules, RuleReader, ask_in, seconders},
    expiry,
    ledger::{
        actions, recent_runs, slot,
        standing::{StandingYes, count_use},
        waiting::Waiting,
    },
    rules::policy::{Quorum, SECONDING_WAIT, Who},
    standing,
    tool::Prepared,
    tool_error::{ToolError, ToolResult},
    transitions::{Transitions, Trigger, direct_ask},
    wording::prompts,
};

/// So that another agent cannot bury its token's owner, or those who second, in prompts.
const MAX_OPEN_REQUESTS: i64 = 20;
const MAX_QUOTED_CHARS: usize = 500;
/// Stands in for a platform's name where another agent asked.
const TOKEN: &str = "token";

/// Steps that one YES is to cover, and who asks for them.
pub struct ParkRequest<'a> {
    pub caller: &'a Caller,
    pub steps: Vec<Step>,
    /// A model asked for them, so the agent is told how they end.
    pub by_model: bool,
    /// The platform that they were asked for on.
    pub via: &'a str,
    /// The requester is in several orgs, so prompts and receipts name this one.
    pub name_org: bool,
    /// The requester's own words, which approvers are shown.
    pub words: Option<&'a str>,
}

/// An action that is ready to be parked.
pub struct Parking {
    action: Action,
    /// Set if a standing YES covers it, so that it needs no prompt.
    covered: Option<Covered>,
}

struct Covered {
    by: StandingYes,
    member: Member,
    rules: OrgRules,
}

impl Parking {
    pub fn org(&self) -> OrgId {
        self.action.org
    }
}

/// A change to an org's settings that must wait for a YES, as one of the settings tools has
/// prepared it. It becomes an action like any other, but takes no thread's slot.
pub struct HeldChange<'a> {
    pub tool: &'static str,
    pub prepared: Prepared,
    /// The platform that it was asked for on.
    pub via: &'a str,
}

impl From<HeldChange<'_>> for Step {
    fn from(change: HeldChange<'_>) -> Self {
        Self::new(change.tool, change.prepared)
    }
}

/// Makes new actions.
pub struct Parker {
    store: Store,
    rules: RuleReader,
    transitions: Transitions,
    /// How long an action waits for its requester, unless a policy says otherwise.
    default_wait: Duration,
}

impl Parker {
    pub fn new(
        store: &Store,
        rules: &RuleReader,
        transitions: &Transitions,
        default_wait: Duration,
    ) -> Self {
        Self {
            store: store.clone(),
            rules: rules.clone(),
            transitions: transitions.clone(),
            default_wait,
        }
    }

    pub async fn begin(&self, request: ParkRequest<'_>) -> Result<Parking> {
        let ParkRequest {
            caller, steps, via, ..
        } = request;
        if !(1..=MAX_STEPS).contains(&steps.len()) {
            return Err(Error::invalid(say::gate_rules::too_many_steps(MAX_STEPS)));
        }
        let clock = self.store.clock();
        let now = clock.now();
        let mut reads = self.store.reads();
        let rules = self.rules.current_later(&mut reads, caller.org()).await?;
        let mut notes = repeat_warnings(&mut reads, caller.org(), &steps, now).await?;
        let rules = rules.get().await?;

        rules
            .require_no_second_if_personal(&Vec::from_iter(&steps))
            .map_err(Error::invalid)?;
        let quorums = rules.quorums(steps.iter());
        if let Some(others) = quorums.iter().map(|quorum| quorum.size).max() {
            notes.push(say::gate::others_must_approve(others).into());
        }
        // The wait of a policy that needs a second person is that person's, not the requester's.
        let waits = rules
            .fitting(steps.iter())
            .filter(|rule| rule.approvals == 1)
            .filter_map(|rule| rule.wait);
        let wait = waits.min().unwrap_or(self.default_wait);

        let standing_yes = standing::covering(&self.store, &rules, caller, &steps).await?;
        let mut action = Action::parked(caller, via, steps, clock, wait);
        action.by_model = request.by_model;
        action.words = request.words.and_then(quotable);
        action.ask_in_rooms = ask_in::rooms_for(&rules, &action);
        let shown_in = ask_in::open_rooms(&mut &self.store, &action).await?;
        action.ask_in_rooms = shown_in.iter().map(|room| room.id).collect();
        for room in &shown_in {
            notes.push(say::gate_cards::will_be_shown_in(&room.name).into());
        }
        action.notes = notes;
        if let Some(here) = caller.conversation() {
            let ask = Ask::new(&caller.member, here.clone(), request.name_org, now);
            action.asks.push(ask);
        }
        // Only a prompt can warn that the request will be shown in another room.
        let standing_yes = standing_yes.filter(|_| shown_in.is_empty());
        let covered = standing_yes.map(|by| Covered {
            by,
            member: caller.member.clone(),
            rules,
        });
        match caller.mode.thread() {
            Some(_) if covered.is_some() => slot::require_redis(&self.store).await?,
            Some(thread) => slot::fill(&self.store, &thread, action.id, wait).await?,
            None => {}
        }
        Ok(Parking { action, covered })
    }

    pub async fn park(
        &self,
        tx: &mut Tx,
        parking: Parking,
        waiting: &Waiting,
        reply_token: Option<&ReplyToken>,
    ) -> Result<()> {
        let mut action = parking.action;
        if let Some(covered) = parking.covered
            && count_use(tx, &waiting.thread, &covered.by).await?
        {
            self.enter_covered(tx, action, covered, reply_token).await?;
            return expiry::remind_requester(&self.transitions, tx, waiting, reply_token).await;
        }
        if let Some(earlier) = waiting.own() {
            let mut earlier = actions::lock(tx, earlier).await?;
            if earlier.state() == State::Parked {
                let requester = Actor::Member(action.requester_name());
                let trigger = Trigger::by(requester).in_thread(&waiting.thread, None);
                self.transitions
                    .apply(tx, &mut earlier, Event::Superseded, trigger)
                    .await?;
                action.notes.insert(0, say::gate::replaces_earlier().into());
            }
        }
        self.transitions.enter(tx, &action, reply_token).await
    }

    pub async fn submit(&self, caller: &Caller, steps: Vec<Step>) -> ToolResult<Action> {
        let (via, is_confirmed) = match &caller.mode {
            Mode::User(None) => (CONSOLE, !steps.iter().any(|step| step.is_flagged)),
            Mode::Mcp(grant) => {
                let all_built_in = steps.iter().all(|step| step.is_built_in);
                (TOKEN, grant.writes == Writes::BuiltInAtOnce && all_built_in)
            }
            _ => {
                let why = "this write must be shown and confirmed first";
                return Err(ToolError::forbidden(why));
            }
        };
        slot::require_redis(&self.store).await?;
        let request = ParkRequest {
            caller,
            steps,
            by_model: false,
            via,
            name_org: false,
            words: None,
        };
        let mut action = self.begin(request).await?.action;
        let rules = self.rules.current(action.org).await?;
        let mut tx = self.store.begin().await?;
        orgs::lock(&mut tx, action.org).await?;
        if is_confirmed {
            self.enter_confirmed(&mut tx, &mut action, &rules, via)
                .await?;
        } else {
            if via == TOKEN {
                action.asks = ask_on_each_account(&mut tx, &caller.member).await?;
            }
            self.transitions.enter(&mut tx, &action, None).await?;
        }
        if via == TOKEN && action.state().is_waiting() {
            limit_open_requests(&mut tx, &caller.member).await?;
        }
        tx.commit().await?;
        Ok(action)
    }

    pub async fn park_for_console(&self, caller: &Caller, steps: Vec<Step>) -> ToolResult<Action> {
        let Mode::User(Some(thread)) = &caller.mode else {
            return Err(ToolError::forbidden("nobody is there to confirm it"));
        };
        let waiting = Waiting::read(&mut &self.store, thread.clone()).await?;
        let request = ParkRequest {
            caller,
            steps,
            by_model: true,
            via: CONSOLE,
            name_org: false,
            words: None,
        };
        let parking = self.begin(request).await?;
        let action = parking.action.clone();
        let mut tx = self.store.begin().await?;
        expiry::forget_ended(&self.transitions, &mut tx, &waiting).await?;
        self.park(&mut tx, parking, &waiting, None).await?;
        tx.commit().await?;
        Ok(action)
    }

    pub async fn ask_for_second(
        &self,
        tx: &mut Tx,
        caller: &Caller,
        change: HeldChange<'_>,
        seconders: Who,
    ) -> ToolResult<Action> {
        let quorum = Quorum {
            size: 1,
            of: seconders,
            wait: SECONDING_WAIT,
        };
        if !seconders::can_be_met(tx, &caller.member, &quorum).await? {
            return Err(ToolError::forbidden(say::gate_rules::nobody_can_second()));
        }
        let via = change.via;
        let mut action = self.action_for(caller, change, SECONDING_WAIT);
        action.require(vec![quorum]);
        // The org's rules are for its tools, and add nothing to a change of settings.
        self.enter_confirmed(tx, &mut action, &OrgRules::default(), via)
            .await?;
        limit_open_requests(tx, &caller.member).await?;
        Ok(action)
    }

    pub async fn ask_member(
        &self,
        tx: &mut Tx,
        member: &Member,
        change: HeldChange<'_>,
    ) -> ToolResult<Action> {
        let caller = Caller {
            member: member.clone(),
            mode: Mode::ConnectCode,
        };
        let mut action = self.action_for(&caller, change, self.default_wait);
        action.asks = ask_on_each_account(tx, member).await?;
        self.transitions.enter(tx, &action, None).await?;
        limit_open_requests(tx, member).await?;
        Ok(action)
    }

    /// Enters an action for which asking was itself the requester's YES.
    async fn enter_confirmed(
        &self,
        tx: &mut Tx,
        action: &mut Action,
        rules: &OrgRules,
        via: &str,
    ) -> Result<()> {
        self.transitions.enter(tx, action, None).await?;
        let Some(requester) = action.requester.clone() else {
            return Ok(());
        };
        let own_yes = CountedAnswer::plain(requester, Verdict::Yes, via);
        own_yes.apply(&self.transitions, tx, action, rules).await
    }

    /// Enters an action that a standing YES covers. It takes no slot, and so displaces nothing.
    async fn enter_covered(
        &self,
        tx: &mut Tx,
        mut action: Action,
        covered: Covered,
        reply_token: Option<&ReplyToken>,
    ) -> Result<()> {
        action.standing = Some(StandingNote::Used {
            until: spell::instant(covered.by.expires_at, covered.member.zone()).into(),
            request: covered.by.action_id.to_string(),
        });
        let via = action.via.clone();
        self.enter_confirmed(tx, &mut action, &covered.rules, &via)
            .await?;
        self.transitions
            .tell_if_seconding(tx, &action, reply_token)
            .await
    }

    fn action_for(&self, caller: &Caller, change: HeldChange<'_>, wait: Duration) -> Action {
        let via = change.via;
        Action::parked(caller, via, vec![change.into()], self.store.clock(), wait)
    }
}

/// A note for each step whose exact call ran a short while ago.
async fn repeat_warnings(
    db: &mut impl Reader,
    org: OrgId,
    steps: &[Step],
    now: Timestamp,
) -> Result<Vec<Localized>> {
    let mut warnings = Vec::new();
    for (number, step) in (1..).zip(steps) {
        if let Some(ran_at) = recent_runs::last_run(db, org, step).await? {
            let number = (steps.len() > 1).then_some(number);
            warnings.push(prompts::already_ran(number, ran_at, now));
        }
    }
    Ok(warnings)
}

/// A person's words as approvers are shown them, or `None` if there are none.
pub fn quotable(words: &str) -> Option<String> {
    let words = clip(words.trim(), MAX_QUOTED_CHARS);
    (!words.is_empty()).then_some(words)
}

async fn limit_open_requests(tx: &mut Tx, owner: &Member) -> ToolResult<()> {
    if actions::count_open(tx, owner.org.id, owner.id).await? > MAX_OPEN_REQUESTS {
        let why = say::gate_rules::too_many_requests(MAX_OPEN_REQUESTS, &owner.name);
        return Err(ToolError::forbidden(why));
    }
    Ok(())
}

/// One question for each of a member's accounts, in its direct chat. Fails if they have none.
async fn ask_on_each_account(tx: &mut Tx, member: &Member) -> ToolResult<Vec<Ask>> {
    let mut asks = Vec::new();
    for link in links::list(tx, member.org.id, Some(member.id)).await? {
        asks.push(direct_ask(tx, member, &link.account()).await?);
    }
    if asks.is_empty() {
        return Err(ToolError::forbidden(say::gate_rules::no_account_to_ask(
            &member.name,
        )));
    }
    Ok(asks)
}
