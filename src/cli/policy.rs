//! `assent policy`

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use assent_base::clock::parse_duration;
use assent_core::tenancy::{
    Member, members,
    rooms::{self, NamedRoom},
};
use assent_gate::{
    ToolSource, firewall,
    pack::find_tool,
    policy,
    policy::{Amendment, Policy},
    rule_check,
};
use assent_store::Store;
use serde_json::{Value, json};

use super::{OrgFlag, Report};
use crate::admin;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Set a policy. What is not given stays as it was
    Set(Set),
    /// Show the policies
    List(OrgFlag),
    /// Say what would happen to a call of a tool, and why
    Explain {
        tool: String,
        #[command(flatten)]
        org: OrgFlag,
    },
    /// Remove a policy
    Remove(PolicyArg),
}

#[derive(clap::Args)]
pub struct PolicyArg {
    /// A tool's name, or a pattern such as 'infra__*'
    tool: String,
    /// Only for calls in which this argument could have this value; * stands for anything
    #[arg(long, value_name = "ARGUMENT=VALUE")]
    when: Option<String>,
    #[command(flatten)]
    org: OrgFlag,
}

#[derive(clap::Args)]
pub struct Set {
    #[command(flatten)]
    which: PolicyArg,
    /// How many people must say YES to a write, the requester among them
    #[arg(long, value_name = "N")]
    approvals: Option<u32>,
    /// Who may be the others: a role, or names and @groups between commas [default: admin]
    #[arg(long, value_name = "WHO")]
    seconders: Option<String>,
    /// Who may call it at all, reads too: a role, or names and @groups between commas [default: viewer]
    #[arg(long, value_name = "WHO")]
    callers: Option<String>,
    /// How long it waits for the others [default: 4h], or for the requester where there are none
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    wait: Option<Duration>,
    /// Let it wait for the usual time again
    #[arg(long, conflicts_with = "wait")]
    clear_wait: bool,
    /// The only rooms in which it may be used, between commas
    #[arg(long, value_name = "ROOM,…")]
    rooms: Vec<String>,
    /// No longer keep it to some rooms
    #[arg(long, conflicts_with = "rooms")]
    clear_rooms: bool,
    /// The room in which the others are asked to approve
    #[arg(long, value_name = "ROOM")]
    ask_in: Option<String>,
    /// Ask the others in their direct chats again
    #[arg(long, conflicts_with = "ask_in")]
    clear_ask_in: bool,
    /// The longest that a requester may answer `yes for …`; 24h at most
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    standing: Option<Duration>,
    /// Have each call need a YES of its own again
    #[arg(long, conflicts_with = "standing")]
    clear_standing: bool,
}

impl Command {
    pub async fn run(self, store: &Store, inventory: &dyn ToolSource) -> Result<Report> {
        match self {
            Self::Set(set) => set.run(store, inventory).await,
            Self::Explain { tool, org } => explain(store, inventory, &tool, &org).await,
            Self::List(org) => list(store, inventory, &org).await,
            Self::Remove(which) => {
                let admin = which.org.admin(store).await?;
                let policy = Policy::new(&which.tool, which.when.as_deref())?;
                let title = policy.title();
                admin::policies::remove(&admin, policy).await?.into_made()?;
                let text = format!("Removed the policy for {title}.");
                Ok(Report::new(json!({ "tools": title }), text))
            }
        }
    }
}

impl Set {
    async fn run(self, mut store: &Store, inventory: &dyn ToolSource) -> Result<Report> {
        let which = self.which;
        let rooms = (!self.rooms.is_empty()).then(|| self.rooms.join(","));
        let amendment = Amendment {
            approvals: self.approvals,
            seconders: self.seconders,
            callers: self.callers,
            wait: set_or_clear(self.wait, self.clear_wait),
            rooms: set_or_clear(rooms, self.clear_rooms),
            ask_in: set_or_clear(self.ask_in, self.clear_ask_in),
            standing: set_or_clear(self.standing, self.clear_standing),
        };
        ensure!(
            amendment != Amendment::default(),
            "give at least one of --approvals, --seconders, --callers, --wait, --rooms, --ask-in \
             and --standing"
        );
        let admin = which.org.admin(store).await?;
        let org = admin.org().id;
        let policy = Policy::new(&which.tool, which.when.as_deref())?;
        let outcome = admin::policies::set(&admin, inventory, policy, amendment).await?;
        let policy = outcome.into_made()?;
        let members = members::all(&mut store, org).await?;
        let rooms = rooms::all(&mut store, org).await?;
        let rule = policy.rule.describe(&members, &rooms);
        let text = format!("{}: {rule}.", policy.title());
        let problem = rule_check::of_policy(inventory, org, &policy).await?;
        let warning = problem.map(|problem| problem.to_string());
        Ok(Report::new(describe(&policy, &members, &rooms), text).warning(warning))
    }
}

