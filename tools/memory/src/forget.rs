//! Who may forget a memory, and the write `memoryForget`.

use assent_base::error::{Error, Result};
use assent_core::tenancy::{Member, Role};
use assent_gate::{Caller, Done, Preview, ToolResult, typed::Change};
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    memories::{self, Memory},
    say,
    scope::Scope,
};

pub const NAME: &str = "memoryForget";

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ForgetArgs {
    id: String,
}

pub struct ForgetMemory {
    memory: Memory,
    /// It applies where the caller is, so its text may be shown there.
    applies_here: bool,
}

/// Finds a memory, if this member is its author or an admin.
pub async fn find_forgettable(db: &mut impl Reader, member: &Member, id: &str) -> Result<Memory> {
    let memory = memories::find(db, member.org.id, id).await?;
    if memory.author.id != member.id && member.role != Role::Admin {
        return Err(Error::invalid(say::only_author_or_admin()));
    }
    Ok(memory)
}

/// Outside a group, its prompt may show a memory of the caller's own.
pub fn is_personal(caller: &Caller, _args: &Value) -> bool {
    matches!(Scope::nearest(caller), Some(Scope::Person(_)))
}

#[async_trait]
impl Change for ForgetMemory {
    type State = ();
    type Args = ForgetArgs;

    async fn plan(
        db: &mut impl Reader,
        caller: &Caller,
        args: &mut ForgetArgs,
    ) -> ToolResult<Self> {
        let memory = find_forgettable(db, &caller.member, &args.id).await?;
        args.id = memory.id.to_string();
        let applies_here = Scope::applying(db, caller).await?.contains(&memory.scope);
        Ok(Self {
            memory,
            applies_here,
        })
    }

    fn preview(&self, _: &Caller) -> Preview {
        let preview = Preview::new(say::forget(&self.memory.id));
        if self.applies_here {
            preview.field(say::label_text(), &self.memory.text)
        } else {
            preview
        }
    }

    fn version(&self) -> Option<String> {
        None
    }

    fn undoable(&self) -> bool {
        false
    }

    async fn apply(self, (): &(), tx: &mut Tx, caller: &Caller) -> ToolResult<Done> {
        memories::remove(tx, (&caller.member).into(), &self.memory).await?;
        Done::of(&ForgetArgs {
            id: self.memory.id.to_string(),
        })
    }
}
