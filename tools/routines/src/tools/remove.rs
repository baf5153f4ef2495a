//! `routineRemove`.

use assent_base::error::{Error, Result};
use assent_gate::{Caller, Done, Preview, ToolResult, typed::Change};
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{describe, manage, routine::Routine, say, storage};

pub const NAME: &str = "routineRemove";

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    /// As routineList gives it.
    name: String,
}

pub struct Remove(Routine);

/// The routine of this name, if the caller may change it. Someone else's private routine is not
/// found, and nor is their own from a group.
pub async fn changeable(db: &mut impl Reader, caller: &Caller, name: &str) -> Result<Routine> {
    let routine = storage::named(db, caller.org(), name).await?;
    let may_change = routine.may_be_changed_by(&caller.member);
    if routine.is_private && (!may_change || caller.mode.group().is_some()) {
        return Err(Error::not_found(say::no_such_routine(name.trim())));
    }
    if !may_change {
        return Err(Error::invalid(say::owner_or_admin(&routine.name)));
    }
    Ok(routine)
}

#[async_trait]
impl Change for Remove {
    type State = ();
    type Args = Args;

    async fn plan(db: &mut impl Reader, caller: &Caller, args: &mut Args) -> ToolResult<Self> {
        let routine = changeable(db, caller, &args.name).await?;
        args.name.clone_from(&routine.name);
        Ok(Self(routine))
    }

    /// What a private routine does is left out, since admins can read a prompt in the ledger.
    fn preview(&self, caller: &Caller) -> Preview {
        let Self(routine) = self;
        let definition = &routine.definition;
        let starts = describe::starts(&definition.trigger, caller.member.zone());
        let preview =
            Preview::new(say::remove_routine(&routine.name)).field(say::label_when(), starts);
        if routine.is_private {
            return preview;
        }
        preview.field(say::label_does(), describe::does(&definition.work))
    }

    fn version(&self) -> Option<String> {
        Some(self.0.id.to_string())
    }

    fn undoable(&self) -> bool {
        false
    }

    async fn apply(self, _: &(), tx: &mut Tx, caller: &Caller) -> ToolResult<Done> {
        manage::remove(tx, (&caller.member).into(), &self.0).await?;
        Done::of(&json!({ "removed": self.0.name }))
    }
}