fn set_or_clear<T>(value: Option<T>, clears: bool) -> Option<Option<T>> {
    (clears || value.is_some()).then_some(value)
}

async fn list(mut store: &Store, inventory: &dyn ToolSource, org: &OrgFlag) -> Result<Report> {
    let org = org.resolve(store).await?.id;
    let members = members::all(&mut store, org).await?;
    let rooms = rooms::all(&mut store, org).await?;
    let mut rows = Vec::new();
    let mut warnings = String::new();
    for policy in policy::list(&mut store, org).await? {
        let mut row = describe(&policy, &members, &rooms);
        if let Some(problem) = rule_check::of_policy(inventory, org, &policy).await? {
            row["warning"] = problem.to_string().into();
            warnings.push_str(&format!("\nWarning for {}: {problem}", policy.title()));
        }
        rows.push(row);
    }
    let mut report = Report::table(
        rows,
        &["tools", "rule"],
        "No policies: every write needs its requester's YES.",
    );
    report.text.push_str(&warnings);
    Ok(report)
}

async fn explain(
    mut store: &Store,
    inventory: &dyn ToolSource,
    name: &str,
    org: &OrgFlag,
) -> Result<Report> {
    let org = org.resolve(store).await?;
    let tools = inventory.tools(org.id).await?;
    let tool = find_tool(tools.iter(), name);
    let tool = tool.with_context(|| format!("{} has no tool named {name}", org.name))?;
    let members = members::all(&mut store, org.id).await?;
    let rooms = rooms::all(&mut store, org.id).await?;
    let allowed = firewall::permits(&firewall::list(&mut store, org.id).await?, tool.name());
    let mut policies = policy::list(&mut store, org.id).await?;
    let covers_an_effect =
        |policy: &Policy| tool.may_count_as().iter().any(|other| policy.covers(other));
    policies.retain(|policy| policy.covers(tool.name()) || covers_an_effect(policy));

    let fate = match (allowed, tool.is_write()) {
        (false, _) => "is refused: the firewall does not allow it",
        (true, true) if org.frozen => "is refused: it is a write, and the org is frozen",
        (true, true) => {
            "is a write: a member or an admin may ask for it, and it waits for their YES"
        }
        (true, false) => "is a read: it runs at once",
    };
    let reasons = policies.iter().map(|policy| {
        let reach = if policy.covers(tool.name()) {
            ""
        } else {
            ", where the call has the same effect"
        };
        format!(
            "\nThe policy for {}{reach}: {}.",
            policy.title(),
            policy.rule.describe(&members, &rooms)
        )
    });
    let reasons = match policies.len() {
        0 => "\nNo policy covers it.".to_owned(),
        1 => reasons.collect(),
        _ => reasons
            .chain(["\nEvery policy that fits a call must be met.".to_owned()])
            .collect(),
    };
    let policies: Vec<_> = policies
        .iter()
        .map(|policy| describe(policy, &members, &rooms))
        .collect();
    let json = json!({
        "tool": tool.name(),
        "write": tool.is_write(),
        "allowed": allowed,
        "frozen": org.frozen,
        "policies": policies,
    });
    Ok(Report::new(
        json,
        format!("{} {fate}.{reasons}", tool.name()),
    ))
}

fn describe(policy: &Policy, members: &[Member], rooms: &[NamedRoom]) -> Value {
    let rule = &policy.rule;
    let wait = rule.quorum().map(|quorum| quorum.wait).or(rule.wait);
    json!({
        "tools": policy.title(),
        "pattern": policy.pattern,
        "when": Some(&policy.condition).filter(|when| !when.is_empty()),
        "approvals": rule.approvals,
        "seconders": rule.seconders.describe(members),
        "callers": rule.callers.describe(members),
        "wait_seconds": wait.map(|wait| wait.as_secs()),
        "rooms": rule.room_names(rooms),
        "ask_in": rule.ask_in_name(rooms),
        "standing_seconds": rule.standing.map(|standing| standing.as_secs()),
        "rule": rule.describe(members, rooms),
    })
}
