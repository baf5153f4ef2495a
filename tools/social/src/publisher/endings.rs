//! How publishing ends. Each ending commits with its audit entry and its word to the author.

use assent_base::{error::Result, text::one_line};
use assent_core::{audit, audit::Actor, delivery::Outgoing, files::Access, tenancy::Org};
use assent_gate::{local_time, quote_if_imitating};
use assent_store::Tx;
use serde_json::json;

use super::{LockedPost, save_progress};
use crate::{
    Social,
    channels::Channel,
    networks::manual,
    posts,
    posts::{Post, PostState},
    sync,
    text::{count, excerpt},
};

impl LockedPost<'_> {
    pub async fn succeed(mut self) -> Result<()> {
        self.post.state = PostState::Published;
        self.post.publish_at = self.tx.now();
        let name = &self.channel.name;
        if self.channel.kind == manual::KIND {
            let text = format!(
                "Your {} for {name} is due. Here it is, to paste:",
                self.post.noun()
            );
            self.end("post.handed_over", &text).await?;
            self.hand_over().await?;
        } else {
            let link = self
                .social
                .link(&self.post)
                .map(|link| format!("\n{}", one_line(&link)))
                .unwrap_or_default();
            let text = format!("Published on {name}: {}{link}", self.post.excerpt());
            self.end("post.published", &text).await?;
        }
        if self.channel.network()?.info().reactions {
            sync::soon(&mut self.tx, self.post.id).await?;
        }
        self.lease.finish(self.tx).await
    }

    /// Each item is a message of its own, so that it can be copied whole.
    async fn hand_over(&mut self) -> Result<()> {
        let Some(to) = self.post.author().reach(&mut self.tx).await? else {
            return Ok(());
        };
        for item in &self.post.items.0 {
            let access = Access::library(self.post.org_id);
            let files = item.attachments.iter().map(|it| Outgoing::File {
                access: access.clone(),
                id: it.file,
            });
            // Its text may be a model's, so it must not pass for a prompt or a receipt.
            for message in [Outgoing::Receipt(quote_if_imitating(&item.content))]
                .into_iter()
                .chain(files)
            {
                self.social.outbox.send(&mut self.tx, &to, message).await?;
            }
        }
        Ok(())
    }

    pub async fn fail(mut self, cause: &str) -> Result<()> {
        self.social
            .fail_post(&mut self.tx, self.post, &self.channel, cause)
            .await?;
        self.lease.finish(self.tx).await
    }

    /// What was right at its time may be wrong hours later, so a person must say.
    pub async fn hold_back(mut self, org: &Org) -> Result<()> {
        let choices = self.social.choices(&mut self.tx, &self.post).await?;
        let due = local_time(self.post.publish_at, &org.timezone);
        let text = format!(
            "{} missed its time on {}, {due}, so I held it back. Should it still go?{choices}",
            self.post.excerpt(),
            self.channel.name
        );
        self.post.state = PostState::Error;
        self.post.error = Some("it was over an hour late, and was held back".into());
        self.end("post.held", &text).await?;
        self.lease.finish(self.tx).await
    }

    async fn end(&mut self, event: &str, text: &str) -> Result<()> {
        self.social
            .end_post(&mut self.tx, &self.post, &self.channel, event, text)
            .await
    }
}

impl Social {
    /// Takes a post out of the queue, and tells its author why. The caller holds the org's lock.
    pub async fn fail_post(
        &self,
        tx: &mut Tx,
        mut post: Post,
        channel: &Channel,
        cause: &str,
    ) -> Result<()> {
        let stuck = post
            .items
            .0
            .get(post.sent.0.len())
            .map_or("", |item| &item.content);
        let name = &channel.name;
        let excerpt = excerpt(stuck);
        let cause = one_line(cause);
        let unknown = post.sending_since.is_some();
        let mut text = match unknown {
            true => {
                format!(
                    "Unknown: {excerpt} may or may not be on {name}: {cause}. Look there before \
                     you send it again."
                )
            }
            false => format!("Failed: {excerpt} was not published on {name}: {cause}."),
        };
        if let out @ 1.. = post.sent.0.len() {
            text.push_str(&format!(
                " The thread stopped after {}, and would go on from there.",
                count(out, "item")
            ));
        }
        // A post goes with its channel, and then nothing is left to choose.
        if posts::get(tx, post.org_id, post.id).await?.is_some() {
            text.push_str(&self.choices(tx, &post).await?);
        }
        post.state = PostState::Error;
        post.error = Some(if unknown {
            format!("outcome unknown: {cause}")
        } else {
            cause
        });
        self.end_post(tx, &post, channel, "post.failed", &text)
            .await
    }

    async fn choices(&self, tx: &mut Tx, post: &Post) -> Result<String> {
        let prefix = self.prefix_for(tx, &post.author()).await?;
        let id = post.id;
        Ok(format!(
            "\nTo send it: {prefix}move {id} now\nTo drop it: {prefix}delete {id}"
        ))
    }

    async fn end_post(
        &self,
        tx: &mut Tx,
        post: &Post,
        channel: &Channel,
        event: &str,
        text: &str,
    ) -> Result<()> {
        save_progress(tx, post).await?;
        let detail = json!({ "post": post.id, "channel": channel.name, "url": self.link(post), "error": post.error });
        audit::record(tx, post.org_id, Actor::Gateway, event, detail).await?;
        self.tell_author(tx, post, text).await
    }
}
