//! Recording an answer that counts, and moving the action on: to its end, to its seconders, or to
//! its run.

use assent_adapter::{AccountId, ReplyToken, Verdict};
use assent_base::{error::Result, metrics};
use assent_core::{
    audit,
    audit::Actor,
    delivery::{Outgoing, ThreadId},
    jobs::{Lease, Placement},
};
use assent_store::Tx;
use serde_json::json;

use super::{
    Action, ChatAnswer, Gate, Resume, RunAction, State, Waiting,
    action::{Decision, Person, Progress},
    ending::Ending,
    ledger,
    rules::Rules,
    run::START_WITHIN,
    seconding::Tally,
    wording,
};

/// A YES or NO that counts.
pub(super) struct Answer<'a> {
    pub person: Person,
    pub verdict: Verdict,
    /// The steps that it names, if not all.
    pub steps: &'a [usize],
    pub reason: Option<&'a str>,
    pub via: &'a str,
    pub account: Option<&'a AccountId>,
    pub thread: Option<&'a ThreadId>,
    pub reply_token: Option<&'a ReplyToken>,
}

impl<'a> Answer<'a> {
    pub fn outside_chat(
        person: Person,
        verdict: Verdict,
        reason: Option<&'a str>,
        via: &'a str,
    ) -> Self {
        Self {
            person,
            verdict,
            steps: &[],
            reason,
            via,
            account: None,
            thread: None,
            reply_token: None,
        }
    }
}

/// What an answer leaves to be enqueued or said, in the same transaction.
pub(super) enum Next {
    RunAction(RunAction),
    Seconding { asked: String },
    Ended(Option<Resume>),
}

impl Gate {
    pub(super) async fn decide(
        &self,
        heard: &ChatAnswer<'_>,
        waiting: &Waiting,
        seen: &Action,
        lease: &mut Lease,
    ) -> Result<()> {
        let rules = self.rules(seen.org).await?;
        let mut tx = self.store.begin().await?;
        let mut action = ledger::lock(&mut tx, seen).await?;
        let person = match self.standing(&mut tx, heard, waiting, &action).await? {
            Ok(person) => person,
            Err(refusal) => {
                drop(tx);
                return self.tell(heard, waiting, refusal, lease).await;
            }
        };
        self.forget_ended(&mut tx, waiting).await?;
        let answer = Answer {
            person,
            verdict: heard.reply.verdict,
            steps: &heard.reply.steps,
            reason: heard.reply.reason.as_deref(),
            via: heard.via,
            account: Some(&heard.conversation.account.id),
            thread: Some(&waiting.thread),
            reply_token: heard.reply_token,
        };
        match self.advance(&mut tx, &mut action, &rules, answer).await? {
            // In a lane of its own, so that the conversation goes on meanwhile.
            Next::RunAction(run) => {
                self.queue
                    .enqueue(&mut tx, Placement::default(), &run)
                    .await?;
                lease.finish(tx).await
            }
            Next::Seconding { asked } => {
                let words = format!(
                    "Confirmed, and it still needs approval. I asked {asked} (request {}).",
                    action.id
                );
                self.outbox
                    .answer(
                        &mut tx,
                        heard.conversation,
                        heard.reply_token,
                        Outgoing::Notice(words),
                    )
                    .await?;
                lease.finish(tx).await
            }
            Next::Ended(resume) => self.finish(tx, resume, lease).await,
        }
    }

    pub(super) async fn advance(
        &self,
        tx: &mut Tx,
        action: &mut Action,
        rules: &Rules,
        answer: Answer<'_>,
    ) -> Result<Next> {
        let Answer {
            person,
            verdict,
            steps,
            reason,
            via,
            account,
            thread,
            reply_token,
        } = answer;
        let name = person.name.clone();
        let detail = json!({
            "action": action.id, "verdict": verdict, "via": via, "account": account, "steps": steps, "reason": reason,
        });
        audit::record(
            tx,
            action.org,
            Actor::Member(&name),
            "action.decided",
            detail,
        )
        .await?;
        let via = via.to_owned();
        let word = if verdict == Verdict::Yes { "yes" } else { "no" };
        tx.after_commit(move || metrics::DECISIONS.add([&via, word]));
        action.decisions.push(Decision {
            person,
            verdict,
            at: tx.now(),
            reason: reason.map(str::to_owned),
        });

        let why = if verdict == Verdict::No {
            let is_own_plain_no = action.state == State::Parked && reason.is_none();
            if is_own_plain_no {
                String::new()
            } else {
                wording::declined(&name, reason)
            }
        } else {
            for (n, step) in (1..).zip(&mut action.steps) {
                if !steps.is_empty() && !steps.contains(&n) {
                    step.progress = Progress::LeftOut;
                }
            }
            action.require(rules.quorums(action.chosen().map(|(_, step)| step)));
            match self.tally(tx, action).await? {
                Tally::Enough => {
                    self.close(tx, action, thread).await?;
                    action.state = State::Running;
                    action.expires_at = tx.now() + START_WITHIN;
                    ledger::save(tx, action).await?;
                    let thread = thread.cloned();
                    let reply_token = reply_token.cloned();
                    return Ok(Next::RunAction(RunAction {
                        org: action.org,
                        action: action.id,
                        thread,
                        reply_token,
                    }));
                }
                Tally::Short(candidates) => {
                    return Ok(Next::Seconding {
                        asked: self.ask_seconders(tx, action, candidates).await?,
                    });
                }
                Tally::Impossible(why) => format!("Nothing ran: {why}."),
            }
        };
        let ending =
            Ending::new(State::Cancelled, Actor::Member(&name), &why).heard_in(thread, reply_token);
        self.end(tx, action, ending).await.map(Next::Ended)
    }

    /// Who is deciding, or the words for why they cannot, now that the action is in hand.
    async fn standing(
        &self,
        tx: &mut Tx,
        heard: &ChatAnswer<'_>,
        waiting: &Waiting,
        action: &Action,
    ) -> Result<Result<Person, String>> {
        // The account may have been linked to someone else since it was asked.
        let member = heard.identity.in_org(action.org);
        let ask = action
            .ask_in(&waiting.thread)
            .filter(|ask| member.is_some_and(|member| member.id == ask.person.id));
        let Some(ask) = ask else {
            return Ok(Err(wording::NOT_YOURS.to_owned()));
        };
        let steps = &heard.reply.steps;
        let refusal = if !action.state.is_waiting() || tx.now() >= action.expires_at {
            wording::too_late(action, Some(ask))
        } else if heard.reply.verdict == Verdict::Yes && action.decision_of(ask.person.id).is_some()
        {
            wording::CONFIRMED_ALREADY.to_owned()
        } else if action.is_requester(ask) {
            match steps.iter().find(|n| !(1..=action.steps.len()).contains(n)) {
                Some(n) => {
                    format!("There is no step {n}, so nothing ran. The request still waits.")
                }
                None => return Ok(Ok(ask.person.clone())),
            }
        } else if !steps.is_empty() {
            "Only the person who asked can choose steps. Reply YES to all that is shown, or NO."
                .to_owned()
        } else if self.may_second(tx, action, ask).await? {
            return Ok(Ok(ask.person.clone()));
        } else {
            "You can no longer approve that request.".to_owned()
        };
        Ok(Err(refusal))
    }
}
