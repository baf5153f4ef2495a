//! What waits for an answer, and what became of the rest.

use assent_adapter::Verdict;
use assent_base::text::{clip, one_line, visible};
use assent_gate::{Action, ActionId, ErrorCode, Preview, State, ToolError, ToolResult, WorkReport};
use axum::response::{IntoResponse, Redirect};

use super::action_status;
use crate::http::console::{
    form::Field,
    parts::*,
    request::{Page, PageRequest, PageResult},
};

const HIDDEN: &str = "Its values are not open to you.";
const SUMMARY_CHARS: usize = 110;

/// A page under Approvals, with the tab labelled `here` selected.
pub fn page(request: &PageRequest, here: &str, about: &str) -> Page {
    let all = [
        ("Waiting", "/approvals"),
        ("History", "/approvals/history"),
        ("Audit log", "/approvals/audit"),
    ];
    let theirs = all.into_iter().take(if request.is_admin() { 3 } else { 2 });
    let links = theirs.map(|(label, path)| (label.to_owned(), path.to_owned(), label == here));
    Page::new("Approvals", about).tabs(tabs("Approvals", links))
}

/// What waits for the person's answer, and then what of theirs waits for others'.
async fn pending_for(request: &PageRequest) -> ToolResult<Vec<Action>> {
    let (mut actions, waiting_for_others) = request.console.gate.pending(&request.member).await?;
    actions.extend(waiting_for_others);
    Ok(actions)
}

pub async fn waiting(request: &PageRequest) -> PageResult {
    let waiting = pending_for(request).await?;
    let nothing = "When a write needs your YES, or policy names you as its second approver, it \
                   shows here and in chat.";
    let body = if waiting.is_empty() {
        card(empty("Nothing waits for you", nothing))
    } else {
        waiting
            .iter()
            .map(|action| in_full(request, action, &WorkReport::default(), true))
            .collect()
    };
    request.show(
        page(
            request,
            "Waiting",
            "Each runs exactly as it is shown here, or not at all.",
        ),
        body,
    )
}

pub async fn show(request: &PageRequest) -> PageResult {
    let gate = &request.console.gate;
    let id = id_of(request)?;
    let action = gate.find(request.org().id, id).await?.ok_or_else(missing)?;
    let is_theirs = pending_for(request)
        .await?
        .iter()
        .any(|waiting| waiting.id == id);
    let work = gate.work_of(&action).await?;
    let shown = if is_theirs || gate.visibility(&request.member).await?.shows(&action) {
        in_full(request, &action, &work, is_theirs)
    } else {
        without_values(request, &action, &work)
    };
    let shown = live(action_status::may_change(&action, &work), shown);
    let too_late = "Your answer changed nothing: this request was no longer waiting for it.";
    let is_late = request.input.has("late") && !is_theirs;
    let tab = if is_theirs { "Waiting" } else { "History" };
    request.show(
        page(request, tab, &format!("Request `{id}`")),
        html![is_late.then(|| notice(Tone::Warn, too_late)), shown],
    )
}

pub async fn approve(request: &PageRequest) -> PageResult {
    answer(request, Verdict::Yes).await
}

pub async fn decline(request: &PageRequest) -> PageResult {
    answer(request, Verdict::No).await
}

/// An answer that does not go plainly leads to the action's own page, so that no card stays as it
/// was drawn before.
async fn answer(request: &PageRequest, verdict: Verdict) -> PageResult {
    let gate = &request.console.gate;
    let id = id_of(request)?;
    let its_page = |query| Redirect::to(&format!("/approvals/{id}{query}")).into_response();
    let reason = request.input.owned("reason");
    let answered = gate.answer_by_click(&request.member, id, verdict, reason);
    let action = match answered.await {
        Ok(action) => gate.outcome(action).await,
        Err(refusal) if refusal.code == ErrorCode::Unavailable => return Err(refusal),
        Err(refusal) => {
            return match gate.find(request.org().id, id).await? {
                Some(action) if !action.state().is_waiting() => Ok(its_page("?late=1")),
                _ => Err(refusal),
            };
        }
    };
    let went_plainly = match action.state() {
        State::Parked | State::Seconding => true,
        State::Succeeded => !gate.work_of(&action).await?.belies_done(),
        State::Cancelled => verdict == Verdict::No,
        _ => false,
    };
    if went_plainly {
        request.report(action, "/approvals").await
    } else {
        Ok(its_page(""))
    }
}

fn id_of(request: &PageRequest) -> ToolResult<ActionId> {
    request.id.parse().map_err(|_| missing())
}

fn missing() -> ToolError {
    ToolError::not_found("there is no such request")
}

/// A row for each action, without the values that the member may not see.
pub async fn table_of(request: &PageRequest, actions: &[Action]) -> ToolResult<Html> {
    table_under(request, actions, "/approvals").await
}

