//! What this pack brings to the program.

use assent_base::{error::Result, language::Localized};
use assent_core::{
    jobs::Runner,
    tenancy::{BotId, OrgId},
};
use assent_gate::{
    Owner, Tool, WorkStatus,
    pack::{AnyReader, Command, ModelTier, Pack, QueuedWork, Removable, Specialist},
};
use assent_store::Tx;
use async_trait::async_trait;
use serde_json::Value;

use crate::{
    ANALYTICS, Social, channels, commands, digest, publisher,
    queued::{self, QueuedPost},
    retraction, say, sync, tools, watchlist, work_status,
};

#[async_trait]
impl Pack for Social {
    fn built_in_tools(&self) -> Result<Vec<Tool>> {
        tools::all(self)
    }

    async fn unconfigured_tools(&self, org: OrgId) -> Result<Vec<&'static str>> {
        let load = || tools::unconfigured::load(&self.store, org);
        Ok(self.unconfigured.get(org, load).await?.to_vec())
    }

    fn named_things(&self) -> &'static [&'static str] {
        &[
            "SELECT id, name_key AS name FROM channels WHERE org_id = $1",
            "SELECT id, REPLACE(name_key, ' ', '-') AS name FROM campaigns WHERE org_id = $1",
        ]
    }

    fn commands(&self) -> &'static [Command] {
        commands::ALL
    }

    fn specialists(&self) -> &'static [Specialist] {
        &[
            Specialist {
                owner: ANALYTICS,
                subject: "figures, trends and the best times to post",
                model: ModelTier::Main,
                advice: None,
            },
            Specialist {
                owner: Owner::OPS,
                subject: "posts, campaigns, comments",
                model: ModelTier::Utility,
                advice: Some(
                    "Specialists cannot list the channels: if the task needs a channel's id, call \
                     integrationList first.",
                ),
            },
        ]
    }

    fn register_jobs(&self, runner: &mut Runner) {
        runner.register(publisher::Publisher(self.clone()));
        runner.register::<retraction::RetractJob>(self.clone());
        runner.register::<sync::SyncChannel>(self.clone());
        runner.register::<watchlist::ReadProfile>(self.clone());
    }

    async fn queued_work(
        &self,
        db: &mut AnyReader<'_>,
        org: OrgId,
    ) -> Result<Vec<Box<dyn QueuedWork>>> {
        let mut work: Vec<Box<dyn QueuedWork>> = Vec::new();
        for queued in queued::all(db, org).await? {
            let social = self.clone();
            work.push(Box::new(PostToPublish { social, queued }));
        }
        for held in queued::held_with_pictures(db, org).await? {
            let social = self.clone();
            work.push(Box::new(PicturesOfPost { social, held }));
        }
        Ok(work)
    }

    async fn work_status(&self, org: OrgId, tool: &str, result: &Value) -> Result<Vec<WorkStatus>> {
        work_status::of(&self.store, org, tool, result).await
    }

    async fn forget_bot(&self, tx: &mut Tx, bot: BotId) -> Result<()> {
        channels::detach_bot(tx, bot).await
    }

    async fn hold_after_restore(&self, tx: &mut Tx, orgs: &[OrgId]) -> Result<Vec<String>> {
        digest::skip_due(tx, &self.queue).await?;
        let cause = Localized::new(say::due_after_backup());
        let now = tx.now();
        let mut held = Vec::new();
        for &org in orgs {
            for queued in queued::all(tx, org).await? {
                if queued.post.publish_at > now {
                    continue;
                }
                held.push(describe(&queued));
                let QueuedPost { mut post, channel } = queued;
                // As for any send whose outcome is unknown, the prompt to send it again then warns
                // of a second copy.
                post.sending_since.get_or_insert(post.publish_at);
                self.fail_post(tx, post, &channel, &cause).await?;
            }
        }
        Ok(held)
    }
}

struct PostToPublish {
    social: Social,
    queued: QueuedPost,
}

#[async_trait]
impl QueuedWork for PostToPublish {
    fn describe(&self) -> String {
        describe(&self.queued)
    }

    fn needs(&self, thing: &Removable) -> bool {
        let QueuedPost { post, channel } = &self.queued;
        match thing {
            Removable::Bot(bot) => channel.bot_id == Some(*bot),
            Removable::File(file) => self.queued.needs_file(*file),
            Removable::Member(member) => post.author_id == *member,
            Removable::Room(_) => false,
            Removable::OfPack(id) => channel.id.to_string() == *id,
            Removable::Tools(_) => false,
        }
    }

    async fn fail(self: Box<Self>, tx: &mut Tx, cause: &Localized) -> Result<()> {
        let QueuedPost { post, channel } = self.queued;
        self.social.fail_post(tx, post, &channel, cause).await
    }
}

/// The pictures of a post that is not queued. Without one of them, it cannot be queued.
struct PicturesOfPost {
    social: Social,
    held: QueuedPost,
}

#[async_trait]
impl QueuedWork for PicturesOfPost {
    fn describe(&self) -> String {
        format!("a picture in the unscheduled {}", describe(&self.held))
    }

    fn needs(&self, thing: &Removable) -> bool {
        matches!(thing, Removable::File(file) if self.held.needs_file(*file))
    }

    async fn fail(self: Box<Self>, tx: &mut Tx, cause: &Localized) -> Result<()> {
        let post = &self.held.post;
        let author = post.author();
        let prefix = self.social.prefix_for(tx, &author).await?;
        let text = say::picture_lost(&post.id, &post.excerpt(), cause).with_prefix(prefix);
        self.social.tell(tx, &author, &text).await
    }
}

fn describe(QueuedPost { post, channel }: &QueuedPost) -> String {
    format!(
        "{} {} on {}: {}",
        post.noun(),
        post.id,
        channel.name,
        post.excerpt()
    )
}
