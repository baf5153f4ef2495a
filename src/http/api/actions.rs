//! `/approvals` and `/actions`: what waits, what was done, and a YES or a NO.

use assent_adapter::Verdict;
use assent_base::text::{one_line, visible};
use assent_core::tenancy::{Member, Role::Viewer, ToolLimit};
use assent_gate::{
    Action, ActionId, Call, MAX_REASON_CHARS, Preview, State, Visibility, WorkReport, WorkState,
    history::ActionQuery,
};
use axum::{Json, http::Method};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Api, ApiResult, Code,
    operation::{Body, Operation, Path, Query},
    page::{Page, Paging},
};

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new(
            (Method::GET, "/approvals"),
            Viewer,
            "listApprovals",
            "What waits for your answer",
            waiting,
        ),
        Operation::new(
            (Method::GET, "/actions"),
            Viewer,
            "listActions",
            "The org's actions, newest first",
            list,
        ),
        Operation::new(
            (Method::GET, "/actions/{id}"),
            Viewer,
            "getAction",
            "One action",
            get,
        ),
        Operation::new(
            (Method::POST, "/actions/{id}/approve"),
            Viewer,
            "approve",
            "Say YES to an action",
            approve,
        ),
        Operation::new(
            (Method::POST, "/actions/{id}/decline"),
            Viewer,
            "decline",
            "Say NO to an action",
            decline,
        ),
    ]
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Action")]
pub struct ActionView {
    id: String,
    state: State,
    /// A step was begun. A cancelled or stale action may so have run in part.
    has_started: bool,
    requester: String,
    #[schemars(with = "String", extend("format" = "date-time"))]
    created_at: Timestamp,
    /// When it stops waiting.
    #[schemars(with = "String", extend("format" = "date-time"))]
    expires_at: Timestamp,
    steps: Vec<Step>,
    /// That it can't be undone.
    warning: Option<String>,
    /// Where it stands, and who decided.
    verdict: String,
    /// Once it has ended.
    receipt: Option<String>,
    /// Of the steps that succeeded, for the requester alone.
    results: Vec<Value>,
    /// What became of the work that its steps queued, such as a post to publish. Null if they
    /// queued none. The action has succeeded once that work is queued, whatever comes of it.
    work: Option<Work>,
    /// You may not see its values: each step has only its `tool`, and there is no receipt.
    withheld: bool,
}

#[derive(Serialize, JsonSchema)]
struct Work {
    /// That of the item which most needs attention.
    state: WorkState,
    /// Empty if the action's values are withheld.
    items: Vec<WorkItem>,
}

#[derive(Serialize, JsonSchema)]
struct WorkItem {
    state: WorkState,
    text: String,
}

/// One write, exactly as it runs, and in the words of its prompt, with hidden characters spelt out.
#[derive(Serialize, JsonSchema)]
struct Step {
    tool: String,
    args: Value,
    headline: String,
    fields: Vec<Field>,
}

#[derive(Serialize, JsonSchema)]
struct Field {
    label: String,
    value: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Refusal {
    reason: Option<Reason>,
}

/// Why an action is declined. It goes into the receipt.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, extend("maxLength" = MAX_REASON_CHARS))]
pub struct Reason(pub String);

impl TryFrom<String> for Reason {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let fits = text.chars().count() <= MAX_REASON_CHARS;
        fits.then_some(Self(text))
            .ok_or_else(|| format!("a reason is {MAX_REASON_CHARS} characters at most"))
    }
}

impl ActionView {
    /// For a member who asked for it, or was asked about it.
    pub fn to(member: &Member, action: &Action) -> Self {
        let step = |(Call { tool, args }, preview): (Call, &Preview)| {
            let fields = preview.fields.iter().map(|it| Field {
                label: one_line(&it.label),
                value: visible(&it.value),
            });
            Step {
                tool,
                args,
                headline: one_line(&preview.headline),
                fields: fields.collect(),
            }
        };
        Self {
            id: action.id.to_string(),
            state: action.state(),
            has_started: action.has_started(),
            requester: action.requester_name().to_owned(),
            created_at: action.created_at,
            expires_at: action.expires_at,
            steps: action
                .calls()
                .into_iter()
                .zip(action.previews())
                .map(step)
                .collect(),
            warning: action.warning(),
            verdict: action.status_line(),
            receipt: action.receipt(),
            results: if action.is_requested_by(member.id) {
                action.results()
            } else {
                Vec::new()
            },
            work: None,
            withheld: false,
        }
    }

    /// The key of a list that is in the order in which they were asked for.
    pub(super) fn oldest_first(&self) -> String {
        format!("{}{}", self.created_at.as_microsecond(), self.id)
    }

