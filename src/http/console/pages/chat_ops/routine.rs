//! One routine: its next times, its history, and the buttons that change it.

use assent_base::{clock::spell_duration, text::visible};
use assent_gate::ToolResult;
use assent_routines::{
    REMOVE_TOOL, Routine, Status, Trigger, Webhooks, Work,
    log::{self, Cause, Entry, Outcome},
    summary::{self, Summary},
};
use serde_json::json;

use crate::{
    admin::{self, routines::Change},
    http::{
        advice,
        console::{
            form::capital,
            parts::*,
            request::{Page, PageRequest, PageResult},
        },
    },
};

pub const HERE: &str = "/routines";
const HISTORY_SHOWN: u32 = 50;

pub fn path(routine: &Routine) -> String {
    format!("{HERE}/{}", routine.name)
}

/// Where it speaks.
pub fn place(summary: &Summary) -> String {
    match &summary.description.room {
        Some(room) => format!("#{room}"),
        None if summary.routine.is_private => "Your direct chat".to_owned(),
        None => "No room".to_owned(),
    }
}

pub fn status_badge(status: Status) -> Html {
    let (tone, words) = match status {
        Status::Active => (Tone::Good, "Active"),
        Status::Paused => (Tone::Plain, "Paused"),
        Status::Failing => (Tone::Bad, "Stopped by failures"),
        Status::NoOwner => (Tone::Bad, "No owner"),
        Status::NoRoom => (Tone::Bad, "No room"),
        Status::Held => (Tone::Warn, "Missed"),
        Status::Finished => (Tone::Plain, "Finished"),
    };
    badge(tone, words)
}

pub fn outcome_badge(entry: &Entry) -> Html {
    let (tone, words) = match entry.outcome {
        Outcome::Queued => (Tone::Info, "Under way"),
        Outcome::Answered => (Tone::Good, "Answered"),
        Outcome::Proposed => (Tone::Info, "Proposed a write"),
        Outcome::Nothing => (Tone::Plain, "Nothing to say"),
        Outcome::Failed => (Tone::Bad, "Failed"),
        Outcome::Posted => (Tone::Plain, "Posted"),
        Outcome::OverLimit => (Tone::Warn, "Over its limit"),
        Outcome::Counting | Outcome::Counted => (Tone::Plain, "Only counted"),
        Outcome::Skipped => (Tone::Plain, "Skipped"),
    };
    badge(tone, words)
}

/// `None` for a routine that has no webhook.
pub fn webhook_url(request: &PageRequest, routine: &Routine) -> ToolResult<Option<String>> {
    let base = request.console.config.base_url()?;
    let has_webhook = matches!(routine.definition.trigger, Trigger::Webhook(_));
    let url = base.join(&Webhooks::path(routine.id)).ok();
    Ok(url.filter(|_| has_webhook).map(String::from))
}

async fn find(request: &PageRequest) -> ToolResult<Summary> {
    Ok(summary::named(request.store(), &request.member, &request.id).await?)
}

pub async fn show(request: &PageRequest) -> PageResult {
    let summary = find(request).await?;
    let routine = &summary.routine;
    let about = &summary.description;
    let entries = log::latest(request.store(), routine, HISTORY_SHOWN).await?;
    let next_times = summary.next_times.iter();
    let next_times = next_times.map(|at| block("", request.time(*at)));
    let may_propose = matches!(routine.definition.work, Work::Prompt(_) | Work::Run(_));
    let wait = may_propose.then(|| spell_duration(routine.definition.wait));
    let details = facts([
        ("Status", status_badge(about.status)),
        ("Starts", capital(&about.starts).into()),
        ("Next times", Html::from_iter(next_times)),
        ("Webhook", webhook_url(request, routine)?.map(code).into()),
        ("Does", capital(&visible(&about.does)).into()),
        ("Where", place(&summary).into()),
        ("Owner", about.owner.as_ref().into()),
        ("A proposal waits", wait.into()),
    ]);
    let rows = entries.iter().map(|entry| entry_row(request, entry));
    let columns = ["When", "Started by", "Outcome", "Cost"];
    let history = table(&columns, rows, note("It has not run yet."));
    let body = html![
        advice_for(about.status).map(|words| notice(Tone::Warn, words)),
        card(details),
        section("History", "", NOTHING, history)
    ];
    let is_under_way = entries.iter().any(|it| it.outcome == Outcome::Queued);
    let page = Page::new(&routine.name, "A routine. It never writes: it proposes.");
    let page = page.buttons(request.for_writers(buttons(request, &summary)));
    request.show(page, live(is_under_way, body))
}

