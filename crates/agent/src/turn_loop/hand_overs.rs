//! How a turn passes between the supervisor and its specialists.
//!
//! - A turn starts with the specialist that answered last, if that has tools for this speaker. Any
//!   other starts with the supervisor.
//! - The supervisor hands over to one specialist at a time. A specialist can only hand back.

use assent_ai::{Reply, Response};
use assent_gate::{Owner, Step};
use serde_json::json;

use super::{FinalReply, TurnLoop};
use crate::{
    active_role::{ActiveRole, Position},
    calls::{needs_confirmation, not_run},
    oversized::abridge,
    prompts,
    record::{Round, ShownTo},
    role_tools::{HAND_BACK, HAND_OVER, HandOver, RoleTools},
    turn::TurnError,
    window::Task,
};

/// How a specialist's part of a turn ends.
enum Ending {
    Answered(FinalReply),
    /// With its note for the supervisor, which may be empty.
    HandedBack(String),
}

impl<'a> TurnLoop<'a> {
    pub(super) async fn work_with_hand_overs(&mut self) -> Result<FinalReply, TurnError> {
        let mut handed_back = None;
        if let Some(specialist) = self.specialist_that_answered_last() {
            let name = specialist.role.name();
            let active = self.activate(Position::Specialist(specialist)).await?;
            match self.work_as_specialist(active).await? {
                Ending::Answered(reply) => {
                    self.state.record.answered_by = Some(name.to_owned());
                    return Ok(reply);
                }
                Ending::HandedBack(note) => {
                    handed_back = Some(self.task(prompts::handed_back(name, &note)));
                }
            }
        }
        let mut supervisor = self.activate(Position::Supervisor).await?;
        supervisor.task = handed_back;
        self.supervise(supervisor).await
    }

    fn specialist_that_answered_last(&self) -> Option<&'a RoleTools> {
        let mut newest_first = self.state.history.iter();
        let name = newest_first.find_map(|turn| turn.answered_by.as_deref())?;
        self.tools.specialist(name)
    }

    async fn supervise(&mut self, mut active: ActiveRole<'_>) -> Result<FinalReply, TurnError> {
        let tools = self.tools;
        loop {
            let response = self.ask_model(&mut active).await?;
            let calls = response.reply.tool_calls.iter();
            // This is `None` unless every call is a hand-over.
            let specialists: Option<Vec<_>> =
                calls.map(|call| tools.specialist(&call.name)).collect();
            let reply = match specialists.as_deref() {
                Some(&[first, ..]) if !response.cut_off => {
                    self.hand_over(response.reply, &active, first).await?
                }
                _ => self.make_calls(response, &mut active, ShownTo::All).await,
            };
            if let Some(reply) = reply {
                let answered_by = &mut self.state.record.answered_by;
                answered_by.get_or_insert_with(|| Owner::SUPERVISOR.to_string());
                return Ok(reply);
            }
        }
    }

    /// Makes the first of a reply's hand-overs. Any others must be asked for again, in the light of
    /// its answer. Returns the specialist's reply if that ends the turn.
    async fn hand_over(
        &mut self,
        reply: Reply,
        supervisor: &ActiveRole<'_>,
        to: &'a RoleTools,
    ) -> Result<Option<FinalReply>, TurnError> {
        let numbers = self.reporter.calls(&reply, supervisor.is_replying).await;
        let (result, final_reply) = match HAND_OVER.parse(&reply.tool_calls[0]) {
            Err(error) => (error.to_json().to_string(), None),
            Ok(HandOver { task, more }) => {
                let is_last = more != Some(true) && reply.tool_calls.len() == 1;
                let mut specialist = self.activate(Position::Specialist(to)).await?;
                specialist.is_replying &= is_last;
                specialist.task = Some(self.task(prompts::task(&task)));
                let ending = self.work_as_specialist(specialist).await?;
                // A job with more to come goes on with the supervisor, also after a YES.
                if is_last && matches!(ending, Ending::Answered(_)) {
                    self.state.record.answered_by = Some(to.role.name().to_owned());
                }
                self.result_of_hand_over(ending, is_last)
            }
        };
        let mut results = vec![result];
        results.resize(
            reply.tool_calls.len(),
            not_run("hand over to one specialist at a time"),
        );
        self.reporter.results(numbers, &results);
        self.state.record.rounds.push(Round {
            reply,
            results,
            audience: ShownTo::Supervisor,
        });
        Ok(final_reply)
    }

    /// What the supervisor is told of a specialist's work, and its answer if that ends the turn.
    fn result_of_hand_over(
        &mut self,
        ending: Ending,
        is_last: bool,
    ) -> (String, Option<FinalReply>) {
        let text = match ending {
            Ending::Answered(answer) if !answer.plan.is_empty() => {
                let summaries: Vec<_> = answer.plan.iter().map(Step::summary).collect();
                return (needs_confirmation(&summaries.join("; ")), Some(answer));
            }
            Ending::Answered(answer) if is_last => {
                let result = json!({ "answeredThePerson": true });
                return (result.to_string(), Some(answer));
            }
            Ending::Answered(answer) => answer.text,
            Ending::HandedBack(note) => json!({ "handedBack": true, "note": note }).to_string(),
        };
        let tokens = self.input.result_tokens();
        (self.state.oversized.fit(text, tokens), None)
    }

    async fn work_as_specialist(
        &mut self,
        mut active: ActiveRole<'_>,
    ) -> Result<Ending, TurnError> {
        loop {
            let response = self.ask_model(&mut active).await?;
            if let Some(note) = note_of_hand_back(&response) {
                // It is no round of the turn, so no specialist is shown one to imitate.
                let numbers = self
                    .reporter
                    .calls(&response.reply, active.is_replying)
                    .await;
                let result = json!({ "handedBack": true }).to_string();
                self.reporter.results(numbers, &[result]);
                return Ok(Ending::HandedBack(note));
            }
            let making = self.make_calls(response, &mut active, ShownTo::Workers);
            if let Some(reply) = making.await {
                return Ok(Ending::Answered(reply));
            }
        }
    }

    /// What the next role is to be told, after the turn's rounds so far.
    fn task(&self, text: String) -> Task {
        Task {
            text: abridge(text, self.input.result_tokens()),
            after: self.state.record.rounds.len(),
        }
    }
}

/// The note of a reply whose only call hands back. Faulty arguments lose the note, and nothing else.
fn note_of_hand_back(response: &Response) -> Option<String> {
    let [call] = &response.reply.tool_calls[..] else {
        return None;
    };
    if call.name != Owner::SUPERVISOR.0 {
        return None;
    }
    let note = HAND_BACK.parse(call).ok().and_then(|args| args.note);
    Some(note.unwrap_or_default())
}
