//! A script's question to a room, and its notices there.
//!
//! A question is a [proposal](crate::proposal) whose one step does nothing. So it is answered,
//! counted, audited and voided exactly as a write is, and it has its YES only once that step has
//! succeeded.

use std::time::Duration;

use assent_adapter::{Place, Verdict};
use assent_base::{clock::spell_duration, error::Result, language::Localized};
use assent_core::{
    audit::{self, Actor},
    delivery::{Conversation, Outbox, Outgoing},
    say,
    tenancy::{Member, Org, Role, members, rooms},
};
use assent_store::{Store, Tx};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    action::{Action, ProposedKind, State, Step},
    caller::Caller,
    checks::seconders,
    ledger::actions,
    preview::{Preview, quote},
    proposal::{Audience, Proposal},
    rules::policy::{MAX_APPROVALS, MAX_WAIT, Quorum, Who},
    tool::{Done, Effect, LocalWrite, Owner, Permit, Prepare, Prepared, Spec, Tool, parse_args},
    tool_error::{ToolError, ToolResult},
    transitions::Transitions,
};

pub const MAX_SCRIPT_TEXT_CHARS: usize = 1500;
const DEFAULT_WAIT: Duration = Duration::from_hours(1);
/// How many questions one member's tokens may have open.
const MAX_OPEN: usize = 100;
const TOOL: &str = "assent:ask";
/// Stands in for a platform's name, in the audit log and the metrics.
const VIA: &str = "script";

/// What a script says, and to which of an org's rooms.
pub struct ScriptMessage<'a> {
    pub org: &'a Org,
    /// The member whose token the script has, or `None` for the operator.
    pub member: Option<&'a Member>,
    /// The room's name, as it was typed.
    pub room: &'a str,
    pub text: &'a str,
}

/// Who must answer a question, and by when. The default is any one member or admin, in an hour.
#[derive(Default)]
pub struct QuestionTerms<'a> {
    /// As it was typed, for [`Who::parse`].
    pub approvers: Option<&'a str>,
    pub approvals: Option<u32>,
    pub wait: Option<Duration>,
}

// These doc comments are published in the API's description.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct QuestionOutcome {
    pub answer: Answer,
    /// The people who gave that answer.
    pub by: Vec<String>,
    /// The reason that came with a NO, or why there was no answer.
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Answer {
    Yes,
    No,
    /// It ended with neither: its time ran out, it was withdrawn, or the org was frozen.
    Expired,
}

impl ScriptMessage<'_> {
    /// Puts it on a card in its room.
    pub(crate) async fn ask(
        &self,
        mut store: &Store,
        transitions: &Transitions,
        terms: QuestionTerms<'_>,
    ) -> ToolResult<Action> {
        let text = self.checked_text()?;
        let room = self.conversation(store).await?;
        require_not_frozen(self.org)?;
        let quorum = terms.quorum(store, self.org).await?;
        if let Some(member) = self.member {
            let open = actions::unfinished(&mut store, self.org.id).await?;
            let theirs = open.iter().filter(|it| it.is_question_of(member.id));
            if theirs.count() >= MAX_OPEN {
                let why = format!("{MAX_OPEN} questions of {}'s wait already", member.name);
                return Err(ToolError::forbidden(why));
            }
        }
        let asker = self.asker();
        let args = QuestionArgs {
            asker: asker.english().to_owned(),
            question: text.clone(),
        };
        let proposal = Proposal {
            org: self.org.id,
            by: asker,
            words: None,
            steps: vec![Step::new(TOOL, args.prepared())],
            by_model: false,
            open_to: quorum.of.clone(),
            audience: Audience::Room(room),
            wait: quorum.wait,
            via: VIA,
            seconders: None,
            tell: None,
        };
        let owner = self.member.map(|member| member.id);
        let mut tx = store.begin().await?;
        let kind = ProposedKind::Question { owner };
        let mut action = proposal.into_action(&mut tx, kind).await?;
        // Unlike a requester's words, a question is never cut.
        action.words = Some(text);
        // Whoever says YES first counts as its requester, and the rest as seconders.
        if quorum.size > 1 {
            let size = quorum.size - 1;
            action.require(vec![Quorum { size, ..quorum }]);
        }
        transitions.enter(&mut tx, &action, None).await?;
        tx.commit_durably().await?;
        Ok(action)
    }

    /// Sends it to its room, as a quote under the script's name.
    pub async fn notify(&self, store: &Store, outbox: &Outbox) -> ToolResult<()> {
        let text = self.checked_text()?;
        let room = self.conversation(store).await?;
        let by = self.member.map_or(Actor::Operator, Actor::from);
        let detail = json!({ "room": self.room, "text": text });
        let notice = say::gate_cards::notice(self.asker(), &quote(&text));
        let mut tx = store.begin().await?;
        audit::record(&mut tx, self.org.id, by, "notice.sent", detail).await?;
        let message = Outgoing::Receipt(self.org.language.show(notice));
        outbox.send(&mut tx, &room, message).await?;
        Ok(tx.commit_durably().await?)
    }

    fn asker(&self) -> Localized {
        match self.member {
            Some(member) => say::gate_cards::members_script(&member.name).into(),
            None => say::gate_cards::operators_script().into(),
        }
    }

    fn checked_text(&self) -> ToolResult<String> {
        let text = assent_base::text::with_unix_line_ends(self.text.trim());
        if !(1..=MAX_SCRIPT_TEXT_CHARS).contains(&text.chars().count()) {
            let why = format!("the text must have 1 to {MAX_SCRIPT_TEXT_CHARS} characters");
            return Err(ToolError::invalid(why));
        }
        Ok(text)
    }

    async fn conversation(&self, mut store: &Store) -> Result<Conversation> {
        let room = rooms::named(&mut store, self.org.id, self.room).await?;
        Ok(Conversation::with_room(
            room.bot_id,
            Place::room(&room.room),
        ))
    }
}

