//! Adding an MCP server, and ruling on one of its tools.

use assent_base::error::{Error, Result};
use assent_core::{
    delivery::Outbox,
    tenancy::{Member, OrgId},
};
use assent_gate::{Preview, policy::SECONDING_WAIT};
use assent_mcp::{
    ListedTool, ServerAddress, ToolRules, ToolStatus, servers,
    servers::{NewServer, Server, ToolDecision},
};
use assent_store::{Reader, Sealed, Tx, id};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Review;

id!(ProposalId);

/// A server that an admin wants to add, with the tools that it listed then.
#[derive(Serialize, Deserialize)]
pub struct Proposal {
    pub name: String,
    pub address: ServerAddress,
    pub catalog: Vec<ListedTool>,
    pub rules: ToolRules,
}

impl Proposal {
    /// Keeps it sealed, for longer than a change can wait.
    pub async fn save(&self, tx: &mut Tx, org: OrgId) -> Result<ProposalId> {
        let id = ProposalId::generate();
        let body = tx.store().vault().seal(&binding(id), self)?;
        let expires_at = tx.store().clock().after(2 * SECONDING_WAIT);
        let insert = tx.sql(
            "INSERT INTO proposed_servers (id, org_id, body, expires_at) VALUES ($1, $2, $3, $4)",
        );
        insert
            .bind(id)
            .bind(org)
            .bind(body)
            .bind(expires_at)
            .run()
            .await?;
        Ok(id)
    }

    async fn load(db: &mut impl Reader, org: OrgId, id: ProposalId) -> Result<Self> {
        let select = db.sql("SELECT body FROM proposed_servers WHERE org_id = $1 AND id = $2");
        let body: Option<Sealed> = select.bind(org).bind(id).optional().await?;
        let body = body.ok_or_else(|| {
            Error::not_found("that server's details are no longer kept; add it again")
        })?;
        db.store().vault().open(&binding(id), &body)
    }
}

fn binding(id: ProposalId) -> String {
    format!("proposed server:{id}")
}

pub(super) async fn review_addition(
    db: &mut impl Reader,
    by: &Member,
    id: ProposalId,
) -> Result<Review> {
    let Proposal {
        name,
        address,
        catalog,
        mut rules,
    } = Proposal::load(db, by.org.id, id).await?;
    let replaced = servers::all(db, by.org.id)
        .await?
        .into_iter()
        .find(|server| server.name == name);
    catalog.iter().for_each(|tool| rules.accept(tool));
    let names_of = |standing: ToolStatus| {
        let tools = catalog
            .iter()
            .filter(|tool| rules.status(tool) == Some(standing));
        tools
            .map(|tool| tool.name.as_str())
            .collect::<Vec<_>>()
            .join(", ")
    };
    let verb = if replaced.is_some() { "Replace" } else { "Add" };
    let preview = Preview::new(format!("{verb} the MCP server {name}"))
        .field("Address", address)
        .field("Tools that run unasked", names_of(ToolStatus::Unasked))
        .field("Tools that ask first", names_of(ToolStatus::Asks));
    Ok(Review {
        preview,
        version: json!(replaced.map(|server| server.id)),
        loosens: true,
    })
}

pub(super) async fn add(tx: &mut Tx, by: &Member, id: ProposalId) -> Result<()> {
    let Proposal {
        name,
        address,
        catalog,
        rules,
    } = Proposal::load(tx, by.org.id, id).await?;
    tx.sql("DELETE FROM proposed_servers WHERE org_id = $1 AND id = $2")
        .bind(by.org.id)
        .bind(id)
        .run()
        .await?;
    servers::add(
        tx,
        by.org.id,
        by.into(),
        NewServer {
            name: &name,
            address: &address,
            catalog,
            rules,
        },
    )
    .await
    .map(drop)
}

/// An admin's word on one tool, as they saw it.
#[derive(Serialize, Deserialize)]
pub struct ToolRuling {
    pub server: String,
    pub tool: String,
    pub fingerprint: String,
    pub ruling: ToolDecision,
    /// It is made in the operator's console session.
    pub by_operator: bool,
}

impl ToolRuling {
    pub(super) async fn review(&self, db: &mut impl Reader, by: &Member) -> Result<Review> {
        let server = servers::named(db, by.org.id, &self.server).await?;
        let (tool, before) = self.find(&server)?;
        let runs_unasked = server.status_after(tool, self.ruling) == Some(ToolStatus::Unasked);
        if runs_unasked && !self.by_operator {
            server.require_open_to_admins(db.store())?;
        }
        let name = tool.full_name(&server.name);
        let headline = match runs_unasked {
            true => format!("Let {name} run with no YES"),
            false => format!("Accept {name} as a tool that asks first"),
        };
        Ok(Review {
            preview: Preview::new(headline)
                .field("About", &tool.description)
                .field("Arguments", &tool.schema),
            version: json!(server.id),
            loosens: !before.is_accepted() || (runs_unasked && before != ToolStatus::Unasked),
        })
    }

    pub(super) async fn apply(&self, tx: &mut Tx, outbox: &Outbox, by: &Member) -> Result<()> {
        let tools = std::slice::from_ref(&self.tool);
        let server =
            servers::rule(tx, by.org.id, by.into(), &self.server, self.ruling, tools).await?;
        let (tool, standing) = self.find(&server)?;
        // Accepting a tool that calls itself read-only lets it run unasked too.
        if standing == ToolStatus::Unasked {
            let news = format!(
                "{} let {} run with no YES.",
                by.name,
                tool.full_name(&server.name)
            );
            outbox.tell_admins(tx, by.org.id, &news).await?;
        }
        Ok(())
    }

    fn find<'a>(&self, server: &'a Server) -> Result<(&'a ListedTool, ToolStatus)> {
        let seen = server
            .offered()
            .find(|(tool, _)| tool.name == self.tool && tool.fingerprint == self.fingerprint);
        seen.ok_or_else(|| {
            Error::invalid("that tool has changed since it was shown; look at it again")
        })
    }
}
