//! One turn's loop: ask the model, make its calls, and ask again.

use assent_ai::{AiError, CallScope, Capacity, Picture, Reply, Request, Response};
use assent_base::clock::spell_duration;
use assent_core::files::FileId;
use assent_gate::{Caller, Owner, Step, ToolError};
use serde_json::json;

use super::{
    Agent, Attached, DEADLINE, Input, MAX_MODEL_CALLS, Surface, Turn, attachments,
    calls::{arguments, awaiting},
    history, prompts,
    record::{Audience, Record, Round},
    roster::{Desk, HandOver, Roster},
    search::Hand,
    shelf::{Shelf, abridge},
    window::{Task, Window},
};

/// The most that one reply's results may take, however large the context.
const MAX_RESULT_TOKENS: usize = 16_000;
const CUT_OFF: &str = "_The model ran out of room, so this answer is cut short._";

/// Why a turn ended without an answer, in words for the person.
#[derive(Debug, thiserror::Error)]
pub enum Halt {
    #[error("The agent is turned off on this gateway. Commands still work: try /help.")]
    Disabled,
    #[error(transparent)]
    Ai(#[from] AiError),
    #[error(
        "I stopped after {MAX_MODEL_CALLS} steps without finishing, and changed nothing. Try a \
         smaller request."
    )]
    StepLimit,
    #[error(
        "I stopped after {} without finishing, and changed nothing. Try again.",
        spell_duration(DEADLINE)
    )]
    Deadline,
    #[error(
        "This does not fit the model's context of {0} tokens. Ask for less at once, or use a \
         larger model."
    )]
    TooLarge(usize),
    #[error("The model gave an empty answer. Try again.")]
    Silence,
    #[error("I stopped, since {0}.")]
    Caller(ToolError),
}

pub struct Ending {
    pub text: String,
    pub plan: Vec<Step>,
}

impl Ending {
    pub fn saying(text: impl ToString) -> Self {
        Self {
            text: text.to_string(),
            plan: Vec::new(),
        }
    }
}

pub struct Run<'a> {
    pub agent: &'a Agent,
    pub turn: &'a Turn<'a>,
    /// The turn so far.
    pub record: Record,
    /// To follow the answer.
    pub remarks: Vec<String>,
    pub files: Vec<FileId>,
    pub shelf: Shelf,
    pub surface: Surface,
    /// How many calls its surface has been told of.
    pub announced: usize,
    pictures: Vec<Picture>,
    pub history: Vec<Record>,
    /// What admins told the model that was asked last.
    pub instructions: String,
    situation: String,
    capacity: Capacity,
    model_calls: usize,
}

/// The part that a model is playing.
pub struct Seat<'a> {
    pub roster: &'a Roster,
    pub hand: Hand<'a>,
    audience: Audience,
    task: Option<Task>,
    /// Its words are the reply, so they are shown as they come.
    speaks: bool,
}

impl<'a> Run<'a> {
    pub fn new(agent: &'a Agent, turn: &'a Turn<'a>) -> Self {
        let mut run = Self {
            agent,
            turn,
            record: Record::default(),
            remarks: Vec::new(),
            files: Vec::new(),
            shelf: Shelf::default(),
            surface: Surface::default(),
            announced: 0,
            pictures: Vec::new(),
            history: Vec::new(),
            instructions: String::new(),
            situation: prompts::situation(
                turn.caller,
                agent.store.clock().now(),
                turn.pending.as_deref(),
            ),
            capacity: Capacity {
                context: 0,
                input: 0,
                vision: false,
            },
            model_calls: 0,
        };
        // What is remembered if no model is ever reached.
        run.record.ask = match &turn.input {
            Input::Said { text, .. } => prompts::said(None, "", text.clone()),
            Input::Outcome { receipt, .. } => prompts::note(receipt),
        };
        run
    }

    pub fn on(mut self, surface: Surface) -> Self {
        self.situation.push_str(&surface.situation());
        Self { surface, ..self }
    }

    async fn open(&mut self) -> Result<(), Halt> {
        if !self.agent.config.enabled {
            return Err(Halt::Disabled);
        }
        let agent = self.agent;
        self.capacity = agent.ai.capacity(&self.request(None)).await?;
        if agent.config.supervisor {
            // Either of the two models may be handed the turn.
            self.capacity = self.capacity.shared_with(
                agent
                    .ai
                    .capacity(&self.request(Some(Owner::Supervisor)))
                    .await?,
            );
        }
        self.record.ask = self.opening();
        self.note_what_is_given();
        Ok(())
    }

    /// One flat agent, with no history, and with these tools and this many model calls at most.
    pub async fn play_alone(
        &mut self,
        roster: &Roster,
        model_calls: usize,
    ) -> Result<Ending, Halt> {
        self.open().await?;
        self.model_calls = MAX_MODEL_CALLS.saturating_sub(model_calls);
        self.work(self.seat(roster, &roster.flat, Audience::Workers))
            .await
    }

