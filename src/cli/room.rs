//! `assent room`

use anyhow::{Result, ensure};
use assent_adapter::RoomId;
use assent_base::text::clip;
use assent_core::{
    delivery::bots::{self, Bot},
    tenancy::{
        Org, ToolLimit, links, orgs,
        rooms::{self, NamedRoom},
    },
};
use assent_gate::{
    ToolSource,
    policy::{self, Policy},
    rule_check,
};
use assent_store::Store;
use serde_json::{Value, json};

use super::{OrgFlag, Report, flags::value_or_file};
use crate::{
    admin::{self, Admin, rooms::RoomChange},
    removal::{self, Removals},
};

const LISTED_CHARS: usize = 40;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the org's rooms. An admin names one by sending `!room NAME` in it
    List(OrgFlag),
    /// Set a room's tools or instructions. What is not given stays as it was
    Set(Set),
    /// Name a group by its platform's id, and pin it to the org, also if another org has pinned it
    Add(Add),
    /// Unpin a room, and remove its name and settings
    Remove {
        /// Its name, or the id of a pinned group that has none
        name: String,
        #[command(flatten)]
        org: OrgFlag,
    },
}

#[derive(clap::Args)]
pub struct Set {
    name: String,
    /// Only these tools may be used there: a name, or a pattern such as 'infra__*'. It may be
    /// repeated, and replaces the earlier list
    #[arg(long, value_name = "GLOB")]
    tools: Vec<String>,
    /// Remove that list. A room that is shared with another organisation then has no tools
    #[arg(long, conflicts_with = "tools")]
    clear_tools: bool,
    /// Standing guidance for the agent there; @FILE reads it from a file
    #[arg(long, value_name = "TEXT")]
    instructions: Option<String>,
    /// Remove that guidance
    #[arg(long, conflicts_with = "instructions")]
    clear_instructions: bool,
    #[command(flatten)]
    org: OrgFlag,
}

#[derive(clap::Args)]
pub struct Add {
    name: String,
    /// The bot that is in it
    #[arg(long, value_name = "NAME")]
    bot: String,
    /// The platform's id for it, as `!room` shows it
    #[arg(long, allow_hyphen_values = true)]
    id: String,
    #[command(flatten)]
    org: OrgFlag,
}

impl Command {
    pub async fn run(
        self,
        store: &Store,
        inventory: &dyn ToolSource,
        removals: &Removals,
    ) -> Result<Report> {
        match self {
            Self::List(org) => list(store, &org.resolve(store).await?).await,
            Self::Set(set) => set.run(store, inventory).await,
            Self::Add(add) => add.run(store, removals).await,
            Self::Remove { name, org } => {
                remove(store, removals, &org.admin(store).await?, &name).await
            }
        }
    }
}

impl Set {
    async fn run(self, mut store: &Store, inventory: &dyn ToolSource) -> Result<Report> {
        let admin = self.org.admin(store).await?;
        let org = admin.org().id;
        let room = rooms::named(&mut store, org, &self.name).await?;
        let mut change = RoomChange {
            tools: self.clear_tools.then(ToolLimit::default),
            instructions: self.clear_instructions.then(String::new),
        };
        let mut warning = None;
        if !self.tools.is_empty() {
            let (limit, unused) =
                rule_check::read_limit(&self.tools, &inventory.tools(org).await?)?;
            change.tools = Some(limit);
            warning = unused;
        }
        if let Some(typed) = &self.instructions {
            change.instructions = Some(value_or_file("instructions", typed)?);
        }
        ensure!(
            change.tools.is_some() || change.instructions.is_some(),
            "give --tools, --instructions, --clear-tools or --clear-instructions"
        );
        let room = admin::rooms::set(&admin, &room, change)
            .await?
            .into_made()?;
        Ok(show(store, &room).await?.warning(warning))
    }
}

impl Add {
    async fn run(self, mut store: &Store, removals: &Removals) -> Result<Report> {
        let admin = self.org.admin(store).await?;
        let bot = bots::named(&mut store, &self.bot).await?;
        let id = RoomId::new(self.id.trim());
        ensure!(!id.as_str().is_empty(), "--id is empty");
        let holder = links::pinned_org(&mut store, bot.id, &id).await?;
        let mut taken_from = String::new();
        if let Some(holder) = holder.filter(|holder| *holder != admin.org().id) {
            // A refusal must come before the other org loses its room.
            admin::rooms::check_name(&admin, &mut store, &bot, &id, &self.name).await?;
            let all = orgs::all(&mut store).await?;
            for org in all.iter().filter(|org| org.id == holder) {
                let ended = release(store, removals, org, &bot, &id).await?;
                let ended = removal::listed("That ended the work that waited on it:", &ended);
                taken_from = format!("\nIt is no longer {}'s.{ended}", org.name);
            }
        }
        let mut tx = store.begin().await?;
        let room = admin::rooms::name_in(&admin, &mut tx, &bot, &id, &self.name).await?;
        tx.commit().await?;
        let mut report = show(store, &room).await?;
        report.text.push_str(&taken_from);
        Ok(report)
    }
}

