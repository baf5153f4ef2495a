//! The language of a conversation, for code that has no [`Member`] at hand.

use assent_base::{error::Result, language::Language};
use assent_store::Reader;

use super::conversation::Conversation;
use crate::tenancy::{Member, identity};

impl Conversation {
    /// The language of a prompt or a receipt for this member here. In a group that is the org's,
    /// since others may have to answer it.
    pub fn language_for(&self, member: &Member) -> Language {
        if self.direct {
            member.language()
        } else {
            member.org.language
        }
    }
}

/// Looks up the language of a conversation's person.
pub async fn of_reader(db: &mut impl Reader, to: &Conversation) -> Result<Language> {
    match identity::identify(db, &to.account, to.group())
        .await?
        .language()
    {
        Some(language) => Ok(language),
        None => of_stranger(db, to).await,
    }
}

/// The language for someone who is no member: that of the room's org, or else of the bot's, or else
/// of the only one.
pub async fn of_stranger(db: &mut impl Reader, to: &Conversation) -> Result<Language> {
    let select = db.sql(
        "SELECT COALESCE(
           (SELECT o.language FROM pinned_rooms p JOIN orgs o ON o.id = p.org_id
            WHERE p.bot_id = $1 AND p.room = $2),
           (SELECT o.language FROM bots b JOIN orgs o ON o.id = b.org_id WHERE b.id = $1),
           (SELECT CASE WHEN COUNT(*) = 1 THEN MIN(language) END
            FROM (SELECT language FROM orgs LIMIT 2) AS first_two),
           'en')",
    );
    select.bind(to.account.bot).bind(to.group()).one().await
}