    /// Adds what became of the work that it queued. An action that waits has none.
    pub fn with_work(self, work: &WorkReport) -> Self {
        let shown = work.0.iter().filter(|_| !self.withheld);
        let items = shown.map(|item| WorkItem {
            state: item.state,
            text: item.words.to_string(),
        });
        let items = items.collect();
        let work = work.state().map(|state| Work { state, items });
        Self { work, ..self }
    }

    /// For any member of its org.
    pub(super) fn as_seen_by(
        member: &Member,
        visibility: &Visibility,
        limit: &ToolLimit,
        action: &Action,
    ) -> Self {
        let is_shown = visibility.shows(action) && action.is_within(limit);
        Self::to(member, action).withheld_unless(is_shown)
    }

    pub(super) fn withheld_unless(self, is_shown: bool) -> Self {
        if is_shown {
            return self;
        }
        let bare = |step: Step| Step {
            headline: step.tool.clone(),
            tool: step.tool,
            args: Value::Null,
            fields: Vec::new(),
        };
        let steps = self.steps.into_iter().map(bare).collect();
        Self {
            steps,
            warning: None,
            receipt: None,
            results: Vec::new(),
            withheld: true,
            ..self
        }
    }
}

pub(super) fn parse_id(typed: &str) -> ApiResult<ActionId> {
    typed
        .parse()
        .map_err(|_| Code::NotFound.because(format!("there is no request {typed}")))
}

/// A token that is limited to some tools answers only for actions of those tools.
pub(super) async fn require_within(
    api: &Api,
    member: &Member,
    limit: &ToolLimit,
    id: &str,
) -> ApiResult<()> {
    let action = api.gate.find(member.org.id, parse_id(id)?).await?;
    if action.is_some_and(|action| !action.is_within(limit)) {
        return Err(Code::Forbidden.because("that request is not for this token's tools"));
    }
    Ok(())
}

async fn waiting(
    api: Api,
    member: Member,
    (limit, paging): (ToolLimit, Paging),
) -> ApiResult<Json<Page<ActionView>>> {
    let (unanswered, _) = api.gate.pending(&member).await?;
    let shown = unanswered
        .iter()
        .filter(|action| action.is_within(&limit))
        .map(|action| ActionView::to(&member, action))
        .collect();
    paging.of_all(shown, ActionView::oldest_first)
}

async fn list(
    api: Api,
    member: Member,
    (limit, (Query(query), paging)): (ToolLimit, (Query<ActionQuery>, Paging)),
) -> ApiResult<Json<Page<ActionView>>> {
    let org = &member.org;
    let filter = query.read(org, api.store.clock().now())?;
    let before = paging.cursor()?;
    let found = api
        .gate
        .search(org.id, &filter, before, paging.limit()?)
        .await?;
    let visibility = api.gate.visibility(&member).await?;
    let mut shown = Vec::new();
    for action in &found.actions {
        let view = ActionView::as_seen_by(&member, &visibility, &limit, action);
        shown.push(view.with_work(&api.gate.work_of(action).await?));
    }
    Ok(Page::new(shown, found.next))
}

async fn get(
    api: Api,
    member: Member,
    (limit, Path(id)): (ToolLimit, Path),
) -> ApiResult<Json<ActionView>> {
    let action = api.gate.find(member.org.id, parse_id(&id)?).await?;
    let action =
        action.ok_or_else(|| Code::NotFound.because(format!("there is no request {id}")))?;
    let visibility = api.gate.visibility(&member).await?;
    let view = ActionView::as_seen_by(&member, &visibility, &limit, &action);
    Ok(Json(view.with_work(&api.gate.work_of(&action).await?)))
}

async fn approve(
    api: Api,
    member: Member,
    (limit, Path(id)): (ToolLimit, Path),
) -> ApiResult<Json<ActionView>> {
    require_within(&api, &member, &limit, &id).await?;
    let action = api
        .gate
        .answer_by_click(&member, parse_id(&id)?, Verdict::Yes, None)
        .await?;
    Ok(Json(outcome(&api, &member, action).await))
}

/// Waits briefly for an action that has its YES. It has started, so this never fails.
pub(super) async fn outcome(api: &Api, member: &Member, action: Action) -> ActionView {
    let action = api.gate.outcome(action).await;
    let work = api.gate.work_of(&action).await.unwrap_or_default();
    ActionView::to(member, &action).with_work(&work)
}

async fn decline(
    api: Api,
    member: Member,
    (limit, (Path(id), Body(no))): (ToolLimit, (Path, Body<Refusal>)),
) -> ApiResult<Json<ActionView>> {
    require_within(&api, &member, &limit, &id).await?;
    let action = api
        .gate
        .answer_by_click(
            &member,
            parse_id(&id)?,
            Verdict::No,
            no.reason.map(|reason| reason.0),
        )
        .await?;
    Ok(Json(ActionView::to(&member, &action)))
}
