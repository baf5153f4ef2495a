//! `/asks` and `/notices`: a script's questions and notices to a room.

use std::time::Duration;

use assent_base::clock::parse_duration;
use assent_core::tenancy::{Member, Role, sign_in::Principal, tokens::Scope};
use assent_gate::{Action, MAX_SCRIPT_TEXT_CHARS, QuestionOutcome, QuestionTerms, ScriptMessage};
use axum::{Json, http::Method};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Api, ApiResult, Code,
    operation::{Body, Operation, Path, Query},
};

/// Platforms take about this many a minute in one room, and more would hold up its cards.
const MESSAGES_PER_MINUTE: u32 = 20;
/// Shorter than the time after which proxies give up on a silent request.
const LONGEST_POLL: Duration = Duration::from_secs(25);

pub fn operations() -> Vec<Operation> {
    let operations = [
        Operation::new(
            (Method::POST, "/asks"),
            Role::Member,
            "ask",
            "Ask a room for a YES. The scope ask is enough",
            ask,
        ),
        Operation::new(
            (Method::GET, "/asks/{id}"),
            Role::Member,
            "getAsk",
            "One of your questions, and its answer",
            get,
        ),
        Operation::new(
            (Method::DELETE, "/asks/{id}"),
            Role::Member,
            "withdrawAsk",
            "Withdraw one of your questions",
            withdraw,
        ),
        Operation::new(
            (Method::POST, "/notices"),
            Role::Member,
            "notify",
            "Tell a room something. The scope ask is enough",
            notify,
        ),
    ];
    operations.map(|it| it.for_scope(Scope::AskRoom)).into()
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAsk {
    /// The room's name.
    pub room: String,
    #[schemars(length(min = 1, max = MAX_SCRIPT_TEXT_CHARS))]
    pub text: String,
    /// A role, or names and groups between commas. The default is anyone but a viewer.
    pub approvers: Option<String>,
    /// How many people must say YES. The default is one.
    pub approvals: Option<u32>,
    /// How long it waits, such as `30m`. The default is an hour.
    pub wait: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewNotice {
    /// The room's name.
    pub room: String,
    #[schemars(length(min = 1, max = MAX_SCRIPT_TEXT_CHARS))]
    pub text: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Ask")]
pub struct AskView {
    pub id: String,
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub expires_at: Timestamp,
    /// Once it has ended.
    pub outcome: Option<QuestionOutcome>,
}

#[derive(Deserialize, JsonSchema)]
struct Poll {
    /// Holds the request until the question ends, for 25 seconds at most.
    wait: Option<bool>,
}

impl AskView {
    fn of(action: &Action) -> Json<Self> {
        Json(Self {
            id: action.id.to_string(),
            expires_at: action.expires_at,
            outcome: action.question_outcome(),
        })
    }
}

async fn ask(api: Api, member: Member, Body(new): Body<NewAsk>) -> ApiResult<Json<AskView>> {
    let wait = new.wait.as_deref().map(parse_duration).transpose();
    let terms = QuestionTerms {
        approvers: new.approvers.as_deref(),
        approvals: new.approvals,
        wait: wait.map_err(|cause| Code::InvalidArguments.because(cause))?,
    };
    let question = counted(&api, &member, &new.room, &new.text).await?;
    Ok(AskView::of(&api.gate.ask_room(&question, terms).await?))
}

async fn get(
    api: Api,
    member: Member,
    (Path(id), Query(poll)): (Path, Query<Poll>),
) -> ApiResult<Json<AskView>> {
    let mut action = own_question(&api, &member, &id).await?;
    if poll.wait == Some(true) {
        let ending = api.gate.settled(action.org, action.id);
        if let Some(ended) = api.store.clock().timeout(LONGEST_POLL, ending).await {
            action = ended?;
        }
    }
    Ok(AskView::of(&action))
}

async fn withdraw(api: Api, member: Member, Path(id): Path) -> ApiResult<Json<AskView>> {
    let action = own_question(&api, &member, &id).await?;
    Ok(AskView::of(&api.gate.abandon(action.org, action.id).await?))
}

async fn notify(api: Api, member: Member, Body(new): Body<NewNotice>) -> ApiResult<()> {
    let notice = counted(&api, &member, &new.room, &new.text).await?;
    Ok(notice.notify(&api.store, &api.outbox).await?)
}

/// The member's message, unless they have sent too many.
async fn counted<'a>(
    api: &Api,
    member: &'a Member,
    room: &'a str,
    text: &'a str,
) -> ApiResult<ScriptMessage<'a>> {
    let who = Principal {
        member: Some(member.clone()),
        operator: false,
    };
    let what = "questions and notices";
    api.auth.count(&who, what, MESSAGES_PER_MINUTE).await?;
    Ok(ScriptMessage {
        org: &member.org,
        member: Some(member),
        room,
        text,
    })
}

async fn own_question(api: &Api, member: &Member, id: &str) -> ApiResult<Action> {
    let missing = || Code::NotFound.because(format!("you have no question {id}"));
    let parsed = id.parse().map_err(|_| missing())?;
    let found = api.gate.find(member.org.id, parsed).await?;
    let own = found.filter(|action| action.is_question_of(member.id));
    own.ok_or_else(missing)
}
