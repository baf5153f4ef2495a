//! What a routine is.

use std::time::Duration;

use assent_adapter::Place;
use assent_base::error::{Error, Result};
use assent_core::{
    delivery::Conversation,
    tenancy::{
        Account, Member, MemberId, OrgId, Role, links, members,
        rooms::{self, NamedRoomId},
    },
    time::{Schedule, recurrence, when::When},
};
use assent_gate::Call;
use assent_store::{Reader, id, stored_as_text};
use jiff::{Timestamp, tz::TimeZone};
use serde::{Deserialize, Serialize};

use crate::say;

pub const DEFAULT_MAX_RUNS: u32 = 20;
/// Long enough for someone on call to wake.
pub const DEFAULT_WAIT: Duration = Duration::from_hours(1);

id! {
    /// Identifies a routine. It is a part of its webhook's address.
    RoutineId
}

impl RoutineId {
    pub(crate) fn for_new_routine() -> Self {
        Self::generate()
    }
}

/// Work that starts by itself.
#[derive(Clone, Debug)]
pub struct Routine {
    pub id: RoutineId,
    pub org: OrgId,
    /// One that was made in chat is named after its id.
    pub name: String,
    /// `None` once that member has been removed.
    pub owner: Option<MemberId>,
    /// `None` if it is private, or once the room has been removed.
    pub room: Option<NamedRoomId>,
    /// It speaks in its owner's direct chat, and only they are shown what it does.
    pub is_private: bool,
    pub status: Status,
    pub definition: Definition,
}

/// What starts a routine and what it does. It is stored as JSON, so a new field needs a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Definition {
    pub trigger: Trigger,
    pub work: Work,
    /// The most runs an hour that use a model, or that a watched message starts.
    pub max_runs: u32,
    /// How long a proposal waits for its YES.
    pub wait: Duration,
    /// For a private routine, the account that asked for it.
    pub account: Option<Account>,
}

impl Definition {
    pub fn new(trigger: Trigger, work: Work) -> Self {
        Self {
            trigger,
            work,
            max_runs: DEFAULT_MAX_RUNS,
            wait: DEFAULT_WAIT,
            account: None,
        }
    }
}

/// What starts a routine.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    Timed {
        schedule: Schedule,
        /// The schedule as it was typed, if it repeats.
        every: Option<String>,
    },
    Webhook(Format),
    Watch {
        pattern: String,
        /// Members' names, bots' names and account ids. Empty for any member or bot.
        from: Vec<String>,
    },
}

impl Trigger {
    /// Reads a schedule, or one time. Given both, `at` is the first time of an interval.
    pub fn timed(
        every: Option<&str>,
        at: Option<&str>,
        now: Timestamp,
        zone: &TimeZone,
    ) -> Result<Self> {
        let schedule = match (every, at) {
            (None, None) => return Err(Error::invalid(say::every_or_at())),
            (None, Some(at)) => match When::future(at, now, zone)? {
                When::At(at) => Schedule::Once(at),
                When::Now => return Err(Error::invalid(say::time_has_passed())),
            },
            (Some(every), None) => recurrence::parse(every, now, zone)?,
            (Some(every), Some(at)) => {
                let Schedule::Interval { period, .. } = recurrence::parse(every, now, zone)? else {
                    return Err(Error::invalid(say::at_needs_interval()));
                };
                let first = When::parse(at, now, zone)?.instant(now);
                Schedule::Interval { first, period }
            }
        };
        let every = every.map(|every| every.trim().to_owned());
        Ok(Self::Timed { schedule, every })
    }
}

/// How a webhook's body is read.
#[derive(
    Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Format {
    Alertmanager,
    Grafana,
    #[strum(to_string = "github", serialize = "gitea")]
    Github,
    Json,
}

/// What a routine does.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    /// A turn of the agent.
    Prompt(String),
    /// One tool, with no model.
    Run(Call),
    Say(String),
    /// Its webhook's events are posted, and that is all.
    PostOnly,
}

/// Whether a routine runs, and why not.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Active,
    /// Someone paused it.
    Paused,
    /// Too many runs in a row failed.
    Failing,
    NoOwner,
    NoRoom,
    /// Its one time went by while its owner had no account, or after the backup that was restored
    /// had been made.
    Held,
    /// Its one time has come.
    Finished,
}

stored_as_text!(Status);

impl Routine {
    pub(crate) async fn find_owner(&self, db: &mut impl Reader) -> Result<Option<Member>> {
        match self.owner {
            Some(owner) => members::get(db, self.org, owner).await,
            None => Ok(None),
        }
    }

    /// Where it speaks now: its room, or a direct chat with an account that is still its owner's.
    pub(crate) async fn conversation(&self, db: &mut impl Reader) -> Result<Option<Conversation>> {
        if let Some(room) = self.room {
            let room = rooms::get(db, self.org, room).await?;
            return Ok(room.map(|it| Conversation::with_room(it.bot_id, Place::room(&it.room))));
        }
        let Some(owner) = self.owner.filter(|_| self.is_private) else {
            return Ok(None);
        };
        let links = links::list(db, self.org, Some(owner)).await?;
        let mut accounts: Vec<_> = links.iter().map(|link| link.account()).collect();
        let asked_on = self.definition.account.clone();
        let asked_on = asked_on.filter(|account| accounts.contains(account));
        Ok(asked_on.or(accounts.pop()).map(Conversation::direct_with))
    }

    /// Its owner may pause or remove it, and so may an admin unless it is private.
    pub fn may_be_changed_by(&self, member: &Member) -> bool {
        self.owner == Some(member.id) || (!self.is_private && member.role == Role::Admin)
    }
}
