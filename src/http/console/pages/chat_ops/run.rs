//! One run: its confirmation, its output as it grows, its log, and the buttons that stop it.

use assent_adapter::{OUTPUT_GUTTER, Verdict};
use assent_base::text::{one_line, visible};
use assent_core::files::spell_size;
use assent_gate::{
    Action, ActionId, RunView, State, StepView, Stop, ToolError, ToolResult, WorkReport, spell_time,
};
use axum::{
    http::header,
    response::{IntoResponse, Redirect},
};

use super::runs::HERE;
use crate::http::console::{
    pages::{action_status, approvals},
    parts::*,
    request::{Page, PageRequest, PageResult},
};

const LINES_WHILE_RUNNING: usize = 30;
const LINES_AT_THE_END: usize = 200;

/// Leads to a run's page, which itself says where the run stands.
pub fn go_to(id: ActionId) -> PageResult {
    Ok(Redirect::to(&format!("{HERE}/{id}")).into_response())
}

fn id_of(request: &PageRequest) -> ToolResult<ActionId> {
    let id = request.id.parse();
    id.map_err(|_| ToolError::not_found("there is no such run"))
}

pub async fn show(request: &PageRequest) -> PageResult {
    let id = id_of(request)?;
    let run = request.console.gate.run_view(&request.member, id).await?;
    let action = &run.action;
    let work = request.console.gate.work_of(action).await?;
    let asked = format!(
        "{} asked {}, {}",
        action.requester_name(),
        action.place(),
        request.time(action.created_at)
    );
    let stopping = run.stop.map(|_| badge(Tone::Warn, "Stopping"));
    let steps = run.steps.iter().map(|step| step_part(&run, step));
    let hidden = (!run.is_shown).then(|| {
        html![
            element("h2", "", approvals::tools(action)),
            note("Its values and its output are not open to you.")
        ]
    });
    let is_undecided = run.is_shown && action.state().is_waiting();
    let warning = action.warning().filter(|_| is_undecided);
    let body = card(html![
        block(
            "row",
            html![action_status::label(action, &work), stopping, soft(asked)]
        ),
        request.for_writers(stop_buttons(request, &run)),
        hidden,
        run.is_shown.then(|| outcome(action, &work)),
        Html::from_iter(steps),
        warning.map(|words| notice(Tone::Warn, words)),
        request.for_writers(confirmation(request, action)),
    ]);
    let page = Page::new("Run", format!("Request `{id}`"));
    let buttons = html![
        button_to(&format!("/approvals/{id}"), "The request"),
        button_to(HERE, "All runs")
    ];
    let may_change = action_status::may_change(action, &work);
    request.show(page.buttons(buttons), live(may_change, body))
}

fn step_part(run: &RunView, step: &StepView) -> Html {
    let mut title = one_line(&step.preview.headline);
    if run.steps.len() > 1 {
        title = format!("{}. {title}", step.number);
    }
    let values = approvals::values(&step.preview);
    let took = step.took.filter(|took| took.as_secs() > 0);
    let notes = [
        took.map(|took| spell_time(took).to_string()),
        (step.bytes > 0).then(|| format!("{} of output", spell_size(step.bytes))),
        step.progress.as_deref().map(one_line),
    ];
    let notes: Vec<_> = notes.into_iter().flatten().collect();
    let log = format!("{HERE}/{}/log?step={}", run.action.id, step.number);
    let download = step.has_log.then(|| link(&log, "Download the log"));
    let has_line = !notes.is_empty() || step.has_log;
    let line = has_line.then(|| block("spread", html![soft(notes.join(" · ")), download]));
    block(
        "stack",
        html![element("h2", "", title), values, line, output(step)],
    )
}

