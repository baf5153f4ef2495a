//! One request to the console, and the ways to answer it.

use std::{sync::Arc, time::Duration};

use askama::Template;
use assent_base::text::clip;
use assent_core::{
    audit::Actor,
    delivery::Outbox,
    tenancy::{Member, Org, Role, members, orgs},
};
use assent_gate::{Action, Called, Caller, Mode, State, ToolError, ToolResult, WorkState};
use assent_store::{Store, Tx};
use axum::{
    body::Body,
    http::header,
    response::{IntoResponse, Redirect, Response},
};
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    Console,
    form::Form,
    input::Input,
    parts::{self, Html, Tone, html},
};
use crate::{
    admin::{Admin, Outcome, Requester},
    http::{
        advice, page,
        page::Frame,
        session::{CookieKind, Session},
    },
    removal::UnfinishedWork,
};

const NOTICE_LIFETIME: Duration = Duration::from_mins(1);
/// At four bytes each, these fit in a cookie.
const NOTICE_CHARS: usize = 600;
/// Starts a notice that tells of a failure.
const FAILURE_MARK: char = '\u{15}';

/// What a handler returns. An error is drawn as a page of its own.
pub type PageResult = ToolResult<Response>;

/// A request whose session, CSRF token and role have been checked. `PageRequest<()>` may come from
/// the operator alone, who is no member.
pub struct PageRequest<M = Member> {
    pub console: Arc<Console>,
    pub session: Session,
    pub member: M,
    /// The `{id}` in the route's path.
    pub id: String,
    pub input: Input,
    /// What the form before this page did.
    pub(super) notice: Option<String>,
}

#[derive(Template)]
#[template(
    source = r#"{% extends "console/layout.html" %}{% block content %}{{ body }}{% endblock %}"#,
    ext = "html"
)]
struct Layout {
    frame: Frame,
    body: Html,
}

/// What stands above a page's body: its title, a line about it, its buttons and its tabs.
#[derive(Default)]
pub struct Page {
    title: String,
    about: String,
    buttons: Html,
    above: Html,
    tabs: Html,
    view: Option<Value>,
}

impl Page {
    pub fn new(title: impl ToString, about: impl ToString) -> Self {
        Self {
            title: title.to_string(),
            about: about.to_string(),
            ..Self::default()
        }
    }

    pub fn buttons(self, buttons: impl Into<Html>) -> Self {
        Self {
            buttons: buttons.into(),
            ..self
        }
    }

    /// Sets the tabs above the title, which lead to related pages.
    pub fn tabs_above(self, above: Html) -> Self {
        Self { above, ..self }
    }

    /// Sets the tabs below the title, which choose what this page shows.
    pub fn tabs(self, tabs: Html) -> Self {
        Self { tabs, ..self }
    }

    /// What the agent is told that the person has open.
    #[cfg_attr(not(feature = "social"), expect(dead_code))]
    pub fn view(self, view: Value) -> Self {
        Self {
            view: Some(view),
            ..self
        }
    }
}

impl<M> PageRequest<M> {
    pub fn store(&self) -> &Store {
        &self.console.store
    }

    pub fn is_operator(&self) -> bool {
        self.session.who.operator
    }

    /// Starts a form that posts to `action` with the session's CSRF token.
    pub fn form(&self, action: impl ToString) -> Form {
        Form::new(action, Some(&self.session.csrf))
    }

    pub fn zone(&self) -> TimeZone {
        self.session
            .who
            .member
            .as_ref()
            .map_or(TimeZone::UTC, |member| member.zone().clone())
    }

    pub fn today(&self) -> Date {
        self.zone().to_datetime(self.store().clock().now()).date()
    }

    /// `Tue 2 Mar, 09:00`, with the year if it is another.
    pub fn time(&self, at: Timestamp) -> String {
        let local = self.zone().to_datetime(at);
        let format = if local.year() == self.today().year() {
            "%a %-d %b, %H:%M"
        } else {
            "%-d %b %Y, %H:%M"
        };
        local.strftime(format).to_string()
    }