fn advice_for(status: Status) -> Option<&'static str> {
    match status {
        Status::Failing => Some(
            "Its runs kept failing, or its tool was removed. Mend the cause, and then resume it.",
        ),
        Status::NoOwner => Some("Its owner was removed. An admin can add it again, as their own."),
        Status::NoRoom => Some("Its room was removed. An admin can add it again, in another."),
        Status::Held => Some("Its one time went by, and it did not run. You can run it now."),
        Status::Active | Status::Paused | Status::Finished => None,
    }
}

fn entry_row(request: &PageRequest, entry: &Entry) -> Vec<Html> {
    let cause = match entry.cause {
        Cause::Schedule => "Its schedule",
        Cause::ByHand => "By hand",
        Cause::Event => "An event",
        Cause::Alert => "An alert",
        Cause::Resolution => "A resolution",
        Cause::Message => "A message",
    };
    let subject = match entry.cause {
        Cause::Schedule => None,
        Cause::ByHand => Some(visible(entry.subject.trim_start_matches("member:"))),
        _ => Some(visible(&entry.subject)),
    };
    let remark = entry.remark.as_deref();
    let remark = remark.map(|remark| capital(&visible(&advice::for_page(remark))));
    let proposal = entry.action.map(|id| format!("/approvals/{id}"));
    let proposal = proposal.map(|address| link(&address, "See the proposal"));
    let outcome = html![
        outcome_badge(entry),
        element("small", "", remark),
        element("small", "", proposal)
    ];
    let cost = entry.cost.map(|cost| cost.to_string());
    cells![
        short(request.time(entry.at)),
        block("lines", html![cause, element("small", "", subject)]),
        block("lines", outcome),
        short(cost.unwrap_or_else(|| "Unknown".to_owned()))
    ]
}

/// What a form must still find, to act on the routine that its page showed.
fn shown(routine: &Routine) -> serde_json::Value {
    json!([routine.id, routine.definition])
}

fn buttons(request: &PageRequest, summary: &Summary) -> Html {
    let routine = &summary.routine;
    let status = summary.description.status;
    let form = |verb| {
        let form = request.form(format!("{}/{verb}", path(routine)));
        form.showing(&shown(routine))
    };
    let is_stranded = matches!(status, Status::NoOwner | Status::NoRoom);
    let has_work = !matches!(routine.definition.work, Work::PostOnly);
    let switch = match status {
        Status::Active => Some(form("pause").button("Pause")),
        Status::Paused | Status::Failing => Some(form("resume").primary().button("Resume")),
        Status::NoOwner | Status::NoRoom | Status::Held | Status::Finished => None,
    };
    let mut consequence = format!("{} no longer starts, and its history goes.", routine.name);
    if matches!(routine.definition.trigger, Trigger::Webhook(_)) {
        consequence.push_str(" Whatever calls its webhook is refused from then on.");
    }
    html![
        (has_work && !is_stranded).then(|| form("run").button("Run now")),
        switch,
        form("remove").confirm("Remove", consequence)
    ]
}

async fn change(request: &PageRequest, change: Change, news: &str) -> PageResult {
    let routine = find(request).await?.routine;
    request.require_unchanged(&shown(&routine))?;
    admin::routines::change(&request.admin(), &routine.name, change).await?;
    request.redirect(&path(&routine), news)
}

pub async fn run(request: &PageRequest) -> PageResult {
    change(
        request,
        Change::Run,
        "Asked it to run. Its history says how that went.",
    )
    .await
}

pub async fn pause(request: &PageRequest) -> PageResult {
    change(request, Change::Pause, "Paused it.").await
}

pub async fn resume(request: &PageRequest) -> PageResult {
    let news = "Resumed it. What fell due meanwhile is not made up for.";
    change(request, Change::Resume, news).await
}

pub async fn remove(request: &PageRequest) -> PageResult {
    let routine = find(request).await?.routine;
    request.require_unchanged(&shown(&routine))?;
    let name = &routine.name;
    if !routine.is_private && !request.is_admin() {
        let args = json!({ "name": name });
        return request.write(REMOVE_TOOL, args, HERE).await;
    }
    admin::routines::change(&request.admin(), name, Change::Remove).await?;
    request.redirect(HERE, format!("Removed the routine {name}."))
}