/// Takes a group from the org that has pinned it, whether or not it has a name.
async fn release(
    mut store: &Store,
    removals: &Removals,
    org: &Org,
    bot: &Bot,
    id: &RoomId,
) -> Result<Vec<String>> {
    let admin = Admin::operator(store, org);
    if let Some(room) = rooms::at(&mut store, org.id, bot.id, id).await? {
        return Ok(admin::rooms::remove(&admin, removals, &room).await?);
    }
    let mut tx = store.begin().await?;
    admin::rooms::unpin_in(&admin, &mut tx, bot, id).await?;
    tx.commit().await?;
    Ok(Vec::new())
}

async fn remove(
    mut store: &Store,
    removals: &Removals,
    admin: &Admin<'_>,
    name: &str,
) -> Result<Report> {
    let org = admin.org();
    let pins = links::pinned_rooms(&mut store, org.id).await?;
    if let Some((bot, id)) = pins.iter().find(|(_, id)| id.as_str() == name.trim())
        && rooms::at(&mut store, org.id, *bot, id).await?.is_none()
    {
        let all = bots::all(&mut store).await?;
        for bot in all.iter().filter(|known| known.id == *bot) {
            release(store, removals, org, bot, id).await?;
        }
        return Ok(Report::new(json!({ "id": id }), format!("Unpinned {id}.")));
    }
    let room = rooms::named(&mut store, org.id, name).await?;
    let ended = admin::rooms::remove(admin, removals, &room).await?;
    let mut policies = policy::list(&mut store, org.id).await?;
    policies
        .retain(|policy| policy.rule.names_room(room.id) || policy.rule.ask_in == Some(room.id));
    let titles: Vec<_> = policies.iter().map(Policy::title).collect();
    let warning = (!titles.is_empty()).then(|| {
        format!(
            "it was named in the policy for {}; see `assent policy list`",
            titles.join(", ")
        )
    });
    let text = removal::report(format!("the room #{}", room.name), &ended);
    Ok(Report::new(json!({ "name": room.name, "ended": ended }), text).warning(warning))
}

async fn list(mut store: &Store, org: &Org) -> Result<Report> {
    let all_bots = bots::all(&mut store).await?;
    let mut rows = Vec::new();
    for (bot, id) in links::pinned_rooms(&mut store, org.id).await? {
        let settings = rooms::settings_at(&mut store, org.id, bot, &id).await?;
        let bot = all_bots.iter().find(|known| known.id == bot);
        rows.push(json!({
            "name": settings.name,
            "bot": bot.map(|bot| &bot.name),
            "id": id,
            "shared": settings.is_shared,
            "tools": settings.tools,
            "instructions": settings.instructions,
        }));
    }
    rows.sort_by_key(|row| row["name"].as_str().map(str::to_owned));
    let columns = ["name", "bot", "id", "shared", "tools", "instructions"];
    let empty = "No rooms. An admin names one by sending `!room NAME` in a group.";
    let table = Report::table(rows.iter().map(for_the_table).collect(), &columns, empty);
    Ok(Report::new(rows.into(), table.text))
}

fn for_the_table(row: &Value) -> Value {
    let mut row = row.clone();
    if row["tools"].is_null() {
        row["tools"] = if row["shared"] == true { "none" } else { "all" }.into();
    }
    if let Some(instructions) = row["instructions"].as_str() {
        row["instructions"] = clip(instructions, LISTED_CHARS).into();
    }
    row
}

async fn show(mut store: &Store, room: &NamedRoom) -> Result<Report> {
    let is_shared = rooms::is_shared(&mut store, room.bot_id, &room.room).await?;
    let json = json!({
        "name": room.name,
        "id": room.room,
        "shared": is_shared,
        "tools": room.tools,
        "instructions": room.instructions,
    });
    let text = format!(
        "#{}\nTools: {}\nInstructions: {}",
        room.name,
        admin::rooms::describe_tools(&room.tools, is_shared),
        room.instructions.as_deref().unwrap_or("none")
    );
    Ok(Report::new(json, text))
}