    /// Draws a page inside the console's layout.
    pub fn show(&self, page: Page, body: Html) -> PageResult {
        let mut frame = self.session.frame(&page.title);
        frame.view = page.view;
        let notice = self
            .notice
            .as_ref()
            .map(|words| match words.strip_prefix(FAILURE_MARK) {
                Some(failure) => parts::notice(Tone::Bad, failure),
                None => parts::notice(Tone::Good, words),
            });
        let frozen = self
            .session
            .who
            .member
            .as_ref()
            .filter(|member| member.org.frozen)
            .map(|member| {
                parts::notice(
                    Tone::Warn,
                    format!(
                        "{} is frozen: no write runs, and no post goes out.",
                        member.org.name
                    ),
                )
            });
        let body = html![
            page.above,
            parts::heading("h1", page.title, &page.about, page.buttons),
            page.tabs,
            notice,
            frozen,
            body
        ];
        let forget = self.notice.as_ref().map(|_| {
            [self
                .console
                .sessions
                .set_cookie(CookieKind::Notice, "", Duration::ZERO)]
        });
        Ok((forget, page::html(&Layout { frame, body })).into_response())
    }

    /// Redirects to `next`, which shows `words` once as a notice.
    pub fn redirect(&self, next: &str, words: impl AsRef<str>) -> PageResult {
        let notice = self.console.sessions.set_cookie(
            CookieKind::Notice,
            &clip(&advice::for_page(words.as_ref()), NOTICE_CHARS),
            NOTICE_LIFETIME,
        );
        Ok(([notice], Redirect::to(next)).into_response())
    }

    /// Like [`redirect`](Self::redirect), for a failure that has changed what `next` shows.
    pub fn redirect_failed(&self, next: &str, failure: &str) -> PageResult {
        self.redirect(next, format!("{FAILURE_MARK}{}", page::sentence(failure)))
    }
}

impl PageRequest<()> {
    pub(super) fn into_member(self) -> ToolResult<PageRequest> {
        let Self {
            console,
            session,
            id,
            input,
            notice,
            member: (),
        } = self;
        let member = session
            .who
            .member
            .clone()
            .ok_or_else(|| ToolError::forbidden("this page is an org's"))?;
        Ok(PageRequest {
            console,
            session,
            member,
            id,
            input,
            notice,
        })
    }
}

impl PageRequest {
    pub fn org(&self) -> &Org {
        &self.member.org
    }