    pub async fn play(&mut self) -> Result<Ending, Halt> {
        let agent = self.agent;
        let caller = self.turn.caller;
        self.open().await?;
        self.history = history::load(&agent.store, caller, self.turn.thread)
            .await
            .map_err(AiError::from)?;
        self.history
            .iter()
            .for_each(|earlier| self.record.given.follow(&earlier.given));
        if self.surface.without_tools {
            let roster = agent.rosters.get(&[]);
            return self
                .work(self.seat(&roster, &roster.flat, Audience::Workers))
                .await;
        }
        let roster = agent.rosters.get(
            &agent
                .gate
                .offered_to_model(caller)
                .await
                .map_err(AiError::from)?,
        );
        if agent.config.supervisor {
            self.supervise(self.seat(&roster, &roster.supervisor, Audience::Supervisor))
                .await
        } else {
            self.work(self.seat(&roster, &roster.flat, Audience::Workers))
                .await
        }
    }

    /// What the results of one reply may take, together.
    pub fn result_tokens(&self) -> usize {
        (self.capacity.input / 6).min(MAX_RESULT_TOKENS)
    }

    fn opening(&mut self) -> String {
        let share = self.result_tokens();
        match &self.turn.input {
            Input::Said {
                text,
                quoted,
                attached,
            } => {
                let quotes = prompts::quotes(quoted).map(|quotes| self.shelf.fit(quotes, share));
                let (files, pictures) =
                    attachments::present(attached, self.capacity, &mut self.shelf, share);
                self.pictures = pictures;
                prompts::said(
                    quotes,
                    &files,
                    self.shelf.fit(text.clone(), self.capacity.input / 4),
                )
            }
            Input::Outcome { receipt, results } => prompts::outcome(
                &self
                    .shelf
                    .fit(prompts::outcome_data(receipt, results), share),
            ),
        }
    }

    fn note_what_is_given(&mut self) {
        let given = &mut self.record.given;
        if self.surface.view.is_some() {
            given.add_doubtful();
        }
        match &self.turn.input {
            Input::Said {
                text,
                quoted,
                attached,
            } => {
                given.add_trusted(text);
                for quote in quoted.iter().filter(|quote| !quote.text.is_empty()) {
                    if quote.ours {
                        given.add_doubtful()
                    } else {
                        given.add_outside(&quote.text)
                    }
                }
                for Attached { file, bytes } in attached {
                    if file.is_text() {
                        given.add_outside(&String::from_utf8_lossy(bytes))
                    } else {
                        given.add_doubtful()
                    }
                }
            }
            Input::Outcome { results, .. } => {
                results.iter().for_each(|result| given.add_result(result))
            }
        }
    }

    fn seat<'r>(&self, roster: &'r Roster, desk: &'r Desk, audience: Audience) -> Seat<'r> {
        let hand = Hand::new(desk, self.capacity.context, &self.history);
        // A resume may well answer NOTHING, which must not be seen even as a draft.
        Seat {
            roster,
            hand,
            audience,
            task: None,
            speaks: matches!(self.turn.input, Input::Said { .. }),
        }
    }

    async fn work(&mut self, mut seat: Seat<'_>) -> Result<Ending, Halt> {
        loop {
            let response = self.ask(&seat).await?;
            if let Some(ending) = self.act_on(response, &mut seat, Audience::Workers).await {
                return Ok(ending);
            }
        }
    }

    async fn supervise(&mut self, mut seat: Seat<'_>) -> Result<Ending, Halt> {
        loop {
            let response = self.ask(&seat).await?;
            let desks = response
                .reply
                .tool_calls
                .iter()
                .map(|call| seat.roster.specialist(&call.name));
            let ending = match desks.collect::<Option<Vec<_>>>().as_deref() {
                Some([desk, ..]) if !response.cut_off => {
                    self.hand_over(response.reply, &seat, desk).await?
                }
                _ => self.act_on(response, &mut seat, Audience::All).await,
            };
            if let Some(ending) = ending {
                return Ok(ending);
            }
        }
    }

