//! `routineCreate`: adds a timed routine, whose prompt shows its next three times.

use assent_base::text::with_unix_line_ends;
use assent_core::{
    jobs::Queue,
    tenancy::{
        Role,
        rooms::{self, NamedRoom},
    },
    time::when::{local_time, rfc3339},
};
use assent_gate::{Call, Caller, Done, Mode, Preview, ToolError, ToolResult, typed::Change};
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::remove;
use crate::{
    describe,
    manage::{self, NewRoutine},
    routine::{Definition, Trigger, Work},
    say,
};

pub const NAME: &str = "routineCreate";
const SHOWN_TIMES: usize = 3;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    /// To repeat: `weekday 9:00`, `mon,thu 5pm`, `15m`, or a cron line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub every: Option<String>,
    /// To run once: `tomorrow 9am`, `in 10 minutes`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
    /// Your task each time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// Fixed text to send, in place of a prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub say: Option<String>,
    /// A named room, if not here. For admins.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub room: Option<String>,
}

/// Whether a prepared call would add a routine to its caller's direct chat.
pub fn is_personal(_: &Caller, args: &Value) -> bool {
    args["room"].is_null()
}

pub struct Create {
    room: Option<NamedRoom>,
    definition: Definition,
    first_times: Vec<Timestamp>,
}

#[async_trait]
impl Change for Create {
    type State = Queue;
    type Args = Args;

    async fn plan(db: &mut impl Reader, caller: &Caller, args: &mut Args) -> ToolResult<Self> {
        if matches!(caller.mode, Mode::Routine(_)) {
            return Err(ToolError::forbidden(say::routines_make_none()));
        }
        let now = db.store().clock().now();
        let zone = caller.member.zone();
        // Some models fill each field that they have no use for with an empty string.
        for field in [
            &mut args.every,
            &mut args.at,
            &mut args.prompt,
            &mut args.say,
            &mut args.room,
        ] {
            let trimmed = field
                .as_deref()
                .map(|text| with_unix_line_ends(text.trim()));
            *field = trimmed.filter(|text| !text.is_empty());
        }
        let trigger = Trigger::timed(args.every.as_deref(), args.at.as_deref(), now, zone)?;
        let work = match (&args.prompt, &args.say) {
            (Some(prompt), None) => Work::Prompt(prompt.clone()),
            (None, Some(text)) => Work::Say(text.clone()),
            _ => return Err(ToolError::invalid(say::prompt_or_say())),
        };
        let room = find_room(db, caller, args.room.as_deref()).await?;
        let mut definition = Definition::new(trigger, work);
        if room.is_none() {
            definition.account = caller.conversation().map(|here| here.account.clone());
        }
        manage::check(&definition)?;
        manage::require_below_limit(db, &caller.member).await?;

        let mut first_times = Vec::new();
        if let Trigger::Timed { schedule, .. } = &definition.trigger {
            first_times.extend(schedule.upcoming(now, zone).take(SHOWN_TIMES));
            args.at = schedule.start().map(|at| rfc3339(at, zone));
        }
        args.room = room.as_ref().map(|room| room.name.clone());
        Ok(Self {
            room,
            definition,
            first_times,
        })
    }

    fn preview(&self, caller: &Caller) -> Preview {
        let zone = caller.member.zone();
        let mut preview = Preview::new(match &self.room {
            Some(room) => say::add_routine_in(&room.name),
            None => say::add_private_routine(),
        });
        match &self.definition.work {
            Work::Prompt(prompt) => preview = preview.field(say::label_prompt(), prompt),
            Work::Say(text) => preview = preview.field(say::label_text(), text),
            Work::Run(_) | Work::PostOnly => {}
        }
        let starts = describe::starts(&self.definition.trigger, zone);
        preview = preview.field(say::label_when(), starts);
        if self.first_times.len() > 1 {
            let times: Vec<_> = self
                .first_times
                .iter()
                .map(|at| local_time(*at, zone))
                .collect();
            preview = preview.field(say::label_next(), times.join("\n"));
        }
        preview
    }

    /// A name can pass to another room.
    fn version(&self) -> Option<String> {
        self.room.as_ref().map(|room| room.id.to_string())
    }

    fn undoable(&self) -> bool {
        true
    }

    async fn apply(self, queue: &Queue, tx: &mut Tx, caller: &Caller) -> ToolResult<Done> {
        let new = NewRoutine {
            name: None,
            owner: &caller.member,
            room: self.room.as_ref(),
            definition: self.definition,
            wants_new_secret: false,
        };
        let added = manage::add(tx, queue, (&caller.member).into(), new).await?;
        let name = added.routine.name;
        let undo = Call {
            tool: remove::NAME.to_owned(),
            args: json!({ "name": name }),
        };
        let done = Done::of(&json!({ "name": name }))?;
        Ok(done.with_note(say::named(&name)).with_undo([undo]))
    }
}

/// The room that was named, or else the one that the caller is in. `None` is their direct chat.
async fn find_room(
    db: &mut impl Reader,
    caller: &Caller,
    named: Option<&str>,
) -> ToolResult<Option<NamedRoom>> {
    let org = caller.org();
    let here = caller.mode.group();
    let Some(name) = named else {
        let Some((bot, group)) = here else {
            return Ok(None);
        };
        let room = rooms::at(db, org, bot, group).await?;
        return room
            .map(Some)
            .ok_or_else(|| ToolError::invalid(say::room_has_no_name()));
    };
    let room = rooms::named(db, org, name).await?;
    // Nothing tells whether a member is in a room that they are not speaking in.
    if here != Some((room.bot_id, &room.room)) && caller.member.role != Role::Admin {
        return Err(ToolError::forbidden(say::other_room_needs_admin()));
    }
    Ok(Some(room))
}
