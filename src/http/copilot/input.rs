//! What is read of AG-UI's `RunAgentInput`. A client's own tools, context and state are not.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{ChatKind, view::View};
use crate::http::api::{ApiResult, Code, Reason};

const MAX_MESSAGE_CHARS: usize = 100_000;
const MAX_ANSWERS: usize = 10;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunInput {
    pub thread_id: String,
    pub run_id: String,
    messages: Vec<Message>,
    #[serde(default)]
    forwarded_props: Value,
    resume: Option<Vec<ResumeEntry>>,
}

#[derive(Deserialize)]
struct Message {
    role: String,
    #[serde(default)]
    content: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ResumeEntry {
    interrupt_id: String,
    status: Status,
    payload: Option<ResumePayload>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Resolved,
    Cancelled,
}

#[derive(Clone, Default, Deserialize, schemars::JsonSchema)]
#[schemars(rename = "Payload")]
#[serde(rename_all = "camelCase")]
pub struct ResumePayload {
    approved: Option<bool>,
    reason: Option<Reason>,
    /// All the arguments of one step, changed. Nothing runs: they are checked, and asked about
    /// anew.
    edited_args: Option<Map<String, Value>>,
    /// The step that was edited, counted from 0.
    #[serde(default)]
    step: usize,
}

/// What a run is to do.
pub struct RunRequest {
    /// Each with its interrupt's id.
    pub answers: Vec<(String, CardAnswer)>,
    pub said: Option<String>,
    pub view: Option<View>,
}

/// What the person did with a card.
pub enum CardAnswer {
    Approve,
    Decline(Option<String>),
    Edit { step: usize, args: Value },
}

impl RunInput {
    pub fn request(&self, kind: ChatKind) -> ApiResult<RunRequest> {
        let resume = self
            .resume
            .as_deref()
            .filter(|_| kind == ChatKind::Agent)
            .unwrap_or_default();
        if resume.len() > MAX_ANSWERS {
            return Err(
                Code::InvalidArguments.because(format!("resume has {MAX_ANSWERS} entries at most"))
            );
        }
        let answers = resume
            .iter()
            .map(|entry| Ok((entry.interrupt_id.clone(), entry.answer()?)));
        let answers = answers.collect::<ApiResult<Vec<_>>>()?;
        let said = self
            .messages
            .last()
            .filter(|last| last.role == "user")
            .map(Message::text)
            .transpose()?;
        if said.is_none() && answers.is_empty() {
            return Err(Code::InvalidArguments
                .because("the last message must be the user's, unless the run resumes"));
        }
        Ok(RunRequest {
            answers,
            said,
            view: View::read(&self.forwarded_props["view"]),
        })
    }
}

impl Message {
    fn text(&self) -> ApiResult<String> {
        let parts = match &self.content {
            Value::Array(parts) => parts.iter().map(|part| part["text"].as_str()).collect(),
            other => other.as_str().map(|text| vec![text]),
        };
        let text = parts
            .ok_or_else(|| Code::InvalidArguments.because("a message can hold only text here"))?
            .join("\n");
        match text.trim().chars().count() {
            0 => Err(Code::InvalidArguments.because("the message is empty")),
            1..=MAX_MESSAGE_CHARS => Ok(text.trim().to_owned()),
            _ => Err(Code::TooLarge.because(format!(
                "a message is {MAX_MESSAGE_CHARS} characters at most"
            ))),
        }
    }
}

impl ResumeEntry {
    /// Only `approved: true` is a YES.
    fn answer(&self) -> ApiResult<CardAnswer> {
        let ResumePayload {
            approved,
            reason,
            edited_args,
            step,
        } = self.payload.clone().unwrap_or_default();
        match (&self.status, approved, edited_args) {
            (Status::Cancelled, ..) | (_, Some(false), _) => {
                Ok(CardAnswer::Decline(reason.map(|reason| reason.0)))
            }
            (_, _, Some(args)) => Ok(CardAnswer::Edit {
                step,
                args: args.into(),
            }),
            (_, Some(true), None) => Ok(CardAnswer::Approve),
            (_, None, None) => {
                Err(Code::InvalidArguments.because("a payload needs `approved` or `editedArgs`"))
            }
        }
    }
}