impl QuestionTerms<'_> {
    /// All the approvals that the question needs. It fails if too few people could give them.
    async fn quorum(&self, mut store: &Store, org: &Org) -> ToolResult<Quorum> {
        let approvals = self.approvals.unwrap_or(1);
        if !(1..=MAX_APPROVALS).contains(&approvals) {
            let why = format!("approvals must be from 1 to {MAX_APPROVALS}");
            return Err(ToolError::invalid(why));
        }
        let wait = self.wait.unwrap_or(DEFAULT_WAIT);
        if wait > MAX_WAIT {
            let why = format!("a question can wait {} at most", spell_duration(MAX_WAIT));
            return Err(ToolError::invalid(why));
        }
        let of = match self.approvers {
            Some(typed) => Who::parse(&mut store, org, typed).await?,
            None => Who::Role(Role::Member),
        };
        let size = approvals as usize;
        let quorum = Quorum { size, of, wait };
        let named = std::slice::from_ref(&quorum);
        let people = seconders::candidates(&mut store, org.id, None, named).await?;
        // The first to answer is no seconder, so an admin need not have confirmed them.
        let members = members::all(&mut store, org.id).await?;
        let may_only_be_first = |member: &Member| {
            member.role >= Role::Member && !member.is_confirmed && quorum.of.includes(member)
        };
        let people = people.len() + usize::from(members.iter().any(may_only_be_first));
        if people < size {
            return Err(ToolError::invalid(format!(
                "that needs a YES from {size}, and {people} could give one; each must have a linked \
                 chat account, and be no viewer"
            )));
        }
        Ok(quorum)
    }
}

impl Action {
    /// How a question ended, once it has.
    pub fn question_outcome(&self) -> Option<QuestionOutcome> {
        let said = |verdict| {
            self.decisions
                .iter()
                .filter(move |it| it.verdict == verdict)
        };
        let names = |verdict| said(verdict).map(|it| it.person.name.clone()).collect();
        let (answer, by, reason) = match (self.state(), said(Verdict::No).next()) {
            (state, _) if !state.has_ended() => return None,
            (State::Succeeded, _) => (Answer::Yes, names(Verdict::Yes), None),
            (_, Some(no)) => (Answer::No, names(Verdict::No), no.reason.clone()),
            (_, None) => (Answer::Expired, Vec::new(), self.receipt()),
        };
        Some(QuestionOutcome { answer, by, reason })
    }
}

/// The tool of a question's step, to hand to the gate with the settings tools.
pub fn question_tool() -> Result<Tool> {
    let spec = Spec::of::<QuestionArgs>(TOOL, Owner::OPS, "");
    Tool::new(spec, Effect::Local(Box::new(SayYes)))
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct QuestionArgs {
    asker: String,
    question: String,
}

impl QuestionArgs {
    fn prepared(&self) -> Prepared {
        let preview = Preview::new(say::gate_cards::question_headline())
            .field(say::gate_cards::question_label(), &self.question);
        Prepared {
            args: json!(self),
            preview,
            version: None,
            // What the script does next is not known, so the card does not warn of it.
            undoable: true,
        }
    }
}

struct SayYes;

#[async_trait]
impl Prepare for SayYes {
    async fn prepare(&self, _: &Caller, args: Value) -> ToolResult<Prepared> {
        Ok(parse_args::<QuestionArgs>(&args)?.prepared())
    }
}

#[async_trait]
impl LocalWrite for SayYes {
    async fn run(&self, permit: Permit<'_>, _: &mut Tx) -> ToolResult<Done> {
        require_not_frozen(&permit.caller().member.org)?;
        Ok(Done::default())
    }
}

fn require_not_frozen(org: &Org) -> ToolResult<()> {
    if org.frozen {
        let refusal = say::gate_rules::org_is_frozen(&org.name);
        return Err(ToolError::forbidden(refusal));
    }
    Ok(())
}
