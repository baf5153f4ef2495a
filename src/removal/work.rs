//! Which unfinished work waits on a thing.

use std::sync::Arc;

use assent_base::{
    error::Result,
    text::{clip, one_line},
};
use assent_core::tenancy::OrgId;
use assent_gate::{
    Action, Gate, Visibility,
    pack::{AnyReader, Pack, QueuedWork, Removable},
};

const SUMMARY_CHARS: usize = 120;

/// What the packs have queued, and the actions that wait or run.
#[derive(Default)]
pub struct UnfinishedWork {
    pub(super) queued: Vec<Box<dyn QueuedWork>>,
    pub(super) actions: Vec<Action>,
    visibility: Option<Visibility>,
}

impl UnfinishedWork {
    pub(super) async fn read(
        mut db: AnyReader<'_>,
        gate: &Gate,
        packs: &[Arc<dyn Pack>],
        orgs: &[OrgId],
    ) -> Result<Self> {
        let mut work = Self::default();
        for &org in orgs {
            for pack in packs {
                work.queued.extend(pack.queued_work(&mut db, org).await?);
            }
            work.actions.extend(gate.unfinished(&mut db, org).await?);
        }
        Ok(work)
    }

    /// Names actions without the values that this reader may not see.
    #[must_use]
    pub fn seen_with(self, visibility: Visibility) -> Self {
        Self {
            visibility: Some(visibility),
            ..self
        }
    }

    fn describe(&self, action: &Action) -> String {
        match &self.visibility {
            Some(visibility) if !visibility.shows(action) => without_values(action),
            _ => describe_action(action),
        }
    }

    /// A line for each piece of work that waits on `thing`.
    pub fn waiting_on(&self, thing: Removable) -> Vec<String> {
        let queued = self.queued.iter().filter(|work| work.needs(&thing));
        let actions = self.actions.iter();
        let actions = actions.filter(|it| action_needs(it, &thing) || action_asks(it, &thing));
        queued
            .map(|work| work.describe())
            .chain(actions.map(|action| self.describe(action)))
            .collect()
    }

    pub(super) fn describe_all(&self) -> Vec<String> {
        let queued = self.queued.iter().map(|work| work.describe());
        queued
            .chain(self.actions.iter().map(describe_action))
            .collect()
    }
}

/// Whether the action cannot go on without the thing.
pub(super) fn action_needs(action: &Action, thing: &Removable) -> bool {
    match thing {
        Removable::Bot(bot) => action.needs_bot(*bot),
        Removable::File(file) => action.refers_to(&file.to_string()),
        Removable::Member(member) => action.is_requested_by(*member),
        Removable::Room(room) => action.came_from_room(room),
        Removable::OfPack(id) => action.refers_to(id),
        Removable::Tools(tools) => action.calls_any(tools),
    }
}

/// Whether the action waits for an answer from that member, or on that bot. The others who were
/// asked may still be enough to approve it.
pub(super) fn action_asks(action: &Action, thing: &Removable) -> bool {
    let is_asked = match thing {
        Removable::Bot(bot) => action.asks_on(*bot),
        Removable::Member(member) => action.asks_member(*member),
        Removable::File(_) | Removable::Room(_) | Removable::OfPack(_) | Removable::Tools(_) => {
            false
        }
    };
    is_asked && action.state().is_waiting()
}

/// One line that tells a person which action this is.
pub fn describe_action(action: &Action) -> String {
    if action.is_personal() {
        return without_values(action);
    }
    let summary = one_line(&clip(&action.summary(), SUMMARY_CHARS));
    format!(
        "request {} of {}: {summary}",
        action.id,
        action.requester_name()
    )
}

pub(super) fn without_values(action: &Action) -> String {
    format!("request {} of {}", action.id, action.requester_name())
}
