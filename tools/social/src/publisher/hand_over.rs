//! How a manual channel's post ends: a person is given its text, and it waits until they say that
//! they have pasted it.

use assent_base::error::Result;
use assent_core::{
    delivery::Outgoing,
    files::Access,
    tenancy::{Role, members},
};
use assent_gate::quote_if_imitating;

use super::LockedPost;
use crate::{notify::Addressee, posts::PostState, say};

impl LockedPost<'_> {
    pub(super) async fn hand_over(mut self) -> Result<()> {
        self.post.state = PostState::ToPaste;
        self.post.sent.0.clear();
        self.social
            .record_ending(&mut self.tx, &self.post, &self.channel, "post.handed_over")
            .await?;
        for whom in self.recipients().await? {
            self.send_text_to(&whom).await?;
        }
        self.lease.finish(self.tx).await
    }

    /// The author, or the admins if the author has no chat account.
    async fn recipients(&mut self) -> Result<Vec<Addressee>> {
        let author = self.post.author();
        if author.reach(&mut self.tx).await?.is_some() {
            return Ok(vec![author]);
        }
        let org = self.post.org_id;
        let members = members::all(&mut self.tx, org).await?;
        let admins = members.iter().filter(|member| member.role == Role::Admin);
        let addressees = admins.map(|admin| Addressee {
            org,
            member: admin.id,
            conversation: None,
        });
        Ok(addressees.collect())
    }

    /// Each item is a message of its own, so that it can be copied whole.
    async fn send_text_to(&mut self, whom: &Addressee) -> Result<()> {
        let Some(to) = whom.reach(&mut self.tx).await? else {
            return Ok(());
        };
        let post = &self.post;
        let outbox = &self.social.outbox;
        let prefix = self.social.prefix_for(&mut self.tx, whom).await?;
        let notice = if whom.member == post.author_id {
            say::due_to_paste(post.item_count(), &self.channel.name, &post.id).with_prefix(prefix)
        } else {
            say::due_to_paste_for_author(&self.channel.name, &post.id).with_prefix(prefix)
        };
        whom.tell(&mut self.tx, outbox, &notice).await?;
        for item in &post.items.0 {
            // Its text may be a model's, so it must not pass for a prompt or a receipt.
            let text = Outgoing::Receipt(quote_if_imitating(&item.content));
            outbox.send(&mut self.tx, &to, text).await?;
            for attachment in &item.attachments {
                let file = Outgoing::File {
                    access: Access::library(post.org_id),
                    id: attachment.file,
                };
                outbox.send(&mut self.tx, &to, file).await?;
            }
        }
        Ok(())
    }
}