/// The end of what a step has printed.
fn output(step: &StepView) -> Html {
    let text = step.output.trim_end().trim_start_matches('\n');
    if text.is_empty() {
        let waiting = step.is_running.then(|| note("No output to show yet."));
        return waiting.into();
    }
    let most = if step.is_running {
        LINES_WHILE_RUNNING
    } else {
        LINES_AT_THE_END
    };
    let cut = text.rmatch_indices('\n').nth(most - 1);
    let shown = cut.map_or(text, |(at, _)| &text[at + 1..]);
    let remark = match (step.is_running, step.is_partial) {
        (true, _) => None,
        (false, true) => Some("This is the last that was seen of its output. It has no log."),
        (false, false) => cut.map(|_| "This is the end of it. The log has more."),
    };
    html![element("pre", "log", visible(shown)), remark.map(note)]
}

/// The receipt, less the output that the page already shows.
fn outcome(action: &Action, work: &WorkReport) -> Html {
    if work.state().is_some() {
        return action_status::outcome(action, work);
    }
    let Some(receipt) = action.receipt() else {
        return NOTHING;
    };
    let is_output = |line: &&str| line.starts_with(OUTPUT_GUTTER.trim_end());
    let lines: Vec<_> = receipt.lines().filter(|line| !is_output(line)).collect();
    let tone = match action.state() {
        State::Succeeded => Tone::Good,
        State::Failed | State::Unknown => Tone::Bad,
        _ => Tone::Plain,
    };
    notice(tone, lines.join("\n"))
}

/// For a run that the person has asked for here, and has yet to confirm.
fn confirmation(request: &PageRequest, action: &Action) -> Html {
    let me = request.member.id;
    if action.state() == State::Seconding {
        return note("It runs once the others whom policy names have approved it.");
    }
    let is_theirs = action.is_requested_by(me) && action.takes_click_from(me);
    if action.state() != State::Parked || !is_theirs {
        return NOTHING;
    }
    let form = |verb| request.form(format!("{HERE}/{}/{verb}", action.id));
    let buttons = html![
        form("confirm")
            .primary()
            .approves()
            .button("Confirm and run"),
        form("cancel").button("Cancel")
    ];
    block("row", buttons)
}

fn stop_buttons(request: &PageRequest, run: &RunView) -> Html {
    if !run.may_stop || run.stop == Some(Stop::Now) {
        return NOTHING;
    }
    let path = format!("{HERE}/{}/stop", run.action.id);
    let form = |stop: Stop| request.form(&path).hidden("stop", stop);
    let may_go_on = run.action.calls().len() > 1 && run.stop.is_none();
    let later = may_go_on.then(|| {
        let consequence = "The step that is running may finish. No later step starts.";
        form(Stop::LaterSteps).confirm("Stop after this step", consequence)
    });
    let consequence = "The step that is running is interrupted. What it has done so far stays \
                       done, so check on it afterwards.";
    let now = form(Stop::Now).confirm("Stop now", consequence);
    block("row", html![now, later])
}

pub async fn confirm(request: &PageRequest) -> PageResult {
    answer(request, Verdict::Yes).await
}

pub async fn cancel(request: &PageRequest) -> PageResult {
    answer(request, Verdict::No).await
}

async fn answer(request: &PageRequest, verdict: Verdict) -> PageResult {
    let gate = &request.console.gate;
    let id = id_of(request)?;
    gate.answer_by_click(&request.member, id, verdict, None)
        .await?;
    go_to(id)
}

pub async fn stop(request: &PageRequest) -> PageResult {
    let id = id_of(request)?;
    let stop = request.input.parsed("stop")?.unwrap_or(Stop::LaterSteps);
    let gate = &request.console.gate;
    gate.stop_run(&request.member, id, stop).await?;
    go_to(id)
}

pub async fn log(request: &PageRequest) -> PageResult {
    let id = id_of(request)?;
    let step = request.input.parsed("step")?.unwrap_or(1);
    let gate = &request.console.gate;
    let log = gate.run_log(&request.member, id, step).await?;
    let disposition = format!("attachment; filename=\"{}\"", log.name);
    let headers = [
        (header::CONTENT_TYPE, "text/plain; charset=utf-8"),
        (header::CONTENT_DISPOSITION, disposition.as_str()),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    Ok((headers, log.text).into_response())
}
