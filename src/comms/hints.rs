//! What the bot says to someone whom it does not know.

use std::time::Duration;

use super::turn::Turn;
use crate::{
    delivery::Outgoing,
    error::Result,
    jobs::Lease,
    tenancy::knocks::{self, Knock},
};

const HINT_AGAIN_AFTER: Duration = Duration::from_hours(24);

impl Turn<'_> {
    pub(super) async fn hint(&self, lease: &mut Lease) -> Result<()> {
        if !self.identity.members.is_empty() {
            return self.say("This room is pinned to an org that you are not a member of.", lease).await;
        }
        let account = &self.conversation.account;
        if knocks::count(&mut &self.comms.store, account, Knock::Hint).await? > 0 {
            return Ok(());
        }
        let mut tx = self.comms.store.begin().await?;
        if knocks::add(&mut tx, account, Knock::Hint, HINT_AGAIN_AFTER).await? == 1 {
            let prefix = self.prefix();
            let words = format!(
                "I don't know you yet. Ask an admin for a connect code, and send it to me in a direct chat: {prefix}connect XXXX-XXXX"
            );
            self.send(&mut tx, Outgoing::Notice(words)).await?;
        }
        lease.finish(tx).await
    }
}