    /// Makes the first of a reply's hand-overs. Any others must be asked for again, in the light of
    /// its answer.
    async fn hand_over(
        &mut self,
        reply: Reply,
        from: &Seat<'_>,
        desk: &Desk,
    ) -> Result<Option<Ending>, Halt> {
        let numbers = self.announce(&reply, from.speaks).await;
        let (result, ending) = match arguments::<HandOver>(&reply.tool_calls[0]) {
            Err(error) => (error.to_json().to_string(), None),
            Ok(HandOver { task, more }) => {
                let is_last = more != Some(true) && reply.tool_calls.len() == 1;
                let text = prompts::task(&abridge(task, self.result_tokens()));
                let mut seat = self.seat(from.roster, desk, Audience::Workers);
                seat.task = Some(Task {
                    text,
                    after: self.record.rounds.len(),
                });
                seat.speaks &= is_last;
                let ending = self.work(seat).await?;
                if !ending.plan.is_empty() {
                    let summaries: Vec<_> = ending.plan.iter().map(Step::summary).collect();
                    (awaiting(&summaries.join("; ")), Some(ending))
                } else if is_last {
                    (
                        json!({ "answeredThePerson": true }).to_string(),
                        Some(ending),
                    )
                } else {
                    (self.shelf.fit(ending.text, self.result_tokens()), None)
                }
            }
        };
        let mut results = vec![result];
        let not_yet = ToolError::failed("not run: hand over to one specialist at a time")
            .to_json()
            .to_string();
        results.resize(reply.tool_calls.len(), not_yet);
        self.report(numbers, &results);
        self.record.rounds.push(Round {
            reply,
            results,
            audience: Audience::Supervisor,
        });
        Ok(ending)
    }

    /// Makes the reply's calls. It ends the turn if it has none, or if they make a plan.
    async fn act_on(
        &mut self,
        response: Response,
        seat: &mut Seat<'_>,
        audience: Audience,
    ) -> Option<Ending> {
        let Response { reply, cut_off, .. } = response;
        // A model may imitate the history's stand-in for an empty reply.
        let text = Some(reply.text.trim())
            .filter(|text| *text != prompts::NO_WORDS)
            .unwrap_or_default()
            .to_owned();
        if reply.tool_calls.is_empty() {
            self.remark((cut_off && seat.speaks).then(|| CUT_OFF.to_owned()));
            return Some(Ending::saying(text));
        }
        let numbers = self.announce(&reply, seat.speaks).await;
        let (results, plan) = self.make_calls(&reply.tool_calls, cut_off, seat).await;
        self.report(numbers, &results);
        self.record.rounds.push(Round {
            reply,
            results,
            audience,
        });
        (!plan.is_empty()).then_some(Ending { text, plan })
    }

    async fn ask(&mut self, seat: &Seat<'_>) -> Result<Response, Halt> {
        if self.model_calls == MAX_MODEL_CALLS {
            return Err(Halt::StepLimit);
        }
        self.model_calls += 1;
        if !self.record.rounds.is_empty() {
            let Caller { member, mode } = self.turn.caller;
            self.agent
                .gate
                .caller_now(mode, member.org.id, member.id)
                .await
                .map_err(Halt::Caller)?;
        }

        let mut tools = seat.hand.tools();
        if seat.audience == Audience::Supervisor {
            tools.extend(
                seat.roster
                    .specialists
                    .iter()
                    .map(|(hand_over, _)| hand_over.clone()),
            );
        }
        tools.extend(self.shelf.tool());
        let role = seat.hand.desk().role;
        let template = self
            .agent
            .ai
            .template(self.turn.caller.org(), &prompts::template_name(role))
            .await;
        let brand = self
            .agent
            .brands
            .of(self.turn.caller.org())
            .await
            .map_err(AiError::from)?;
        self.instructions = prompts::instructions(
            role,
            template.map_err(AiError::from)?.as_deref(),
            Option::as_ref(&brand),
        );
        let instructions = &self.instructions;
        let situation = &self.situation;
        let request = Request {
            instructions,
            situation,
            tools: &tools,
            ..self.request(role)
        };
        let audience = seat.audience;
        let task = seat.task.as_ref();
        let window = Window {
            audience,
            history: &self.history,
            turn: &self.record,
            pictures: &self.pictures,
            task,
        };
        let messages = window.messages(self.capacity.input.saturating_sub(request.tokens()));
        let messages = messages.ok_or(Halt::TooLarge(self.capacity.context))?;

        let written = seat.speaks.then_some(&self.turn.written);
        let mut response = self
            .agent
            .ai
            .chat(
                Request {
                    messages: &messages,
                    ..request
                },
                written,
            )
            .await?;
        self.remark(std::mem::take(&mut response.warnings));
        Ok(response)
    }

    /// Adds words to follow the answer, unless they are there already.
    pub fn remark(&mut self, remarks: impl IntoIterator<Item = String>) {
        for remark in remarks {
            if !self.remarks.contains(&remark) {
                self.remarks.push(remark);
            }
        }
    }

    fn request(&self, role: Option<Owner>) -> Request<'a> {
        let scope = match role {
            _ if self.surface.without_tools => CallScope::Mcp,
            Some(Owner::Supervisor | Owner::Media | Owner::Ops) => CallScope::Utility,
            Some(Owner::Content | Owner::Analytics) | None => CallScope::Agent,
        };
        let member = &self.turn.caller.member;
        Request::new(&member.org, Some(member), scope, &[])
    }
}
