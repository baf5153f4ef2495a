//! `assent memory`

use anyhow::Result;
use assent_core::tenancy::rooms::{self, NamedRoom};
use assent_memory::{
    Scope,
    memories::{self, Memory},
};
use assent_store::Store;
use serde_json::{Value, json};

use super::{OrgFlag, Report};
use crate::admin::{self, Admin};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show every memory, but not the text of a person's own
    List(OrgFlag),
    /// Forget a memory
    Remove {
        /// Its id in the list
        id: String,
        #[command(flatten)]
        org: OrgFlag,
    },
}

impl Command {
    pub async fn run(self, mut store: &Store) -> Result<Report> {
        match self {
            Self::List(org) => {
                let org = org.resolve(store).await?;
                let rooms = rooms::all(&mut store, org.id).await?;
                let all = memories::all(&mut store, org.id).await?;
                Ok(Report::table(
                    all.iter().map(|memory| row(memory, &rooms)).collect(),
                    &["id", "scope", "room", "author", "created_at", "text"],
                    "Nothing is remembered yet. In chat, say /remember TEXT.",
                ))
            }
            Self::Remove { id, org } => {
                let org = org.resolve(store).await?;
                let memory = admin::memories::remove(&Admin::operator(store, &org), &id).await?;
                let text = format!("Memory {} is forgotten.", memory.id);
                Ok(Report::new(json!({ "id": memory.id }), text))
            }
        }
    }
}

/// A room that has no name is shown by its platform's id.
fn row(memory: &Memory, rooms: &[NamedRoom]) -> Value {
    let room = match &memory.scope {
        Scope::Room(bot, id) => {
            let named = rooms.iter().find(|it| it.bot_id == *bot && it.room == *id);
            Some(named.map_or(id.as_str(), |room| &room.name))
        }
        Scope::Person(_) | Scope::Org => None,
    };
    let is_personal = matches!(memory.scope, Scope::Person(_));
    json!({
        "id": memory.id,
        "scope": memory.scope.kind(),
        "room": room,
        "author": memory.author.name,
        "created_at": memory.created_at.strftime("%FT%TZ").to_string(),
        "text": (!is_personal).then_some(&memory.text),
    })
}
