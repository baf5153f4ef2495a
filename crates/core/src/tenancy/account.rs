//! A chat account, which is nobody until it is [linked](super::links) to a member.

use assent_adapter::AccountId;
use assent_store::id;
use serde::{Deserialize, Serialize};

id! {
    /// Identifies a stored bot.
    BotId
}

impl BotId {
    pub(crate) fn for_new_bot() -> Self {
        Self::generate()
    }
}

/// One person's account, as one bot knows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    pub bot: BotId,
    pub id: AccountId,
}
