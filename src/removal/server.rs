//! Removing an MCP server, with the requests and routines that wait on its tools.

use assent_base::error::{Error, Result};
use assent_core::audit::Actor;
use assent_gate::pack::Removable;
use assent_mcp::{say, servers, servers::Server};
use assent_store::Tx;

use super::removals::Removals;

/// What goes with a server.
pub fn tools_of_server(server: &Server) -> Removable {
    let tools = server.offered();
    Removable::Tools(tools.map(|(it, _)| it.full_name(&server.name)).collect())
}

impl Removals {
    pub async fn server(&self, by: Actor<'_>, server: &Server) -> Result<Vec<String>> {
        let mut tx = self.store.begin().await?;
        let ended = self.server_in(&mut tx, by, server).await?;
        tx.commit_durably().await?;
        Ok(ended)
    }

    pub async fn server_in(
        &self,
        tx: &mut Tx,
        by: Actor<'_>,
        server: &Server,
    ) -> Result<Vec<String>> {
        let org = server.org_id;
        let cause = say::server_was_removed(&server.name);
        let removal = self
            .begin_in(tx, by, &[org], tools_of_server(server), cause)
            .await?;
        let removed = servers::remove(removal.tx, org, by, &server.name).await?;
        // The caller's right to remove it was checked on `server`, and holds for no other.
        if removed.id != server.id {
            let refusal = format!("{} has just been replaced; try again", server.name);
            return Err(Error::invalid(refusal));
        }
        let (_, ended) = self.finish_in(removal).await?;
        Ok(ended)
    }
}
