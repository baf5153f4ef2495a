//! `assent tool`: an org's own scripts and endpoints.

mod add;
mod import;
mod show;
mod test;

use add::Add;
use anyhow::Result;
use assent_gate::pack::Inventory;
use assent_store::Store;
use import::Import;
use serde_json::json;
use test::Test;

use super::{OrgFlag, Report};
use crate::{
    admin,
    removal::{self, Removals},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a program or an HTTP call a tool, and a chat command
    #[command(after_help = add::EXAMPLES)]
    Add(Box<Add>),
    /// Make a tool of each operation in an OpenAPI 3 or Swagger 2 document
    Import(Box<Import>),
    /// List the tools that were added or imported
    List {
        #[command(flatten)]
        org: OrgFlag,
    },
    /// Show a tool's definition, or the tools of an import
    Show {
        name: String,
        #[command(flatten)]
        org: OrgFlag,
    },
    /// Print the exact call that some values would make, and run nothing
    Test(Test),
    /// Remove a tool or a whole import, and end the requests that wait on it
    Remove {
        name: String,
        #[command(flatten)]
        org: OrgFlag,
    },
}

impl Command {
    pub async fn run(
        self,
        store: &Store,
        inventory: &Inventory,
        removals: &Removals,
    ) -> Result<Report> {
        match self {
            Self::Add(add) => add.run(store, inventory).await,
            Self::Import(import) => import.run(store).await,
            Self::List { org } => show::list(store, &org.resolve(store).await?).await,
            Self::Show { name, org } => show::show(store, &org.resolve(store).await?, &name).await,
            Self::Test(test) => test.run(store).await,
            Self::Remove { name, org } => {
                let admin = org.admin(store).await?;
                let ended = admin::custom_tools::remove(&admin, removals, &name).await?;
                let text = removal::report(format!("{name} from {}", admin.org().name), &ended);
                Ok(Report::new(
                    json!({ "removed": name, "ended": ended }),
                    text,
                ))
            }
        }
    }
}
