//! The write `memoryAdd`.

use assent_base::text::with_unix_line_ends;
use assent_core::tenancy::{Role, name_key};
use assent_gate::{Call, Caller, Done, Preview, ToolError, ToolResult, typed::Change};
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    forget,
    memories::{self, MemoryId},
    say,
    scope::Scope,
};

pub const NAME: &str = "memoryAdd";
const MAX_CHARS: usize = 1_000;
/// For each person, for each room, and for the org.
const MAX_MEMORIES: usize = 500;

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AddArgs {
    /// One fact that makes sense by itself.
    pub text: String,
    /// For the whole org. Only admins may.
    #[serde(default)]
    pub all: bool,
}

#[derive(Serialize)]
struct Added {
    id: MemoryId,
    scope: &'static str,
}

pub struct AddMemory {
    scope: Scope,
    text: String,
}

/// Whether a call would add a memory of the caller's own.
pub fn is_personal(caller: &Caller, args: &Value) -> bool {
    args["all"] != true && matches!(Scope::nearest(caller), Some(Scope::Person(_)))
}

#[async_trait]
impl Change for AddMemory {
    type State = ();
    type Args = AddArgs;

    async fn plan(db: &mut impl Reader, caller: &Caller, args: &mut AddArgs) -> ToolResult<Self> {
        args.text = with_unix_line_ends(args.text.trim());
        let chars = args.text.chars().count();
        if !(1..=MAX_CHARS).contains(&chars) {
            return Err(ToolError::invalid(say::wrong_length(chars, MAX_CHARS)));
        }
        let scope = match Scope::nearest(caller) {
            Some(nearest) if !args.all => nearest,
            _ if caller.member.role == Role::Admin => Scope::Org,
            _ => return Err(ToolError::forbidden(say::only_admins_remember_for_all())),
        };
        let known = memories::of(db, caller.org(), &scope).await?;
        let key = name_key(&args.text);
        if let Some(same) = known.iter().find(|memory| name_key(&memory.text) == key) {
            return Err(ToolError::invalid(say::already_remembered(&same.id)));
        }
        if known.len() >= MAX_MEMORIES {
            return Err(ToolError::invalid(say::memory_is_full(MAX_MEMORIES)));
        }
        Ok(Self {
            scope,
            text: args.text.clone(),
        })
    }

    fn preview(&self, caller: &Caller) -> Preview {
        let member = &caller.member;
        let headline = match self.scope {
            Scope::Person(_) => say::remember_for_person(&member.name),
            Scope::Room(..) => say::remember_for_room(),
            Scope::Org => say::remember_for_org(&member.org.name),
        };
        Preview::new(headline).field(say::label_text(), &self.text)
    }

    fn version(&self) -> Option<String> {
        None
    }

    fn undoable(&self) -> bool {
        true
    }

    async fn apply(self, (): &(), tx: &mut Tx, caller: &Caller) -> ToolResult<Done> {
        let id = memories::add(tx, &caller.member, &self.scope, self.text).await?;
        let scope = self.scope.kind();
        let undo = Call {
            tool: forget::NAME.to_owned(),
            args: json!({ "id": id }),
        };
        let done = Done::of(&Added { id, scope })?;
        Ok(done.with_note(say::remembered(&id)).with_undo([undo]))
    }
}
