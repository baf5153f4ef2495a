//! What waits for an answer, and what became of the rest.

use assent_adapter::Verdict;
use assent_base::text::{clip, one_line, visible};
use assent_gate::{Action, ActionId, State, ToolError, ToolResult};

use crate::http::console::{
    form::Field,
    parts::*,
    visit::{Page, Shown, Visit},
};

const HIDDEN: &str = "Its values are not open to you.";
const PAGE: u32 = 30;
const SUMMARY_CHARS: usize = 110;

pub fn page(visit: &Visit, here: &str, about: &str) -> Page {
    let all = [
        ("Waiting", "/approvals"),
        ("History", "/approvals/history"),
        ("Audit log", "/approvals/audit"),
    ];
    let theirs = all.into_iter().take(if visit.is_admin() { 3 } else { 2 });
    let links = theirs.map(|(label, path)| (label.to_owned(), path.to_owned(), label == here));
    Page::new("Approvals", about).tabs(tabs("Approvals", links))
}

/// What waits for the person's answer, and then what of theirs waits for others'.
async fn theirs(visit: &Visit) -> ToolResult<Vec<Action>> {
    Ok(<[_; 2]>::from(visit.console.gate.pending(&visit.member).await?).concat())
}

pub async fn waiting(visit: &Visit) -> Shown {
    let waiting = theirs(visit).await?;
    let nothing = "When a write needs your YES, or policy names you as its second approver, it \
                   shows here and in chat.";
    let body = match waiting.is_empty() {
        true => card(empty("Nothing waits for you", nothing)),
        false => waiting
            .iter()
            .map(|action| in_full(visit, action, true))
            .collect(),
    };
    visit.show(
        page(
            visit,
            "Waiting",
            "Each runs exactly as it is shown here, or not at all.",
        ),
        body,
    )
}

pub async fn history(visit: &Visit) -> Shown {
    let actions = visit
        .console
        .gate
        .actions(visit.org().id, visit.input.parsed("before")?, PAGE)
        .await?;
    let last = actions.last().filter(|_| actions.len() == PAGE as usize);
    let older = last.map(|last| block("row", button_to(&format!("?before={}", last.id), "Older")));
    let page = page(
        visit,
        "History",
        "Every write that was asked for, and how it ended.",
    );
    visit.show(page, html![card(table_of(visit, &actions).await?), older])
}

pub async fn show(visit: &Visit) -> Shown {
    let gate = &visit.console.gate;
    let id = id_of(visit)?;
    let action = gate.find(visit.org().id, id).await?.ok_or_else(missing)?;
    let is_theirs = theirs(visit).await?.iter().any(|waiting| waiting.id == id);
    let body = match gate.visibility(&visit.member).await?.shows(&action) {
        true => in_full(visit, &action, is_theirs),
        false => without_values(visit, &action),
    };
    visit.show(page(visit, "History", &format!("Request `{id}`")), body)
}

pub async fn approve(visit: &Visit) -> Shown {
    answer(visit, Verdict::Yes).await
}

pub async fn decline(visit: &Visit) -> Shown {
    answer(visit, Verdict::No).await
}

async fn answer(visit: &Visit, verdict: Verdict) -> Shown {
    let action = visit
        .console
        .gate
        .answer(
            &visit.member,
            id_of(visit)?,
            verdict,
            visit.input.owned("reason"),
        )
        .await?;
    visit.report(action, "/approvals").await
}

fn id_of(visit: &Visit) -> ToolResult<ActionId> {
    visit.id.parse().map_err(|_| missing())
}

fn missing() -> ToolError {
    ToolError::not_found("there is no such request")
}

fn state(action: &Action) -> Html {
    let (tone, words) = match action.state {
        State::Parked => (Tone::Warn, "Needs a YES"),
        State::Seconding => (Tone::Warn, "Needs a second"),
        State::Running => (Tone::Info, "Running"),
        State::Succeeded => (Tone::Good, "Done"),
        State::Failed => (Tone::Bad, "Failed"),
        State::Unknown => (Tone::Bad, "Outcome unknown"),
        State::Cancelled => (Tone::Plain, "Cancelled"),
        State::Expired => (Tone::Plain, "Expired"),
        State::Superseded => (Tone::Plain, "Replaced"),
        State::Stale => (Tone::Plain, "Out of date"),
    };
    badge(tone, words)
}

