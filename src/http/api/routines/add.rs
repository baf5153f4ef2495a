//! `POST /routines`

use std::{num::NonZeroU32, time::Duration};

use assent_core::tenancy::{Member, rooms, rooms::NamedRoom};
use assent_routines::{DEFAULT_MAX_RUNS, DEFAULT_WAIT, Definition, Trigger, Work, summary};
use axum::Json;
use jiff::Timestamp;
use schemars::JsonSchema;
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};

use super::view::RoutineView;
use crate::{
    admin::{self, routines::RoomRoutine},
    http::api::{Api, ApiResult, Code, operation::Body},
};

/// It starts by `every` or `at`, by `webhook`, or by `watch`. It does one of `prompt`, `run` and
/// `say`; with none of them, a webhook's events are only posted.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRoutine {
    name: String,
    /// The named room that it speaks in.
    room: String,
    /// A schedule in your time zone: `weekday 9:00`, `1h`, or a cron line.
    every: Option<String>,
    /// One time, such as `tomorrow 9am`. Beside an interval, its first time.
    at: Option<String>,
    /// `alertmanager`, `grafana`, `github` or `json`.
    webhook: Option<String>,
    /// The words, or the `/REGEX/`, of a message in the room.
    watch: Option<String>,
    /// With `watch`: only from these members, bots or account ids.
    #[serde(default)]
    from: Vec<String>,
    /// A task for the agent.
    prompt: Option<String>,
    /// One tool with no model, such as `pods namespace=prod`. A write is only proposed.
    run: Option<String>,
    /// Fixed text.
    say: Option<String>,
    /// The most runs an hour that use a model, or that a watched message starts. 20, if it is left
    /// out.
    max_runs: Option<NonZeroU32>,
    /// How long a proposal waits for its YES. An hour, if it is left out.
    wait_seconds: Option<NonZeroU32>,
    /// Gives the webhook of a routine that is replaced a new secret.
    #[serde(default)]
    new_secret: bool,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "AddedRoutine")]
pub struct AddedView {
    #[serde(flatten)]
    routine: RoutineView,
    /// There was one of this name before.
    replaced: bool,
    /// Its webhook's secret, if that is new. Nothing shows it again.
    secret: Option<String>,
    /// Why it will hear less than was asked for.
    warning: Option<String>,
}

impl NewRoutine {
    fn trigger(&self, owner: &Member, now: Timestamp) -> ApiResult<Trigger> {
        let refuse = |why: &str| Code::InvalidArguments.because(why);
        if self.watch.is_none() && !self.from.is_empty() {
            return Err(refuse("from goes only with watch"));
        }
        let every = self.every.as_deref();
        let at = self.at.as_deref();
        match (every.or(at), &self.webhook, &self.watch) {
            (Some(_), None, None) => Ok(Trigger::timed(every, at, now, owner.zone())?),
            (None, Some(format), None) => {
                let unknown = |_| refuse("webhook is alertmanager, grafana, github or json");
                format.trim().parse().map(Trigger::Webhook).map_err(unknown)
            }
            (None, None, Some(pattern)) => Ok(Trigger::Watch {
                pattern: pattern.clone(),
                from: self.from.iter().map(|it| it.trim().to_owned()).collect(),
            }),
            _ => Err(refuse(
                "give one way to start: every or at, webhook, or watch",
            )),
        }
    }

    async fn work(&self, api: &Api, room: &NamedRoom) -> ApiResult<Work> {
        Ok(match (&self.prompt, &self.run, &self.say) {
            (None, None, None) => Work::PostOnly,
            (Some(task), None, None) => Work::Prompt(task.clone()),
            (None, Some(typed), None) => {
                Work::Run(admin::routines::read_call(&*api.inventory, room, typed).await?)
            }
            (None, None, Some(text)) => Work::Say(text.clone()),
            _ => return Err(Code::InvalidArguments.because("give one of prompt, run and say")),
        })
    }
}

pub async fn add(
    api: Api,
    member: Member,
    Body(new): Body<NewRoutine>,
) -> ApiResult<Json<AddedView>> {
    let room = rooms::named(&mut &api.store, member.org.id, &new.room).await?;
    let trigger = new.trigger(&member, api.store.clock().now())?;
    let work = new.work(&api, &room).await?;
    let wait = new
        .wait_seconds
        .map(|it| Duration::from_secs(it.get().into()));
    let routine = RoomRoutine {
        name: &new.name,
        owner: &member,
        room: &room,
        definition: Definition {
            max_runs: new.max_runs.map_or(DEFAULT_MAX_RUNS, NonZeroU32::get),
            wait: wait.unwrap_or(DEFAULT_WAIT),
            ..Definition::new(trigger, work)
        },
        wants_new_secret: new.new_secret,
    };
    let admin = api.admin(&member);
    let (added, warning) = admin::routines::add(&admin, &api.platforms, routine).await?;
    let stored = summary::named(&api.store, &member, &added.routine.name).await?;
    Ok(Json(AddedView {
        routine: RoutineView::of(stored, &api),
        replaced: added.is_replacement,
        secret: added.secret.map(|it| it.expose_secret().to_owned()),
        warning,
    }))
}