/// The same, with rows that lead to `PATH/ID`.
pub async fn table_under(
    request: &PageRequest,
    actions: &[Action],
    path: &str,
) -> ToolResult<Html> {
    let visibility = request.console.gate.visibility(&request.member).await?;
    let mut labels = Vec::new();
    for action in actions {
        let work = request.console.gate.work_of(action).await?;
        labels.push(action_status::label(action, &work));
    }
    let rows = actions.iter().zip(labels).map(|(action, label)| {
        let (headline, values) = if visibility.shows(action) {
            in_brief(action)
        } else {
            (tools(action), HIDDEN.into())
        };
        let what = titled(
            link(
                &format!("{path}/{}", action.id),
                clip(&headline, SUMMARY_CHARS),
            ),
            values,
        );
        cells![
            what,
            action.requester_name(),
            short(request.time(action.created_at)),
            label
        ]
    });
    let nothing = empty(
        "Nothing has been asked for yet",
        "Ask the agent for a change, here or in chat.",
    );
    Ok(table(
        &["Action", "Asked by", "When", "Outcome"],
        rows,
        nothing,
    ))
}

/// An action's headlines, and the start of its values.
fn in_brief(action: &Action) -> (String, String) {
    let previews = action.previews();
    let headlines: Vec<_> = previews
        .iter()
        .map(|preview| one_line(&preview.headline))
        .collect();
    let values: Vec<_> = previews
        .iter()
        .flat_map(|preview| &preview.fields)
        .map(|field| field.value.as_str())
        .collect();
    let values = one_line(&clip(&values.join(" · "), SUMMARY_CHARS));
    (headlines.join(", then "), values)
}

/// The names of an action's tools, which anyone may see.
pub fn tools(action: &Action) -> String {
    let names: Vec<_> = action.calls().into_iter().map(|call| call.tool).collect();
    names.join(", then ")
}

fn asked(request: &PageRequest, action: &Action, work: &WorkReport) -> Html {
    let words = format!(
        "{} asked {}, {}",
        action.requester_name(),
        action.place(),
        request.time(action.created_at)
    );
    block(
        "row",
        html![action_status::label(action, work), soft(words)],
    )
}

fn without_values(request: &PageRequest, action: &Action, work: &WorkReport) -> Html {
    card(html![
        asked(request, action, work),
        element("h2", "", tools(action)),
        note(HIDDEN),
        prose(action_status::verdict(action)),
        why_no_buttons(request, action),
    ])
}

/// Every value of a step, with hidden characters spelt out, as a prompt in chat has them.
pub fn values(preview: &Preview) -> Option<Html> {
    let shown = |value: &str| {
        if value.is_empty() {
            soft("(empty)")
        } else {
            visible(value).into()
        }
    };
    let fields = preview.fields.iter();
    let values = facts(fields.map(|field| (one_line(&field.label), shown(&field.value))));
    (!preview.fields.is_empty()).then(|| block("well", values))
}

fn in_full(request: &PageRequest, action: &Action, work: &WorkReport, is_theirs: bool) -> Html {
    let steps = action.previews().into_iter().map(|preview| {
        html![
            element("h2", "", one_line(&preview.headline)),
            values(preview)
        ]
    });
    let has_run = action.has_started() || action.state() == State::Running;
    let run = has_run.then(|| {
        link(
            &format!("/runs/{}", action.id),
            "See the run and its output",
        )
    });
    let is_waiting = action.state().is_waiting();
    let until = is_waiting.then(|| format!(" It expires {}.", request.time(action.expires_at)));
    card(html![
        asked(request, action, work),
        Html::from_iter(steps),
        action
            .warning()
            .filter(|_| is_waiting)
            .map(|warning| notice(Tone::Warn, warning)),
        prose(html![action_status::verdict(action), until]),
        action_status::outcome(action, work),
        run,
        if is_theirs {
            block("row", buttons(request, action))
        } else {
            why_no_buttons(request, action)
        },
    ])
}

/// For an action that a member might expect to be able to answer here.
fn why_no_buttons(request: &PageRequest, action: &Action) -> Html {
    if action.asks_to_second(&request.member) {
        let how = link("/account", "connect a chat account");
        prose(html!["To second it, first ", how, "."])
    } else if action.state().is_waiting() && action.is_proposed_in_room() {
        note("It is answered on its card, in the room where it was put.")
    } else {
        NOTHING
    }
}

fn buttons(request: &PageRequest, action: &Action) -> Html {
    let form = |verb| request.form(format!("/approvals/{}/{verb}", action.id));
    let is_requester = action.is_requested_by(request.member.id);
    let decline = form("decline")
        .fields([Field::text("reason", "Reason").hint("Optional. It goes into the receipt.")]);
    match action.state() {
        State::Seconding if is_requester => form("decline").button("Withdraw"),
        _ if !action.takes_click_from(request.member.id) => {
            html![
                decline.dialog("Decline", "Decline"),
                soft("It was put to you in chat, so say YES there.")
            ]
        }
        _ => html![
            form("approve").primary().approves().button("Approve"),
            decline.dialog("Decline", "Decline")
        ],
    }
}
