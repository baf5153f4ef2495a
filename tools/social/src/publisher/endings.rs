//! How publishing ends. Each ending commits together with its audit entry and its message to the
//! author.

use assent_base::{error::Result, language::Localized, text::one_line};
use assent_core::{audit, audit::Actor, spell, tenancy::Org};
use assent_store::Tx;
use serde_json::json;

use super::LockedPost;
use crate::{
    Social,
    channels::Channel,
    networks::manual,
    posts,
    posts::{Post, PostState},
    say, sync,
    text::excerpt,
};

impl LockedPost<'_> {
    pub async fn succeed(mut self) -> Result<()> {
        self.post.publish_at = self.tx.now();
        if self.channel.kind == manual::KIND {
            return self.hand_over().await;
        }
        self.post.state = PostState::Published;
        let mut text = Localized::new(say::published_on(&self.channel.name, &self.post.excerpt()));
        if let Some(url) = self.social.post_url(&self.post) {
            text = text.map(|text| format!("{text}\n{}", one_line(&url)));
        }
        self.end("post.published", &text).await?;
        if self.channel.network()?.info().reactions {
            sync::read_soon(&mut self.tx, self.post.id).await?;
        }
        self.lease.finish(self.tx).await
    }

    pub async fn fail(mut self, cause: impl Into<Localized>) -> Result<()> {
        let cause = cause.into();
        self.social
            .fail_post(&mut self.tx, self.post, &self.channel, &cause)
            .await?;
        self.lease.finish(self.tx).await
    }

    /// Asks the author whether a badly overdue post should still go, since what was right at its
    /// time may be wrong hours later.
    pub async fn hold_back(mut self, org: &Org) -> Result<()> {
        let next_steps = self.social.next_steps(&mut self.tx, &self.post).await?;
        let due = spell::instant(self.post.publish_at, &org.timezone);
        let notice = say::held_back(&self.post.excerpt(), &self.channel.name, &due);
        let text = Localized::from_fn(|| format!("{notice}\n{next_steps}"));
        self.post.state = PostState::Error;
        self.post.error = Some(say::cause_held_back().to_string());
        self.end("post.held", &text).await?;
        self.lease.finish(self.tx).await
    }

    async fn end(&mut self, event: &str, text: &Localized) -> Result<()> {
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
        cause: &Localized,
    ) -> Result<()> {
        let stuck = post
            .items
            .0
            .get(post.sent.0.len())
            .map_or("", |item| &item.content);
        let name = &channel.name;
        let excerpt = excerpt(stuck);
        let unknown = post.sending_since.is_some();
        let sent = post.sent.0.len();
        let mut text = Localized::from_fn(|| {
            let cause = one_line(cause);
            let outcome = if unknown {
                say::publishing_unknown(&excerpt, name, &cause)
            } else {
                say::publishing_failed(&excerpt, name, &cause)
            };
            match sent {
                0 => outcome.to_string(),
                _ => format!("{outcome} {}", say::thread_stopped(sent)),
            }
        });
        // A post goes with its channel, and then nothing is left to choose.
        if posts::get(tx, post.org_id, post.id).await?.is_some() {
            let next_steps = self.next_steps(tx, &post).await?;
            text = Localized::from_fn(|| format!("{text}\n{next_steps}"));
        }
        let cause = one_line(cause);
        post.state = PostState::Error;
        post.error = Some(if unknown {
            say::cause_outcome_unknown(&cause).to_string()
        } else {
            cause
        });
        self.end_post(tx, &post, channel, "post.failed", &text)
            .await
    }

    async fn next_steps(&self, tx: &mut Tx, post: &Post) -> Result<Localized> {
        let prefix = self.prefix_for(tx, &post.author()).await?;
        Ok(say::send_or_drop(&post.id).with_prefix(prefix))
    }

    async fn end_post(
        &self,
        tx: &mut Tx,
        post: &Post,
        channel: &Channel,
        event: &str,
        text: &Localized,
    ) -> Result<()> {
        self.record_ending(tx, post, channel, event).await?;
        self.tell(tx, &post.author(), text).await
    }

    pub(super) async fn record_ending(
        &self,
        tx: &mut Tx,
        post: &Post,
        channel: &Channel,
        event: &str,
    ) -> Result<()> {
        posts::save_progress(tx, post).await?;
        let detail = json!({
            "post": post.id,
            "channel": channel.name,
            "url": self.post_url(post),
            "error": post.error,
        });
        audit::record(tx, post.org_id, Actor::Gateway, event, detail).await
    }
}