    pub fn actor(&self) -> Actor<'_> {
        (&self.member).into()
    }

    pub fn is_admin(&self) -> bool {
        self.member.role == Role::Admin
    }

    /// Leaves the buttons out for a viewer, who has no use for them.
    pub fn for_writers(&self, buttons: Html) -> Html {
        if self.member.role >= Role::Member {
            buttons
        } else {
            Html::default()
        }
    }

    pub fn caller(&self) -> Caller {
        Caller {
            member: self.member.clone(),
            mode: Mode::User(None),
        }
    }

    /// Runs a read tool through the gate. Arguments that are null are left out.
    pub async fn read(&self, tool: &str, args: Value) -> ToolResult<Value> {
        match self
            .console
            .gate
            .call(&self.caller(), tool, given(args))
            .await?
        {
            Called::Read(result) => Ok(result),
            Called::Write(_) => Err(ToolError::failed(format!("{tool} is a write"))),
        }
    }

    /// Calls a read tool as the person, and parses its result.
    pub async fn read_as<T: DeserializeOwned>(&self, tool: &str, args: Value) -> ToolResult<T> {
        let result = self.read(tool, args).await?;
        serde_json::from_value(result).map_err(ToolError::failed)
    }

    /// Runs a write tool through the gate, with the click as the person's YES, and goes on to
    /// `next`. A form's `seen` is the version of its target that the page showed.
    pub async fn write(&self, tool: &str, args: Value, next: &str) -> PageResult {
        let gate = &self.console.gate;
        let caller = self.caller();
        let Called::Write(step) = gate.call(&caller, tool, args).await? else {
            return Err(ToolError::failed(format!("{tool} is a read")));
        };
        if self
            .input
            .get("seen")
            .is_some_and(|seen| step.version() != Some(seen))
        {
            return Err(ToolError::invalid(
                "it has changed since it was shown; reload the page",
            ));
        }
        let action = gate.outcome(gate.submit(&caller, vec![step]).await?).await;
        // A post that was only queued, or that its network has refused by now, is not "Done".
        let work = gate.work_of(&action).await?;
        let words = work.lines().join("\n");
        match work.state() {
            Some(WorkState::Failed | WorkState::Unknown) => self.redirect_failed(next, &words),
            _ if work.belies_done() => self.redirect(next, words),
            _ => self.show_receipt(&action, next),
        }
    }

    /// The member, as the layer that changes settings sees them.
    pub fn admin(&self) -> Admin<'_> {
        let requester = Requester {
            is_operator: self.is_operator(),
            ..Requester::over_http(&self.console.gate, &self.member)
        };
        Admin::member(self.store(), &Outbox::new(&self.console.queue), requester)
    }

    /// Redirects to `next` with `notice` if the change was made, and otherwise to the action that
    /// waits for a second person.
    pub fn redirect_after<T>(
        &self,
        outcome: Outcome<T>,
        next: &str,
        notice: impl AsRef<str>,
    ) -> PageResult {
        match outcome {
            Outcome::Made(_) => self.redirect(next, notice),
            Outcome::Waiting(action) => self.waits_for_second(&action, ""),
        }
    }

    /// Redirects to the action's page, with a notice that it waits, followed by `more`.
    pub fn waits_for_second(&self, action: &Action, more: &str) -> PageResult {
        let words =
            format!("Nothing has changed yet: this needs a second person's approval.{more}");
        self.redirect(&format!("/approvals/{}", action.id), words)
    }

    /// For a write that is no tool call, which the gate does not see. Fails if, by now, the org is
    /// frozen or the person lacks the role `least`. It takes the org's lock, so that stays true
    /// until `tx` ends.
    pub async fn require_unfrozen(&self, tx: &mut Tx, least: Role) -> ToolResult<()> {
        orgs::lock(tx, self.org().id).await?;
        match members::get(tx, self.org().id, self.member.id).await? {
            Some(now) if now.org.frozen => {
                Err(ToolError::forbidden(format!("{} is frozen", now.org.name)))
            }
            Some(now) if now.role >= least => Ok(()),
            _ => Err(ToolError::forbidden(format!(
                "you no longer have the role {least}"
            ))),
        }
    }

    /// Like [`require_unfrozen`](Self::require_unfrozen) for an admin, with no transaction to keep
    /// it true.
    pub async fn check_unfrozen_admin(&self) -> ToolResult<()> {
        self.require_unfrozen(&mut self.store().begin().await?, Role::Admin)
            .await
    }

    /// The org's unfinished work, to be named without the values that the person may not see.
    pub async fn waiting_work(&self) -> ToolResult<UnfinishedWork> {
        let visibility = self.console.gate.visibility(&self.member).await?;
        let work = self.console.removals.work_of(self.org().id).await?;
        Ok(work.seen_with(visibility))
    }

    /// Waits for an action's outcome, and redirects to the page that fits it.
    pub async fn report(&self, action: Action, next: &str) -> PageResult {
        self.show_receipt(&self.console.gate.outcome(action).await, next)
    }

    fn show_receipt(&self, action: &Action, next: &str) -> PageResult {
        match (action.state(), action.receipt()) {
            (State::Parked, _) => self.redirect(
                &format!("/approvals/{}", action.id),
                "A guardrail found something, so look it over first.",
            ),
            (State::Running, _) => self.redirect(
                next,
                "It is still running. Its outcome will be under Approvals.",
            ),
            (_, None) => self.redirect(
                next,
                format!("It now waits for approval: {}", action.summary()),
            ),
            (State::Succeeded | State::Cancelled, Some(receipt)) => self.redirect(next, receipt),
            (_, Some(receipt)) => Err(ToolError::failed(receipt)),
        }
    }
}

/// An object without its nulls.
pub fn given(mut args: Value) -> Value {
    args.as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|_, value| !value.is_null()));
    args
}

/// A download named `NAME.csv`.
pub fn csv(name: &str, body: Body) -> Response {
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8"),
        (
            header::CONTENT_DISPOSITION,
            &format!("attachment; filename={name}.csv"),
        ),
        (header::CACHE_CONTROL, "no-store"),
    ];
    (headers, body).into_response()
}