/// The gate's sentence, less the sign that leads it in chat.
fn verdict(action: &Action) -> String {
    action
        .verdict()
        .trim_start_matches(|c: char| !c.is_alphanumeric())
        .to_owned()
}

pub async fn table_of(visit: &Visit, actions: &[Action]) -> ToolResult<Html> {
    let visibility = visit.console.gate.visibility(&visit.member).await?;
    let rows = actions.iter().map(|action| {
        let (headline, values) = if visibility.shows(action) {
            in_brief(action)
        } else {
            (tools(action), HIDDEN.into())
        };
        let what = titled(
            link(
                &format!("/approvals/{}", action.id),
                clip(&headline, SUMMARY_CHARS),
            ),
            values,
        );
        cells![
            what,
            action.requester_name(),
            short(visit.time(action.created_at)),
            state(action)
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

/// Its headlines, and the start of its values.
fn in_brief(action: &Action) -> (String, String) {
    let previews = action.previews();
    let headline =
        Vec::from_iter(previews.iter().map(|preview| one_line(&preview.headline))).join(", then ");
    let values = previews
        .iter()
        .flat_map(|preview| &preview.fields)
        .map(|field| field.value.as_str());
    (
        headline,
        one_line(&clip(&Vec::from_iter(values).join(" · "), SUMMARY_CHARS)),
    )
}

fn tools(action: &Action) -> String {
    Vec::from_iter(action.calls().into_iter().map(|call| call.tool)).join(", then ")
}

fn asked(visit: &Visit, action: &Action) -> Html {
    let words = format!(
        "{} asked {}, {}",
        action.requester_name(),
        action.place(),
        visit.time(action.created_at)
    );
    block("row", html![state(action), soft(words)])
}

fn without_values(visit: &Visit, action: &Action) -> Html {
    card(html![
        asked(visit, action),
        element("h2", "", tools(action)),
        note(HIDDEN),
        prose(verdict(action))
    ])
}

/// Every value, with hidden characters spelt out, as a prompt in chat has them.
fn in_full(visit: &Visit, action: &Action, is_theirs: bool) -> Html {
    let steps = action.previews().into_iter().map(|preview| {
        let shown = |value: &str| {
            if value.is_empty() {
                soft("(empty)")
            } else {
                visible(value).into()
            }
        };
        let values = facts(
            preview
                .fields
                .iter()
                .map(|field| (one_line(&field.label), shown(&field.value))),
        );
        html![
            element("h2", "", one_line(&preview.headline)),
            (!preview.fields.is_empty()).then(|| block("well", values))
        ]
    });
    let is_waiting = action.state.is_waiting();
    let until = is_waiting.then(|| format!(" It expires {}.", visit.time(action.expires_at)));
    card(html![
        asked(visit, action),
        Html::from_iter(steps),
        action
            .warning()
            .filter(|_| is_waiting)
            .map(|warning| notice(Tone::Warn, warning)),
        prose(html![verdict(action), until]),
        action.receipt().map(|receipt| prose(soft(receipt))),
        is_theirs.then(|| block("row", buttons(visit, action))),
    ])
}

fn buttons(visit: &Visit, action: &Action) -> Html {
    let form = |verb| visit.form(format!("/approvals/{}/{verb}", action.id));
    let is_requester = action.requester() == visit.member.id;
    let decline = form("decline")
        .fields([Field::text("reason", "Reason").hint("Optional. It goes into the receipt.")]);
    match action.state {
        State::Seconding if is_requester => form("decline").button("Withdraw"),
        _ if !action.takes_click_from(visit.member.id) => {
            html![
                decline.dialog("Decline", "Decline"),
                soft("It was put to you in chat, so say YES there.")
            ]
        }
        _ => html![
            form("approve").primary().button("Approve"),
            decline.dialog("Decline", "Decline")
        ],
    }
}
